//! What `lstat` says about a file: enough to tell, without reading it, that it has not changed.

#[cfg(windows)]
mod windows;

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    File,
    Link,
    Folder,
}

/// The ids of a user and a group. Both are 0 where the system has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner(pub u32, pub u32);

/// Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub kind: FileKind,
    /// The permission bits.
    pub mode: u32,
    #[serde(default)]
    pub owner: Owner,
    pub size: u64,
    pub inode: u64,
    /// How many hard links a file has beside this name.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub other_names: u32,
    pub modified: i64,
    /// When its content or attributes last changed. Unlike `modified`, no program can set it.
    pub changed: i64,
    /// `modified`, on a volume that does not record births.
    pub born: i64,
}

impl Stamp {
    /// `None` for a folder, a FIFO, a socket or a device. On Windows it is only a sketch, which lacks the inode, the
    /// links and the time of change. That is enough for a comparison with git's index.
    pub(crate) fn of(metadata: &Metadata) -> Option<Self> {
        let kind = match metadata.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_symlink() => FileKind::Link,
            _ => return None,
        };
        Some(Self::new(kind, metadata))
    }

    /// Fills in what a sketch lacks. `path` is asked for only where that takes another look at the file.
    pub(crate) fn completed<P: AsRef<Path>>(self, path: impl FnOnce() -> P) -> Self {
        #[cfg(windows)]
        return windows::completed(self, path().as_ref()).unwrap_or(self);
        #[cfg(unix)]
        {
            _ = path;
            self
        }
    }

    fn new(kind: FileKind, metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        let born = metadata.created().map_or(modified, nanoseconds);
        let mode = Self::mode_of(metadata);
        let portable = Self { mode, size: metadata.len(), modified, changed: modified, born, ..Self::blank(kind) };
        #[cfg(not(unix))]
        return portable;
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            Self {
                owner: Owner(metadata.uid(), metadata.gid()),
                inode: metadata.ino(),
                other_names: other_names(kind, metadata.nlink()),
                changed: metadata.ctime().saturating_mul(1_000_000_000).saturating_add(metadata.ctime_nsec()),
                ..portable
            }
        }
    }

    /// Of a file, a link or a folder. A folder's is the same whatever it holds.
    pub fn of_entry(path: &Path) -> Option<Self> {
        Self::try_of_entry(path).ok()?
    }

    /// The same, with the reason if the path cannot be looked at.
    pub fn try_of_entry(path: &Path) -> io::Result<Option<Self>> {
        let metadata = fs::symlink_metadata(path)?;
        if !metadata.is_dir() {
            return Ok(Self::of(&metadata).map(|stamp| stamp.completed(|| path)));
        }
        let folder = Self::new(FileKind::Folder, &metadata).completed(|| path);
        let born = metadata.created().map_or(0, nanoseconds);
        Ok(Some(Self { size: 0, modified: 0, changed: 0, born, ..folder }))
    }

    /// For a file of which nothing else is known.
    pub fn blank(kind: FileKind) -> Self {
        let owner = Owner::default();
        Self { kind, mode: 0, owner, size: 0, inode: 0, other_names: 0, modified: 0, changed: 0, born: 0 }
    }

    /// Whether it can be written through another name.
    pub fn is_hard_linked(&self) -> bool {
        self.other_names > 0
    }

    pub fn modified_time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.modified.max(0).unsigned_abs())
    }

    pub fn mode_of(metadata: &Metadata) -> u32 {
        #[cfg(unix)]
        return std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777;
        #[cfg(windows)]
        {
            let leads_to_folder = std::os::windows::fs::FileTypeExt::is_symlink_dir(&metadata.file_type());
            let mode = if metadata.permissions().readonly() { 0o444 } else { 0o644 };
            if leads_to_folder { mode | Self::LEADS_TO_FOLDER } else { mode }
        }
    }

    /// In the mode of a link on Windows, where a link to a folder is another thing than a link to a file.
    pub const LEADS_TO_FOLDER: u32 = 0o111;

    pub fn at(path: &Path) -> Option<Self> {
        Some(Self::of(&fs::symlink_metadata(path).ok()?)?.completed(|| path))
    }

    /// Of the regular file that `path` leads to, through any link.
    pub fn of_target(path: &Path) -> Option<Self> {
        Some(Self::of(&fs::metadata(path).ok()?)?.completed(|| path))
    }

    /// It changes when the folder gains or loses an entry.
    pub fn of_folder(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok().filter(Metadata::is_dir)?;
        Some(Self::new(FileKind::Folder, &metadata).completed(|| path))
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

fn other_names(kind: FileKind, links: u64) -> u32 {
    if kind == FileKind::File { links.saturating_sub(1).try_into().unwrap_or(u32::MAX) } else { 0 }
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}
