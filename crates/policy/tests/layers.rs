//! The crate's modules import each other by path, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Without the unit tests, which may use anything.
fn source_of(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| source_of(&entry.unwrap().path())).collect();
    }
    let text = if path.ends_with("tests.rs") { String::new() } else { fs::read_to_string(path).unwrap() };
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
}

#[test]
fn no_module_depends_on_itself() {
    let mut imports = BTreeMap::<String, BTreeSet<String>>::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let (module, source) = (path.file_stem().unwrap().to_str().unwrap().to_owned(), source_of(&path));
        let first_name =
            |rest: &str| rest.split(|char: char| !char.is_alphanumeric() && char != '_').next().unwrap().to_owned();
        let used = source.split("crate::").skip(1).map(first_name).filter(|used| *used != module).collect();
        imports.insert(module, used);
    }
    // What imports nothing that is left can go. A circle, or a name that is no module, never does.
    while let Some(leaf) = imports.iter().find(|(_, used)| used.is_empty()).map(|(module, _)| module.clone()) {
        imports.remove(&leaf);
        imports.values_mut().for_each(|used| _ = used.remove(&leaf));
    }
    assert!(imports.is_empty(), "these import in a circle, or through the crate's root: {imports:#?}");
}
