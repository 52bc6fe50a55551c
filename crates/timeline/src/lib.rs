//! Copies of unsaved work from before each call that may write, whose work that is, and undo.
//!
//! Nothing is kept only in memory between the start and the end of a call, since they may be different processes.
//! docs/undo.md has the store's format.

mod after;
mod before;
mod call;
mod key;
mod ledger;
mod look;
mod memo;
mod notices;
mod outcome;
mod prune;
mod record;
mod refs;
mod restore;
mod save;
mod session;
mod store;
#[cfg(test)]
mod tests;
mod undo;

use std::path::{Path, PathBuf};

pub use call::Call;
pub use ledger::OwnWork;
use serde::{Deserialize, Serialize};
pub use session::Session;
pub use undo::{Summary, Undo, UndoRequest};

use steering_project::RealPath;
use steering_project::view::Views;

/// Sizes are in bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct Limits {
    pub file: u64,
    pub checkpoint: u64,
    pub store: u64,
    pub days: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file: 100_000_000, checkpoint: 250_000_000, store: 1_000_000_000, days: 14.0 }
    }
}

/// The store, and the view from which it is filled. Sessions can share one.
#[derive(Clone)]
pub struct Checkpoints {
    folder: PathBuf,
    home: PathBuf,
    views: Views,
}

impl Checkpoints {
    /// Touches no file.
    pub fn new(folder: &Path, home: &Path, views: Views) -> Self {
        Self { folder: folder.join(format!("v{}", record::VERSION)), home: home.to_owned(), views }
    }

    /// Whether `folder` is the home folder or above it, and so holds far more than a project.
    fn is_too_wide(&self, folder: &Path) -> bool {
        folder.parent().is_none() || RealPath::of(&self.home).starts_with(folder)
    }
}
