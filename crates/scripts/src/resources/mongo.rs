//! The mongo shell: JavaScript, with `use` and `show` lines between.

use super::{HOLE, Loss};
use crate::stack::on_sized_stack;
use oxc_allocator::Allocator;
use oxc_ast::ast::{Argument, CallExpression, Expression, ObjectExpression};
use oxc_ast_visit::{Visit, walk};
use oxc_parser::Parser;
use oxc_span::SourceType;

/// Text without one of these needs no parser.
const METHODS: [&str; 5] = ["drop", "deleteMany", "remove", "updateMany", "Command"];

pub(super) fn losses(text: &str) -> Vec<Loss> {
    if !METHODS.iter().any(|method| text.contains(method)) {
        return Vec::new();
    }
    let script = text.lines().map(as_javascript).collect::<Vec<_>>().join("\n");
    let read = || {
        let mut calls = Calls::default();
        if !calls.read(&script) {
            // The shell goes on after a line that it cannot parse.
            script.lines().for_each(|line| _ = calls.read(line));
        }
        Some(calls.losses)
    };
    on_sized_stack(&script, read).unwrap_or_else(|| vec![Loss::past_limit(super::Language::Mongo)])
}

fn as_javascript(line: &str) -> String {
    match line.trim_start().split_once(' ') {
        Some(("use", rest)) => {
            let (name, rest) = rest.split_once(';').unwrap_or((rest, ""));
            format!("use({:?});{rest}", name.trim())
        }
        Some(("show", _)) => String::new(),
        _ => line.to_owned(),
    }
}

#[derive(Default)]
struct Calls {
    database: Option<String>,
    losses: Vec<Loss>,
}

impl Calls {
    /// Whether the text is valid.
    fn read(&mut self, text: &str) -> bool {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, text, SourceType::mjs()).parse();
        self.visit_program(&parsed.program);
        !parsed.panicked
    }

    fn note(&mut self, call: &CallExpression) -> Option<()> {
        if call.callee.is_specific_id("use") {
            self.database = Some(first_string(call).unwrap_or(HOLE).to_owned());
        }
        let member = call.callee.as_member_expression()?;
        let database = sibling(member.object()).or(self.database.as_deref());
        let collection = collection(member.object());
        let has_no_filter = first_object(call).map_or(call.arguments.is_empty(), |filter| filter.properties.is_empty());
        let has_key = |key: &str| {
            let mut properties = first_object(call).into_iter().flat_map(|it| &it.properties);
            properties.any(|it| it.as_property().is_some_and(|it| it.key.is_specific_static_name(key)))
        };
        let whole = || Loss::new("database", database.unwrap_or_default(), database);
        let loss = match member.static_property_name()? {
            "dropDatabase" => whole(),
            "runCommand" | "adminCommand" if has_key("dropDatabase") => whole(),
            "runCommand" if has_key("drop") => Loss::new("table", HOLE, database),
            "drop" => Loss::new("table", collection, database),
            "deleteMany" | "remove" | "updateMany" if has_no_filter => Loss::new("rows", collection, database),
            _ => return None,
        };
        self.losses.push(loss);
        Some(())
    }
}

impl<'a> Visit<'a> for Calls {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        self.note(call);
        walk::walk_call_expression(self, call);
    }

    fn visit_assignment_expression(&mut self, assignment: &oxc_ast::ast::AssignmentExpression<'a>) {
        walk::walk_assignment_expression(self, assignment);
        if assignment.left.get_identifier_name() == Some("db") {
            self.database = Some(sibling(&assignment.right).unwrap_or(HOLE).to_owned());
        }
    }
}

fn first_string<'e>(call: &'e CallExpression) -> Option<&'e str> {
    let Argument::StringLiteral(text) = call.arguments.first()? else { return None };
    Some(text.value.as_str())
}

fn first_object<'e, 'a>(call: &'e CallExpression<'a>) -> Option<&'e ObjectExpression<'a>> {
    let Argument::ObjectExpression(object) = call.arguments.first()? else { return None };
    Some(object)
}

/// The name in `db.orders` or `db.getCollection("orders")`.
fn collection<'e>(object: &'e Expression) -> &'e str {
    match object {
        Expression::CallExpression(call) => first_string(call),
        _ => object.as_member_expression().and_then(|member| member.static_property_name()),
    }
    .unwrap_or(HOLE)
}

/// The name in a `getSiblingDB("shop")` that the chain of calls and members goes through.
fn sibling<'e>(mut object: &'e Expression) -> Option<&'e str> {
    loop {
        object = match object {
            Expression::CallExpression(call) if matches!(call.callee_name(), Some("getSiblingDB" | "getDB")) => {
                return Some(first_string(call).unwrap_or(HOLE));
            }
            Expression::CallExpression(call) => &call.callee,
            _ => object.as_member_expression()?.object(),
        };
    }
}
