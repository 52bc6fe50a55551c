//! `missing.sinceChange`: an event counts only while the files are those that its command saw.

use crate::call::ToolCall;
use crate::history::Missing;
use crate::notes::{Note, quoted};
use crate::pattern::Host;
use crate::policy::Policy;
use crate::proof::{BEFORE, marks};
use crate::why_missing::ONE_AFTER_THE_OTHER;
use steering_effects::Effects;
use steering_project::glob::Glob;
use steering_shell::{Standing, Walk};
use steering_world::freshness::{Changes, Inquiry, Run};

/// The commands that are part of a run that leads to `event`: its own, those that start it and those that it starts.
/// What they write is what the run leaves behind.
fn parts_of_runs(policy: &Policy, event: &str, from: Standing, call: &ToolCall, host: &dyn Host) -> Vec<bool> {
    let runs = policy.observers.producers(event, false, from, call, host);
    let mut parts = runs.clone();
    let Some(walk) = call.walk() else { return parts };
    let mut next_run = None;
    for (at, command) in walk.commands.iter().enumerate().rev() {
        let inner = at + 1..(command.inner_end as usize).max(at + 1);
        if runs[at] {
            parts[inner].fill(true);
            next_run = Some(at);
        } else {
            parts[at] |= next_run.is_some_and(|run| inner.contains(&run));
        }
    }
    parts
}

impl Policy {
    /// For each event that `call` may lead to and that some rule ties to the files, the place of its run in the call.
    pub fn runs(&self, call: &ToolCall, host: &dyn Host) -> Vec<(String, Run)> {
        let mut events = self.observers.possible_events(call, host);
        events.retain(|event| self.observers.events_tied_to_files.contains(event));
        events.sort_unstable();
        events.dedup();
        events.into_iter().map(|event| (event.clone(), self.run(&event, call, host))).collect()
    }

    fn run(&self, event: &str, call: &ToolCall, host: &dyn Host) -> Run {
        let last =
            self.observers.producers(event, false, Standing::Call, call, host).iter().rposition(|&is_run| is_run);
        let (Some(walk), Some(last)) = (call.walk(), last) else {
            // The watch is about the whole call, so the event stands at its end.
            return Run { cwd: call.cwd.into(), unknown_earlier: true, ..Run::default() };
        };
        let parts = parts_of_runs(self, event, Standing::Call, call, host);
        let Effects { list, unknown, .. } = self.effects(call);
        let others = list.iter().filter(|effect| effect.command.is_some_and(|at| !parts[at])).cloned();
        let (earlier, later) = others.partition(|effect| effect.command < Some(last));
        let mut unknown = unknown.iter().copied().filter(|&at| !parts[at]);
        Run {
            cwd: walk.commands[last].cwd.unwrap_or(call.cwd).into(),
            earlier,
            later,
            unknown_earlier: unknown.clone().any(|at| at < last),
            unknown_later: unknown.any(|at| at > last),
        }
    }
}

/// One test of `sinceChange` on one command.
pub(crate) struct Freshness<'f, 'a> {
    pub policy: &'f Policy,
    pub call: &'f ToolCall<'f, 'a>,
    pub host: &'f dyn Host,
    pub missing: &'f Missing,
    pub command: Option<usize>,
}

impl Freshness<'_, '_> {
    /// `root` is the folder that the rule's globs are relative to.
    pub fn inquiry(&self, root: Option<&str>) -> Inquiry {
        let globs = self.missing.changed_globs().unwrap_or_default().iter().cloned();
        let mut effects = self.policy.effects(self.call).list.clone();
        // A file tool's own write comes after the rule, and not before it.
        effects.retain(|effect| effect.command.is_some() && effect.kind.writes());
        Inquiry {
            tested: None,
            effects,
            cwd: self.call.cwd.into(),
            globs: globs.filter_map(|glob| Glob::try_from(glob).ok()).collect(),
            base: root.unwrap_or(self.call.cwd).to_owned(),
            home: self.policy.watches.home.clone(),
        }
    }

    /// Why the event is stale, if it is. `is_recorded` says that an earlier call has led to it.
    pub fn why_stale(&self, changes: &Changes, is_recorded: bool) -> Option<Note> {
        let changed = self.note_on_changed_files(changes);
        let beside = changes.writes.get(&None).map(|file| {
            Note::new(format!("A call that runs beside this one changes {file}.")).advising(ONE_AFTER_THE_OTHER)
        });
        let (Some(walk), Some(command)) = (self.call.walk(), self.command) else { return changed.or(beside) };

        let Self { policy, missing, call, host, .. } = *self;
        let from = walk.commands[command].standing();
        let producers = |event, on_success| policy.observers.producers(event, on_success, from, call, host);
        let none = || vec![false; walk.commands.len()];
        let proving = if missing.not_in.is_none() { producers(&missing.event, true) } else { none() };
        let spoiling = missing.since.as_ref().map_or_else(none, |since| producers(since, false));
        let writing = self.writers(changes, from);
        let start = if is_recorded && changed.is_none() { Some(BEFORE) } else { None };
        let marks = marks(walk, start, |at, ok| ok && proving[at], |at, _| spoiling[at] || writing[at]);
        let mark = marks[walk.commands[command].after as usize];
        if mark.proof.is_some() {
            return beside;
        }

        let writer = mark.spoiler.map(|at| at as usize).filter(|&at| writing[at]);
        let by_writer = writer.map(|at| self.note_on_writer(walk, at, changes));
        let is_in_call = proving[..command].contains(&true);
        let why = if is_in_call { by_writer.or(changed) } else { changed.or(by_writer) };
        Some(why.unwrap_or_else(|| Note::new(format!("Files may change after {}.", quoted(&missing.event)))))
    }

    /// For each command, whether it may change the files without being part of the event's own run.
    fn writers(&self, changes: &Changes, from: Standing) -> Vec<bool> {
        let parts = parts_of_runs(self.policy, &self.missing.event, from, self.call, self.host);
        let unknown = &self.policy.effects(self.call).unknown;
        let may_write = |at: usize| changes.writes.contains_key(&Some(at)) || unknown.binary_search(&at).is_ok();
        (0..parts.len()).map(|at| !parts[at] && may_write(at)).collect()
    }

    fn note_on_changed_files(&self, changes: &Changes) -> Option<Note> {
        let event = quoted(&self.missing.event);
        match &changes.since {
            Ok(files) if files.is_empty() => None,
            Ok(files) => Some(Note::listing(&format!("These files have changed since {event}"), files, files.len())),
            Err(reason) => Some(Note::new(format!("Which files the last {event} saw is not known: {reason}."))),
        }
    }

    fn note_on_writer(&self, walk: &Walk, at: usize, changes: &Changes) -> Note {
        let event = quoted(&self.missing.event);
        let text = quoted(&walk.commands[at].text(&walk.holes));
        match changes.writes.get(&Some(at)) {
            Some(file) => Note::new(format!("{text} changes {file} first, and {event} has to come after that.")),
            None => Note::new(format!("{text} runs first and may change files."))
                .advising(format!("Run it in a call of its own, or before {event}.")),
        }
    }
}
