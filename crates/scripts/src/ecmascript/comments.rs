//! Where comments may follow each other.
//!
//! For each construct that ends just before a run of comments, tree-sitter moves the whole run, and reports that as one
//! action. Every opener is taken for a comment here, also inside a string, so a run is never found too short.

use std::collections::BTreeMap;

const LINE_OPENERS: [&str; 3] = ["//", "<!--", "-->"];
const LINE_ENDS: [&str; 4] = ["\n", "\r", "\u{2028}", "\u{2029}"];

/// For each offset where a comment may end, how many in a row may end there.
pub(super) struct Runs(BTreeMap<usize, usize>);

impl Runs {
    pub fn find(text: &str) -> Self {
        let offsets_of = |wanted| text.match_indices(wanted).map(|(at, _)| at).collect::<Vec<_>>();
        let line_ends = LINE_ENDS.map(offsets_of);
        let block_ends = offsets_of("*/");
        let mut runs = Self(BTreeMap::new());
        for (start, _) in text.match_indices(['/', '<', '-']) {
            let rest = &text[start..];
            let is_block = rest.starts_with("/*");
            if !is_block && !LINE_OPENERS.iter().any(|opener| rest.starts_with(opener)) {
                continue;
            }
            let before_blanks = text[..start].trim_end_matches(|char: char| !char.is_ascii_graphic()).len();
            let length = runs.longest_between(before_blanks, start) + 1;
            if !is_block {
                for ends in &line_ends {
                    runs.note(first_from(ends, start), length);
                }
            } else if let Some(closer) = first_from(&block_ends, start + 2) {
                runs.note(Some(closer + 2), length);
            }
        }
        runs
    }

    fn note(&mut self, end: Option<usize>, length: usize) {
        let Some(end) = end else { return };
        let longest = self.0.entry(end).or_default();
        *longest = length.max(*longest);
    }

    /// The longest run that ends at one of two offsets, or between them.
    pub fn longest_between(&self, one: usize, other: usize) -> usize {
        self.0.range(one.min(other)..=one.max(other)).map(|(_, length)| *length).max().unwrap_or(0)
    }
}

fn first_from(sorted: &[usize], start: usize) -> Option<usize> {
    sorted.get(sorted.partition_point(|at| *at < start)).copied()
}
