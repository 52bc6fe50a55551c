//! The ignore rules in force in one directory.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::{GitEnvironment, Repository, read_text};
use crate::fs::Kind;
use crate::{Code, Error, Result};

/// The patterns of one matcher become one regular expression, whose size is limited.
const PATTERNS_PER_LAYER: usize = 1000;

#[derive(Clone, Default)]
pub(super) struct Rules {
    in_work_tree: bool,
    ignore_case: bool,
    /// Weakest first, each with the length of the path prefix that its patterns are relative to.
    layers: Vec<(Rc<Gitignore>, usize)>,
}

/// A directory as the rules see it: with `/` between names and at the end.
pub(super) fn slashed(dir: &Path) -> String {
    format!("{}/", dir.to_string_lossy().replace(MAIN_SEPARATOR, "/").trim_end_matches('/'))
}

impl Rules {
    /// The rules that `root` inherits.
    pub fn above(root: &Path, git: &GitEnvironment) -> Result<Self> {
        let parents: Vec<&Path> = root.ancestors().skip(1).collect();
        parents.into_iter().rev().try_fold(Self::default(), |rules, dir| {
            let kind_of = |name: &str| Kind::of(fs::symlink_metadata(dir.join(name)).ok()?.file_type());
            rules.inside(dir, slashed(dir).len(), git, kind_of)
        })
    }

    /// The rules for the entries of `dir`. A repository of its own starts afresh.
    pub fn inside(
        &self,
        dir: &Path,
        prefix: usize,
        git: &GitEnvironment,
        kind_of: impl Fn(&str) -> Option<Kind>,
    ) -> Result<Self> {
        let mut rules = self.clone();
        if kind_of(".git").is_some() {
            let repository = Repository::at(dir, git)?;
            rules = Self { in_work_tree: true, ignore_case: repository.ignore_case, layers: Vec::new() };
            repository.exclude_files.iter().try_for_each(|file| rules.add(file, prefix))?;
        }
        // Git does not follow a .gitignore that is a link.
        if rules.in_work_tree && kind_of(".gitignore") == Some(Kind::File) {
            rules.add(&dir.join(".gitignore"), prefix)?;
        }
        Ok(rules)
    }

    fn add(&mut self, file: &Path, prefix: usize) -> Result<()> {
        let patterns: Vec<String> = read_text(file)?.lines().map(translate).collect();
        for layer in patterns.chunks(PATTERNS_PER_LAYER) {
            let mut builder = GitignoreBuilder::new(".");
            let _ = builder.allow_unclosed_class(false).case_insensitive(self.ignore_case);
            for pattern in layer {
                // In git too, a malformed pattern matches nothing.
                let _ = builder.add_line(None, pattern);
            }
            let unusable = |error| Error::new(Code::Unknown, format!("Cannot use the ignore rules: {error}")).at(file);
            let rules = builder.build().map_err(unusable)?;
            if !rules.is_empty() {
                self.layers.push((Rc::new(rules), prefix));
            }
        }
        Ok(())
    }

    pub fn ignores(&self, path: &str, is_dir: bool) -> bool {
        let mut verdicts = self.layers.iter().rev().map(|(rules, prefix)| rules.matched(&path[*prefix..], is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Rewrites a pattern so that the `ignore` crate reads it as git does: braces are plain, and more stars count as two.
fn translate(pattern: &str) -> String {
    let mut translated = String::with_capacity(pattern.len());
    let (mut escaped, mut in_class, mut stars) = (false, false, 0);
    for character in pattern.chars() {
        stars = if character == '*' && !escaped { stars + 1 } else { 0 };
        match character {
            _ if escaped => {}
            '*' if stars > 2 => continue,
            '[' | ']' => in_class = character == '[',
            '{' | '}' if !in_class => translated.push('\\'),
            _ => {}
        }
        escaped = !escaped && character == '\\';
        translated.push(character);
    }
    translated
}
