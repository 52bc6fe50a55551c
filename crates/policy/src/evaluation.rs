//! The resumable part of a verdict.
//!
//! A job runs until it lacks an answer, and is run again from its start once it has it. So nothing is borrowed while
//! the host calls the user's code, and evaluations can overlap.

mod conditions;
mod events;
mod outside;

use crate::call::{Operation, ToolCall};
use crate::function::Function;
use crate::git::{self, Git};
use crate::history::{History, Missing};
use crate::kube::Kube;
use crate::message::{FAILED_REASON, message, override_reason, unchecked};
use crate::notes::Note;
use crate::pattern::Host;
use crate::policy::Policy;
use crate::proof::Mark;
use crate::question::Stakes;
use crate::report::{NOTHING_RAN, also_broken, how_reached, report, trail};
use crate::rule::{Action, Reason, Rule};
use crate::screen::{Candidate, Screening};
use crate::target::target_of;
use events::Proof;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use steering_effects::Destination;
use steering_shell::Command;
use steering_world::Context;
use steering_world::freshness::{Changes, Inquiry};
use steering_world::survey::{Hit, Survey};

/// Work that may take long, and so belongs on another thread.
pub type DiskWork = Box<dyn FnOnce(&Context) -> Answer + Send>;

pub enum Need {
    /// Do the work, and answer with what it gives. If its context is cancelled meanwhile, drop the evaluation.
    Disk(DiskWork),
    /// Call one of the user's functions on a candidate.
    Call { function: u32, candidate: usize },
    /// Resume with the session's history, up to date.
    History,
    /// Run git, and answer with [`Answer::Output`].
    Git(git::Question),
    /// Give the inquiry the files that were recorded with the event, and answer with what it finds.
    Changes { event: String, inquiry: Box<Inquiry> },
    /// Store an audit entry.
    Override { rule: usize, reason: String },
    /// Answer true to let the call past the rule, or [`Answer::Target`] to let only this finding past it.
    Ask(Box<Finding>),
}

#[derive(Clone)]
pub enum Answer {
    /// Also what a function that threw has answered.
    Unknown,
    Bool(bool),
    Text(String),
    Changes(Changes),
    Hits(Vec<Hit>),
    /// Each answer that `git status` may give to a question, with `None` for unknown.
    Status(Vec<Option<bool>>),
    Output {
        exit_code: i32,
        stdout: String,
    },
    Target,
}

#[derive(Clone)]
pub struct Finding {
    pub rule: usize,
    pub action: Action,
    /// The tag and the reason.
    pub message: String,
    /// Why the rule fired, where that is not obvious.
    pub notes: Vec<Note>,
    /// All that the model is told.
    pub report: String,
    /// What the user is told, if they are asked.
    pub stakes: Stakes,
    pub subject: String,
    /// In the call's own command line.
    pub span: Option<Range<usize>>,
    /// In a question: what a standing approval would be for, if that is known well enough.
    pub target: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Verdict {
    pub block: Option<Finding>,
    pub warnings: Vec<Finding>,
}

#[derive(Clone, Copy)]
pub struct Session<'s> {
    pub history: &'s History,
    pub agent_loop: i64,
    /// The events that calls running beside this one may lead to.
    pub pending_events: &'s [String],
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Question {
    Function(u32),
    Missing(Missing),
    Changes(Missing),
    Git(git::Question),
    Status(git::Query),
    Override,
    Ask,
}

/// In the order that they are done: no one is asked until every rule has had its chance to block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Block(usize),
    Judge(usize),
    Ask(usize),
    Warn(usize),
    /// The call is blocked. Would this rule have stopped it too?
    Also(usize),
}

/// The most other rules that a block names.
const MAX_ALSO_BROKEN: usize = 5;

/// How one call is to be judged.
#[derive(Default)]
pub struct Terms {
    /// The host runs commands on this machine, so git's files can be read in place of asking git.
    pub is_local: bool,
    /// By the rule of this name alone.
    pub only: Option<String>,
    /// The names of the rules that the user has let the call past.
    pub passed: Vec<String>,
}

#[derive(Default)]
pub struct Evaluation {
    terms: Terms,
    /// What the file rules have yet to learn from the disk.
    survey: Option<Survey>,
    candidates: Vec<Candidate>,
    jobs: BTreeSet<Job>,
    /// The last rule that fired or was overridden. Its other candidates are passed over.
    settled_rule: Option<usize>,
    asked: Option<Question>,
    answers: FxHashMap<Question, Answer>,
    outputs: OnceCell<Vec<Destination>>,
    proofs: FxHashMap<Proof, Vec<Mark>>,
    /// What the tests of the current job have noted.
    notes: Vec<Note>,

    /// The rule that blocks the call, and then the others that its report names.
    broken: Vec<usize>,
    git: Option<Git>,
    kube: Option<Kube>,
    verdict: Verdict,
}

impl Evaluation {
    /// `None` if no rule comes near the call.
    pub fn start(policy: &Policy, call: &ToolCall, host: &dyn Host, terms: Terms) -> Option<Self> {
        let Screening { candidates, survey } = policy.screen(call, host);
        if candidates.is_empty() && survey.is_none() {
            return None;
        }
        let mut evaluation = Self { terms, survey, candidates, ..Self::default() };
        evaluation.plan(policy, call);
        Some(evaluation)
    }

    /// Candidates are judged by rule, then by command, with wrapped commands and then those of scripts last.
    fn plan(&mut self, policy: &Policy, call: &ToolCall) {
        let Self { terms, candidates, .. } = self;
        candidates.retain(|candidate| {
            let name = &policy.rules[candidate.rule].name;
            terms.only.as_ref().is_none_or(|only| name == only) && !terms.passed.contains(name)
        });
        let command_of =
            |candidate: &Candidate| call.walk().zip(candidate.command).map(|(walk, at)| &walk.commands[at]);
        candidates.retain(|candidate| {
            let command = command_of(candidate);
            policy.rules[candidate.rule].sees(command)
                && (policy.opaque_rule != Some(candidate.rule) || Rule::sees_opacity(command))
        });
        candidates.sort_by_key(|candidate| {
            let order = |command: &Command| (command.standing(), command.wrappers().next().is_some(), command.position);
            (candidate.rule, command_of(candidate).map(order))
        });
        self.jobs = (0..self.candidates.len()).map(Job::Judge).collect();
    }

    pub fn candidates(&self) -> &[Candidate] {
        &self.candidates
    }

    /// Goes on with the answer to the last need. `session` is given only if that need was for it, so that it is never stale.
    pub fn resume(
        &mut self,
        policy: &Policy,
        call: &ToolCall,
        host: &dyn Host,
        answer: Answer,
        session: Option<Session>,
    ) -> Result<Verdict, Need> {
        if let Some(survey) = self.survey.take() {
            return Err(Need::Disk(Box::new(move |context| Answer::Hits(survey.run(context).unwrap_or_default()))));
        }
        match (self.asked.take(), answer) {
            (None, Answer::Hits(hits)) => {
                self.candidates.extend(policy.admit(hits, host));
                self.plan(policy, call);
            }
            (Some(Question::Git(question)), Answer::Output { exit_code, stdout }) => {
                self.git().answer(question, Some((exit_code, stdout)));
            }
            (Some(Question::Git(question)), _) => self.git().answer(question, None),
            (Some(question), answer) => drop(self.answers.insert(question, answer)),
            (None, _) => {}
        }
        while let Some(&job) = self.jobs.first() {
            let (Job::Block(index) | Job::Judge(index) | Job::Ask(index) | Job::Warn(index) | Job::Also(index)) = job;
            let rule = &policy.rules[self.candidates[index].rule];
            let command = call.walk().zip(self.candidates[index].command).map(|(walk, at)| &walk.commands[at]);
            Run { evaluation: self, policy, call, host, session, index, rule, command }.perform(job)?;
            self.jobs.remove(&job);
            self.answers.clear();
            self.notes.clear();
        }
        if let Some(block) = &mut self.verdict.block {
            block.report.extend(["\n", NOTHING_RAN]);
        }
        Ok(std::mem::take(&mut self.verdict))
    }

    /// A rule's later candidates were passed over when this one fired, and need judging after all.
    fn reopen_after(&mut self, index: usize) {
        let rule = self.candidates[index].rule;
        let later = (index + 1..self.candidates.len()).take_while(|later| self.candidates[*later].rule == rule);
        self.jobs.extend(later.map(Job::Judge));
        self.settled_rule = None;
    }
}

/// One job on one candidate.
struct Run<'r, 'a> {
    evaluation: &'r mut Evaluation,
    policy: &'r Policy,
    call: &'r ToolCall<'r, 'a>,
    host: &'r dyn Host,
    session: Option<Session<'r>>,
    index: usize,
    rule: &'r Rule,
    command: Option<&'r Command<'a>>,
}

impl<'r> Run<'r, '_> {
    fn perform(&mut self, job: Job) -> Result<(), Need> {
        match job {
            Job::Judge(_) => return self.judge(),
            Job::Also(_) => return self.also(),
            Job::Warn(_) => {
                let warning = self.finding()?;
                self.evaluation.verdict.warnings.push(warning);
                return Ok(());
            }
            Job::Ask(_) => {
                let target = target_of(self.policy, self.call, &self.evaluation.candidates[self.index]);
                let finding = Finding { target, ..self.finding()? };
                match self.answer(Question::Ask, || Need::Ask(Box::new(finding)))? {
                    Answer::Bool(true) => return Ok(()),
                    Answer::Target => {
                        self.evaluation.reopen_after(self.index);
                        return Ok(());
                    }
                    _ => {}
                }
            }
            Job::Block(_) => {}
        }
        if let Some(on_fire) = self.rule.on_fire {
            self.function(on_fire)?;
        }
        self.evaluation.verdict.block = Some(self.finding()?);
        self.evaluation.broken.push(self.evaluation.candidates[self.index].rule);
        let rest = std::mem::take(&mut self.evaluation.jobs).into_iter().filter_map(|job| match job {
            Job::Judge(index) | Job::Ask(index) => Some(Job::Also(index)),
            _ => None,
        });
        self.evaluation.jobs = rest.collect();
        Ok(())
    }

    /// No function of the user's is run for this, since one may do more than answer.
    fn also(&mut self) -> Result<(), Need> {
        let rule = self.evaluation.candidates[self.index].rule;
        let broken = &self.evaluation.broken;
        if self.rule.action == Action::Warn
            || broken.contains(&rule)
            || broken.len() > MAX_ALSO_BROKEN
            || self.overridden().is_some()
        {
            return Ok(());
        }
        match self.fires() {
            Ok(true) => {}
            Ok(false) | Err(Need::Call { .. } | Need::Git(_)) => {
                self.evaluation.asked = None;
                return Ok(());
            }
            Err(need) => return Err(need),
        }
        let line = also_broken(self.rule, &self.evaluation.candidates[self.index], self.call);
        if let Some(block) = &mut self.evaluation.verdict.block {
            block.report.extend(["\n", &line]);
        }
        self.evaluation.broken.push(rule);
        Ok(())
    }

    /// Says why a test came out as it did. The model is told if the rule then fires.
    fn note(&mut self, note: impl Into<Option<Note>>) {
        let notes = &mut self.evaluation.notes;
        let new = note.into().filter(|note| !notes.contains(note));
        notes.extend(new);
    }

    /// The reason that the call gives for overriding this rule.
    fn overridden(&self) -> Option<&'r str> {
        self.override_texts()?.0.into_iter().find_map(|text| override_reason(text, &self.rule.name))
    }

    fn answer(&mut self, question: Question, need: impl FnOnce() -> Need) -> Result<Answer, Need> {
        self.evaluation.answers.get(&question).cloned().ok_or_else(|| {
            self.evaluation.asked = Some(question);
            need()
        })
    }

    fn function(&mut self, function: Function) -> Result<Answer, Need> {
        let candidate = self.index;
        self.answer(Question::Function(function.id), || Need::Call { function: function.id, candidate })
    }

    fn predicate(&mut self, function: Function) -> Result<Option<bool>, Need> {
        Ok(if let Answer::Bool(holds) = self.function(function)? { Some(holds) } else { None })
    }

    fn judge(&mut self) -> Result<(), Need> {
        let index = self.index;
        let rule = self.evaluation.candidates[index].rule;
        if self.evaluation.settled_rule == Some(rule) || !self.fires()? {
            return Ok(());
        }
        match self.overridden() {
            Some(reason) => {
                drop(self.answer(Question::Override, || Need::Override { rule, reason: reason.to_owned() })?)
            }
            None => {
                self.evaluation.candidates[index].notes.append(&mut self.evaluation.notes);
                self.evaluation.jobs.insert(match self.rule.action_on(self.command) {
                    Action::Block => Job::Block(index),
                    Action::Ask => Job::Ask(index),
                    Action::Warn => Job::Warn(index),
                });
            }
        }
        self.evaluation.settled_rule = Some(rule);
        Ok(())
    }

    /// Where an override of this rule could stand, and how a comment starts there.
    fn override_texts(&self) -> Option<(Vec<&'r str>, &'static str)> {
        if !self.rule.is_overridable() {
            return None;
        }
        match self.call.operation {
            Operation::Shell(shell) => Some((shell.walk.comments.clone(), "#")),
            Operation::Files(files) if files.iter().any(|file| file.kind.writes()) => {
                Some((self.call.field("content").into_iter().collect(), "//"))
            }
            _ => Some((vec![self.call.field(self.rule.field().filter(|field| *field != "path")?)?], "#")),
        }
    }

    fn finding(&mut self) -> Result<Finding, Need> {
        let reason = match &self.rule.reason {
            Reason::Text(text) => text.clone(),
            Reason::Function(function) => match self.function(*function)? {
                Answer::Text(text) => text,
                _ => FAILED_REASON.to_owned(),
            },
        };
        let candidate = &self.evaluation.candidates[self.index];
        let body = reason.clone() + &candidate.trouble.as_deref().map(unchecked).unwrap_or_default();
        let leader = self.override_texts().map(|(_, leader)| leader).filter(|_| self.rule.action != Action::Warn);
        let message = message(self.rule, &body, leader);
        let mut notes = candidate.notes.clone();
        if self.rule.is_on_files() && notes.is_empty() && candidate.trouble.is_none() {
            notes.extend(how_reached(self.policy, candidate, self.call));
        }
        notes.splice(..0, trail(candidate, self.call));
        Ok(Finding {
            rule: candidate.rule,
            action: self.rule.action_on(self.command),
            report: report(&message, self.rule, candidate, &notes, self.call),
            stakes: Stakes::new(self.rule, &reason, candidate, &notes, self.call),
            message,
            notes,
            subject: candidate.text.clone(),
            target: None,
            span: self.call.walk().zip(self.command).map(|(walk, command)| walk.span_in_call(command)),
        })
    }
}
