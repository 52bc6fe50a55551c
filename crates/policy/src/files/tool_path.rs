//! A path as pi's own tools read it.

use steering_shell::resolve_path;

pub(crate) struct ToolPath<'t> {
    written: &'t str,
    /// With `@`, `~` and `file://` dealt with.
    cleaned: String,
    pub absolute: String,
}

/// `path` from `directory`, if it is that directory or lies below it.
pub(super) fn below<'p>(directory: &str, path: &'p str) -> Option<&'p str> {
    let (start, rest) = path.split_at_checked(directory.trim_end_matches('/').len())?;
    let same = if super::globs::IGNORES_CASE { str::eq_ignore_ascii_case } else { <str as PartialEq>::eq };
    same(start, directory.trim_end_matches('/'))
        .then(|| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') })?
}

pub(super) fn expand_home(path: &str, home: Option<&str>) -> String {
    match (path.strip_prefix('~'), home) {
        (Some(rest), Some(home)) if rest.is_empty() || rest.starts_with('/') => format!("{home}{rest}"),
        _ => path.to_owned(),
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_at_checked(2).and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].into_iter().chain(rest.bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl<'t> ToolPath<'t> {
    pub fn new(written: &'t str, cwd: &str, home: Option<&str>) -> Self {
        let is_odd_space =
            |char| matches!(char, '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}');
        let path = written.strip_prefix('@').unwrap_or(written).replace(is_odd_space, " ");
        let cleaned = match path.strip_prefix("file://") {
            Some(url) => {
                let url = url.strip_prefix("localhost").unwrap_or(url).split(['?', '#']).next().unwrap_or_default();
                percent_decoded(if cfg!(windows) { url.trim_start_matches('/') } else { url })
            }
            None => expand_home(&path, home),
        };
        Self { written, absolute: resolve_path(Some(cwd), &cleaned).unwrap_or_default(), cleaned }
    }

    pub fn is_written_absolute(&self) -> bool {
        self.cleaned.starts_with('/')
    }

    /// As written, absolute, and relative to the project and to the session's directory.
    pub fn spellings(&self, root: &str, cwd: &str) -> Vec<String> {
        let relative = [root, cwd].into_iter().filter_map(|base| below(&resolve_path(None, base)?, &self.absolute));
        [self.written, &self.absolute].into_iter().chain(relative).map(str::to_owned).collect()
    }
}
