//! Keeping a file's bytes in the cheapest way that is safe: a clone, a copy, or a link to what is about to be removed.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use steering_env::fs::open_regular;
use steering_env::runtime::Cancel;
use steering_project::{FileKind, Stamp};

use super::targets::Harm;
use crate::error::Result;
use crate::limits::{Limits, shown_size};
use crate::paths::path_of;
use crate::sqlite::{self, OpenFiles};
use crate::store::{CHUNK, Copier, Role, Shelves, Tracked, hash_of};
use crate::version::{Content, Version, is_one_file, is_untouched};

pub(crate) const NOT_YET: &str = "there has not been time to copy it yet";
const OFF: &str = "checkpoints are off";
/// Up to this size a file is copied even when time is short, and hashed even when no copies are kept.
const SMALL: u64 = 1 << 20;
/// Past this much, what a call removes is linked and not copied, and what it does not name can wait.
const QUICK: u64 = 8 << 20;
/// Opening a file takes about as long as copying this much.
const PER_FILE: u64 = 8 << 10;
const BYTES_PER_SECOND: f64 = 150e6;
const TRIES: usize = 3;

/// A file that needs keeping.
pub(super) struct Wanted<'w> {
    pub path: &'w str,
    pub stamp: Stamp,
    pub role: Role,
    /// Set if a call is seen to write it.
    pub harm: Option<Harm>,
    /// Tracked files, keys and databases get room before a data set does.
    pub is_precious: bool,
    /// The call is about to remove it, and it is not the agent's own.
    pub may_link: bool,
    /// None of the call's programs would mind a link.
    pub prefers_link: bool,
}

impl Wanted<'_> {
    /// The lowest is kept first.
    pub fn rank(&self) -> impl Ord + use<> {
        let is_at_risk = self.harm.is_some_and(|harm| harm != Harm::None) && self.role != Role::Scratch;
        (!is_at_risk, !self.is_precious, self.stamp.size)
    }
}

pub(super) struct Keeper<'k> {
    pub copier: Copier<'k>,
    pub shelves: Shelves,
    /// `None` keeps no copies.
    pub limits: Option<Limits>,
    /// What the store may still take, and the most that it has room for in one snapshot.
    pub room: u64,
    pub room_for_all: u64,
    /// The size of the snapshot's copies, with those that it had already.
    pub copied: u64,
    pub deadline: Instant,
    pub cancel: &'k Cancel,
    /// Why nothing can be copied.
    pub refusal: Option<String>,
    pub temporary: PathBuf,
    pub tally: Tally,
}

#[derive(Default)]
pub(super) struct Tally {
    /// The bytes that have been read for this snapshot.
    worked: u64,
    at_risk: u64,
    /// The bytes that have been copied to shelves.
    pub held: u64,
    clones: usize,
    failed_clones: usize,
    open_files: Option<OpenFiles>,
}

fn open(path: &Path) -> Result<File> {
    Ok(open_regular(path).map_err(|error| error.message)?)
}

impl Keeper<'_> {
    /// `None` if the file has gone meanwhile.
    pub fn keep(&mut self, wanted: &Wanted) -> Option<Tracked> {
        let path = path_of(wanted.path);
        let mut stamp = wanted.stamp;
        let mut tries = 1;
        loop {
            let began = Stamp::now();
            let mut file = Tracked::new(Some(Version::new(stamp, Content::None)), wanted.role);
            if stamp.kind == FileKind::Folder {
                return Some(file);
            }
            let outcome = self.try_to_keep(wanted, &path, &stamp, &mut file);
            let has_read = !matches!(outcome, Ok(Content::NotKept(_)));
            let now = if has_read { Stamp::at(&path)? } else { stamp };
            let version = file.version.as_mut()?;
            version.content = outcome.unwrap_or_else(|error| Content::NotKept(error.to_string()));
            file.is_unsettled = match &version.content {
                Content::NotKept(reason) => reason == NOT_YET,
                Content::Link(_) => false,
                _ => stamp.is_racy(began),
            };
            let is_whole = version.tables.is_some() || matches!(version.content, Content::Link(_));
            if is_whole || is_untouched(&stamp, &now) {
                return Some(file);
            }
            if tries == TRIES {
                // The start of a file that is only added to, such as a log, is as it was.
                if !(is_one_file(&stamp, &now) && now.size > stamp.size && matches!(version.content, Content::Copy(_)))
                {
                    version.content = Content::NotKept("it keeps changing".to_owned());
                }
                file.is_unsettled = true;
                return Some(file);
            }
            stamp = now;
            tries += 1;
        }
    }

    fn try_to_keep(&mut self, wanted: &Wanted, path: &Path, stamp: &Stamp, file: &mut Tracked) -> Result<Content> {
        let Some(limits) = self.limits else { return self.only_hash(wanted, path, stamp) };
        if stamp.kind == FileKind::Link {
            return Ok(Content::Copy(self.copier.add(fs::read_link(path)?.as_os_str().as_encoded_bytes())?));
        }
        let obstacle = self.obstacle_to_copy(wanted, stamp.size, &limits);
        let may_clone = stamp.size > CHUNK && (self.tally.clones > 0 || self.tally.failed_clones < TRIES);
        if let Some(reason) = obstacle.as_ref().filter(|it| !wanted.may_link && (!may_clone || *it == NOT_YET)) {
            return Ok(Content::NotKept(reason.clone()));
        }
        let is_database = stamp.size >= sqlite::SMALLEST && self.apart(stamp, || sqlite::is_database(path))?;
        if is_database && obstacle.is_none() {
            return self.copy_database(wanted, path, stamp, file);
        }
        let is_whole_file = !is_database || !sqlite::has_changes_beside(path);
        if is_whole_file
            && may_clone
            && let Some(clone) = self.clone_of(path, stamp)
        {
            if let Some(version) = file.version.as_mut().filter(|_| is_database) {
                version.tables = Some(Vec::new());
            }
            return Ok(clone);
        }
        let is_slow = self.tally.worked + stamp.size > QUICK;
        if is_whole_file
            && wanted.may_link
            && (obstacle.is_some() || (is_slow && wanted.prefers_link))
            && let Ok(link) = self.shelves.put(path, |place| fs::hard_link(path, place))
        {
            return Ok(Content::Link(link));
        }
        match obstacle {
            Some(reason) => Ok(Content::NotKept(reason)),
            None => self.copy(wanted, open(path)?.take(stamp.size), stamp.size),
        }
    }

    /// A hash alone tells the user's content wherever it turns up.
    fn only_hash(&mut self, wanted: &Wanted, path: &Path, stamp: &Stamp) -> Result<Content> {
        if stamp.kind != FileKind::File || stamp.size > SMALL || wanted.role != Role::Work || !self.has_time_for(0) {
            return Ok(Content::NotKept(OFF.to_owned()));
        }
        Ok(Content::Copy(self.apart(stamp, || hash_of(open(path)?.take(stamp.size)))?))
    }

    fn obstacle_to_copy(&self, wanted: &Wanted, size: u64, limits: &Limits) -> Option<String> {
        let is_at_risk = wanted.harm.is_some_and(|harm| harm != Harm::None) && wanted.role != Role::Scratch;
        let copied = size + if is_at_risk { self.tally.at_risk } else { self.copied };
        let share_of = |all: u64| if is_at_risk || wanted.is_precious { all } else { all - all / 10 };
        let is_quick = self.tally.worked + size <= QUICK;
        Some(if let Some(refusal) = &self.refusal {
            refusal.clone()
        } else if size > limits.file {
            format!("larger than {}", shown_size(limits.file))
        } else if copied > share_of(limits.checkpoint) || (wanted.role == Role::Scratch && !is_quick) {
            format!("past the {} that one checkpoint may hold", shown_size(limits.checkpoint))
        } else if copied > share_of(self.room_for_all) || self.copier.added + size > self.room {
            "the store has no room for it".to_owned()
        } else if self.cancel.is_cancelled() || !(is_at_risk || is_quick || self.has_time_for(size)) {
            NOT_YET.to_owned()
        } else {
            return None;
        })
    }

    /// The first large file is copied whatever it takes, or it never would be.
    pub fn has_time_for(&self, size: u64) -> bool {
        let needed = if self.tally.worked > QUICK { size as f64 / BYTES_PER_SECOND } else { 0.0 };
        Instant::now() + Duration::from_secs_f64(needed) < self.deadline
    }

    fn apart<T: Send>(&mut self, stamp: &Stamp, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.tally.open_files.get_or_insert_with(OpenFiles::now).apart(stamp, work)
    }

    fn copy(&mut self, wanted: &Wanted, source: impl Read, size: u64) -> Result<Content> {
        self.tally.worked += size + PER_FILE;
        self.copied += size;
        if wanted.harm.is_some() {
            self.tally.at_risk += size;
        }
        Ok(Content::Copy(self.copier.add(source)?))
    }

    fn copy_database(&mut self, wanted: &Wanted, path: &Path, stamp: &Stamp, file: &mut Tracked) -> Result<Content> {
        file.log = sqlite::log_mark(path);
        let temporary = self.temporary.clone();
        let copied = self.apart(stamp, || sqlite::copy(path, &temporary)).and_then(|tables| {
            let copy = File::open(&temporary)?;
            let size = copy.metadata()?.len();
            Ok((tables, self.copy(wanted, copy, size)?))
        });
        _ = sqlite::remove_with_side_files(&temporary);
        let (tables, content) = copied?;
        if let Some(version) = &mut file.version {
            version.tables = Some(tables);
        }
        Ok(content)
    }

    fn clone_of(&mut self, path: &Path, stamp: &Stamp) -> Option<Content> {
        let clone = |place: &Path| {
            reflink_copy::reflink(path, place)?;
            crate::paths::set_mode(place, 0o600)?;
            // Its time shows later that nothing has written to it.
            File::options().write(true).open(place)?.set_modified(stamp.modified_time())
        };
        let shelves = &mut self.shelves;
        let open_files = self.tally.open_files.get_or_insert_with(OpenFiles::now);
        let clone = open_files.apart(stamp, || Ok(shelves.put(path, clone)?)).ok();
        *(if clone.is_some() { &mut self.tally.clones } else { &mut self.tally.failed_clones }) += 1;
        clone.map(Content::Clone)
    }
}
