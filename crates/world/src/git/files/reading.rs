//! The files whose names or content a command shows.

use super::FilePlay;
use crate::disk::{Content, Flow};
use crate::git::invocation::{Split, object_path};
use crate::git::losses::stashed_files;
use crate::git::pathspec::{Pathspec, from_root};
use crate::git::state::{Commit, branch_ref};
use crate::git::work_tree::{Snapshot, Source};
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::glob::wildmatch;
use steering_effects::git::{Given, Mode};
use steering_project::RepoPath;

/// Past this many commits, a log is taken to show every file that its newest commit has.
const MAX_LOGGED_COMMITS: usize = 300;

impl FilePlay<'_> {
    fn take_all(&mut self, paths: impl IntoIterator<Item = RepoPath>) {
        for path in paths {
            self.take(path.as_bstr());
        }
    }

    pub(super) fn tracked(&mut self, split: &Split) -> Flow {
        let pathspec = self.pathspec(&split.paths).unwrap_or_else(|| self.current_folder());
        let all = split.revisions.iter().chain([&self.git.command.revision]);
        let revisions: Vec<_> = all.filter(|revision| revision.is_given()).collect();
        let mut found = Vec::new();
        for commit in revisions.iter().filter_map(|revision| self.stored_commit(revision.known()?)) {
            found.extend(self.tree.repository.files_at(commit)?.into_keys());
        }
        found.retain(|path| pathspec.names(path.as_bstr()));
        if revisions.is_empty() {
            found.extend(self.tree.tracked(|path| pathspec.names(path))?.into_iter().map(|(path, _)| path));
        }
        if self.has(Mode::OnlyIgnored) {
            self.scan()?;
            let mut rules = self.ignore_rules();
            found.retain(|path| rules.ignores(path.as_bstr(), false));
        }
        self.take_all(found);
        if self.has(Mode::Untracked) {
            self.untracked(&pathspec)?;
        }
        Ok(())
    }

    pub(super) fn modified(&mut self) -> Flow {
        self.scan()?;
        let pathspec = self.pathspec(self.git.operands).unwrap_or_else(|| self.current_folder());
        let only_deleted = self.has(Mode::OnlyDeleted);
        let found = self.tree.changed(|path, versions| {
            let is_modified = versions.index.is_some() && versions.seen() != versions.index;
            is_modified && (versions.disk.is_none() || !only_deleted) && pathspec.matches(path)
        });
        self.take_all(found.into_iter().map(|(path, _)| path));
        Ok(())
    }

    pub(super) fn diff(&mut self, split: &Split) -> Flow {
        self.objects()?;
        let Split { revisions, paths } = split;
        let is_outside =
            |path: &BString| from_root(path.as_bstr(), self.prefix.as_bstr(), &self.tree.repository).is_none();
        if revisions.is_empty() && paths.len() == 2 && paths.iter().flatten().any(is_outside) {
            self.git.reach_named(self.outcome);
            return Ok(());
        }
        let pathspec = self.pathspec_or_all(paths);
        let names: Vec<&str> = revisions.iter().map(|name| name.known().unwrap_or("HEAD")).collect();
        let commit = |name: &str| self.stored_commit(name);
        if let [name] = names[..] {
            if let Some((one, other)) = name.split_once("...") {
                return self.between(self.merge_base(one, other), commit(other), &pathspec);
            } else if let Some((one, other)) = name.split_once("..") {
                return self.between(commit(one), commit(other), &pathspec);
            } else if let Some(name) = name.strip_suffix("^!") {
                return self.changed_by(commit(name), &pathspec);
            }
        }
        let source = match names[..] {
            [] if self.has(Mode::Staged) => Some(Source::Head),
            [] => Some(Source::Index),
            [one] if self.has(Mode::MergeBase) => self.merge_base(one, "HEAD").map(Snapshot::of).map(Source::Commit),
            [one] => self.resolve(one).map(|commit| self.source_at(Some(commit))),
            [one, .., other] if self.has(Mode::MergeBase) => {
                return self.between(self.merge_base(one, other), commit(other), &pathspec);
            }
            [one, .., other] => return self.between(commit(one), commit(other), &pathspec),
        };
        source.map_or(Ok(()), |source| self.diff_against(&source, &pathspec))
    }

    fn diff_against(&mut self, source: &Source, pathspec: &Pathspec) -> Flow {
        self.scan()?;
        for (path, versions, old) in self.tree.against(source)? {
            let new = if self.has(Mode::Staged) { versions.index } else { versions.index.and(versions.seen()) };
            let has_conflict = [old, versions.index].contains(&Some(Content::Conflicted));
            let is_picked =
                (new.is_none() || !self.has(Mode::OnlyDeleted)) && (has_conflict || !self.has(Mode::Conflicts));
            if (old != new || old == Some(Content::Conflicted)) && is_picked && pathspec.matches(path.as_bstr()) {
                self.take(path.as_bstr());
            }
        }
        Ok(())
    }

    fn merge_base(&self, one: &str, other: &str) -> Option<ObjectId> {
        self.tree.repository.merge_base(self.stored_commit(one)?, self.stored_commit(other)?)
    }

    fn between(&mut self, old: Option<ObjectId>, new: Option<ObjectId>, pathspec: &Pathspec) -> Flow {
        if old.is_none() || new.is_none() {
            return Ok(());
        }
        self.touch_differences(old, new, pathspec)
    }

    pub(super) fn changed_by(&mut self, commit: Option<ObjectId>, pathspec: &Pathspec) -> Flow {
        let Some(commit) = commit.filter(|id| self.tree.repository.gix().find_commit(*id).is_ok()) else {
            return Ok(());
        };
        let parent = self.tree.repository.parents(commit)?.first().copied();
        self.touch_differences(parent, Some(commit), pathspec)
    }

    fn touch_differences(&mut self, old: Option<ObjectId>, new: Option<ObjectId>, pathspec: &Pathspec) -> Flow {
        let paths = self.tree.repository.differences(old, new)?.into_keys();
        self.take_all(paths.filter(|path| pathspec.matches(path.as_bstr())));
        Ok(())
    }

    /// Operands such as `HEAD:src/a.js`, and the ids of files.
    pub(super) fn objects(&mut self) -> Flow {
        for operand in self.git.before_paths().iter().flatten() {
            let Ok(name) = operand.to_str() else { continue };
            let id = self.tree.repository.resolve(name);
            let kind = id.and_then(|id| self.tree.repository.gix().find_header(id).ok()).map(|header| header.kind());
            if kind.is_some_and(|kind| kind != gix::objs::Kind::Blob) {
                continue;
            }
            if let Some(path) = object_path(name) {
                let prefix =
                    if path.starts_with("./") || path.starts_with("../") { self.prefix.as_bstr() } else { "".into() };
                if let Some(path) = from_root(path.into(), prefix, &self.tree.repository) {
                    self.take(path.as_bstr());
                }
            } else if let Some(id) = id {
                let index = self.tree.repository.index()?;
                let holders = index.entries().iter().filter(|entry| entry.id == id);
                self.take_all(holders.map(|entry| RepoPath::new(entry.path(&index))));
            }
        }
        Ok(())
    }

    pub(super) fn show(&mut self, split: &Split) -> Flow {
        let pathspec = self.pathspec_or_all(&split.paths);
        let mut names: Vec<&str> = split.revisions.iter().filter_map(Given::known).collect();
        if split.revisions.is_empty() {
            names.push("HEAD");
        }
        for name in names.into_iter().filter(|name| object_path(name).is_none()) {
            if name.contains("..") {
                self.log_of(&[name.to_owned()], &pathspec)?;
            } else if let Some(Commit::New(at)) = self.resolve(name) {
                let recorded = self.state.shared(&self.site).commits[at].recorded.clone();
                let paths = recorded.iter().map(|(path, _)| path.clone());
                self.take_all(paths.filter(|path| pathspec.matches(path.as_bstr())));
            } else {
                self.changed_by(self.stored_commit(name), &pathspec)?;
            }
        }
        Ok(())
    }

    pub(super) fn log(&mut self, split: &Split) -> Flow {
        let pathspec = self.pathspec_or_all(&split.paths);
        let mut names: Vec<String> = split.revisions.iter().filter_map(Given::known).map(str::to_owned).collect();
        if let [since] = &mut names[..]
            && self.has(Mode::Since)
            && self.git.command.count.is_none()
            && !since.contains("..")
        {
            since.push_str("..");
        }
        self.log_of(&names, &pathspec)
    }

    pub(super) fn log_of(&mut self, names: &[String], pathspec: &Pathspec) -> Flow {
        let commit = |name: &str| self.stored_commit(name);
        let mut tips = Vec::new();
        let mut hidden = Vec::new();
        for name in names {
            if let Some((one, other)) = name.split_once("...") {
                tips.extend([commit(one), commit(other)].into_iter().flatten());
                hidden.extend(self.merge_base(one, other));
            } else if let Some((one, other)) = name.split_once("..") {
                hidden.extend(commit(one));
                tips.extend(commit(other));
            } else if let Some(name) = name.strip_prefix('^') {
                hidden.extend(commit(name));
            } else {
                tips.extend(commit(name));
            }
        }
        if self.has(Mode::All) {
            tips.extend(self.state.kept(&self.site)?.stored);
        } else if names.iter().all(|name| name.starts_with('^')) {
            tips.extend(commit("HEAD"));
        }
        // With paths, git counts only the commits that change them.
        let mut left = self.git.command.count;
        let commits = self.tree.repository.commits_only_in(&tips, &hidden, MAX_LOGGED_COMMITS)?;
        for commit in &commits {
            if left == Some(0) {
                return Ok(());
            }
            let before = self.outcome.reached.len();
            self.changed_by(Some(*commit), pathspec)?;
            left = left.map(|left| left - usize::from(self.outcome.reached.len() > before));
        }
        if commits.len() == MAX_LOGGED_COMMITS && left != Some(0) {
            self.touch_differences(None, commits.first().copied(), pathspec)?;
        }
        Ok(())
    }

    pub(super) fn show_stash(&mut self) -> Flow {
        let stashes = self.state.stashes(&self.site)?;
        let Some(position) = self.stash_position(stashes.len()) else { return Ok(()) };
        let mut files = stashed_files(&self.tree.repository, &stashes[position])?;
        files.retain(|(_, versions)| self.has(Mode::Untracked) || versions.is_tracked());
        self.take_all(files.into_iter().map(|(path, _)| path));
        Ok(())
    }

    /// As `git branch` prints them.
    pub(super) fn branches(&mut self) -> Flow {
        let holder = match &self.git.command.revision {
            _ if !self.has(Mode::Merged) => None,
            Given::Absent => Some(self.head()),
            given => given.known().and_then(|name| self.resolve(name)),
        };
        let patterns: Vec<_> = self.git.operands.iter().flatten().collect();
        let current = self.state.current_branch(&self.site);
        for name in self.state.names_under(&self.site, "refs/heads/").unwrap_or_default() {
            let matches = |pattern: &&BString| wildmatch(pattern.as_bstr(), name[..].into(), wildmatch::Mode::empty());
            let tip = self.state.ref_target(&self.site, &branch_ref(&name)).unwrap_or(Commit::Unknown);
            let is_merged = holder.is_none_or(|holder| self.state.holds(&self.site, holder, tip));
            if is_merged && (patterns.is_empty() || patterns.iter().any(matches)) {
                let mark = if current.as_ref() == Some(&name) { "* " } else { "  " };
                self.outcome.lines.push(format!("{}{name}", if self.has(Mode::Plain) { "" } else { mark }));
            }
        }
        Ok(())
    }
}
