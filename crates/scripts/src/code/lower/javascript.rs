//! JavaScript's and TypeScript's statements.

use super::Progress;
use super::javascript_nesting::nests_too_deeply;
use crate::code::tree::{Binding, Function, Node, Operator};
use oxc_allocator::Allocator;
use oxc_ast::ast::{self, BindingPattern, ClassElement, Declaration, ExportDefaultDeclarationKind, Statement};
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;
use std::sync::Arc;

pub(super) struct Lowering<'l> {
    pub progress: &'l Progress,
}

pub(super) fn lower(text: &str, progress: &Progress) -> Option<Vec<Node>> {
    if nests_too_deeply(text) {
        return None;
    }
    let options =
        ParseOptions { allow_return_outside_function: true, preserve_parens: false, ..ParseOptions::default() };
    [SourceType::mjs(), SourceType::ts()].into_iter().find_map(|dialect| {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, text, dialect).with_options(options).parse();
        let is_valid = !parsed.panicked && (parsed.errors.is_empty() || dialect.is_typescript());
        is_valid.then(|| Lowering { progress }.statements(&parsed.program.body))
    })
}

fn bind(name: &str, value: Node) -> Node {
    Node::assign(Binding::Block, Node::Name(name.to_owned()), value)
}

fn is_hoisted(statement: &Statement) -> bool {
    match statement {
        Statement::FunctionDeclaration(_) | Statement::ImportDeclaration(_) => true,
        Statement::ExportNamedDeclaration(export) => {
            matches!(export.declaration, Some(Declaration::FunctionDeclaration(_)))
        }
        _ => false,
    }
}

impl Lowering<'_> {
    pub fn statements(&self, body: &[Statement]) -> Vec<Node> {
        let (first, rest): (Vec<_>, Vec<_>) = body.iter().partition(|statement| is_hoisted(statement));
        first.into_iter().chain(rest).map(|statement| self.statement(statement)).collect()
    }

    fn statement(&self, statement: &Statement) -> Node {
        self.progress.deeper(|| self.lowered_statement(statement))
    }

    fn block(&self, block: &ast::BlockStatement) -> Node {
        Node::Block(self.statements(&block.body))
    }

    fn lowered_statement(&self, statement: &Statement) -> Node {
        match statement {
            Statement::ExpressionStatement(statement) => self.expression(&statement.expression),
            Statement::BlockStatement(block) => self.block(block),
            Statement::LabeledStatement(labeled) => self.statement(&labeled.body),
            Statement::IfStatement(choice) => {
                let otherwise = choice.alternate.as_ref().map_or(Node::Null, |otherwise| self.statement(otherwise));
                Node::branch(self.expression(&choice.test), self.statement(&choice.consequent), otherwise)
            }
            Statement::SwitchStatement(switch) => self.switch(switch),
            Statement::ForOfStatement(looped) => {
                self.for_each(&looped.left, self.expression(&looped.right), &looped.body)
            }
            Statement::ForInStatement(looped) => {
                self.for_each(&looped.left, Node::Unknown(vec![self.expression(&looped.right)]), &looped.body)
            }
            Statement::ForStatement(looped) => {
                let start = match &looped.init {
                    Some(ast::ForStatementInit::VariableDeclaration(variables)) => self.variables(variables),
                    other => self.optional(other.as_ref().and_then(|start| start.as_expression())),
                };
                let test = looped.test.as_ref().map_or(Node::Bool(true), |test| self.expression(test));
                let body = Node::Try(Box::new([
                    self.statement(&looped.body),
                    Node::Null,
                    self.optional(looped.update.as_ref()),
                ]));
                Node::Block(vec![start, Node::While(Box::new([test, body]))])
            }
            Statement::WhileStatement(looped) => {
                Node::While(Box::new([self.expression(&looped.test), self.statement(&looped.body)]))
            }
            Statement::DoWhileStatement(looped) => {
                let body = Node::Sequence(vec![self.statement(&looped.body), self.expression(&looped.test)]);
                Node::While(Box::new([Node::unknown(), body]))
            }
            Statement::TryStatement(tried) => {
                let handler = tried.handler.as_ref().map_or(Node::Null, |handler| self.block(&handler.body));
                let last = tried.finalizer.as_ref().map_or(Node::Null, |block| self.block(block));
                Node::Try(Box::new([
                    self.block(&tried.block),
                    Node::branch(Node::unknown(), handler, Node::Null),
                    last,
                ]))
            }
            Statement::ReturnStatement(statement) => Node::Return(Box::new(self.optional(statement.argument.as_ref()))),
            Statement::ThrowStatement(statement) => Node::Throw(Box::new(self.expression(&statement.argument))),
            Statement::BreakStatement(_) => Node::Break,
            Statement::ContinueStatement(_) => Node::Continue,
            Statement::ImportDeclaration(import) if import.import_kind.is_value() => import_names(import),
            Statement::ExportNamedDeclaration(export) => {
                let source = || export.source.as_ref().map(|source| Node::Import(source.value.to_string()));
                let renamed = export.specifiers.iter().map(|name| {
                    let local = name.local.name();
                    bind(
                        &name.exported.name(),
                        source().map_or(Node::Name(local.to_string()), |from| Node::member(from, &local)),
                    )
                });
                Node::Sequence(export.declaration.iter().map(|own| self.declaration(own)).chain(renamed).collect())
            }
            Statement::ExportAllDeclaration(export) => Node::ImportAll(export.source.value.to_string()),
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(function) => bind(
                    "default",
                    bind(&function.name().map_or(String::new(), |name| name.to_string()), self.function(function)),
                ),
                ExportDefaultDeclarationKind::ClassDeclaration(class) => bind("default", self.class(class)),
                other => bind("default", self.optional(other.as_expression())),
            },
            other => other.as_declaration().map_or(Node::Null, |declaration| self.declaration(declaration)),
        }
    }

    fn declaration(&self, declaration: &Declaration) -> Node {
        match (declaration, declaration.id()) {
            (Declaration::VariableDeclaration(variables), _) if !variables.declare => self.variables(variables),
            (Declaration::FunctionDeclaration(function), Some(id)) => bind(&id.name, self.function(function)),
            (Declaration::ClassDeclaration(class), Some(id)) => bind(&id.name, self.class(class)),
            _ => Node::Null,
        }
    }

    fn variables(&self, variables: &ast::VariableDeclaration) -> Node {
        let binding = if variables.kind.is_var() { Binding::Function } else { Binding::Block };
        let each = variables.declarations.iter();
        Node::Sequence(
            each.map(|own| Node::assign(binding, self.pattern(&own.id), self.optional(own.init.as_ref()))).collect(),
        )
    }

    fn for_each(&self, left: &ast::ForStatementLeft, items: Node, body: &Statement) -> Node {
        let pattern = match left {
            ast::ForStatementLeft::VariableDeclaration(own) => {
                own.declarations.first().map(|first| self.pattern(&first.id))
            }
            other => other.as_assignment_target().map(|target| self.target(target)),
        };
        Node::Block(vec![Node::For(Box::new([pattern.unwrap_or(Node::Null), items, self.statement(body)]))])
    }

    /// A loop of one round, which `break` leaves. A case runs if it fits, or if the one before it ran.
    fn switch(&self, switch: &ast::SwitchStatement) -> Node {
        let (subject, ran) = (|| Node::Name("=".to_owned()), || Node::Name("ran?".to_owned()));
        let tests = || switch.cases.iter().filter_map(|case| case.test.as_ref().map(|test| self.expression(test)));
        let mut has_default = false;
        let cases = switch.cases.iter().map(|case| {
            let fits = match &case.test {
                Some(test) => Node::binary(Operator::Equal, subject(), self.expression(test)),
                None if std::mem::replace(&mut has_default, true) => Node::Bool(false),
                None => Node::binary(Operator::In, subject(), Node::List(tests().collect())).negated(),
            };
            let body = [Node::assign(Binding::Existing, ran(), Node::Bool(true))]
                .into_iter()
                .chain(self.statements(&case.consequent));
            Node::branch(Node::binary(Operator::Or, ran(), fits), Node::Sequence(body.collect()), Node::Null)
        });
        let parts =
            [subject(), Node::List(vec![self.expression(&switch.discriminant)]), Node::Sequence(cases.collect())];
        Node::Block(vec![bind("ran?", Node::Bool(false)), Node::For(Box::new(parts))])
    }

    pub fn pattern(&self, pattern: &BindingPattern) -> Node {
        let rest = |rest: &ast::BindingRestElement| Node::Spread(Box::new(self.pattern(&rest.argument)));
        self.progress.deeper(|| match pattern {
            BindingPattern::BindingIdentifier(name) => Node::Name(name.name.to_string()),
            BindingPattern::AssignmentPattern(own) => {
                Node::Default(Box::new([self.pattern(&own.left), self.expression(&own.right)]))
            }
            BindingPattern::ArrayPattern(list) => {
                let items =
                    list.elements.iter().map(|item| item.as_ref().map_or(Node::Null, |item| self.pattern(item)));
                Node::List(items.chain(list.rest.as_deref().map(rest)).collect())
            }
            BindingPattern::ObjectPattern(object) => {
                let entries = object.properties.iter().map(|own| [self.key(&own.key), self.pattern(&own.value)]);
                Node::Map(entries.chain(object.rest.as_deref().map(|own| [Node::Null, rest(own)])).collect())
            }
        })
    }

    pub fn function(&self, function: &ast::Function) -> Node {
        self.closure(
            &function.params,
            function.body.as_ref().map(|body| self.statements(&body.statements)).unwrap_or_default(),
        )
    }

    pub fn closure(&self, parameters: &ast::FormalParameters, body: Vec<Node>) -> Node {
        let own = parameters.items.iter().map(|parameter| match &parameter.initializer {
            Some(default) => Node::Default(Box::new([self.pattern(&parameter.pattern), self.expression(default)])),
            None => self.pattern(&parameter.pattern),
        });
        let rest = parameters.rest.as_ref().map(|rest| Node::Spread(Box::new(self.pattern(&rest.rest.argument))));
        Node::Function(Arc::new(Function {
            parameters: own.chain(rest).collect(),
            is_static: true,
            other_named: None,
            body,
        }))
    }

    pub fn class(&self, class: &ast::Class) -> Node {
        let members = class.body.body.iter().filter_map(|member| match member {
            ClassElement::MethodDefinition(method) => Some(bind(&method.key.name()?, self.function(&method.value))),
            ClassElement::PropertyDefinition(field) => {
                Some(bind(&field.key.name()?, self.optional(field.value.as_ref())))
            }
            _ => None,
        });
        Node::Class(members.collect())
    }
}

fn import_names(import: &ast::ImportDeclaration) -> Node {
    use ast::ImportDeclarationSpecifier::*;
    let module = || Node::Import(import.source.value.to_string());
    let names = import.specifiers.iter().flatten().map(|specifier| match specifier {
        ImportSpecifier(own) => bind(&own.local.name, Node::member(module(), &own.imported.name())),
        ImportDefaultSpecifier(own) => bind(&own.local.name, Node::member(module(), "default")),
        ImportNamespaceSpecifier(own) => bind(&own.local.name, module()),
    });
    Node::Sequence([module()].into_iter().chain(names).collect())
}
