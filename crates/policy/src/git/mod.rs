//! The branch that a command runs on, and where it pushes: the git plugin's keys, and `pushesTo`.
//!
//! [`invocation`] reads each git command, [`change`] applies it to a [`state`], and [`facts`] supplies the rest from the
//! disk. What the disk cannot tell, and everything under a test's host, is a [`Question`] for git itself.

mod change;
mod facts;
mod invocation;
mod key;
mod place;
mod push;
mod query;
mod state;
#[cfg(test)]
mod tests;

pub use key::Key;
pub use query::{Fact, Query};
pub use state::Head;

use crate::notes::{Note, quoted};
use crate::pattern::{Host, Pattern};
use crate::possible::{Follower, Odds, Possible, Tested};
use facts::{Repositories, Tree, TreeId};
use invocation::{Change, Invocation, Push};
use place::{Place, known};
use push::Pushing;
use rustc_hash::FxHashMap;
use state::State;
use std::collections::BTreeMap;
use std::rc::Rc;
use steering_programs::{HOLE, Programs, Realm, canonical_name};
use steering_shell::{Arg, Arguments, Command, Walk, resolve_path};

/// A run of git, through the host's `exec`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Question {
    pub arguments: Vec<String>,
    pub cwd: String,
}

/// What a key is tested on.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'s, 'a> {
    pub programs: &'s Programs,
    /// With the command's index. Another tool has none, and runs in the session's directory.
    pub command: Option<(&'s Walk<'a>, usize)>,
    pub cwd: &'s str,
}

struct Changes {
    by_command: BTreeMap<usize, (Place, Change)>,
    repositories: Repositories,
}

/// Git, through one call.
pub(crate) struct Git {
    changes: Changes,
    possible: Possible<State>,
    /// The commands that print the current branch, found at first need.
    printers: Option<Vec<usize>>,
    /// The exit code and the output, unless git could not be started.
    answers: FxHashMap<Question, Option<(i32, String)>>,
}

/// One way that things may stand when a command starts.
struct Standing {
    state: Rc<State>,
    tree: Tree,
    head: Head,
}

fn git_arguments<'p, 'a>(programs: &'p Programs, command: &Command<'a>) -> Option<Arguments<'p, 'a>> {
    (canonical_name(command.program) == "git").then(|| Arguments::new(programs.get("git"), command.arguments()))
}

fn change_by<'a>(walk: &Walk<'a>, command: &Command<'a>, programs: &Programs) -> Option<(Place, Change)> {
    let change = match command.program {
        _ if command.realm != Realm::Local => return None,
        "cd" | "pushd" | "popd" => Change::Wander,
        "mkdir" => {
            let arguments = Arguments::new(programs.get("mkdir"), command.arguments());
            let folders = arguments.own_operands().iter().filter_map(|arg| resolve_path(command.cwd, &known(arg)?));
            Change::NewFolders(folders.collect())
        }
        _ => {
            let arguments = git_arguments(programs, command)?;
            let place = Place::of(walk, command, Some(&arguments));
            return Invocation(&arguments).change(&place).map(|change| (place, change));
        }
    };
    Some((Place::in_folder(None), change))
}

impl Follower for Changes {
    type State = State;

    fn changers(&self) -> Vec<usize> {
        // The rest only bear on what a switch does, so a long script with none need not be followed through them.
        let is_minor = |change: &Change| matches!(change, Change::Tidy | Change::Wander);
        let any_major = self.by_command.values().any(|(_, change)| !is_minor(change));
        self.by_command.keys().copied().filter(|_| any_major).collect()
    }

    fn entries(&self, state: &State) -> usize {
        state.checkouts.len() + state.made.len() + state.branches.len() + state.settings.len() + state.tidied.len()
    }

    fn after(&self, before: &State, command: usize, succeeded: bool) -> Vec<(State, Odds)> {
        let (place, change) = &self.by_command[&command];
        change::outcomes(before, place, change, &self.repositories, succeeded)
    }
}

impl Subject<'_, '_> {
    fn place(&self) -> Place {
        let Some((walk, at)) = self.command else { return Place::in_folder(Some(self.cwd)) };
        let command = &walk.commands[at];
        Place::of(walk, command, git_arguments(self.programs, command).as_ref())
    }

    /// As users' functions see it.
    fn directory(&self) -> Option<&str> {
        self.command.map_or(Some(self.cwd), |(walk, at)| walk.commands[at].cwd)
    }
}

impl Git {
    pub fn new(walk: Option<&Walk>, programs: &Programs, is_local: bool) -> Self {
        let by_command = walk.into_iter().flat_map(|walk| {
            let commands = walk.commands.iter().enumerate();
            commands.filter_map(|(at, command)| Some((at, change_by(walk, command, programs)?)))
        });
        let changes = Changes { by_command: by_command.collect(), repositories: Repositories::new(is_local) };
        Self { possible: Possible::new(&changes), changes, printers: None, answers: FxHashMap::default() }
    }

    pub fn answer(&mut self, question: Question, output: Option<(i32, String)>) {
        self.answers.insert(question, output);
    }

    fn is_local(&self) -> bool {
        self.changes.repositories.is_local
    }

    fn standings(&mut self, subject: Subject, place: &Place) -> Vec<Standing> {
        let states = match subject.command {
            Some((walk, at)) => self.possible.at(walk, &self.changes, at),
            None => Some(vec![Rc::default()]),
        };
        let is_lost = states.is_none();
        let each = states.unwrap_or_else(|| vec![Rc::default()]).into_iter().flat_map(|state| {
            let tree = state.tree(place, &self.changes.repositories);
            let heads = if is_lost { vec![Head::Unknown] } else { state.heads(&tree) };
            heads.into_iter().map(move |head| Standing { state: state.clone(), tree: tree.clone(), head })
        });
        each.collect()
    }

    /// What earlier commands of the call may have checked out in the command's own repository.
    pub fn heads(&mut self, subject: Subject) -> Vec<Head> {
        self.standings(subject, &subject.place()).into_iter().map(|standing| standing.head).collect()
    }

    fn ask(&self, query: &Query, subject: Subject, place: &Place) -> Result<Option<Fact>, Question> {
        let question = match place.known_folder() {
            Some(folder) if self.is_local() => {
                Question { arguments: place.options().chain(query.arguments()).collect(), cwd: folder.to_owned() }
            }
            None if self.is_local() => return Ok(None),
            _ => Question { arguments: query.arguments(), cwd: subject.directory().unwrap_or("unknown").to_owned() },
        };
        let output = self.answers.get(&question).ok_or(question)?;
        Ok(output.as_ref().and_then(|(exit_code, stdout)| query.read(*exit_code, stdout)))
    }

    /// Never `Unchanged`.
    fn head(&self, standing: &Standing, subject: Subject, place: &Place) -> Result<Head, Question> {
        let head = if standing.head == Head::Unchanged { standing.tree.first_head() } else { standing.head.clone() };
        Ok(match head {
            Head::Unchanged if self.is_local() && !matches!(standing.tree.id, TreeId::Found(_)) => Head::Unknown,
            Head::Unchanged => match self.ask(&Query::Branch, subject, place)? {
                Some(Fact::Text(name)) => Head::Branch(name),
                _ => Head::Unknown,
            },
            head => head,
        })
    }

    pub fn test(&mut self, key: &Key, subject: Subject, host: &dyn Host) -> Result<Tested, Question> {
        let place = subject.place();
        let directory = if self.is_local() { place.known_folder() } else { subject.directory() };
        if key.needs_directory() && directory.is_none() {
            return Ok(Tested::unknown(Note::unknown_directory()));
        }
        let mut tested = Tested::default();
        if !key.is_well_formed() {
            return Ok(tested);
        }
        for standing in self.standings(subject, &place) {
            let Standing { state, tree, .. } = &standing;
            // In a repository that the call is yet to make, git could say nothing either.
            // Opening one is slow, and the branch does not need it.
            let is_settled = || tree.facts().is_some() || (self.is_local() && !matches!(tree.id, TreeId::Found(_)));
            let text = |text: Option<String>| key.accepts(text.map(Fact::Text).as_ref(), host);
            let (holds, note) = match key.query {
                Query::Branch => match self.head(&standing, subject, &place)? {
                    Head::Branch(name) => {
                        (text(Some(name.clone())), state.slip.as_ref().map(|why| slipped(&name, why)))
                    }
                    Head::Detached => (false, None),
                    _ => (text(None), Some(unknown_branch(&standing, subject, &place))),
                },
                Query::Upstream if is_settled() => match self.head(&standing, subject, &place)? {
                    Head::Branch(name) => {
                        let named = |(remote, name)| if remote == "." { name } else { format!("{remote}/{name}") };
                        (text(state.upstream(tree, &name).map(named)), None)
                    }
                    _ => (text(None), None),
                },
                Query::Origin if is_settled() => (text(state.setting(tree, "remote.origin.url")), None),
                _ => (key.accepts(self.ask(&key.query, subject, &place)?.as_ref(), host), None),
            };
            tested.add(Some(holds), note);
        }
        Ok(tested)
    }

    pub fn pushes_to(&mut self, patterns: &[Pattern], subject: Subject, host: &dyn Host) -> Result<Tested, Question> {
        let mut tested = Tested::default();
        let arguments = subject.command.and_then(|(walk, at)| git_arguments(subject.programs, &walk.commands[at]));
        let Some(push) = arguments.and_then(|arguments| Invocation(&arguments).push()) else { return Ok(tested) };
        let place = subject.place();
        for push in self.with_printed_branches(push, subject)? {
            for standing in self.standings(subject, &place) {
                let names = self.destinations(&push, &standing, subject, &place)?;
                let matches = |name: &&String| patterns.iter().any(|pattern| pattern.is_match(name, host));
                let is_written = |name: &str| push.refspecs.iter().any(|refspec| refspec.ends_with(name));
                match names.iter().flatten().find(matches) {
                    Some(name) => tested.add(
                        Some(true),
                        match &standing.state.slip {
                            _ if is_written(name) => None,
                            Some(why) => Some(slipped(name, why)),
                            None => Some(Note::new(format!("It would push to the branch {}.", quoted(name)))),
                        },
                    ),
                    None if names.contains(&None) => tested.add(None, Some(unknown_destination())),
                    None => tested.add(Some(false), None),
                }
            }
        }
        Ok(tested)
    }

    fn destinations(
        &self,
        push: &Push,
        standing: &Standing,
        subject: Subject,
        place: &Place,
    ) -> Result<Vec<Option<String>>, Question> {
        let (mut state, tree) = (standing.state.clone(), &standing.tree);
        push.settings.iter().for_each(|(key, value)| Rc::make_mut(&mut state).set(tree, key, Some(value.clone())));
        let is_plain = push.refspecs.is_empty() && !(push.all || push.mirror || push.tags);
        let needs_head =
            is_plain || push.refspecs.iter().any(|one| matches!(one.trim_start_matches('+'), "HEAD" | "@"));
        let head = if needs_head { self.head(standing, subject, place)? } else { Head::Unknown };
        if let (Head::Branch(name), Head::Unchanged, None) = (&head, &standing.head, tree.facts())
            && is_plain
            && let Some(Fact::Text(upstream)) = self.ask(&Query::Upstream, subject, place)?
        {
            let upstream = upstream.split_once('/').map(|(remote, name)| (remote.to_owned(), name.to_owned()));
            Rc::make_mut(&mut state).set_upstream(tree, name, upstream);
        }
        Ok(Pushing { push, state: &state, tree, head: &head }.destinations())
    }

    /// Fills in `git push origin "$(git branch --show-current)"`, once for each branch that it may print.
    fn with_printed_branches(&mut self, push: Push, subject: Subject) -> Result<Vec<Push>, Question> {
        let hole = push.refspecs.iter().find_map(|refspec| refspec.split(HOLE).nth(1));
        let Some(((walk, at), hole)) = subject.command.zip(hole.map(|number| format!("{HOLE}{number}{HOLE}"))) else {
            return Ok(vec![push]);
        };
        let spelling = walk.holes.show(&hole);
        let inner = spelling.trim_start_matches(['$', '(', '`', ' ']).trim_end_matches([')', '`', ' ']);
        let prints = |at: &usize| {
            git_arguments(subject.programs, &walk.commands[*at]).is_some_and(|it| Invocation(&it).prints_branch())
        };
        let printers = self.printers.get_or_insert_with(|| (0..walk.commands.len()).filter(prints).collect());
        let is_it =
            |earlier: &usize| walk.commands[*earlier].text(&walk.holes) == inner.trim_end_matches(" 2>/dev/null");
        let earlier = &printers[..printers.partition_point(|earlier| *earlier < at)];
        let earlier = if earlier.len() > MAX_PRINTERS { &[] } else { earlier };
        let mut pushes = Vec::new();
        // The same words may have been run more than once, so each of those counts.
        for earlier in Vec::from_iter(earlier.iter().copied().filter(is_it)) {
            let printing = Subject { command: Some((walk, earlier)), ..subject };
            let place = printing.place();
            for standing in self.standings(printing, &place) {
                let name =
                    if let Head::Branch(name) = self.head(&standing, printing, &place)? { name } else { hole.clone() };
                let refspecs = push.refspecs.iter().map(|refspec| refspec.replace(&hole, &name)).collect();
                if !pushes.iter().any(|other: &Push| other.refspecs == refspecs) {
                    pushes.push(Push { refspecs, ..push.clone() });
                }
            }
        }
        Ok(if pushes.is_empty() { vec![push] } else { pushes })
    }
}

/// After more commands that print the branch, what one of them printed is unknown.
const MAX_PRINTERS: usize = 16;

fn unknown_destination() -> Note {
    Note::new("The branch that it would push to cannot be known beforehand.")
        .advising("Name it, as in `git push origin <branch>`.")
}

fn slipped(branch: &str, why: &str) -> Note {
    Note::new(format!("It may still be on {}: an earlier git command can fail, since {why}.", quoted(branch)))
        .advising("Join them with `&&`.")
}

fn unknown_branch(standing: &Standing, subject: Subject, place: &Place) -> Note {
    let is_elsewhere = subject.command.is_some_and(|(walk, at)| walk.commands[at].realm != Realm::Local);
    match (&standing.head, place.known_folder()) {
        _ if is_elsewhere => Note::new("It runs on another machine or in a container, whose branch cannot be known."),
        (Head::Unknown, _) => {
            Note::new("An earlier command leaves the branch unknown.").advising("Run that in a call of its own.")
        }
        (_, None) => Note::unknown_directory(),
        (_, Some(folder)) => Note::new(format!("No branch was found in {}.", quoted(folder))),
    }
}

/// For the plugin's `branch` tracker, which sees one command and no facts: the heads that it may leave.
pub fn heads_after(arguments: &[Option<String>], cwd: Option<&str>, programs: &Programs) -> Vec<Head> {
    let texts: Vec<_> = arguments.iter().map(|text| text.clone().unwrap_or_else(|| format!("{HOLE}0{HOLE}"))).collect();
    let args: Vec<_> = texts.iter().map(|text| Arg::new(text)).collect();
    let (place, repositories) = (Place::in_folder(cwd), Repositories::new(false));
    let Some(change) = Invocation(&Arguments::new(programs.get("git"), &args)).change(&place) else {
        return vec![Head::Unchanged];
    };
    let state = State::default();
    let tree = state.tree(&place, &repositories);
    let outcomes = change::outcomes(&state, &place, &change, &repositories, true);
    outcomes.iter().map(|(state, _)| state.head(&tree)).collect()
}
