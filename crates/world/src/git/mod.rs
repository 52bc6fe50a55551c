//! Git's part of the world: what earlier commands have changed in repositories, and what the next one would do.
//!
//! A command is played on a [`State`]. [`refs`] moves heads, refs and settings, and needs no scan. [`files`] then finds
//! the files that it touches, and leaves each [`WorkTree`] as git would. So `git stash -u && git clean -fd` removes
//! nothing, and `git add -A && git reset --hard` does.

mod commits;
mod files;
mod ignores;
mod invocation;
mod losses;
mod pathspec;
mod play;
mod push;
mod refs;
mod saved;
mod site;
mod state;
mod status;
mod work_tree;

pub(crate) use invocation::{Dropped, Outcome, Outlook, Reached};
pub(crate) use losses::MAX_COUNTED_COMMITS;
pub(crate) use play::{Detail, Git, Played};
pub use push::Push;
pub(crate) use push::Pushing;
pub(crate) use saved::{AUTOSTASHES, Saved};
pub(crate) use site::{Site, SiteId, Sites};
pub use state::Head;
pub(crate) use state::State;
pub(crate) use status::{Answer, has_staged_changes, is_clean};
