//! What is known about programs: their options, the command they go on to run, and the files they touch.

mod arguments;
mod files;
mod find;
mod find_regex;
mod selection;
mod table;

pub use arguments::Arguments;
pub(crate) use arguments::{Scanner, Token};
pub use files::{FileUse, Filter, Reach};
pub(crate) use find::{Action, find_roots, split_exec};
pub use find::{Found, FoundKey};
pub use selection::{Entry, Kind, Selection};

use crate::walk::Arg;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;

#[derive(Clone, Debug, Default)]
pub struct Program {
    options: Vec<OptionSpec>,
    /// Each spelling of a subcommand, with its first spelling.
    subcommands: Vec<(Vec<String>, Program)>,
    traits: Traits,
    pub(crate) runs: Runs,
    files: Files,
    /// An option moves the program to another directory, as `git -C` does.
    pub(crate) changes_directory: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Traits {
    abbreviations: bool,
    single_dash: bool,
    /// Its options are not valid after a subcommand.
    scoped_options: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct OptionSpec {
    names: Vec<String>,
    takes: Takes,
    role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
    TwoValues,
}

/// What an option does to the command that is run or the files that are touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    None,
    Chdir,
    /// Nothing is run.
    Inert,
    /// The value is shell text to run.
    Script,
    /// The value is split into more arguments.
    Split,
    /// The operands are a command, and not shell text.
    Direct,
    /// The operands are shell text, and not a command.
    Joined,
    /// Runs a shell when there is no command.
    Shell,
    /// The same, in another user's home.
    Login,
    Detach,
    Wait,
    Unset,
    ClearEnvironment,
    Replace,
    Count,
    Lines,
    Delimiter,
    ReadsFile,
    /// As `curl -d @file` does.
    ReadsFileAfterAt,
    WritesFile,
    Recursive,
    InPlace,
    TargetDirectory,
    /// Stands in for the first operand, as `grep -e` does.
    Expression,
    ExpressionFile,
    Include,
    Exclude,
    ExcludeDirectory,
    /// A glob that includes, or excludes after `!`.
    Glob,
    Hidden,
    NoIgnore,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Runs {
    #[default]
    Nothing,
    Command(Wrapper),
    Shell {
        posix: bool,
    },
    Xargs,
    Find,
    Fd,
    /// One of its subcommands runs something.
    Subcommand,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Wrapper {
    /// Operands before the command, such as a duration.
    pub skip: usize,
    pub assignments: bool,
    /// The operands are joined and given to `sh`.
    pub joined: bool,
    /// The command is an npm package, which may carry `@version`.
    pub package: bool,
    /// Its exit status does not say that the command ran and how that went.
    pub own_status: bool,
    /// The command runs in directories that cannot be known.
    pub elsewhere: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Files {
    #[default]
    None,
    Read,
    Write,
    Remove,
    /// The first operand is a pattern or a script, and the rest are read.
    Filter,
    /// A filter that recurses by default, past neither hidden nor ignored files.
    Search,
    /// Only the first operand is a file.
    Source,
    Copy,
    Move,
    Link,
    Dd,
    Find,
}

/// A plugin's description of a program.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Descriptor {
    options: Vec<String>,
    abbreviations: Option<bool>,
    single_dash: Option<bool>,
    operands: Option<Files>,
    subcommands: BTreeMap<String, Descriptor>,
}

impl OptionSpec {
    /// Reads `-o|--output=`: spellings, then `=` for a value, `==` for two or `=?` for an attached one.
    fn parse(spec: &str, role: Role) -> Self {
        let (names, takes) = match (spec.strip_suffix("=?"), spec.strip_suffix('=')) {
            (Some(names), _) => (names, Takes::AttachedValue),
            (_, Some(names)) => {
                names.strip_suffix('=').map_or((names, Takes::Value), |names| (names, Takes::TwoValues))
            }
            _ => (spec, Takes::Nothing),
        };
        Self { names: names.split('|').map(str::to_owned).collect(), takes, role }
    }

    fn has_name(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }
}

impl Program {
    fn option(&self, name: &str) -> Option<&OptionSpec> {
        self.options.iter().find(|option| option.has_name(name))
    }

    fn subcommand(&self, name: &str) -> Option<(&[String], &Program)> {
        let found = self.subcommands.iter().find(|(names, _)| names.iter().any(|own| own == name));
        found.map(|(names, program)| (&names[..], program))
    }

    /// False where no arguments could name a file, so that they need not be read.
    pub fn touches_files(&self) -> bool {
        self.files != Files::None || !self.options.is_empty() || !self.subcommands.is_empty()
    }

    pub(crate) fn shares_options(&self) -> bool {
        !self.traits.scoped_options
    }

    /// Whether `args` lead to a subcommand that runs a command.
    pub(crate) fn runs_command<'a>(&self, args: &'a [Arg<'a>]) -> bool {
        let mut scanner = Scanner::new(self, args);
        while scanner.program.runs == Runs::Subcommand && !matches!(scanner.next(), None | Some(Token::Operand(_))) {}
        matches!(scanner.program.runs, Runs::Command(_))
    }

    fn extend(&mut self, descriptor: &Descriptor) {
        for spec in &descriptor.options {
            let mut option = OptionSpec::parse(spec, Role::None);
            option.role = option.names.iter().find_map(|name| self.option(name)).map_or(Role::None, |old| old.role);
            self.options.retain(|old| !old.names.iter().all(|name| option.has_name(name)));
            self.options.insert(0, option);
        }
        self.traits.abbreviations = descriptor.abbreviations.unwrap_or(self.traits.abbreviations);
        self.traits.single_dash = descriptor.single_dash.unwrap_or(self.traits.single_dash);
        self.files = descriptor.operands.unwrap_or(self.files);
        for (name, inner) in &descriptor.subcommands {
            let at = self.subcommands.iter().position(|(names, _)| names.contains(name)).unwrap_or_else(|| {
                self.subcommands.push((name.split('|').map(str::to_owned).collect(), Program::default()));
                self.subcommands.len() - 1
            });
            self.subcommands[at].1.extend(inner);
        }
    }
}

/// `git.exe` is git.
pub fn without_extension(program: &str) -> &str {
    program.strip_suffix(".exe").or_else(|| program.strip_suffix(".cmd")).unwrap_or(program)
}

static BUILT_IN: LazyLock<FxHashMap<&str, Program>> = LazyLock::new(table::build);
static UNKNOWN: LazyLock<Program> = LazyLock::new(Program::default);

/// The built-in table, with plugins' additions over it.
#[derive(Default)]
pub struct Programs {
    extended: FxHashMap<String, Program>,
}

impl Programs {
    pub fn new(descriptors: &BTreeMap<String, Descriptor>) -> Self {
        let extend = |(name, descriptor): (&String, &Descriptor)| {
            let mut program = BUILT_IN.get(name.as_str()).cloned().unwrap_or_default();
            program.extend(descriptor);
            (name.clone(), program)
        };
        Self { extended: descriptors.iter().map(extend).collect() }
    }

    pub fn get(&self, name: &str) -> &Program {
        let name = without_extension(name);
        self.extended.get(name).or_else(|| BUILT_IN.get(name)).unwrap_or_else(|| &UNKNOWN)
    }
}
