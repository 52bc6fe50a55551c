//! Comparing the files in folders with the index.

use std::borrow::Cow;
use std::fs::{self, FileType};
use std::ops::Range;

use gix::bstr::{BStr, ByteSlice};
use gix::index::Entry as Indexed;
use gix::index::entry::Flags;
use steering_env::runtime::Cancel;
use steering_env::watch::journal::Journal;

use super::baseline::Baseline;
use super::ignores::Ignores;
use super::staged::{range_at, range_of};
use super::status::{Change, OnDisk};
use crate::git::Location;
use crate::kinds::{Ignored, Kind, Kinds, Untracked, is_marker, is_store};
use crate::path::{RealPath, RepoPath};
use crate::stamp::Stamp;
use crate::walk::{self, Entry, Room, Visitor, Walk};

#[derive(Clone)]
pub(super) struct Folder {
    pub path: RepoPath,
    pub ignores: Ignores,
    pub is_ignored: bool,
    pub is_output: bool,
}

#[derive(Default)]
pub(super) struct Found {
    pub changes: Vec<(RepoPath, Change)>,
    pub unusual: Vec<(RepoPath, Stamp)>,
    pub nested: Vec<RepoPath>,
    pub unlisted: Vec<RepoPath>,
    /// Those that were listed, each with its own ignore patterns added.
    pub folders: Vec<Folder>,
    pub unreadable: Vec<(RepoPath, String)>,
    pub over_limit: bool,
    /// The folders that were met, and are yet to be listed.
    waiting: Vec<Folder>,
}

pub(super) struct Scan<'a> {
    pub root: &'a RealPath,
    pub root_text: String,
    pub baseline: Option<&'a Baseline>,
    pub kinds: &'a Kinds,
    pub journal: Option<&'a dyn Journal>,
    pub cancel: &'a Cancel,
    pub untracked_room: Room,
    pub ignored_room: Room,
}

/// What is on the disk at one path.
struct Met<'a> {
    path: &'a RepoPath,
    kind: FileType,
    /// Only a sketch. Most ignored files need none, so it is taken on demand.
    stamp: &'a dyn Fn() -> Option<Stamp>,
}

/// A range of the index's entries, for what has none.
const NO_ENTRIES: Range<usize> = 0..0;

impl Visitor for Scan<'_> {
    type Folder = Folder;
    type Found = Found;

    fn visit(&self, folder: Folder, found: &mut Found) -> Vec<Folder> {
        if !self.cancel.is_cancelled() {
            self.scan_folder(folder, found);
        }
        std::mem::take(&mut found.waiting)
    }
}

impl Scan<'_> {
    pub fn whole(&self, top: Folder) -> Vec<Found> {
        Walk::new(self, vec![top]).finish()
    }

    /// Looks at single entries of folders that were listed before, and at all below them.
    pub fn again(&self, paths: &[(&Folder, RepoPath)]) -> Vec<Found> {
        let mut found = Found::default();
        for (folder, path) in paths {
            self.scan_path(folder, path, &mut found);
        }
        let mut all = Walk::new(self, std::mem::take(&mut found.waiting)).finish();
        all.push(found);
        all
    }

    fn scan_path(&self, folder: &Folder, path: &RepoPath, found: &mut Found) {
        let index = self.index();
        let mut present = NO_ENTRIES;
        if let Ok(metadata) = fs::symlink_metadata(self.root.at(path)) {
            let met = Met { path, kind: metadata.file_type(), stamp: &|| Stamp::of(&metadata) };
            present = self.compare(folder, index, &met, found);
        }
        for position in self.at(index, path).chain(self.inside(index, path)) {
            if !present.contains(&position) {
                self.note_deleted(&index[position], found);
            }
        }
    }

    fn scan_folder(&self, mut folder: Folder, found: &mut Found) {
        let tracked = &self.index()[self.inside(self.index(), &folder.path)];
        let is_untracked = tracked.is_empty();
        let Some(entries) = self.list(&folder, is_untracked, found) else { return };
        if is_untracked && self.is_nested_repository(&folder.path, &entries) {
            found.nested.push(folder.path);
            return;
        }
        let is_marked = entries.iter().any(|entry| is_marker(entry.name.as_encoded_bytes()));
        folder.is_output |= is_marked && !folder.path.is_top() && !self.has_sources(tracked);
        if is_untracked && self.can_pass_over(&folder) {
            found.folders.push(folder);
            return;
        }
        if is_untracked && folder.is_ignored && entries.len() > self.ignored_room.left() {
            found.unlisted.push(folder.path);
            return;
        }
        // Git does not follow a .gitignore that is a link.
        let has_ignores = entries.iter().any(|entry| entry.name == ".gitignore" && entry.kind.is_file());
        if has_ignores && !folder.is_ignored && self.baseline.is_some() {
            folder.ignores = folder.ignores.with_those_in(self.root, &folder.path);
        }
        if !folder.is_output
            && let Some(stamp) = Stamp::of_entry(&self.root.at(&folder.path))
            && (is_untracked || folder.path.is_top() || !self.is_usual(&stamp))
        {
            found.unusual.push((folder.path.clone(), stamp));
        }
        self.compare_all(&folder, tracked, &entries, found);
        found.folders.push(folder);
    }

    /// `None` if there is no room for the folder, or it cannot be read.
    fn list(&self, folder: &Folder, is_untracked: bool, found: &mut Found) -> Option<Vec<Entry>> {
        if is_untracked && !self.take_room(folder.is_ignored, &folder.path, found) {
            return None;
        }
        let real = self.root.at(&folder.path);
        if let Some(journal) = self.journal {
            journal.watch(&real);
        }
        let is_all_ignored = is_untracked && folder.is_ignored;
        // One more than there is room for shows that the folder cannot be listed whole.
        let most = if is_all_ignored { self.ignored_room.left() + 1 } else { usize::MAX };
        match walk::list(&real, most) {
            Ok(entries) => Some(entries),
            Err(error) if walk::is_missing(&error) => Some(Vec::new()),
            Err(_) if is_all_ignored => None,
            Err(error) => {
                found.unreadable.push((folder.path.clone(), error.to_string()));
                None
            }
        }
    }

    fn is_nested_repository(&self, folder: &RepoPath, entries: &[Entry]) -> bool {
        !folder.is_top()
            && entries.iter().any(|entry| entry.name == ".git")
            && !matches!(Location::at(&self.root.at(folder)), Ok(None))
    }

    fn compare_all(&self, folder: &Folder, tracked: &[Indexed], entries: &[Entry], found: &mut Found) {
        let precomposes = self.baseline.is_some_and(|baseline| baseline.settings.precomposes);
        let mut is_present = vec![false; tracked.len()];
        for entry in entries {
            let mut name = Cow::Borrowed(entry.name.as_os_str());
            if precomposes {
                name = gix::utils::str::precompose_os_string(name);
            }
            let path = folder.path.child(name.as_encoded_bytes());
            let met = Met { path: &path, kind: entry.kind, stamp: &|| entry.sketch() };
            is_present[self.compare(folder, tracked, &met, found)].fill(true);
        }
        for (indexed, is_present) in tracked.iter().zip(is_present) {
            if !is_present {
                self.note_deleted(indexed, found);
            }
        }
    }

    /// Looks at one entry of `folder`, and says which of `tracked` it accounts for.
    fn compare(&self, folder: &Folder, tracked: &[Indexed], met: &Met, found: &mut Found) -> Range<usize> {
        if met.path.name() == ".git" || (met.kind.is_dir() && is_store(&met.path.to_path_lossy())) {
            return NO_ENTRIES;
        }
        let here = self.at(tracked, met.path);
        let indexed = tracked[here.clone()].first();
        if met.kind.is_dir() {
            let is_submodule = indexed.is_some_and(|indexed| indexed.mode.is_submodule());
            let inside = if is_submodule { here } else { self.inside(tracked, met.path) };
            let mut child = self.subfolder(folder, met.path, &tracked[inside.clone()]);
            // What lies in a submodule that is not checked out is no part of this repository.
            child.is_ignored |= is_submodule;
            if !inside.is_empty() || !self.can_pass_over(&child) {
                found.waiting.push(child);
            }
            return inside;
        }
        let (Some(indexed), Some(baseline)) = (indexed, self.baseline) else {
            self.note_untracked(folder, met, found);
            return NO_ENTRIES;
        };
        let Some(stamp) = (met.stamp)() else { return NO_ENTRIES };
        let disk = if baseline.is_unchanged(indexed, &stamp, self.root) { OnDisk::Same } else { OnDisk::Modified };
        self.note(met.path, disk, Kind::Unlisted, Some(stamp), found);
        if disk == OnDisk::Same && (!self.is_usual(&stamp) || baseline.is_filtered(met.path)) {
            found.unusual.push((met.path.clone(), stamp.completed(|| self.root.at(met.path))));
        }
        here
    }

    fn is_usual(&self, stamp: &Stamp) -> bool {
        self.baseline.is_some_and(|baseline| baseline.settings.usual.fits(stamp))
    }

    fn note_untracked(&self, folder: &Folder, met: &Met, found: &mut Found) {
        let ignored = self.ignored(folder, met.path, false);
        let kind = self.kinds.of_file(self.untracked(folder, &met.path.text(), ignored));
        if kind == Kind::Output && ignored != Ignored::No {
            return;
        }
        let is_ignored = matches!(ignored, Ignored::ByName | Ignored::WithFolder);
        // A key or a database must not be crowded out by a data set.
        if self.take_room(is_ignored && kind == Kind::Unlisted, &folder.path, found)
            && let Some(stamp) = (met.stamp)()
        {
            self.note(met.path, if is_ignored { OnDisk::Ignored } else { OnDisk::Untracked }, kind, Some(stamp), found);
        }
    }

    fn note_deleted(&self, indexed: &Indexed, found: &mut Found) {
        let Some(baseline) = self.baseline else { return };
        if !indexed.flags.contains(Flags::SKIP_WORKTREE) && !indexed.mode.is_submodule() {
            self.note(indexed.path(&baseline.index), OnDisk::Deleted, Kind::Unlisted, None, found);
        }
    }

    fn note(&self, path: &BStr, disk: OnDisk, kind: Kind, stamp: Option<Stamp>, found: &mut Found) {
        let staged = self.baseline.and_then(|baseline| baseline.staged.get(path).copied());
        if disk != OnDisk::Same || staged.is_some() {
            let path = RepoPath::new(path);
            let stamp = stamp.map(|stamp| stamp.completed(|| self.root.at(&path)));
            found.changes.push((path, Change { disk, staged, kind, stamp }));
        }
    }

    fn untracked<'p>(&'p self, parent: &Folder, relative: &'p str, ignored: Ignored) -> Untracked<'p> {
        Untracked { root: &self.root_text, relative, ignored, is_in_output: parent.is_output }
    }

    /// `tracked` is what the index has in it.
    fn subfolder(&self, parent: &Folder, path: &RepoPath, tracked: &[Indexed]) -> Folder {
        let mut ignored = self.ignored(parent, path, true);
        let is_ignored = matches!(ignored, Ignored::ByName | Ignored::WithFolder);
        let mut folder = Folder { path: path.clone(), ignores: parent.ignores.clone(), is_ignored, is_output: false };
        if !is_ignored && self.has_sources(tracked) {
            return folder;
        }
        // `tmp/*` beside a placeholder means the same as `tmp/`.
        if ignored == Ignored::No && self.ignores_all_in(path, &parent.ignores.clone().with_those_in(self.root, path)) {
            ignored = Ignored::ByName;
        }
        folder.is_output = self.kinds.is_output_folder(self.untracked(parent, &path.text(), ignored));
        folder
    }

    /// Whether any of these tracked files is more than a placeholder, such as `.keep` or `.gitignore`.
    fn has_sources(&self, tracked: &[Indexed]) -> bool {
        let Some(baseline) = self.baseline else { return false };
        let is_hidden = |path: &BStr| path.rsplit_str("/").next().is_some_and(|name| name.starts_with(b"."));
        tracked.iter().any(|indexed| !is_hidden(indexed.path(&baseline.index)))
    }

    /// Output that git would list is still looked at, since `git add` and `git stash` take it.
    fn can_pass_over(&self, folder: &Folder) -> bool {
        folder.is_output
            && (folder.is_ignored || self.baseline.is_none())
            && !self.kinds.may_hold_work(&self.root.at(&folder.path).text())
    }

    fn ignored(&self, folder: &Folder, path: &RepoPath, is_folder: bool) -> Ignored {
        let Some(baseline) = self.baseline else { return Ignored::Unknown };
        if folder.is_ignored {
            Ignored::WithFolder
        } else if !folder.ignores.matches(path, is_folder, baseline.settings.case) {
            Ignored::No
        } else if !folder.path.is_top() && self.ignores_all_in(&folder.path, &folder.ignores) {
            Ignored::WithFolder
        } else {
            Ignored::ByName
        }
    }

    /// Only a pattern such as `*` matches a name that nobody has.
    fn ignores_all_in(&self, folder: &RepoPath, ignores: &Ignores) -> bool {
        self.baseline.is_some_and(|baseline| ignores.matches(&folder.child("\x01"), false, baseline.settings.case))
    }

    /// Takes the room for one entry, or notes that the listing of `folder` is not whole.
    fn take_room(&self, is_ignored: bool, folder: &RepoPath, found: &mut Found) -> bool {
        let room = if is_ignored { &self.ignored_room } else { &self.untracked_room };
        if room.take(1) {
            return true;
        }
        if !is_ignored {
            found.over_limit = true;
        } else if found.unlisted.last() != Some(folder) {
            found.unlisted.push(folder.clone());
        }
        false
    }

    fn index(&self) -> &[Indexed] {
        self.baseline.map_or(&[], |baseline| baseline.index.entries())
    }

    fn at(&self, tracked: &[Indexed], path: &RepoPath) -> Range<usize> {
        self.baseline.map_or(NO_ENTRIES, |baseline| range_at(&baseline.index, tracked, path))
    }

    fn inside(&self, tracked: &[Indexed], folder: &RepoPath) -> Range<usize> {
        self.baseline.map_or(NO_ENTRIES, |baseline| range_of(&baseline.index, tracked, folder))
    }
}
