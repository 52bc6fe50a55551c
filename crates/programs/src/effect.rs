//! The part of a spec that says what a program does to files, and which paths it prints.

use crate::written_effect::Written;
use crate::{Argument, Arguments, Condition, GitSpec, Selected, Selectors};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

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

/// An entry of `effects`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct EffectSpec {
    pub kind: EffectKind,
    pub applies: Applies,
    /// When it only reads what it would print.
    pub quiet: Condition,
    pub maybe: bool,
    /// Only the lines that match a pattern are printed.
    pub search: bool,
    pub on: Choice,
    pub target: TargetSpec,
}

/// What the chosen arguments stand for.
#[derive(Clone, Debug)]
pub enum TargetSpec {
    Files(Box<FilesSpec>),
    /// git's operands.
    Git(GitSpec),
    /// The names of things of this `kind`, in the database or environment that `within` gives.
    Resource {
        kind: String,
        within: Selectors,
    },
}

#[derive(Clone, Debug, Default)]
pub struct FilesSpec {
    pub path: PathSpec,
    /// The folder that the paths are relative to.
    pub within: Selectors,
    /// `host:path` is on another machine.
    pub remote: bool,
    pub recursive: Condition,
    pub filter: FilterSpec,
    pub reach: ReachSpec,
}

/// What is touched, given a path.
#[derive(Clone, Debug, Default)]
pub enum ReachSpec {
    #[default]
    Paths,
    /// The paths on the lines of that file.
    Lines,
    /// The paths that the patch or the archive there names, less `strip` leading folders.
    Members { format: ListFormat, strip: Selectors },
    /// The places at or in it where a copy lands.
    Copy(CopySpec),
}

#[derive(Clone, Debug)]
pub struct CopySpec {
    pub from: Selectors,
    /// When the copy never lands inside its destination.
    pub onto: Condition,
    /// When it removes what the source lacks.
    pub mirrors: Condition,
    pub slash_is_contents: bool,
}

/// What narrows a walk through a folder.
#[derive(Clone, Debug, Default)]
pub struct FilterSpec {
    pub include: Selectors,
    pub exclude: Selectors,
    pub ignore_files: Selectors,
    pub extensions: Selectors,
    pub types: Selectors,
    pub except_types: Selectors,
    pub depth: Selectors,
    pub skip_hidden: Condition,
    pub skip_ignored: Condition,
    pub enters_junctions: Condition,
}

/// An entry of `lists`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Written")]
pub struct ListSpec {
    pub applies: Applies,
    pub on: Choice,
    pub form: ListForm,
    /// Only what matches is printed.
    pub matching: Option<MatchSpec>,
}

/// What is printed for the chosen arguments.
#[derive(Clone, Debug)]
pub enum ListForm {
    Git(GitSpec),
    /// The lines of each file.
    Lines(PathSpec),
    /// With `names` the names in each folder, with `recursive` all that is below it, and otherwise the path itself.
    Entries {
        path: PathSpec,
        names: Condition,
        recursive: Condition,
        filter: Box<FilterSpec>,
        /// Letters for the kinds of entry, as `find -type` has them.
        kinds: Selectors,
    },
}

/// An entry's `when` and `unless`.
#[derive(Clone, Debug, Default)]
pub struct Applies {
    pub(crate) when: Option<Condition>,
    pub(crate) unless: Condition,
}

impl Applies {
    pub fn to<'a, A: Argument<'a>>(&self, arguments: &Arguments<'_, 'a, A>) -> bool {
        self.when.as_ref().is_none_or(|when| when.holds(arguments)) && !self.unless.holds(arguments)
    }
}

/// The arguments that an entry is about.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    pub selectors: Selectors,
    pub(crate) default: Option<String>,
    pub(crate) default_when: Option<Condition>,
}

impl Choice {
    /// What the selectors give, or else the default.
    pub fn among<'t, 'a: 't, A: Argument<'a>>(&'t self, arguments: &Arguments<'_, 'a, A>) -> Vec<Selected<'t>> {
        let mut selected = self.selectors.select(arguments);
        if selected.is_empty()
            && let Some(text) = &self.default
            && self.default_when.as_ref().is_none_or(|when| when.holds(arguments))
        {
            selected.push(Selected { text, glob: false });
        }
        selected
    }
}

/// How an argument gives a path.
#[derive(Clone, Debug, Default)]
pub struct PathSpec {
    pub(crate) prefix: Option<String>,
    pub(crate) after: Option<String>,
    pub(crate) before: Option<String>,
    pub(crate) base_name: bool,
    pub(crate) strip_suffix: Vec<String>,
    pub(crate) add_suffix: Option<String>,
    /// The program expands quoted globs itself.
    pub globs: bool,
}

impl PathSpec {
    /// `None` if the argument names no file.
    pub fn path_in<'t>(&self, mut text: &'t str) -> Option<Cow<'t, str>> {
        if let Some(prefix) = &self.prefix {
            text = text.strip_prefix(prefix.as_str())?;
        }
        if let Some(marker) = &self.after {
            text = text.split_once(marker.as_str())?.1;
        }
        if let Some(marker) = &self.before {
            text = text.split(marker.as_str()).next()?;
        }
        if self.base_name {
            let without_query = text.split(['?', '#']).next()?;
            text = without_query.trim_end_matches('/').rsplit('/').next()?;
        }
        if !self.strip_suffix.is_empty() {
            text = self.strip_suffix.iter().find_map(|suffix| text.strip_suffix(suffix.as_str()))?;
        }
        match (text, &self.add_suffix) {
            ("" | "-", _) => None,
            (_, Some(suffix)) => Some(format!("{text}{suffix}").into()),
            (_, None) => Some(text.into()),
        }
    }
}

impl EffectSpec {
    pub(crate) fn on_operands(kind: EffectKind) -> Self {
        Self {
            kind,
            applies: Applies::default(),
            quiet: Condition::default(),
            maybe: false,
            search: false,
            on: Choice { selectors: Selectors::operands(), ..Choice::default() },
            target: TargetSpec::Files(Box::default()),
        }
    }

    pub fn files(&self) -> Option<&FilesSpec> {
        if let TargetSpec::Files(files) = &self.target { Some(files) } else { None }
    }

    /// Whether its files are plain operands, so that with none the program reads its input in their place.
    pub fn takes_input(&self) -> bool {
        self.on.selectors.has_operands() && self.files().is_some_and(|files| files.path.prefix.is_none())
    }

    /// Whether it acts on the paths that a file names.
    pub(crate) fn takes_list(&self) -> bool {
        self.files().is_some_and(|files| matches!(files.reach, ReachSpec::Lines | ReachSpec::Members { .. }))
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
