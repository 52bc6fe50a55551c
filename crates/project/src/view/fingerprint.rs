//! The content of a project's files that are not ignored, said briefly: each work tree's commit, and what differs from it.
//!
//! Files go by the ids that git would give them, so a commit changes the wording and not the meaning.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::bstr::{BStr, ByteSlice};
use serde::{Deserialize, Serialize};
use steering_env::runtime::Cancel;

use super::baseline::hash_file;
use super::{OnDisk, Stamp, Status, Views, join, relative_to};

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
pub fn work_trees(views: &Views, root: &Path, cancel: &Cancel) -> Result<BTreeMap<String, Arc<Status>>, String> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(folder) = waiting.pop() {
        let status = views.status(&folder, cancel).map_err(|error| error.to_string())?;
        let nested = status.nested.iter().filter(|path| !status.passes_over(path.as_ref(), true));
        waiting.extend(nested.map(|path| status.path_of(path.as_ref())));
        found.insert(relative_to(root, &folder).unwrap_or_default().to_string(), status);
    }
    Ok(found)
}

fn id_of(status: &Status, path: &BStr, stamp: &Stamp) -> String {
    let id = match &status.baseline {
        _ if stamp.size > MAX_HASHED_BYTES => None,
        Some(baseline) => baseline.blob_id(&status.root, path, stamp),
        None => hash_file(&status.path_of(path), stamp, gix::hash::Kind::Sha1, |_, _| false),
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
            tree.files.insert(path.to_string(), change.stamp.map(|stamp| id_of(status, path.as_ref(), &stamp)));
        }
        Ok(tree)
    }

    /// The paths whose content differs in `new`, which is that of `status`.
    fn changed_in(&self, new: &Self, status: &Status) -> Result<Vec<String>, String> {
        let heads = [self, new].map(|tree| tree.head.as_ref().and_then(|head| head.parse().ok()));
        let repository = status.repository();
        let mut paths: BTreeSet<String> = self.files.keys().chain(new.files.keys()).cloned().collect();
        if heads[0] != heads[1] {
            let repository = repository.as_ref().ok_or("the repository is gone")?;
            let differences = repository.differences(heads[0], heads[1]).map_err(|error| error.to_string())?;
            // A submodule has a tree of its own here.
            paths.extend(differences.keys().filter(|path| !status.nested.contains(*path)).map(ToString::to_string));
        }
        let content = |tree: &Self, head: Option<_>, path: &String| {
            let committed =
                || Some(repository.as_ref()?.entry_at(head?, path.as_bytes().as_bstr()).ok()??.id.to_string());
            tree.files.get(path).cloned().unwrap_or_else(committed)
        };
        Ok(paths.into_iter().filter(|path| content(self, heads[0], path) != content(new, heads[1], path)).collect())
    }
}

impl Fingerprint {
    /// The error says why there can be none.
    pub fn take(views: &Views, root: &Path, cancel: &Cancel) -> Result<Self, String> {
        let trees =
            work_trees(views, root, cancel)?.into_iter().map(|(name, status)| Ok((name, Tree::of(&status, cancel)?)));
        Ok(Self { root: root.to_string_lossy().into_owned(), trees: trees.collect::<Result<_, String>>()? })
    }

    /// The same, but with the files that are not tracked as they are now.
    pub fn with_untracked_now(mut self, views: &Views, cancel: &Cancel) -> Result<Self, String> {
        for (name, status) in work_trees(views, Path::new(&self.root), cancel)? {
            let (mut now, Some(tree)) = (Tree::of(&status, cancel)?, self.trees.get_mut(&name)) else { continue };
            let is_untracked = |path: &String| !status.tracks(path.as_bytes().as_bstr());
            tree.files.retain(|path, id| id.is_none() || !is_untracked(path));
            now.files.retain(|path, id| id.is_some() && is_untracked(path));
            tree.files.extend(now.files);
        }
        Ok(self)
    }

    /// The files whose content is not what it was.
    pub fn changed_files(&self, views: &Views, cancel: &Cancel) -> Result<Vec<PathBuf>, String> {
        let root = Path::new(&self.root);
        let statuses = work_trees(views, root, cancel)?;
        let gone = self.trees.keys().filter(|name| !statuses.contains_key(*name));
        let mut changed: Vec<_> = gone.map(|name| join(root, name.as_bytes())).collect();
        for (name, status) in &statuses {
            let paths =
                self.trees.get(name).unwrap_or(&Tree::default()).changed_in(&Tree::of(status, cancel)?, status)?;
            changed.extend(paths.iter().map(|path| join(&status.root, path.as_bytes())));
        }
        Ok(changed)
    }
}
