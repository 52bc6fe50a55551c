//! What runs in a process of its own: subshells, substitutions, pipelines and background jobs.

use crate::syntax::Node;
use crate::walk::state::value::{Value, Values};
use crate::walk::state::{Flow, Options, Slot, State, unknown};
use crate::walk::trace::Step;
use crate::walk::{Place, Walker};

impl<'a> Walker<'a, '_> {
    /// Of all that the subshell does, only its path, status and output reach `outer`.
    pub(crate) fn subshell(
        &mut self,
        outer: State<'a>,
        walk: impl FnOnce(&mut Self, State<'a>) -> Flow<'a>,
    ) -> Flow<'a> {
        let jumps = std::mem::take(&mut self.jumps);
        let mut inner = outer;
        if jumps.trapped.is_some() {
            for trap in [Slot::EXIT_TRAP, Slot::ERROR_TRAP, Slot::SIGNAL_TRAP] {
                self.rebind(&mut inner, trap, None);
            }
        }
        let flow = self.deeper(|walker| walk(walker, inner));
        let end = self.finish_shell(flow);
        let parenthesised = std::mem::replace(&mut self.jumps, jumps).parenthesised;
        end.map(|end| {
            let mut state = State { step: end.step, succeeded: end.succeeded, ..outer };
            if self.place.capturing {
                self.restore(&mut state, Slot::PRINTED, end);
            }
            self.carry_trackers(&mut state, end, parenthesised || end.cwd() != outer.cwd());
            state
        })
    }

    /// Every way for the current shell to end, its traps included.
    pub(crate) fn finish_shell(&mut self, flow: Flow<'a>) -> Flow<'a> {
        let end = self.with_exits(flow);
        let Some(trapped) = self.jumps.trapped else { return end };
        let end = self.final_traps(end, trapped);
        self.with_exits(end)
    }

    fn with_exits(&mut self, flow: Flow<'a>) -> Flow<'a> {
        // An unlikely failure fails the shell, but is not believed to leave `$(cd dir && pwd)` empty.
        let unlikely =
            flow.unlikely.map(|failure| State { slots: flow.ok.or(flow.failed).unwrap_or(failure).slots, ..failure });
        let failed = self.join(flow.failed, unlikely);
        if self.jumps.exits.is_empty() {
            return Flow { ok: flow.ok, failed, unlikely: None };
        }
        let mut exits = std::mem::take(&mut self.jumps.exits);
        exits.ok.add(self, flow.ok);
        exits.failed.add(self, failed);
        exits.take(self)
    }

    /// Runs a subshell and gives what it may print.
    pub(crate) fn capture(&mut self, node: &'a Node<'a>, mut state: State<'a>) -> (Flow<'a>, Values<'a>) {
        let outer = state;
        self.store(&mut state, Slot::PRINTED, &[Value::Text("")]);
        let place = Place { capturing: true, ..self.place };
        let flow = self.at(place, |walker| walker.subshell(state, |walker, state| walker.node(node, state)));
        let printed = match (flow.ok, flow.failed) {
            (Some(ok), Some(failed)) => {
                let (a, b) = (ok.values(Slot::PRINTED), failed.values(Slot::PRINTED));
                crate::walk::state::value::union(self.arena, self.budget, a, b, false).unwrap_or(a)
            }
            (a, b) => a.or(b).map_or(unknown(), |end| end.values(Slot::PRINTED)),
        };
        let leave = |end: State<'a>| {
            let mut state = State { step: end.step, succeeded: end.succeeded, ..outer };
            self.restore(&mut state, Slot::TRACKERS, end);
            state
        };
        (flow.map(leave), printed)
    }

    pub(crate) fn pipeline(&mut self, members: &'a [Node<'a>], mut state: State<'a>) -> Flow<'a> {
        let Some((last, feeders)) = members.split_last() else { return Flow::ok(state) };
        let pipefail = state.options.has(Options::PIPEFAIL);
        let is_used = (self.place.capturing && self.place.output_may_be_paths)
            || members[1..].iter().any(|member| self.may_use_list(member));
        let mut place = self.place;
        let mut successes = Vec::new();
        let mut can_succeed = true;
        let mut can_fail = false;
        let mut starts = bumpalo::collections::Vec::with_capacity_in(members.len(), self.arena);
        for member in feeders {
            let first = self.commands.len();
            starts.push(first);
            let (flow, printed) =
                self.at(Place { output_may_be_paths: is_used, ..place }, |walker| walker.capture(member, state));
            place.stdin = Some(printed);
            place.input_file = None;
            place.input_realm = place.realm;
            if pipefail {
                successes.extend(flow.ok.map(|state| state.step));
                can_succeed &= flow.ok.is_some();
                can_fail = true;
            }
            // A member that never ends by itself is ended by the pipe.
            state = match self.regardless(flow) {
                Some(end) => State { succeeded: state.succeeded, ..end },
                None => State { step: self.detached_step(state, first), ..state },
            };
        }
        starts.push(self.commands.len());
        let mut flow = self.at(place, |walker| walker.subshell(state, |walker, state| walker.node(last, state)));
        self.note_pipeline(&starts);
        if can_fail {
            flow.failed = Flow::new(None, self.regardless(flow)).failed;
        }
        flow.ok = flow.ok.filter(|_| can_succeed).map(|end| {
            let step = successes.iter().rev().fold(end.step, |later, earlier| self.step(Step::Both(*earlier, later)));
            State { step, ..end }
        });
        flow
    }

    /// Starts something that the script does not wait for.
    pub(crate) fn detach(&mut self, state: State<'a>, walk: impl FnOnce(&mut Self, State<'a>) -> Flow<'a>) -> Flow<'a> {
        let first = self.commands.len();
        // A job that has the pipe or the substitution open keeps its reader waiting.
        let redirected = self.place.redirected && !self.place.capturing;
        self.at(Place { capturing: false, redirected, detached: true, ..self.place }, |walker| {
            walker.subshell(state, walk)
        });
        let mut state = State { step: self.detached_step(state, first), ..state };
        self.print_unknown(&mut state);
        Flow::ok(state)
    }

    pub(crate) fn detached_step(&mut self, state: State<'a>, first_command: usize) -> u32 {
        self.step(Step::Detached { after: state.step, commands: first_command as u32..self.commands.len() as u32 })
    }
}
