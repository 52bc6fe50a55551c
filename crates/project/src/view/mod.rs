//! What differs from `HEAD` now. Unsaved work, whose it is, checkpoints and fingerprints all start from this answer.
//!
//! The repository is only read, and none of its hooks, filters or monitors is started. Where only such a program
//! could tell that a file is unchanged, the file counts as modified.

mod baseline;
mod fingerprint;
pub mod ignores;
mod staged;
mod stamp;
#[cfg(test)]
mod tests;
mod walk;
mod work_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use baseline::Baseline;
pub use fingerprint::{Fingerprint, work_trees};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::glob::pattern::Case;
use ignores::Ignores;
pub use stamp::{FileKind, Stamp};
use steering_env::runtime::{Cancel, lock};
use steering_env::watch::{Drained, Journal};
use work_tree::WorkTree;

use crate::git::{self, Location, Overrides, Repository};
use crate::kinds::{Kind, Kinds};
use crate::names;

/// The work trees that are kept between answers. More than that are seen only by a session that roams.
const MAX_KEPT: usize = 256;

/// One work tree, or a project that is no repository. Paths are relative to `root`, with `/` between names.
#[derive(Clone)]
pub struct Status {
    pub root: PathBuf,
    pub is_repository: bool,
    pub head: Option<ObjectId>,
    pub changes: BTreeMap<BString, Change>,
    /// Submodules that are checked out, and repositories that are not tracked. Each has a status of its own.
    pub nested: BTreeSet<BString>,
    /// Folders with more ignored files than a scan looks at. `changes` lacks those.
    pub unlisted: BTreeSet<BString>,
    /// Why `changes` may lack anything else.
    pub gap: Option<String>,
    /// Whether the gap is that there are too many files.
    pub over_limit: bool,
    pub kinds: Arc<Kinds>,
    baseline: Option<Arc<Baseline>>,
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

/// The index against `HEAD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staged {
    Added(ObjectId),
    Modified(ObjectId),
    Deleted,
    Conflicted,
}

#[derive(Debug)]
pub enum Error {
    Aborted,
    Git(git::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Aborted => write!(out, "the call was aborted"),
            Self::Git(error) => error.fmt(out),
        }
    }
}

impl std::error::Error for Error {}

impl From<git::Error> for Error {
    fn from(error: git::Error) -> Self {
        Self::Git(error)
    }
}

impl Status {
    pub fn path_of(&self, relative: &BStr) -> PathBuf {
        join(&self.root, relative)
    }

    pub fn repository(&self) -> Option<Repository> {
        Some(self.baseline.as_ref()?.repository())
    }

    /// The id that `git add` would give the file now, if it has no filter.
    pub fn blob_id(&self, relative: &BStr) -> Option<ObjectId> {
        self.baseline.as_ref()?.blob_id(&self.root, relative, &Stamp::at(&self.path_of(relative))?)
    }

    /// The patterns that hold in the whole repository, without those of `.gitignore` files.
    pub fn ignores(&self) -> Option<(Ignores, Case)> {
        let settings = &self.baseline.as_ref()?.settings;
        Some((settings.ignores.clone(), settings.case))
    }

    /// The id of the file in the index.
    pub fn indexed(&self, relative: &BStr) -> Option<ObjectId> {
        Some(self.baseline.as_ref()?.index.entry_by_path(relative)?.id)
    }

    /// Whether a file at `relative` would be no part of the project: it is git's own, or ignored and not tracked.
    pub fn passes_over(&self, relative: &BStr, is_folder: bool) -> bool {
        let Some((mut ignores, case)) = self.ignores() else {
            let inside = names::text_of_bytes(relative) + "/";
            return self.kinds.is_in_output(&names::text_of(self.root.as_os_str()), &inside);
        };
        let mut start = 0;
        for end in relative.find_iter("/").chain([relative.len()]) {
            let folder = &relative[..start];
            ignores = ignores.with(&self.path_of(folder).join(".gitignore"), folder);
            if &relative[start..end] == ".git"
                || ignores.matches(&relative[..end], is_folder || end < relative.len(), case)
            {
                return !self.tracks(relative);
            }
            start = end + 1;
        }
        false
    }

    /// Whether the scan may have missed what is at `relative`.
    pub fn is_partial_at(&self, relative: &BStr) -> bool {
        self.gap.is_some() || folders_above(relative).any(|folder| self.unlisted.contains(folder))
    }

    pub fn is_in_nested(&self, relative: &BStr) -> bool {
        folders_above(relative).any(|folder| self.nested.contains(folder))
    }

    /// Whether the index has a file at `relative`.
    pub fn tracks(&self, relative: &BStr) -> bool {
        self.indexed(relative).is_some()
    }
}

/// From the top, which is empty.
fn folders_above(relative: &BStr) -> impl Iterator<Item = &BStr> {
    [0].into_iter().chain(relative.find_iter("/")).map(|end| &relative[..end])
}

fn join(root: &Path, relative: &[u8]) -> PathBuf {
    let mut path = root.to_owned();
    path.extend(relative.split_str("/").filter(|name| !name.is_empty()).map(ByteSlice::to_os_str_lossy));
    path
}

/// `path` as a status names it, if it is `root` or inside it.
pub fn relative_to(root: &Path, path: &Path) -> Option<BString> {
    let names: Vec<&[u8]> = path.strip_prefix(root).ok()?.iter().map(|name| name.as_encoded_bytes()).collect();
    Some(names.join(&b'/').into())
}

/// The enclosing work tree, or else `cwd`, as a real path.
pub fn project_of(cwd: &Path) -> PathBuf {
    let location = Location::find(cwd, &Overrides::default()).ok().flatten();
    real_path(&location.and_then(|location| location.work_tree).unwrap_or_else(|| cwd.to_owned()))
}

/// With links resolved as far as the path exists.
pub fn real_path(path: &Path) -> PathBuf {
    let resolved = |start: &Path| {
        let mut real = dunce::canonicalize(start).ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    };
    path.ancestors().find_map(resolved).unwrap_or_else(|| path.to_owned())
}

/// The source of statuses. Each is true as of the moment when it was asked for.
#[derive(Clone, Default)]
pub struct Views {
    kept: Arc<Mutex<Kept>>,
    kinds: Arc<Kinds>,
}

#[derive(Default)]
struct Kept {
    journal: Option<Journal>,
    trees: BTreeMap<PathBuf, WorkTree>,
    /// Set if no other files are looked at.
    only: Option<Vec<PathBuf>>,
}

impl Views {
    /// Scans for each answer, which suits a process that asks once.
    pub fn scanning() -> Self {
        Self::default()
    }

    /// Scans a work tree once, and then looks only at what the system says has changed. Where it cannot, it scans.
    pub fn watching() -> Self {
        Self::default().keeping(Kept { journal: Journal::open(), ..Kept::default() })
    }

    fn keeping(&self, kept: Kept) -> Self {
        Self { kept: Arc::new(Mutex::new(kept)), kinds: self.kinds.clone() }
    }

    /// The same source, for a config with its own kinds of file.
    pub fn with_kinds(&self, kinds: Arc<Kinds>) -> Self {
        Self { kept: self.kept.clone(), kinds }
    }

    pub fn kinds(&self) -> &Arc<Kinds> {
        &self.kinds
    }

    /// Statuses that tell only of some files, which spares most of a scan. `None` where a watcher spares it already.
    pub fn narrowed_to(&self, files: impl Iterator<Item = PathBuf>) -> Option<Self> {
        let scans = lock(&self.kept).journal.is_none();
        scans.then(|| self.keeping(Kept { only: Some(files.collect()), ..Kept::default() }))
    }

    /// `root` is a real path: the top of a work tree, or a folder with no `.git`.
    pub fn status(&self, root: &Path, cancel: &Cancel) -> Result<Arc<Status>, Error> {
        let mut kept = lock(&self.kept);
        kept.drain();
        // Taken out meanwhile, so that an error or a panic leaves nothing half updated.
        let known = kept.trees.remove(root);
        let tree = match &kept.only {
            Some(files) => WorkTree::of_files(root, &self.kinds, files, cancel)?,
            None => WorkTree::refreshed(known, root, &self.kinds, kept.journal.as_ref(), cancel)?,
        };
        let status = tree.status();
        if kept.trees.len() >= MAX_KEPT {
            kept.trees.clear();
        }
        kept.trees.insert(root.to_owned(), tree);
        Ok(status)
    }

    /// `root` first, then the repositories inside it and its linked work trees. One of those that cannot be read has
    /// no changes, and says why in its `gap`.
    pub fn project(&self, root: &Path, cancel: &Cancel) -> Result<Vec<Arc<Status>>, Error> {
        self.project_around(self.status(root, cancel)?, cancel)
    }

    /// The same, from a status that has just been asked for, which spares a second scan.
    pub fn project_around(&self, top: Arc<Status>, cancel: &Cancel) -> Result<Vec<Arc<Status>>, Error> {
        let mut seen = BTreeSet::from([top.root.clone()]);
        let mut statuses = vec![top];
        let mut roots = Vec::new();
        if let Some(repository) = statuses[0].repository() {
            roots.extend(repository.linked_work_trees()?.into_iter().filter_map(|linked| linked.work_tree));
        }
        let nested = |status: &Status| Vec::from_iter(status.nested.iter().map(|path| join(&status.root, path)));
        roots.extend(nested(&statuses[0]));
        while let Some(root) = roots.pop() {
            if !seen.insert(root.clone()) {
                continue;
            }
            let status = match self.status(&root, cancel) {
                Ok(status) => status,
                Err(Error::Aborted) => return Err(Error::Aborted),
                Err(error) => Arc::new(Status {
                    gap: Some(error.to_string()),
                    ..work_tree::empty_status(&root, &self.kinds, None)
                }),
            };
            roots.extend(nested(&status));
            statuses.push(status);
        }
        Ok(statuses)
    }
}

impl Kept {
    fn drain(&mut self) {
        match self.journal.as_ref().and_then(Journal::drain) {
            Some(Drained::Paths(paths)) => self.trees.values_mut().for_each(|tree| tree.hear(&paths)),
            Some(Drained::Lost) => self.trees.values_mut().for_each(WorkTree::lose_track),
            None => {
                self.journal = None;
                self.trees.values_mut().for_each(WorkTree::lose_track);
            }
        }
    }
}
