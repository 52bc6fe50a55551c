//! What a command does to the branches, and whether git would refuse it.

use super::facts::{Repositories, Tree, TreeId};
use super::invocation::{Change, NewBranch, Target};
use super::place::Place;
use super::state::{Checkout, Head, State};
use crate::possible::Odds;
use std::path::PathBuf;
use steering_project::git::{exists, is_branch_name, is_occupied};

/// What is to be expected of a command.
enum Outlook {
    Succeeds,
    /// There are no facts to go by.
    Unforeseen,
    MayFail(String),
    Fails(String),
}

/// One command, applied to one state.
struct Attempt<'c> {
    state: State,
    tree: Tree,
    place: &'c Place,
    repositories: &'c Repositories,
    /// Finding out why a switch might fail can be slow, and matters only on the path where it did.
    succeeded: bool,
    /// The command may succeed and still leave the head alone, since its operand may be a path.
    may_stay: bool,
}

pub(super) fn outcomes(
    before: &State,
    place: &Place,
    change: &Change,
    repositories: &Repositories,
    succeeded: bool,
) -> Vec<(State, Odds)> {
    let tree = before.tree(place, repositories);
    let mut attempt = Attempt { state: before.clone(), tree, place, repositories, succeeded, may_stay: false };
    let outlook = attempt.apply(change);
    let Attempt { state: after, may_stay, .. } = attempt;
    let moves = after.checkouts != before.checkouts;
    match outlook {
        Outlook::Fails(_) if succeeded => vec![(after, Odds::Unlikely)],
        _ if succeeded && may_stay => vec![(after, Odds::Likely), (before.clone(), Odds::Likely)],
        _ if succeeded => vec![(after, Odds::Likely)],
        Outlook::Succeeds => vec![(before.clone(), Odds::Unlikely)],
        Outlook::Unforeseen => vec![(before.clone(), Odds::Unforeseen)],
        Outlook::MayFail(why) | Outlook::Fails(why) => {
            let slip = if moves { Some(why) } else { before.slip.clone() };
            vec![(State { slip, ..before.clone() }, Odds::Likely)]
        }
    }
}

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

impl Attempt<'_> {
    fn apply(&mut self, change: &Change) -> Outlook {
        match change {
            Change::Switch(target) => self.switch(target),
            Change::SwitchToNew(new) => {
                let outlook = self.create(new);
                self.go(new.name.clone().map_or(Head::Unknown, Head::Branch));
                outlook
            }
            Change::Point(head) => {
                self.go(head.clone());
                self.no_obstacle()
            }
            Change::Create(new) => self.create(new),
            Change::Rename { old, new, force } => self.rename(old.as_ref(), new.as_deref(), *force),
            Change::Delete(names) => self.delete(names),
            Change::SetUpstream { branch, upstream } => {
                let current = if let Head::Branch(name) = self.state.current(&self.tree) { Some(name) } else { None };
                let upstream = upstream.as_ref().map(|name| self.on_remote(name).unwrap_or((".".into(), name.clone())));
                if let Some(branch) = branch.clone().or(current) {
                    self.state.set_upstream(&self.tree, &branch, upstream);
                }
                Outlook::Unforeseen
            }
            Change::Configure { key, value } => {
                self.state.set(&self.tree, key, value.clone());
                Outlook::Succeeds
            }
            Change::AddWorkTree { folder, checkout } => self.add_work_tree(folder.into(), checkout),
            Change::MoveWorkTree { from, to } => {
                let moved = self.state.tree(&self.place.at(from), self.repositories);
                self.state.made.insert(to.into(), Some(moved));
                Outlook::Unforeseen
            }
            Change::NewRepository { folder, head } => self.new_repository(folder, head),
            Change::NewFolders(folders) => {
                for folder in folders {
                    self.state.made.entry(folder.into()).or_default();
                }
                Outlook::Succeeds
            }
            Change::Tidy => {
                self.state.tidied.insert(self.tree.repository.clone());
                Outlook::Unforeseen
            }
            Change::Wander => {
                for checkout in &mut self.state.checkouts {
                    if let TreeId::Unknown { depth, .. } = &mut checkout.tree {
                        *depth = u8::MAX;
                    }
                }
                Outlook::Succeeds
            }
        }
    }

    fn no_obstacle(&self) -> Outlook {
        if self.tree.facts().is_some() { Outlook::Succeeds } else { Outlook::Unforeseen }
    }

    fn go(&mut self, head: Head) {
        let previous = self.state.head(&self.tree);
        self.state.move_head(&self.tree, head, Some(previous));
    }

    /// The remote and the branch that a name such as `origin/main` stands for.
    fn on_remote(&self, name: &str) -> Option<(String, String)> {
        let short = name.strip_prefix("refs/").unwrap_or(name);
        let short = short.strip_prefix("remotes/").unwrap_or(short);
        let remotes =
            self.tree.facts().map_or_else(|| vec!["origin".into(), "upstream".into()], |facts| facts.remotes());
        let found = remotes.into_iter().find_map(|remote| {
            let branch = short.strip_prefix(&remote)?.strip_prefix('/')?.to_owned();
            Some((remote, branch))
        });
        found.filter(|_| self.state.has_branch(&self.tree, name) != Some(true))
    }

    fn previous(&self) -> Head {
        match self.state.checkout(&self.tree).and_then(|checkout| checkout.previous.clone()) {
            Some(Head::Unchanged) => self.tree.first_head(),
            Some(head) => head,
            None => match self.tree.facts().and_then(|facts| facts.previous_checkout()) {
                Some(name) if self.state.has_branch(&self.tree, &name) == Some(true) => Head::Branch(name),
                Some(name) if name.bytes().all(|byte| byte.is_ascii_hexdigit()) => Head::Detached,
                _ => Head::Unknown,
            },
        }
    }

    fn switch(&mut self, target: &Target) -> Outlook {
        let name = match target.name.as_deref() {
            Some("-" | "@{-1}") => match self.previous() {
                Head::Branch(name) => name,
                head => return self.apply(&Change::Point(head)),
            },
            Some(name) if !name.starts_with("@{-") => name.to_owned(),
            _ => return self.apply(&Change::Point(Head::Unknown)),
        };
        let is_path = || target.may_be_path && self.place.holds(&name);
        let tree = self.tree.clone();
        let outlook = match (self.state.has_branch(&tree, &name), tree.facts()) {
            (Some(true), _) => self.obstacle_to(&name, target),
            (_, None) => {
                self.may_stay = is_path() || (target.may_be_path && looks_like_path(&name));
                Outlook::Unforeseen
            }
            (_, Some(facts)) => {
                let was_branch = facts.has_ref(&format!("refs/heads/{name}"));
                if !was_branch && (facts.commit(&name).is_some() || name.contains(['~', '^'])) {
                    self.go(Head::Detached);
                    return match target.may_detach {
                        true => self.conflict_with(&name, target),
                        false => Outlook::Fails(format!("{name} is not a branch")),
                    };
                }
                let offers = |remote: &String| facts.has_ref(&format!("refs/remotes/{remote}/{name}"));
                let remotes: Vec<_> = facts.remotes().into_iter().filter(offers).collect();
                match remotes.as_slice() {
                    [remote] if target.guesses && !is_path() => {
                        self.state.set_upstream(&tree, &name, Some((remote.clone(), name.clone())));
                        self.conflict_with(&format!("refs/remotes/{remote}/{name}"), target)
                    }
                    _ if is_path() => return Outlook::Unforeseen,
                    // A fetch, or a program that is not followed, may have brought the branch by then.
                    _ => {
                        self.may_stay = target.may_be_path && (looks_like_path(&name) || self.is_tracked(&name));
                        Outlook::MayFail(format!("there is no branch {name}"))
                    }
                }
            }
        };
        self.state.set_branch(&tree, &name, true);
        self.go(Head::Branch(name));
        outlook
    }

    fn is_tracked(&self, name: &str) -> bool {
        let path = self.place.path(name).map(PathBuf::from);
        self.tree
            .facts()
            .zip(path)
            .is_some_and(|(facts, path)| facts.is_tracked(&steering_project::RealPath::of_entry(&path)).unwrap_or(true))
    }

    fn obstacle_to(&self, branch: &str, target: &Target) -> Outlook {
        if !target.shares && self.state.is_taken(&self.tree, branch) {
            return Outlook::Fails(format!("{branch} is checked out in another work tree"));
        }
        self.conflict_with(&format!("refs/heads/{branch}"), target)
    }

    fn conflict_with(&self, revision: &str, target: &Target) -> Outlook {
        let is_as_found =
            matches!(self.tree.id, TreeId::Found(_)) && !self.state.tidied.contains(&self.tree.repository);
        let facts = self.tree.facts().filter(|_| is_as_found && !self.succeeded && !target.overwrites);
        match facts.and_then(|facts| facts.change_in_the_way(revision)) {
            Some(path) => Outlook::MayFail(format!("it would overwrite the changes to {path}")),
            None => self.no_obstacle(),
        }
    }

    /// Why a branch of this name cannot be made.
    fn obstacle_to_new(&self, name: &str, force: bool) -> Option<Outlook> {
        let exists = |name: &str| self.state.has_branch(&self.tree, name) == Some(true);
        let why = if !is_branch_name(name) {
            format!("{name} is not a valid name for a branch")
        } else if exists(name) && !force {
            format!("the branch {name} exists already")
        } else if exists(name) && self.state.is_taken(&self.tree, name) {
            format!("{name} is checked out in another work tree")
        } else {
            let above = name.match_indices('/').map(|(at, _)| &name[..at]).find(|above| exists(above));
            let below = || self.state.branches_under(&self.tree, &format!("{name}/"))?.pop();
            format!("the branch {} is in the way of {name}", above.map(str::to_owned).or_else(below)?)
        };
        Some(Outlook::Fails(why))
    }

    fn create(&mut self, new: &NewBranch) -> Outlook {
        let Some(name) = &new.name else { return Outlook::Unforeseen };
        let tree = self.tree.clone();
        let outlook = self.obstacle_to_new(name, new.force).unwrap_or_else(|| match (&new.start, tree.facts()) {
            (Some(start), Some(facts))
                if self.state.has_branch(&tree, start) != Some(true) && facts.commit(start).is_none() =>
            {
                Outlook::MayFail(format!("there is no {start} to start from"))
            }
            (Some(start), _) if new.checks_out => self.conflict_with(start, &Target::default()),
            _ => self.no_obstacle(),
        });
        let policy = self.state.setting(&tree, "branch.autoSetupMerge").unwrap_or_default();
        let upstream =
            new.start.as_ref().and_then(|start| match (self.on_remote(start), new.tracks, policy.as_str()) {
                (_, Some(false), _) | (_, None, "false") => None,
                (Some((_, own)), None, "simple") if own != *name => None,
                (None, Some(true), _) | (None, None, "always") => Some((".".to_owned(), start.clone())),
                (upstream, ..) => upstream,
            });
        let is_new = self.state.has_branch(&tree, name) != Some(true);
        if upstream.is_some() || (is_new && self.state.upstream(&tree, name).is_some()) {
            self.state.set_upstream(&tree, name, upstream);
        }
        self.state.set_branch(&tree, name, true);
        outlook
    }

    fn rename(&mut self, old: Option<&Option<String>>, new: Option<&str>, force: bool) -> Outlook {
        let tree = self.tree.clone();
        let current = self.state.current(&tree);
        let old = old.map_or(current.clone(), |old| old.clone().map_or(Head::Unknown, Head::Branch));
        let head = new.map_or(Head::Unknown, |new| Head::Branch(new.to_owned()));
        let outlook = match (&old, new) {
            (Head::Detached, _) => Outlook::Fails("no branch is checked out".into()),
            (Head::Branch(name), _) if old != current && self.state.has_branch(&tree, name) == Some(false) => {
                Outlook::Fails(format!("there is no branch {name}"))
            }
            (_, Some(new)) if old != head && head == current => Outlook::Fails(format!("{new} is checked out")),
            (_, Some(new)) if old != head => self.obstacle_to_new(new, force).unwrap_or_else(|| self.no_obstacle()),
            _ => self.no_obstacle(),
        };
        if let (Head::Branch(name), Some(new)) = (&old, new) {
            let upstream = self.state.upstream(&tree, name);
            self.state.set_branch(&tree, name, false);
            self.state.set_branch(&tree, new, true);
            self.state.set_upstream(&tree, new, upstream);
            self.rename_elsewhere(name, &head);
        }
        // Where either name is not known, they may be the same.
        let is_doubtful = [&old, &current].iter().any(|head| matches!(head, Head::Unknown | Head::Unchanged));
        if old == current || is_doubtful {
            self.may_stay = old != current;
            let previous = self.state.checkout(&tree).and_then(|checkout| checkout.previous.clone());
            self.state.move_head(&tree, head, previous);
        }
        outlook
    }

    /// Every work tree that is on a branch follows it to its new name.
    fn rename_elsewhere(&mut self, name: &str, head: &Head) {
        let repository = &self.tree.repository;
        let (old, checkouts) = (Head::Branch(name.to_owned()), &mut self.state.checkouts);
        for tree in self.tree.facts().map(|facts| facts.work_trees_on(name)).unwrap_or_default() {
            let tree = TreeId::Found(tree.into());
            if !checkouts.iter().any(|checkout| checkout.tree == tree) {
                checkouts.push(Checkout { tree, repository: repository.clone(), head: old.clone(), previous: None });
            }
        }
        for checkout in checkouts.iter_mut().filter(|one| one.repository == *repository && one.head == old) {
            checkout.head = head.clone();
        }
    }

    fn delete(&mut self, names: &[String]) -> Outlook {
        let current = self.state.current(&self.tree);
        for name in names {
            if current != Head::Branch(name.clone()) && !self.state.is_taken(&self.tree, name) {
                self.state.set_branch(&self.tree, name, false);
            }
        }
        Outlook::Unforeseen
    }

    fn add_work_tree(&mut self, folder: PathBuf, checkout: &Change) -> Outlook {
        let is_refused = self.state.made.get(&folder).is_some_and(Option::is_some)
            || (self.repositories.is_local && is_occupied(&folder));
        self.tree.id = TreeId::Made(folder.clone());
        // Without a start, the new tree takes the branch that is named like its folder, or makes one.
        let outlook = match checkout {
            Change::Create(new) => match &new.name {
                Some(name) if self.state.has_branch(&self.tree, name) == Some(true) => {
                    self.switch(&Target { name: new.name.clone(), ..Target::default() })
                }
                _ => self.apply(&Change::SwitchToNew(new.clone())),
            },
            _ => self.apply(checkout),
        };
        let head = self.state.head(&self.tree);
        self.state.move_head(&self.tree, head, Some(Head::Unknown));
        self.state.made.insert(folder.clone(), Some(self.tree.clone()));
        if is_refused { Outlook::Fails(format!("{} exists already", folder.display())) } else { outlook }
    }

    fn new_repository(&mut self, folder: &str, head: &Head) -> Outlook {
        let around = self.state.tree(&self.place.at(folder), self.repositories);
        let folder = PathBuf::from(folder);
        if around.id == TreeId::Made(folder.clone()) || exists(&folder.join(".git")) {
            return Outlook::Unforeseen;
        }
        let tree = Tree { id: TreeId::Made(folder.clone()), repository: folder.clone(), disk: None };
        self.state.move_head(&tree, head.clone(), Some(Head::Unknown));
        self.state.made.insert(folder, Some(tree));
        Outlook::Unforeseen
    }
}
