//! What commits and the index hold.

use super::{Repository, Result};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;
use std::collections::BTreeMap;
use std::path::Path;

/// A file, a link or a submodule in a commit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TreeFile {
    pub id: ObjectId,
    pub kind: EntryKind,
}

impl Repository {
    /// The object that a revision such as `main~2` or `stash@{1}` names.
    pub fn resolve(&self, revision: &str) -> Option<ObjectId> {
        Some(self.gix().rev_parse_single(revision).ok()?.detach())
    }

    /// The commit that a revision names, through any tag.
    pub fn commit(&self, revision: &str) -> Option<ObjectId> {
        Some(self.gix().find_object(self.resolve(revision)?).ok()?.peel_to_commit().ok()?.id)
    }

    /// The empty tree before the first commit.
    pub fn head_tree(&self) -> Result<ObjectId> {
        Ok(self.gix().head_tree_id_or_empty().map_err(|error| self.unreadable(error))?.detach())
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

    pub fn files_at(&self, commit_or_tree: ObjectId) -> Result<BTreeMap<BString, TreeFile>> {
        let differences = self.differences(None, Some(commit_or_tree))?;
        Ok(differences.into_iter().filter_map(|(path, [_, file])| Some((path, file?))).collect())
    }

    /// The files that differ between two commits or trees, as each has them. Folders that are equal are not read.
    pub fn differences(
        &self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
    ) -> Result<BTreeMap<BString, [Option<TreeFile>; 2]>> {
        let mut found = BTreeMap::new();
        let mut pending = vec![(BString::default(), [old, new])];
        while let Some((folder, trees)) = pending.pop() {
            let mut entries = BTreeMap::<BString, [Option<TreeFile>; 2]>::new();
            for (side, id) in trees.into_iter().enumerate() {
                let Some(id) = id else { continue };
                for entry in self.tree(id)?.iter() {
                    let entry = entry.map_err(|error| self.unreadable(error))?;
                    let file = TreeFile { id: entry.object_id(), kind: entry.mode().kind() };
                    entries.entry(entry.filename().to_owned()).or_default()[side] = Some(file);
                }
            }
            for (name, sides) in entries.into_iter().filter(|(_, [old, new])| old != new) {
                let path = gix::path::join_bstr_unix_pathsep(folder.as_bstr(), name.as_bstr()).into_owned();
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

    /// What `HEAD` has at this path, which must have its links resolved.
    pub fn committed_content(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let Some(relative) = self.relative(path) else { return Ok(None) };
        let entry = self.entry_at(self.head_tree()?, relative.as_bstr())?;
        let Some(file) = entry.filter(|it| matches!(it.kind, EntryKind::Blob | EntryKind::BlobExecutable)) else {
            return Ok(None);
        };
        Ok(Some(self.gix().find_blob(file.id).map_err(|error| self.unreadable(error))?.take_data()))
    }

    /// Whether the index has this path, which must have its links resolved.
    pub fn is_tracked(&self, path: &Path) -> Result<bool> {
        let Some(relative) = self.relative(path) else { return Ok(false) };
        Ok(self.index()?.entry_range(relative.as_bstr()).is_some())
    }

    /// Whether `HEAD` has this content at this path, line endings aside. The path must have its links resolved.
    pub fn is_committed_unchanged(&self, path: &Path, content: &[u8]) -> Result<bool> {
        let Some(relative) = self.relative(path) else { return Ok(false) };
        let Some(committed) = self.entry_at(self.head_tree()?, relative.as_bstr())? else { return Ok(false) };
        let is_committed = |bytes: &[u8]| {
            gix::objs::compute_hash(committed.id.kind(), gix::objs::Kind::Blob, bytes)
                .is_ok_and(|id| id == committed.id)
        };
        Ok(is_committed(content) || is_committed(&content.replace("\r\n", "\n")))
    }
}
