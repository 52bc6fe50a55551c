//! Moving output from a command's two pipes to the outbox and the spill file.

use std::future::{pending, poll_fn};
use std::io;
use std::task::Poll;
use std::time::Duration;

use tokio::time::timeout;

use super::outbox::Outbox;
use super::spill::Spill;
use super::system::{Output, Pipe};
use super::{SpillOptions, Stream, Window};
use crate::text::Decoder;
use crate::{Error, Result};

pub(super) const READ_SIZE: usize = 64 << 10;
/// The most that a process can have left in a pipe.
const MAX_PIPE_SIZE: usize = 1 << 20;
/// After the command's exit, this much silence ends its output.
const QUIET: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub enum Delivery {
    Nothing,
    Bytes,
    Text(Option<Window>),
}

impl Delivery {
    pub(super) fn window(self) -> Option<Window> {
        if let Self::Text(window) = self { window } else { None }
    }
}

/// Every wait in here can be abandoned without losing output.
pub(super) struct Pump<'a> {
    /// By stream; `None` at its end.
    pipes: [Option<Pipe>; 2],
    decoders: [Decoder; 2],
    /// The stream to try first, so that neither starves the other.
    turn: Stream,
    buffer: Vec<u8>,
    delivery: Delivery,
    spill: Option<Spill>,
    outbox: &'a Outbox,
}

impl<'a> Pump<'a> {
    pub fn new(
        [stdout, stderr]: [Output; 2],
        delivery: Delivery,
        spill: Option<SpillOptions>,
        outbox: &'a Outbox,
    ) -> io::Result<Self> {
        Ok(Self {
            pipes: [Some(Pipe::new(stdout)?), Some(Pipe::new(stderr)?)],
            decoders: [Decoder::new(true), Decoder::new(true)],
            turn: Stream::Stdout,
            buffer: vec![0; READ_SIZE],
            delivery,
            spill: spill.map(Spill::new),
            outbox,
        })
    }

    /// Pumps while the command lives. Returns only if spilling fails.
    pub async fn run(&mut self) -> Error {
        while self.is_open() {
            if let Err(error) = self.room().await {
                return error;
            }
            self.read().await;
        }
        pending().await
    }

    /// Pumps after its exit, until the pipes close or fall silent.
    pub async fn drain(&mut self) {
        while self.is_open() && self.room().await.is_ok() && timeout(QUIET, self.read()).await.is_ok() {}
    }

    /// Takes what is still in the pipes, however slow the consumer, and gives the spill file's path.
    pub async fn finish(mut self) -> Result<Option<String>> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let mut taken = 0;
            while taken < MAX_PIPE_SIZE
                && let Some(pipe) = &mut self.pipes[stream as usize]
                && let Some(count) = pipe.read_buffered(&mut self.buffer).await
            {
                self.accept(stream, count);
                taken += count;
            }
            if let Some(pipe) = self.pipes[stream as usize].take() {
                self.accept(stream, 0);
                tokio::spawn(discard(pipe));
            }
        }
        match self.spill {
            Some(spill) => spill.finish().await,
            None => Ok(None),
        }
    }

    fn is_open(&self) -> bool {
        self.pipes.iter().any(Option::is_some)
    }

    async fn room(&mut self) -> Result<()> {
        if let Some(spill) = &mut self.spill {
            spill.room().await?;
        }
        self.outbox.room().await;
        Ok(())
    }

    async fn read(&mut self) {
        let (stream, count) = poll_fn(|context| {
            for stream in [self.turn, self.turn.other()] {
                if let Some(pipe) = &mut self.pipes[stream as usize]
                    && let Poll::Ready(count) = pipe.poll_read(context, &mut self.buffer)
                {
                    self.turn = stream.other();
                    return Poll::Ready((stream, count));
                }
            }
            self.turn = Stream::Stdout;
            Poll::Pending
        })
        .await;
        self.accept(stream, count);
    }

    /// Passes on the first `count` bytes of the buffer. None at all is the end of the stream.
    fn accept(&mut self, stream: Stream, count: usize) {
        let (bytes, decoder) = (&self.buffer[..count], &mut self.decoders[stream as usize]);
        if let Some(spill) = &mut self.spill {
            spill.push(bytes);
        }
        match self.delivery {
            Delivery::Nothing => {}
            Delivery::Bytes => self.outbox.push(stream, |out| out.extend_from_slice(bytes)),
            Delivery::Text(_) => self.outbox.push(stream, |out| {
                let append = |text: &str| out.extend_from_slice(text.as_bytes());
                if count == 0 { decoder.finish(append) } else { decoder.push(bytes, append) }
            }),
        }
        if count == 0 {
            self.pipes[stream as usize] = None;
        }
    }
}

/// Keeps a background child from dying of a closed pipe.
async fn discard(mut pipe: Pipe) {
    let mut buffer = vec![0; READ_SIZE];
    while poll_fn(|context| pipe.poll_read(context, &mut buffer)).await > 0 {}
}
