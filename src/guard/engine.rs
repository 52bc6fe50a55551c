//! A compiled config, and the entry to each verdict.

use super::call::NeutralCall;
use super::checkpoints::{CheckpointSession, Writes, context_of};
use super::evaluation::Evaluation;
use super::fields;
use super::freshness::EventRun;
use super::host::JsHost;
use super::input::{Input, Subject};
use super::json::{self, invalid};
use super::trackers::{Followed, FollowedProgram, JsTrackers, TrackerCalls};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::OnceCell;
use std::rc::Rc;
use steering_effects::Effects;
use steering_policy::{Fields, Host, Policy, Terms, ToolCall};
use steering_project::scripts::ProjectFiles;
use steering_project::view::Views;
use steering_shell::{Files, Limit, Trackers, Walk, WalkOptions, walk_in};
use steering_timeline::Session;
use steering_world::Context;

/// Internal.
#[napi]
pub struct Engine(Rc<Compiled>);

struct Compiled {
    policy: Rc<Policy>,
    followed: Followed,
    /// Without one, nothing is the agent's own, and each look at a work tree is a scan.
    session: OnceCell<Session>,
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
#[napi(object)]
pub struct JsTerms {
    pub is_local: bool,
    pub only: Option<String>,
    pub passed: Option<Vec<String>>,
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
        Self(Rc::new(Compiled { policy: Rc::new(policy), followed, session: OnceCell::new() }))
    }

    /// An engine with the same compiled config, for another session.
    #[napi]
    pub fn fork(&self) -> Self {
        let (policy, followed) = (self.0.policy.clone(), self.0.followed.clone());
        Self(Rc::new(Compiled { policy, followed, session: OnceCell::new() }))
    }

    /// Judges any call. It gives null to allow, and throws if a command is past a limit.
    #[napi(catch_unwind)]
    pub fn judge(&self, env: &Env, placed: PlacedCall, terms: Option<JsTerms>) -> Result<Option<Evaluation>> {
        let NeutralCall { tool, input, command, .. } = &placed.call;
        let fields = match command {
            Some(_) if tool == "bash" => Fields::new(),
            _ => fields::texts(env, *input, self.0.policy.judged_fields(tool).into_iter())?,
        };
        let subject = self.subject(placed, fields)?.map_err(invalid)?;
        let JsTerms { is_local, only, passed } = terms.unwrap_or(JsTerms { is_local: true, only: None, passed: None });
        let terms = Terms { is_local, only, passed: passed.unwrap_or_default() };
        let policy = &self.0.policy;
        let start =
            |host: &dyn Host| subject.with_call(|call| steering_policy::Evaluation::start(policy, call, host, terms));
        let inner = JsHost::with(env, start)?;
        Ok(inner.map(|inner| Evaluation::new(policy.clone(), subject, inner, self.context())))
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
            let options = WalkOptions { files, ..self.0.policy.walk_options(&input.cwd, prefix.as_deref()) };
            let walked = self.walk(input, &options, trackers)?;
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
        options: &WalkOptions,
        calls: Option<TrackerCalls>,
    ) -> Result<std::result::Result<Box<Walk<'a>>, Limit>> {
        let (programs, source) = (&self.0.followed, &input.command);
        let mut trackers =
            calls.map(|calls| JsTrackers { calls, programs, source, offsets: Default::default(), failure: None });
        let walked = walk_in(
            input.dialect,
            &input.arena,
            source,
            options,
            trackers.as_mut().map(|trackers| trackers as &mut dyn Trackers),
        )
        .map(Box::new);
        trackers.and_then(|trackers| trackers.failure).map_or(Ok(walked), Err)
    }

    pub(super) fn context(&self) -> Context {
        let scanning =
            || Context { views: Views::scanning().with_kinds(self.0.policy.kinds.clone()), ..Context::default() };
        self.0.session.get().map_or_else(scanning, context_of)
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
                subject.map(|it| it.with_call(|call| self.0.policy.effects(call).clone())).unwrap_or_default();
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
        Ok(runs.into_iter().map(|(event, run)| EventRun::new(event, run, self.context())).collect())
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
