//! The store's files. Each appears whole, by a rename, and only while the store's lock is held.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use steering_env::fs::{open_regular, private_dirs, read_small};

use super::Limits;
use super::record::{Content, Record, VERSION};
use steering_project::FileKind;

/// A process that was stopped while it held a lock must not stop every agent.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const MAX_JSON_BYTES: u64 = 256 << 20;
const BLOCK: u64 = 4096;

/// The content of the lock file.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Usage {
    /// Raised before anything is written, so that a kill can leave it too high but not too low.
    pub bytes: u64,
    pub last_id: u64,
    /// When the store was last pruned, in nanoseconds. A copy that was made since is still there.
    pub pruned: i64,
    /// When an undo last wrote files, in nanoseconds.
    pub undone: i64,
    /// Those of the latest checkpoint. An undo keeps to them, so that it works with a broken config or none.
    pub limits: Limits,
}

/// The store, with its lock held.
pub(super) struct Store<'a> {
    pub folder: &'a Path,
    pub usage: Usage,
    lock: File,
}

pub(super) fn on_disk(bytes: u64) -> u64 {
    bytes.next_multiple_of(BLOCK)
}

pub(super) fn name_for(text: &[u8]) -> String {
    blake3::hash(text).to_hex()[..32].to_owned()
}

pub(super) fn project_folder(store: &Path, root: &Path) -> PathBuf {
    store.join("projects").join(name_for(root.as_os_str().as_encoded_bytes()))
}

pub(super) fn object_path(store: &Path, content: &Content) -> PathBuf {
    store.join("objects").join(content.as_str())
}

/// Runs `attempt`, and again after making the folder of `path` if that is missing.
fn with_folder<T>(path: &Path, attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match attempt() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            private_dirs().recursive(true).create(path.parent().unwrap_or(path))?;
            attempt()
        }
        outcome => outcome,
    }
}

/// Options for a file that only the user may read.
pub(super) fn private() -> fs::OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true);
    options
}

/// A file that is its own lock, with its content. The system releases that when the process ends, however it ends.
pub(super) fn open_locked(path: &Path) -> io::Result<(File, Vec<u8>)> {
    let mut file = with_folder(path, || private().create(true).open(path))?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other(format!("{} is not a regular file", path.display())));
    }
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => break,
            Err(TryLockError::Error(error)) => return Err(error),
            Err(_) if started.elapsed() > LOCK_PATIENCE => {
                return Err(io::Error::other(format!("another process keeps {} locked", path.display())));
            }
            Err(_) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok((file, bytes))
}

/// In place, since a rename would leave the lock behind. What is torn by a kill reads as empty.
pub(super) fn rewrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.rewind()?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)
}

/// A file's bytes, or a link's target.
pub(super) fn open_content(path: &Path, kind: FileKind) -> io::Result<Box<dyn Read>> {
    Ok(match kind {
        FileKind::File | FileKind::Folder => {
            Box::new(open_regular(path).map_err(|error| io::Error::other(error.message))?)
        }
        FileKind::Link => Box::new(io::Cursor::new(fs::read_link(path)?.into_os_string().into_encoded_bytes())),
    })
}

/// Copies `from` to `to`, and gives the hash of what went through.
pub(super) fn pipe(mut from: impl Read, mut to: impl Write) -> io::Result<Content> {
    let (mut hasher, mut buffer) = (blake3::Hasher::new(), Vec::new());
    while from.by_ref().take(1 << 18).read_to_end(&mut buffer)? > 0 {
        hasher.update(&buffer);
        to.write_all(&buffer)?;
        buffer.clear();
    }
    Ok(hasher.finalize().into())
}

/// The ids and files of the records in a project's folder, newest first.
pub(super) fn record_files(project: &Path) -> Vec<(u64, PathBuf)> {
    let numbered = |path: PathBuf| Some((path.file_name()?.to_str()?.split('.').next()?.parse().ok()?, path));
    let mut files: Vec<(u64, PathBuf)> =
        fs::read_dir(project).into_iter().flatten().flatten().filter_map(|entry| numbered(entry.path())).collect();
    // A kill can leave both of a call's records. `7.json` sorts before `7.open.json`.
    files.sort_by(|one, other| other.0.cmp(&one.0).then_with(|| one.1.cmp(&other.1)));
    files
}

pub(super) fn read_record(file: &Path) -> io::Result<Record> {
    let bytes = read_small(file, MAX_JSON_BYTES).map_err(|error| io::Error::other(error.message))?;
    let record: Record = serde_json::from_slice(&bytes.ok_or(ErrorKind::NotFound)?)?;
    if record.version == VERSION { Ok(record) } else { Err(ErrorKind::InvalidData.into()) }
}

impl<'a> Store<'a> {
    pub fn lock(folder: &'a Path) -> io::Result<Self> {
        let (lock, usage) = open_locked(&folder.join("lock"))?;
        Ok(Self { folder, usage: serde_json::from_slice(&usage).unwrap_or_default(), lock })
    }

    pub fn write_usage(&self) -> io::Result<()> {
        rewrite(&self.lock, &serde_json::to_vec(&self.usage)?)
    }

    pub fn has(&self, content: &Content, size: u64) -> bool {
        fs::symlink_metadata(object_path(self.folder, content)).is_ok_and(|copy| copy.len() == size)
    }

    /// Takes at most `size` bytes, for which room has been made.
    pub fn add(&self, source: impl Read, size: u64) -> io::Result<Content> {
        let content = self.write_temporary(|file| pipe(source.take(size), file))?;
        self.publish(&object_path(self.folder, &content))?;
        Ok(content)
    }

    pub fn record_path(&self, root: &Path, id: u64, finished: bool) -> PathBuf {
        project_folder(self.folder, root).join(if finished { format!("{id}.json") } else { format!("{id}.open.json") })
    }

    pub fn write_record(&mut self, root: &Path, record: &Record) -> io::Result<()> {
        let bytes = serde_json::to_vec(record)?;
        self.usage.bytes += on_disk(bytes.len() as u64);
        self.write_usage()?;
        self.write_temporary(|file| file.write_all(&bytes))?;
        self.publish(&self.record_path(root, record.id, record.finished))
    }

    /// Puts `record` in the place of the call's unfinished one, or nothing if it has nothing to bring back.
    pub fn close_record(&mut self, root: &Path, record: &Record) -> io::Result<()> {
        let open = self.record_path(root, record.id, false);
        let size = fs::symlink_metadata(&open).map_or(0, |open| open.len());
        if record.has_copies() {
            self.write_record(root, record)?;
        }
        if record.finished || !record.has_copies() {
            fs::remove_file(open)
                .or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })?;
        }
        self.usage.bytes = self.usage.bytes.saturating_sub(on_disk(size));
        self.write_usage()
    }

    /// There is one temporary file, so kills cannot pile them up.
    pub fn temporary(&self) -> PathBuf {
        self.folder.join("tmp")
    }

    fn write_temporary<T>(&self, write: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let path = self.temporary();
        _ = fs::remove_file(&path);
        write(&mut private().create_new(true).open(&path)?).inspect_err(|_| _ = fs::remove_file(&path))
    }

    fn publish(&self, path: &Path) -> io::Result<()> {
        with_folder(path, || fs::rename(self.temporary(), path))
    }
}
