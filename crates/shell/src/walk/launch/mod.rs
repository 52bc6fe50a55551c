//! Starting a command, and the commands that it starts in its turn.

pub(crate) mod git_alias;
pub(crate) mod listings;
pub(crate) mod shells;
pub(crate) mod simple;
pub(crate) mod wrappers;
pub(crate) mod xargs;
