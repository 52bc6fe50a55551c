//! Listing a folder, and walking a tree of them: nearest folders first, on several threads when there are many.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs::{self, DirEntry, FileType};
use std::io;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;

use steering_env::runtime::lock;

use crate::stamp::Stamp;

const MAX_THREADS: usize = 8;
/// Fewer waiting folders are done before another thread would have started.
const FOLDERS_FOR_THREADS: usize = 8;

pub struct Entry {
    pub name: OsString,
    /// A link is not followed.
    pub kind: FileType,
    listed: DirEntry,
}

impl Entry {
    /// Quicker than by its path, since its folder is still open.
    pub fn stamp(&self) -> Option<Stamp> {
        Some(self.sketch()?.completed(|| self.listed.path()))
    }

    /// See [`Stamp::of`].
    pub(crate) fn sketch(&self) -> Option<Stamp> {
        Stamp::of(&self.listed.metadata().ok()?)
    }
}

/// Up to `most` of a folder's entries, in no order.
pub fn list(folder: &Path, most: usize) -> io::Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for listed in fs::read_dir(folder)?.take(most) {
        let listed = listed?;
        match listed.file_type() {
            Ok(kind) => entries.push(Entry { name: listed.file_name(), kind, listed }),
            Err(error) if is_missing(&error) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

/// Whether the error only says that nothing is at the path.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

/// How many more entries a walk may look at.
pub(crate) struct Room(AtomicUsize);

impl Room {
    pub fn new(entries: usize) -> Self {
        Self(entries.into())
    }

    pub fn left(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    /// Takes all that is left, and gives false, if that is too little.
    pub fn take(&self, entries: usize) -> bool {
        let before =
            self.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| Some(left.saturating_sub(entries)));
        before.is_ok_and(|before| before >= entries)
    }
}

/// What a walk does in each folder.
pub(crate) trait Visitor: Sync {
    type Folder: Send;
    /// Each thread gathers one of its own.
    type Found: Default + Send;

    /// Gives the folders inside this one that are to be visited too.
    fn visit(&self, folder: Self::Folder, found: &mut Self::Found) -> Vec<Self::Folder>;
}

pub(crate) struct Walk<'v, V: Visitor> {
    visitor: &'v V,
    queue: Mutex<Queue<V::Folder>>,
    changed: Condvar,
}

struct Queue<F> {
    waiting: VecDeque<F>,
    /// The threads that are in a folder, and so may yet add others.
    busy: usize,
}

/// Wakes the other threads when one leaves its folder, even by a panic.
struct Busy<'w, 'v, V: Visitor>(&'w Walk<'v, V>);

impl<V: Visitor> Drop for Busy<'_, '_, V> {
    fn drop(&mut self) {
        lock(&self.0.queue).busy -= 1;
        self.0.changed.notify_all();
    }
}

impl<'v, V: Visitor> Walk<'v, V> {
    pub fn new(visitor: &'v V, folders: Vec<V::Folder>) -> Self {
        Self { visitor, queue: Mutex::new(Queue { waiting: folders.into(), busy: 0 }), changed: Condvar::new() }
    }

    fn waiting(&mut self) -> &mut VecDeque<V::Folder> {
        &mut self.queue.get_mut().unwrap_or_else(PoisonError::into_inner).waiting
    }

    /// Visits the nearest folder that waits, if there is one.
    pub fn step(&mut self, found: &mut V::Found) {
        if let Some(folder) = self.waiting().pop_front() {
            let inside = self.visitor.visit(folder, found);
            self.waiting().extend(inside);
        }
    }

    /// Visits all the rest.
    pub fn finish(mut self) -> Vec<V::Found> {
        let mut first = V::Found::default();
        while (1..FOLDERS_FOR_THREADS).contains(&self.waiting().len()) {
            self.step(&mut first);
        }
        let mut all = vec![first];
        if self.waiting().is_empty() {
            return all;
        }
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        thread::scope(|scope| {
            let start = |_| thread::Builder::new().spawn_scoped(scope, || self.work()).ok();
            let helpers: Vec<_> = (1..threads).filter_map(start).collect();
            all.push(self.work());
            for helper in helpers {
                all.push(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
        });
        all
    }

    fn work(&self) -> V::Found {
        let mut found = V::Found::default();
        while let Some((folder, _busy)) = self.next_folder() {
            let inside = self.visitor.visit(folder, &mut found);
            lock(&self.queue).waiting.extend(inside);
        }
        found
    }

    /// `None` once no folder waits, and no thread can add one.
    fn next_folder(&self) -> Option<(V::Folder, Busy<'_, 'v, V>)> {
        let waited = self.changed.wait_while(lock(&self.queue), |queue| queue.waiting.is_empty() && queue.busy > 0);
        let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
        let folder = queue.waiting.pop_front()?;
        queue.busy += 1;
        Some((folder, Busy(self)))
    }
}
