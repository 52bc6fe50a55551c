//! What commits and the index hold.

use super::{Repository, Result};
use crate::path::{RealPath, RepoPath};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;
use std::collections::BTreeMap;

/// A file, a link or a submodule in a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TreeFile {
    pub id: ObjectId,
    pub kind: EntryKind,
}

impl Repository {
    /// The empty tree before the first commit.
    pub fn head_tree(&self) -> Result<ObjectId> {
        let Some(head) = self.head_commit()? else { return Ok(ObjectId::empty_tree(self.gix().object_hash())) };
        let commit = self.gix().find_commit(head).map_err(|error| self.unreadable(error))?;
        Ok(commit.tree_id().map_err(|error| self.unreadable(error))?.detach())
    }

    fn tree(&self, commit_or_tree: ObjectId) -> Result<gix::Tree<'_>> {
        let object = self.gix().find_object(commit_or_tree).map_err(|error| self.unreadable(error))?;
        object.peel_to_tree().map_err(|error| self.unreadable(error))
    }

    pub fn entry_at(&self, commit_or_tree: ObjectId, path: &BStr) -> Result<Option<TreeFile>> {
        let entry =
            self.tree(commit_or_tree)?.lookup_entry(path.split_str("/")).map_err(|error| self.unreadable(error))?;
        Ok(entry.map(|entry| TreeFile { id: entry.object_id(), kind: entry.mode().kind() }))
    }

    pub fn files_at(&self, commit_or_tree: ObjectId) -> Result<BTreeMap<RepoPath, TreeFile>> {
        let differences = self.differences(None, Some(commit_or_tree))?;
        Ok(differences.into_iter().filter_map(|(path, [_, file])| Some((path, file?))).collect())
    }

    /// The files that differ between two commits or trees, as each has them. Folders that are equal are not read.
    pub fn differences(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<BTreeMap<RepoPath, [Option<TreeFile>; 2]>> {
        let mut found = BTreeMap::new();
        let mut pending = vec![(RepoPath::default(), [old, new])];
        while let Some((folder, trees)) = pending.pop() {
            for (name, sides) in self.side_by_side(trees)?.into_iter().filter(|(_, [old, new])| old != new) {
                let path = folder.child(name);
                let folders = sides.map(|side| side.filter(|it| it.kind == EntryKind::Tree).map(|it| it.id));
                let files = sides.map(|side| side.filter(|it| it.kind != EntryKind::Tree));
                if folders != [None, None] {
                    pending.push((path.clone(), folders));
                }
                if files != [None, None] {
                    found.insert(path, files);
                }
            }
        }
        Ok(found)
    }

    /// The entries of two trees, by name.
    fn side_by_side(&self, trees: [Option<ObjectId>; 2]) -> Result<BTreeMap<BString, [Option<TreeFile>; 2]>> {
        let mut entries = BTreeMap::<BString, [Option<TreeFile>; 2]>::new();
        for (side, id) in trees.into_iter().enumerate() {
            let Some(id) = id else { continue };
            for entry in self.tree(id)?.iter() {
                let entry = entry.map_err(|error| self.unreadable(error))?;
                let file = TreeFile { id: entry.object_id(), kind: entry.mode().kind() };
                entries.entry(entry.filename().to_owned()).or_default()[side] = Some(file);
            }
        }
        Ok(entries)
    }

    fn committed(&self, path: &RealPath) -> Result<Option<TreeFile>> {
        let Some(relative) = self.relative(path) else { return Ok(None) };
        self.entry_at(self.head_tree()?, &relative)
    }

    /// The regular file that `HEAD` has at this path.
    pub fn committed_content(&self, path: &RealPath) -> Result<Option<Vec<u8>>> {
        let Some(TreeFile { id, kind: EntryKind::Blob | EntryKind::BlobExecutable }) = self.committed(path)? else {
            return Ok(None);
        };
        Ok(Some(self.gix().find_blob(id).map_err(|error| self.unreadable(error))?.take_data()))
    }

    /// Whether the index has this path.
    pub fn is_tracked(&self, path: &RealPath) -> Result<bool> {
        let Some(relative) = self.relative(path) else { return Ok(false) };
        Ok(self.index()?.entry_range(&relative).is_some())
    }

    /// Whether `HEAD` has this content at this path, line endings aside.
    pub fn is_committed_unchanged(&self, path: &RealPath, content: &[u8]) -> Result<bool> {
        let Some(committed) = self.committed(path)? else { return Ok(false) };
        let is_committed = |bytes: &[u8]| {
            gix::objs::compute_hash(committed.id.kind(), gix::objs::Kind::Blob, bytes)
                .is_ok_and(|id| id == committed.id)
        };
        Ok(is_committed(content) || is_committed(&content.replace("\r\n", "\n")))
    }
}
