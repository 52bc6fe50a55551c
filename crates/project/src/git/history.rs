//! Refs, stashes, and the commits that they hold.

use super::{Repository, Result};
use gix::ObjectId;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ref {
    /// In full, such as `refs/heads/main`.
    pub name: String,
    pub commit: ObjectId,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stash {
    pub commit: ObjectId,
    /// As `git stash list` shows it.
    pub message: String,
}

impl Repository {
    /// Whether a ref such as `refs/heads/main` exists.
    pub fn has_ref(&self, full_name: &str) -> bool {
        matches!(self.gix().try_find_reference(full_name), Ok(Some(found)) if found.name().as_bstr() == full_name)
    }

    /// The refs under a prefix such as `refs/tags/` that lead to a commit. Symbolic refs are left out.
    pub fn refs(&self, prefix: &str) -> Result<Vec<Ref>> {
        let store = self.gix().references().map_err(|error| self.unreadable(error))?;
        let all = store.prefixed(prefix).map_err(|error| self.unreadable(error))?;
        // git passes over a broken ref too.
        let direct = all.flatten().filter(|found| found.try_id().is_some());
        let peeled = |mut found: gix::Reference<'_>| {
            Some(Ref { name: found.name().as_bstr().to_string(), commit: found.peel_to_commit().ok()?.id })
        };
        Ok(direct.filter_map(peeled).collect())
    }

    pub fn branches(&self) -> Result<Vec<Ref>> {
        self.refs("refs/heads/")
    }

    /// Newest first, so `stash@{n}` is the entry at `n`.
    pub fn stashes(&self) -> Result<Vec<Stash>> {
        let found = self.gix().try_find_reference("refs/stash").map_err(|error| self.unreadable(error))?;
        let Some(stash) = found else { return Ok(Vec::new()) };
        let mut log = stash.log_iter();
        let lines = log.all().map_err(|error| self.unreadable(error))?.into_iter().flatten().flatten();
        let mut stashes: Vec<_> =
            lines.map(|line| Stash { commit: line.new_oid(), message: line.message.to_string() }).collect();
        stashes.reverse();
        Ok(stashes)
    }

    pub fn parents(&self, commit: ObjectId) -> Result<Vec<ObjectId>> {
        let commit = self.gix().find_commit(commit).map_err(|error| self.unreadable(error))?;
        // A shallow clone lacks the parents of its oldest commits.
        Ok(commit.parent_ids().map(gix::Id::detach).filter(|parent| self.gix().has_object(parent)).collect())
    }

    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Option<ObjectId> {
        Some(self.gix().merge_base(one, other).ok()??.detach())
    }

    /// The commits that `tips` reach and `keepers` do not, up to `limit` of them.
    pub fn commits_only_in(&self, tips: &[ObjectId], keepers: &[ObjectId], limit: usize) -> Result<Vec<ObjectId>> {
        let tips = tips.iter().copied().filter(|tip| !keepers.contains(tip));
        let walk = self.gix().rev_walk(tips).with_hidden(keepers.iter().copied());
        let commits = walk.all().map_err(|error| self.unreadable(error))?.take(limit);
        commits.map(|commit| Ok(commit.map_err(|error| self.unreadable(error))?.id)).collect()
    }
}
