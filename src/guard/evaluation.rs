//! A verdict in progress, which JavaScript drives step by step.

use super::checkpoints::Writes;
use super::freshness::Inquiring;
use super::git::GitHead;
use super::host::JsHost;
use super::input::Subject;
use super::json::invalid;
use super::offsets::Checkpoints;
use super::seen::{Parsed, Seen};
use super::survey::{OffThread, off_thread};
use super::words::Words;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::rc::Rc;
use std::sync::{Arc, Mutex};
use steering_policy::{self as policy, Action, Answer, Candidate, DiskWork, Need, Policy, Stakes, ToolCall, Verdict};
use steering_shell::Limit;
use steering_world::Context;

/// A stretch of a command, in UTF-16 units.
#[napi(object, object_from_js = false)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A rule that fired.
#[napi(object, object_from_js = false)]
pub struct Finding {
    pub rule: String,
    /// `user`, a plugin's name, or `internal` for the engine itself.
    pub source: String,
    #[napi(ts_type = "'block' | 'ask' | 'warn'")]
    pub action: &'static str,
    /// The tagged reason.
    pub message: String,
    /// Why the rule fired, where that is not obvious.
    pub notes: Option<Vec<String>>,
    /// The whole text for the model: the message, the command or path, the notes and the other rules that are broken.
    pub report: Option<String>,
    /// The command, path or field value that the rule fired on.
    pub subject: String,
    /// For bash, where that command stands.
    pub span: Option<Span>,
}

/// Internal: what an evaluation needs next.
#[napi(discriminant = "kind", object_from_js = false)]
pub enum Step {
    Call { id: u32, candidate: u32 },
    Disk,
    History,
    Changes { event: String },
    Git { args: Vec<String>, cwd: String },
    Override { rule: String, reason: String },
    Ask { finding: Finding, risk: String, facts: Vec<String>, target: Option<Vec<String>> },
    Done { block: Option<Finding>, warnings: Vec<Finding> },
}

/// Internal: the index of a session's events.
#[napi]
#[derive(Default)]
pub struct EventIndex(policy::History);

#[napi]
impl EventIndex {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn push(&mut self, event: String, timestamp: i64, agent_loop: Option<i64>) {
        self.0.push(event, timestamp, agent_loop);
    }

    /// Takes the data of a `steering-unproved` entry. A cause that a later release has added is passed over.
    #[napi]
    pub fn push_unproved(&mut self, event: String, cause: String, agent_loop: Option<i64>) {
        if let Ok(cause) = serde_json::from_value(cause.into()) {
            self.0.push_unproved(event, cause, agent_loop);
        }
    }
}

/// Internal.
#[napi]
pub struct Evaluation {
    policy: Rc<Policy>,
    /// Dropped at the verdict, since the garbage collector cannot see how large it is.
    subject: Option<Subject>,
    offsets: Checkpoints,
    described_variables: usize,
    work: Option<DiskWork>,
    done: Arc<Mutex<Option<Answer>>>,
    inquiring: Inquiring,
    inner: Option<policy::Evaluation>,
}

/// Each context holds every variable, so thousands of commands and of variables would take quadratic time.
const MAX_DESCRIBED_VARIABLES: usize = 500_000;

fn finished() -> Error {
    invalid("the evaluation has ended")
}

#[napi]
impl Evaluation {
    pub(super) fn new(policy: Rc<Policy>, subject: Subject, inner: policy::Evaluation, context: Context) -> Self {
        Self {
            policy,
            subject: Some(subject),
            offsets: Checkpoints::default(),
            described_variables: 0,
            work: None,
            done: Arc::default(),
            inquiring: Inquiring::new(context),
            inner: Some(inner),
        }
    }

    /// Does the work of a `Disk` step on another thread. Without this, the next step does it on this one.
    #[napi(ts_return_type = "Promise<void>")]
    pub fn work(&mut self) -> AsyncTask<OffThread<()>> {
        let (work, done, context) = (self.work.take(), self.done.clone(), self.inquiring.context.clone());
        off_thread(move || *steering_env::runtime::lock(&done) = work.map(|work| work(&context)))
    }

    #[napi]
    pub fn abort(&self) {
        self.inquiring.abort();
    }

    #[napi(catch_unwind)]
    pub fn resume_after_work(&mut self, env: &Env) -> Result<Step> {
        let done = steering_env::runtime::lock(&self.done).take();
        let answer = done.or_else(|| Some(self.work.take()?(&self.inquiring.context)));
        if self.inquiring.context.cancel.is_cancelled() {
            return Err(invalid("it was stopped"));
        }
        self.advance(env, answer.unwrap_or(Answer::Unknown), None)
    }

    /// Goes on after an `Ask` step whose target is approved. The rule is still tried on the rest of the call.
    #[napi(catch_unwind)]
    pub fn resume_past_target(&mut self, env: &Env) -> Result<Step> {
        self.advance(env, Answer::Target, None)
    }

    /// Goes on with the answer to the last step.
    #[napi(catch_unwind)]
    pub fn resume(&mut self, env: &Env, answer: Option<Either<bool, String>>) -> Result<Step> {
        let answer = match answer {
            None => Answer::Unknown,
            Some(Either::A(holds)) => Answer::Bool(holds),
            Some(Either::B(text)) => Answer::Text(text),
        };
        self.advance(env, answer, None)
    }

    /// Goes on after a `Git` step. If git could not be started, `resume` does.
    #[napi(catch_unwind)]
    pub fn resume_with_output(&mut self, env: &Env, exit_code: i32, stdout: String) -> Result<Step> {
        self.advance(env, Answer::Output { exit_code, stdout }, None)
    }

    /// Goes on after a `History` step.
    #[napi(catch_unwind)]
    pub fn resume_with_history(
        &mut self,
        env: &Env,
        index: &EventIndex,
        agent_loop: i64,
        pending_events: Vec<String>,
    ) -> Result<Step> {
        self.advance(
            env,
            Answer::Unknown,
            Some(policy::Session { history: &index.0, agent_loop, pending_events: &pending_events }),
        )
    }

    /// Looks at the files after a `Changes` step. `beside` is what the calls do that run at the same time.
    #[napi(ts_return_type = "Promise<void>")]
    pub fn inquire(&mut self, tested: Option<String>, beside: Option<&Writes>) -> Result<AsyncTask<OffThread<()>>> {
        self.inquiring.start(tested, beside.map_or(&[], |writes| &writes.effects.list))
    }

    #[napi(catch_unwind)]
    pub fn resume_with_changes(&mut self, env: &Env) -> Result<Step> {
        self.advance(env, Answer::Changes(self.inquiring.answer()?), None)
    }

    fn advance(&mut self, env: &Env, answer: Answer, session: Option<policy::Session>) -> Result<Step> {
        let inner = self.inner.as_mut().ok_or_else(finished)?;
        let (policy, subject, offsets) = (&self.policy, &mut self.subject, &self.offsets);
        let step = subject.as_ref().ok_or_else(finished)?.with_call(|call| {
            let finding = |found| finding(policy, call, offsets, found);
            JsHost::with(env, |host| match inner.resume(policy, call, host, answer, session) {
                Ok(Verdict { block, warnings }) => {
                    Step::Done { block: block.map(finding), warnings: warnings.into_iter().map(finding).collect() }
                }
                Err(Need::Call { function, candidate }) => Step::Call { id: function, candidate: candidate as u32 },
                Err(Need::Disk(work)) => {
                    self.work = Some(work);
                    Step::Disk
                }
                Err(Need::History) => Step::History,
                Err(Need::Changes { event, inquiry }) => {
                    self.inquiring.asked = Some(inquiry);
                    Step::Changes { event }
                }
                Err(Need::Git(question)) => Step::Git { args: question.arguments, cwd: question.cwd },
                Err(Need::Override { rule, reason }) => {
                    Step::Override { rule: policy.rules[rule].name.clone(), reason }
                }
                Err(Need::Ask(mut found)) => {
                    let Stakes { risk, facts } = found.stakes.clone();
                    Step::Ask { risk, facts, target: found.target.take(), finding: finding(*found) }
                }
            })
        })?;
        subject.take_if(|_| matches!(step, Step::Done { .. }));
        Ok(step)
    }

    /// What earlier commands of the call may have checked out where a candidate runs. Null once the verdict is given.
    #[napi(catch_unwind)]
    pub fn heads(&mut self, candidate: u32) -> Option<Vec<GitHead>> {
        let (inner, subject) = self.inner.as_mut().zip(self.subject.as_ref())?;
        let heads = subject.with_call(|call| inner.heads(&self.policy, call, candidate as usize));
        Some(heads.into_iter().map(GitHead::from).collect())
    }

    /// A candidate's text and command as a JSON array, from which the context of a user's function is built.
    #[napi(catch_unwind)]
    pub fn describe(&mut self, env: &Env, candidate: u32) -> Result<String> {
        let Self { policy, subject, offsets, described_variables, inner, .. } = self;
        let inner = inner.as_mut().ok_or_else(finished)?;
        let Candidate { text, command, .. } = inner.candidates().get(candidate as usize).ok_or_else(finished)?;
        let (text, index) = (text.clone(), *command);
        subject.as_ref().ok_or_else(finished)?.with_call(|call| {
            let Some((walk, command)) = call.walk().zip(index).map(|(walk, index)| (walk, &walk.commands[index]))
            else {
                return serde_json::to_string(&[text]).map_err(invalid);
            };
            let variables = command.variables(&walk.names);
            *described_variables += variables.len();
            if *described_variables > MAX_DESCRIBED_VARIABLES {
                return Err(invalid(Limit::Work));
            }
            let words = Words::new(&walk.holes, offsets.of(walk.source));
            let mut seen = Seen::new(command, &walk.holes, words, false);
            seen.variables = variables;
            seen.parsed = Some(Parsed::new(&policy.arguments_of(command), &walk.holes));
            seen.events = JsHost::with(env, |host| inner.speculated_events(policy, call, host, command))?;
            serde_json::to_string(&(text, seen)).map_err(invalid)
        })
    }
}

fn finding(policy: &Policy, call: &ToolCall, offsets: &Checkpoints, found: policy::Finding) -> Finding {
    let rule = &policy.rules[found.rule];
    let span = call.walk().zip(found.span).map(|(walk, span)| offsets.of(walk.source).of(span));
    Finding {
        rule: rule.name.clone(),
        source: rule.source.clone(),
        action: match found.action {
            Action::Block => "block",
            Action::Ask => "ask",
            Action::Warn => "warn",
        },
        message: found.message,
        notes: (!found.notes.is_empty()).then(|| found.notes.iter().map(policy::Note::text).collect()),
        report: Some(found.report),
        subject: found.subject,
        span: span.map(|(start, end)| Span { start, end }),
    }
}
