//! A session's file, and its call's record. Parsing them would be most of a call's cost where many files are unsaved,
//! so a process that lasts keeps what it wrote last.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Mutex;

use steering_env::runtime::lock;

use super::ledger::SessionFile;
use super::record::{Record, VERSION};
use super::store::{open_locked, read_record, rewrite};

#[derive(Default)]
pub(super) struct Memo {
    session: Mutex<Option<(Vec<u8>, SessionFile)>>,
    record: Mutex<Option<Record>>,
}

impl Memo {
    /// The session's file stays locked until the handle is dropped.
    pub fn open(&self, path: &Path) -> io::Result<(File, SessionFile)> {
        let (file, bytes) = open_locked(path)?;
        let kept = lock(&self.session).take().filter(|(written, _)| *written == bytes).map(|(_, session)| session);
        let session = kept.or_else(|| serde_json::from_slice(&bytes).ok()).filter(|it| it.version == VERSION);
        Ok((file, session.unwrap_or_else(|| SessionFile { version: VERSION, ..SessionFile::default() })))
    }

    pub fn write(&self, file: File, session: SessionFile) -> io::Result<()> {
        let bytes = serde_json::to_vec(&session)?;
        rewrite(&file, &bytes)?;
        *lock(&self.session) = Some((bytes, session));
        Ok(())
    }

    pub fn keep(&self, record: Record) {
        *lock(&self.record) = Some(record);
    }

    /// The unfinished record `id`, unless its file has been pruned.
    pub fn record(&self, file: &Path, id: u64) -> io::Result<Record> {
        lock(&self.record).take_if(|record| record.id == id && file.exists()).map_or_else(|| read_record(file), Ok)
    }
}
