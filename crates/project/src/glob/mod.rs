//! The globs that users write, as in a file rule's `paths`.

mod braces;
mod line;
#[cfg(test)]
mod tests;

use crate::platform::Platform;
pub(crate) use line::Line;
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
    /// `line`, with its braces expanded.
    alternatives: Vec<String>,
    /// Built at first use, which says whether letter case counts.
    matchers: OnceLock<Vec<Line>>,
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(written: String) -> Result<Self, String> {
        let negated = written.starts_with('!');
        let (base, line) = split_base(&written[usize::from(negated)..]);
        let alternatives = alternatives_of(line).map_err(|cause| format!("paths: {written}: {cause}"))?;
        Ok(Self {
            negated,
            base: base.to_owned(),
            line: line.to_owned(),
            hint: hint_of(line).to_owned(),
            alternatives,
            matchers: OnceLock::new(),
        })
    }
}

/// Cuts at the last slash before any wildcard. Both parts keep that slash.
fn split_base(glob: &str) -> (&str, &str) {
    let without_last_slash = glob.trim_end_matches('/');
    if without_last_slash == "~" {
        return ("~/", "/**");
    }
    let literal = &glob[..glob.find(SPECIAL).unwrap_or(without_last_slash.len())];
    match literal.rfind('/') {
        Some(slash) => (&glob[..=slash], &glob[slash..]),
        None if glob == "/" => (glob, "**"),
        None => ("", glob),
    }
}

pub(crate) fn hint_of(line: &str) -> &str {
    let plain = line.split(['[', '{', '\\']).next().unwrap_or_default();
    plain.split(['*', '?', '/']).map(str::trim).max_by_key(|piece| piece.len()).unwrap_or_default()
}

fn alternatives_of(line: &str) -> Result<Vec<String>, String> {
    // As in a gitignore file, spaces at the end count only after a backslash.
    let line = if line.ends_with("\\ ") { line } else { line.trim_end_matches(' ') };
    // A slash in one alternative fixes them all to the base.
    let needs_anchor = line.trim_end_matches('/').contains('/') && !line.starts_with('/');
    braces::expand(&if needs_anchor { format!("/{line}") } else { line.to_owned() })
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
        let build = || self.alternatives.iter().filter_map(|line| Line::new(&platform.folded(line))).collect();
        self.matchers.get_or_init(build).iter().any(|line| {
            path.match_indices('/').any(|(slash, _)| line.matches(&path[..slash], true))
                || line.matches(path, line.is_for_folders() && is_directory())
        })
    }

    /// Whether a match can start below `folder`, which is relative to the base.
    pub fn reaches_below(&self, folder: &str, platform: Platform) -> bool {
        let line = self.line.trim_end_matches('/');
        let is_anchored = line.contains('/') && !line.contains("**");
        let depth = |path: &str| path.split('/').filter(|name| !name.is_empty()).count();
        !is_anchored || depth(folder) < depth(line) || self.covers(folder, platform, &|| true)
    }
}
