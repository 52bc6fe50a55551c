//! Commands that move or delete refs, and the commits that nothing holds afterwards.

use super::model::{Content, NewCommit, Source};
use super::{Dropped, Mode, Run};
use crate::disk::Flow;
use gix::ObjectId;
use gix::bstr::ByteSlice;

/// More commits than this are not counted.
pub const MAX_COUNTED_COMMITS: usize = 1000;

impl Run<'_> {
    pub(super) fn is_branch(&self, name: &str) -> bool {
        self.ref_target(&format!("refs/heads/{name}")).is_some() || self.remote_branch(name).is_some()
    }

    /// What `git checkout name` starts a branch from, when only a remote has it.
    pub(super) fn remote_branch(&self, name: &str) -> Option<ObjectId> {
        let repository = &self.model.repository;
        repository.remotes().iter().find_map(|remote| repository.commit(&format!("refs/remotes/{remote}/{name}")))
    }

    pub(super) fn upstream(&self) -> Option<String> {
        self.model.repository.upstream(self.model.branch.strip_prefix("refs/heads/")?)?.tracking
    }

    fn ref_target(&self, full_name: &str) -> Option<ObjectId> {
        match self.model.moved_refs.get(full_name) {
            Some(moved) => *moved,
            None if self.model.repository.has_ref(full_name) => self.model.repository.commit(full_name),
            None => None,
        }
    }

    /// Sets or deletes a ref, and gives what only it held.
    pub(super) fn move_ref(&mut self, name: &str, to: Option<ObjectId>) -> Flow<Vec<Dropped>> {
        let old = self.ref_target(name);
        if name == self.model.branch {
            (self.model.tip, self.model.ahead) = (to, 0);
        }
        if name != "HEAD" {
            self.model.moved_refs.insert(name.to_owned(), to);
        }
        let is_only_here = |commit: &mut NewCommit| commit.only_on.as_deref() == Some(name);
        let gone: Vec<_> = self.model.new_commits.extract_if(.., is_only_here).collect();
        let mut dropped = Vec::new();
        for (path, versions) in gone.into_iter().flat_map(|commit| commit.files) {
            if let Some(content) = versions.head.filter(|it| *it != Content::Conflicted)
                && !self.model.is_saved(path.as_bstr(), content)?
            {
                dropped.push(Dropped::File(self.model.path_of(path.as_bstr())));
            }
        }
        if let Some(old) = old.filter(|_| name != "HEAD") {
            let commits = self.model.repository.commits_only_in(&[old], &self.model.keepers()?, MAX_COUNTED_COMMITS)?;
            let holder = name.strip_prefix("refs/heads/").map_or_else(
                || name.strip_prefix("refs/tags/").map_or_else(|| name.to_owned(), |tag| format!("the tag {tag}")),
                |branch| format!("the branch {branch}"),
            );
            dropped.extend((!commits.is_empty()).then_some(Dropped::Commits { holder, commits }));
        }
        Ok(dropped)
    }

    /// The operands name refs under `prefix`. One that is not known may be any of them.
    pub(super) fn delete_refs(&mut self, prefix: &str) -> Flow {
        let mut names = Vec::new();
        for operand in self.request.operands {
            match operand {
                Some(name) if name == "refs/stash" => self.drop_stashes(0..self.model.stashes.len())?,
                Some(name) => names.push(self.full_name(prefix, name.to_string().trim_start_matches(['*', '+', ' ']))),
                None if prefix.is_empty() => {}
                None => names.extend(self.model.repository.refs(prefix)?.into_iter().map(|found| found.name)),
            }
        }
        for name in names {
            // `git branch` does not delete the branch that it is on.
            if prefix.is_empty() || name != self.model.branch {
                let dropped = self.move_ref(&name, None)?;
                self.outcome.dropped.extend(dropped);
            }
        }
        Ok(())
    }

    pub(super) fn set_ref(&mut self, prefix: &str) -> Flow {
        let (Some(Some(name)), Some(revision)) = (self.request.operands.first(), self.start()) else { return Ok(()) };
        let (name, to) = (self.full_name(prefix, &name.to_string()), self.model.commit(&revision));
        let stays = name == self.model.branch && self.model.resolve(&revision) == Some(Source::Head);
        if to.is_some() && !stays {
            let dropped = self.move_ref(&name, to)?;
            self.outcome.dropped.extend(dropped);
        }
        Ok(())
    }

    fn full_name(&self, prefix: &str, name: &str) -> String {
        if prefix.is_empty() && name == "HEAD" { self.model.branch.clone() } else { format!("{prefix}{name}") }
    }

    /// Where a new ref starts, if that is known.
    fn start(&self) -> Option<String> {
        self.target.revision.clone().unwrap_or_else(|| Some("HEAD".to_owned()))
    }

    /// As `git branch` prints them.
    pub(super) fn branches(&mut self) -> Flow {
        let holder = self.start().and_then(|name| self.model.commit(&name)).filter(|_| self.has(Mode::Merged));
        let patterns: Vec<_> = self.request.operands.iter().flatten().collect();
        for branch in self.model.repository.branches()? {
            let name = branch.name.trim_start_matches("refs/heads/");
            let matches = |pattern: &&gix::bstr::BString| {
                gix::glob::wildmatch(pattern.as_bstr(), name.into(), gix::glob::wildmatch::Mode::empty())
            };
            let is_merged = |holder| self.model.repository.merge_base(holder, branch.commit) == Some(branch.commit);
            if holder.is_none_or(is_merged) && (patterns.is_empty() || patterns.iter().any(matches)) {
                let mark = if branch.name == self.model.branch { "* " } else { "  " };
                self.outcome.lines.push(format!("{}{name}", if self.has(Mode::Plain) { "" } else { mark }));
            }
        }
        Ok(())
    }

    /// A new branch or tag.
    pub(super) fn keep(&mut self) {
        if let Some(name) = self.start() {
            self.keep_revision(&name);
        }
    }

    pub(super) fn push(&mut self) -> Flow {
        let refspecs = self.request.operands.iter().flatten().map(ToString::to_string);
        let mut sources: Vec<String> = refspecs
            .filter_map(|refspec| Some(refspec.trim_start_matches('+').split(':').next()?.to_owned()))
            .collect();
        if self.has(Mode::All) {
            sources.extend(self.model.repository.branches()?.into_iter().map(|branch| branch.name));
        }
        if self.request.operands.is_empty() {
            sources.push("HEAD".to_owned());
        }
        for name in sources.iter().filter(|name| !name.is_empty()) {
            self.model.pushed.extend(self.model.commit(name));
            self.keep_revision(name);
            if self.model.resolve(name) == Some(Source::Head) {
                self.model.new_commits.iter_mut().for_each(|commit| commit.is_pushed = true);
            }
        }
        Ok(())
    }

    fn keep_revision(&mut self, name: &str) {
        self.model.kept.extend(self.model.commit(name));
        let branch =
            if matches!(name, "HEAD" | "@") { self.model.branch.clone() } else { format!("refs/heads/{name}") };
        self.keep_new_commits(&branch);
    }

    pub(super) fn keep_new_commits(&mut self, branch: &str) {
        for commit in &mut self.model.new_commits {
            commit.only_on.take_if(|only| only == branch);
        }
    }
}
