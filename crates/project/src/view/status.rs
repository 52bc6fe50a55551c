//! What differs from `HEAD` in one work tree, at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::glob::pattern::Case;

use super::baseline::Baseline;
use super::ignores::Ignores;
use super::staged::Staged;
use crate::git::Repository;
use crate::kinds::{Kind, Kinds};
use crate::path::{RealPath, RepoPath};
use crate::stamp::Stamp;

/// One work tree, or a project that is no repository.
#[derive(Clone)]
pub struct Status {
    pub root: RealPath,
    pub is_repository: bool,
    pub head: Option<ObjectId>,
    pub changes: BTreeMap<RepoPath, Change>,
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
            nested: BTreeSet::new(),
            unlisted: BTreeSet::new(),
            gap: None,
            over_limit: false,
            kinds: kinds.clone(),
            baseline,
        }
    }

    pub fn repository(&self) -> Option<Repository> {
        Some(self.baseline.as_ref()?.repository())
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
