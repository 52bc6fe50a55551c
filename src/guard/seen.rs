//! A command as users' functions and trackers see it. It crosses as JSON, which is faster than building objects.

use super::words::{Described, Words};
use serde::Serialize;
use std::borrow::Cow;
use steering_shell::{Command, Holes};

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
        }
    }
}
