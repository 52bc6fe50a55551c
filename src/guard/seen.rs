//! A command as users' functions and trackers see it. It crosses as JSON, which is faster than building objects.

use super::words::{Described, Words};
use serde::Serialize;
use std::borrow::Cow;
use std::collections::BTreeMap;
use steering_shell::{Arg, Arguments, Command, Holes};

#[derive(Serialize)]
pub struct Seen<'s> {
    program: Cow<'s, str>,
    text: String,
    args: Vec<Described>,
    assignments: Vec<Described>,
    cwd: Option<&'s str>,
    trackers: Option<u32>,
    pub variables: Vec<(&'s str, Option<&'s str>)>,
    pub events: Vec<(String, i64)>,
    pub parsed: Option<Parsed>,
}

/// The arguments as the program reads them.
#[derive(Serialize)]
pub struct Parsed {
    subcommand: Option<String>,
    options: BTreeMap<String, Vec<String>>,
    operands: Vec<String>,
}

impl Parsed {
    pub fn new(arguments: &Arguments, holes: &Holes) -> Self {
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
