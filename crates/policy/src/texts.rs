//! Tests on the texts that a command is given, which may be unknown: an option's value, a variable, its input.

use crate::call::ShellCall;
use crate::pattern::{Host, Pattern};
use steering_effects::{Input, Inputs};
use steering_programs::{HOLE, Programs, Realm};
use steering_shell::{Arg, Arguments, Variable};

/// `None` is unknown.
pub(crate) type Outcome = Option<bool>;

/// True if one is, and otherwise unknown if one is.
fn any_of(outcomes: impl IntoIterator<Item = Outcome>) -> Outcome {
    let mut all = Some(false);
    for outcome in outcomes {
        match outcome {
            Some(true) => return outcome,
            Some(false) => {}
            None => all = None,
        }
    }
    all
}

/// False if one is, and otherwise unknown if one is.
pub(crate) fn all_of(outcomes: impl Iterator<Item = Outcome>) -> Outcome {
    any_of(outcomes.map(|outcome| outcome.map(|holds| !holds))).map(|fails| !fails)
}

/// One command's texts, and the patterns of which any may match.
pub(crate) struct Texts<'t, 'a> {
    pub shell: ShellCall<'t, 'a>,
    pub programs: &'t Programs,
    pub command: usize,
    pub patterns: &'t [Pattern],
    pub host: &'t dyn Host,
}

impl Texts<'_, '_> {
    fn matches(&self, text: &str) -> bool {
        let masked = Arg::new(text).masked();
        self.patterns.iter().any(|pattern| pattern.is_match(&masked, self.host))
    }

    /// `dev-$name` cannot match `/^prod/`, but `$name` may.
    fn value(&self, text: &str) -> Outcome {
        let is_anchored = || self.patterns.iter().all(|pattern| pattern.source.starts_with('^'));
        let is_settled = !text.contains(HOLE) || (!text.starts_with(HOLE) && is_anchored());
        Some(self.matches(text)).filter(|matches| *matches || is_settled)
    }

    pub fn option(&self, arguments: &Arguments, name: &str) -> Outcome {
        // An option that no spec lists has its value in one of the other readings.
        let readings = [arguments].into_iter().chain(arguments.other_readings());
        let given = readings.flat_map(|reading| &reading.flags).filter(|flag| flag.sets(name) == Some(true));
        any_of(given.filter_map(|flag| flag.value).map(|value| self.value(value.text)))
    }

    /// `inherited` is asked for a variable that the call leaves as it found it.
    pub fn variable(&self, name: &str, inherited: impl Fn() -> Option<String>) -> Outcome {
        let (walk, command) = (self.shell.walk, &self.shell.walk.commands[self.command]);
        let outcomes: Vec<_> = (walk.environment(command, name).into_iter())
            .map(|variable| match variable {
                Variable::Text(text) => Some(self.matches(text)),
                Variable::Unknown => None,
                Variable::Inherited if command.realm == Realm::Local => {
                    Some(inherited().is_some_and(|text| self.matches(&text)))
                }
                Variable::Inherited | Variable::Unset => Some(false),
            })
            .collect();
        // Where paths through the script disagree, it is not known which is taken.
        outcomes.first().copied().filter(|first| outcomes.iter().all(|other| other == first)).flatten()
    }

    pub fn input(&self) -> Outcome {
        let ShellCall { walk, files, .. } = self.shell;
        any_of(Inputs { walk, files, programs: self.programs, command: self.command }.standard().iter().map(|input| {
            match input {
                Input::Text(text) => Some(self.matches(text)),
                Input::Unknown | Input::TooLarge => None,
            }
        }))
    }
}
