//! Repositories, read through gix. Nothing here takes a lock, writes a file or starts a program.

mod branches;
mod history;
mod location;
mod repository;
#[cfg(any(test, feature = "scratch"))]
pub mod scratch;
#[cfg(test)]
mod tests;
mod trees;

pub use branches::{exists, is_branch_name, is_occupied};
pub use gix::ObjectId;
pub use history::{Ref, Stash};
pub use location::{Head, Location, Overrides, line_of};
pub use repository::{Repository, Upstream};
pub use trees::TreeFile;

use std::fmt;
use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    /// The repository keeps its refs in a format that gix does not read.
    Reftable {
        git_dir: PathBuf,
    },
    Unreadable {
        path: PathBuf,
        cause: String,
    },
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn unreadable(path: impl Into<PathBuf>, cause: impl fmt::Display) -> Self {
        Self::Unreadable { path: path.into(), cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reftable { git_dir } => {
                write!(f, "{} keeps its refs in the reftable format, which the guard cannot read", git_dir.display())
            }
            Self::Unreadable { path, cause } => write!(f, "{} could not be read: {cause}", path.display()),
        }
    }
}

impl std::error::Error for Error {}

/// The same folder in its repository's main work tree, if it lies in a linked one. `folder` has its links resolved.
pub fn in_main_work_tree(folder: &std::path::Path) -> Option<std::path::PathBuf> {
    let own = Location::find(folder, &Overrides::default()).ok()??;
    let main = own.main_work_tree()?;
    // Anyone can write a `.git` file that points at a repository, so the repository must know of this work tree.
    main.linked_work_trees().iter().find(|linked| linked.work_tree == own.work_tree)?;
    Some(main.work_tree?.join(folder.strip_prefix(own.work_tree?).ok()?).components().collect())
}
