//! Unknown pieces of text.
//!
//! No shell string can hold NUL, so an unknown piece is written `NUL number NUL` in the string itself. It then survives
//! joining, splitting and a second parse by `eval` or `sh -c` as plain word characters, and never reads as syntax.

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
pub(crate) use steering_programs::HOLE;

/// Unknown text that has no spelling in the script.
pub(crate) const ANYTHING: &str = "\x000\0";
/// An exit status that is not zero.
pub(crate) const NONZERO: &str = "\x001\0";
/// Put before a stored glob, whose value is the files that it matches.
pub(crate) const GLOB_MARK: &str = "\0\0";
const RESERVED: [&str; 2] = ["…", "$?"];

/// How each hole was written.
#[derive(Default)]
pub struct Holes<'a> {
    spellings: Vec<&'a str>,
    by_spelling: FxHashMap<&'a str, &'a str>,
    /// The words inside `[[ … ]]`, as they were written.
    pub(crate) tested: Vec<&'a str>,
}

impl<'a> Holes<'a> {
    /// The same spelling gives the same hole, so that a loop's state can stop changing.
    pub(crate) fn named(&mut self, arena: &'a Bump, spelling: &'a str) -> &'a str {
        let spelling = shortened(spelling);
        self.by_spelling.get(spelling).copied().unwrap_or_else(|| {
            let hole = self.fresh(arena, spelling);
            self.by_spelling.insert(spelling, hole);
            hole
        })
    }

    pub(crate) fn fresh(&mut self, arena: &'a Bump, spelling: &'a str) -> &'a str {
        self.spellings.push(known(shortened(spelling)).unwrap_or(RESERVED[0]));
        bumpalo::format!(in arena, "\0{}\0", self.spellings.len() + RESERVED.len() - 1).into_bump_str()
    }

    pub(crate) fn spellings(&self) -> impl Iterator<Item = &'a str> {
        self.spellings.iter().copied()
    }

    pub fn write(&self, text: &str, out: &mut String) {
        if !text.as_bytes().contains(&0) {
            return out.push_str(text);
        }
        for (at, piece) in text.split(HOLE).enumerate() {
            match piece.parse::<usize>() {
                Ok(number) if at % 2 == 1 => {
                    let spelling = RESERVED.get(number).or_else(|| self.spellings.get(number - RESERVED.len()));
                    out.extend(spelling.copied());
                }
                _ => out.push_str(piece),
            }
        }
    }

    /// The text with each unknown piece as the script wrote it.
    pub fn show<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if !text.contains(HOLE) {
            return Cow::Borrowed(text);
        }
        let mut out = String::new();
        self.write(text, &mut out);
        Cow::Owned(out)
    }
}

/// A hole is a few bytes that may be copied many times, so what is shown for it is kept short.
fn shortened(spelling: &str) -> &str {
    &spelling[..spelling.floor_char_boundary(120)]
}

pub(crate) fn is_one_hole(text: &str) -> bool {
    matches!(text.as_bytes(), [0, digits @ .., 0] if digits.iter().all(u8::is_ascii_digit))
}

pub(crate) fn known(text: &str) -> Option<&str> {
    (!text.contains(HOLE)).then_some(text)
}

/// Whether any character of the text is sure to be there.
pub(crate) fn surely_not_empty(text: &str) -> bool {
    text == NONZERO || text.split(HOLE).step_by(2).any(|piece| !piece.is_empty())
}

/// `None` where that depends on an unknown piece.
pub(crate) fn has_text(text: &str) -> Option<bool> {
    if surely_not_empty(text) { Some(true) } else { known(text).map(|_| false) }
}
