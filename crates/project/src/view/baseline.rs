//! What the disk is compared with: a repository's index, `HEAD` and settings, as they were at one moment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gix::ObjectId;
use gix::attrs::StateRef;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::glob::pattern::Case;
use gix::index::Entry;
use gix::index::entry::{Flags, Mode, stat::Time};
use gix::worktree::stack::state::attributes::Source;
use steering_env::fs::open_regular;
use steering_env::runtime::lock;

use super::ignores::Ignores;
use super::{FileKind, Staged, Stamp, staged};
use crate::git::{self, Location, Repository};

/// A larger file is hashed as it is read, and its line ends are not converted.
const MAX_TEXT_BYTES: u64 = 32 << 20;

pub(super) struct Baseline {
    repository: Mutex<Repository>,
    pub settings: Arc<Settings>,
    pub index: Arc<gix::index::File>,
    index_stamp: Option<Stamp>,
    pub head: Option<ObjectId>,
    pub staged: BTreeMap<BString, Staged>,
}

pub(super) struct Settings {
    pub ignores: Ignores,
    pub case: Case,
    pub precomposes: bool,
    file_mode: bool,
    symlinks: bool,
    trusts_ctime: bool,
    auto_crlf: bool,
    /// The files that all this was read from.
    sources: Vec<(PathBuf, Option<Stamp>)>,
}

fn followed_stamp(path: &Path) -> Option<Stamp> {
    Stamp::of(&fs::metadata(path).ok()?)
}

impl Settings {
    fn read(repository: &gix::Repository, root: &Path) -> Self {
        let config = repository.config_snapshot();
        let flag = |key: &str, default| config.boolean(key).unwrap_or(default);
        let users_ignores = config.trusted_path("core.excludesFile").ok().flatten();
        let users_ignores = users_ignores.or_else(|| gix::path::env::xdg_config("ignore", &mut gix::path::env::var));
        let common = repository.common_dir();
        let mut ignore_files = Vec::from_iter(users_ignores.map(|file| root.join(file)));
        ignore_files.push(common.join("info/exclude"));

        let mut sources = vec![root.join(".git"), common.join("config"), common.join("info/attributes")];
        sources.extend(config.plumbing().sections().filter_map(|section| section.meta().path.clone()));
        sources.extend(ignore_files.iter().cloned());
        sources.sort();
        sources.dedup();
        Self {
            sources: sources.into_iter().map(|file| (file.clone(), followed_stamp(&file))).collect(),
            ignores: Ignores::of_repository(&ignore_files),
            case: if flag("core.ignoreCase", false) { Case::Fold } else { Case::Sensitive },
            precomposes: cfg!(target_os = "macos") && flag("core.precomposeUnicode", false),
            file_mode: cfg!(unix) && flag("core.fileMode", true),
            symlinks: flag("core.symlinks", true),
            trusts_ctime: cfg!(unix) && flag("core.trustCTime", true),
            auto_crlf: flag("core.autocrlf", false)
                || config.string("core.autocrlf").is_some_and(|value| value == "input"),
        }
    }

    pub fn are_current(&self) -> bool {
        self.sources.iter().all(|(file, stamp)| followed_stamp(file) == *stamp)
    }
}

impl Baseline {
    /// `None` if `root` has no `.git`. What still holds of `old` is used again.
    pub fn read(root: &Path, old: Option<&Arc<Self>>) -> git::Result<Option<Arc<Self>>> {
        let old = old.filter(|old| old.settings.are_current());
        let opened = match old {
            Some(old) => old.repository(),
            None => match Location::at(root)? {
                Some(location) => location.open()?,
                None => return Ok(None),
            },
        };
        let git_dir = opened.location().git_dir.clone();
        Self::of(opened, root, old).map(Some).map_err(|error| git::Error::unreadable(git_dir, error))
    }

    fn of(opened: Repository, root: &Path, old: Option<&Arc<Self>>) -> gix::Result<Arc<Self>> {
        let repository = opened.gix();
        let head = repository.head()?.id().map(gix::Id::detach);
        let index_stamp = Stamp::at(&repository.index_path());
        let index = match old.filter(|old| old.index_stamp == index_stamp) {
            Some(old) if old.head == head => return Ok(old.clone()),
            Some(old) => old.index.clone(),
            None => {
                // Git does not verify the checksum either.
                let (path, skip_hash) = (repository.index_path(), true);
                Arc::new(gix::index::File::at_or_default(
                    path,
                    repository.object_hash(),
                    skip_hash,
                    Default::default(),
                )?)
            }
        };
        let tree = match head {
            Some(commit) => repository.find_commit(commit)?.tree_id()?.detach(),
            None => ObjectId::empty_tree(repository.object_hash()),
        };
        let staged = staged::staged(repository, &index, tree)?;
        let settings = old.map_or_else(|| Arc::new(Settings::read(repository, root)), |old| old.settings.clone());
        Ok(Arc::new(Self { repository: Mutex::new(opened), settings, index, index_stamp, head, staged }))
    }

    pub fn repository(&self) -> Repository {
        lock(&self.repository).clone()
    }

    /// The paths whose status may differ because `old` has given way to this.
    pub fn paths_changed_since(&self, old: &Self) -> Vec<BString> {
        let mut paths = Vec::new();
        for (one, other) in [(self, old), (old, self)] {
            let restaged = one.staged.iter().filter(|(path, change)| other.staged.get(*path) != Some(change));
            paths.extend(restaged.map(|(path, _)| path.clone()));
            if Arc::ptr_eq(&one.index, &other.index) {
                continue;
            }
            let mut others = other.index.entries().iter().peekable();
            for entry in one.index.entries() {
                let path = entry.path(&one.index);
                while others.next_if(|known| known.path(&other.index) < path).is_some() {}
                let meaning = |entry: &Entry| (entry.id, entry.mode, entry.flags, entry.stat.size);
                if !others
                    .peek()
                    .is_some_and(|known| known.path(&other.index) == path && meaning(known) == meaning(entry))
                {
                    paths.push(path.trim_end_with(|letter| letter == '/').into());
                }
            }
        }
        paths
    }

    /// Whether the file that has `stamp` is what `entry` says. It is read only if the stamp leaves that open.
    pub fn is_unchanged(&self, entry: &Entry, stamp: &Stamp, root: &Path) -> bool {
        let settings = &self.settings;
        let same_mode = match (entry.mode == Mode::SYMLINK, stamp.kind) {
            (true, FileKind::Link) => true,
            (true, FileKind::File) => !settings.symlinks,
            (false, FileKind::Link) => false,
            (false, FileKind::File) => {
                !settings.file_mode || (entry.mode == Mode::FILE_EXECUTABLE) == (stamp.mode & 0o100 != 0)
            }
        };
        // Git sets the size to 0 where it does not trust its own record.
        let (noted, same_size) = (&entry.stat, entry.stat.size == stamp.size as u32);
        if !same_mode
            || entry.stage_raw() != 0
            || entry.flags.contains(Flags::INTENT_TO_ADD)
            || (!same_size && noted.size != 0)
        {
            return false;
        }
        let time = |time: Time| i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs);
        let same_stamp = same_size
            && (noted.size != 0 || entry.id.is_empty_blob())
            && time(noted.mtime) == stamp.modified
            && (!settings.trusts_ctime || time(noted.ctime) == stamp.changed)
            && (noted.ino == 0 || stamp.inode == 0 || noted.ino == stamp.inode as u32);
        // A write in the same tick as the index's own would have left the stamp as it is.
        let is_racy = self.index_stamp.is_none_or(|index| index.modified <= stamp.modified);
        (same_stamp && !is_racy) || self.blob_id(root, entry.path(&self.index), stamp) == Some(entry.id)
    }

    /// The id that `git add` would give the file, if it has no filter.
    pub fn blob_id(&self, root: &Path, relative: &BStr, stamp: &Stamp) -> Option<ObjectId> {
        let indexed = self.index.entry_by_path(relative).map(|entry| entry.id);
        let converts = |as_it_is, bytes: &[u8]| indexed != Some(as_it_is) && self.converts_line_ends(relative, bytes);
        hash_file(&super::join(root, relative), stamp, self.index.object_hash(), converts)
    }

    fn converts_line_ends(&self, relative: &BStr, content: &[u8]) -> bool {
        let repository = self.repository();
        let Ok(mut attributes) = repository.gix().attributes_only(&self.index, Source::WorktreeThenIdMapping) else {
            return false;
        };
        let mut found = attributes.selected_attribute_matches(["text", "eol"]);
        let Ok(file) = attributes.at_entry(relative, None) else { return false };
        file.matching_attributes(&mut found);
        let states: Vec<StateRef> = found.iter_selected().map(|found| found.assignment.state).collect();
        let looks_like_text = !content.contains(&0);
        match states[..] {
            [StateRef::Unset, _] => false,
            [StateRef::Value(_), _] => looks_like_text,
            [StateRef::Set, _] | [_, StateRef::Value(_)] => true,
            _ => self.settings.auto_crlf && looks_like_text,
        }
    }
}

/// The id of a file as a blob. `converts` is asked about one with CRLF line ends, given its id and its bytes.
pub(super) fn hash_file(
    path: &Path,
    stamp: &Stamp,
    kind: gix::hash::Kind,
    converts: impl FnOnce(ObjectId, &[u8]) -> bool,
) -> Option<ObjectId> {
    let hash = |bytes: &[u8]| gix::objs::compute_hash(kind, gix::objs::Kind::Blob, bytes).ok();
    if stamp.kind == FileKind::Link {
        return hash(fs::read_link(path).ok()?.as_os_str().as_encoded_bytes());
    }
    let mut file = open_regular(path).ok()?;
    if stamp.size > MAX_TEXT_BYTES {
        let (blob, progress) = (gix::objs::Kind::Blob, &mut gix::progress::Discard);
        return gix::objs::compute_stream_hash(kind, blob, &mut file, stamp.size, progress, &false.into()).ok();
    }
    let mut bytes = Vec::with_capacity(stamp.size as usize + 1);
    file.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes).ok()?;
    let as_it_is = hash(&bytes)?;
    if bytes.contains_str("\r\n") && converts(as_it_is, &bytes) {
        hash(&bytes.replace("\r\n", "\n"))
    } else {
        Some(as_it_is)
    }
}
