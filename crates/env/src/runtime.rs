//! The one tokio runtime of the process, started by the first call that needs it, and small tools for sharing state.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

use crate::{Code, Error, Result};

/// Also bounds the descriptors that a burst of file calls holds at once.
const MAX_FILE_THREADS: usize = 8;
const IDLE_THREAD_LIFE: Duration = Duration::from_secs(1);

/// The runtime. A failure to start it, for want of descriptors, is tried again on the next call.
pub fn get() -> Result<&'static Runtime> {
    static RUNTIME: OnceLock<Runtime> = OnceLock::new();
    if let Some(runtime) = RUNTIME.get() {
        return Ok(runtime);
    }
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .max_blocking_threads(MAX_FILE_THREADS)
        .thread_keep_alive(IDLE_THREAD_LIFE)
        .thread_name("pi-env")
        .enable_all()
        .build()
        .map_err(|error| Error::os(&error, "start"))?;
    Ok(RUNTIME.get_or_init(|| runtime))
}

/// Runs blocking work off the async thread.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    Ok(tokio::task::spawn_blocking(work).await?)
}

/// Locks in spite of poison: a panic fails its own call and must not fail every later one.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A flag that long blocking work looks at between steps.
#[derive(Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::SeqCst)
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::new(Code::Aborted, "aborted")) } else { Ok(()) }
    }
}
