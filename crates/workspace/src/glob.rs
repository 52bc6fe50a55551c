//! The globs that users write, as in a file rule's `paths`, and where they lie on the disk.

use crate::disk::{Disk, Platform};
use crate::touches::Interest;
use aho_corasick::AhoCorasick;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use std::cell::OnceCell;
use std::sync::OnceLock;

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
    pub(crate) fn anywhere(written: &str) -> Result<Self, String> {
        let (sign, glob) = written.split_at(usize::from(written.starts_with('!')));
        if glob.starts_with(['/', '~']) {
            return Self::try_from(written.to_owned());
        }
        Self::try_from(format!("{sign}/**/{}", glob.trim_start_matches("./")))
    }

    pub(crate) fn is_negated(&self) -> bool {
        self.negated
    }

    /// The folder that it is fixed to, as an absolute path.
    pub(crate) fn base_from(&self, root: &str, home: Option<&str>, platform: Platform) -> String {
        let (start, rest) = match (self.base.strip_prefix("~/"), home) {
            (Some(rest), Some(home)) => (home, rest),
            _ => (root, self.base.as_str()),
        };
        platform.style.resolve(Some(start), rest).unwrap_or_default()
    }

    /// The one name in its base that it stands for, if it has no wildcard.
    pub(crate) fn literal_name(&self) -> Option<&str> {
        self.line.strip_prefix('/').filter(|name| !name.contains(SPECIAL))
    }

    fn may_cover(&self, path: &str, platform: Platform) -> bool {
        platform.ignores_case || path.contains(&self.hint)
    }

    /// Whether it matches `path`, which is relative to the base, or a folder above it.
    pub(crate) fn covers(&self, path: &str, platform: Platform, is_directory: &dyn Fn() -> bool) -> bool {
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
    pub(crate) fn reaches_below(&self, folder: &str, platform: Platform) -> bool {
        let line = self.line.trim_end_matches('/');
        let is_anchored = line.contains('/') && !line.contains("**");
        let depth = |path: &str| path.split('/').filter(|name| !name.is_empty()).count();
        !is_anchored || depth(folder) < depth(line) || self.covers(folder, platform, &|| true)
    }
}

/// One rule's globs.
#[derive(Default)]
pub struct Globs {
    all: Vec<Glob>,
    /// Finds any of the hints in one pass, as a pack's rule has dozens.
    hints: OnceLock<Option<AhoCorasick>>,
}

impl FromIterator<Glob> for Globs {
    fn from_iter<T: IntoIterator<Item = Glob>>(globs: T) -> Self {
        Self { all: globs.into_iter().collect(), hints: OnceLock::new() }
    }
}

impl Globs {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn may_cover(&self, path: &str, platform: Platform) -> bool {
        let hints = self.all.iter().filter(|glob| !glob.negated).map(|glob| &glob.hint);
        let finder = self.hints.get_or_init(|| AhoCorasick::builder().ascii_case_insensitive(true).build(hints).ok());
        (platform.ignores_case && !path.is_ascii()) || finder.as_ref().is_none_or(|finder| finder.is_match(path))
    }
}

/// One rule's globs in one call. A base is looked up only when a path may lie below it.
pub struct Placed<'p> {
    globs: &'p Globs,
    root: &'p str,
    home: Option<&'p str>,
    disk: &'p Disk,
    /// Each glob's base, as written and again with links resolved if that differs.
    bases: OnceCell<Box<[OnceCell<Vec<String>>]>>,
}

impl<'p> Placed<'p> {
    pub fn new(globs: &'p Globs, root: &'p str, home: Option<&'p str>, disk: &'p Disk) -> Self {
        Self { globs, root, home, disk, bases: OnceCell::new() }
    }

    fn bases(&self, at: usize) -> &[String] {
        self.bases.get_or_init(|| vec![OnceCell::new(); self.globs.all.len()].into())[at].get_or_init(|| {
            let base = self.globs.all[at].base_from(self.root, self.home, self.disk.platform);
            let real = Some(self.disk.real_path(&format!("{base}/"))).filter(|real| *real != base);
            [base].into_iter().chain(real).collect()
        })
    }
}

impl Interest for Placed<'_> {
    /// The last glob that covers a path decides.
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        let platform = self.disk.platform;
        let covers = |(at, glob): &(usize, &Glob)| {
            let mut relative =
                std::iter::once_with(|| self.bases(*at)).flatten().filter_map(|base| platform.below(base, path));
            glob.may_cover(path, platform) && relative.any(|relative| glob.covers(relative, platform, is_directory))
        };
        self.globs.may_cover(path, platform)
            && self.globs.all.iter().enumerate().rev().find(covers).is_some_and(|(_, glob)| !glob.negated)
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        let platform = self.disk.platform;
        self.globs.all.iter().enumerate().filter(|(_, glob)| !glob.negated).any(|(at, glob)| {
            let reaches = |base: &String| match platform.below(base, folder) {
                Some(relative) => glob.reaches_below(relative, platform),
                None => platform.below(folder, base).is_some(),
            };
            self.bases(at).iter().any(reaches)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use steering_effects::PathStyle;

    const LINUX: Platform = Platform { style: PathStyle::Posix, ignores_case: false };
    const MACOS: Platform = Platform { style: PathStyle::Posix, ignores_case: true };
    const WINDOWS: Platform = Platform { style: PathStyle::Windows, ignores_case: true };

    /// Whether a rule in the project `app`, in the home folder, covers a path that is written there.
    fn covers(platform: Platform, home: &str, glob: &str, written: &str) -> bool {
        let mut disk = Disk::glance();
        disk.platform = platform;
        let (globs, root) = (Globs::from_iter([Glob::try_from(glob.to_owned()).unwrap()]), format!("{home}/app"));
        let path = platform.style.resolve(Some(&root), written).unwrap();
        Placed::new(&globs, &root, Some(home), &disk).wants(&path, &|| false)
    }

    #[test]
    fn no_spelling_on_windows_passes_a_rule() {
        for glob in [".pi/steering.ts", "C:/Users/Me/app/.pi/steering.ts", "~/app/.pi/*.ts"] {
            let covers = |written| covers(WINDOWS, r"C:\Users\Me", glob, written);
            for written in [
                r".pi\steering.ts",
                "/c/Users/Me/app/.pi/steering.ts",
                "/mnt/c/users/me/app/.PI/Steering.TS",
                "/cygdrive/c/Users/Me/app/.pi/steering.ts",
                r"c:\USERS\ME\app\.pi\steering.ts",
            ] {
                assert!(covers(written), "{glob}: {written}");
            }
            assert!(!covers("/d/Users/Me/app/.pi/steering.ts") && !covers("/c/Users/Me/app2/.pi/steering.ts"));
        }
    }

    #[test]
    fn letter_case_and_accents_count_on_linux_and_not_on_macos() {
        for (glob, written) in [
            (".env*", ".ENV.local"),
            ("Secrets/**", "/users/zo\u{eb}/APP/secrets/key"),
            ("cl\u{e9}s/*.pem", "CLE\u{301}S/a.PEM"),
            ("r\u{e9}sum\u{e9}.*", "/Users/Zoe\u{308}/app/R\u{c9}SUM\u{c9}.pdf"),
        ] {
            assert!(covers(MACOS, "/Users/Zo\u{eb}", glob, written), "{written}");
            assert!(!covers(LINUX, "/Users/Zo\u{eb}", glob, written), "{written}");
        }
    }
}
