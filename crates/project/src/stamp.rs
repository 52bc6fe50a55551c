//! What `lstat` says about a file: enough to tell, without reading it, that it has not changed.

use std::fs::{self, Metadata};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    File,
    Link,
    /// Only [`Stamp::of_folder`] gives this.
    Folder,
}

/// Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub kind: FileKind,
    /// The permission bits.
    pub mode: u32,
    pub size: u64,
    pub inode: u64,
    pub modified: i64,
    /// When its content or attributes last changed. Unlike `modified`, no program can set it.
    pub changed: i64,
    /// `modified`, on a volume that does not record births.
    pub born: i64,
}

impl Stamp {
    /// `None` for a folder, a FIFO, a socket or a device.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let kind = match metadata.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_symlink() => FileKind::Link,
            _ => return None,
        };
        Some(Self::new(kind, metadata))
    }

    fn new(kind: FileKind, metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        let born = metadata.created().map_or(modified, nanoseconds);
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            let changed = metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec());
            (metadata.ino(), changed)
        };
        #[cfg(not(unix))]
        let (inode, changed) = (0, modified);
        Self { kind, mode: Self::mode_of(metadata), size: metadata.len(), inode, modified, changed, born }
    }

    pub fn mode_of(metadata: &Metadata) -> u32 {
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777;
        #[cfg(not(unix))]
        return if metadata.permissions().readonly() { 0o444 } else { 0o644 };
    }

    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::symlink_metadata(path).ok()?)
    }

    /// Of the regular file that `path` leads to, through any link.
    pub fn of_target(path: &Path) -> Option<Self> {
        Self::of(&fs::metadata(path).ok()?)
    }

    /// It changes when the folder gains or loses an entry.
    pub fn of_folder(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_dir)?;
        Some(Self::new(FileKind::Folder, &metadata))
    }

    /// The present, on the scale of a stamp's times.
    pub fn now() -> i64 {
        nanoseconds(SystemTime::now())
    }

    /// Whether the file changed so shortly before `time` that a further write could leave the same stamp.
    pub fn is_racy(&self, time: i64) -> bool {
        let counts_seconds = self.changed % 1_000_000_000 == 0;
        time.saturating_sub(self.changed) < if counts_seconds { 2_000_000_000 } else { Self::TICK }
    }

    /// The most by which the clock that stamps files lags behind the system's.
    pub const TICK: i64 = 20_000_000;
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos().try_into().unwrap_or(i64::MAX))
}
