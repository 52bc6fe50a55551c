//! The two kinds of path that name a file for certain. A path as a command writes it is plain text.

use std::borrow::Borrow;
use std::fmt;
use std::io;
use std::ops::{Bound, Deref};
use std::path::{Component, Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};

use crate::{names, platform};

/// An absolute path with no link among its folders, so that two names for one place are equal. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RealPath(PathBuf);

impl RealPath {
    /// Resolves links as far as the path exists.
    pub fn of(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        for start in path.ancestors() {
            if let (Ok(real), Ok(rest)) = (Self::existing(start), path.strip_prefix(start)) {
                return real.followed_by(rest);
            }
        }
        Self(path)
    }

    /// Fails if nothing is there.
    pub fn existing(path: impl AsRef<Path>) -> io::Result<Self> {
        std::fs::canonicalize(path).map(Self::from_resolved)
    }

    /// As a removal sees a path: where its last name is a link, this is the link itself.
    pub fn of_entry(path: &Path) -> Self {
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => Self::from_resolved(Self::of(folder).0.join(name)),
            _ => Self::of(path),
        }
    }

    /// For a path whose links the caller has resolved itself, or that was a real path when it was stored.
    pub fn from_resolved(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        // Whether a path is verbatim must depend on its names alone, or equal places would differ.
        Self(if cfg!(windows) { names::path_of(&names::text_of(path)).components().collect() } else { path })
    }

    /// The same, from [text](names).
    pub fn from_resolved_text(text: &str) -> Self {
        Self::from_resolved(names::path_of(text))
    }

    /// `rest` does not exist, so it has no links.
    fn followed_by(mut self, rest: &Path) -> Self {
        for component in rest.components() {
            if component == Component::ParentDir {
                self.0.pop();
            } else {
                self.0.push(component);
            }
        }
        Self::from_resolved(self.0)
    }

    /// In the form that commands' paths have.
    pub fn text(&self) -> String {
        names::text_of(&self.0)
    }

    /// What `path` names in the work tree that starts here. Git tracks nothing beyond a link.
    pub fn at(&self, path: &RepoPath) -> Self {
        let mut real = self.0.clone();
        real.extend(path.names().map(ByteSlice::to_os_str_lossy));
        Self::from_resolved(real)
    }

    /// The name of `path` in the work tree that starts here, if it lies in it.
    pub fn relative(&self, path: &Path) -> Option<RepoPath> {
        if cfg!(windows) {
            return platform::below(&self.text(), &names::text_of(path)).map(RepoPath::from_text);
        }
        let names: Vec<&[u8]> = path.strip_prefix(self).ok()?.iter().map(|name| name.as_encoded_bytes()).collect();
        Some(RepoPath(names.join(&b'/').into()))
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.parent().map(Self::from_resolved)
    }

    /// This path, and then each folder above it.
    pub fn upwards(&self) -> impl Iterator<Item = Self> {
        self.0.ancestors().map(Self::from_resolved)
    }
}

impl Deref for RealPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for RealPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl From<RealPath> for PathBuf {
    fn from(path: RealPath) -> Self {
        path.0
    }
}

/// A path from the top of a work tree, as git names it: bytes, with one `/` between names and none at either end.
/// The top itself is empty. It is borrowed as a `&BStr`, which is how gix lends the paths of an index.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RepoPath(BString);

impl RepoPath {
    /// Drops needless slashes, such as the last one of a folder in a sparse index.
    pub fn new(bytes: impl AsRef<[u8]>) -> Self {
        let mut path = Vec::with_capacity(bytes.as_ref().len());
        for name in bytes.as_ref().split_str("/").filter(|name| !name.is_empty()) {
            if !path.is_empty() {
                path.push(b'/');
            }
            path.extend_from_slice(name);
        }
        Self(path.into())
    }

    /// From [text](names).
    pub fn from_text(text: &str) -> Self {
        Self::new(names::path_of(text).as_os_str().as_encoded_bytes())
    }

    /// In the form that commands' paths have.
    pub fn text(&self) -> String {
        names::text_of_bytes(&self.0)
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    /// The entry `name` of this folder.
    pub fn child(&self, name: impl AsRef<[u8]>) -> Self {
        if self.is_top() {
            Self(name.as_ref().into())
        } else {
            Self([&self.0, &b"/"[..], name.as_ref()].concat().into())
        }
    }

    /// `None` for the top.
    pub fn parent(&self) -> Option<Self> {
        match self.0.rsplit_once_str("/") {
            Some((folder, _)) => Some(Self(folder.into())),
            None if self.is_top() => None,
            None => Some(Self::default()),
        }
    }

    /// The last name.
    pub fn name(&self) -> &BStr {
        self.0.rsplit_once_str("/").map_or(&self.0[..], |(_, name)| name).as_bstr()
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split_str("/").filter(|name| !name.is_empty())
    }

    /// What the path of everything in this folder starts with: nothing for the top, and else a final slash.
    pub fn prefix(&self) -> BString {
        if self.is_top() { BString::default() } else { [&self.0, &b"/"[..]].concat().into() }
    }

    /// The range of a sorted map or set that has the paths below this one.
    pub fn below(&self) -> (Bound<Self>, Bound<Self>) {
        if self.is_top() {
            return (Bound::Excluded(Self::default()), Bound::Unbounded);
        }
        let followed_by = |byte: u8| Bound::Excluded(Self([&self.0, &[byte][..]].concat().into()));
        (followed_by(b'/'), followed_by(b'/' + 1))
    }

    /// Whether `path` is this one or lies below it.
    pub fn holds(&self, path: &BStr) -> bool {
        self.is_top() || matches!(path.strip_prefix(self.0.as_slice()), Some([] | [b'/', ..]))
    }
}

impl Deref for RepoPath {
    type Target = BStr;

    fn deref(&self) -> &BStr {
        self.0.as_bstr()
    }
}

impl Borrow<BStr> for RepoPath {
    fn borrow(&self) -> &BStr {
        self
    }
}

impl From<RepoPath> for BString {
    fn from(path: RepoPath) -> Self {
        path.0
    }
}

impl fmt::Display for RepoPath {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repo_path_has_one_spelling() {
        let path = RepoPath::new("/a//b/");
        assert_eq!(path, RepoPath::default().child("a").child("b"));
        assert_eq!(path.prefix(), "a/b/");
        assert_eq!(path.name(), "b");
        assert_eq!(path.parent().and_then(|folder| folder.parent()), Some(RepoPath::default()));
        assert!(path.holds("a/b".into()) && path.holds("a/b/c".into()) && !path.holds("a/bc".into()));
    }

    #[test]
    #[cfg(unix)]
    fn a_real_path_has_no_link_among_its_folders() {
        let folder = tempfile::tempdir().unwrap();
        let top = RealPath::of(folder.path());
        std::fs::create_dir(top.join("real")).unwrap();
        std::os::unix::fs::symlink("real", top.join("link")).unwrap();
        let name = |path: RealPath| top.relative(&path).unwrap().text();
        assert_eq!(name(RealPath::of(top.join("link/new/../file"))), "real/file");
        assert_eq!(name(RealPath::of(top.join("link"))), "real");
        assert_eq!(name(RealPath::of_entry(&top.join("link"))), "link");
        let odd = RepoPath::new(b"real/\xff");
        assert_eq!(top.relative(&RealPath::from_resolved_text(&top.at(&odd).text())), Some(odd.clone()));
        assert_eq!(RepoPath::from_text(&odd.text()), odd);
    }
}
