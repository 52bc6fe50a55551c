//! Whose work it is. One session's looks at a project form a line, and each change between two of them is put down to
//! the call that was running then, or else to the user. Whatever is in doubt is the user's.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use serde::{Deserialize, Serialize};

use super::key::Key;
use super::look::{Look, PathHash, State};
use super::record::Content;
use super::refs::Stashed;
use steering_project::Stamp;
use steering_project::view::OnDisk;

const MAX_DEPARTED: usize = 200;

/// A session's file in the store.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct SessionFile {
    pub version: u32,
    /// By the project's root.
    pub projects: BTreeMap<Key, Ledger>,
    /// The notices that have been given, by their hashes.
    pub told: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// By the host's id for the call.
    pub running: BTreeMap<String, Running>,
    /// As of the latest look.
    pub files: BTreeMap<Key, Seen>,
    /// The ignored data that is the user's. It is not in `files`.
    #[serde(default)]
    pub users_ignored: BTreeSet<PathHash>,
    /// The commits and stashes that the agent made from its own work.
    pub commits: BTreeSet<String>,
    /// The content of the user's files that went away last, which is still theirs if it comes back.
    pub departed: Vec<Content>,
    /// The store's `pruned` when files were last marked as `stored`.
    pub pruned: i64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Running {
    pub checkpoint: u64,
    pub started: i64,
    /// The files that the call is seen to write.
    pub named: BTreeSet<Key>,
    /// Whether it writes no others.
    pub exact: bool,
    /// The losses that a call beside it has reported.
    pub reported: BTreeSet<Key>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Seen {
    pub state: State,
    pub owner: Owner,
    /// Whether the store has its content.
    pub stored: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Owner {
    Agent,
    User,
    /// It changed while the calls of these checkpoints were running, and is the agent's once one of them has ended.
    /// A call that never ends may never have run.
    During(Vec<u64>),
}

impl Seen {
    /// An empty file is like any other empty file.
    fn is_users_content(&self) -> bool {
        self.owner == Owner::User && self.state.stamp.is_some_and(|stamp| stamp.size > 0)
    }
}

impl Running {
    pub fn may_write(&self, key: &Key) -> bool {
        !self.exact || self.named.contains(key)
    }
}

impl Ledger {
    pub fn is_agents(&self, key: &Key) -> bool {
        self.files.get(key).is_some_and(|seen| seen.owner == Owner::Agent)
    }

    /// Takes in a new look. `ended` is the call that has just ended, and is no longer among those running.
    pub fn advance(&mut self, look: &Look, ended: Option<&Running>, stashed: &Stashed) {
        let mut old = std::mem::take(&mut self.files);
        for seen in old.values_mut() {
            if matches!((&seen.owner, ended), (Owner::During(ids), Some(call)) if ids.contains(&call.checkpoint)) {
                seen.owner = Owner::Agent;
            }
        }
        self.users_ignored.clone_from(&look.users_ignored);
        let origins = LazyCell::new(|| Origins::of(&old, &self.departed));
        for (key, unsaved) in &look.files {
            let (state, known) = (unsaved.state.clone(), old.get(key));
            if let Some(known) = known.filter(|known| known.state.is_same(&state)) {
                let stored = known.stored && known.state.content == state.content;
                self.files.insert(key.clone(), Seen { state, stored, owner: known.owner.clone() });
                continue;
            }
            let origin = origins.owner_of(&state);
            let is_tracked =
                unsaved.change.is_some_and(|change| !matches!(change.disk, OnDisk::Untracked | OnDisk::Ignored));
            // An old file can also turn up by a move, a reset or a change to what is ignored.
            let could_have_made = |call: &&Running| {
                let is_fresh = |stamp: Stamp| if is_tracked || known.is_some() { stamp.changed } else { stamp.born } >= call.started;
                call.may_write(key) && (origin == Some(&Owner::Agent) || state.stamp.is_none_or(is_fresh))
            };
            let makers: Vec<u64> = self.running.values().filter(could_have_made).map(|call| call.checkpoint).collect();
            let is_by_ended = ended.filter(could_have_made).is_some();
            let owner = match known.map(|known| &known.owner) {
                Some(Owner::User) => Owner::User,
                _ if origin == Some(&Owner::User) || (!is_by_ended && makers.is_empty()) => Owner::User,
                _ if stashed.gave(look, key, &self.commits) => Owner::User,
                Some(pending @ Owner::During(_)) => pending.clone(),
                _ if is_by_ended => Owner::Agent,
                _ => Owner::During(makers),
            };
            if owner == Owner::User
                && let Some(hash) = look.ignored_hash(key)
            {
                self.users_ignored.insert(hash);
                continue;
            }
            self.files.insert(key.clone(), Seen { state, owner, stored: false });
        }
        drop(origins);
        let departed = old.into_iter().filter(|(key, seen)| seen.is_users_content() && !self.files.contains_key(key));
        self.departed.extend(departed.filter_map(|(_, seen)| seen.state.content));
        self.departed.drain(..self.departed.len().saturating_sub(MAX_DEPARTED));
    }
}

/// Whose a file is that has been moved or copied.
struct Origins<'a> {
    by_identity: BTreeMap<(u64, i64), &'a Owner>,
    users_content: BTreeSet<&'a Content>,
}

impl<'a> Origins<'a> {
    fn of(files: &'a BTreeMap<Key, Seen>, departed: &'a [Content]) -> Self {
        let identity = |seen: &'a Seen| seen.state.stamp.map(|stamp| ((stamp.inode, stamp.born), &seen.owner));
        let users = files.values().filter(|seen| seen.is_users_content());
        Self {
            by_identity: files.values().filter_map(identity).collect(),
            users_content: users.filter_map(|seen| seen.state.content.as_ref()).chain(departed).collect(),
        }
    }

    fn owner_of(&self, state: &State) -> Option<&'a Owner> {
        let moved = state.stamp.and_then(|stamp| self.by_identity.get(&(stamp.inode, stamp.born)).copied());
        moved.or_else(|| self.users_content.contains(state.content.as_ref()?).then_some(&Owner::User))
    }
}

/// What a session's calls made, and nobody has changed since. The default holds nothing.
#[derive(Clone, Default)]
pub struct OwnWork {
    files: BTreeMap<PathBuf, Option<Stamp>>,
    commits: BTreeSet<String>,
}

impl OwnWork {
    pub(super) fn of(session: SessionFile) -> Self {
        let mut own = Self::default();
        for (root, ledger) in session.projects {
            let root = root.to_root();
            let agents = ledger.files.iter().filter(|(_, seen)| seen.owner == Owner::Agent);
            own.files.extend(agents.map(|(key, seen)| (key.path(&root).into(), seen.state.stamp)));
            own.commits.extend(ledger.commits);
        }
        own
    }

    /// Whether every unsaved change to the file is the agent's. The folders of `path` have their links resolved.
    pub fn holds(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|stamp| *stamp == Stamp::at(path))
    }

    /// Whether the agent made this commit or stash, with none of the user's work in it.
    pub fn made(&self, commit: ObjectId) -> bool {
        self.commits.contains(&commit.to_string())
    }
}
