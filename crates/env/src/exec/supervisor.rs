//! The life of one command: start, exit or interruption, the last of its output, and the outcome.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{io, thread};

use tokio::select;
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};

use super::outbox::Outbox;
use super::pump::Pump;
use super::shell::Launch;
use super::system::{self, Output, Process};
use super::{Delivery, Outcome, Request};
use crate::error::During;
use crate::runtime::{Cancel, lock};
use crate::{Code, Error, Result, errno};

/// How long background children that hold the pipes can delay the outcome.
const MAX_DRAIN: Duration = Duration::from_secs(1);
/// How long a filter can, while it works off what the shell wrote to it.
const MAX_FILTERING: Duration = Duration::from_secs(60);
/// How long a process that will not die, being setuid or stuck in the kernel, can delay it.
const MAX_DYING: Duration = Duration::from_secs(2);
const KILLED: i32 = 128 + 9;

/// What the handle, the supervisor and the waiting thread share.
pub(super) struct Control {
    pub outbox: Outbox,
    cancelled: Cancel,
    interrupt: Notify,
    /// Held while the process is being started, so that a kill cannot slip in before its id is known.
    starting: Mutex<()>,
    process: Mutex<Option<Arc<Process>>>,
}

enum Interruption {
    Cancelled,
    Failed(Error),
}

impl Control {
    pub fn new(delivery: Delivery) -> Self {
        Self {
            outbox: Outbox::new(delivery.window()),
            cancelled: Cancel::default(),
            interrupt: Notify::new(),
            starting: Mutex::default(),
            process: Mutex::default(),
        }
    }

    pub fn cancel(&self) {
        self.cancelled.cancel();
        self.interrupt.notify_one();
    }

    pub fn kill(&self) {
        self.cancel();
        drop(lock(&self.starting));
        let process = lock(&self.process).clone();
        if let Some(process) = process {
            process.kill_tree();
        }
    }

    /// Kills from a new thread: the pool may be busy, and the async thread serves other commands.
    async fn kill_aside(self: &Arc<Self>) {
        let (control, (done, killed)) = (self.clone(), oneshot::channel());
        match thread::Builder::new().name("pi-env-kill".into()).spawn(move || {
            control.kill();
            let _ = done.send(());
        }) {
            Ok(_) => drop(timeout(MAX_DYING, killed).await),
            Err(_) => self.kill(),
        }
    }

    /// `None` if the command was cancelled first.
    fn spawn(&self, launch: &Launch) -> Result<Option<(Arc<Process>, [Output; 2])>> {
        let _starting = lock(&self.starting);
        if self.cancelled.is_cancelled() {
            return Ok(None);
        }
        let (process, outputs) = system::spawn(launch).map_err(|error| spawn_error(&launch.argv[0], &error))?;
        Ok(Some((lock(&self.process).insert(Arc::new(process)).clone(), outputs)))
    }
}

fn spawn_error(program: &str, error: &io::Error) -> Error {
    let reason = errno::name(error).map_or_else(|| error.to_string(), str::to_owned);
    Error { code: Code::SpawnError, message: format!("spawn {program} {reason}"), ..Error::os(error, "spawn") }
}

pub(super) async fn supervise(control: Arc<Control>, request: Request, limit: Option<Duration>) {
    // A task of its own, so that even a panic ends in a kill and an outcome.
    let outcome = match tokio::spawn(run(control.clone(), request, limit)).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(error)) => error.into(),
        Err(panic) => {
            control.kill_aside().await;
            Error::from(panic).into()
        }
    };
    // Reaps the process, before anyone hears that it has ended.
    lock(&control.process).take();
    control.outbox.close(outcome);
}

async fn run(control: Arc<Control>, request: Request, limit: Option<Duration>) -> Result<Outcome> {
    let Request { program, cwd, env, timeout_seconds, delivery, spill } = request;
    let mut interrupted = pin!(async {
        select! {
            () = control.interrupt.notified() => Interruption::Cancelled,
            () = sleep(limit.unwrap_or_default()), if limit.is_some() => {
                let message = format!("timeout:{}", timeout_seconds.unwrap_or_default());
                Interruption::Failed(Error::new(Code::Timeout, message))
            }
        }
    });
    let (started, mut exited) = start_thread(control.clone(), move || Launch::prepare(program, cwd, env))?;
    let outputs = select! {
        biased;
        started = started => started.unwrap_or_else(|_| Err(thread_lost()))?,
        why = &mut interrupted => {
            control.kill_aside().await;
            let _ = timeout(MAX_DYING, exited).await;
            return Ok(Outcome { exit: why.into_exit(), spill_path: None });
        }
    };
    let Some(outputs) = outputs else { return Ok(Outcome { exit: Ok(KILLED), spill_path: None }) };
    let mut pump = match Pump::new(outputs, delivery, spill, &control.outbox) {
        Ok(pump) => pump,
        Err(error) => {
            control.kill_aside().await;
            return Err(spawn_error("pipe", &error));
        }
    };

    let ended = select! {
        biased;
        exit = &mut exited => Ok(exit.unwrap_or_else(|_| Err(thread_lost()))),
        why = &mut interrupted => Err(why),
        error = pump.run() => Err(Interruption::Failed(error)),
    };
    let exit = match ended {
        Ok(exit) => {
            // The command itself made its deadline, so now the timeout only ends the wait for its children.
            select! {
                _ = timeout(MAX_FILTERING, drain(&mut pump, &control)) => {}
                why = &mut interrupted => if matches!(why, Interruption::Cancelled) { control.kill_aside().await },
            }
            exit
        }
        Err(why) => {
            control.kill_aside().await;
            let _ = timeout(MAX_DYING, exited).await;
            why.into_exit()
        }
    };
    Ok(match pump.finish().await {
        Ok(spill_path) => Outcome { exit, spill_path },
        Err(error) => Outcome { exit: exit.and(Err(error)), spill_path: None },
    })
}

/// A background job may print for ever, but a filter, as in `exec > >(sed …)`, ends with its input and is waited for.
async fn drain(pump: &mut Pump<'_>, control: &Control) {
    control.outbox.widen();
    while timeout(MAX_DRAIN, pump.drain()).await.is_err() {
        let Some(process) = lock(&control.process).clone() else { return };
        if !tokio::task::spawn_blocking(move || process.has_finishing_filter()).await.unwrap_or(false) {
            return;
        }
    }
}

impl Interruption {
    fn into_exit(self) -> Result<i32> {
        match self {
            Self::Cancelled => Ok(KILLED),
            Self::Failed(error) => Err(error),
        }
    }
}

fn thread_lost() -> Error {
    Error::new(Code::Unknown, "Internal error: the command's thread panicked")
}

type Started = oneshot::Receiver<Result<Option<[Output; 2]>>>;
type Exited = oneshot::Receiver<Result<i32>>;

/// Starts the thread that reports the command's pipes, and later its exit code.
fn start_thread(
    control: Arc<Control>,
    prepare: impl FnOnce() -> Result<Launch> + Send + 'static,
) -> Result<(Started, Exited)> {
    let ((on_start, started), (on_exit, exited)) = (oneshot::channel(), oneshot::channel());
    let wait = move || match prepare().and_then(|launch| control.spawn(&launch)) {
        Ok(Some((process, outputs))) => {
            let _ = on_start.send(Ok(Some(outputs)));
            let exit = process.wait().during("waitid");
            drop(process);
            let _ = on_exit.send(exit);
        }
        not_started => drop(on_start.send(not_started.map(|_| None))),
    };
    thread::Builder::new().name("pi-env-wait".into()).spawn(wait).map_err(|error| spawn_error("thread", &error))?;
    Ok((started, exited))
}
