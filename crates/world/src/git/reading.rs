//! The files whose names or content a command shows.

use super::model::{Content, Source, StashEntry};
use super::pathspec::{Pathspec, from_root};
use super::{Mode, Run};
use crate::disk::Flow;
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};

/// Past this many commits, a log is taken to show every file that its newest commit has.
const MAX_LOGGED_COMMITS: usize = 300;

impl Run<'_> {
    pub(super) fn tracked(&mut self) -> Flow {
        let (mut revisions, paths) = self.split();
        revisions.extend(self.target.revision.clone());
        let pathspec = self.pathspec(&paths).unwrap_or_else(|| self.current_folder());
        let mut found = Vec::new();
        for commit in revisions.iter().filter_map(|revision| self.model.commit(revision.as_deref()?)) {
            found.extend(
                self.model.repository.files_at(commit)?.into_keys().filter(|path| pathspec.names(path.as_bstr())),
            );
        }
        if revisions.is_empty() {
            found.extend(
                self.model
                    .tracked(|path| pathspec.names(path))?
                    .into_iter()
                    .map(|(path, _)| steering_project::RepoPath::new(path)),
            );
        }
        if self.has(Mode::OnlyIgnored) {
            self.scan()?;
            found.retain(|path| self.is_ignored(path.as_bstr()));
        }
        found.iter().for_each(|path| self.touch(path.as_bstr(), self.request.kind));
        if self.has(Mode::Untracked) {
            self.untracked(&pathspec)?;
        }
        Ok(())
    }

    pub(super) fn modified(&mut self) -> Flow {
        self.scan()?;
        let pathspec = self.pathspec(self.request.operands).unwrap_or_else(|| self.current_folder());
        let only_deleted = self.has(Mode::OnlyDeleted);
        let found = self.model.changed(|path, it| {
            it.index.is_some() && it.disk != it.index && (it.disk.is_none() || !only_deleted) && pathspec.matches(path)
        });
        found.iter().for_each(|(path, _)| self.touch(path.as_bstr(), self.request.kind));
        Ok(())
    }

    pub(super) fn diff(&mut self) -> Flow {
        self.objects()?;
        let (revisions, paths) = self.split();
        let is_outside =
            |path: &BString| from_root(path.as_bstr(), self.prefix.as_bstr(), &self.model.repository).is_none();
        if revisions.is_empty() && paths.len() == 2 && paths.iter().flatten().any(is_outside) {
            self.request.reach_named(self.outcome);
            return Ok(());
        }
        let pathspec = self.pathspec(&paths).unwrap_or_else(Pathspec::everything);
        let names: Vec<&str> = revisions.iter().map(|name| name.as_deref().unwrap_or("HEAD")).collect();
        let commit = |name: &str| self.model.commit(if name.is_empty() { "HEAD" } else { name });
        let base = |one, other| self.model.repository.merge_base(commit(one)?, commit(other)?);
        if let [name] = names[..] {
            if let Some((one, other)) = name.split_once("...") {
                return self.between(base(one, other), commit(other), &pathspec);
            } else if let Some((one, other)) = name.split_once("..") {
                return self.between(commit(one), commit(other), &pathspec);
            } else if let Some(name) = name.strip_suffix("^!") {
                return self.changed_by(commit(name), &pathspec);
            }
        }
        let source = match names[..] {
            [] if self.has(Mode::Staged) => Some(Source::Head),
            [] => Some(Source::Index),
            [one] if self.has(Mode::MergeBase) => base(one, "HEAD").map(Source::Commit),
            [one] => self.model.resolve(one),
            [one, .., other] if self.has(Mode::MergeBase) => {
                return self.between(base(one, other), commit(other), &pathspec);
            }
            [one, .., other] => return self.between(commit(one), commit(other), &pathspec),
        };
        let Some(source) = source else { return Ok(()) };
        self.scan()?;
        for (path, versions, old) in self.model.against(source)? {
            let new = if self.has(Mode::Staged) { versions.index } else { versions.index.and(versions.disk) };
            let has_conflict = [old, versions.index].contains(&Some(Content::Conflicted));
            let is_picked =
                (new.is_none() || !self.has(Mode::OnlyDeleted)) && (has_conflict || !self.has(Mode::Conflicts));
            if (old != new || old == Some(Content::Conflicted)) && is_picked && pathspec.matches(path.as_bstr()) {
                self.touch(path.as_bstr(), self.request.kind);
            }
        }
        Ok(())
    }

    pub(super) fn between(&mut self, old: Option<ObjectId>, new: Option<ObjectId>, pathspec: &Pathspec) -> Flow {
        if old.is_none() || new.is_none() {
            return Ok(());
        }
        self.touch_differences(old, new, pathspec)
    }

    pub(super) fn changed_by(&mut self, commit: Option<ObjectId>, pathspec: &Pathspec) -> Flow {
        let Some(commit) = commit.filter(|id| self.model.repository.gix().find_commit(*id).is_ok()) else {
            return Ok(());
        };
        let parent = self.model.repository.parents(commit)?.first().copied();
        self.touch_differences(parent, Some(commit), pathspec)
    }

    fn touch_differences(&mut self, old: Option<ObjectId>, new: Option<ObjectId>, pathspec: &Pathspec) -> Flow {
        let paths = self.model.repository.differences(old, new)?.into_keys();
        paths
            .filter(|path| pathspec.matches(path.as_bstr()))
            .for_each(|path| self.touch(path.as_bstr(), self.request.kind));
        Ok(())
    }

    /// Operands such as `HEAD:src/a.js`, and the ids of files.
    pub(super) fn objects(&mut self) -> Flow {
        for operand in self.before_paths().iter().flatten() {
            let Ok(name) = operand.to_str() else { continue };
            let id = self.model.repository.resolve(name);
            let kind = id.and_then(|id| self.model.repository.gix().find_header(id).ok()).map(|header| header.kind());
            if kind.is_some_and(|kind| kind != gix::objs::Kind::Blob) {
                continue;
            }
            if let Some(path) = object_path(name) {
                let prefix =
                    if path.starts_with("./") || path.starts_with("../") { self.prefix.as_bstr() } else { "".into() };
                if let Some(path) = from_root(path.into(), prefix, &self.model.repository) {
                    self.touch(path.as_bstr(), self.request.kind);
                }
            } else if let Some(id) = id {
                let index = self.model.repository.index()?;
                let holders = index.entries().iter().filter(|entry| entry.id == id);
                holders.for_each(|entry| self.touch(entry.path(&index), self.request.kind));
            }
        }
        Ok(())
    }

    pub(super) fn show(&mut self) -> Flow {
        let (mut revisions, paths) = self.split();
        let pathspec = self.pathspec(&paths).unwrap_or_else(Pathspec::everything);
        if revisions.is_empty() {
            revisions.push(Some("HEAD".to_owned()));
        }
        for name in revisions.iter().flatten().filter(|name| object_path(name).is_none()) {
            if name.contains("..") {
                self.log_of(std::slice::from_ref(name), &pathspec)?;
            } else if let Some(new) =
                self.model.new_commits.last().filter(|_| self.model.resolve(name) == Some(Source::Head))
            {
                let paths = new.files.clone().into_iter().map(|(path, _)| path);
                paths
                    .filter(|path| pathspec.matches(path.as_bstr()))
                    .for_each(|path| self.touch(path.as_bstr(), self.request.kind));
            } else {
                self.changed_by(self.model.commit(name), &pathspec)?;
            }
        }
        Ok(())
    }

    pub(super) fn log(&mut self) -> Flow {
        let (revisions, paths) = self.split();
        let pathspec = self.pathspec(&paths).unwrap_or_else(Pathspec::everything);
        let mut names: Vec<String> = revisions.into_iter().flatten().collect();
        if let [since] = &mut names[..]
            && self.has(Mode::Since)
            && self.target.count.is_none()
            && !since.contains("..")
        {
            since.push_str("..");
        }
        self.log_of(&names, &pathspec)
    }

    pub(super) fn log_of(&mut self, names: &[String], pathspec: &Pathspec) -> Flow {
        let commit = |name: &str| self.model.commit(if name.is_empty() { "HEAD" } else { name });
        let (mut tips, mut hidden) = (Vec::new(), Vec::new());
        for name in names {
            if let Some((one, other)) = name.split_once("...") {
                tips.extend([commit(one), commit(other)].into_iter().flatten());
                hidden.extend(commit(one).zip(commit(other)).and_then(|(a, b)| self.model.repository.merge_base(a, b)));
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
            tips.extend(self.model.keepers()?);
        } else if names.iter().all(|name| name.starts_with('^')) {
            tips.extend(self.model.tip);
        }
        // With paths, git counts only the commits that change them.
        let (mut left, commits) =
            (self.target.count, self.model.repository.commits_only_in(&tips, &hidden, MAX_LOGGED_COMMITS)?);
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
        let Some(entry) = self.stash_position().map(|at| self.model.stashes[at].clone()) else { return Ok(()) };
        let with_untracked = self.has(Mode::Untracked);
        let files = match entry {
            StashEntry::New(files) => files,
            StashEntry::Stored(stash) => self.stashed_files(&stash)?,
        };
        let shown = files.iter().filter(|(_, versions)| with_untracked || versions.is_tracked());
        shown.for_each(|(path, _)| self.touch(path.as_bstr(), self.request.kind));
        Ok(())
    }
}

/// The path in `main:a.js`, `:a.js` or `:2:a.js`.
pub(super) fn object_path(name: &str) -> Option<&str> {
    let after_braces = name.find("@{").and_then(|_| name.find('}')).unwrap_or(0);
    let colon = after_braces + name[after_braces..].find(':')?;
    let path = &name[colon + 1..];
    match path.as_bytes() {
        [b'0'..=b'3', b':', ..] if colon == 0 => Some(&path[2..]),
        [b'/' | b'!' | b'^' | b'(', ..] if colon == 0 => None,
        _ => Some(path),
    }
}
