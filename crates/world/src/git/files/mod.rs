//! The files that a command touches, and how it leaves the work tree, the index and the stashes.

mod checkout;
mod index;
mod merges;
mod nested;
mod reading;
mod stashes;
mod untracked;

use super::ignores::IgnoreRules;
use super::invocation::{Invocation, Outcome, Outlook, Reached, Split};
use super::pathspec::{Operand, Pathspec};
use super::site::Site;
use super::state::{Commit, State};
use super::work_tree::{Snapshot, Source, Versions, WorkTree};
use crate::disk::{Disk, EntryKind, Flow, Held, Stop};
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use steering_effects::EffectKind as Kind;
use steering_effects::git::{Given, Mode, Select};
use steering_project::RepoPath;
use steering_project::git::Location;

/// One command in one work tree. Its refs have been played already.
pub(super) struct FilePlay<'p> {
    git: Invocation<'p>,
    state: &'p mut State,
    site: Site,
    tree: WorkTree,
    /// The commit that the head was at before the command, if that is known.
    old_head: Option<Snapshot>,
    is_scanned: bool,
    /// A local change is in the way of what the command would write.
    is_blocked: bool,
    /// The command's folder, from the top of the work tree.
    prefix: RepoPath,
    /// Where its ignore files are read.
    ignore_files: Disk,
    /// As the command leaves it.
    disk: &'p mut Disk,
    pub outcome: &'p mut Outcome,
}

impl<'p> FilePlay<'p> {
    /// As the last command left it.
    pub fn work_tree_in(state: &State, site: &Site) -> Flow<WorkTree> {
        let Some(found) = &site.found else { return Err(Stop::Git("the repository cannot be told".to_owned())) };
        match state.work_trees.get(&found.location.git_dir) {
            Some(tree) => Ok(tree.clone()),
            None => Ok(WorkTree::new(found.open()?.clone())),
        }
    }

    pub fn new(
        git: Invocation<'p>,
        state: &'p mut State,
        site: &Site,
        old_head: Option<Snapshot>,
        disk: &'p mut Disk,
        outcome: &'p mut Outcome,
    ) -> Flow<Self> {
        git.disk.spend(1)?;
        let tree = Self::work_tree_in(state, site)?;
        outcome.root.get_or_insert_with(|| tree.root.clone());
        let prefix = git.prefix(site);
        Ok(Self {
            git,
            state,
            site: site.clone(),
            tree,
            old_head,
            is_scanned: false,
            is_blocked: false,
            ignore_files: git.disk.clone(),
            prefix,
            disk,
            outcome,
        })
    }

    pub fn finish(self) {
        if self.is_scanned {
            self.state.work_trees.insert(self.tree.repository.location().git_dir.clone(), self.tree);
        }
    }

    pub fn play(&mut self, split: &Split) -> Flow {
        let command = self.git.command;
        // Which files it takes is then decided as it runs: all that it may, or none.
        self.outcome.may_do_nothing |= self.has(Mode::Partly) || self.git.operands.contains(&None);
        match command.select {
            Select::Tracked => self.tracked(split),
            Select::Untracked => self.list_untracked(),
            Select::Modified => self.modified(),
            Select::Diff => self.diff(split),
            Select::Object => self.objects(),
            Select::Show => self.show(split),
            Select::ShowStash => self.show_stash(),
            Select::Log => self.log(split),
            Select::Branches => self.branches(),
            Select::Add => self.add(),
            Select::Commit => self.commit(),
            Select::Unstage => self.unstage(split),
            Select::Move => self.move_in_index(),
            Select::Hide => self.hide(),
            Select::Clean => self.clean(),
            Select::Remove => self.remove(),
            Select::Restore => self.restore(&command.revision, self.git.operands),
            Select::Checkout => self.checkout(split),
            Select::Switch => self.switch(),
            Select::Reset => self.reset(),
            Select::Sparse => self.make_sparse(),
            Select::Merge => self.merge(),
            Select::Pull => self.pull(),
            Select::Rebase => self.rebase(),
            Select::Pick => self.pick(),
            Select::Continue => self.conclude(),
            Select::Abort => self.abort(),
            Select::Stash => self.stash(),
            Select::Unstash => self.unstash(),
            Select::DropStash => self.drop_stash(),
            Select::WorkTree => self.remove_linked_work_tree(),
            Select::Submodules => self.remove_submodules(),
            Select::UpdateSubmodules => self.update_submodules(),
            _ => Ok(()),
        }
    }

    /// Whether the command is one that destroys work, if there is any in its way.
    pub fn destroys(&self, split: &Split) -> bool {
        let only_switches = self.git.command.select == Select::Checkout && split.paths.is_empty();
        matches!(self.git.kind, Kind::Discard | Kind::Delete)
            && (!only_switches || self.has(Mode::Force) || self.has(Mode::All))
    }

    /// An earlier step may have done anything to the index and the refs, so the command may reach any changed file.
    pub fn note_doubt(&mut self) -> Flow {
        let select = self.git.command.select;
        let only_takes_changes = match select {
            Select::Clean | Select::Checkout | Select::Restore | Select::Remove => true,
            Select::Reset | Select::Switch => !self.has(Mode::Replace) && !self.git.command.revision.is_given(),
            Select::Abort | Select::Sparse => false,
            // It lets go of a ref, a stash or a whole work tree.
            _ => {
                self.outcome.is_in_doubt = true;
                return Ok(());
            }
        };
        self.scan()?;
        let mut rules = self.ignore_rules();
        let changed = self.tree.changed(|path, versions| {
            let has_changed = versions.first_disk != versions.first_head || versions.is_changed();
            has_changed && (select == Select::Clean || versions.is_tracked() || !rules.ignores(path, false))
        });
        self.outcome.is_in_doubt |= !only_takes_changes || !changed.is_empty();
        self.outcome.maybe_reached.extend(changed.iter().map(|(path, _)| self.tree.path_of(path.as_bstr())));
        Ok(())
    }

    fn has(&self, mode: Mode) -> bool {
        self.git.has(mode)
    }

    /// A setting, with the command's own `-c`.
    fn setting(&self, key: &str) -> Option<String> {
        self.git.command.setting(key).map(str::to_owned).or_else(|| self.state.setting(&self.site, key))
    }

    /// Call this before looking at the files of `tree`.
    fn scan(&mut self) -> Flow {
        if !self.is_scanned {
            self.tree.update(self.git.disk, self.old_head.clone())?;
            self.is_scanned = true;
        }
        Ok(())
    }

    fn ignore_rules(&self) -> IgnoreRules {
        IgnoreRules::new(&self.tree, &self.ignore_files)
    }

    fn touch(&mut self, path: &BStr, kind: Kind) {
        self.outcome.reach(Reached::Path, self.tree.path_of(path), kind);
    }

    /// Touches it in the way of the command's own effect.
    fn take(&mut self, path: &BStr) {
        self.touch(path, self.git.kind);
    }

    /// Sets what a path holds from now on.
    fn put(&mut self, path: RepoPath, versions: Versions) {
        if versions.disk != self.tree.versions(path.as_bstr()).disk {
            let real = self.tree.path_of(path.as_bstr());
            match versions.disk {
                Some(content) => self.disk.put(&real, Held::File(content)),
                None if self.disk.kind(&real) == Some(EntryKind::Directory) => {}
                None => self.disk.put(&real, Held::Nothing),
            }
        }
        self.tree.set(path, versions);
    }

    fn remove_folder(&mut self, folder: String, kind: Kind) {
        self.disk.put(&folder, Held::Nothing);
        self.outcome.reach(Reached::TreeAndJunctions, folder, kind);
    }

    fn may_fail(&mut self, why: impl Into<String>) {
        self.outcome.expect(Outlook::MayFail(why.into()));
    }

    /// Goes on in another work tree, at its top.
    fn within(&mut self, location: &Location, play: impl FnOnce(&mut FilePlay) -> Flow) -> Flow {
        let site = self.git.sites.at(location);
        let head = self.state.snapshot(&site, self.state.head_commit(&site));
        let mut inner = FilePlay::new(self.git, self.state, &site, head, self.disk, self.outcome)?;
        inner.prefix = RepoPath::default();
        play(&mut inner)?;
        inner.finish();
        Ok(())
    }

    fn head(&self) -> Commit {
        self.state.head_commit(&self.site)
    }

    fn resolve(&self, revision: &str) -> Option<Commit> {
        self.state.resolve(&self.site, revision)
    }

    /// The nearest stored commit at or under a revision. The empty one is `HEAD`.
    fn stored_commit(&self, revision: &str) -> Option<ObjectId> {
        self.state.stored_under(&self.site, self.resolve(if revision.is_empty() { "HEAD" } else { revision })?)
    }

    /// A commit that is unknown, or not fetched yet, is taken to have the files that `HEAD` had.
    fn source_at(&self, commit: Option<Commit>) -> Source {
        match commit.and_then(|commit| self.state.snapshot(&self.site, commit)) {
            Some(snapshot) if self.old_head.as_ref() != Some(&snapshot) => Source::Commit(snapshot),
            _ => Source::Head,
        }
    }

    fn source_named(&self, revision: &Given) -> Source {
        self.source_at(revision.known().and_then(|name| self.resolve(name)))
    }

    /// `None` if there is no operand.
    fn pathspec(&self, operands: &[Operand]) -> Option<Pathspec> {
        if operands.is_empty() {
            return None;
        }
        Some(Pathspec::new(operands, self.prefix.as_bstr(), &self.tree.repository))
    }

    fn pathspec_or_all(&self, operands: &[Operand]) -> Pathspec {
        self.pathspec(operands).unwrap_or_else(Pathspec::everything)
    }

    fn current_folder(&self) -> Pathspec {
        Pathspec::of_folder(self.prefix.as_bstr())
    }
}
