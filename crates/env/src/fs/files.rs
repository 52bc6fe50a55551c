//! Reading and writing whole files.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::path::Path;

use super::open::{Links, open, open_to_read};
use super::{MAX_BUFFER_BYTES, MAX_STRING_BYTES, create_dir};
use crate::error::{During, whole_number};
use crate::runtime::Cancel;
use crate::{Code, Error, Result, text};

/// How much is read between looks at the cancel flag.
const STEP: u64 = 8 << 20;

pub fn read_bytes(path: &Path, cancel: &Cancel) -> Result<Vec<u8>> {
    read(path, MAX_BUFFER_BYTES, cancel)
}

/// Keeps a byte-order mark, which an editor has to write back.
pub fn read_text(path: &Path, cancel: &Cancel) -> Result<String> {
    read(path, MAX_STRING_BYTES, cancel).map(text::into_string)
}

fn read(path: &Path, limit: u64, cancel: &Cancel) -> Result<Vec<u8>> {
    let (file, metadata) = open_to_read(path, Links::Follow)?;
    if metadata.len() > limit {
        return Err(too_large(limit));
    }
    // The size is only a hint: files grow, and those under /proc claim to be empty.
    let mut bytes = with_capacity(metadata.len() + 1)?;
    while (&file).take(STEP).read_to_end(&mut bytes).during("read")? as u64 == STEP && bytes.len() as u64 <= limit {
        cancel.check()?;
    }
    if bytes.len() as u64 > limit { Err(too_large(limit)) } else { Ok(bytes) }
}

pub(super) fn too_large(limit: u64) -> Error {
    Error::new(Code::Unknown, format!("Cannot read more than {limit} bytes at once")).because("ERR_FS_FILE_TOO_LARGE")
}

pub(super) fn with_capacity(size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size as usize).map_err(|_| Error::named("ENOMEM", "read"))?;
    Ok(bytes)
}

/// Writes in place, so that links, owner and mode survive.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    create(path, File::options().write(true).truncate(true))?.write_all(bytes).during("write")
}

pub fn append(path: &Path, bytes: &[u8]) -> Result<()> {
    create(path, File::options().append(true))?.write_all(bytes).during("write")
}

fn create(path: &Path, options: &mut OpenOptions) -> Result<File> {
    let (file, _) = open(path, options.create(true), Links::Follow).or_else(|error| {
        create_dir(path.parent().ok_or(error)?, true)?;
        open(path, options, Links::Follow)
    })?;
    Ok(file)
}

pub fn truncate(path: &Path, size: f64) -> Result<()> {
    let size = whole_number(size, "The size must be a whole number of bytes, 0 or more")?;
    open_existing(path)?.set_len(size).during("ftruncate")
}

pub fn flush(path: &Path) -> Result<()> {
    open_existing(path)?.sync_all().during("fsync")
}

fn open_existing(path: &Path) -> Result<File> {
    Ok(open(path, File::options().read(true).write(true), Links::Follow)?.0)
}
