//! Users' SQLite databases. One is copied and put back through SQLite, so that it is whole whatever its app is doing.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use steering_env::fs::open_regular;
use steering_project::{FileKind, Stamp};

use crate::error::Result;
use crate::paths::{path_of, remove};
use crate::version::is_one_file;

const MAGIC: &[u8] = b"SQLite format 3\0";
/// Where the header has a 2 if changes go to a write-ahead log.
const WAL_FLAG: usize = 18;
const LOG_STARTS: [&[u8]; 3] = [b"\x37\x7f\x06", b"\xd9\xd5\x05\xf9", b"\0\0\0\0"];
const SIDE_FILES: [&str; 3] = ["-wal", "-shm", "-journal"];
const SHARED_REGION: u64 = 32 << 10;
/// No database is smaller than a page.
pub(crate) const SMALLEST: u64 = 512;
const COPY_PATIENCE: Duration = Duration::from_millis(1500);
const RESTORE_PATIENCE: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_micros(300);

pub(crate) fn side_file(database: &Path, ending: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn start_of(file: &mut File) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    file.take(32).read_to_end(&mut start)?;
    file.rewind()?;
    Ok(start)
}

fn open_file(path: &Path) -> Result<File> {
    Ok(open_regular(path).map_err(|error| error.message)?)
}

/// The database that a file of this name would belong to.
pub(crate) fn owner_of(path: &str) -> Option<&str> {
    SIDE_FILES.iter().find_map(|ending| path.strip_suffix(ending))
}

/// Whether the file of this name, whose bytes are in `file`, is a database's log or shared memory. Those mean nothing
/// alone, and do harm beside another version.
pub(crate) fn is_side_file(name: &str, file: &Path) -> bool {
    let Some(database) = owner_of(name) else { return false };
    if !name.ends_with("-shm") {
        // A journal comes and goes with each transaction, so it may be missing now and back when it would be copied.
        return starts_like_log(file).unwrap_or_else(|_| path_of(database).is_file());
    }
    // To open it would drop the locks of a host that has it open. It is a few bytes long until SQLite has mapped it.
    let size = Stamp::at(file).map_or(0, |stamp| stamp.size);
    size.is_multiple_of(SHARED_REGION) || (size <= 3 && path_of(database).is_file())
}

fn starts_like_log(file: &Path) -> Result<bool> {
    let start = start_of(&mut open_file(file)?)?;
    Ok(start.is_empty() || LOG_STARTS.iter().any(|log| start.starts_with(log)))
}

/// A number that changes with each write to the database's log, and is 0 while that is empty.
pub(crate) fn log_mark(database: &Path) -> i64 {
    let log = Stamp::at(&side_file(database, "-wal")).filter(|log| log.size > 0);
    log.map_or(0, |log| log.modified.wrapping_add_unsigned(log.size))
}

/// Whether it is a database with rows that only its write-ahead log may have.
pub(crate) fn has_log(database: &Path) -> bool {
    log_mark(database) != 0 && starts_like_log(&side_file(database, "-wal")).unwrap_or(false)
}

/// Whether its write-ahead log has been written to since the file itself was.
pub(crate) fn has_log_since(database: &Path, file: &Stamp) -> bool {
    Stamp::at(&side_file(database, "-wal")).is_some_and(|log| log.size > 0 && log.modified > file.modified)
}

pub(crate) fn has_side_files(database: &Path) -> bool {
    SIDE_FILES.iter().any(|ending| side_file(database, ending).exists())
}

pub(crate) fn has_changes_beside(database: &Path) -> bool {
    log_mark(database) != 0 || Stamp::at(&side_file(database, "-journal")).is_some_and(|journal| journal.size > 0)
}

pub(crate) fn remove_side_files(database: &Path) -> io::Result<()> {
    SIDE_FILES.iter().try_for_each(|ending| remove(&side_file(database, ending)))
}

pub(crate) fn remove_with_side_files(database: &Path) -> io::Result<()> {
    remove_side_files(database)?;
    remove(database)
}

/// The files that this process has open. A host may keep a database in the project, through a SQLite of its own.
pub(crate) struct OpenFiles(Vec<Stamp>);

impl OpenFiles {
    /// None on Windows, where a lock belongs to its own handle.
    pub fn now() -> Self {
        if cfg!(windows) {
            return Self(Vec::new());
        }
        let descriptors = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
        Self(descriptors.filter_map(|descriptor| Stamp::of_target(&descriptor.path())).collect())
    }

    /// Runs `work`, which opens the file. Locks belong to a table of descriptors, so with the process's own table
    /// `work` would not see the host's locks, and would drop them all when it closes the file.
    pub fn apart<T: Send>(&self, file: &Stamp, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        if !self.0.iter().any(|open| is_one_file(open, file)) {
            return work();
        }
        let on_thread = || {
            leave_descriptor_table().map_err(|_| "the agent's own process has it open")?;
            work()
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, on_thread)?;
            thread.join().map_err(|_| "reading it panicked")?
        })
    }
}

#[cfg(target_os = "linux")]
fn leave_descriptor_table() -> io::Result<()> {
    // SAFETY: this thread hands no descriptor to another, and gets none from one.
    if unsafe { libc::unshare(libc::CLONE_FILES) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(target_os = "linux"))]
fn leave_descriptor_table() -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(crate) fn is_database(path: &Path) -> Result<bool> {
    Ok(start_of(&mut open_file(path)?)?.starts_with(MAGIC))
}

fn connect(path: &Path, access: OpenFlags) -> rusqlite::Result<Connection> {
    let mut connection = Connection::open_with_flags(path, access | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // SQLite's own waiting sleeps so long that a busy writer always comes first.
    connection.busy_handler(Some(|tries: i32| {
        std::thread::sleep(PAUSE);
        PAUSE * tries.unsigned_abs() < COPY_PATIENCE / 2
    }))?;
    Ok(connection)
}

fn transfer(from: &Connection, to: &mut Connection, patience: Duration) -> rusqlite::Result<()> {
    let backup = Backup::new(from, to)?;
    let started = Instant::now();
    // All pages in one step, since a write between two steps would start it over.
    while backup.step(-1)? != StepResult::Done {
        if started.elapsed() > patience {
            let busy = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
            return Err(rusqlite::Error::SqliteFailure(busy, Some("another program keeps it locked".to_owned())));
        }
        std::thread::sleep(PAUSE);
    }
    Ok(())
}

/// Copies a database to `copy`, as one file. Gives its tables that have rows.
pub(crate) fn copy(database: &Path, copy: &Path) -> Result<Vec<String>> {
    remove_with_side_files(copy)?;
    if copy_under_lock(database, copy).is_err() {
        copy_while_still(database, copy)?;
    }
    Ok(tables_with_rows(copy).unwrap_or_default())
}

fn copy_under_lock(database: &Path, copy: &Path) -> Result<()> {
    // Closing it would drop the connection's lock, so it outlives the connection.
    let mut file = open_file(database)?;
    let has_log = start_of(&mut file)?.get(WAL_FLAG) == Some(&2);
    if has_log && !side_file(database, "-wal").exists() {
        return Err("no app has it open, and a connection would leave a log behind".into());
    }
    let source = connect(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    source.execute_batch("BEGIN; SELECT 1 FROM sqlite_schema LIMIT 1")?;
    if has_log {
        let mut target = Connection::open(copy)?;
        target.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        transfer(&source, &mut target, COPY_PATIENCE)?;
    } else {
        io::copy(&mut file, &mut File::create(copy)?)?;
    }
    Ok(())
}

/// For a database that is closed, that its app locks for good, or whose app was killed in the middle of a write.
fn copy_while_still(database: &Path, copy: &Path) -> Result<()> {
    const PARTS: [&str; 3] = ["", "-wal", "-journal"];
    let stamps = || PARTS.map(|ending| Stamp::at(&side_file(database, ending)));
    for _ in 0..3 {
        let before = stamps();
        // A further write within the clock's tick would leave the stamps as they are.
        if before.iter().flatten().any(|stamp| Stamp::now() - stamp.changed < Stamp::TICK) {
            std::thread::sleep(Duration::from_nanos(Stamp::TICK.unsigned_abs()));
        }
        remove_side_files(copy)?;
        let mut present = PARTS.iter().zip(before).filter(|(_, stamp)| stamp.is_some());
        let copied = present.try_for_each(|(ending, _)| -> Result<()> {
            io::copy(&mut open_file(&side_file(database, ending))?, &mut File::create(side_file(copy, ending))?)?;
            Ok(())
        });
        if stamps() == before {
            copied?;
            return make_one_file(copy);
        }
    }
    Err("its app keeps it locked, and keeps writing to it".into())
}

/// Has SQLite work a copy's log into it.
pub(crate) fn make_one_file(copy: &Path) -> Result<()> {
    if has_changes_beside(copy) {
        let connection = connect(copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        connection.execute_batch("PRAGMA synchronous = OFF; SELECT 1 FROM sqlite_schema LIMIT 1")?;
        connection.close().map_err(|(_, error)| error)?;
    }
    Ok(remove_side_files(copy)?)
}

fn tables_with_rows(copy: &Path) -> rusqlite::Result<Vec<String>> {
    let connection = connect(copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let listing = "SELECT name FROM sqlite_schema WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite%'";
    let mut names: Vec<String> =
        connection.prepare(listing)?.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    names.retain(|name| {
        let query = format!("SELECT 1 FROM \"{}\" LIMIT 1", name.replace('"', "\"\""));
        connection.prepare(&query).and_then(|mut query| query.exists([])).unwrap_or(false)
    });
    Ok(names)
}

/// Writes `copy` into the database in one transaction, so that a running app sees it. False if what is there is no
/// database that SQLite can open.
pub(crate) fn restore(copy: &Path, database: &Path) -> Result<bool> {
    if !is_database(database)? || !is_database(copy)? {
        return Ok(false);
    }
    let source = connect(copy, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let mut target = connect(database, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // An app may keep its journal open between writes, and Windows then lets no commit delete it.
    if cfg!(windows) && side_file(database, "-journal").exists() && !side_file(database, "-wal").exists() {
        _ = target.execute_batch("PRAGMA journal_mode = TRUNCATE");
    }
    match transfer(&source, &mut target, RESTORE_PATIENCE) {
        Ok(()) => Ok(true),
        Err(error) => match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Ok(false),
            _ => Err(error.into()),
        },
    }
}

/// For a database that has just been given the bytes of `copy`. An app's cache and log are of another version, and only
/// a transaction overrules them.
pub(crate) fn adopt(copy: &Path, database: &Path) -> Result<()> {
    // It is emptied and not removed, which Windows refuses while an app has it open.
    let journal = side_file(database, "-journal");
    if Stamp::at(&journal).is_some_and(|found| found.kind == FileKind::File) {
        File::create(journal)?;
    }
    if !restore(copy, database)? {
        remove_side_files(database)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::text_of;

    #[test]
    fn a_journal_is_known_between_two_transactions_too() {
        let scratch = tempfile::tempdir().unwrap();
        let journal = scratch.path().join("app-journal");
        let is_journal = || is_side_file(&text_of(&journal), &journal);
        assert!(!is_journal());
        fs::write(scratch.path().join("app"), MAGIC).unwrap();
        assert!(is_journal());
        fs::write(&journal, LOG_STARTS[1]).unwrap();
        assert!(is_journal());
        fs::write(&journal, "Dear diary").unwrap();
        assert!(!is_journal());
    }
}
