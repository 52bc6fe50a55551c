//! Commands that change the index or make a commit, and leave the files as they are.

use super::model::{NewCommit, Source};
use super::pathspec::Pathspec;
use super::{Mode, Run};
use crate::disk::Flow;
use gix::bstr::ByteSlice;

impl Run<'_> {
    pub(super) fn add(&mut self) -> Flow {
        let everything = self.has(Mode::All).then(Pathspec::everything);
        let Some(pathspec) = self.pathspec(self.request.operands).or(everything) else { return Ok(()) };
        self.scan()?;
        let (untracked, ignored) = (self.has(Mode::Untracked), self.has(Mode::Ignored));
        let added = self.model.changed(|path, it| {
            let is_taken = it.index.is_some() || (untracked && (ignored || !it.is_ignored));
            is_taken && it.disk != it.index && pathspec.matches(path)
        });
        for (path, mut versions) in added {
            if versions.disk.is_some() {
                self.touch(path.as_bstr(), self.request.kind);
            }
            if !self.has(Mode::Partly) && pathspec.names(path.as_bstr()) {
                versions.index = versions.disk;
                self.model.files.insert(path, versions);
            }
        }
        if ignored && untracked {
            self.untracked(&pathspec)?;
        }
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Flow {
        self.scan()?;
        let named = self.pathspec(self.request.operands);
        let takes_index = named.is_none() || self.has(Mode::Staged);
        let mut files = Vec::new();
        for (path, mut versions) in self.model.changed(|_, it| it.is_tracked()) {
            let is_named = named.as_ref().is_some_and(|pathspec| pathspec.names(path.as_bstr()));
            if is_named || (self.has(Mode::All) && versions.index.is_some()) {
                versions.index = versions.disk;
            } else if !takes_index {
                continue;
            }
            if versions.head != versions.index && versions.index.is_some() {
                self.touch(path.as_bstr(), self.request.kind);
            }
            versions.head = versions.index;
            files.push((path, versions));
        }
        if !self.has(Mode::Partly) {
            self.model.files.extend(files.clone());
            files.retain(|(path, _)| self.outcome.has_reached(&self.model.path_of(path.as_bstr())));
            self.model.new_commits.push(NewCommit {
                files,
                only_on: Some(self.model.branch.clone()),
                is_pushed: false,
            });
            self.model.ahead += 1;
        }
        Ok(())
    }

    /// `git reset` without `--hard`, and `git restore --staged`.
    pub(super) fn unstage(&mut self) -> Flow {
        self.scan()?;
        let (revisions, paths) = self.split();
        let revision = self.target.revision.as_ref().or(revisions.first()).and_then(Option::as_deref);
        let source = revision.and_then(|name| self.model.resolve(name)).unwrap_or(Source::Head);
        let named = self.pathspec(&paths);
        let moves_head = named.is_none() && !self.has(Mode::Partly) && source != Source::Head;
        for (path, mut versions, wanted) in self.model.against(source)? {
            if !self.has(Mode::Soft) && named.as_ref().is_none_or(|pathspec| pathspec.matches(path.as_bstr())) {
                versions.index = wanted;
            }
            if moves_head {
                versions.head = wanted;
            }
            self.model.files.insert(path, versions);
        }
        if moves_head {
            // The files still hold what the commits did, so nothing is lost yet.
            self.move_ref(&self.model.branch.clone(), self.model.commit_of(source))?;
        }
        Ok(())
    }
}
