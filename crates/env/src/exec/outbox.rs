//! Where output waits for the consumer. When it is full the pipes go unread, and that holds the command back.

use std::sync::Mutex;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::pending::Pending;
use super::{Chunk, Stream, Window};
use crate::runtime::lock;
use crate::{Error, Result};

const CAPACITY: usize = 256 << 10;
/// A wider window gets back-pressure instead of memory.
const MAX_WINDOW_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct Outcome {
    pub exit: Result<i32>,
    pub spill_path: Option<String>,
}

impl From<Error> for Outcome {
    fn from(error: Error) -> Self {
        Self { exit: Err(error), spill_path: None }
    }
}

pub struct Batch {
    pub chunks: Vec<Chunk>,
    pub outcome: Option<Outcome>,
}

/// For one producer and one consumer.
pub(super) struct Outbox {
    state: Mutex<State>,
    window: Option<Window>,
    filled: Notify,
    emptied: Notify,
}

struct State {
    pending: Pending,
    capacity: usize,
    /// When the window allows the next delivery.
    rested: Instant,
    outcome: Option<Outcome>,
}

impl State {
    fn is_full(&self) -> bool {
        self.pending.size() >= self.capacity
    }
}

impl Outbox {
    pub fn new(window: Option<Window>) -> Self {
        let capacity = CAPACITY + 2 * window.map_or(0, |window| MAX_WINDOW_BYTES.min(window.max_bytes as usize));
        let state = State { pending: Pending::default(), capacity, rested: Instant::now(), outcome: None };
        Self { state: Mutex::new(state), window, filled: Notify::new(), emptied: Notify::new() }
    }

    pub fn push(&self, stream: Stream, write: impl FnOnce(&mut Vec<u8>)) {
        let mut state = lock(&self.state);
        state.pending.push(stream, write);
        if let Some(window) = self.window.filter(|_| state.is_full()) {
            state.pending.skip_outside(&window);
        }
        self.filled.notify_one();
    }

    pub async fn room(&self) {
        while lock(&self.state).is_full() {
            self.emptied.notified().await;
        }
    }

    /// Makes room for what is on its way through a finished command's children, as in `exec > >(tee log)`.
    pub fn widen(&self) {
        lock(&self.state).capacity += 4 * CAPACITY;
    }

    pub fn close(&self, outcome: Outcome) {
        lock(&self.state).outcome = Some(outcome);
        self.filled.notify_one();
    }

    pub async fn next(&self) -> Batch {
        loop {
            match self.take() {
                Ok(batch) => return batch,
                Err(Some(rested)) => drop(timeout_at(rested, self.filled.notified()).await),
                Err(None) => self.filled.notified().await,
            }
        }
    }

    /// A batch, or else the time at which what is waiting will be due.
    fn take(&self) -> Result<Batch, Option<Instant>> {
        let (mut state, now) = (lock(&self.state), Instant::now());
        if state.outcome.is_none() && !state.is_full() {
            match state.pending.size() {
                0 => return Err(None),
                _ if now < state.rested => return Err(Some(state.rested)),
                _ => {}
            }
        }
        if let Some(window) = &self.window {
            state.pending.skip_outside(window);
            state.rested = now + window.pause(state.pending.size());
        }
        self.emptied.notify_one();
        Ok(Batch { chunks: state.pending.take(), outcome: state.outcome.clone() })
    }
}
