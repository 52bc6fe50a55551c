//! A compiled config, and the entry to each verdict.

use super::evaluation::Evaluation;
use super::fields;
use super::host::JsHost;
use super::input::{Input, Subject};
use super::json::{self, invalid};
use super::trackers::{Followed, FollowedProgram, JsTrackers, TrackerCalls};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::Cell;
use std::rc::Rc;
use steering_policy::{Call, Host, Policy};
use steering_shell::{Arena, Limit, Setting, Trackers, Walk, walk};

/// Internal.
#[napi]
pub struct Engine(Rc<Compiled>);

struct Compiled {
    policy: Rc<Policy>,
    followed: Followed,
    /// The buffers of the last bash call that was allowed, for the next one.
    spare: Cell<Option<Box<Input>>>,
}

/// Internal: a tool call that observers look at.
#[napi(object, object_to_js = false)]
pub struct WatchedCall<'e> {
    pub tool: String,
    pub input: Unknown<'e>,
    pub cwd: String,
    pub prefix: Option<String>,
    pub trackers: Option<TrackerCalls<'e>>,
}

#[napi]
impl Engine {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: Unknown, followed: Vec<FollowedProgram>) -> Result<Self> {
        Ok(Self::with(Policy::new(json::read(config)?).map_err(invalid)?, followed))
    }

    pub(super) fn with(policy: Policy, followed: Vec<FollowedProgram>) -> Self {
        let followed = followed.into_iter().map(|one| (one.program, one.cues)).collect();
        Self(Rc::new(Compiled { policy: Rc::new(policy), followed, spare: Cell::new(None) }))
    }

    /// The function that judges bash calls in `cwd`. It gives null to allow, and throws if a command is past a limit.
    /// It is a closure because a method's checks on `this`, and each further argument, would slow an ordinary verdict.
    #[napi(ts_return_type = "(command: string, trackers?: TrackerCalls) => Evaluation | null")]
    pub fn bash_judge<'e>(
        &self,
        env: &'e Env,
        cwd: String,
        prefix: Option<String>,
    ) -> Result<Function<'e, (), Option<Evaluation>>> {
        let engine = Self(self.0.clone());
        env.create_function_from_closure("judgeBash", move |call| {
            let trackers = if call.length() > 1 { call.get(1)? } else { None };
            engine.judge_bash(call.env, call.get(0)?, &cwd, prefix.as_deref(), trackers)
        })
    }

    pub(super) fn judge_bash(
        &self,
        env: &Env,
        command: Unknown,
        cwd: &str,
        prefix: Option<&str>,
        trackers: Option<TrackerCalls>,
    ) -> Result<Option<Evaluation>> {
        if !self.0.policy.guards_bash() {
            return Ok(None);
        }
        let mut input = self.0.spare.take().unwrap_or_default();
        input.read_command(command)?;
        cwd.clone_into(&mut input.cwd);
        let subject = Subject::try_new(input, |input| {
            let setting = self.0.policy.setting(&input.cwd, prefix);
            self.walk(&input.arena, &input.command, &setting, trackers)?.map(Some).map_err(invalid)
        })?;
        self.screen(env, subject)
    }

    #[napi(catch_unwind)]
    pub fn judge_tool(&self, env: &Env, tool: String, input: Unknown, cwd: String) -> Result<Option<Evaluation>> {
        let fields = fields::texts(env, &tool, input, self.0.policy.judged_fields(&tool).into_iter())?;
        self.screen(env, Subject::new(Box::new(Input::of_tool(tool, fields, cwd)), |_| None))
    }

    /// The outer error is a tracker's.
    fn walk<'a>(
        &self,
        arena: &'a Arena,
        source: &'a str,
        setting: &Setting,
        calls: Option<TrackerCalls>,
    ) -> Result<std::result::Result<Walk<'a>, Limit>> {
        let programs = &self.0.followed;
        let mut trackers =
            calls.map(|calls| JsTrackers { calls, programs, source, offsets: Default::default(), failure: None });
        let walked = walk(arena, source, setting, trackers.as_mut().map(|trackers| trackers as &mut dyn Trackers));
        trackers.and_then(|trackers| trackers.failure).map_or(Ok(walked), Err)
    }

    fn screen(&self, env: &Env, subject: Subject) -> Result<Option<Evaluation>> {
        let candidates = JsHost::with(env, |host| subject.with_call(|call| self.0.policy.screen(call, host)))?;
        if candidates.is_empty() {
            self.0.spare.set(subject.into_owner().recycled());
            return Ok(None);
        }
        Ok(Some(Evaluation::new(self.0.policy.clone(), subject, candidates)))
    }

    /// The indexes of the observers that a finished call proves, in order.
    #[napi(catch_unwind)]
    pub fn observers_to_run(&self, env: &Env, call: WatchedCall, exit_code: Option<i64>) -> Result<Vec<u32>> {
        let due = self.watched(env, call, |call, host| self.0.policy.observers_to_run(call, exit_code, host))?;
        Ok(due.into_iter().map(|index| index as u32).collect())
    }

    /// The events that a call which has not finished may lead to.
    #[napi(catch_unwind)]
    pub fn possible_events(&self, env: &Env, call: WatchedCall) -> Result<Vec<String>> {
        self.watched(env, call, |call, host| self.0.policy.possible_events(call, host))
    }

    fn watched<T: Default>(&self, env: &Env, call: WatchedCall, ask: impl FnOnce(&Call, &dyn Host) -> T) -> Result<T> {
        let WatchedCall { tool, input, cwd, prefix, trackers } = call;
        let fields = &fields::strings(input, self.0.policy.watched_fields())?;
        let arena = Arena::new();
        let command = fields.get("command").filter(|_| tool == "bash");
        let setting = self.0.policy.setting(&cwd, prefix.as_deref());
        let walked = command.map(|command| self.walk(&arena, command, &setting, trackers)).transpose()?;
        // A command past a limit is blocked, so it leads to nothing.
        let Ok(walked) = walked.transpose() else { return Ok(T::default()) };
        JsHost::with(env, |host| ask(&Call { tool: &tool, cwd: &cwd, fields, walk: walked.as_ref() }, host))
    }
}

/// Internal: the message of the block for a call that could not be judged.
#[napi]
pub fn engine_message(cause: String) -> String {
    steering_policy::engine_message(&cause)
}
