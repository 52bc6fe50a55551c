//! The one fold over a call's steps. It follows something outside the shell along each path of the walk. Unlike a
//! variable that outlives subshells and pipelines, and a command changes it according to whether it succeeded.

use rustc_hash::FxHashMap;
use std::rc::Rc;
use steering_shell::{Step, StepId};

/// Past one of these limits the state is lost, which rules take as unknown.
const MAX_STATES: usize = 24;
const MAX_CHANGES: usize = 2000;
const MAX_ENTRIES: usize = 200;

/// An unlikely state is dropped wherever its path meets a likely one. So `a; b` runs `b` after a successful `a`, unless
/// there is a reason to think that `a` fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    Likely,
    /// Nothing is known either way, so it becomes likely if the script provides for it, as `a || b` does.
    Unforeseen,
    /// The facts speak against it.
    Unlikely,
}

pub trait Follower {
    type State: Clone + Default + PartialEq;

    /// The indexes of the commands that may change the state, in order.
    fn changers(&self) -> Vec<usize>;

    /// How much a state holds, since each change copies it.
    fn entries(&self, state: &Self::State) -> usize;

    /// The states in which one of those commands may leave `before`. With none, the state is lost.
    fn after(&self, before: &Self::State, command: usize, succeeded: bool) -> Vec<(Self::State, Odds)>;
}

/// `None` is lost.
type States<S> = Option<Rc<[(Rc<S>, Odds)]>>;

/// Works out only the steps that lead to a command which is asked about, so a failure that ends the script costs nothing.
pub struct Fold<S> {
    changers: Vec<usize>,
    by_step: FxHashMap<StepId, States<S>>,
    changes: usize,
}

fn before(step: &Step) -> [Option<StepId>; 2] {
    match *step {
        Step::Start => [None, None],
        Step::Join(a, b) => [Some(a), Some(b)],
        Step::Both(_, after)
        | Step::Ran { after, .. }
        | Step::Repeated { after, .. }
        | Step::Detached { after, .. }
        | Step::Waited { after } => [Some(after), None],
    }
}

/// Without repeats, and without the unlikely states if there is a likely one.
fn settled<S: PartialEq>(mut all: Vec<(Rc<S>, Odds)>) -> States<S> {
    all.sort_by_key(|(_, odds)| *odds);
    let any_likely = matches!(all.first(), Some((_, Odds::Likely)));
    let mut kept: Vec<(Rc<S>, Odds)> = Vec::new();
    for (state, odds) in all {
        if (odds == Odds::Likely || !any_likely)
            && !kept.iter().any(|(other, _)| Rc::ptr_eq(other, &state) || *other == state)
        {
            kept.push((state, odds));
        }
    }
    if kept.len() > MAX_STATES { None } else { Some(kept.into()) }
}

fn joined<S: Clone + PartialEq>(a: States<S>, b: States<S>) -> States<S> {
    let (a, b) = a.zip(b)?;
    if Rc::ptr_eq(&a, &b) { Some(a) } else { settled([&*a, &*b].concat()) }
}

impl<S: Clone + Default + PartialEq> Fold<S> {
    pub fn new(follower: &impl Follower<State = S>) -> Self {
        Self { changers: follower.changers(), by_step: FxHashMap::default(), changes: 0 }
    }

    /// The states that are possible after a step of the graph, or `None` if they are lost.
    pub fn after(&mut self, graph: &[Step], goal: StepId, follower: &impl Follower<State = S>) -> Option<Vec<Rc<S>>> {
        if self.changers.is_empty() {
            return Some(vec![Rc::default()]);
        }
        let mut pending = vec![goal];
        while let Some(id) = pending.pop() {
            let step = &graph[id as usize];
            match before(step).into_iter().flatten().find(|earlier| !self.by_step.contains_key(earlier)) {
                _ if self.by_step.contains_key(&id) => {}
                Some(earlier) => pending.extend([id, earlier]),
                None => {
                    let states = self.take(step, follower);
                    self.by_step.insert(id, states);
                }
            }
        }
        Some(self.by_step[&goal].as_ref()?.iter().map(|(state, _)| state.clone()).collect())
    }

    /// The states after a step, from those after the steps before it.
    fn take(&mut self, step: &Step, follower: &impl Follower<State = S>) -> States<S> {
        match step {
            Step::Start => Some(Rc::new([(Rc::default(), Odds::Likely)])),
            Step::Join(one, other) => joined(self.by_step[one].clone(), self.by_step[other].clone()),
            Step::Both(_, after) | Step::Waited { after } => self.by_step[after].clone(),
            Step::Ran { after, command, succeeded } => {
                self.run(self.by_step[after].clone()?, follower, *command as usize, *succeeded)
            }
            // Each of these commands may or may not have run.
            Step::Repeated { after, commands } | Step::Detached { after, commands } => {
                let mut states = self.by_step[after].clone()?;
                let index = |command: u32| self.changers.partition_point(|at| *at < command as usize);
                for at in index(commands.start)..index(commands.end) {
                    let changed = self.run(states.clone(), follower, self.changers[at], true);
                    states = joined(Some(states), changed)?;
                }
                Some(states)
            }
        }
    }

    fn run(
        &mut self,
        states: Rc<[(Rc<S>, Odds)]>,
        follower: &impl Follower<State = S>,
        command: usize,
        succeeded: bool,
    ) -> States<S> {
        let changes = self.changers.binary_search(&command).is_ok();
        if !changes && states.iter().all(|(_, odds)| *odds != Odds::Unforeseen) {
            return Some(states);
        }
        let mut all = Vec::new();
        for (state, odds) in states.iter() {
            let odds = if *odds == Odds::Unforeseen { Odds::Likely } else { *odds };
            if !changes {
                all.push((state.clone(), odds));
                continue;
            }
            self.changes += 1;
            if self.changes > MAX_CHANGES {
                return None;
            }
            let outcomes = follower.after(state, command, succeeded);
            if outcomes.is_empty() {
                return None;
            }
            for (after, own) in outcomes {
                if after == **state {
                    all.push((state.clone(), odds.max(own)));
                    continue;
                }
                if follower.entries(&after) > MAX_ENTRIES {
                    return None;
                }
                // A change that a script makes in case of failure is one that its author expects.
                all.push((Rc::new(after), if succeeded { own } else { odds.max(own) }));
            }
        }
        settled(all)
    }
}
