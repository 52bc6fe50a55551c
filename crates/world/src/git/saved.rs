//! Whether a commit or a stash holds a piece of content, so that to discard it loses nothing.

use super::model::{Content, Files, Model, StashEntry};
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use steering_project::git::Result;

/// How far back from `HEAD`, and on how many other refs, a copy of a file is looked for.
const MAX_ANCESTORS: usize = 30;
const MAX_TIPS: usize = 200;
/// After this many files that no other commit has, the call loses work whatever the rest are, and the search ends.
const MAX_VAIN_SEARCHES: usize = 20;
/// A larger file is not read to see whether a commit has it.
const MAX_HASHED_BYTES: u64 = 8 << 20;

impl Model {
    /// The commits that branches, tags and remote-tracking branches point to now, and a detached `HEAD`.
    pub fn keepers(&self) -> Result<Vec<ObjectId>> {
        let mut keepers = self.kept.clone();
        keepers.extend(self.tip);
        keepers.extend(self.moved_refs.values().flatten());
        let read = || {
            let kinds = ["refs/heads/", "refs/remotes/", "refs/tags/"].map(|prefix| self.repository.refs(prefix));
            Ok(kinds.into_iter().collect::<Result<Vec<_>>>()?.concat())
        };
        let stored = self.stored_refs.get_or_init(read).as_ref().map_err(Clone::clone)?;
        keepers.extend(stored.iter().filter(|it| !self.moved_refs.contains_key(&it.name)).map(|it| it.commit));
        Ok(keepers)
    }

    fn id_of(&self, path: &BStr, content: Content) -> Option<ObjectId> {
        match content {
            Content::Object(file) => Some(file.id),
            Content::OnDisk => {
                let status = self.status.as_ref()?;
                status
                    .changes
                    .get(path)?
                    .stamp
                    .filter(|stamp| stamp.size <= MAX_HASHED_BYTES)
                    .and_then(|_| status.blob_id(path))
            }
            Content::Conflicted => None,
        }
    }

    pub(super) fn are_equal(&self, path: &BStr, one: Option<Content>, other: Option<Content>) -> bool {
        let id = |content: Option<Content>| self.id_of(path, content?);
        one == other || (other.is_some() && id(one).is_some_and(|one| Some(one) == id(other)))
    }

    /// Whether a commit or a stash has this content, at this path or at one that it was renamed from.
    pub(super) fn is_saved(&self, path: &BStr, content: Content) -> Result<bool> {
        let at_path =
            |files: &Files| files.binary_search_by(|(it, _)| it.as_bstr().cmp(path)).ok().map(|at| files[at].1);
        let is_stashed = |entry: &StashEntry| match entry {
            StashEntry::New(files) => at_path(files).is_some_and(|it| [it.index, it.disk].contains(&Some(content))),
            StashEntry::Stored(_) => false,
        };
        if self.files.get(path).is_some_and(|versions| versions.head == Some(content))
            || self.new_commits.iter().any(|commit| at_path(&commit.files).is_some_and(|it| it.head == Some(content)))
            || self.stashes.iter().any(is_stashed)
        {
            return Ok(true);
        }
        // Ignored data is large, and hardly ever committed, so only the first few files are read.
        let is_ignored = self.files.get(path).is_some_and(|versions| versions.is_ignored);
        if is_ignored && self.vain_searches.get() >= MAX_VAIN_SEARCHES {
            return Ok(false);
        }
        let Some(id) = self.id_of(path, content).filter(|id| self.repository.gix().has_object(id)) else {
            self.vain_searches.set(self.vain_searches.get() + usize::from(is_ignored));
            return Ok(false);
        };
        let is_it = |content: Option<Content>| matches!(content, Some(Content::Object(file)) if file.id == id);
        if self.files.values().any(|versions| is_it(versions.head)) {
            return Ok(true);
        }
        if self.vain_searches.get() >= MAX_VAIN_SEARCHES {
            return Ok(false);
        }
        for commit in self.likely_holders()? {
            if is_it(self.stored(commit, path)?) {
                return Ok(true);
            }
        }
        self.vain_searches.set(self.vain_searches.get() + 1);
        Ok(false)
    }

    fn likely_holders(&self) -> Result<Vec<ObjectId>> {
        let mut commits = self.repository.commits_only_in(self.tip.as_slice(), &[], MAX_ANCESTORS)?;
        commits.extend(self.keepers()?.into_iter().take(MAX_TIPS));
        for entry in &self.stashes {
            if let StashEntry::Stored(stash) = entry {
                commits.push(stash.commit);
                commits.extend(self.repository.parents(stash.commit)?.into_iter().skip(1));
            }
        }
        Ok(commits)
    }

    /// Whether the path differs from `HEAD`, or once did.
    pub fn knows(&self, path: &BStr) -> bool {
        self.files.contains_key(path)
    }

    /// The commits that no remote has, up to `limit` of them.
    pub fn unpublished(&self, limit: usize) -> Result<Vec<ObjectId>> {
        let remotes = self.repository.refs("refs/remotes/")?.into_iter().map(|found| found.commit);
        let published: Vec<_> = remotes.chain(self.pushed.iter().copied()).collect();
        self.repository.commits_only_in(&self.keepers()?, &published, limit)
    }

    /// The files that the call has committed or stashed, and not pushed.
    pub fn newly_stored(&self) -> impl Iterator<Item = &BStr> {
        let committed = self.new_commits.iter().filter(|commit| !commit.is_pushed).map(|commit| &commit.files);
        let stashed =
            self.stashes.iter().filter_map(|entry| if let StashEntry::New(files) = entry { Some(files) } else { None });
        committed.chain(stashed).flatten().map(|(path, _)| path.as_bstr())
    }

    /// Whether the disk or the index has content at this path that nothing else holds.
    pub fn is_unsaved(&self, path: &BStr) -> Result<bool> {
        let Some(versions) = self.files.get(path) else { return Ok(false) };
        let staged = versions.index.filter(|it| *it != Content::Conflicted && Some(*it) != versions.disk);
        for content in [versions.disk, staged].into_iter().flatten() {
            if !self.is_saved(path, content)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
