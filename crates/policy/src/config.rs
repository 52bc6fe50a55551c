//! A config as data.

use crate::observers::Observer;
use crate::packs::Choice;
use crate::rule::{Action, Rule};
use serde::Deserialize;
use std::collections::BTreeMap;
use steering_programs::Descriptor;
use steering_project::kinds::Additions;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    #[serde(deserialize_with = "named_rules")]
    pub(crate) rules: Vec<Rule>,
    /// They are tried after all the others.
    pub(crate) pack_rules: Vec<Choice>,
    pub(crate) observers: Vec<Observer>,
    #[serde(deserialize_with = "crate::shape::without_notes")]
    pub(crate) cli_descriptors: BTreeMap<String, Descriptor>,
    /// `None` allows.
    pub(crate) on_opaque: Option<Action>,
    /// Each config's `files`.
    pub(crate) files: Vec<Additions>,
    /// The variables that every script may rely on.
    pub(crate) env: BTreeMap<String, String>,
}

/// Reads each rule by itself, so that an error can say which one is wrong.
fn named_rules<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<Rule>, D::Error> {
    let read = |(at, value): (usize, &serde_json::Value)| {
        let name = value["name"].as_str().map_or_else(|| at.to_string(), |name| format!("{name:?}"));
        Rule::deserialize(value).map_err(|error| serde::de::Error::custom(format_args!("rule {name}: {error}")))
    };
    Vec::<serde_json::Value>::deserialize(deserializer)?.iter().enumerate().map(read).collect()
}
