//! Commands that make, move and delete refs.

use super::RefPlay;
use super::switching::short_remote_name;
use crate::git::invocation::Outlook;
use crate::git::site::SiteId;
use crate::git::state::{Checkout, Commit, Head, branch_ref};
use steering_effects::git::{Given, Mode, Select};
use steering_project::git::is_branch_name;

impl RefPlay<'_> {
    fn has_branch(&self, name: &str) -> bool {
        self.state.has_branch(&self.site, name) == Some(true)
    }

    /// The remote and the branch that a name such as `origin/main` stands for.
    pub(super) fn on_remote(&self, name: &str) -> Option<(String, String)> {
        let usual = || vec!["origin".to_owned(), "upstream".to_owned()];
        let remotes = self.site.stored().map_or_else(usual, |stored| stored.remotes());
        let found = remotes.into_iter().find_map(|remote| {
            let branch = short_remote_name(name).strip_prefix(&remote)?.strip_prefix('/')?.to_owned();
            Some((remote, branch))
        });
        found.filter(|_| !self.has_branch(name))
    }

    /// Why a branch of this name cannot be made.
    fn obstacle_to(&self, name: &str) -> Option<String> {
        if !is_branch_name(name) {
            return Some(format!("{name} is not a valid name for a branch"));
        }
        if self.has_branch(name) && !self.has(Mode::Replace) {
            return Some(format!("the branch {name} exists already"));
        }
        if self.has_branch(name) && self.state.is_taken(&self.site, name) {
            return Some(format!("{name} is checked out in another work tree"));
        }
        let above = name.match_indices('/').map(|(at, _)| &name[..at]).find(|above| self.has_branch(above));
        let below =
            || Some(format!("{name}/{}", self.state.names_under(&self.site, &branch_ref(&format!("{name}/")))?.pop()?));
        Some(format!("the branch {} is in the way of {name}", above.map(str::to_owned).or_else(below)?))
    }

    pub(super) fn create_branch(&mut self, name: &Given, start: &Given) {
        let site = self.site.clone();
        let Some(name) = name.known() else {
            self.state.shared_mut(&site).has_unknown_work |= self.has(Mode::Replace);
            return self.outcome.expect(Outlook::Unforeseen);
        };
        let commit = self.start(start);
        if let Some(why) = self.obstacle_to(name) {
            self.fail(why);
        } else if self.git.command.select == Select::SetBranch
            && self.state.current_branch(&site).as_deref() == Some(name)
        {
            return self.fail(format!("{name} is checked out"));
        } else if let (Some(start), None, Some(_)) = (start.known(), commit, site.stored()) {
            self.outcome.expect(Outlook::MayFail(format!("there is no {start} to start from")));
        }
        self.expect_success();

        let upstream = start.known().and_then(|start| self.upstream_of_new(name, start));
        if upstream.is_some() || (!self.has_branch(name) && self.state.upstream(&site, name).is_some()) {
            self.state.set_upstream(&site, name, upstream);
        }
        let old = self.state.ref_target(&site, &branch_ref(name));
        let target = match commit {
            _ if self.has(Mode::Orphan) => Commit::Unborn,
            Some(commit) if old.is_none() || self.has(Mode::Replace) => commit,
            _ => old.unwrap_or(Commit::Unknown),
        };
        self.state.set_ref(&site, &branch_ref(name), Some(target));
    }

    fn upstream_of_new(&self, name: &str, start: &str) -> Option<(String, String)> {
        let policy = match self.state.setting(&self.site, "branch.autoSetupMerge") {
            _ if self.has(Mode::NoTrack) => return None,
            _ if self.has(Mode::Track) => "always".to_owned(),
            set => set.unwrap_or_default(),
        };
        match (self.on_remote(start), policy.as_str()) {
            (_, "false") => None,
            (Some((_, own)), "simple") if own != name => None,
            (None, "always") => Some((".".to_owned(), start.to_owned())),
            (upstream, _) => upstream,
        }
    }

    /// With [`Mode::Soft`] it is a copy.
    pub(super) fn rename_branch(&mut self) {
        let site = self.site.clone();
        let current = self.state.current(&site);
        let as_head = |name: &Given| name.known().map_or(Head::Unknown, |name| Head::Branch(name.to_owned()));
        let old = if self.git.command.name.is_given() { as_head(&self.git.command.name) } else { current.clone() };
        let new = as_head(&self.git.operand(0));
        if let Some(why) = self.obstacle_to_renaming(&old, &new, &current) {
            self.fail(why);
        }
        self.expect_success();

        match (&old, &new) {
            (Head::Branch(old), Head::Branch(new)) => self.move_branch(old, new),
            _ => self.state.shared_mut(&site).has_unknown_work = true,
        }
        // Where either name is not known, they may be the same.
        let is_doubtful = [&old, &current].iter().any(|head| matches!(head, Head::Unknown | Head::Unchanged));
        if !self.has(Mode::Soft) && (old == current || is_doubtful) {
            self.outcome.may_do_nothing = old != current;
            let previous = self.state.checkout(&site).and_then(|checkout| checkout.previous.clone());
            self.state.move_head(&site, new, Commit::Unknown, previous);
        }
    }

    fn obstacle_to_renaming(&self, old: &Head, new: &Head, current: &Head) -> Option<String> {
        match (old, new) {
            (Head::Detached, _) => Some("no branch is checked out".to_owned()),
            (Head::Branch(name), _) if old != current && self.state.has_branch(&self.site, name) == Some(false) => {
                Some(format!("there is no branch {name}"))
            }
            (_, Head::Branch(name)) if old != new && new == current => Some(format!("{name} is checked out")),
            (_, Head::Branch(name)) if old != new => self.obstacle_to(name),
            _ => None,
        }
    }

    fn move_branch(&mut self, old: &str, new: &str) {
        let site = self.site.clone();
        let upstream = self.state.upstream(&site, old);
        let target = self.state.ref_target(&site, &branch_ref(old)).unwrap_or(Commit::Unknown);
        if !self.has(Mode::Soft) {
            self.state.set_ref(&site, &branch_ref(old), None);
            self.rename_in_work_trees(old, new);
        }
        self.state.set_ref(&site, &branch_ref(new), Some(target));
        self.state.set_upstream(&site, new, upstream);
    }

    /// Every work tree that is on a branch follows it to its new name.
    fn rename_in_work_trees(&mut self, old: &str, new: &str) {
        let repository = &self.site.repository;
        let head = Head::Branch(old.to_owned());
        let checkouts = &mut self.state.checkouts;
        for git_dir in self.site.stored().map(|stored| stored.work_trees_on(old)).unwrap_or_default() {
            let site = SiteId::Found(git_dir);
            if !checkouts.iter().any(|checkout| checkout.site == site) {
                let repository = repository.clone();
                checkouts.push(Checkout {
                    site,
                    repository,
                    head: head.clone(),
                    commit: Commit::Unknown,
                    previous: None,
                });
            }
        }
        for checkout in checkouts.iter_mut().filter(|one| one.repository == *repository && one.head == head) {
            checkout.head = Head::Branch(new.to_owned());
        }
    }

    /// The operands name refs under `prefix`.
    pub(super) fn delete_refs(&mut self, prefix: &str) {
        let site = self.site.clone();
        let mut names = self.git.known_operands();
        // A name that is not known may be any of them. Without force, git would keep those that hold work.
        let spares_work = self.git.command.select == Select::DeleteBranch && !self.has(Mode::Force);
        if self.git.operands.contains(&None) && self.follows_files && !spares_work && !prefix.is_empty() {
            names.extend(self.state.names_under(&site, prefix).unwrap_or_default());
        }
        for name in names {
            // `git branch` marks some of the names that it prints.
            let name = name.trim_start_matches(['*', '+', ' ']);
            let is_checked_out =
                || self.state.current_branch(&site).as_deref() == Some(name) || self.state.is_taken(&site, name);
            if name == "refs/stash" {
                self.state.shared_mut(&site).stashes = Some(Vec::new());
            } else if spares_work && self.follows_files && !self.is_merged(name) {
                self.outcome.expect(Outlook::MayFail(format!("{name} is not merged")));
            } else if (prefix == "refs/heads/" && is_checked_out()) || self.is_missing(&self.full_name(prefix, name)) {
                self.outcome.expect(Outlook::MayFail(format!("{name} is checked out, or is not there")));
            } else {
                self.state.set_ref(&site, &self.full_name(prefix, name), None);
            }
        }
        // Each deletion that might go either way would double the worlds.
        if self.follows_files && !self.git.operands.contains(&None) {
            self.expect_success();
        } else {
            self.outcome.expect(Outlook::Unforeseen);
        }
    }

    fn is_missing(&self, full_name: &str) -> bool {
        self.follows_files && self.site.stored().is_some() && self.state.ref_target(&self.site, full_name).is_none()
    }

    /// Whether the head or its own upstream has all of a branch's work.
    fn is_merged(&self, branch: &str) -> bool {
        let Some(tip) = self.state.ref_target(&self.site, &branch_ref(branch)) else { return true };
        let holders = ["HEAD", &format!("{branch}@{{upstream}}")].map(|name| self.state.resolve(&self.site, name));
        holders.into_iter().flatten().any(|holder| self.state.holds(&self.site, holder, tip))
    }

    pub(super) fn set_ref(&mut self, prefix: &str) {
        let site = self.site.clone();
        self.outcome.expect(Outlook::Unforeseen);
        match (self.git.operand(0).known(), self.start(&self.git.command.revision)) {
            (Some("HEAD"), Some(commit)) if prefix.is_empty() => self.state.advance(&site, commit),
            (Some(name), Some(commit)) => self.state.set_ref(&site, &self.full_name(prefix, name), Some(commit)),
            _ => self.state.shared_mut(&site).has_unknown_work |= prefix.is_empty(),
        }
    }

    fn full_name(&self, prefix: &str, name: &str) -> String {
        match self.state.current_branch(&self.site) {
            Some(branch) if prefix.is_empty() && name == "HEAD" => branch_ref(&branch),
            _ => format!("{prefix}{name}"),
        }
    }

    /// What is pushed is held by a remote-tracking branch afterwards.
    pub(super) fn push(&mut self) {
        let site = self.site.clone();
        let remote = self.git.command.name.known().unwrap_or("origin");
        let mut refspecs = self.git.known_operands();
        if self.has(Mode::All) || self.has(Mode::Mirror) {
            refspecs.extend(self.state.names_under(&site, "refs/heads/").unwrap_or_default());
        } else if self.git.operands.is_empty() && !self.has(Mode::Tags) {
            refspecs.push("HEAD".to_owned());
        }
        for refspec in &refspecs {
            let refspec = refspec.trim_start_matches('+');
            let (source, destination) = refspec.split_once(':').unwrap_or((refspec, refspec));
            let branch = match destination {
                "HEAD" | "@" => self.state.current_branch(&site).unwrap_or_default(),
                _ => destination.trim_start_matches("refs/heads/").to_owned(),
            };
            let tracking = format!("refs/remotes/{remote}/{branch}");
            if source.is_empty() || self.has(Mode::Delete) {
                self.state.set_ref(&site, &tracking, None);
            } else if let Some(commit) = self.state.resolve(&site, source) {
                self.state.set_ref(&site, &tracking, Some(commit));
            }
        }
        self.outcome.expect(Outlook::MayFail("the remote may refuse".to_owned()));
    }
}
