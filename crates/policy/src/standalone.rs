//! A config for rules that come with no config around them, as those of a `RuleSet` do.

use crate::packs::PACKS;
use crate::shape::{self, Part, PatternSyntax, Severity, Surroundings};
use serde_json::{Map, Value, json};

/// These mean something only to a config's loader and type checker.
const LOADER_FIELDS: [&str; 4] = ["examples", "locked", "observer", "writes"];

/// Gives the `rules` and `packRules` of a config, or the first fault. A slip that a config only warns of is an error
/// here, since there is nowhere to show a warning.
pub fn standalone_config(
    mut rules: Vec<Value>,
    packs: &Value,
    syntax: PatternSyntax,
) -> Result<Map<String, Value>, String> {
    let first_fault = |part, value: &Value| {
        let faults = shape::check(part, &value, &Surroundings::default(), syntax);
        let fault =
            faults.into_iter().find(|fault| fault.severity != Severity::Idle || !fault.field.starts_with("when"))?;
        Some(format!("{} {}", if fault.field.is_empty() { "it" } else { &fault.field }, fault.text))
    };
    for (index, rule) in rules.iter_mut().enumerate() {
        if let Some(fields) = rule.as_object_mut() {
            fields.retain(|key, _| !LOADER_FIELDS.contains(&key.as_str()));
        }
        if let Some(fault) = first_fault(Part::StandaloneRule, rule) {
            let name = if rule["name"].is_string() { rule["name"].to_string() } else { index.to_string() };
            return Err(format!("rule {name}: {fault}"));
        }
    }
    if packs.is_object() {
        return Err(r#"packs must be "all", "none" or a list of packs"#.to_owned());
    }
    first_fault(Part::Config, &json!({ "packs": packs })).map_or(Ok(()), Err)?;
    let is_named = |name: &str| packs.as_array().is_some_and(|names| names.iter().any(|one| one == name));
    let chosen = PACKS.iter().filter(|pack| packs == "all" || is_named(pack.name)).flat_map(|pack| pack.rules);
    let kept = chosen.filter(|packed| rules.iter().all(|rule| rule["name"] != packed.name));
    let references: Vec<_> = kept.map(|packed| json!({ "builtIn": packed.name })).collect();
    rules.extend(references);
    Ok(Map::from_iter([("rules".to_owned(), rules.into())]))
}
