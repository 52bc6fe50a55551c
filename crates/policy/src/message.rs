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
    let without_leader =
        |text: &'t str| LEADERS.iter().find_map(|leader| text.trim_end_matches([' ', '\t']).strip_suffix(leader));
    let pieces: Vec<_> = text.split(MARKER).collect();
    pieces.windows(2).enumerate().find_map(|(at, pair)| {
        without_leader(pair[0])?;
        let own = if at + 2 < pieces.len() { without_leader(pair[1]).unwrap_or(pair[1]) } else { pair[1] };
        let line = ["\n", "\r", "*/", "-->"].iter().fold(own, |line, end| line.split(end).next().unwrap_or(line));
        let after_name = line.trim_start().strip_prefix(rule)?;
        let name_goes_on =
            matches!(after_name.as_bytes(), [b'-', next, ..] if next.is_ascii_alphanumeric() || b"-_".contains(next));
        let reason = after_name.trim_start().strip_prefix(['-', '–', '—'])?.trim();
        (!name_goes_on && !reason.is_empty()).then_some(reason)
    })
}
