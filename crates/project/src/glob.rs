//! The globs that users write, as in a file rule's `paths`.

use crate::platform::Platform;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use std::sync::OnceLock;

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A gitignore line, cut into the folder that it is fixed to and the part that is matched below that.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob {
    negated: bool,
    /// Absolute, under `~`, or relative to the project.
    base: String,
    line: String,
    /// Text that every match holds, whatever links lead to `base`. Most paths are turned down by it alone.
    hint: String,
    /// Built at first use, since most calls come nowhere near `base`.
    matcher: OnceLock<Gitignore>,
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
        let plain = line.split(['[', '{', '\\']).next().unwrap_or_default();
        let hint = plain.split(['*', '?', '/']).map(str::trim).max_by_key(|piece| piece.len());
        let hint = hint.unwrap_or_default().to_owned();
        let line = if line.starts_with(['#', '!']) { format!("\\{line}") } else { line.to_owned() };
        GitignoreBuilder::new("").add_line(None, &line).map_err(|error| format!("paths: {error}"))?;
        Ok(Self { negated, base: base.to_owned(), line, hint, matcher: OnceLock::new() })
    }
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        (self.negated, &self.base, &self.line) == (other.negated, &other.base, &other.line)
    }
}

impl Glob {
    /// For where there is no project that a relative glob could be against.
    pub fn anywhere(written: &str) -> Result<Self, String> {
        let (sign, glob) = written.split_at(usize::from(written.starts_with('!')));
        if glob.starts_with(['/', '~']) {
            return Self::try_from(written.to_owned());
        }
        Self::try_from(format!("{sign}/**/{}", glob.trim_start_matches("./")))
    }

    pub fn is_negated(&self) -> bool {
        self.negated
    }

    /// The folder that it is fixed to, as an absolute path.
    pub fn base_from(&self, root: &str, home: Option<&str>, platform: Platform) -> String {
        let (start, rest) = match (self.base.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => (home, rest),
            _ => (root, self.base.as_str()),
        };
        platform.style.resolve(Some(start), rest).unwrap_or_default()
    }

    /// The one name in its base that it stands for, if it has no wildcard.
    pub fn literal_name(&self) -> Option<&str> {
        self.line.strip_prefix('/').filter(|name| !name.contains(SPECIAL))
    }

    pub fn hint(&self) -> &str {
        &self.hint
    }

    pub fn may_cover(&self, path: &str, platform: Platform) -> bool {
        platform.ignores_case || path.contains(&self.hint)
    }

    /// Whether it matches `path`, which is relative to the base, or a folder above it.
    pub fn covers(&self, path: &str, platform: Platform, is_directory: &dyn Fn() -> bool) -> bool {
        if path.is_empty() || !self.may_cover(path, platform) {
            return false;
        }
        let path = &*platform.folded(path);
        let build = || GitignoreBuilder::new("").add_line(None, &platform.folded(&self.line))?.build();
        let matcher = self.matcher.get_or_init(|| build().unwrap_or_else(|_| Gitignore::empty()));
        path.match_indices('/').any(|(slash, _)| matcher.matched(&path[..slash], true).is_ignore())
            || matcher.matched(path, self.line.ends_with('/') && is_directory()).is_ignore()
    }

    /// Whether a match can start below `folder`, which is relative to the base.
    pub fn reaches_below(&self, folder: &str, platform: Platform) -> bool {
        let line = self.line.trim_end_matches('/');
        let is_anchored = line.contains('/') && !line.contains("**");
        let depth = |path: &str| path.split('/').filter(|name| !name.is_empty()).count();
        !is_anchored || depth(folder) < depth(line) || self.covers(folder, platform, &|| true)
    }
}
