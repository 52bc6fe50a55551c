//! Observers' watches: which commands they are about, and what a finished call proves to them.

use crate::call::ToolCall;
use crate::history::{Missing, Unproved};
use crate::pattern::{Host, Pattern};
use crate::proof::{Mark, marks};
use serde::Deserialize;
use std::collections::BTreeMap;
use steering_shell::{Command, Standing, Walk};

#[derive(Deserialize)]
pub(crate) struct Observer {
    #[serde(default)]
    pub watch: Watch,
    #[serde(default)]
    pub writes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Watch {
    tool_name: Option<String>,
    input_matches: BTreeMap<String, Pattern>,
    exit_code: ExitCode,
    /// It watches the commands inside scripts too.
    in_scripts: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ExitCode {
    #[default]
    Any,
    Success,
    Failure,
    #[serde(untagged)]
    Exactly(i64),
}

impl ExitCode {
    fn accepts(self, code: Option<i64>) -> bool {
        match self {
            Self::Exactly(wanted) => code == Some(wanted),
            Self::Any => true,
            Self::Success => code == Some(0),
            Self::Failure => code.is_some_and(|code| code != 0),
        }
    }

    /// For one command of a call that ended with `code`. Its own code is known only if it is zero or the call's.
    fn accepts_outcome(self, succeeded: bool, code: Option<i64>) -> bool {
        match self {
            Self::Any => true,
            Self::Success | Self::Exactly(0) => succeeded,
            Self::Failure => !succeeded,
            Self::Exactly(wanted) => !succeeded && code == Some(wanted),
        }
    }
}

/// The position of what happened at no one command, or may still be happening.
const AT_THE_END: i64 = i64::MAX;

/// How a call's input fits a watch.
enum Fit {
    None,
    Whole,
    /// For each command, whether it is one that the watch is about.
    Commands(Vec<bool>),
}

impl Watch {
    /// `from` is the standing of the command that asks. One inside a script knows what the script did before it.
    fn fit(&self, call: &ToolCall, from: Standing, host: &dyn Host) -> Fit {
        // As a rule on `bash` does, a watch on it covers every shell. One on another shell goes by the whole text.
        let walk = call.walk().filter(|_| self.tool_name.as_ref().is_none_or(|name| name == "bash"));
        if walk.is_none() && self.tool_name.as_ref().is_some_and(|name| name != call.tool) {
            return Fit::None;
        }
        let mut by_command = None;
        for (name, pattern) in &self.input_matches {
            if name == "command"
                && let Some(walk) = walk
            {
                by_command = Some((walk, pattern));
            } else if !call.field(name).is_some_and(|text| pattern.is_match(text, host)) {
                return Fit::None;
            }
        }
        let Some((walk, pattern)) = by_command else { return Fit::Whole };
        // The walk takes a call in PowerShell for a script that the agent has written.
        let own = if call.tool == "bash" { Standing::Call } else { Standing::Agent };
        let furthest = if self.in_scripts || from > own { Standing::Committed } else { own };
        fit_commands(walk, pattern, furthest, host)
    }

    /// Where in the call the watched thing happened, or `None` if it is not shown to have. With `in_doubt`, it is
    /// enough that it may have. A negative code is a call that was cut off.
    fn position(&self, call: &ToolCall, code: Option<i64>, in_doubt: bool, host: &dyn Host) -> Option<i64> {
        let whole = self.exit_code.accepts(code).then_some(AT_THE_END);
        let (walk, watched) = match (self.fit(call, Standing::Call, host), call.walk()) {
            (Fit::None, _) => return None,
            (Fit::Commands(watched), Some(walk)) => (walk, watched),
            _ => return whole,
        };
        if code.is_none() && !in_doubt && self.exit_code != ExitCode::Any {
            return None;
        }
        let happened = |at: usize, succeeded| watched[at] && self.exit_code.accepts_outcome(succeeded, code);
        let marks = marks(walk, None, |at, ok| !in_doubt && happened(at, ok), |at, ok| in_doubt && happened(at, ok));
        let ends = [
            walk.success.filter(|_| code.is_none_or(|code| code == 0)),
            walk.failure.filter(|_| code.is_none_or(|code| code > 0)),
        ];
        match ends.into_iter().flatten().map(|end| marks[end as usize]).reduce(Mark::join) {
            Some(Mark { detached: true, .. }) => Some(AT_THE_END),
            Some(mark) => mark.proof.or(mark.spoiler.map(i64::from)),
            // The call ended in a way that the script does not explain, so only a lone command is sure to be the cause.
            None if in_doubt => Some(AT_THE_END),
            None => {
                let own_commands = walk.commands.iter().filter(|command| command.standing() == Standing::Call);
                if watched[0] && own_commands.count() == 1 { whole } else { None }
            }
        }
    }
}

fn fit_commands(walk: &Walk, pattern: &Pattern, furthest: Standing, host: &dyn Host) -> Fit {
    let is_match = |text: &str| !text.is_empty() && pattern.is_match(text, host);
    let matches = |command: &Command| {
        is_match(&command.text(&walk.holes)) || command.written_text(&walk.holes).is_some_and(|text| is_match(&text))
    };
    let mut watched = vec![false; walk.commands.len()];
    // `echo "$(a)"` holds the text of `a`, but not its status. It comes after its substitution and starts before it.
    let mut latest_start = 0;
    for (at, command) in walk.commands.iter().enumerate() {
        if command.standing() <= furthest && command.position >= latest_start && matches(command) {
            watched[at] = true;
            latest_start = command.position;
        }
    }
    let names_unreached = walk.unreached().iter().any(|text| is_match(text));
    if !watched.contains(&true) {
        return if !names_unreached && pattern.is_match(walk.source, host) { Fit::Whole } else { Fit::None };
    }
    unwatch_wrappers(walk, names_unreached, &mut watched);
    Fit::Commands(watched)
}

/// `sh -c 'a; b'` holds the text of `a`, but not its status. Nor does `sh -c 'true || a'`, where `a` is not reached.
fn unwatch_wrappers(walk: &Walk, names_unreached: bool, watched: &mut [bool]) {
    let mut next_match = None;
    for (at, command) in walk.commands.iter().enumerate().rev() {
        if !watched[at] {
            continue;
        }
        let inner = at + 1..command.inner_end as usize;
        let runs_match = next_match.is_some_and(|next| inner.contains(&next));
        let runs_own_text = !inner.is_empty() && walk.commands[at + 1].standing() == command.standing();
        watched[at] = !(runs_match || (names_unreached && runs_own_text));
        next_match = Some(at);
    }
}

pub struct Observers {
    all: Vec<Observer>,
    /// The events that some rule asks for, and those that make such an event stale.
    satisfying_events: Vec<String>,
    invalidating_events: Vec<String>,
    /// Those that count only until the files change.
    pub events_tied_to_files: Vec<String>,
}

impl Observers {
    pub(crate) fn new(all: Vec<Observer>, tests: &[&Missing]) -> Self {
        let tied_to_files = tests.iter().filter(|test| test.changed_globs().is_some());
        Self {
            all,
            satisfying_events: tests.iter().map(|test| test.event.clone()).collect(),
            invalidating_events: tests.iter().filter_map(|test| test.since.clone()).collect(),
            events_tied_to_files: tied_to_files.map(|test| test.event.clone()).collect(),
        }
    }

    fn writers<'p>(&'p self, event: &'p str) -> impl Iterator<Item = &'p Watch> {
        let writers = self.all.iter().filter(move |observer| observer.writes.iter().any(|own| own == event));
        writers.map(|observer| &observer.watch)
    }

    /// For each command, whether it leads to `event`. With `on_success`, only if it does so by succeeding.
    pub(crate) fn producers(
        &self,
        event: &str,
        on_success: bool,
        from: Standing,
        call: &ToolCall,
        host: &dyn Host,
    ) -> Vec<bool> {
        let mut producers = vec![false; call.walk().map_or(0, |walk| walk.commands.len())];
        for watch in self.writers(event).filter(|watch| !on_success || watch.exit_code.accepts(Some(0))) {
            if let Fit::Commands(watched) = watch.fit(call, from, host) {
                for (produces, is_watched) in producers.iter_mut().zip(watched) {
                    *produces |= is_watched;
                }
            }
        }
        producers
    }

    /// The events that `call` may lead to, however it ends.
    pub fn possible_events(&self, call: &ToolCall, host: &dyn Host) -> Vec<String> {
        let fitting =
            self.all.iter().filter(|observer| !matches!(observer.watch.fit(call, Standing::Call, host), Fit::None));
        fitting.flat_map(|observer| observer.writes.clone()).collect()
    }

    /// The observers to run for a finished call, in the order of the commands that they watch.
    pub fn due(&self, call: &ToolCall, code: Option<i64>, host: &dyn Host) -> Vec<usize> {
        let mut due = Vec::new();
        for (index, observer) in self.all.iter().enumerate() {
            let writes_any = |events: &[String]| observer.writes.iter().any(|event| events.contains(event));
            // Doubt resolves towards blocking: an event that only invalidates needs no proof.
            let in_doubt = writes_any(&self.invalidating_events) && !writes_any(&self.satisfying_events);
            if let Some(position) = observer.watch.position(call, code, in_doubt, host) {
                due.push((position, index));
            }
        }
        due.sort_unstable();
        due.into_iter().map(|(_, index)| index).collect()
    }

    /// The events that rules wait for, whose commands a finished call ran without showing that they succeeded.
    pub fn unproved(&self, call: &ToolCall, code: Option<i64>, host: &dyn Host) -> Vec<(String, Unproved)> {
        let mut unproved = Vec::new();
        for event in self.written_events() {
            if self.satisfying_events.iter().any(|awaited| awaited == event)
                && let Some(cause) = self.why_unproved(event, call, code, host)
            {
                unproved.push((event.to_owned(), cause));
            }
        }
        unproved
    }

    fn why_unproved(&self, event: &str, call: &ToolCall, code: Option<i64>, host: &dyn Host) -> Option<Unproved> {
        let last = self.producers(event, true, Standing::Call, call, host).iter().rposition(|produces| *produces)?;
        if self.writers(event).any(|watch| watch.position(call, code, false, host).is_some()) {
            return None;
        }
        Some(if code? == 0 { Unproved::hidden_in(&call.walk()?.commands[last]) } else { Unproved::Failed })
    }

    pub fn watched_fields(&self) -> impl Iterator<Item = &str> {
        self.all.iter().flat_map(|observer| observer.watch.input_matches.keys()).map(String::as_str)
    }

    pub(crate) fn written_events(&self) -> Vec<&str> {
        let mut events: Vec<_> = self.all.iter().flat_map(|observer| &observer.writes).map(String::as_str).collect();
        events.sort_unstable();
        events.dedup();
        events
    }
}
