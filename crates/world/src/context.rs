//! What the world is given for one piece of work on the disk.

use gix::ObjectId;
use std::collections::BTreeSet;
use std::sync::Arc;
use steering_env::runtime::Cancel;
use steering_project::platform::Platform;
use steering_project::view::Views;

/// The default scans for each answer, and has no session.
#[derive(Clone, Default)]
pub struct Context {
    pub views: Views,
    /// Without one, nothing is the agent's own.
    pub session: Option<Arc<dyn Session>>,
    pub cancel: Cancel,
    pub platform: Platform,
    /// Empty until the call's snapshot has been taken.
    pub unkept: Arc<[Unkept]>,
}

/// Work of the user's that a call is seen to destroy, and that its snapshot could not keep.
#[derive(Clone)]
pub struct Unkept {
    /// `None` if there was too much to go through.
    pub path: Option<String>,
    pub reason: String,
    pub command: Option<usize>,
}

/// What the timeline knows of the agent's session.
pub trait Session: Send + Sync {
    /// Whether every unsaved change to the file is the agent's. The folders of `path` have their links resolved.
    fn owns_file(&self, path: &str) -> bool;

    /// Whether the agent made this commit or stash, with none of the user's work in it.
    fn owns_commit(&self, commit: ObjectId) -> bool;

    /// Whether the agent made this stash, whoever's work is in it.
    fn made_stash(&self, commit: ObjectId) -> bool;

    /// Whether any other session is at work, anywhere.
    fn has_neighbours(&self) -> bool;

    /// The files that the other sessions at work in this work tree have changed. `None` if there are no such sessions.
    fn neighbours_files(&self, work_tree: &str) -> Option<&BTreeSet<String>>;

    /// The real paths of the files that its calls have copied a secret to.
    fn secret_copies(&self) -> BTreeSet<String>;

    /// Whether there are snapshots to undo a call from.
    fn keeps_copies(&self) -> bool;
}
