//! The alphabet that patterns are matched in: ASCII, and one byte for each kind of UTF-16 unit beyond it.
//!
//! `.`, `\s`, `\w` and negated classes then mean just what they do in JavaScript, and the automata stay small.

use std::borrow::Cow;
use std::fmt::Write;

const SPACE: u8 = 0x80;
const LINE_BREAK: u8 = 0x81;
const OTHER: u8 = 0x82;
/// The Kelvin sign and the long s, which equal ASCII letters under the flags `iu`.
const FOLDS_TO_ASCII: u8 = 0x83;
const HIGH_SURROGATE: u8 = 0x84;
const LOW_SURROGATE: u8 = 0x85;

pub(super) fn encode(text: &str) -> Cow<'_, [u8]> {
    if text.is_ascii() {
        return Cow::Borrowed(text.as_bytes());
    }
    let kind = |unit: u16| match unit {
        0..0x80 => unit as u8,
        0xa0 | 0x1680 | 0x2000..=0x200a | 0x202f | 0x205f | 0x3000 | 0xfeff => SPACE,
        0x2028 | 0x2029 => LINE_BREAK,
        0x17f | 0x212a => FOLDS_TO_ASCII,
        0xd800..0xdc00 => HIGH_SURROGATE,
        0xdc00..0xe000 => LOW_SURROGATE,
        _ => OTHER,
    };
    Cow::Owned(text.encode_utf16().map(kind).collect())
}

/// A set of letters of that alphabet.
#[derive(Clone, Copy, Default)]
pub(super) struct Class {
    ascii: u128,
    /// A bit for each kind beyond ASCII.
    kinds: u8,
    /// It has some of the characters beyond ASCII and not others, which the alphabet cannot tell apart.
    pub partial: bool,
}

const ALL_KINDS: u8 = (1 << (LOW_SURROGATE - SPACE + 1)) - 1;

impl Class {
    pub fn range(low: u32, high: u32) -> Self {
        let below = |end: u32| 1_u128.checked_shl(end).map_or(u128::MAX, |bit| bit - 1);
        Self { ascii: below(high + 1) & !below(low), kinds: 0, partial: high >= 0x80 }
    }

    fn ranges(bounds: &[u8]) -> Self {
        bounds.chunks(2).fold(Self::default(), |class, pair| class.with(Self::range(pair[0].into(), pair[1].into())))
    }

    /// `\d`, `\w`, `\s` and their negations.
    pub fn named(letter: char) -> Option<Self> {
        let class = match letter.to_ascii_lowercase() {
            'd' => Self::ranges(b"09"),
            'w' => Self::ranges(b"09AZ__az"),
            's' => Self { kinds: 1 | 1 << (LINE_BREAK - SPACE), ..Self::ranges(b"\t\r  ") },
            _ => return None,
        };
        Some(if letter.is_ascii_uppercase() { class.negated() } else { class })
    }

    pub fn dot(dot_all: bool) -> Self {
        let line_breaks = Self { kinds: 1 << (LINE_BREAK - SPACE), ..Self::ranges(b"\n\n\r\r") };
        let excluded = if dot_all { Self::default() } else { line_breaks };
        excluded.negated()
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            ascii: self.ascii | other.ascii,
            kinds: self.kinds | other.kinds,
            partial: self.partial || other.partial,
        }
    }

    pub fn negated(self) -> Self {
        Self { ascii: !self.ascii, kinds: !self.kinds & ALL_KINDS, ..self }
    }

    pub fn case_folded(self) -> Self {
        let upper = self.ascii & Self::ranges(b"AZ").ascii;
        let lower = self.ascii & Self::ranges(b"az").ascii;
        Self { ascii: self.ascii | upper << 32 | lower >> 32, ..self }
    }

    /// Writes it in the `regex` crate's syntax. With `by_code_point`, a surrogate pair is one character.
    pub fn write(self, by_code_point: bool, out: &mut String) {
        let kinds = if self.partial { ALL_KINDS } else { self.kinds };
        let pairs = by_code_point && kinds >> (HIGH_SURROGATE - SPACE) != 0;
        let last = if pairs { FOLDS_TO_ASCII } else { LOW_SURROGATE };
        let has = |letter: &u8| {
            if *letter < SPACE { self.ascii >> letter & 1 == 1 } else { kinds >> (letter - SPACE) & 1 == 1 }
        };
        let letters: Vec<u8> = (0..=last).filter(has).collect();
        if let [letter] = letters[..]
            && letter.is_ascii_alphanumeric()
            && !pairs
        {
            return out.push(char::from(letter));
        }
        out.push_str(if pairs { "(?:\\x84\\x85|[" } else { "[" });
        if letters.is_empty() {
            // 0xff is no letter, so an empty class stays valid and matches nothing.
            out.push_str("\\xff");
        }
        for run in letters.chunk_by(|a, b| a + 1 == *b) {
            _ = write!(out, "\\x{:02x}-\\x{:02x}", run[0], run[run.len() - 1]);
        }
        out.push_str(if pairs { "])" } else { "]" });
    }
}
