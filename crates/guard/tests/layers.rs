//! In every crate, no chain of imports leaves a folder and comes back. Files side by side may name each other.

use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Imports = BTreeMap<String, BTreeSet<String>>;

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Without comments, and without the unit tests, which may use anything.
fn code_of(path: &Path) -> String {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return String::new();
    }
    if path.is_dir() {
        return entries(path).map(|entry| code_of(&entry)).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    code.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The first name of each path in `a` or `{a, b::{c, d}}`.
fn first_names(tree: &str) -> Vec<String> {
    let nested = Regex::new(r"::(\{[^{}]*\}|[[:word:]]+|\*)").unwrap();
    nested.replace_all(tree, "").split(|char: char| !char.is_alphanumeric() && char != '_').map(str::to_owned).collect()
}

/// What follows `crate::`, wherever it stands.
fn named_from_root(code: &str) -> Vec<String> {
    let path = Regex::new(r"crate::([[:word:]]+|\{[^;]*\};)").unwrap();
    path.captures_iter(code).flat_map(|found| first_names(&found[1])).collect()
}

fn imports_in(source: &Path) -> Imports {
    let mut modules = BTreeMap::<String, String>::new();
    for path in entries(source) {
        let mut code = code_of(&path);
        if path.is_file() || path.join("mod.rs").exists() {
            let top = if path.is_file() { code.clone() } else { code_of(&path.join("mod.rs")) };
            code += &top.replace("super::", "crate::");
        }
        *modules.entry(path.file_stem().unwrap().to_str().unwrap().to_owned()).or_default() += &code;
    }
    let root = modules.remove("lib").unwrap();

    // A name that the root exports stands for its module.
    let mut homes: BTreeMap<String, &String> = modules.keys().map(|module| (module.clone(), module)).collect();
    let word = Regex::new(r"[[:word:]]+").unwrap();
    for export in Regex::new(r"use ([[:word:]]+)::([^;]+);").unwrap().captures_iter(&root) {
        let Some((module, _)) = modules.get_key_value(&export[1]) else { continue };
        for name in word.find_iter(&export[2]) {
            homes.entry(name.as_str().to_owned()).or_insert(module);
        }
    }

    let mut imports = Imports::new();
    for (module, code) in &modules {
        let used = named_from_root(code).into_iter().filter_map(|name| homes.get(&name).copied());
        imports.insert(module.clone(), used.filter(|used| *used != module).cloned().collect());
    }
    imports
}

fn reached_from<'i>(start: &str, imports: &'i Imports) -> BTreeSet<&'i String> {
    let mut reached = BTreeSet::new();
    let mut pending: Vec<_> = imports[start].iter().collect();
    while let Some(module) = pending.pop() {
        if reached.insert(module) {
            pending.extend(&imports[module]);
        }
    }
    reached
}

fn folders_in_a_cycle(source: &Path) -> Vec<PathBuf> {
    let imports = imports_in(source);
    let in_cycle = imports.keys().filter(|module| reached_from(module, &imports).contains(module));
    in_cycle.map(|module| source.join(module)).filter(|path| path.is_dir()).collect()
}

#[test]
fn no_crate_has_a_cycle_across_folders() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let found: Vec<_> = entries(crates).flat_map(|folder| folders_in_a_cycle(&folder.join("src"))).collect();
    assert!(found.is_empty(), "{found:#?}");
}

#[test]
fn a_cycle_through_a_folder_and_an_export_is_found() {
    let source = tempfile::tempdir().unwrap();
    for folder in ["b", "c"] {
        fs::create_dir(source.path().join(folder)).unwrap();
    }
    let files = [
        ("lib.rs", "pub use a::{One, Two};"),
        ("a.rs", "use crate::{c::{X, Y}, b::Z};"),
        ("b/deep.rs", "fn f(_: crate::Two) {}"),
        ("c/mod.rs", "// crate::a\n#[cfg(test)]\nmod tests {\nuse crate::a;"),
    ];
    for (name, code) in files {
        fs::write(source.path().join(name), code).unwrap();
    }
    assert_eq!(folders_in_a_cycle(source.path()), [source.path().join("b")]);
}
