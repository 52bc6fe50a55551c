//! A config as data. It has the shape that users write, with each function replaced by `{ "$call": id }`.

use crate::arguments::{Form, OneOrMany};
use crate::clause::Clause;
use crate::files::Paths;
use crate::observers::Observer;
use crate::pattern::Pattern;
use serde::Deserialize;
use std::collections::BTreeMap;
use steering_shell::Descriptor;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    #[serde(deserialize_with = "named_rules")]
    pub(crate) rules: Vec<Rule>,
    pub(crate) observers: Vec<Observer>,
    pub(crate) cli_descriptors: BTreeMap<String, Descriptor>,
    /// `None` allows.
    pub(crate) on_opaque: Option<Action>,
    /// The variables that every script may rely on.
    pub(crate) env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    #[default]
    Block,
    Ask,
    Warn,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Access {
    Read,
    Write,
    #[default]
    Any,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Function {
    #[serde(rename = "$call")]
    pub id: u32,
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
    pub(crate) pattern: Option<Pattern>,
    pub(crate) requires: Option<Check>,
    pub(crate) unless: Option<Check>,
    #[serde(default)]
    pub(crate) when: Clause,
    #[serde(default)]
    pub(crate) exemptions: Vec<Clause>,
    pub(crate) reason: Reason,
    pub(crate) on_fire: Option<Function>,
    pub(crate) no_override: Option<bool>,
    #[serde(default)]
    pub(crate) access: Access,
    pub(crate) paths: Option<Paths>,
    /// The folder that relative paths are against, if not the session's.
    pub(crate) root: Option<String>,
}

fn user() -> String {
    "user".to_owned()
}

/// Reads each rule by itself, so that an error can say which one is wrong.
fn named_rules<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Rule>, D::Error> {
    let read = |(at, value): (usize, &serde_json::Value)| {
        let name = value["name"].as_str().map_or_else(|| at.to_string(), |name| format!("{name:?}"));
        Rule::deserialize(value).map_err(|error| serde::de::Error::custom(format_args!("rule {name}: {error}")))
    };
    Vec::<serde_json::Value>::deserialize(deserializer)?.iter().enumerate().map(read).collect()
}
