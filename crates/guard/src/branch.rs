//! What the entries on a session's current branch say.

use crate::entries::{Entry, Files, Unproved, VERSION};
use std::collections::HashMap;
use steering_policy::History;
use steering_world::freshness::Tested;

#[derive(Default)]
pub struct Branch {
    pub(crate) events: History,
    counts: HashMap<String, usize>,
    /// By event: the files before the latest call that could lead to it, and those that its latest run saw.
    files_before: HashMap<String, Files>,
    files_tested: HashMap<String, Files>,
}

impl Branch {
    /// Takes the next entry. `data` is its JSON, which only [some kinds](crate::entries::BRANCH_KINDS) need.
    /// Data that a later release or an edit has made unreadable is as good as absent.
    pub fn push(&mut self, kind: &str, milliseconds: i64, agent_loop: Option<i64>, data: Option<&str>) {
        self.events.push(kind.to_owned(), milliseconds, agent_loop);
        *self.counts.entry(kind.to_owned()).or_default() += 1;
        let Some(data) = data else { return };
        if kind == Unproved::KIND
            && let Ok(Unproved { event, cause, .. }) = serde_json::from_str(data)
        {
            self.events.push_unproved(event, cause, agent_loop);
        }
        if kind == Files::KIND
            && let Ok(files @ Files { version: VERSION, .. }) = serde_json::from_str(data)
        {
            let latest = if files.occurrence.is_some() { &mut self.files_tested } else { &mut self.files_before };
            // The entries of two calls that end together can be stored in either order.
            if latest.get(&files.event).is_none_or(|known| known.occurrence <= files.occurrence) {
                latest.insert(files.event.clone(), files);
            }
        }
    }

    pub(crate) fn count(&self, kind: &str) -> usize {
        self.counts.get(kind).copied().unwrap_or_default()
    }

    pub(crate) fn files_before(&self, event: &str) -> Option<Tested> {
        serde_json::from_str(self.files_before.get(event)?.files.get()).ok()
    }

    /// The files that the run saw which led to the newest entry of `event`.
    pub(crate) fn files_tested(&self, event: &str) -> Option<Tested> {
        let entry = self.files_tested.get(event).filter(|entry| entry.occurrence == Some(self.count(event)))?;
        serde_json::from_str(entry.files.get()).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_entry_does_not_hide_the_files_of_a_newer_run() {
        let mut branch = Branch::default();
        for occurrence in [2, 1] {
            let data = format!(r#"{{"version":1,"event":"tested","occurrence":{occurrence},"files":null}}"#);
            branch.push(Files::KIND, 0, None, Some(&data));
        }
        assert_eq!(branch.files_tested["tested"].occurrence, Some(2));
    }
}
