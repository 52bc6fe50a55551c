//! A rule as data. It has the shape that users write, with each function replaced by `{ "$call": id }`.

use crate::arguments::{Form, OneOrMany};
use crate::clause::Clause;
use crate::destroys::Destroys;
use crate::function::Function;
use crate::pattern::{Host, Pattern};
use crate::tool_path::ToolPath;
use serde::Deserialize;
use steering_effects::EffectKind;
use steering_project::glob::Glob;
use steering_world::survey::{Access, Conditions, Place, Watch};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Block,
    Ask,
    Warn,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a pattern")]
pub(crate) enum Check {
    Function(Function),
    Pattern(Pattern),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string")]
pub(crate) enum Reason {
    Function(Function),
    Text(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    pub name: String,
    #[serde(default = "user")]
    pub source: String,
    #[serde(default)]
    pub action: Action,
    pub(crate) tool: String,
    pub(crate) field: Option<String>,
    pub(crate) command: Option<OneOrMany<Form>>,
    pub(crate) destroys: Option<Destroys>,
    pub(crate) pattern: Option<Pattern>,
    pub(crate) requires: Option<Check>,
    pub(crate) unless: Option<Check>,
    #[serde(default)]
    pub(crate) when: Clause,
    #[serde(default)]
    pub(crate) exemptions: Vec<Clause>,
    pub(crate) reason: Reason,
    /// What a question tells the user in place of a reason that is written for the model.
    pub(crate) risk: Option<String>,
    pub(crate) on_fire: Option<Function>,
    pub(crate) no_override: Option<bool>,
    /// It looks into committed scripts too.
    #[serde(default)]
    pub(crate) in_scripts: bool,
    #[serde(default)]
    pub(crate) built_in: bool,
    #[serde(default)]
    access: Access,
    /// The policy takes these for its survey.
    #[serde(default)]
    paths: Vec<Glob>,
    #[serde(default)]
    pub(crate) does: Vec<EffectKind>,
    sweeping: Option<bool>,
    #[serde(default)]
    places: Vec<Place>,
    existing: Option<bool>,
    tracked: Option<bool>,
    on_branch: Option<OneOrMany<String>>,
    #[serde(default)]
    secret: bool,
    #[serde(default)]
    unsaved: bool,
    #[serde(default)]
    if_empty: bool,
    searches: Option<bool>,
    #[serde(default)]
    stashable: Vec<String>,
    /// The folder that relative paths are against, if not the session's.
    pub(crate) root: Option<String>,
}

fn user() -> String {
    "user".to_owned()
}

impl Check {
    /// `None` for a function, which is called later.
    fn pattern(check: &Option<Self>) -> Option<&Pattern> {
        if let Some(Self::Pattern(pattern)) = check { Some(pattern) } else { None }
    }

    fn on(check: &Option<Self>, text: &str, host: &dyn Host) -> Option<bool> {
        Self::pattern(check).map(|pattern| pattern.is_match(text, host))
    }
}

impl Rule {
    pub(crate) fn is_on_commands(&self) -> bool {
        self.tool == "bash"
    }

    pub(crate) fn is_of_pack(&self) -> bool {
        self.built_in && self.source != user()
    }

    pub(crate) fn is_on_files(&self) -> bool {
        self.tool == "file"
    }

    pub(crate) fn clauses(&self) -> impl Iterator<Item = &Clause> {
        self.exemptions.iter().chain([&self.when])
    }

    /// `index` is the rule's place in its policy.
    pub(crate) fn take_watch(&mut self, index: usize) -> Watch {
        Watch {
            rule: index,
            access: self.access,
            globs: self.paths.drain(..).collect(),
            conditions: Conditions {
                does: self.does.clone(),
                sweeping: self.sweeping,
                places: self.places.clone(),
                existing: self.existing,
                tracked: self.tracked,
                on_branch: self.on_branch.take().map(|names| names.0).unwrap_or_default(),
                secret: self.secret,
                unsaved: self.unsaved,
                if_empty: self.if_empty,
                stashable: self.stashable.clone(),
                skips_searches: self.searches == Some(false),
            },
            root: self.root.clone(),
            tests_each_path: self.requires.is_some()
                || self.unless.is_some()
                || self.clauses().any(Clause::has_function),
        }
    }

    pub(crate) fn admits(&self, text: &str, host: &dyn Host) -> bool {
        Check::on(&self.requires, text, host) != Some(false) && Check::on(&self.unless, text, host) != Some(true)
    }

    pub(crate) fn matches_path(&self, path: &ToolPath, cwd: &str, host: &dyn Host) -> bool {
        let spellings = path.spellings(self.root.as_deref().unwrap_or(cwd), cwd);
        self.pattern.as_ref().is_none_or(|pattern| spellings.fire(pattern, host))
            && Check::pattern(&self.requires).is_none_or(|pattern| spellings.fire(pattern, host))
            && !Check::pattern(&self.unless).is_some_and(|pattern| spellings.excuse(pattern, host))
    }

    pub(crate) fn is_overridable(&self) -> bool {
        self.no_override == Some(false)
    }
}
