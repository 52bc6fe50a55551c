//! Finds the secret files of a project, and keeps the list fresh for the price of a few `stat`s.

use crate::kinds::{Kinds, is_marker};
use crate::names;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

const MAX_ENTRIES: usize = 200_000;
/// This many folders nearest the top are looked at for every result.
const NEAR_FOLDERS: usize = 64;
/// The others are looked at this often, at most, so that a burst of calls does not pay for the whole tree each time.
const SWEEP_PAUSE: Duration = Duration::from_secs(2);
/// A file system's clock may be this coarse, so a second change within it can leave the stamp as it was.
const CLOCK_GRAIN: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub size: u64,
    /// `None` if it is too recent to rely on.
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let is_old = |time: &SystemTime| !time.elapsed().is_ok_and(|age| age < CLOCK_GRAIN);
        Self { size: metadata.len(), modified: metadata.modified().ok().filter(is_old) }
    }

    /// `None` for all but a regular file: some secret managers put a FIFO in the place of `.env`.
    pub fn of_file(path: &Path) -> Option<Self> {
        path.metadata().ok().filter(Metadata::is_file).as_ref().map(Self::of)
    }

    pub fn is_settled(&self) -> bool {
        self.modified.is_some()
    }
}

struct Listing {
    stamp: Stamp,
    folders: Vec<PathBuf>,
    files: Vec<PathBuf>,
    entries: usize,
}

/// A walk through the project, nearest folders first.
struct Search {
    queue: VecDeque<PathBuf>,
    entries: usize,
}

pub(super) struct SecretFiles {
    project: PathBuf,
    /// False where the project is the home folder, or lies above it.
    descends: bool,
    kinds: Arc<Kinds>,
    files_outside: Vec<PathBuf>,
    folders_outside: Vec<PathBuf>,
    listings: FxHashMap<PathBuf, Listing>,
    swept: Option<Instant>,
    /// What the last sweep found beyond the near folders.
    far: Vec<PathBuf>,
}

/// Keys and stores of keys may be binary, and a `.key` may be a presentation.
pub(super) fn may_be_binary(path: &Path) -> bool {
    const EXTENSIONS: [&str; 9] = ["key", "p8", "p12", "pfx", "jks", "keystore", "kdbx", "db", "gpg"];
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

fn text_of(path: &Path) -> String {
    names::text_of(path.as_os_str())
}

impl SecretFiles {
    pub fn new(project: &Path, home: &Path, kinds: Arc<Kinds>) -> Self {
        let outside = kinds.secrets_outside(&text_of(project), &text_of(home));
        let (folders, files): (Vec<_>, Vec<_>) = outside.into_iter().partition(|path| path.ends_with('/'));
        Self {
            project: project.to_owned(),
            descends: !home.starts_with(project),
            kinds,
            files_outside: files.into_iter().map(PathBuf::from).collect(),
            folders_outside: folders.into_iter().map(PathBuf::from).collect(),
            listings: FxHashMap::default(),
            swept: None,
            far: Vec::new(),
        }
    }

    pub fn list(&mut self, problems: &mut Vec<String>) -> Vec<PathBuf> {
        let sweeps = self.swept.is_none_or(|time| time.elapsed() > SWEEP_PAUSE);
        let queue = [&self.project].into_iter().chain(&self.folders_outside).cloned().collect();
        let mut search = Search { queue, entries: 0 };
        let mut found = self.files_outside.clone();
        self.visit(&mut search, NEAR_FOLDERS, &mut found);
        if sweeps {
            let mut far = Vec::new();
            self.visit(&mut search, usize::MAX, &mut far);
            (self.far, self.swept) = (far, Some(Instant::now()));
            if search.entries >= MAX_ENTRIES {
                problems
                    .push(format!("Secret files are looked for only among the project's first {MAX_ENTRIES} entries."));
            }
        }
        found.extend(self.far.iter().cloned());
        found
    }

    fn visit(&mut self, search: &mut Search, folders: usize, found: &mut Vec<PathBuf>) {
        for _ in 0..folders {
            let Some(folder) = search.queue.pop_front().filter(|_| search.entries < MAX_ENTRIES) else { return };
            let Ok(stamp) = folder.metadata().as_ref().map(Stamp::of) else { continue };
            let kept = self.listings.remove(&folder).filter(|listing| stamp.is_settled() && listing.stamp == stamp);
            let listing = kept.unwrap_or_else(|| self.read_folder(&folder, stamp));
            search.entries += listing.entries;
            found.extend(listing.files.iter().cloned());
            if self.descends || folder != self.project {
                search.queue.extend(listing.folders.iter().cloned());
            }
            self.listings.insert(folder, listing);
        }
    }

    /// A folder that cannot be listed gives nothing: a search by the agent cannot show what is in it either.
    fn read_folder(&self, folder: &Path, stamp: Stamp) -> Listing {
        let mut listing = Listing { stamp, folders: Vec::new(), files: Vec::new(), entries: 0 };
        let mut is_output = false;
        for entry in folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES) {
            listing.entries += 1;
            let (name, path) = (entry.file_name(), entry.path());
            is_output |= is_marker(name.as_encoded_bytes());
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if self.kinds.is_secret(&text_of(&path)) {
                    listing.files.push(path);
                }
            } else if name != ".git" && !self.kinds.can_pass_over(&text_of(&path)) {
                listing.folders.push(path);
            }
        }
        if is_output && folder != self.project {
            listing.folders.clear();
        }
        listing
    }
}
