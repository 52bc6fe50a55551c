//! Where a command looks for its repository.

use steering_programs::Realm;
use steering_project::git::exists;
use steering_shell::{Arg, Arguments, Command, Variable, Walk, resolve_path};

#[derive(Clone)]
pub(super) enum Folder {
    Known(String),
    /// With the words that lead there, if the command has any.
    Unknown(String),
}

/// Every path is absolute.
#[derive(Clone)]
pub(super) struct Place {
    pub folder: Folder,
    pub git_dir: Option<String>,
    pub work_tree: Option<String>,
    /// How many `( … )` are around the command.
    pub depth: u8,
}

pub(super) fn known(arg: &Arg) -> Option<String> {
    (arg.is_known() && !arg.glob).then(|| arg.text.to_owned())
}

/// The options before git's subcommand, which are not those of the same spelling after it.
pub(super) fn global_values<'a>(arguments: &Arguments<'_, 'a>, option: &str) -> Vec<Arg<'a>> {
    let global = arguments.flags.iter().filter(|flag| flag.is_global() && flag.sets(option) == Some(true));
    global.filter_map(|flag| flag.value).collect()
}

impl Place {
    pub fn in_folder(folder: Option<&str>) -> Self {
        let folder = folder.map_or(Folder::Unknown(String::new()), |folder| Folder::Known(folder.to_owned()));
        Self { folder, git_dir: None, work_tree: None, depth: 0 }
    }

    /// `git` has the arguments, if the command is git.
    pub fn of<'a>(walk: &Walk<'a>, command: &Command<'a>, git: Option<&Arguments<'_, 'a>>) -> Self {
        let values = |option| git.map(|arguments| global_values(arguments, option)).unwrap_or_default();
        let steps = values("-C");
        // The plugin moves `cwd` for these, as users' rules expect, although git stays where it is.
        let is_moved = |arg: &Arg| arg.text.starts_with("--git-dir=") || arg.text.starts_with("--work-tree=");
        let folder = match git.is_some() && command.arguments().iter().any(is_moved) {
            true => (steps.iter())
                .fold(command.shell_cwd().map(str::to_owned), |cwd, step| resolve_path(cwd.as_deref(), &known(step)?)),
            false => command.cwd.map(str::to_owned),
        };
        // The outer `None` is not given, and the inner one is not known.
        let given = |option, variable| -> Option<Option<String>> {
            let text = match (values(option).last(), walk.environment(command, variable).as_slice()) {
                (Some(arg), _) => known(arg),
                (None, [Variable::Text(text)]) => Some((*text).to_owned()),
                (None, all) if all.iter().all(|one| *one == Variable::Unset) => return None,
                (None, all) if all.iter().all(|one| matches!(one, Variable::Unset | Variable::Inherited)) => {
                    Some(std::env::var(variable).ok()?)
                }
                _ => None,
            };
            Some(text.and_then(|text| resolve_path(folder.as_deref(), &text)))
        };
        let (git_dir, work_tree) = (given("--git-dir", "GIT_DIR"), given("--work-tree", "GIT_WORK_TREE").flatten());
        let folder = match &git_dir {
            _ if command.realm != Realm::Local => None,
            Some(git_dir) => git_dir.as_ref().map(|git_dir| folder.unwrap_or_else(|| git_dir.clone())),
            None => folder,
        };
        let spelling = || steps.iter().chain(&values("--git-dir")).map(|arg| arg.text).collect::<Vec<_>>().join(" ");
        let folder = folder.map_or_else(|| Folder::Unknown(spelling()), Folder::Known);
        Self { folder, git_dir: git_dir.flatten(), work_tree, depth: command.subshells }
    }

    pub fn known_folder(&self) -> Option<&str> {
        if let Folder::Known(folder) = &self.folder { Some(folder) } else { None }
    }

    /// The same command, as if it were started in `folder`.
    pub fn at(&self, folder: &str) -> Self {
        Self { depth: self.depth, ..Self::in_folder(Some(folder)) }
    }

    pub fn path(&self, name: &str) -> Option<String> {
        resolve_path(self.known_folder(), name)
    }

    pub fn holds(&self, name: &str) -> bool {
        self.path(name).is_some_and(|path| exists(path.as_ref()))
    }

    /// The options that take another git to the same repository.
    pub fn options(&self) -> impl Iterator<Item = String> {
        let given = [("--git-dir", &self.git_dir), ("--work-tree", &self.work_tree)];
        given.into_iter().filter_map(|(option, path)| Some(format!("{option}={}", path.as_ref()?)))
    }
}
