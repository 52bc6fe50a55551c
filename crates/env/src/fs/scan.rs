//! Finding a range of lines, and its size once decoded, in one pass and constant memory.

use memchr::{memchr, memchr_iter, memrchr};

use crate::text::{Decoder, count_newlines};

pub struct LineScan {
    pub newlines: u64,
    pub start: u64,
    pub end: u64,
    pub first_line_end: u64,
    pub last_line_start: u64,
    pub selected_bytes: u64,
    pub first_line_bytes: u64,
}

pub(super) struct Scanner {
    start_line: u64,
    end_line: u64,
    /// Bytes and newlines passed so far.
    position: u64,
    newlines: u64,
    start: Option<u64>,
    last_line_start: Option<u64>,
    selection: Stretch,
    first_line: Stretch,
}

/// Text that begins where the selection does.
struct Stretch {
    decoder: Decoder,
    decoded_bytes: u64,
    end: Option<u64>,
}

impl Stretch {
    /// Takes `bytes`, which lie at `position`, up to `stop` if the stretch ends among them.
    fn extend(&mut self, bytes: &[u8], position: u64, stop: Option<usize>) {
        self.decoder.push(&bytes[..stop.unwrap_or(bytes.len())], |text| self.decoded_bytes += text.len() as u64);
        self.end = stop.map(|stop| position + stop as u64);
    }

    fn decoded_size(mut self) -> u64 {
        self.decoder.finish(|text| self.decoded_bytes += text.len() as u64);
        self.decoded_bytes
    }
}

impl Scanner {
    pub fn new(start_line: u64, end_line: u64) -> Self {
        let stretch = || Stretch { decoder: Decoder::new(start_line == 0), decoded_bytes: 0, end: None };
        Self {
            start_line,
            end_line,
            position: 0,
            newlines: 0,
            start: (start_line == 0).then_some(0),
            last_line_start: None,
            selection: stretch(),
            first_line: stretch(),
        }
    }

    pub fn push(&mut self, mut bytes: &[u8]) {
        let newlines_after = self.newlines + count_newlines(bytes);
        if self.start.is_none() && newlines_after >= self.start_line {
            let skipped = self.newline_before(self.start_line, bytes).map_or(0, |newline| newline + 1);
            bytes = &bytes[skipped..];
            self.position += skipped as u64;
            self.newlines = self.start_line;
            self.start = Some(self.position);
        }
        if self.start.is_some() && self.selection.end.is_none() {
            let stop = if newlines_after >= self.end_line { self.newline_before(self.end_line, bytes) } else { None };
            self.selection.extend(bytes, self.position, stop);
            if self.first_line.end.is_none() {
                self.first_line.extend(bytes, self.position, memchr(b'\n', bytes));
            }
            if let Some(newline) = memrchr(b'\n', &bytes[..stop.unwrap_or(bytes.len())]) {
                self.last_line_start = Some(self.position + newline as u64 + 1);
            }
        }
        self.position += bytes.len() as u64;
        self.newlines = newlines_after;
    }

    fn newline_before(&self, line: u64, bytes: &[u8]) -> Option<usize> {
        memchr_iter(b'\n', bytes).nth((line - self.newlines - 1) as usize)
    }

    pub fn finish(self) -> LineScan {
        let start = self.start.unwrap_or(self.position);
        LineScan {
            newlines: self.newlines,
            start,
            end: self.selection.end.unwrap_or(self.position),
            first_line_end: self.first_line.end.unwrap_or(self.position),
            last_line_start: self.last_line_start.unwrap_or(start),
            selected_bytes: self.selection.decoded_size(),
            first_line_bytes: self.first_line.decoded_size(),
        }
    }
}
