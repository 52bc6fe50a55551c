//! `trap`.

use crate::walk::launch::simple::Running;
use crate::walk::state::value::{Value, union};
use crate::walk::state::{Flow, FlowPool, Options, Slot, State};
use crate::walk::words::holes::known;
use crate::walk::{Arg, Place, Walker};

impl<'a> Walker<'a, '_> {
    pub(crate) fn trap(&mut self, running: Running<'a>, mut state: State<'a>) -> Flow<'a> {
        let ([Arg { text: "--", .. }, args @ ..] | args) = running.args;
        let (handler, signals) = match args {
            [Arg { text: "-p" | "-l", .. }, ..] | [] => {
                self.print_unknown(&mut state);
                return Flow::ok(state);
            }
            [_] => ("", args),
            [handler, signals @ ..] => (if handler.text == "-" { "" } else { handler.text }, signals),
        };
        self.commands[running.index].opaque |= known(handler).is_none();
        let values = self.arena.alloc([Value::Text(handler)]);
        let mut on_signal = false;
        for signal in signals {
            match signal.text.to_ascii_uppercase().trim_start_matches("SIG") {
                "EXIT" | "0" => self.store(&mut state, Slot::EXIT_TRAP, values),
                "ERR" => self.store(&mut state, Slot::ERROR_TRAP, values),
                _ => on_signal = !handler.is_empty(),
            }
        }
        self.jumps.trapped = Some(state);
        if on_signal {
            // A signal may come at any time: the handler is walked here, and again when the shell ends.
            let earlier = state.values(Slot::SIGNAL_TRAP);
            self.store(
                &mut state,
                Slot::SIGNAL_TRAP,
                union(self.arena, self.budget, earlier, values, false).unwrap_or(earlier),
            );
            self.doubt(&mut state);
            if handler.contains('=') {
                state.options.set(Options::CERTAIN, false);
            }
            let place = self.through("trap", running.site.simple.raw);
            return self.at(place, |walker| walker.detach(state, |walker, state| walker.run_text(handler, state)));
        }
        Flow::ok(state)
    }

    /// Runs a slot's handler, and gives the state after it unless it always exits.
    fn fire(&mut self, slot: Slot, before: State<'a>) -> Option<State<'a>> {
        let Some(binding) = before.binding(slot) else { return Some(before) };
        let mut state = before;
        self.rebind(&mut state, slot, None);
        let mut ends = FlowPool::default();
        for handler in binding.values {
            let text = handler.text(self.arena, self.budget).unwrap_or_default();
            let place = Place { tested: true, ..self.through("trap", text) };
            let flow = self.at(place, |walker| walker.run_text(text, state));
            ends.add(self, flow);
        }
        let flow = ends.take(self);
        let mut after = self.regardless(flow)?;
        self.restore(&mut after, slot, before);
        Some(State { succeeded: before.succeeded, ..after })
    }

    pub(crate) fn error_trap(&mut self, failed: State<'a>) -> Option<State<'a>> {
        // A function does not inherit it, so there it may or may not run.
        let after = self.fire(Slot::ERROR_TRAP, failed);
        if self.calls.is_empty() { after } else { self.join(after, Some(failed)) }
    }

    /// Runs the traps of a shell that ends in `end`. One that never ends by itself is killed, which runs them too.
    pub(crate) fn final_traps(&mut self, end: Flow<'a>, trapped: State<'a>) -> Flow<'a> {
        let last = self.regardless(end);
        if let Some(state) = last.filter(|state| state.binding(Slot::SIGNAL_TRAP).is_some()) {
            let exits = std::mem::take(&mut self.jumps.exits);
            self.fire(Slot::SIGNAL_TRAP, state);
            self.jumps.exits = exits;
        }
        if last.is_none() {
            self.fire(Slot::EXIT_TRAP, trapped);
        }
        let [ok, failed] = [end.ok, end.failed].map(|state| self.fire(Slot::EXIT_TRAP, state?));
        Flow::new(ok, failed)
    }
}
