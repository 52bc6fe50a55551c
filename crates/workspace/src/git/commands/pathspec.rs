//! Which files a command's operands name.

use crate::git::Repository;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::pathspec::{Defaults, Search};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

/// `None` is a word that is only decided when the command runs.
pub type Operand = Option<BString>;

#[derive(Default)]
pub(super) struct Pathspec {
    /// Files and folders from the root. They are apart from the patterns, since a list can hold thousands.
    pub literals: BTreeSet<BString>,
    patterns: Option<RefCell<Search>>,
    /// An operand is not known, so any file may be meant.
    pub is_unknown: bool,
}

impl Pathspec {
    pub fn of_folder(folder: &BStr) -> Self {
        Self { literals: BTreeSet::from([folder.to_owned()]), ..Self::default() }
    }

    pub fn everything() -> Self {
        Self::of_folder("".into())
    }

    /// `prefix` is the command's folder, from the root. An operand outside the work tree matches nothing.
    pub fn new(operands: &[Operand], prefix: &BStr, repository: &Repository) -> Self {
        let known = || operands.iter().flatten();
        let has_magic = known().any(|operand| operand.starts_with(b":"));
        let mut pathspec = Self { is_unknown: operands.contains(&None), ..Self::default() };
        let mut patterns = Vec::new();
        for operand in known() {
            let path = from_root(operand.as_bstr(), prefix, repository);
            let is_pattern = has_magic || operand.find_byteset(b"*?[\\").is_some();
            match path {
                Some(path) if !is_pattern => drop(pathspec.literals.insert(path)),
                Some(path) if operand.to_path_lossy().is_absolute() => patterns.push([b":/", path.as_bytes()].concat()),
                None if !operand.starts_with(b":") => {}
                _ => patterns.push(operand.to_vec()),
            }
        }
        let mut parsed: Vec<_> =
            patterns.iter().filter_map(|text| gix::pathspec::parse(text, Defaults::default()).ok()).collect();
        // `:(attr:…)` only narrows a pattern, so nothing is missed without it.
        parsed.iter_mut().for_each(|pattern| pattern.attributes.clear());
        if !parsed.is_empty() {
            let root = repository.work_tree().unwrap_or(Path::new(""));
            pathspec.patterns = Search::from_specs(parsed, Some(&prefix.to_path_lossy()), root).ok().map(RefCell::new);
            pathspec.is_unknown |= pathspec.patterns.is_none();
        }
        pathspec
    }

    pub fn matches(&self, path: &BStr) -> bool {
        self.is_unknown || self.names(path)
    }

    /// As `matches`, by the operands that are known.
    pub fn names(&self, path: &BStr) -> bool {
        self.has_literal_at_or_above(path) || self.has_pattern_for(path, Some(false))
    }

    /// Whether the folder is named as a whole.
    pub fn matches_folder(&self, folder: &BStr) -> bool {
        self.is_unknown || self.has_literal_at_or_above(folder) || self.has_pattern_for(folder, Some(true))
    }

    pub fn may_match_inside(&self, folder: &BStr) -> bool {
        let inside = BString::from([folder.as_bytes(), b"/"].concat());
        self.matches_folder(folder)
            || self.literals.range(inside.clone()..).next().is_some_and(|literal| literal.starts_with(&inside))
            || self.patterns.as_ref().is_some_and(|search| search.borrow().can_match_relative_path(folder, Some(true)))
    }

    pub fn excludes_something(&self) -> bool {
        self.patterns.as_ref().is_some_and(|search| search.borrow().patterns().any(|pattern| pattern.is_excluded()))
    }

    pub fn has_literal_at_or_above(&self, path: &BStr) -> bool {
        let mut ends = [0, path.len()].into_iter().chain(path.find_iter("/"));
        ends.any(|end| self.literals.contains(path[..end].as_bstr()))
    }

    fn has_pattern_for(&self, path: &BStr, is_folder: Option<bool>) -> bool {
        let Some(search) = &self.patterns else { return false };
        let mut search = search.borrow_mut();
        let found = search.pattern_matching_relative_path(path, is_folder, &mut |_, _, _, _| false);
        found.is_some_and(|found| !found.is_excluded())
    }
}

/// An operand as a path from the root, or `None` if it leads out of the work tree.
pub(super) fn from_root(operand: &BStr, prefix: &BStr, repository: &Repository) -> Option<BString> {
    let path = operand.to_path_lossy();
    if path.is_absolute() {
        // The way to the work tree may pass through links, but git follows none inside it.
        let is_root = |folder: &&Path| dunce::canonicalize(folder).ok().as_deref() == repository.work_tree();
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
    Some(names.join(&b'/').into())
}
