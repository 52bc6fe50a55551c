//! Linux's journal. It reads inotify's queue itself, where an event stands before the write that caused it returns.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::{Drained, Journal};
use crate::runtime::lock;
use crate::watch::volume;

/// What the kernel allowed each user before it began to scale the limit with memory.
const USUAL_WATCHES: usize = 8192;
/// Closing counts too, since it is the only sign of a write through a memory map.
const EVENTS: WatchFlags = WatchFlags::ALL_EVENTS
    .difference(WatchFlags::ACCESS.union(WatchFlags::OPEN).union(WatchFlags::CLOSE_NOWRITE))
    .union(WatchFlags::ONLYDIR.union(WatchFlags::DONT_FOLLOW).union(WatchFlags::EXCL_UNLINK));

pub(super) struct Queue {
    queue: OwnedFd,
    folders: Mutex<HashMap<i32, PathBuf>>,
    max_folders: usize,
    incomplete: AtomicBool,
}

impl Queue {
    pub fn open() -> Option<Self> {
        let allowed = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").unwrap_or_default();
        Some(Self {
            queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
            folders: Mutex::default(),
            // The rest is for the user's editor and build tools.
            max_folders: allowed.trim().parse().unwrap_or(USUAL_WATCHES) / 2,
            incomplete: AtomicBool::new(false),
        })
    }
}

impl Journal for Queue {
    fn hears(&self, folder: &Path) -> bool {
        !volume::is_remote(folder)
    }

    fn watch(&self, folder: &Path) {
        let mut folders = lock(&self.folders);
        match inotify::add_watch(&self.queue, folder, EVENTS) {
            Ok(watch) if folders.len() < self.max_folders => _ = folders.insert(watch, folder.to_owned()),
            // Its parent's watch tells when that changes.
            Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => {}
            _ => self.incomplete.store(true, Ordering::Relaxed),
        }
    }

    fn suspect(&self, _: &Path) {}

    fn drain(&self) -> Option<Drained> {
        if self.incomplete.load(Ordering::Relaxed) {
            return None;
        }
        let mut folders = lock(&self.folders);
        let mut buffer = [MaybeUninit::uninit(); 16 << 10];
        let mut events = inotify::Reader::new(&self.queue, &mut buffer);
        let (mut paths, mut lost) = (Vec::new(), false);
        loop {
            let event = match events.next() {
                Ok(event) => event,
                Err(Errno::AGAIN) => return Some(if lost { Drained::Lost } else { Drained::Paths(paths) }),
                Err(Errno::INTR) => continue,
                Err(_) => return None,
            };
            lost |= event.events().contains(ReadFlags::QUEUE_OVERFLOW);
            paths.extend(folders.get(&event.wd()).map(|folder| match event.file_name() {
                Some(name) => folder.join(OsStr::from_bytes(name.to_bytes())),
                None => folder.clone(),
            }));
            if event.events().contains(ReadFlags::IGNORED) {
                folders.remove(&event.wd());
            }
        }
    }
}
