//! `$(…)`: variables, substitution references, and the way into functions.

use super::{Make, Origin, Variable, find_outside, stem};
use crate::plan::{Action, PlanStep, UNKNOWN, is_known};

impl Make<'_> {
    pub(super) fn variable(&mut self, name: &str) -> Option<Variable> {
        self.work += self.locals.len() / 4;
        let local = self.locals.iter().rev().find(|(own, _)| own == name).map(|(_, variable)| variable);
        local.or(self.variables.get(name)).cloned().or_else(|| {
            let text = self.surroundings.variable(name)?.into();
            Some(Variable { text, is_recursive: false, origin: Origin::Default })
        })
    }

    pub(super) fn bind(&mut self, name: &str, text: &str) {
        self.locals.push((name.to_owned(), Variable { text: text.into(), is_recursive: false, origin: Origin::File }));
    }

    /// Expands text that make itself acts on.
    pub(super) fn decide(&mut self, text: &str) -> String {
        let outer = std::mem::replace(&mut self.is_deciding, true);
        let expanded = self.expand(text);
        self.is_deciding = outer;
        // A variable that was assigned earlier may hold what `value` left for the shell.
        let mut pieces = expanded.split(LEFT_TO_SHELL);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| text + piece.split_once('}').map_or(piece, |(_, rest)| rest))
    }

    /// Expands text for a shell.
    pub(super) fn command(&mut self, text: &str) -> String {
        let outer = std::mem::replace(&mut self.is_deciding, false);
        let expanded = self.expand(text);
        self.is_deciding = outer;
        expanded.replace(LEFT_TO_SHELL, "${")
    }

    pub(super) fn expand(&mut self, text: &str) -> String {
        let (mut out, mut rest) = (String::new(), text);
        while let Some((before, after)) = rest.split_once('$') {
            out.push_str(before);
            let length = match after.chars().next() {
                Some('(') => closing(after, b'(', b')'),
                Some('{') => closing(after, b'{', b'}'),
                first => first.map(char::len_utf8),
            };
            let Some(length) = length else { return out };
            let reference;
            (reference, rest) = after.split_at(length);
            let value = match reference {
                "$" => "$".to_owned(),
                _ if reference.starts_with(['(', '{']) => self.deeper(|make| make.reference(&reference[1..length - 1])),
                name => self.deeper(|make| make.value(name)),
            };
            if !self.spend(length + value.len()) {
                return UNKNOWN.to_owned();
            }
            out.push_str(&value);
        }
        out + rest
    }

    fn reference(&mut self, text: &str) -> String {
        if let Some((name, arguments)) = text.split_once([' ', '\t'])
            && let Some(value) = self.function(name, arguments.trim_start())
        {
            return value;
        }
        let name = self.decide(text);
        let substitution = name.split_once(':').and_then(|(name, rest)| Some((name, rest.split_once('=')?)));
        let Some((name, (from, to))) = substitution else { return self.value(&name) };
        let words = self.value(name);
        match from.contains('%') {
            true => self.substitute(from, to, &words),
            false => self.substitute(&format!("%{from}"), &format!("%{to}"), &words),
        }
    }

    pub(super) fn value(&mut self, name: &str) -> String {
        let is_shell_name = !name.starts_with(|first: char| first.is_ascii_digit())
            && !name.is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        match self.variable(name) {
            Some(Variable { text, is_recursive: true, .. }) if self.spend(text.len()) => self.expand(&text),
            Some(Variable { text, .. }) => text.to_string(),
            None if !is_known(name) => UNKNOWN.to_owned(),
            // It may come from the environment, which the shell has too.
            None if is_shell_name && !self.is_deciding => format!("{LEFT_TO_SHELL}{name}}}"),
            None => String::new(),
        }
    }

    pub(super) fn substitute(&mut self, from: &str, to: &str, words: &str) -> String {
        if !self.spend(words.split_whitespace().count().saturating_mul(to.len())) {
            return UNKNOWN.to_owned();
        }
        let replace = |word: &str| stem(from, word).map_or(word.to_owned(), |stem| to.replacen('%', stem, 1));
        words.split_whitespace().map(replace).collect::<Vec<_>>().join(" ")
    }

    /// Notes what `$(shell …)` runs, and gives its output.
    pub(super) fn shell(&mut self, text: &str) -> String {
        let text = self.command(text);
        if text.trim() == "pwd" {
            return self.request.directory.to_owned();
        }
        let action = Action::Shell(text);
        if !self.plan.steps.iter().rev().take(64).any(|step| step.action == action) {
            self.plan.push(PlanStep { is_shown: false, ..PlanStep::new(action, self.at, self.request.directory) });
        }
        UNKNOWN.to_owned()
    }
}

/// Stands for `${` before the name of a variable that the makefile does not set.
const LEFT_TO_SHELL: char = '\u{1}';

/// The length of the bracketed text that `text` starts with.
fn closing(text: &str, opener: u8, closer: u8) -> Option<usize> {
    let mut depth = 0;
    let end = text.bytes().position(|byte| {
        depth += i64::from(byte == opener) - i64::from(byte == closer);
        depth == 0
    });
    end.map(|end| end + 1)
}

/// At most `count` arguments. The last one keeps its commas.
pub(super) fn split_arguments(mut text: &str, count: usize) -> Vec<&str> {
    let mut arguments = Vec::new();
    while let Some(comma) = find_outside(text, b",").filter(|_| arguments.len() + 1 < count) {
        arguments.push(&text[..comma]);
        text = &text[comma + 1..];
    }
    arguments.push(text);
    arguments
}
