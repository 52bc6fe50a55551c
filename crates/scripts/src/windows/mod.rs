//! cmd and PowerShell, read for the files that they remove and the programs that they start.
//!
//! Conditions are not decided: every command in the text may run.

pub mod cmd;
pub mod command_line;
pub mod powershell;
mod powershell_words;

use crate::paths::resolve;
use crate::plan::{Action, File, Invocation, Location, Operation, Path, Plan, PlanStep, Surroundings, UNKNOWN};
use rustc_hash::FxHashMap;

/// A longer value is unknown.
const MAX_VALUE: usize = 8 << 10;
/// The most bytes that variables may expand to.
const MAX_EXPANSION: usize = 4 << 20;
/// How many of those bytes count as one of the walker's steps.
const BYTES_PER_UNIT: usize = 8;

/// What the two shells have in common.
struct Session<'s> {
    surroundings: &'s mut dyn Surroundings,
    directory: String,
    /// By their names in lower case.
    variables: FxHashMap<String, String>,
    environment: Vec<(String, String)>,
    at: Location,
    expanded: usize,
    plan: Plan,
}

impl<'s> Session<'s> {
    fn new(file: &File, invocation: Invocation, surroundings: &'s mut dyn Surroundings) -> Self {
        Self {
            surroundings,
            directory: invocation.directory.to_owned(),
            variables: FxHashMap::default(),
            environment: Vec::new(),
            at: Location { file: file.id, offset: 0 },
            expanded: 0,
            plan: Plan::default(),
        }
    }

    fn finish(self) -> Plan {
        self.surroundings.charge(self.expanded.min(MAX_EXPANSION) / BYTES_PER_UNIT);
        self.plan
    }

    /// Counts a value that is put into a command.
    fn expansion(&mut self, value: Option<String>) -> String {
        self.expanded += value.as_ref().map_or(0, String::len);
        self.plan.is_cut_short |= self.expanded > MAX_EXPANSION;
        value.filter(|value| value.len() <= MAX_VALUE && self.expanded <= MAX_EXPANSION).unwrap_or(UNKNOWN.to_owned())
    }

    fn environment_variable(&mut self, name: &str) -> Option<String> {
        let own = self.environment.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        own.map(|(_, value)| value.clone()).or_else(|| match &*name.to_ascii_uppercase() {
            "USERPROFILE" | "HOMEPATH" => {
                self.surroundings.variable("USERPROFILE").or_else(|| self.surroundings.variable("HOME"))
            }
            "HOMEDRIVE" => Some(String::new()),
            "CD" => Some(self.directory.clone()),
            upper => self.surroundings.variable(upper),
        })
    }

    fn export(&mut self, name: &str, value: &str) {
        self.environment.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
        if self.environment.len() < 64 && value.len() <= MAX_VALUE {
            self.environment.push((name.to_owned(), value.to_owned()));
        }
    }

    fn change_directory(&mut self, to: &str) {
        let directory = resolve(&self.directory, &to.replace('\\', "/"));
        self.directory = if directory.len() <= MAX_VALUE { directory } else { UNKNOWN.to_owned() };
    }

    fn touch(&mut self, operation: Operation, paths: &[&str]) {
        let path = |text: &&str| Path { text: text.replace('\\', "/"), is_glob: text.contains(['*', '?']) };
        self.plan.push(PlanStep::new(
            Action::File(operation, paths.iter().map(path).collect()),
            Some(self.at),
            &self.directory,
        ));
    }

    fn start(&mut self, mut words: Vec<String>) {
        let Some(program) = words.first_mut() else { return };
        *program = program.replace('\\', "/");
        let lower = program.to_ascii_lowercase();
        if !program.contains('/') || lower.ends_with(".exe") {
            *program = [".exe", ".cmd"].iter().find_map(|end| lower.strip_suffix(end)).unwrap_or(&lower).to_owned();
        }
        self.expanded += self.environment.iter().map(|(_, value)| value.len()).sum::<usize>();
        let variables = if self.expanded <= MAX_EXPANSION { self.environment.clone() } else { Vec::new() };
        self.plan.push(PlanStep { variables, ..PlanStep::new(Action::Run(words), Some(self.at), &self.directory) });
    }
}
