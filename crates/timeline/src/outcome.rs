//! What became of a checkpoint's files, and which of that is a loss to the user.

use std::collections::BTreeSet;
use std::path::Path;

use gix::ObjectId;
use steering_env::fs::read_small;

use super::Limits;
use super::key::Key;
use super::look::{Look, State};
use super::record::{Content, Fate, Record, SavedFile, SavedRefs};
use super::refs::{files_of, has_content, id_of, is_reachable};
use super::save::folders_of;
use super::store::object_path;
use steering_project::view::OnDisk;
use steering_project::{RepoPath, Stamp};

/// A project after a call.
pub(super) struct After<'a> {
    pub look: &'a Look,
    pub refs: &'a SavedRefs,
    /// The commits and stashes that the call made.
    pub commits: &'a [ObjectId],
    pub store: &'a Path,
    pub limits: &'a Limits,
}

/// The user's work that is gone from the project and from git's refs.
#[derive(Default)]
pub(super) struct Losses {
    pub files: Vec<Key>,
    pub branches: Vec<String>,
    pub stashes: Vec<String>,
}

/// Trims the record of a call whose end was not seen, against the project as it is now.
pub(super) fn trim_unfinished(record: &mut Record, look: &Look, refs: &SavedRefs, store: &Path) {
    let repository = look.top().and_then(|top| top.repository());
    let commits = repository.map(|it| refs.made_since(&record.refs, record.time * 1_000_000, &it)).unwrap_or_default();
    After { look, refs, commits: &commits, store, limits: &Limits::default() }.trim(record);
}

impl After<'_> {
    /// Drops from an unfinished record all that is still as it was, and gives each other file its fate.
    pub fn trim(&self, record: &mut Record) {
        let time = record.time * 1_000_000;
        record.files.retain(|key, file| {
            file.fate = self.fate_of(key, file, time);
            // Whoever works in a linked work tree goes on editing meanwhile.
            let is_elsewhere =
                || self.look.place_of(key).is_some_and(|(status, _)| !status.root.starts_with(&self.look.root));
            file.fate.is_some_and(|fate| fate != Fate::Changed || !is_elsewhere())
        });
        // A file that is staged anew or committed is clean, and its older staged version was given up on purpose.
        record.staged.retain(|key, stage| {
            let is_discarded = record.files.get(key).is_some_and(|file| file.fate != Some(Fate::Changed));
            let is_clean = !self.look.files.contains_key(key) && self.commits.is_empty();
            (is_discarded || is_clean) && self.look.indexed(key).as_ref() != Some(&stage.blob)
        });
        record.refs = if self.look.top().is_some() { record.refs.without(self.refs) } else { SavedRefs::default() };
        let folders = folders_of(record.files.keys(), &self.look.root);
        record.folders.retain(|folder, _| folders.contains(folder));
    }

    fn fate_of(&self, key: &Key, file: &SavedFile, time: i64) -> Option<Fate> {
        let before = file.before.as_ref()?;
        let was = State { stamp: Some(before.stamp), content: file.copy.content().cloned(), read: time };
        let unsaved = self.look.files.get(key);
        let now = match unsaved.filter(|unsaved| unsaved.state.content.is_some()) {
            Some(unsaved) => unsaved.state.clone(),
            None => {
                let path = key.path(&self.look.root);
                let max_size = if was.content.is_some() { before.stamp.size } else { 0 };
                let stamp = Stamp::at(&path);
                if was.holds_for(stamp) {
                    return None;
                }
                State::of(&path, stamp, max_size)
            }
        };
        if now.is_same(&was) {
            return None;
        }
        if now.stamp.is_none() {
            return Some(Fate::Removed);
        }
        let change = unsaved.and_then(|unsaved| unsaved.change);
        let Some(indexed) = self.look.indexed(key).filter(|_| change.is_none_or(|it| it.disk == OnDisk::Same)) else {
            return Some(Fate::Changed);
        };
        // An edit that the same call staged or committed leaves a clean file too.
        let is_new =
            before.indexed.as_ref() != Some(&indexed) && (change.is_some() || self.was_committed(key, &indexed));
        Some(if is_new { Fate::Changed } else { Fate::Reverted })
    }

    /// Whether the call committed the version `blob` of a file.
    fn was_committed(&self, key: &Key, blob: &str) -> bool {
        let Some((repository, path)) = self.look.place_of(key).and_then(|(it, path)| Some((it.repository()?, path)))
        else {
            return false;
        };
        let has = |commit| repository.entry_at(commit, &path).ok().flatten().map(|file| file.id) == id_of(blob);
        let brings =
            |&commit: &ObjectId| has(commit) && !repository.parents(commit).unwrap_or_default().into_iter().any(has);
        self.commits.iter().any(brings)
    }

    /// `record` is trimmed. `changed` has the files that are new or different since the look before.
    pub fn losses(&self, record: &Record, changed: &BTreeSet<&Key>, own_commits: &BTreeSet<String>) -> Losses {
        let states = || changed.iter().filter_map(|&key| self.look.files.get(key)).map(|unsaved| &unsaved.state);
        let moved_content: BTreeSet<&Content> = states().filter_map(|state| state.content.as_ref()).collect();
        let moved_files: BTreeSet<_> =
            states().filter_map(|state| state.stamp).map(|it| (it.inode, it.born, it.size)).collect();
        let mut losses = Losses::default();
        for (key, file) in record.files.iter().filter(|(_, file)| file.fate != Some(Fate::Changed)) {
            let Some(stamp) = file.before.as_ref().filter(|before| before.users).map(|before| before.stamp) else {
                continue;
            };
            let lives_on = (file.fate == Some(Fate::Removed)
                && moved_files.contains(&(stamp.inode, stamp.born, stamp.size)))
                || file.copy.content().is_some_and(|it| moved_content.contains(it) || self.is_in_new_commit(key, it));
            if !lives_on {
                losses.files.push(key.clone());
            }
        }
        let Some(repository) = self.look.top().filter(|_| !record.refs.is_empty()).and_then(|top| top.repository())
        else {
            return losses;
        };
        let users = |commit: &String| id_of(commit).filter(|_| !own_commits.contains(commit));
        for (name, tip) in &record.refs.branches {
            if users(tip).is_some_and(|tip| !is_reachable(&repository, tip)) {
                losses.branches.push(name.clone());
            }
        }
        for stash in &record.refs.stashes {
            let was_applied = |commit| {
                let is_there = |(path, id): &(RepoPath, _)| {
                    changed.contains(&Key::of_bytes(path))
                        || self.look.top().is_some_and(|top| top.blob_id(path) == *id)
                };
                files_of(&repository, commit).iter().all(is_there)
            };
            if users(&stash.commit).is_some_and(|commit| !was_applied(commit)) {
                losses.stashes.push(stash.message.clone());
            }
        }
        losses
    }

    fn is_in_new_commit(&self, key: &Key, content: &Content) -> bool {
        let Some((status, path)) = self.look.place_of(key) else { return false };
        let Some(repository) = status.repository() else { return false };
        // A submodule's new commits are not followed, so its `HEAD` and its newest stash stand for them.
        let mut commits = self.commits.to_vec();
        if status.root != self.look.root {
            commits = ["HEAD", "refs/stash", "refs/stash^3"]
                .iter()
                .filter_map(|revision| repository.commit(revision))
                .collect();
        }
        let read = || read_small(&object_path(self.store, content), self.limits.file).ok().flatten();
        !commits.is_empty()
            && read().is_some_and(|bytes| commits.iter().any(|&commit| has_content(&repository, commit, &path, &bytes)))
    }
}
