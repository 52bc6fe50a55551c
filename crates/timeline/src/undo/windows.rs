//! The writes of an undo that differ between systems, on Windows.

use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::Path;

use steering_project::Stamp;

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
