//! The built-in packs: rules in the vocabulary that users get, which `build.rs` makes from `packs/*.toml`.

#[cfg(test)]
mod tests;

use crate::arguments::{Form, OneOrMany, PackedForm};
use crate::clause::Clause;
use crate::rule::{Action, Rule};
use serde::Deserialize;
use serde::de::Error;
use std::cell::OnceCell;

pub struct Pack {
    pub name: &'static str,
    pub summary: &'static str,
    /// A list of packs leaves it on without naming it.
    pub is_basic: bool,
    pub rules: &'static [PackRule],
}

pub struct PackRule {
    pub name: &'static str,
    pub tool: &'static str,
    pub access: Option<&'static str>,
    pub does: &'static [&'static str],
    pub action: &'static str,
    pub reason: &'static str,
    /// JSON.
    pub examples: &'static str,
    /// JSON, without `command` and `examples`.
    fields: &'static str,
    forms: &'static [PackedForm],
}

pub static PACKS: &[Pack] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));

/// A pack's rule that is on, and what the config has changed in it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Choice {
    name: String,
    action: Option<Action>,
    no_override: Option<bool>,
    #[serde(default)]
    exemptions: Vec<Clause>,
    root: Option<String>,
}

impl PackRule {
    pub fn programs(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.forms.iter().flat_map(|form| form.programs).copied()
    }
}

impl Choice {
    pub fn into_rule(self) -> Result<Rule, serde_json::Error> {
        let packed = PACKS.iter().flat_map(|pack| pack.rules).find(|rule| rule.name == self.name);
        let packed = packed.ok_or_else(|| Error::custom(format_args!("no pack has the rule {:?}", self.name)))?;
        let mut rule: Rule = serde_json::from_str(packed.fields)?;
        let forms = packed.forms.iter().map(|packed| Form::Packed(packed, OnceCell::new()));
        rule.command = (!packed.forms.is_empty()).then(|| OneOrMany(forms.collect()));
        rule.action = self.action.unwrap_or(rule.action);
        rule.no_override = rule.no_override.or(self.no_override);
        rule.exemptions.extend(self.exemptions);
        rule.root = self.root;
        rule.built_in = true;
        Ok(rule)
    }
}
