//! Readers that keep one file open: by position, and line after line.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Mutex;

use super::files::{too_large, with_capacity};
use super::open::{Links, not_regular, open_to_read};
use super::scan::Scanner;
use super::{Info, LineScan, MAX_BUFFER_BYTES, MAX_STRING_BYTES};
use crate::error::{During, whole_number};
use crate::runtime::{Cancel, lock};
use crate::text::Decoder;
use crate::{Code, Error, Result};

/// Small enough to stay in the processor's cache between being read, counted and validated.
const CHUNK: u64 = 128 << 10;

pub struct BinaryReader(File);

impl BinaryReader {
    pub fn open(path: &Path, no_follow: bool) -> Result<Self> {
        match open_to_read(path, if no_follow { Links::Refuse } else { Links::Follow })? {
            (file, metadata) if metadata.is_file() => Ok(Self(file)),
            (_, metadata) if metadata.is_dir() => Err(Error::named("EISDIR", "read")),
            _ => Err(not_regular()),
        }
    }

    pub fn info(&self) -> Result<Info> {
        Info::of(&self.0.metadata().during("fstat")?)
    }

    pub fn read(&self, offset: f64, length: f64) -> Result<Vec<u8>> {
        const COMPLAINT: &str = "The offset and the length must be whole numbers, 0 or more";
        let (offset, length) = (whole_number(offset, COMPLAINT)?, whole_number(length, COMPLAINT)?);
        let expected = if length <= CHUNK { length } else { length.min(self.info()?.size.saturating_sub(offset)) };
        if expected > MAX_BUFFER_BYTES {
            return Err(too_large(MAX_BUFFER_BYTES));
        }
        let mut bytes = with_capacity(expected)?;
        At { file: &self.0, offset }.take(length.min(MAX_BUFFER_BYTES)).read_to_end(&mut bytes).during("read")?;
        Ok(bytes)
    }

    pub fn scan_lines(&self, start_line: f64, end_line: Option<f64>, cancel: &Cancel) -> Result<LineScan> {
        const COMPLAINT: &str = "Invalid line range: lines are whole numbers from 0, and endLine is above startLine";
        let start = whole_number(start_line, COMPLAINT)?;
        let end = end_line
            .filter(|&line| line != f64::INFINITY)
            .map_or(Ok(u64::MAX), |line| whole_number(line, COMPLAINT))?;
        if end <= start {
            return Err(Error::new(Code::Invalid, COMPLAINT));
        }
        let mut scanner = Scanner::new(start, end);
        let mut source = At { file: &self.0, offset: 0 };
        let mut chunk = vec![0; CHUNK as usize];
        loop {
            cancel.check()?;
            match source.read(&mut chunk) {
                Ok(0) => return Ok(scanner.finish()),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => scanner.push(&chunk[..read.during("read")?]),
            }
        }
    }
}

/// A position of one's own, so that reads of one file can overlap.
struct At<'a> {
    file: &'a File,
    offset: u64,
}

impl Read for At<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(self.file, buffer, self.offset)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(self.file, buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}

pub struct LineReader(Mutex<Lines>);

struct Lines {
    file: File,
    decoder: Decoder,
    /// Decoded and not yet handed out. A failed or cancelled call leaves it for the next.
    text: String,
    ended: bool,
}

impl LineReader {
    pub fn open(path: &Path) -> Result<Self> {
        let (file, _) = open_to_read(path, Links::Follow)?;
        Ok(Self(Mutex::new(Lines { file, decoder: Decoder::new(true), text: String::new(), ended: false })))
    }

    /// One or more whole lines. Only the last of the file can lack its newline; after it comes the empty string.
    pub fn next_lines(&self, cancel: &Cancel) -> Result<String> {
        let Lines { file, decoder, text, ended } = &mut *lock(&self.0);
        let mut chunk = Vec::with_capacity(CHUNK as usize);
        while !*ended {
            cancel.check()?;
            if text.len() as u64 > MAX_STRING_BYTES {
                return Err(too_large(MAX_STRING_BYTES));
            }
            let searched = text.len();
            chunk.clear();
            let read = file.take(CHUNK).read_to_end(&mut chunk);
            decoder.push(&chunk, |part| text.push_str(part));
            *ended = read.during("read")? == 0;
            if let Some(newline) = memchr::memrchr(b'\n', &text.as_bytes()[searched..]) {
                let rest = text.split_off(searched + newline + 1);
                return Ok(std::mem::replace(text, rest));
            }
        }
        decoder.finish(|part| text.push_str(part));
        Ok(std::mem::take(text))
    }
}
