//! GNU make: which recipes a goal may run, with their variables expanded.
//!
//! make decides what a line is only after expanding it, so reading and expanding are one pass. Nothing is run, so every
//! target counts as out of date.

mod expand;
mod functions;
mod goals;
mod read;

use crate::paths::resolve;
use crate::plan::{File, Location, Plan, Surroundings};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Of variables in variables, includes in includes, and prerequisites of prerequisites.
const MAX_DEPTH: usize = 48;
/// In bytes read or produced.
const MAX_WORK: usize = 32 << 20;
/// How much of that work counts as one of the walker's steps.
const WORK_PER_UNIT: usize = 128;

#[derive(Default)]
pub struct MakeCommand<'r> {
    pub directory: &'r str,
    /// With none, the usual names are tried.
    pub makefiles: Vec<File>,
    /// Goals and assignments.
    pub operands: &'r [&'r str],
    pub is_dry_run: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Default,
    File,
    CommandLine,
    Override,
}

#[derive(Clone)]
struct Variable {
    text: Rc<str>,
    /// It is expanded at each use.
    is_recursive: bool,
    origin: Origin,
}

#[derive(Clone)]
struct Line {
    text: Rc<str>,
    at: Location,
    /// It stands under a condition that could not be decided.
    is_doubtful: bool,
}

#[derive(Default)]
struct Rule {
    /// Shared by the targets of one line, which may be hundreds.
    prerequisites: Rc<[Rc<str>]>,
    recipe: Vec<Line>,
    /// What `%` stood for in a static pattern rule.
    stem: String,
    is_double_colon: bool,
}

struct Make<'m> {
    surroundings: &'m mut dyn Surroundings,
    request: &'m MakeCommand<'m>,
    variables: FxHashMap<String, Variable>,
    /// The variables of `foreach` and `call`, and those of the targets being made. The last one wins.
    locals: Vec<(String, Variable)>,
    exported: Vec<String>,
    exports_all: bool,
    rules: Vec<Rule>,
    by_target: FxHashMap<String, Vec<usize>>,
    patterns: Vec<(String, usize)>,
    /// Each target's own assignments, as written.
    target_variables: FxHashMap<String, Vec<String>>,
    phony: FxHashSet<Rc<str>>,
    made: FxHashSet<String>,
    /// The line being read or expanded.
    at: Option<Location>,
    /// Inside a function or a condition, where a variable that nobody set counts as empty.
    is_deciding: bool,
    depth: usize,
    work: usize,
    plan: Plan,
}

/// `None` if there is no makefile.
pub fn plan(request: &MakeCommand, surroundings: &mut dyn Surroundings) -> Option<Plan> {
    let mut files = request.makefiles.clone();
    if files.is_empty() {
        let usual = ["GNUmakefile", "Makefile", "makefile"];
        files.push(usual.iter().find_map(|name| surroundings.read(&resolve(request.directory, name)))?);
    }
    let mut make = Make {
        surroundings,
        request,
        variables: FxHashMap::default(),
        locals: Vec::new(),
        exported: Vec::new(),
        exports_all: false,
        rules: Vec::new(),
        by_target: FxHashMap::default(),
        patterns: Vec::new(),
        target_variables: FxHashMap::default(),
        phony: FxHashSet::default(),
        made: FxHashSet::default(),
        at: None,
        is_deciding: false,
        depth: 0,
        work: 0,
        plan: Plan::default(),
    };
    let (assignments, goals): (Vec<&str>, Vec<&str>) = request.operands.iter().partition(|word| word.contains('='));
    make.start(&assignments, &goals);
    files.iter().for_each(|file| make.read_file(file));
    make.make_goals(&goals);
    make.surroundings.charge(make.work.min(MAX_WORK) / WORK_PER_UNIT);
    Some(make.plan)
}

impl Make<'_> {
    fn start(&mut self, assignments: &[&str], goals: &[&str]) {
        // make hands its options and assignments to the makes that it starts.
        let passed = assignments.iter().map(|assignment| crate::plan::quoted(assignment));
        let dry_run = self.request.is_dry_run.then(|| "-n".to_owned());
        let again = ["make".to_owned()].into_iter().chain(dry_run).chain(passed).collect::<Vec<_>>().join(" ");
        let defaults = [
            ("MAKE", &*again),
            ("CURDIR", self.request.directory),
            ("MAKECMDGOALS", &goals.join(" ")),
            ("MAKEFILE_LIST", ""),
            ("SHELL", "/bin/sh"),
            (".SHELLFLAGS", "-c"),
            ("RM", "rm -f"),
            ("CC", "cc"),
            ("CXX", "g++"),
            ("AR", "ar"),
        ];
        for (name, text) in defaults {
            let variable = Variable { text: text.into(), is_recursive: false, origin: Origin::Default };
            self.variables.insert(name.to_owned(), variable);
        }
        for assignment in assignments.iter().filter_map(|text| read::Assignment::parse(text)) {
            self.exported.push(assignment.name.to_owned());
            self.assign(&assignment, Origin::CommandLine);
        }
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.work = self.work.saturating_add(bytes).saturating_add(16);
        self.plan.is_cut_short |= self.work > MAX_WORK;
        self.work <= MAX_WORK
    }

    /// One level down. Past a limit nothing is done.
    fn deeper<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH || !self.spend(0) {
            self.plan.is_cut_short = true;
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}

/// What `%` stands for, if `word` fits `pattern`.
fn stem<'w>(pattern: &str, word: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((before, after)) => word.strip_prefix(before)?.strip_suffix(after),
        None => (pattern == word).then_some(""),
    }
}

/// The first of `wanted` that stands outside any brackets.
fn find_outside(text: &str, wanted: &[u8]) -> Option<usize> {
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        let is_found = depth == 0 && wanted.contains(&byte);
        match byte {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_found
    })
}
