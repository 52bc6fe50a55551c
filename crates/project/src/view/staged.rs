//! The index against `HEAD`.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::index::entry::{Flags, Mode};
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};

use super::Staged;

/// A folder of `HEAD`, and the same folder in the index.
struct Folder<'a> {
    /// Empty, or with a final slash.
    path: BString,
    tree: ObjectId,
    /// The id that the folder would get in a commit, where git has noted it.
    cached: Option<&'a CachedTree>,
    entries: &'a [Entry],
}

/// The entries whose paths start with `prefix`, as a range of `entries`.
pub(super) fn range_of(index: &State, entries: &[Entry], prefix: &[u8]) -> std::ops::Range<usize> {
    let start = entries.partition_point(|entry| entry.path(index).as_bytes() < prefix);
    start..start + entries[start..].partition_point(|entry| entry.path(index).starts_with(prefix))
}

/// The entries at `path`: one, or one for each side of a conflict.
pub(super) fn range_at(index: &State, entries: &[Entry], path: &[u8]) -> std::ops::Range<usize> {
    let start = entries.partition_point(|entry| entry.path(index).as_bytes() < path);
    start..start + entries[start..].iter().take_while(|entry| entry.path(index) == path).count()
}

/// Submodules are left out, since the index holds no content of theirs.
pub(super) fn staged(
    repository: &gix::Repository,
    index: &State,
    tree: ObjectId,
) -> gix::Result<BTreeMap<BString, Staged>> {
    let mut found = BTreeMap::new();
    let mut folders = vec![Folder { path: BString::default(), tree, cached: index.tree(), entries: index.entries() }];
    while let Some(Folder { path, tree, cached, entries }) = folders.pop() {
        // A sparse index has one entry for a whole folder that is not checked out.
        let is_sparse = entries.first().is_some_and(|entry| entry.path(index) == path);
        if is_sparse
            || cached.is_some_and(|cached| cached.num_entries == Some(entries.len() as u32) && cached.id == tree)
        {
            continue;
        }
        let mut in_head = vec![false; entries.len()];
        for committed in repository.find_tree(tree)?.decode()?.entries {
            let mut path = BString::from([path.as_bytes(), committed.filename].concat());
            if committed.mode.is_tree() {
                path.push(b'/');
                let inside = range_of(index, entries, &path);
                in_head[inside.clone()].fill(true);
                let cached =
                    cached.and_then(|cached| cached.children.iter().find(|child| *child.name == **committed.filename));
                folders.push(Folder { path, tree: committed.oid.to_owned(), cached, entries: &entries[inside] });
                continue;
            }
            let here = range_at(index, entries, &path);
            in_head[here.clone()].fill(true);
            let change = match entries[here].first() {
                None if committed.mode.is_commit() => None,
                None => Some(Staged::Deleted),
                Some(entry)
                    if entry.stage_raw() == 0
                        && entry.id == committed.oid
                        && entry.mode == Mode::from(committed.mode) =>
                {
                    None
                }
                Some(entry) => change_of(entry, Staged::Modified),
            };
            found.extend(change.map(|change| (path, change)));
        }
        for (entry, _) in entries.iter().zip(in_head).filter(|(_, in_head)| !in_head) {
            found.extend(change_of(entry, Staged::Added).map(|change| (entry.path(index).to_owned(), change)));
        }
    }
    Ok(found)
}

fn change_of(entry: &Entry, change: fn(ObjectId) -> Staged) -> Option<Staged> {
    if entry.mode.is_submodule() || entry.mode.is_sparse() || entry.flags.contains(Flags::INTENT_TO_ADD) {
        return None;
    }
    Some(if entry.stage_raw() == 0 { change(entry.id) } else { Staged::Conflicted })
}
