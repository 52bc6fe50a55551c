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
            _ => self == Self::Any || code.is_some_and(|code| self.accepts_outcome(code == 0, None)),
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
        let by_command = call.walk().zip(self.input_matches.get("command"));
        let fits = |(name, pattern): (&String, &Pattern)| {
            (by_command.is_some() && name == "command")
                || call.field(name).is_some_and(|text| pattern.is_match(text, host))
        };
        if self.tool_name.as_ref().is_some_and(|name| name != call.tool) || !self.input_matches.iter().all(fits) {
            return Fit::None;
        }
        let sees =
            |command: &Command| self.in_scripts || from != Standing::Call || command.standing() == Standing::Call;
        by_command.map_or(Fit::Whole, |(walk, pattern)| fit_commands(walk, pattern, sees, host))
    }

    /// Where in the call the watched thing happened, or `None` if it is not shown to have. With `in_doubt`, it is
    /// enough that it may have. A negative code is a call that was cut off.
    fn position(&self, call: &ToolCall, code: Option<i64>, in_doubt: bool, host: &dyn Host) -> Option<i64> {
        let whole = self.exit_code.accepts(code).then_some(i64::MAX);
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
            Some(Mark { detached: true, .. }) => Some(i64::MAX),
            Some(mark) => mark.proof.or(mark.spoiler.map(i64::from)),
            // The call ended in a way that the script does not explain, so only a lone command is sure to be the cause.
            None if in_doubt => Some(i64::MAX),
            None => whole.filter(|_| {
                watched[0] && walk.commands.iter().filter(|command| command.standing() == Standing::Call).count() == 1
            }),
        }
    }
}

fn fit_commands(walk: &Walk, pattern: &Pattern, sees: impl Fn(&Command) -> bool, host: &dyn Host) -> Fit {
    let is_match = |text: &str| !text.is_empty() && pattern.is_match(text, host);
    let mut watched: Vec<_> = (walk.commands.iter())
        .map(|command| {
            sees(command)
                && (is_match(&command.text(&walk.holes))
                    || command.written_text(&walk.holes).is_some_and(|text| is_match(&text)))
        })
        .collect();
    // The text of `sh -c 'a; b'` holds that of `a`, but its status is not a's. Nor does `true || a` say anything of `a`.
    let names_unreached = walk.unreached().iter().any(|text| is_match(text));
    // Nor is that of `echo "$(a)"`, which comes after its substitution but starts before it.
    let mut latest_start = 0;
    for (command, watched) in walk.commands.iter().zip(&mut watched).filter(|(_, watched)| **watched) {
        *watched = command.position >= latest_start;
        latest_start = latest_start.max(command.position);
    }
    let mut next_watched = None;
    for (at, command) in walk.commands.iter().enumerate().rev().filter(|(at, _)| watched[*at]).collect::<Vec<_>>() {
        let inner = at + 1..command.inner_end as usize;
        let runs_own_text =
            walk.commands.get(at + 1).is_some_and(|first| !inner.is_empty() && first.standing() == command.standing());
        watched[at] = !(next_watched.is_some_and(|next| inner.contains(&next)) || (names_unreached && runs_own_text));
        next_watched = Some(at);
    }
    match next_watched {
        None if !names_unreached && pattern.is_match(walk.source, host) => Fit::Whole,
        None => Fit::None,
        Some(_) => Fit::Commands(watched),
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
        let satisfying_events = tests.iter().map(|test| test.event.clone()).collect();
        Self {
            all,
            satisfying_events,
            events_tied_to_files: tests
                .iter()
                .filter_map(|test| test.changed_globs().map(|_| test.event.clone()))
                .collect(),
            invalidating_events: tests.iter().filter_map(|test| test.since.clone()).collect(),
        }
    }

    fn writers<'p>(&'p self, event: &'p str) -> impl Iterator<Item = &'p Watch> {
        self.all
            .iter()
            .filter(move |observer| observer.writes.iter().any(|own| own == event))
            .map(|observer| &observer.watch)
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
                producers.iter_mut().zip(watched).for_each(|(produces, watched)| *produces |= watched);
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
            due.extend(observer.watch.position(call, code, in_doubt, host).map(|position| (position, index)));
        }
        due.sort_unstable();
        due.into_iter().map(|(_, index)| index).collect()
    }

    /// The events that rules wait for, whose commands a finished call ran without showing that they succeeded.
    pub fn unproved(&self, call: &ToolCall, code: Option<i64>, host: &dyn Host) -> Vec<(String, Unproved)> {
        let unproved = |event: &&str| {
            let last =
                self.producers(event, true, Standing::Call, call, host).iter().rposition(|produces| *produces)?;
            if self.writers(event).any(|watch| watch.position(call, code, false, host).is_some()) {
                return None;
            }
            let cause = if code? == 0 { Unproved::hidden_in(&call.walk()?.commands[last]) } else { Unproved::Failed };
            Some(((*event).to_owned(), cause))
        };
        let is_awaited = |event: &&&str| self.satisfying_events.iter().any(|own| own == **event);
        self.written_events().iter().filter(is_awaited).filter_map(unproved).collect()
    }

    /// Without such an observer, no script need be read when a call has ended.
    pub fn look_into_scripts(&self) -> bool {
        self.all.iter().any(|observer| observer.watch.in_scripts)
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
