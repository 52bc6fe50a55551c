//! JavaScript regular expressions, matched in linear time with JavaScript's meaning.
//!
//! Each is translated to a byte regex that matches at least what it does. Where it may match more, the host confirms.

mod alphabet;
mod pool;
mod translate;

use alphabet::encode;
use regex::bytes::{Regex, RegexSet};
use serde::Deserialize;
use std::cell::OnceCell;
use std::sync::Arc;
use translate::{Exactness, Translation, translate};

/// What only the embedder can do.
pub trait Host {
    /// Runs a pattern that has no exact translation, as JavaScript does.
    fn confirm(&self, pattern: &Pattern, text: &str) -> bool;

    /// A variable of the environment that calls inherit.
    fn variable(&self, _name: &str) -> Option<String> {
        None
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a RegExp")]
enum Written {
    Source(String),
    RegExp { source: String, flags: String },
}

#[derive(Deserialize)]
#[serde(from = "Written")]
pub struct Pattern {
    pub source: String,
    /// Without `g`, which only adds state.
    pub flags: String,
    /// Built at first use, since most patterns are never reached. `None` if it is too large.
    compiled: OnceCell<(Arc<Option<Regex>>, Exactness)>,
}

impl From<Written> for Pattern {
    fn from(written: Written) -> Self {
        let (source, flags) = match written {
            Written::Source(source) => (source, String::new()),
            Written::RegExp { source, flags } => (source, flags.replace('g', "")),
        };
        Self { source, flags, compiled: OnceCell::new() }
    }
}

impl Pattern {
    pub(crate) fn from_source(source: &str) -> Self {
        Written::Source(source.to_owned()).into()
    }

    /// Whether it compiles, and decides plain text without the host.
    #[cfg(test)]
    pub(crate) fn is_exact(&self) -> bool {
        let Translation { regex, exactness } = translate(&self.source, &self.flags);
        Regex::new(&regex).is_ok() && exactness.holds_for("a")
    }

    pub fn is_match(&self, text: &str, host: &dyn Host) -> bool {
        let (regex, exactness) = self.compiled.get_or_init(|| {
            let Translation { regex, exactness } = translate(&self.source, &self.flags);
            (pool::regex(regex), exactness)
        });
        match &**regex {
            Some(regex) if !regex.is_match(&encode(text)) => false,
            Some(_) if exactness.holds_for(text) => true,
            _ => host.confirm(self, text),
        }
    }
}

/// Many patterns, each under a key, matched in one pass.
pub(crate) struct PatternSet {
    members: Vec<(usize, Exactness)>,
    /// `None` if together they are too large.
    set: Arc<Option<RegexSet>>,
}

impl PatternSet {
    pub fn new(patterns: Vec<(usize, &Pattern)>) -> Self {
        let mut members = Vec::new();
        let mut regexes = Vec::new();
        for (key, pattern) in patterns {
            let Translation { regex, exactness } = translate(&pattern.source, &pattern.flags);
            members.push((key, exactness));
            regexes.push(regex);
        }
        let set = if regexes.is_empty() { Arc::default() } else { pool::set(regexes) };
        Self { members, set }
    }

    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The keys of the patterns that match. `confirm` decides those that only may.
    pub fn matches(&self, text: &str, confirm: impl Fn(usize) -> bool) -> Vec<usize> {
        let Some(set) = &*self.set else {
            return self.members.iter().map(|(key, _)| *key).filter(|key| confirm(*key)).collect();
        };
        let encoded = encode(text);
        if !set.is_match(&encoded) {
            return Vec::new();
        }
        let members = set.matches(&encoded).into_iter().map(|at| self.members[at]);
        members.filter(|(key, exactness)| exactness.holds_for(text) || confirm(*key)).map(|(key, _)| key).collect()
    }
}
