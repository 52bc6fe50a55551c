//! State that the host follows through a script with functions of its own, such as a plugin's current branch.
//!
//! The walker holds only a number for the host's state, and routes and joins it like any variable. State 0 is the first.

use super::value::{Value, union};
use super::{Flow, Names, Namespace, Slot, State};
use crate::walk::words::holes::{Holes, known};
use crate::walk::words::reading::{Fork, Reading, address};
use crate::walk::{Command, Walker};

pub trait Trackers {
    /// Whether anything is to be done for this command.
    fn follows(&self, command: &Command) -> bool;
    /// `source` is the text of the whole call.
    fn apply(
        &mut self,
        command: &Command,
        source: &str,
        holes: &Holes,
        variables: Vec<(&str, Option<&str>)>,
    ) -> Tracked;
    /// The state after a subshell that began in `outer` and ended in `inner`. It is `apart` if it is a `( … )` or has
    /// moved to another directory.
    fn leave_subshell(&mut self, outer: u32, inner: u32, apart: bool) -> u32;
    /// For the owner to call after each walk. Gives the cause if a tracker failed, since the walk then lacks its changes.
    fn finish(&mut self) -> Option<String> {
        None
    }
}

#[derive(Default)]
pub struct Tracked {
    /// For this command alone.
    pub during: Update,
    /// For the commands after it.
    pub after: Update,
}

#[derive(Default)]
pub struct Update {
    /// Each state that is now possible. Empty for no change.
    pub states: Vec<u32>,
    /// `Some(None)` makes the directory unknown.
    pub cwd: Option<Option<String>>,
    pub variables: Vec<(String, Option<String>)>,
}

impl<'a> Command<'a> {
    /// The variables that the script has set by this point. One that is unset, or not sure to have one value, is `None`.
    pub fn variables(&self, names: &Names<'a>) -> Vec<(&'a str, Option<&'a str>)> {
        let sure = |values: &[Value<'a>]| if let [Value::Text(text)] = values { known(text) } else { None };
        let bound = names
            .all(Namespace::Variable)
            .filter_map(|(name, slot)| Some((name, sure(self.outer.binding(slot)?.values))));
        let mut variables: Vec<_> = bound.collect();
        variables.sort_unstable();
        variables
    }
}

impl<'a> Walker<'a, '_> {
    /// Lets the host change the command, and gives what it changes for later ones.
    pub(crate) fn track(&mut self, reading: &mut Reading<'a>, command: &mut Command<'a>) -> Option<Update> {
        let trackers = self
            .trackers
            .as_mut()
            .filter(|trackers| command.realm == steering_programs::Realm::Local && trackers.follows(command))?;
        let variables = command.variables(&self.names);
        // A call into the host costs as much as many steps here.
        if !self.budget.spend(40 + command.args.len() * 4 + variables.len()) {
            return None;
        }
        let Tracked { during, after } = trackers.apply(command, self.source, &self.holes, variables);
        if !during.states.is_empty() {
            command.trackers =
                Some(during.states[reading.choose(Fork::Tracker(address(command.simple)), during.states.len())]);
        }
        if let Some(cwd) = &during.cwd {
            command.cwd = cwd.as_deref().map(|cwd| &*self.arena.alloc_str(cwd));
        }
        command.outer = self.updated(command.outer, &Update { variables: during.variables, ..Update::default() });
        Some(after).filter(|after| !after.states.is_empty() || after.cwd.is_some() || !after.variables.is_empty())
    }

    fn updated(&mut self, mut state: State<'a>, update: &Update) -> State<'a> {
        if !update.states.is_empty() {
            self.store(
                &mut state,
                Slot::TRACKERS,
                self.arena.alloc_slice_fill_iter(update.states.iter().copied().map(Value::Tracked)),
            );
        }
        if let Some(cwd) = &update.cwd {
            self.move_to(&mut state, cwd.as_deref().map(|cwd| &*self.arena.alloc_str(cwd)));
        }
        for (name, text) in &update.variables {
            let name = &*self.arena.alloc_str(name);
            let values = self.names.find(Namespace::Variable, name).map(|slot| state.values(slot));
            let value = match text.as_deref().and_then(known) {
                Some(text) => Value::Text(self.arena.alloc_str(text)),
                // A host's map lacks a variable that is unset and one that is unknown alike.
                None if matches!(values, Some([Value::Unset])) => continue,
                None => Value::Unknown,
            };
            self.assign(&mut state, name, self.arena.alloc([value]));
        }
        state
    }

    /// Like `cd`, the command is taken to have its effect unless the script handles its failure.
    pub(crate) fn apply_update(&mut self, flow: Flow<'a>, update: &Update) -> Flow<'a> {
        let unlikely = self.failure(flow);
        Flow { unlikely, ..flow.map(|state| self.updated(state, update)) }
    }

    /// Brings out of a subshell the trackers that are not confined to it.
    pub(crate) fn carry_trackers(&mut self, outer: &mut State<'a>, inner: State<'a>, apart: bool) {
        let Some(trackers) = self.trackers.as_mut() else { return };
        let (before, after) = (outer.values(Slot::TRACKERS), inner.values(Slot::TRACKERS));
        if union(self.arena, self.budget, before, after, false).is_none() {
            return;
        }
        let mut carried: &[Value] = &[];
        for pair in before.iter().flat_map(|before| after.iter().map(move |after| (*before, *after))) {
            let value = match pair {
                (Value::Tracked(before), Value::Tracked(after)) if self.budget.spend(10) => {
                    Value::Tracked(trackers.leave_subshell(before, after, apart))
                }
                _ => Value::Unknown,
            };
            carried = union(self.arena, self.budget, carried, &[value], false).unwrap_or(carried);
        }
        self.store(outer, Slot::TRACKERS, carried);
    }
}
