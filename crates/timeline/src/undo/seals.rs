//! A read-only folder or file is made writable for as long as an undo works on it.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use steering_project::Stamp;

use crate::paths::set_mode;

const OWNER_WRITES: u32 = 0o200;

/// The modes that are set when this is dropped.
#[derive(Default)]
pub(super) struct Seals(BTreeMap<PathBuf, u32>);

impl Seals {
    /// Where the system refuses, the write that follows fails and says so.
    pub fn open(&mut self, path: &Path) {
        let found = fs::symlink_metadata(path).ok().filter(|found| !found.is_symlink());
        if let Some(mode) = found.map(|found| Stamp::mode_of(&found)).filter(|mode| mode & OWNER_WRITES == 0)
            && set_mode(path, mode | OWNER_WRITES).is_ok()
        {
            self.0.insert(path.to_owned(), mode);
        }
    }

    /// Opens the folder in which `path`, or the first missing folder above it, is made or removed.
    pub fn open_above(&mut self, path: &Path) {
        if let Some(folder) = path.ancestors().skip(1).find(|folder| folder.exists()) {
            self.open(folder);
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
