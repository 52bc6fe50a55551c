//! Watchers.

use napi::bindgen_prelude::PromiseRaw;
use napi::{Env, Result};
use napi_derive::napi;
use steering_env::watch::{Change, Mode, Options, Target, Watcher};

use super::bridge::{EnvBridge, Hold, Port};
use super::values::EnvFault;

#[napi(object, object_to_js = false)]
pub struct EnvWatchTarget {
    pub path: String,
    pub recursive: bool,
    pub exclude_hidden: bool,
    pub exclude_names: Vec<String>,
}

#[napi(object, object_to_js = false)]
pub struct EnvWatchOptions {
    #[napi(ts_type = "'native' | 'polling'")]
    pub mode: Option<String>,
    pub poll_interval_ms: Option<f64>,
    pub max_directories: Option<f64>,
}

/// With neither field, an overflow.
#[napi(object, object_from_js = false)]
pub struct EnvChange {
    /// Joined by NULs.
    pub paths: Option<String>,
    pub fault: Option<EnvFault>,
}

impl From<Change> for EnvChange {
    fn from(change: Change) -> Self {
        match change {
            Change::Paths(paths) => Self { paths: Some(paths.join("\0")), fault: None },
            Change::Overflow => Self { paths: None, fault: None },
            Change::Failed(error) => Self { paths: None, fault: Some(error.into()) },
        }
    }
}

#[napi]
pub struct EnvWatcher {
    port: Port,
    watcher: Watcher,
}

#[napi]
impl EnvBridge {
    #[napi(catch_unwind)]
    pub fn watch<'e>(
        &self,
        env: &'e Env,
        targets: Vec<EnvWatchTarget>,
        options: EnvWatchOptions,
    ) -> Result<PromiseRaw<'e, EnvWatcher>> {
        let targets = targets.into_iter().map(|EnvWatchTarget { path, recursive, exclude_hidden, exclude_names }| {
            Target { path: path.into(), recursive, exclude_hidden, exclude_names }
        });
        let EnvWatchOptions { mode, poll_interval_ms, max_directories } = options;
        let mode = mode.map(|mode| if mode == "polling" { Mode::Polling } else { Mode::Native });
        let (options, port) = (Options { mode, poll_interval_ms, max_directories }, self.port.clone());
        self.port.blocking(env, move || Ok(EnvWatcher { port, watcher: Watcher::open(targets.collect(), options)? }))
    }
}

#[napi]
impl EnvWatcher {
    #[napi(getter)]
    pub fn polling(&self) -> bool {
        self.watcher.mode() == Mode::Polling
    }

    /// The next change, or null once stopped. As in Node, only polling keeps the process alive.
    #[napi(catch_unwind)]
    pub fn next<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, Option<EnvChange>>> {
        let (watcher, hold) = (self.watcher.clone(), if self.polling() { Hold::Process } else { Hold::Nothing });
        self.port.spawn(env, hold, async move { watcher.next().await.map(EnvChange::from) })
    }

    #[napi(catch_unwind)]
    pub fn stop<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, ()>> {
        let watcher = self.watcher.clone();
        self.port.blocking(env, move || {
            watcher.stop();
            Ok(())
        })
    }
}

impl Drop for EnvWatcher {
    fn drop(&mut self) {
        self.watcher.stop_soon();
    }
}
