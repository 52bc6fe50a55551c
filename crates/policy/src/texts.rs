//! Tests on the texts that a command is given, which may be unknown: an option's value, a variable, its input.

use crate::call::ShellCall;
use crate::pattern::{Host, Pattern};
use steering_effects::{Input, Inputs};
use steering_programs::{HOLE, Programs, Realm};
use steering_shell::{Arg, Arguments, Variable, resolve_path};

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

/// An option that no spec lists has its value in one of the other readings.
fn values_of<'a>(arguments: &Arguments<'_, 'a>, name: &str) -> impl Iterator<Item = Arg<'a>> {
    let readings = [arguments].into_iter().chain(arguments.other_readings());
    let given = readings.flat_map(|reading| &reading.flags).filter(move |flag| flag.sets(name) == Some(true));
    given.filter_map(|flag| flag.value)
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
        if self.matches(text) {
            return Some(true);
        }
        let is_anchored = self.patterns.iter().all(|pattern| pattern.source.starts_with('^'));
        let is_settled = !text.contains(HOLE) || (!text.starts_with(HOLE) && is_anchored);
        if is_settled { Some(false) } else { None }
    }

    pub fn option(&self, arguments: &Arguments, name: &str) -> Outcome {
        any_of(values_of(arguments, name).map(|value| self.value(value.text)))
    }

    /// The same, for the value as an absolute path.
    pub fn option_path(&self, arguments: &Arguments, name: &str) -> Outcome {
        let cwd = self.shell.walk.commands[self.command].cwd;
        let outcome = |value: Arg| {
            let path = resolve_path(cwd, value.text).filter(|_| value.is_known())?;
            Some(self.matches(&path))
        };
        any_of(values_of(arguments, name).map(outcome))
    }

    /// `inherited` is asked for a variable that the call leaves as it found it.
    pub fn variable(&self, name: &str, inherited: impl Fn() -> Option<String>) -> Outcome {
        let walk = self.shell.walk;
        let command = &walk.commands[self.command];
        let mut outcomes = walk.environment(command, name).into_iter().map(|variable| match variable {
            Variable::Text(text) => Some(self.matches(text)),
            Variable::Unknown => None,
            Variable::Inherited if command.realm == Realm::Local => {
                Some(inherited().is_some_and(|text| self.matches(&text)))
            }
            Variable::Inherited | Variable::Unset => Some(false),
        });
        let first = outcomes.next()?;
        // Where paths through the script disagree, it is not known which is taken.
        if outcomes.all(|other| other == first) { first } else { None }
    }

    pub fn input(&self) -> Outcome {
        let ShellCall { walk, files, .. } = self.shell;
        let inputs = Inputs { walk, files, programs: self.programs, command: self.command };
        any_of(inputs.standard().iter().map(|input| match input {
            Input::Text(text) => Some(self.matches(text)),
            Input::Unknown | Input::TooLarge => None,
        }))
    }
}
