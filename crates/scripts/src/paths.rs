//! Paths as text, with `/` between their parts.

use crate::plan::is_known;

pub(crate) fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/', ..] | [b'A'..=b'Z' | b'a'..=b'z', b':', b'/' | b'\\', ..])
}

/// `path` as seen from `base`. One that starts with an unknown piece may be absolute, so it stays as it is.
pub(crate) fn resolve(base: &str, path: &str) -> String {
    if is_absolute(path) || path.starts_with('\0') { normal(path) } else { normal(&format!("{base}/{path}")) }
}

/// Without `.`, doubled slashes, and each `..` that follows a known name.
pub(crate) fn normal(path: &str) -> String {
    let is_rooted = path.starts_with('/');
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) if is_rooted => {}
            ("..", Some(last)) if *last != ".." && is_known(last) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    match parts.join("/") {
        joined if is_rooted => format!("/{joined}"),
        joined if joined.is_empty() => ".".to_owned(),
        joined => joined,
    }
}

pub(crate) fn parent(path: &str) -> String {
    normal(&format!("{path}/.."))
}

pub(crate) fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// A normal, absolute folder and those above it.
pub(crate) fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder).filter(|folder| is_known(folder)), |folder| match folder.rfind('/')? {
        0 if folder.len() > 1 => Some("/"),
        0 => None,
        slash => Some(&folder[..slash]),
    })
}

/// Whether `text` fits a pattern in which `*` stands for any characters.
pub(crate) fn fits(pattern: &str, text: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(pieces.next().unwrap_or_default()) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    for piece in pieces {
        let Some((_, after)) = rest.split_once(piece) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// The same part by part, where `**` stands for all the parts that are left.
pub(crate) fn fits_parts(pattern: &str, text: &str, separator: char) -> bool {
    let mut parts = text.split(separator);
    for wanted in pattern.split(separator) {
        match parts.next() {
            Some(_) if wanted == "**" => return true,
            Some(part) if fits(wanted, part) => {}
            _ => return false,
        }
    }
    parts.next().is_none()
}
