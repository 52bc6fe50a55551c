//! Turns `packs/` into static data, so that starting the guard reads no TOML and parses no command form.

use serde_json::{Map, Value};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

fn main() {
    println!("cargo::rerun-if-changed=packs");
    let mut names = BTreeSet::new();
    let mut packs: Vec<_> = toml_files(Path::new("packs")).iter().map(|file| pack(file, &mut names)).collect();
    packs.sort_by_key(|(is_basic, _)| !is_basic);
    let code: String = packs.into_iter().map(|(_, code)| code).collect();
    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("packs.rs"), format!("&[{code}]")).expect("OUT_DIR can be written");
}

fn toml_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.filter(|path| path.extension().is_some_and(|ending| ending == "toml")).collect();
    files.sort();
    files
}

fn read(file: &Path, known_keys: &[&str]) -> Map<String, Value> {
    let text = fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    let table: Map<_, _> = toml::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    for key in table.keys() {
        assert!(known_keys.contains(&key.as_str()), "{}: {key} is not one of {known_keys:?}", file.display());
    }
    table
}

fn listed(value: Option<Value>) -> Vec<Value> {
    match value {
        Some(Value::Array(items)) => items,
        one => one.into_iter().collect(),
    }
}

/// `"$name"` stands for the entry of that name in the pack's `[patterns]`.
fn fill_in(value: &mut Value, patterns: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, patterns)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill_in(field, patterns)),
        _ => {
            if let Some(pattern) = value.as_str().and_then(|text| patterns.get(text.strip_prefix('$')?)) {
                *value = pattern.clone();
            }
        }
    }
}

/// Whether it is a basic one, and its `Pack`. A large pack keeps more rules in a folder of its name.
fn pack(file: &Path, names: &mut BTreeSet<String>) -> (bool, String) {
    let name = file.file_stem().unwrap_or_default().to_string_lossy();
    let mut table = read(file, &["summary", "basic", "patterns", "rules"]);
    let mut rules = listed(table.remove("rules"));
    for part in toml_files(&file.with_extension("")) {
        rules.extend(listed(read(&part, &["rules"]).remove("rules")));
    }
    let patterns = table.remove("patterns").unwrap_or_default();
    rules.iter_mut().for_each(|rule| fill_in(rule, &patterns));
    let rules: String = rules.into_iter().map(|one| rule(one, &name, names)).collect();
    let summary = table.get("summary").and_then(Value::as_str).unwrap_or_else(|| panic!("{name} has no summary"));
    let is_basic = table.get("basic") == Some(&Value::Bool(true));
    (is_basic, format!("Pack {{ name: {name:?}, summary: {summary:?}, is_basic: {is_basic}, rules: &[{rules}] }},"))
}

fn rule(mut rule: Value, pack: &str, names: &mut BTreeSet<String>) -> String {
    let text = |key: &str| rule[key].as_str().unwrap_or_else(|| panic!("a rule of {pack} has no {key}")).to_owned();
    let (name, tool, reason) = (text("name"), text("tool"), text("reason"));
    assert!(names.insert(name.clone()), "two packs' rules are called {name}");
    let access = rule["access"].as_str().map(str::to_owned);
    let does: Vec<String> = serde_json::from_value(rule["does"].clone()).unwrap_or_default();
    let fields = rule.as_object_mut().expect("only a table has a name");
    let action = fields.entry("action").or_insert("ask".into()).as_str().unwrap_or_default().to_owned();
    fields.insert("source".to_owned(), pack.into());
    let examples = fields.remove("examples").unwrap_or_default().to_string();
    let forms: String = listed(fields.remove("command")).iter().map(form).collect();
    format!(
        "PackRule {{ name: {name:?}, tool: {tool:?}, access: {access:?}, does: &{does:?}, action: {action:?}, \
         reason: {reason:?}, fields: {:?}, forms: &[{forms}], examples: {examples:?} }},\n",
        rule.to_string()
    )
}

fn form(form: &Value) -> String {
    let programs = listed(Some(form.get("program").unwrap_or(form).clone()));
    let programs: Vec<_> = programs.iter().filter_map(Value::as_str).collect();
    format!("PackedForm {{ programs: &{programs:?}, json: {:?} }},", form.to_string())
}
