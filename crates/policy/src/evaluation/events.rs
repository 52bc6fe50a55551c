//! The test `missing`: whether the history, or an earlier command of the call, gives an event that is still fresh.

use super::{Answer, Evaluation, Need, Question, Run, Session};
use crate::call::ToolCall;
use crate::history::{Missing, Scope};
use crate::notes::Note;
use crate::pattern::Host;
use crate::policy::Policy;
use crate::proof::{BEFORE, Mark, marks};
use crate::since_change::Freshness;
use crate::why_missing;
use steering_shell::{Command, Standing};

/// What is to be shown of an event, at each step of the call.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Proof {
    event: String,
    /// The event that makes it stale.
    since: Option<String>,
    counts_own_commands: bool,
    held_before: bool,
    /// That of the command which needs the proof.
    from: Standing,
}

impl Evaluation {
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

impl<'r> Run<'r, '_> {
    pub(super) fn is_missing(&mut self, missing: &'r Missing) -> Result<bool, Need> {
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
}
