//! The three readers. One that is never closed gives its descriptor back when it is garbage collected.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use napi::bindgen_prelude::{PromiseRaw, ToNapiValue};
use napi::{Env, Result};
use napi_derive::napi;
use steering_env::fs::{BinaryReader, DirReader, LineReader, LineScan};
use steering_env::{Code, Error};

use super::bridge::{EnvBridge, Port};
use super::values::{Bytes, EnvCancel, EnvEntries, flag, pack_info};

/// Calls in flight share the reader, so closing never pulls a descriptor from under one.
struct Handle<R> {
    port: Port,
    reader: RefCell<Option<Arc<R>>>,
}

impl<R: Send + Sync + 'static> Handle<R> {
    fn new(port: Port, reader: R) -> Self {
        Self { port, reader: RefCell::new(Some(Arc::new(reader))) }
    }

    fn run<'e, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'e Env,
        work: impl FnOnce(&R) -> steering_env::Result<T> + Send + 'static,
    ) -> Result<PromiseRaw<'e, T>> {
        let reader = self.reader.borrow().clone();
        self.port
            .blocking(env, move || work(&*reader.ok_or_else(|| Error::new(Code::Invalid, "The reader is closed"))?))
    }
}

#[napi]
pub struct EnvBinaryReader(Handle<BinaryReader>);

#[napi]
pub struct EnvLineReader(Handle<LineReader>);

#[napi]
pub struct EnvDirReader(Handle<DirReader>);

#[napi(object, object_from_js = false)]
pub struct EnvLineScan {
    pub newlines: f64,
    pub start: f64,
    pub end: f64,
    pub first_line_end: f64,
    pub last_line_start: f64,
    pub selected_bytes: f64,
    pub first_line_bytes: f64,
}

impl From<LineScan> for EnvLineScan {
    fn from(scan: LineScan) -> Self {
        Self {
            newlines: scan.newlines as f64,
            start: scan.start as f64,
            end: scan.end as f64,
            first_line_end: scan.first_line_end as f64,
            last_line_start: scan.last_line_start as f64,
            selected_bytes: scan.selected_bytes as f64,
            first_line_bytes: scan.first_line_bytes as f64,
        }
    }
}

#[napi]
impl EnvBridge {
    #[napi(catch_unwind)]
    pub fn open_binary<'e>(
        &self,
        env: &'e Env,
        path: String,
        no_follow: bool,
    ) -> Result<PromiseRaw<'e, EnvBinaryReader>> {
        let port = self.port.clone();
        let open = move || Ok(EnvBinaryReader(Handle::new(port, BinaryReader::open(Path::new(&path), no_follow)?)));
        self.port.blocking(env, open)
    }

    #[napi(catch_unwind)]
    pub fn open_lines<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, EnvLineReader>> {
        let port = self.port.clone();
        self.port.blocking(env, move || Ok(EnvLineReader(Handle::new(port, LineReader::open(Path::new(&path))?))))
    }

    #[napi(catch_unwind)]
    pub fn open_dir<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, EnvDirReader>> {
        let port = self.port.clone();
        self.port.blocking(env, move || Ok(EnvDirReader(Handle::new(port, DirReader::open(Path::new(&path))?))))
    }
}

#[napi]
impl EnvBinaryReader {
    #[napi(catch_unwind, ts_return_type = "Promise<[kind: number, size: number, mtimeMs: number]>")]
    pub fn info<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, [f64; 3]>> {
        self.0.run(env, |reader| reader.info().map(|info| pack_info(&info)))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Uint8Array>")]
    pub fn read<'e>(&self, env: &'e Env, offset: f64, length: f64) -> Result<PromiseRaw<'e, Bytes>> {
        self.0.run(env, move |reader| reader.read(offset, length).map(Bytes))
    }

    #[napi(catch_unwind)]
    pub fn scan_lines<'e>(
        &self,
        env: &'e Env,
        start_line: f64,
        end_line: Option<f64>,
        cancel: Option<&EnvCancel>,
    ) -> Result<PromiseRaw<'e, EnvLineScan>> {
        let cancel = flag(cancel);
        self.0.run(env, move |reader| reader.scan_lines(start_line, end_line, &cancel).map(EnvLineScan::from))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.reader.take();
    }
}

#[napi]
impl EnvLineReader {
    /// One or more lines, with their newlines; empty at the end of the file.
    #[napi(catch_unwind)]
    pub fn next_lines<'e>(&self, env: &'e Env, cancel: Option<&EnvCancel>) -> Result<PromiseRaw<'e, String>> {
        let cancel = flag(cancel);
        self.0.run(env, move |reader| reader.next_lines(&cancel))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.reader.take();
    }
}

#[napi]
impl EnvDirReader {
    #[napi(catch_unwind)]
    pub fn next<'e>(&self, env: &'e Env, max_entries: f64) -> Result<PromiseRaw<'e, EnvEntries>> {
        self.0.run(env, move |reader| reader.next(max_entries).map(|page| EnvEntries::pack(&page.entries, page.done)))
    }

    #[napi(catch_unwind)]
    pub fn close(&self) {
        self.0.reader.take();
    }
}
