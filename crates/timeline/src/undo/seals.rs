//! A read-only folder or file is made writable for as long as an undo works on it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use steering_project::Stamp;

use crate::paths::{folders_above, is_behind_link, path_of, set_mode};

const OWNER_WRITES: u32 = 0o200;

/// The modes that are set when this is dropped.
#[derive(Default)]
pub(super) struct Seals(BTreeMap<PathBuf, u32>);

impl Seals {
    /// Where the system refuses, the write that follows fails and says so.
    pub fn open(&mut self, path: &Path) {
        if let Ok(mode) = fs::metadata(path).map(|found| Stamp::mode_of(&found))
            && mode & OWNER_WRITES == 0
            && set_mode(path, mode | OWNER_WRITES).is_ok()
        {
            self.0.insert(path.to_owned(), mode);
        }
    }

    /// Opens the folders in which `paths`, or the first missing folders above them, are made or removed.
    pub fn open_above<'p>(&mut self, paths: impl Iterator<Item = &'p str>) {
        // What a link leads to is no part of the undo.
        let is_real = |folder: &&str| {
            fs::symlink_metadata(path_of(folder)).is_ok_and(|found| found.is_dir()) && !is_behind_link(folder)
        };
        for parent in BTreeSet::from_iter(paths.filter_map(|path| folders_above(path).next())) {
            if let Some(folder) = [parent].into_iter().chain(folders_above(parent)).find(is_real) {
                self.open(&path_of(folder));
            }
        }
    }

    /// Keeps a folder open until it has been filled.
    pub fn set_later(&mut self, folder: &Path, mode: u32) -> io::Result<()> {
        self.0.insert(folder.to_owned(), mode);
        set_mode(folder, mode | 0o700)
    }

    /// For a path that has gone, or has a mode of its own by now.
    pub fn forget(&mut self, path: &Path) {
        self.0.remove(path);
    }
}

impl Drop for Seals {
    fn drop(&mut self) {
        for (path, mode) in self.0.iter().rev() {
            _ = set_mode(path, *mode);
        }
    }
}
