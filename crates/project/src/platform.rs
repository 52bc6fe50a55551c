//! What differs between systems in naming a file.

use std::borrow::Cow;
use steering_shell::PathStyle;
use unicode_normalization::UnicodeNormalization;

#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub style: PathStyle,
    /// Two names that differ in letter case, or in how an accent is encoded, are one file.
    pub ignores_case: bool,
}

impl Default for Platform {
    fn default() -> Self {
        Self::HOST
    }
}

impl Platform {
    /// As the usual file systems there are.
    pub const HOST: Self = Self { style: PathStyle::HOST, ignores_case: cfg!(any(windows, target_os = "macos")) };

    /// The one spelling that all names of the same file have in common.
    pub fn folded(self, path: &str) -> Cow<'_, str> {
        if self.ignores_case { Cow::Owned(fold(path)) } else { Cow::Borrowed(path) }
    }

    /// `path` from `folder`, if it is that folder or lies below it.
    pub fn below<'p>(self, folder: &str, path: &'p str) -> Option<&'p str> {
        let folder = folder.trim_end_matches('/');
        let rest = match path.strip_prefix(folder) {
            Some(rest) => rest,
            None if !self.ignores_case => return None,
            None => {
                // Equal names need not have equal lengths.
                let end = path.match_indices('/').nth(folder.matches('/').count()).map_or(path.len(), |(at, _)| at);
                if self.folded(&path[..end]) != self.folded(folder) {
                    return None;
                }
                &path[end..]
            }
        };
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }
}

pub(crate) fn fold(path: &str) -> String {
    if path.is_ascii() { path.to_ascii_lowercase() } else { path.nfc().flat_map(char::to_lowercase).collect() }
}

pub fn join(folder: &str, name: &str) -> String {
    [folder.strip_suffix('/').unwrap_or(folder), "/", name].concat()
}

/// `path` from `folder`, if it is that folder or lies below it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    Platform::HOST.below(folder, path)
}
