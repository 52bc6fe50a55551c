//! A work tree's files as the commands so far have left them: in `HEAD`, in the index and on the disk.

use crate::disk::{Content, Disk, EntryKind as DiskKind, Flow, Stop, below, join, names};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Flags;
use gix::objs::tree::EntryKind;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use steering_project::RepoPath;
use steering_project::git::{Location, Repository, TreeFile};
use steering_project::view::{OnDisk, Staged, Status};

/// What one path holds in each of git's three places.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Versions {
    pub head: Option<Content>,
    pub index: Option<Content>,
    pub disk: Option<Content>,
    /// In `HEAD` before the call.
    pub first_head: Option<Content>,
    /// On the disk before the call.
    pub first_disk: Option<Content>,
    pub is_assumed_unchanged: bool,
    pub skips_work_tree: bool,
    /// From `git add -N`.
    pub is_only_intended: bool,
}

pub(crate) type Files = Vec<(RepoPath, Versions)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Commit {
    /// What a branch is at before its first commit.
    Unborn,
    Stored(ObjectId),
    /// One of those that the call has made, by its place among them.
    New(usize),
    /// It is not fetched yet, or cannot be told. It holds no work, and is taken to have the files that are there.
    Unknown,
}

/// The files of a commit: those of a stored one, with the changes of the call.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Snapshot {
    stored: Option<ObjectId>,
    changes: Rc<BTreeMap<RepoPath, Option<Content>>>,
}

/// Where a command takes files from.
#[derive(Clone, PartialEq)]
pub(super) enum Source {
    Index,
    Head,
    Commit(Snapshot),
}

#[derive(Clone)]
pub(crate) struct WorkTree {
    pub repository: Rc<Repository>,
    pub root: String,
    /// `None` until a command needs the files.
    pub scan: Option<Rc<Scan>>,
    /// Any other path is in all three places as it was in `HEAD` before the call.
    files: Rc<BTreeMap<RepoPath, Versions>>,
    /// What the `head` of each path is taken from.
    pub head: Option<Snapshot>,
    /// What the next commit takes up, after `git merge --squash` or `--no-commit`.
    pub merging: Vec<Commit>,
    /// The merge or the rebase that was under way before the call is over.
    pub has_ended_operation: bool,
}

/// The work tree before the call.
pub(crate) struct Scan {
    pub status: Arc<Status>,
    pub index: gix::worktree::Index,
    head_tree: ObjectId,
}

impl Versions {
    pub fn unchanged(content: Option<Content>) -> Self {
        Self {
            head: content,
            index: content,
            disk: content,
            first_head: content,
            first_disk: content,
            ..Self::default()
        }
    }

    pub fn is_tracked(&self) -> bool {
        self.index.is_some() || self.head.is_some()
    }

    pub fn is_submodule(&self) -> bool {
        matches!(self.index, Some(Content::Object(file)) if file.kind == EntryKind::Commit)
    }

    pub fn is_changed(&self) -> bool {
        self.index != self.head || self.disk != self.index
    }

    /// What git takes to be on the disk. It does not look at a file that the index tells it to pass over.
    pub fn seen(&self) -> Option<Content> {
        if self.is_assumed_unchanged || self.skips_work_tree { self.index } else { self.disk }
    }

    pub fn set_all(&mut self, content: Option<Content>) {
        self.head = content;
        self.disk = content;
        self.stage(content);
    }

    pub fn stage(&mut self, content: Option<Content>) {
        self.index = content;
        self.is_only_intended = false;
        self.is_assumed_unchanged &= content.is_some();
        self.skips_work_tree &= content.is_some();
    }
}

impl Snapshot {
    pub fn of(commit_or_tree: ObjectId) -> Self {
        Self { stored: Some(commit_or_tree), changes: Rc::default() }
    }
}

impl PartialEq for WorkTree {
    fn eq(&self, other: &Self) -> bool {
        self.has_ended_operation == other.has_ended_operation
            && self.merging == other.merging
            && self.files == other.files
    }
}

impl WorkTree {
    pub fn new(repository: Rc<Repository>) -> Self {
        Self {
            root: repository.work_tree().unwrap_or(&repository.location().git_dir).text(),
            head: Some(repository.commit("HEAD").map(Snapshot::of).unwrap_or_default()),
            repository,
            scan: None,
            files: Rc::default(),
            merging: Vec::new(),
            has_ended_operation: false,
        }
    }

    /// Brings the files up to date with the overlay, and with the commit that the head is at, if that is known.
    pub fn update(&mut self, disk: &Disk, head: Option<Snapshot>) -> Flow {
        if self.scan.is_none() {
            self.load(disk)?;
        }
        self.follow_overlay(disk)?;
        if let Some(snapshot) = head.filter(|head| self.head.as_ref() != Some(head)) {
            for (path, versions, wanted) in self.against(&Source::Commit(snapshot.clone()))? {
                self.set(path, Versions { head: wanted, ..versions });
            }
            self.head = Some(snapshot);
        }
        Ok(())
    }

    fn load(&mut self, disk: &Disk) -> Flow {
        let Some(root) = self.repository.work_tree() else { return Ok(()) };
        let git_dir = &self.repository.location().git_dir;
        if Location::at(root)?.is_none_or(|own| own.git_dir != *git_dir) {
            return Err(Stop::Git(format!("{} is not the `.git` of {}", git_dir.display(), root.display())));
        }
        let status = disk.status(&self.root)?;
        let head_tree = self.repository.head_tree()?;
        self.scan = Some(Rc::new(Scan { status: status.clone(), index: self.repository.index()?, head_tree }));
        for (path, change) in &status.changes {
            let mut versions = self.versions(path.as_bstr());
            if change.staged.is_some() || versions.is_only_intended {
                versions.head = self.stored(head_tree, path.as_bstr())?;
            }
            if change.staged == Some(Staged::Conflicted) {
                versions.index = Some(Content::Conflicted);
            }
            versions.disk = match change.disk {
                OnDisk::Same if versions.index != Some(Content::Conflicted) => versions.index,
                OnDisk::Deleted => None,
                _ => Some(Content::OnDisk(disk.intern(&self.path_of(path.as_bstr())))),
            };
            self.set(path.clone(), Versions { first_head: versions.head, first_disk: versions.disk, ..versions });
        }
        Ok(())
    }

    fn follow_overlay(&mut self, disk: &Disk) -> Flow {
        let Some(scan) = self.scan.clone() else { return Ok(()) };
        let mut paths = BTreeSet::new();
        for (relative, _) in disk.overlay.inside(&self.root) {
            let changed = RepoPath::from_text(relative);
            if below(".git", relative).is_some() || scan.status.is_in_nested(changed.as_bstr()) {
                continue;
            }
            let indexed = scan.index.prefixed_entries(with_slash(changed.as_bstr()).as_bstr()).unwrap_or_default();
            paths.extend(indexed.iter().map(|entry| RepoPath::new(entry.path(&scan.index))));
            paths.extend(self.changed_inside(changed.as_bstr()).map(RepoPath::new));
            paths.extend(files_below(disk, &self.root, relative)?.iter().map(|file| RepoPath::from_text(file)));
            paths.insert(changed);
        }
        disk.spend(paths.len())?;
        for path in paths {
            let versions = self.versions(path.as_bstr());
            let content = disk.content(&self.path_of(path.as_bstr())).map(|content| self.as_git_knows(content, disk));
            if content != versions.disk && !versions.is_submodule() {
                self.set(path, Versions { disk: content, ..versions });
            }
        }
        Ok(())
    }

    /// A copy of a file that was unchanged is the object that git has for it.
    fn as_git_knows(&mut self, content: Content, disk: &Disk) -> Content {
        let Content::OnDisk(original) = content else { return content };
        let Some(path) = self.relative(&disk.text(original)) else { return content };
        let versions = self.versions(path.as_bstr());
        let Some(first) = versions.first_disk else { return content };
        // Now that the original is among the files, its object is seen to be committed.
        self.set(path, versions);
        first
    }

    pub fn path_of(&self, relative: &BStr) -> String {
        if relative.is_empty() { self.root.clone() } else { join(&self.root, &names::text_of_bytes(relative)) }
    }

    /// git's name for a real path.
    pub fn relative(&self, path: &str) -> Option<RepoPath> {
        below(&self.root, path).map(RepoPath::from_text)
    }

    pub fn stored(&self, commit_or_tree: ObjectId, path: &BStr) -> Flow<Option<Content>> {
        let entry = self.repository.entry_at(commit_or_tree, path)?;
        Ok(entry.filter(|entry| entry.kind != EntryKind::Tree).map(Content::Object))
    }

    /// Whether the path differs from `HEAD`, or once did.
    pub fn knows(&self, path: &BStr) -> bool {
        self.files.contains_key(path)
    }

    pub fn versions(&self, path: &BStr) -> Versions {
        if let Some(known) = self.files.get(path) {
            return *known;
        }
        let Some(entry) = self.scan.as_ref().and_then(|scan| scan.index.entry_by_path(path)) else {
            return Versions::default();
        };
        let file = entry.mode.to_tree_entry_mode().map(|mode| TreeFile { id: entry.id, kind: mode.kind() });
        Versions {
            is_assumed_unchanged: entry.flags.contains(Flags::ASSUME_VALID),
            skips_work_tree: entry.flags.contains(Flags::SKIP_WORKTREE),
            is_only_intended: entry.flags.contains(Flags::INTENT_TO_ADD),
            ..Versions::unchanged(file.map(Content::Object))
        }
    }

    pub(super) fn set(&mut self, path: RepoPath, versions: Versions) {
        if self.files.get(&path) != Some(&versions) {
            Rc::make_mut(&mut self.files).insert(path, versions);
        }
    }

    /// The paths that differ from `HEAD`, or once did.
    pub fn known(&self) -> impl Iterator<Item = (&BStr, &Versions)> {
        self.files.iter().map(|(path, versions)| (path.as_bstr(), versions))
    }

    /// Those of them that `accepts` takes.
    pub(super) fn changed(&self, mut accepts: impl FnMut(&BStr, &Versions) -> bool) -> Files {
        let accepted = self.known().filter(|(path, versions)| accepts(path, versions));
        accepted.map(|(path, versions)| (RepoPath::new(path), *versions)).collect()
    }

    /// Those of them below a folder.
    pub fn changed_inside(&self, folder: &BStr) -> impl Iterator<Item = &BStr> {
        self.files.range::<RepoPath, _>(RepoPath::new(folder).below()).map(|(path, _)| path.as_bstr())
    }

    /// The paths in the index that `accepts` takes. Before a scan only their names are right.
    pub(super) fn tracked(&self, accepts: impl Fn(&BStr) -> bool) -> Flow<Files> {
        let index = self.repository.index()?;
        let paths = index.entries().iter().map(|entry| entry.path(&index));
        let unchanged = paths.filter(|path| accepts(path) && !self.knows(path));
        let mut files: Files = unchanged.map(|path| (RepoPath::new(path), self.versions(path))).collect();
        files.extend(self.changed(|path, versions| versions.index.is_some() && accepts(path)));
        Ok(files)
    }

    /// Every path where one of the three places may differ from `source`, with what `source` has there.
    pub(super) fn against(&self, source: &Source) -> Flow<Vec<(RepoPath, Versions, Option<Content>)>> {
        let mut differences = match source {
            Source::Commit(snapshot) => self.since_first_head(snapshot)?,
            Source::Index | Source::Head => BTreeMap::new(),
        };
        let mut found = Vec::new();
        for (path, versions) in self.known() {
            let wanted = match source {
                Source::Index => versions.index,
                Source::Head => versions.head,
                Source::Commit(_) => differences.remove(path).unwrap_or(versions.first_head),
            };
            found.push((RepoPath::new(path), *versions, wanted));
        }
        for (path, wanted) in differences {
            let versions = self.versions(path.as_bstr());
            found.push((path, versions, wanted));
        }
        Ok(found)
    }

    /// What `new` has at each path where it differs from `old`.
    pub(super) fn differences(&self, old: &Snapshot, new: &Snapshot) -> Flow<Vec<(RepoPath, Option<Content>)>> {
        let old = self.since_first_head(old)?;
        let new = self.since_first_head(new)?;
        let mut found = Vec::new();
        for path in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let first = self.versions(path.as_bstr()).first_head;
            let wanted = new.get(path).copied().unwrap_or(first);
            if old.get(path).copied().unwrap_or(first) != wanted {
                found.push((path.clone(), wanted));
            }
        }
        Ok(found)
    }

    fn since_first_head(&self, snapshot: &Snapshot) -> Flow<BTreeMap<RepoPath, Option<Content>>> {
        let Some(scan) = &self.scan else { return Ok(BTreeMap::new()) };
        let mut found = BTreeMap::new();
        for (path, sides) in self.repository.differences(Some(scan.head_tree), snapshot.stored)? {
            // A submodule's files belong to a work tree of its own.
            if sides.iter().flatten().all(|side| side.kind != EntryKind::Commit) {
                found.insert(path, sides[1].map(Content::Object));
            }
        }
        found.extend(snapshot.changes.iter().map(|(path, content)| (path.clone(), *content)));
        Ok(found)
    }

    /// The commit that has each path's `head`.
    pub(super) fn snapshot_of_head(&self) -> Snapshot {
        let changed = self.known().filter(|(_, versions)| versions.head != versions.first_head);
        Snapshot {
            stored: self.scan.as_ref().map(|scan| scan.head_tree),
            changes: Rc::new(changed.map(|(path, versions)| (RepoPath::new(path), versions.head)).collect()),
        }
    }
}

/// The files below a folder, from `root`. Output and other repositories are passed over.
fn files_below(disk: &Disk, root: &str, folder: &str) -> Flow<Vec<String>> {
    let mut files = Vec::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(folder) = pending.pop() {
        let path = join(root, &folder);
        if disk.kind(&path) != Some(DiskKind::Directory) || disk.kinds().can_pass_over(&path) {
            continue;
        }
        let entries = disk.entries(&path)?;
        disk.spend(entries.len())?;
        if entries.iter().any(|entry| &*entry.name == ".git") {
            continue;
        }
        for entry in entries.iter() {
            let found = if entry.kind == DiskKind::Directory { &mut pending } else { &mut files };
            found.push(join(&folder, &entry.name));
        }
    }
    Ok(files)
}

pub(crate) fn bytes_of(text: &str) -> BString {
    names::path_of(text).as_os_str().as_encoded_bytes().into()
}

/// What the paths in a folder start with.
pub(super) fn with_slash(folder: &BStr) -> BString {
    if folder.is_empty() { BString::default() } else { [folder.as_bytes(), b"/"].concat().into() }
}
