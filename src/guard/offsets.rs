//! Byte offsets to the UTF-16 offsets that JavaScript counts in.

use std::cell::OnceCell;
use std::ops::Range;
use steering_shell::offset_in;

const STRIDE: usize = 256;

/// The units before each multiple of `STRIDE` bytes of one source, counted at first use.
#[derive(Default)]
pub struct Checkpoints(OnceCell<Vec<usize>>);

#[derive(Clone, Copy)]
pub struct Offsets<'s> {
    source: &'s str,
    checkpoints: &'s [usize],
}

fn units(bytes: &[u8]) -> usize {
    bytes.iter().map(|byte| usize::from(byte & 0xc0 != 0x80) + usize::from(*byte >= 0xf0)).sum()
}

impl Checkpoints {
    pub fn of<'s>(&'s self, source: &'s str) -> Offsets<'s> {
        let checkpoints = self.0.get_or_init(|| {
            let mut total = 0;
            let totals = source.as_bytes().chunks(STRIDE).map(|chunk| {
                total += units(chunk);
                total
            });
            [0].into_iter().chain(totals).collect()
        });
        Offsets { source, checkpoints }
    }
}

impl Offsets<'_> {
    pub fn of(&self, span: Range<usize>) -> (u32, u32) {
        let at = |byte: usize| {
            (self.checkpoints[byte / STRIDE] + units(&self.source.as_bytes()[byte - byte % STRIDE..byte])) as u32
        };
        (at(span.start), at(span.end))
    }

    /// The place of `raw` in the source, or its own extent if it was built by expansion.
    pub fn of_slice(&self, raw: &str) -> (u32, u32) {
        offset_in(self.source, raw).map_or_else(|| (0, units(raw.as_bytes()) as u32), |span| self.of(span))
    }
}
