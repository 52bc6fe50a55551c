//! What differs from `HEAD` now. Unsaved work, whose it is, checkpoints and fingerprints all start from this answer.
//!
//! The repository is only read, and none of its hooks, filters or monitors is started. Where only such a program
//! could tell that a file is unchanged, the file counts as modified.

mod baseline;
mod filters;
mod fingerprint;
mod git_files;
pub mod ignores;
mod scan;
mod settings;
mod staged;
mod status;
#[cfg(test)]
mod tests;
mod work_tree;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

pub use fingerprint::{Fingerprint, work_trees};
pub use git_files::GitFiles;
pub use staged::Staged;
pub use status::{Change, Cursor, OnDisk, Status, Usual};
use steering_env::runtime::{Cancel, lock};
use steering_env::watch::journal::{self, Drained, Journal};
use work_tree::WorkTree;

use crate::git;
use crate::kinds::Kinds;
use crate::path::RealPath;

/// The work trees that are kept between answers. More than that are seen only by a session that roams.
const MAX_KEPT: usize = 256;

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

/// The source of statuses. Each is true as of the moment when it was asked for.
#[derive(Clone, Default)]
pub struct Views {
    kept: Arc<Mutex<Kept>>,
    kinds: Arc<Kinds>,
}

#[derive(Default)]
struct Kept {
    journal: Option<Box<dyn Journal>>,
    trees: BTreeMap<RealPath, WorkTree>,
    /// By git directory, for as long as nothing in it is heard to change.
    git_files: BTreeMap<RealPath, Arc<GitFiles>>,
}

impl Views {
    /// Scans for each answer, which suits a process that asks once.
    pub fn scanning() -> Self {
        Self::default()
    }

    /// Scans a work tree once, and then looks only at what the system says has changed. Where it cannot, it scans.
    pub fn watching() -> Self {
        Self::hearing(journal::open())
    }

    pub fn hearing(journal: Option<Box<dyn Journal>>) -> Self {
        let kept = Kept { journal, ..Kept::default() };
        Self { kept: Arc::new(Mutex::new(kept)), kinds: Arc::default() }
    }

    /// The same source, for a config with its own kinds of file.
    pub fn with_kinds(&self, kinds: Arc<Kinds>) -> Self {
        Self { kept: self.kept.clone(), kinds }
    }

    pub fn kinds(&self) -> &Arc<Kinds> {
        &self.kinds
    }

    /// Has the next answers come from a scan, which also finds what no event has told of.
    pub fn distrust_events(&self) {
        let mut kept = lock(&self.kept);
        kept.git_files.clear();
        for tree in kept.trees.values_mut() {
            tree.lose_track();
        }
    }

    /// Has the next answer look at these paths itself, on a system whose events may not tell of every write.
    pub fn suspect(&self, paths: impl Iterator<Item = PathBuf>) {
        if let Some(journal) = &lock(&self.kept).journal {
            paths.for_each(|path| journal.suspect(&path));
        }
    }

    /// The answer is the very same one for as long as the directory is known not to have changed.
    pub fn git_files(&self, git_dir: &RealPath) -> Arc<GitFiles> {
        let mut kept = lock(&self.kept);
        kept.hear_changes();
        if let Some(known) = kept.git_files.get(git_dir).filter(|known| known.is_of(git_dir)) {
            return known.clone();
        }
        let journal = kept.journal.as_deref().filter(|journal| journal.hears(git_dir));
        let files = Arc::new(GitFiles::list(git_dir, journal));
        if journal.is_some() {
            kept.git_files.insert(git_dir.clone(), files.clone());
        }
        files
    }

    /// `root` is the top of a work tree, or a folder with no `.git`.
    pub fn status(&self, root: &RealPath, cancel: &Cancel) -> Result<Arc<Status>, Error> {
        let mut kept = lock(&self.kept);
        kept.hear_changes();
        // Taken out meanwhile, so that an error or a panic leaves nothing half updated.
        let known = kept.trees.remove(root);
        let tree = WorkTree::refreshed(known, root, &self.kinds, kept.journal.as_deref(), cancel)?;
        if cancel.is_cancelled() {
            return Err(Error::Aborted);
        }
        let status = tree.status();
        if kept.trees.len() >= MAX_KEPT {
            kept.trees.clear();
            kept.git_files.clear();
        }
        kept.trees.insert(root.clone(), tree);
        Ok(status)
    }

    /// `top` first, then the repositories inside it and its linked work trees. One of those that cannot be read has
    /// no changes, and says why in its `gap`.
    pub fn project_around(&self, top: Arc<Status>, cancel: &Cancel) -> Result<Vec<Arc<Status>>, Error> {
        let mut roots = Vec::new();
        if let Some(repository) = top.repository() {
            roots.extend(repository.location().linked_work_trees().into_iter().filter_map(|linked| linked.work_tree));
        }
        roots.extend(top.nested.iter().map(|path| top.root.at(path)));
        let mut seen = BTreeSet::from([top.root.clone()]);
        let mut statuses = vec![top];
        while let Some(root) = roots.pop() {
            if !seen.insert(root.clone()) {
                continue;
            }
            let status = match self.status(&root, cancel) {
                Ok(status) => status,
                Err(Error::Aborted) => return Err(Error::Aborted),
                Err(error) => {
                    Arc::new(Status { gap: Some(error.to_string()), ..Status::empty(&root, &self.kinds, None) })
                }
            };
            roots.extend(status.nested.iter().map(|path| root.at(path)));
            statuses.push(status);
        }
        Ok(statuses)
    }
}

impl Kept {
    fn hear_changes(&mut self) {
        let drained = self.journal.as_deref().and_then(Journal::drain);
        if drained.is_none() {
            self.journal = None;
        }
        self.git_files.retain(|git_dir, _| match &drained {
            Some(Drained::Paths(paths)) => !paths.iter().any(|path| path.starts_with(git_dir)),
            Some(Drained::Lost) | None => false,
        });
        for tree in self.trees.values_mut() {
            match &drained {
                Some(Drained::Paths(paths)) => tree.hear(paths),
                Some(Drained::Lost) | None => tree.lose_track(),
            }
        }
    }
}
