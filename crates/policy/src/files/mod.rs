//! File rules: which protected paths a call would read or write.

mod found;
mod globs;
mod reach;
mod tool_path;

pub(crate) use globs::Paths;
pub(crate) use tool_path::ToolPath;

use crate::config::{Access, Rule};
use crate::{Call, Candidate, Host, Policy};
use reach::Search;
use rustc_hash::FxHashSet;
use steering_shell::{Arg, Arguments, Command, FileUse, Filter, Reach};

/// The file system, as far as file rules look at it. Paths are absolute and use `/`.
pub trait Disk {
    /// With the symbolic links resolved in as much of it as exists.
    fn real_path(&self, path: &str) -> String;
    /// `None` if nothing is there.
    fn is_directory(&self, path: &str) -> Option<bool>;
    /// Each path below `directory` and whether it is a directory, without following links.
    fn descendants(
        &self,
        directory: &str,
        filter: &Filter,
        depth: Option<usize>,
    ) -> Box<dyn Iterator<Item = (String, bool)>>;
}

/// Whether one of pi's own tools writes the file in its `path`, or only reads it.
pub(crate) fn tool_access(tool: &str) -> Option<bool> {
    match tool {
        "write" | "edit" => Some(true),
        "read" | "grep" => Some(false),
        _ => None,
    }
}

/// The files that a command's redirections open, each with the directory that it is relative to.
fn redirected<'a>(command: &Command<'a>) -> impl Iterator<Item = (FileUse<'a>, Option<&'a str>)> + use<'a> {
    command.redirections.iter().flat_map(|redirection| {
        let ways = [(redirection.reads_file(), false), (redirection.writes_file(), true)]
            .into_iter()
            .filter(|(does, _)| *does);
        ways.map(|(_, write)| (FileUse { path: redirection.target, write, reach: Reach::Path }, redirection.cwd))
    })
}

pub(crate) fn reached<'p>(
    policy: &'p Policy,
    rules: impl Iterator<Item = (usize, &'p Rule)>,
    call: &Call,
    host: &dyn Host,
) -> Vec<Candidate> {
    let makes_directories =
        call.walk.is_some_and(|walk| walk.commands.iter().any(|command| command.program == "mkdir"));
    let searches: Vec<_> = rules
        .filter_map(|(index, rule)| {
            let mut search =
                Search::new(rule.paths.as_ref()?, rule.root.as_deref().unwrap_or(call.cwd), policy.home(), host.disk());
            search.makes_directories = makes_directories;
            Some((index, rule.access, search))
        })
        .collect();
    let mut found = Vec::new();
    let mut check = |command: Option<usize>, write: bool, reach: &dyn Fn(&Search) -> Option<String>| {
        let unwatched = if write { Access::Read } else { Access::Write };
        for (rule, _, search) in searches.iter().filter(|(_, access, _)| *access != unwatched) {
            found.extend(reach(search).map(|text| Candidate { rule: *rule, command, text }));
        }
    };
    if let Some(walk) = call.walk {
        // The readings of one command often use the same files.
        let mut seen = FxHashSet::default();
        for (at, command) in walk.commands.iter().enumerate() {
            let program = policy.programs.get(command.program);
            let arguments = program.touches_files().then(|| Arguments::new(program, command.arguments()));
            if let Some(origin) = arguments.as_ref().and_then(|arguments| arguments.deleted(command.cwd)) {
                let removal = Reach::Removal { recursive: false };
                check(Some(at), true, &|search| search.reached_through(&origin, &removal, command.cwd));
            }
            let operands = arguments.map(|arguments| arguments.files(command.is_fed)).unwrap_or_default();
            for (used, cwd) in operands.into_iter().map(|used| (used, command.cwd)).chain(redirected(command)) {
                let source = if let Reach::Destination { source, .. } = used.reach { source.text } else { "" };
                if seen.insert((command.position, command.program, used.path.text, source, used.write, cwd)) {
                    check(Some(at), used.write, &|search| {
                        let through = |origin| search.reached_through(origin, &used.reach, cwd);
                        let mut origins = walk.origins.of(used.path.text).peekable();
                        if origins.peek().is_some() { origins.find_map(through) } else { search.reached_by(&used, cwd) }
                    });
                }
            }
        }
    } else if let Some(write) = tool_access(call.tool) {
        let path = ToolPath::new(call.field("path").unwrap_or("."), call.cwd, policy.home());
        let filter =
            Filter { include: call.field("glob").into_iter().collect(), skip_ignored: true, ..Filter::default() };
        let reach = if call.tool == "grep" { Reach::Tree(filter) } else { Reach::Path };
        let used = FileUse { path: Arg::new(&path.absolute), write, reach };
        check(None, write, &|search| search.reached_by(&used, Some(call.cwd)));
    }
    found
}
