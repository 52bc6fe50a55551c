//! Covering one target by comparing snapshots, where the kernel cannot tell us.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::scope::{Scope, Target};
use super::trouble::{check_limit, entries};
use crate::Result;
use crate::fs::read_small;

/// A second write of the same size can fall in the same tick of a coarse clock, so small, fresh files are hashed.
const MAX_HASHED_BYTES: u64 = 256 << 10;
const FRESH: Duration = Duration::from_secs(5);

pub(super) struct Snapshot {
    target: Arc<Target>,
    /// By path relative to the target.
    stamps: HashMap<PathBuf, Stamp>,
    pub dirs: BTreeSet<PathBuf>,
}

#[derive(Clone, Copy)]
struct Stamp {
    metadata: u64,
    content: Option<u64>,
    fresh: bool,
}

impl Snapshot {
    pub fn take(target: &Arc<Target>, max_directories: usize, previous: Option<&Self>) -> Result<Self> {
        let mut snapshot = Self { target: target.clone(), stamps: HashMap::new(), dirs: BTreeSet::new() };
        let mut unvisited = Vec::from_iter(Scope::resolve(target).root.map(|root| (root, PathBuf::new())));
        while let Some((path, below)) = unvisited.pop() {
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            let was_fresh = previous.and_then(|previous| previous.stamps.get(&below)).is_some_and(|stamp| stamp.fresh);
            let stamp = Stamp::of(&path, &metadata, was_fresh)?;
            if metadata.is_dir() && (target.recursive || below.as_os_str().is_empty()) {
                let names = entries(&path)?.into_iter().flatten().map(|entry| entry.file_name());
                let wanted = names.filter(|name| !target.excludes(name));
                unvisited.extend(wanted.map(|name| (path.join(&name), below.join(&name))));
                snapshot.dirs.insert(path);
                check_limit(snapshot.dirs.len(), max_directories)?;
            }
            snapshot.stamps.insert(below, stamp);
        }
        Ok(snapshot)
    }

    pub fn retake(&self, max_directories: usize) -> Result<Self> {
        Self::take(&self.target, max_directories, Some(self))
    }

    pub fn changes_since<'a>(&'a self, old: &'a Self) -> impl Iterator<Item = String> {
        let gone = old.stamps.keys().filter(|&path| !self.stamps.contains_key(path));
        let altered = self.stamps.iter().filter(|&(path, new)| old.stamps.get(path).is_none_or(|old| old.differs(new)));
        gone.chain(altered.map(|(path, _)| path)).map(|below| self.target.report(below))
    }
}

impl Stamp {
    /// A file that was fresh last time is hashed once more, to close the interval since then.
    fn of(path: &Path, metadata: &Metadata, was_fresh: bool) -> Result<Self> {
        let age = |time: SystemTime| time.elapsed().unwrap_or_else(|ahead| ahead.duration());
        let fresh = metadata.modified().is_ok_and(|time| age(time) < FRESH);
        let hashed = metadata.is_file() && metadata.len() <= MAX_HASHED_BYTES && (fresh || was_fresh);
        let content = if hashed { read_small(path, MAX_HASHED_BYTES)?.map(hash) } else { None };
        // A directory's times move with its entries, the excluded ones too.
        let data = (!metadata.is_dir()).then(|| (metadata.len(), metadata.modified().ok(), change_time(metadata)));
        Ok(Self { metadata: hash((identity(metadata), data)), content, fresh })
    }

    fn differs(&self, other: &Self) -> bool {
        self.metadata != other.metadata || self.content.zip(other.content).is_some_and(|(a, b)| a != b)
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(unix)]
fn identity(metadata: &Metadata) -> impl Hash {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino(), metadata.mode(), metadata.uid(), metadata.gid())
}

#[cfg(windows)]
fn identity(metadata: &Metadata) -> impl Hash {
    use std::os::windows::fs::MetadataExt;
    (metadata.creation_time(), metadata.file_attributes())
}

#[cfg(unix)]
fn change_time(metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(windows)]
fn change_time(_: &Metadata) -> Option<(i64, i64)> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fresh_file_differs_by_content_when_its_metadata_does_not() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("note");
        fs::write(&file, "one").unwrap();
        let metadata = fs::metadata(&file).unwrap();
        let stamp = || Stamp::of(&file, &metadata, true).unwrap();
        let before = stamp();
        assert!(!before.differs(&stamp()));
        fs::write(&file, "two").unwrap();
        assert!(before.differs(&stamp()));
    }
}
