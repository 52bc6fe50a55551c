//! What can go wrong while covering a target, sorted by what to do about it.

use std::fs::{self, DirEntry};
use std::path::Path;

use crate::error::During;
use crate::{Code, Error};

pub(super) enum Trouble {
    /// Events were dropped: cover everything afresh.
    Lost,
    /// The kernel has no more watches, or does not hear of changes on this volume: poll.
    CannotWatch,
    /// Try again if it is a shortage, and otherwise give up.
    Error(Error),
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub(super) fn check_limit(directories: usize, limit: usize) -> Result<(), Error> {
    if directories > limit {
        return Err(Error::new(Code::Invalid, format!("Watched paths exceed {limit} directories")));
    }
    Ok(())
}

/// The entries of `dir`, or `None` if it has gone or may not be read.
pub(super) fn entries(dir: &Path) -> Result<Option<impl Iterator<Item = DirEntry> + use<>>, Error> {
    match fs::read_dir(dir).during_at("scandir", dir) {
        Err(error) if error.is_shortage() => Err(error),
        found => Ok(found.ok().map(|found| found.map_while(Result::ok))),
    }
}
