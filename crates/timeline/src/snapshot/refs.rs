//! What became of each repository's refs and stashes, and of each work tree's `HEAD` and index.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use steering_project::git::{Location, Repository};
use steering_project::view::Status;
use steering_project::{RealPath, RepoPath, Stamp};

use super::index::{Indexes, text_of};
use super::look::Look;
use crate::error::Result;
use crate::limits::SECOND;
use crate::paths::{holds, join};
use crate::store::{Change, Copier, Item, Json, Project, WorkTree};
use crate::version::Content;

/// How many of the commits that are made between two snapshots are looked into.
pub(crate) const MAX_NEW_COMMITS: usize = 50;
const AUTOSTASHES: [&str; 3] = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"];

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stash {
    pub commit: String,
    pub message: String,
}

#[derive(Default, PartialEq)]
pub(crate) struct Refs {
    pub refs: BTreeMap<String, String>,
    /// Oldest first.
    pub stashes: Vec<Stash>,
}

/// A commit that is new since the last snapshot.
pub(super) struct NewCommit {
    pub commit: ObjectId,
    pub authored: i64,
    pub git_dir: String,
    /// The files that it changes, from the top of a work tree, with their blobs.
    pub files: Vec<(RepoPath, Option<ObjectId>)>,
}

#[derive(Default)]
pub(super) struct Repositories {
    pub work_trees: BTreeMap<String, WorkTree>,
    pub changes: Vec<Change>,
    pub made: Vec<NewCommit>,
    /// By git directory. `None` if the repository is gone.
    refs: BTreeMap<String, Option<Refs>>,
}

/// The files that a commit changes, with their new blobs. A stash keeps untracked files in a third parent.
pub(crate) fn files_of(repository: &Repository, commit: ObjectId) -> Vec<(RepoPath, Option<ObjectId>)> {
    let parents = repository.parents(commit).unwrap_or_default();
    let untracked = parents.get(2).map(|&untracked| (None, untracked));
    let parts = [(parents.first().copied(), commit)].into_iter().chain(untracked);
    let differences = parts.flat_map(|(base, part)| repository.differences(base, Some(part)).unwrap_or_default());
    differences.map(|(path, [_, file])| (path, file.map(|file| file.id))).collect()
}

/// `None` if there is no repository there that can be read.
pub(crate) fn open_git_dir(git_dir: &str) -> Option<Repository> {
    Location::of_git_dir(RealPath::from_resolved_text(git_dir), None).ok()??.open().ok()
}

impl Refs {
    /// An autostash counts as a stash.
    pub fn of(repository: &Repository) -> Result<Self> {
        // No ref can be made again whose name is not UTF-8.
        let is_wanted = |name: &String| name != "refs/stash" && !name.contains('\u{fffd}');
        let refs = repository.all_refs()?.into_iter().filter(|(name, _)| is_wanted(name));
        let stashed = repository.stashes()?.into_iter().rev().map(|stash| (stash.commit, stash.message));
        let put_away = AUTOSTASHES.iter().filter_map(|name| repository.noted(name)).map(|id| (id, "autostash".into()));
        Ok(Self {
            refs: refs.map(|(name, id)| (name, id.to_string())).collect(),
            stashes: stashed.chain(put_away).map(|(id, message)| Stash { commit: id.to_string(), message }).collect(),
        })
    }

    fn tips(&self) -> impl Iterator<Item = &String> {
        self.refs.values().chain(self.stashes.iter().map(|stash| &stash.commit))
    }

    fn changes_to(&self, new: &Self, git_dir: &str) -> Vec<Change> {
        let mut changes = Vec::new();
        for name in self.refs.keys().chain(new.refs.keys()).collect::<BTreeSet<_>>() {
            if self.refs.get(name) != new.refs.get(name) {
                changes.push(Change::of_text(Item::Ref, git_dir, name, self.refs.get(name), new.refs.get(name)));
            }
        }
        let lacks = |refs: &Self, stash: &Stash| refs.stashes.iter().all(|other| other.commit != stash.commit);
        let value = |at: usize, stash: &Stash| format!("{at} {}", stash.message);
        // Changes are taken back from the last, and the oldest stash has to come back first.
        for (at, stash) in self.stashes.iter().enumerate().rev().filter(|(_, stash)| lacks(new, stash)) {
            changes.push(Change::of_text(Item::Stash, git_dir, &stash.commit, Some(&value(at, stash)), None));
        }
        for (at, stash) in new.stashes.iter().enumerate().filter(|(_, stash)| lacks(self, stash)) {
            changes.push(Change::of_text(Item::Stash, git_dir, &stash.commit, None, Some(&value(at, stash))));
        }
        changes
    }
}

pub(super) fn stored_stashes(project: &Project, git_dir: &str) -> Result<Vec<Stash>> {
    let sql = "SELECT stashes FROM refs WHERE project = ? AND git_dir = ?";
    let found = project.store.one(sql, params![project.id, git_dir], |row| row.get::<_, Json<_>>(0))?;
    Ok(found.map(|json| json.0).unwrap_or_default())
}

fn stored_refs(project: &Project, git_dir: &str) -> Result<Option<Refs>> {
    project.store.one(
        "SELECT refs, stashes FROM refs WHERE project = ? AND git_dir = ?",
        params![project.id, git_dir],
        |row| Ok(Refs { refs: row.get::<_, Json<_>>(0)?.0, stashes: row.get::<_, Json<_>>(1)?.0 }),
    )
}

fn head_of(tree: &WorkTree) -> String {
    format!("{} {}", tree.branch, tree.commit)
}

impl Repositories {
    /// `touched` has the files in git directories that differ from the last snapshot.
    pub fn compare(
        project: &Project,
        look: &Look,
        indexes: &Indexes,
        touched: &[&str],
        copier: &mut Copier,
    ) -> Result<Self> {
        let known = &project.state.outline.work_trees;
        let is_touched = |git_dir: &str| touched.iter().any(|path| holds(git_dir, path));
        let mut found = Self::default();
        let mut readers = BTreeMap::new();
        for (root, status) in &look.trees {
            let Some(location) = status.location() else { continue };
            let common_dir = location.common_dir.text();
            match known.get(root) {
                Some(same) if !is_touched(&common_dir) && !indexes.rewritten.contains_key(root) => {
                    found.work_trees.insert(root.clone(), same.clone());
                }
                old => {
                    let listing = indexes.rewritten.get(root).and_then(|index| index.listing.as_deref());
                    let listing = match listing {
                        Some(listing) => Content::Copy(copier.add(listing)?).to_string(),
                        None => old.map(|old| old.listing.clone()).unwrap_or_default(),
                    };
                    found.work_trees.extend(work_tree_of(status, listing).map(|tree| (root.clone(), tree)));
                    readers.entry(common_dir).or_insert(status);
                }
            }
        }
        for (git_dir, status) in readers {
            if let Some(repository) = status.repository() {
                found.compare_refs(project, &git_dir, &repository)?;
            }
        }
        for git_dir in known.values().map(|tree| &tree.common_dir) {
            let is_in_use = found.work_trees.values().any(|tree| tree.common_dir == *git_dir);
            if !is_in_use && !found.refs.contains_key(git_dir) && open_git_dir(git_dir).is_none() {
                let old = stored_refs(project, git_dir)?.unwrap_or_default();
                found.changes.extend(old.changes_to(&Refs::default(), git_dir));
                found.refs.insert(git_dir.clone(), None);
            }
        }
        for (root, old) in known {
            found.compare_work_tree(root, old, indexes);
        }
        Ok(found)
    }

    fn compare_refs(&mut self, project: &Project, git_dir: &str, repository: &Repository) -> Result<()> {
        // The status has said why, if the repository cannot be read.
        let Ok(new) = Refs::of(repository) else { return Ok(()) };
        let old = stored_refs(project, git_dir)?;
        let heads = |trees: &BTreeMap<String, WorkTree>| -> Vec<String> {
            trees.values().filter(|tree| tree.common_dir == git_dir).map(|tree| tree.commit.clone()).collect()
        };
        if let Some(old) = &old {
            self.changes.extend(old.changes_to(&new, git_dir));
        }
        let outline = &project.state.outline;
        if outline.looked != 0 {
            let before: BTreeSet<_> =
                old.iter().flat_map(Refs::tips).cloned().chain(heads(&outline.work_trees)).collect();
            let mut tips: BTreeSet<_> = new.tips().cloned().chain(heads(&self.work_trees)).collect();
            tips.retain(|tip| !before.contains(tip));
            self.made.extend(made_since(repository, git_dir, &tips, &before, outline.looked));
        }
        if old.as_ref() != Some(&new) {
            self.refs.insert(git_dir.to_owned(), Some(new));
        }
        Ok(())
    }

    fn compare_work_tree(&mut self, root: &str, old: &WorkTree, indexes: &Indexes) {
        let new = self.work_trees.get(root).filter(|new| new.git_dir == old.git_dir);
        let is_gone = matches!(self.refs.get(&old.common_dir), Some(None));
        if new.is_none() && !is_gone {
            return;
        }
        let mut staged = Vec::new();
        for (path, [before, after]) in indexes.rewritten.get(root).iter().flat_map(|index| &index.differences) {
            let (before, after) = (text_of(before), text_of(after));
            if before != after {
                staged.push(Change::of_text(
                    Item::Staged,
                    &join(root, path),
                    &old.git_dir,
                    before.as_ref(),
                    after.as_ref(),
                ));
            }
        }
        // An index means something only beside its `HEAD`, so that is recorded with it even if it has not moved.
        let heads = (head_of(old), new.map(head_of));
        if !staged.is_empty() || Some(&heads.0) != heads.1.as_ref() {
            self.changes.push(Change::of_text(Item::Head, root, &old.git_dir, Some(&heads.0), heads.1.as_ref()));
        }
        self.changes.extend(staged);
    }

    /// Within a transaction.
    pub fn save(&self, project: &Project) -> Result<()> {
        for (git_dir, refs) in &self.refs {
            match refs {
                Some(Refs { refs, stashes }) => {
                    let values = params![project.id, git_dir, Json(stashes), Json(refs)];
                    project.store.run("REPLACE INTO refs VALUES (?, ?, ?, ?)", values)?
                }
                None => project
                    .store
                    .run("DELETE FROM refs WHERE project = ? AND git_dir = ?", params![project.id, git_dir])?,
            };
        }
        Ok(())
    }
}

fn work_tree_of(status: &Status, listing: String) -> Option<WorkTree> {
    let location = status.location()?;
    Some(WorkTree {
        git_dir: location.git_dir.text(),
        common_dir: location.common_dir.text(),
        branch: status.repository()?.head_name().ok()?.unwrap_or_default(),
        commit: status.head.map(|head| head.to_string()).unwrap_or_default(),
        listing,
        index: status.index()?.1,
        usual: status.usual(),
    })
}

pub(crate) fn commits_in<'t>(repository: &Repository, ids: impl IntoIterator<Item = &'t String>) -> Vec<ObjectId> {
    ids.into_iter().filter_map(|id| repository.peel_to_commit(id.parse().ok()?)).collect()
}

fn made_since(
    repository: &Repository,
    git_dir: &str,
    tips: &BTreeSet<String>,
    before: &BTreeSet<String>,
    time: i64,
) -> Vec<NewCommit> {
    let times = |commit: ObjectId| {
        let commit = repository.gix().find_commit(commit).ok()?;
        Some((commit.time().ok()?.seconds, commit.author().ok()?.seconds()))
    };
    let is_recent =
        |commit: &ObjectId| times(*commit).is_some_and(|(committed, _)| committed >= (time - Stamp::TICK) / SECOND);
    let tips: Vec<_> = commits_in(repository, tips).into_iter().filter(is_recent).collect();
    if tips.is_empty() {
        return Vec::new();
    }
    let commits = repository.commits_only_in(&tips, &commits_in(repository, before), MAX_NEW_COMMITS);
    let made = |commit| {
        let authored = times(commit)?.1;
        Some(NewCommit { commit, authored, git_dir: git_dir.to_owned(), files: files_of(repository, commit) })
    };
    commits.unwrap_or_default().into_iter().filter(is_recent).filter_map(made).collect()
}
