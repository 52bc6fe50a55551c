//! The content of a project's files that are not ignored, said briefly: each work tree's commit, and what differs from it.
//!
//! Files go by the ids that git would give them, so a commit changes the wording and not the meaning.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use steering_env::runtime::Cancel;

use super::baseline::hash_file;
use super::{OnDisk, Status, Views};
use crate::git::Repository;
use crate::path::{RealPath, RepoPath};
use crate::stamp::Stamp;

/// A fingerprint is stored in the session, so it has to stay small.
const MAX_FILES: usize = 5_000;
/// A larger file goes by its size and time.
const MAX_HASHED_BYTES: u64 = 32 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fingerprint {
    pub root: String,
    /// By their paths from the root, whose own is empty.
    trees: BTreeMap<String, Tree>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Tree {
    head: Option<String>,
    /// `None` for a file that is not there.
    files: BTreeMap<String, Option<String>>,
}

/// The project's work tree, and the repositories in it that are not ignored.
pub fn work_trees(views: &Views, root: &RealPath, cancel: &Cancel) -> Result<BTreeMap<String, Arc<Status>>, String> {
    let mut found = BTreeMap::new();
    let mut waiting = vec![root.clone()];
    while let Some(folder) = waiting.pop() {
        let status = views.status(&folder, cancel).map_err(|error| error.to_string())?;
        let nested = status.nested.iter().filter(|path| !status.passes_over(path, true));
        waiting.extend(nested.map(|path| folder.at(path)));
        found.insert(root.relative(&folder).unwrap_or_default().to_string(), status);
    }
    Ok(found)
}

fn id_of(status: &Status, path: &RepoPath, stamp: &Stamp) -> String {
    let id = match &status.baseline {
        _ if stamp.size > MAX_HASHED_BYTES => None,
        Some(baseline) => baseline.blob_id(&status.root, path, stamp),
        None => hash_file(&status.root.at(path), stamp, gix::hash::Kind::Sha1, |_, _| false),
    };
    id.map_or_else(|| format!("{}@{}", stamp.size, stamp.modified), |id| id.to_string())
}

impl Tree {
    fn of(status: &Status, cancel: &Cancel) -> Result<Self, String> {
        if status.over_limit || status.changes.len() > MAX_FILES {
            return Err(format!(
                "{} has more than {MAX_FILES} files that are neither committed nor ignored",
                status.root.display()
            ));
        }
        let mut tree = Self { head: status.head.map(|head| head.to_string()), files: BTreeMap::new() };
        for (path, change) in status.changes.iter().filter(|(_, change)| change.disk != OnDisk::Ignored) {
            if cancel.is_cancelled() {
                return Err(super::Error::Aborted.to_string());
            }
            tree.files.insert(path.to_string(), change.stamp.map(|stamp| id_of(status, path, &stamp)));
        }
        Ok(tree)
    }

    fn head(&self) -> Option<ObjectId> {
        self.head.as_ref()?.parse().ok()
    }

    /// The id of a file, or `None` if it is not there.
    fn content(&self, path: &str, repository: Option<&Repository>) -> Option<String> {
        if let Some(unsaved) = self.files.get(path) {
            return unsaved.clone();
        }
        let committed = repository?.entry_at(self.head()?, path.into()).ok()??;
        Some(committed.id.to_string())
    }

    /// The paths whose content differs in `new`, which is that of `status`.
    fn changed_in(&self, new: &Self, status: &Status) -> Result<BTreeSet<String>, String> {
        let repository = status.repository();
        let repository = repository.as_ref();
        let mut paths: BTreeSet<String> = self.files.keys().chain(new.files.keys()).cloned().collect();
        if self.head() != new.head() {
            let repository = repository.ok_or("the repository is gone")?;
            let differences = repository.differences(self.head(), new.head()).map_err(|error| error.to_string())?;
            // A submodule has a tree of its own here.
            paths.extend(differences.keys().filter(|path| !status.nested.contains(*path)).map(ToString::to_string));
        }
        paths.retain(|path| self.content(path, repository) != new.content(path, repository));
        Ok(paths)
    }
}

impl Fingerprint {
    /// The error says why there can be none.
    pub fn take(views: &Views, root: &RealPath, cancel: &Cancel) -> Result<Self, String> {
        let mut trees = BTreeMap::new();
        for (name, status) in work_trees(views, root, cancel)? {
            trees.insert(name, Tree::of(&status, cancel)?);
        }
        Ok(Self { root: root.to_string_lossy().into_owned(), trees })
    }

    /// The same, but with the files that are not tracked as they are now.
    pub fn with_untracked_now(mut self, views: &Views, cancel: &Cancel) -> Result<Self, String> {
        for (name, status) in work_trees(views, &RealPath::from_resolved(&self.root), cancel)? {
            let mut now = Tree::of(&status, cancel)?;
            let Some(tree) = self.trees.get_mut(&name) else { continue };
            let is_untracked_file = |path: &str, id: &Option<String>| id.is_some() && !status.tracks(path.into());
            tree.files.retain(|path, id| !is_untracked_file(path, id));
            now.files.retain(|path, id| is_untracked_file(path, id));
            tree.files.extend(now.files);
        }
        Ok(self)
    }

    /// The files whose content is not what it was.
    pub fn changed_files(&self, views: &Views, cancel: &Cancel) -> Result<Vec<RealPath>, String> {
        let root = RealPath::from_resolved(&self.root);
        let statuses = work_trees(views, &root, cancel)?;
        let gone = self.trees.keys().filter(|name| !statuses.contains_key(*name));
        let mut changed: Vec<_> = gone.map(|name| root.at(&RepoPath::new(name))).collect();
        let empty = Tree::default();
        for (name, status) in &statuses {
            let before = self.trees.get(name).unwrap_or(&empty);
            for path in before.changed_in(&Tree::of(status, cancel)?, status)? {
                changed.push(status.root.at(&RepoPath::new(path)));
            }
        }
        Ok(changed)
    }
}
