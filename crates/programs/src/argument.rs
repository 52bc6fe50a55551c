//! What this crate needs to know of one argument.

/// No shell string can hold NUL, so it marks the pieces of an argument that are not known.
pub const HOLE: char = '\0';

pub trait Argument<'a>: Copy {
    fn text(&self) -> &'a str;

    /// The same argument with other text, such as the value in `--out=x`.
    fn with_text(self, text: &'a str) -> Self;

    /// The shell would match it against file names.
    fn is_glob(&self) -> bool {
        false
    }

    /// It is unquoted and wholly unknown, so it may be no argument at all.
    fn may_vanish(&self) -> bool {
        false
    }

    fn is_known(&self) -> bool {
        !self.text().contains(HOLE)
    }
}

impl<'a> Argument<'a> for &'a str {
    fn text(&self) -> &'a str {
        self
    }

    fn with_text(self, text: &'a str) -> Self {
        text
    }
}
