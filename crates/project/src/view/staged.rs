//! The index against `HEAD`.

use std::collections::BTreeMap;
use std::ops::Range;

use gix::ObjectId;
use gix::index::entry::{Flags, Mode};
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};
use gix::objs::tree::EntryRef;

use crate::path::RepoPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Staged {
    Added(ObjectId),
    Modified(ObjectId),
    Deleted,
    Conflicted,
}

/// A folder of `HEAD`, and the same folder in the index.
struct Folder<'a> {
    path: RepoPath,
    tree: ObjectId,
    /// The id that the folder would get in a commit, where git has noted it.
    cached: Option<&'a CachedTree>,
    entries: &'a [Entry],
}

impl<'a> Folder<'a> {
    fn is_surely_unchanged(&self, index: &State) -> bool {
        // A sparse index has one entry for a whole folder that is not checked out.
        let is_sparse = self.entries.first().is_some_and(|entry| entry.path(index) == self.path.prefix());
        let is_current = |cached: &CachedTree| cached.num_entries == Some(self.entries.len() as u32);
        is_sparse || self.cached.is_some_and(|cached| is_current(cached) && cached.id == self.tree)
    }

    fn cached_child(&self, name: &[u8]) -> Option<&'a CachedTree> {
        self.cached?.children.iter().find(|child| *child.name == *name)
    }
}

/// The entries inside `folder`, as a range of `entries`.
pub(super) fn range_of(index: &State, entries: &[Entry], folder: &RepoPath) -> Range<usize> {
    let prefix = folder.prefix();
    let start = entries.partition_point(|entry| entry.path(index) < prefix);
    start..start + entries[start..].partition_point(|entry| entry.path(index).starts_with(&prefix))
}

/// The entries at `path`: one, or one for each side of a conflict.
pub(super) fn range_at(index: &State, entries: &[Entry], path: &RepoPath) -> Range<usize> {
    let start = entries.partition_point(|entry| entry.path(index) < &**path);
    start..start + entries[start..].iter().take_while(|entry| entry.path(index) == &**path).count()
}

/// Submodules are left out, since the index holds no content of theirs.
pub(super) fn staged(
    repository: &gix::Repository,
    index: &State,
    head: Option<ObjectId>,
) -> gix::Result<BTreeMap<RepoPath, Staged>> {
    let tree = match head {
        Some(commit) => repository.find_commit(commit)?.tree_id()?.detach(),
        None => ObjectId::empty_tree(repository.object_hash()),
    };
    let mut found = BTreeMap::new();
    let mut folders = vec![Folder { path: RepoPath::default(), tree, cached: index.tree(), entries: index.entries() }];
    while let Some(folder) = folders.pop() {
        if folder.is_surely_unchanged(index) {
            continue;
        }
        let entries = folder.entries;
        let mut is_in_head = vec![false; entries.len()];
        for committed in repository.find_tree(folder.tree)?.decode()?.entries {
            let path = folder.path.child(committed.filename);
            if committed.mode.is_tree() {
                let inside = range_of(index, entries, &path);
                is_in_head[inside.clone()].fill(true);
                let cached = folder.cached_child(committed.filename);
                folders.push(Folder { path, tree: committed.oid.to_owned(), cached, entries: &entries[inside] });
            } else {
                let here = range_at(index, entries, &path);
                is_in_head[here.clone()].fill(true);
                if let Some(change) = change_to(&committed, entries[here].first()) {
                    found.insert(path, change);
                }
            }
        }
        for (entry, is_in_head) in entries.iter().zip(is_in_head) {
            if !is_in_head && let Some(change) = change_of(entry, Staged::Added) {
                found.insert(RepoPath::new(entry.path(index)), change);
            }
        }
    }
    Ok(found)
}

fn change_to(committed: &EntryRef, entry: Option<&Entry>) -> Option<Staged> {
    let Some(entry) = entry else {
        return if committed.mode.is_commit() { None } else { Some(Staged::Deleted) };
    };
    let is_same = entry.stage_raw() == 0 && entry.id == committed.oid && entry.mode == Mode::from(committed.mode);
    if is_same { None } else { change_of(entry, Staged::Modified) }
}

fn change_of(entry: &Entry, change: fn(ObjectId) -> Staged) -> Option<Staged> {
    if entry.mode.is_submodule() || entry.mode.is_sparse() || entry.flags.contains(Flags::INTENT_TO_ADD) {
        return None;
    }
    Some(if entry.stage_raw() == 0 { change(entry.id) } else { Staged::Conflicted })
}
