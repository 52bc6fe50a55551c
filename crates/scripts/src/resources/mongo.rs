//! The mongo shell: JavaScript, with `use` and `show` lines between.

use super::{HOLE, Loss};
use crate::ecmascript::{self, literals, parts, wrapped};
use crate::meter::Meter;
use crate::stack::on_sized_stack;
use rustc_hash::FxHashSet;
use tree_sitter::{Node, Tree};

/// How far back a chain of calls and members is searched for its database.
const MAX_CHAIN: usize = 32;
/// Text without one of these needs no parser.
const METHODS: [&str; 5] = ["drop", "deleteMany", "remove", "updateMany", "Command"];

pub(super) fn losses(text: &str) -> Vec<Loss> {
    if !METHODS.iter().any(|method| text.contains(method)) {
        return Vec::new();
    }
    let script = text.lines().map(as_javascript).collect::<Vec<_>>().join("\n");
    on_sized_stack(&script, || read(&script)).unwrap_or_else(|| vec![Loss::past_limit(super::Language::Mongo)])
}

/// `None` if parsing takes too much work.
fn read(script: &str) -> Option<Vec<Loss>> {
    let meter = Meter::for_text(script, 0);
    let mut calls = Calls::default();
    let whole = ecmascript::parse(script, &meter)?;
    calls.read(script, &whole);
    if whole.root_node().has_error() {
        // The shell goes on after a line that it cannot parse, where the parser may have taken several lines as one.
        let mut by_line = Calls::default();
        for line in script.lines() {
            by_line.read(line, &ecmascript::parse(line, &meter)?);
        }
        let found: FxHashSet<&Loss> = calls.losses.iter().collect();
        by_line.losses.retain(|loss| !found.contains(loss));
        calls.losses.extend(by_line.losses);
    }
    Some(calls.losses)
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
    /// Visits each node after its parts, as they are run.
    fn read(&mut self, text: &str, tree: &Tree) {
        let source = Source(text);
        let mut cursor = tree.walk();
        while cursor.goto_first_child() {}
        loop {
            let node = cursor.node();
            match node.kind() {
                "call_expression" => _ = self.note_call(source, node),
                "assignment_expression" => self.note_assignment(source, node),
                _ => {}
            }
            if cursor.goto_next_sibling() {
                while cursor.goto_first_child() {}
            } else if !cursor.goto_parent() {
                return;
            }
        }
    }

    fn note_assignment(&mut self, source: Source, assignment: Node) {
        if field(assignment, "left").is_some_and(|left| source.spelling(left) == "db") {
            let chosen = field(assignment, "right").and_then(|right| source.sibling(right));
            self.database = Some(chosen.unwrap_or(HOLE.to_owned()));
        }
    }

    fn note_call(&mut self, source: Source, call: Node) -> Option<()> {
        let callee = field(call, "function")?;
        if source.spelling(callee) == "use" {
            self.database = Some(source.first_string(call));
        }
        let method = source.property(callee)?;
        if !METHODS.iter().any(|part| method.contains(part)) {
            return None;
        }
        let object = field(callee, "object")?;
        let sibling = source.sibling(object);
        let database = sibling.as_deref().or(self.database.as_deref());
        let first = first_argument(call);
        let entries = first.filter(|first| first.kind() == "object").map(parts);
        let has_no_filter = entries.as_ref().map_or(first.is_none(), Vec::is_empty);
        let has_key = |key: &str| {
            let mut keys = entries.iter().flatten().map(|entry| field(*entry, "key").unwrap_or(*entry));
            keys.any(|own| source.name(own) == key)
        };
        let whole = || Loss::new("database", database.unwrap_or_default(), database);
        let of_collection = |resource| Loss::new(resource, &source.collection(object), database);
        let loss = match method.as_str() {
            "dropDatabase" => whole(),
            "runCommand" | "adminCommand" if has_key("dropDatabase") => whole(),
            "runCommand" if has_key("drop") => Loss::new("table", HOLE, database),
            "drop" => of_collection("table"),
            "deleteMany" | "remove" | "updateMany" if has_no_filter => of_collection("rows"),
            _ => return None,
        };
        self.losses.push(loss);
        Some(())
    }
}

fn unwrapped(mut node: Node) -> Node {
    while let Some(inner) = wrapped(node) {
        node = inner;
    }
    node
}

fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name).map(unwrapped)
}

fn first_argument(call: Node) -> Option<Node> {
    parts(field(call, "arguments")?).first().copied().map(unwrapped)
}

/// The text that a tree was parsed from.
#[derive(Clone, Copy)]
struct Source<'s>(&'s str);

impl<'s> Source<'s> {
    fn spelling(self, node: Node) -> &'s str {
        self.0.get(node.byte_range()).unwrap_or_default()
    }

    /// What a string or an identifier says.
    fn name(self, node: Node) -> String {
        match node.kind() {
            "string" | "template_string" => literals::string(self.spelling(node)),
            kind if kind.ends_with("identifier") => literals::unescaped(self.spelling(node)),
            _ => HOLE.to_owned(),
        }
    }

    fn first_string(self, call: Node) -> String {
        match first_argument(call) {
            Some(first) if first.kind() == "string" => self.name(first),
            _ => HOLE.to_owned(),
        }
    }

    /// The `b` of `a.b` or `a["b"]`.
    fn property(self, member: Node) -> Option<String> {
        if let Some(name) = field(member, "property") {
            return Some(self.name(name));
        }
        let index = field(member, "index")?;
        let is_constant = match index.kind() {
            "template_string" => parts(index).iter().all(|part| part.kind() != "template_substitution"),
            kind => kind == "string",
        };
        if is_constant { Some(self.name(index)) } else { None }
    }

    /// The name in `db.orders` or `db.getCollection("orders")`.
    fn collection(self, object: Node) -> String {
        match object.kind() {
            "call_expression" => self.first_string(object),
            _ => self.property(object).unwrap_or(HOLE.to_owned()),
        }
    }

    /// The name in a `getSiblingDB("shop")` that the chain of calls and members goes through.
    fn sibling(self, mut object: Node) -> Option<String> {
        for _ in 0..MAX_CHAIN {
            let Some(callee) = field(object, "function") else {
                object = field(object, "object")?;
                continue;
            };
            let name = self.property(callee).unwrap_or_else(|| self.name(callee));
            if name == "getSiblingDB" || name == "getDB" {
                return Some(self.first_string(object));
            }
            object = callee;
        }
        Some(HOLE.to_owned())
    }
}
