//! How commits are related.

use super::{Repository, Result};
use gix::ObjectId;

impl Repository {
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
