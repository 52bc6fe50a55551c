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
        let (seconds, rest) = (nanoseconds.div_euclid(1_000_000_000), nanoseconds.rem_euclid(1_000_000_000));
        Ok(Self { kind, size: metadata.len(), mtime_ms: milliseconds(seconds as i64, rest as u32) })
    }
}

/// Node's own arithmetic, so that the two round alike.
fn milliseconds(seconds: i64, nanoseconds: u32) -> f64 {
    seconds as f64 * 1e3 + f64::from(nanoseconds) / 1e6
}

/// `info` without blocking, if the kernel has the answer in memory. A visit to another thread costs ten times as much.
#[cfg(target_os = "linux")]
pub fn cached_info(path: &Path) -> Option<Info> {
    use rustix::fs::{AtFlags, CWD, FileType, Mode, OFlags, ResolveFlags, StatxFlags, openat2, statx};
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    let handle = openat2(CWD, path, flags, Mode::empty(), ResolveFlags::CACHED).ok()?;
    let found = statx(&handle, c"", AtFlags::EMPTY_PATH | AtFlags::STATX_DONT_SYNC, StatxFlags::BASIC_STATS).ok()?;
    let kind = match FileType::from_raw_mode(found.stx_mode.into()) {
        FileType::RegularFile => Kind::File,
        FileType::Directory => Kind::Directory,
        FileType::Symlink => Kind::Symlink,
        _ => return None,
    };
    // A volume without a block device may be a network one, whose cached answer can be stale.
    let mtime_ms = milliseconds(found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec);
    (found.stx_dev_major != 0).then_some(Info { kind, size: found.stx_size, mtime_ms })
}

#[cfg(not(target_os = "linux"))]
pub fn cached_info(_: &Path) -> Option<Info> {
    None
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
