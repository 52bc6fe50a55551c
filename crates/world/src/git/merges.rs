//! Commands that bring other commits' changes into the work tree, or give that up.

use super::model::{Content, Model, Source};
use super::pathspec::{Operand, Pathspec};
use super::{Kind, Mode, Run};
use crate::disk::Flow;
use gix::ObjectId;
use gix::bstr::ByteSlice;

impl Run<'_> {
    pub(super) fn merge(&mut self) -> Flow {
        let mut names: Vec<String> = self.request.operands.iter().flatten().map(ToString::to_string).collect();
        if self.request.operands.is_empty() {
            names.extend(self.upstream());
        }
        for name in names {
            let Some(theirs) = self.model.commit(&name) else { continue };
            self.bring_in(theirs)?;
            if !self.has(Mode::Soft) {
                self.model.kept.push(theirs);
                self.keep_new_commits(&format!("refs/heads/{name}"));
            }
        }
        Ok(())
    }

    /// Only what has been fetched already is known.
    pub(super) fn pull(&mut self) -> Flow {
        let name = match self.request.operands {
            [Some(remote), Some(branch), ..] => Some(format!("refs/remotes/{remote}/{branch}")),
            _ => self.upstream(),
        };
        name.and_then(|name| self.model.commit(&name)).map_or(Ok(()), |theirs| self.bring_in(theirs))
    }

    pub(super) fn rebase(&mut self) -> Flow {
        let text = |operand: Option<&Operand>| Some(operand?.as_ref()?.to_string());
        if let Some(branch) = text(self.request.operands.get(1)) {
            self.switch(Some(&Some(branch)))?;
        }
        let onto = self.target.revision.clone().flatten();
        let upstream =
            if self.request.operands.is_empty() { self.upstream() } else { text(self.request.operands.first()) };
        let commit = |name: &Option<String>| self.model.commit(name.as_deref()?);
        match (commit(&onto), commit(&upstream)) {
            (Some(onto), Some(upstream)) => {
                let base = self.model.tip.and_then(|tip| self.model.repository.merge_base(tip, upstream));
                self.between(base, Some(onto), &Pathspec::everything())
            }
            (None, Some(upstream)) => self.bring_in(upstream),
            _ => Ok(()),
        }
    }

    fn bring_in(&mut self, theirs: ObjectId) -> Flow {
        let repository = &self.model.repository;
        let base = self.model.tip.and_then(|tip| repository.merge_base(tip, theirs));
        for (path, [_, new]) in repository.differences(base, Some(theirs))? {
            if self.model.versions(path.as_bstr())?.head != new.map(Content::Object) {
                self.touch(path.as_bstr(), Kind::Edit);
            }
        }
        Ok(())
    }

    /// `git cherry-pick` and `git revert`.
    pub(super) fn pick(&mut self) -> Flow {
        for name in self.request.operands.iter().flatten().map(ToString::to_string) {
            if name.contains("..") {
                self.log_of(&[name], &Pathspec::everything())?;
            } else {
                self.changed_by(self.model.commit(&name), &Pathspec::everything())?;
            }
        }
        Ok(())
    }

    /// Giving up a merge or a rebase takes back what that had changed. Only edits made beside it are a loss.
    pub(super) fn abort(&mut self) -> Flow {
        self.scan()?;
        let start = ["rebase-merge/orig-head", "rebase-apply/orig-head"].map(|file| start_of(&self.model, file));
        let source = start.into_iter().flatten().next().map_or(Source::Head, Source::Commit);
        // With no rebase under way, git refuses.
        if self.has(Mode::Force) && source == Source::Head {
            return Ok(());
        }
        for (path, versions, wanted) in self.model.against(source)? {
            let is_rewritten = self.has(Mode::Force) && versions.is_tracked() && versions.disk != wanted;
            if is_rewritten && versions.disk != versions.index && versions.index != Some(Content::Conflicted) {
                self.touch(path.as_bstr(), Kind::Discard);
            } else if is_rewritten || versions.index != wanted {
                self.touch(path.as_bstr(), Kind::Edit);
            }
        }
        Ok(())
    }
}

fn start_of(model: &Model, file: &str) -> Option<ObjectId> {
    let line = steering_project::git::line_of(&model.repository.location().git_dir.join(file)).ok()??;
    ObjectId::from_hex(line.as_bytes()).ok()
}
