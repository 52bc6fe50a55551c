//! A makefile's lines: conditions, assignments, includes and rules.

use super::{Line, Make, Origin, Rule, Variable, find_outside, stem};
use crate::paths::{file_name, fits, parent, resolve};
use crate::plan::{File, Location, is_known};
use std::rc::Rc;

pub(super) struct Assignment<'t> {
    pub name: &'t str,
    /// What stands before the `=`, such as `+` or `:`.
    operator: &'t str,
    value: &'t str,
}

impl<'t> Assignment<'t> {
    pub fn parse(line: &'t str) -> Option<Self> {
        let first = find_outside(line, b"=:")?;
        let equals = first + line[first..].bytes().take_while(|byte| *byte == b':').count();
        let value = line[equals..].strip_prefix('=')?.trim_start();
        let name = line[..first].trim_end_matches(['+', '?', '!']);
        Some(Self { name: name.trim(), operator: &line[name.len()..equals], value })
    }

    /// `head` is what follows `define`: a name, and perhaps an operator.
    fn of_definition(head: &'t str, value: &'t str) -> Self {
        match Self::parse(head) {
            Some(parsed) => Self { value, ..parsed },
            None => Self { name: head, operator: "", value },
        }
    }
}

/// One `ifeq … endif`. `None` is a condition that could not be decided, and then every branch is read.
struct Conditional {
    /// For the branch at hand.
    holds: Option<bool>,
    /// Whether a branch before it was taken.
    earlier_held: Option<bool>,
}

/// Lines with their offsets. A line that ends in a backslash takes the next one with it.
fn logical_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let is_end = |at: &usize| rest[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
        let end = rest.match_indices('\n').map(|(at, _)| at).find(is_end).unwrap_or(rest.len());
        start += end + 1;
        Some((start - end - 1, &rest[..end]))
    })
}

/// A line that is no recipe, on one line and without its comment.
fn plain(line: &str) -> String {
    let is_comment = |at: &usize| !line[..*at].ends_with('\\');
    let end = line.match_indices('#').map(|(at, _)| at).find(is_comment).unwrap_or(line.len());
    line[..end].split("\\\n").map(str::trim).collect::<Vec<_>>().join(" ").replace("\\#", "#")
}

fn first_word(line: &str) -> (&str, &str) {
    let (word, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    (word, rest.trim_start())
}

impl Make<'_> {
    pub(super) fn read_file(&mut self, file: &File) {
        let name = file.path.as_deref().unwrap_or("-");
        self.assign(&Assignment { name: "MAKEFILE_LIST", operator: "+", value: name }, Origin::File);
        self.read(&file.text, &|offset| Location { file: file.id, offset });
    }

    pub(super) fn read(&mut self, text: &str, locate: &dyn Fn(usize) -> Location) {
        let mut conditionals: Vec<Conditional> = Vec::new();
        // The rules that the next recipe line belongs to.
        let mut open = 0..0;
        let mut lines = logical_lines(text);
        while let Some((offset, raw)) = lines.next().filter(|(_, raw)| self.spend(raw.len() + conditionals.len())) {
            let at = locate(offset);
            self.at = Some(at);
            let is_skipped = conditionals.iter().any(|conditional| conditional.holds == Some(false));
            let is_doubtful = conditionals.iter().any(|conditional| conditional.holds.is_none());
            let prefix = self.variables.get(".RECIPEPREFIX").and_then(|prefix| prefix.text.chars().next());
            if let Some(recipe) = raw.strip_prefix(prefix.unwrap_or('\t')).filter(|_| !open.is_empty()) {
                let line = Line { text: recipe.replace("\\\n\t", "\\\n").into(), at, is_doubtful };
                if !is_skipped && self.spend(open.len() * 16) {
                    for rule in &mut self.rules[open.clone()] {
                        rule.recipe.push(line.clone());
                    }
                }
                continue;
            }
            let line = plain(raw);
            if line.is_empty() || self.conditional(&line, &mut conditionals, is_skipped) {
                continue;
            }
            let (modifiers, statement) = split_modifiers(&line);
            let is_definition = first_word(statement).0 == "define";
            let body = if is_definition { Some(definition_body(&mut lines)) } else { None };
            if is_skipped {
                continue;
            }
            let assignment = match &body {
                Some(value) => Some(Assignment::of_definition(first_word(statement).1, value)),
                None => Assignment::parse(statement),
            };
            open = 0..0;
            if let Some(assignment) = assignment {
                self.assign_with(modifiers, &assignment);
            } else if !self.directive(modifiers, statement) {
                open = self.rule(statement, Line { text: raw.into(), at, is_doubtful });
            }
        }
    }

    fn assign_with(&mut self, modifiers: &str, assignment: &Assignment) {
        let origin = if modifiers.contains("override") { Origin::Override } else { Origin::File };
        self.assign(assignment, origin);
        if modifiers.contains("export") {
            self.exported.push(assignment.name.to_owned());
        }
    }

    /// Takes the statement if it is a directive such as `include`.
    fn directive(&mut self, modifiers: &str, statement: &str) -> bool {
        match first_word(statement) {
            ("export", "") => self.exports_all = true,
            _ if modifiers.contains("export") => {
                let names = self.decide(statement);
                self.exported.extend(names.split_whitespace().map(str::to_owned));
            }
            ("include" | "-include" | "sinclude", names) => self.include(names),
            ("undefine", name) => _ = self.variables.remove(name),
            ("unexport" | "vpath", _) => {}
            _ => return false,
        }
        true
    }

    /// Takes the line if it is part of a conditional.
    fn conditional(&mut self, line: &str, open: &mut Vec<Conditional>, is_skipped: bool) -> bool {
        match first_word(line) {
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) if is_skipped => {
                open.push(Conditional { holds: Some(false), earlier_held: Some(true) });
            }
            ("ifeq" | "ifneq" | "ifdef" | "ifndef", _) => {
                open.push(Conditional { holds: self.test(line), earlier_held: Some(false) });
            }
            ("else", rest) => {
                let Some(Conditional { holds, earlier_held }) = open.pop() else { return true };
                let earlier_held = match (earlier_held, holds) {
                    (Some(true), _) | (_, Some(true)) => Some(true),
                    (earlier, last) => earlier.and(last),
                };
                let holds = match earlier_held {
                    Some(true) => Some(false),
                    Some(false) => self.test(rest),
                    None => self.test(rest).filter(|holds| !holds),
                };
                open.push(Conditional { holds, earlier_held });
            }
            ("endif", _) => _ = open.pop(),
            _ => return false,
        }
        true
    }

    fn test(&mut self, line: &str) -> Option<bool> {
        let (keyword, rest) = first_word(line);
        let holds = match keyword {
            "ifdef" | "ifndef" => {
                let name = self.decide(rest);
                self.variable(name.trim()).is_some_and(|variable| !variable.text.is_empty())
            }
            "ifeq" | "ifneq" => {
                let (left, right) = match rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
                    Some(both) => both.split_at(find_outside(both, b",")?),
                    None => rest.get(1..)?.split_once(rest.chars().next()?)?,
                };
                let [left, right] = [left, right].map(|side| self.decide(side.trim_matches([',', ' ', '"', '\''])));
                if !is_known(&left) || !is_known(&right) {
                    return None;
                }
                left == right
            }
            _ => return Some(true),
        };
        Some(holds != keyword.starts_with("ifn"))
    }

    fn include(&mut self, names: &str) {
        // `include` expands patterns by itself, where `$(wildcard …)` would give something unknown.
        let names = self.decide(&names.replace("$(wildcard ", "$(strip "));
        for written in names.split_whitespace().filter(|name| is_known(name)) {
            let path = resolve(self.request.directory, written);
            let (folder, pattern) = (parent(&path), file_name(&path));
            let names = if pattern.contains('*') { self.surroundings.list(&folder) } else { vec![pattern.to_owned()] };
            for name in names.iter().filter(|name| fits(pattern, name)) {
                if self.spend(256)
                    && let Some(file) = self.surroundings.read(&resolve(&folder, name))
                {
                    self.deeper(|make| make.read_file(&file));
                }
            }
        }
    }

    pub(super) fn assign(&mut self, assignment: &Assignment, origin: Origin) {
        if let Some((name, variable)) = self.assigned(assignment, origin) {
            self.variables.insert(name, variable);
        }
    }

    /// What an assignment makes of its variable, unless it has no effect.
    pub(super) fn assigned(&mut self, assignment: &Assignment, origin: Origin) -> Option<(String, Variable)> {
        let Assignment { name, operator, value } = *assignment;
        let name = self.decide(name);
        let (text, is_recursive) = match (operator, self.variable(&name)) {
            (_, Some(old)) if old.origin > origin => return None,
            ("?", Some(_)) => return None,
            ("+", Some(old)) => {
                let more = if old.is_recursive { value.to_owned() } else { self.expand(value) };
                self.spend(old.text.len() / 16);
                (format!("{} {more}", old.text).trim_start().to_owned(), old.is_recursive)
            }
            ("!", _) => (self.shell(value), false),
            (":" | "::" | ":::", _) => (self.expand(value), false),
            _ => (value.to_owned(), true),
        };
        Some((name, Variable { text: text.into(), is_recursive, origin }))
    }

    /// Reads `targets: prerequisites`, and gives the rules that it makes.
    fn rule(&mut self, text: &str, line: Line) -> std::ops::Range<usize> {
        let expanded;
        let (targets, rest) = match find_outside(text, b":") {
            Some(colon) => (self.decide(&text[..colon]), &text[colon + 1..]),
            None => {
                expanded = self.decide(text);
                expanded.split_once(':').map_or((String::new(), ""), |(targets, rest)| (targets.to_owned(), rest))
            }
        };
        let is_double_colon = rest.starts_with(':');
        let rest = rest.trim_start_matches(':');
        let (head, recipe) = rest.split_at(find_outside(rest, b";").unwrap_or(rest.len()));
        // `target: NAME = value` sets a variable for that target, and makes no rule.
        if Assignment::parse(head).is_some() {
            for target in targets.split_whitespace() {
                if self.spend(rest.len()) {
                    self.target_variables.entry(target.to_owned()).or_default().push(rest.trim().to_owned());
                }
            }
            return 0..0;
        }
        let head = self.decide(head);
        // A static pattern rule is `targets: pattern: prerequisites`.
        let (pattern, prerequisites) = head.split_once(':').unwrap_or(("", &head));
        let recipe: Vec<_> = recipe.get(1..).map(|text| Line { text: text.into(), ..line }).into_iter().collect();
        let words = prerequisites.split_whitespace().filter(|word| *word != "|");
        let shared: Rc<[Rc<str>]> = words.map(|word| word.trim_start_matches("./").into()).collect();
        let start = self.rules.len();
        for target in targets.split_whitespace().map(|target| target.trim_start_matches("./")) {
            if !self.spend(64 + if pattern.is_empty() { 0 } else { prerequisites.len() * 4 }) {
                break;
            }
            let stem = stem(pattern.trim(), target).unwrap_or_default().to_owned();
            let filled = || shared.iter().map(|word| word.replacen('%', &stem, 1).into()).collect();
            let prerequisites = if pattern.is_empty() { shared.clone() } else { filled() };
            self.note_target(target, &prerequisites);
            self.rules.push(Rule { prerequisites, recipe: recipe.clone(), stem, is_double_colon });
        }
        start..self.rules.len()
    }

    fn note_target(&mut self, target: &str, prerequisites: &[Rc<str>]) {
        if target.contains('%') {
            return self.patterns.push((target.to_owned(), self.rules.len()));
        }
        self.by_target.entry(target.to_owned()).or_default().push(self.rules.len());
        match target {
            ".PHONY" if self.spend(prerequisites.len() * 16) => self.phony.extend(prerequisites.iter().cloned()),
            ".EXPORT_ALL_VARIABLES" => self.exports_all = true,
            _ if target.starts_with('.') && !target.contains('/') => {}
            _ => self.assign(&Assignment { name: ".DEFAULT_GOAL", operator: "?", value: target }, Origin::File),
        }
    }
}

/// `export`, `override` and `private`, and what follows them.
pub(super) fn split_modifiers(line: &str) -> (&str, &str) {
    let mut statement = line;
    while let ("export" | "override" | "private", rest) = first_word(statement)
        && !rest.is_empty()
        && !rest.starts_with(['=', ':', '?', '+'])
    {
        statement = rest;
    }
    line.split_at(line.len() - statement.len())
}

fn definition_body<'t>(lines: &mut impl Iterator<Item = (usize, &'t str)>) -> String {
    let mut depth = 1;
    let body = lines.map(|(_, line)| line).take_while(|line| {
        match first_word(line.trim()).0 {
            "define" => depth += 1,
            "endef" => depth -= 1,
            _ => {}
        }
        depth > 0
    });
    body.collect::<Vec<_>>().join("\n")
}
