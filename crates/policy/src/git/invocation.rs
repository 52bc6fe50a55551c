//! What a git command line asks for, as far as branches go. A name of `None` is one that is not known.

use super::place::{Place, global_values, known};
use super::state::Head;
use steering_programs::Role;
use steering_shell::{Arg, Arguments};

pub(super) enum Change {
    Switch(Target),
    SwitchToNew(NewBranch),
    /// Sets the head, with no check.
    Point(Head),
    Create(NewBranch),
    /// With no `old`, the current branch.
    Rename {
        old: Option<Option<String>>,
        new: Option<String>,
        force: bool,
    },
    Delete(Vec<String>),
    /// With no `branch`, the current one.
    SetUpstream {
        branch: Option<String>,
        upstream: Option<String>,
    },
    Configure {
        key: String,
        value: Option<String>,
    },
    AddWorkTree {
        folder: String,
        checkout: Box<Change>,
    },
    MoveWorkTree {
        from: String,
        to: String,
    },
    NewRepository {
        folder: String,
        head: Head,
    },
    /// `mkdir`.
    NewFolders(Vec<String>),
    /// Local changes may be gone afterwards, as after a commit or a stash.
    Tidy,
    /// `cd`, after which a folder that is not known is another one.
    Wander,
}

#[derive(Default)]
pub(super) struct Target {
    pub name: Option<String>,
    pub may_be_path: bool,
    /// It may be a tag or a commit.
    pub may_detach: bool,
    /// A branch that only a remote has is made here.
    pub guesses: bool,
    /// Local changes are no obstacle.
    pub overwrites: bool,
    /// Nor is another work tree that is on the branch.
    pub shares: bool,
}

#[derive(Clone, Default)]
pub(super) struct NewBranch {
    pub name: Option<String>,
    pub start: Option<String>,
    pub force: bool,
    pub tracks: Option<bool>,
    /// Local changes can be in its way.
    pub checks_out: bool,
}

#[derive(Clone)]
pub(super) struct Push {
    pub remote: Option<String>,
    /// With a hole for each piece that is not known.
    pub refspecs: Vec<String>,
    pub all: bool,
    pub mirror: bool,
    pub tags: bool,
    pub deletes: bool,
    /// From `git -c`.
    pub settings: Vec<(String, String)>,
}

/// The options with which `git branch` makes no branch.
const LISTS_BRANCHES: &str =
    "-l -a -r --show-current --contains --no-contains --merged --no-merged --points-at --edit-description";

pub(super) struct Invocation<'i, 'p, 'a>(pub &'i Arguments<'p, 'a>);

/// git allows these in a path, but not in a branch's name.
fn is_surely_path(arg: &Arg) -> bool {
    let name = arg.text;
    name.starts_with(['.', '/', ':'])
        || name.ends_with('/')
        || name.contains("/.")
        || name.contains(['*', '?', '[', ' '])
}

fn last_part(path: &str) -> Option<&str> {
    path.trim_end_matches('/').rsplit(['/', ':']).next()
}

impl<'a> Invocation<'_, '_, 'a> {
    /// The subcommand, such as `worktree add`, and its operands. `None` if it only prints help.
    fn words(&self) -> Option<(Vec<&str>, &[Arg<'a>])> {
        if self.0.has_role(Role::Inert) {
            return None;
        }
        let listed = self.0.subcommands.len();
        let named = self.0.words()[..listed].iter().map(|word| word.text);
        Some((named.collect(), &self.0.words()[listed..]))
    }

    fn has(&self, options: &str) -> bool {
        options.split(' ').any(|option| self.own(option).is_some())
    }

    /// The subcommand's option, if it is on, with its value.
    fn own(&self, option: &str) -> Option<Option<Arg<'a>>> {
        let mut own = self.0.flags.iter().rev().filter(|flag| !flag.is_global());
        own.find_map(|flag| Some(flag.sets(option)?.then_some(flag.value)))?
    }

    fn value(&self, options: &str) -> Option<Arg<'a>> {
        options.split(' ').find_map(|option| self.own(option)?)
    }

    fn new_branch(&self, name: Option<String>, start: Option<&Arg>, forcing: &str) -> NewBranch {
        let tracks = if self.has("--no-track") { Some(false) } else { self.has("--track").then_some(true) };
        NewBranch { name, start: start.and_then(known), force: self.has(forcing), tracks, checks_out: false }
    }

    pub fn change(&self, place: &Place) -> Option<Change> {
        let (subcommand, operands) = self.words()?;
        let path = |arg: &Arg| place.path(&known(arg)?);
        let head = |option| self.value(option).as_ref().and_then(known).map_or(Head::Unknown, Head::Branch);
        Some(match (subcommand.as_slice(), operands) {
            (["checkout"], _) => self.checkout()?,
            (["switch"], _) => self.switch(operands, "-c -C --orphan", Target::default())?,
            (["branch"], _) => self.branch(operands)?,
            (["rebase"], [_, branch]) => self.rebase(branch),
            (["rebase"], [branch]) if self.has("--root") => self.rebase(branch),
            (["stash", "branch"], [name, ..]) => {
                Change::SwitchToNew(NewBranch { name: known(name), ..Default::default() })
            }
            (["symbolic-ref"], [Arg { text: "HEAD", .. }, target]) => {
                let name = known(target).and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned()));
                Change::Point(name.map_or(Head::Unknown, Head::Branch))
            }
            (["bisect"], [Arg { text: "reset", .. }, ..]) | (["bisect", "reset"], _) => Change::Point(Head::Unknown),
            (["worktree", "add"], [folder, start @ ..]) => {
                let folder = path(folder)?;
                Change::AddWorkTree { checkout: Box::new(self.first_checkout(&folder, start.first())), folder }
            }
            (["worktree", "move"], [from, to]) => Change::MoveWorkTree { from: path(from)?, to: path(to)? },
            (["init"], _) => {
                Change::NewRepository { folder: operands.first().map_or(place.path("."), path)?, head: head("-b") }
            }
            (["clone"], [_, folder]) => Change::NewRepository { folder: path(folder)?, head: head("-b") },
            (["clone"], [url]) => {
                let url = known(url)?;
                let name = last_part(url.trim_end_matches('/').trim_end_matches(".git"))?;
                Change::NewRepository { folder: place.path(name)?, head: head("-b") }
            }
            (["config"], _) => self.configuration(operands)?,
            (["commit" | "reset" | "restore" | "clean"] | ["stash"] | ["stash", "push" | "save"], _) => Change::Tidy,
            _ => return None,
        })
    }

    fn checkout(&self) -> Option<Change> {
        let (operands, paths) = self.0.around_separator();
        let makes_branch = self.has("-b -B --orphan");
        let names_paths = paths.is_some_and(|paths| !paths.is_empty())
            || self.has("-p --ours --theirs --pathspec-from-file")
            || (!makes_branch && operands.iter().filter(|arg| !arg.may_vanish).count() > 1)
            || (!makes_branch && paths.is_none() && operands.iter().any(is_surely_path));
        if names_paths {
            return Some(Change::Tidy);
        }
        let target = Target { may_be_path: paths.is_none(), may_detach: true, ..Target::default() };
        self.switch(operands, "-b -B --orphan", target)
    }

    fn switch(&self, operands: &[Arg], creating: &str, target: Target) -> Option<Change> {
        let overwrites = self.has("-f -m");
        let new = |name| {
            let new = self.new_branch(name, operands.first(), "-B -C");
            Some(Change::SwitchToNew(NewBranch { checks_out: !overwrites, ..new }))
        };
        if let Some(name) = self.value(creating) {
            return new(known(&name));
        }
        if self.has("--detach") {
            return Some(Change::Point(Head::Detached));
        }
        let name = match operands {
            [] | [Arg { text: "HEAD" | "@", .. }] => return None,
            [name] => known(name),
            _ => None,
        };
        if self.has("--track --no-track") {
            let local = |name: String| {
                let name = name.strip_prefix("refs/").unwrap_or(&name);
                Some(name.strip_prefix("remotes/").unwrap_or(name).split_once('/')?.1.to_owned())
            };
            return new(name.and_then(local));
        }
        let (guesses, shares) = (!self.has("--no-guess"), self.has("--ignore-other-worktrees"));
        Some(Change::Switch(Target { name, guesses, overwrites, shares, ..target }))
    }

    fn rebase(&self, branch: &Arg) -> Change {
        Change::Switch(Target { name: known(branch), may_detach: true, ..Target::default() })
    }

    fn branch(&self, operands: &[Arg]) -> Option<Change> {
        let force = self.has("-f -M -C");
        if self.has("-m -M") {
            let (new, old) = operands.split_last()?;
            return Some(Change::Rename { old: old.first().map(known), new: known(new), force });
        }
        if self.has("-d -D") {
            return (!self.has("-r")).then(|| Change::Delete(operands.iter().filter_map(known).collect()));
        }
        if self.has("-c -C") {
            return Some(Change::Create(NewBranch { name: known(operands.last()?), force, ..NewBranch::default() }));
        }
        if self.has("-u --unset-upstream") {
            let upstream = self.value("-u").as_ref().and_then(known);
            return Some(Change::SetUpstream { branch: operands.first().and_then(known), upstream });
        }
        let name = operands.first().filter(|_| !self.has(LISTS_BRANCHES))?;
        Some(Change::Create(self.new_branch(known(name), operands.get(1), "-f")))
    }

    /// What `git worktree add` checks out.
    fn first_checkout(&self, folder: &str, start: Option<&Arg>) -> Change {
        match (self.value("-b -B"), start) {
            (Some(name), _) => Change::SwitchToNew(self.new_branch(known(&name), start, "-B")),
            _ if self.has("--detach") => Change::Point(Head::Detached),
            (None, Some(start)) => Change::Switch(Target {
                name: known(start),
                may_detach: true,
                guesses: true,
                overwrites: true,
                shares: self.has("-f"),
                may_be_path: false,
            }),
            (None, None) => {
                Change::Create(NewBranch { name: last_part(folder).map(str::to_owned), ..Default::default() })
            }
        }
    }

    fn configuration(&self, operands: &[Arg]) -> Option<Change> {
        let (key, value) = match operands {
            [Arg { text: "set", .. }, key, value] => (key, known(value)),
            [Arg { text: "unset", .. }, key] => (key, None),
            [key] if self.has("--unset --unset-all") => (key, None),
            [key, value] if key.text.contains('.') && !self.has("--get --get-all --get-regexp") => (key, known(value)),
            _ => return None,
        };
        Some(Change::Configure { key: known(key)?, value })
    }

    /// `None` if it pushes nothing.
    pub fn push(&self) -> Option<Push> {
        let (_, operands) = self.words().filter(|(subcommand, _)| subcommand == &["push"] && !self.has("-n"))?;
        let mut refspecs = Vec::new();
        let mut rest = operands.iter().skip(1);
        while let Some(arg) = rest.next() {
            let tag = (arg.text == "tag").then(|| rest.next()).flatten();
            refspecs.push(tag.map_or(arg.text.to_owned(), |tag| format!("refs/tags/{}", tag.text)));
        }
        // As in `git push $ARGUMENTS`, one word may be the remote and a refspec.
        if let [only] = operands {
            refspecs.extend(only.may_vanish.then(|| only.text.to_owned()));
        }
        let setting = |arg: &Arg| arg.text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned()));
        Some(Push {
            remote: operands.first().copied().or(self.value("--repo")).as_ref().and_then(known),
            refspecs,
            all: self.has("--all"),
            mirror: self.has("--mirror"),
            tags: self.has("--tags"),
            deletes: self.has("--delete"),
            settings: global_values(self.0, "-c").iter().filter_map(setting).collect(),
        })
    }

    pub fn prints_branch(&self) -> bool {
        let Some((subcommand, operands)) = self.words() else { return false };
        match (subcommand.as_slice(), operands) {
            (["branch"], []) => self.has("--show-current"),
            (["rev-parse"], [Arg { text: "HEAD", .. }]) => self.has("--abbrev-ref"),
            (["symbolic-ref"], [Arg { text: "HEAD", .. }]) => self.has("--short"),
            _ => false,
        }
    }
}
