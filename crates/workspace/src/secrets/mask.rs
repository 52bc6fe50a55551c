//! Puts keys' names in the place of their values.

use aho_corasick::{AhoCorasick, BuildError};
use std::collections::BTreeMap;
use std::ops::Range;

#[derive(Default)]
pub struct Mask {
    finder: Option<AhoCorasick>,
    /// By pattern.
    keys: Vec<String>,
}

impl Mask {
    pub(super) fn new(keys_by_value: &BTreeMap<String, String>) -> Result<Self, BuildError> {
        let finder = AhoCorasick::new(keys_by_value.keys())?;
        Ok(Self { finder: Some(finder), keys: keys_by_value.values().cloned().collect() })
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    /// `None` if the text holds no secret. Values that overlap are masked as one, so that no part of either is left.
    pub fn apply(&self, text: &str) -> Option<String> {
        let mut hidden: Vec<(Range<usize>, &str)> = Vec::new();
        // Matches come in the order of their ends.
        for found in self.finder.as_ref()?.find_overlapping_iter(text) {
            let (mut range, mut key) = (found.range(), self.keys[found.pattern()].as_str());
            while let Some((earlier, earlier_key)) = hidden.pop_if(|(earlier, _)| earlier.end > range.start) {
                if earlier.start < range.start {
                    (range.start, key) = (earlier.start, earlier_key);
                }
            }
            hidden.push((range, key));
        }
        if hidden.is_empty() {
            return None;
        }
        let (mut masked, mut done, mut last_key) = (String::with_capacity(text.len()), 0, None);
        for (range, key) in hidden {
            // The pieces of one long value get one mark.
            if range.start > done || last_key != Some(key) {
                masked.extend([&text[done..range.start], "[secret:", key, "]"]);
            }
            (done, last_key) = (range.end, Some(key));
        }
        masked.push_str(&text[done..]);
        Some(masked)
    }
}
