//! UTF-8 decoding of bytes that arrive in pieces, with the result of `TextDecoder` on the whole.

const REPLACEMENT: &str = "\u{fffd}";

pub(crate) struct Decoder {
    /// The start of a character that the last piece cut off.
    partial: Vec<u8>,
    drop_bom: bool,
}

impl Decoder {
    pub fn new(drop_bom: bool) -> Self {
        Self { partial: Vec::new(), drop_bom }
    }

    pub fn push(&mut self, mut bytes: &[u8], mut emit: impl FnMut(&str)) {
        while !self.partial.is_empty() {
            let Some((&byte, rest)) = bytes.split_first() else { return };
            bytes = rest;
            let mut joined = std::mem::take(&mut self.partial);
            joined.push(byte);
            self.decode(&joined, &mut emit);
        }
        self.decode(bytes, &mut emit);
    }

    pub fn finish(&mut self, mut emit: impl FnMut(&str)) {
        if !std::mem::take(&mut self.partial).is_empty() {
            self.put(REPLACEMENT, &mut emit);
        }
    }

    fn decode(&mut self, bytes: &[u8], emit: &mut impl FnMut(&str)) {
        let (whole, partial) = bytes.split_at(bytes.len() - cut_off_length(bytes));
        self.partial.extend_from_slice(partial);
        if let Ok(text) = simdutf8::basic::from_utf8(whole) {
            return self.put(text, emit);
        }
        for chunk in whole.utf8_chunks() {
            self.put(chunk.valid(), emit);
            if !chunk.invalid().is_empty() {
                self.put(REPLACEMENT, emit);
            }
        }
    }

    fn put(&mut self, mut text: &str, emit: &mut impl FnMut(&str)) {
        if !text.is_empty() && std::mem::take(&mut self.drop_bom) {
            text = text.strip_prefix('\u{feff}').unwrap_or(text);
        }
        if !text.is_empty() {
            emit(text);
        }
    }
}

/// How many bytes at the end could still become a character.
fn cut_off_length(bytes: &[u8]) -> usize {
    let is_cut_off = |tail| str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
    (1..=bytes.len().min(3)).find(|length| is_cut_off(&bytes[bytes.len() - length..])).unwrap_or(0)
}

pub(crate) fn into_string(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// memchr counts with vector instructions.
pub(crate) fn count_newlines(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_split_of_awkward_bytes_decodes_like_the_whole() {
        let alphabet = [b'a', 0xef, 0xbb, 0xbf, 0xf0, 0x9f, 0xed, 0xc3];
        for number in 0..alphabet.len().pow(5) {
            let bytes: Vec<u8> = (0..5).map(|digit| alphabet[(number >> (3 * digit)) & 7]).collect();
            let whole = String::from_utf8_lossy(&bytes);
            for size in 1..=4 {
                let (mut decoder, mut text) = (Decoder::new(true), String::new());
                bytes.chunks(size).for_each(|piece| decoder.push(piece, |part| text.push_str(part)));
                decoder.finish(|part| text.push_str(part));
                assert_eq!(text, whole.strip_prefix('\u{feff}').unwrap_or(&whole), "{bytes:x?} in {size}s");
            }
        }
    }
}
