//! Listing folders and comparing their files with the index, on several threads when there are many.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, FileType};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::Entry;
use gix::index::entry::Flags;
use steering_env::runtime::{Cancel, lock};
use steering_env::watch::Journal;

use super::baseline::Baseline;
use super::ignores::Ignores;
use super::staged::{range_at, range_of};
use super::{Change, OnDisk, Stamp, join};
use crate::git::Location;
use crate::precious::{is_precious, is_rebuilt_folder};

/// Files that mark the folder that holds them as a cache, a build or a virtual environment, whatever its name.
pub(super) const REBUILT_MARKERS: [&str; 3] = ["CACHEDIR.TAG", "CMakeCache.txt", "pyvenv.cfg"];
/// How many entries of an ignored folder are searched for precious files, nearest first.
const MAX_IGNORED_ENTRIES: usize = 5_000;
const MAX_THREADS: usize = 8;
/// Fewer waiting folders are done before another thread would have started.
const FOLDERS_FOR_THREADS: usize = 8;

#[derive(Clone)]
pub(super) struct Folder {
    /// Empty, or with a final slash.
    pub path: BString,
    pub ignores: Ignores,
    pub zone: Zone,
}

/// Which files count in a folder, beside those that are tracked.
#[derive(Clone)]
pub(super) enum Zone {
    Untracked,
    /// Counts the entries that were listed in the ignored folder that this one is part of.
    Precious(Arc<AtomicUsize>),
    None,
}

#[derive(Default)]
pub(super) struct Found {
    pub changes: Vec<(BString, Change)>,
    pub nested: Vec<BString>,
    /// Those that were listed, each with its own ignore patterns added.
    pub folders: Vec<Folder>,
    pub unreadable: Vec<(BString, String)>,
    pub over_limit: bool,
    waiting: Vec<Folder>,
}

pub(super) struct Walk<'a> {
    pub root: &'a Path,
    pub baseline: Option<&'a Baseline>,
    /// Set if no other files are looked at.
    pub only: Option<&'a BTreeSet<BString>>,
    pub journal: Option<&'a Journal>,
    pub cancel: &'a Cancel,
    /// How many more entries that are not tracked may be looked at.
    pub room: AtomicUsize,
}

#[derive(Default)]
struct Queue {
    folders: VecDeque<Folder>,
    busy: usize,
}

/// Marks a thread as busy, and wakes the others when it is done, even by a panic.
struct Busy<'a>(&'a (Mutex<Queue>, Condvar));

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        lock(&self.0.0).busy -= 1;
        self.0.1.notify_all();
    }
}

impl Walk<'_> {
    /// Looks at `folders`, at single `paths` of folders that were listed before, and at all below them.
    pub fn run(&self, folders: Vec<Folder>, paths: &[(&Folder, BString)]) -> Vec<Found> {
        let mut found = Found { waiting: folders, ..Found::default() };
        for (folder, path) in paths {
            let metadata = fs::symlink_metadata(join(self.root, path)).ok();
            let entry = metadata.map(|metadata| (metadata.file_type(), move || Stamp::of(&metadata)));
            let (entries, mut deleted) = (self.entries(), Vec::new());
            let kept = entry.map(|(kind, stamp)| self.visit(folder, entries, path.as_ref(), kind, stamp, &mut found));
            for range in [self.at(entries, path), self.inside(entries, path)] {
                deleted.extend(range.filter(|at| !kept.as_ref().is_some_and(|kept| kept.contains(at))));
            }
            self.note_deleted(deleted.into_iter().map(|at| &entries[at]), &mut found);
        }
        while (1..FOLDERS_FOR_THREADS).contains(&found.waiting.len()) && !self.cancel.is_cancelled() {
            self.list(found.waiting.remove(0), &mut found);
        }
        if found.waiting.is_empty() {
            return vec![found];
        }
        let queue = (Mutex::new(Queue { folders: found.waiting.drain(..).collect(), busy: 0 }), Condvar::new());
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        thread::scope(|scope| {
            let start = |_| thread::Builder::new().spawn_scoped(scope, || self.work(&queue)).ok();
            let helpers: Vec<_> = (1..threads).filter_map(start).collect();
            let mut all = vec![found, self.work(&queue)];
            all.extend(
                helpers
                    .into_iter()
                    .map(|helper| helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
            );
            all
        })
    }

    fn work(&self, shared: &(Mutex<Queue>, Condvar)) -> Found {
        let mut found = Found::default();
        loop {
            let waited = shared.1.wait_while(lock(&shared.0), |queue| queue.folders.is_empty() && queue.busy > 0);
            let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
            let Some(folder) = queue.folders.pop_front().filter(|_| !self.cancel.is_cancelled()) else { return found };
            queue.busy += 1;
            drop(queue);
            let _busy = Busy(shared);
            self.list(folder, &mut found);
            lock(&shared.0).folders.extend(found.waiting.drain(..));
        }
    }

    fn list(&self, mut folder: Folder, found: &mut Found) {
        let directory = join(self.root, &folder.path);
        let own_path = folder.path.strip_suffix(b"/").unwrap_or_default().as_bstr();
        let entries = self.entries();
        let entries = if own_path.is_empty() { entries } else { &entries[self.inside(entries, own_path)] };
        if entries.is_empty() && !self.has_room(&folder.zone, found) {
            return;
        }
        if let Some(journal) = self.journal {
            journal.watch(&directory);
        }
        let listing = fs::read_dir(&directory).and_then(|listing| {
            let named = |child: fs::DirEntry| Ok((child.file_name(), child.file_type()?, child));
            listing.map(|child| named(child?)).collect::<std::io::Result<Vec<_>>>()
        });
        let children = match listing {
            Ok(children) => children,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
            Err(_) if entries.is_empty() && !matches!(folder.zone, Zone::Untracked) => return,
            Err(error) => return found.unreadable.push((own_path.to_owned(), error.to_string())),
        };
        let kind_of = |wanted: &str| children.iter().find(|(name, ..)| name == wanted).map(|(_, kind, _)| *kind);
        if !own_path.is_empty()
            && entries.is_empty()
            && kind_of(".git").is_some()
            && !matches!(Location::at(&directory), Ok(None))
        {
            return found.nested.push(own_path.to_owned());
        }
        let may_be_rebuilt =
            !own_path.is_empty() && (self.baseline.is_none() || matches!(folder.zone, Zone::Precious(_)));
        if may_be_rebuilt && REBUILT_MARKERS.iter().any(|marker| kind_of(marker).is_some()) {
            folder.zone = Zone::None;
        }
        match &folder.zone {
            // Git does not follow a .gitignore that is a link.
            Zone::Untracked if self.baseline.is_some() && kind_of(".gitignore").is_some_and(|kind| kind.is_file()) => {
                folder.ignores = folder.ignores.with(&directory.join(".gitignore"), folder.path.as_ref());
            }
            Zone::Precious(listed) => _ = listed.fetch_add(children.len(), Ordering::Relaxed),
            _ => {}
        }
        let (mut path, mut present) = (folder.path.clone(), vec![false; entries.len()]);
        for (name, kind, child) in &children {
            let precomposes = self.baseline.is_some_and(|baseline| baseline.settings.precomposes);
            let name = Cow::Borrowed(name.as_os_str());
            let name = if precomposes { gix::utils::str::precompose_os_string(name) } else { name };
            path.truncate(folder.path.len());
            path.extend_from_slice(name.as_encoded_bytes());
            if !self.is_on_the_way(&path) {
                continue;
            }
            let stamp = || Stamp::of(&child.metadata().ok()?);
            present[self.visit(&folder, entries, path.as_ref(), *kind, stamp, found)].fill(true);
        }
        self.note_deleted(entries.iter().zip(present).filter(|(_, present)| !present).map(|(entry, _)| entry), found);
        found.folders.push(folder);
    }

    /// Looks at one entry of `folder`, and says which of the index's `entries` it accounts for.
    fn visit(
        &self,
        folder: &Folder,
        entries: &[Entry],
        path: &BStr,
        kind: FileType,
        stamp: impl FnOnce() -> Option<Stamp>,
        found: &mut Found,
    ) -> std::ops::Range<usize> {
        let (name, here) = (&path[folder.path.len()..], self.at(entries, path));
        let entry = entries[here.clone()].first();
        if name == ".git" {
            return 0..0;
        }
        if kind.is_dir() {
            let is_submodule = entry.is_some_and(|entry| entry.mode.is_submodule());
            let inside = if is_submodule { here } else { self.inside(entries, path) };
            let zone = if is_submodule { Zone::Precious(Arc::default()) } else { self.zone_of(folder, path, name) };
            if !inside.is_empty() || !matches!(zone, Zone::None) {
                found.waiting.push(Folder {
                    path: [path.as_bytes(), b"/"].concat().into(),
                    ignores: folder.ignores.clone(),
                    zone,
                });
            }
            return inside;
        }
        if let (Some(entry), Some(baseline)) = (entry, self.baseline) {
            let Some(stamp) = stamp() else { return 0..0 };
            let disk = if baseline.is_unchanged(entry, &stamp, self.root) { OnDisk::Same } else { OnDisk::Modified };
            self.note(path, disk, Some(stamp), found);
            return here;
        }
        let disk = match folder.zone {
            Zone::Untracked if !self.is_ignored(folder, path, false) => OnDisk::Untracked,
            Zone::Untracked | Zone::Precious(_)
                if is_precious(&name.to_os_str_lossy()) && !self.is_in_rebuilt_folder(folder) =>
            {
                OnDisk::Precious
            }
            _ => return 0..0,
        };
        if self.take_room(found)
            && let Some(stamp) = stamp()
        {
            self.note(path, disk, Some(stamp), found);
        }
        0..0
    }

    /// Whether `path` is a file that is looked at, or a folder above one.
    fn is_on_the_way(&self, path: &BString) -> bool {
        self.only.is_none_or(|only| {
            let folder = BString::from([path.as_slice(), b"/"].concat());
            only.contains(path) || only.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder))
        })
    }

    fn zone_of(&self, parent: &Folder, path: &BStr, name: &[u8]) -> Zone {
        match &parent.zone {
            Zone::Untracked if self.baseline.is_some() && !self.is_ignored(parent, path, true) => Zone::Untracked,
            _ if is_rebuilt_folder(&name.to_os_str_lossy()) => Zone::None,
            Zone::Untracked if self.baseline.is_some() => Zone::Precious(Arc::default()),
            zone => zone.clone(),
        }
    }

    /// A pattern such as `build/*` ignores what is in a folder, and not the folder.
    fn is_in_rebuilt_folder(&self, folder: &Folder) -> bool {
        let own_path = folder.path.strip_suffix(b"/").unwrap_or_default();
        own_path.split_str("/").any(|name| is_rebuilt_folder(&name.to_os_str_lossy()))
            && self.inside(self.entries(), own_path).len() <= 1
    }

    fn is_ignored(&self, folder: &Folder, path: &BStr, is_folder: bool) -> bool {
        self.baseline.is_some_and(|baseline| folder.ignores.matches(path, is_folder, baseline.settings.case))
    }

    fn has_room(&self, zone: &Zone, found: &mut Found) -> bool {
        match zone {
            Zone::Precious(listed) => listed.load(Ordering::Relaxed) < MAX_IGNORED_ENTRIES,
            _ => self.take_room(found),
        }
    }

    fn take_room(&self, found: &mut Found) -> bool {
        let left = self.room.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(1));
        found.over_limit |= left.is_err();
        left.is_ok()
    }

    fn note(&self, path: &BStr, disk: OnDisk, stamp: Option<Stamp>, found: &mut Found) {
        let staged = self.baseline.and_then(|baseline| baseline.staged.get(path).copied());
        if (disk != OnDisk::Same || staged.is_some()) && self.only.is_none_or(|only| only.contains(path)) {
            found.changes.push((path.to_owned(), Change { disk, staged, stamp }));
        }
    }

    fn note_deleted<'e>(&self, entries: impl Iterator<Item = &'e Entry>, found: &mut Found) {
        let Some(baseline) = self.baseline else { return };
        for entry in entries.filter(|entry| !entry.flags.contains(Flags::SKIP_WORKTREE) && !entry.mode.is_submodule()) {
            self.note(entry.path(&baseline.index), OnDisk::Deleted, None, found);
        }
    }

    fn entries(&self) -> &[Entry] {
        self.baseline.map_or(&[], |baseline| baseline.index.entries())
    }

    fn at(&self, entries: &[Entry], path: &[u8]) -> std::ops::Range<usize> {
        self.baseline.map_or(0..0, |baseline| range_at(&baseline.index, entries, path))
    }

    fn inside(&self, entries: &[Entry], folder: &[u8]) -> std::ops::Range<usize> {
        self.baseline.map_or(0..0, |baseline| range_of(&baseline.index, entries, &[folder, b"/"].concat()))
    }
}
