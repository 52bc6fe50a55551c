//! What the config loader and the listings are told about the built-in rules. ts/config/built-in.ts types the JSON.

use super::json::{self, invalid};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::json;
use steering_policy::layers;
use steering_policy::packs::{BuiltInRule, FIRST_CONFIG, PACKS};

/// Internal: every pack, and every built-in rule, as JSON.
#[napi(catch_unwind)]
pub fn built_in_catalog() -> String {
    json!({ "packs": PACKS, "rules": BuiltInRule::all().collect::<Vec<_>>() }).to_string()
}

/// Internal: a built-in rule as a user would write it, as JSON.
#[napi(catch_unwind)]
pub fn built_in_rule(name: String, #[napi(ts_arg_type = "object")] paths: Unknown) -> Result<String> {
    let rule = BuiltInRule::named(&name).map_err(invalid)?;
    Ok(rule.as_written(&json::read(paths)?).map_err(invalid)?.to_string())
}

/// Internal: what the locks refuse, and which built-in rules are in force, as JSON.
#[napi(catch_unwind)]
pub fn settle_layers(
    #[napi(ts_arg_type = "object[]")] outlines: Unknown,
    #[napi(ts_arg_type = "object")] host: Unknown,
) -> Result<String> {
    serde_json::to_string(&layers::settle(json::read(outlines)?, json::read(host)?)).map_err(invalid)
}

/// Internal: the config that `init` writes.
#[napi]
pub fn first_config() -> &'static str {
    FIRST_CONFIG
}
