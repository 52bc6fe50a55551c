//! Reading the small files in a git directory. One that is not there is `None`, and no error.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::Path;

use super::{Error, Result};
use crate::names;
use crate::path::RealPath;
use crate::walk::is_missing;

/// More than any path or ref name.
const MAX_BYTES: u64 = 8192;

fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error) if is_missing(&error) => Ok(None),
        Err(error) => Err(Error::unreadable(path, error)),
    }
}

pub(super) fn existing(path: &Path) -> Result<Option<RealPath>> {
    unless_missing(path, RealPath::existing(path))
}

pub(super) fn metadata_of(path: &Path) -> Result<Option<Metadata>> {
    unless_missing(path, fs::metadata(path))
}

/// One of git's one-line files. Only a regular file is read, since opening a FIFO would never return.
pub(super) fn line_of(path: &Path) -> Result<Option<String>> {
    let Some(metadata) = metadata_of(path)?.filter(Metadata::is_file) else { return Ok(None) };
    let Some(file) = unless_missing(path, File::open(path))? else { return Ok(None) };
    let length = metadata.len().min(MAX_BYTES);
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(length).read_to_end(&mut bytes).map_err(|error| Error::unreadable(path, error))?;
    Ok(Some(names::text_of_bytes(bytes.trim_ascii_end())))
}
