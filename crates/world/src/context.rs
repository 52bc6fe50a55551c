//! What the world is given for one piece of work on the disk.

use gix::ObjectId;
use std::path::Path;
use std::sync::Arc;
use steering_env::runtime::Cancel;
use steering_project::view::Views;

/// The default scans for each answer, and has no session.
#[derive(Clone, Default)]
pub struct Context {
    pub views: Views,
    /// Without one, nothing is the agent's own.
    pub session: Option<Arc<dyn Session>>,
    pub cancel: Cancel,
}

/// What the timeline knows of the agent's session.
pub trait Session: Send + Sync {
    /// Whether every unsaved change to the file is the agent's. The folders of `path` have their links resolved.
    fn owns_file(&self, path: &Path) -> bool;

    /// Whether the agent made this commit or stash, with none of the user's work in it.
    fn owns_commit(&self, commit: ObjectId) -> bool;

    /// Whether a checkpoint surely holds files of these sizes. `None` if no copies are kept.
    fn has_room_for(&self, sizes: &[u64]) -> Option<bool>;
}
