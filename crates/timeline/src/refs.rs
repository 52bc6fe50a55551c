//! Branches and stashes: which a call dropped or made, and what they hold.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};

use super::key::Key;
use super::look::Look;
use super::record::{SavedRefs, SavedStash};
use steering_project::RepoPath;
use steering_project::git::Repository;

/// How many of the commits that one call made are looked into.
const MAX_NEW_COMMITS: usize = 50;
/// How many of the newest stashes a changed file is compared with.
const MAX_STASHES: usize = 8;

pub(super) fn id_of(text: &str) -> Option<ObjectId> {
    text.parse().ok()
}

impl SavedRefs {
    /// Reads no object, so it stays quick with many branches.
    pub fn of(look: &Look) -> Self {
        let Some((status, repository)) = look.top().and_then(|top| Some((top, top.repository()?))) else {
            return Self::default();
        };
        let mut refs = Self { head: status.head.map(|head| head.to_string()), ..Self::default() };
        for branch in repository.branches().unwrap_or_default() {
            // Undo could not make a branch again whose name is not UTF-8.
            if let Some(name) = branch.name.strip_prefix("refs/heads/").filter(|name| !name.contains('\u{fffd}')) {
                refs.branches.insert(name.to_owned(), branch.commit.to_string());
            }
        }
        let stashes = repository.stashes().unwrap_or_default().into_iter();
        refs.stashes
            .extend(stashes.map(|stash| SavedStash { commit: stash.commit.to_string(), message: stash.message }));
        refs
    }

    /// Those that `now` lacks. A branch that was renamed is not among them.
    pub fn without(&self, now: &Self) -> Self {
        let was_renamed =
            |tip: &String| now.branches.iter().any(|(name, it)| it == tip && !self.branches.contains_key(name));
        let mut gone = Self { head: None, ..self.clone() };
        gone.branches.retain(|name, tip| !now.branches.contains_key(name) && !was_renamed(tip));
        gone.stashes.retain(|stash| !now.stashes.iter().any(|it| it.commit == stash.commit));
        gone
    }

    fn tips(&self) -> Vec<ObjectId> {
        let stashes = self.stashes.iter().map(|stash| &stash.commit);
        self.head.iter().chain(self.branches.values()).chain(stashes).filter_map(|tip| id_of(tip)).collect()
    }

    /// The commits that were made since `before`, at `started` or later. A stash's parts are among them.
    pub fn made_since(&self, before: &Self, started: i64, repository: &Repository) -> Vec<ObjectId> {
        let commits = repository.commits_only_in(&self.tips(), &before.tips(), MAX_NEW_COMMITS).unwrap_or_default();
        let time = |id: ObjectId| Some(repository.gix().find_commit(id).ok()?.time().ok()?.seconds);
        commits.into_iter().filter(|&id| time(id).is_some_and(|time| time >= started / 1_000_000_000)).collect()
    }
}

/// The files that a commit changes, with their new ids. A stash keeps untracked files in a third parent.
pub(super) fn files_of(repository: &Repository, commit: ObjectId) -> Vec<(RepoPath, Option<ObjectId>)> {
    let parents = repository.parents(commit).unwrap_or_default();
    let parts =
        [(parents.first().copied(), commit)].into_iter().chain(parents.get(2).map(|&untracked| (None, untracked)));
    let differences = parts.flat_map(|(base, part)| repository.differences(base, Some(part)).unwrap_or_default());
    differences.map(|(path, [_, file])| (path, file.map(|file| file.id))).collect()
}

/// Whether `commit` has `content` at `path`, line ends aside.
pub(super) fn has_content(repository: &Repository, commit: ObjectId, path: &BStr, content: &[u8]) -> bool {
    let blob =
        repository.entry_at(commit, path).ok().flatten().and_then(|file| repository.gix().find_blob(file.id).ok());
    blob.is_some_and(|blob| blob.data == content || blob.data == content.replace("\r\n", "\n"))
}

/// Whether a branch, a tag or a remote's branch reaches `commit`.
pub(super) fn is_reachable(repository: &Repository, commit: ObjectId) -> bool {
    let refs = ["refs/heads/", "refs/tags/", "refs/remotes/"]
        .iter()
        .flat_map(|prefix| repository.refs(prefix).unwrap_or_default());
    let keepers: Vec<_> = refs.map(|found| found.commit).collect();
    repository.commits_only_in(&[commit], &keepers, 1).is_ok_and(|only| only.is_empty())
}

/// The stashes from which a call may have taken changes: those that it dropped, and the newest of the others.
pub(super) struct Stashed {
    dropped: Vec<SavedStash>,
    kept: Vec<SavedStash>,
    files: OnceCell<Vec<StashedFile>>,
}

struct StashedFile {
    stash: String,
    path: RepoPath,
    id: Option<ObjectId>,
}

impl Stashed {
    pub fn new(dropped: &[SavedStash], now: &SavedRefs) -> Self {
        let newest = |stashes: &[SavedStash]| stashes.iter().take(MAX_STASHES).cloned().collect();
        Self { dropped: newest(dropped), kept: newest(&now.stashes), files: OnceCell::new() }
    }

    /// Whether the change to a file came out of a stash that is not among the agent's `own`.
    pub fn gave(&self, look: &Look, key: &Key, own: &BTreeSet<String>) -> bool {
        let Some(top) = look.top().filter(|_| !self.dropped.is_empty() || !self.kept.is_empty()) else { return false };
        let files = self.files.get_or_init(|| {
            let mut files = Vec::new();
            let Some(repository) = top.repository() else { return files };
            for stash in self.dropped.iter().chain(&self.kept).filter(|stash| !own.contains(&stash.commit)) {
                let changed = id_of(&stash.commit).map(|commit| files_of(&repository, commit)).unwrap_or_default();
                files.extend(changed.into_iter().map(|(path, id)| StashedFile {
                    stash: stash.commit.clone(),
                    path,
                    id,
                }));
            }
            files.sort_by_cached_key(|file| Key::of_bytes(&file.path));
            files
        });
        let first = files.partition_point(|file| Key::of_bytes(&file.path) < *key);
        files[first..].iter().take_while(|file| Key::of_bytes(&file.path) == *key).any(|file| {
            self.dropped.iter().any(|stash| stash.commit == file.stash) || top.blob_id(&file.path) == file.id
        })
    }
}
