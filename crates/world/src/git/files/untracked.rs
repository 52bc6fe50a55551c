//! The files that git does not track: what `git clean` removes, and `git ls-files --others` lists.

use super::FilePlay;
use crate::disk::{EntryKind, Flow, Held};
use crate::git::ignores::IgnoreRules;
use crate::git::invocation::Reached;
use crate::git::pathspec::Pathspec;
use crate::git::work_tree::{bytes_of, with_slash};
use gix::bstr::{BStr, BString, ByteSlice};
use steering_effects::git::{Mode, Select};
use steering_project::RealPath;
use steering_project::git::Location;
use steering_project::view::ignores::Ignores;

/// Deeper than any path that the system can open.
const MAX_DEPTH: usize = 256;

struct Search<'a> {
    pathspec: &'a Pathspec,
    index: gix::worktree::Index,
    /// From the command line, which outranks every file.
    given: gix::ignore::Search,
    rules: IgnoreRules,
}

#[derive(Clone)]
struct Folder {
    path: BString,
    ignores: Ignores,
    is_ignored: bool,
    /// The pathspec takes all that is in it.
    is_named: bool,
    depth: usize,
}

impl Search<'_> {
    fn ignores(&self, folder: &Folder, path: &BStr, is_folder: bool) -> bool {
        let given = self.given.pattern_matching_relative_path(path, Some(is_folder), self.rules.case);
        folder.is_ignored
            || given.map_or_else(
                || folder.ignores.matches(path, is_folder, self.rules.case),
                |it| !it.pattern.is_negative(),
            )
    }
}

impl FilePlay<'_> {
    pub(super) fn clean(&mut self) -> Flow {
        let setting = self.setting("clean.requireForce").map(|value| value.to_lowercase());
        if !self.has(Mode::Force) && !matches!(setting.as_deref(), Some("false" | "no" | "off" | "0")) {
            self.may_fail("git cleans only by force");
            return Ok(());
        }
        let before = self.outcome.reached.len();
        self.list_untracked()?;
        for (_, path, _) in &self.outcome.reached[before..] {
            self.disk.put(path, Held::Nothing);
        }
        Ok(())
    }

    pub(super) fn list_untracked(&mut self) -> Flow {
        let mut operands = self.git.operands.to_vec();
        if self.pathspec(&operands).is_none_or(|pathspec| pathspec.only_excludes) {
            operands.push(Some(".".into()));
        }
        let pathspec = Pathspec::new(&operands, self.prefix.as_bstr(), &self.tree.repository);
        self.untracked(&pathspec)
    }

    pub(super) fn untracked(&mut self, pathspec: &Pathspec) -> Flow {
        self.scan()?;
        if self.tree.scan.is_none() {
            return Ok(());
        }
        let rules = self.ignore_rules();
        let ignores = if self.reads_ignore_files() { rules.common() } else { Ignores::default() };
        let given = gix::ignore::Search::from_overrides(&self.git.command.patterns, Default::default());
        let search = Search { pathspec, index: self.tree.repository.index()?, given, rules };
        let top = Folder { path: BString::default(), ignores, is_ignored: false, is_named: false, depth: 0 };
        self.visit(&search, top)?;
        Ok(())
    }

    fn reads_ignore_files(&self) -> bool {
        !self.has(Mode::Ignored)
    }

    fn takes(&self, is_ignored: bool) -> bool {
        is_ignored == self.has(Mode::OnlyIgnored)
    }

    fn is_in_index(&self, path: &BStr) -> bool {
        self.tree.versions(path).index.is_some()
    }

    fn holds_tracked_files(&self, search: &Search, folder: &BStr) -> bool {
        let stored = search.index.prefixed_entries(with_slash(folder).as_bstr()).unwrap_or_default();
        let mut paths = stored.iter().map(|entry| entry.path(&search.index)).chain(self.tree.changed_inside(folder));
        paths.any(|path| self.is_in_index(path))
    }

    /// Whether it took everything in the folder, as far as it looked.
    fn visit(&mut self, search: &Search, mut folder: Folder) -> Flow<bool> {
        let inside = with_slash(folder.path.as_bstr());
        if self.reads_ignore_files() && !folder.is_ignored {
            folder.ignores = search.rules.with_file_in(folder.path.as_bstr(), folder.ignores);
        }
        let mut took_all = true;
        let mut unseen = Vec::new();
        let entries = self.git.disk.entries(&self.tree.path_of(folder.path.as_bstr()))?;
        self.git.disk.spend(entries.len())?;
        for entry in entries.iter() {
            let path = BString::from([inside.as_bytes(), &bytes_of(&entry.name)].concat());
            let path = path.as_bstr();
            took_all &= if &*entry.name == ".git" || self.is_in_index(path) {
                false
            } else if entry.kind == EntryKind::Directory {
                folder.depth < MAX_DEPTH && self.visit_child(search, &folder, path)?
            } else if folder.is_named && search.pathspec.excludes(path) {
                unseen.push(path.to_owned());
                true
            } else {
                self.visit_file(search, &folder, path)
            };
        }
        // git does not see an excluded file, and so removes it with its untracked folder, ignored or not.
        for path in unseen.iter().filter(|_| took_all) {
            self.take(path.as_bstr());
        }
        Ok(took_all)
    }

    fn visit_file(&mut self, search: &Search, folder: &Folder, path: &BStr) -> bool {
        if !(folder.is_named || search.pathspec.matches(path)) || !self.takes(search.ignores(folder, path, false)) {
            return false;
        }
        self.take(path);
        true
    }

    fn visit_child(&mut self, search: &Search, parent: &Folder, path: &BStr) -> Flow<bool> {
        // With an exclusion, `git clean -X` takes ignored folders anywhere below its directory.
        let looks_everywhere = self.has(Mode::OnlyIgnored)
            && search.pathspec.excludes_something()
            && self.current_folder().matches_folder(path);
        if !parent.is_named && !looks_everywhere && !search.pathspec.may_match_inside(path) {
            return Ok(false);
        }
        let is_ignored = search.ignores(parent, path, true);
        let is_untracked = !self.holds_tracked_files(search, path);
        let is_cleaning = self.git.command.select == Select::Clean;
        let is_around_cwd = with_slash(self.prefix.as_bstr()).starts_with(&with_slash(path));
        let is_named = parent.is_named
            || (is_untracked && (is_cleaning || !search.pathspec.excludes_something()) && search.pathspec.matches_folder(path))
            // `git clean -X` removes all of an ignored folder in which the pathspec could match anything.
            || (is_cleaning && is_untracked && is_ignored && self.has(Mode::OnlyIgnored));
        let here = self.tree.path_of(path);
        if is_untracked && Location::at(&RealPath::from_resolved_text(&here)).is_ok_and(|found| found.is_some()) {
            let is_taken = (is_named || search.pathspec.matches_folder(path))
                && self.has(Mode::Nested)
                && self.has(Mode::Folders)
                && self.takes(is_ignored);
            if is_taken {
                self.outcome.reach(Reached::Tree, here, self.git.kind);
            }
            // A repository that is spared does not save the files around it.
            return Ok(is_taken || (is_named && self.has(Mode::Folders)));
        }
        let skips_folders = is_cleaning && is_untracked && !self.has(Mode::Folders);
        if (is_ignored && !self.has(Mode::OnlyIgnored))
            || (skips_folders && (is_ignored || !self.has(Mode::OnlyIgnored)))
        {
            return Ok(false);
        }
        let before = self.outcome.reached.len();
        let child = Folder {
            path: path.to_owned(),
            ignores: parent.ignores.clone(),
            is_ignored,
            is_named,
            depth: parent.depth + 1,
        };
        let is_taken = is_untracked && is_named && self.takes(is_ignored);
        let took_all = if (self.git.enters)(&here) || skips_folders { self.visit(search, child)? } else { is_taken };
        if skips_folders && took_all {
            // A folder that holds only ignored files counts as an ignored folder.
            self.outcome.reached.truncate(before);
        } else if is_cleaning && took_all && is_taken && !is_around_cwd {
            self.outcome.reach(Reached::Path, here, self.git.kind);
        }
        Ok(took_all)
    }
}
