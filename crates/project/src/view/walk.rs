//! Listing folders and comparing their files with the index, on several threads when there are many.

use std::borrow::Cow;
use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, FileType};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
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
use crate::kinds::{Ignored, Kind, Kinds, Untracked, is_marker};
use crate::names;

const MAX_THREADS: usize = 8;
/// Fewer waiting folders are done before another thread would have started.
const FOLDERS_FOR_THREADS: usize = 8;

#[derive(Clone)]
pub(super) struct Folder {
    /// Empty, or with a final slash.
    pub path: BString,
    pub ignores: Ignores,
    pub is_ignored: bool,
    pub is_output: bool,
}

impl Folder {
    fn own_path(&self) -> &BStr {
        self.path.strip_suffix(b"/").unwrap_or_default().as_bstr()
    }
}

/// How many more entries may be looked at.
pub(super) struct Room(AtomicUsize);

impl Room {
    pub fn new(entries: usize) -> Self {
        Self(entries.into())
    }

    fn left(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    fn take(&self) -> bool {
        self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |room| room.checked_sub(1)).is_ok()
    }
}

#[derive(Default)]
pub(super) struct Found {
    pub changes: Vec<(BString, Change)>,
    pub nested: Vec<BString>,
    pub unlisted: Vec<BString>,
    /// Those that were listed, each with its own ignore patterns added.
    pub folders: Vec<Folder>,
    pub unreadable: Vec<(BString, String)>,
    pub over_limit: bool,
    waiting: Vec<Folder>,
}

pub(super) struct Walk<'a> {
    pub root: &'a Path,
    pub root_text: String,
    pub baseline: Option<&'a Baseline>,
    pub kinds: &'a Kinds,
    /// Set if no other files are looked at.
    pub only: Option<&'a BTreeSet<BString>>,
    pub journal: Option<&'a Journal>,
    pub cancel: &'a Cancel,
    pub untracked_room: Room,
    pub ignored_room: Room,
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
        let own_path = folder.own_path().to_owned();
        let own_path = own_path.as_bstr();
        let entries = self.entries();
        let entries = if own_path.is_empty() { entries } else { &entries[self.inside(entries, own_path)] };
        if entries.is_empty() && !self.take_room(folder.is_ignored, own_path, found) {
            return;
        }
        if let Some(journal) = self.journal {
            journal.watch(&directory);
        }
        let listing = fs::read_dir(&directory).and_then(|listing| {
            let named = |child: fs::DirEntry| Ok((child.file_name(), child.file_type()?, child));
            // One more than there is room for shows that the folder cannot be listed whole.
            let most = if folder.is_ignored && entries.is_empty() { self.ignored_room.left() + 1 } else { usize::MAX };
            listing.take(most).map(|child| named(child?)).collect::<std::io::Result<Vec<_>>>()
        });
        let children = match listing {
            Ok(children) => children,
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Vec::new(),
            Err(_) if entries.is_empty() && folder.is_ignored => return,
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
        let is_marked = children.iter().any(|(name, ..)| is_marker(name.as_encoded_bytes()));
        folder.is_output |= is_marked && !own_path.is_empty() && !self.has_sources(entries);
        if entries.is_empty() && self.can_pass_over(&folder) {
            return found.folders.push(folder);
        }
        if folder.is_ignored && entries.is_empty() && children.len() > self.ignored_room.left() {
            return found.unlisted.push(own_path.to_owned());
        }
        // Git does not follow a .gitignore that is a link.
        if !folder.is_ignored && self.baseline.is_some() && kind_of(".gitignore").is_some_and(|kind| kind.is_file()) {
            folder.ignores = folder.ignores.with(&directory.join(".gitignore"), folder.path.as_ref());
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
            let mut child = self.subfolder(folder, path, &entries[inside.clone()]);
            // What lies in a submodule that is not checked out is no part of this repository.
            child.is_ignored |= is_submodule;
            if !inside.is_empty() || !self.can_pass_over(&child) {
                found.waiting.push(child);
            }
            return inside;
        }
        if let (Some(entry), Some(baseline)) = (entry, self.baseline) {
            let Some(stamp) = stamp() else { return 0..0 };
            let disk = if baseline.is_unchanged(entry, &stamp, self.root) { OnDisk::Same } else { OnDisk::Modified };
            self.note(path, disk, Kind::Unlisted, Some(stamp), found);
            return here;
        }
        let ignored = self.ignored(folder, path, false);
        let relative = names::text_of_bytes(path);
        let kind = self.kinds.of_file(self.untracked(folder, &relative, ignored));
        let is_ignored = matches!(ignored, Ignored::ByName | Ignored::WithFolder);
        if kind == Kind::Output && ignored != Ignored::No {
            return 0..0;
        }
        // A key or a database must not be crowded out by a data set.
        if self.take_room(is_ignored && kind == Kind::Unlisted, folder.own_path(), found)
            && let Some(stamp) = stamp()
        {
            self.note(path, if is_ignored { OnDisk::Ignored } else { OnDisk::Untracked }, kind, Some(stamp), found);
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

    fn untracked<'p>(&'p self, parent: &Folder, relative: &'p str, ignored: Ignored) -> Untracked<'p> {
        Untracked { root: &self.root_text, relative, ignored, is_in_output: parent.is_output }
    }

    /// `tracked` is what the index has in it.
    fn subfolder(&self, parent: &Folder, path: &BStr, tracked: &[Entry]) -> Folder {
        let mut ignored = self.ignored(parent, path, true);
        let mut folder = Folder {
            path: [path.as_bytes(), b"/"].concat().into(),
            ignores: parent.ignores.clone(),
            is_ignored: matches!(ignored, Ignored::ByName | Ignored::WithFolder),
            is_output: false,
        };
        if !folder.is_ignored && self.has_sources(tracked) {
            return folder;
        }
        // `tmp/*` beside a placeholder means the same as `tmp/`.
        if ignored == Ignored::No {
            let ignores = parent.ignores.clone().with(&join(self.root, path).join(".gitignore"), folder.path.as_ref());
            if self.ignores_everything_in(&folder.path, &ignores) {
                ignored = Ignored::ByName;
            }
        }
        folder.is_output = self.kinds.is_output_folder(self.untracked(parent, &names::text_of_bytes(path), ignored));
        folder
    }

    /// Whether any of these tracked files is more than a placeholder, such as `.keep` or `.gitignore`.
    fn has_sources(&self, tracked: &[Entry]) -> bool {
        let Some(baseline) = self.baseline else { return false };
        let is_hidden = |path: &BStr| path.rsplit_str("/").next().is_some_and(|name| name.starts_with(b"."));
        tracked.iter().any(|entry| !is_hidden(entry.path(&baseline.index)))
    }

    /// Output that git would list is still looked at, since `git add` and `git stash` take it.
    fn can_pass_over(&self, folder: &Folder) -> bool {
        folder.is_output
            && (folder.is_ignored || self.baseline.is_none())
            && !self.kinds.may_hold_work(&names::text_of(join(self.root, &folder.path).as_os_str()))
    }

    fn ignored(&self, folder: &Folder, path: &BStr, is_folder: bool) -> Ignored {
        let Some(baseline) = self.baseline else { return Ignored::Unknown };
        if folder.is_ignored {
            Ignored::WithFolder
        } else if !folder.ignores.matches(path, is_folder, baseline.settings.case) {
            Ignored::No
        } else if !folder.path.is_empty() && self.ignores_everything_in(&folder.path, &folder.ignores) {
            Ignored::WithFolder
        } else {
            Ignored::ByName
        }
    }

    /// Only a pattern such as `*` matches a name that nobody has.
    fn ignores_everything_in(&self, folder: &[u8], ignores: &Ignores) -> bool {
        let any_file = [folder, b"\x01"].concat();
        self.baseline.is_some_and(|baseline| ignores.matches(any_file.as_bstr(), false, baseline.settings.case))
    }

    /// Takes the room for one entry, or notes that the listing of `folder` is not whole.
    fn take_room(&self, is_ignored: bool, folder: &BStr, found: &mut Found) -> bool {
        if is_ignored {
            let has_room = self.ignored_room.take();
            if !has_room && found.unlisted.last().is_none_or(|last| last != folder) {
                found.unlisted.push(folder.to_owned());
            }
            return has_room;
        }
        let has_room = self.untracked_room.take();
        found.over_limit |= !has_room;
        has_room
    }

    fn note(&self, path: &BStr, disk: OnDisk, kind: Kind, stamp: Option<Stamp>, found: &mut Found) {
        let staged = self.baseline.and_then(|baseline| baseline.staged.get(path).copied());
        if (disk != OnDisk::Same || staged.is_some()) && self.only.is_none_or(|only| only.contains(path)) {
            found.changes.push((path.to_owned(), Change { disk, staged, kind, stamp }));
        }
    }

    fn note_deleted<'e>(&self, entries: impl Iterator<Item = &'e Entry>, found: &mut Found) {
        let Some(baseline) = self.baseline else { return };
        for entry in entries.filter(|entry| !entry.flags.contains(Flags::SKIP_WORKTREE) && !entry.mode.is_submodule()) {
            self.note(entry.path(&baseline.index), OnDisk::Deleted, Kind::Unlisted, None, found);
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
