//! Commands that reach into submodules and linked work trees.

use super::checkout::Changes;
use super::{FilePlay, Kind};
use crate::disk::{Content, Flow};
use crate::git::pathspec::Pathspec;
use crate::git::state::Commit;
use gix::ObjectId;
use gix::bstr::ByteSlice;
use steering_effects::git::{Given, Mode};
use steering_project::RealPath;
use steering_project::git::Location;
use steering_project::view::OnDisk;

impl FilePlay<'_> {
    /// The submodules that are checked out, each with the commit that the index has for it.
    fn submodules(&self, pathspec: &Pathspec) -> Flow<Vec<(Location, ObjectId)>> {
        let mut found = Vec::new();
        let nested = self.tree.scan.iter().flat_map(|scan| &scan.status.nested);
        for path in nested.filter(|path| pathspec.matches_folder(path.as_bstr())) {
            if let Some(Content::Object(recorded)) = self.tree.versions(path.as_bstr()).index
                && let Some(location) = Location::at(&RealPath::from_resolved_text(&self.tree.path_of(path.as_bstr())))?
            {
                found.push((location, recorded.id));
            }
        }
        Ok(found)
    }

    /// What a forced checkout does under `--recurse-submodules`.
    pub(super) fn recurse_into_submodules(&mut self, pathspec: &Pathspec) -> Flow {
        if self.has(Mode::Nested) || self.setting("submodule.recurse").as_deref() == Some("true") {
            self.check_out_submodules(pathspec, Changes::Discard)?;
        }
        Ok(())
    }

    pub(super) fn update_submodules(&mut self) -> Flow {
        self.scan()?;
        let changes = if self.has(Mode::Force) { Changes::Discard } else { Changes::Keep };
        self.check_out_submodules(&self.pathspec_or_all(self.git.operands), changes)
    }

    fn check_out_submodules(&mut self, pathspec: &Pathspec, changes: Changes) -> Flow {
        for (location, commit) in self.submodules(pathspec)? {
            self.within(&location, |inner| {
                let fetched = Some(commit).filter(|commit| inner.tree.repository.gix().has_object(commit));
                inner.check_out(&inner.source_at(fetched.map(Commit::Stored)), changes)
            })?;
        }
        Ok(())
    }

    /// `git submodule deinit`.
    pub(super) fn remove_submodules(&mut self) -> Flow {
        self.scan()?;
        for (location, _) in self.submodules(&self.pathspec_or_all(self.git.operands))? {
            if let Some(folder) = location.work_tree {
                self.remove_work_tree(folder.text())?;
            }
        }
        Ok(())
    }

    /// `git worktree remove`, which also takes the end of a work tree's path for its name.
    pub(super) fn remove_linked_work_tree(&mut self) -> Flow {
        let given = self.git.operand(0);
        let path = given.known().and_then(|name| self.git.command.place.path(name));
        let real = path.map(|path| self.git.disk.real_path(&path));
        for location in self.tree.repository.location().linked_work_trees() {
            let Some(folder) = &location.work_tree else { continue };
            let text = folder.text();
            let is_meant = match &given {
                Given::Known(name) => folder.ends_with(name) || real.as_ref() == Some(&text),
                other => other.is_given(),
            };
            if is_meant && self.remove_work_tree(text)? {
                self.outcome.removed_work_trees.push(location);
            }
        }
        Ok(())
    }

    /// Without `--force`, git refuses a work tree that has changes, but removes its ignored files.
    pub(super) fn remove_work_tree(&mut self, folder: String) -> Flow<bool> {
        let disk = self.git.disk;
        let may_be_clean = || -> Flow<bool> {
            let was_clean = disk.status(&folder)?.changes.values().all(|change| change.disk == OnDisk::Ignored);
            let has_been_played = self.state.work_trees.values().any(|tree| tree.root == folder);
            Ok(was_clean || has_been_played || disk.overlay.has_changed(&folder))
        };
        if !self.has(Mode::Force) && !may_be_clean()? {
            self.may_fail("the work tree has changes");
            return Ok(false);
        }
        self.remove_folder(folder, Kind::Delete);
        Ok(true)
    }
}
