//! Scopes, and the binding of names and patterns.

use super::tree::{Binding, Node};
use super::value::{Object, ObjectId, Value};
use super::{Machine, Outcome};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A name of a scope or a map, with a value that it had.
pub(super) struct Change {
    object: ObjectId,
    name: Rc<str>,
    value: Option<Value>,
}

impl Machine<'_> {
    fn scopes(&self) -> impl Iterator<Item = ObjectId> {
        std::iter::successors(Some(self.frame.scope), |scope| self.heap[scope.0].parent)
    }

    pub(super) fn find(&self, name: &str) -> Option<Value> {
        self.scopes().find_map(|scope| self.heap[scope.0].entries.get(name)).cloned()
    }

    pub(super) fn lookup(&mut self, name: &str) -> Value {
        self.find(name).unwrap_or_else(|| self.library(name))
    }

    pub(super) fn in_scope(&mut self, is_block: bool, work: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = self.frame.scope;
        self.frame.scope = self.allocate(Object { parent: Some(outer), is_block, ..Object::default() });
        let outcome = work(self);
        self.frame.scope = outer;
        outcome
    }

    pub(super) fn set(&mut self, object: ObjectId, name: &str, value: Value) {
        let name: Rc<str> = name.into();
        let value = self.heap[object.0].entries.insert(name.clone(), value);
        if let Some(journal) = &mut self.journal {
            journal.push(Change { object, name, value });
        }
    }

    /// Takes back a journal's changes, and gives the values that they had ended with.
    pub(super) fn undo(&mut self, journal: Vec<Change>) -> Vec<Change> {
        self.work += journal.len();
        let undone = journal.into_iter().rev().map(|Change { object, name, value }| {
            let entries = &mut self.heap[object.0].entries;
            let value = match value {
                Some(old) => entries.insert(name.clone(), old),
                None => entries.remove(&name),
            };
            Change { object, name, value }
        });
        undone.collect()
    }

    /// Gives each name the values that it has at the end of any of the ways.
    pub(super) fn redo(&mut self, ways: &[Vec<Change>]) {
        let mut ends: FxHashMap<(usize, &str), [Option<&Value>; 2]> = FxHashMap::default();
        for (way, changes) in ways.iter().enumerate() {
            for change in changes {
                let end = &mut ends.entry((change.object.0, &change.name)).or_default()[way];
                *end = end.or(change.value.as_ref());
            }
        }
        for ((object, name), ends) in ends {
            let old = self.heap[object].entries.get(name);
            if let Some(value) = ends[..ways.len()].iter().filter_map(|end| end.or(old)).cloned().reduce(Value::or) {
                self.set(ObjectId(object), name, value);
            }
        }
    }

    fn scope_for(&self, name: &str, binding: Binding) -> ObjectId {
        let fits = |scope: &ObjectId| match (binding, &self.heap[scope.0]) {
            (Binding::Block, _) => true,
            (Binding::Function, scope) => !scope.is_block,
            (Binding::Existing, scope) => scope.entries.contains_key(name) || scope.parent.is_none(),
        };
        self.scopes().find(fits).unwrap_or(self.frame.scope)
    }

    /// Gives the value back.
    pub(super) fn bind(&mut self, pattern: &Node, value: Value, binding: Binding) -> Outcome {
        self.deeper(|machine| machine.bind_parts(pattern, &value, binding))?;
        Ok(value)
    }

    fn bind_parts(&mut self, pattern: &Node, value: &Value, binding: Binding) -> Outcome {
        match pattern {
            Node::Name(name) => self.set(self.scope_for(name, binding), name, value.clone()),
            Node::Spread(inner) => return self.bind(inner, value.clone(), binding),
            Node::Default(parts) => {
                let mut values = Vec::new();
                for own in value.alternatives() {
                    values.push(if matches!(own, Value::Null) { self.evaluate(&parts[1])? } else { own.clone() });
                }
                return self.bind(&parts[0], values.into_iter().reduce(Value::or).unwrap_or(Value::Unknown), binding);
            }
            Node::Member(parts) => {
                return self.operate(&**parts, |machine, own| {
                    match (&own[0], own[1].as_known()) {
                        (Value::Map(id) | Value::Class(id), Some(name)) => machine.set(*id, name, value.clone()),
                        (Value::Map(id), None) => machine.heap[id.0].is_open = true,
                        (Value::List(id), _) => machine.replace_item(*id, &own[1], value.clone()),
                        _ => {}
                    }
                    Ok(Value::Null)
                });
            }
            Node::List(patterns) => {
                for (at, pattern) in patterns.iter().enumerate() {
                    let at = Value::Number(at as i64);
                    let part = self.each(std::slice::from_ref(value), |machine, own| match pattern {
                        Node::Spread(_) => Ok(machine.slice(&own[0], &at, &Value::Null)),
                        _ => Ok(machine.member(&own[0], &at)),
                    })?;
                    self.bind(pattern, part, binding)?;
                }
            }
            Node::Map(entries) => {
                for [key, pattern] in entries {
                    let key = self.evaluate(key)?;
                    let part = match pattern {
                        Node::Spread(_) => value.clone(),
                        _ => self.each(&[value.clone(), key], |machine, own| Ok(machine.member(&own[0], &own[1])))?,
                    };
                    self.bind(pattern, part, binding)?;
                }
            }
            _ => {}
        }
        Ok(Value::Null)
    }

    fn replace_item(&mut self, list: ObjectId, at: &Value, value: Value) {
        let list = &mut self.heap[list.0];
        let at = if let Value::Number(at) = at { usize::try_from(*at).ok() } else { None };
        match at.and_then(|at| list.items.get_mut(at)) {
            Some(item) => *item = item.clone().or(value),
            None => list.is_open = true,
        }
    }
}
