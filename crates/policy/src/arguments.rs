//! Tests on a command's program, subcommand, flags and operands.

use crate::Host;
use crate::pattern::Pattern;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Error};
use serde_json::Value;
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
}

fn any<T>(values: &Option<OneOrMany<T>>, passes: impl FnMut(&T) -> bool) -> bool {
    values.as_ref().is_none_or(|values| values.0.iter().any(passes))
}

impl Tests {
    pub fn patterns(&self) -> Vec<&Pattern> {
        self.operand.iter().chain(&self.path).flat_map(|patterns| &patterns.0).collect()
    }

    /// The number of words in the subcommand that matches, and zero if none is asked for.
    pub fn subcommand_length(&self, arguments: &Arguments) -> Option<usize> {
        let Some(paths) = &self.subcommand else { return Some(0) };
        paths.0.iter().find(|path| arguments.has_subcommand(&path.0)).map(|path| path.0.len())
    }

    /// `matched` is the length of a subcommand that a neighbouring test has matched.
    pub fn pass(&self, command: &Command, arguments: &Arguments, matched: usize, host: &dyn Host) -> bool {
        self.subcommand_length(arguments).is_some_and(|length| {
            let operands = || arguments.operands(length.max(matched)).iter();
            let paths = || {
                operands()
                    .filter(|arg| arg.is_known() && !arg.text.is_empty())
                    .filter_map(|arg| resolve_path(command.cwd, arg.text))
            };
            any(&self.flag, |flag| arguments.has_flag(flag))
                && any(&self.wrapper, |wanted| command.wrappers().any(|wrapper| wrapper == wanted))
                && any(&self.operand, |pattern| operands().any(|operand| pattern.is_match(&operand.masked(), host)))
                && any(&self.path, |pattern| paths().any(|path| pattern.is_match(&path, host)))
        })
    }
}

impl Form {
    pub fn programs(&self) -> &[String] {
        match self {
            Self::Program(program) => std::slice::from_ref(program),
            Self::Tested { program, .. } => &program.0,
        }
    }

    pub fn patterns(&self) -> Vec<&Pattern> {
        let Self::Tested { tests, and, except, .. } = self else { return Vec::new() };
        [&**tests, and].into_iter().chain(except).flat_map(Tests::patterns).collect()
    }

    pub fn fits(&self, command: &Command, arguments: &Arguments, host: &dyn Host) -> bool {
        let Self::Tested { tests, and, except, .. } = self else { return true };
        tests.subcommand_length(arguments).is_some_and(|matched| {
            let pass = |tests: &Tests| tests.pass(command, arguments, matched, host);
            pass(tests) && pass(and) && !except.iter().any(pass)
        })
    }
}
