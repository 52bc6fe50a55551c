//! Reading and writing variables and arrays.

use super::value::{Array, Entry, Key, ROPE_LENGTH, Value, Values};
use super::{Binding, Conversion, Namespace, Slot, State};
use crate::syntax::{Assigned, Assignment, Parameter, Part, PartKind, Word};
use crate::walk::Walker;
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::{Fork, Reading, address};

impl<'a> Walker<'a, '_> {
    /// The variable that a name stands for: itself, unless it was declared with `-n`.
    fn referent(&self, state: State<'a>, name: &'a str) -> &'a str {
        let target = |name: &&'a str| match state.values(self.names.find(Namespace::Reference, name)?) {
            [Value::Text(target), ..] => Some(*target),
            _ => None,
        };
        std::iter::successors(Some(name), target).take(8).last().unwrap_or(name)
    }

    pub(crate) fn variable(&mut self, reading: &mut Reading<'a>, name: &'a str) -> Value<'a> {
        let name = self.referent(reading.state, name);
        let bound = self.names.find(Namespace::Variable, name).filter(|slot| reading.state.binding(*slot).is_some());
        match (bound, name) {
            // The shell changes these by itself, whatever was assigned.
            (_, "SECONDS" | "RANDOM" | "LINENO" | "_") => Value::Unknown,
            (Some(slot), _) => self.pick_value(reading, slot),
            (None, "PWD") => self.pick_value(reading, Slot::CWD),
            (None, "OLDPWD") => self.pick_value(reading, Slot::OLD_CWD),
            _ => self.inherited(name).map_or(Value::Unknown, |text| Value::Text(self.arena.alloc_str(text))),
        }
    }

    /// An inherited variable may be set or not. One name is decided one way throughout a reading.
    pub(crate) fn may_be_unset(&mut self, reading: &mut Reading<'a>, name: &'a str) -> bool {
        reading.toss(Fork::Value(address(self.hole(name))))
    }

    pub(crate) fn inherited(&self, name: &str) -> Option<&str> {
        let env = if self.place.realm == steering_programs::Realm::Local { self.options.env } else { &[] };
        env.iter().find(|(own, _)| own == name).and_then(|(_, text)| known(text))
    }

    /// What `$name` gives, unless it is unknown or unset.
    pub(crate) fn scalar(&mut self, reading: &mut Reading<'a>, name: &'a str) -> Option<&'a str> {
        let value = self.variable(reading, name);
        self.first_text(value)
    }

    pub(crate) fn first_text(&self, value: Value<'a>) -> Option<&'a str> {
        let Value::Array(array) = value else { return value.text(self.arena, self.budget) };
        let elements = array.elements(self.budget);
        Some(elements.iter().find(|entry| entry.key == Key::Index(0)).map_or("", |entry| entry.text))
    }

    pub(crate) fn elements(&mut self, reading: &mut Reading<'a>, name: &'a str) -> Option<Vec<Entry<'a>>> {
        match self.variable(reading, name) {
            Value::Array(array) => Some(array.elements(self.budget)),
            Value::Unset => Some(Vec::new()),
            value => Some(vec![Entry { key: Key::Index(0), text: value.text(self.arena, self.budget)? }]),
        }
    }

    /// A subscript is a name in an associative array and an expression in any other.
    pub(crate) fn key(&mut self, reading: &mut Reading<'a>, name: &'a str, subscript: &'a [Part<'a>]) -> Key<'a> {
        let text = self.parts_text(reading, subscript);
        self.key_of(reading, name, text)
    }

    pub(crate) fn key_of(&mut self, reading: &mut Reading<'a>, name: &'a str, text: &'a str) -> Key<'a> {
        let associative = self.names.find(Namespace::Associative, self.referent(reading.state, name));
        if associative.is_some_and(|slot| reading.state.binding(slot).is_some()) {
            return known(text).map_or(Key::Unknown, |text| Key::Name(text.trim_matches('\'')));
        }
        self.evaluate(reading, text).map_or(Key::Unknown, Key::Index)
    }

    pub(crate) fn assign(&mut self, state: &mut State<'a>, name: &'a str, values: Values<'a>) {
        let name = self.referent(*state, name);
        let slot = self.names.intern(Namespace::Variable, name);
        if state.binding(slot).is_none() && self.inherited(name).is_some() {
            self.amend(state, slot, |binding| binding.exported = true);
        }
        self.store(state, slot, values);
    }

    pub(crate) fn assign_text(&mut self, state: &mut State<'a>, name: &'a str, text: &'a str) {
        self.assign(state, name, self.arena.alloc([Value::Text(text)]));
    }

    pub(crate) fn export(&mut self, state: &mut State<'a>, name: &'a str) -> Slot {
        let slot = self.names.intern(Namespace::Variable, name);
        self.amend(state, slot, |binding| binding.exported = true);
        slot
    }

    pub(crate) fn amend(&self, state: &mut State<'a>, slot: Slot, change: impl FnOnce(&mut Binding<'a>)) {
        let unbound = Binding::unknown(state.level);
        let mut binding = Binding { level: state.level, ..*state.binding(slot).unwrap_or(&unbound) };
        change(&mut binding);
        self.rebind(state, slot, Some(binding));
    }

    pub(crate) fn perform(&mut self, reading: &mut Reading<'a>, assignment: &'a Assignment<'a>) {
        let Assignment { name, append, .. } = *assignment;
        let value = match (&assignment.value, assignment.index) {
            (Assigned::Scalar(word), None) => {
                let value = self.shared_value(reading, word);
                return self.set_scalar(reading, name, value, append);
            }
            (Assigned::Scalar(word), Some(subscript)) => {
                let key = self.key(reading, name, subscript);
                let text = self.expand_text(reading, word);
                let text = if append { super::value::concat(self.arena, &[ANYTHING, text]) } else { text };
                self.extended(reading, name, &[Entry { key, text }])
            }
            (Assigned::Array(elements), _) => {
                let entries = self.entries(reading, name, elements);
                match append {
                    true => self.extended(reading, name, &entries),
                    false => Value::Array(
                        self.arena.alloc(Array { base: None, entries: self.arena.alloc_slice_copy(&entries) }),
                    ),
                }
            }
        };
        self.assign(&mut reading.state, name, self.arena.alloc([value]));
    }

    fn entries(
        &mut self,
        reading: &mut Reading<'a>,
        name: &'a str,
        elements: &'a [(Option<&'a [Part<'a>]>, Word<'a>)],
    ) -> Vec<Entry<'a>> {
        let mut entries = Vec::new();
        for (subscript, word) in elements {
            if let Some(subscript) = subscript {
                entries.push(Entry { key: self.key(reading, name, subscript), text: self.expand_text(reading, word) });
            } else {
                let args = self.expand_words(reading, std::slice::from_ref(word));
                entries.extend(args.iter().map(|arg| Entry { key: Key::Next, text: self.stored(arg) }));
            }
        }
        entries
    }

    /// The array `name` with `entries` written to it. An inherited variable is no array, so it is taken as empty.
    fn extended(&mut self, reading: &mut Reading<'a>, name: &'a str, entries: &[Entry<'a>]) -> Value<'a> {
        let name = self.referent(reading.state, name);
        let bound =
            self.names.find(Namespace::Variable, name).is_some_and(|slot| reading.state.binding(slot).is_some());
        let base = match self.variable(reading, name) {
            Value::Array(array) => Some(array),
            Value::Unset => None,
            _ if !bound => None,
            value => {
                let text = value.text(self.arena, self.budget).unwrap_or(ANYTHING);
                Some(
                    &*self
                        .arena
                        .alloc(Array { base: None, entries: self.arena.alloc([Entry { key: Key::Next, text }]) }),
                )
            }
        };
        Value::Array(self.arena.alloc(Array { base, entries: self.arena.alloc_slice_copy(entries) }))
    }

    pub(crate) fn set_scalar(&mut self, reading: &mut Reading<'a>, name: &'a str, mut value: Value<'a>, append: bool) {
        let slot = self.names.find(Namespace::Variable, self.referent(reading.state, name));
        let conversion = slot.and_then(|slot| reading.state.binding(slot)?.conversion);
        if let Some(conversion) = conversion {
            let old = if append { self.scalar(reading, name).unwrap_or(ANYTHING) } else { "" };
            value = Value::Text(self.converted(reading, conversion, old, self.first_text(value).unwrap_or(ANYTHING)));
        } else if append {
            let old = self.variable(reading, name);
            value = match old {
                Value::Text(_) | Value::Rope(_) => old.concat(self.arena, value),
                Value::Unset => value,
                // What is appended to an inherited variable may be all there is.
                Value::Unknown if self.may_be_unset(reading, name) => value,
                _ => Value::Text(self.first_text(old).unwrap_or(ANYTHING)).concat(self.arena, value),
            };
        }
        self.assign(&mut reading.state, name, self.arena.alloc([value]));
    }

    fn converted(&mut self, reading: &mut Reading<'a>, conversion: Conversion, old: &'a str, new: &'a str) -> &'a str {
        if !self.budget.spend_bytes(old.len() + new.len()) {
            return ANYTHING;
        }
        let text = match conversion {
            Conversion::Lower => Some([old, new].concat().to_lowercase()),
            Conversion::Upper => Some([old, new].concat().to_uppercase()),
            Conversion::Integer => {
                let [old, new] =
                    [old, new].map(|text| if text.is_empty() { Some(0) } else { self.evaluate(reading, text) });
                old.zip(new).map(|(old, new)| old.wrapping_add(new).to_string())
            }
        };
        text.map_or(ANYTHING, |text| self.arena.alloc_str(&text))
    }

    /// The value of a word, sharing the text of any long variable in it, as `x="$x more"` needs in order to stay linear.
    fn shared_value(&mut self, reading: &mut Reading<'a>, word: &'a Word<'a>) -> Value<'a> {
        let parts = if let [Part { kind: PartKind::Double(inner), .. }] = word.parts { inner } else { word.parts };
        let (mut value, mut start) = (Value::Text(if word.parts.is_empty() { word.raw } else { "" }), 0);
        for (at, part) in parts.iter().enumerate() {
            let PartKind::Parameter(&Parameter {
                name, index: None, length: false, indirect: false, operator: "", ..
            }) = part.kind
            else {
                continue;
            };
            let is_long = |slot| reading.state.values(slot).iter().any(|value| value.length() >= ROPE_LENGTH);
            if self.names.find(Namespace::Variable, name).is_some_and(is_long)
                && let long @ (Value::Text(_) | Value::Rope(_)) = self.variable(reading, name)
            {
                let before = Value::Text(self.parts_text(reading, &parts[start..at]));
                (value, start) = (value.concat(self.arena, before).concat(self.arena, long), at + 1);
            }
        }
        value.concat(self.arena, Value::Text(self.parts_text(reading, &parts[start..])))
    }
}
