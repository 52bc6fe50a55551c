//! JavaScript's and TypeScript's expressions.

use super::javascript::Lowering;
use super::literal;
use crate::code::tree::{Binding, Node, Operator};
use oxc_ast::ast::{
    self, Argument, ArrayExpressionElement, AssignmentOperator, BinaryOperator, ChainElement, Expression,
    LogicalOperator, MemberExpression, ObjectPropertyKind, SimpleAssignmentTarget, UnaryOperator,
};

impl Lowering<'_> {
    pub fn expression(&self, expression: &Expression) -> Node {
        self.progress.deeper(|| self.lowered(expression.get_inner_expression()))
    }

    pub fn optional(&self, expression: Option<&Expression>) -> Node {
        expression.map_or(Node::Null, |expression| self.expression(expression))
    }

    fn lowered(&self, expression: &Expression) -> Node {
        match expression {
            Expression::NullLiteral(_) => Node::Null,
            Expression::BooleanLiteral(literal) => Node::Bool(literal.value),
            Expression::NumericLiteral(number) if number.value.fract() == 0.0 => Node::Number(number.value as i64),
            Expression::StringLiteral(string) => literal(&string.value),
            Expression::TemplateLiteral(template) => {
                let values = template.expressions.iter().map(|value| self.expression(value)).map(Some).chain([None]);
                Node::Template(
                    texts(template).zip(values).flat_map(|(text, value)| [Some(text), value]).flatten().collect(),
                )
            }
            Expression::TaggedTemplateExpression(tagged) => {
                let values = tagged.quasi.expressions.iter().map(|value| self.expression(value));
                let arguments = [Node::List(texts(&tagged.quasi).collect())].into_iter().chain(values);
                Node::call(
                    self.expression(&tagged.tag),
                    arguments.collect(),
                    self.progress.offset(tagged.quasi.span.start),
                )
            }
            Expression::Identifier(name) if name.name == "undefined" => Node::Null,
            Expression::Identifier(name) => Node::Name(name.name.to_string()),
            Expression::ThisExpression(_) => Node::Name("this".to_owned()),
            Expression::MetaProperty(_) => Node::Name("import.meta".to_owned()),
            Expression::ArrayExpression(list) => {
                let item = |item: &ArrayExpressionElement| match item {
                    ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
                    other => self.optional(other.as_expression()),
                };
                Node::List(list.elements.iter().map(item).collect())
            }
            Expression::ObjectExpression(object) => {
                let entry = |entry: &ObjectPropertyKind| match entry {
                    ObjectPropertyKind::ObjectProperty(own) => [self.key(&own.key), self.expression(&own.value)],
                    ObjectPropertyKind::SpreadProperty(spread) => [Node::Null, self.spread(spread)],
                };
                Node::Map(object.properties.iter().map(entry).collect())
            }
            Expression::CallExpression(call) => self.call(&call.callee, &call.arguments),
            Expression::NewExpression(call) => self.call(&call.callee, &call.arguments),
            Expression::ImportExpression(import) => Node::call(
                Node::Name("require".to_owned()),
                vec![self.expression(&import.source)],
                self.progress.offset(import.span.start),
            ),
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.call(&call.callee, &call.arguments),
                ChainElement::TSNonNullExpression(inner) => self.expression(&inner.expression),
                other => self.member(other.as_member_expression()),
            },
            Expression::FunctionExpression(function) => self.function(function),
            Expression::ArrowFunctionExpression(arrow) => match arrow.get_expression() {
                Some(value) => self.closure(&arrow.params, vec![Node::Return(Box::new(self.expression(value)))]),
                None => self.closure(&arrow.params, self.statements(&arrow.body.statements)),
            },
            Expression::ClassExpression(class) => self.class(class),
            Expression::AssignmentExpression(assign) => {
                let (old, new) = (|| self.target(&assign.left), self.expression(&assign.right));
                let value = match assign.operator {
                    AssignmentOperator::Assign => new,
                    AssignmentOperator::Addition => Node::binary(Operator::Add, old(), new),
                    AssignmentOperator::LogicalOr | AssignmentOperator::LogicalNullish => {
                        Node::binary(Operator::Or, old(), new)
                    }
                    _ => Node::Unknown(vec![new]),
                };
                Node::assign(Binding::Existing, old(), value)
            }
            Expression::UpdateExpression(update) => {
                let operator =
                    if update.operator == ast::UpdateOperator::Increment { Operator::Add } else { Operator::Subtract };
                let target = || self.simple_target(&update.argument);
                Node::Unknown(vec![Node::assign(
                    Binding::Existing,
                    target(),
                    Node::binary(operator, target(), Node::Number(1)),
                )])
            }
            Expression::BinaryExpression(binary) => {
                operation(self.expression(&binary.left), binary.operator, self.expression(&binary.right))
            }
            Expression::LogicalExpression(logical) => {
                let operator = if logical.operator == LogicalOperator::And { Operator::And } else { Operator::Or };
                Node::binary(operator, self.expression(&logical.left), self.expression(&logical.right))
            }
            Expression::UnaryExpression(unary) => match (unary.operator, self.expression(&unary.argument)) {
                (UnaryOperator::LogicalNot, operand) => operand.negated(),
                (UnaryOperator::UnaryNegation, Node::Number(number)) => Node::Number(number.wrapping_neg()),
                (_, operand) => Node::Unknown(vec![operand]),
            },
            Expression::ConditionalExpression(choice) => Node::branch(
                self.expression(&choice.test),
                self.expression(&choice.consequent),
                self.expression(&choice.alternate),
            ),
            Expression::SequenceExpression(list) => {
                Node::Sequence(list.expressions.iter().map(|own| self.expression(own)).collect())
            }
            Expression::AwaitExpression(awaited) => self.expression(&awaited.argument),
            Expression::YieldExpression(yielded) => Node::Unknown(vec![self.optional(yielded.argument.as_ref())]),
            other => self.member(other.as_member_expression()),
        }
    }

    fn member(&self, member: Option<&MemberExpression>) -> Node {
        match member {
            Some(MemberExpression::StaticMemberExpression(own)) => {
                Node::member(self.expression(&own.object), &own.property.name)
            }
            Some(MemberExpression::PrivateFieldExpression(own)) => {
                Node::member(self.expression(&own.object), &own.field.name)
            }
            Some(MemberExpression::ComputedMemberExpression(own)) => {
                Node::Member(Box::new([self.expression(&own.object), self.expression(&own.expression)]))
            }
            None => Node::unknown(),
        }
    }

    pub fn key(&self, key: &ast::PropertyKey) -> Node {
        key.name().map_or_else(|| self.optional(key.as_expression()), |name| literal(&name))
    }

    pub fn target(&self, target: &ast::AssignmentTarget) -> Node {
        target.as_simple_assignment_target().map_or(Node::Null, |target| self.simple_target(target))
    }

    fn simple_target(&self, target: &SimpleAssignmentTarget) -> Node {
        match target {
            SimpleAssignmentTarget::AssignmentTargetIdentifier(name) => Node::Name(name.name.to_string()),
            other => self.member(other.as_member_expression()),
        }
    }

    fn spread(&self, spread: &ast::SpreadElement) -> Node {
        Node::Spread(Box::new(self.expression(&spread.argument)))
    }

    fn call(&self, callee: &Expression, arguments: &[Argument]) -> Node {
        let argument = |argument: &Argument| match argument {
            Argument::SpreadElement(spread) => self.spread(spread),
            other => self.optional(other.as_expression()),
        };
        let offset = self.progress.offset(oxc_span::GetSpan::span(callee).end);
        Node::call(self.expression(callee), arguments.iter().map(argument).collect(), offset)
    }
}

fn texts(template: &ast::TemplateLiteral) -> impl Iterator<Item = Node> {
    template.quasis.iter().map(|text| literal(text.value.cooked.as_ref().unwrap_or(&text.value.raw)))
}

fn operation(left: Node, operator: BinaryOperator, right: Node) -> Node {
    use BinaryOperator::*;
    match operator {
        Addition => Node::binary(Operator::Add, left, right),
        Subtraction => Node::binary(Operator::Subtract, left, right),
        Equality | StrictEquality => Node::binary(Operator::Equal, left, right),
        Inequality | StrictInequality => Node::binary(Operator::Equal, left, right).negated(),
        LessThan => Node::binary(Operator::Less, left, right),
        GreaterEqualThan => Node::binary(Operator::Less, left, right).negated(),
        GreaterThan => Node::binary(Operator::Less, right, left),
        LessEqualThan => Node::binary(Operator::Less, right, left).negated(),
        _ => Node::Unknown(vec![left, right]),
    }
}
