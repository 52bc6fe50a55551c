//! One work tree's status, kept up to date with work in proportion to what changed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use gix::utils::str::precompose_path;
use steering_env::runtime::Cancel;
use steering_env::watch::journal::Journal;

use super::baseline::Baseline;
use super::scan::{Folder, Found, Scan};
use super::status::{Change, OnDisk, Status};
use crate::git::Result;
use crate::kinds::{Kind, Kinds, is_marker};
use crate::path::{RealPath, RepoPath};
use crate::stamp::Stamp;
use crate::walk::Room;

/// Files and folders that are not tracked, in a repository and in a project that is none.
const MAX_UNTRACKED: usize = 100_000;
const MAX_IN_PLAIN_PROJECT: usize = 5_000;
/// Ignored files and folders that are not output. A data set can have millions.
const MAX_IGNORED: usize = 10_000;
/// Past this many changed paths, a scan is quicker.
const MAX_HEARD: usize = 10_000;

/// After a cancelled scan it lacks files, and must be dropped.
pub(super) struct WorkTree {
    status: Arc<Status>,
    folders: BTreeMap<RepoPath, Folder>,
    /// The folders that could not be listed, and why.
    unreadable: BTreeMap<RepoPath, String>,
    /// The paths that changed since `status` was made. `None` if that is not known.
    heard: Option<BTreeSet<RepoPath>>,
    /// Tells the root from a new folder of the same name, which no event does if a folder above it was moved.
    born: Option<SystemTime>,
}

impl WorkTree {
    pub fn status(&self) -> Arc<Status> {
        self.status.clone()
    }

    pub fn hear(&mut self, paths: &[PathBuf]) {
        let Some(heard) = &mut self.heard else { return };
        let precomposes = self.status.baseline.as_ref().is_some_and(|baseline| baseline.settings.precomposes);
        let spelled = |path| if precomposes { precompose_path(Cow::Borrowed(path)) } else { Cow::Borrowed(path) };
        let root = RealPath::from_resolved(spelled(&self.status.root));
        let paths = paths.iter().filter_map(|path| root.relative(&spelled(path)));
        heard.extend(paths.filter(|path| !path.starts_with(b".git/")));
        if heard.len() > MAX_HEARD {
            self.lose_track();
        }
    }

    pub fn lose_track(&mut self) {
        self.heard = None;
    }

    pub fn refreshed(
        known: Option<Self>,
        root: &RealPath,
        kinds: &Arc<Kinds>,
        journal: Option<&dyn Journal>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let born = fs::metadata(root).and_then(|folder| folder.created()).ok();
        let known = known.filter(|known| known.born == born && known.status.kinds == *kinds);
        let baseline = Baseline::read(root, known.as_ref().and_then(|known| known.status.baseline.as_ref()))?;
        if let Some(updated) = known.and_then(|known| known.updated(baseline.as_ref(), journal, cancel)) {
            return Ok(updated);
        }
        let journal = journal.filter(|journal| journal.hears(root));
        Ok(Self { born, ..Self::scanned(Status::empty(root, kinds, baseline), journal, cancel) })
    }

    fn scanned(empty: Status, journal: Option<&dyn Journal>, cancel: &Cancel) -> Self {
        let ignores = empty.ignores().map(|(ignores, _)| ignores).unwrap_or_default();
        let is_watched = journal.is_some() && empty.root.is_dir();
        let mut tree = Self {
            heard: if is_watched { Some(BTreeSet::new()) } else { None },
            status: Arc::new(empty),
            folders: BTreeMap::new(),
            unreadable: BTreeMap::new(),
            born: None,
        };
        let top = Folder { path: RepoPath::default(), ignores, is_ignored: false, is_output: false };
        let found = tree.scan(journal, cancel).whole(top);
        tree.add(found);
        tree
    }

    /// `None` if it takes a scan.
    fn updated(
        mut self,
        baseline: Option<&Arc<Baseline>>,
        journal: Option<&dyn Journal>,
        cancel: &Cancel,
    ) -> Option<Self> {
        let mut changed = self.heard.replace(BTreeSet::new())?;
        changed.extend(self.move_to(baseline)?);
        changed.extend(self.written_unheard());
        // A folder may have been unreadable only for want of descriptors.
        changed.extend(self.unreadable.keys().cloned());
        if changed.is_empty() {
            return Some(self);
        }

        let stale: BTreeSet<RepoPath> = changed.into_iter().map(|path| self.reach_of(path)).collect::<Option<_>>()?;
        if self.status.revisited.len() + stale.len() > MAX_HEARD {
            return None;
        }
        let known: BTreeSet<RepoPath> =
            stale.iter().filter(|path| self.status.changes.contains_key(*path)).cloned().collect();
        for path in &stale {
            self.forget(path);
        }
        let may_fit_now = self.count(OnDisk::Untracked) + self.folders.len() < self.limit() / 2;
        if self.status.over_limit && may_fit_now {
            return None;
        }
        // A path whose folder has just been forgotten is found by the scan of that folder.
        let with_folder = |path: RepoPath| Some((self.folders.get(&path.parent()?)?, path));
        let paths: Vec<_> = stale.into_iter().filter_map(with_folder).collect();
        let found = self.scan(journal, cancel).again(&paths);
        // The file's other names have become hard links too, and no event has told of that.
        let is_new_link = |(path, change): &(RepoPath, Change)| {
            change.stamp.is_some_and(|stamp| stamp.is_hard_linked()) && !known.contains(path)
        };
        if found.iter().flat_map(|found| &found.changes).any(is_new_link) {
            return None;
        }
        self.add(found);
        Some(self)
    }

    /// Takes a new index and `HEAD`, and gives the paths that this bears on. `None` if it may bear on all.
    fn move_to(&mut self, baseline: Option<&Arc<Baseline>>) -> Option<Vec<RepoPath>> {
        match (&self.status.baseline, baseline) {
            (None, None) => Some(Vec::new()),
            (Some(old), Some(new)) if Arc::ptr_eq(old, new) => Some(Vec::new()),
            (Some(old), Some(new)) if Arc::ptr_eq(&old.settings, &new.settings) => {
                let paths = new.paths_changed_since(old);
                let status = Arc::make_mut(&mut self.status);
                status.head = new.head;
                status.baseline = Some(new.clone());
                Some(paths)
            }
            _ => None,
        }
    }

    /// No event tells of a write through a hard link elsewhere, or through the memory map of a database that stays open.
    fn written_unheard(&self) -> Vec<RepoPath> {
        let mut suspects = Vec::new();
        for (path, change) in &self.status.changes {
            if let Some(stamp) = change.stamp.filter(|stamp| change.kind == Kind::Data || stamp.is_hard_linked()) {
                suspects.push((path, stamp));
            }
        }
        let linked = self.status.unusual.iter().filter(|(_, stamp)| stamp.is_hard_linked());
        suspects.extend(linked.map(|(path, stamp)| (path, *stamp)));
        suspects.retain(|(path, stamp)| Stamp::at(&self.status.root.at(path)) != Some(*stamp));
        suspects.into_iter().map(|(path, _)| path.clone()).collect()
    }

    /// The path to look at again when `path` has changed: an entry of a folder that was listed. `None` for the root.
    fn reach_of(&self, mut path: RepoPath) -> Option<RepoPath> {
        loop {
            let folder = path.parent()?;
            let name = path.name();
            let rules_its_folder = name == ".gitignore"
                || name == ".gitattributes"
                || (!folder.is_top() && (name == ".git" || is_marker(name)));
            if !rules_its_folder && self.folders.contains_key(&folder) {
                return Some(path);
            }
            path = folder;
        }
    }

    fn forget(&mut self, path: &RepoPath) {
        let status = Arc::make_mut(&mut self.status);
        status.revisited.push(path.clone());
        remove_tree(&mut status.changes, path);
        remove_tree(&mut status.unusual, path);
        remove_tree(&mut self.folders, path);
        remove_tree(&mut self.unreadable, path);
        status.nested.retain(|other| !path.holds(other));
        status.unlisted.retain(|other| !path.holds(other));
    }

    /// With the room that the known files leave.
    fn scan<'a>(&'a self, journal: Option<&'a dyn Journal>, cancel: &'a Cancel) -> Scan<'a> {
        // What is new is likely the agent's, so it gets room even after a data set has taken all of a scan's.
        let ignored_room = (2 * MAX_IGNORED).saturating_sub(self.count(OnDisk::Ignored)).min(MAX_IGNORED);
        Scan {
            root: &self.status.root,
            root_text: self.status.root.text(),
            baseline: self.status.baseline.as_deref(),
            kinds: &self.status.kinds,
            journal,
            cancel,
            untracked_room: Room::new(self.limit().saturating_sub(self.count(OnDisk::Untracked))),
            ignored_room: Room::new(ignored_room),
        }
    }

    fn count(&self, disk: OnDisk) -> usize {
        self.status.changes.values().filter(|change| change.disk == disk).count()
    }

    fn limit(&self) -> usize {
        if self.status.is_repository { MAX_UNTRACKED } else { MAX_IN_PLAIN_PROJECT }
    }

    fn add(&mut self, found: Vec<Found>) {
        let limit = self.limit();
        let status = Arc::make_mut(&mut self.status);
        for found in found {
            status.changes.extend(found.changes);
            status.unusual.extend(found.unusual);
            status.nested.extend(found.nested);
            status.unlisted.extend(found.unlisted);
            status.over_limit |= found.over_limit;
            self.folders.extend(found.folders.into_iter().map(|folder| (folder.path.clone(), folder)));
            self.unreadable.extend(found.unreadable);
        }
        // A staged removal is in neither the index nor a listing.
        for (path, &staged) in status.baseline.iter().flat_map(|baseline| &baseline.staged) {
            if !status.changes.contains_key(path) {
                let change = Change { disk: OnDisk::Same, staged: Some(staged), kind: Kind::Unlisted, stamp: None };
                status.changes.insert(path.clone(), change);
            }
        }
        status.gap = if status.over_limit {
            Some(format!("{} has more than {limit} untracked files and folders", status.root.display()))
        } else if let Some((folder, cause)) = self.unreadable.first_key_value() {
            Some(format!("{} cannot be listed: {cause}", status.root.at(folder).display()))
        } else {
            None
        };
    }
}

fn remove_tree<T>(map: &mut BTreeMap<RepoPath, T>, path: &RepoPath) {
    map.remove(path);
    // Nothing is removed until the iterator is run.
    map.extract_if(path.below(), |_, _| true).for_each(drop);
}
