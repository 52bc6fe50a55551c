//! Watching files and directories.
//!
//! Events gather in a bounded inbox for each target, and are worked through when the consumer asks for the next
//! change. A path is reported only once it is covered again, and a report stands for all below it, so whatever
//! happened while it was uncovered is included.

mod engine;
mod inbox;
pub mod journal;
#[cfg_attr(target_os = "linux", path = "inotify.rs")]
#[cfg_attr(not(target_os = "linux"), path = "streams.rs")]
mod kernel;
mod native;
mod polling;
mod scope;
mod trouble;
mod volume;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use engine::{Change, Mode, Options};
use engine::{Engine, Wait};
pub use scope::Target;
use tokio::sync::Notify;
use tokio::time::sleep;

use crate::Result;
use crate::runtime::{self, Cancel, blocking, lock};

/// How long events gather before they are reported together.
const BATCH: Duration = Duration::from_millis(50);

#[derive(Clone)]
pub struct Watcher(Arc<Shared>);

struct Shared {
    /// `None` once stopped or failed. Locked only off the async thread, since a step can take long.
    engine: Mutex<Option<Engine>>,
    wait: Mutex<Wait>,
    polling: AtomicBool,
    events: Arc<Notify>,
    stopped: Cancel,
    stop: Notify,
}

impl Watcher {
    /// Blocks until every target is covered.
    pub fn open(targets: Vec<Target>, options: Options) -> Result<Self> {
        let events = Arc::new(Notify::new());
        let engine = Engine::open(targets, options, events.clone())?;
        Ok(Self(Arc::new(Shared {
            wait: Mutex::new(engine.wait()),
            polling: AtomicBool::new(engine.mode() == Mode::Polling),
            engine: Mutex::new(Some(engine)),
            events,
            stopped: Cancel::default(),
            stop: Notify::new(),
        })))
    }

    pub fn mode(&self) -> Mode {
        if self.0.polling.load(Ordering::SeqCst) { Mode::Polling } else { Mode::Native }
    }

    /// `None` once stopped, and after `Change::Failed`.
    pub async fn next(&self) -> Option<Change> {
        while !self.0.stopped.is_cancelled() {
            tokio::select! {
                () = self.0.due() => {}
                () = self.0.stop.notified() => break,
            }
            let shared = self.0.clone();
            let change = blocking(move || shared.step()).await.unwrap_or_else(|panic| Some(Change::Failed(panic)));
            if matches!(change, Some(Change::Failed(_))) {
                self.stop_soon();
            }
            if change.is_some() {
                return change;
            }
        }
        None
    }

    /// Blocks until the kernel's watches are given back.
    pub fn stop(&self) {
        self.0.stopped.cancel();
        self.0.stop.notify_one();
        lock(&self.0.engine).take();
    }

    pub fn stop_soon(&self) {
        if let Some(runtime) = runtime::get().ok().filter(|_| !self.0.stopped.is_cancelled()) {
            self.0.stopped.cancel();
            let watcher = self.clone();
            runtime.spawn_blocking(move || watcher.stop());
        }
    }
}

impl Shared {
    async fn due(&self) {
        let wait = *lock(&self.wait);
        match wait {
            Wait::For(pause) => sleep(pause).await,
            Wait::ForEvents => {
                self.events.notified().await;
                sleep(BATCH).await;
            }
        }
    }

    fn step(&self) -> Option<Change> {
        let mut engine = lock(&self.engine);
        let engine = engine.as_mut()?;
        let change = engine.step();
        *lock(&self.wait) = engine.wait();
        self.polling.store(engine.mode() == Mode::Polling, Ordering::SeqCst);
        change
    }
}
