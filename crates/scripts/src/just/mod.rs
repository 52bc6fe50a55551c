//! just: the lines that the named recipes and their dependencies run.

mod expression;
mod read;
mod tokens;

use crate::paths::{ancestors, resolve};
use crate::plan::{Action, File, Location, Plan, PlanStep, Surroundings, split_words};
use read::{Justfile, Recipe, split_value};
use rustc_hash::{FxHashMap, FxHashSet};
use tokens::Token;

const FILE_NAMES: [&str; 5] = ["justfile", "Justfile", ".justfile", ".Justfile", "JUSTFILE"];
/// Of expressions and dependencies.
const MAX_DEPTH: usize = 48;
/// In bytes produced.
const MAX_WORK: usize = 4 << 20;
/// How much of that work counts as one of the walker's steps.
const WORK_PER_UNIT: usize = 32;

#[derive(Clone, Default)]
pub struct JustCommand<'r> {
    pub directory: &'r str,
    /// With none, it is looked for from the directory upwards.
    pub justfile: Option<File>,
    /// Overrides such as `name=value`, and then recipes with their arguments.
    pub operands: &'r [&'r str],
    pub skips_dependencies: bool,
}

struct Just<'j> {
    surroundings: &'j mut dyn Surroundings,
    request: &'j JustCommand<'j>,
    justfile: &'j Justfile,
    values: FxHashMap<String, String>,
    /// Those of the recipe at hand.
    parameters: Vec<(String, String)>,
    ran: FxHashSet<(String, Vec<String>)>,
    at: Option<Location>,
    depth: usize,
    work: usize,
    plan: Plan,
}

/// `None` if there is no justfile.
pub fn plan(request: &JustCommand, surroundings: &mut dyn Surroundings) -> Option<Plan> {
    let overrides = request.operands.iter().map_while(|operand| operand.split_once('='));
    let values: Vec<_> = overrides.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let mut operands = request.operands[values.len()..].to_vec();
    // As in `just ../build`, a recipe's name may start with the folder to look in.
    let first = operands.first().copied().unwrap_or_default();
    let (folder, first) = first.split_at(first.rfind('/').map_or(0, |slash| slash + 1));
    operands.splice(..operands.len().min(1), first.split("::").filter(|name| !name.is_empty()));
    let start = resolve(request.directory, folder);
    let mut usual = ancestors(&start).flat_map(|folder| FILE_NAMES.map(|name| resolve(folder, name)));
    let file = request.justfile.clone().or_else(|| usual.find_map(|path| surroundings.read(&path)))?;
    let mut justfile = Justfile::read(file, request.directory, surroundings);
    for _ in 0..MAX_DEPTH {
        let Some(paths) = operands.first().and_then(|name| justfile.modules.get(*name)) else { break };
        let file = paths.iter().find_map(|path| surroundings.read(path))?;
        justfile = Justfile::read(file, request.directory, surroundings);
        operands.remove(0);
    }
    let mut just = Just {
        surroundings,
        request,
        justfile: &justfile,
        values: values.into_iter().collect(),
        parameters: Vec::new(),
        ran: FxHashSet::default(),
        at: None,
        depth: 0,
        work: 0,
        plan: Plan::default(),
    };
    just.run_operands(&operands);
    just.surroundings.charge(just.work.min(MAX_WORK) / WORK_PER_UNIT);
    Some(just.plan)
}

impl<'j> Just<'j> {
    fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes + 16);
        self.plan.is_cut_short |= self.work > MAX_WORK;
        self.work <= MAX_WORK
    }

    /// Goes one level down, unless a limit is reached.
    fn descend(&mut self) -> bool {
        let allowed = self.depth < MAX_DEPTH && self.spend(0);
        self.depth += usize::from(allowed);
        self.plan.is_cut_short |= !allowed;
        allowed
    }

    fn recipe(&self, name: &str) -> Option<&'j Recipe> {
        self.justfile.recipes.get(self.justfile.aliases.get(name).map_or(name, String::as_str))
    }

    fn run_operands(&mut self, mut operands: &[&str]) {
        // just evaluates every variable first, whether it is used or not.
        let mut variables: Vec<_> = self.justfile.variables.iter().collect();
        variables.sort_by_key(|(_, (at, _))| at.offset);
        variables.into_iter().for_each(|(name, _)| _ = self.variable(name));
        if let ([], Some(default)) = (operands, &self.justfile.default) {
            self.run(default, Vec::new());
        }
        while let Some((name, recipe)) = operands.split_off_first().and_then(|name| Some((name, self.recipe(name)?))) {
            let takes_all = recipe.parameters.iter().any(|parameter| parameter.takes_the_rest);
            let arguments;
            (arguments, operands) =
                operands.split_at(if takes_all { usize::MAX } else { recipe.parameters.len() }.min(operands.len()));
            self.run(name, arguments.iter().map(|argument| (*argument).to_owned()).collect());
        }
    }

    fn run(&mut self, name: &str, arguments: Vec<String>) {
        let Some(recipe) = self.recipe(name) else { return };
        if !self.ran.insert((name.to_owned(), arguments.clone())) || !self.descend() {
            return;
        }
        let outer = std::mem::take(&mut self.parameters);
        for (at, parameter) in recipe.parameters.iter().enumerate() {
            let value = match arguments.get(at..).unwrap_or_default() {
                [] if parameter.default.is_empty() => String::new(),
                [] => self.evaluate(&parameter.default),
                rest if parameter.takes_the_rest => rest.join(" "),
                [own, ..] => own.clone(),
            };
            if self.spend(value.len() + at) {
                self.parameters.push((parameter.name.clone(), value));
            }
        }
        self.run_dependencies(&recipe.before);
        self.run_body(recipe, &arguments);
        self.run_dependencies(&recipe.after);
        self.parameters = outer;
        self.depth -= 1;
    }

    fn run_dependencies(&mut self, dependencies: &[Vec<Token>]) {
        for dependency in dependencies.iter().filter(|_| !self.request.skips_dependencies) {
            let Some((name, mut rest)) = dependency.split_first() else { continue };
            let mut arguments = Vec::new();
            while !rest.is_empty() {
                let value;
                (value, rest) = split_value(rest);
                arguments.push(self.evaluate(value));
            }
            self.run(name.word(), arguments);
        }
    }

    /// What the steps of a recipe have in common.
    fn template(&mut self, recipe: &Recipe) -> PlanStep {
        let justfile = self.justfile;
        let first_text = |tokens: &[Token]| tokens.iter().find_map(Token::text).map(str::to_owned);
        let folder =
            recipe.attribute("working-directory").or(justfile.settings.get("working-directory").map(Vec::as_slice));
        let directory = match recipe.attribute("no-cd") {
            Some(_) => self.request.directory.to_owned(),
            None => resolve(&justfile.folder, &folder.and_then(first_text).unwrap_or_default()),
        };
        let exports_all = justfile.is_set("export");
        let names: Vec<_> =
            if exports_all { justfile.variables.keys().collect() } else { justfile.exported.iter().collect() };
        let own = recipe.parameters.iter().filter(|parameter| parameter.is_exported || exports_all);
        let names = names.into_iter().chain(own.map(|parameter| &parameter.name));
        let variables = names.map_while(|name| {
            let value = self.variable(name);
            self.spend(value.len() * (1 + recipe.body.len())).then(|| (name.clone(), value))
        });
        PlanStep {
            variables: variables.collect(),
            is_required: true,
            ..PlanStep::new(Action::Run(Vec::new()), None, &directory)
        }
    }

    fn run_body(&mut self, recipe: &Recipe, arguments: &[String]) {
        let template = self.template(recipe);
        let is_positional =
            self.justfile.is_set("positional-arguments") || recipe.attribute("positional-arguments").is_some();
        let arguments = if is_positional { arguments } else { &[] };
        let texts = |tokens: &[Token]| tokens.iter().filter_map(Token::text).map(str::to_owned).collect::<Vec<_>>();
        let shebang = recipe.body.first().and_then(|(_, line)| line.strip_prefix("#!")).map(split_words);
        let interpreter = shebang.or_else(|| {
            let own = texts(split_value(recipe.attribute("script")?).0);
            Some(if own.is_empty() { split_words("sh -eu") } else { own })
        });
        let shell = self.justfile.settings.get("shell").map_or_else(|| split_words("sh -cu"), |tokens| texts(tokens));
        let (mut text, mut start) = (String::new(), None);
        for (at, line) in &recipe.body {
            self.at = Some(*at);
            start.get_or_insert(*at);
            if !self.spend(line.len() + arguments.iter().chain(&shell).map(String::len).sum::<usize>()) {
                return;
            }
            if interpreter.is_some() {
                text.extend([&self.interpolate(line), "\n"]);
                continue;
            }
            text.push_str(&self.interpolate(line.trim_start()));
            if line.ends_with('\\') {
                text.pop();
                continue;
            }
            let command = text.trim_start_matches(['@', '-']).trim_end();
            let is_required = !text.starts_with('-') && !text.starts_with("@-");
            if !command.is_empty() && !command.starts_with('#') {
                let name = (!arguments.is_empty()).then(|| "just".to_owned());
                let words =
                    shell.iter().cloned().chain([command.to_owned()]).chain(name).chain(arguments.iter().cloned());
                self.plan.push(PlanStep {
                    action: Action::Run(words.collect()),
                    at: start,
                    is_required,
                    ..template.clone()
                });
            }
            (text, start) = (String::new(), None);
        }
        if let Some(command) = interpreter {
            let action = Action::Script { command, text, arguments: arguments.to_vec() };
            self.plan.push(PlanStep { action, at: start, ..template });
        }
    }
}
