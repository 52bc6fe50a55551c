//! `find`'s expression to a [`Selection`].

use super::selection::{EntryKind, Options, Selection, Test};
use super::{Action, split_exec, split_roots};
use crate::{Argument, Dialect, Wildcards};

/// Each takes long to compile, so further ones are left undecided.
const MAX_REGEXES: usize = 16;
/// An expression that nests deeper than this is taken to select everything.
const MAX_NESTING: usize = 64;

impl Selection {
    /// What a `find` with these arguments hands to one of its actions.
    pub fn new<'a, A: Argument<'a>>(args: &'a [A], wanted: Action) -> Self {
        let (roots, rest) = split_roots(args);
        let leading_options = &args[..args.len() - roots.len() - rest.len()];
        let has = |word| leading_options.iter().any(|arg| arg.text() == word);
        let mut parser = Parser {
            rest,
            wanted,
            acts: false,
            options: Options { contents_first: has("-d"), follows_links: has("-L"), ..Options::default() },
            dialect: if has("-E") { Dialect::Extended } else { Dialect::Emacs },
            regexes: 0,
            nesting: 0,
        };
        let test = match parser.sequence().filter(|_| parser.rest.is_empty()) {
            Some(test) if !parser.acts => Test::All(vec![test, parser.action(Action::Print)]),
            Some(test) => test,
            None => Test::Select(None),
        };
        Self { test, options: parser.options }
    }
}

struct Parser<'a, A> {
    rest: &'a [A],
    wanted: Action,
    /// The expression has an action, so nothing is printed unasked.
    acts: bool,
    options: Options,
    dialect: Dialect,
    regexes: usize,
    nesting: usize,
}

impl<'a, A: Argument<'a>> Parser<'a, A> {
    fn next(&mut self) -> Option<&'a A> {
        self.rest.split_off_first()
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|arg| words.contains(&arg.text())) && self.next().is_some()
    }

    fn separated(&mut self, separators: &[&str], item: fn(&mut Self) -> Option<Test>) -> Option<Vec<Test>> {
        let mut tests = vec![item(self)?];
        while self.eat(separators) {
            tests.push(item(self)?);
        }
        Some(tests)
    }

    fn sequence(&mut self) -> Option<Test> {
        self.separated(&[","], |parser| parser.separated(&["-o", "-or"], Self::all).map(Test::Any)).map(Test::Sequence)
    }

    fn all(&mut self) -> Option<Test> {
        let mut tests = Vec::new();
        while self.rest.first().is_some_and(|arg| !matches!(arg.text(), ")" | "," | "-o" | "-or")) {
            if !self.eat(&["-a", "-and"]) {
                tests.push(self.primary()?);
            }
        }
        // Beside a name that is spelled out, an unknown pattern may well match.
        if tests.iter().any(Test::names_entries) {
            tests
                .iter_mut()
                .filter(|test| matches!(test, Test::UnknownPattern))
                .for_each(|test| *test = Test::Fixed(None));
        }
        Some(Test::All(tests))
    }

    fn nested(&mut self, inner: fn(&mut Self) -> Option<Test>) -> Option<Test> {
        self.nesting += 1;
        let test = (self.nesting <= MAX_NESTING).then(|| inner(self))?;
        self.nesting -= 1;
        test
    }

    fn action(&mut self, action: Action) -> Test {
        self.acts = true;
        let outcome = (!matches!(action, Action::Exec(_))).then_some(true);
        if action == self.wanted { Test::Select(outcome) } else { Test::Fixed(outcome) }
    }

    fn primary(&mut self) -> Option<Test> {
        let word = self.next()?.text();
        self.acts |= matches!(word, "-ls" | "-printf");
        self.options.contents_first |= matches!(word, "-depth" | "-d" | "-delete");
        self.options.follows_links |= word == "-follow";
        Some(match word {
            "!" | "-not" => Test::Not(Box::new(self.nested(Self::primary)?)),
            "(" => self.nested(Self::sequence).filter(|_| self.eat(&[")"]))?,
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename" | "-regex" | "-iregex" => {
                let pattern = self.next()?;
                if pattern.is_known() {
                    self.matching(word, pattern.text()).unwrap_or(Test::Fixed(None))
                } else {
                    Test::UnknownPattern
                }
            }
            "-type" => of_type(self.next()?),
            "-empty" => Test::Empty,
            "-prune" => Test::Prune,
            "-print" | "-print0" => self.action(Action::Print),
            "-printf" if self.eat(&[r"%p\n", r"%p\0"]) => self.action(Action::Print),
            "-delete" => self.action(Action::Delete),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let action = Action::Exec(self.rest.len());
                self.rest = split_exec(self.rest).1;
                self.action(action)
            }
            "-mindepth" | "-maxdepth" | "-regextype" | "-printf" => {
                let value = self.next()?.text();
                match word {
                    "-mindepth" => self.options.min_depth = value.parse().unwrap_or(0),
                    "-maxdepth" => self.options.max_depth = value.parse().ok(),
                    "-regextype" => self.dialect = Dialect::of_find(value),
                    _ => {}
                }
                Test::Fixed(Some(true))
            }
            "-true" | "-depth" | "-d" | "-xdev" | "-mount" | "-follow" | "-ls" => Test::Fixed(Some(true)),
            "-false" => Test::Fixed(Some(false)),
            _ => {
                let is_value = |arg: &A| !arg.text().starts_with('-') && !matches!(arg.text(), "(" | ")" | "!" | ",");
                self.rest = &self.rest[usize::from(self.rest.first().is_some_and(is_value))..];
                Test::Fixed(None)
            }
        })
    }

    fn matching(&mut self, word: &str, pattern: &str) -> Option<Test> {
        let (ignores_case, whole_path) = (word.starts_with("-i"), !matches!(word, "-name" | "-iname"));
        if word.ends_with("regex") {
            self.regexes += 1;
            if self.regexes > MAX_REGEXES {
                return None;
            }
            let pattern = format!("^(?s:{})$", self.dialect.translate(pattern)?);
            return Dialect::compile(&pattern, ignores_case).map(Test::Regex);
        }
        let lowered = ignores_case.then(|| pattern.to_lowercase());
        Some(Test::Matches {
            wildcards: Wildcards::new(lowered.as_deref().unwrap_or(pattern))?,
            whole_path,
            ignores_case,
        })
    }
}

fn of_type<'a>(letters: &impl Argument<'a>) -> Test {
    let kinds = [('f', EntryKind::File), ('d', EntryKind::Directory), ('l', EntryKind::Link)].into_iter();
    let kinds = kinds.filter(|(letter, _)| letters.text().contains(*letter)).map(|(_, kind)| kind);
    if letters.is_known() { Test::OfKind(kinds.collect()) } else { Test::Fixed(None) }
}
