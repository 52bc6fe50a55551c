//! Indexes the data files by program, so that the addon reads a spec only when a command names it.

#[path = "src/named_conditions.rs"]
mod named_conditions;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};

fn data_files(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => data_files(&path, files)?,
            path if path.extension().is_some_and(|extension| extension == "toml") => files.push(path),
            _ => {}
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data");
    let mut files = Vec::new();
    data_files(Path::new("data"), &mut files)?;
    files.sort();
    let mut specs = Vec::new();
    let mut names = BTreeMap::new();
    for file in &files {
        let fault = |cause: String| format!("{}: {cause}", file.display());
        let table: BTreeMap<String, serde_json::Value> =
            toml::from_str(&fs::read_to_string(file)?).map_err(|error| fault(error.to_string()))?;
        for (key, mut spec) in table {
            named_conditions::expand_conditions(&mut spec);
            for name in key.split('|') {
                if names.insert(name.to_lowercase(), specs.len()).is_some() {
                    return Err(fault(format!("{name} is described twice")).into());
                }
            }
            specs.push((key, spec.to_string()));
        }
    }
    let names: Vec<_> = names.into_iter().collect();
    let index = format!(
        "const SPEC_COUNT: usize = {};\n\
         static SPECS: [(&str, &str); SPEC_COUNT] = {specs:?};\n\
         static NAMES: &[(&str, usize)] = &{names:?};\n",
        specs.len()
    );
    Ok(fs::write(Path::new(&std::env::var("OUT_DIR")?).join("index.rs"), index)?)
}
