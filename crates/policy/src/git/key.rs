//! The git plugin's `when` keys: what each asks, and which answers it accepts.

use super::query::{Fact, Query};

use crate::pattern::{Host, Pattern};
use serde::Deserialize;
use serde_json::Value;

pub struct Key {
    pub query: Query,
    /// `None` for a value of the wrong shape, which makes the key false.
    wanted: Option<Wanted>,
}

enum Wanted {
    Text { patterns: Vec<Pattern>, without_answer: bool },
    Count(Comparisons),
    Holds(bool),
}

#[derive(Default, Deserialize)]
struct Comparisons {
    eq: Option<f64>,
    gt: Option<f64>,
    lt: Option<f64>,
}

impl Key {
    /// `None` if the plugin has no key of this name.
    pub fn new(name: &str, value: &Value) -> Option<Self> {
        let holds = || value.get("value").unwrap_or(value).as_bool().map(Wanted::Holds);
        let (query, wanted) = match name {
            "branch" => (Query::Branch, text(value)),
            "upstream" => (Query::Upstream, text(value)),
            "remote" => (Query::Origin, text(value)),
            "commitsAhead" => (Query::Ahead(value["wrt"].as_str().unwrap_or("@{upstream}").to_owned()), count(value)),
            "isClean" => (Query::IsClean, holds()),
            "hasStagedChanges" => (Query::HasStagedChanges, holds()),
            _ => return None,
        };
        Some(Self { query, wanted })
    }

    pub fn is_well_formed(&self) -> bool {
        self.wanted.is_some()
    }

    /// git would answer for the wrong repository if it were asked anywhere but in the command's directory.
    /// The branch may be known from an earlier checkout all the same.
    pub fn needs_directory(&self) -> bool {
        self.query != Query::Branch
    }

    pub fn accepts(&self, fact: Option<&Fact>, host: &dyn Host) -> bool {
        match (&self.wanted, fact) {
            (Some(Wanted::Text { without_answer, .. }), None) => *without_answer,
            (Some(Wanted::Text { patterns, .. }), Some(Fact::Text(text))) => {
                patterns.iter().any(|pattern| pattern.is_match(text, host))
            }
            (Some(Wanted::Count(Comparisons { eq, gt, lt })), Some(Fact::Count(count))) => {
                let count = f64::from(*count);
                eq.is_none_or(|eq| count == eq) && gt.is_none_or(|gt| count > gt) && lt.is_none_or(|lt| count < lt)
            }
            (Some(Wanted::Holds(wanted)), Some(Fact::Holds(holds))) => wanted == holds,
            _ => false,
        }
    }
}

fn text(value: &Value) -> Option<Wanted> {
    let patterns = match value.get("pattern").unwrap_or(value) {
        many @ Value::Array(_) => Vec::deserialize(many).ok().filter(|many: &Vec<_>| !many.is_empty())?,
        one => vec![Pattern::deserialize(one).ok()?],
    };
    Some(Wanted::Text { patterns, without_answer: value["onUnknown"] != "allow" })
}

fn count(value: &Value) -> Option<Wanted> {
    let comparisons = match value {
        Value::Object(_) => Comparisons::deserialize(value).ok()?,
        _ => Comparisons { eq: value.as_f64(), ..Comparisons::default() },
    };
    comparisons.eq.or(comparisons.gt).or(comparisons.lt).map(|_| Wanted::Count(comparisons))
}
