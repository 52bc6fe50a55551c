//! Secrets that are known by their look alone, although no file of the project has them.

use super::mask::Found;
use super::values::{is_common, is_token, looks_secret};
use std::ops::Range;

/// The names in the marks.
pub(super) const PRIVATE_KEY: &str = "private-key";
const TOKEN: &str = "token";
const PASSWORD: &str = "password";

/// More than the longest key takes, with a path before each line.
const MAX_KEY_BYTES: usize = 32 << 10;
/// A key's lines are longer than this, and the words of code that merely handles keys are shorter.
const MIN_KEY_LINE: usize = 40;

/// The longest stretches of `text[within]` whose bytes all pass.
fn runs(text: &str, within: Range<usize>, passes: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = within.start;
    for piece in text.as_bytes()[within].split(|byte| !passes(*byte)) {
        if !piece.is_empty() {
            runs.push(start..start + piece.len());
        }
        start += piece.len() + 1;
    }
    runs
}

/// The bodies of PEM and PGP private keys. A tool may have put a path or a number before each line, or cut the key short.
pub(super) fn private_keys(text: &str) -> Vec<Found<'static>> {
    let mut found = Vec::new();
    let mut searched = 0;
    for (at, label) in text.match_indices("PRIVATE KEY") {
        let start = at + label.len();
        let opens = text[text.floor_char_boundary(at.saturating_sub(32))..at].contains("-----BEGIN ");
        if !opens || start < searched {
            continue;
        }
        let limit = text.floor_char_boundary(start + MAX_KEY_BYTES);
        searched = text[start..limit].find("-----END").map_or(limit, |end| start + end);
        found.extend(key_lines(text, start..searched).into_iter().map(|range| Found { range, name: PRIVATE_KEY }));
    }
    found
}

/// The base64 at the end of each line of a key's body. In a string, `\n` ends a line too.
fn key_lines(text: &str, body: Range<usize>) -> Vec<Range<usize>> {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    let mut found = Vec::new();
    let mut follows_full_line = false;
    for line in runs(text, body, |byte| byte != b'\n' && byte != b'\\') {
        let end = line.start + text[line.clone()].trim_end_matches(['\r', '"', '\'', ' ', ',', '+']).len();
        let Some(last) = runs(text, line, is_base64).into_iter().rfind(|run| run.start < end) else { continue };
        let is_full_line = last.len() >= MIN_KEY_LINE && text[last.clone()].contains(char::is_uppercase);
        // The last line of a key is as short as it happens to be.
        let is_last_line = follows_full_line && last.end >= end && last.len() > 1;
        if is_full_line || is_last_line {
            found.push(last);
        }
        follows_full_line = is_full_line;
    }
    found
}

/// Passwords in URLs.
fn url_passwords(text: &str) -> Vec<Found<'static>> {
    let mut found = Vec::new();
    for (at, _) in text.match_indices("://") {
        let start = at + "://".len();
        let authority = text[start..].split(['/', ' ', '\t', '\n', '"', '\'']).next().unwrap_or_default();
        let Some((user, _)) = authority.rsplit_once('@') else { continue };
        let Some((name, password)) = user.split_once(':') else { continue };
        if !password.is_empty() && !password.starts_with(['$', '[']) {
            found.push(Found { range: start + name.len() + 1..start + user.len(), name: PASSWORD });
        }
    }
    found
}

/// What is typed into a command: a service's token, a URL's password, and what follows a word such as `--password`.
pub(super) fn typed_secrets(text: &str) -> Vec<Found<'static>> {
    let mut found = url_passwords(text);
    for word in runs(text, 0..text.len(), |byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)) {
        let written = &text[word.clone()];
        if is_token(written) {
            found.push(Found { range: word, name: TOKEN });
        } else if let Some(value) = value_after(text, word) {
            found.push(Found { range: value, name: PASSWORD });
        }
    }
    found
}

/// The value in `DB_PASSWORD=…`, `--token …`, `X-Api-Key: …` or `Bearer …`.
fn value_after(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let name = &text[word.clone()];
    let after_name = &text[word.end..];
    let takes_next_word = name.starts_with("--") || name == "Bearer" || name == "Basic";
    let separator = if takes_next_word { ["=", " "] } else { ["=", ": "] };
    let rest = separator.iter().find_map(|separator| after_name.strip_prefix(separator))?;
    if name != "Basic" && !looks_secret(name) {
        return None;
    }
    let (rest, ends): (_, &[char]) = match rest.strip_prefix(['"', '\'']) {
        Some(quoted) => (quoted, &['"', '\'', '\n']),
        None => (rest, &[' ', '\t', '\n', '"', '\'', '`', ';', '&', '|', ')']),
    };
    let start = text.len() - rest.len();
    let value = text[start..text.floor_char_boundary(start + MAX_KEY_BYTES / 8)].split(ends).next()?;
    let is_wordlike = !value.contains(|char: char| char.is_ascii_digit()) && after_name.starts_with([':', ' ']);
    let is_secret = value.len() >= 6 && !value.starts_with(['$', '-', '[']) && !is_wordlike && !is_common(value);
    is_secret.then_some(start..start + value.len())
}
