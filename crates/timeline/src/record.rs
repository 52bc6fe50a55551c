//! A checkpoint as it is stored. A field may be added here, but none may change its meaning.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::key::Key;
use steering_project::{FileKind, Stamp};

pub(super) const VERSION: u32 = 1;

/// The BLAKE3 hash of some bytes, in hexadecimal, which names their copy in the store.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Content(String);

impl Content {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<blake3::Hash> for Content {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.to_hex().to_string())
    }
}

impl TryFrom<String> for Content {
    type Error = blake3::HexError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        blake3::Hash::from_hex(&text).map(|_| Self(text))
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub version: u32,
    pub id: u64,
    /// Milliseconds since 1970.
    pub time: i64,
    pub project: String,
    pub command: String,
    /// Until the call has ended, the record has all that was saved. Then it keeps what the call removed or changed.
    pub finished: bool,
    /// The checkpoint that this call brought back, if it was an undo.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub undoes: Option<u64>,
    pub files: BTreeMap<Key, SavedFile>,
    /// The modes of the folders that hold the files.
    #[serde(default)]
    pub folders: BTreeMap<Key, u32>,
    /// Staged versions that were not the file's on disk.
    #[serde(default)]
    pub staged: BTreeMap<Key, SavedStage>,
    #[serde(default)]
    pub refs: SavedRefs,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedFile {
    pub kind: FileKind,
    pub mode: u32,
    #[serde(flatten)]
    pub copy: Backup,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fate: Option<Fate>,
    /// Only until the call has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<Before>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Backup {
    /// A file's bytes, or a link's target.
    Content(Content),
    /// The reason.
    NotSaved(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Removed,
    /// Put back to what git has.
    Reverted,
    Changed,
}

/// What it takes to tell, after the call, what became of a file.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Before {
    pub stamp: Stamp,
    /// Whether it was unsaved work, and not the agent's own.
    pub users: bool,
    /// The id of the file in the index.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub indexed: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedStage {
    pub blob: String,
    pub content: Content,
}

/// Commits are given by their ids, and are not copied.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct SavedRefs {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    pub branches: BTreeMap<String, String>,
    /// Newest first.
    pub stashes: Vec<SavedStash>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct SavedStash {
    pub commit: String,
    pub message: String,
}

impl Backup {
    pub fn content(&self) -> Option<&Content> {
        match self {
            Self::Content(content) => Some(content),
            Self::NotSaved(_) => None,
        }
    }
}

impl SavedRefs {
    pub fn is_empty(&self) -> bool {
        self.branches.is_empty() && self.stashes.is_empty()
    }
}

impl Record {
    pub fn contents(&self) -> impl Iterator<Item = &Content> {
        self.files.values().filter_map(|file| file.copy.content()).chain(self.staged.values().map(|it| &it.content))
    }

    /// Whether undo has something to bring back.
    pub fn has_copies(&self) -> bool {
        self.contents().next().is_some() || !self.refs.is_empty()
    }
}
