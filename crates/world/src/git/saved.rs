//! Whether a commit or a stash holds a piece of content, so that to discard it loses nothing.

use super::site::Site;
use super::state::{StashEntry, State};
use super::work_tree::WorkTree;
use crate::disk::{Content, Disk, Flow, Origin};
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use rustc_hash::FxHashSet;
use std::cell::{Cell, OnceCell};
use steering_project::view::OnDisk;

/// How far back from `HEAD`, and on how many other refs, a copy of a file is looked for.
const MAX_ANCESTORS: usize = 30;
const MAX_TIPS: usize = 200;
/// After this many files that no other commit has, the call loses work whatever the rest are, and the search ends.
const MAX_MISSES: usize = 20;
/// A larger file is not read to see whether a commit has it.
const MAX_HASHED_BYTES: u64 = 8 << 20;

/// While one of these is in a git directory, a merge, a rebase or the like is under way.
const OPERATIONS: [&str; 5] = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];
/// Where such an operation notes the stash that it has made of the local changes.
pub(crate) const AUTOSTASHES: [&str; 3] = ["MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"];

/// What one work tree's commits and stashes hold, in one state.
pub(crate) struct Saved {
    pub tree: WorkTree,
    pub state: State,
    pub site: Site,
    disk: Disk,
    /// What is known to be held, with no search.
    at_hand: FxHashSet<Origin>,
    likely_holders: OnceCell<Flow<Vec<ObjectId>>>,
    misses: Cell<usize>,
}

impl WorkTree {
    pub fn is_in_operation(&self) -> bool {
        let git_dir = &self.repository.location().git_dir;
        let is_there = |name: &&str| git_dir.join(name).exists() || self.repository.noted(name).is_some();
        !self.has_ended_operation && OPERATIONS.iter().any(is_there)
    }

    /// The first object that one of these files of the git directory names, while an operation is under way.
    pub fn noted_in(&self, files: &[&str]) -> Option<ObjectId> {
        files.iter().find_map(|file| self.repository.noted(file)).filter(|_| self.is_in_operation())
    }
}

impl Saved {
    /// `tree` is up to date.
    pub fn new(tree: &WorkTree, state: &State, site: &Site, disk: &Disk) -> Flow<Self> {
        let shared = state.shared(site);
        let mut held: Vec<Content> = tree.known().filter_map(|(_, versions)| versions.head).collect();
        if !shared.commits.is_empty() {
            for at in state.kept(site)?.new {
                held.extend(shared.commits[at].recorded.iter().map(|(_, content)| content));
            }
        }
        for entry in shared.stashes.iter().flatten() {
            if let StashEntry::New(files) = entry {
                held.extend(files.iter().flat_map(|(_, versions)| [versions.index, versions.disk]).flatten());
            }
        }
        Ok(Self {
            tree: tree.clone(),
            state: state.clone(),
            site: site.clone(),
            disk: disk.clone(),
            at_hand: held.into_iter().filter_map(Content::origin).collect(),
            likely_holders: OnceCell::new(),
            misses: Cell::default(),
        })
    }

    /// The id that git has, or would have, for it.
    fn id_of(&self, origin: Origin) -> Option<ObjectId> {
        let path = match origin {
            Origin::Object(id) => return Some(id),
            Origin::OnDisk(path) => self.tree.relative(&self.disk.text(path))?,
        };
        let status = &self.tree.scan.as_ref()?.status;
        status.changes.get(&path)?.stamp.filter(|stamp| stamp.size <= MAX_HASHED_BYTES)?;
        status.blob_id(path.as_bstr())
    }

    /// Whether the file at `path` has this content, which then needs no other holder.
    pub fn is_on_disk(&self, path: &BStr, origin: Origin) -> bool {
        let Some(own) = self.tree.versions(path).disk.and_then(Content::origin) else { return false };
        own == origin || self.id_of(own).is_some_and(|id| Some(id) == self.id_of(origin))
    }

    /// Whether a commit or a stash has this content, at this path or at one that it was renamed from.
    pub fn holds(&self, path: &BStr, origin: Origin) -> Flow<bool> {
        if self.at_hand.contains(&origin) {
            return Ok(true);
        }
        // Ignored data is large, and hardly ever committed, so only the first few files are read.
        let change = self.tree.scan.as_ref().and_then(|scan| scan.status.changes.get(path));
        let is_ignored = change.is_some_and(|change| change.disk == OnDisk::Ignored);
        let has_given_up = self.misses.get() >= MAX_MISSES;
        if is_ignored && has_given_up {
            return Ok(false);
        }
        let Some(id) = self.id_of(origin).filter(|id| self.tree.repository.gix().has_object(id)) else {
            self.misses.set(self.misses.get() + usize::from(is_ignored));
            return Ok(false);
        };
        if self.at_hand.contains(&Origin::Object(id)) {
            return Ok(true);
        }
        if has_given_up {
            return Ok(false);
        }
        for commit in self.likely_holders.get_or_init(|| self.find_likely_holders()).as_ref().map_err(Clone::clone)? {
            if self.tree.stored(*commit, path)?.and_then(Content::origin) == Some(Origin::Object(id)) {
                return Ok(true);
            }
        }
        self.misses.set(self.misses.get() + 1);
        Ok(false)
    }

    fn find_likely_holders(&self) -> Flow<Vec<ObjectId>> {
        let Self { tree, state, site, .. } = self;
        let tip = state.stored_under(site, state.head_commit(site));
        let mut commits = tree.repository.commits_only_in(tip.as_slice(), &[], MAX_ANCESTORS)?;
        commits.extend(state.kept(site)?.stored.into_iter().take(MAX_TIPS));
        // The files as a merge has left them, conflicts and all. Git can make them again.
        commits.extend(tree.noted_in(&["AUTO_MERGE"]));
        commits.extend(tree.noted_in(&AUTOSTASHES));
        for entry in state.stashes(site)? {
            if let StashEntry::Stored(stash) = entry {
                commits.push(stash.commit);
                commits.extend(tree.repository.parents(stash.commit)?.into_iter().skip(1));
            }
        }
        Ok(commits)
    }

    /// The stored commits that no remote has, up to `limit` of them.
    pub fn unpublished(&self, limit: usize) -> Flow<Vec<ObjectId>> {
        let published = self.state.held_under(&self.site, "refs/remotes/")?.stored;
        Ok(self.tree.repository.commits_only_in(&self.state.kept(&self.site)?.stored, &published, limit)?)
    }

    /// The stashes that are older than the call.
    pub fn stored_stashes(&self) -> Flow<Vec<ObjectId>> {
        let stored = self.state.stashes(&self.site)?.into_iter().filter_map(|entry| match entry {
            StashEntry::Stored(stash) => Some(stash.commit),
            StashEntry::New(_) => None,
        });
        Ok(stored.collect())
    }

    /// The files that the call has committed or stashed, and not pushed.
    pub fn newly_stored(&self) -> Flow<Vec<String>> {
        let shared = self.state.shared(&self.site);
        let pushed = self.state.held_under(&self.site, "refs/remotes/")?.new;
        let mut files = Vec::new();
        for at in self.state.kept(&self.site)?.new.difference(&pushed) {
            files.extend(shared.commits[*at].recorded.iter().map(|(path, content)| (path, Some(*content))));
        }
        for entry in shared.stashes.iter().flatten() {
            if let StashEntry::New(stashed) = entry {
                files.extend(stashed.iter().map(|(path, versions)| (path, versions.disk)));
            }
        }
        files.retain(|(_, content)| content.and_then(Content::origin).is_some());
        Ok(files.into_iter().map(|(path, _)| self.tree.path_of(path.as_bstr())).collect())
    }
}
