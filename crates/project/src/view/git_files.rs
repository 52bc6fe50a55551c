//! The files of a git directory, with those of its submodules and linked work trees.

use std::collections::BTreeMap;

use steering_env::watch::journal::Journal;

use crate::path::{RealPath, RepoPath};
use crate::stamp::Stamp;
use crate::walk;

const MAX_ENTRIES: usize = 30_000;
/// Programs keep their sockets, caches and unfinished downloads in these.
const PASSED_OVER: [&str; 5] = ["fsmonitor--daemon", "lfs/tmp", "lfs/incomplete", "lfs/cache", "annex"];

#[derive(Default)]
pub struct GitFiles {
    /// All but objects and locks. The directory itself has the empty path.
    pub files: BTreeMap<RepoPath, Stamp>,
    /// Such as `objects/pack` and `objects/3f`. A file in one never changes, so the folder's stamp stands for them all.
    pub object_folders: BTreeMap<RepoPath, Stamp>,
    /// Why `files` may lack something.
    pub gap: Option<String>,
}

fn holds_objects(folder: &RepoPath) -> bool {
    let name = folder.name();
    let is_fan_out = name.len() == 2 && name.iter().all(u8::is_ascii_hexdigit);
    (is_fan_out || name == "pack") && folder.parent().is_some_and(|above| above.name() == "objects")
}

impl GitFiles {
    pub(super) fn list(git_dir: &RealPath, journal: Option<&dyn Journal>) -> Self {
        let mut found = Self::default();
        let mut waiting = vec![RepoPath::default()];
        while let Some(folder) = waiting.pop() {
            let real = git_dir.at(&folder);
            if let Some(journal) = journal {
                journal.watch(&real);
            }
            if holds_objects(&folder) {
                found.object_folders.extend(Stamp::of_folder(&real).map(|stamp| (folder, stamp)));
                continue;
            }
            match walk::list(&real, MAX_ENTRIES) {
                Ok(entries) => waiting.extend(found.take_in(&folder, entries)),
                Err(error) if walk::is_missing(&error) => {}
                Err(error) => found.gap = Some(format!("{} cannot be listed: {error}", real.display())),
            }
            found.files.extend(Stamp::of_entry(&real).map(|stamp| (folder, stamp)));
            if found.files.len() >= MAX_ENTRIES {
                found.gap = Some(format!("{} has more than {MAX_ENTRIES} files", git_dir.display()));
                break;
            }
        }
        found
    }

    /// Gives the folders among the entries.
    fn take_in(&mut self, folder: &RepoPath, entries: Vec<walk::Entry>) -> Vec<RepoPath> {
        let mut folders = Vec::new();
        for entry in entries {
            let path = folder.child(entry.name.as_encoded_bytes());
            if PASSED_OVER.iter().any(|name| *path == *name) || path.ends_with(b".lock") {
                continue;
            }
            if entry.kind.is_dir() {
                folders.push(path);
            } else if let Some(stamp) = entry.stamp() {
                self.files.insert(path, stamp);
            }
        }
        folders
    }

    /// No event tells that a folder above it was moved, or that a missing one has been made.
    pub(super) fn is_of(&self, git_dir: &RealPath) -> bool {
        self.files.get(&RepoPath::default()).copied() == Stamp::of_entry(git_dir)
    }
}
