//! Paths with their symbolic links resolved, and each name spelled as the volume has it.

use super::{Disk, EntryKind, join, names};
use std::rc::Rc;
use steering_effects::{PathStyle, resolve_path};
use steering_project::spelling::stored_name;

/// The kernel's own bound on links in one path.
const MAX_LINKS: usize = 40;

impl Disk {
    /// Unlike `fs::canonicalize`, this follows a link whose target does not exist yet, as writing through it would.
    pub fn real_path(&self, path: &str) -> String {
        let entry = self.real_entry(path);
        if path.ends_with('/') {
            return entry;
        }
        match self.link_target(&entry) {
            Some(_) => self.resolve(&entry),
            None => entry,
        }
    }

    /// The same for all but the last name, as a removal sees a path.
    pub fn real_entry(&self, path: &str) -> String {
        match path.rsplit_once('/') {
            Some((folder, name)) if !matches!(name, "" | "." | "..") => self.entry_in(&self.real_folder(folder), name),
            _ => self.real_folder(path).to_string(),
        }
    }

    fn real_folder(&self, folder: &str) -> Rc<str> {
        if let Some(real) = self.shared.real_folders.borrow().get(folder) {
            return real.clone();
        }
        let known_parent = folder.rsplit_once('/').and_then(|(parent, name)| {
            let parent = self.shared.real_folders.borrow().get(parent)?.clone();
            let entry = self.step(&parent, name);
            self.link_target(&entry).is_none().then_some(entry)
        });
        let real = Rc::<str>::from(known_parent.unwrap_or_else(|| self.resolve(folder)));
        self.shared.real_folders.borrow_mut().insert(folder.to_owned(), real.clone());
        real
    }

    fn entry_in(&self, folder: &str, name: &str) -> String {
        let entry = join(folder, name);
        let stored = if self.listed_kind(&entry).is_some() { None } else { stored_name(folder, name) };
        stored.map_or(entry, |stored| join(folder, &stored))
    }

    /// As [`Self::entry_in`], where the name may also be `..`.
    fn step(&self, folder: &str, name: &str) -> String {
        let entry = resolve_path(Some(folder), name).unwrap_or_default();
        if entry == join(folder, name) && !name.is_empty() { self.entry_in(folder, name) } else { entry }
    }

    fn link_target(&self, path: &str) -> Option<String> {
        if self.listed_kind(path).is_some_and(|kind| kind != EntryKind::Link) {
            return None;
        }
        Some(names::text_of(std::fs::read_link(names::path_of(path)).ok()?.as_os_str()))
    }

    fn resolve(&self, path: &str) -> String {
        let (mut resolved, rest) = PathStyle::HOST.root_and_rest(path).unwrap_or(("/".to_owned(), path));
        let mut links = 0;
        let mut pending: Vec<_> = rest.rsplit('/').map(str::to_owned).collect();
        while let Some(name) = pending.pop() {
            let entry = self.step(&resolved, &name);
            let is_name = !matches!(name.as_str(), "" | "." | "..");
            let target = if is_name && links < MAX_LINKS { self.link_target(&entry) } else { None };
            match target {
                Some(target) => {
                    links += 1;
                    let (start, rest) = PathStyle::HOST.root_and_rest(&target).unwrap_or((resolved, &target));
                    pending.extend(rest.rsplit('/').map(str::to_owned));
                    resolved = start;
                }
                None => resolved = entry,
            }
        }
        resolved
    }
}
