//! What decides whether git would switch to a branch, or make one.

use super::{Head, Location, Repository, TreeFile};
use crate::path::{RealPath, RepoPath};
use std::fs;
use std::path::Path;

/// A file that differs from the index in its times, and is larger than this, is taken to have changed.
const MAX_COMPARED_BYTES: u64 = 4 << 20;

pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-') && name != "HEAD" && gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}

/// Whether git would refuse to make a work tree here.
pub fn is_occupied(folder: &Path) -> bool {
    fs::read_dir(folder).map_or_else(|_| exists(folder), |mut entries| entries.next().is_some())
}

pub fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

impl Repository {
    /// The commit that a name stands for, and those that the remotes were last seen to have under that name.
    pub fn tips_of(&self, name: &str) -> Vec<gix::ObjectId> {
        let branch = format!("refs/heads/{name}");
        let own = if self.has_ref(&branch) { branch } else { name.to_owned() };
        let remote = self.remotes().into_iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
        remote.chain([own]).filter_map(|revision| self.commit(&revision)).collect()
    }

    /// The git directories of the work trees that have this branch checked out, or are rebasing it.
    pub fn work_trees_on(&self, branch: &str) -> Vec<RealPath> {
        let mut all = Vec::new();
        if self.gix().config_snapshot().boolean("core.bare") != Some(true) {
            all.extend(Location::of_git_dir(self.location().common_dir.clone(), None).ok().flatten());
        }
        all.extend(self.location().linked_work_trees());
        let is_on_branch = |tree: &Location| match tree.head() {
            Ok(Head::Branch(name) | Head::Detached { returns_to: Some(name) }) => name == branch,
            _ => false,
        };
        all.into_iter().filter(is_on_branch).map(|tree| tree.git_dir).collect()
    }

    /// A file with local changes that a switch to this revision would overwrite, so that git refuses.
    pub fn change_in_the_way(&self, revision: &str) -> Option<String> {
        let differences = self.differences(Some(self.head_tree().ok()?), Some(self.commit(revision)?)).ok()?;
        if differences.is_empty() {
            return None;
        }
        let index = self.index().ok()?;
        let (path, _) = differences.iter().find(|(path, sides)| self.is_in_the_way(path, sides, &index))?;
        Some(path.to_string())
    }

    fn is_in_the_way(&self, path: &RepoPath, [here, there]: &[Option<TreeFile>; 2], index: &gix::index::State) -> bool {
        let entry = index.entry_by_path(path);
        let staged = entry.map(|entry| entry.id);
        if staged != here.map(|file| file.id) {
            return staged != there.map(|file| file.id);
        }
        let Some(file) = self.work_tree().map(|top| top.at(path)) else { return false };
        let Some(metadata) = fs::symlink_metadata(&file).ok().filter(fs::Metadata::is_file) else { return false };
        let Some(entry) = entry else { return true };
        let modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
        if modified == Some(entry.stat.mtime) && metadata.len() as u32 == entry.stat.size {
            return false;
        }
        metadata.len() > MAX_COMPARED_BYTES
            || !fs::read(&file).is_ok_and(|content| self.is_committed_unchanged(&file, &content) == Ok(true))
    }
}
