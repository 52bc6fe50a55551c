//! Finds a repository and its branch. A verdict may wait for this, so it costs a few system calls and reads no config.

use super::{Error, Repository, Result};
use std::fs::{self, Metadata};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

/// What tells git to look somewhere else. Relative paths start at the command's directory.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Overrides {
    /// `--git-dir` or `GIT_DIR`.
    pub git_dir: Option<PathBuf>,
    /// `--work-tree` or `GIT_WORK_TREE`.
    pub work_tree: Option<PathBuf>,
    /// `GIT_CEILING_DIRECTORIES`.
    pub ceilings: Vec<PathBuf>,
}

impl Overrides {
    /// What a git that this process started would be told.
    pub fn from_process() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        let ceilings = variable("GIT_CEILING_DIRECTORIES").unwrap_or_default();
        Self {
            git_dir: variable("GIT_DIR").map(PathBuf::from),
            work_tree: variable("GIT_WORK_TREE").map(PathBuf::from),
            ceilings: std::env::split_paths(&ceilings).filter(|path| path.is_absolute()).collect(),
        }
    }
}

/// Where a repository is. Every path is absolute, with links resolved.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Location {
    /// Holds `HEAD` and the index, so it names one work tree.
    pub git_dir: PathBuf,
    /// Holds the objects and the refs, which linked work trees share.
    pub common_dir: PathBuf,
    /// As far as it can be told without the config. [`Repository::work_tree`] also follows `core.worktree` and `core.bare`.
    pub work_tree: Option<PathBuf>,
    pub(super) origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Searched,
    GitDirGiven,
    WorkTreeGiven,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Head {
    /// The branch may have no commit yet.
    Branch(String),
    Detached {
        /// The branch that is being rebased or bisected.
        returns_to: Option<String>,
    },
}

/// As many symbolic refs as git follows.
const MAX_ALIASES: usize = 5;
/// More than any path or ref name.
const MAX_POINTER_BYTES: u64 = 8192;

impl Location {
    /// The repository that git would use in `cwd`, or `None` if there is none or `cwd` does not exist.
    pub fn find(cwd: &Path, overrides: &Overrides) -> Result<Option<Self>> {
        let Some(start) = real_path(cwd)? else { return Ok(None) };
        let found = match &overrides.git_dir {
            Some(given) => Self::through(&start.join(given), &start)?
                .map(|found| Self { origin: Origin::GitDirGiven, ..found })
                .map(Self::with_real_directories)
                .transpose()?,
            None => Self::search(&start, &overrides.ceilings)?,
        };
        let Some(given) = &overrides.work_tree else { return Ok(found) };
        let work_tree = real_path(&start.join(given))?;
        Ok(found.map(|found| Self { work_tree, origin: Origin::WorkTreeGiven, ..found }))
    }

    /// The repository whose work tree starts exactly at `folder`, which must have its links resolved.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        Self::through(&folder.join(".git"), folder)
    }

    fn search(start: &Path, ceilings: &[PathBuf]) -> Result<Option<Self>> {
        let ceilings: Vec<_> = ceilings.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
        let mut first_device = None;
        for folder in start.ancestors() {
            let device = metadata_of(folder)?.as_ref().map(device_of);
            let is_ceiling = folder != start && ceilings.iter().any(|ceiling| ceiling == folder);
            if is_ceiling || *first_device.get_or_insert(device) != device {
                break;
            }
            if let Some(found) = Self::at(folder)? {
                return Ok(Some(found));
            }
            if let Some(bare) = Self::of_git_dir(folder.to_owned(), None)? {
                return Ok(Some(bare));
            }
        }
        Ok(None)
    }

    /// `entry` is a git directory, or the file that points to one from a linked work tree or a submodule.
    fn through(entry: &Path, work_tree: &Path) -> Result<Option<Self>> {
        let Some(metadata) = metadata_of(entry)? else { return Ok(None) };
        if metadata.is_dir() {
            return Self::of_git_dir(entry.to_owned(), Some(work_tree));
        }
        let Some(text) = line_of(entry)? else { return Ok(None) };
        let target =
            text.strip_prefix("gitdir: ").ok_or_else(|| Error::unreadable(entry, "it has no `gitdir:` line"))?;
        let found = match real_path(&entry.with_file_name("").join(target))? {
            Some(git_dir) => Self::of_git_dir(git_dir, Some(work_tree))?,
            None => None,
        };
        found.map(Some).ok_or_else(|| Error::unreadable(entry, format!("{target} is not a git directory")))
    }

    fn of_git_dir(git_dir: PathBuf, work_tree: Option<&Path>) -> Result<Option<Self>> {
        if fs::symlink_metadata(git_dir.join("HEAD")).is_err() {
            return Ok(None);
        }
        let common_dir = match line_of(&git_dir.join("commondir"))? {
            Some(relative) => real_path(&git_dir.join(relative))?,
            None => Some(git_dir.clone()),
        };
        let is_complete = |folder: &PathBuf| ["objects", "refs"].iter().all(|name| folder.join(name).is_dir());
        let Some(common_dir) = common_dir.filter(is_complete) else { return Ok(None) };
        Ok(Some(Self { git_dir, common_dir, work_tree: work_tree.map(Path::to_owned), origin: Origin::Searched }))
    }

    fn with_real_directories(self) -> Result<Self> {
        let real = |path: PathBuf| dunce::canonicalize(&path).map_err(|error| Error::unreadable(path, error));
        Ok(Self { git_dir: real(self.git_dir)?, common_dir: real(self.common_dir)?, ..self })
    }

    pub fn head(&self) -> Result<Head> {
        let path = self.git_dir.join("HEAD");
        // With `core.preferSymlinkRefs`, HEAD is a link to the branch.
        let mut text = match fs::read_link(&path) {
            Ok(target) if target.starts_with("refs") => format!("ref: {}", target.display()),
            _ => line_of(&path)?.unwrap_or_default(),
        };
        if is_object_id(&text) {
            return Ok(Head::Detached { returns_to: self.interrupted_branch()? });
        }
        for _ in 0..MAX_ALIASES {
            let name = text.strip_prefix("ref:").map(str::trim).unwrap_or_default();
            let is_name =
                |branch: &&str| !branch.is_empty() && !branch.contains("..") && !branch.contains(char::is_whitespace);
            let Some(branch) = name.strip_prefix("refs/heads/").filter(is_name) else { break };
            if branch == ".invalid" {
                return Err(Error::Reftable { git_dir: self.git_dir.clone() });
            }
            match line_of(&self.common_dir.join(name))? {
                Some(alias) if alias.starts_with("ref:") => text = alias,
                _ => return Ok(Head::Branch(branch.to_owned())),
            }
        }
        Err(Error::unreadable(path, "it names no branch and no commit"))
    }

    fn interrupted_branch(&self) -> Result<Option<String>> {
        for file in ["rebase-merge/head-name", "rebase-apply/head-name"] {
            if let Some(name) = line_of(&self.git_dir.join(file))? {
                return Ok(name.strip_prefix("refs/heads/").map(str::to_owned));
            }
        }
        Ok(line_of(&self.git_dir.join("BISECT_START"))?.filter(|name| !is_object_id(name)))
    }

    /// The work trees that `git worktree add` made, and that still exist.
    pub fn linked_work_trees(&self) -> Vec<Self> {
        let linked = |git_dir: PathBuf| {
            let pointer = line_of(&git_dir.join("gitdir")).ok()??;
            Self::at(&dunce::canonicalize(git_dir.join(pointer).parent()?).ok()?).ok()?
        };
        let entries = fs::read_dir(self.common_dir.join("worktrees")).into_iter().flatten().flatten();
        entries.filter_map(|entry| linked(entry.path())).collect()
    }

    /// The work tree that this one is linked to.
    pub fn main_work_tree(&self) -> Option<Self> {
        let is_linked = self.git_dir != self.common_dir && self.common_dir.ends_with(".git");
        Self::at(self.common_dir.parent().filter(|_| is_linked)?).ok()?
    }

    /// Whether git refuses to work here, because another user owns the repository and `safe.directory` does not list it.
    pub fn is_refused(&self) -> bool {
        let is_own = |path: &Path| gix::sec::identity::is_path_owned_by_current_user(path).unwrap_or(false);
        if self.origin != Origin::Searched || (is_own(&self.git_dir) && self.work_tree.as_deref().is_none_or(is_own)) {
            return false;
        }
        !Repository::is_listed_as_safe(self)
    }

    /// Reads the config, which takes some hundred microseconds. Another user's repository opens too: nothing in it is run.
    pub fn open(&self) -> Result<Repository> {
        self.head()?;
        // gix would wait for ever on a FIFO.
        let files = [(&self.common_dir, "config"), (&self.common_dir, "packed-refs"), (&self.git_dir, "index")];
        for path in files.map(|(folder, name)| folder.join(name)) {
            if metadata_of(&path)?.is_some_and(|metadata| !metadata.is_file()) {
                return Err(Error::unreadable(path, "it is not a regular file"));
            }
        }
        Repository::open(self)
    }
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn unless_missing<T>(path: &Path, result: std::io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::unreadable(path, error)),
    }
}

fn real_path(path: &Path) -> Result<Option<PathBuf>> {
    if !path.is_absolute() {
        return Ok(None);
    }
    unless_missing(path, dunce::canonicalize(path))
}

fn metadata_of(path: &Path) -> Result<Option<Metadata>> {
    unless_missing(path, fs::metadata(path))
}

/// One of git's one-line files. Only a regular file is read, since opening a FIFO would never return.
pub fn line_of(path: &Path) -> Result<Option<String>> {
    let Some(metadata) = metadata_of(path)?.filter(Metadata::is_file) else { return Ok(None) };
    let length = metadata.len().min(MAX_POINTER_BYTES);
    let mut text = String::with_capacity(length as usize);
    let read = fs::File::open(path).and_then(|file| file.take(length).read_to_string(&mut text));
    Ok(unless_missing(path, read)?.map(|_| text.trim_end().to_owned()))
}

#[cfg(unix)]
fn device_of(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::dev(metadata)
}

#[cfg(not(unix))]
fn device_of(_: &Metadata) -> u64 {
    0
}
