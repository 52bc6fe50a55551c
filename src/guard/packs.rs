//! What the config loader and the listings are told about the built-in packs.

use napi_derive::napi;
use steering_policy::packs::{PACKS, Pack, PackRule};

/// Internal.
#[napi(object, object_from_js = false)]
pub struct PackEntry {
    pub name: &'static str,
    pub summary: &'static str,
    pub is_basic: bool,
    pub rules: Vec<PackRuleEntry>,
}

/// Internal.
#[napi(object, object_from_js = false)]
pub struct PackRuleEntry {
    pub name: &'static str,
    pub tool: &'static str,
    pub access: Option<&'static str>,
    pub does: Option<Vec<&'static str>>,
    #[napi(ts_type = "'block' | 'ask' | 'warn'")]
    pub action: &'static str,
}

/// Internal.
#[napi(object, object_from_js = false)]
pub struct PackRuleDetails {
    pub reason: &'static str,
    pub programs: Vec<&'static str>,
    /// JSON.
    pub examples: &'static str,
}

/// Internal: the little that loading a config needs.
#[napi]
pub fn pack_catalog() -> Vec<PackEntry> {
    let rule = |&PackRule { name, tool, access, does, action, .. }| PackRuleEntry {
        name,
        tool,
        access,
        does: (!does.is_empty()).then(|| does.to_vec()),
        action,
    };
    let pack = |&Pack { name, summary, is_basic, rules }| PackEntry {
        name,
        summary,
        is_basic,
        rules: rules.iter().map(rule).collect(),
    };
    PACKS.iter().map(pack).collect()
}

/// Internal.
#[napi]
pub fn pack_rule_details(name: String) -> napi::Result<PackRuleDetails> {
    let rule = PACKS.iter().flat_map(|pack| pack.rules).find(|rule| rule.name == name);
    let rule = rule.ok_or_else(|| super::json::invalid(format!("no pack has the rule {name:?}")))?;
    let mut programs: Vec<_> = rule.programs().collect();
    programs.sort_unstable();
    programs.dedup();
    Ok(PackRuleDetails { reason: rule.reason, programs, examples: rule.examples })
}
