//! The commits and stashes that a command lets go of, found by comparing the states before and after it.

use super::invocation::Dropped;
use super::saved::Saved;
use super::site::Site;
use super::state::{Commit, StashEntry, State};
use super::work_tree::{Files, Versions};
use crate::disk::{Content, Flow};
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use steering_project::git::{Repository, TreeFile};

/// More commits than this are not counted.
pub(crate) const MAX_COUNTED_COMMITS: usize = 1000;
/// How many newer commits are looked at for one that a branch was squashed into.
const MAX_SQUASH_CANDIDATES: usize = 500;
/// From how many of the commits that a branch started from, or has merged, its changes are tried.
const MAX_FORK_POINTS: usize = 4;

/// The stored commits that only a ref held which has now been moved or deleted.
pub(super) fn dropped_commits(before: &State, after: &State, site: &Site) -> Flow<Vec<Dropped>> {
    let Some(repository) = site.stored() else { return Ok(Vec::new()) };
    let mut dropped = Vec::new();
    for (name, target) in &after.shared(site).refs {
        let Some(old) = before.ref_target(site, name).filter(|old| Some(*old) != *target) else { continue };
        let tips = before.ancestry(site, vec![old]).stored;
        let kept = after.kept(site)?.stored;
        let commits = repository.commits_only_in(&tips, &kept, MAX_COUNTED_COMMITS)?;
        if commits.is_empty() || (matches!(old, Commit::Stored(_)) && is_squashed(repository, &commits, &kept)?) {
            continue;
        }
        let holder = match (name.strip_prefix("refs/heads/"), name.strip_prefix("refs/tags/")) {
            (Some(branch), _) => format!("the branch {branch}"),
            (_, Some(tag)) => format!("the tag {tag}"),
            _ => name.clone(),
        };
        dropped.push(Dropped::Commits { holder, commits });
    }
    Ok(dropped)
}

/// Whether one of the kept commits makes all the changes that `commits` make together. Their newest is the first.
fn is_squashed(repository: &Repository, commits: &[ObjectId], kept: &[ObjectId]) -> Flow<bool> {
    let tip = commits[0];
    let mut fork_points = Vec::new();
    for commit in commits {
        fork_points.extend(repository.parents(*commit)?.into_iter().filter(|parent| !commits.contains(parent)));
    }
    let candidates = repository.commits_only_in(kept, &[tip], MAX_SQUASH_CANDIDATES)?;
    for fork_point in fork_points.into_iter().take(MAX_FORK_POINTS) {
        let changes = repository.differences(Some(fork_point), Some(tip))?;
        'candidates: for candidate in candidates.iter().filter(|_| !changes.is_empty()) {
            let Some(parent) = repository.parents(*candidate)?.first().copied() else { continue };
            for (path, own) in &changes {
                let theirs =
                    [repository.entry_at(parent, path.as_bstr())?, repository.entry_at(*candidate, path.as_bstr())?];
                if !is_same_change(repository, *own, theirs) {
                    continue 'candidates;
                }
            }
            return Ok(true);
        }
    }
    Ok(false)
}

/// Each is a file before and after. Other lines of it may have changed in between.
fn is_same_change(repository: &Repository, one: [Option<TreeFile>; 2], other: [Option<TreeFile>; 2]) -> bool {
    if other[0] == other[1] {
        return false;
    }
    one[1] == other[1]
        || changed_lines(repository, one).is_some_and(|own| Some(own) == changed_lines(repository, other))
}

/// How many more times each line is there afterwards. `None` if that tells nothing.
fn changed_lines(repository: &Repository, sides: [Option<TreeFile>; 2]) -> Option<FxHashMap<Vec<u8>, isize>> {
    let mut counts = FxHashMap::default();
    for (side, sign) in sides.into_iter().zip([-1, 1]) {
        for line in repository.gix().find_blob(side?.id).ok()?.data.lines() {
            *counts.entry(line.to_owned()).or_default() += sign;
        }
    }
    counts.retain(|_, count| *count != 0);
    Some(counts).filter(|counts| !counts.is_empty())
}

/// The stashes that are gone, and the files whose only copy was in a stash or a commit of the same call.
pub(super) fn dropped_content(before: &State, after: &Saved) -> Flow<Vec<Dropped>> {
    let site = &after.site;
    let mut dropped = Vec::new();
    let shared = before.shared(site);
    for at in before.kept(site)?.new.difference(&after.state.kept(site)?.new) {
        for (path, content) in shared.commits[*at].recorded.iter() {
            dropped.extend(lost_file(after, path.as_bstr(), *content)?);
        }
    }
    let left = after.state.stashes(site)?;
    for (position, entry) in before.stashes(site)?.into_iter().enumerate().filter(|(_, entry)| !left.contains(entry)) {
        let mut lost = Vec::new();
        for (path, stashed) in stashed_files(&after.tree.repository, &entry)? {
            for content in [stashed.disk, stashed.index].into_iter().filter(|it| *it != stashed.head).flatten() {
                lost.extend(lost_file(after, path.as_bstr(), content)?);
            }
        }
        match entry {
            StashEntry::New(_) => dropped.append(&mut lost),
            StashEntry::Stored(stash) if !lost.is_empty() => dropped.push(Dropped::Stash { position, stash }),
            StashEntry::Stored(_) => {}
        }
    }
    Ok(dropped)
}

/// What has been applied, or is committed elsewhere, is no loss.
fn lost_file(saved: &Saved, path: &BStr, content: Content) -> Flow<Option<Dropped>> {
    let Some(origin) = content.origin() else { return Ok(None) };
    if saved.is_on_disk(path, origin) || saved.holds(path, origin)? {
        return Ok(None);
    }
    Ok(Some(Dropped::File { path: saved.tree.path_of(path), origin }))
}

pub(super) fn stashed_files(repository: &Repository, entry: &StashEntry) -> Flow<Files> {
    match entry {
        StashEntry::New(files) => Ok(files.to_vec()),
        StashEntry::Stored(stash) => files_in_stash(repository, stash.commit),
    }
}

/// A stash is a commit of the disk, whose parents are `HEAD`, the index and the untracked files.
pub(super) fn files_in_stash(repository: &Repository, stash: ObjectId) -> Flow<Files> {
    let parents = repository.parents(stash)?;
    let head = parents.first().copied();
    let mut files = BTreeMap::<_, Versions>::new();
    for (path, [old, new]) in repository.differences(head, parents.get(1).copied())? {
        files.entry(path).or_insert(Versions::unchanged(old.map(Content::Object))).index = new.map(Content::Object);
    }
    for (path, [old, new]) in repository.differences(head, Some(stash))? {
        files.entry(path).or_insert(Versions::unchanged(old.map(Content::Object))).disk = new.map(Content::Object);
    }
    for (path, [_, new]) in repository.differences(None, parents.get(2).copied())? {
        files.entry(path).or_default().disk = new.map(Content::Object);
    }
    Ok(files.into_iter().collect())
}
