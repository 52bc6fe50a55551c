//! Events on Linux, where each directory needs a watch of its own.
//!
//! The process shares one inotify instance: a user gets only 128 by default, and closing one takes milliseconds.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use notify::{ErrorKind, Event, INotifyWatcher, PathOp, Watcher};

use super::inbox::{self, Inbox};
use super::trouble::Trouble;
use crate::error::During;
use crate::runtime::lock;

/// Each batch is one visit to notify's thread.
const WATCH_BATCH: usize = 512;
/// notify copies the rest of a batch at each failure, and unwatching a directory that has gone is one.
const UNWATCH_BATCH: usize = 32;

type Routes = Mutex<HashMap<PathBuf, Vec<Arc<Inbox>>>>;

struct Hub {
    /// Held across a change of routes and the matching change of watches. The event thread never takes it.
    watcher: Mutex<INotifyWatcher>,
    routes: Arc<Routes>,
}

fn hub() -> Result<&'static Hub, Trouble> {
    static HUB: OnceLock<Hub> = OnceLock::new();
    if let Some(hub) = HUB.get() {
        return Ok(hub);
    }
    let routes = Arc::<Routes>::default();
    let shared = routes.clone();
    let watcher = INotifyWatcher::new(move |event| route(&shared, event), inbox::config());
    let watcher = Mutex::new(watcher.map_err(|_| why_no_hub())?);
    Ok(HUB.get_or_init(|| Hub { watcher, routes }))
}

/// EMFILE means no more instances for the user, which calls for polling, or no descriptors just now, which does not.
fn why_no_hub() -> Trouble {
    const DESCRIPTORS_NEEDED: usize = 3;
    match (0..DESCRIPTORS_NEEDED).map(|_| File::open("/dev/null").during("watch")).collect::<Result<Vec<_>, _>>() {
        Err(error) if error.is_shortage() => error.into(),
        _ => Trouble::CannotWatch,
    }
}

fn route(routes: &Routes, event: notify::Result<Event>) {
    let routes = lock(routes);
    let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
        return routes.values().flatten().for_each(|inbox| inbox.lose());
    };
    for path in &event.paths {
        let watched = path.ancestors().take(2).filter_map(|watched| routes.get(watched));
        watched.flatten().for_each(|inbox| inbox.offer(path, event.kind));
    }
}

/// The watches of one target.
pub(super) struct Subscription {
    hub: &'static Hub,
    inbox: Arc<Inbox>,
    paths: HashSet<PathBuf>,
}

impl Subscription {
    pub fn open(inbox: &Arc<Inbox>) -> Result<Self, Trouble> {
        let mut subscription = Self { hub: hub()?, inbox: inbox.clone(), paths: HashSet::new() };
        // A file gets its own watch, which also sees writes through another hard link or a bind mount.
        let file = inbox.scope.root.clone().filter(|root| root.is_file());
        subscription.cover(&[inbox.scope.anchors(), Vec::from_iter(file)].concat())?;
        Ok(subscription)
    }

    /// Always asks the kernel, even for a path that another target has: it may be a new directory by now.
    pub fn cover(&mut self, paths: &[PathBuf]) -> Result<(), Trouble> {
        for batch in paths.chunks(WATCH_BATCH) {
            let mut watcher = lock(&self.hub.watcher);
            let mut routes = lock(&self.hub.routes);
            for path in batch.iter().filter(|&path| self.paths.insert(path.clone())) {
                routes.entry(path.clone()).or_default().push(self.inbox.clone());
            }
            drop(routes);
            apply(&mut watcher, batch.iter().map(PathOp::watch_non_recursive).collect())?;
        }
        Ok(())
    }

    pub fn uncover(&mut self, paths: &[PathBuf]) {
        for batch in paths.chunks(UNWATCH_BATCH) {
            let mut watcher = lock(&self.hub.watcher);
            let mut routes = lock(&self.hub.routes);
            let mut unused = Vec::new();
            for path in batch.iter().filter(|&path| self.paths.remove(path)) {
                let Some(inboxes) = routes.get_mut(path) else { continue };
                inboxes.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
                if inboxes.is_empty() {
                    routes.remove(path);
                    unused.push(PathOp::unwatch(path));
                }
            }
            drop(routes);
            let _ = apply(&mut watcher, unused);
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.uncover(&Vec::from_iter(self.paths.iter().cloned()));
    }
}

/// Passes over paths that have gone or may not be read.
fn apply(watcher: &mut INotifyWatcher, mut operations: Vec<PathOp>) -> Result<(), Trouble> {
    while !operations.is_empty()
        && let Err(failure) = watcher.update_paths(operations)
    {
        match failure.source.kind {
            ErrorKind::PathNotFound | ErrorKind::WatchNotFound => {}
            ErrorKind::Io(error) if failure.origin.is_some() && error.raw_os_error() != Some(libc::ENOMEM) => {}
            _ => return Err(Trouble::CannotWatch),
        }
        operations = failure.remaining;
    }
    Ok(())
}
