//! An index of the session's events, with a lookup that takes the same time however many there are.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use steering_shell::{Command, Output};

/// Orders entries by time, and then by their place in the session.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stamp {
    milliseconds: i64,
    position: u64,
}

#[derive(Default)]
struct Occurrences {
    newest_by_loop: FxHashMap<Option<i64>, Stamp>,
    /// The newest of all, and the newest from any other loop than that one's.
    leaders: [Option<(Stamp, Option<i64>)>; 2],
}

#[derive(Default)]
pub struct History {
    events: FxHashMap<String, Occurrences>,
    length: u64,
    /// By event: the last run that did not lead to it, and its loop, unless a later one did.
    unproved: FxHashMap<String, (Unproved, Option<i64>)>,
}

/// Why a watched command that may have run led to no event. Sessions store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unproved {
    Piped,
    /// The call does not depend on its status.
    Unchecked,
    Failed,
}

impl Unproved {
    pub(crate) fn hidden_in(command: &Command) -> Self {
        if command.output == Output::Captured { Self::Piped } else { Self::Unchecked }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scope {
    ToolCall,
    AgentLoop,
    Session,
}

/// True when `event` has not happened in the scope, or not since `since` did.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Missing {
    pub event: String,
    pub since: Option<String>,
    #[serde(rename = "in")]
    pub scope: Scope,
    pub not_in: Option<Scope>,
    pub since_change: Option<ChangedFiles>,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged)]
pub(crate) enum ChangedFiles {
    All(bool),
    Globs(Vec<String>),
}

impl Missing {
    /// The files whose change makes the event stale, if there are any. An empty list stands for all.
    pub fn changed_globs(&self) -> Option<&[String]> {
        match self.since_change.as_ref()? {
            ChangedFiles::All(false) => None,
            ChangedFiles::All(true) => Some(&[]),
            ChangedFiles::Globs(globs) => Some(globs),
        }
    }
}

impl History {
    pub fn push(&mut self, event: String, milliseconds: i64, agent_loop: Option<i64>) {
        self.length += 1;
        self.unproved.remove(&event);
        let stamp = Stamp { milliseconds, position: self.length };
        let Occurrences { newest_by_loop, leaders } = self.events.entry(event).or_default();
        let newest = newest_by_loop.entry(agent_loop).or_insert(stamp);
        *newest = stamp.max(*newest);
        let [first, second] = leaders.map(|leader| leader.filter(|(_, own)| *own != agent_loop));
        let mut ranked = [first, second, Some((*newest, agent_loop))];
        ranked.sort_unstable();
        *leaders = [ranked[2], ranked[1]];
    }

    pub fn push_unproved(&mut self, event: String, cause: Unproved, agent_loop: Option<i64>) {
        self.unproved.insert(event, (cause, agent_loop));
    }

    pub(crate) fn last_unproved(&self, missing: &Missing, agent_loop: i64) -> Option<Unproved> {
        let (cause, own) = self.unproved.get(&missing.event)?;
        match missing.scope {
            Scope::ToolCall => None,
            Scope::AgentLoop => Some(*cause).filter(|_| *own == Some(agent_loop)),
            Scope::Session => Some(*cause),
        }
    }

    fn newest(&self, event: &str, missing: &Missing, agent_loop: i64) -> Option<Stamp> {
        let occurrences = self.events.get(event)?;
        let mut leaders = occurrences.leaders.iter().flatten();
        match (missing.scope, missing.not_in) {
            (Scope::ToolCall, _) => None,
            (Scope::AgentLoop, _) => occurrences.newest_by_loop.get(&Some(agent_loop)).copied(),
            (Scope::Session, Some(Scope::AgentLoop)) => {
                leaders.find(|(_, own)| *own != Some(agent_loop)).map(|leader| leader.0)
            }
            (Scope::Session, _) => leaders.next().map(|leader| leader.0),
        }
    }

    /// Whether the stored entries alone have the event, newer than what invalidates it.
    pub(crate) fn is_fresh(&self, missing: &Missing, agent_loop: i64) -> bool {
        let invalidated = missing.since.as_ref().and_then(|since| self.newest(since, missing, agent_loop));
        self.newest(&missing.event, missing, agent_loop) > invalidated
    }
}
