//! The search pattern of `grep`, `rg` or `fd`, which decides what they list.

use crate::command::Invocation;
use regex::bytes::Regex;
use steering_programs::{Dialect, HOLE, MatchSpec, Searched, Wildcards};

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
        let ignores_case = invocation.holds(&spec.ignores_case);
        let pattern = if invocation.holds(&spec.glob) {
            Pattern::Glob(Wildcards::new(&patterns[0].text.to_lowercase())?)
        } else {
            let dialect = if invocation.holds(&spec.basic) { Dialect::Basic } else { Dialect::Extended };
            let is_fixed = invocation.holds(&spec.fixed);
            let translate = |text: &str| if is_fixed { Some(regex::escape(text)) } else { dialect.translate(text) };
            let lines = patterns.iter().flat_map(|pattern| pattern.text.split('\n'));
            let any = lines.map(translate).collect::<Option<Vec<_>>>()?.join("|");
            let (start, end) = match (invocation.holds(&spec.whole_line), invocation.holds(&spec.whole_word)) {
                (true, _) => ("^", "$"),
                (_, true) => (r"(?:^|\W)", r"(?:\W|$)"),
                _ => ("", ""),
            };
            Pattern::Regex(Dialect::compile(&format!("(?m){start}(?:{any}){end}"), ignores_case)?)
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
