//! What the config loader and the listings are told about the built-in packs.

use napi_derive::napi;
use steering_policy::packs::{BuiltInRule, PACKS, Pack, Protected};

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
    pub action: String,
}

/// Internal.
#[napi(object, object_from_js = false)]
pub struct PackRuleDetails {
    pub reason: &'static str,
    pub programs: Vec<&'static str>,
    /// JSON.
    pub examples: String,
}

/// Internal: the little that loading a config needs.
#[napi]
pub fn pack_catalog() -> Vec<PackEntry> {
    let rule = |&BuiltInRule { name, tool, access, does, action, .. }| PackRuleEntry {
        name,
        tool,
        access,
        does: (!does.is_empty()).then(|| does.to_vec()),
        action: serde_json::json!(action).as_str().unwrap_or_default().to_owned(),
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
    let rule = BuiltInRule::named(&name).map_err(super::json::invalid)?;
    let examples = rule.examples(&Protected::default()).map_err(super::json::invalid)?.to_string();
    let mut programs: Vec<_> = rule.programs().collect();
    programs.sort_unstable();
    programs.dedup();
    Ok(PackRuleDetails { reason: rule.reason, programs, examples })
}
