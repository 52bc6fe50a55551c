//! A project's unsaved files at one moment, with their content where that is known.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steering_env::runtime::Cancel;

use super::key::Key;
use super::record::Content;
use super::store::{open_content, pipe};
use super::{Checkpoints, Limits};
use steering_project::kinds::Kind;
use steering_project::view::{Change, OnDisk, Status};
use steering_project::{RealPath, RepoPath, Stamp};

/// The most files that are followed in one project, and so the most that a checkpoint has.
pub(super) const MAX_FILES: usize = 20_000;
/// A folder with more repositories than this is where projects are kept, and not one itself.
const MAX_NESTED_IN_PLAIN_PROJECT: usize = 8;

/// A file at one moment.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    /// `None` if it is not there.
    pub stamp: Option<Stamp>,
    pub content: Option<Content>,
    /// When `content` was read.
    pub read: i64,
}

impl State {
    /// Reads the file, unless it is larger than `max_size`.
    pub fn of(path: &Path, stamp: Option<Stamp>, max_size: u64) -> Self {
        let Some(found) = stamp else { return Self::default() };
        let read = Stamp::now();
        let hash = || pipe(open_content(path, found.kind)?.take(found.size), io::sink());
        Self { stamp, content: if found.size <= max_size { hash().ok() } else { None }, read }
    }

    /// Whether a file with this stamp has this content, with no need to read it.
    pub fn holds_for(&self, stamp: Option<Stamp>) -> bool {
        self.stamp == stamp && self.content.is_some() && stamp.is_some_and(|stamp| !stamp.is_racy(self.read))
    }

    pub fn is_same(&self, other: &Self) -> bool {
        let form = |state: &Self| state.stamp.map(|stamp| (stamp.kind, stamp.mode));
        match (&self.content, &other.content) {
            (Some(one), Some(another)) => one == another && form(self) == form(other),
            _ => self.stamp == other.stamp,
        }
    }
}

pub(super) struct Unsaved {
    pub state: State,
    /// `None` for a file that is followed, but not saved unless a call names it: ignored data, and all outside a repository.
    pub change: Option<Change>,
}

pub(super) struct Look {
    pub root: RealPath,
    /// Empty if the project is too large to follow.
    pub statuses: Vec<Arc<Status>>,
    pub files: BTreeMap<Key, Unsaved>,
    /// The ignored data that is the user's, and so is not in `files`.
    pub users_ignored: BTreeSet<PathHash>,
    /// Why files may be missing.
    pub gaps: Vec<String>,
}

/// Stands for a file of which only the name matters, as there can be thousands.
pub(super) type PathHash = u32;

fn hash_of(status: &Status, path: &RepoPath) -> PathHash {
    rustc_hash::FxBuildHasher.hash_one((status.root.as_os_str(), path)) as PathHash
}

fn is_ignored_data(change: &Change) -> bool {
    change.disk == OnDisk::Ignored && change.kind == Kind::Unlisted
}

/// The order in which files are given room: tracked files, keys and databases first, and then the smallest.
pub(super) fn priority(unsaved: &Unsaved) -> (bool, u64) {
    let is_untracked = unsaved.change.is_none_or(|change| change.disk == OnDisk::Untracked);
    (is_untracked, unsaved.state.stamp.map_or(0, |stamp| stamp.size))
}

impl Look {
    /// Stamps only: no file is read.
    pub fn at(checkpoints: &Checkpoints, root: &RealPath, cancel: &Cancel) -> Self {
        let mut look = Self {
            root: root.clone(),
            statuses: Vec::new(),
            files: BTreeMap::new(),
            users_ignored: BTreeSet::new(),
            gaps: Vec::new(),
        };
        if checkpoints.is_too_wide(root) {
            return look;
        }
        let statuses = checkpoints.views.status(root, cancel).and_then(|top| match top.is_repository {
            false if top.over_limit => Ok(Vec::new()),
            false if top.nested.len() > MAX_NESTED_IN_PLAIN_PROJECT => Ok(vec![top]),
            _ => checkpoints.views.project_around(top, cancel),
        });
        look.statuses = statuses.inspect_err(|error| look.gaps.push(error.to_string())).unwrap_or_default();
        look.statuses.retain(|status| !checkpoints.is_too_wide(&status.root));
        for status in &look.statuses {
            look.gaps.extend(status.gap.clone());
            // The store may lie in the project, and must not be saved into itself.
            let store = status.root.relative(&checkpoints.folder);
            for (path, change) in &status.changes {
                let is_in_store = store.as_ref().is_some_and(|store| store.holds(path));
                if is_in_store || change.kind == Kind::Output || is_ignored_data(change) {
                    continue;
                }
                let key = look.key_of(status, path);
                let state = State { stamp: change.stamp, ..State::default() };
                look.files.insert(key, Unsaved { state, change: Some(*change).filter(|_| status.is_repository) });
            }
        }
        if look.files.len() > MAX_FILES {
            let mut files = Vec::from_iter(std::mem::take(&mut look.files));
            files.sort_by_cached_key(|(_, unsaved)| priority(unsaved));
            look.gaps.push(format!(
                "the project has more than {MAX_FILES} unsaved files, such as {}",
                files[MAX_FILES].0.shown()
            ));
            look.files.extend(files.into_iter().take(MAX_FILES));
        }
        look
    }

    fn key_of(&self, status: &Status, path: &RepoPath) -> Key {
        if status.root == self.root { Key::of_bytes(path) } else { Key::of(&status.root.at(path), &self.root) }
    }

    /// Follows the ignored data that is not known to be the user's already.
    pub fn follow_ignored(&mut self, users: &BTreeSet<PathHash>) {
        for status in &self.statuses {
            for (path, change) in status.changes.iter().filter(|(_, change)| is_ignored_data(change)) {
                let hash = hash_of(status, path);
                if users.contains(&hash) {
                    self.users_ignored.insert(hash);
                } else {
                    let state = State { stamp: change.stamp, ..State::default() };
                    self.files.insert(self.key_of(status, path), Unsaved { state, change: None });
                }
            }
        }
    }

    /// `None` unless the file is ignored data.
    pub fn ignored_hash(&self, key: &Key) -> Option<PathHash> {
        let (status, path) = self.place_of(key)?;
        status.changes.get(&path).filter(|change| is_ignored_data(change)).map(|_| hash_of(status, &path))
    }

    /// Whether no commit has the file, and no build makes it again.
    pub fn is_work(&self, key: &Key) -> bool {
        let is_unlisted = |(status, path): (&Status, RepoPath)| {
            !status.unlisted.is_empty() && status.is_partial_at(&path) && !status.tracks(&path)
        };
        self.files.contains_key(key) || self.ignored_hash(key).is_some() || self.place_of(key).is_some_and(is_unlisted)
    }

    /// Follows those of `keys` that exist, in a project that cannot be followed whole.
    pub fn follow<'a>(&mut self, keys: impl Iterator<Item = &'a Key>) {
        if self.statuses.is_empty() {
            for (key, stamp) in keys.take(MAX_FILES).filter_map(|key| Some((key, Stamp::at(&key.path(&self.root))?))) {
                let state = State { stamp: Some(stamp), ..State::default() };
                self.files.insert(key.clone(), Unsaved { state, change: None });
            }
        }
    }

    /// Reads the files that a checkpoint has room for, apart from those whose `known` state still holds.
    pub fn read<'a>(&mut self, known: impl Fn(&Key) -> Option<&'a State>, limits: &Limits, cancel: &Cancel) {
        let size = |unsaved: &Unsaved| unsaved.state.stamp.map_or(0, |stamp| stamp.size);
        let mut files: Vec<_> =
            self.files.iter_mut().filter(|(_, it)| it.change.is_some() && size(it) <= limits.file).collect();
        let mut room = limits.checkpoint;
        if files.iter().map(|(_, unsaved)| size(unsaved)).sum::<u64>() > room {
            files.sort_by_cached_key(|(_, unsaved)| priority(unsaved));
        }
        for (key, unsaved) in files.into_iter().take_while(|_| !cancel.is_cancelled()) {
            if let Some(left) = room.checked_sub(size(unsaved)) {
                let stamp = unsaved.state.stamp;
                let kept = known(key).filter(|known| known.holds_for(stamp)).cloned();
                unsaved.state = kept.unwrap_or_else(|| State::of(&key.path(&self.root), stamp, limits.file));
                room = left;
            }
        }
    }

    /// The innermost work tree that holds the file, and its name there.
    pub fn place_of(&self, key: &Key) -> Option<(&Status, RepoPath)> {
        let path = key.path(&self.root);
        let holders = self.statuses.iter().filter_map(|status| Some((&**status, status.root.relative(&path)?)));
        holders.min_by_key(|(_, relative)| relative.len())
    }

    /// The id of the file in the index.
    pub fn indexed(&self, key: &Key) -> Option<String> {
        if self.files.get(key).and_then(|unsaved| unsaved.change).is_some_and(|change| change.disk == OnDisk::Untracked)
        {
            return None;
        }
        let (status, relative) = self.place_of(key)?;
        Some(status.indexed(&relative)?.to_string())
    }

    /// The project's own work tree, if it is one.
    pub fn top(&self) -> Option<&Status> {
        self.statuses.first().map(Arc::as_ref).filter(|status| status.is_repository)
    }
}
