//! `find`'s command line, and which entries its expression may hand to an action.

use crate::walk::{Arg, Wildcards};

/// An expression that nests deeper than this is taken to select everything.
const MAX_NESTING: usize = 64;

/// The paths that one `find` hands to one of its actions.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    pub(crate) args: &'a [Arg<'a>],
    pub cwd: Option<&'a str>,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Action {
    Print,
    Delete,
    /// An `-exec` or one of its kin, by the number of arguments after that word.
    Exec(usize),
}

/// The starting points among `find`'s arguments, and the expression after them.
pub(crate) fn find_roots<'s, 'a>(args: &'s [Arg<'a>]) -> (&'s [Arg<'a>], &'s [Arg<'a>]) {
    let is_option = |arg: &&Arg| matches!(arg.text, "-H" | "-L" | "-P" | "-E" | "-X" | "-s" | "-x");
    let args = &args[args.iter().take_while(is_option).count()..];
    args.split_at(args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count())
}

/// The command after an `-exec`, and the rest of the expression.
pub(crate) fn split_exec<'s, 'a>(args: &'s [Arg<'a>]) -> (&'s [Arg<'a>], &'s [Arg<'a>]) {
    let ends = |at: &usize| args[*at].text == ";" || (args[*at].text == "+" && *at > 0 && args[*at - 1].text == "{}");
    (0..args.len()).find(ends).map_or((args, &[]), |end| (&args[..end], &args[end + 1..]))
}

impl<'a> Found<'a> {
    pub fn roots(&self) -> impl Iterator<Item = Arg<'a>> + use<'a> {
        let roots = find_roots(self.args).0;
        roots.iter().copied().chain(roots.is_empty().then(|| Arg::new(".")))
    }

    pub fn selection(&self) -> Selection {
        let rest = find_roots(self.args).1;
        let mut parser = Parser { rest, wanted: self.action, acts: false, options: Options::default(), nesting: 0 };
        let test = match parser.sequence().filter(|_| parser.rest.is_empty()) {
            Some(test) if !parser.acts => Test::All(vec![test, parser.action(Action::Print)]),
            Some(test) => test,
            None => Test::Select(None),
        };
        Selection { test, options: parser.options, size: rest.iter().map(|arg| arg.text.len() + 1).sum() }
    }
}

pub struct Selection {
    test: Test,
    options: Options,
    /// In bytes, which is about what it costs to judge an entry.
    pub size: usize,
}

#[derive(Default)]
struct Options {
    min_depth: usize,
    max_depth: Option<usize>,
    /// A directory is visited after its contents, so `-prune` comes too late.
    contents_first: bool,
}

pub struct Entry<'e> {
    /// As `find` would print it.
    pub path: &'e str,
    pub depth: usize,
    pub is_directory: bool,
}

#[derive(Default)]
pub struct Visit {
    /// The action may be done to the entry.
    pub selected: bool,
    /// `find` is sure not to look inside it.
    pub pruned: bool,
}

impl Selection {
    pub fn max_depth(&self) -> Option<usize> {
        self.options.max_depth
    }

    pub fn visit(&self, entry: &Entry) -> Visit {
        let mut visit = Visit::default();
        if (self.options.min_depth..=self.options.max_depth.unwrap_or(usize::MAX)).contains(&entry.depth) {
            self.test.judge(entry, true, &mut visit);
        }
        Visit { pruned: visit.pruned && !self.options.contents_first, ..visit }
    }
}

enum Test {
    /// `None` depends on more than an entry's path and type.
    Fixed(Option<bool>),
    Matches {
        wildcards: Wildcards,
        whole_path: bool,
        ignores_case: bool,
    },
    IsDirectory(bool),
    Prune,
    /// The action that is asked about, and its outcome.
    Select(Option<bool>),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    Sequence(Vec<Test>),
}

impl Test {
    /// `None` may be either. `surely_tried` says that no such outcome stands before this test.
    fn judge(&self, entry: &Entry, surely_tried: bool, visit: &mut Visit) -> Option<bool> {
        match self {
            Self::Fixed(outcome) => *outcome,
            Self::Matches { wildcards, whole_path, ignores_case } => {
                let name = entry.path.rsplit('/').find(|name| !name.is_empty());
                let text = name.filter(|_| !whole_path).unwrap_or(entry.path);
                let lowered = ignores_case.then(|| text.to_lowercase());
                Some(wildcards.matches(lowered.as_deref().unwrap_or(text), &mut 0))
            }
            Self::IsDirectory(wanted) => Some(entry.is_directory == *wanted),
            Self::Prune => {
                visit.pruned |= surely_tried;
                Some(true)
            }
            Self::Select(outcome) => {
                visit.selected = true;
                *outcome
            }
            Self::Not(test) => test.judge(entry, surely_tried, visit).map(|outcome| !outcome),
            Self::All(tests) | Self::Any(tests) => {
                let (decisive, mut is_sure) = (matches!(self, Self::Any(_)), true);
                for test in tests {
                    match test.judge(entry, surely_tried && is_sure, visit) {
                        Some(outcome) if outcome == decisive => return Some(decisive),
                        outcome => is_sure &= outcome.is_some(),
                    }
                }
                is_sure.then_some(!decisive)
            }
            // GNU find reorders these, so the outcome of any one may be that of the whole.
            Self::Sequence(tests) => {
                let outcomes = tests.iter().map(|test| test.judge(entry, surely_tried, visit));
                outcomes.reduce(|a, b| a.filter(|_| a == b)).flatten()
            }
        }
    }
}

struct Parser<'a> {
    rest: &'a [Arg<'a>],
    wanted: Action,
    /// The expression has an action, so nothing is printed unasked.
    acts: bool,
    options: Options,
    nesting: usize,
}

impl<'a> Parser<'a> {
    fn next(&mut self) -> Option<&'a Arg<'a>> {
        self.rest.split_off_first()
    }

    fn eat(&mut self, words: &[&str]) -> bool {
        self.rest.first().is_some_and(|arg| words.contains(&arg.text)) && self.next().is_some()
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
        while self.rest.first().is_some_and(|arg| !matches!(arg.text, ")" | "," | "-o" | "-or")) {
            if !self.eat(&["-a", "-and"]) {
                tests.push(self.primary()?);
            }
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
        let word = self.next()?.text;
        self.options.contents_first |= matches!(word, "-depth" | "-d" | "-delete");
        self.acts |= matches!(word, "-ls" | "-printf");
        Some(match word {
            "!" | "-not" => Test::Not(Box::new(self.nested(Self::primary)?)),
            "(" => self.nested(Self::sequence).filter(|_| self.eat(&[")"]))?,
            "-name" | "-iname" | "-path" | "-ipath" | "-wholename" | "-iwholename" => matching(word, self.next()?),
            "-type" | "-xtype" => of_type(self.next()?),
            "-prune" => Test::Prune,
            "-print" | "-print0" => self.action(Action::Print),
            "-delete" => self.action(Action::Delete),
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let action = Action::Exec(self.rest.len());
                self.rest = split_exec(self.rest).1;
                self.action(action)
            }
            "-mindepth" | "-maxdepth" | "-regextype" | "-printf" => {
                match (word, self.next()?.text.parse().ok()) {
                    ("-mindepth", depth) => self.options.min_depth = depth.unwrap_or(0),
                    ("-maxdepth", depth) => self.options.max_depth = depth,
                    _ => {}
                }
                Test::Fixed(Some(true))
            }
            "-true" | "-depth" | "-d" | "-xdev" | "-mount" | "-follow" | "-ls" => Test::Fixed(Some(true)),
            // What is worth protecting is not empty, nor is a folder that holds it.
            "-false" | "-empty" => Test::Fixed(Some(false)),
            "-regex" | "-iregex" => self.next().map(|_| Test::Fixed(Some(false)))?,
            _ => {
                let is_value = |arg: &Arg| !arg.text.starts_with('-') && !matches!(arg.text, "(" | ")" | "!" | ",");
                self.rest = &self.rest[usize::from(self.rest.first().is_some_and(is_value))..];
                Test::Fixed(None)
            }
        })
    }
}

/// A pattern that is not known matches nothing, just as an unknown operand is no protected file.
fn matching(word: &str, pattern: &Arg) -> Test {
    let (ignores_case, whole_path) = (word.starts_with("-i"), !matches!(word, "-name" | "-iname"));
    let lowered = ignores_case.then(|| pattern.text.to_lowercase());
    match Wildcards::new(lowered.as_deref().unwrap_or(pattern.text)) {
        Some(wildcards) => Test::Matches { wildcards, whole_path, ignores_case },
        None => Test::Fixed((!pattern.is_known()).then_some(false)),
    }
}

/// All that is not a directory counts as a regular file.
fn of_type(letters: &Arg) -> Test {
    match (letters.text.contains('d'), letters.text.contains('f')) {
        _ if !letters.is_known() => Test::Fixed(None),
        (directory, file) if directory == file => Test::Fixed(Some(file)),
        (directory, _) => Test::IsDirectory(directory),
    }
}
