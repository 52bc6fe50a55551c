//! What Windows says only of a file that is open: its id, its links, and when it last changed.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FileBasicInfo,
    GetFileInformationByHandleEx,
};

use super::{FileKind, Stamp, other_names};

/// Windows counts in steps of 100 nanoseconds, from 1601.
const STEPS_BEFORE_1970: i64 = 116_444_736_000_000_000;

/// The file is opened with no access, which no other program can refuse and no virus scanner minds.
pub(super) fn completed(sketch: Stamp, path: &Path) -> Option<Stamp> {
    let link_itself = if sketch.kind == FileKind::Link { FILE_FLAG_OPEN_REPARSE_POINT } else { 0 };
    let file = File::options().access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | link_itself).open(path).ok()?;
    let information = winapi_util::file::information(&file).ok()?;
    // A folder's listing may have the size and times from before the last write.
    let current = Stamp::new(sketch.kind, &file.metadata().ok()?);
    Some(Stamp {
        inode: information.file_index(),
        other_names: other_names(sketch.kind, information.number_of_links()),
        changed: change_time(&file).unwrap_or(current.modified),
        ..current
    })
}

/// `None` on a volume that has none, such as FAT.
fn change_time(file: &File) -> Option<i64> {
    let mut times = FILE_BASIC_INFO::default();
    let size = size_of_val(&times) as u32;
    // SAFETY: the handle is open, and `times` is the structure of this class, with its own size.
    let is_read =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut times).cast(), size) };
    (is_read != 0 && times.ChangeTime > STEPS_BEFORE_1970)
        .then(|| (times.ChangeTime - STEPS_BEFORE_1970).saturating_mul(100))
}
