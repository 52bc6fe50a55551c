//! What kind of thing a path is, how large and how old.

use std::fs::{self, FileType, Metadata};
use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::error::During;
use crate::{Code, Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Directory,
    Symlink,
}

impl Kind {
    pub(crate) fn of(file_type: FileType) -> Option<Self> {
        [
            (file_type.is_file(), Self::File),
            (file_type.is_dir(), Self::Directory),
            (file_type.is_symlink(), Self::Symlink),
        ]
        .into_iter()
        .find_map(|(is, kind)| is.then_some(kind))
    }
}

pub struct Info {
    pub kind: Kind,
    pub size: u64,
    pub mtime_ms: f64,
}

pub struct Entry {
    pub name: String,
    pub info: Info,
}

impl Info {
    pub(super) fn of(metadata: &Metadata) -> Result<Self> {
        let kind = Kind::of(metadata.file_type()).ok_or_else(|| Error::new(Code::Invalid, "Unsupported file type"))?;
        let nanoseconds = match metadata.modified().during("stat")?.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos() as i128,
            Err(before) => -(before.duration().as_nanos() as i128),
        };
        // Node's own arithmetic, so that the two round alike.
        let (seconds, rest) = (nanoseconds.div_euclid(1_000_000_000), nanoseconds.rem_euclid(1_000_000_000));
        Ok(Self { kind, size: metadata.len(), mtime_ms: seconds as f64 * 1e3 + rest as f64 / 1e6 })
    }
}

pub fn info(path: &Path) -> Result<Info> {
    Info::of(&fs::symlink_metadata(path).during_at("lstat", path)?)
}

pub fn exists(path: &Path) -> Result<bool> {
    match info(path) {
        Err(error) if error.code == Code::NotFound => Ok(false),
        other => other.map(|_| true),
    }
}
