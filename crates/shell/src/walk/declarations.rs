//! `declare` and its kin, and `unset`.

use super::reading::Reading;
use super::state::{Flow, Namespace, Options, unknown};
use super::value::Value;
use super::{Arg, Walker};
use crate::syntax::{Assigned, Part, PartKind, is_name};

impl<'a> Walker<'a, '_> {
    /// `declare`, `typeset`, `local`, `export` and `readonly`.
    pub(super) fn declare(&mut self, reading: &mut Reading<'a>, builtin: &str, args: &'a [Arg<'a>]) -> Flow<'a> {
        let (options, operands) = args.split_at(args.iter().take_while(|arg| arg.text.starts_with(['-', '+'])).count());
        let has = |letters: &[char]| {
            options.iter().any(|option| option.text.starts_with('-') && option.text.contains(letters))
        };
        if has(&['f', 'F', 'p']) {
            for arg in operands.iter().filter(|_| builtin == "export" || has(&['x'])) {
                let slot = self.names.intern(Namespace::Function, arg.text);
                self.amend(&mut reading.state, slot, |binding| binding.exported = true);
            }
            self.print_unknown(&mut reading.state);
            return Flow::either(reading.state);
        }
        let sets_attributes = !matches!(builtin, "export" | "readonly");
        for arg in operands {
            let (target, text) = arg.text.split_once('=').map_or((arg.text, None), |(name, text)| (name, Some(text)));
            let name = target.split(['[', '+']).next().unwrap_or_default();
            // A name reference, or a variable that converts what it is given, changes in ways that are not followed.
            if !is_name(name) || (sets_attributes && has(&['n', 'i', 'l', 'u'])) {
                reading.state.options.set(Options::CERTAIN, false);
            }
            let slot = self.names.intern(Namespace::Variable, name);
            let is_new_local = sets_attributes && !has(&['g']) && self.localise(slot, reading.state);
            if has(&['A']) {
                let mark = self.names.intern(Namespace::Associative, name);
                self.store(&mut reading.state, mark, unknown());
            }
            match (arg.word.map(|word| word.parts), text) {
                (Some([Part { kind: PartKind::Assignment(assignment), .. }]), _)
                    if assignment.index.is_some() || matches!(assignment.value, Assigned::Array(_)) =>
                {
                    self.perform(reading, assignment);
                }
                (_, Some(text)) if sets_attributes && has(&['n']) && is_name(text) => {
                    let referred = self.variable(reading, text);
                    self.assign(&mut reading.state, name, self.arena.alloc([referred]));
                }
                (_, Some(text)) => self.set_scalar(
                    reading,
                    name,
                    Value::Text(self.stored(&Arg { text, ..*arg })),
                    target.ends_with('+'),
                ),
                _ if is_new_local => self.assign(&mut reading.state, name, &[Value::Unset]),
                _ => {}
            }
            let (exports, freezes) = (builtin == "export" || has(&['x']), builtin == "readonly" || has(&['r']));
            if freezes || (exports && (reading.state.binding(slot).is_some() || self.inherited(name).is_none())) {
                self.amend(&mut reading.state, slot, |binding| {
                    binding.exported |= exports;
                    binding.readonly |= freezes;
                });
            }
        }
        Flow::ok(reading.state)
    }

    pub(super) fn unset(&mut self, reading: &mut Reading<'a>, args: &[Arg<'a>]) -> Flow<'a> {
        let state = &mut reading.state;
        let has = |option| args.iter().any(|arg| arg.text == option);
        for arg in args.iter().filter(|arg| !arg.text.starts_with('-')) {
            let is_variable = self.names.find(Namespace::Variable, arg.text).is_some();
            if let Some(slot) =
                self.names.find(Namespace::Function, arg.text).filter(|_| has("-f") || !(is_variable || has("-v")))
            {
                self.rebind(state, slot, None);
            } else if !is_name(arg.text) {
                state.options.set(Options::CERTAIN, false);
            } else if !has("-f") {
                self.assign(state, arg.text, &[Value::Unset]);
            }
        }
        Flow::ok(*state)
    }
}
