//! JavaScript's and TypeScript's expressions.

use super::javascript::{Lowering, field};
use super::literal;
use crate::code::tree::{Binding, Node, Operator};
use crate::ecmascript::{is_comment, literals, parts, wrapped};
use tree_sitter::Node as Syntax;

impl Lowering<'_> {
    pub fn expression(&self, syntax: Syntax) -> Node {
        let syntax = self.unwrapped(syntax);
        self.deeper(syntax, || self.lowered(syntax))
    }

    pub fn optional(&self, syntax: Option<Syntax>) -> Node {
        syntax.map_or(Node::Null, |syntax| self.expression(syntax))
    }

    pub fn expression_at(&self, syntax: Syntax, name: &str) -> Node {
        self.optional(field(syntax, name))
    }

    /// The one expression inside, such as what `return` returns.
    pub fn operand(&self, syntax: Syntax) -> Node {
        self.optional(parts(syntax).into_iter().find(|part| !part.is_error()))
    }

    fn unwrapped<'t>(&self, mut syntax: Syntax<'t>) -> Syntax<'t> {
        while let Some(inner) = wrapped(syntax) {
            if !self.progress.meter.spend(syntax.child_count() as usize) {
                break;
            }
            if syntax.kind() == "non_null_expression" {
                self.note_assertion(syntax, inner);
            }
            syntax = inner;
        }
        syntax
    }

    fn note_assertion(&self, assertion: Syntax, operand: Syntax) {
        if self.slice(assertion.end_byte() - 1, assertion.end_byte()) != "!" {
            return;
        }
        self.assertions.borrow_mut().push(assertion.end_byte() - 1);
        if matches!(operand.kind(), "binary_expression" | "unary_expression") {
            self.is_misread.set(true);
        }
    }

    fn lowered(&self, syntax: Syntax) -> Node {
        match syntax.kind() {
            "null" | "undefined" => Node::Null,
            "true" => Node::Bool(true),
            "false" => Node::Bool(false),
            "number" => match literals::number(self.spelling(syntax)) {
                Some(number) if number.fract() == 0.0 => Node::Number(number as i64),
                _ => Node::unknown(),
            },
            "string" => literal(&self.name(syntax)),
            "template_string" => self.template(syntax),
            "identifier" | "shorthand_property_identifier" | "this" => match self.name(syntax) {
                name if name == "undefined" => Node::Null,
                name => Node::Name(name),
            },
            "meta_property" => Node::Name("import.meta".to_owned()),
            "array" => self.list(syntax, |item| self.expression(item)),
            "object" => Node::Map(parts(syntax).into_iter().map(|entry| self.entry(entry)).collect()),
            "spread_element" => Node::Spread(Box::new(self.operand(syntax))),
            "member_expression" => {
                let name = field(syntax, "property").map(|name| self.name(name)).unwrap_or_default();
                Node::member(self.expression_at(syntax, "object"), &name)
            }
            "subscript_expression" => {
                Node::Member(Box::new([self.expression_at(syntax, "object"), self.expression_at(syntax, "index")]))
            }
            "call_expression" => self.call(field(syntax, "function"), field(syntax, "arguments")),
            "new_expression" => self.call(field(syntax, "constructor"), field(syntax, "arguments")),
            "function_expression" | "generator_function" | "arrow_function" | "method_definition" => {
                self.function(syntax)
            }
            "class" => self.class(syntax),
            "assignment_expression" | "augmented_assignment_expression" => self.assignment(syntax),
            "update_expression" => {
                let operator = if operator_of(syntax) == "++" { Operator::Add } else { Operator::Subtract };
                let target = || self.target(field(syntax, "argument"));
                let value = Node::binary(operator, target(), Node::Number(1));
                Node::Unknown(vec![Node::assign(Binding::Existing, target(), value)])
            }
            "binary_expression" => {
                operation(self.expression_at(syntax, "left"), operator_of(syntax), self.expression_at(syntax, "right"))
            }
            "unary_expression" => match (operator_of(syntax), self.expression_at(syntax, "argument")) {
                ("!", operand) => operand.negated(),
                ("-", Node::Number(number)) => Node::Number(number.wrapping_neg()),
                (_, operand) => Node::Unknown(vec![operand]),
            },
            "ternary_expression" => Node::branch(
                self.expression_at(syntax, "condition"),
                self.expression_at(syntax, "consequence"),
                self.expression_at(syntax, "alternative"),
            ),
            "sequence_expression" => Node::Sequence(self.expressions(syntax)),
            "await_expression" => self.operand(syntax),
            "yield_expression" => Node::Unknown(vec![self.operand(syntax)]),
            "ERROR" => self.salvaged(syntax),
            _ => Node::unknown(),
        }
    }

    fn expressions(&self, list: Syntax) -> Vec<Node> {
        self.counted_parts(list).into_iter().map(|part| self.expression(part)).collect()
    }

    /// An array or its pattern. An item that is left out, as in `[, b]`, is `Null`.
    pub fn list(&self, syntax: Syntax, lower_item: impl Fn(Syntax) -> Node) -> Node {
        let mut items = Vec::new();
        let mut has_item = false;
        for child in syntax.children(&mut syntax.walk()) {
            if child.kind() == "," {
                if !has_item {
                    items.push(Node::Null);
                }
                has_item = false;
            } else if child.is_named() && !is_comment(child) {
                items.push(lower_item(child));
                has_item = true;
            }
        }
        Node::List(items)
    }

    fn entry(&self, entry: Syntax) -> [Node; 2] {
        match entry.kind() {
            "pair" => [self.key(field(entry, "key")), self.expression_at(entry, "value")],
            "method_definition" => [self.key(field(entry, "name")), self.expression(entry)],
            "spread_element" => [Node::Null, self.expression(entry)],
            _ => [self.key(Some(entry)), self.expression(entry)],
        }
    }

    pub fn key(&self, key: Option<Syntax>) -> Node {
        let Some(key) = key else { return Node::unknown() };
        match self.key_name(key) {
            Some(name) => literal(&name),
            None if key.kind() == "computed_property_name" => self.operand(key),
            None => Node::unknown(),
        }
    }

    /// `None` if the key has to be computed.
    pub fn key_name(&self, mut key: Syntax) -> Option<String> {
        let is_computed = key.kind() == "computed_property_name";
        if is_computed {
            key = self.unwrapped(self.counted_parts(key).pop()?);
        }
        match key.kind() {
            "number" => match self.spelling(key).strip_suffix('n') {
                Some(big) => Some(big.to_owned()),
                None => Some(literals::number(self.spelling(key))?.to_string()),
            },
            "string" => Some(self.name(key)),
            "template_string" if substitutions(key).is_empty() => Some(literals::string(self.spelling(key))),
            _ if is_computed => None,
            _ => Some(self.name(key)),
        }
    }

    /// What an assignment assigns to. Patterns are not followed here.
    pub fn target(&self, syntax: Option<Syntax>) -> Node {
        let Some(syntax) = syntax else { return Node::Null };
        let syntax = self.unwrapped(syntax);
        match syntax.kind() {
            "identifier" | "undefined" => Node::Name(self.name(syntax)),
            "member_expression" | "subscript_expression" => self.lowered(syntax),
            _ => Node::Null,
        }
    }

    fn assignment(&self, syntax: Syntax) -> Node {
        let target = || self.target(field(syntax, "left"));
        let given = self.expression_at(syntax, "right");
        let value = match operator_of(syntax) {
            _ if syntax.kind() == "assignment_expression" => given,
            "+=" => Node::binary(Operator::Add, target(), given),
            "||=" | "??=" => Node::binary(Operator::Or, target(), given),
            _ => Node::Unknown(vec![given]),
        };
        Node::assign(Binding::Existing, target(), value)
    }

    fn call(&self, callee: Option<Syntax>, arguments: Option<Syntax>) -> Node {
        let Some(callee) = callee else { return Node::unknown() };
        let callee = self.unwrapped(callee);
        let offset = |parsed: usize| self.progress.offset(parsed as u32);
        if let Some(template) = arguments.filter(|arguments| arguments.kind() == "template_string") {
            let (texts, values) = self.template_pieces(template);
            let arguments = [Node::List(texts)].into_iter().chain(values).collect();
            return Node::call(self.expression(callee), arguments, offset(template.start_byte()));
        }
        let mut arguments = arguments.map(|list| self.expressions(list)).unwrap_or_default();
        if callee.kind() == "import" {
            arguments.truncate(1);
            return Node::call(Node::Name("require".to_owned()), arguments, offset(callee.start_byte()));
        }
        Node::call(self.expression(callee), arguments, offset(callee.end_byte()))
    }

    fn template(&self, syntax: Syntax) -> Node {
        let (texts, values) = self.template_pieces(syntax);
        let mut values = values.into_iter();
        let mut pieces = Vec::new();
        for text in texts {
            pieces.push(text);
            pieces.extend(values.next());
        }
        Node::Template(pieces)
    }

    /// A template's texts, and the values that stand between them.
    fn template_pieces(&self, template: Syntax) -> (Vec<Node>, Vec<Node>) {
        let text = |start, end| literal(&literals::unescaped(self.slice(start, end)));
        let mut texts = Vec::new();
        let mut values = Vec::new();
        let mut start = template.start_byte() + 1;
        for substitution in substitutions(template) {
            texts.push(text(start, substitution.start_byte()));
            values.push(self.operand(substitution));
            start = substitution.end_byte();
        }
        texts.push(text(start, template.end_byte().saturating_sub(1)));
        (texts, values)
    }
}

fn substitutions(template: Syntax) -> Vec<Syntax> {
    parts(template).into_iter().filter(|part| part.kind() == "template_substitution").collect()
}

fn operator_of(syntax: Syntax<'_>) -> &str {
    field(syntax, "operator").map_or("", |operator| operator.kind())
}

fn operation(left: Node, operator: &str, right: Node) -> Node {
    match operator {
        "&&" => Node::binary(Operator::And, left, right),
        "||" | "??" => Node::binary(Operator::Or, left, right),
        "+" => Node::binary(Operator::Add, left, right),
        "-" => Node::binary(Operator::Subtract, left, right),
        "==" | "===" => Node::binary(Operator::Equal, left, right),
        "!=" | "!==" => Node::binary(Operator::Equal, left, right).negated(),
        "<" => Node::binary(Operator::Less, left, right),
        ">=" => Node::binary(Operator::Less, left, right).negated(),
        ">" => Node::binary(Operator::Less, right, left),
        "<=" => Node::binary(Operator::Less, right, left).negated(),
        _ => Node::Unknown(vec![left, right]),
    }
}
