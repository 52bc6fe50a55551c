//! One of a task's texts to the step that it runs: with its arguments, its directory and its variables.

use super::runners::{Passed, Text};
use super::templates::Templates;
use super::{DIRECTORY_KEYS, Site, Tasks, spelled};
use crate::paths::resolve;
use crate::plan::{Action, Location, PlanStep, UNKNOWN, quoted, split_words};
use serde_json::Value;

/// A command that is spread over lines, without their comments.
fn on_one_line(text: &str) -> String {
    let lines = text.trim().lines().filter(|line| !line.trim_start().starts_with('#'));
    let without_comment = |line: &'_ str| match line.split_once(" #") {
        Some((code, _)) if !code.contains(['"', '\'']) => code.to_owned(),
        _ => line.trim_end_matches('\\').to_owned(),
    };
    lines.map(without_comment).collect::<Vec<_>>().join(" ")
}

/// `None` if the text has no such placeholder.
fn in_place_of(placeholder: &str, text: &str, arguments: &str) -> Option<String> {
    let with_default = || {
        let (before, rest) = text.split_once(&format!("{}:", placeholder.strip_suffix('}')?))?;
        let (default, after) = rest.split_once('}')?;
        Some([before, if arguments.is_empty() { default } else { arguments }, after].concat())
    };
    text.contains(placeholder).then(|| text.replace(placeholder, arguments)).or_else(with_default)
}

fn variables_in(text: &str) -> impl Iterator<Item = &str> {
    let names = text.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    let names = names.filter_map(|rest| rest.split(|char: char| !char.is_ascii_alphanumeric() && char != '_').next());
    names.filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()) && !matches!(*name, "HOME" | "PWD"))
}

impl Tasks<'_> {
    pub(super) fn start(&mut self, written: &str, site: Site) {
        let sheet = &self.sheets.all[site.sheet];
        let places = self.runner.placeholder.map_or(0, |placeholder| written.matches(placeholder).count());
        if !self.spend(sheet.file.text.len() + site.arguments.len().saturating_mul(1 + places)) {
            return;
        }
        let text = self.filled(written.trim(), site);
        let text = match site.kind {
            Text::Command | Text::TaskOrCommand => on_one_line(&text),
            Text::Path => quoted(&resolve(&sheet.folder, &text)),
            _ => text,
        };
        let placed = self.runner.placeholder.and_then(|it| in_place_of(it, &text, site.arguments.trim_start()));
        let appended = if site.passed == Passed::Nowhere || placed.is_some() { "" } else { site.arguments };
        let text = placed.unwrap_or(text);
        let variables = self.environment(&text, site);
        let action = match text.strip_prefix("#!").and_then(|rest| rest.lines().next()).map(split_words) {
            Some(command) => Action::Script { command, text, arguments: split_words(appended) },
            None => Action::Shell(text + appended),
        };
        // An escape can keep the text from being found, and then the trail points at the top of the file.
        let offset = written.trim().split(['\n', '"', '\\']).next().and_then(|start| sheet.file.text.find(start));
        let at = Location { file: sheet.file.id, offset: offset.unwrap_or(0) };
        let step = PlanStep { variables, ..PlanStep::new(action, Some(at), &self.directory(site)) };
        self.plan.push(step);
    }

    fn filled(&mut self, text: &str, site: Site) -> String {
        let own = &self.sheets.all[site.sheet];
        let root = &self.sheets.all[own.root];
        let (arguments, start) = (spelled(self.request.arguments), self.request.directory);
        let built_in = &[
            ("CLI_ARGS", arguments.trim_start()),
            ("ROOT_DIR", &root.folder),
            ("config_root", &root.folder),
            ("USER_WORKING_DIR", start),
            ("cwd", start),
        ];
        let outer = [&root.settings["vars"], &own.settings["vars"], self.given, site.variables].into_iter();
        let tables = &outer.chain(site.scopes[1..].iter().map(|scope| &scope["vars"])).collect::<Vec<_>>();
        let mut templates = Templates { tags: self.runner.tags, built_in, tables, active: Vec::new(), filled: 0 };
        let text = templates.fill(text);
        self.plan.is_cut_short |= templates.is_past_limit();
        self.work += templates.filled + arguments.len() + text.len();
        text
    }

    /// A task keeps its own variables to itself, and gives another only those that stand beside its name.
    pub(super) fn variables_of_call(&mut self, site: Site) -> Value {
        let call = site.scopes.last().filter(|scope| scope["task"].is_string());
        let Some(given) = call.and_then(|call| call["vars"].as_object()) else { return Value::Null };
        let filled = given.iter().map(|(name, value)| {
            let text = value.as_str().filter(|_| self.spend(name.len()));
            (name.clone(), text.map(|text| self.filled(text, site)))
        });
        Value::from_iter(filled)
    }

    fn directory(&mut self, site: Site) -> String {
        let base = if self.runner.stays { self.request.directory } else { &self.sheets.all[site.sheet].folder };
        let own = site.scopes.iter().rev().find_map(|scope| DIRECTORY_KEYS.iter().find_map(|key| scope.get(key)));
        let own = own.map_or(Some("."), |path| path.as_str()).map(|path| self.filled(path, site));
        resolve(base, own.as_deref().filter(|path| !path.contains(['$', '~'])).unwrap_or(UNKNOWN))
    }

    /// A runner has many ways to set a variable, so one that the text uses is never taken to be unset.
    fn environment(&mut self, text: &str, site: Site) -> Vec<(String, String)> {
        let unknown = variables_in(text).filter(|name| self.surroundings.variable(name).is_none());
        let mut all: Vec<_> = unknown.map(|name| (name.to_owned(), UNKNOWN.to_owned())).collect();
        for (name, value) in site.scopes.iter().filter_map(|scope| scope["env"].as_object()).flatten() {
            let value = value.as_str().filter(|value| self.spend(name.len()) && !value.contains('$'));
            all.push((name.clone(), value.map_or(UNKNOWN.to_owned(), |value| self.filled(value, site))));
        }
        all
    }
}
