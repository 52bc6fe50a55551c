//! Directories and the names in them.

use std::fs::{self, DirEntry, ReadDir};
use std::io;
use std::iter::Fuse;
use std::path::Path;
use std::sync::Mutex;

use super::{Entry, Info, remove_entry, remove_tree};
use crate::error::{During, whole_number};
use crate::runtime::{Cancel, lock};
use crate::{Code, Error, Result};

/// A file is no directory on every system. Some Windows volumes say instead that the path is not found.
pub(crate) fn read_dir(path: &Path) -> io::Result<ReadDir> {
    let entries = fs::read_dir(path);
    #[cfg(windows)]
    if entries.is_err() && path.is_file() {
        return Err(io::Error::from_raw_os_error(windows_sys::Win32::Foundation::ERROR_DIRECTORY as i32));
    }
    entries
}

/// The entries in byte order of their names.
pub fn list_dir(path: &Path, cancel: &Cancel) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for found in read_dir(path).during_at("scandir", path)? {
        cancel.check()?;
        entries.extend(describe(found)?);
    }
    entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(entries)
}

/// `None` for an entry that has gone, is a special file, or has a name that JavaScript could not pass back.
fn describe(found: io::Result<DirEntry>) -> Result<Option<Entry>> {
    let found = found.during("readdir")?;
    let Ok(name) = found.file_name().into_string() else { return Ok(None) };
    // On Windows an entry's own metadata is a copy made when the directory was read.
    match if cfg!(windows) { fs::symlink_metadata(found.path()) } else { found.metadata() } {
        Ok(metadata) => Ok(Info::of(&metadata).ok().map(|info| Entry { name, info })),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::os(&error, "lstat").at(&found.path())),
    }
}

pub struct DirReader(Mutex<Fuse<ReadDir>>);

pub struct Page {
    pub entries: Vec<Entry>,
    pub done: bool,
}

impl DirReader {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self(Mutex::new(read_dir(path).during_at("opendir", path)?.fuse())))
    }

    pub fn next(&self, max_entries: f64) -> Result<Page> {
        let last = whole_number(max_entries - 1.0, "maxEntries must be a whole number, 1 or more")?;
        let mut unread = lock(&self.0);
        let mut entries = Vec::new();
        while entries.len() as u64 <= last {
            let Some(found) = unread.next() else { return Ok(Page { entries, done: true }) };
            entries.extend(describe(found)?);
        }
        Ok(Page { entries, done: false })
    }
}

/// Fails as Node's `mkdir` does, whose codes for an obstacle differ from those of `create_dir_all`.
pub fn create_dir(path: &Path, recursive: bool) -> Result<()> {
    if !recursive {
        return fs::create_dir(path).during_at("mkdir", path);
    }
    let mut wanted = vec![path];
    let mut climbing = true;
    while let Some(dir) = wanted.pop() {
        match (fs::create_dir(dir).during_at("mkdir", dir), dir.parent()) {
            (Ok(()), _) => {}
            (Err(error), Some(parent)) if climbing && error.code == Code::NotFound => {
                wanted.extend([dir, parent]);
                continue;
            }
            (Err(_), _) if dir.is_dir() => {}
            (Err(error), _) if !error.is("EEXIST") => return Err(error),
            (Err(_), _) if !wanted.is_empty() => return Err(Error::named("ENOTDIR", "mkdir").at(dir)),
            (Err(error), _) => return fs::metadata(dir).during_at("mkdir", dir).and(Err(error)),
        }
        climbing = false;
    }
    Ok(())
}

pub fn remove(path: &Path, recursive: bool, force: bool) -> Result<()> {
    let removed = fs::symlink_metadata(path).during_at("lstat", path).and_then(|metadata| {
        if metadata.is_dir() && !recursive {
            let message = format!("Path is a directory: rm returned EISDIR (is a directory) {}", path.display());
            Err(Error::new(Code::Unknown, message).because("ERR_FS_EISDIR"))
        } else if metadata.is_dir() {
            remove_tree(path).during_at("rmdir", path)
        } else {
            remove_entry(path).during_at("unlink", path)
        }
    });
    removed.or_else(|error| if force && error.code == Code::NotFound { Ok(()) } else { Err(error) })
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to)
        .during_at("rename", from)
        .map_err(|error| Error { message: format!("{} -> '{}'", error.message, to.display()), ..error })
}

pub fn canonical_path(path: &Path) -> Result<String> {
    Ok(dunce::canonicalize(path).during_at("realpath", path)?.to_string_lossy().into_owned())
}
