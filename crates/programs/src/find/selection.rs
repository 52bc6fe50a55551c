//! Which entries a `find` expression may hand to an action, judged in three-valued logic.

use crate::Wildcards;
use regex::bytes::Regex;

/// What trying a test costs beside the steps of a pattern, and what asking the disk does.
const TEST_STEPS: usize = 4;
const DISK_STEPS: usize = 512;

#[derive(Debug)]
pub struct Selection {
    pub(super) test: Test,
    pub(super) options: Options,
}

#[derive(Debug, Default)]
pub(super) struct Options {
    pub min_depth: usize,
    pub max_depth: Option<usize>,
    /// A directory is visited after its contents, so `-prune` comes too late.
    pub contents_first: bool,
    pub follows_links: bool,
}

#[derive(Debug)]
pub(super) enum Test {
    /// `None` depends on more than is known of an entry.
    Fixed(Option<bool>),
    /// It matches nothing, just as an unknown operand is no protected file.
    UnknownPattern,
    Matches {
        wildcards: Wildcards,
        whole_path: bool,
        ignores_case: bool,
    },
    Regex(Regex),
    OfKind(Vec<EntryKind>),
    Empty,
    Prune,
    /// The action that is asked about, and its outcome.
    Select(Option<bool>),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
    Sequence(Vec<Test>),
}

impl Test {
    /// Whether it holds only for entries that a pattern describes.
    pub fn names_entries(&self) -> bool {
        match self {
            Self::Matches { .. } | Self::Regex(_) => true,
            Self::All(tests) => tests.iter().any(Self::names_entries),
            Self::Any(tests) | Self::Sequence(tests) => tests.iter().all(Self::names_entries),
            _ => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Directory,
    Link,
}

pub struct Entry<'e> {
    /// As `find` would print it.
    pub path: &'e str,
    pub depth: usize,
    pub kind: EntryKind,
    pub is_empty: &'e dyn Fn() -> bool,
}

#[derive(Default)]
pub struct Visit {
    /// The action may be done to the entry.
    pub selected: bool,
    /// `find` is sure not to look inside it.
    pub pruned: bool,
    pub steps: usize,
}

impl Selection {
    pub fn follows_links(&self) -> bool {
        self.options.follows_links
    }

    pub fn visit(&self, entry: &Entry) -> Visit {
        let mut visit = Visit::default();
        if entry.depth >= self.options.min_depth {
            self.judge(&self.test, entry, true, &mut visit);
        }
        visit.pruned |= Some(entry.depth) == self.options.max_depth;
        visit
    }

    /// `None` may be either. `surely_tried` says that no such outcome stands before this test.
    fn judge(&self, test: &Test, entry: &Entry, surely_tried: bool, visit: &mut Visit) -> Option<bool> {
        visit.steps += TEST_STEPS;
        match test {
            Test::Fixed(outcome) => *outcome,
            Test::UnknownPattern => Some(false),
            Test::Matches { wildcards, whole_path, ignores_case } => {
                let name = entry.path.rsplit('/').find(|name| !name.is_empty());
                let text = name.filter(|_| !whole_path).unwrap_or(entry.path);
                let lowered = ignores_case.then(|| text.to_lowercase());
                Some(wildcards.matches(lowered.as_deref().unwrap_or(text), &mut visit.steps))
            }
            Test::Regex(regex) => Some(regex.is_match(entry.path.as_bytes())),
            Test::OfKind(_) | Test::Empty if self.options.follows_links && entry.kind == EntryKind::Link => None,
            Test::OfKind(kinds) => Some(kinds.contains(&entry.kind)),
            Test::Empty => {
                visit.steps += DISK_STEPS;
                Some((entry.is_empty)())
            }
            Test::Prune => {
                visit.pruned |= surely_tried && !self.options.contents_first;
                Some(true)
            }
            Test::Select(outcome) => {
                visit.selected = true;
                *outcome
            }
            Test::Not(test) => self.judge(test, entry, surely_tried, visit).map(|outcome| !outcome),
            Test::All(tests) | Test::Any(tests) => {
                let (decisive, mut is_sure) = (matches!(test, Test::Any(_)), true);
                for test in tests {
                    match self.judge(test, entry, surely_tried && is_sure, visit) {
                        Some(outcome) if outcome == decisive => return Some(decisive),
                        outcome => is_sure &= outcome.is_some(),
                    }
                }
                is_sure.then_some(!decisive)
            }
            // GNU find reorders these, so the outcome of any one may be that of the whole.
            Test::Sequence(tests) => {
                let outcomes = tests.iter().map(|test| self.judge(test, entry, surely_tried, visit));
                outcomes.reduce(|a, b| a.filter(|_| a == b)).flatten()
            }
        }
    }
}
