//! Turns `packs/` and `built-in/` into static data, so that starting the guard reads no TOML or command form.

use serde_json::{Map, Value};
use std::fs;
use std::path::{Path, PathBuf};

/// The source in the tag of a built-in rule that belongs to no pack.
const NO_PACK: &str = "user";

fn main() {
    println!("cargo::rerun-if-changed=packs");
    println!("cargo::rerun-if-changed=built-in");
    write("packs.rs", &packs());
    write("defaults.rs", &rules(&read(Path::new("built-in/defaults.toml")), NO_PACK));
    write("self_protection.rs", &rules(&read(Path::new("built-in/self-protection.toml")), NO_PACK));
}

fn write(name: &str, items: &str) {
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join(name), format!("&[{items}]")).expect("OUT_DIR can be written");
}

fn read(file: &Path) -> Value {
    const KEYS: [&str; 5] = ["summary", "basic", "masks", "patterns", "rules"];
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    let table: Map<_, _> = toml::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    for key in table.keys() {
        assert!(KEYS.contains(&key.as_str()), "{}: {key} is not one of {KEYS:?}", file.display());
    }
    table.into()
}

/// Each `Pack`: the basic one first, and the others by name.
fn packs() -> String {
    let mut packs = Vec::new();
    for entry in fs::read_dir("packs").expect("packs/ can be listed") {
        let file = entry.expect("packs/ can be listed").path();
        let Some(name) = file.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml")) else { continue };
        packs.push((name.to_owned(), read(&file)));
    }
    packs.sort_by_key(|(name, table)| (table["basic"] != true, name.clone()));
    packs.iter().map(|(name, table)| pack(name, table)).collect()
}

fn pack(name: &str, table: &Value) -> String {
    let summary = table["summary"].as_str().unwrap_or_else(|| panic!("{name} has no summary"));
    let is_basic = table["basic"] == true;
    let masks = table["masks"] == true;
    let rules = rules(table, name);
    format!("Pack {{ name: {name:?}, summary: {summary:?}, is_basic: {is_basic}, masks: {masks}, rules: &[{rules}] }},")
}

fn rules(table: &Value, source: &str) -> String {
    let written = filled_in(&table["rules"], &table["patterns"]);
    listed(written).into_iter().map(|one| rule(one, source)).collect()
}

fn listed(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// `"$name"` stands for the entry of that name in the file's `[patterns]`. In a list, a list stands for its items.
fn filled_in(value: &Value, patterns: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().flat_map(|item| listed(filled_in(item, patterns))).collect(),
        Value::Object(fields) => fields.iter().map(|(key, field)| (key, filled_in(field, patterns))).collect(),
        Value::String(text) => match text.strip_prefix('$').and_then(|name| patterns.get(name)) {
            Some(named) => filled_in(named, patterns),
            None => value.clone(),
        },
        _ => value.clone(),
    }
}

fn rule(mut rule: Value, source: &str) -> String {
    let text = |key: &str| rule[key].as_str().unwrap_or_else(|| panic!("a rule of {source} has no {key}")).to_owned();
    let name = text("name");
    let tool = text("tool");
    let reason = text("reason");
    let access = rule["access"].as_str().map(str::to_owned);
    let does: Vec<String> = serde_json::from_value(rule["does"].clone()).unwrap_or_default();
    let unsaved = rule["unsaved"] == true;
    let no_override = rule["noOverride"].as_bool();
    let action = match rule["action"].as_str() {
        Some("block") => "Block",
        Some("ask") | None => "Ask",
        Some("warn") => "Warn",
        Some(other) => panic!("{name}: {other} is no action"),
    };
    let fields = rule.as_object_mut().expect("only a table has a name");
    let examples = fields.remove("examples").unwrap_or_default().to_string();
    let forms: String = listed(fields.remove("command").unwrap_or_default()).iter().map(form).collect();
    let fields = rule.to_string();
    format!(
        "BuiltInRule {{ name: {name:?}, source: {source:?}, tool: {tool:?}, access: {access:?}, does: &{does:?}, \
         action: Action::{action}, no_override: {no_override:?}, unsaved: {unsaved}, reason: {reason:?}, \
         fields: {fields:?}, forms: &[{forms}], examples: {examples:?} }},\n"
    )
}

fn form(form: &Value) -> String {
    let programs = listed(form.get("program").unwrap_or(form).clone());
    let programs: Vec<_> = programs.iter().filter_map(Value::as_str).collect();
    format!("PackedForm {{ programs: &{programs:?}, json: {:?} }},", form.to_string())
}
