//! Commands that put what git has stored into the work tree, or remove tracked files from it.

use super::model::{Content, Source};
use super::pathspec::{Operand, Pathspec};
use super::{Kind, Mode, Reached, Run};
use crate::disk::Flow;
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::EntryKind;
use steering_project::git::TreeFile;

/// What a checkout does about changes that are not committed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Changes {
    Keep,
    /// `git reset --merge`.
    DiscardStaged,
    Discard,
}

impl Run<'_> {
    /// `git checkout`, whose operands are a branch, or paths after an optional revision.
    pub(super) fn checkout(&mut self) -> Flow {
        let (mut revisions, mut paths) = self.split();
        if revisions.len() > 1 {
            paths.splice(0..0, revisions.drain(1..).map(|name| name.map(Into::into)));
        }
        if paths.is_empty() && !self.has(Mode::All) {
            return self.switch(revisions.first());
        }
        self.restore(revisions.first(), &paths)
    }

    pub(super) fn restore(&mut self, revision: Option<&Option<String>>, paths: &[Operand]) -> Flow {
        let everything = self.has(Mode::All).then(Pathspec::everything);
        let Some(pathspec) = self.pathspec(paths).or(everything) else { return Ok(()) };
        self.scan()?;
        let is_checkout = self.target.select == super::Select::Checkout;
        let writes_index = self.has(Mode::Staged) || (is_checkout && revision.is_some());
        let source = match revision {
            Some(name) => self.source_named(name.as_deref()),
            None if writes_index => Source::Head,
            None => Source::Index,
        };
        for (path, mut versions, wanted) in self.model.against(source)? {
            let stays = wanted.is_none() && (self.has(Mode::Overlay) || versions.index.is_none());
            let is_conflicted = wanted == Some(Content::Conflicted);
            if stays || !pathspec.matches(path.as_bstr()) || (is_conflicted && !self.has(Mode::Conflicts)) {
                continue;
            }
            if is_conflicted {
                // Taking one side is how a conflict is resolved.
                self.touch(path.as_bstr(), Kind::Edit);
                continue;
            }
            let loses_index = writes_index && versions.index != wanted;
            if versions.disk != wanted || loses_index {
                let keeps_all = !loses_index && (versions.disk.is_none() || versions.disk == versions.index);
                self.touch(path.as_bstr(), if keeps_all { Kind::Edit } else { Kind::Discard });
            }
            if !self.has(Mode::Partly) && !pathspec.is_unknown {
                versions.disk = wanted;
                versions.index = if writes_index { wanted } else { versions.index };
                self.model.files.insert(path, versions);
            }
        }
        self.touch_named_files(&pathspec);
        self.recurse_into_submodules(&pathspec)
    }

    /// A rule that protects a file also stops a command that names it, though git has nothing to do there just now.
    fn touch_named_files(&mut self, pathspec: &Pathspec) {
        for plain in pathspec.plain_paths() {
            let path = self.model.path_of(plain);
            if !self.outcome.has_reached(&path) && self.disk.is_directory(&path) != Some(true) {
                self.outcome.reach(Reached::Path, path, Kind::Edit);
            }
        }
    }

    /// A revision that is unknown, or not fetched yet, is taken to have the files of `HEAD`.
    fn source_named(&self, name: Option<&str>) -> Source {
        let found =
            name.and_then(|name| self.model.resolve(name).or_else(|| self.remote_branch(name).map(Source::Commit)));
        found.unwrap_or(Source::Head)
    }

    pub(super) fn switch(&mut self, revision: Option<&Option<String>>) -> Flow {
        let name = revision.and_then(Option::as_deref);
        let source = if self.has(Mode::Empty) {
            Source::Commit(ObjectId::empty_tree(self.model.repository.gix().object_hash()))
        } else {
            self.source_named(name)
        };
        let changes = if self.has(Mode::Force) { Changes::Discard } else { Changes::Keep };
        self.check_out(source, changes)?;
        if self.has(Mode::Soft) {
            return Ok(());
        }
        let created = self.request.operands.first().filter(|_| self.target.select == super::Select::Switch);
        let branch = match (created, name) {
            (Some(Some(created)), _) => format!("refs/heads/{created}"),
            (_, Some(name)) if self.is_branch(name) => format!("refs/heads/{name}"),
            (None, _) if revision.is_none() || matches!(name, Some("HEAD" | "@")) => return Ok(()),
            _ => "HEAD".to_owned(),
        };
        if source == Source::Head && branch != self.model.branch {
            self.keep_new_commits(&self.model.branch.clone());
        } else if let Source::Commit(commit) = source {
            (self.model.tip, self.model.ahead) = (Some(commit).filter(|_| !self.has(Mode::Empty)), 0);
        }
        if branch != "HEAD" {
            self.model.moved_refs.insert(branch.clone(), self.model.tip);
        }
        self.model.branch = branch;
        Ok(())
    }

    pub(super) fn reset(&mut self) -> Flow {
        let source = self.source_named(self.target.revision.as_ref().and_then(Option::as_deref));
        let changes = match (self.has(Mode::Force), self.has(Mode::Staged)) {
            (true, _) => Changes::Discard,
            (false, true) => Changes::DiscardStaged,
            (false, false) => Changes::Keep,
        };
        self.check_out(source, changes)?;
        if let Source::Commit(commit) = source {
            let lost = self.move_ref(&self.model.branch.clone(), Some(commit))?;
            self.outcome.dropped.extend(lost);
        }
        Ok(())
    }

    pub(super) fn check_out(&mut self, source: Source, changes: Changes) -> Flow {
        if source == Source::Head && changes == Changes::Keep {
            return Ok(());
        }
        self.scan()?;
        for (path, mut versions, wanted) in self.model.against(source)? {
            let discards = match changes {
                Changes::Keep => false,
                Changes::DiscardStaged => versions.index != versions.head && versions.disk == versions.index,
                Changes::Discard => versions.index.is_some() || wanted.is_some(),
            };
            // git overwrites an ignored file without a word.
            let overwrites = versions.is_ignored && versions.index.is_none() && wanted.is_some();
            if discards || overwrites {
                if versions.disk != wanted || versions.index != wanted {
                    self.touch(path.as_bstr(), Kind::Discard);
                }
                versions.set_all(wanted);
            } else if versions.head != wanted {
                self.touch(path.as_bstr(), Kind::Edit);
                if !versions.is_changed() {
                    versions.set_all(wanted);
                }
                versions.head = wanted;
            }
            if discards && wanted.is_some() {
                self.clear_the_way(path.as_bstr());
            }
            self.model.files.insert(path, versions);
        }
        if changes == Changes::Discard {
            self.recurse_into_submodules(&Pathspec::everything())?;
        }
        Ok(())
    }

    /// A forced checkout removes a folder where it wants a file, and a file where it wants a folder.
    fn clear_the_way(&mut self, path: &BStr) {
        let around = self.model.changed_inside(path).chain(path.find_iter("/").map(|end| path[..end].as_bstr()));
        let is_there = |path: &&BStr| self.model.files.get(*path).is_some_and(|versions| versions.disk.is_some());
        let in_the_way: Vec<_> = around.filter(is_there).map(BStr::to_owned).collect();
        in_the_way.iter().for_each(|path| self.touch(path.as_bstr(), Kind::Discard));
    }

    /// `git rm`. Without `--force` it refuses a file that has changes.
    pub(super) fn remove(&mut self) -> Flow {
        let everything = self.has(Mode::All).then(|| Pathspec::new(&[None], "".into(), &self.model.repository));
        let Some(pathspec) = self.pathspec(self.request.operands).or(everything) else { return Ok(()) };
        self.scan()?;
        for (path, mut versions) in self.model.tracked(|path| pathspec.matches(path))? {
            let is_named = pathspec.names(path.as_bstr());
            let needs_recursion = pathspec.names_by_folder(path.as_bstr());
            if (!is_named && !versions.is_changed()) || (needs_recursion && !self.has(Mode::Folders)) {
                continue;
            }
            if !self.has(Mode::Soft) {
                if let Some(Content::Object(TreeFile { kind: EntryKind::Commit, .. })) = versions.index {
                    self.remove_work_tree(self.model.path_of(path.as_bstr()))?;
                    self.touch(".gitmodules".into(), Kind::Edit);
                } else if self.has(Mode::Force) || !versions.is_changed() {
                    self.touch(path.as_bstr(), Kind::Delete);
                } else {
                    continue;
                }
                versions.disk = None;
            }
            if is_named {
                versions.index = None;
                self.model.files.insert(path, versions);
            }
        }
        if !self.has(Mode::Soft) {
            self.touch_named_files(&pathspec);
        }
        Ok(())
    }
}
