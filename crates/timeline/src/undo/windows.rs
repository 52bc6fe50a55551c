//! The writes of an undo that differ between systems, on Windows.

use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
use std::path::Path;
use std::{fs, io};

use steering_project::Stamp;

use crate::paths::set_mode;

pub(super) fn set_owner(_: &Path, _: &Stamp) {}

/// A junction needs no privilege, but cannot be relative.
pub(super) fn make_link(target: &Path, path: &Path, stamp: &Stamp) -> io::Result<()> {
    // Git stores a target with `/`, which Windows does not follow.
    let target = std::path::PathBuf::from_iter(target.components());
    // A link that is known only from a commit has no birth, and a mode that says nothing.
    let led_to_folder = stamp.born != 0 && stamp.mode & Stamp::LEADS_TO_FOLDER != 0;
    let leads_to_folder = led_to_folder || path.with_file_name(&target).is_dir();
    match leads_to_folder {
        true if target.is_absolute() => junction::create(dunce::simplified(&target), path),
        true => symlink_dir(target, path),
        false => symlink_file(target, path),
    }
}

fn is_link_to_folder(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_symlink_dir())
}

/// Windows neither removes nor replaces a read-only file.
fn with_write_access(path: &Path, act: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    if !fs::symlink_metadata(path).is_ok_and(|found| found.is_file() && found.permissions().readonly()) {
        return act();
    }
    set_mode(path, 0o644)?;
    act().inspect_err(|_| _ = set_mode(path, 0o444))
}

/// Removes a file or a link.
pub(super) fn remove_entry(path: &Path) -> io::Result<()> {
    if is_link_to_folder(path) { fs::remove_dir(path) } else { with_write_access(path, || fs::remove_file(path)) }
}

/// A link to a folder cannot take part in a replacement, so what it replaces, or it itself, goes first.
pub(super) fn rename_over(new: &Path, path: &Path) -> io::Result<()> {
    if is_link_to_folder(path) || (is_link_to_folder(new) && fs::symlink_metadata(path).is_ok()) {
        remove_entry(path)?;
    }
    with_write_access(path, || fs::rename(new, path))
}
