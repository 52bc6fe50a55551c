//! Byte offsets to the UTF-16 offsets that JavaScript counts in.

use std::ops::Range;

const STRIDE: usize = 256;

pub struct Offsets<'s> {
    bytes: &'s [u8],
    /// The units before each multiple of `STRIDE` bytes.
    checkpoints: Vec<usize>,
}

fn units(bytes: &[u8]) -> usize {
    bytes.iter().map(|byte| usize::from(byte & 0xc0 != 0x80) + usize::from(*byte >= 0xf0)).sum()
}

impl<'s> Offsets<'s> {
    pub fn new(source: &'s str) -> Self {
        let mut checkpoints = vec![0];
        for chunk in source.as_bytes().chunks(STRIDE) {
            checkpoints.push(checkpoints[checkpoints.len() - 1] + units(chunk));
        }
        Self { bytes: source.as_bytes(), checkpoints }
    }

    pub fn of(&self, span: Range<usize>) -> (u32, u32) {
        let at =
            |byte: usize| (self.checkpoints[byte / STRIDE] + units(&self.bytes[byte - byte % STRIDE..byte])) as u32;
        (at(span.start), at(span.end))
    }

    /// The place of `raw` in the source, or its own extent if it was built by expansion.
    pub fn of_slice(&self, raw: &str) -> (u32, u32) {
        let start = raw.as_ptr().addr().wrapping_sub(self.bytes.as_ptr().addr());
        if start <= self.bytes.len() && raw.len() <= self.bytes.len() - start {
            return self.of(start..start + raw.len());
        }
        (0, units(raw.as_bytes()) as u32)
    }
}
