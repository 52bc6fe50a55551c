//! A project as it is on the disk now: its work trees and its git directories.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use gix::ObjectId;
use steering_env::runtime::Cancel;
use steering_project::kinds::Kind;
use steering_project::view::{self, GitFiles, OnDisk, Status, Views};
use steering_project::{RealPath, RepoPath, Stamp, walk};

use super::index;
use crate::error::Result;
use crate::paths::{below, folders_above, holds, is_behind_link, join, path_of, subtree};
use crate::store::{Role, State};
use crate::version::Content;

/// A folder with more repositories than this is where projects are kept, and not one itself.
const MAX_NESTED_IN_PLAIN_PROJECT: usize = 8;
pub(super) const TOO_MANY_FILES: &str = "it has more ignored files than are looked at";

#[derive(Default)]
pub(super) struct Look {
    pub trees: BTreeMap<String, Arc<Status>>,
    pub git_dirs: BTreeMap<String, Arc<GitFiles>>,
    /// Why files may be missing.
    pub gaps: Vec<String>,
}

/// What the scans say of one path.
pub(super) enum Sight {
    /// It has to be kept. `content` is set if no copy is needed, or none can be made.
    Listed { stamp: Stamp, role: Role, content: Option<Content> },
    /// A checkout gives it as it is.
    Committed(Content),
    /// The index has it, and the disk does not.
    Deleted,
    /// It is not there, or is output, or lies where no scan has looked.
    Unlisted,
}

/// `None` if nothing is there, and an error if that cannot be told.
pub(super) fn stamp_at(path: &str) -> std::io::Result<Option<Stamp>> {
    match Stamp::try_of_entry(&path_of(path)) {
        Ok(stamp) => Ok(stamp.filter(|_| !is_behind_link(path))),
        Err(error) if walk::is_missing(&error) => Ok(None),
        Err(error) => Err(error),
    }
}

/// The entry of the innermost folder that holds `path`, and the path from there.
pub(super) fn innermost<'m, T>(folders: &'m BTreeMap<String, T>, path: &str) -> Option<(&'m String, &'m T, RepoPath)> {
    // A folder sorts before all that it holds.
    let mut inner_first = folders.iter().rev();
    inner_first.find_map(|(folder, value)| Some((folder, value, RepoPath::from_text(below(folder, path)?))))
}

impl Look {
    /// `is_too_wide` tells the folders that hold far more than a project.
    pub fn at(
        root: &str,
        state: &State,
        views: &Views,
        is_too_wide: &dyn Fn(&str) -> bool,
        cancel: &Cancel,
    ) -> Result<Self> {
        let mut look = Self::default();
        if is_too_wide(root) {
            return Ok(look);
        }
        look.add_project(root, views, cancel)?;
        // Without its repository, a linked work tree is found only by what was known of it.
        for known in state.outline.work_trees.keys().filter(|known| !holds(root, known)) {
            if !look.trees.contains_key(known) {
                look.trees.insert(known.clone(), Arc::new(Status::unknown(&RealPath::from_resolved_text(known))));
            }
        }
        look.trees.retain(|tree, _| !is_too_wide(tree));

        let current = look.trees.values().filter_map(|status| Some(status.location()?.common_dir.text()));
        for git_dir in current.chain(state.outline.git_dirs.iter().cloned()).collect::<BTreeSet<_>>() {
            if innermost(&look.git_dirs, &git_dir).is_none() {
                let files = views.git_files(&RealPath::from_resolved_text(&git_dir));
                look.gaps.extend(files.gap.clone());
                look.git_dirs.insert(git_dir, files);
            }
        }
        Ok(look)
    }

    fn add_project(&mut self, root: &str, views: &Views, cancel: &Cancel) -> Result<()> {
        let real = RealPath::from_resolved_text(root);
        let statuses = views.status(&real, cancel).and_then(|top| {
            if !top.is_repository && top.nested.len() > MAX_NESTED_IN_PLAIN_PROJECT {
                return Ok(vec![top]);
            }
            views.project_around(top, cancel)
        });
        let statuses = match statuses {
            Ok(statuses) => statuses,
            Err(error @ view::Error::Aborted) => return Err(error.into()),
            Err(error) => {
                let mut unknown = Status::unknown(&real);
                unknown.gap = Some(error.to_string());
                vec![Arc::new(unknown)]
            }
        };
        for status in statuses {
            self.gaps.extend(status.gap.clone());
            self.trees.insert(status.root.text(), status);
        }
        Ok(())
    }

    /// The paths that may differ from what `state` has.
    pub fn stale(&self, state: &State) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        let mut is_whole = !self.trees.keys().eq(state.cursors.keys()) || self.trees.is_empty();
        let mut folders = Vec::new();
        for (root, status) in &self.trees {
            match state.cursors.get(root).and_then(|cursor| status.changed_since(cursor)) {
                Some(changed) => folders.extend(changed.iter().map(|path| (root, status, path.clone()))),
                None => is_whole = true,
            }
        }
        if is_whole {
            paths.extend(state.files().keys().cloned());
            folders = self.trees.iter().map(|(root, status)| (root, status, RepoPath::default())).collect();
        }
        for (root, status, folder) in folders {
            let top = join(root, &folder);
            if !is_whole {
                paths.extend(subtree(state.files(), &top).map(|(path, _)| path.clone()));
            }
            let unusual = status.unusual.range(folder.below()).map(|(path, _)| path);
            let inside = status.changes_in(&folder).map(|(path, _)| path).chain(unusual);
            let unlisted = status.unlisted.iter().filter(|path| folder.holds(path));
            paths.extend(inside.chain(unlisted).map(|path| join(root, path)));
            paths.extend([top, format!("{root}/.git")]);
        }
        for (git_dir, files) in self.changed_git_dirs(state) {
            paths.extend(subtree(state.files(), git_dir).map(|(path, _)| path.clone()));
            paths.extend(files.files.keys().map(|path| join(git_dir, path)));
        }
        paths
    }

    pub fn changed_git_dirs(&self, state: &State) -> Vec<(&String, &Arc<GitFiles>)> {
        let is_known = |git_dir, files| state.git_files.get(git_dir).is_some_and(|known| Arc::ptr_eq(known, files));
        self.git_dirs.iter().filter(|&(git_dir, files)| !is_known(git_dir, files)).collect()
    }

    pub fn sight(&self, path: &str) -> Sight {
        let listed = |stamp: &Stamp, role| Sight::Listed { stamp: *stamp, role, content: None };
        if let Some((_, git, inside)) = innermost(&self.git_dirs, path) {
            return git.files.get(&inside).map_or(Sight::Unlisted, |stamp| listed(stamp, Role::Git));
        }
        let Some((_, status, inside)) = innermost(&self.trees, path) else { return Sight::Unlisted };
        let change = status.changes.get(&inside);
        if let Some(change) = change
            && let Some(stamp) = &change.stamp
        {
            return if change.kind == Kind::Output { Sight::Unlisted } else { listed(stamp, Role::Work) };
        }
        if status.unlisted.contains(&inside)
            && let Ok(Some(stamp)) = stamp_at(path)
        {
            return Sight::Listed { stamp, role: Role::Work, content: Some(Content::NotKept(TOO_MANY_FILES.into())) };
        }
        let blob = index::committed_now(status, &inside).map(|version| version.content);
        match (status.unusual.get(&inside), blob) {
            (Some(stamp), Some(blob)) if change.is_none() && !status.is_filtered(&inside) => {
                Sight::Listed { stamp: *stamp, role: Role::Committed, content: Some(blob) }
            }
            (Some(stamp), _) => listed(stamp, Role::Work),
            (None, Some(_)) if change.is_some() => Sight::Deleted,
            (None, Some(blob)) => Sight::Committed(blob),
            // A linked work tree or a submodule has a file that points to its git directory.
            (None, None) if *inside == ".git" => {
                Stamp::at(&path_of(path)).map_or(Sight::Unlisted, |stamp| listed(&stamp, Role::Git))
            }
            (None, None) => Sight::Unlisted,
        }
    }

    /// Those that differ from what is committed.
    pub fn secret_files(&self) -> Vec<String> {
        let mut files = Vec::new();
        for (root, status) in &self.trees {
            let changes =
                status.changes.iter().filter(|(_, it)| it.kind == Kind::Secret || it.disk == OnDisk::Modified);
            files.extend(changes.map(|(path, _)| join(root, path)).filter(|path| status.kinds.is_secret(path)));
        }
        files
    }

    /// Whether it lies in a work tree or a git directory.
    pub fn covers(&self, path: &str) -> bool {
        self.trees.keys().chain(self.git_dirs.keys()).any(|folder| holds(folder, path))
    }

    /// Whether it lies in a work tree, where the scan has not seen everything.
    pub fn is_partial_at(&self, path: &str) -> bool {
        innermost(&self.trees, path).is_some_and(|(_, status, inside)| status.is_partial_at(&inside))
    }

    /// Whether it is a file of git's objects, or a folder of them.
    pub fn is_among_objects(&self, path: &str) -> bool {
        let Some((git_dir, git, _)) = innermost(&self.git_dirs, path) else { return false };
        let mut folders = [path].into_iter().chain(folders_above(path)).map_while(|folder| below(git_dir, folder));
        folders.any(|folder| git.object_folders.contains_key(&RepoPath::from_text(folder)))
    }

    /// Whether a file that a call names is output, or is kept as part of a repository.
    pub fn passes_over(&self, path: &str) -> bool {
        if self.is_among_objects(path) {
            return true;
        }
        let Some((root, status, inside)) = innermost(&self.trees, path) else { return false };
        if innermost(&self.git_dirs, path).is_some() || !matches!(self.sight(path), Sight::Unlisted) {
            return false;
        }
        match Stamp::at(&path_of(path)) {
            Some(_) if !status.is_partial_at(&inside) && !status.is_in_nested(&inside) => true,
            _ => status.kinds.of_unseen(root, &inside.text()) == Kind::Output && !index::has_below(status, &inside),
        }
    }

    /// The blob that the index has for a file which is no different on the disk, and whether that is staged.
    pub fn as_indexed(&self, path: &str) -> Option<(ObjectId, bool)> {
        let (_, status, inside) = innermost(&self.trees, path)?;
        let change = status.changes.get(&inside);
        if change.is_some_and(|change| change.disk != OnDisk::Same) {
            return None;
        }
        Some((status.indexed(&inside)?, change.is_some()))
    }
}
