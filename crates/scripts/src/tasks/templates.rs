//! The `{{…}}` in a task. Plain variables are filled in, and all else is unknown.

use crate::plan::UNKNOWN;
use serde_json::Value;

/// Of variables that name variables.
const MAX_DEPTH: usize = 16;
/// In bytes, of one text and all that its variables hold.
const MAX_FILLED: usize = 256 << 10;

/// The marks around each kind of tag.
pub(super) type Tags = &'static [[&'static str; 2]];

pub(super) struct Templates<'t> {
    pub tags: Tags,
    /// What the runner itself defines.
    pub built_in: &'t [(&'t str, &'t str)],
    /// Tables of variables. The last that has a name counts.
    pub tables: &'t [&'t Value],
    /// The variables that are being filled. Inside one of them, its name means that of an earlier table.
    pub active: Vec<&'t Value>,
    pub filled: usize,
}

impl Templates<'_> {
    pub fn is_past_limit(&self) -> bool {
        self.filled > MAX_FILLED
    }

    /// The text before the first tag, what is inside that, and what follows.
    fn split<'s>(&self, text: &'s str) -> Option<(&'s str, &'s str, &'s str)> {
        text.match_indices('{').find_map(|(at, _)| {
            let (rest, close) =
                self.tags.iter().find_map(|[open, close]| Some((text[at..].strip_prefix(open)?, close)))?;
            let (inside, after) = rest.split_once(close).unwrap_or((rest, ""));
            Some((&text[..at], inside.trim_matches(|char: char| char == '-' || char.is_whitespace()), after))
        })
    }

    /// A condition or a loop is one unknown piece, with all that is inside it.
    pub fn fill(&mut self, mut text: &str) -> String {
        let (mut all, mut open_blocks) = (String::new(), 0_usize);
        while let Some((before, inside, after)) = self.split(text) {
            self.filled += 1 + text.len() - after.len();
            if self.is_past_limit() {
                return all + UNKNOWN;
            }
            let is_outside = open_blocks == 0;
            let value = match inside.split_whitespace().next().unwrap_or_default() {
                "if" | "range" | "with" | "for" => {
                    open_blocks += 1;
                    None
                }
                "end" | "endif" | "endfor" => {
                    open_blocks = open_blocks.saturating_sub(1);
                    None
                }
                word if word.starts_with("/*") => Some(String::new()),
                _ => is_outside.then(|| self.value(inside)).flatten(),
            };
            if is_outside {
                all.extend([before, value.as_deref().unwrap_or(UNKNOWN)]);
            }
            text = after;
        }
        all + text
    }

    /// Of `.NAME` or `vars.name`. What follows `| default` is never trusted, as the environment may set the variable.
    fn value(&mut self, expression: &str) -> Option<String> {
        let (name, filter) = expression.split_once('|').unwrap_or((expression, ""));
        let (name, has_default) = (name.trim_end(), filter.trim_start().starts_with("default "));
        if filter.contains('|') || !(filter.is_empty() || has_default) {
            return None;
        }
        let name = name.strip_prefix("vars.").or(name.strip_prefix('.')).unwrap_or(name);
        let mut defined = self.tables.iter().rev().filter_map(|table| table.get(name));
        let defined = defined.find(|value| !self.active.iter().any(|active| std::ptr::eq(*active, *value)));
        let value = match (self.built_in.iter().find(|(own, _)| *own == name), defined) {
            (Some((_, text)), _) => (*text).to_owned(),
            (None, None) => return None,
            (None, Some(value)) => {
                let text = value.as_str().filter(|_| self.active.len() < MAX_DEPTH)?;
                self.active.push(value);
                let filled = self.fill(text);
                self.active.pop();
                filled
            }
        };
        self.filled += 16 + value.len();
        Some(value).filter(|value| !(has_default && value.is_empty()))
    }
}
