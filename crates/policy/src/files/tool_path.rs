//! A path as pi's own tools read it.

use crate::Host;
use crate::pattern::Pattern;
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

    pub fn spellings<'p>(&'p self, root: &'p str, cwd: &str) -> Spellings<'p> {
        let relative = [root, cwd].map(|base| below(&resolve_path(None, base)?, &self.absolute));
        Spellings { path: self, root, relative }
    }
}

/// What a pattern sees of a path: as written, absolute, and relative to the project and to the session's directory.
pub(crate) struct Spellings<'p> {
    path: &'p ToolPath<'p>,
    root: &'p str,
    relative: [Option<&'p str>; 2],
}

impl Spellings<'_> {
    fn texts(&self, absolute: bool, relative: bool) -> impl Iterator<Item = &str> {
        let relative = self.relative.into_iter().flatten().filter(move |_| relative);
        [self.path.written].into_iter().chain(absolute.then_some(&*self.path.absolute)).chain(relative)
    }

    /// As `/test/` does in `~/test-app`, where it would match the absolute spelling of every file.
    fn finds_the_root(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let is_inside = self.relative[0].is_some();
        is_inside && !pattern.source.starts_with('^') && pattern.is_match(&format!("{}/", self.root), host)
    }

    pub fn fire(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let (absolute, relative) = if pattern.source.starts_with("^(?!") {
            // "Anything but src/" would match the other kind of spelling of every path.
            (self.path.cleaned.starts_with('/'), !self.path.cleaned.starts_with('/'))
        } else {
            (pattern.source.contains('/') || !self.finds_the_root(pattern, host), true)
        };
        self.texts(absolute, relative).any(|text| pattern.is_match(text, host))
    }

    pub fn excuse(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let mut texts = self.texts(!self.finds_the_root(pattern, host), true);
        texts.any(|text| !text.contains("../") && pattern.is_match(text, host))
    }
}
