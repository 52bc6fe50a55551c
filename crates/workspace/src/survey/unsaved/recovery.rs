//! Whether undo could bring back what a call would lose.

use super::{Loss, MAX_LOSSES};
use crate::checkpoints::Limits;
use crate::disk::names;
use crate::view::Stamp;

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
    pub(crate) fn of(losses: &[Loss], limits: Option<Limits>) -> Self {
        let Some(limits) = limits else { return Self::NoCheckpoints };
        if losses.iter().any(|loss| loss.is_in_git_dir) {
            return Self::NoGitDir;
        }
        let stamps = losses.iter().filter_map(|loss| Stamp::at(&names::path_of(&loss.path)));
        if !limits.have_room_for(stamps.map(|stamp| stamp.size)) {
            return Self::TooLarge;
        }
        if losses.len() >= MAX_LOSSES { Self::Unsure } else { Self::Whole }
    }
}
