//! `declare` and its kin, and `unset`.

use crate::limits::BYTES_PER_UNIT;
use crate::syntax::{Assigned, Part, PartKind, is_name};
use crate::walk::state::value::{Array, Key, Value, concat};
use crate::walk::state::{Conversion, Flow, Namespace, Options, Slot, State, unknown};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};

const CONVERSIONS: [(char, Conversion); 3] =
    [('i', Conversion::Integer), ('l', Conversion::Lower), ('u', Conversion::Upper)];

impl<'a> Walker<'a, '_> {
    /// `declare`, `typeset`, `local`, `export` and `readonly`.
    pub(crate) fn declare(&mut self, reading: &mut Reading<'a>, builtin: &str, args: &'a [Arg<'a>]) -> Flow<'a> {
        let (options, operands) = args.split_at(args.iter().take_while(|arg| arg.text.starts_with(['-', '+'])).count());
        let has = |letters: &[char]| {
            options.iter().any(|option| option.text.starts_with('-') && option.text.contains(letters))
        };
        if has(&['f', 'F', 'p']) {
            for arg in operands.iter().filter(|_| builtin == "export" || has(&['x'])) {
                let slot = self.names.intern(Namespace::Function, arg.text);
                self.amend(&mut reading.state, slot, |binding| binding.exported = true);
            }
            if has(&['f']) && builtin != "export" && self.place.capturing {
                self.print_functions(reading, operands);
            } else {
                self.print_unknown(&mut reading.state);
            }
            return Flow::either(reading.state);
        }
        let sets_attributes = !matches!(builtin, "export" | "readonly");
        let conversion = CONVERSIONS.iter().find(|(letter, _)| sets_attributes && has(&[*letter])).map(|row| row.1);
        for arg in operands {
            let (target, text) = arg.text.split_once('=').map_or((arg.text, None), |(name, text)| (name, Some(text)));
            let name = target.split(['[', '+']).next().unwrap_or_default();
            // Only an assignment is converted, and not what `read` or a loop gives the variable.
            if !is_name(name) || conversion.is_some() {
                reading.state.options.set(Options::CERTAIN, false);
            }
            if sets_attributes && has(&['n']) {
                self.refer(&mut reading.state, name, text);
                continue;
            }
            let slot = self.names.intern(Namespace::Variable, name);
            let is_new_local = sets_attributes && !has(&['g']) && self.localise(name, slot, &mut reading.state);
            if is_new_local && text.is_none() {
                self.assign(&mut reading.state, name, &[Value::Unset]);
            }
            let has_conversion = reading.state.binding(slot).is_some_and(|binding| binding.conversion.is_some());
            let drops_conversion =
                is_new_local || options.iter().any(|option| matches!(option.text, "+i" | "+l" | "+u"));
            if conversion.is_some() || (has_conversion && drops_conversion) {
                self.amend(&mut reading.state, slot, |binding| binding.conversion = conversion);
            }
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
                (_, Some(text)) => self.set_scalar(
                    reading,
                    name,
                    Value::Text(self.stored(&Arg { text, ..*arg })),
                    target.ends_with('+'),
                ),
                _ => {}
            }
            let (exports, freezes) = (builtin == "export" || has(&['x']), builtin == "readonly" || has(&['r']));
            if freezes || (exports && (reading.state.binding(slot).is_some() || self.inherited(name).is_none())) {
                self.amend(&mut reading.state, slot, |binding| {
                    binding.exported = (binding.exported || exports) && !has(&['n']);
                    binding.readonly |= freezes;
                });
            }
        }
        Flow::ok(reading.state)
    }

    /// `declare -n name=target`.
    fn refer(&mut self, state: &mut State<'a>, name: &'a str, target: Option<&'a str>) {
        let slot = self.names.intern(Namespace::Reference, name);
        self.localise(name, slot, state);
        match target.filter(|target| is_name(target)) {
            Some(target) => self.store_one(state, slot, Value::Text(target)),
            // Assigning through it may change any variable.
            None => state.options.set(Options::CERTAIN, false),
        }
    }

    /// `declare -f`, as in `bash -c "$(declare -f name); name"`.
    fn print_functions(&mut self, reading: &mut Reading<'a>, names: &[Arg<'a>]) {
        let wanted = |(name, _): &(&str, Slot)| names.is_empty() || names.iter().any(|arg| arg.text == *name);
        for (name, slot) in self.names.all(Namespace::Function).filter(wanted).collect::<Vec<_>>() {
            if let Value::Function(function) = self.pick_value(reading, slot)
                && self.budget.spend(4 + function.raw_body.len() / BYTES_PER_UNIT)
            {
                self.print(
                    &mut reading.state,
                    Value::Text(concat(self.arena, &[name, "() ", function.raw_body, "\n"])),
                );
            }
        }
    }

    pub(crate) fn unset(&mut self, reading: &mut Reading<'a>, args: &[Arg<'a>]) -> State<'a> {
        let has = |option| args.iter().any(|arg| arg.text == option);
        let (functions, variables) = (has("-f"), has("-v"));
        for name in args.iter().map(|arg| arg.text).filter(|name| !name.starts_with('-')) {
            let means_function = functions || !(variables || self.names.find(Namespace::Variable, name).is_some());
            let element = name.strip_suffix(']').and_then(|name| name.split_once('['));
            match (self.names.find(Namespace::Function, name), element) {
                (Some(slot), _) if means_function => self.rebind(&mut reading.state, slot, None),
                _ if functions => {}
                (_, Some((array, subscript))) => self.unset_element(reading, array, subscript),
                _ if is_name(name) => self.assign(&mut reading.state, name, &[Value::Unset]),
                _ => self.doubt(&mut reading.state),
            }
        }
        reading.state
    }

    fn unset_element(&mut self, reading: &mut Reading<'a>, array: &'a str, subscript: &'a str) {
        let key = self.key_of(reading, array, subscript);
        let Some(mut elements) = self.elements(reading, array).filter(|_| key != Key::Unknown) else {
            return self.doubt(&mut reading.state);
        };
        let key = key.counted_from_start(&elements);
        elements.retain(|entry| entry.key != key);
        self.budget.spend(elements.len());
        let rest = self.arena.alloc(Array { base: None, entries: self.arena.alloc_slice_copy(&elements) });
        self.assign(&mut reading.state, array, self.arena.alloc([Value::Array(rest)]));
    }
}
