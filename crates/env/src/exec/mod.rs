//! Running commands.
//!
//! A thread of the command's own starts it and waits for it, so nothing depends on SIGCHLD, which libuv has claimed.
//! A task moves its output to an outbox of bounded size, which the consumer empties at its own pace.

mod outbox;
mod pending;
mod pump;
mod shell;
mod spill;
mod supervisor;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use outbox::{Batch, Outcome};
pub use pending::{Chunk, Skipped, Stream, Window};
pub use pump::Delivery;
pub use shell::{Program, ShellSearch};
pub use spill::SpillOptions;
use supervisor::Control;

use crate::{Code, Error, Result, runtime};

/// The longest delay of a JavaScript timer, and so the contract's limit.
const MAX_TIMEOUT_SECONDS: f64 = 2_147_483.647;

pub struct Request {
    pub program: Program,
    pub cwd: PathBuf,
    /// The whole environment, as `NAME=value`.
    pub env: Vec<String>,
    pub timeout_seconds: Option<f64>,
    pub delivery: Delivery,
    pub spill: Option<SpillOptions>,
}

/// A command, which can be killed from the moment that it is asked for.
#[derive(Clone)]
pub struct Command(Arc<Control>);

impl Command {
    pub fn start(request: Request) -> Self {
        let control = Arc::new(Control::new(request.delivery));
        match check_timeout(request.timeout_seconds).and_then(|timeout| Ok((timeout, runtime::get()?))) {
            Ok((timeout, runtime)) => drop(runtime.spawn(supervisor::supervise(control.clone(), request, timeout))),
            Err(error) => control.outbox.close(error.into()),
        }
        Self(control)
    }

    /// The output since the last call. The last batch holds the outcome.
    pub async fn next(&self) -> Batch {
        self.0.outbox.next().await
    }

    /// Has the command and its descendants killed, without waiting for that.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Kills them before returning, for a host that is about to exit. Does nothing once the command has settled.
    pub fn kill(&self) {
        self.0.kill();
    }
}

fn check_timeout(seconds: Option<f64>) -> Result<Option<Duration>> {
    let invalid = |why: &str| Err(Error::new(Code::Timeout, format!("Invalid timeout: {why}")));
    match seconds {
        Some(seconds) if !seconds.is_finite() || seconds <= 0.0 => {
            invalid("must be a finite number of seconds above 0")
        }
        Some(seconds) if seconds > MAX_TIMEOUT_SECONDS => invalid(&format!("maximum is {MAX_TIMEOUT_SECONDS} seconds")),
        _ => Ok(seconds.map(Duration::from_secs_f64)),
    }
}
