//! A command as users' functions and trackers see it. It crosses as JSON, which is faster than building objects.

use super::json::invalid;
use super::offsets::Checkpoints;
use super::words::{Described, Words};
use napi::Result;
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use steering_guard::Subject;
use steering_policy::{Candidate, Fields, Host};
use steering_shell::{Arg, Arguments, Command, Holes, Limit};

/// Each context holds every variable, so thousands of commands and of variables would take quadratic time.
const MAX_DESCRIBED_VARIABLES: usize = 500_000;

/// Describes the candidates of one call.
#[derive(Default)]
pub struct Describer {
    /// By the part of the call.
    offsets: BTreeMap<usize, Checkpoints>,
    described_variables: usize,
}

impl Describer {
    pub fn describe(&mut self, subject: &Subject, host: &dyn Host) -> Result<String> {
        let part = &subject.analysis.parts[subject.part];
        let mut evaluation = subject.evaluation.borrow_mut();
        let Candidate { text, command, .. } = &evaluation.candidates()[subject.candidate];
        let text = text.clone();
        let index = *command;
        part.with_call(&Fields::new(), |call| {
            let (Some(walk), Some(index)) = (call.walk(), index) else {
                return serde_json::to_string(&[text]).map_err(invalid);
            };
            let command = &walk.commands[index];
            let words = Words::new(&walk.holes, self.offsets.entry(subject.part).or_default().of(walk.source));
            let mut seen = Seen::new(command, &walk.holes, words, false);
            seen.variables = command.variables(&walk.names);
            self.described_variables += seen.variables.len();
            if self.described_variables > MAX_DESCRIBED_VARIABLES {
                return Err(invalid(Limit::Work));
            }
            seen.parsed = Some(Parsed::new(&part.policy().arguments_of(command), &walk.holes));
            seen.events = evaluation.speculated_events(part.policy(), call, host, command);
            serde_json::to_string(&(text, seen)).map_err(invalid)
        })
    }
}

#[derive(Serialize)]
pub struct Seen<'s> {
    program: Cow<'s, str>,
    text: String,
    args: Vec<Described>,
    assignments: Vec<Described>,
    cwd: Option<&'s str>,
    trackers: Option<u32>,
    pub variables: Vec<(&'s str, Option<&'s str>)>,
    events: Vec<(String, i64)>,
    parsed: Option<Parsed>,
}

/// The arguments as the program reads them.
#[derive(Serialize)]
struct Parsed {
    subcommand: Option<String>,
    options: BTreeMap<String, Vec<String>>,
    operands: Vec<String>,
}

impl Parsed {
    fn new(arguments: &Arguments, holes: &Holes) -> Self {
        let shown = |arg: &Arg| holes.show(arg.text).into_owned();
        let mut options = BTreeMap::<_, Vec<_>>::new();
        for flag in &arguments.flags {
            for spelling in flag.spellings() {
                match flag.sets(&spelling) {
                    Some(false) => drop(options.remove(&spelling)),
                    _ => options.entry(spelling).or_default().extend(flag.value.iter().map(shown)),
                }
            }
        }
        let subcommand = arguments.subcommands.iter().filter_map(|names| names.first().cloned());
        let mut words: Vec<_> = subcommand.collect();
        let (before, after) = arguments.around_separator();
        words.extend(before.iter().chain(after.unwrap_or_default()).map(shown));
        // As in a form, only the first word is set apart, so that a spec which lists more changes nothing here.
        let operands = words.split_off(words.len() - arguments.operands(0).len());
        Self { subcommand: words.pop(), options, operands }
    }
}

impl<'s> Seen<'s> {
    /// For `settled`, see [`Words::arguments`].
    pub fn new<'a: 's>(command: &Command<'a>, holes: &Holes, words: Words, settled: bool) -> Self {
        Self {
            program: holes.show(command.program),
            text: command.text(holes),
            args: words.arguments(command, settled),
            assignments: words.assignments(command),
            cwd: command.cwd,
            trackers: command.trackers,
            variables: Vec::new(),
            events: Vec::new(),
            parsed: None,
        }
    }
}
