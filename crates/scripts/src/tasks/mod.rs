//! Tasks that stand in a table of a settings file. The runners share one shape, and [`runners`] has what differs.

mod commands;
pub mod runners;
mod sheets;
mod templates;

pub use sheets::are_same;

use crate::document::{below, items};
use crate::paths::{ancestors, fits, resolve};
use crate::plan::{Action, File, Plan, PlanStep, Surroundings, quoted};
use runners::{Passed, Runner, Text};
use rustc_hash::FxHashSet;
use serde_json::Value;
use sheets::Sheets;

const DIRECTORY_KEYS: [&str; 3] = ["dir", "cwd", "working_dir"];
const ALIAS_KEYS: [&str; 2] = ["aliases", "alias"];
const SHELLS: [&str; 4] = ["posix", "sh", "bash", "zsh"];
/// Of tasks that run tasks.
const MAX_DEPTH: usize = 48;
/// In bytes. Each look for a task or a line counts as one pass over the file.
const MAX_WORK: usize = 8 << 20;
/// How much of that work counts as one of the walker's steps.
const WORK_PER_UNIT: usize = 64;
/// Of looking at one part of a task.
const NODE_WORK: usize = 32;

pub struct TaskCommand<'r> {
    pub runner: &'r Runner,
    pub directory: &'r str,
    /// With none, the runner's usual files are read.
    pub file: Option<File>,
    /// Tasks, and variables as `NAME=value`.
    pub names: &'r [&'r str],
    /// After `:::`, another task follows with its own.
    pub arguments: &'r [&'r str],
}

struct Tasks<'t> {
    request: &'t TaskCommand<'t>,
    runner: &'t Runner,
    surroundings: &'t mut dyn Surroundings,
    sheets: &'t Sheets,
    /// The variables of the command line.
    given: &'t Value,
    /// Each task with its arguments and the variables of its call.
    started: FxHashSet<(*const Value, String)>,
    depth: usize,
    work: usize,
    plan: Plan,
}

/// Where a text stands.
#[derive(Clone, Copy)]
struct Site<'s, 't> {
    sheet: usize,
    /// The tables around it, outermost first. Each may give it a directory and variables.
    scopes: &'s [&'t Value],
    /// What the task that called this one has given it.
    variables: &'s Value,
    kind: Text,
    passed: Passed,
    /// Each is quoted, and has a space before it.
    arguments: &'s str,
}

/// `None` if there is no such task.
pub fn plan(request: &TaskCommand, surroundings: &mut dyn Surroundings) -> Option<Plan> {
    let sheets = &Sheets::read(request, surroundings);
    let given = request.names.iter().filter_map(|word| word.split_once('='));
    let given = &Value::Object(given.map(|(name, text)| (name.to_owned(), text.into())).collect());
    let (started, depth, work) = Default::default();
    let plan = Plan { is_cut_short: sheets.is_cut_short, ..Plan::default() };
    let runner = request.runner;
    let mut tasks = Tasks { request, runner, surroundings, sheets, given, started, depth, work, plan };
    let mut parts = request.arguments.split(|word| *word == ":::");
    let arguments = parts.next().unwrap_or_default();
    let named = request.names.iter().filter(|word| !word.contains('=')).map(|name| (name, arguments));
    let calls = named.chain(parts.filter_map(<[_]>::split_first));
    let found = calls.filter(|(name, arguments)| tasks.run(name, &spelled(arguments), &Value::Null)).count();
    tasks.surroundings.charge(tasks.work.min(MAX_WORK) / WORK_PER_UNIT);
    (found > 0 || sheets.is_cut_short).then_some(tasks.plan)
}

fn spelled(arguments: &[&str]) -> String {
    arguments.iter().map(|argument| format!(" {}", quoted(argument))).collect()
}

impl<'t> Tasks<'t> {
    fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes);
        let has_room = self.work <= MAX_WORK && self.depth <= MAX_DEPTH;
        self.plan.is_cut_short |= !has_room;
        has_room
    }

    /// The nearest task of that name, or else all that fit it. Either name may be a pattern.
    fn find(&mut self, name: &str) -> Vec<(usize, &'t str, &'t Value)> {
        let mut fitting = Vec::new();
        for (at, sheet) in self.sheets.all.iter().enumerate() {
            let default = || (sheet.namespace.strip_suffix(':') == Some(name)).then_some("default");
            let Some(name) = name.strip_prefix(&sheet.namespace).or_else(default) else { continue };
            let all = self.sheets.tasks(self.runner, at);
            let all = all.filter(|all| self.spend(sheet.file.text.len() + all.len() * name.len()));
            for (own, task) in all.into_iter().flatten() {
                if own == name || ALIAS_KEYS.iter().flat_map(|key| items(&task[key])).any(|alias| alias == name) {
                    return vec![(at, own, task)];
                }
                fitting.extend((fits(name, own) || fits(own, name)).then_some((at, &own[..], task)));
            }
        }
        fitting
    }

    /// Whether there is such a task.
    fn run(&mut self, name: &str, arguments: &str, variables: &Value) -> bool {
        let call = format!("{variables}{arguments}");
        if !self.spend(NODE_WORK + name.len() + call.len()) {
            return false;
        }
        let found = self.find(name);
        for &(sheet, name, task) in &found {
            if !self.spend(call.len()) || !self.started.insert((task, call.clone())) {
                continue;
            }
            let hooks = self.runner.hooks.map(|starts| starts.map(|start| format!("{start}{name}")));
            let (kind, passed) = if task.is_array() { self.runner.list } else { self.runner.text };
            let arguments = if self.runner.declares.is_some_and(|key| !task[key].is_null()) { "" } else { arguments };
            let scopes = &[below(&self.sheets.all[sheet].settings, self.runner.shared)];
            self.depth += 1;
            hooks.iter().for_each(|[before, _]| _ = self.run(before, "", &Value::Null));
            self.follow(task, Site { sheet, scopes, variables, kind, passed, arguments });
            hooks.iter().for_each(|[_, after]| _ = self.run(after, "", &Value::Null));
            self.depth -= 1;
        }
        !found.is_empty() || self.run_file(name, arguments)
    }

    /// A task that is a script in one of the runner's folders. `db:reset` may be `db/reset.sh` or `db/reset/_default`.
    fn run_file(&mut self, name: &str, arguments: &str) -> bool {
        let (inner, name) =
            name.rsplit_once(':').map_or((String::new(), name), |(inner, name)| (inner.replace(':', "/"), name));
        for root in ancestors(self.request.directory) {
            for folder in self.runner.folders.iter().map(|folder| resolve(root, &format!("{folder}/{inner}"))) {
                let is_it = |file: &String| file.split('.').next() == Some(name) && !file.ends_with(".md");
                let Some(file) = self.surroundings.list(&folder).into_iter().find(is_it) else { continue };
                let path = resolve(&folder, &file);
                let is_default = |file: &String| file.split('.').next() == Some("_default");
                let default = self.surroundings.list(&path).into_iter().find(is_default);
                let path = default.map_or(path.clone(), |file| resolve(&path, &file));
                self.plan.push(PlanStep::new(Action::Shell(quoted(&path) + arguments), None, root));
                return true;
            }
        }
        false
    }

    fn follow(&mut self, part: &'t Value, site: Site<'_, 't>) {
        match part {
            Value::Null => {}
            _ if !self.spend(NODE_WORK) => {}
            Value::String(text) => self.take(text, site),
            Value::Array(words) if site.kind == Text::Command => {
                let words: Vec<_> = words.iter().filter_map(Value::as_str).map(quoted).collect();
                self.start(&words.join(" "), site);
            }
            Value::Array(items) => {
                for (at, item) in items.iter().enumerate() {
                    let is_left_out = site.passed == Passed::ToLast && at + 1 < items.len();
                    self.follow(item, Site { arguments: if is_left_out { "" } else { site.arguments }, ..site });
                }
            }
            // Text for another interpreter is not shell text.
            Value::Object(keys) if keys.get("interpreter").is_none_or(|own| SHELLS.iter().any(|it| own == it)) => {
                let scopes = &[site.scopes, &[part]].concat();
                for &(key, kind, passed) in self.runner.keys {
                    self.follow(&part[key], Site { scopes, kind, passed, ..site });
                }
            }
            _ => {}
        }
    }

    fn take(&mut self, text: &str, site: Site) {
        let marked = text.strip_prefix('@').filter(|_| site.kind == Text::ShellOrMarked);
        let text = marked.unwrap_or(text);
        let (name, own) = text.split_at(text.find(' ').unwrap_or(text.len()));
        let may_be_task = marked.is_some() || matches!(site.kind, Text::Task | Text::TaskOrCommand);
        let is_task = may_be_task && {
            let namespace = &self.sheets.all[site.sheet].namespace;
            let name = name.strip_prefix(':').map_or_else(|| [namespace, name].concat(), str::to_owned);
            let passed = if site.passed == Passed::Nowhere { "" } else { site.arguments };
            let variables = self.variables_of_call(site);
            self.run(&name, &[own, passed].concat(), &variables)
        };
        if !is_task && site.kind != Text::Task {
            self.start(text, site);
        }
    }
}
