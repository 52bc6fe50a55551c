//! Whether undo could bring back what a call would lose.

use super::{Loss, MAX_LOSSES};
use crate::Session;
use crate::disk::names;
use steering_project::Stamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recovery {
    Whole,
    /// There is more than was counted.
    Unsure,
    TooLarge,
    /// Commits, stashes or hooks go with their git directory.
    NoGitDir,
    NoCheckpoints,
}

impl Recovery {
    pub(crate) fn of(losses: &[Loss], session: Option<&dyn Session>) -> Self {
        let stamps = losses.iter().filter_map(|loss| Stamp::at(&names::path_of(&loss.path)));
        let sizes: Vec<u64> = stamps.map(|stamp| stamp.size).collect();
        let Some(has_room) = session.and_then(|session| session.has_room_for(&sizes)) else {
            return Self::NoCheckpoints;
        };
        if losses.iter().any(|loss| loss.is_in_git_dir) {
            return Self::NoGitDir;
        }
        if !has_room {
            return Self::TooLarge;
        }
        if losses.len() >= MAX_LOSSES { Self::Unsure } else { Self::Whole }
    }
}
