//! The search pattern of `grep`, `rg` or `fd`, which decides what they list.

use crate::command::Invocation;
use regex::bytes::Regex;
use steering_programs::{Dialect, HOLE, MatchSpec, Searched, Selected, Wildcards};

#[derive(Debug)]
pub struct Matching {
    pub searched: Searched,
    pattern: Pattern,
    inverted: bool,
}

#[derive(Debug)]
enum Pattern {
    Regex(Regex),
    Glob(Wildcards),
}

impl Matching {
    /// `None` if it has no pattern, or one whose outcome cannot be told. Everything may match then.
    pub(crate) fn new(spec: &MatchSpec, invocation: &Invocation) -> Option<Self> {
        let patterns = invocation.select(&spec.pattern);
        let is_unknown = patterns.iter().any(|pattern| pattern.text.contains(HOLE));
        if patterns.is_empty() || is_unknown || invocation.holds(&spec.undecided) {
            return None;
        }
        let pattern = if invocation.holds(&spec.glob) {
            Pattern::Glob(Wildcards::new(&patterns[0].text.to_lowercase())?)
        } else {
            Pattern::Regex(regex_for(&patterns, spec, invocation)?)
        };
        Some(Self { searched: spec.searched, pattern, inverted: invocation.holds(&spec.inverted) })
    }

    pub fn passes(&self, text: &[u8]) -> bool {
        let matches = match &self.pattern {
            Pattern::Regex(regex) => regex.is_match(text),
            Pattern::Glob(glob) => glob.matches(&String::from_utf8_lossy(text).to_lowercase(), &mut 0),
        };
        matches != self.inverted
    }
}

/// One regular expression for all the patterns. Each line of a pattern is a pattern of its own.
fn regex_for(patterns: &[Selected], spec: &MatchSpec, invocation: &Invocation) -> Option<Regex> {
    let dialect = if invocation.holds(&spec.basic) { Dialect::Basic } else { Dialect::Extended };
    let is_fixed = invocation.holds(&spec.fixed);
    let mut alternatives = Vec::new();
    for line in patterns.iter().flat_map(|pattern| pattern.text.split('\n')) {
        alternatives.push(if is_fixed { regex::escape(line) } else { dialect.translate(line)? });
    }
    let any = alternatives.join("|");
    let source = if invocation.holds(&spec.whole_line) {
        format!("(?m)^(?:{any})$")
    } else if invocation.holds(&spec.whole_word) {
        format!(r"(?m)(?:^|\W)(?:{any})(?:\W|$)")
    } else {
        format!("(?m)(?:{any})")
    };
    Dialect::compile(&source, invocation.holds(&spec.ignores_case))
}
