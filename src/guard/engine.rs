//! A compiled config, and the entry to each verdict.

use super::call::NeutralCall;
use super::checkpoints::{CheckpointSession, Writes};
use super::evaluation::Evaluation;
use super::fields;
use super::freshness::EventRun;
use super::host::JsHost;
use super::input::{Input, Subject};
use super::json::{self, invalid};
use super::trackers::{Followed, FollowedProgram, JsTrackers, TrackerCalls};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use steering_effects::{Effects, Wanted};
use steering_policy::{Fields, Host, Policy, Screening, ToolCall};
use steering_shell::{Files, Limit, Parsed, Trackers, Walk, WalkOptions};
use steering_workspace::checkpoints::Session;
use steering_workspace::scripts::ProjectFiles;

/// Internal.
#[napi]
pub struct Engine(Rc<Compiled>);

struct Compiled {
    policy: Rc<Policy>,
    followed: Followed,
    /// Without one, nothing is the agent's own, and each look at a work tree is a scan.
    session: OnceCell<Session>,
    /// The buffers of the last bash call that was allowed, for the next one.
    spare: Cell<Option<Box<Input>>>,
}

/// Internal: a call, and where it runs.
#[napi(object, object_to_js = false)]
pub struct PlacedCall<'e> {
    pub call: NeutralCall<'e>,
    pub cwd: String,
    pub prefix: Option<String>,
    pub trackers: Option<TrackerCalls<'e>>,
}

/// Internal.
#[napi(object, object_from_js = false)]
#[derive(Default)]
pub struct Observed {
    /// The indexes of the observers to run, in order.
    pub due: Vec<u32>,
    pub unproved: Vec<UnprovedEvent>,
}

/// Internal: an event whose command ran without showing that it succeeded.
#[napi(object, object_from_js = false)]
pub struct UnprovedEvent {
    pub event: String,
    pub cause: String,
}

#[napi]
impl Engine {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Unknown, followed: Vec<FollowedProgram>) -> Result<Self> {
        Ok(Self::with(Policy::new(json::read(config)?).map_err(invalid)?, followed))
    }

    pub(super) fn with(policy: Policy, followed: Vec<FollowedProgram>) -> Self {
        let followed = followed.into_iter().map(|one| (one.program, one.cues)).collect();
        Self(Rc::new(Compiled { policy: Rc::new(policy), followed, session: OnceCell::new(), spare: Cell::new(None) }))
    }

    /// An engine with the same compiled config, for another session.
    #[napi]
    pub fn fork(&self) -> Self {
        let (policy, followed) = (self.0.policy.clone(), self.0.followed.clone());
        Self(Rc::new(Compiled { policy, followed, session: OnceCell::new(), spare: Cell::new(None) }))
    }

    /// The function that judges a shell tool's calls in `cwd`. It gives null to allow, and throws if a command is past a
    /// limit. It is a closure because a method's checks on `this`, and each further argument, would slow an ordinary verdict.
    #[napi(ts_return_type = "(command: string, hasTimeout?: boolean, trackers?: TrackerCalls) => Evaluation | null")]
    pub fn shell_judge<'e>(
        &self,
        env: &'e Env,
        tool: String,
        cwd: String,
        prefix: Option<String>,
    ) -> Result<Function<'e, (), Option<Evaluation>>> {
        let engine = Self(self.0.clone());
        env.create_function_from_closure("judgeShell", move |call| {
            if !engine.0.policy.guards_commands() {
                return Ok(None);
            }
            let mut input = engine.0.spare.take().unwrap_or_default();
            input.read_command(call.get(0)?)?;
            input.has_timeout = call.length() > 1 && call.get(1)?;
            tool.clone_into(&mut input.tool);
            cwd.clone_into(&mut input.cwd);
            let trackers = if call.length() > 2 { call.get(2)? } else { None };
            let subject = Subject::try_new(input, |input| {
                let files = ProjectFiles::new(&input.cwd);
                let options =
                    WalkOptions { files: Some(&files), ..engine.0.policy.walk_options(&input.cwd, prefix.as_deref()) };
                let parsed = Parsed::new(input.dialect, &input.arena, &input.command, &options).map_err(invalid)?;
                if trackers.is_none() && engine.0.policy.passes_over(&parsed, &options) {
                    return Ok(None);
                }
                engine.walk(input, parsed, &options, trackers)?.map(Some).map_err(invalid)
            })?;
            if subject.with_dependent(|_, walk| walk.is_none()) {
                return Ok(engine.allow(subject));
            }
            engine.screen(call.env, subject)
        })
    }

    /// Judges any call. It gives null to allow, and throws if a command is past a limit.
    #[napi(catch_unwind)]
    pub fn judge(&self, env: &Env, placed: PlacedCall) -> Result<Option<Evaluation>> {
        let NeutralCall { tool, input, command, .. } = &placed.call;
        let fields = match command {
            Some(_) if tool == "bash" && !self.0.policy.guards_commands() => return Ok(None),
            Some(_) if tool == "bash" => Fields::new(),
            _ => fields::texts(env, *input, self.0.policy.judged_fields(tool).into_iter())?,
        };
        self.screen(env, self.subject(placed, fields)?.map_err(invalid)?)
    }

    /// The outer error is a tracker's, or the input's.
    pub(super) fn subject(&self, placed: PlacedCall, fields: Fields) -> Result<std::result::Result<Subject, Limit>> {
        self.walked(placed, fields, true)
    }

    fn walked(
        &self,
        placed: PlacedCall,
        fields: Fields,
        reads_scripts: bool,
    ) -> Result<std::result::Result<Subject, Limit>> {
        let PlacedCall { call, cwd, prefix, trackers } = placed;
        let mut limit = None;
        let subject = Subject::try_new(Input::of(&call, fields, cwd)?, |input| {
            if call.command.is_none() {
                return Ok::<_, Error>(None);
            }
            let files = ProjectFiles::new(&input.cwd);
            let files = reads_scripts.then_some(&files as &dyn Files);
            let options =
                WalkOptions { follows_lists: true, files, ..self.0.policy.walk_options(&input.cwd, prefix.as_deref()) };
            let walked = match Parsed::new(input.dialect, &input.arena, &input.command, &options) {
                Ok(parsed) => self.walk(input, parsed, &options, trackers)?,
                Err(past) => Err(past),
            };
            Ok(walked.map_err(|past| limit = Some(past)).ok())
        })?;
        Ok(limit.map_or(Ok(subject), Err))
    }

    pub(super) fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// The outer error is a tracker's.
    fn walk<'a>(
        &self,
        input: &'a Input,
        parsed: Parsed<'a>,
        options: &WalkOptions,
        calls: Option<TrackerCalls>,
    ) -> Result<std::result::Result<Box<Walk<'a>>, Limit>> {
        let (programs, source) = (&self.0.followed, &input.command);
        let mut trackers =
            calls.map(|calls| JsTrackers { calls, programs, source, offsets: Default::default(), failure: None });
        let walked =
            parsed.walk(options, trackers.as_mut().map(|trackers| trackers as &mut dyn Trackers)).map(Box::new);
        trackers.and_then(|trackers| trackers.failure).map_or(Ok(walked), Err)
    }

    fn screen(&self, env: &Env, subject: Subject) -> Result<Option<Evaluation>> {
        let policy = &self.0.policy;
        let screening = JsHost::with(env, |host| {
            let Screening { mut candidates, mut survey } = subject.with_call(|call| policy.screen(call, host));
            let glanced = survey.as_ref().and_then(|survey| survey.glance());
            survey.take_if(|_| glanced.is_some());
            survey.iter_mut().for_each(|survey| survey.session = self.0.session.get().cloned());
            candidates.extend(policy.admit(glanced.unwrap_or_default(), host));
            Screening { candidates, survey }
        })?;
        if screening.candidates.is_empty() && screening.survey.is_none() {
            return Ok(self.allow(subject));
        }
        Ok(Some(Evaluation::new(self.0.policy.clone(), subject, screening, self.0.session.get().cloned())))
    }

    fn allow(&self, subject: Subject) -> Option<Evaluation> {
        self.0.spare.set(subject.into_owner().recycled());
        None
    }

    #[napi]
    pub fn join(&self, session: &CheckpointSession) {
        self.0.session.get_or_init(|| session.0.clone());
    }

    /// What the parts of one call would do. It gives null if they are known to be read-only.
    #[napi(catch_unwind)]
    pub fn writes(&self, parts: Vec<PlacedCall>) -> Result<Option<Writes>> {
        let mut all = Effects { complete: true, ..Effects::default() };
        for part in parts {
            let subject = self.subject(part, Fields::new())?;
            let effects =
                subject.map(|it| it.with_call(|call| self.0.policy.effects(call, Wanted::ALL))).unwrap_or_default();
            all.complete &= effects.complete;
            all.list.extend(effects.list);
        }
        Ok(Writes::unless_read_only(all))
    }

    /// What a finished call proves to the observers.
    #[napi(catch_unwind)]
    pub fn observe(&self, env: &Env, call: PlacedCall, exit_code: Option<i64>) -> Result<Observed> {
        let observers = &self.0.policy.observers;
        let unproved = |(event, cause)| UnprovedEvent { event, cause: format!("{cause:?}").to_lowercase() };
        self.watched(env, call, |call, host| Observed {
            due: observers.due(call, exit_code, host).into_iter().map(|index| index as u32).collect(),
            unproved: observers.unproved(call, exit_code, host).into_iter().map(unproved).collect(),
        })
    }

    /// The events that a call which has not finished may lead to.
    #[napi(catch_unwind)]
    pub fn possible_events(&self, env: &Env, call: PlacedCall) -> Result<Vec<String>> {
        self.watched(env, call, |call, host| self.0.policy.observers.possible_events(call, host))
    }

    /// Whether some rule uses `sinceChange`.
    #[napi]
    pub fn ties_events_to_files(&self) -> bool {
        !self.0.policy.observers.events_tied_to_files.is_empty()
    }

    #[napi(catch_unwind)]
    pub fn runs(&self, env: &Env, call: PlacedCall) -> Result<Vec<EventRun>> {
        let runs = self.watched(env, call, |call, host| self.0.policy.runs(call, host))?;
        Ok(runs.into_iter().map(|(event, run)| EventRun::new(event, run, self.0.session.get().cloned())).collect())
    }

    fn watched<T: Default>(
        &self,
        env: &Env,
        placed: PlacedCall,
        ask: impl FnOnce(&ToolCall, &dyn Host) -> T,
    ) -> Result<T> {
        let fields = fields::strings(placed.call.input, self.0.policy.observers.watched_fields())?;
        // A command past a limit is blocked, so it leads to nothing.
        let Ok(subject) = self.walked(placed, fields, self.0.policy.observers.look_into_scripts())? else {
            return Ok(T::default());
        };
        JsHost::with(env, |host| subject.with_call(|call| ask(call, host)))
    }
}

/// Internal: the message of the block for a call that could not be judged.
#[napi]
pub fn engine_message(cause: String) -> String {
    steering_policy::engine_message(&cause)
}
