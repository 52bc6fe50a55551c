//! Commands that make a repository or a linked work tree.

use super::RefPlay;
use crate::git::invocation::Outlook;
use crate::git::site::{Site, SiteId};
use crate::git::state::{Commit, Head};
use std::path::{Path, PathBuf};
use steering_effects::git::{Given, Mode, Place};
use steering_project::git::{exists, is_occupied};

fn last_part(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default()
}

impl RefPlay<'_> {
    fn folder_at(&self, operand: usize) -> Option<String> {
        self.git.command.place.path(self.git.operand(operand).known()?)
    }

    fn site_in(&self, folder: &str) -> Site {
        let place = Place { subshells: self.git.command.place.subshells, ..Place::in_folder(folder) };
        self.state.site(&place, self.git.sites, self.git.disk)
    }

    pub(super) fn init(&mut self) {
        let folder = if self.git.operands.is_empty() { self.git.command.place.path(".") } else { self.folder_at(0) };
        self.new_repository(folder);
    }

    pub(super) fn clone_repository(&mut self) {
        let folder = match (self.git.operands.len(), self.git.operand(0)) {
            (1, Given::Known(address)) => {
                self.git.command.place.path(last_part(address.trim_end_matches('/').trim_end_matches(".git")))
            }
            _ => self.folder_at(1),
        };
        self.new_repository(folder);
    }

    fn new_repository(&mut self, folder: Option<String>) {
        self.outcome.expect(Outlook::Unforeseen);
        let Some(folder) = folder else { return };
        let id = SiteId::Made(PathBuf::from(&folder));
        if self.site_in(&folder).id == id || exists(&Path::new(&folder).join(".git")) {
            return;
        }
        let site = Site { id, repository: PathBuf::from(&folder), found: None };
        let head = self.git.command.name.known().map_or(Head::Unknown, |name| Head::Branch(name.to_owned()));
        self.state.move_head(&site, head, Commit::Unknown, Some(Head::Unknown));
        self.state.made.insert(folder.into(), site);
    }

    pub(super) fn add_work_tree(&mut self) {
        let command = self.git.command;
        let Some(folder) = self.folder_at(0) else {
            return self.create_branch(&command.name, &command.revision);
        };
        let own_name = Given::Known(last_part(&folder).to_owned());
        let folder = PathBuf::from(folder);
        if self.state.made.contains_key(&folder) || (self.git.sites.is_local && is_occupied(&folder)) {
            self.fail(format!("{} exists already", folder.display()));
        }
        // With nothing to check out, the new tree takes the branch that is named like its folder, or makes one.
        let is_bare_request = !command.name.is_given() && !command.revision.is_given() && !self.has(Mode::Detach);
        let has_own_branch = own_name.known().and_then(|name| self.state.has_branch(&self.site, name)) == Some(true);
        let created = if is_bare_request && !has_own_branch { &own_name } else { &command.name };
        if created.is_given() {
            self.create_branch(created, &command.revision);
        }

        self.site.id = SiteId::Made(folder.clone());
        if created.is_given() {
            self.go_to_branch(created);
        } else if self.has(Mode::Detach) {
            self.go(Head::Detached, Commit::Unknown);
        } else {
            self.switch(if is_bare_request { &own_name } else { &command.revision });
        }
        let head = self.state.head(&self.site);
        self.state.move_head(&self.site, head, Commit::Unknown, Some(Head::Unknown));
        self.state.made.insert(folder, self.site.clone());
    }

    pub(super) fn move_work_tree(&mut self) {
        if let Some((from, to)) = self.folder_at(0).zip(self.folder_at(1)) {
            let moved = self.site_in(&from);
            self.state.made.insert(to.into(), moved);
        }
        self.outcome.expect(Outlook::Unforeseen);
    }
}
