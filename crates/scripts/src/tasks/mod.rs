//! Tasks that stand in a table of a settings file. The runners share one shape, and [`runners`] has what differs.

mod document;
pub mod runners;

use crate::paths::{ancestors, resolve};
use crate::plan::{Action, File, Location, Plan, Step, Surroundings, UNKNOWN, quoted, split_words};
use runners::{Runner, Text};
use rustc_hash::FxHashSet;
use serde_json::Value;

const DIRECTORY_KEYS: [&str; 3] = ["dir", "cwd", "working_dir"];
const ALIAS_KEYS: [&str; 2] = ["aliases", "alias"];
/// Of tasks that run tasks.
const MAX_DEPTH: usize = 48;
/// In bytes. Each look for a task or a line counts as one pass over the file.
const MAX_WORK: usize = 8 << 20;

pub struct Request<'r> {
    pub runner: &'r Runner,
    pub directory: &'r str,
    pub names: &'r [&'r str],
    pub arguments: &'r [&'r str],
}

struct Tasks<'t> {
    runner: &'t Runner,
    surroundings: &'t mut dyn Surroundings,
    file: &'t File,
    folder: &'t str,
    document: &'t Value,
    /// Each task with its arguments.
    started: FxHashSet<(&'t str, String)>,
    depth: usize,
    work: usize,
    plan: Plan,
}

/// The tables around a text, outermost first. Each may give it a directory and variables.
type Scopes<'s, 't> = &'s [&'t Value];

/// `None` if the nearest file has no such task.
pub fn plan(request: &Request, surroundings: &mut dyn Surroundings) -> Option<Plan> {
    let runner = request.runner;
    let arguments: String = request.arguments.iter().map(|argument| format!(" {}", quoted(argument))).collect();
    for (folder, name) in ancestors(request.directory).flat_map(|it| runner.files.iter().map(move |name| (it, name))) {
        let Some(file) = &surroundings.read(&resolve(folder, name)) else { continue };
        let Some(document) = &document::parse(name, &file.text) else { return Some(Plan::cut_short()) };
        let (started, depth, work, plan) = Default::default();
        let mut tasks = Tasks { runner, surroundings, file, folder, document, started, depth, work, plan };
        let found = request.names.iter().filter(|name| tasks.run(name, &arguments)).count();
        if found > 0 || !runner.merges {
            return (found > 0).then_some(tasks.plan);
        }
    }
    None
}

/// Whether two versions of a file have the same tasks. Most such files list the project's dependencies too.
pub fn are_same(runner: &Runner, path: &str, now: &str, before: &str) -> bool {
    let tasks = |text| {
        let document = document::parse(path, text)?;
        Some((below(&document, runner.table).clone(), below(&document, runner.shared)["env"].clone()))
    };
    tasks(now).is_some_and(|now| Some(now) == tasks(before))
}

fn below<'v>(document: &'v Value, keys: &[&str]) -> &'v Value {
    keys.iter().fold(document, |outer, key| &outer[key])
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// With each `{{…}}` unknown. `None` if a template decides which parts of the text are there at all.
fn without_templates(text: &str) -> Option<String> {
    let mut pieces = text.split("{{");
    let first = pieces.next().filter(|_| !text.contains("{%"))?.to_owned();
    pieces.try_fold(first, |text, piece| {
        let (inside, rest) = piece.split_once("}}").unwrap_or(("", piece));
        (inside.trim_matches([' ', '-']) != "end").then(|| text + UNKNOWN + rest)
    })
}

fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    let names = names.filter_map(|rest| rest.split(|char: char| !char.is_ascii_alphanumeric() && char != '_').next());
    names.filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()) && !matches!(*name, "HOME" | "PWD"))
}

impl<'t> Tasks<'t> {
    fn spend(&mut self, bytes: usize) -> bool {
        self.work += self.file.text.len() + bytes;
        let has_room = self.work <= MAX_WORK && self.depth <= MAX_DEPTH;
        self.plan.is_cut_short |= !has_room;
        has_room
    }

    /// Whether there is such a task.
    fn run(&mut self, name: &str, arguments: &str) -> bool {
        let table = below(self.document, self.runner.table).as_object().filter(|_| self.spend(arguments.len()));
        let has_alias = |task: &Value| ALIAS_KEYS.iter().flat_map(|key| items(&task[key])).any(|alias| alias == name);
        let found = table.and_then(|all| all.get_key_value(name).or_else(|| all.iter().find(|(_, it)| has_alias(it))));
        let Some((name, task)) = found else { return false };
        if self.started.insert((name, arguments.to_owned())) {
            let hooks = self.runner.hooks.map(|starts| starts.map(|start| format!("{start}{name}")));
            let kind = if task.is_array() { self.runner.list } else { self.runner.text };
            self.depth += 1;
            hooks.iter().for_each(|[before, _]| _ = self.run(before, ""));
            self.follow(task, kind, &[below(self.document, self.runner.shared)], arguments);
            hooks.iter().for_each(|[_, after]| _ = self.run(after, ""));
            self.depth -= 1;
        }
        true
    }

    fn follow(&mut self, part: &'t Value, kind: Text, scopes: Scopes<'_, 't>, arguments: &str) {
        match part {
            Value::String(text) => self.take(text, kind, scopes, arguments),
            Value::Array(words) if kind == Text::Command => {
                let words: Vec<_> = words.iter().filter_map(Value::as_str).map(quoted).collect();
                self.start(&words.join(" "), kind, scopes, arguments);
            }
            Value::Array(items) => items.iter().for_each(|item| self.follow(item, kind, scopes, arguments)),
            // Text for another interpreter is not shell text.
            Value::Object(keys) if !keys.contains_key("interpreter") => {
                let scopes = [scopes, &[part]].concat();
                for (key, kind) in self.runner.keys {
                    match kind {
                        Text::Dependency => self.follow(&part[key], Text::Task, &scopes, ""),
                        _ => self.follow(&part[key], *kind, &scopes, arguments),
                    }
                }
            }
            _ => {}
        }
    }

    fn take(&mut self, text: &str, kind: Text, scopes: Scopes, arguments: &str) {
        let marked = text.strip_prefix('@').filter(|_| kind == Text::ShellOrMarked);
        let text = marked.unwrap_or(text);
        let (name, own) = text.split_at(text.find(' ').unwrap_or(text.len()));
        let may_be_task = marked.is_some() || matches!(kind, Text::Task | Text::TaskOrCommand);
        if !(may_be_task && self.run(name, &[own, arguments].concat())) && kind != Text::Task {
            self.start(text, kind, scopes, arguments);
        }
    }

    fn start(&mut self, written: &str, kind: Text, scopes: Scopes, arguments: &str) {
        if !self.spend(arguments.len().saturating_mul(1 + written.matches("{{").count())) {
            return;
        }
        let text = match kind {
            Text::Command | Text::TaskOrCommand => {
                written.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join(" ")
            }
            _ => written.to_owned(),
        };
        let text = match self.runner.placeholder {
            Some(placeholder) => without_templates(&text.replace(placeholder, arguments.trim_start())),
            None => without_templates(text.trim()).map(|text| text + arguments),
        };
        let Some(text) = text else { return };
        let variables = self.variables(&text, scopes);
        let action = match text.strip_prefix("#!").and_then(|rest| rest.lines().next()) {
            Some(line) => Action::Script { command: split_words(line), text: text.clone(), arguments: Vec::new() },
            None => Action::Shell(text),
        };
        let directory = scopes.iter().rev().find_map(|scope| DIRECTORY_KEYS.iter().find_map(|key| scope.get(key)));
        let directory = directory.map_or(Some("."), Value::as_str).filter(|path| !path.contains(['$', '~']));
        let directory = resolve(self.folder, &directory.and_then(without_templates).unwrap_or(UNKNOWN.to_owned()));
        // An escape can keep the text from being found, and then the trail points at the top of the file.
        let offset = written.trim().split(['\n', '"', '\\']).next().and_then(|start| self.file.text.find(start));
        let at = Location { file: self.file.id, offset: offset.unwrap_or(0) };
        self.plan.push(Step { variables, ..Step::new(action, Some(at), &directory) });
    }

    /// A runner has many ways to set a variable, so one that the text uses is never taken to be unset.
    fn variables(&mut self, text: &str, scopes: Scopes) -> Vec<(String, String)> {
        let unknown = variables_in(text).filter(|name| self.surroundings.variable(name).is_none());
        let mut all: Vec<_> = unknown.map(|name| (name.to_owned(), UNKNOWN.to_owned())).collect();
        for (name, value) in scopes.iter().filter_map(|scope| scope["env"].as_object()).flatten() {
            let value = value.as_str().filter(|value| !value.contains('$')).and_then(without_templates);
            all.push((name.clone(), value.unwrap_or(UNKNOWN.to_owned())));
        }
        self.work += all.iter().map(|(name, value)| name.len() + value.len()).sum::<usize>();
        all
    }
}
