//! The ignore patterns of a work tree, with its `.gitignore` files as the steps so far have left them.

use super::work_tree::{WorkTree, with_slash};
use crate::disk::{Content, Disk, Held, Origin, join, names};
use gix::bstr::{BStr, ByteSlice};
use gix::glob::pattern::Case;
use rustc_hash::FxHashMap;
use steering_project::RepoPath;
use steering_project::view::ignores::Ignores;

pub(super) struct IgnoreRules {
    tree: WorkTree,
    disk: Disk,
    /// Those that hold in the whole repository.
    common: Ignores,
    pub case: Case,
    /// `None` for a folder that is itself ignored.
    by_folder: FxHashMap<RepoPath, Option<Ignores>>,
}

impl IgnoreRules {
    /// `tree` has been scanned.
    pub fn new(tree: &WorkTree, disk: &Disk) -> Self {
        let stored = tree.scan.as_ref().and_then(|scan| scan.status.ignores());
        let (common, case) = stored.unwrap_or((Ignores::default(), Case::Sensitive));
        Self { tree: tree.clone(), disk: disk.clone(), common, case, by_folder: FxHashMap::default() }
    }

    /// Whether a pattern matches the path or a folder above it, tracked or not.
    pub fn ignores(&mut self, path: &BStr, is_folder: bool) -> bool {
        let case = self.case;
        self.in_folder(parent_of(path)).is_none_or(|ignores| ignores.matches(path, is_folder, case))
    }

    fn in_folder(&mut self, folder: &BStr) -> Option<&Ignores> {
        if !self.by_folder.contains_key(folder) {
            let outer = match folder.is_empty() {
                true => Some(self.common.clone()),
                false if self.ignores(folder, true) => None,
                false => self.in_folder(parent_of(folder)).cloned(),
            };
            let own = outer.map(|outer| self.with_file_in(folder, outer));
            self.by_folder.insert(RepoPath::new(folder), own);
        }
        self.by_folder[folder].as_ref()
    }

    pub fn common(&self) -> Ignores {
        self.common.clone()
    }

    /// Adds the patterns of one folder's `.gitignore`.
    pub fn with_file_in(&self, folder: &BStr, outer: Ignores) -> Ignores {
        let base = with_slash(folder);
        let content = match self.disk.overlay.at(&join(&self.tree.path_of(folder), ".gitignore")) {
            Held::Original(path) => return outer.with(&names::path_of(&path), base.as_bstr()),
            Held::File(content) => content,
            _ => return outer,
        };
        let mut text = match content.origin() {
            Some(Origin::OnDisk(path)) => self.disk.before_call().read(&self.disk.text(path)).unwrap_or_default(),
            Some(Origin::Object(id)) => {
                self.tree.repository.gix().find_blob(id).map(|mut blob| blob.take_data()).unwrap_or_default()
            }
            None => Vec::new(),
        };
        if let Content::Written { text: Some(added), .. } = content {
            text.extend(self.disk.text(added).bytes());
        }
        outer.with_text(&text, base.as_bstr())
    }
}

fn parent_of(path: &BStr) -> &BStr {
    &path[..path.rfind_byte(b'/').unwrap_or(0)]
}
