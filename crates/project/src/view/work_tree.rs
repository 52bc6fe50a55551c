//! One work tree's status, kept up to date with work in proportion to what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gix::bstr::{BString, ByteSlice};
use steering_env::runtime::Cancel;
use steering_env::watch::Journal;

use super::baseline::Baseline;
use super::walk::{Folder, Found, Room, Walk};
use super::{Change, Error, OnDisk, Stamp, Status, relative_to};
use crate::kinds::{Kind, Kinds, is_marker};
use crate::names;

/// Files and folders that are not tracked, in a repository and in a project that is none.
const MAX_UNTRACKED: usize = 100_000;
const MAX_IN_PLAIN_PROJECT: usize = 5_000;
/// Ignored files and folders that are not output. A data set can have millions.
const MAX_IGNORED: usize = 10_000;
/// Past this many changed paths, a scan is quicker.
const MAX_HEARD: usize = 10_000;

pub(super) struct WorkTree {
    status: Arc<Status>,
    /// By path, with the final slash.
    folders: BTreeMap<BString, Folder>,
    unreadable: BTreeMap<BString, String>,
    /// The paths that changed since `status` was made. `None` if that is not known.
    heard: Option<BTreeSet<BString>>,
    /// Tells the root from a new folder of the same name, which no event does if a folder above it was moved.
    born: Option<SystemTime>,
    /// Set if no other files are looked at.
    only: Option<BTreeSet<BString>>,
}

pub(super) fn empty_status(root: &Path, kinds: &Arc<Kinds>, baseline: Option<Arc<Baseline>>) -> Status {
    Status {
        root: root.to_owned(),
        is_repository: baseline.is_some(),
        head: baseline.as_ref().and_then(|baseline| baseline.head),
        changes: BTreeMap::new(),
        nested: BTreeSet::new(),
        unlisted: BTreeSet::new(),
        gap: None,
        over_limit: false,
        kinds: kinds.clone(),
        baseline,
    }
}

impl WorkTree {
    pub fn status(&self) -> Arc<Status> {
        self.status.clone()
    }

    pub fn hear(&mut self, paths: &[PathBuf]) {
        let Some(heard) = &mut self.heard else { return };
        heard.extend(paths.iter().filter_map(|path| relative_to(&self.status.root, path)));
        self.heard.take_if(|heard| heard.len() > MAX_HEARD);
    }

    pub fn lose_track(&mut self) {
        self.heard = None;
    }

    pub fn refreshed(
        known: Option<Self>,
        root: &Path,
        kinds: &Arc<Kinds>,
        journal: Option<&Journal>,
        cancel: &Cancel,
    ) -> Result<Self, Error> {
        let born = fs::metadata(root).and_then(|folder| folder.created()).ok();
        let known = known.filter(|known| known.born == born && known.status.kinds == *kinds);
        let baseline = Baseline::read(root, known.as_ref().and_then(|known| known.status.baseline.as_ref()))?;
        let tree = match known.and_then(|known| known.updated(&baseline, journal, cancel)) {
            Some(tree) => tree,
            None => {
                let journal = journal.filter(|_| Journal::hears(root));
                Self { born, ..Self::scanned(empty_status(root, kinds, baseline), None, journal, cancel) }
            }
        };
        if cancel.is_cancelled() { Err(Error::Aborted) } else { Ok(tree) }
    }

    pub fn of_files(root: &Path, kinds: &Arc<Kinds>, files: &[PathBuf], cancel: &Cancel) -> Result<Self, Error> {
        let only = files.iter().filter_map(|file| relative_to(root, file)).collect();
        let tree = Self::scanned(empty_status(root, kinds, Baseline::read(root, None)?), Some(only), None, cancel);
        if cancel.is_cancelled() { Err(Error::Aborted) } else { Ok(tree) }
    }

    fn scanned(empty: Status, only: Option<BTreeSet<BString>>, journal: Option<&Journal>, cancel: &Cancel) -> Self {
        let ignores = empty.ignores().map(|(ignores, _)| ignores).unwrap_or_default();
        let mut tree = Self {
            heard: journal.filter(|_| empty.root.is_dir()).map(|_| BTreeSet::new()),
            status: Arc::new(empty),
            folders: BTreeMap::new(),
            unreadable: BTreeMap::new(),
            born: None,
            only,
        };
        let top = Folder { path: BString::default(), ignores, is_ignored: false, is_output: false };
        let found = tree.walk(journal, cancel, tree.limit(), MAX_IGNORED).run(vec![top], &[]);
        tree.add(found);
        tree
    }

    /// `None` if it takes a scan.
    fn updated(mut self, baseline: &Option<Arc<Baseline>>, journal: Option<&Journal>, cancel: &Cancel) -> Option<Self> {
        let mut paths = self.heard.replace(BTreeSet::new())?;
        match (&self.status.baseline, baseline) {
            (None, None) => {}
            (Some(old), Some(new)) if Arc::ptr_eq(old, new) => {}
            (Some(old), Some(new)) if Arc::ptr_eq(&old.settings, &new.settings) => {
                paths.extend(new.paths_changed_since(old));
                let status = Arc::make_mut(&mut self.status);
                (status.head, status.baseline) = (new.head, Some(new.clone()));
            }
            _ => return None,
        }
        // A database that stays open can be written through a memory map, which causes no event.
        let databases = self.status.changes.iter().filter(|(_, change)| change.kind == Kind::Data);
        let rewritten =
            databases.filter(|(path, change)| Stamp::at(&self.status.path_of(path.as_ref())) != change.stamp);
        paths.extend(rewritten.map(|(path, _)| path.clone()));
        // A folder may have been unreadable only for want of descriptors.
        paths.extend(self.unreadable.keys().cloned());
        if paths.is_empty() {
            return Some(self);
        }

        let paths: BTreeSet<BString> = paths.iter().map(|path| self.reach_of(path)).collect::<Option<_>>()?;
        paths.iter().for_each(|path| self.forget(path));
        let count = |disk| self.status.changes.values().filter(|change| change.disk == disk).count();
        let (untracked, ignored) = (count(OnDisk::Untracked), count(OnDisk::Ignored));
        if self.status.over_limit && untracked + self.folders.len() < self.limit() / 2 {
            return None;
        }
        // A path whose folder has just been forgotten is found by the walk of that folder.
        let known_folder = |path: BString| Some((self.folders.get(folder_of(&path))?, path));
        let paths: Vec<_> = paths.into_iter().filter_map(known_folder).collect();
        // What is new is likely the agent's, so it gets room even after a data set has taken all of a scan's.
        let ignored_room = (2 * MAX_IGNORED).saturating_sub(ignored).min(MAX_IGNORED);
        let walk = self.walk(journal, cancel, self.limit().saturating_sub(untracked), ignored_room);
        let found = walk.run(Vec::new(), &paths);
        self.add(found);
        Some(self)
    }

    /// The path to look at again when `path` has changed: an entry of a folder that was listed. `None` for the root.
    fn reach_of(&self, mut path: &[u8]) -> Option<BString> {
        loop {
            let folder = folder_of(path);
            let name = &path[folder.len()..];
            let rules_its_folder = name == b".gitignore"
                || name == b".gitattributes"
                || (!folder.is_empty() && (name == b".git" || is_marker(name)));
            if !name.is_empty() && !rules_its_folder && self.folders.contains_key(folder) {
                return Some(path.into());
            }
            path = folder.strip_suffix(b"/")?;
        }
    }

    fn forget(&mut self, path: &BString) {
        fn remove_tree<T>(map: &mut BTreeMap<BString, T>, path: &BString) {
            let bound = |last: u8| BString::from([path.as_slice(), &[last]].concat());
            map.remove(path);
            map.extract_if(bound(b'/')..bound(b'/' + 1), |_, _| true).for_each(drop);
        }
        let status = Arc::make_mut(&mut self.status);
        remove_tree(&mut status.changes, path);
        remove_tree(&mut self.folders, path);
        remove_tree(&mut self.unreadable, path);
        let is_elsewhere = |other: &BString| !matches!(other.strip_prefix(path.as_slice()), Some([] | [b'/', ..]));
        status.nested.retain(is_elsewhere);
        status.unlisted.retain(is_elsewhere);
    }

    fn walk<'a>(
        &'a self,
        journal: Option<&'a Journal>,
        cancel: &'a Cancel,
        untracked: usize,
        ignored: usize,
    ) -> Walk<'a> {
        Walk {
            root: &self.status.root,
            root_text: names::text_of(self.status.root.as_os_str()),
            baseline: self.status.baseline.as_deref(),
            kinds: &self.status.kinds,
            only: self.only.as_ref(),
            journal,
            cancel,
            untracked_room: Room::new(untracked),
            ignored_room: Room::new(ignored),
        }
    }

    fn limit(&self) -> usize {
        if self.status.is_repository { MAX_UNTRACKED } else { MAX_IN_PLAIN_PROJECT }
    }

    fn add(&mut self, found: Vec<Found>) {
        let limit = self.limit();
        let status = Arc::make_mut(&mut self.status);
        for found in found {
            status.changes.extend(found.changes);
            status.nested.extend(found.nested);
            status.unlisted.extend(found.unlisted);
            self.folders.extend(found.folders.into_iter().map(|folder| (folder.path.clone(), folder)));
            self.unreadable.extend(found.unreadable);
            status.over_limit |= found.over_limit;
        }
        // A staged removal is in neither the index nor a listing.
        for (path, &staged) in status.baseline.iter().flat_map(|baseline| &baseline.staged) {
            if !status.changes.contains_key(path) && self.only.as_ref().is_none_or(|only| only.contains(path)) {
                let change = Change { disk: OnDisk::Same, staged: Some(staged), kind: Kind::Unlisted, stamp: None };
                status.changes.insert(path.clone(), change);
            }
        }
        status.gap = match self.unreadable.first_key_value() {
            _ if status.over_limit => {
                Some(format!("{} has more than {limit} untracked files and folders", status.root.display()))
            }
            Some((path, cause)) => {
                Some(format!("{} cannot be listed: {cause}", status.path_of(path.as_ref()).display()))
            }
            None => None,
        };
    }
}

/// With its final slash, or empty.
fn folder_of(path: &[u8]) -> &[u8] {
    &path[..path.rfind_byte(b'/').map_or(0, |slash| slash + 1)]
}
