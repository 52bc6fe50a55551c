//! From goals, through their prerequisites, to the recipe lines that may run.

use super::read::{Assignment, split_modifiers};
use super::{Line, Make, Origin, stem};
use crate::paths::{file_name, parent, resolve};
use crate::plan::{Action, PlanStep, is_known, split_words};
use std::rc::Rc;

/// All that the rules say about one target.
#[derive(Default)]
struct Target {
    prerequisites: Vec<Rc<str>>,
    recipe: Vec<Line>,
    stem: String,
}

impl Make<'_> {
    pub(super) fn make_goals(&mut self, goals: &[&str]) {
        let default = self.decide("$(.DEFAULT_GOAL)");
        for goal in goals.iter().copied().chain(goals.is_empty().then(|| default.trim())) {
            self.make(goal.trim_start_matches("./"));
        }
    }

    fn exists(&mut self, name: &str) -> bool {
        !is_known(name) || self.surroundings.exists(&resolve(self.request.directory, name))
    }

    fn target(&mut self, name: &str) -> Target {
        let mut target = Target::default();
        for rule in self.by_target.get(name).into_iter().flatten().map(|rule| &self.rules[*rule]) {
            if rule.recipe.is_empty() {
                target.prerequisites.extend_from_slice(&rule.prerequisites);
                continue;
            }
            target.prerequisites.splice(..0, rule.prerequisites.iter().cloned());
            // A later recipe replaces an earlier one, unless a condition chooses between them.
            if !rule.is_double_colon && !rule.recipe[0].is_doubtful {
                target.recipe.clear();
            }
            target.recipe.extend_from_slice(&rule.recipe);
            target.stem.clone_from(&rule.stem);
        }
        if target.recipe.is_empty() && !self.phony.contains(name) {
            self.add_pattern_rule(name, &mut target);
        }
        target
    }

    /// Takes the most specific pattern rule whose prerequisites exist or can be made.
    fn add_pattern_rule(&mut self, name: &str, target: &mut Target) {
        self.spend(self.patterns.len() * 4);
        let with_recipe = self.patterns.iter().filter(|(_, rule)| !self.rules[*rule].recipe.is_empty());
        let mut fitting: Vec<_> =
            with_recipe.filter_map(|(pattern, rule)| Some((stem(pattern, name)?, *rule))).collect();
        fitting.sort_by_key(|(stem, _)| stem.len());
        for (stem, rule) in fitting {
            let needed: Vec<Rc<str>> =
                self.rules[rule].prerequisites.iter().map(|word| Rc::from(word.replacen('%', stem, 1))).collect();
            let matches_anything = stem == name && self.exists(name);
            if self.spend(needed.len() * 256)
                && !matches_anything
                && needed.iter().all(|word| self.by_target.contains_key(&**word) || self.exists(word))
            {
                target.prerequisites.splice(..0, needed);
                (target.recipe, target.stem) = (self.rules[rule].recipe.clone(), stem.to_owned());
                return;
            }
        }
    }

    fn make(&mut self, name: &str) {
        if self.made.contains(name) {
            return;
        }
        self.made.insert(name.to_owned());
        let (target, outer) = (self.target(name), self.locals.len());
        for text in self.target_variables.get(name).cloned().unwrap_or_default() {
            let (modifiers, statement) = split_modifiers(&text);
            let assigned = Assignment::parse(statement).and_then(|assignment| self.assigned(&assignment, Origin::File));
            self.exported
                .extend(assigned.iter().filter(|_| modifiers.contains("export")).map(|(name, _)| name.clone()));
            self.locals.extend(assigned);
        }
        target.prerequisites.iter().for_each(|prerequisite| self.deeper(|make| make.make(prerequisite)));
        let is_sure = !target.recipe.is_empty() && (self.phony.contains(name) || !self.exists(name));
        let is_up_to_date = !is_sure && target.prerequisites.is_empty() && is_known(name);
        if !target.recipe.is_empty() && !is_up_to_date {
            let all = target.prerequisites.join(" ");
            let first = target.prerequisites.first().map_or("", |first| first);
            let automatic = [("@", name), ("<", first), ("^", &all), ("+", &all), ("?", &all), ("*", &target.stem)];
            automatic.into_iter().for_each(|(variable, text)| self.bind(variable, text));
            self.bind("@D", &parent(name));
            self.bind("@F", file_name(name));
            self.run_recipe(&target.recipe, is_sure);
        }
        self.locals.truncate(outer);
    }

    fn run_recipe(&mut self, recipe: &[Line], is_sure: bool) {
        let is_one_shell = self.by_target.contains_key(".ONESHELL");
        let is_sure = is_sure && !self.by_target.contains_key(".IGNORE");
        let variables = self.environment();
        // Before the lines, which may use up the work that is left.
        let shell = split_words(&self.decide("$(SHELL) $(.SHELLFLAGS)"));
        let mut steps: Vec<PlanStep> = Vec::new();
        'lines: for line in recipe {
            self.at = Some(line.at);
            let expanded = self.command(&line.text);
            let starts_make = line.text.contains("$(MAKE)") || line.text.contains("${MAKE}");
            for command in commands(&expanded) {
                let text = command.trim_start_matches(['@', '-', '+', ' ', '\t']);
                let marks = &command[..command.len() - text.len()];
                if text.is_empty() || (self.request.is_dry_run && !starts_make && !marks.contains('+')) {
                    continue;
                }
                match steps.last_mut() {
                    Some(PlanStep { action: Action::Shell(script), is_required, .. }) if is_one_shell => {
                        script.extend(["\n", text]);
                        *is_required &= !line.is_doubtful;
                    }
                    _ if !self.spend(variables.iter().map(|(_, text)| text.len() + 32).sum()) => break 'lines,
                    _ => steps.push(PlanStep {
                        variables: variables.clone(),
                        is_required: is_sure && !line.is_doubtful && !marks.contains('-'),
                        ..PlanStep::new(Action::Shell(text.to_owned()), Some(line.at), self.request.directory)
                    }),
                }
            }
        }
        let is_usual = shell == ["/bin/sh", "-c"] || !shell.iter().all(|word| is_known(word));
        for mut step in steps {
            if let (Action::Shell(text), false) = (&step.action, is_usual) {
                step.action = Action::Run([&shell[..], std::slice::from_ref(text)].concat());
            }
            self.plan.push(step);
        }
    }

    fn environment(&mut self) -> Vec<(String, String)> {
        let mut names = self.exported.clone();
        if self.exports_all {
            let own = self.variables.iter().filter(|(_, variable)| variable.origin != Origin::Default);
            names.extend(own.map(|(name, _)| name.clone()));
        }
        names.sort();
        names.dedup();
        self.spend(names.len() * 16);
        names.retain(|name| self.variable(name).is_some());
        names
            .into_iter()
            .map(|name| (self.decide(&format!("$({name})")), name))
            .map(|(text, name)| (name, text))
            .collect()
    }
}

/// A variable may expand to several lines, each of which is a command.
fn commands(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split(move |char| std::mem::replace(&mut previous, char) != '\\' && char == '\n')
}
