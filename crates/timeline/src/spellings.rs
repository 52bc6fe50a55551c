//! On macOS and Windows, `docs/a` still opens the file after its folder is renamed to `Docs`. To the timeline those are
//! two paths, and only the one that the volume has stored is there.

use std::borrow::Cow;
use std::cell::RefCell;

use gix::utils::str::precompose;
use rustc_hash::FxHashMap;
use steering_project::spelling::stored_name;

use crate::store::Project;

/// It remembers folders, and so lasts for one look at the disk.
pub(crate) struct Spellings {
    /// By its path, how each folder is stored.
    folders: RefCell<FxHashMap<String, String>>,
}

impl Spellings {
    /// The top of a work tree counts as rightly spelled, since all its files are known by that path.
    pub fn of(project: &Project) -> Self {
        let tops = project.state.outline.work_trees.keys().chain([&project.root]);
        Self { folders: RefCell::new(tops.map(|top| (top.clone(), top.clone())).collect()) }
    }

    /// The path of the file that `path` opens, if that is spelled in another way.
    pub fn other_than(&self, path: &str) -> Option<String> {
        // Git on macOS composes the accents of every name, whichever form is stored.
        let is_other = |stored: &String| precompose(Cow::Borrowed(stored)) != precompose(Cow::Borrowed(path));
        Some(self.stored(path)).filter(is_other)
    }

    fn stored(&self, path: &str) -> String {
        if let Some(known) = self.folders.borrow().get(path) {
            return known.clone();
        }
        let Some((folder, name)) = path.rsplit_once('/') else { return path.to_owned() };
        let stored_folder = self.stored(folder);
        let stored = format!("{stored_folder}/{}", stored_name(&stored_folder, name).as_deref().unwrap_or(name));
        self.folders.borrow_mut().insert(folder.to_owned(), stored_folder);
        stored
    }
}
