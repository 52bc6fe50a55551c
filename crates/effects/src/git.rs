//! What a git command selects in a repository. The `workspace` crate finds out which files that is.

use crate::command::Invocation;
use crate::{Globbing, Paths, resolve_path};
use std::path::Path;
use steering_programs::{Choice, GitSpec, HOLE};
pub use steering_programs::{Mode, Select};
use steering_shell::{Command, Variable};

/// In a longer call, a new folder is not followed from its `mkdir` to git.
const MAX_EARLIER_COMMANDS: usize = 64;
const MAKING_REPOSITORIES: [&str; 4] = ["init", "clone", "worktree", "submodule"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitTarget {
    pub select: Select,
    pub modes: Vec<Mode>,
    pub cwd: String,
    /// An earlier `mkdir` makes `cwd`, and nothing since can have put a repository there.
    pub is_in_new_folder: bool,
    /// It runs once in each submodule of the repository at `cwd`.
    pub in_submodules: bool,
    /// From an option, or from a variable that the call sets.
    pub git_dir: Option<String>,
    pub work_tree: Option<String>,
    /// The values of `-c`.
    pub settings: Vec<String>,
    /// The operands before `--`, and those after it if it is there. The shell expands their globs in its own directory.
    pub operands: Vec<Paths>,
    pub paths: Option<Vec<Paths>>,
    /// `Some(None)` if one is given, but is not known.
    pub revision: Option<Option<String>>,
    pub patterns: Vec<String>,
    pub count: Option<usize>,
}

fn known(text: &str) -> Option<String> {
    (!text.contains(HOLE)).then(|| text.to_owned())
}

/// `name` with a small first letter, as a spec writes it.
fn spelled(name: impl std::fmt::Debug) -> String {
    let name = format!("{name:?}");
    name[..1].to_lowercase() + &name[1..]
}

impl GitTarget {
    /// `None` if the repository cannot be told.
    pub(crate) fn new(git: &GitSpec, on: &Choice, invocation: &Invocation) -> Option<Self> {
        let arguments = invocation.arguments;
        let around_submodules = invocation.cwd.is_none().then(|| invocation.folder_of_foreach()).flatten();
        let cwd = invocation.cwd.or(around_submodules)?;
        let shell_cwd = invocation.command.and_then(|(_, command)| command.shell_cwd()).or(invocation.cwd);
        let words = |selected: &[steering_programs::Selected]| {
            let paths = |it: &steering_programs::Selected| {
                invocation.reader.paths(it.text, Globbing::of_shell(it.glob), shell_cwd)
            };
            selected.iter().flat_map(paths).collect::<Vec<_>>()
        };
        let selected = on.among(arguments);
        let after_separator = arguments.around_separator().1.map(|after| after.len().min(selected.len()));
        let (operands, paths) = selected.split_at(selected.len() - after_separator.unwrap_or(0));
        // `git log -3`
        let digits = || arguments.all.iter().find_map(|arg| arg.text.strip_prefix('-')?.parse().ok());
        Some(Self {
            select: git.select,
            modes: git.with.iter().filter(|(_, when)| invocation.holds(when)).map(|(mode, _)| *mode).collect(),
            cwd: cwd.to_owned(),
            is_in_new_folder: invocation.has_made_plain_folder(cwd),
            in_submodules: around_submodules.is_some(),
            git_dir: invocation.place("--git-dir", "GIT_DIR")?,
            work_tree: invocation.place("--work-tree", "GIT_WORK_TREE")?,
            settings: arguments.values("-c").filter_map(|setting| known(setting.text)).collect(),
            operands: words(operands),
            paths: after_separator.map(|_| words(paths)),
            revision: invocation.select(&git.revision).last().map(|given| known(given.text)),
            patterns: invocation.select(&git.patterns).iter().filter_map(|given| known(given.text)).collect(),
            count: invocation.select(&git.count).last().and_then(|given| given.text.parse().ok()).or_else(digits),
        })
    }

    pub fn has(&self, mode: Mode) -> bool {
        self.modes.contains(&mode)
    }

    /// The value that `-c` gives a setting.
    pub fn setting(&self, key: &str) -> Option<&str> {
        let mut settings =
            self.settings.iter().rev().map(|setting| setting.split_once('=').unwrap_or((setting, "true")));
        settings.find(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    /// Such as `git restore (staged) at main: src docs`.
    pub(crate) fn describe(&self) -> String {
        let mut text = format!("git {}", spelled(self.select));
        if !self.modes.is_empty() {
            text += &format!(" ({})", self.modes.iter().map(spelled).collect::<Vec<_>>().join(", "));
        }
        if let Some(revision) = &self.revision {
            text += &format!(" at {}", revision.as_deref().unwrap_or("…"));
        }
        for (at, operand) in self.operands.iter().chain(self.paths.iter().flatten()).enumerate() {
            text += if at == 0 { ": " } else { " " };
            text += &match operand {
                Paths::Named(named) => named.shown(),
                Paths::Listed(listed) => format!("$({})", listed.listing.origin),
            };
        }
        text
    }
}

/// Whether writing the command's output to `file` puts that back to a stored version, as `git show HEAD:a > a` does.
pub(crate) fn restores(command: &Command, file: &str) -> bool {
    let (file, args) = (file.trim_start_matches("./"), command.arguments());
    let is_same = |stored: &str| Path::new(stored).ends_with(file) || Path::new(file).ends_with(stored);
    let mut stored = args.iter().filter_map(|arg| Some(arg.text.split_once(':')?.1.trim_start_matches("./")));
    command.program == "git"
        && args.iter().any(|arg| matches!(arg.text, "show" | "cat-file"))
        && stored.any(|stored| !stored.is_empty() && is_same(stored))
}

impl<'a> Invocation<'_, 'a> {
    /// `None` if it is given, but not known.
    fn place(&self, option: &str, variable: &'a str) -> Option<Option<String>> {
        if let Some(given) = self.arguments.values(option).last() {
            return known(given.text).map(Some);
        }
        let Some((_, command)) = self.command else { return Some(None) };
        match self.reader.walk.environment(command, variable)[..] {
            [Variable::Text(text)] => Some(Some(text.to_owned())),
            [Variable::Inherited | Variable::Unset] => Some(None),
            _ => None,
        }
    }

    fn has_made_plain_folder(&self, folder: &str) -> bool {
        let Some((at, _)) = self.command.filter(|(at, _)| *at <= MAX_EARLIER_COMMANDS) else { return false };
        let makes_it = |command: &Command| {
            let mut made = command.arguments().iter().filter_map(|arg| resolve_path(command.cwd, arg.text));
            command.program == "mkdir" && made.any(|made| Path::new(&made).starts_with(folder))
        };
        let makes_no_repository = |command: &Command| match command.program {
            "mkdir" | "touch" => true,
            "git" => !command.args.iter().any(|arg| !arg.is_known() || MAKING_REPOSITORIES.contains(&arg.text)),
            _ => crate::order::makes_no_folder(command, self.reader.programs),
        };
        let earlier = &self.reader.walk.commands[..at];
        earlier.iter().any(makes_it) && earlier.iter().all(makes_no_repository)
    }

    /// Where the `git submodule foreach` that runs this command runs.
    fn folder_of_foreach(&self) -> Option<&'a str> {
        self.wrappers().find(|outer| outer.program == "git" && outer.args.iter().any(|arg| arg.text == "foreach"))?.cwd
    }
}
