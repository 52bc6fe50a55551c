//! A rule's globs, and where they lie on the disk.

use crate::disk::{Disk, below, join};
use crate::touches::Interest;
use aho_corasick::AhoCorasick;
use std::cell::OnceCell;
use std::sync::OnceLock;
use steering_project::glob::Glob;
use steering_project::platform::Platform;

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
        let hints = self.all.iter().filter(|glob| !glob.is_negated()).map(|glob| glob.hint());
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
    work_trees: Option<WorkTrees<'p>>,
    /// Each glob's base: as written, with links resolved if that differs, and in the project's other work trees.
    bases: OnceCell<Box<[OnceCell<Vec<String>>]>>,
}

/// Gives the top of the project, and those of its other work trees.
type WorkTrees<'p> = &'p dyn Fn() -> (&'p str, &'p [String]);

impl<'p> Placed<'p> {
    pub fn new(globs: &'p Globs, root: &'p str, home: Option<&'p str>, disk: &'p Disk) -> Self {
        Self { globs, root, home, disk, work_trees: None, bases: OnceCell::new() }
    }

    /// What it covers in the project, it also covers in the other work trees. A session may move into one.
    pub(crate) fn in_each_of(self, work_trees: WorkTrees<'p>) -> Self {
        Self { work_trees: Some(work_trees), ..self }
    }

    fn bases(&self, at: usize) -> &[String] {
        self.bases.get_or_init(|| vec![OnceCell::new(); self.globs.all.len()].into())[at].get_or_init(|| {
            let base = self.globs.all[at].base_from(self.root, self.home, self.disk.platform());
            let real = self.disk.real_path(&format!("{base}/"));
            let mut bases = vec![base, real.clone()];
            if let Some((own, others)) = self.work_trees.map(|work_trees| work_trees())
                && let Some(inside) = below(own, &real)
            {
                bases.extend(
                    others.iter().map(|tree| if inside.is_empty() { tree.clone() } else { join(tree, inside) }),
                );
            }
            bases.dedup();
            bases
        })
    }
}

impl Interest for Placed<'_> {
    /// The last glob that covers a path decides.
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        let platform = self.disk.platform();
        let covers = |(at, glob): &(usize, &Glob)| {
            let mut relative =
                std::iter::once_with(|| self.bases(*at)).flatten().filter_map(|base| platform.below(base, path));
            glob.may_cover(path, platform) && relative.any(|relative| glob.covers(relative, platform, is_directory))
        };
        self.globs.may_cover(path, platform)
            && self.globs.all.iter().enumerate().rev().find(covers).is_some_and(|(_, glob)| !glob.is_negated())
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        let platform = self.disk.platform();
        self.globs.all.iter().enumerate().filter(|(_, glob)| !glob.is_negated()).any(|(at, glob)| {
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
        let disk = Disk::new(&crate::Context { platform, ..Default::default() });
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
