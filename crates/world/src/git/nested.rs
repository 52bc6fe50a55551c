//! Commands that reach into submodules and linked work trees.

use super::model::{Content, Source};
use super::pathspec::Pathspec;
use super::refs::MAX_COUNTED_COMMITS;
use super::work_tree::Changes;
use super::{Dropped, Kind, Mode, Reached, Run};
use crate::disk::{Flow, names};
use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::objs::tree::EntryKind;
use steering_project::RealPath;
use steering_project::git::{Location, TreeFile};
use steering_project::view::OnDisk;

impl Run<'_> {
    /// The submodules that are checked out, each with the commit that the index has for it.
    fn submodules(&self, pathspec: &Pathspec) -> Flow<Vec<(Location, ObjectId)>> {
        let mut found = Vec::new();
        let nested = self.model.status.iter().flat_map(|status| &status.nested);
        for path in nested.filter(|path| pathspec.matches_folder(path.as_bstr())) {
            let tracked = self.model.tracked(|it| it == path.as_bstr())?;
            if let Some(Content::Object(TreeFile { id, kind: EntryKind::Commit })) =
                tracked.first().and_then(|(_, it)| it.index)
            {
                found.extend(
                    Location::at(&RealPath::from_resolved_text(&self.model.path_of(path.as_bstr())))?
                        .map(|location| (location, id)),
                );
            }
        }
        Ok(found)
    }

    /// What a forced checkout does under `--recurse-submodules`.
    pub(super) fn recurse_into_submodules(&mut self, pathspec: &Pathspec) -> Flow {
        let setting = self.target.setting("submodule.recurse").map(str::to_owned);
        let is_set =
            setting.or_else(|| self.model.repository.config("submodule.recurse")).is_some_and(|it| it == "true");
        if self.has(Mode::Nested) || is_set { self.check_out_submodules(pathspec, Changes::Discard) } else { Ok(()) }
    }

    pub(super) fn update_submodules(&mut self) -> Flow {
        self.scan()?;
        let pathspec = self.pathspec(self.request.operands).unwrap_or_else(Pathspec::everything);
        self.check_out_submodules(&pathspec, if self.has(Mode::Force) { Changes::Discard } else { Changes::Keep })
    }

    fn check_out_submodules(&mut self, pathspec: &Pathspec, changes: Changes) -> Flow {
        for (location, commit) in self.submodules(pathspec)? {
            self.within(&location, |run| {
                let is_fetched = run.model.repository.gix().has_object(commit);
                run.check_out(if is_fetched { Source::Commit(commit) } else { Source::Head }, changes)
            })?;
        }
        Ok(())
    }

    /// `git submodule deinit`.
    pub(super) fn remove_submodules(&mut self) -> Flow {
        self.scan()?;
        let pathspec = self.pathspec(self.request.operands).unwrap_or_else(Pathspec::everything);
        let folders = self.submodules(&pathspec)?.into_iter().filter_map(|(location, _)| location.work_tree);
        folders.into_iter().try_for_each(|folder| self.remove_work_tree(names::text_of(folder.as_os_str())))
    }

    /// `git worktree remove`, which also takes the end of a work tree's path for its name.
    pub(super) fn remove_linked_work_tree(&mut self) -> Flow {
        let Some(operand) = self.request.operands.first() else { return Ok(()) };
        let given = operand.as_ref().map(|name| name.to_path_lossy().into_owned());
        let real = given.as_ref().and_then(|path| RealPath::existing(names::path_of(&self.target.cwd).join(path)).ok());
        for location in self.model.repository.location().linked_work_trees() {
            let Some(folder) = location.work_tree.clone() else { continue };
            if given.as_ref().is_some_and(|name| !folder.ends_with(name) && real.as_ref() != Some(&folder)) {
                continue;
            }
            let before = self.outcome.reached.len();
            self.remove_work_tree(names::text_of(folder.as_os_str()))?;
            if self.outcome.reached.len() > before {
                let tip = location.open()?.commit("HEAD");
                let commits = self.model.repository.commits_only_in(
                    tip.as_slice(),
                    &self.model.keepers()?,
                    MAX_COUNTED_COMMITS,
                )?;
                let holder = format!("the work tree {}", folder.display());
                self.outcome.dropped.extend((!commits.is_empty()).then_some(Dropped::Commits { holder, commits }));
            }
        }
        Ok(())
    }

    /// Without `--force`, git refuses a work tree that has changes, but removes its ignored files.
    pub(super) fn remove_work_tree(&mut self, folder: String) -> Flow {
        if self.has(Mode::Force) || self.disk.status(&folder)?.changes.values().all(|it| it.disk == OnDisk::Ignored) {
            self.outcome.reach(Reached::Tree, folder, Kind::Delete);
        }
        Ok(())
    }
}
