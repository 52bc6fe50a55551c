//! Python's expressions.

use super::literal;
use super::python::Lowering;
use crate::code::tree::{Call, Function, Node, Operator};
use ruff_python_ast::{self as ast, CmpOp, Expr, FStringPart, InterpolatedStringElement};
use std::sync::Arc;

impl Lowering<'_> {
    pub fn expression(&self, expression: &Expr) -> Node {
        self.progress.deeper(|| self.lowered(expression))
    }

    fn each(&self, expressions: &[Expr]) -> Vec<Node> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn lowered(&self, expression: &Expr) -> Node {
        let optional = |value: &Option<Box<Expr>>| value.as_ref().map_or(Node::Null, |value| self.expression(value));
        match expression {
            Expr::NoneLiteral(_) => Node::Null,
            Expr::BooleanLiteral(literal) => Node::Bool(literal.value),
            Expr::NumberLiteral(number) => {
                number.value.as_int().and_then(ast::Int::as_i64).map_or(Node::unknown(), Node::Number)
            }
            Expr::StringLiteral(string) => literal(string.value.to_str()),
            Expr::BytesLiteral(bytes) => literal(&String::from_utf8_lossy(&bytes.value.bytes().collect::<Vec<_>>())),
            Expr::FString(string) => Node::Template(string.value.iter().flat_map(|part| self.pieces(part)).collect()),
            Expr::Name(name) => Node::Name(name.id.to_string()),
            Expr::Attribute(attribute) => Node::member(self.expression(&attribute.value), &attribute.attr),
            Expr::Subscript(subscript) => match (self.expression(&subscript.value), &*subscript.slice) {
                (list, Expr::Slice(slice)) if slice.step.is_none() => {
                    Node::Slice(Box::new([list, optional(&slice.lower), optional(&slice.upper)]))
                }
                (object, key) => Node::Member(Box::new([object, self.expression(key)])),
            },
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => Node::List(self.each(elts)),
            Expr::Dict(dict) => {
                let entry =
                    |item: &ast::DictItem| self.entry(item.key.as_ref().map(|key| self.expression(key)), &item.value);
                Node::Map(dict.items.iter().map(entry).collect())
            }
            Expr::Starred(starred) => Node::Spread(Box::new(self.expression(&starred.value))),
            Expr::Call(call) => {
                let name = |keyword: &ast::Keyword| keyword.arg.as_ref().map(|name| Node::Text(name.to_string()));
                Node::Call(Box::new(Call {
                    callee: self.expression(&call.func),
                    arguments: self.each(&call.arguments.args),
                    named: call
                        .arguments
                        .keywords
                        .iter()
                        .map(|keyword| self.entry(name(keyword), &keyword.value))
                        .collect(),
                    offset: self.progress.offset(call.arguments.range.start().to_u32()),
                }))
            }
            Expr::BinOp(binary) => self.binary(&binary.left, binary.op, &binary.right),
            Expr::BoolOp(chain) => {
                self.chain(if chain.op.is_and() { Operator::And } else { Operator::Or }, &chain.values)
            }
            Expr::UnaryOp(unary) => match (unary.op, self.expression(&unary.operand)) {
                (ast::UnaryOp::Not, operand) => operand.negated(),
                (ast::UnaryOp::USub, Node::Number(number)) => Node::Number(number.wrapping_neg()),
                (_, operand) => Node::Unknown(vec![operand]),
            },
            Expr::Compare(comparison) => match (&*comparison.ops, &*comparison.comparators) {
                ([operator], [right]) => compare(self.expression(&comparison.left), *operator, self.expression(right)),
                (_, others) => Node::Unknown(vec![self.expression(&comparison.left), Node::List(self.each(others))]),
            },
            Expr::If(choice) => Node::branch(
                self.expression(&choice.test),
                self.expression(&choice.body),
                self.expression(&choice.orelse),
            ),
            Expr::Named(named) => self.assign(&named.target, self.expression(&named.value)),
            Expr::Lambda(lambda) => {
                let body = vec![Node::Return(Box::new(self.expression(&lambda.body)))];
                Node::Function(Arc::new(match &lambda.parameters {
                    Some(parameters) => self.function(parameters, body),
                    None => Function { body, ..Function::default() },
                }))
            }
            Expr::ListComp(ast::ExprListComp { elt, generators, .. })
            | Expr::SetComp(ast::ExprSetComp { elt, generators, .. })
            | Expr::Generator(ast::ExprGenerator { elt, generators, .. }) => match generators.len() {
                1 => self.comprehension(elt, generators),
                _ => Node::Unknown(vec![self.comprehension(elt, generators)]),
            },
            Expr::DictComp(dict) => Node::Unknown(vec![self.comprehension(&dict.value, &dict.generators)]),
            Expr::Await(awaited) => self.expression(&awaited.value),
            Expr::Yield(yielded) => Node::Unknown(vec![optional(&yielded.value)]),
            Expr::YieldFrom(yielded) => Node::Unknown(vec![self.expression(&yielded.value)]),
            _ => Node::unknown(),
        }
    }

    fn entry(&self, key: Option<Node>, value: &Expr) -> [Node; 2] {
        match key {
            Some(key) => [key, self.expression(value)],
            None => [Node::Null, Node::Spread(Box::new(self.expression(value)))],
        }
    }

    fn pieces(&self, part: &FStringPart) -> Vec<Node> {
        let piece = |element: &InterpolatedStringElement| match element {
            InterpolatedStringElement::Literal(text) => literal(&text.value),
            InterpolatedStringElement::Interpolation(inner) => self.expression(&inner.expression),
        };
        match part {
            FStringPart::Literal(text) => vec![literal(&text.value)],
            FStringPart::FString(string) => string.elements.iter().map(piece).collect(),
        }
    }

    pub fn binary(&self, left: &Expr, operator: ast::Operator, right: &Expr) -> Node {
        let (left, right) = (self.expression(left), self.expression(right));
        match operator {
            ast::Operator::Add | ast::Operator::BitOr => Node::binary(Operator::Add, left, right),
            ast::Operator::Sub => Node::binary(Operator::Subtract, left, right),
            ast::Operator::Div => Node::binary(Operator::Divide, left, right),
            ast::Operator::Mod => Node::binary(Operator::Format, left, right),
            _ => Node::Unknown(vec![left, right]),
        }
    }

    fn chain(&self, operator: Operator, values: &[Expr]) -> Node {
        match values {
            [] => Node::Bool(true),
            [last] => self.expression(last),
            [first, rest @ ..] => {
                Node::binary(operator, self.expression(first), self.progress.deeper(|| self.chain(operator, rest)))
            }
        }
    }

    fn comprehension(&self, element: &Expr, generators: &[ast::Comprehension]) -> Node {
        let Some((first, rest)) = generators.split_first() else { return self.expression(element) };
        let inner = self.progress.deeper(|| self.comprehension(element, rest));
        let body = Node::branch(self.chain(Operator::And, &first.ifs), inner, Node::Continue);
        Node::For(Box::new([self.expression(&first.target), self.expression(&first.iter), body]))
    }
}

fn compare(left: Node, operator: CmpOp, right: Node) -> Node {
    match operator {
        CmpOp::Eq | CmpOp::Is => Node::binary(Operator::Equal, left, right),
        CmpOp::NotEq | CmpOp::IsNot => Node::binary(Operator::Equal, left, right).negated(),
        CmpOp::In => Node::binary(Operator::In, left, right),
        CmpOp::NotIn => Node::binary(Operator::In, left, right).negated(),
        CmpOp::Lt => Node::binary(Operator::Less, left, right),
        CmpOp::GtE => Node::binary(Operator::Less, left, right).negated(),
        CmpOp::Gt => Node::binary(Operator::Less, right, left),
        CmpOp::LtE => Node::binary(Operator::Less, right, left).negated(),
    }
}
