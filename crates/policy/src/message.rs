//! The text that the model is sent, and the override comments that it may send back.

use crate::rule::Rule;

pub(crate) const FAILED_REASON: &str = "(reason failed to format; see log)";
const MARKER: &str = "steering-override:";
const LEADERS: [&str; 7] = ["#", "//", "/*", "<!--", "--", "%%", ";;"];

/// `leader` starts a comment in the text that an override could be put in, if there is any.
pub(crate) fn message(rule: &Rule, body: &str, leader: Option<&str>) -> String {
    let Rule { name, source, .. } = rule;
    let joint = if body.contains("\n\n") || body.contains("\r\n\r\n") { "\n\n" } else { " " };
    let hint =
        leader.map(|leader| format!("{joint}To override, add the comment `{leader} {MARKER} {name} — <reason>`."));
    format!("[steering:{name}@{source}]{joint}{body}{}", hint.unwrap_or_default())
}

/// What is added to the reason of a file rule that could not look at everything.
pub(crate) fn unchecked(cause: &str) -> String {
    format!(" The rule fired because the guard could not check every file that this call reaches: {cause}.")
}

/// The block for a call that could not be judged.
pub fn engine_message(cause: &str) -> String {
    format!("[steering:engine@internal] The steering engine could not judge this call, so it is blocked: {cause}.")
}

/// The reason that the first well-formed override of `rule` in `text` gives.
pub(crate) fn override_reason<'t>(text: &'t str, rule: &str) -> Option<&'t str> {
    let pieces: Vec<_> = text.split(MARKER).collect();
    for at in 1..pieces.len() {
        if without_leader(pieces[at - 1]).is_none() {
            continue;
        }
        // A piece before another marker ends with that marker's leader.
        let is_last = at + 1 == pieces.len();
        let own = if is_last { pieces[at] } else { without_leader(pieces[at]).unwrap_or(pieces[at]) };
        if let Some(reason) = reason_in(own, rule) {
            return Some(reason);
        }
    }
    None
}

/// `None` unless the text ends with the start of a comment.
fn without_leader(text: &str) -> Option<&str> {
    LEADERS.iter().find_map(|leader| text.trim_end_matches([' ', '\t']).strip_suffix(leader))
}

/// Reads `<rule> — <reason>`, up to the end of the line or the comment.
fn reason_in<'t>(mut text: &'t str, rule: &str) -> Option<&'t str> {
    for end in ["\n", "\r", "*/", "-->"] {
        text = text.split(end).next()?;
    }
    let after_name = text.trim_start().strip_prefix(rule)?;
    let name_goes_on =
        matches!(after_name.as_bytes(), [b'-', next, ..] if next.is_ascii_alphanumeric() || b"-_".contains(next));
    let reason = after_name.trim_start().strip_prefix(['-', '–', '—'])?.trim();
    if name_goes_on || reason.is_empty() { None } else { Some(reason) }
}
