//! Plugins' trackers, which are JavaScript functions that the walker calls as it goes.

use super::json::invalid;
use super::offsets::Checkpoints;
use super::seen::Seen;
use super::words::Words;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::Deserialize;
use std::collections::HashMap;
use steering_shell::{Arg, Command, Holes, Tracked, Trackers, Update};

/// Internal.
#[napi(object, object_to_js = false)]
pub struct TrackerCalls<'e> {
    /// Takes a command as JSON, and gives what it changes as JSON, if anything.
    pub apply: Function<'e, String, Option<String>>,
    pub leave_subshell: Function<'e, FnArgs<(u32, u32, bool)>, u32>,
}

/// Internal: a program that a tracker has modifiers for. It is empty for a bare assignment.
#[napi(object, object_to_js = false)]
pub struct FollowedProgram {
    pub program: String,
    /// If given, a command matters only when an argument is unknown or starts with one of these.
    pub cues: Option<Vec<String>>,
}

/// The cues of each followed program.
pub type Followed = HashMap<String, Option<Vec<String>>>;

pub struct JsTrackers<'t, 'e> {
    calls: TrackerCalls<'e>,
    programs: &'t Followed,
    /// Of the text that is being walked.
    offsets: Checkpoints,
    failure: Option<Error>,
}

#[derive(Deserialize)]
struct Change {
    states: Vec<u32>,
    /// Empty for no change, and `[null]` for an unknown directory.
    cwd: Vec<Option<String>>,
    variables: Vec<(String, Option<String>)>,
}

impl From<Change> for Update {
    fn from(Change { states, mut cwd, variables }: Change) -> Self {
        Self { states, cwd: cwd.pop(), variables }
    }
}

impl<'t, 'e> JsTrackers<'t, 'e> {
    pub fn new(calls: TrackerCalls<'e>, programs: &'t Followed) -> Self {
        Self { calls, programs, offsets: Checkpoints::default(), failure: None }
    }

    fn attempt<T>(&mut self, call: impl FnOnce(&Self) -> Result<T>) -> Option<T> {
        if self.failure.is_some() {
            return None;
        }
        call(self).map_err(|error| self.failure = Some(error)).ok()
    }
}

impl Trackers for JsTrackers<'_, '_> {
    fn follows(&self, command: &Command) -> bool {
        let is_cue = |arg: &Arg, cues: &[String]| !arg.is_known() || cues.iter().any(|cue| arg.text.starts_with(cue));
        let is_cued = |cues: &Vec<String>| command.arguments().iter().any(|arg| is_cue(arg, cues));
        self.programs.get(command.program).is_some_and(|cues| cues.as_ref().is_none_or(is_cued))
    }

    fn apply(
        &mut self,
        command: &Command,
        source: &str,
        holes: &Holes,
        variables: Vec<(&str, Option<&str>)>,
    ) -> Tracked {
        let tracked = self.attempt(|own| {
            let words = Words::new(holes, own.offsets.of(source));
            let mut seen = Seen::new(command, holes, words, true);
            seen.variables = variables;
            let changes = own.calls.apply.call(serde_json::to_string(&seen).map_err(invalid)?)?;
            let Some(changes) = changes else { return Ok(Tracked::default()) };
            let [during, after]: [Change; 2] = serde_json::from_str(&changes).map_err(invalid)?;
            Ok(Tracked { during: during.into(), after: after.into() })
        });
        tracked.unwrap_or_default()
    }

    fn leave_subshell(&mut self, outer: u32, inner: u32, apart: bool) -> u32 {
        self.attempt(|own| own.calls.leave_subshell.call((outer, inner, apart).into())).unwrap_or(outer)
    }

    fn finish(&mut self) -> Option<String> {
        self.offsets = Checkpoints::default();
        self.failure.take().map(|error| error.reason.clone())
    }
}
