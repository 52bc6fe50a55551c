//! Loops: unrolled while their course is known, and otherwise walked until the state stops growing.

use crate::syntax::{For, Node, While};
use crate::walk::state::value::{Value, set_of};
use crate::walk::state::{Flow, FlowPool, Pool, State, unknown};
use crate::walk::trace::Step;
use crate::walk::{Arg, Walker};

const MAX_UNROLLED_ROUNDS: usize = 24;
/// Rounds that only join, before changing variables are widened.
const JOINED_ROUNDS: usize = 2;

#[derive(Default)]
pub(crate) struct Exits<'a> {
    breaks: Pool<'a>,
    continues: Pool<'a>,
}

/// One round of a loop.
struct Round<'a> {
    /// The state in which the loop ends without running its body.
    declined: Option<State<'a>>,
    body: Flow<'a>,
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn while_loop(&mut self, looped: &'a While<'a>, state: State<'a>) -> Flow<'a> {
        self.in_loop(|walker| {
            walker.repeat(state, |walker, head| {
                let outcome = walker.tested(&looped.condition, head);
                let failure = walker.failure(outcome);
                let (entered, declined) = if looped.until { (failure, outcome.ok) } else { (outcome.ok, failure) };
                let mut body = entered.map_or_else(Flow::default, |state| walker.loop_body(&looped.body, state));
                if !matches!(looped.step, Node::Sequence([]))
                    && let Some(state) = walker.regardless(body)
                {
                    body = walker.tested(&looped.step, state);
                }
                Round { declined, body }
            })
        })
    }

    pub(crate) fn for_loop(&mut self, looped: &'a For<'a>, state: State<'a>) -> Flow<'a> {
        self.each_reading(state, |walker, reading| {
            let words = match looped.words {
                Some(words) => walker.expand_words(reading, words),
                None => walker.all_parameters(reading),
            };
            walker.in_loop(|walker| walker.over_words(looped, words, reading.state))
        })
    }

    fn over_words(&mut self, looped: &'a For<'a>, mut words: &'a [Arg<'a>], state: State<'a>) -> Flow<'a> {
        let mut flow = Flow::ok(state);
        while !words.is_empty() {
            let Some(mut state) = self.regardless(flow) else { break };
            let together;
            (together, words) =
                words.split_at(if self.budget.can_unroll() && !looped.select { 1 } else { words.len() });
            let values = set_of(self.arena, self.budget, together.iter().map(|word| self.stored(word)));
            // A glob or an unknown word may stand for any number of words.
            flow = if matches!(together, [word] if !word.glob && word.is_known()) && !looped.select {
                self.assign(&mut state, looped.name, values);
                self.loop_body(&looped.body, state)
            } else {
                self.repeat(state, |walker, head| {
                    let mut state = head;
                    walker.assign(&mut state, looped.name, values);
                    if looped.select {
                        walker.assign(&mut state, "REPLY", unknown());
                    }
                    Round { declined: Some(head), body: walker.loop_body(&looped.body, state) }
                })
            };
        }
        flow
    }

    fn in_loop(&mut self, walk: impl FnOnce(&mut Self) -> Flow<'a>) -> Flow<'a> {
        self.jumps.loops.push(Exits::default());
        let flow = walk(self);
        let broken = self.jumps.loops.pop().and_then(|mut exits| exits.breaks.take(self));
        Flow { ok: self.join(flow.ok, broken), ..flow }
    }

    fn loop_body(&mut self, body: &'a Node<'a>, state: State<'a>) -> Flow<'a> {
        let flow = self.node(body, state);
        let mut continues =
            self.jumps.loops.last_mut().map(|exits| std::mem::take(&mut exits.continues)).unwrap_or_default();
        let continued = continues.take(self);
        Flow { ok: self.join(flow.ok, continued), ..flow }
    }

    fn repeat(&mut self, mut head: State<'a>, mut round: impl FnMut(&mut Self, State<'a>) -> Round<'a>) -> Flow<'a> {
        let (mut ends, mut joined_rounds, mut last_body) = (FlowPool::default(), 0, Flow::ok(head));
        for count in 0.. {
            let (after, first) = (head.step, self.commands.len() as u32);
            head.step = self.step(Step::Repeated { after, commands: first..first });
            let Round { declined, body } = round(self, head);
            // A loop ends with the status of the last body that it ran.
            let may_fail = last_body.failed.is_some() || (declined.is_some() && body.failed.is_some());
            ends.add(self, Flow::new(declined, declined.filter(|_| may_fail)));
            let Some(end) = self.regardless(body) else { break };
            last_body = body;
            if declined.is_none()
                && count < MAX_UNROLLED_ROUNDS
                && !end.slots.is(head.slots)
                && self.budget.can_unroll()
            {
                head = end;
                continue;
            }
            joined_rounds += 1;
            let next = self.merge(head, end, joined_rounds > JOINED_ROUNDS || !self.budget.can_unroll());
            if next.slots.is(head.slots)
                && next.options == head.options
                && (next.doubted_at == head.doubted_at || joined_rounds > 1)
            {
                self.steps[head.step as usize] = Step::Repeated { after, commands: first..self.commands.len() as u32 };
                break;
            }
            head = next;
        }
        ends.take(self)
    }

    /// `break` and `continue`.
    pub(crate) fn leave_loop(&mut self, args: &[Arg], state: State<'a>, continues: bool) -> Flow<'a> {
        let depth = self.jumps.loops.len();
        let levels = match args.first().map(|count| count.text.parse::<usize>()) {
            None => 1..=1,
            Some(Ok(count)) => count.clamp(1, depth.max(1))..=count.clamp(1, depth.max(1)),
            Some(Err(_)) => 1..=depth,
        };
        if depth == 0 {
            return Flow::ok(state);
        }
        for level in levels {
            let exits = &mut self.jumps.loops[depth - level];
            if continues { &mut exits.continues } else { &mut exits.breaks }.push(Flow::ok(state).ok);
        }
        Flow::default()
    }

    fn all_parameters(&mut self, reading: &mut crate::walk::words::reading::Reading<'a>) -> &'a [Arg<'a>] {
        match self.pick_value(reading, crate::walk::state::Slot::PARAMETERS) {
            Value::Array(array) => {
                self.arena.alloc_slice_fill_iter(array.entries.iter().map(|entry| self.restored(entry.text)))
            }
            _ => self.arena.alloc([Arg { may_vanish: true, ..Arg::new(self.hole("$@")) }]),
        }
    }
}
