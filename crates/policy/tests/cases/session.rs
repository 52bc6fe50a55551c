//! A policy that is driven as a host drives it.

use serde_json::Value;
use steering_policy::{
    Answer, Evaluation, Fields, History, Host, Need, Operation, Pattern, Policy, ShellCall, ToolCall,
};
use steering_shell::{Arena, walk};

/// These tests use only patterns that are translated exactly.
pub struct NoJavaScript;

impl Host for NoJavaScript {
    fn confirm(&self, pattern: &Pattern, _: &str) -> bool {
        panic!("/{}/ needs JavaScript", pattern.source)
    }
}

/// The rule that stops a call.
#[derive(Debug)]
pub struct Stopped {
    pub rule: String,
    pub subject: String,
    #[cfg_attr(not(unix), expect(dead_code, reason = "Only the cases on the disk read it"))]
    pub message: String,
}

pub struct Session {
    policy: Policy,
    cwd: String,
    history: History,
}

impl Session {
    pub fn new(config: Value, cwd: &str) -> Self {
        let policy = Policy::new(serde_json::from_value(config).unwrap()).unwrap();
        Self { policy, cwd: cwd.to_owned(), history: History::default() }
    }

    fn with_call<T>(&self, command: &str, work: impl FnOnce(&ToolCall) -> T) -> T {
        let arena = Arena::new();
        let walk = walk(&arena, command, &self.policy.walk_options(&self.cwd, None), None).unwrap();
        let operation = Operation::Shell(ShellCall { walk: &walk, has_timeout: false, files: None });
        work(&ToolCall {
            tool: "bash",
            cwd: &self.cwd,
            fields: &Fields::new(),
            operation,
            effects: &Default::default(),
        })
    }

    pub fn judge(&self, command: &str) -> Option<Stopped> {
        self.with_call(command, |call| {
            let mut evaluation = Evaluation::start(&self.policy, call, &NoJavaScript, Default::default())?;
            let session = steering_policy::Session { history: &self.history, agent_loop: 0, pending_events: &[] };
            let mut answer = Answer::Unknown;
            let finding = loop {
                answer = match evaluation.resume(&self.policy, call, &NoJavaScript, answer, Some(session)) {
                    Ok(verdict) => break verdict.block?,
                    Err(Need::Disk(work)) => work(&Default::default()),
                    Err(_) => Answer::Unknown,
                };
            };
            Some(Stopped {
                rule: self.policy.rules[finding.rule].name.clone(),
                subject: finding.subject,
                message: finding.message,
            })
        })
    }

    /// Records the events of a call that exited with 0. Observer `n` records `events[n]`.
    pub fn finish(&mut self, command: &str, events: &[&str]) {
        for observer in self.with_call(command, |call| self.policy.observers.due(call, Some(0), &NoJavaScript)) {
            self.history.push(events[observer].to_owned(), 0, Some(0));
        }
    }
}
