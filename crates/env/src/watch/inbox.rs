//! The events of one target that have not been worked through yet.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask};
use tokio::sync::Notify;

use super::scope::Scope;
use super::trouble::Trouble;
use crate::runtime::lock;

/// As many as the kernel queues by default. Past it, a rescan is cheaper than the list.
const CAPACITY: usize = 16_384;

/// Leaves out opens and reads, or our own scans would be events.
pub(super) fn config() -> Config {
    Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false)
}

/// In rising order of the work that each calls for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Touch {
    Content,
    Attributes,
    /// The name may now stand for something else, or nothing.
    Identity,
}

pub(super) struct Inbox {
    pub scope: Scope,
    /// `None` once events have been lost.
    touched: Mutex<Option<BTreeMap<PathBuf, Touch>>>,
    wake: Arc<Notify>,
}

impl Inbox {
    pub fn new(scope: Scope, wake: Arc<Notify>) -> Self {
        Self { scope, touched: Mutex::new(Some(BTreeMap::new())), wake }
    }

    pub fn offer(&self, path: &Path, kind: EventKind) {
        let touch = match kind {
            EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any) => Touch::Content,
            EventKind::Modify(ModifyKind::Metadata(_)) => Touch::Attributes,
            _ => Touch::Identity,
        };
        if self.scope.relative(path).is_some() || (touch > Touch::Content && self.scope.is_step(path)) {
            self.put(path, touch);
        }
    }

    pub fn put(&self, path: &Path, touch: Touch) {
        let mut touched = lock(&self.touched);
        touched.take_if(|paths| paths.len() >= CAPACITY);
        if let Some(paths) = touched.as_mut() {
            paths.entry(path.to_owned()).and_modify(|known| *known = touch.max(*known)).or_insert(touch);
        }
        self.wake.notify_one();
    }

    pub fn lose(&self) {
        lock(&self.touched).take();
        self.wake.notify_one();
    }

    /// Parents come before what is below them.
    pub fn take(&self) -> Result<BTreeMap<PathBuf, Touch>, Trouble> {
        lock(&self.touched).as_mut().map(std::mem::take).ok_or(Trouble::Lost)
    }
}
