//! The work of parsing, counted against a limit.

use std::cell::Cell;

/// For all the texts of one script. A unit is about one action of tree-sitter's parser.
pub(crate) const MAX_PARSING: usize = 700_000;
/// What a text may take, however short it is.
const BASE: usize = 20_000;
/// Several times what minified code takes, which is the densest.
const PER_BYTE: usize = 16;

pub(crate) struct Meter {
    spent: Cell<usize>,
    limit: usize,
}

impl Meter {
    /// `spent_before` is what the script's other texts have taken.
    pub fn for_text(text: &str, spent_before: usize) -> Self {
        let left = MAX_PARSING.saturating_sub(spent_before);
        Self { spent: Cell::new(0), limit: left.min(BASE + PER_BYTE * text.len()) }
    }

    /// Whether there was room. Once there is none, there never is again.
    pub fn spend(&self, units: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(units));
        !self.is_exhausted()
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent.get() > self.limit
    }

    /// What was refused was not done, and does not count.
    pub fn spent(&self) -> usize {
        self.spent.get().min(self.limit)
    }
}
