//! What each work tree's index had at the last snapshot, and how it differs now.
//!
//! The store keeps a *listing* of the index. It leaves out the times, so git's refreshing does not change it.

use std::collections::BTreeMap;
use std::io::Write;

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::index::entry::{Flags, Mode};
use steering_project::view::{Status, Usual};
use steering_project::{FileKind, RepoPath, Stamp};

use super::look::{Look, innermost};
use crate::error::Result;
use crate::paths::join;
use crate::store::{Contents, WorkTree};
use crate::version::{Content, Version};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Indexed {
    mode: u32,
    id: ObjectId,
    stage: u32,
    /// Of the file, as it was checked out or added.
    size: u32,
    /// A sparse checkout leaves it out.
    is_skipped: bool,
}

/// A conflict has an entry for each side.
pub(super) type Sides = Vec<Indexed>;

impl Indexed {
    /// `None` for a file that is only intended to be added.
    fn of(entry: &gix::index::Entry) -> Option<Self> {
        let is_skipped = entry.flags.contains(Flags::SKIP_WORKTREE);
        let indexed =
            Self { mode: entry.mode.bits(), id: entry.id, stage: entry.stage_raw(), size: entry.stat.size, is_skipped };
        (!entry.flags.contains(Flags::INTENT_TO_ADD)).then_some(indexed)
    }

    fn parse(fields: &str) -> Option<Self> {
        let mut fields = fields.split(' ');
        Some(Self {
            mode: u32::from_str_radix(fields.next()?, 8).ok()?,
            id: fields.next()?.parse().ok()?,
            stage: fields.next()?.parse().ok()?,
            size: fields.next()?.parse().ok()?,
            is_skipped: fields.next()? == "1",
        })
    }

    /// The file that a checkout makes of it, if any.
    fn version(&self, usual: Usual, git_dir: String) -> Option<Version> {
        let (kind, mode) = match Mode::from_bits(self.mode).filter(|_| self.stage == 0 && !self.is_skipped)? {
            Mode::FILE => (FileKind::File, usual.mode),
            Mode::FILE_EXECUTABLE => (FileKind::File, usual.mode_for(true)),
            Mode::SYMLINK => (FileKind::Link, 0o777),
            _ => return None,
        };
        let stamp = Stamp { mode, owner: usual.owner, size: self.size.into(), ..Stamp::blank(kind) };
        Some(Version::new(stamp, Content::Blob { id: self.id, git_dir }))
    }
}

/// As `git update-index --index-info` takes them. `None` if there are none.
pub(super) fn text_of(sides: &[Indexed]) -> Option<String> {
    let lines: Vec<_> = sides.iter().map(|side| format!("{:o} {} {}", side.mode, side.id, side.stage)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

/// The same, for what an index has now.
pub(crate) fn staged_text(index: &gix::index::State, path: &BStr) -> Option<String> {
    let sides: Sides = index.entries()[index.entry_range(path)?].iter().filter_map(Indexed::of).collect();
    text_of(&sides)
}

pub(super) fn committed_now(status: &Status, path: &BStr) -> Option<Version> {
    let entry = status.index()?.0.entry_by_path(path)?;
    Indexed::of(entry)?.version(status.usual(), status.location()?.common_dir.text())
}

pub(super) fn has_below(status: &Status, folder: &RepoPath) -> bool {
    status.index().is_some_and(|(index, _)| index.prefixed_entries(folder.prefix().as_bstr()).is_some())
}

fn listing_of(index: &gix::index::State) -> Vec<u8> {
    let mut listing = Vec::with_capacity(index.entries().len() * 96);
    for entry in index.entries() {
        if let Some(Indexed { mode, id, stage, size, is_skipped }) = Indexed::of(entry) {
            _ = write!(listing, "{mode:o} {id} {stage} {size} {}\t", u8::from(is_skipped));
            listing.extend_from_slice(entry.path(index));
            listing.push(0);
        }
    }
    listing
}

/// Each path with the text of its entries, in order.
fn records(listing: &[u8]) -> Vec<(&[u8], &[u8])> {
    listing
        .split_str("\0")
        .filter_map(|record| record.split_once_str("\t"))
        .map(|(fields, path)| (path, fields))
        .collect()
}

fn differences(old: &[u8], new: &[u8]) -> BTreeMap<RepoPath, [Sides; 2]> {
    let (old, new) = (records(old), records(new));
    let mut old = old.chunk_by(|one, other| one.0 == other.0).peekable();
    let mut new = new.chunk_by(|one, other| one.0 == other.0).peekable();
    let parse = |records: Option<&[(&[u8], &[u8])]>| -> Sides {
        records.unwrap_or_default().iter().filter_map(|(_, fields)| Indexed::parse(fields.to_str().ok()?)).collect()
    };
    let mut found = BTreeMap::new();
    while let Some(path) = old.peek().into_iter().chain(new.peek()).map(|records| records[0].0).min() {
        let sides = [old.next_if(|records| records[0].0 == path), new.next_if(|records| records[0].0 == path)];
        if sides[0] != sides[1] {
            found.insert(RepoPath::new(path), sides.map(parse));
        }
    }
    found
}

/// One work tree's index, where it is not the one of the last snapshot.
pub(super) struct Rewritten {
    /// `None` if the repository is gone, or cannot be read.
    pub listing: Option<Vec<u8>>,
    pub differences: BTreeMap<RepoPath, [Sides; 2]>,
}

pub(super) struct Indexes<'i> {
    look: &'i Look,
    known: &'i BTreeMap<String, WorkTree>,
    pub rewritten: BTreeMap<String, Rewritten>,
}

impl<'i> Indexes<'i> {
    pub fn compare(look: &'i Look, known: &'i BTreeMap<String, WorkTree>, contents: &Contents) -> Result<Self> {
        let mut rewritten = BTreeMap::new();
        for root in known.keys().chain(look.trees.keys()) {
            let old = known.get(root);
            let index = look.trees.get(root).and_then(|status| status.index());
            let is_same = match (old, index) {
                (Some(old), Some((_, stamp))) => old.index == stamp,
                (old, index) => old.is_none() && index.is_none(),
            };
            if is_same || rewritten.contains_key(root) {
                continue;
            }
            let listing = index.map(|(index, _)| listing_of(index));
            let mut old_listing = Vec::new();
            let is_known = match old {
                Some(old) => {
                    let stored = Version::new(Stamp::blank(FileKind::File), old.listing.parse()?);
                    contents.write(&stored, &mut old_listing).is_ok()
                }
                None => true,
            };
            // A listing that has been forgotten tells nothing, so the index counts as unchanged.
            let new_listing = listing.as_deref().unwrap_or_default();
            let differences = if is_known { differences(&old_listing, new_listing) } else { BTreeMap::new() };
            rewritten.insert(root.clone(), Rewritten { listing, differences });
        }
        Ok(Self { look, known, rewritten })
    }

    pub fn changed_paths(&self) -> impl Iterator<Item = String> {
        self.rewritten.iter().flat_map(|(root, index)| index.differences.keys().map(|path| join(root, path)))
    }

    /// Whether the index had anything in this folder at the last snapshot.
    pub fn had_below(&self, folder: &str) -> bool {
        let Some((root, _, inside)) = innermost(self.known, folder) else { return false };
        let none = BTreeMap::new();
        let differences = self.rewritten.get(root).map_or(&none, |index| &index.differences);
        let has_unchanged = |index: &gix::index::State| {
            let entries = index.prefixed_entries(inside.prefix().as_bstr()).unwrap_or_default();
            entries.iter().any(|entry| !differences.contains_key(&RepoPath::new(entry.path(index))))
        };
        inside.is_top()
            || differences.range(inside.below()).any(|(_, [old, _])| !old.is_empty())
            || self
                .look
                .trees
                .get(root)
                .and_then(|status| status.index())
                .is_some_and(|(index, _)| has_unchanged(index))
    }

    /// What a checkout would have given at the last snapshot.
    pub fn committed_before(&self, path: &str) -> Option<Version> {
        let (root, tree, inside) = innermost(self.known, path)?;
        let indexed = match self.rewritten.get(root).and_then(|index| index.differences.get(&inside)) {
            Some([old, _]) => *old.first()?,
            None => Indexed::of(self.look.trees.get(root)?.index()?.0.entry_by_path(&inside)?)?,
        };
        indexed.version(tree.usual, tree.common_dir.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listings_differ_by_path_with_all_sides_of_a_conflict() {
        let record = |digit: &str, stage, path| format!("100644 {} {stage} 1 0\t{path}\0", digit.repeat(40));
        let old = [record("1", 0, "gone"), record("1", 0, "same"), record("1", 0, "with\ttab")].concat();
        let new =
            [record("1", 0, "new"), record("1", 0, "same"), record("1", 2, "with\ttab"), record("2", 3, "with\ttab")];
        let found = differences(old.as_bytes(), new.concat().as_bytes());
        let counts: Vec<_> = found.iter().map(|(path, [old, new])| (path.text(), old.len(), new.len())).collect();
        assert_eq!(counts, [("gone".into(), 1, 0), ("new".into(), 0, 1), ("with\ttab".into(), 1, 2)]);
    }
}
