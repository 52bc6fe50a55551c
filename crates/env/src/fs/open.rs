//! Opening files so that no FIFO or device can hold a thread.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::Read;
use std::path::Path;

use crate::error::During;
use crate::{Code, Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Links {
    Follow,
    Refuse,
}

pub(super) fn not_regular() -> Error {
    Error::new(Code::Invalid, "Not a regular file")
}

/// Opens anything but a FIFO. Devices open non-blocking, so `/dev/null` works and a terminal fails instead of waiting.
pub(super) fn open(path: &Path, options: &mut OpenOptions, links: Links) -> Result<(File, Metadata)> {
    let refused_link = || Error::new(Code::Invalid, "Refusing to follow a symbolic link").because("ELOOP");
    set_flags(options, links);
    let file = options.open(path).during_at("open", path).map_err(|error| match fs::metadata(path) {
        _ if links == Links::Refuse && error.is("ELOOP") => refused_link(),
        Ok(metadata) if is_fifo(&metadata) => not_regular(),
        // Windows calls this a lack of permission.
        Ok(metadata) if cfg!(windows) && metadata.is_dir() => Error::named("EISDIR", "open").at(path),
        _ => error,
    })?;
    match file.metadata().during("fstat")? {
        metadata if metadata.is_symlink() => Err(refused_link()),
        metadata if is_fifo(&metadata) => Err(not_regular()),
        metadata => Ok((file, metadata)),
    }
}

pub(super) fn open_to_read(path: &Path, links: Links) -> Result<(File, Metadata)> {
    open(path, File::options().read(true), links)
}

/// Opens a regular file that is no link, to read it.
pub fn open_regular(path: &Path) -> Result<File> {
    let (file, metadata) = open_to_read(path, Links::Refuse)?;
    if metadata.is_file() { Ok(file) } else { Err(not_regular()) }
}

/// The first `limit` bytes of a regular file, or `None` if there is none to read. Only a shortage is an error.
pub fn read_small(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    match open_to_read(path, Links::Follow) {
        Ok((file, metadata)) if metadata.is_file() => Ok(file.take(limit).read_to_end(&mut bytes).ok().map(|_| bytes)),
        Err(error) if error.is_shortage() => Err(error),
        _ => Ok(None),
    }
}

#[cfg(unix)]
fn set_flags(options: &mut OpenOptions, links: Links) {
    let no_follow = if links == Links::Refuse { libc::O_NOFOLLOW } else { 0 };
    std::os::unix::fs::OpenOptionsExt::custom_flags(options, libc::O_NONBLOCK | libc::O_NOCTTY | no_follow);
}

#[cfg(windows)]
fn set_flags(options: &mut OpenOptions, links: Links) {
    use windows_sys::Win32::Storage::FileSystem::FILE_FLAG_OPEN_REPARSE_POINT;
    if links == Links::Refuse {
        std::os::windows::fs::OpenOptionsExt::custom_flags(options, FILE_FLAG_OPEN_REPARSE_POINT);
    }
}

#[cfg(unix)]
fn is_fifo(metadata: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())
}

#[cfg(windows)]
fn is_fifo(_: &Metadata) -> bool {
    false
}
