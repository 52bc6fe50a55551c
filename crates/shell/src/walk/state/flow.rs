//! The ways in which a node may end, and the joining of many such ends.

use super::State;
use crate::walk::Walker;

/// Where a node may leave off. `None` is a way that it cannot end.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flow<'a> {
    pub ok: Option<State<'a>>,
    pub failed: Option<State<'a>>,
    /// A failure, such as that of `cd`, which is assumed not to happen unless the script tests for it.
    pub unlikely: Option<State<'a>>,
}

impl<'a> Flow<'a> {
    pub fn new(ok: Option<State<'a>>, failed: Option<State<'a>>) -> Self {
        let ending = |state: Option<State<'a>>, ok| state.map(|state| State { succeeded: Some(ok), ..state });
        Self { ok: ending(ok, true), failed: ending(failed, false), unlikely: None }
    }

    /// `state`, after a command that has failed.
    pub fn failing(state: State<'a>) -> State<'a> {
        State { succeeded: Some(false), ..state }
    }

    pub fn ok(state: State<'a>) -> Self {
        Self::new(Some(state), None)
    }

    /// Succeeds in `after`, unless the script handles a failure, which leaves it in `before`.
    pub fn assumed(before: State<'a>, after: State<'a>) -> Self {
        Self { unlikely: Some(Self::failing(before)), ..Self::ok(after) }
    }

    /// Ends as `succeeds` says, or either way.
    pub fn decided(state: State<'a>, succeeds: Option<bool>) -> Self {
        Self::new((succeeds != Some(false)).then_some(state), (succeeds != Some(true)).then_some(state))
    }

    pub fn either(state: State<'a>) -> Self {
        Self::decided(state, None)
    }

    pub fn map(self, mut change: impl FnMut(State<'a>) -> State<'a>) -> Self {
        Self { ok: self.ok.map(&mut change), failed: self.failed.map(&mut change), unlikely: self.unlikely.map(change) }
    }
}

/// States that are waiting to be joined. Joining them pairwise keeps a long chain from taking quadratic time.
#[derive(Default)]
pub(crate) struct Pool<'a> {
    last: Option<State<'a>>,
    earlier: Vec<State<'a>>,
}

#[derive(Default)]
pub(crate) struct FlowPool<'a> {
    pub ok: Pool<'a>,
    pub failed: Pool<'a>,
    pub unlikely: Pool<'a>,
}

impl<'a> Pool<'a> {
    pub fn add(&mut self, walker: &mut Walker<'a, '_>, state: Option<State<'a>>) {
        match (self.last, state) {
            (Some(last), Some(state)) if !last.slots.is(state.slots) => {
                self.earlier.push(last);
                self.last = Some(state);
            }
            _ => self.last = walker.join(self.last, state),
        }
    }

    /// For a pool that the walker itself holds.
    pub fn push(&mut self, state: Option<State<'a>>) {
        if let Some(state) = state {
            self.earlier.extend(self.last.replace(state));
        }
    }

    pub fn take(&mut self, walker: &mut Walker<'a, '_>) -> Option<State<'a>> {
        if self.earlier.is_empty() {
            return self.last.take();
        }
        let mut states = std::mem::take(&mut self.earlier);
        states.extend(self.last.take());
        while states.len() > 1 {
            states = states.chunks(2).filter_map(|pair| walker.join(Some(pair[0]), pair.get(1).copied())).collect();
        }
        states.pop()
    }
}

impl<'a> FlowPool<'a> {
    pub fn add(&mut self, walker: &mut Walker<'a, '_>, flow: Flow<'a>) {
        self.ok.add(walker, flow.ok);
        self.failed.add(walker, flow.failed);
        self.unlikely.add(walker, flow.unlikely);
    }

    pub fn is_empty(&self) -> bool {
        [&self.ok, &self.failed, &self.unlikely].iter().all(|pool| pool.last.is_none())
    }

    pub fn push(&mut self, flow: Flow<'a>) {
        self.ok.push(flow.ok);
        self.failed.push(flow.failed);
    }

    pub fn take(&mut self, walker: &mut Walker<'a, '_>) -> Flow<'a> {
        Flow { ok: self.ok.take(walker), failed: self.failed.take(walker), unlikely: self.unlikely.take(walker) }
    }
}
