//! The file that gets a command's whole raw output once that passes a threshold.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use tokio::task::{JoinHandle, spawn_blocking};

use crate::error::During;
use crate::runtime::blocking;
use crate::text::count_newlines;
use crate::{Code, Error, Result, fs};

const WRITE_SIZE: usize = 512 << 10;
/// Under a higher threshold than this, output goes to a file that is removed if the threshold is never passed.
const MAX_HELD: usize = 8 << 20;

pub struct SpillOptions {
    pub after_bytes: f64,
    pub after_lines: f64,
    pub temp_dir: String,
}

pub(super) struct Spill {
    options: SpillOptions,
    bytes: u64,
    newlines: u64,
    passed: bool,
    unwritten: Vec<u8>,
    sink: Sink,
}

enum Sink {
    Unopened,
    Writing(JoinHandle<Result<(String, File)>>),
    Idle(String, File),
    Failed(Error),
}

impl Spill {
    pub fn new(options: SpillOptions) -> Self {
        Self { options, bytes: 0, newlines: 0, passed: false, unwritten: Vec::new(), sink: Sink::Unopened }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.unwritten.extend_from_slice(bytes);
        if let Some(&last) = bytes.last().filter(|_| !self.passed) {
            self.bytes += bytes.len() as u64;
            self.newlines += count_newlines(bytes);
            let lines = self.newlines + u64::from(last != b'\n');
            self.passed = self.bytes as f64 > self.options.after_bytes || lines as f64 > self.options.after_lines;
        }
    }

    /// Waits while the disk is behind. One write runs while the next fills.
    pub async fn room(&mut self) -> Result<()> {
        if self.passed && matches!(self.sink, Sink::Unopened) {
            // Awaited, so that a file that cannot be made stops the command at once.
            self.write().await?;
            self.written().await?;
        } else if self.unwritten.len() >= if self.passed { WRITE_SIZE } else { MAX_HELD } {
            self.write().await?;
        }
        Ok(())
    }

    /// The path of the complete file, if a threshold was passed.
    pub async fn finish(mut self) -> Result<Option<String>> {
        if self.passed {
            self.write().await?;
        }
        self.written().await?;
        let Sink::Idle(path, file) = self.sink else { return Ok(None) };
        drop(file);
        if self.passed {
            return Ok(Some(path));
        }
        blocking(move || Path::new(&path).parent().map(std::fs::remove_dir_all)).await?;
        Ok(None)
    }

    async fn write(&mut self) -> Result<()> {
        self.written().await?;
        let (bytes, temp_dir) = (std::mem::take(&mut self.unwritten), self.options.temp_dir.clone());
        let sink = std::mem::replace(&mut self.sink, Sink::Unopened);
        self.sink = Sink::Writing(spawn_blocking(move || {
            let (path, mut file) = match sink {
                Sink::Idle(path, file) => (path, file),
                _ => fs::create_temp_file(&temp_dir, "pi-output-", ".log")?,
            };
            file.write_all(&bytes).during_at("write", Path::new(&path))?;
            Ok((path, file))
        }));
        Ok(())
    }

    async fn written(&mut self) -> Result<()> {
        if let Sink::Writing(task) = &mut self.sink {
            self.sink = match task.await.unwrap_or_else(|panic| Err(panic.into())) {
                Ok((path, file)) => Sink::Idle(path, file),
                Err(error) => {
                    let message = format!("Could not save the command's full output: {}", error.message);
                    Sink::Failed(Error { code: Code::Unknown, message, ..error })
                }
            };
        }
        if let Sink::Failed(error) = &self.sink { Err(error.clone()) } else { Ok(()) }
    }
}
