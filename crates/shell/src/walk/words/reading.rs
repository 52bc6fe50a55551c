//! A command whose words may expand in several ways is walked once for each way.

use crate::syntax::Node;
use crate::walk::Walker;
use crate::walk::state::value::{Value, Values};
use crate::walk::state::{Binding, Flow, FlowPool, Slot, State};
use crate::walk::trace::StepId;
use rustc_hash::FxHashMap;

/// Past this many combinations, further sets advance together: each value is still tried, but not each combination.
const MAX_COMBINATIONS: usize = 256;
const MAX_TOSSED_COMBINATIONS: usize = 16;
/// Once much of the budget is spent.
const MAX_COMBINATIONS_WHEN_SHORT: usize = 4;

pub(crate) struct Reading<'a> {
    pub state: State<'a>,
    /// A variable keeps the value that was picked for it, so that a test can rule the others out.
    pub narrows: bool,
    /// The paths on which the latest command substitution succeeded and failed.
    pub substituted: Option<[Option<StepId>; 2]>,
    /// Some combination of values was left untried.
    pub sampled: bool,
    most_combinations: usize,
    choices: Vec<Choice>,
    start: State<'a>,
    /// Each is walked again only when one of the choices before it, counted here, has changed the state it starts in.
    substitutions: FxHashMap<*const Node<'a>, (Substitution<'a>, usize)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Substitution<'a> {
    pub printed: Values<'a>,
    pub ends: [Option<StepId>; 2],
    pub after: StepId,
}

/// What a choice is about. Each holds the address of the thing in the arena, which tells it from others of its kind.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fork {
    /// Which value of a set.
    Value(*const ()),
    /// Whether unknown words are nothing.
    Vanishing(*const ()),
    /// Whether a word belongs to a wrapper's options.
    WrapperOption(*const ()),
    /// Which of the host's tracker states.
    Tracker(*const ()),
    /// Which of a file's possible texts, by the first command that writes it.
    Version(u32),
    /// Every choice that came after the limit on combinations.
    Shared,
}

pub(crate) fn address<T: ?Sized>(of: &T) -> *const () {
    std::ptr::from_ref(of).cast()
}

struct Choice {
    key: Fork,
    taken: usize,
    count: usize,
}

impl<'a> Reading<'a> {
    /// One of `count` possibilities. Within a reading, the same key gives the same answer.
    pub fn choose(&mut self, key: Fork, count: usize) -> usize {
        if count <= 1 {
            return 0;
        }
        if let Some(choice) = self.choices.iter().find(|choice| choice.key == key) {
            return choice.taken % count;
        }
        let combinations: usize = self.choices.iter().map(|choice| choice.count).product();
        let has_room = combinations * count <= self.most_combinations;
        match self.choices.iter_mut().find(|choice| choice.key == Fork::Shared && !has_room) {
            Some(shared) => {
                self.sampled = true;
                shared.count = shared.count.max(count);
                shared.taken % count
            }
            None => {
                let key = if has_room { key } else { Fork::Shared };
                self.choices.push(Choice { key, taken: 0, count });
                0
            }
        }
    }

    /// A choice between a word and an unknown one. No rule fires on the latter, so few combinations are needed.
    pub fn toss(&mut self, key: Fork) -> bool {
        let outer = (self.sampled, self.most_combinations);
        self.most_combinations = outer.1.min(MAX_TOSSED_COMBINATIONS);
        let first = self.choose(key, 2) == 0;
        (self.sampled, self.most_combinations) = outer;
        first
    }

    pub fn pick<T: Copy>(&mut self, set: &[T]) -> T {
        set[self.choose(Fork::Value(address(set)), set.len())]
    }

    fn advance(&mut self) -> bool {
        while let Some(last) = self.choices.last_mut() {
            last.taken += 1;
            if last.taken < last.count {
                self.substitutions.retain(|_, (_, choices)| *choices < self.choices.len());
                return true;
            }
            self.choices.pop();
        }
        false
    }

    pub fn recall(&self, node: &'a Node<'a>) -> Option<Substitution<'a>> {
        self.substitutions.get(&std::ptr::from_ref(node)).map(|(substitution, _)| *substitution)
    }

    pub fn remember(&mut self, node: &'a Node<'a>, substitution: Substitution<'a>) {
        let choices = if self.state.slots.is(self.start.slots) { 0 } else { self.choices.len() };
        self.substitutions.insert(node, (substitution, choices));
    }
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn each_reading(
        &mut self,
        state: State<'a>,
        mut walk: impl FnMut(&mut Self, &mut Reading<'a>) -> Flow<'a>,
    ) -> Flow<'a> {
        let (state, substitutions) = (State { stale: false, ..state }, FxHashMap::default());
        let most_combinations = if self.budget.can_unroll() { MAX_COMBINATIONS } else { MAX_COMBINATIONS_WHEN_SHORT };
        let mut reading = Reading {
            state,
            narrows: false,
            substituted: None,
            sampled: false,
            most_combinations,
            start: state,
            choices: Vec::new(),
            substitutions,
        };
        let first = walk(self, &mut reading);
        if reading.choices.is_empty() {
            return first;
        }
        let mut ends = FlowPool::default();
        ends.add(self, first);
        while reading.advance() && self.budget.spend(2) {
            (reading.state, reading.substituted) = (state, None);
            let flow = walk(self, &mut reading);
            ends.add(self, flow);
        }
        ends.take(self)
    }

    pub(crate) fn pick_value(&self, reading: &mut Reading<'a>, slot: Slot) -> Value<'a> {
        reading.state.stale |=
            reading.state.binding(slot).is_some_and(|binding| binding.set_at < reading.state.doubted_at);
        if reading.narrows { self.narrow(reading, slot) } else { reading.pick(reading.state.values(slot)) }
    }

    /// Picks a value and leaves it as the slot's only one.
    pub(crate) fn narrow(&self, reading: &mut Reading<'a>, slot: Slot) -> Value<'a> {
        let Some(binding) = reading.state.binding(slot) else { return Value::Unknown };
        let at = reading.choose(Fork::Value(address(binding.values)), binding.values.len());
        if binding.values.len() > 1 {
            self.rebind(&mut reading.state, slot, Some(Binding { values: &binding.values[at..=at], ..*binding }));
        }
        binding.values[at]
    }
}
