//! A git command, as its spec reads it. The `world` crate finds out what it does in a repository.

use crate::command::Invocation;
use crate::{Globbing, Paths, resolve_path};
use std::path::Path;
use steering_programs::{Choice, GitSpec, HOLE, Programs, Realm, Selected, Selectors, Trait, canonical_name};
pub use steering_programs::{Mode, Select};
use steering_shell::{Arg, Arguments, Command, Variable, Walk};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GitCommand {
    pub select: Select,
    pub modes: Vec<Mode>,
    pub place: Place,
    /// It runs once in each submodule of the repository at `place`.
    pub in_submodules: bool,
    /// The values of `-c`.
    pub settings: Vec<String>,
    /// The operands before `--`, and those after it if it is there. The shell expands their globs in its own directory.
    pub operands: Vec<Paths>,
    pub paths: Option<Vec<Paths>>,
    /// One of its words may turn out to be none, or several.
    pub may_split: bool,
    pub revision: Given,
    pub name: Given,
    pub patterns: Vec<String>,
    pub count: Option<usize>,
}

/// A word that a command may or may not have.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Absent,
    /// It is only decided when the command runs.
    Unknown,
    Known(String),
}

/// Where a command looks for its repository. Every path is absolute.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub folder: Folder,
    pub git_dir: Option<String>,
    pub work_tree: Option<String>,
    /// How many `( … )` are around the command.
    pub subshells: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Folder {
    Known(String),
    /// Two commands that reach their folders by the same way are in the same one.
    Unknown {
        way: String,
    },
}

impl Given {
    fn of(text: &str, is_glob: bool) -> Self {
        if is_glob || text.contains(HOLE) { Self::Unknown } else { Self::Known(text.to_owned()) }
    }

    pub fn known(&self) -> Option<&str> {
        if let Self::Known(text) = self { Some(text) } else { None }
    }

    pub fn is_given(&self) -> bool {
        *self != Self::Absent
    }
}

/// `None` if the command is not git.
fn git_arguments<'p, 'a>(command: &Command<'a>, programs: &'p Programs) -> Option<Arguments<'p, 'a>> {
    if canonical_name(command.program) != "git" {
        return None;
    }
    Some(Arguments::new(programs.get("git"), command.arguments()))
}

/// The values of an option before git's subcommand, which is not the one of the same spelling after it.
fn global_values<'a>(arguments: Option<&Arguments<'_, 'a>>, option: &str) -> Vec<Arg<'a>> {
    let flags = arguments.iter().flat_map(|arguments| &arguments.flags);
    flags.filter(|flag| flag.is_global() && flag.sets(option) == Some(true)).filter_map(|flag| flag.value).collect()
}

fn variable<'a>(walk: &Walk<'a>, command: &Command<'a>, name: &str) -> Given {
    match walk.environment(command, name).as_slice() {
        [Variable::Text(text)] => Given::Known((*text).to_owned()),
        all if all.iter().all(|one| *one == Variable::Unset) => Given::Absent,
        all if all.iter().all(|one| matches!(one, Variable::Unset | Variable::Inherited)) => {
            std::env::var(name).map_or(Given::Absent, Given::Known)
        }
        _ => Given::Unknown,
    }
}

impl Place {
    pub fn in_folder(folder: &str) -> Self {
        Self { folder: Folder::Known(folder.to_owned()), git_dir: None, work_tree: None, subshells: 0 }
    }

    /// Of the command at `at`, which need not be git.
    pub fn of(walk: &Walk, at: usize, programs: &Programs) -> Self {
        let command = &walk.commands[at];
        let arguments = git_arguments(command, programs);
        let values = |option| global_values(arguments.as_ref(), option);

        let mut folder = command.cwd.map(str::to_owned);
        // The plugin moves `cwd` for these, as users' rules expect, although git stays where it is.
        let moves_cwd = |arg: &Arg| arg.text.starts_with("--git-dir=") || arg.text.starts_with("--work-tree=");
        if arguments.is_some() && command.arguments().iter().any(moves_cwd) {
            folder = command.shell_cwd().map(str::to_owned);
            for step in values("-C") {
                folder = Given::of(step.text, step.glob).known().and_then(|step| resolve_path(folder.as_deref(), step));
            }
        }

        let path = |option, name| {
            let given = match values(option).last() {
                Some(arg) => Given::of(arg.text, arg.glob),
                None => variable(walk, command, name),
            };
            match given {
                Given::Known(text) => resolve_path(folder.as_deref(), &text).map_or(Given::Unknown, Given::Known),
                other => other,
            }
        };
        let git_dir = path("--git-dir", "GIT_DIR");
        let work_tree = path("--work-tree", "GIT_WORK_TREE");
        let is_told = command.realm == Realm::Local && git_dir != Given::Unknown && work_tree != Given::Unknown;
        let git_dir = git_dir.known().map(str::to_owned);
        let folder = match folder.or(git_dir.clone()) {
            Some(folder) if is_told => Folder::Known(folder),
            _ => {
                let enters = |earlier: &Command| programs.get(earlier.program).has(Trait::EntersFolder);
                let last_move = walk.commands[..at].iter().rposition(enters);
                let words: Vec<_> = [values("-C"), values("--git-dir")].concat().iter().map(|arg| arg.text).collect();
                Folder::Unknown { way: format!("{last_move:?} {}", words.join(" ")) }
            }
        };
        Self { folder, git_dir, work_tree: work_tree.known().map(str::to_owned), subshells: command.subshells }
    }

    pub fn cwd(&self) -> Option<&str> {
        if let Folder::Known(folder) = &self.folder { Some(folder) } else { None }
    }

    pub fn path(&self, name: &str) -> Option<String> {
        resolve_path(self.cwd(), name)
    }

    /// The options that take another git to the same repository.
    pub fn options(&self) -> impl Iterator<Item = String> {
        let given = [("--git-dir", &self.git_dir), ("--work-tree", &self.work_tree)];
        given.into_iter().filter_map(|(option, path)| Some(format!("{option}={}", path.as_ref()?)))
    }
}

/// `name` with a small first letter, as a spec writes it.
fn spelled(name: impl std::fmt::Debug) -> String {
    let name = format!("{name:?}");
    name[..1].to_lowercase() + &name[1..]
}

impl GitCommand {
    /// `None` if the repository cannot be told.
    pub(crate) fn new(git: &GitSpec, on: &Choice, invocation: &Invocation) -> Option<Self> {
        Self::anywhere(git, on, invocation).filter(|command| command.place.cwd().is_some())
    }

    /// The same, also in a folder that is not known.
    pub(crate) fn anywhere(git: &GitSpec, on: &Choice, invocation: &Invocation) -> Option<Self> {
        let arguments = invocation.arguments;
        let shell_cwd = invocation.command.and_then(|(_, command)| command.shell_cwd()).or(invocation.cwd);
        let words = |selected: &[Selected]| {
            let paths = |word: &Selected| invocation.reader.paths(word.text, Globbing::of_shell(word.glob), shell_cwd);
            selected.iter().flat_map(paths).collect::<Vec<_>>()
        };
        let given = |selectors: &Selectors| match invocation.select(selectors).last() {
            Some(word) => Given::of(word.text, word.glob),
            None => Given::Absent,
        };
        let selected = on.among(arguments);
        let after_separator = arguments.around_separator().1.map(|after| after.len().min(selected.len()));
        let (operands, paths) = selected.split_at(selected.len() - after_separator.unwrap_or(0));
        let settings = global_values(Some(arguments), "-c").into_iter().map(|setting| setting.text);
        let patterns = invocation.select(&git.patterns).into_iter().map(|pattern| pattern.text);
        // `git log -3`
        let digits = || arguments.all.iter().find_map(|arg| arg.text.strip_prefix('-')?.parse().ok());
        let around_submodules = invocation.folder_of_foreach();
        Some(Self {
            select: git.select,
            modes: git.with.iter().filter(|(_, when)| invocation.holds(when)).map(|(mode, _)| *mode).collect(),
            place: match (around_submodules, invocation.command) {
                (Some(folder), _) => Place::in_folder(folder),
                (None, Some((at, _))) => Place::of(invocation.reader.walk, at, invocation.reader.programs),
                (None, None) => invocation.place_of_listing()?,
            },
            in_submodules: around_submodules.is_some(),
            settings: settings.filter(|text| !text.contains(HOLE)).map(str::to_owned).collect(),
            operands: words(operands),
            paths: after_separator.map(|_| words(paths)),
            may_split: arguments.own_operands().iter().any(|arg| arg.may_vanish),
            revision: given(&git.revision),
            name: given(&git.name),
            patterns: patterns.filter(|text| !text.contains(HOLE)).map(str::to_owned).collect(),
            count: given(&git.count).known().and_then(|count| count.parse().ok()).or_else(digits),
        })
    }

    pub fn has(&self, mode: Mode) -> bool {
        self.modes.contains(&mode)
    }

    /// The value that `-c` gives a setting.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.given_settings().rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub fn given_settings(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.settings.iter().map(|setting| setting.split_once('=').unwrap_or((setting, "true")))
    }

    /// Such as `git restore (staged) at main: src docs`.
    pub(crate) fn describe(&self) -> String {
        let mut text = format!("git {}", spelled(self.select));
        if !self.modes.is_empty() {
            text += &format!(" ({})", self.modes.iter().map(spelled).collect::<Vec<_>>().join(", "));
        }
        for (word, given) in [("of", &self.name), ("at", &self.revision)] {
            if given.is_given() {
                text += &format!(" {word} {}", given.known().unwrap_or("…"));
            }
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

/// Whether the command prints the name of the current branch, and nothing else.
pub fn prints_branch(command: &Command, programs: &Programs) -> bool {
    let Some(arguments) = git_arguments(command, programs) else { return false };
    let words: Vec<_> = arguments.words().iter().map(|word| word.text).collect();
    match words[..] {
        ["branch"] => arguments.has_flag("--show-current"),
        ["rev-parse", "HEAD"] => arguments.has_flag("--abbrev-ref"),
        ["symbolic-ref", "HEAD"] => arguments.has_flag("--short"),
        _ => false,
    }
}

/// Whether writing the command's output to `file` puts that back to a stored version, as `git show HEAD:a > a` does.
pub(crate) fn restores(command: &Command, file: &str) -> bool {
    let file = file.trim_start_matches("./");
    let args = command.arguments();
    let is_same = |stored: &str| Path::new(stored).ends_with(file) || Path::new(file).ends_with(stored);
    let mut stored = args.iter().filter_map(|arg| Some(arg.text.split_once(':')?.1.trim_start_matches("./")));
    command.program == "git"
        && args.iter().any(|arg| matches!(arg.text, "show" | "cat-file"))
        && stored.any(|stored| !stored.is_empty() && is_same(stored))
}

impl<'a> Invocation<'_, 'a> {
    /// A listing keeps only the arguments and the folder of the command that prints it.
    fn place_of_listing(&self) -> Option<Place> {
        let mut place = Place::in_folder(self.cwd?);
        for (option, path) in [("--git-dir", &mut place.git_dir), ("--work-tree", &mut place.work_tree)] {
            if let Some(arg) = self.arguments.values(option).last() {
                *path = Some(resolve_path(self.cwd, Given::of(arg.text, arg.glob).known()?)?);
            }
        }
        Some(place)
    }

    /// Where the `git submodule foreach` that runs this command runs.
    fn folder_of_foreach(&self) -> Option<&'a str> {
        if self.cwd.is_some() {
            return None;
        }
        self.wrappers().find(|outer| outer.program == "git" && outer.args.iter().any(|arg| arg.text == "foreach"))?.cwd
    }
}
