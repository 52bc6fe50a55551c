//! A config for rules that come with no config around them, as those of a `RuleSet` do.

use crate::layers::{HostDefaults, Layer, settle};
use crate::shape::{self, Fault, Part, PatternSyntax, Severity, Surroundings};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// These mean something only to a config's loader and type checker.
const LOADER_FIELDS: [&str; 4] = ["examples", "locked", "observer", "writes"];

/// Gives a config's `rules`, or the first fault.
pub fn standalone_config(
    mut rules: Vec<Value>,
    packs: &Value,
    syntax: PatternSyntax,
) -> Result<Map<String, Value>, String> {
    for (index, rule) in rules.iter_mut().enumerate() {
        if let Some(fields) = rule.as_object_mut() {
            fields.retain(|key, _| !LOADER_FIELDS.contains(&key.as_str()));
        }
        if let Err(fault) = check(Part::StandaloneRule, rule, syntax) {
            let name = if rule["name"].is_string() { rule["name"].to_string() } else { index.to_string() };
            return Err(format!("rule {name}: {fault}"));
        }
    }
    if packs.is_object() {
        return Err(r#"packs must be "all", "none" or a list of packs"#.to_owned());
    }
    check(Part::Config, &json!({ "packs": packs }), syntax)?;

    let names: Vec<_> = rules.iter().map(|rule| json!({ "name": rule["name"] })).collect();
    let layer = Layer::deserialize(json!({ "packs": packs, "rules": names })).map_err(|error| error.to_string())?;
    let choice = settle(vec![layer], HostDefaults::default()).choice;
    rules.extend(choice.pack_rules.iter().map(|one| json!({ "builtIn": one.rule.name })));
    Ok(Map::from_iter([("rules".to_owned(), rules.into())]))
}

/// A slip that a config only warns of is an error here, since there is nowhere to show a warning.
fn check(part: Part, value: &Value, syntax: PatternSyntax) -> Result<(), String> {
    let is_harmless = |fault: &Fault| fault.severity == Severity::Idle && fault.field.starts_with("when");
    let faults = shape::check(part, &value, &Surroundings::default(), syntax);
    match faults.iter().find(|fault| !is_harmless(fault)) {
        None => Ok(()),
        Some(Fault { field, text, .. }) if field.is_empty() => Err(format!("it {text}")),
        Some(Fault { field, text, .. }) => Err(format!("{field} {text}")),
    }
}
