//! The resumable part of a verdict.
//!
//! A task runs until it lacks an answer, and is run again from its start once it has it. So nothing is borrowed while
//! the embedder calls the user's code, and evaluations can overlap.

mod outside;

use crate::arguments::{Reading, Subject};
use crate::call::{Operation, ToolCall};
use crate::clause::{Clause, Test};
use crate::function::Function;
use crate::git::{self, Git};
use crate::history::{History, Missing, Scope};
use crate::kube::Kube;
use crate::message::{FAILED_REASON, message, override_reason, unchecked};
use crate::notes::{Note, UNKNOWN_DIRECTORY};
use crate::pattern::Host;
use crate::policy::Policy;
use crate::proof::{BEFORE, Mark, marks};
use crate::report::{NOTHING_RAN, also_broken, how_reached, report, trail};
use crate::rule::{Action, Check, Reason, Rule};
use crate::screen::Candidate;
use crate::since_change::Freshness;
use crate::target::target_of;
use crate::why_missing;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;
use steering_effects::Destination;
use steering_shell::{Command, Standing};
use steering_workspace::view::{Changes, Inquiry};

pub enum Need {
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
    Override,
    Ask,
}

/// In the order that they are done: no one is asked until every rule has had its chance to block.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Task {
    Block(usize),
    Judge(usize),
    Ask(usize),
    Warn(usize),
    /// The call is blocked. Would this rule have stopped it too?
    Also(usize),
}

/// The most other rules that a block names.
const MAX_ALSO_BROKEN: usize = 5;

/// What is to be shown of an event, at each step of the call.
#[derive(PartialEq, Eq, Hash)]
struct Proof {
    event: String,
    /// The event that makes it stale.
    since: Option<String>,
    counts_own_commands: bool,
    held_before: bool,
    /// That of the command which needs the proof.
    from: Standing,
}

#[derive(Default)]
pub struct Evaluation {
    candidates: Vec<Candidate>,
    tasks: BTreeSet<Task>,
    /// The last rule that fired or was overridden. Its other candidates are passed over.
    settled_rule: Option<usize>,
    asked: Option<Question>,
    answers: FxHashMap<Question, Answer>,
    outputs: OnceCell<Vec<Destination>>,
    proofs: FxHashMap<Proof, Vec<Mark>>,
    /// What the tests of the current task have noted.
    notes: Vec<Note>,

    /// The rule that blocks the call, and then the others that its report names.
    broken: Vec<usize>,
    /// The host runs commands on this machine, so git's files can be read in place of asking git.
    pub is_local: bool,
    git: Option<Git>,
    kube: Option<Kube>,
    verdict: Verdict,
}

impl Evaluation {
    /// Candidates are judged by rule, then by command, with wrapped commands and then those of scripts last.
    pub fn new(policy: &Policy, call: &ToolCall, mut candidates: Vec<Candidate>) -> Self {
        let command_of =
            |candidate: &Candidate| call.walk().zip(candidate.command).map(|(walk, at)| &walk.commands[at]);
        candidates.retain(|candidate| {
            let (rule, command) = (&policy.rules[candidate.rule], command_of(candidate));
            rule.sees(command) && (policy.opaque_rule != Some(candidate.rule) || Rule::sees_opacity(command))
        });
        candidates.sort_by_key(|candidate| {
            let order = |command: &Command| (command.standing(), command.wrappers().next().is_some(), command.position);
            (candidate.rule, command_of(candidate).map(order))
        });
        Self { tasks: (0..candidates.len()).map(Task::Judge).collect(), candidates, ..Self::default() }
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
        match (self.asked.take(), answer) {
            (Some(Question::Git(question)), Answer::Output { exit_code, stdout }) => {
                self.git(policy, call).answer(question, Some((exit_code, stdout)));
            }
            (Some(Question::Git(question)), _) => self.git(policy, call).answer(question, None),
            (Some(question), answer) => drop(self.answers.insert(question, answer)),
            (None, _) => {}
        }
        while let Some(&task) = self.tasks.first() {
            let (Task::Block(index) | Task::Judge(index) | Task::Ask(index) | Task::Warn(index) | Task::Also(index)) =
                task;
            let rule = &policy.rules[self.candidates[index].rule];
            let command = call.walk().zip(self.candidates[index].command).map(|(walk, at)| &walk.commands[at]);
            Run { evaluation: self, policy, call, host, session, index, rule, command }.perform(task)?;
            self.tasks.remove(&task);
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
        self.tasks.extend(later.map(Task::Judge));
        self.settled_rule = None;
    }

    fn marks(&mut self, policy: &Policy, call: &ToolCall, host: &dyn Host, key: Proof) -> &[Mark] {
        self.proofs.entry(key).or_insert_with_key(|Proof { event, since, counts_own_commands, held_before, from }| {
            let proving = counts_own_commands.then(|| policy.observers.producers(event, true, *from, call, host));
            let spoiling = since.as_ref().map(|since| policy.observers.producers(since, false, *from, call, host));
            let has = |commands: &Option<Vec<bool>>, at: usize| commands.as_ref().is_some_and(|commands| commands[at]);
            let marked = |walk| {
                marks(walk, held_before.then_some(BEFORE), |at, ok| ok && has(&proving, at), |at, _| has(&spoiling, at))
            };
            call.walk().map(marked).unwrap_or_default()
        })
    }

    /// The events that earlier commands of the call are sure to have led to, each with such a command.
    pub fn speculated_events(
        &mut self,
        policy: &Policy,
        call: &ToolCall,
        host: &dyn Host,
        command: &Command,
    ) -> Vec<(String, i64)> {
        let proven = policy.observers.written_events().into_iter().filter_map(|event| {
            let key = Proof {
                event: event.to_owned(),
                since: None,
                counts_own_commands: true,
                held_before: false,
                from: command.standing(),
            };
            let marks = self.marks(policy, call, host, key);
            Some((event.to_owned(), marks[command.after as usize].proof?))
        });
        proven.collect()
    }
}

/// What a clause does to its rule by holding.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Condition,
    Exemption,
}

/// One task on one candidate.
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
    fn perform(&mut self, task: Task) -> Result<(), Need> {
        match task {
            Task::Judge(_) => return self.judge(),
            Task::Also(_) => return self.also(),
            Task::Warn(_) => {
                let warning = self.finding()?;
                self.evaluation.verdict.warnings.push(warning);
                return Ok(());
            }
            Task::Ask(_) => {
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
            Task::Block(_) => {}
        }
        if let Some(on_fire) = self.rule.on_fire {
            self.function(on_fire)?;
        }
        self.evaluation.verdict.block = Some(self.finding()?);
        self.evaluation.broken.push(self.evaluation.candidates[self.index].rule);
        let rest = std::mem::take(&mut self.evaluation.tasks).into_iter().filter_map(|task| match task {
            Task::Judge(index) | Task::Ask(index) => Some(Task::Also(index)),
            _ => None,
        });
        self.evaluation.tasks = rest.collect();
        Ok(())
    }

    /// No function of the user's is run for this, since one may do more than answer.
    fn also(&mut self) -> Result<(), Need> {
        let (rule, broken) = (self.evaluation.candidates[self.index].rule, &self.evaluation.broken);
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
        self.evaluation.verdict.block.iter_mut().for_each(|block| block.report.extend(["\n", &line]));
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
        let (rule, index) = (self.evaluation.candidates[self.index].rule, self.index);
        if self.evaluation.settled_rule == Some(rule) || !self.fires()? {
            return Ok(());
        }
        match self.overridden() {
            Some(reason) => {
                drop(self.answer(Question::Override, || Need::Override { rule, reason: reason.to_owned() })?)
            }
            None => {
                self.evaluation.candidates[index].notes.append(&mut self.evaluation.notes);
                self.evaluation.tasks.insert(match self.rule.action_on(self.command) {
                    Action::Block => Task::Block(index),
                    Action::Ask => Task::Ask(index),
                    Action::Warn => Task::Warn(index),
                });
            }
        }
        self.evaluation.settled_rule = Some(rule);
        Ok(())
    }

    fn fires(&mut self) -> Result<bool, Need> {
        // These are about one path, and so cannot excuse the paths that were not seen.
        let is_seen = self.evaluation.candidates[self.index].trouble.is_none();
        for (check, wanted) in [(&self.rule.requires, true), (&self.rule.unless, false)] {
            if let Some(Check::Function(function)) = check
                && is_seen
                && self.predicate(*function)? != Some(wanted)
            {
                return Ok(false);
            }
        }
        if !self.holds(&self.rule.when, Role::Condition)? {
            return Ok(false);
        }
        for exemption in &self.rule.exemptions {
            if self.holds(exemption, Role::Exemption)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn holds(&mut self, clause: &'r Clause, role: Role) -> Result<bool, Need> {
        let fires_on = role == Role::Condition;
        for leaf in &clause.leaves {
            let holds = self.test(&leaf.test, clause, fires_on)?;
            if holds.is_none() && self.command.is_some_and(|command| command.cwd.is_none()) {
                self.note(Note::new(UNKNOWN_DIRECTORY));
            }
            if !holds.unwrap_or(fires_on && !leaf.allows_unknown && self.rule.fires_in_doubt(self.command)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `None` is unknown. Where several outcomes are possible, the one that the rule `fires_on` counts.
    fn test(&mut self, test: &'r Test, clause: &'r Clause, fires_on: bool) -> Result<Option<bool>, Need> {
        let host = self.host;
        Ok(match test {
            Test::Git(key) => {
                self.ask_git(|git, subject| git.test(key, subject, host)).map(|it| self.worst(it, fires_on))?
            }
            Test::PushesTo(patterns) => self
                .ask_git(|git, subject| git.pushes_to(patterns, subject, host))
                .map(|it| self.worst(it, fires_on))?,
            Test::KubeContext(patterns) => {
                let tested = self.kube_context(patterns);
                self.worst(tested, fires_on)
            }
            Test::Function(function) => self.predicate(*function)?,
            Test::Missing(missing) => Some(self.is_missing(missing)?),
            Test::Cwd(patterns) if patterns.is_empty() => Some(false),
            Test::Cwd(patterns) => {
                let cwd = self.command.map_or(Some(self.call.cwd), |command| command.cwd);
                cwd.map(|cwd| patterns.iter().any(|pattern| pattern.is_match(cwd, self.host)))
            }
            Test::Arguments(tests) => {
                let Some((shell, command)) = self.call.shell().zip(self.evaluation.candidates[self.index].command)
                else {
                    return Ok(Some(false));
                };
                let arguments = self.policy.arguments_of(&shell.walk.commands[command]);
                let neighbours = clause.argument_tests().chain(self.rule.when.argument_tests());
                let longest = neighbours.filter_map(|tests| tests.reading(&arguments)).max_by_key(|own| own.matched);
                let reading = longest.unwrap_or(Reading { arguments: &arguments, matched: 0 });
                let (programs, host, outputs) = (&self.policy.programs, self.host, &self.evaluation.outputs);
                tests.pass(
                    Subject { shell, programs, command, host, outputs, is_users_rule: !self.rule.built_in },
                    &reading,
                )
            }
            Test::Not(inner) => {
                let verdicts = inner
                    .leaves
                    .iter()
                    .map(|leaf| self.test(&leaf.test, inner, !fires_on))
                    .collect::<Result<Vec<_>, _>>()?;
                if verdicts.contains(&Some(false)) { Some(true) } else { (!verdicts.contains(&None)).then_some(false) }
            }
        })
    }

    fn is_missing(&mut self, missing: &'r Missing) -> Result<bool, Need> {
        let question = Question::Missing(missing.clone());
        if let Some(Answer::Bool(is_missing)) = self.evaluation.answers.get(&question) {
            return Ok(*is_missing);
        }
        let Session { history, agent_loop, pending_events } = self.session.ok_or(Need::History)?;
        let is_recorded = history.is_fresh(missing, agent_loop);
        let mut fresh = is_recorded;
        // A scope that leaves out this loop leaves out what this call and its neighbours do.
        if missing.not_in != Some(Scope::AgentLoop) {
            if let Some(command) = self.command {
                let key = Proof {
                    event: missing.event.clone(),
                    since: missing.since.clone(),
                    counts_own_commands: missing.not_in.is_none(),
                    held_before: fresh,
                    from: command.standing(),
                };
                fresh = self.evaluation.marks(self.policy, self.call, self.host, key)[command.after as usize]
                    .proof
                    .is_some();
            }
            if let Some(since) = missing.since.as_ref().filter(|since| fresh && pending_events.contains(since)) {
                self.note(why_missing::in_parallel(since));
                self.evaluation.answers.insert(question, Answer::Bool(true));
                return Ok(true);
            }
        }
        if !fresh {
            let at = self.evaluation.candidates[self.index].command;
            let in_call =
                at.and_then(|at| why_missing::in_call(missing, at, &self.policy.observers, self.call, self.host));
            self.note(in_call.or_else(|| why_missing::in_history(missing, history, agent_loop)));
        } else if let Some(note) = self.why_files_differ(missing, is_recorded)? {
            self.note(note);
            fresh = false;
        }
        self.evaluation.answers.insert(question, Answer::Bool(!fresh));
        Ok(!fresh)
    }

    fn why_files_differ(&mut self, missing: &'r Missing, is_recorded: bool) -> Result<Option<Note>, Need> {
        if missing.changed_globs().is_none() {
            return Ok(None);
        }
        let (command, root) = (self.evaluation.candidates[self.index].command, self.rule.root.as_deref());
        let test = Freshness { policy: self.policy, call: self.call, host: self.host, missing, command };
        let need = || Need::Changes { event: missing.event.clone(), inquiry: Box::new(test.inquiry(root)) };
        Ok(match self.answer(Question::Changes(missing.clone()), need)? {
            Answer::Changes(changes) => test.why_stale(&changes, is_recorded),
            _ => Some(Note::new("The files could not be looked at.")),
        })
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
            _ => Some((vec![self.call.field(self.rule.field.as_deref().filter(|field| *field != "path")?)?], "#")),
        }
    }

    fn finding(&mut self) -> Result<Finding, Need> {
        let body = match &self.rule.reason {
            Reason::Text(text) => text.clone(),
            Reason::Function(function) => match self.function(*function)? {
                Answer::Text(text) => text,
                _ => FAILED_REASON.to_owned(),
            },
        };
        let candidate = &self.evaluation.candidates[self.index];
        let body = body + &candidate.trouble.as_deref().map(unchecked).unwrap_or_default();
        let leader = self.override_texts().map(|(_, leader)| leader).filter(|_| self.rule.action != Action::Warn);
        let message = message(self.rule, &body, leader);
        let mut notes = candidate.notes.clone();
        if self.rule.is_on_files() && notes.is_empty() && candidate.trouble.is_none() {
            notes.extend(how_reached(candidate, self.call));
        }
        notes.splice(..0, trail(candidate, self.call));
        Ok(Finding {
            rule: candidate.rule,
            action: self.rule.action_on(self.command),
            report: report(&message, self.rule, candidate, &notes, self.call),
            message,
            notes,
            subject: candidate.text.clone(),
            target: None,
            span: self.call.walk().zip(self.command).map(|(walk, command)| walk.span_in_call(command)),
        })
    }
}
