//! What differs from `HEAD` in one work tree, at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::glob::pattern::Case;
use serde::{Deserialize, Serialize};

use super::baseline::Baseline;
use super::ignores::Ignores;
use super::staged::Staged;
use crate::git::{Location, Repository};
use crate::kinds::{Kind, Kinds};
use crate::path::{RealPath, RepoPath};
use crate::stamp::{FileKind, Owner, Stamp};

/// One work tree, or a project that is no repository.
#[derive(Clone)]
pub struct Status {
    pub root: RealPath,
    pub is_repository: bool,
    pub head: Option<ObjectId>,
    pub changes: BTreeMap<RepoPath, Change>,
    /// What does not differ for git, but would not be the same after a checkout: a folder with nothing tracked in it, a
    /// file with a filter, and whatever has its own mode, owner or hard links.
    pub unusual: BTreeMap<RepoPath, Stamp>,
    /// Submodules that are checked out, and repositories that are not tracked. Each has a status of its own.
    pub nested: BTreeSet<RepoPath>,
    /// Folders with more ignored files than a scan looks at. `changes` lacks those.
    pub unlisted: BTreeSet<RepoPath>,
    /// Why `changes` may lack anything else.
    pub gap: Option<String>,
    /// Whether the gap is that there are too many files.
    pub over_limit: bool,
    pub kinds: Arc<Kinds>,
    pub(super) baseline: Option<Arc<Baseline>>,
    /// Stands for the scan that this status has grown from.
    pub(super) scan: Arc<()>,
    /// The paths that have been looked at again since that scan, in order.
    pub(super) revisited: Vec<RepoPath>,
}

/// A point in the life of a work tree's status.
#[derive(Clone)]
pub struct Cursor {
    scan: Arc<()>,
    revisited: usize,
}

/// The mode of a file and the owner that a checkout gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usual {
    pub mode: u32,
    pub owner: Owner,
}

impl Usual {
    /// A folder or a program may be entered or run by whoever may read it.
    pub fn mode_for(self, is_executable: bool) -> u32 {
        if is_executable && cfg!(unix) { self.mode | (self.mode & 0o444) >> 2 } else { self.mode }
    }

    pub(super) fn fits(self, stamp: &Stamp) -> bool {
        let has_usual_mode = stamp.kind == FileKind::Link || stamp.mode == self.mode_for(stamp.mode & 0o100 != 0);
        has_usual_mode && stamp.owner == self.owner && !stamp.is_hard_linked()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    pub disk: OnDisk,
    pub staged: Option<Staged>,
    /// `Unlisted` for whatever git tracks.
    pub kind: Kind,
    /// `None` if no file or link is there.
    pub stamp: Option<Stamp>,
}

/// The disk against the index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDisk {
    Same,
    Modified,
    Deleted,
    Untracked,
    /// Ignored, and not output.
    Ignored,
}

impl Status {
    pub(super) fn empty(root: &RealPath, kinds: &Arc<Kinds>, baseline: Option<Arc<Baseline>>) -> Self {
        Self {
            root: root.clone(),
            is_repository: baseline.is_some(),
            head: baseline.as_ref().and_then(|baseline| baseline.head),
            changes: BTreeMap::new(),
            unusual: BTreeMap::new(),
            nested: BTreeSet::new(),
            unlisted: BTreeSet::new(),
            gap: None,
            over_limit: false,
            kinds: kinds.clone(),
            baseline,
            scan: Arc::default(),
            revisited: Vec::new(),
        }
    }

    /// For a work tree that could not be scanned.
    pub fn unknown(root: &RealPath) -> Self {
        Self { gap: Some(format!("{} was not scanned", root.display())), ..Self::empty(root, &Arc::default(), None) }
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { scan: self.scan.clone(), revisited: self.revisited.len() }
    }

    /// The paths at or below which it may differ from what it was at `cursor`. `None` if it may differ anywhere.
    pub fn changed_since(&self, cursor: &Cursor) -> Option<&[RepoPath]> {
        self.revisited.get(cursor.revisited..).filter(|_| Arc::ptr_eq(&self.scan, &cursor.scan))
    }

    /// The index, with the stamp of its file.
    pub fn index(&self) -> Option<(&gix::index::State, Option<Stamp>)> {
        self.baseline.as_deref().map(|baseline| (&**baseline.index, baseline.index_stamp))
    }

    pub fn usual(&self) -> Usual {
        self.baseline.as_ref().map(|baseline| baseline.settings.usual).unwrap_or_default()
    }

    /// Whether the file may hold more than its blob, since a filter comes between them.
    pub fn is_filtered(&self, path: &BStr) -> bool {
        self.baseline.as_ref().is_some_and(|baseline| baseline.is_filtered(path))
    }

    pub fn repository(&self) -> Option<Repository> {
        Some(self.baseline.as_ref()?.repository())
    }

    pub fn location(&self) -> Option<&Location> {
        Some(&self.baseline.as_ref()?.location)
    }

    /// The id that `git add` would give the file now, if it has no filter.
    pub fn blob_id(&self, path: &BStr) -> Option<ObjectId> {
        let path = RepoPath::new(path);
        self.baseline.as_ref()?.blob_id(&self.root, &path, &Stamp::at(&self.root.at(&path))?)
    }

    /// The patterns that hold in the whole repository, without those of `.gitignore` files.
    pub fn ignores(&self) -> Option<(Ignores, Case)> {
        let settings = &self.baseline.as_ref()?.settings;
        Some((settings.ignores.clone(), settings.case))
    }

    /// The id of the file in the index.
    pub fn indexed(&self, path: &BStr) -> Option<ObjectId> {
        Some(self.baseline.as_ref()?.index.entry_by_path(path)?.id)
    }

    /// Whether the index has a file at `path`.
    pub fn tracks(&self, path: &BStr) -> bool {
        self.indexed(path).is_some()
    }

    /// The changes below `folder`.
    pub fn changes_in<'s>(&'s self, folder: &RepoPath) -> impl Iterator<Item = (&'s RepoPath, &'s Change)> + use<'s> {
        self.changes.range(folder.below())
    }

    /// Whether a file at `path` would be no part of the project: it is git's own, or ignored and not tracked.
    pub fn passes_over(&self, path: &RepoPath, is_folder: bool) -> bool {
        let Some((mut ignores, case)) = self.ignores() else {
            return self.kinds.is_in_output(&self.root.text(), &(path.text() + "/"));
        };
        let mut folder = RepoPath::default();
        for name in path.names() {
            ignores = ignores.with_those_in(&self.root, &folder);
            let entry = folder.child(name);
            if name == b".git" || ignores.matches(&entry, is_folder || entry != *path, case) {
                return !self.tracks(path);
            }
            folder = entry;
        }
        false
    }

    /// Whether the scan may have missed what is at `path`.
    pub fn is_partial_at(&self, path: &BStr) -> bool {
        self.gap.is_some() || folders_above(path).any(|folder| self.unlisted.contains(folder))
    }

    pub fn is_in_nested(&self, path: &BStr) -> bool {
        folders_above(path).any(|folder| self.nested.contains(folder))
    }
}

/// From the top, which is empty.
fn folders_above(path: &BStr) -> impl Iterator<Item = &BStr> {
    [0].into_iter().chain(path.find_iter("/")).map(|end| &path[..end])
}
