//! A file rule's `paths`, and where they lie on the disk.

use crate::disk::{Disk, IGNORES_CASE, below};
use crate::touches::Interest;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use std::cell::OnceCell;
use std::sync::OnceLock;
use steering_effects::resolve_path;

const SPECIAL: [char; 5] = ['*', '?', '[', '{', '\\'];

/// A gitignore line, cut into the folder that it is fixed to and the part that is matched below that.
#[derive(Deserialize)]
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
        let hint =
            plain.split(['*', '?', '/']).map(str::trim).max_by_key(|piece| piece.len()).filter(|_| !IGNORES_CASE);
        let hint = hint.unwrap_or_default().to_owned();
        let line = if line.starts_with(['#', '!']) { format!("\\{line}") } else { line.to_owned() };
        GitignoreBuilder::new("").add_line(None, &line).map_err(|error| format!("paths: {error}"))?;
        Ok(Self { negated, base: base.to_owned(), line, hint, matcher: OnceLock::new() })
    }
}

impl Glob {
    /// Whether it matches `path`, which is relative to the base, or a folder above it.
    fn covers(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        if path.is_empty() || !path.contains(&self.hint) {
            return false;
        }
        let build = || GitignoreBuilder::new("").case_insensitive(IGNORES_CASE)?.add_line(None, &self.line)?.build();
        let matcher = self.matcher.get_or_init(|| build().unwrap_or_else(|_| Gitignore::empty()));
        path.match_indices('/').any(|(slash, _)| matcher.matched(&path[..slash], true).is_ignore())
            || matcher.matched(path, self.line.ends_with('/') && is_directory()).is_ignore()
    }

    /// Whether a match can start below `folder`, which is relative to the base.
    fn reaches_below(&self, folder: &str) -> bool {
        let line = self.line.trim_end_matches('/');
        let is_anchored = line.contains('/') && !line.contains("**");
        let depth = |path: &str| path.split('/').filter(|name| !name.is_empty()).count();
        !is_anchored || depth(folder) < depth(line) || self.covers(folder, &|| true)
    }
}

/// One rule's globs in one call. A base is looked up only when a path may lie below it.
pub struct Placed<'p> {
    globs: &'p [Glob],
    root: &'p str,
    home: Option<&'p str>,
    disk: &'p Disk,
    /// Each glob's base, as written and again with links resolved if that differs.
    bases: OnceCell<Box<[OnceCell<Vec<String>>]>>,
}

impl<'p> Placed<'p> {
    pub fn new(globs: &'p [Glob], root: &'p str, home: Option<&'p str>, disk: &'p Disk) -> Self {
        Self { globs, root, home, disk, bases: OnceCell::new() }
    }

    fn bases(&self, at: usize) -> &[String] {
        self.bases.get_or_init(|| vec![OnceCell::new(); self.globs.len()].into())[at].get_or_init(|| {
            let written = &self.globs[at].base;
            let (start, rest) = written
                .strip_prefix("~/")
                .zip(self.home)
                .map_or((self.root, &written[..]), |(rest, home)| (home, rest));
            let base = resolve_path(Some(start), rest).unwrap_or_default();
            let real = Some(self.disk.real_path(&format!("{base}/"))).filter(|real| *real != base);
            [base].into_iter().chain(real).collect()
        })
    }
}

impl Interest for Placed<'_> {
    /// The last glob that covers a path decides.
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        let covers = |(at, glob): &(usize, &Glob)| {
            let mut relative = std::iter::once_with(|| self.bases(*at)).flatten().filter_map(|base| below(base, path));
            path.contains(&glob.hint) && relative.any(|relative| glob.covers(relative, is_directory))
        };
        self.globs.iter().enumerate().rev().find(covers).is_some_and(|(_, glob)| !glob.negated)
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        self.globs.iter().enumerate().filter(|(_, glob)| !glob.negated).any(|(at, glob)| {
            let reaches = |base: &String| match below(base, folder) {
                Some(relative) => glob.reaches_below(relative),
                None => below(folder, base).is_some(),
            };
            self.bases(at).iter().any(reaches)
        })
    }

    fn folder_for_unknown(&self) -> Option<&str> {
        Some(self.root)
    }
}
