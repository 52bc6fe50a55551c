//! The writes of an undo that differ between systems, on Linux and macOS.

use std::io;
use std::os::unix::fs::{lchown, symlink};
use std::path::Path;

use steering_project::{Owner, Stamp};

/// Where the system does not allow it, the file stays that of whoever runs the undo. An unknown owner is left as well.
pub(super) fn set_owner(path: &Path, stamp: &Stamp) {
    if stamp.owner != Owner::default() || stamp.born != 0 {
        _ = lchown(path, Some(stamp.owner.0), Some(stamp.owner.1));
    }
}

pub(super) fn make_link(target: &Path, path: &Path, _: &Stamp) -> io::Result<()> {
    symlink(target, path)
}
