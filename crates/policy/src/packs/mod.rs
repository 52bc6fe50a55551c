//! The built-in rules: the packs, the default rules and self-protection. They are data in the vocabulary that users
//! get, which `build.rs` makes from `packs/` and `built-in/`.

mod protected;
#[cfg(test)]
mod tests;

pub use protected::{FIRST_CONFIG, Protected};

use crate::arguments::{Form, PackedForm};
use crate::rule::{Action, Matcher, Rule};
use serde::Serialize;
use serde_json::Value;
use std::cell::OnceCell;

#[derive(Serialize)]
pub struct Pack {
    pub name: &'static str,
    pub summary: &'static str,
    /// A list of packs leaves it on without naming it.
    #[serde(skip)]
    pub is_basic: bool,
    /// While it is on, secret values are masked in tools' results.
    #[serde(skip)]
    pub masks: bool,
    pub rules: &'static [BuiltInRule],
}

/// What can be known of a rule without parsing it. It serializes as the part that listings show.
#[derive(Serialize)]
pub struct BuiltInRule {
    pub name: &'static str,
    /// Its pack, or `user` for one that has none.
    pub source: &'static str,
    pub tool: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<&'static str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub does: &'static [&'static str],
    pub action: Action,
    pub reason: &'static str,
    #[serde(skip)]
    pub(crate) no_override: Option<bool>,
    #[serde(skip)]
    pub(crate) unsaved: bool,
    /// JSON, without `command` and `examples`.
    #[serde(skip)]
    fields: &'static str,
    #[serde(skip)]
    forms: &'static [PackedForm],
    /// JSON.
    #[serde(skip)]
    examples: &'static str,
}

pub static PACKS: &[Pack] = include!(concat!(env!("OUT_DIR"), "/packs.rs"));
pub static DEFAULT_RULES: &[BuiltInRule] = include!(concat!(env!("OUT_DIR"), "/defaults.rs"));
pub static SELF_PROTECTION: &[BuiltInRule] = include!(concat!(env!("OUT_DIR"), "/self_protection.rs"));

impl BuiltInRule {
    /// In the order in which they are tried.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        DEFAULT_RULES.iter().chain(SELF_PROTECTION).chain(PACKS.iter().flat_map(|pack| pack.rules))
    }

    pub fn named(name: &str) -> Result<&'static Self, String> {
        Self::all().find(|rule| rule.name == name).ok_or_else(|| format!("no built-in rule is called {name:?}"))
    }

    pub fn programs(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.forms.iter().flat_map(|form| form.programs).copied()
    }

    /// The whole rule, as a user would write it.
    pub fn as_written(&self, protected: &Protected) -> serde_json::Result<Value> {
        let mut rule: Value = serde_json::from_str(self.fields)?;
        rule["action"] = serde_json::to_value(self.action)?;
        rule["examples"] = serde_json::from_str(self.examples)?;
        if !self.forms.is_empty() {
            let forms = self.forms.iter().map(|form| serde_json::from_str::<Value>(form.json));
            rule["command"] = forms.collect::<Result<_, _>>()?;
        }
        protected.fill_in(&mut rule);
        Ok(rule)
    }

    /// The rule as it is shipped.
    pub(crate) fn to_rule(&self, protected: &Protected) -> serde_json::Result<Rule> {
        let mut options = serde_json::from_str(self.fields)?;
        protected.fill_in(&mut options);
        let mut rule = Rule::new(&options)?;
        if let Matcher::Commands(commands) = &mut rule.matcher {
            commands.forms = self.forms.iter().map(|packed| Form::Packed(packed, OnceCell::new())).collect();
        }
        rule.source = self.source.to_owned();
        rule.action = self.action;
        rule.built_in = true;
        Ok(rule)
    }
}
