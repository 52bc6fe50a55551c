//! A config as data, and the one step from its rules' options to rules.

use crate::clause::Clause;
use crate::layers::{DefaultPacks, HostDefaults, settle};
use crate::observers::Observer;
use crate::packs::{BuiltInRule, Protected};
use crate::rule::{Action, Rule};
use serde::Deserialize;
use serde::de::Error;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use steering_programs::Descriptor;
use steering_project::kinds::Additions;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// In the order in which they are tried. Each is a user's rule, or a [`Reference`] to a built-in one.
    pub(crate) rules: Vec<Value>,
    pub(crate) protected: Protected,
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

/// A built-in rule that is in force, and what the config has changed in it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reference {
    built_in: String,
    action: Option<Action>,
    no_override: Option<bool>,
    #[serde(default)]
    exemptions: Vec<Clause>,
    root: Option<String>,
}

impl Config {
    /// What a user with no config gets in the project at `root`: the default rules, self-protection and every pack.
    pub fn built_in(root: &str, protected: Protected, env: BTreeMap<String, String>) -> Self {
        let everything = HostDefaults { default_rules: true, self_protection: true, packs: DefaultPacks::All };
        let choice = settle(Vec::new(), everything).choice;
        let in_force = choice.rules.iter().chain(&choice.pack_rules);
        let rules = in_force.map(|one| json!({ "builtIn": one.rule.name, "root": root })).collect();
        Self { rules, protected, env, ..Self::default() }
    }

    /// An error says which rule is wrong.
    pub(crate) fn read_rules(&self) -> serde_json::Result<Vec<Rule>> {
        let mut rules = Vec::new();
        for options in &self.rules {
            let rule = match options.get("builtIn") {
                Some(_) => self.built_in_rule(Reference::deserialize(options)?),
                None => Rule::new(options).map_err(|error| Error::custom(format!("rule {}: {error}", options["name"]))),
            };
            rules.push(rule?);
        }
        Ok(rules)
    }

    fn built_in_rule(&self, reference: Reference) -> serde_json::Result<Rule> {
        let shipped = BuiltInRule::named(&reference.built_in).map_err(serde_json::Error::custom)?;
        let mut rule = shipped.to_rule(&self.protected)?;
        rule.action = reference.action.unwrap_or(rule.action);
        rule.no_override = rule.no_override.or(reference.no_override);
        rule.exemptions.extend(reference.exemptions);
        rule.root = reference.root;
        Ok(rule)
    }
}
