//! The files that hold a runner's tasks: those in the directory and above it, and those that they include.

use super::runners::Runner;
use super::{DIRECTORY_KEYS, TaskCommand};
use crate::document::{self, below, items};
use crate::paths::{ancestors, parent, resolve};
use crate::plan::{File, Surroundings};
use serde_json::{Map, Value};

const MAX_SHEETS: usize = 32;
/// Of all sheets together. A parsed file can take a hundred times its size.
const MAX_BYTES: usize = 1 << 20;
/// Parsing this much text counts as one of the walker's steps.
const BYTES_PER_UNIT: usize = 2;

pub(super) struct Sheet {
    pub file: File,
    /// Where its tasks run, unless they say otherwise.
    pub folder: String,
    /// What stands before its tasks' names, such as `docker:`.
    pub namespace: String,
    pub settings: Value,
    /// The index of the sheet from which includes lead to this one, or else its own.
    pub root: usize,
}

/// Nearest first.
#[derive(Default)]
pub(super) struct Sheets {
    pub all: Vec<Sheet>,
    pub is_cut_short: bool,
}

/// The runner's own part of a file. In a file that is all its own, that is the whole.
fn settings(runner: &Runner, path: &str, text: &str) -> Option<Value> {
    let document = document::parse(path, text)?;
    let section = below(&document, runner.section);
    Some(if runner.section.is_empty() || section.is_null() { document } else { section.clone() })
}

/// Whether two versions of a file have the same tasks. Most such files list the project's dependencies too.
pub fn are_same(runner: &Runner, path: &str, now: &str, before: &str) -> bool {
    let (Some(now), Some(before)) = (settings(runner, path, now), settings(runner, path, before)) else { return false };
    let keys = [runner.table, "env", "vars"];
    !now[runner.table].is_null() && keys.iter().chain(runner.includes.first()).all(|key| now[key] == before[key])
}

impl Sheets {
    pub fn read(request: &TaskCommand, surroundings: &mut dyn Surroundings) -> Self {
        let (runner, mut sheets) = (request.runner, Self::default());
        let mut add = |file, folder, surroundings: &mut dyn Surroundings| {
            sheets.add(runner, file, folder, String::new(), sheets.all.len(), surroundings)
        };
        if let Some(file) = &request.file {
            add(file.clone(), file.path.as_deref().map_or(request.directory.to_owned(), parent), surroundings);
            return sheets;
        }
        for (folder, name) in
            ancestors(request.directory).flat_map(|it| runner.files.iter().map(move |name| (it, name)))
        {
            let Some(file) = surroundings.read(&resolve(folder, name)) else { continue };
            add(file, folder.to_owned(), surroundings);
            if !runner.merges {
                break;
            }
        }
        sheets
    }

    fn add(
        &mut self,
        runner: &Runner,
        file: File,
        folder: String,
        namespace: String,
        root: usize,
        surroundings: &mut dyn Surroundings,
    ) {
        let path = file.path.clone().unwrap_or_else(|| runner.files[0].into());
        let bytes: usize = self.all.iter().map(|sheet| sheet.file.text.len()).sum();
        let has_room = self.all.len() < MAX_SHEETS && bytes + file.text.len() <= MAX_BYTES;
        if has_room {
            surroundings.charge(file.text.len() / BYTES_PER_UNIT);
        }
        let Some(settings) = has_room.then(|| settings(runner, &path, &file.text)).flatten() else {
            self.is_cut_short = true;
            return;
        };
        let includes = if runner.includes.is_empty() { Value::Null } else { below(&settings, runner.includes).clone() };
        self.all.push(Sheet { file, folder: folder.clone(), namespace: namespace.clone(), settings, root });
        let base = if runner.has_namespaces { parent(&path) } else { folder.clone() };
        let named: Vec<_> = match &includes {
            Value::Object(named) if runner.has_namespaces => named.iter().map(|(name, it)| (&name[..], it)).collect(),
            _ => items(&includes).iter().map(|include| ("", include)).collect(),
        };
        for (name, include) in named {
            let written = [include, &include["taskfile"], &include["path"]].into_iter().find_map(Value::as_str);
            let Some(path) = written.filter(|_| !self.is_cut_short).map(|path| resolve(&base, path)) else { continue };
            let mut paths = [path.clone()].into_iter().chain(runner.files.iter().map(|name| resolve(&path, name)));
            let Some(file) = paths.find_map(|path| surroundings.read(&path)) else { continue };
            let own = DIRECTORY_KEYS.iter().find_map(|key| include[key].as_str());
            let folder = own.map_or(folder.clone(), |own| resolve(&base, own));
            let is_flat = name.is_empty() || include["flatten"] == "true";
            let namespace = if is_flat { namespace.clone() } else { format!("{namespace}{name}:") };
            self.add(runner, file, folder, namespace, root, surroundings);
        }
    }

    /// An included file may be nothing but a table of tasks.
    pub fn tasks(&self, runner: &Runner, at: usize) -> Option<&Map<String, Value>> {
        let Sheet { settings, root, .. } = &self.all[at];
        settings.get(runner.table).or((*root != at).then_some(settings))?.as_object()
    }
}
