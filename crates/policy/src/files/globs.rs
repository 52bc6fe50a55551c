//! A file rule's `paths`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use std::cell::OnceCell;

/// As the usual file systems there do.
pub(super) const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));
const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

#[derive(Deserialize)]
pub(crate) struct Paths(pub(super) Vec<Glob>);

/// A gitignore line, cut into the folder that it is fixed to and the part that is matched below that.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Glob {
    pub negated: bool,
    /// Absolute, under `~`, or relative to the project.
    pub base: String,
    line: String,
    /// Built at first use, since most calls come nowhere near `base`.
    matcher: OnceCell<Gitignore>,
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let (negated, glob) = written.strip_prefix('!').map_or((false, &written[..]), |glob| (true, glob));
        let glob = if glob.trim_end_matches('/') == "~" { "~/**" } else { glob };
        let literal = &glob[..glob.find(SPECIAL).unwrap_or(glob.trim_end_matches('/').len())];
        let (base, line) = match literal.rfind('/') {
            Some(slash) => (&glob[..=slash], &glob[slash..]),
            None if glob == "/" => (glob, "**"),
            None => ("", glob),
        };
        let line = if line.starts_with('#') { format!("\\{line}") } else { line.to_owned() };
        GitignoreBuilder::new("").add_line(None, &line).map_err(|error| format!("paths: {error}"))?;
        Ok(Self { negated, base: base.to_owned(), line, matcher: OnceCell::new() })
    }
}

impl Glob {
    /// Whether it matches `path`, which is relative to the base, or a folder above it.
    pub fn covers(&self, path: &str, is_directory: bool) -> bool {
        let build = || GitignoreBuilder::new("").case_insensitive(IGNORES_CASE)?.add_line(None, &self.line)?.build();
        let matcher = self.matcher.get_or_init(|| build().unwrap_or_else(|_| Gitignore::empty()));
        let folders = path.match_indices('/').map(|(slash, _)| (&path[..slash], true));
        !path.is_empty()
            && folders
                .chain([(path, is_directory)])
                .any(|(path, is_directory)| matcher.matched(path, is_directory).is_ignore())
    }

    /// How far below the base a match can start.
    pub fn depth(&self) -> Option<usize> {
        let line = self.line.trim_end_matches('/');
        (line.contains('/') && !line.contains("**")).then(|| line.trim_start_matches('/').split('/').count())
    }
}
