//! Why a repository could not be read.

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    path: PathBuf,
    cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn unreadable(path: impl AsRef<Path>, cause: impl fmt::Display) -> Self {
        Self { path: path.as_ref().to_owned(), cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} could not be read: {}", self.path.display(), self.cause)
    }
}

impl std::error::Error for Error {}
