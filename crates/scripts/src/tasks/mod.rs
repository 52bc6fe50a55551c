//! Tasks that stand in a table of a settings file, as those of Composer, Deno, mise, PDM, Poe and Task do.
//!
//! These runners have one shape under different keys, so one reader serves them all.

mod document;

use crate::paths::{ancestors, resolve};
use crate::plan::{Action, File, Location, Plan, Step, Surroundings, UNKNOWN, quoted};
use rustc_hash::FxHashSet;
use serde_json::Value;

const DEPENDENCY_KEYS: [&str; 3] = ["deps", "depends", "dependencies"];
const COMMAND_KEYS: [&str; 6] = ["cmd", "cmds", "command", "run", "shell", "defer"];
/// Each item names another task with its arguments, or else is a command.
const CHAIN_KEYS: [&str; 4] = ["task", "ref", "sequence", "composite"];
const DIRECTORY_KEYS: [&str; 3] = ["dir", "cwd", "working_dir"];
/// Of tasks that run tasks.
const MAX_DEPTH: usize = 48;
/// In bytes searched or copied, since each step is looked for in the file and gets its variables.
const MAX_WORK: usize = 32 << 20;

pub struct Request<'r> {
    pub directory: &'r str,
    /// Each is a file's name, `#`, and the keys that lead to its tasks: `pyproject.toml#tool.poe.tasks`.
    pub tables: &'r [String],
    pub names: &'r [&'r str],
    pub arguments: &'r [&'r str],
}

struct Tasks<'t> {
    file: &'t File,
    folder: &'t str,
    document: &'t Value,
    table: &'t Value,
    started: FxHashSet<&'t str>,
    work: usize,
    plan: Plan,
}

/// `None` if no table in the directory or above it has such a task.
pub fn plan(request: &Request, surroundings: &mut dyn Surroundings) -> Option<Plan> {
    let mut places =
        ancestors(request.directory).flat_map(|folder| request.tables.iter().map(move |table| (folder, table)));
    places.find_map(|(folder, table)| {
        let (name, keys) = table.split_once('#')?;
        let file = &surroundings.read(&resolve(folder, name))?;
        let Some(document) = &document::parse(name, &file.text) else { return Some(Plan::cut_short()) };
        let table = keys.split('.').fold(document, |outer, key| &outer[key]);
        let mut tasks =
            Tasks { file, folder, document, table, started: FxHashSet::default(), work: 0, plan: Plan::default() };
        let arguments: String = request.arguments.iter().map(|argument| format!(" {}", quoted(argument))).collect();
        let found = request.names.iter().filter(|name| tasks.run(name, &arguments, 0)).count();
        (found > 0).then_some(tasks.plan)
    })
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// What `{{…}}` stands for is not known.
fn without_templates(text: &str) -> String {
    let mut pieces = text.split("{{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| text + UNKNOWN + piece.split_once("}}").map_or(piece, |(_, rest)| rest))
}

impl<'t> Tasks<'t> {
    /// Whether there is such a task. Each is followed once.
    fn run(&mut self, name: &str, arguments: &str, depth: usize) -> bool {
        let found = self.table.as_object().and_then(|table| table.get_key_value(name));
        let Some((name, task)) = found else { return false };
        self.plan.is_cut_short |= depth > MAX_DEPTH;
        if depth <= MAX_DEPTH && self.started.insert(name) {
            self.follow(task, task, arguments, depth + 1);
        }
        true
    }

    /// `part` is the `task` itself, or something in it.
    fn follow(&mut self, task: &'t Value, part: &'t Value, arguments: &str, depth: usize) {
        for item in items(part) {
            if let Some(text) = item.as_str() {
                // Composer marks another task with `@`, and also PHP and itself.
                let names_task = text.starts_with('@') || (part.is_array() && !text.contains(' '));
                self.start(task, text.trim_start_matches('@'), names_task, arguments, depth);
                continue;
            }
            for other in DEPENDENCY_KEYS.iter().chain(&CHAIN_KEYS).flat_map(|key| items(&item[key])) {
                match other {
                    Value::String(text) => self.start(task, text, true, "", depth),
                    Value::Object(_) => self.follow(task, other, "", depth),
                    _ => {}
                }
            }
            for (key, commands) in COMMAND_KEYS.iter().filter_map(|key| Some((key, item.get(key)?))) {
                match commands.as_array().filter(|_| *key == "cmd") {
                    Some(words) => {
                        let words: Vec<_> = words.iter().filter_map(Value::as_str).map(quoted).collect();
                        self.start(task, &words.join(" "), false, arguments, depth);
                    }
                    None => self.follow(task, commands, arguments, depth),
                }
            }
        }
    }

    fn start(&mut self, task: &Value, text: &str, may_name_task: bool, arguments: &str, depth: usize) {
        let (name, rest) = text.split_at(text.find(' ').unwrap_or(text.len()));
        if may_name_task && self.run(name, rest, depth) {
            return;
        }
        self.work += self.file.text.len();
        if self.work > MAX_WORK {
            self.plan.is_cut_short = true;
            return;
        }
        let directory = DIRECTORY_KEYS.iter().find_map(|key| task[key].as_str()).unwrap_or(".");
        let given = [self.document, task].into_iter().filter_map(|holder| holder["env"].as_object()).flatten();
        let variables = given.map(|(name, value)| (name.clone(), without_templates(value.as_str().unwrap_or(UNKNOWN))));
        // An escape can keep the text from being found, and then the trail points at the top of the file.
        let offset = self.file.text.find(text.split(['\n', '"', '\\']).next().unwrap_or(text)).unwrap_or(0);
        let action = Action::Shell(without_templates(text.trim_end()) + arguments);
        let directory = resolve(self.folder, &without_templates(directory));
        let step = Step::new(action, Some(Location { file: self.file.id, offset }), &directory);
        self.plan.push(Step { variables: variables.collect(), ..step });
    }
}
