//! The disk as one call sees it, under the [`Overlay`] of its earlier steps. A folder is listed at most once, and all work counts against a limit.
//!
//! Paths are absolute text with `/` between names. [`names`] keeps the bytes of one that is not UTF-8.

mod links;
mod overlay;
mod work;

use crate::Context;
pub(crate) use overlay::{Content, Held, Origin, Overlay};
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
pub use steering_effects::find::EntryKind;
pub(crate) use steering_project::names;
pub(crate) use steering_project::platform::{Platform, below, join};
use steering_project::view::Status;
use steering_project::walk;

/// Entries that one rule may look at for one call.
pub const MAX_ENTRIES: usize = 2_000_000;
/// Of a list of paths, a patch, or a file that is searched.
const MAX_FILE_BYTES: u64 = 64 << 20;

/// Why work on the disk ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The caller has seen what it was looking for.
    Enough,
    Aborted,
    Limit(String),
    Failed {
        path: String,
        cause: String,
    },
    /// A repository cannot be read.
    Git(String),
    /// The answer depends on an earlier step that cannot be followed.
    Unfollowed,
}

pub type Flow<T = ()> = Result<T, Stop>;

impl Stop {
    pub fn failed(path: &str, cause: impl fmt::Display) -> Self {
        Self::Failed { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Enough | Self::Aborted => write!(f, "it was stopped"),
            Self::Limit(limit) => write!(f, "it reached its limit of {limit}"),
            Self::Failed { path, cause } => write!(f, "it could not read {}: {cause}", names::shown(path)),
            Self::Git(cause) => write!(f, "{cause}"),
            Self::Unfollowed => write!(f, "it cannot follow what an earlier step of the call does to the repository"),
        }
    }
}

pub struct Entry {
    pub name: Box<str>,
    /// A link is not followed.
    pub kind: EntryKind,
}

#[derive(Clone)]
pub struct Disk {
    pub(crate) context: Context,
    pub(crate) overlay: Rc<Overlay>,
    shared: Rc<Shared>,
}

/// What has been read and spent, under any overlay.
#[derive(Default)]
struct Shared {
    spent: Cell<usize>,
    /// Each sorted by name.
    listings: RefCell<FxHashMap<String, Rc<[Entry]>>>,
    real_folders: RefCell<FxHashMap<String, Rc<str>>>,
    /// One path is often asked about several times in a row.
    last_kind: RefCell<Option<(String, Option<EntryKind>)>>,
    statuses: RefCell<FxHashMap<String, Flow<Arc<Status>>>>,
    texts: RefCell<Vec<Rc<str>>>,
    text_ids: RefCell<FxHashMap<Rc<str>, overlay::TextId>>,
}

fn kind_of(file_type: fs::FileType) -> EntryKind {
    match file_type {
        _ if file_type.is_dir() => EntryKind::Directory,
        _ if file_type.is_symlink() => EntryKind::Link,
        _ => EntryKind::File,
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename | ErrorKind::InvalidInput
    )
}

impl Disk {
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), overlay: Rc::default(), shared: Rc::default() }
    }

    pub fn platform(&self) -> Platform {
        self.context.platform
    }

    /// Call this before any work that may take long.
    pub fn check_cancel(&self) -> Flow {
        if self.context.cancel.is_cancelled() { Err(Stop::Aborted) } else { Ok(()) }
    }

    /// Counts entries against the limit.
    pub fn spend(&self, entries: usize) -> Flow {
        self.check_cancel()?;
        self.shared.spent.set(self.shared.spent.get().saturating_add(entries));
        if self.shared.spent.get() > MAX_ENTRIES { Err(Stop::Limit(format!("{MAX_ENTRIES} entries"))) } else { Ok(()) }
    }

    /// Starts the count afresh for the next rule. What has been listed is kept.
    pub fn renew(&self) {
        self.shared.spent.set(0);
    }

    /// The answer, if a listing has it already.
    fn listed_kind(&self, path: &str) -> Option<EntryKind> {
        let (folder, name) = path.rsplit_once('/').filter(|(_, name)| !matches!(*name, "" | "." | ".."))?;
        let entries = self.shared.listings.borrow().get(folder)?.clone();
        // A name that is not there may be, in another letter case.
        entries.binary_search_by(|entry| (*entry.name).cmp(name)).ok().map(|at| entries[at].kind)
    }

    /// `None` if nothing is there. A link is not followed.
    pub fn kind(&self, path: &str) -> Option<EntryKind> {
        match self.overlaid(path) {
            Some((_, held)) => self.kind_of_held(&held),
            None => self.original_kind(path),
        }
    }

    fn original_kind(&self, path: &str) -> Option<EntryKind> {
        if let Some(kind) = self.listed_kind(path) {
            return Some(kind);
        }
        let mut last = self.shared.last_kind.borrow_mut();
        if let Some((_, kind)) = last.as_ref().filter(|(known, _)| known == path) {
            return *kind;
        }
        let kind = fs::symlink_metadata(names::path_of(path)).ok().map(|metadata| kind_of(metadata.file_type()));
        *last = Some((path.to_owned(), kind));
        kind
    }

    /// Where the content at a path can be read. For a file that a step has written, that is its old content.
    fn source_of(&self, path: &str) -> PathBuf {
        match self.overlaid(path) {
            Some((_, Held::Original(original))) => names::path_of(&original).into_owned(),
            _ => names::path_of(path).into_owned(),
        }
    }

    /// `None` if nothing is there. A link is followed.
    pub fn is_directory(&self, path: &str) -> Option<bool> {
        Some(match self.kind(path)? {
            EntryKind::Link => self.source_of(path).is_dir(),
            kind => kind == EntryKind::Directory,
        })
    }

    /// Whether it is a file or a folder with nothing in it.
    pub fn is_empty(&self, path: &str) -> bool {
        match self.kind(path) {
            Some(EntryKind::Directory) => self.entries(path).is_ok_and(|entries| entries.is_empty()),
            Some(EntryKind::File) => fs::metadata(self.source_of(path)).is_ok_and(|metadata| metadata.len() == 0),
            _ => false,
        }
    }

    /// What is no folder has no entries.
    pub fn entries(&self, folder: &str) -> Flow<Rc<[Entry]>> {
        let Some((real, held)) = self.overlaid(&join(folder, "")) else { return self.original_entries(folder) };
        let listed =
            if let Held::Original(original) = held { self.original_entries(&original)? } else { Rc::default() };
        Ok(self.overlaid_entries(&real, listed))
    }

    fn original_entries(&self, folder: &str) -> Flow<Rc<[Entry]>> {
        let key = folder.strip_suffix('/').unwrap_or(folder);
        if let Some(entries) = self.shared.listings.borrow().get(key) {
            return Ok(entries.clone());
        }
        if !names::path_of(&format!("{key}/")).is_dir() {
            return Ok(Rc::default());
        }
        self.check_cancel()?;
        let listed = match walk::list(&names::path_of(&format!("{key}/")), MAX_ENTRIES + 1) {
            Err(error) if !is_absent(&error) => return Err(Stop::failed(folder, error)),
            listed => listed.unwrap_or_default(),
        };
        let named = |entry: &walk::Entry| Entry { name: names::text_of(&entry.name).into(), kind: kind_of(entry.kind) };
        let mut entries: Vec<Entry> = listed.iter().map(named).collect();
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let entries = Rc::<[Entry]>::from(entries);
        self.shared.listings.borrow_mut().insert(key.to_owned(), entries.clone());
        Ok(entries)
    }

    /// `None` unless it is a regular file, since opening a FIFO would never return.
    pub fn open(&self, path: &str) -> Flow<Option<File>> {
        let source = self.source_of(path);
        if !source.is_file() {
            return Ok(None);
        }
        self.check_cancel()?;
        File::open(source).map(Some).map_err(|error| Stop::failed(path, error))
    }

    /// What is no regular file is empty.
    pub fn read(&self, path: &str) -> Flow<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Some(file) = self.open(path)? {
            file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(|error| Stop::failed(path, error))?;
        }
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Stop::Limit(format!("{} MiB for the file {}", MAX_FILE_BYTES >> 20, names::shown(path))));
        }
        self.spend(1 + bytes.len() / 4096)?;
        Ok(bytes)
    }
}
