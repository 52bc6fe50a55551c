//! make's functions.

use super::expand::split_arguments;
use super::{Make, Origin, stem};
use crate::paths::{file_name, resolve};
use crate::plan::{UNKNOWN, is_known};

fn joined<T: AsRef<str>>(words: impl Iterator<Item = T>) -> String {
    words.fold(String::new(), |text, word| if text.is_empty() { text } else { text + " " } + word.as_ref())
}

/// Where the suffix of a file's name starts.
fn dot(word: &str) -> usize {
    word.rfind(['.', '/']).filter(|at| word[*at..].starts_with('.')).unwrap_or(word.len())
}

impl Make<'_> {
    /// `None` if there is no such function.
    pub(super) fn function(&mut self, name: &str, text: &str) -> Option<String> {
        let count = match name {
            "shell" => return Some(self.shell(text)),
            "if" | "or" | "and" | "foreach" | "call" | "eval" => return Some(self.control(name, text)),
            "subst" | "patsubst" | "wordlist" => 3,
            "findstring" | "filter" | "filter-out" | "word" | "addprefix" | "addsuffix" | "join" | "file" => 2,
            "strip" | "sort" | "words" | "firstword" | "lastword" | "dir" | "notdir" | "suffix" | "basename"
            | "abspath" | "realpath" | "wildcard" | "origin" | "value" | "flavor" | "info" | "warning" | "error" => 1,
            _ => return None,
        };
        let arguments: Vec<_> = split_arguments(text, count).into_iter().map(|text| self.decide(text)).collect();
        let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
        Some(self.compute(name, &arguments).unwrap_or_else(|| UNKNOWN.to_owned()))
    }

    /// The functions that expand all of their arguments. `None` is unknown.
    fn compute(&mut self, name: &str, arguments: &[&str]) -> Option<String> {
        let last = *arguments.last()?;
        let mut words = last.split_whitespace();
        let others: usize = arguments[..arguments.len() - 1].iter().map(|text| text.len()).sum();
        if !self.spend(if name == "subst" { last.len() / 4 } else { words.clone().count() }.saturating_mul(others)) {
            return None;
        }
        let directory = self.request.directory;
        Some(match (name, arguments) {
            ("info" | "warning" | "error", _) => String::new(),
            ("strip", _) => joined(words),
            ("patsubst", [from, to, _]) => self.substitute(from.trim(), to.trim(), last),
            ("addprefix", [prefix, _]) => joined(words.map(|word| [prefix, word].concat())),
            ("addsuffix", [suffix, _]) => joined(words.map(|word| [word, suffix].concat())),
            ("abspath" | "realpath", _) => joined(words.map(|word| resolve(directory, word))),
            _ if !arguments.iter().all(|text| is_known(text)) => return None,
            ("subst", [from, to, _]) if !from.is_empty() => last.replace(from, to),
            ("findstring", [wanted, _]) => if last.contains(wanted) { wanted } else { "" }.to_owned(),
            ("filter" | "filter-out", [patterns, _]) => {
                let fits = |word: &str| patterns.split_whitespace().any(|pattern| stem(pattern, word).is_some());
                joined(words.filter(|word| fits(word) == (name == "filter")))
            }
            ("sort", _) => joined(words.collect::<std::collections::BTreeSet<_>>().into_iter()),
            ("words", _) => words.count().to_string(),
            ("firstword", _) => joined(words.take(1)),
            ("lastword", _) => words.next_back().unwrap_or_default().to_owned(),
            ("word", [at, _]) => joined(words.skip(at.trim().parse::<usize>().ok()?.checked_sub(1)?).take(1)),
            ("wordlist", [from, to, _]) => {
                joined(words.take(to.trim().parse().ok()?).skip(from.trim().parse::<usize>().ok()?.checked_sub(1)?))
            }
            ("dir", _) => joined(words.map(|word| word.rfind('/').map_or("./", |slash| &word[..=slash]))),
            ("notdir", _) => joined(words.map(file_name)),
            ("suffix", _) => joined(words.map(|word| &word[dot(word)..])),
            ("basename", _) => joined(words.map(|word| &word[..dot(word)])),
            ("wildcard", _) if !last.contains(['*', '?', '[']) => {
                joined(words.filter(|word| self.surroundings.exists(&resolve(directory, word))))
            }
            ("value", _) => self.variable(last.trim()).map(|variable| variable.text.to_string()).unwrap_or_default(),
            ("origin", _) => match self.variable(last.trim()).map(|variable| variable.origin) {
                None => "undefined",
                Some(Origin::File) => "file",
                Some(Origin::CommandLine) => "command line",
                Some(Origin::Override) => "override",
                Some(Origin::Default) => return None,
            }
            .to_owned(),
            _ => return None,
        })
    }

    /// The functions that choose what they expand.
    fn control(&mut self, name: &str, text: &str) -> String {
        let arguments = split_arguments(text, if matches!(name, "if" | "foreach") { 3 } else { usize::MAX });
        let outer = self.locals.len();
        let value = match (name, &arguments[..]) {
            ("if", [condition, then, otherwise @ ..]) => match self.decide(condition).trim() {
                "" => self.expand(otherwise.first().unwrap_or(&"")),
                condition if is_known(condition) => self.expand(then),
                // Either branch may start something, so both are expanded.
                _ => arguments[1..].iter().map(|branch| self.expand(branch)).fold(UNKNOWN.to_owned(), |text, _| text),
            },
            ("or", _) => {
                arguments.iter().map(|text| self.decide(text.trim())).find(|text| !text.is_empty()).unwrap_or_default()
            }
            ("and", [conditions @ .., last]) if conditions.iter().all(|text| !self.decide(text.trim()).is_empty()) => {
                self.expand(last)
            }
            ("foreach", [variable, list, body]) => {
                let list = self.decide(list);
                joined(list.split_whitespace().map_while(|word| {
                    self.locals.truncate(outer);
                    self.bind(variable.trim(), word);
                    self.spend(body.len()).then(|| self.expand(body))
                }))
            }
            ("call", [function, rest @ ..]) => {
                let (function, values) = (self.decide(function), rest.iter().map(|text| self.expand(text)));
                let values: Vec<_> = values.collect();
                // The numbers that this call leaves out hide those of a call around it.
                for number in 0..values.len().max(9) {
                    self.bind(&(number + 1).to_string(), values.get(number).map_or("", String::as_str));
                }
                self.value(function.trim())
            }
            ("eval", _) => {
                if let (lines, Some(at)) = (self.decide(text), self.at) {
                    self.read(&lines, &|_| at);
                }
                String::new()
            }
            _ => String::new(),
        };
        self.locals.truncate(outer);
        value
    }
}
