//! Puts marks, which are keys' names, in the place of secret values.

use super::shapes::{PRIVATE_KEY, private_keys, typed_secrets};
use aho_corasick::{AhoCorasick, BuildError};
use std::collections::BTreeMap;
use std::ops::Range;

pub const MARK_START: &str = "[secret:";
const MARK_END: &str = "]";

#[derive(Default)]
pub struct Mask {
    finder: Option<AhoCorasick>,
    /// By pattern.
    keys: Vec<String>,
}

/// A secret in a text, and the name for its mark.
pub(super) struct Found<'n> {
    pub range: Range<usize>,
    pub name: &'n str,
}

impl Mask {
    pub(super) fn new(keys_by_value: &BTreeMap<String, String>) -> Result<Self, BuildError> {
        let finder = AhoCorasick::new(keys_by_value.keys())?;
        Ok(Self { finder: Some(finder), keys: keys_by_value.values().cloned().collect() })
    }

    pub(super) fn len(&self) -> usize {
        self.keys.len()
    }

    fn secrets_in(&self, text: &str) -> Vec<Found<'_>> {
        let known = self.finder.iter().flat_map(|finder| finder.find_overlapping_iter(text));
        let known = known.map(|found| Found { range: found.range(), name: &self.keys[found.pattern()] });
        known.chain(private_keys(text)).collect()
    }

    /// For a tool's result: hides known values and private keys. `None` if the text holds none.
    pub fn apply(&self, text: &str) -> Option<String> {
        with_marks(text, self.secrets_in(text))
    }

    /// For what the guard stores or says, where a mark too many does no harm: also hides whatever looks like a secret.
    pub fn redact(&self, text: &str) -> Option<String> {
        let mut secrets = self.secrets_in(text);
        secrets.extend(typed_secrets(text));
        with_marks(text, secrets)
    }

    /// The marks in a text that masking may have put there. Text about marks, such as `[secret:NAME]`, has none.
    pub fn marks_in<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let mut marks = Vec::new();
        for (at, _) in text.match_indices(MARK_START) {
            let after = &text[at + MARK_START.len()..];
            let mut names = self.keys.iter().map(String::as_str).chain([PRIVATE_KEY]);
            if let Some(name) = names.find(|name| after.strip_prefix(name).is_some_and(|it| it.starts_with(MARK_END))) {
                marks.push(&text[at..at + MARK_START.len() + name.len() + MARK_END.len()]);
            }
        }
        marks
    }
}

/// Secrets that overlap are masked as one, so that no part of either is left. Of two alike, the earlier gives the name.
fn with_marks(text: &str, mut secrets: Vec<Found>) -> Option<String> {
    if secrets.is_empty() {
        return None;
    }
    secrets.sort_by_key(|found| (found.range.start, std::cmp::Reverse(found.range.end)));
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    let mut last_name = None;
    for Found { range, name } in secrets {
        // The pieces of one long value get one mark.
        let goes_on = range.start < done || (range.start == done && last_name == Some(name));
        if !goes_on {
            masked.extend([&text[done..range.start], MARK_START, name, MARK_END]);
            last_name = Some(name);
        }
        done = done.max(range.end);
    }
    masked.push_str(&text[done..]);
    Some(masked)
}
