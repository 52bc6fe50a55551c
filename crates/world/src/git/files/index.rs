//! Commands that change the index or make a commit, and leave the files as they are.

use super::FilePlay;
use crate::disk::{Content, EntryKind, Flow};
use crate::git::invocation::{Outlook, Split};
use crate::git::pathspec::from_root;
use crate::git::state::{Commit, NewCommit};
use crate::git::work_tree::Versions;
use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use steering_effects::git::{Given, Mode};
use steering_project::git::{Location, TreeFile};
use steering_project::{RealPath, RepoPath};

impl FilePlay<'_> {
    pub(super) fn add(&mut self) -> Flow {
        if self.git.operands.is_empty() && !self.has(Mode::All) {
            return Ok(());
        }
        self.scan()?;
        let pathspec = self.pathspec_or_all(self.git.operands);
        let mut rules = self.ignore_rules();
        let added = self.tree.changed(|path, versions| {
            let mut is_taken = || self.has(Mode::Untracked) && (self.has(Mode::Ignored) || !rules.ignores(path, false));
            versions.seen() != versions.index && pathspec.matches(path) && (versions.index.is_some() || is_taken())
        });
        let empty = ObjectId::empty_blob(self.tree.repository.gix().object_hash());
        for (path, mut versions) in added {
            if versions.disk.is_some() {
                self.take(path.as_bstr());
            }
            if !self.has(Mode::Soft) || versions.disk.is_none() {
                versions.stage(versions.disk);
            } else if versions.index.is_none() {
                versions.index = Some(Content::Object(TreeFile { id: empty, kind: gix::objs::tree::EntryKind::Blob }));
                versions.is_only_intended = true;
            }
            self.put(path, versions);
        }
        if self.has(Mode::Ignored) && self.has(Mode::Untracked) {
            self.untracked(&pathspec)?;
        }
        for nested in
            self.tree.scan.iter().flat_map(|scan| &scan.status.nested).filter(|it| pathspec.matches_folder(it))
        {
            let location = Location::at(&RealPath::from_resolved_text(&self.tree.path_of(nested)))?;
            if location.and_then(|location| location.open().ok()?.commit("HEAD")).is_none() {
                self.outcome.expect(Outlook::MayFail(format!("the repository {nested} has no commit")));
            }
        }
        for named in pathspec.plain_paths().filter(|path| !path.is_empty() && self.tree.versions(path).head.is_none()) {
            let is_folder = self.git.disk.is_directory(&self.tree.path_of(named));
            if is_folder.is_none_or(|is_folder| !self.has(Mode::Ignored) && rules.ignores(named, is_folder)) {
                self.outcome.expect(Outlook::MayFail(format!("{named} is missing or ignored")));
            }
        }
        Ok(())
    }

    pub(super) fn commit(&mut self) -> Flow {
        self.scan()?;
        let named = self.pathspec(self.git.operands);
        let takes_index = self.has(Mode::Staged) || named.as_ref().is_none_or(|pathspec| pathspec.is_unknown);
        let mut heads = Vec::new();
        for (path, mut versions) in self.tree.changed(|_, versions| versions.is_tracked()) {
            let is_named = named.as_ref().is_some_and(|pathspec| pathspec.names(path.as_bstr()));
            if is_named || (self.has(Mode::All) && versions.index.is_some()) {
                versions.stage(versions.seen());
            } else if !takes_index || versions.is_only_intended {
                continue;
            }
            if versions.head != versions.index && versions.index.is_some() {
                self.take(path.as_bstr());
            }
            heads.push((path.clone(), versions.index));
            self.put(path, versions);
        }
        let mut parents = vec![self.head()];
        if self.has(Mode::Amend) {
            parents.insert(0, self.resolve("HEAD~").unwrap_or(Commit::Unborn));
        }
        self.record(parents, heads);
        self.may_fail("a hook may refuse the commit");
        Ok(())
    }

    /// Makes a commit that has this content at these paths, and is otherwise like `HEAD`.
    pub(super) fn record(&mut self, mut parents: Vec<Commit>, heads: Vec<(RepoPath, Option<Content>)>) {
        let mut recorded = Vec::new();
        for (path, head) in heads {
            let versions = self.tree.versions(path.as_bstr());
            recorded.extend(head.filter(|_| head != versions.head).map(|content| (path.clone(), content)));
            self.put(path, Versions { head, ..versions });
        }
        parents.append(&mut self.tree.merging);
        let snapshot = self.tree.snapshot_of_head();
        self.tree.head = Some(snapshot.clone());
        self.state.commit(&self.site, NewCommit { parents, snapshot, recorded: recorded.into() });
    }

    /// `git reset` without `--hard`, and `git restore --staged`.
    pub(super) fn unstage(&mut self, split: &Split) -> Flow {
        self.scan()?;
        let revision = split.revisions.first().unwrap_or(&self.git.command.revision);
        let named = self.pathspec(&split.paths);
        if !self.has(Mode::Soft) {
            for (path, mut versions, wanted) in self.tree.against(&self.source_named(revision))? {
                if named.as_ref().is_none_or(|pathspec| pathspec.matches(path.as_bstr())) {
                    versions.stage(wanted);
                    self.put(path, versions);
                }
            }
        }
        if named.is_none() && !self.has(Mode::Partly) {
            self.tree.merging.clear();
            self.reset_head(revision);
        }
        Ok(())
    }

    /// A revision that is not known, or not fetched yet, leaves the branch where it is.
    pub(super) fn reset_head(&mut self, revision: &Given) {
        match revision.known().and_then(|name| self.resolve(name)) {
            Some(commit) if commit != self.head() => self.state.advance(&self.site, commit),
            None if revision.is_given() => self.may_fail("the revision is not known"),
            _ => {}
        }
    }

    /// The files have been moved by then.
    pub(super) fn move_in_index(&mut self) -> Flow {
        self.scan()?;
        let in_tree = |name: &BString| from_root(name.as_bstr(), self.prefix.as_bstr(), &self.tree.repository);
        let paths: Vec<_> = self.git.operands.iter().flatten().filter_map(in_tree).collect();
        let Some((destination, sources)) = paths.split_last() else { return Ok(()) };
        for source in sources {
            let inside = destination.child(source.name());
            let kind = self.git.disk.kind(&self.tree.path_of(inside.as_bstr()));
            let was_file = self.tree.versions(source.as_bstr()).index.is_some();
            let has_landed_inside = kind.is_some_and(|kind| (kind != EntryKind::Directory) == was_file);
            let landing = if has_landed_inside { &inside } else { destination };
            for (path, mut versions) in self.tree.tracked(|path| path == source.as_bstr() || source.holds(path))? {
                let new_path = RepoPath::new([landing.as_bytes(), &path[source.len()..]].concat());
                let mut new = self.tree.versions(new_path.as_bstr());
                new.stage(versions.index);
                versions.stage(None);
                self.put(path, versions);
                self.put(new_path, new);
            }
        }
        Ok(())
    }

    pub(super) fn hide(&mut self) -> Flow {
        let Some(pathspec) = self.pathspec(self.git.operands) else { return Ok(()) };
        self.scan()?;
        for (path, mut versions) in self.tree.tracked(|path| pathspec.matches(path))? {
            let flag =
                if self.has(Mode::Skip) { &mut versions.skips_work_tree } else { &mut versions.is_assumed_unchanged };
            *flag = !self.has(Mode::Delete);
            self.put(path, versions);
        }
        Ok(())
    }
}
