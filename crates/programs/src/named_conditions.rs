//! A spec's `conditions`, which give a name to a condition that it repeats. The build script shares this file.

use serde_json::{Map, Value};

/// Removes `conditions` from a spec as it was written, and writes each `@name` out. Subcommands inherit the names.
///
/// A name that cannot be written out stays, and is reported when its condition is parsed.
pub fn expand_conditions(spec: &mut Value) {
    expand_spec(spec, &Map::new());
}

fn expand_spec(spec: &mut Value, inherited: &Map<String, Value>) {
    let Value::Object(fields) = spec else { return };
    let mut names = inherited.clone();
    if let Some(Value::Object(own)) = fields.get("conditions") {
        names.extend(own.clone());
        fields.remove("conditions");
    }
    for (key, field) in fields {
        match (key.as_str(), field) {
            ("examples", _) => {}
            ("subcommands", Value::Object(subcommands)) => {
                for subcommand in subcommands.values_mut() {
                    expand_spec(subcommand, &names);
                }
            }
            (_, field) => expand_value(field, &names),
        }
    }
}

fn expand_value(value: &mut Value, names: &Map<String, Value>) {
    match value {
        Value::String(text) => *value = expand_text(text, names),
        Value::Object(fields) => {
            for field in fields.values_mut() {
                expand_value(field, names);
            }
        }
        Value::Array(items) => {
            for mut item in std::mem::take(items) {
                let was_text = item.is_string();
                expand_value(&mut item, names);
                match item {
                    Value::Array(all) if was_text => items.extend(all),
                    one => items.push(one),
                }
            }
        }
        _ => {}
    }
}

/// A list of strings must all hold, so only a name for one string can stand among alternatives.
fn expand_text(text: &str, names: &Map<String, Value>) -> Value {
    let meaning = |word: &str| names.get(word.strip_prefix('@')?);
    if let Some(condition) = meaning(text.trim()) {
        return condition.clone();
    }
    if !text.split_whitespace().any(|word| meaning(word).is_some()) {
        return text.into();
    }
    let words = text.split_whitespace().map(|word| meaning(word).and_then(Value::as_str).unwrap_or(word));
    words.collect::<Vec<_>>().join(" ").into()
}
