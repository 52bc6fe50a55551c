//! Values that several calls share. Lists cross packed, because objects are cheaper to build in JavaScript.

use napi::bindgen_prelude::{Buffer, BufferSlice, ToNapiValue};
use napi::{Env, JsValue, sys};
use napi_derive::napi;
use steering_env::Error;
use steering_env::fs::{Entry, Info};
use steering_env::runtime::Cancel;

/// What the environment's promises are rejected with.
#[napi(object, object_from_js = false)]
pub struct EnvFault {
    pub code: &'static str,
    pub message: String,
    pub path: Option<String>,
    pub errno_name: Option<&'static str>,
    pub syscall: Option<&'static str>,
}

impl From<Error> for EnvFault {
    fn from(Error { code, message, path, cause }: Error) -> Self {
        let (errno_name, syscall) = (cause.map(|cause| cause.name), cause.and_then(|cause| cause.syscall));
        Self { code: code.as_str(), message, path, errno_name, syscall }
    }
}

/// Lets a long call be given up.
#[napi]
#[derive(Default)]
pub struct EnvCancel(Cancel);

#[napi]
impl EnvCancel {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn cancel(&self) {
        self.0.cancel();
    }
}

pub fn flag(cancel: Option<&EnvCancel>) -> Cancel {
    cancel.map(|cancel| cancel.0.clone()).unwrap_or_default()
}

/// Becomes a `Buffer`.
pub struct Bytes(pub Vec<u8>);

impl ToNapiValue for Bytes {
    unsafe fn to_napi_value(env: sys::napi_env, Self(bytes): Self) -> napi::Result<sys::napi_value> {
        /// Below this, a copy costs less than the finalizer of a borrowed allocation.
        const MAX_COPIED: usize = 256 << 10;
        if bytes.len() <= MAX_COPIED {
            return Ok(BufferSlice::copy_from(&Env::from_raw(env), bytes)?.raw());
        }
        // SAFETY: the caller vouches for `env`.
        unsafe { Buffer::to_napi_value(env, bytes.into()) }
    }
}

/// The kind (0 file, 1 directory, 2 link), the size and the time of the last change.
pub fn pack_info(info: &Info) -> [f64; 3] {
    [f64::from(info.kind as u8), info.size as f64, info.mtime_ms]
}

#[napi(object, object_from_js = false)]
pub struct EnvEntries {
    /// Each name, followed by a slash.
    pub names: String,
    /// Kind, size and time of each entry, as little-endian doubles.
    #[napi(ts_type = "Uint8Array")]
    pub numbers: Bytes,
    pub done: bool,
}

impl EnvEntries {
    pub(super) fn pack(entries: &[Entry], done: bool) -> Self {
        let names = entries.iter().flat_map(|entry| [&entry.name, "/"]).collect();
        let numbers = entries.iter().flat_map(|entry| pack_info(&entry.info)).flat_map(f64::to_le_bytes).collect();
        Self { names, numbers: Bytes(numbers), done }
    }
}
