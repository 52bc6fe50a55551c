//! Changes in chosen folders, for a caller that must have heard of every one before it answers. A `Watcher` would tell
//! of them a little later.

#[cfg(target_os = "linux")]
mod queue;
mod stream;

use std::path::{Path, PathBuf};

pub trait Journal: Send + Sync {
    /// Whether the volume of `folder` tells of every write. A network's does not.
    fn hears(&self, folder: &Path) -> bool;

    /// Adds the entries of `folder`, until it is removed. Call it before listing them, so that none falls between.
    fn watch(&self, folder: &Path);

    /// Counts a file as changed, unless its writes are sure to be heard. macOS and Windows may tell of a write only
    /// when the file is closed, and Windows not at all if it goes through another hard link.
    fn suspect(&self, path: &Path);

    /// What changed since the last time. `None` once the journal is of no more use, as when a folder cannot be watched.
    fn drain(&self) -> Option<Drained>;
}

#[derive(Debug, PartialEq, Eq)]
pub enum Drained {
    /// Each stands for all below it, and may be there more than once.
    Paths(Vec<PathBuf>),
    /// Events were dropped, or are in doubt: look at everything again.
    Lost,
}

/// The best that this system has.
pub fn open() -> Option<Box<dyn Journal>> {
    #[cfg(target_os = "linux")]
    return Some(Box::new(queue::Queue::open()?));
    #[cfg(not(target_os = "linux"))]
    return Some(streamed());
}

/// That of macOS and Windows. It works on Linux too, where it is tested.
pub fn streamed() -> Box<dyn Journal> {
    Box::new(stream::Stream::in_folder(&std::env::temp_dir()))
}
