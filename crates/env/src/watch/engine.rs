//! One watcher's state: covered by events, by snapshots, or for the moment not at all.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Notify;

use super::native::{Setup, Tree};
use super::polling::Snapshot;
use super::scope::Target;
use super::trouble::{Trouble, check_limit};
use crate::error::During;
use crate::{Code, Error, Result};

const DEFAULT_POLL_INTERVAL_MS: f64 = 2000.0;
const DEFAULT_MAX_DIRECTORIES: f64 = 10_000.0;
const RETRY: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Native,
    Polling,
}

pub struct Options {
    pub mode: Option<Mode>,
    pub poll_interval_ms: Option<f64>,
    pub max_directories: Option<f64>,
}

pub enum Change {
    /// Sorted, and each once.
    Paths(Vec<String>),
    Overflow,
    Failed(Error),
}

#[derive(Clone, Copy)]
pub(super) enum Wait {
    ForEvents,
    For(Duration),
}

enum Coverage {
    Native(Vec<Tree>),
    Polling(Vec<Snapshot>),
    None,
}

pub(super) struct Engine {
    targets: Vec<Arc<Target>>,
    setup: Setup,
    poll_interval: Duration,
    mode: Mode,
    coverage: Coverage,
}

impl Engine {
    pub fn open(targets: Vec<Target>, options: Options, wake: Arc<Notify>) -> Result<Self> {
        targets.iter().try_for_each(check_readable)?;
        let interval_ms = options.poll_interval_ms.unwrap_or(DEFAULT_POLL_INTERVAL_MS);
        let max_directories = options.max_directories.unwrap_or(DEFAULT_MAX_DIRECTORIES);
        if !(interval_ms >= 0.0 && max_directories >= 0.0) {
            return Err(Error::new(Code::Invalid, "pollIntervalMs and maxDirectories must be numbers, 0 or more"));
        }
        let mut engine = Self {
            targets: targets.into_iter().map(Arc::new).collect(),
            setup: Setup { max_directories: max_directories as usize, forced: options.mode.is_some(), wake },
            poll_interval: Duration::from_millis(u64::from(interval_ms as u32).max(1)),
            mode: options.mode.unwrap_or(Mode::Native),
            coverage: Coverage::None,
        };
        engine.cover()?;
        Ok(engine)
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn wait(&self) -> Wait {
        match self.coverage {
            Coverage::Native(_) => Wait::ForEvents,
            Coverage::Polling(_) => Wait::For(self.poll_interval),
            Coverage::None => Wait::For(RETRY),
        }
    }

    pub fn step(&mut self) -> Option<Change> {
        let covered = match self.changes() {
            Ok(paths) => return (!paths.is_empty()).then(|| Change::Paths(paths.into_iter().collect())),
            Err(Trouble::Error(error)) if !error.is_shortage() => Err(error),
            // The old snapshots still stand, so the next round misses nothing.
            Err(_) if matches!(self.coverage, Coverage::Polling(_)) => return None,
            Err(_) => self.cover(),
        };
        match covered {
            Ok(()) => Some(Change::Overflow),
            Err(error) if error.is_shortage() => None,
            Err(error) => Some(Change::Failed(error)),
        }
    }

    fn changes(&mut self) -> Result<BTreeSet<String>, Trouble> {
        let (mut changed, limit) = (BTreeSet::new(), self.setup.max_directories);
        let before = self.directory_count();
        match &mut self.coverage {
            Coverage::Native(trees) => trees.iter_mut().try_for_each(|tree| tree.refresh(&mut changed))?,
            Coverage::Polling(snapshots) => {
                let new = snapshots.iter().map(|old| old.retake(limit)).collect::<Result<Vec<_>>>()?;
                changed.extend(new.iter().zip(snapshots.iter()).flat_map(|(new, old)| new.changes_since(old)));
                *snapshots = new;
            }
            Coverage::None => return Err(Trouble::Lost),
        }
        if self.directory_count() > before {
            self.check_total()?;
        }
        Ok(changed)
    }

    /// Covers every target afresh, by polling if events are not to be had.
    fn cover(&mut self) -> Result<()> {
        self.coverage = Coverage::None;
        if self.mode == Mode::Native {
            match self.targets.iter().map(|target| Tree::open(target, &self.setup)).collect() {
                Ok(trees) => self.coverage = Coverage::Native(trees),
                Err(Trouble::Error(error)) => return Err(error),
                Err(_) => self.mode = Mode::Polling,
            }
        }
        if self.mode == Mode::Polling {
            let snapshots = self.targets.iter().map(|target| Snapshot::take(target, self.setup.max_directories, None));
            self.coverage = Coverage::Polling(snapshots.collect::<Result<_>>()?);
        }
        self.check_total()
    }

    fn directories(&self) -> Vec<&BTreeSet<PathBuf>> {
        match &self.coverage {
            Coverage::Native(trees) => trees.iter().map(|tree| &tree.dirs).collect(),
            Coverage::Polling(snapshots) => snapshots.iter().map(|snapshot| &snapshot.dirs).collect(),
            Coverage::None => Vec::new(),
        }
    }

    /// Cheap, but counts a directory once for each target that has it.
    fn directory_count(&self) -> usize {
        self.directories().iter().map(|dirs| dirs.len()).sum()
    }

    fn check_total(&self) -> Result<()> {
        let distinct = || self.directories().into_iter().flatten().collect::<HashSet<_>>().len();
        let limit = self.setup.max_directories;
        check_limit(self.directory_count(), limit).or_else(|_| check_limit(distinct(), limit))
    }
}

/// A target may be missing, but one that we are not allowed to see would stay silent for ever.
fn check_readable(target: &Target) -> Result<()> {
    let path = &target.path;
    let looked = fs::metadata(path).during_at("stat", path).and_then(|found| {
        if found.is_dir() { fs::read_dir(path).map(drop).during_at("scandir", path) } else { Ok(()) }
    });
    match looked {
        Err(error) if error.code == Code::PermissionDenied || error.is("ERR_INVALID_ARG_VALUE") => Err(error),
        _ => Ok(()),
    }
}
