//! The git plugin's keys, and `pushesTo`.
//!
//! The `world` crate says how a repository stands when a command starts. What the disk cannot tell, and everything
//! under a test's host, is a [`Question`] for git itself.

mod key;
mod pushes;
mod query;
#[cfg(test)]
mod tests;

pub use key::Key;
pub use query::{Fact, Query};
pub use steering_world::Head;

use crate::notes::{Note, quoted};
use crate::pattern::Host;
use crate::tested::Tested;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use steering_effects::git::Place;
use steering_effects::{Moment, Steps, effects_of};
use steering_programs::{Programs, Realm};
use steering_shell::{Arena, Walk, WalkOptions, walk};
use steering_world::{Branches, Standing, StatusInquiry, StatusQuestion};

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
    pub steps: &'s Arc<Steps>,
    /// With the command's index. Another tool has none, and runs in the session's directory.
    pub command: Option<(&'s Walk<'a>, usize)>,
    pub cwd: &'s str,
}

/// Git, through one call.
pub(crate) struct Git {
    is_local: bool,
    branches: Branches,
    /// The exit code and the output, unless git could not be started.
    answers: FxHashMap<Question, Option<(i32, String)>>,
}

impl Subject<'_, '_> {
    fn place(&self) -> Place {
        match self.command {
            Some((walk, at)) => Place::of(walk, at, self.programs),
            None => Place::in_folder(self.cwd),
        }
    }

    fn moment(&self) -> Option<Moment> {
        self.command.map(|(walk, at)| Moment { steps: self.steps.clone(), after: walk.commands[at].after })
    }

    /// As users' functions see it.
    fn directory(&self) -> Option<&str> {
        self.command.map_or(Some(self.cwd), |(walk, at)| walk.commands[at].cwd)
    }
}

impl Git {
    pub fn new(is_local: bool) -> Self {
        Self { is_local, branches: Branches::new(is_local), answers: FxHashMap::default() }
    }

    pub fn answer(&mut self, question: Question, output: Option<(i32, String)>) {
        self.answers.insert(question, output);
    }

    fn standings(&self, subject: Subject) -> Vec<Standing> {
        self.branches.standings(subject.moment().as_ref(), &subject.place())
    }

    /// What earlier commands of the call may have checked out in the command's own repository.
    pub fn heads(&self, subject: Subject) -> Vec<Head> {
        self.standings(subject).into_iter().map(|standing| standing.head).collect()
    }

    fn ask(&self, query: &Query, subject: Subject) -> Result<Option<Fact>, Question> {
        let place = subject.place();
        let question = match place.cwd() {
            _ if !self.is_local => {
                Question { arguments: query.arguments(), cwd: subject.directory().unwrap_or("unknown").to_owned() }
            }
            Some(cwd) => {
                Question { arguments: place.options().chain(query.arguments()).collect(), cwd: cwd.to_owned() }
            }
            None => return Ok(None),
        };
        let output = self.answers.get(&question).ok_or(question)?;
        Ok(output.as_ref().and_then(|(exit_code, stdout)| query.read(*exit_code, stdout)))
    }

    /// Never `Unchanged`.
    fn head(&self, standing: &Standing, subject: Subject) -> Result<Head, Question> {
        Ok(match standing.current_head() {
            Head::Unchanged if self.is_local && !standing.exists() => Head::Unknown,
            Head::Unchanged => match self.ask(&Query::Branch, subject)? {
                Some(Fact::Text(name)) => Head::Branch(name),
                _ => Head::Unknown,
            },
            head => head,
        })
    }

    /// The scan that answers a key in a real session, if it needs one.
    pub fn inquiry(&self, key: &Key, subject: Subject) -> Option<StatusInquiry> {
        let question = match key.query {
            Query::IsClean => StatusQuestion::IsClean,
            Query::HasStagedChanges => StatusQuestion::HasStagedChanges,
            _ => return None,
        };
        let place = subject.place();
        if !self.is_local || !key.is_well_formed() || place.cwd().is_none() {
            return None;
        }
        Some(StatusInquiry { question, moment: subject.moment(), place })
    }

    pub fn test(&self, key: &Key, subject: Subject, host: &dyn Host) -> Result<Tested, Question> {
        let has_directory = if self.is_local { subject.place().cwd().is_some() } else { subject.directory().is_some() };
        if key.needs_directory() && !has_directory {
            return Ok(Tested::unknown(Note::unknown_directory()));
        }
        let mut tested = Tested::default();
        if !key.is_well_formed() {
            return Ok(tested);
        }
        let accepts = |text: Option<String>| Some(key.accepts(text.map(Fact::Text).as_ref(), host));
        for standing in self.standings(subject) {
            // In a repository that the call is yet to make, git could say nothing either.
            let is_settled = || standing.is_readable() || (self.is_local && !standing.exists());
            match key.query {
                Query::Branch => match self.head(&standing, subject)? {
                    Head::Branch(name) => {
                        let note = standing.refusal().map(|why| still_on(&name, why));
                        tested.add(accepts(Some(name)), note);
                    }
                    Head::Detached => tested.add(Some(false), None),
                    _ => tested.add(accepts(None), Some(unknown_branch(&standing, subject))),
                },
                Query::Upstream | Query::Origin if standing.has_unknown_settings() => {
                    tested.add(accepts(None), Some(unfollowed_step()));
                }
                Query::Upstream if is_settled() => match self.head(&standing, subject)? {
                    Head::Branch(name) => tested.add(accepts(standing.upstream(&name)), None),
                    _ => tested.add(accepts(None), None),
                },
                Query::Origin if is_settled() => tested.add(accepts(standing.setting("remote.origin.url")), None),
                _ => tested.add(Some(key.accepts(self.ask(&key.query, subject)?.as_ref(), host)), None),
            }
        }
        Ok(tested)
    }
}

/// `answers` are those of a [`StatusInquiry`].
pub(crate) fn test_status(key: &Key, answers: &[Option<bool>], host: &dyn Host) -> Tested {
    let mut tested = Tested::default();
    for answer in answers {
        match answer {
            Some(holds) => tested.add(Some(key.accepts(Some(&Fact::Holds(*holds)), host)), None),
            None => tested.add(None, Some(Note::new("What git's status would be then cannot be known beforehand."))),
        }
    }
    tested
}

fn still_on(branch: &str, why: &str) -> Note {
    Note::new(format!("It may still be on {}: an earlier git command can fail, since {why}.", quoted(branch)))
        .advising("Join them with `&&`.")
}

fn unfollowed_step() -> Note {
    Note::new("An earlier command leaves git's settings unknown.").advising("Run that in a call of its own.")
}

fn unknown_branch(standing: &Standing, subject: Subject) -> Note {
    if subject.command.is_some_and(|(walk, at)| walk.commands[at].realm != Realm::Local) {
        return Note::new("It runs on another machine or in a container, whose branch cannot be known.");
    }
    if standing.head == Head::Unknown {
        return Note::new("An earlier command leaves the branch unknown.").advising("Run that in a call of its own.");
    }
    match subject.place().cwd() {
        Some(folder) => Note::new(format!("No branch was found in {}.", quoted(folder))),
        None => Note::unknown_directory(),
    }
}

/// For the plugin's `branch` tracker, which sees one command and no facts: the heads that it may leave.
pub fn heads_after(arguments: &[Option<String>], cwd: Option<&str>, programs: &Programs) -> Vec<Head> {
    let words = arguments.iter().map(|argument| match argument {
        Some(text) => format!(" '{}'", text.replace('\'', r"'\''")),
        None => " \"$UNKNOWN\"".to_owned(),
    });
    let script = format!("git{} && :", words.collect::<String>());
    let arena = Arena::new();
    let cwd = cwd.unwrap_or("/unknown");
    let options = WalkOptions { cwd, env: &[], prefix: None, programs, files: None };
    let Ok(walked) = walk(&arena, &script, &options, None) else { return vec![Head::Unknown] };
    let steps = effects_of(&walked, programs).steps;
    let moment = walked.commands.last().map(|last| Moment { steps, after: last.after });
    let standings = Branches::new(false).standings(moment.as_ref(), &Place::of(&walked, 0, programs));
    standings.into_iter().map(|standing| standing.head).collect()
}
