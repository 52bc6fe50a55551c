//! Output that awaits delivery, and the window that lets most of it be skipped.

use std::time::Duration;

use crate::text::count_newlines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    pub(super) fn other(self) -> Self {
        if self == Self::Stdout { Self::Stderr } else { Self::Stdout }
    }
}

/// The tail of the output that the consumer keeps, and how often it looks.
#[derive(Clone, Copy)]
pub struct Window {
    pub max_bytes: f64,
    pub max_lines: f64,
    pub min_interval_ms: f64,
    pub bytes_per_second: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Skipped {
    pub bytes: u64,
    pub newlines: u64,
    pub ends_with_newline: bool,
}

pub struct Chunk {
    pub stream: Stream,
    /// Never empty, and valid UTF-8 when text was asked for.
    pub bytes: Vec<u8>,
    pub skipped: Option<Skipped>,
}

#[derive(Default)]
pub(super) struct Pending {
    bytes: Vec<u8>,
    /// Where each run of one stream starts.
    runs: Vec<(Stream, usize)>,
    skipped: Option<Skipped>,
}

impl Window {
    /// Where the shortest tail starts that exceeds the window by a byte or by a line; 0 if there is none.
    fn cut(&self, text: &[u8]) -> usize {
        let limit = |value: f64| if value.is_nan() { usize::MAX } else { value as usize };
        let over_bytes = text.len().saturating_sub(limit(self.max_bytes)).saturating_sub(1);
        let starts_character = |&index: &usize| text[index] & 0xc0 != 0x80;
        let over_bytes = (1..=over_bytes).rev().find(starts_character).unwrap_or(0);
        over_bytes + memchr::memrchr_iter(b'\n', &text[over_bytes..]).nth(limit(self.max_lines)).unwrap_or(0)
    }

    /// How long the consumer rests after `bytes`.
    pub(super) fn pause(&self, bytes: usize) -> Duration {
        const LONGEST_SECONDS: f64 = 3600.0;
        let for_size = if self.bytes_per_second > 0.0 { bytes as f64 / self.bytes_per_second } else { 0.0 };
        Duration::from_secs_f64(for_size.max(self.min_interval_ms / 1e3).min(LONGEST_SECONDS))
    }
}

impl Pending {
    pub fn push(&mut self, stream: Stream, write: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        write(&mut self.bytes);
        if self.bytes.len() > start && self.runs.last().is_none_or(|(last, _)| *last != stream) {
            self.runs.push((stream, start));
        }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn skip_outside(&mut self, window: &Window) {
        let cut = window.cut(&self.bytes);
        let Some(&last) = self.bytes[..cut].last() else { return };
        let skipped = self.skipped.get_or_insert_default();
        skipped.bytes += cut as u64;
        skipped.newlines += count_newlines(&self.bytes[..cut]);
        skipped.ends_with_newline = last == b'\n';
        self.bytes.drain(..cut);
        self.merge_runs();
    }

    /// All that follows a skip goes out as one chunk, named after its last stream.
    fn merge_runs(&mut self) {
        self.runs = Vec::from_iter(self.runs.last().map(|&(stream, _)| (stream, 0)));
    }

    pub fn take(&mut self) -> Vec<Chunk> {
        if self.skipped.is_some() {
            self.merge_runs();
        }
        let Self { mut bytes, runs, skipped } = std::mem::take(self);
        let mut chunks = Vec::from_iter(runs.into_iter().rev().map(|(stream, start)| {
            let bytes = if start == 0 { std::mem::take(&mut bytes) } else { bytes.split_off(start) };
            Chunk { stream, bytes, skipped }
        }));
        chunks.reverse();
        chunks
    }
}
