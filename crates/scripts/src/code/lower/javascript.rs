//! JavaScript's and TypeScript's statements.

use super::Progress;
use crate::code::tree::{Binding, Function, Node, Operator};
use crate::ecmascript::{self, literals, parts};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use tree_sitter::Node as Syntax;

/// How much text counts as one unit of work when it is copied.
const BYTES_PER_UNIT: usize = 32;

/// The variables that a `switch` is lowered with. No program can spell these names.
const SWITCH_SUBJECT: &str = "=";
const SWITCH_RAN: &str = "ran?";

pub(super) struct Lowering<'l> {
    text: &'l str,
    pub progress: &'l Progress,
    /// Where TypeScript's `!` stands after an operand.
    pub assertions: RefCell<Vec<usize>>,
    /// The grammar has put a whole operation under such a `!`, as if `a && b!.c` were `(a && b)!.c`.
    pub is_misread: Cell<bool>,
}

/// The statements of a text. Where the grammar misreads a `!`, the text is lowered again without them.
pub(super) fn lower(text: &str, progress: &Progress) -> Option<Vec<Node>> {
    let first = Lowering::new(text, progress);
    let body = first.program()?;
    if !first.is_misread.get() {
        return Some(body);
    }
    // A `!` changes no value, and a space in its place keeps the offsets.
    let mut plain = text.as_bytes().to_vec();
    for at in first.assertions.take() {
        plain[at] = b' ';
    }
    let plain = String::from_utf8(plain).ok()?;
    let again = Lowering::new(&plain, progress).program();
    if progress.meter.is_exhausted() { Some(body) } else { again }
}

pub(super) fn field<'t>(syntax: Syntax<'t>, name: &str) -> Option<Syntax<'t>> {
    syntax.child_by_field_name(name)
}

fn has_child(syntax: Syntax, kind: &str) -> bool {
    syntax.children(&mut syntax.walk()).any(|child| child.kind() == kind)
}

fn bind(name: &str, value: Node) -> Node {
    Node::assign(Binding::Block, Node::Name(name.to_owned()), value)
}

fn is_function(declaration: Syntax) -> bool {
    matches!(declaration.kind(), "function_declaration" | "generator_function_declaration" | "function_signature")
}

/// Imports and functions are known before the statements around them run.
fn is_hoisted(statement: Syntax) -> bool {
    match statement.kind() {
        "import_statement" => true,
        "export_statement" => {
            !has_child(statement, "default") && field(statement, "declaration").is_some_and(is_function)
        }
        _ => is_function(statement),
    }
}

/// Such as `"use strict"`.
fn is_directive(statement: Syntax) -> bool {
    statement.kind() == "expression_statement" && statement.child(0).is_some_and(|first| first.kind() == "string")
}

impl<'l> Lowering<'l> {
    fn new(text: &'l str, progress: &'l Progress) -> Self {
        Self { text, progress, assertions: RefCell::default(), is_misread: Cell::new(false) }
    }

    fn program(&self) -> Option<Vec<Node>> {
        let tree = ecmascript::parse(self.text, &self.progress.meter)?;
        // The grammar refuses a little that Node takes, so what did parse may well run.
        if tree.root_node().has_error() {
            self.progress.is_partial.set(true);
        }
        Some(self.body(tree.root_node()))
    }

    pub fn slice(&self, start: usize, end: usize) -> &str {
        let text = self.text.get(start..end).unwrap_or_default();
        self.progress.meter.spend(text.len() / BYTES_PER_UNIT);
        text
    }

    pub fn spelling(&self, syntax: Syntax) -> &str {
        self.slice(syntax.start_byte(), syntax.end_byte())
    }

    /// What an identifier or a string says.
    pub fn name(&self, syntax: Syntax) -> String {
        match syntax.kind() {
            "string" => literals::string(self.spelling(syntax)),
            _ => literals::unescaped(self.spelling(syntax).trim_start_matches('#')),
        }
    }

    /// One level down. Some syntax is lowered twice, as the target of `+=` is, so each visit counts as work.
    pub fn deeper(&self, syntax: Syntax, lower: impl FnOnce() -> Node) -> Node {
        self.progress.meter.spend(syntax.child_count() as usize / 2);
        self.progress.deeper(lower)
    }

    /// The statements of a file or a function.
    fn body(&self, syntax: Syntax) -> Vec<Node> {
        let mut all = parts(syntax);
        all.retain(|statement| statement.start_byte() < self.text.len());
        let directives = all.iter().take_while(|statement| is_directive(**statement)).count();
        self.progress.meter.spend(directives);
        self.statements(&all[directives..])
    }

    fn statements(&self, body: &[Syntax]) -> Vec<Node> {
        let (first, rest): (Vec<Syntax>, Vec<Syntax>) = body.iter().partition(|statement| is_hoisted(**statement));
        first.into_iter().chain(rest).map(|statement| self.statement(statement)).collect()
    }

    pub fn statement(&self, syntax: Syntax) -> Node {
        self.deeper(syntax, || self.lowered_statement(syntax))
    }

    fn statement_at(&self, syntax: Syntax, name: &str) -> Node {
        field(syntax, name).map_or(Node::Null, |statement| self.statement(statement))
    }

    /// The block that is the `body` of `owner`.
    fn block_of(&self, owner: Option<Syntax>) -> Node {
        let Some(block) = owner.and_then(|owner| field(owner, "body")) else { return Node::Null };
        self.progress.meter.spend(block.child_count() as usize);
        Node::Block(self.statements(&parts(block)))
    }

    fn lowered_statement(&self, syntax: Syntax) -> Node {
        match syntax.kind() {
            "expression_statement" if has_child(syntax, "internal_module") => Node::Null,
            "expression_statement" => self.operand(syntax),
            "statement_block" => Node::Block(self.statements(&parts(syntax))),
            "labeled_statement" => self.statement_at(syntax, "body"),
            "if_statement" => {
                let otherwise = field(syntax, "alternative").and_then(|clause| parts(clause).pop());
                let otherwise = otherwise.map_or(Node::Null, |statement| self.statement(statement));
                let condition = self.expression_at(syntax, "condition");
                Node::branch(condition, self.statement_at(syntax, "consequence"), otherwise)
            }
            "switch_statement" => self.switch(syntax),
            "for_in_statement" => self.for_each(syntax),
            "for_statement" => self.counted_loop(syntax),
            "while_statement" => {
                Node::While(Box::new([self.expression_at(syntax, "condition"), self.statement_at(syntax, "body")]))
            }
            "do_statement" => {
                let round = vec![self.statement_at(syntax, "body"), self.expression_at(syntax, "condition")];
                Node::While(Box::new([Node::unknown(), Node::Sequence(round)]))
            }
            "try_statement" => {
                let handler = Node::branch(Node::unknown(), self.block_of(field(syntax, "handler")), Node::Null);
                Node::Try(Box::new([self.block_of(Some(syntax)), handler, self.block_of(field(syntax, "finalizer"))]))
            }
            "return_statement" => Node::Return(Box::new(self.operand(syntax))),
            "throw_statement" => Node::Throw(Box::new(self.operand(syntax))),
            "break_statement" => Node::Break,
            "continue_statement" => Node::Continue,
            "import_statement" => self.import(syntax),
            "export_statement" => self.export(syntax),
            "ERROR" => self.salvaged(syntax),
            _ => self.declaration(syntax),
        }
    }

    /// The whole statements and expressions inside a syntax error.
    pub fn salvaged(&self, error: Syntax) -> Node {
        let mut pieces = Vec::new();
        for part in parts(error) {
            let is_statement = part.kind().ends_with("_statement") || part.kind().ends_with("_declaration");
            pieces.push(if is_statement { self.statement(part) } else { self.expression(part) });
        }
        Node::Unknown(pieces)
    }

    fn declaration(&self, syntax: Syntax) -> Node {
        let name = || field(syntax, "name").map(|name| self.name(name)).unwrap_or_default();
        match syntax.kind() {
            "variable_declaration" => self.variables(Binding::Function, syntax),
            "lexical_declaration" => self.variables(Binding::Block, syntax),
            "class_declaration" | "abstract_class_declaration" => bind(&name(), self.class(syntax)),
            _ if is_function(syntax) => bind(&name(), self.function(syntax)),
            _ => Node::Null,
        }
    }

    fn variables(&self, binding: Binding, syntax: Syntax) -> Node {
        let mut assignments = Vec::new();
        for variable in parts(syntax) {
            let pattern = self.pattern_at(variable, "name");
            assignments.push(Node::assign(binding, pattern, self.expression_at(variable, "value")));
        }
        Node::Sequence(assignments)
    }

    fn import(&self, syntax: Syntax) -> Node {
        let Some(source) = field(syntax, "source") else { return Node::Null };
        if has_child(syntax, "type") {
            return Node::Null;
        }
        let module = || Node::Import(self.name(source));
        let mut nodes = vec![module()];
        let clause = parts(syntax).into_iter().find(|part| part.kind() == "import_clause");
        for names in clause.map(parts).unwrap_or_default() {
            if names.kind() == "identifier" {
                nodes.push(bind(&self.name(names), Node::member(module(), "default")));
            }
            for part in parts(names) {
                if self.progress.meter.is_exhausted() {
                    break;
                }
                nodes.push(match self.renaming(part) {
                    Some((theirs, ours)) => bind(&ours, Node::member(module(), &theirs)),
                    None => bind(&self.name(part), module()),
                });
            }
        }
        Node::Sequence(nodes)
    }

    /// Both names of `a as b`, which are the same without the `as`.
    fn renaming(&self, specifier: Syntax) -> Option<(String, String)> {
        self.progress.meter.spend(specifier.child_count() as usize);
        let name = field(specifier, "name")?;
        Some((self.name(name), self.name(field(specifier, "alias").unwrap_or(name))))
    }

    fn export(&self, syntax: Syntax) -> Node {
        let declaration = field(syntax, "declaration");
        if has_child(syntax, "default") {
            let value = match declaration {
                Some(class) if class.kind().ends_with("class_declaration") => self.class(class),
                Some(other) => self.declaration(other),
                None => match field(syntax, "value") {
                    // Without a name it is still a declaration, which the grammar does not know.
                    Some(function) if matches!(function.kind(), "function_expression" | "generator_function") => {
                        bind("", self.function(function))
                    }
                    value => self.optional(value),
                },
            };
            return bind("default", value);
        }
        if let Some(declaration) = declaration {
            return Node::Sequence(vec![self.declaration(declaration)]);
        }
        let source = field(syntax, "source");
        let Some(clause) = parts(syntax).into_iter().find(|part| part.kind() == "export_clause") else {
            return source.map_or(Node::Null, |source| Node::ImportAll(self.name(source)));
        };
        let mut nodes = Vec::new();
        for specifier in parts(clause) {
            if self.progress.meter.is_exhausted() {
                break;
            }
            let Some((local, exported)) = self.renaming(specifier) else { continue };
            let value = match source {
                Some(source) => Node::member(Node::Import(self.name(source)), &local),
                None => Node::Name(local),
            };
            nodes.push(bind(&exported, value));
        }
        Node::Sequence(nodes)
    }

    /// `for (start; test; increment)`. The increment is a `finally`, so that `continue` does not skip it.
    fn counted_loop(&self, syntax: Syntax) -> Node {
        let clause = |name| field(syntax, name).filter(|part| part.is_named() && part.kind() != "empty_statement");
        let start = match clause("initializer") {
            Some(variables) if variables.kind().ends_with("_declaration") => self.declaration(variables),
            other => self.optional(other),
        };
        let test = clause("condition").map_or(Node::Bool(true), |test| self.expression(test));
        let round = [self.statement_at(syntax, "body"), Node::Null, self.expression_at(syntax, "increment")];
        Node::Block(vec![start, Node::While(Box::new([test, Node::Try(Box::new(round))]))])
    }

    /// `for … of`, and `for … in`, whose keys are not followed.
    fn for_each(&self, syntax: Syntax) -> Node {
        let pattern = match field(syntax, "left") {
            Some(left) if field(syntax, "kind").is_some() => self.pattern(left),
            // The grammar takes `let [a, b]` for an item of a list that is called `let`.
            Some(left) if field(left, "object").is_some_and(|object| self.spelling(object) == "let") => {
                match self.expression_at(left, "index") {
                    Node::Sequence(names) => Node::List(names),
                    name => Node::List(vec![name]),
                }
            }
            left => self.target(left),
        };
        let mut items = self.expression_at(syntax, "right");
        if has_child(syntax, "in") {
            items = Node::Unknown(vec![items]);
        }
        Node::Block(vec![Node::For(Box::new([pattern, items, self.statement_at(syntax, "body")]))])
    }

    /// A loop of one round, which `break` leaves. A case runs if it fits, or if the one before it ran.
    fn switch(&self, syntax: Syntax) -> Node {
        let subject = || Node::Name(SWITCH_SUBJECT.to_owned());
        let ran = || Node::Name(SWITCH_RAN.to_owned());
        let cases = field(syntax, "body").map(|body| self.counted_parts(body)).unwrap_or_default();
        let mut has_default = false;
        let mut branches = Vec::new();
        for case in &cases {
            let test = field(*case, "value");
            let fits = match test {
                Some(test) => Node::binary(Operator::Equal, subject(), self.expression(test)),
                None if has_default => Node::Bool(false),
                None => {
                    has_default = true;
                    let tests = cases.iter().filter_map(|case| field(*case, "value"));
                    let tests = tests.map(|test| self.expression(test)).collect();
                    Node::binary(Operator::In, subject(), Node::List(tests)).negated()
                }
            };
            let mut statements = self.counted_parts(*case);
            statements.retain(|part| Some(*part) != test);
            let mut body = vec![Node::assign(Binding::Existing, ran(), Node::Bool(true))];
            body.extend(self.statements(&statements));
            branches.push(Node::branch(Node::binary(Operator::Or, ran(), fits), Node::Sequence(body), Node::Null));
        }
        let round = [subject(), Node::List(vec![self.expression_at(syntax, "value")]), Node::Sequence(branches)];
        Node::Block(vec![bind(SWITCH_RAN, Node::Bool(false)), Node::For(Box::new(round))])
    }

    /// The parts of syntax that does not itself go through [`Self::deeper`].
    pub fn counted_parts<'t>(&self, syntax: Syntax<'t>) -> Vec<Syntax<'t>> {
        self.progress.meter.spend(syntax.child_count() as usize / 2);
        parts(syntax)
    }

    fn pattern_at(&self, syntax: Syntax, name: &str) -> Node {
        field(syntax, name).map_or(Node::Null, |pattern| self.pattern(pattern))
    }

    /// What a declaration or a parameter binds: a name, or a list or an object that is taken apart.
    fn pattern(&self, syntax: Syntax) -> Node {
        self.deeper(syntax, || match syntax.kind() {
            "identifier" | "undefined" | "shorthand_property_identifier_pattern" => Node::Name(self.name(syntax)),
            "assignment_pattern" | "object_assignment_pattern" => {
                Node::Default(Box::new([self.pattern_at(syntax, "left"), self.expression_at(syntax, "right")]))
            }
            "rest_pattern" => Node::Spread(Box::new(parts(syntax).pop().map_or(Node::Null, |rest| self.pattern(rest)))),
            "array_pattern" => self.list(syntax, |item| self.pattern(item)),
            "object_pattern" => Node::Map(parts(syntax).into_iter().map(|entry| self.entry_pattern(entry)).collect()),
            _ => Node::Null,
        })
    }

    fn entry_pattern(&self, entry: Syntax) -> [Node; 2] {
        match entry.kind() {
            "rest_pattern" => [Node::Null, self.pattern(entry)],
            "pair_pattern" => [self.key(field(entry, "key")), self.pattern_at(entry, "value")],
            "object_assignment_pattern" => [self.key(field(entry, "left")), self.pattern(entry)],
            _ => [self.key(Some(entry)), self.pattern(entry)],
        }
    }

    /// A function, a method or an arrow.
    pub fn function(&self, syntax: Syntax) -> Node {
        let body = match field(syntax, "body") {
            Some(block) if block.kind() == "statement_block" => {
                self.progress.meter.spend(block.child_count() as usize / 2);
                self.body(block)
            }
            Some(value) => vec![Node::Return(Box::new(self.expression(value)))],
            None => Vec::new(),
        };
        let parameters = self.parameters(syntax);
        Node::Function(Arc::new(Function { parameters, is_static: true, other_named: None, body }))
    }

    fn parameters(&self, function: Syntax) -> Vec<Node> {
        let Some(list) = field(function, "parameters") else { return vec![self.pattern_at(function, "parameter")] };
        let mut patterns = Vec::new();
        for parameter in self.counted_parts(list) {
            let Some(pattern) = field(parameter, "pattern") else { continue };
            // In TypeScript this only gives `this` a type.
            if pattern.kind() == "this" {
                continue;
            }
            patterns.push(match field(parameter, "value") {
                Some(default) => Node::Default(Box::new([self.pattern(pattern), self.expression(default)])),
                None => self.pattern(pattern),
            });
        }
        patterns
    }

    pub fn class(&self, syntax: Syntax) -> Node {
        let mut members = Vec::new();
        for member in field(syntax, "body").map(|body| self.counted_parts(body)).unwrap_or_default() {
            let Some(name) = field(member, "name").and_then(|key| self.key_name(key)) else { continue };
            match member.kind() {
                "public_field_definition" => members.push(bind(&name, self.expression_at(member, "value"))),
                "method_definition" | "method_signature" | "abstract_method_signature" => {
                    members.push(bind(&name, self.function(member)));
                }
                _ => {}
            }
        }
        Node::Class(members)
    }
}
