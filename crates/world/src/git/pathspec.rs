//! Which files a command's operands name.

use gix::bstr::{BStr, BString, ByteSlice};
use gix::pathspec::{Defaults, MagicSignature, Search};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use steering_project::git::Repository;
use steering_project::{RealPath, RepoPath};

/// `None` is a word that is only decided when the command runs.
pub type Operand = Option<BString>;

/// The operands of one sign: those that include files, or those that exclude them.
#[derive(Default)]
struct Side {
    /// Files and folders from the root. They are apart from the patterns, since a list can hold thousands.
    literals: BTreeSet<BString>,
    /// One search for each, since gix takes `.` for a prefix of names when it stands beside other patterns.
    patterns: Vec<RefCell<Search>>,
}

#[derive(Default)]
pub(super) struct Pathspec {
    included: Side,
    excluded: Side,
    /// An operand is not known, so any file may be meant.
    pub is_unknown: bool,
    pub only_excludes: bool,
}

impl Side {
    fn has_literal_at_or_above(&self, path: &BStr) -> bool {
        let mut ends = [0, path.len()].into_iter().chain(path.find_iter("/"));
        ends.any(|end| self.literals.contains(path[..end].as_bstr()))
    }

    fn has(&self, path: &BStr, is_folder: bool) -> bool {
        let matches = |search: &RefCell<Search>| {
            search.borrow_mut().pattern_matching_relative_path(path, Some(is_folder), &mut |_, _, _, _| false).is_some()
        };
        self.has_literal_at_or_above(path) || self.patterns.iter().any(matches)
    }

    fn is_empty(&self) -> bool {
        self.literals.is_empty() && self.patterns.is_empty()
    }
}

impl Pathspec {
    pub fn of_folder(folder: &BStr) -> Self {
        Self { included: Side { literals: BTreeSet::from([folder.to_owned()]), ..Side::default() }, ..Self::default() }
    }

    pub fn everything() -> Self {
        Self::of_folder("".into())
    }

    /// `prefix` is the command's folder, from the root. An operand outside the work tree matches nothing.
    pub fn new(operands: &[Operand], prefix: &BStr, repository: &Repository) -> Self {
        let mut pathspec = Self { is_unknown: operands.contains(&None), ..Self::default() };
        for operand in operands.iter().flatten() {
            pathspec.is_unknown |= pathspec.add(operand.as_bstr(), prefix, repository).is_err();
        }
        // Exclusions alone leave all the rest.
        pathspec.only_excludes = pathspec.included.is_empty() && pathspec.excludes_something();
        if pathspec.only_excludes {
            pathspec.included.literals.insert(BString::default());
        }
        pathspec
    }

    fn add(&mut self, operand: &BStr, prefix: &BStr, repository: &Repository) -> gix::Result<()> {
        let parsed = gix::pathspec::parse(operand, Defaults::default())?;
        let side = if parsed.is_excluded() { &mut self.excluded } else { &mut self.included };
        let start = if parsed.signature.contains(MagicSignature::TOP) { "".into() } else { prefix };
        // The parser drops a final slash, which is all that there is of `/`.
        let written = if operand.starts_with(b":") { parsed.path() } else { operand };
        let Some(path) = from_root(written, start, repository) else { return Ok(()) };
        // `:(attr:…)` only narrows a pattern, so nothing is missed if it includes all and excludes nothing.
        if parsed.is_excluded() && !parsed.attributes.is_empty() {
            return Ok(());
        }
        let ignores_case = parsed.signature.contains(MagicSignature::ICASE);
        if !path.is_empty() && (ignores_case || written.find_byteset(b"*?[\\").is_some()) {
            let mut pattern = gix::pathspec::parse(&[b":(top)", path.as_bytes()].concat(), Defaults::default())?;
            pattern.search_mode = parsed.search_mode;
            pattern.signature.set(MagicSignature::ICASE, ignores_case);
            side.patterns.push(RefCell::new(Search::from_specs([pattern], None, Path::new(""))?));
        }
        // git tries a pattern as a plain name too.
        side.literals.insert(path.into());
        Ok(())
    }

    /// The paths that are given without wildcards.
    pub fn plain_paths(&self) -> impl Iterator<Item = &BStr> {
        self.included.literals.iter().map(|path| path.as_bstr()).filter(|path| path.find_byteset(b"*?[").is_none())
    }

    /// Whether a file is named only by way of a folder above it.
    pub fn names_by_folder(&self, path: &BStr) -> bool {
        !self.included.literals.contains(path) && self.included.has_literal_at_or_above(path)
    }

    pub fn matches(&self, path: &BStr) -> bool {
        self.is_unknown || self.names(path)
    }

    /// As `matches`, by the operands that are known.
    pub fn names(&self, path: &BStr) -> bool {
        self.included.has(path, false) && !self.excluded.has(path, false)
    }

    /// Whether the folder is named as a whole.
    pub fn matches_folder(&self, folder: &BStr) -> bool {
        self.is_unknown || (self.included.has(folder, true) && !self.excluded.has(folder, true))
    }

    pub fn may_match_inside(&self, folder: &BStr) -> bool {
        let (Side { literals, patterns }, inside) = (&self.included, BString::from([folder.as_bytes(), b"/"].concat()));
        let may_include = self.included.has(folder, true)
            || literals.range(inside.clone()..).next().is_some_and(|literal| literal.starts_with(&inside))
            || patterns.iter().any(|search| search.borrow().can_match_relative_path(folder, Some(true)));
        self.is_unknown || (may_include && !self.excluded.has_literal_at_or_above(folder))
    }

    pub fn excludes(&self, path: &BStr) -> bool {
        self.excluded.has(path, false)
    }

    pub fn excludes_something(&self) -> bool {
        !self.excluded.is_empty()
    }
}

/// An operand as a path from the root, or `None` if it leads out of the work tree.
pub(super) fn from_root(operand: &BStr, prefix: &BStr, repository: &Repository) -> Option<RepoPath> {
    let path = operand.to_path_lossy();
    if path.is_absolute() {
        // The way to the work tree may pass through links, but git follows none inside it.
        let is_root = |folder: &&Path| RealPath::existing(folder).ok().as_ref() == repository.work_tree();
        let inside = path.strip_prefix(path.ancestors().find(is_root)?).ok()?;
        let inside = gix::path::to_unix_separators_on_windows(gix::path::into_bstr(inside).ok()?);
        return from_root(&inside, "".into(), repository);
    }
    let mut names = Vec::new();
    for name in prefix.split_str("/").chain(operand.split_str("/")) {
        match name {
            b"" | b"." => {}
            b".." => drop(names.pop()?),
            _ => names.push(name),
        }
    }
    Some(RepoPath::new(names.join(&b'/')))
}
