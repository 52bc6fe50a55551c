//! A path as the store writes it: relative to the project if it is inside, and as text even if it is not UTF-8.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use steering_project::RealPath;

/// `%` and each byte that is not UTF-8 are written as `%` and two hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Key(String);

impl Key {
    pub fn of(path: &Path, root: &RealPath) -> Self {
        match root.relative(path) {
            Some(relative) => Self::of_bytes(&relative),
            None => Self::of_bytes(path.as_os_str().as_encoded_bytes()),
        }
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            match chunk.valid() {
                valid if valid.contains('%') => text.push_str(&valid.replace('%', "%25")),
                valid => text.push_str(valid),
            }
            for byte in chunk.invalid() {
                _ = write!(text, "%{byte:02X}");
            }
        }
        Self(text)
    }

    fn bytes(&self) -> Vec<u8> {
        let mut parts = self.0.split('%');
        let mut bytes = Vec::from(parts.next().unwrap_or_default());
        for (digits, rest) in parts.filter_map(|part| part.split_at_checked(2)) {
            bytes.extend(u8::from_str_radix(digits, 16));
            bytes.extend(rest.bytes());
        }
        bytes
    }

    pub fn path(&self, root: &RealPath) -> RealPath {
        let path: PathBuf = root.join(self.bytes().to_os_str_lossy()).components().collect();
        RealPath::from_resolved(path)
    }

    /// The key of a project itself.
    pub fn of_root(root: &RealPath) -> Self {
        Self::of_bytes(root.as_os_str().as_encoded_bytes())
    }

    pub fn to_root(&self) -> RealPath {
        RealPath::from_resolved(self.bytes().to_path_lossy())
    }

    /// Whether both are in one folder.
    pub fn is_beside(&self, other: &Self) -> bool {
        let [one, another] =
            [self, other].map(|key| key.0.rfind(['/', std::path::MAIN_SEPARATOR]).map(|end| &key.0[..end]));
        one == another
    }

    pub fn shown(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }
}
