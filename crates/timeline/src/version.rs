//! One file at one moment, and where its bytes can be had.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use gix::ObjectId;
use serde::{Deserialize, Serialize};
use steering_project::{FileKind, Stamp};

/// The first half of a BLAKE3 hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Hash(pub [u8; 16]);

impl Hash {
    pub fn of(bytes: &[u8]) -> Self {
        Self(*blake3::hash(bytes).as_bytes().first_chunk().expect("a hash has 32 bytes"))
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:032x}", u128::from_be_bytes(self.0))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Content {
    /// A folder has none.
    #[default]
    None,
    /// In the database, in chunks.
    Copy(Hash),
    /// A file of its own. The path is absolute, or starts at the store.
    Clone(String),
    /// The very file, by a hard link. For git's objects it is a folder of them.
    Link(String),
    Blob {
        id: ObjectId,
        git_dir: String,
    },
    /// The reason.
    NotKept(String),
    /// These two are for an undo's plan, and are never stored.
    OnDisk(String),
    Merged(Arc<[u8]>),
}

impl Content {
    /// The file or folder beside the database that has it.
    pub fn held(&self) -> Option<&str> {
        match self {
            Self::Clone(file) | Self::Link(file) => Some(file),
            _ => None,
        }
    }

    pub fn why_not_kept(&self) -> Option<&str> {
        if let Self::NotKept(reason) = self { Some(reason) } else { None }
    }
}

impl fmt::Display for Content {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::None | Self::OnDisk(_) | Self::Merged(_) => Ok(()),
            Self::Copy(hash) => write!(out, "copy:{hash}"),
            Self::Clone(file) => write!(out, "clone:{file}"),
            Self::Link(file) => write!(out, "link:{file}"),
            Self::Blob { id, git_dir } => write!(out, "blob:{id}:{git_dir}"),
            Self::NotKept(reason) => write!(out, "none:{reason}"),
        }
    }
}

impl FromStr for Content {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let blob = |rest: &str| {
            let (id, git_dir) = rest.split_once(':')?;
            Some(Self::Blob { id: id.parse().ok()?, git_dir: git_dir.to_owned() })
        };
        let content = match text.split_once(':') {
            None if text.is_empty() => Some(Self::None),
            Some(("copy", hash)) => u128::from_str_radix(hash, 16).ok().map(|it| Self::Copy(Hash(it.to_be_bytes()))),
            Some(("clone", file)) => Some(Self::Clone(file.to_owned())),
            Some(("link", file)) => Some(Self::Link(file.to_owned())),
            Some(("blob", rest)) => blob(rest),
            Some(("none", reason)) => Some(Self::NotKept(reason.to_owned())),
            _ => None,
        };
        content.ok_or_else(|| format!("{text:?} names no content"))
    }
}

/// A committed file that was never looked at has no inode and no times, and a size of 0 if git did not note one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Version {
    #[serde(flatten)]
    pub stamp: Stamp,
    #[serde(skip)]
    pub content: Content,
    /// Set for a SQLite database: its tables that have rows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tables: Option<Vec<String>>,
}

impl Version {
    pub fn new(stamp: Stamp, content: Content) -> Self {
        Self { stamp, content, tables: None }
    }

    pub fn is_folder(&self) -> bool {
        self.stamp.kind == FileKind::Folder
    }

    /// The same for all the names of one file.
    pub fn identity(&self) -> (u64, i64) {
        (self.stamp.inode, self.stamp.born)
    }
}

/// Whether both are one file, under whatever names.
pub(crate) fn is_one_file(one: &Stamp, other: &Stamp) -> bool {
    // With musl, and on some volumes, no birth is known and the time of the last write stands in. That tells nothing.
    let has_no_birth = |stamp: &Stamp| stamp.born == stamp.modified && stamp.inode != 0;
    let is_as_old = one.born == other.born || (has_no_birth(one) && has_no_birth(other));
    one.born != 0 && is_as_old && (one.kind, one.inode) == (other.kind, other.inode)
}

/// Whether nothing has been written to the file between the two. It may have been moved or linked.
pub(crate) fn is_unwritten(one: &Stamp, other: &Stamp) -> bool {
    is_one_file(one, other) && (one.size, one.modified) == (other.size, other.modified)
}

/// Whether nothing at all has happened to it.
pub(crate) fn is_untouched(one: &Stamp, other: &Stamp) -> bool {
    let is_same_folder = one.kind == FileKind::Folder && *one == *other;
    is_same_folder || (one.kind != FileKind::Folder && is_unwritten(one, other) && one.changed == other.changed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_stays_the_same_one_through_a_write_whether_or_not_its_birth_is_known() {
        let stamp = |inode, born, modified| Stamp { inode, born, modified, ..Stamp::blank(FileKind::File) };
        assert!(is_one_file(&stamp(7, 1, 2), &stamp(7, 1, 3)) && is_one_file(&stamp(7, 2, 2), &stamp(7, 3, 3)));
        assert!(!is_one_file(&stamp(7, 1, 2), &stamp(7, 3, 3)) && !is_one_file(&stamp(7, 2, 2), &stamp(8, 3, 3)));
        assert!(!is_unwritten(&stamp(7, 2, 2), &stamp(7, 3, 3)));
    }
}
