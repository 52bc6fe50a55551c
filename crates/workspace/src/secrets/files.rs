//! Finds the secret files of a project, and keeps the list fresh for the price of a few `stat`s.

use crate::precious::is_rebuilt_folder;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

#[rustfmt::skip]
const NAMES: &[&str] = &[
    ".envrc", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".yarnrc.yml", ".pypirc", ".pgpass", ".git-credentials",
    "credentials", "credentials.json", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
    "local.settings.json", "service-account.json", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
];
const ENDINGS: &[&str] = &[".env", ".pem", ".key", ".p8", ".tfvars", ".tfvars.json"];
const TEMPLATE_ENDINGS: &[&str] = &[".example", ".sample", ".template", ".dist"];
const IN_HOME: &str = ".aws/credentials .netrc .npmrc .pypirc .pgpass .git-credentials .docker/config.json .kube/config \
    .config/gh/hosts.yml .pi/agent/auth.json";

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
    in_home: Vec<PathBuf>,
    listings: FxHashMap<PathBuf, Listing>,
    swept: Option<Instant>,
    /// What the last sweep found beyond the near folders.
    far: Vec<PathBuf>,
}

fn is_secret_file(mut name: OsString) -> bool {
    name.make_ascii_lowercase();
    let name = name.as_encoded_bytes();
    let ends_with_one_of = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending.as_bytes()));
    let is_named = name.starts_with(b".env") || NAMES.iter().any(|known| known.as_bytes() == name);
    (is_named || ends_with_one_of(ENDINGS)) && !ends_with_one_of(TEMPLATE_ENDINGS)
}

/// A `.key` may be a binary key, or a presentation.
pub(super) fn may_be_binary(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "key" || extension == "p8")
}

impl SecretFiles {
    pub fn new(project: &Path, home: &Path) -> Self {
        Self {
            project: project.to_owned(),
            descends: !home.starts_with(project),
            in_home: IN_HOME.split_whitespace().map(|file| home.join(file)).collect(),
            listings: FxHashMap::default(),
            swept: None,
            far: Vec::new(),
        }
    }

    pub fn list(&mut self, problems: &mut Vec<String>) -> Vec<PathBuf> {
        let sweeps = self.swept.is_none_or(|time| time.elapsed() > SWEEP_PAUSE);
        let mut search = Search { queue: VecDeque::from([self.project.clone()]), entries: 0 };
        let mut found = self.in_home.clone();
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
            let listing = kept.unwrap_or_else(|| read_folder(&folder, stamp));
            search.entries += listing.entries;
            found.extend(listing.files.iter().cloned());
            if self.descends {
                search.queue.extend(listing.folders.iter().cloned());
            }
            self.listings.insert(folder, listing);
        }
    }
}

/// A folder that cannot be listed gives nothing: a search by the agent cannot show what is in it either.
fn read_folder(folder: &Path, stamp: Stamp) -> Listing {
    let mut listing = Listing { stamp, folders: Vec::new(), files: Vec::new(), entries: 0 };
    for entry in folder.read_dir().into_iter().flatten().flatten().take(MAX_ENTRIES) {
        listing.entries += 1;
        let name = entry.file_name();
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            listing.files.extend(is_secret_file(name).then(|| entry.path()));
        } else if name != ".git" && !is_rebuilt_folder(&name) {
            listing.folders.push(entry.path());
        }
    }
    listing
}
