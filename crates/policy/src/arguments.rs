//! Tests on a command's program, subcommand, flags and operands.

use crate::call::ShellCall;
use crate::pattern::{Host, Pattern};
use serde::Deserialize;
use serde::de::{DeserializeOwned, Error};
use serde_json::Value;
use std::cell::OnceCell;
use steering_shell::{Arguments, Command, resolve_path};

pub(crate) struct OneOrMany<T>(pub Vec<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            many @ Value::Array(_) => Vec::deserialize(many),
            one => T::deserialize(one).map(|one| vec![one]),
        }
        .map(Self)
        .map_err(D::Error::custom)
    }
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(crate) struct SubcommandPath(Vec<String>);

impl From<String> for SubcommandPath {
    fn from(path: String) -> Self {
        Self(path.split_whitespace().map(str::to_owned).collect())
    }
}

/// Every test that is given must pass, each on any one of its values.
#[derive(Default, Deserialize)]
pub(crate) struct Tests {
    subcommand: Option<OneOrMany<SubcommandPath>>,
    flag: Option<OneOrMany<String>>,
    operand: Option<OneOrMany<Pattern>>,
    wrapper: Option<OneOrMany<String>>,
    path: Option<OneOrMany<Pattern>>,
    background: Option<bool>,
    timeout: Option<bool>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a program's name, or an object with `program`")]
pub(crate) enum Form {
    Program(String),
    Tested {
        program: OneOrMany<String>,
        #[serde(flatten)]
        tests: Box<Tests>,
        #[serde(default)]
        and: Box<Tests>,
        #[serde(default)]
        except: Vec<Tests>,
    },
    /// A pack's form, which is parsed when a command first names one of its programs.
    #[serde(skip)]
    Packed(&'static PackedForm, OnceCell<Box<Form>>),
}

pub(crate) struct PackedForm {
    pub programs: &'static [&'static str],
    pub json: &'static str,
}

/// The command that is tested.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'s, 'a> {
    pub shell: ShellCall<'s, 'a>,
    pub command: &'s Command<'a>,
    pub host: &'s dyn Host,
}

/// The reading of the arguments that has a subcommand, and the number of words in that subcommand.
pub(crate) struct Reading<'r, 'p, 'a> {
    pub arguments: &'r Arguments<'p, 'a>,
    pub matched: usize,
}

fn any<T>(values: &Option<OneOrMany<T>>, passes: impl FnMut(&T) -> bool) -> bool {
    values.as_ref().is_none_or(|values| values.0.iter().any(passes))
}

impl Tests {
    /// `None` if no reading has the subcommand that is asked for.
    pub fn reading<'r, 'p, 'a>(&self, arguments: &'r Arguments<'p, 'a>) -> Option<Reading<'r, 'p, 'a>> {
        let Some(paths) = &self.subcommand else { return Some(Reading { arguments, matched: 0 }) };
        let with = |path: &SubcommandPath| {
            Some(Reading { arguments: arguments.with_subcommand(&path.0)?, matched: path.0.len() })
        };
        paths.0.iter().find_map(with)
    }

    /// `outer` is what a neighbouring test has matched.
    pub fn pass(&self, subject: Subject, outer: &Reading) -> bool {
        let Subject { shell, command, host } = subject;
        self.reading(outer.arguments).is_some_and(|Reading { arguments, matched }| {
            let operands = || arguments.operands(matched.max(outer.matched)).iter();
            let paths = || {
                operands()
                    .filter(|arg| arg.is_known() && !arg.text.is_empty())
                    .filter_map(|arg| resolve_path(command.cwd, arg.text))
            };
            any(&self.flag, |flag| arguments.has_flag(flag))
                && self.timeout.is_none_or(|wanted| shell.has_timeout == wanted)
                && self.background.is_none_or(|wanted| shell.walk.is_left_running(command) == wanted)
                && any(&self.wrapper, |wanted| command.wrappers().any(|wrapper| wrapper == wanted))
                && any(&self.operand, |pattern| operands().any(|operand| pattern.is_match(&operand.masked(), host)))
                && any(&self.path, |pattern| paths().any(|path| pattern.is_match(&path, host)))
        })
    }
}

impl Form {
    pub fn programs(&self) -> Vec<&str> {
        match self {
            Self::Program(program) => vec![program],
            Self::Tested { program, .. } => program.0.iter().map(String::as_str).collect(),
            Self::Packed(packed, _) => packed.programs.to_vec(),
        }
    }

    pub fn parsed(&self) -> &Self {
        let Self::Packed(packed, parsed) = self else { return self };
        parsed.get_or_init(|| serde_json::from_str(packed.json).expect("the packs' test parses every form"))
    }

    pub fn fits(&self, subject: Subject, arguments: &Arguments) -> bool {
        let Self::Tested { tests, and, except, .. } = self.parsed() else { return true };
        tests.reading(arguments).is_some_and(|reading| {
            let pass = |tests: &Tests| tests.pass(subject, &reading);
            pass(tests) && pass(and) && !except.iter().any(pass)
        })
    }
}
