//! The ignore rules in force in one directory.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};
use std::rc::Rc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::git::{GitEnvironment, Repository, read_text};
use crate::Result;
use crate::fs::Kind;

/// Git's character classes, which the `ignore` crate lacks.
const CLASSES: &[(&str, &str)] = &[
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", " \t"),
    ("[:digit:]", "0-9"),
    ("[:lower:]", "a-z"),
    ("[:space:]", " \t-\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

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
        let mut builder = GitignoreBuilder::new(".");
        let _ = builder.allow_unclosed_class(false).case_insensitive(self.ignore_case);
        for line in read_text(file)?.lines() {
            // In git too, a malformed pattern matches nothing.
            let _ = builder.add_line(None, &translate(line));
        }
        self.layers
            .extend(builder.build().ok().filter(|rules| !rules.is_empty()).map(|rules| (Rc::new(rules), prefix)));
        Ok(())
    }

    pub fn ignores(&self, path: &str, is_dir: bool) -> bool {
        let mut verdicts = self.layers.iter().rev().map(|(rules, prefix)| rules.matched(&path[*prefix..], is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Rewrites a pattern so that the `ignore` crate reads it as git does: braces are plain characters.
fn translate(pattern: &str) -> String {
    let pattern = CLASSES.iter().fold(pattern.to_owned(), |pattern, (class, range)| pattern.replace(class, range));
    let mut translated = String::with_capacity(pattern.len());
    let (mut escaped, mut in_class) = (false, false);
    for character in pattern.chars() {
        match character {
            _ if escaped => {}
            '[' | ']' => in_class = character == '[',
            '{' | '}' if !in_class => translated.push('\\'),
            _ => {}
        }
        escaped = !escaped && character == '\\';
        translated.push(character);
    }
    translated
}
