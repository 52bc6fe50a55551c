//! The scripts of `package.json`, and the programs that run several of them.

mod workspaces;

use crate::paths::{ancestors, fits, fits_parts, resolve};
use crate::plan::{Action, File, Location, Plan, PlanStep, Surroundings, quoted, split_words};
use serde_json::Value;

/// Parsing this much of a manifest counts as one of the walker's steps.
const BYTES_PER_UNIT: usize = 16;

/// Which packages a script runs in. By default it is the nearest one.
#[derive(Clone, Copy, Default)]
pub struct Selection<'s> {
    /// Every member of the workspace, unless there are filters.
    pub all: bool,
    /// Names, folders, or patterns for either. One that starts with `!` leaves packages out.
    pub filters: &'s [&'s str],
    /// The workspace's root.
    pub root: bool,
}

pub struct PackageCommand<'r> {
    pub directory: &'r str,
    /// Each runs with its `pre` and `post` scripts, unless `skips_hooks`.
    pub names: &'r [&'r str],
    pub arguments: &'r [&'r str],
    pub selection: Selection<'r>,
    pub skips_hooks: bool,
}

pub(crate) struct Package {
    file: File,
    folder: String,
    manifest: Value,
}

/// Bun allows comments and trailing commas in it.
fn parse_manifest(text: &str) -> Option<Value> {
    crate::document::parse("package.json", text)
}

impl Package {
    fn read(folder: &str, surroundings: &mut dyn Surroundings) -> Option<Self> {
        let file = surroundings.read(&resolve(folder, "package.json"))?;
        surroundings.charge(file.text.len() / BYTES_PER_UNIT);
        Some(Self { manifest: parse_manifest(&file.text)?, file, folder: folder.to_owned() })
    }

    fn nearest(directory: &str, surroundings: &mut dyn Surroundings) -> Option<Self> {
        ancestors(directory).find_map(|folder| Self::read(folder, surroundings))
    }

    fn script_names(&self) -> impl Iterator<Item = &str> {
        self.manifest["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys().map(String::as_str))
    }

    /// Where a script's name stands, for the trail.
    fn locate(&self, name: &str) -> Location {
        let text = &*self.file.text;
        let start = text.find("\"scripts\"").unwrap_or(0);
        let key = Value::from(name).to_string();
        let is_key = |at: &usize| text[at + key.len()..].trim_start().starts_with(':');
        let offset = text[start..].match_indices(&key).map(|(at, _)| start + at).find(is_key).unwrap_or(start);
        Location { file: self.file.id, offset }
    }

    fn step(&self, name: &str, arguments: &[&str]) -> Option<PlanStep> {
        let script = self.manifest["scripts"][name].as_str()?;
        let text = arguments.iter().fold(script.to_owned(), |text, argument| text + " " + &quoted(argument));
        let mut variables = vec![("npm_lifecycle_event".to_owned(), name.to_owned())];
        let config = self.manifest["config"].as_object().into_iter().flatten();
        let fields = ["name", "version"].map(|field| (field.to_owned(), &self.manifest[field]));
        for (field, value) in config.map(|(key, value)| (format!("config_{key}"), value)).chain(fields) {
            variables.extend(value.as_str().map(|value| (format!("npm_package_{field}"), value.to_owned())));
        }
        Some(PlanStep { variables, ..PlanStep::new(Action::Shell(text), Some(self.locate(name)), &self.folder) })
    }

    /// A script between its `pre` and `post` scripts.
    fn steps(&self, name: &str, arguments: &[&str]) -> impl Iterator<Item = PlanStep> {
        let hook = |prefix| self.step(&format!("{prefix}{name}"), &[]);
        [hook("pre"), self.step(name, arguments), hook("post")].into_iter().flatten()
    }
}

fn selected(request: &PackageCommand, surroundings: &mut dyn Surroundings) -> Vec<Package> {
    match request.selection {
        Selection { all: false, filters: [], root: false } => {
            Package::nearest(request.directory, surroundings).into_iter().collect()
        }
        selection => workspaces::select(request.directory, selection, surroundings),
    }
}

/// What `npm run` and its kin do. `None` if no package has such a script.
pub fn run(request: &PackageCommand, surroundings: &mut dyn Surroundings) -> Option<Plan> {
    let mut packages = selected(request, surroundings);
    packages.retain(|package| package.script_names().any(|name| request.names.contains(&name)));
    (!packages.is_empty()).then(|| plan_of(&packages, request))
}

fn plan_of(packages: &[Package], request: &PackageCommand) -> Plan {
    let mut plan = Plan::default();
    for (package, name) in packages.iter().flat_map(|package| request.names.iter().map(move |name| (package, name))) {
        let steps: Vec<_> = match request.skips_hooks {
            true => package.step(name, request.arguments).into_iter().collect(),
            false => package.steps(name, request.arguments).collect(),
        };
        // Among several packages the order is not ours to know, and a failure need not stop the rest.
        steps.into_iter().for_each(|step| plan.push(PlanStep { is_required: packages.len() == 1, ..step }));
    }
    plan
}

/// What `run-s` and its kin do. A task is a pattern for scripts' names, and then its arguments.
pub fn run_all(directory: &str, tasks: &[&str], surroundings: &mut dyn Surroundings) -> Plan {
    let mut plan = Plan::default();
    let Some(package) = Package::nearest(directory, surroundings) else { return plan };
    for task in tasks {
        let words = split_words(task);
        let Some((pattern, arguments)) = words.split_first() else { continue };
        let arguments: Vec<_> = arguments.iter().map(String::as_str).filter(|word| *word != "--").collect();
        for name in package.script_names().filter(|name| fits_parts(pattern, name, ':')) {
            package.steps(name, &arguments).for_each(|step| plan.push(PlanStep { is_required: true, ..step }));
        }
    }
    plan
}

/// What `concurrently` does. A command is shell text, or a short form such as `npm:lint:*(!fix)`.
pub fn concurrently(directory: &str, commands: &[&str], surroundings: &mut dyn Surroundings) -> Plan {
    let mut plan = Plan::default();
    for command in commands {
        let short = command.split_once(':').filter(|(manager, _)| ["npm", "pnpm", "yarn", "bun"].contains(manager));
        let mut push = |text| plan.push(PlanStep::new(Action::Shell(text), None, directory));
        let Some((manager, task)) = short else {
            push((*command).to_owned());
            continue;
        };
        let (pattern, rest) = task.split_once(' ').unwrap_or((task, ""));
        let (pattern, omitted) = pattern.split_once("(!").unwrap_or((pattern, ""));
        let is_omitted =
            |name: &str| omitted.trim_end_matches(')').split('|').any(|word| !word.is_empty() && name.contains(word));
        let package = Package::nearest(directory, surroundings);
        for name in package.iter().flat_map(Package::script_names) {
            if fits(pattern, name) && !is_omitted(name) {
                push(format!("{manager} run {} {rest}", quoted(name)));
            }
        }
    }
    plan
}

/// Whether the script whose name stands at `offset` of the manifest `now` was the same in the manifest `before`.
pub fn is_same_script(now: &str, offset: usize, before: &str) -> bool {
    let name = now.get(offset..).and_then(|rest| serde_json::Deserializer::from_str(rest).into_iter().next()?.ok());
    let script = |text: &str, name: &str| Some(parse_manifest(text)?.get("scripts")?.get(name)?.clone());
    name.is_some_and(|name: String| script(now, &name).is_some_and(|now| Some(now) == script(before, &name)))
}
