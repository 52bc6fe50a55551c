//! Where the content of a file came from, so that the user's work stays theirs when it is moved, copied or unstashed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use rusqlite::params;
use rustc_hash::FxHashMap;
use steering_project::RepoPath;

use super::look::{Look, innermost};
use super::refs::{files_of, stored_stashes};
use crate::error::Result;
use crate::store::{Change, Contents, Item, Project};
use crate::version::{Content, Version};

/// How many of the newest stashes a changed file is compared with.
const MAX_STASHES: usize = 8;
/// How many files of one size are read to find the one that was moved.
const MAX_TWINS: usize = 4;

/// Files that went, each with a value of the caller's, to be found again by what has come.
pub(crate) struct Departed<'d, T> {
    by_identity: FxHashMap<(u64, i64), T>,
    by_content: FxHashMap<&'d Content, T>,
    by_name: FxHashMap<(u64, &'d str), Vec<(&'d Version, T)>>,
    by_size: FxHashMap<u64, Vec<(&'d Version, T)>>,
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl<'d, T: Copy> Departed<'d, T> {
    pub fn of(files: impl Iterator<Item = (&'d str, &'d Version, T)>) -> Self {
        let mut departed = Self {
            by_identity: FxHashMap::default(),
            by_content: FxHashMap::default(),
            by_name: FxHashMap::default(),
            by_size: FxHashMap::default(),
        };
        for (path, version, value) in files {
            if version.stamp.born != 0 {
                departed.by_identity.insert(version.identity(), value);
            }
            // An empty file is like any other empty file.
            if version.stamp.size > 0 {
                if version.content.why_not_kept().is_none() {
                    departed.by_content.insert(&version.content, value);
                }
                departed.by_name.entry((version.stamp.size, name_of(path))).or_default().push((version, value));
                departed.by_size.entry(version.stamp.size).or_default().push((version, value));
            }
        }
        departed
    }

    /// The one that is the same file as `version`, or has the same bytes.
    pub fn find(&self, path: &str, version: &Version, contents: &Contents) -> Option<T> {
        let stamp = &version.stamp;
        let known = self.by_identity.get(&version.identity()).or_else(|| self.by_content.get(&version.content));
        known.copied().or_else(|| {
            let groups = [self.by_name.get(&(stamp.size, name_of(path))), self.by_size.get(&stamp.size)];
            let mut twins = groups.into_iter().flatten().flat_map(|group| group.iter().take(MAX_TWINS));
            twins.find(|(twin, _)| contents.has_same_bytes(twin, version)).map(|(_, value)| *value)
        })
    }
}

type StashedFiles = BTreeMap<RepoPath, Vec<Stashed>>;

struct Stashed {
    blob: Option<ObjectId>,
    /// Its stash has just gone, so a merge may have put it into the file.
    is_dropped: bool,
}

pub(super) struct Origins<'o> {
    project: &'o Project<'o>,
    look: &'o Look,
    ref_changes: &'o [Change],
    /// By git directory and session.
    stashed: RefCell<BTreeMap<(String, i64), StashedFiles>>,
}

impl<'o> Origins<'o> {
    pub fn new(project: &'o Project, look: &'o Look, ref_changes: &'o [Change]) -> Self {
        Self { project, look, ref_changes, stashed: RefCell::default() }
    }

    /// Whether the bytes are, or once were, those of the user's unsaved work.
    pub fn is_users_content(&self, version: &Version) -> Result<bool> {
        let Content::Copy(hash) = &version.content else { return Ok(false) };
        let sql = "SELECT 1 FROM changes WHERE whose = 'user' AND old_content = ?";
        Ok(version.stamp.size > 0
            && (self.project.state.is_users_copy(hash) || self.project.store.has(sql, [&version.content])?))
    }

    /// Whether the change to a file came out of a stash that the session did not make.
    pub fn is_from_others_stash(&self, path: &str, family: i64) -> Result<bool> {
        let Some((_, status, inside)) = innermost(&self.look.trees, path) else { return Ok(false) };
        let Some(git_dir) = status.location().map(|location| location.common_dir.text()) else { return Ok(false) };
        let mut known = self.stashed.borrow_mut();
        let key = (git_dir, family);
        if !known.contains_key(&key) {
            let mut files = StashedFiles::new();
            let dropped = self.ref_changes.iter().filter(|change| change.item == Item::Stash && change.new.is_none());
            let dropped: BTreeSet<_> = dropped.map(|change| &change.name).collect();
            for stash in stored_stashes(self.project, &key.0)?.iter().rev().take(MAX_STASHES) {
                let sql = "SELECT 1 FROM commits WHERE session = ? AND id = ?";
                if !self.project.store.has(sql, params![family, stash.commit])?
                    && let Some(repository) = status.repository()
                {
                    let is_dropped = dropped.contains(&stash.commit);
                    for (path, blob) in files_of(&repository, stash.commit.parse()?) {
                        files.entry(path).or_default().push(Stashed { blob, is_dropped });
                    }
                }
            }
            known.insert(key.clone(), files);
        }
        let mut versions = known[&key].get(&inside).into_iter().flatten();
        Ok(versions.any(|stashed| stashed.is_dropped || status.blob_id(&inside) == stashed.blob))
    }
}
