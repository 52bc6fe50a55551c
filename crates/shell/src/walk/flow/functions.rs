//! Functions and aliases.

use crate::syntax::{Function, quoted};
use crate::walk::launch::simple::CallSite;
use crate::walk::state::value::{Array, Value};
use crate::walk::state::{Binding, Flow, FlowPool, Namespace, Options, Slot, State};
use crate::walk::words::reading::{Fork, Reading, address};
use crate::walk::{Arg, Standing, Walker};

/// How often a function is followed into itself, unless it has fewer arguments each time.
const MAX_RECURSION: usize = 4;

pub(crate) struct Call<'a> {
    function: &'a Function<'a>,
    args: &'a [Arg<'a>],
    /// Each local variable, with the slot that marks the paths that declared it, and the state then.
    locals: rustc_hash::FxHashMap<Slot, (Slot, State<'a>)>,
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn define(&mut self, function: &'a Function<'a>, mut state: State<'a>) -> Flow<'a> {
        let slot = self.names.intern(Namespace::Function, function.name);
        self.store_one(&mut state, slot, Value::Function(function));
        if self.standing() != Standing::Call {
            self.scripts.functions.insert(function, self.standing());
        }
        Flow::ok(state)
    }

    pub(crate) fn alias(&mut self, args: &[Arg<'a>], mut state: State<'a>) -> Flow<'a> {
        for (name, text) in args.iter().filter_map(|arg| arg.text.split_once('=')) {
            let slot = self.names.intern(Namespace::Alias, name);
            // An alias takes effect only from the next line on, so the name keeps its old meaning as well.
            self.store(&mut state, slot, self.arena.alloc([Value::Text(text), Value::Unset]));
        }
        Flow::ok(state)
    }

    /// Runs the alias or function that `words` names in this reading, if there is one.
    pub(crate) fn run_definition(
        &mut self,
        reading: &mut Reading<'a>,
        site: CallSite<'a>,
        words: &'a [Arg<'a>],
    ) -> Option<Flow<'a>> {
        let (Arg { text: name, .. }, args) = words.split_first()?;
        let expands_aliases = self.place.posix || !reading.state.options.has(Options::NO_ALIASES);
        if let Some(slot) = self.names.find(Namespace::Alias, name).filter(|_| expands_aliases)
            && let Value::Text(text) = self.pick_value(reading, slot)
        {
            let line = args.iter().fold(text.to_owned(), |line, arg| line + " " + &quoted(self.stored(arg)));
            let (before, mut state) = (reading.state, reading.state);
            self.rebind(&mut state, slot, None);
            let place = self.through(name, site.simple.raw);
            let flow = self.at(place, |walker| walker.run_text(walker.arena.alloc_str(&line), state));
            return Some(flow.map(|mut state| {
                self.restore(&mut state, slot, before);
                state
            }));
        }
        let Value::Function(function) = reading.pick(reading.state.values(self.names.find(Namespace::Function, name)?))
        else {
            return None;
        };
        // As in `retry $SUDO git push`, an unknown word that is nothing moves the ones after it.
        let shifts = args.windows(2).any(|pair| pair[0].may_vanish && pair[1].is_known());
        let args = match shifts && reading.choose(Fork::Vanishing(address(function)), 2) == 1 {
            true => {
                self.arena.alloc_slice_copy(&args.iter().filter(|arg| !arg.may_vanish).copied().collect::<Vec<_>>())
            }
            false => args,
        };
        let state = reading.state;
        let call = |walker: &mut Self| {
            walker.at(walker.through(name, site.simple.raw), |walker| walker.call(function, args, state))
        };
        Some(match self.scripts.functions.get(&std::ptr::from_ref(function)).copied() {
            // The rules that do not look into a sourced file still see the command that calls into it.
            Some(standing) if standing != self.standing() => {
                self.noted(reading, site, words, |walker, _, running, _| {
                    walker.in_script(running, standing, state, call)
                })
            }
            _ => call(self),
        })
    }

    fn call(&mut self, function: &'a Function<'a>, args: &'a [Arg<'a>], before: State<'a>) -> Flow<'a> {
        let active = || self.calls.iter().filter(|call| std::ptr::eq(call.function, function));
        let same_args = |call: &Call| call.args.iter().map(|arg| arg.text).eq(args.iter().map(|arg| arg.text));
        let mut state = before;
        let shrinks = active().next_back().is_some_and(|call| args.len() < call.args.len());
        if (active().count() >= MAX_RECURSION && !shrinks) || active().filter(|call| same_args(call)).count() > 1 {
            self.doubt(&mut state);
            return Flow::either(state);
        }
        // A test that ends the recursion would hide what the calls that are not followed go on to do.
        if active().next().is_some() {
            self.doubt(&mut state);
            state.stale = true;
        }
        self.set_parameters(&mut state, args);
        self.calls.push(Call { function, args, locals: Default::default() });
        let loops = std::mem::take(&mut self.jumps.loops);
        let flow = self.returning(|walker| walker.node(&function.body, state));
        self.jumps.loops = loops;
        let locals = self.calls.pop().map(|call| call.locals).unwrap_or_default();
        flow.map(|mut state| {
            self.restore(&mut state, Slot::PARAMETERS, before);
            locals.iter().for_each(|(slot, (mark, declared))| self.release(&mut state, *slot, *mark, *declared));
            state
        })
    }

    /// Walks a function's body or sourced text, which `return` leaves.
    pub(crate) fn returning(&mut self, walk: impl FnOnce(&mut Self) -> Flow<'a>) -> Flow<'a> {
        self.jumps.returns.push(FlowPool::default());
        let flow = self.deeper(walk);
        let mut ends = self.jumps.returns.pop().unwrap_or_default();
        ends.add(self, flow);
        ends.take(self)
    }

    pub(crate) fn set_parameters(&self, state: &mut State<'a>, args: &[Arg<'a>]) {
        self.budget.spend(args.len());
        let values = self.arena.alloc([Array::list(self.arena, args.iter().map(|arg| self.stored(arg)))]);
        self.rebind(
            state,
            Slot::PARAMETERS,
            Some(Binding { values, set_at: self.now(*state), ..Binding::unknown(state.level) }),
        );
    }

    /// Makes a slot local to the current function. False outside one, or if it is local already.
    pub(crate) fn localise(&mut self, name: &'a str, slot: Slot, state: &mut State<'a>) -> bool {
        let mark = self.names.intern(Namespace::Local(self.calls.len()), name);
        let Some(call) = self.calls.last_mut().filter(|_| !matches!(state.values(mark), [Value::Unset])) else {
            return false;
        };
        call.locals.entry(slot).or_insert((mark, *state));
        self.store(state, mark, &[Value::Unset]);
        true
    }

    /// Gives a local variable its outer value back, on the paths that declared it.
    fn release(&self, state: &mut State<'a>, slot: Slot, mark: Slot, declared: State<'a>) {
        let Some(marked) = state.binding(mark) else { return };
        let mut restored = *state;
        self.restore(&mut restored, slot, declared);
        state.slots = if marked.values.len() == 1 { restored.slots } else { self.merge_slots(restored, *state, false) };
        self.rebind(state, mark, None);
    }
}
