//! Python's statements.

use super::Progress;
use crate::code::tree::{Binding, Function, Node, Operator};
use ruff_python_ast::{self as ast, Expr, Pattern, Stmt};
use std::cell::RefCell;
use std::sync::Arc;

pub(super) struct Lowering<'l> {
    pub progress: &'l Progress,
    /// The names that the function at hand has declared `global` or `nonlocal`.
    outer_names: RefCell<rustc_hash::FxHashSet<String>>,
}

pub(super) fn lower(text: &str, progress: &Progress) -> Option<Vec<Node>> {
    // ruff cannot be stopped, but its work grows only with the length of the text.
    if !progress.meter.spend(text.len() / 2) {
        return None;
    }
    let parsed = ruff_python_parser::parse_module(text).ok()?;
    Some(Lowering { progress, outer_names: RefCell::default() }.statements(&parsed.syntax().body))
}

fn bind(name: &str, value: Node) -> Node {
    Node::assign(Binding::Function, Node::Name(name.to_owned()), value)
}

impl Lowering<'_> {
    fn statements(&self, body: &[Stmt]) -> Vec<Node> {
        body.iter().map(|statement| self.progress.deeper(|| self.statement(statement))).collect()
    }

    fn suite(&self, body: &[Stmt]) -> Node {
        Node::Sequence(self.statements(body))
    }

    pub fn assign(&self, target: &Expr, value: Node) -> Node {
        let is_outer = target.as_name_expr().is_some_and(|name| self.outer_names.borrow().contains(name.id.as_str()));
        Node::assign(if is_outer { Binding::Existing } else { Binding::Function }, self.expression(target), value)
    }

    fn statement(&self, statement: &Stmt) -> Node {
        let optional = |value: &Option<Box<Expr>>| value.as_ref().map_or(Node::Null, |value| self.expression(value));
        match statement {
            Stmt::Expr(statement) => self.expression(&statement.value),
            Stmt::Assign(assign) => match &assign.targets[..] {
                [target] => self.assign(target, self.expression(&assign.value)),
                targets => {
                    let each = targets.iter().map(|target| self.assign(target, Node::Name("=".to_owned())));
                    Node::Sequence([bind("=", self.expression(&assign.value))].into_iter().chain(each).collect())
                }
            },
            Stmt::AnnAssign(assign) if assign.value.is_some() => self.assign(&assign.target, optional(&assign.value)),
            Stmt::AugAssign(assign) => {
                self.assign(&assign.target, self.binary(&assign.target, assign.op, &assign.value))
            }
            Stmt::FunctionDef(definition) => bind(&definition.name, self.definition(definition)),
            Stmt::ClassDef(class) => bind(&class.name, Node::Class(self.statements(&class.body))),
            Stmt::Return(statement) => Node::Return(Box::new(optional(&statement.value))),
            Stmt::Raise(statement) => Node::Throw(Box::new(optional(&statement.exc))),
            Stmt::Assert(statement) => self.expression(&statement.test),
            Stmt::If(statement) => {
                let others = statement.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
                let arms = [(Some(&*statement.test), &statement.body[..])].into_iter().chain(others);
                let condition = |test: Option<&Expr>| test.map_or(Node::Bool(true), |test| self.expression(test));
                self.progress.first_of(&mut arms.map(|(test, body)| (condition(test), self.suite(body))))
            }
            Stmt::Match(statement) => {
                let mut arms = statement.cases.iter().map(|case| {
                    let fits = self.fits(&case.pattern);
                    let guard = case.guard.as_ref().map_or(Node::Bool(true), |guard| self.expression(guard));
                    (Node::binary(Operator::And, fits, guard), self.suite(&case.body))
                });
                Node::Sequence(vec![bind("=", self.expression(&statement.subject)), self.progress.first_of(&mut arms)])
            }
            Stmt::For(looped) => {
                let parts = [self.expression(&looped.target), self.expression(&looped.iter), self.suite(&looped.body)];
                Node::Sequence(vec![Node::For(Box::new(parts)), self.perhaps(&looped.orelse)])
            }
            Stmt::While(looped) => {
                let parts = [self.expression(&looped.test), self.suite(&looped.body)];
                Node::Sequence(vec![Node::While(Box::new(parts)), self.perhaps(&looped.orelse)])
            }
            Stmt::With(with) => {
                let items =
                    with.items.iter().map(|item| match (&item.optional_vars, self.expression(&item.context_expr)) {
                        (Some(target), value) => self.assign(target, value),
                        (None, value) => value,
                    });
                Node::Sequence(items.chain([self.suite(&with.body)]).collect())
            }
            Stmt::Try(tried) => {
                let handlers =
                    tried.handlers.iter().map(|ast::ExceptHandler::ExceptHandler(handler)| self.perhaps(&handler.body));
                let body = Node::Sequence(vec![self.suite(&tried.body), self.suite(&tried.orelse)]);
                Node::Try(Box::new([body, Node::Sequence(handlers.collect()), self.suite(&tried.finalbody)]))
            }
            Stmt::Import(import) => Node::Sequence(import.names.iter().map(import_module).collect()),
            Stmt::ImportFrom(import) => {
                let module =
                    ".".repeat(import.level as usize) + import.module.as_ref().map_or("", |name| name.as_str());
                let each = import.names.iter().map(|alias| match alias.name.as_str() {
                    "*" => Node::ImportAll(module.clone()),
                    name => bind(
                        alias.asname.as_ref().unwrap_or(&alias.name),
                        Node::member(Node::Import(module.clone()), name),
                    ),
                });
                Node::Sequence(each.collect())
            }
            Stmt::Global(ast::StmtGlobal { names, .. }) | Stmt::Nonlocal(ast::StmtNonlocal { names, .. }) => {
                self.outer_names.borrow_mut().extend(names.iter().map(|name| name.to_string()));
                Node::Null
            }
            Stmt::Break(_) => Node::Break,
            Stmt::Continue(_) => Node::Continue,
            _ => Node::Null,
        }
    }

    fn perhaps(&self, body: &[Stmt]) -> Node {
        if body.is_empty() { Node::Null } else { Node::branch(Node::unknown(), self.suite(body), Node::Null) }
    }

    /// Whether the subject of a `match` fits.
    fn fits(&self, pattern: &Pattern) -> Node {
        let value =
            |pattern: &Pattern| pattern.as_match_value().map_or(Node::unknown(), |own| self.expression(&own.value));
        let values = match pattern {
            Pattern::MatchAs(ast::PatternMatchAs { pattern: None, .. }) => return Node::Bool(true),
            Pattern::MatchOr(alternatives) => alternatives.patterns.iter().map(value).collect(),
            _ => vec![value(pattern)],
        };
        Node::binary(Operator::In, Node::Name("=".to_owned()), Node::List(values))
    }

    fn definition(&self, definition: &ast::StmtFunctionDef) -> Node {
        let outer = self.outer_names.take();
        let body = self.statements(&definition.body);
        self.outer_names.replace(outer);
        let is_static = definition.decorator_list.iter().any(|decorator| {
            decorator.expression.as_name_expr().is_some_and(|name| name.id.as_str() == "staticmethod")
        });
        Node::Function(Arc::new(Function { is_static, ..self.function(&definition.parameters, body) }))
    }

    pub fn function(&self, parameters: &ast::Parameters, body: Vec<Node>) -> Function {
        let name = |parameter: &ast::Parameter| Node::Name(parameter.name.to_string());
        let pattern = |own: &ast::ParameterWithDefault| match &own.default {
            Some(default) => Node::Default(Box::new([name(&own.parameter), self.expression(default)])),
            None => name(&own.parameter),
        };
        let rest = parameters.vararg.as_deref().map(|rest| Node::Spread(Box::new(name(rest))));
        let positional = parameters.posonlyargs.iter().chain(&parameters.args).map(pattern);
        Function {
            parameters: positional.chain(rest).chain(parameters.kwonlyargs.iter().map(pattern)).collect(),
            other_named: parameters.kwarg.as_ref().map(|others| others.name.to_string()),
            is_static: false,
            body,
        }
    }
}

/// `import a.b` binds `a`, and `import a.b as c` binds `c` to `a.b`.
fn import_module(alias: &ast::Alias) -> Node {
    let first = alias.name.split('.').next().unwrap_or_default();
    match &alias.asname {
        Some(name) => bind(name, Node::Import(alias.name.to_string())),
        None => bind(first, Node::Import(first.to_owned())),
    }
}
