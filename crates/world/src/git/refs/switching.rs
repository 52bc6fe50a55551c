//! Commands that move the head.

use super::RefPlay;
use crate::git::invocation::{Outlook, Split};
use crate::git::site::SiteId;
use crate::git::state::{Commit, Head, branch_ref};
use steering_effects::git::{Given, Mode, Select};

/// An extension, or a name that files have far more often than branches.
fn looks_like_path(name: &str) -> bool {
    let last = name.rsplit('/').next().unwrap_or(name);
    let is_extension = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    last.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
        || (last.ends_with("file") && last.starts_with(char::is_uppercase))
        || matches!(last, "README" | "LICENSE" | "LICENCE" | "CHANGELOG")
}

/// `origin/fix` of `refs/remotes/origin/fix`.
pub(super) fn short_remote_name(name: &str) -> &str {
    let name = name.strip_prefix("refs/").unwrap_or(name);
    name.strip_prefix("remotes/").unwrap_or(name)
}

impl RefPlay<'_> {
    pub(super) fn go(&mut self, head: Head, commit: Commit) {
        let previous = self.state.head(&self.site);
        self.state.move_head(&self.site, head, commit, Some(previous));
        self.expect_success();
    }

    pub(super) fn go_to_branch(&mut self, name: &Given) {
        self.go(name.known().map_or(Head::Unknown, |name| Head::Branch(name.to_owned())), Commit::Unknown);
    }

    /// `git checkout`, whose operands are a branch, or paths after an optional revision.
    pub(super) fn checkout(&mut self, split: &Split) {
        let known = self.git.operands.iter().flatten().count();
        let may_be_one_word = self.git.command.may_split && known <= 1 && self.git.separator.is_none();
        match &split.revisions[..] {
            _ if self.has(Mode::All) => self.tidy(),
            [] if split.paths.is_empty() => {}
            [revision] if split.paths.is_empty() => self.switch(revision),
            [_, ..] if may_be_one_word && !self.follows_files => self.switch(&Given::Unknown),
            _ => self.tidy(),
        }
    }

    /// `git switch`, and a `git checkout` whose options say that it is no restoring of paths.
    pub(super) fn switch_as_told(&mut self) {
        let revision = &self.git.command.revision;
        let mut created = self.git.operand(0);
        if !created.is_given() && (self.has(Mode::Track) || self.has(Mode::NoTrack)) {
            let own_name = revision.known().and_then(|name| short_remote_name(name).split_once('/'));
            created = own_name.map_or(Given::Unknown, |(_, name)| Given::Known(name.to_owned()));
        }
        if created.is_given() {
            self.create_branch(&created, revision);
            if let Some(start) = revision.known() {
                self.check_local_changes(start);
            }
            self.go_to_branch(&created);
        } else if self.has(Mode::Detach) {
            self.go(Head::Detached, self.start(revision).unwrap_or(Commit::Unknown));
        } else {
            self.switch(revision);
        }
    }

    pub(super) fn switch_to_rebased(&mut self) {
        let branch = self.git.operand(if self.has(Mode::All) { 0 } else { 1 });
        self.switch(&branch);
    }

    pub(super) fn set_head(&mut self) {
        let target = self.git.operand(0);
        let branch = target.known().and_then(|name| name.strip_prefix("refs/heads/"));
        self.go_to_branch(&branch.map_or(Given::Unknown, |name| Given::Known(name.to_owned())));
    }

    pub(super) fn switch(&mut self, target: &Given) {
        match target.known() {
            None if !target.is_given() => {}
            Some("HEAD" | "@") => {}
            Some("-" | "@{-1}") => match self.state.previous(&self.site) {
                Head::Branch(name) => self.switch_by_name(&name),
                head => self.go(head, self.start(target).unwrap_or(Commit::Unknown)),
            },
            Some(name) if !name.starts_with("@{-") => self.switch_by_name(name),
            _ => self.go(Head::Unknown, Commit::Unknown),
        }
    }

    fn switch_by_name(&mut self, name: &str) {
        let site = self.site.clone();
        let may_be_path = self.git.command.select == Select::Checkout && self.git.separator.is_none();
        if self.state.has_branch(&site, name) == Some(true) {
            if !self.has(Mode::Shared) && self.state.is_taken(&site, name) {
                self.fail(format!("{name} is checked out in another work tree"));
            }
            self.check_local_changes(&branch_ref(name));
        } else if site.stored().is_none() {
            self.outcome.may_do_nothing = may_be_path && (looks_like_path(name) || self.git.is_on_disk(name));
            self.state.set_ref(&site, &branch_ref(name), Some(Commit::Unknown));
        } else if let Some(commit) = self.state.resolve(&site, name) {
            return self.detach_at(name, commit);
        } else if name.contains(['~', '^']) {
            return self.detach_at(name, Commit::Unknown);
        } else if !self.branch_from_remote(name) {
            // A fetch, or a program that is not followed, may have brought the branch by then.
            self.outcome.may_do_nothing = may_be_path && looks_like_path(name);
            self.outcome.expect(Outlook::MayFail(format!("there is no branch {name}")));
            self.state.set_ref(&site, &branch_ref(name), Some(Commit::Unknown));
        }
        self.go(Head::Branch(name.to_owned()), Commit::Unknown);
    }

    fn detach_at(&mut self, name: &str, commit: Commit) {
        if self.git.command.select == Select::Switch {
            self.fail(format!("{name} is not a branch"));
        }
        self.check_local_changes(name);
        self.go(Head::Detached, commit);
    }

    /// Makes the branch if exactly one remote has it.
    fn branch_from_remote(&mut self, name: &str) -> bool {
        let site = self.site.clone();
        let tracking = |remote: &str| format!("refs/remotes/{remote}/{name}");
        let mut remotes = site.stored().map(|stored| stored.remotes()).unwrap_or_default();
        remotes.retain(|remote| self.state.ref_target(&site, &tracking(remote)).is_some());
        let [remote] = &remotes[..] else { return false };
        if self.has(Mode::NoGuess) {
            return false;
        }
        self.state.set_ref(&site, &branch_ref(name), self.state.ref_target(&site, &tracking(remote)));
        self.state.set_upstream(&site, name, Some((remote.clone(), name.to_owned())));
        self.check_local_changes(&tracking(remote));
        true
    }

    /// git refuses a switch that would overwrite them.
    fn check_local_changes(&mut self, revision: &str) {
        let is_as_found = matches!(self.site.id, SiteId::Found(_)) && !self.state.shared(&self.site).is_tidied;
        if !self.seeks_refusal || !is_as_found || self.has(Mode::Force) || self.has(Mode::Conflicts) {
            return;
        }
        if let Some(path) = self.site.stored().and_then(|stored| stored.change_in_the_way(revision)) {
            self.outcome.expect(Outlook::MayFail(format!("it would overwrite the changes to {path}")));
        }
    }
}
