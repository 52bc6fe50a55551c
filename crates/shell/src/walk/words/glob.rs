//! The patterns that the shell matches against text, in `case`, `[[ == ]]` and `${x#…}`.

use super::holes::HOLE;
use crate::limits::Budget;
use steering_programs::Wildcards;

/// Longer text is left undecided, since a search tries a match at every length.
const MAX_TEXT: usize = 512;

/// A pattern that the shell itself matches, at the walk's expense.
pub(crate) struct Glob<'b> {
    wildcards: Wildcards,
    budget: &'b Budget,
}

impl<'b> Glob<'b> {
    /// `None` where the outcome cannot be told: unknown pieces, extended patterns, named classes and long text.
    pub fn new(pattern: &str, text: &str, budget: &'b Budget) -> Option<Self> {
        if text.contains(HOLE) || text.len() > MAX_TEXT || pattern.contains("[:") {
            return None;
        }
        Wildcards::new(pattern)
            .filter(|wildcards| !wildcards.may_be_extended)
            .map(|wildcards| Self { wildcards, budget })
    }

    pub fn matches(&self, text: &str) -> bool {
        let mut steps = 0;
        let matched = self.budget.spend(0) && self.wildcards.matches(text, &mut steps);
        self.budget.spend(steps / 32);
        matched
    }

    /// The length of the shortest or longest match at the start of `text`.
    pub fn prefix(&self, text: &str, longest: bool) -> Option<usize> {
        let mut ends = self.boundaries(text).filter(|end| self.matches(&text[..*end]));
        if longest { ends.next_back() } else { ends.next() }
    }

    /// Where the shortest or longest match at the end of `text` starts.
    pub fn suffix(&self, text: &str, longest: bool) -> Option<usize> {
        let mut starts = self.boundaries(text).filter(|start| self.matches(&text[*start..]));
        if longest { starts.next() } else { starts.next_back() }
    }

    fn boundaries<'t>(&self, text: &'t str) -> impl DoubleEndedIterator<Item = usize> + use<'t> {
        self.budget.spend(text.len() / 16);
        (0..=text.len()).filter(|at| text.is_char_boundary(*at))
    }
}
