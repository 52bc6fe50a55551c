//! Commands that put what git has stored into the work tree, or remove tracked files from it.

use super::{FilePlay, Kind};
use crate::disk::{Content, EntryKind, Flow};
use crate::git::ignores::IgnoreRules;
use crate::git::invocation::{Reached, Split};
use crate::git::pathspec::{Operand, Pathspec};
use crate::git::state::Head;
use crate::git::work_tree::{Snapshot, Source, Versions, with_slash};
use gix::bstr::{BStr, BString, ByteSlice};
use std::collections::BTreeSet;
use steering_effects::git::{Given, Mode, Select};
use steering_project::RepoPath;

/// What a checkout does about changes that are not committed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Changes {
    Keep,
    /// `git reset --merge`.
    DiscardStaged,
    Discard,
}

impl Changes {
    fn discards(self, versions: &Versions, wanted: Option<Content>) -> bool {
        let is_conflicted = versions.index == Some(Content::Conflicted);
        match self {
            Self::Keep => false,
            Self::DiscardStaged => {
                versions.index != versions.head && (is_conflicted || versions.seen() == versions.index)
            }
            Self::Discard if versions.skips_work_tree => versions.index != wanted,
            Self::Discard => versions.is_tracked() || wanted.is_some(),
        }
    }
}

impl FilePlay<'_> {
    /// `git checkout`, whose operands are a branch, or paths after an optional revision.
    pub(super) fn checkout(&mut self, split: &Split) -> Flow {
        let paths = &self.git.operands[split.revisions.len().min(1)..];
        if paths.is_empty() && !self.has(Mode::All) {
            return self.switch();
        }
        self.restore(split.revisions.first().unwrap_or(&Given::Absent), paths)
    }

    pub(super) fn restore(&mut self, revision: &Given, paths: &[Operand]) -> Flow {
        if paths.is_empty() && !self.has(Mode::All) {
            return Ok(());
        }
        self.scan()?;
        let pathspec = self.pathspec_or_all(paths);
        let writes_index =
            self.has(Mode::Staged) || (self.git.command.select == Select::Checkout && revision.is_given());
        let source = if writes_index || revision.is_given() { self.source_named(revision) } else { Source::Index };
        for (path, mut versions, wanted) in self.tree.against(&source)? {
            let stays = wanted.is_none() && (self.has(Mode::Overlay) || versions.index.is_none());
            if stays || versions.skips_work_tree || !pathspec.matches(path.as_bstr()) {
                continue;
            }
            if wanted == Some(Content::Conflicted) {
                // Taking one side is how a conflict is resolved, but it replaces what has been resolved by hand.
                if self.has(Mode::Conflicts) {
                    let is_untouched = versions.disk.is_none() || self.looks_unresolved(path.as_bstr())?;
                    self.touch(path.as_bstr(), if is_untouched { Kind::Edit } else { Kind::Discard });
                }
                continue;
            }
            let loses_index = writes_index && versions.index != wanted;
            if versions.disk != wanted || loses_index {
                let keeps_all = !loses_index && (versions.disk.is_none() || !versions.is_changed());
                self.touch(path.as_bstr(), if keeps_all { Kind::Edit } else { Kind::Discard });
            }
            if wanted.is_some() && versions.disk.is_none() {
                self.clear_the_way(path.as_bstr(), None);
            }
            versions.disk = wanted;
            if writes_index {
                versions.stage(wanted);
            }
            self.put(path, versions);
        }
        self.touch_named_files(&pathspec);
        self.recurse_into_submodules(&pathspec)
    }

    /// A rule that protects a file also stops a command that names it, though git has nothing to do there just now.
    fn touch_named_files(&mut self, pathspec: &Pathspec) {
        for plain in pathspec.plain_paths() {
            let path = self.tree.path_of(plain);
            if !self.outcome.has_reached(&path) && self.git.disk.is_directory(&path) != Some(true) {
                self.outcome.reach(Reached::Path, path, Kind::Edit);
            }
        }
    }

    /// Brings the files to where the head has gone.
    pub(super) fn switch(&mut self) -> Flow {
        let source = if self.has(Mode::Empty) {
            Source::Commit(Snapshot::default())
        } else if self.has(Mode::Soft) || self.has(Mode::Orphan) {
            self.source_named(&self.git.command.revision)
        } else {
            self.source_at(Some(self.head()))
        };
        self.check_out(&source, if self.has(Mode::Force) { Changes::Discard } else { Changes::Keep })
    }

    pub(super) fn reset(&mut self) -> Flow {
        let revision = &self.git.command.revision;
        let changes = match (self.has(Mode::Force), self.has(Mode::Staged)) {
            (true, _) => Changes::Discard,
            (false, true) => Changes::DiscardStaged,
            (false, false) => Changes::Keep,
        };
        self.check_out(&self.source_named(revision), changes)?;
        self.outcome.is_in_doubt |= revision.is_given() && self.state.head(&self.site) == Head::Unknown;
        self.reset_head(revision);
        Ok(())
    }

    pub(super) fn check_out(&mut self, source: &Source, changes: Changes) -> Flow {
        if *source == Source::Head && changes == Changes::Keep {
            return Ok(());
        }
        self.scan()?;
        let mut rules = self.ignore_rules();
        for (path, mut versions, wanted) in self.tree.against(source)? {
            if changes.discards(&versions, wanted) {
                // A file that has been taken out of the index stays, unless the commit has one of that name.
                let stays = versions.index.is_none() && wanted.is_none();
                if !stays && (versions.disk != wanted || versions.index != wanted) {
                    self.touch(path.as_bstr(), Kind::Discard);
                }
                if wanted.is_some() && versions.disk.is_none() {
                    self.clear_the_way(path.as_bstr(), None);
                }
                let disk = if stays { versions.disk } else { wanted };
                versions.set_all(wanted);
                self.put(path, Versions { disk, ..versions });
            } else if versions.head != wanted {
                self.update_file(path.as_bstr(), wanted, &mut rules);
                let versions = self.tree.versions(path.as_bstr());
                self.put(path, Versions { head: wanted, ..versions });
            }
        }
        if let Source::Commit(snapshot) = source {
            self.tree.head = Some(snapshot.clone());
        }
        self.tree.merging.clear();
        if changes == Changes::Discard {
            self.recurse_into_submodules(&Pathspec::everything())?;
        }
        Ok(())
    }

    /// Gives a file another commit's content, as a switch or a merge does: it refuses to lose changes, but overwrites
    /// what is ignored without a word.
    pub(super) fn update_file(&mut self, path: &BStr, wanted: Option<Content>, rules: &mut IgnoreRules) {
        let mut versions = self.tree.versions(path);
        let is_ignored = versions.index.is_none() && versions.disk.is_some() && rules.ignores(path, false);
        if versions.is_changed() && !is_ignored {
            self.touch(path, Kind::Edit);
            return self.refuse_to_overwrite(path);
        }
        self.touch(path, if is_ignored && wanted.is_some() { Kind::Discard } else { Kind::Edit });
        if wanted.is_some() && versions.disk.is_none() {
            self.clear_the_way(path, Some(rules));
        }
        versions.disk = wanted;
        versions.stage(wanted);
        self.put(RepoPath::new(path), versions);
    }

    fn refuse_to_overwrite(&mut self, path: &BStr) {
        self.is_blocked = true;
        self.may_fail(format!("it would overwrite the changes to {path}"));
    }

    /// A checkout removes a folder where it wants a file, and a file where it wants a folder. With `rules` it is not
    /// forced, and refuses unless all that it would remove is ignored or committed.
    fn clear_the_way(&mut self, path: &BStr, rules: Option<&mut IgnoreRules>) {
        let around = self.tree.changed_inside(path).chain(path.find_iter("/").map(|end| path[..end].as_bstr()));
        let is_local = |path: &&BStr| {
            let versions = self.tree.versions(path);
            versions.disk.is_some() && versions.is_changed()
        };
        let in_the_way: Vec<_> = around.filter(is_local).map(BStr::to_owned).collect();
        if let Some(rules) = rules
            && let Some(kept) = in_the_way.iter().find(|path| !rules.ignores(path.as_bstr(), false))
        {
            return self.refuse_to_overwrite(kept.as_bstr());
        }
        for file in in_the_way.iter().filter(|file| file.len() < path.len()) {
            self.touch(file.as_bstr(), Kind::Discard);
        }
        let real = self.tree.path_of(path);
        if self.git.disk.kind(&real) == Some(EntryKind::Directory) {
            self.remove_folder(real, Kind::Discard);
        }
    }

    /// `git sparse-checkout`. A folder that leaves the cone goes with its ignored files, unless it holds other work.
    pub(super) fn make_sparse(&mut self) -> Flow {
        self.scan()?;
        let as_folder = |name: &BString| {
            with_slash([self.prefix.prefix().as_bytes(), name.trim_with(|char| char == '/')].concat().as_bstr())
        };
        let mut cone: Vec<_> = self.git.operands.iter().flatten().map(as_folder).collect();
        // Patterns are not read, so any folder may go.
        cone.retain(|_| !self.has(Mode::Partly));
        let mut leaving = BTreeSet::new();
        for (path, mut versions) in self.tree.tracked(|path| !cone.iter().any(|kept| path.starts_with(kept)))? {
            let mut folders = path.find_iter("/").map(|slash| &path[..=slash]);
            let outside = folders.find(|folder| !cone.iter().any(|kept| kept.starts_with(folder)));
            leaving.extend(outside.map(RepoPath::new));
            if (outside.is_some() || self.has(Mode::Partly)) && versions.disk == versions.index {
                self.touch(path.as_bstr(), Kind::Delete);
                versions.skips_work_tree = true;
                self.put(path, versions);
            }
        }
        let mut rules = self.ignore_rules();
        for folder in leaving {
            let is_work = |path: &BStr| {
                let versions = self.tree.versions(path);
                versions.disk.is_some() && versions.disk != versions.index && !rules.ignores(path, false)
            };
            let holds_repository =
                self.tree.scan.iter().flat_map(|scan| &scan.status.nested).any(|it| folder.holds(it));
            if !holds_repository && !self.tree.changed_inside(folder.as_bstr()).any(is_work) {
                self.outcome.reach(Reached::Tree, self.tree.path_of(folder.as_bstr()), Kind::Delete);
            }
        }
        Ok(())
    }

    /// `git rm`. Without `--force` it refuses a file that has changes.
    pub(super) fn remove(&mut self) -> Flow {
        let operands: &[Operand] = if self.has(Mode::All) { &[None] } else { self.git.operands };
        let Some(pathspec) = self.pathspec(operands) else { return Ok(()) };
        self.scan()?;
        for (path, mut versions) in self.tree.tracked(|path| pathspec.matches(path))? {
            let is_named = pathspec.names(path.as_bstr());
            let needs_recursion = pathspec.names_by_folder(path.as_bstr());
            if (!is_named && !versions.is_changed()) || (needs_recursion && !self.has(Mode::Folders)) {
                continue;
            }
            if !self.has(Mode::Soft) {
                if versions.is_submodule() {
                    self.remove_work_tree(self.tree.path_of(path.as_bstr()))?;
                    self.touch(".gitmodules".into(), Kind::Edit);
                } else if self.has(Mode::Force)
                    || (versions.index == versions.head && versions.seen() == versions.index)
                {
                    self.touch(path.as_bstr(), Kind::Delete);
                } else {
                    self.may_fail(format!("{path} has changes"));
                    continue;
                }
                versions.disk = None;
            }
            versions.stage(None);
            self.put(path, versions);
        }
        if !self.has(Mode::Soft) {
            self.touch_named_files(&pathspec);
        }
        Ok(())
    }
}
