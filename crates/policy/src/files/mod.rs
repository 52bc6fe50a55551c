//! File rules: which protected paths a call would read or write.

mod globs;
mod reach;
mod tool_path;

pub(crate) use globs::Paths;
pub(crate) use tool_path::ToolPath;

use crate::config::{Access, Rule};
use crate::{Call, Candidate, Host, Policy};
use reach::Search;
use rustc_hash::FxHashSet;
use steering_shell::{Arg, Arguments, Command, FileUse, Filter, Reach, Walk};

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

/// Each use of a file by a command, with the directory that it is relative to.
/// `finder` is the `find` that runs the command, if one does.
fn uses_of<'a>(
    policy: &Policy,
    walk: &Walk,
    command: &Command<'a>,
    finder: Option<&Command<'a>>,
) -> Vec<(FileUse<'a>, Option<&'a str>)> {
    let program = policy.programs.get(command.program);
    let operands = if program.touches_files() {
        Arguments::new(program, command.arguments()).files(command.is_fed)
    } else {
        Vec::new()
    };
    let redirected = command.redirections.iter().flat_map(|redirection| {
        let ways = [(redirection.reads_file(), false), (redirection.writes_file(), true)]
            .into_iter()
            .filter(|(does, _)| *does);
        ways.map(|(_, write)| (FileUse { path: redirection.target, write, reach: Reach::Path }, redirection.cwd))
    });
    let placed =
        operands.into_iter().flat_map(|used| match finder.filter(|_| walk.holes.show(used.path.text) == "{}") {
            Some(finder) => {
                let found = Arguments::new(policy.programs.get(finder.program), finder.arguments()).found(used.write);
                found.into_iter().map(|used| (used, finder.cwd)).collect()
            }
            None => vec![(used, command.cwd)],
        });
    placed.chain(redirected).collect()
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
    let mut check = |command: Option<usize>, used: &FileUse, cwd: Option<&str>| {
        let unwatched = if used.write { Access::Read } else { Access::Write };
        for (rule, _, search) in searches.iter().filter(|(_, access, _)| *access != unwatched) {
            found.extend(search.reached_by(used, cwd).map(|text| Candidate { rule: *rule, command, text }));
        }
    };
    if let Some(walk) = call.walk {
        // The readings of one command often use the same files.
        let mut seen = FxHashSet::default();
        let mut finder: Option<&Command> = None;
        for (at, command) in walk.commands.iter().enumerate() {
            finder = Some(command)
                .filter(|_| command.program == "find")
                .or(finder.filter(|finder| at < finder.inner_end as usize));
            for (used, cwd) in uses_of(policy, walk, command, finder) {
                let source = if let Reach::Destination { source, .. } = used.reach { source.text } else { "" };
                if seen.insert((command.position, command.program, used.path.text, source, used.write, cwd)) {
                    check(Some(at), &used, cwd);
                }
            }
        }
    } else if let Some(write) = tool_access(call.tool) {
        let path = ToolPath::new(call.field("path").unwrap_or("."), call.cwd, policy.home());
        let filter =
            Filter { include: call.field("glob").into_iter().collect(), skip_ignored: true, ..Filter::default() };
        let reach = if call.tool == "grep" { Reach::Tree(filter) } else { Reach::Path };
        check(None, &FileUse { path: Arg::new(&path.absolute), write, reach }, Some(call.cwd));
    }
    found
}
