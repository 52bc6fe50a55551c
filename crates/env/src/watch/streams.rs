//! Events on macOS and Windows, where one watch covers a whole tree.
//!
//! Each target has a watcher of its own that never changes: a change restarts an FSEvents stream, and loses events.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use notify::{ErrorKind, Event, PathOp, RecommendedWatcher, Watcher};

use super::inbox::{self, Inbox};
use super::trouble::Trouble;

pub(super) struct Subscription {
    _watcher: RecommendedWatcher,
}

impl Subscription {
    pub fn open(inbox: &Arc<Inbox>) -> Result<Self, Trouble> {
        let receiver = inbox.clone();
        let deliver = move |event: notify::Result<Event>| match event {
            Ok(event) if !event.need_rescan() => event.paths.iter().for_each(|path| receiver.offer(path, event.kind)),
            _ => receiver.lose(),
        };
        let mut watcher = RecommendedWatcher::new(deliver, inbox::config()).map_err(|_| Trouble::CannotWatch)?;
        let mut operations: Vec<PathOp> = inbox.scope.anchors().into_iter().map(PathOp::watch_non_recursive).collect();
        operations.extend(inbox.scope.root.iter().filter(|root| root.is_dir()).map(|root| {
            if inbox.scope.target.recursive { PathOp::watch_recursive(root) } else { PathOp::watch_non_recursive(root) }
        }));
        while let Err(failure) = watcher.update_paths(operations) {
            match failure.source.kind {
                ErrorKind::PathNotFound => {}
                ErrorKind::Io(error) if error.kind() == io::ErrorKind::PermissionDenied => {}
                _ => return Err(Trouble::CannotWatch),
            }
            failure.origin.ok_or(Trouble::CannotWatch)?;
            operations = failure.remaining;
        }
        Ok(Self { _watcher: watcher })
    }

    /// The root's watch already covers every directory below it.
    pub fn cover(&mut self, _: &[PathBuf]) -> Result<(), Trouble> {
        Ok(())
    }

    pub fn uncover(&mut self, _: &[PathBuf]) {}
}
