//! What decides whether git would switch to a branch, or make one.

use super::{Head, Location, Overrides, Repository};
use gix::bstr::ByteSlice;
use std::fs;
use std::path::{Path, PathBuf};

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

impl Location {
    pub fn is_rebasing(&self) -> bool {
        ["rebase-merge", "rebase-apply"].iter().any(|folder| self.git_dir.join(folder).is_dir())
    }
}

impl Repository {
    /// The refs under a prefix such as `refs/heads/`, without it.
    pub fn names_under(&self, prefix: &str) -> Vec<String> {
        let Ok(store) = self.gix().references() else { return Vec::new() };
        let direct = store.prefixed(prefix).into_iter().flatten().flatten().filter(|found| found.try_id().is_some());
        direct
            .filter_map(|found| Some(found.name().as_bstr().to_str().ok()?.strip_prefix(prefix)?.to_owned()))
            .collect()
    }

    /// The commit that a name stands for, and those that the remotes were last seen to have under that name.
    pub fn tips_of(&self, name: &str) -> Vec<gix::ObjectId> {
        let own =
            if self.has_ref(&format!("refs/heads/{name}")) { format!("refs/heads/{name}") } else { name.to_owned() };
        let remote = self.remotes().into_iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
        remote.chain([own]).filter_map(|revision| self.commit(&revision)).collect()
    }

    /// What `git checkout -` returns to: a branch's name, or a commit's id.
    pub fn previous_checkout(&self) -> Option<String> {
        let (name, _) = self.gix().head().ok()?.prior_checked_out_branches().ok()??.pop()?;
        Some(name.to_string())
    }

    /// The git directories of the work trees that have this branch checked out, or are rebasing it.
    pub fn work_trees_on(&self, branch: &str) -> Vec<PathBuf> {
        let is_bare = self.gix().config_snapshot().boolean("core.bare") == Some(true);
        let overrides = Overrides { git_dir: Some(".".into()), ..Overrides::default() };
        let main = Location::find(&self.location().common_dir, &overrides).ok().flatten().filter(|_| !is_bare);
        let is_on = |tree: &Location| match tree.head() {
            Ok(Head::Branch(name) | Head::Detached { returns_to: Some(name) }) => name == branch,
            _ => false,
        };
        let all = main.into_iter().chain(self.linked_work_trees().unwrap_or_default());
        all.filter(is_on).map(|tree| tree.git_dir).collect()
    }

    /// A file with local changes that a switch to this revision would overwrite, so that git refuses.
    pub fn change_in_the_way(&self, revision: &str) -> Option<String> {
        let differences = self.differences(Some(self.head_tree().ok()?), Some(self.commit(revision)?)).ok()?;
        let index = if differences.is_empty() { return None } else { self.index().ok()? };
        let in_the_way = differences.into_iter().find(|(name, [here, there])| {
            let entry = index.entry_by_path(name.as_bstr());
            let staged = entry.map(|entry| entry.id);
            if staged != here.map(|file| file.id) {
                return staged != there.map(|file| file.id);
            }
            let Some(path) = self.absolute(name.as_bstr()) else { return false };
            let Some(metadata) = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file) else { return false };
            let Some(entry) = entry else { return true };
            let modified = metadata.modified().ok().and_then(|time| time.try_into().ok());
            if modified == Some(entry.stat.mtime) && metadata.len() as u32 == entry.stat.size {
                return false;
            }
            metadata.len() > MAX_COMPARED_BYTES
                || !fs::read(&path).is_ok_and(|content| self.is_committed_unchanged(&path, &content) == Ok(true))
        });
        in_the_way.map(|(name, _)| name.to_string())
    }
}
