//! The part of a spec that says what a program does to files, and which paths it prints.

use crate::{Condition, GitSpec, Selectors, Words};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EffectKind {
    /// The content is used, but not shown.
    Read,
    /// The content goes to standard output.
    Print,
    /// The content goes to the network.
    Send,
    /// Only where nothing is yet.
    Create,
    Append,
    /// Changed in place.
    Edit,
    /// Changed in place by a formatter, so that it means the same.
    Reformat,
    /// Its mode, owner or times.
    Attributes,
    Overwrite,
    Delete,
    /// It leaves this path, but lives on.
    Move,
    /// git puts it back to what is committed.
    Discard,
    /// git records it, as `git add` and `git commit` do.
    Stage,
    /// A resource that is no file.
    Destroy,
}

impl EffectKind {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Print | Self::Send)
    }

    pub fn writes(self) -> bool {
        !self.reads() && self != Self::Stage
    }

    /// It takes a path away, and so acts on a link itself and not on what the link points to.
    pub fn removes(self) -> bool {
        matches!(self, Self::Delete | Self::Move)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// The format of a file whose content names the paths that are touched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ListFormat {
    Lines,
    Patch,
    Tar,
    Zip,
}

/// An entry of `effects`, or of `lists`. `docs/programs.md` explains each field.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct EffectSpec {
    /// An entry of `lists` has none.
    pub does: Option<EffectKind>,
    pub quiet: Condition,
    pub maybe: bool,
    /// Only the lines that match a pattern are printed.
    pub search: bool,
    pub resource: Option<String>,
    pub when: Option<Condition>,
    pub unless: Condition,

    pub on: Selectors,
    pub default: Option<String>,
    pub default_when: Option<Condition>,
    pub after: Option<String>,
    pub prefix: Option<String>,
    pub before: Option<String>,
    pub add_suffix: Option<String>,
    pub strip_suffix: Words,
    pub base_name: bool,
    pub within: Selectors,
    pub remote: bool,
    pub globs: bool,

    pub recursive: Condition,
    pub skip_hidden: Condition,
    pub skip_ignored: Condition,
    pub include: Selectors,
    pub exclude: Selectors,
    pub extensions: Selectors,
    pub types: Selectors,
    pub except_types: Selectors,
    pub depth: Selectors,

    pub from: Option<Selectors>,
    pub onto: Condition,
    pub slash_is_contents: bool,
    pub mirrors: Condition,

    pub listed: Option<ListFormat>,
    pub strip: Selectors,
    pub git: Option<GitSpec>,

    /// For `lists`: a folder gives the names in it, as with `ls`.
    pub names: Condition,
    /// For `lists`: letters for the kinds of entry that are printed, as `find -type` has them.
    pub kinds: Selectors,
    /// For `lists`: only what matches is printed.
    pub matching: Option<MatchSpec>,
}

impl EffectSpec {
    /// Whether its files are plain operands, so that with none the program reads its input in their place.
    pub fn takes_input(&self) -> bool {
        self.on.has_operands() && self.git.is_none() && self.prefix.is_none()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Searched {
    /// The line that would be printed.
    #[default]
    Line,
    /// Its last part.
    Name,
    /// The file that it names.
    Content,
}

/// A search pattern among a program's arguments. It is an extended regular expression unless a condition says otherwise.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct MatchSpec {
    pub pattern: Selectors,
    #[serde(rename = "in")]
    pub searched: Searched,
    pub basic: Condition,
    pub fixed: Condition,
    pub glob: Condition,
    pub ignores_case: Condition,
    pub whole_line: Condition,
    pub whole_word: Condition,
    pub inverted: Condition,
    /// Options are given that make the outcome unknown.
    pub undecided: Condition,
}
