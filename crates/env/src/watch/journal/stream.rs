//! The journal of macOS and Windows, where one watch covers a whole tree and events come from another thread.
//!
//! To know that all have come, it makes a *marker* file in the temporary folder, and waits for that file's event.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use file_id::{FileId, get_file_id};
use notify::event::ModifyKind;
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use uuid::Uuid;

use super::{Drained, Journal};
use crate::fs::private_dirs;
use crate::runtime::lock;
use crate::watch::{inbox, volume};

/// Past this many changed paths, a scan is quicker than checking how each is spelled.
const MAX_PATHS: usize = 2_000;
/// How long a marker's event may take, and how many may be late in a row before the journal gives up.
const PATIENCE: Duration = Duration::from_millis(500);
const MAX_LATE: usize = 3;
/// On Windows a marker can overtake a tree whose watch is being renewed, but a second cannot. FSEvents renews none.
const MARKERS: usize = if cfg!(target_os = "macos") { 1 } else { 2 };
const MARKER_FOLDER: &str = "pi-steering-native-markers";

pub(super) struct Stream {
    temporary: PathBuf,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` while there is nothing to watch.
    watches: Option<Watches>,
    late_markers: usize,
    has_failed: bool,
}

struct Watches {
    watcher: RecommendedWatcher,
    /// The tops of the trees. A watch stays with its folder, so a new folder of the same name has none.
    tops: BTreeMap<PathBuf, FileId>,
    mailbox: Arc<Mailbox>,
}

/// Where notify's thread leaves the events.
struct Mailbox {
    /// All processes of a user share it.
    marker_folder: PathBuf,
    heard: Mutex<Heard>,
    marked: Condvar,
}

#[derive(Default)]
struct Heard {
    paths: BTreeSet<PathBuf>,
    is_lost: bool,
    /// The marker whose event has yet to come.
    awaited: Option<PathBuf>,
}

impl Stream {
    pub fn in_folder(temporary: &Path) -> Self {
        Self { temporary: temporary.to_owned(), state: Mutex::default() }
    }
}

impl Journal for Stream {
    fn hears(&self, folder: &Path) -> bool {
        !volume::is_remote(folder) && volume::keeps_order_with(folder, &self.temporary)
    }

    fn watch(&self, folder: &Path) {
        let mut state = lock(&self.state);
        if state.has_failed || state.watches.as_ref().is_some_and(|watches| watches.covers(folder)) {
            return;
        }
        let id = match get_file_id(folder) {
            Ok(id) => id,
            Err(error) => return state.has_failed = !matches!(error.kind(), NotFound | NotADirectory),
        };
        let watches = state.watches.take().map_or_else(|| Watches::open(&self.temporary), Ok);
        state.watches = watches.and_then(|watches| watches.with_tree(folder, id)).ok();
        state.has_failed = state.watches.is_none();
    }

    fn suspect(&self, path: &Path) {
        if let Some(watches) = lock(&self.state).watches.as_ref().filter(|watches| watches.covers(path)) {
            lock(&watches.mailbox.heard).add(path);
        }
    }

    fn drain(&self) -> Option<Drained> {
        let mut state = lock(&self.state);
        if state.has_failed || state.late_markers >= MAX_LATE {
            return None;
        }
        let Some(watches) = state.watches.take() else { return Some(Drained::Paths(Vec::new())) };
        let has_caught_up = (0..MARKERS).all(|_| watches.mailbox.catch_up());
        state.late_markers = if has_caught_up { 0 } else { state.late_markers + 1 };
        let Heard { paths, is_lost, .. } = std::mem::take(&mut *lock(&watches.mailbox.heard));
        if !has_caught_up || !watches.are_in_place(&paths) {
            // The caller's scans will ask for the watches again.
            return Some(Drained::Lost);
        }
        state.watches = Some(watches);
        let is_in_doubt = is_lost || paths.iter().any(|path| may_be_misspelled(path));
        Some(if is_in_doubt { Drained::Lost } else { Drained::Paths(Vec::from_iter(paths)) })
    }
}

impl Watches {
    fn open(temporary: &Path) -> notify::Result<Self> {
        let marker_folder = dunce::canonicalize(temporary)?.join(MARKER_FOLDER);
        private_dirs().recursive(true).create(&marker_folder)?;
        let mailbox = Arc::new(Mailbox { marker_folder, heard: Mutex::default(), marked: Condvar::new() });
        let receiver = mailbox.clone();
        let mut watcher = RecommendedWatcher::new(move |event| receiver.take_in(event), inbox::config())?;
        watcher.watch(&mailbox.marker_folder, RecursiveMode::NonRecursive)?;
        Ok(Self { watcher, tops: BTreeMap::new(), mailbox })
    }

    fn covers(&self, folder: &Path) -> bool {
        folder.ancestors().any(|above| self.tops.contains_key(above))
    }

    fn with_tree(mut self, top: &Path, id: FileId) -> notify::Result<Self> {
        // The watches of other trees may end or start anew, and miss something meanwhile.
        lock(&self.mailbox.heard).is_lost |= !self.tops.is_empty();
        // On Windows, a watch inside the tree would stop others from renaming the folders above it.
        for (inner, _) in self.tops.extract_if(.., |inner, _| inner.starts_with(top)) {
            _ = self.watcher.unwatch(&inner);
        }
        self.watcher.watch(top, RecursiveMode::Recursive)?;
        self.tops.insert(top.to_owned(), id);
        Ok(self)
    }

    fn are_in_place(&self, changed: &BTreeSet<PathBuf>) -> bool {
        self.tops.iter().all(|(top, id)| !changed.contains(top) && get_file_id(top).is_ok_and(|now| now == *id))
    }
}

impl Mailbox {
    fn take_in(&self, event: notify::Result<Event>) {
        let Some(event) = event.ok().filter(|event| !event.need_rescan()) else {
            return lock(&self.heard).is_lost = true;
        };
        // Windows says so of a folder whenever an entry in it changes.
        let is_echo = |path: &Path| event.kind == EventKind::Modify(ModifyKind::Any) && path.is_dir();
        for path in event.paths.iter().filter(|path| !is_echo(path)) {
            let mut heard = lock(&self.heard);
            if heard.awaited.take_if(|marker| marker == path).is_some() {
                self.marked.notify_all();
            } else if !path.starts_with(&self.marker_folder) {
                heard.add(path);
            }
        }
    }

    /// Waits for the events of all that has happened so far. False if they do not come in time.
    fn catch_up(&self) -> bool {
        let marker = self.marker_folder.join(Uuid::new_v4().to_string());
        lock(&self.heard).awaited = Some(marker.clone());
        if File::create_new(&marker).is_err() {
            return false;
        }
        let waited = self.marked.wait_timeout_while(lock(&self.heard), PATIENCE, |heard| heard.awaited.is_some());
        let is_late = waited.unwrap_or_else(PoisonError::into_inner).1.timed_out();
        _ = fs::remove_file(marker);
        !is_late
    }
}

impl Heard {
    fn add(&mut self, path: &Path) {
        if self.paths.len() < MAX_PATHS {
            self.paths.insert(path.to_owned());
        } else {
            self.is_lost = true;
        }
    }
}

/// An event can name `docs` as `Docs`, after a rename, or `documents` as `DOCUME~1`. Both names then open one file.
fn may_be_misspelled(path: &Path) -> bool {
    let is_there = |path: &&Path| fs::symlink_metadata(path).is_ok_and(|found| !found.is_symlink());
    let Some(nearest) = path.ancestors().find(is_there) else { return true };
    let may_be_short =
        cfg!(windows) && path.iter().skip(nearest.iter().count()).any(|name| name.as_encoded_bytes().contains(&b'~'));
    may_be_short || !dunce::canonicalize(nearest).is_ok_and(|stored| stored == nearest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In this order, the watches end before their folders are removed.
    fn watched() -> (tempfile::TempDir, PathBuf, Stream) {
        let scratch = tempfile::tempdir().unwrap();
        let top = dunce::canonicalize(scratch.path()).unwrap().join("top");
        fs::create_dir_all(top.join("inner")).unwrap();
        let stream = Stream::in_folder(scratch.path());
        assert!(stream.hears(&top));
        stream.watch(&top);
        // FSEvents may still tell of the folders' making.
        stream.drain();
        stream.watch(&top);
        // As a scan would. Wine watches an inner folder only once it has been opened.
        fs::read_dir(top.join("inner")).unwrap();
        (scratch, top, stream)
    }

    #[test]
    fn a_write_is_heard_by_the_very_next_drain() {
        let (scratch, top, stream) = watched();
        let mut scans = 0;
        for round in 0..200 {
            let file = top.join("inner").join(round.to_string());
            fs::write(&file, "x").unwrap();
            match stream.drain().unwrap() {
                Drained::Paths(paths) => assert!(paths.contains(&file), "{paths:?}"),
                Drained::Lost => scans += 1,
            }
            stream.watch(&top);
        }
        assert!(scans < 20, "{scans}");
        assert_eq!(fs::read_dir(scratch.path().join(MARKER_FOLDER)).unwrap().count(), 0);
    }

    #[test]
    fn a_suspected_file_counts_as_changed() {
        let (_scratch, top, stream) = watched();
        stream.suspect(&top.join("open"));
        assert!(matches!(stream.drain(), Some(Drained::Paths(paths)) if paths.contains(&top.join("open"))));
    }

    #[test]
    fn too_many_changes_call_for_a_scan() {
        let (_scratch, top, stream) = watched();
        for number in 0..=MAX_PATHS {
            fs::write(top.join(number.to_string()), "").unwrap();
        }
        assert_eq!(stream.drain(), Some(Drained::Lost));
    }

    #[test]
    fn a_new_folder_in_the_place_of_the_top_calls_for_a_scan_and_is_watched() {
        let (_scratch, top, stream) = watched();
        fs::rename(&top, top.with_file_name("old")).unwrap();
        fs::create_dir(&top).unwrap();
        assert_eq!(stream.drain(), Some(Drained::Lost));
        stream.watch(&top);
        fs::write(top.join("a"), "x").unwrap();
        assert_ne!(stream.drain(), Some(Drained::Paths(Vec::new())));
    }

    #[test]
    fn a_journal_whose_markers_fail_gives_up() {
        let (scratch, top, stream) = watched();
        for round in 0..MAX_LATE {
            stream.watch(&top);
            fs::rename(scratch.path().join(MARKER_FOLDER), scratch.path().join(round.to_string())).unwrap();
            assert_eq!(stream.drain(), Some(Drained::Lost));
        }
        assert_eq!(stream.drain(), None);
    }
}
