//! File rules: which protected paths a call would read or write.

mod found;
mod globs;
mod reach;
mod tool_path;

pub(crate) use globs::Paths;
pub(crate) use tool_path::ToolPath;

use crate::config::{Access, Rule};
use crate::{Call, Candidate, Host, Policy};
use found::Finder;
use reach::Search;
use rustc_hash::FxHashSet;
use steering_shell::{Arg, Arguments, Command, FileUse, Filter, Kind, Origins, Reach, resolve_path};

/// The file system, as far as file rules look at it. Paths are absolute and use `/`.
pub trait Disk {
    /// With the symbolic links resolved in as much of it as exists.
    fn real_path(&self, path: &str) -> String;
    /// `None` if nothing is there.
    fn is_directory(&self, path: &str) -> Option<bool>;
    /// Whether it is a file or a directory with nothing in it.
    fn is_empty(&self, path: &str) -> bool;
    /// The names in `directory`.
    fn children(&self, directory: &str) -> Vec<(String, Kind)>;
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

/// The protected path that `used` reaches, be it named or found by `find`.
fn reached_by<'a>(finder: &Finder<'_, 'a>, origins: &Origins<'a>, used: &FileUse, cwd: Option<&str>) -> Option<String> {
    let mut is_followed = false;
    let reached = origins.around(used.path.text).find_map(|(before, found, after)| {
        // A relative path that is used from another folder names another file.
        let from = resolve_path(cwd, &format!("{before}.")).or(found.cwd.map(str::to_owned));
        let is_relative = || found.roots().take(1).any(|root| resolve_path(None, root.text).is_none());
        if from.as_deref() != found.cwd && (!before.is_empty() || is_relative()) {
            return finder.search.exhausted(1, cwd);
        }
        is_followed |= after.is_empty();
        finder.reached_by(found, Arg { glob: used.path.glob, ..Arg::new(after) }, &used.reach, cwd)
    });
    if is_followed { reached } else { reached.or_else(|| finder.search.reached_by(used, cwd)) }
}

pub(crate) fn reached<'p, 'a>(
    policy: &'p Policy,
    rules: impl Iterator<Item = (usize, &'p Rule)>,
    call: &Call<'_, 'a>,
    host: &dyn Host,
) -> Vec<Candidate> {
    let makes_directories =
        call.walk.is_some_and(|walk| walk.commands.iter().any(|command| command.program == "mkdir"));
    let searches: Vec<_> = rules
        .filter_map(|(index, rule)| {
            let mut search =
                Search::new(rule.paths.as_ref()?, rule.root.as_deref().unwrap_or(call.cwd), policy.home(), host.disk());
            search.makes_directories = makes_directories;
            Some((index, rule.access, Finder::new(search)))
        })
        .collect();
    let mut found = Vec::new();
    let mut check = |command: Option<usize>, write: bool, reach: &dyn Fn(&Finder<'_, 'a>) -> Option<String>| {
        let unwatched = if write { Access::Read } else { Access::Write };
        for (rule, _, finder) in searches.iter().filter(|(_, access, _)| *access != unwatched) {
            found.extend(reach(finder).map(|text| Candidate { rule: *rule, command, text }));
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
                check(Some(at), true, &|finder| finder.reached_by(&origin, Arg::new(""), &removal, command.cwd));
            }
            let operands = arguments.map(|arguments| arguments.files(command.is_fed)).unwrap_or_default();
            for (used, cwd) in operands.into_iter().map(|used| (used, command.cwd)).chain(redirected(command)) {
                let source = if let Reach::Destination { source, .. } = used.reach { source.text } else { "" };
                if seen.insert((command.position, command.program, used.path.text, source, used.write, cwd)) {
                    check(Some(at), used.write, &|finder| reached_by(finder, &walk.origins, &used, cwd));
                }
            }
        }
    } else if let Some(write) = tool_access(call.tool) {
        let path = ToolPath::new(call.field("path").unwrap_or("."), call.cwd, policy.home());
        let filter =
            Filter { include: call.field("glob").into_iter().collect(), skip_ignored: true, ..Filter::default() };
        let reach = if call.tool == "grep" { Reach::Tree(filter) } else { Reach::Path };
        let used = FileUse { path: Arg::new(&path.absolute), write, reach };
        check(None, write, &|finder| finder.search.reached_by(&used, Some(call.cwd)));
    }
    found
}
