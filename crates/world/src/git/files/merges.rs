//! Commands that bring other commits' changes into the work tree, or give that up.

use super::checkout::Changes;
use super::{FilePlay, Kind};
use crate::disk::{Content, Flow};
use crate::git::losses::files_in_stash;
use crate::git::pathspec::Pathspec;
use crate::git::saved::AUTOSTASHES;
use crate::git::state::Commit;
use crate::git::work_tree::{Snapshot, Source, Versions};
use gix::bstr::{BStr, ByteSlice};
use steering_effects::git::{Given, Mode};
use steering_project::RepoPath;

const REBASE_STARTS: [&str; 2] = ["rebase-merge/orig-head", "rebase-apply/orig-head"];

impl FilePlay<'_> {
    pub(super) fn merge(&mut self) -> Flow {
        self.autostash(&["merge.autoStash"])?;
        let mut names = self.git.known_operands();
        if self.git.operands.is_empty() {
            names.push("@{upstream}".to_owned());
        }
        names.iter().try_for_each(|name| self.merge_with(name))
    }

    /// Only what has been fetched already is known.
    pub(super) fn pull(&mut self) -> Flow {
        self.autostash(&["merge.autoStash", "rebase.autoStash"])?;
        match self.git.operands {
            [Some(remote), Some(branch), ..] => self.merge_with(&format!("refs/remotes/{remote}/{branch}")),
            _ => self.merge_with("@{upstream}"),
        }
    }

    fn merge_with(&mut self, name: &str) -> Flow {
        self.may_fail("the merge may have conflicts");
        let ours = self.head();
        let Some(theirs) = self.resolve(name).filter(|theirs| !self.state.holds(&self.site, ours, *theirs)) else {
            return Ok(());
        };
        let only_advances = self.state.holds(&self.site, theirs, ours);
        let heads = self.bring_in(theirs, theirs)?;
        // git backs out of a merge that it cannot make by a stash and a reset.
        if self.is_blocked && !only_advances {
            self.reset_unseen_changes(&Pathspec::everything());
        }
        if self.has(Mode::Soft) {
            self.tree.merging.push(theirs);
        } else if only_advances {
            self.state.advance(&self.site, theirs);
        } else {
            self.record(vec![ours, theirs], heads);
        }
        Ok(())
    }

    pub(super) fn rebase(&mut self) -> Flow {
        self.may_fail("the rebase may have conflicts");
        self.autostash(&["rebase.autoStash"])?;
        self.check_out(&self.source_at(Some(self.head())), Changes::Keep)?;
        let upstream = match self.git.operand(0) {
            Given::Known(name) if !self.has(Mode::All) => self.resolve(&name),
            Given::Absent => self.resolve("@{upstream}"),
            _ => None,
        };
        let Some(upstream) = upstream else { return Ok(()) };
        let onto = self.git.command.revision.known().and_then(|name| self.resolve(name)).unwrap_or(upstream);
        let ours = self.head();
        if onto != upstream || !self.state.holds(&self.site, ours, onto) {
            let heads = self.bring_in(upstream, onto)?;
            // The rewritten commits are not told apart, so what is just under the head is unknown.
            self.record(vec![Commit::Unknown, ours, onto], heads);
        }
        Ok(())
    }

    /// Applies what has changed up to `theirs`, since the head and `side` parted. Gives each changed file's content.
    fn bring_in(&mut self, side: Commit, theirs: Commit) -> Flow<Vec<(RepoPath, Option<Content>)>> {
        let Some(new) = self.state.snapshot(&self.site, theirs) else { return Ok(Vec::new()) };
        let stored = |commit| self.state.stored_under(&self.site, commit);
        let base = stored(self.head()).zip(stored(side)).and_then(|(a, b)| self.tree.repository.merge_base(a, b));
        self.scan()?;
        let mut changes = self.tree.differences(&base.map(Snapshot::of).unwrap_or_default(), &new)?;
        changes.retain(|(path, wanted)| self.tree.versions(path.as_bstr()).head != *wanted);
        let mut rules = self.ignore_rules();
        for (path, wanted) in &changes {
            self.update_file(path.as_bstr(), *wanted, &mut rules);
        }
        Ok(changes)
    }

    /// `git cherry-pick` and `git revert`. What their commits hold is stored elsewhere too, and is not followed.
    pub(super) fn pick(&mut self) -> Flow {
        self.may_fail("the commit may not apply");
        for name in self.git.known_operands() {
            let mut parents = vec![self.head()];
            if name.contains("..") {
                self.log_of(&[name], &Pathspec::everything())?;
                parents.insert(0, Commit::Unknown);
            } else {
                self.changed_by(self.stored_commit(&name), &Pathspec::everything())?;
            }
            if !self.has(Mode::Soft) {
                self.scan()?;
                self.record(parents, Vec::new());
            }
        }
        Ok(())
    }

    /// `--continue` commits what has been resolved.
    pub(super) fn conclude(&mut self) -> Flow {
        self.may_fail("there may be more conflicts");
        self.scan()?;
        let staged = self.tree.changed(|_, versions| versions.index != versions.head);
        self.record(vec![self.head()], staged.into_iter().map(|(path, versions)| (path, versions.index)).collect());
        self.end_operation()
    }

    /// `--abort` and `--skip` throw away what has been done about the conflicts. A rebase takes all other changes too.
    pub(super) fn abort(&mut self) -> Flow {
        if !self.tree.is_in_operation() {
            // One that an earlier step has begun holds nobody's work yet.
            self.may_fail("there is nothing to give up");
            return Ok(());
        }
        self.scan()?;
        self.pass_over_unresolved()?;
        let start = self.tree.noted_in(&REBASE_STARTS).filter(|_| !self.has(Mode::Soft));
        let source = start.map_or(Source::Head, |start| Source::Commit(Snapshot::of(start)));
        self.check_out(&source, if self.has(Mode::Force) { Changes::Discard } else { Changes::DiscardStaged })?;
        if let Some(start) = start {
            self.state.advance(&self.site, Commit::Stored(start));
        }
        self.end_operation()
    }

    fn pass_over_unresolved(&mut self) -> Flow {
        for (path, mut versions) in self.tree.changed(|_, versions| versions.index == Some(Content::Conflicted)) {
            if self.looks_unresolved(path.as_bstr())? {
                self.touch(path.as_bstr(), Kind::Edit);
                versions.set_all(versions.head);
                self.put(path, versions);
            }
        }
        Ok(())
    }

    /// Where git has not noted how it left the files, one that still has its conflict markers counts as untouched.
    pub(super) fn looks_unresolved(&self, path: &BStr) -> Flow<bool> {
        if self.tree.noted_in(&["AUTO_MERGE"]).is_some() {
            return Ok(false);
        }
        Ok(self.git.disk.read(&self.tree.path_of(path))?.lines().any(|line| line.starts_with(b"<<<<<<< ")))
    }

    /// The changes that `--autostash` has put away come back.
    fn end_operation(&mut self) -> Flow {
        if let Some(stash) = self.tree.noted_in(&AUTOSTASHES) {
            for (path, stashed) in files_in_stash(&self.tree.repository, stash)? {
                self.touch(path.as_bstr(), Kind::Edit);
                let versions = self.tree.versions(path.as_bstr());
                self.put(path, Versions { disk: stashed.disk, ..versions });
            }
        }
        self.tree.has_ended_operation = true;
        Ok(())
    }
}
