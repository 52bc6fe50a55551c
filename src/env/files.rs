//! The file calls that keep nothing open.

use std::path::{Path, PathBuf};

use napi::bindgen_prelude::{Either, PromiseRaw};
use napi::{Env, Result};
use napi_derive::napi;
use steering_env::fs;
use steering_env::listing::{self, GitEnvironment};

use super::bridge::EnvBridge;
use super::values::{Bytes, EnvCancel, EnvEntries, flag, pack_info};

#[napi(object, object_to_js = false)]
pub struct EnvListOptions {
    pub hidden: bool,
    pub git: Option<EnvGitVariables>,
    pub exclude: Vec<String>,
    pub max_entries: Option<f64>,
    pub max_bytes: Option<f64>,
    pub timeout_ms: Option<f64>,
}

#[napi(object, object_to_js = false)]
pub struct EnvGitVariables {
    pub home: String,
    pub xdg_config_home: Option<String>,
    pub global_config: Option<String>,
    pub system_config: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct EnvListing {
    /// Each path, followed by a NUL.
    pub paths: String,
    #[napi(ts_type = "Uint8Array")]
    pub kinds: Bytes,
    pub truncated: bool,
}

impl From<EnvListOptions> for listing::Options {
    fn from(EnvListOptions { hidden, git, exclude, max_entries, max_bytes, timeout_ms }: EnvListOptions) -> Self {
        let git = git.map(|git| GitEnvironment {
            home: git.home.into(),
            xdg_config_home: git.xdg_config_home.map(PathBuf::from),
            global_config: git.global_config.map(PathBuf::from),
            system_config: git.system_config.map(PathBuf::from),
        });
        Self { hidden, git, exclude, max_entries, max_bytes, timeout_ms }
    }
}

#[napi]
impl EnvBridge {
    #[napi(catch_unwind)]
    pub fn read_text<'e>(
        &self,
        env: &'e Env,
        path: String,
        cancel: Option<&EnvCancel>,
    ) -> Result<PromiseRaw<'e, String>> {
        let cancel = flag(cancel);
        self.port.blocking(env, move || fs::read_text(Path::new(&path), &cancel))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Uint8Array>")]
    pub fn read_bytes<'e>(
        &self,
        env: &'e Env,
        path: String,
        cancel: Option<&EnvCancel>,
    ) -> Result<PromiseRaw<'e, Bytes>> {
        let cancel = flag(cancel);
        self.port.blocking(env, move || fs::read_bytes(Path::new(&path), &cancel).map(Bytes))
    }

    #[napi(catch_unwind)]
    pub fn write<'e>(
        &self,
        env: &'e Env,
        path: String,
        content: Either<String, &[u8]>,
        append: bool,
    ) -> Result<PromiseRaw<'e, ()>> {
        // Copied, because JavaScript may change or detach the array while another thread writes it.
        let bytes = match content {
            Either::A(text) => text.into_bytes(),
            Either::B(bytes) => bytes.to_vec(),
        };
        let write = if append { fs::append } else { fs::write };
        self.port.blocking(env, move || write(Path::new(&path), &bytes))
    }

    #[napi(catch_unwind)]
    pub fn truncate<'e>(&self, env: &'e Env, path: String, size: f64) -> Result<PromiseRaw<'e, ()>> {
        self.port.blocking(env, move || fs::truncate(Path::new(&path), size))
    }

    #[napi(catch_unwind)]
    pub fn flush<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, ()>> {
        self.port.blocking(env, move || fs::flush(Path::new(&path)))
    }

    #[napi(catch_unwind)]
    pub fn rename<'e>(&self, env: &'e Env, from: String, to: String) -> Result<PromiseRaw<'e, ()>> {
        self.port.blocking(env, move || fs::rename(Path::new(&from), Path::new(&to)))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<[kind: number, size: number, mtimeMs: number]>")]
    pub fn info<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, [f64; 3]>> {
        self.port.blocking(env, move || fs::info(Path::new(&path)).map(|info| pack_info(&info)))
    }

    #[napi(catch_unwind, ts_return_type = "[kind: number, size: number, mtimeMs: number] | null")]
    pub fn cached_info(&self, path: String) -> Option<[f64; 3]> {
        fs::cached_info(Path::new(&path)).map(|info| pack_info(&info))
    }

    #[napi(catch_unwind)]
    pub fn exists<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, bool>> {
        self.port.blocking(env, move || fs::exists(Path::new(&path)))
    }

    #[napi(catch_unwind)]
    pub fn canonical_path<'e>(&self, env: &'e Env, path: String) -> Result<PromiseRaw<'e, String>> {
        self.port.blocking(env, move || fs::canonical_path(Path::new(&path)))
    }

    #[napi(catch_unwind)]
    pub fn list_dir<'e>(
        &self,
        env: &'e Env,
        path: String,
        cancel: Option<&EnvCancel>,
    ) -> Result<PromiseRaw<'e, EnvEntries>> {
        let cancel = flag(cancel);
        self.port.blocking(env, move || Ok(EnvEntries::pack(&fs::list_dir(Path::new(&path), &cancel)?, true)))
    }

    #[napi(catch_unwind)]
    pub fn list_files<'e>(
        &self,
        env: &'e Env,
        path: String,
        options: EnvListOptions,
        cancel: Option<&EnvCancel>,
    ) -> Result<PromiseRaw<'e, EnvListing>> {
        let cancel = flag(cancel);
        self.port.blocking(env, move || {
            let (mut paths, mut kinds) = (String::new(), Vec::new());
            let truncated = listing::list_files(Path::new(&path), &options.into(), &cancel, |path, kind| {
                paths.extend([path, "\0"]);
                kinds.push(kind as u8);
            })?;
            Ok(EnvListing { paths, kinds: Bytes(kinds), truncated })
        })
    }

    #[napi(catch_unwind)]
    pub fn create_dir<'e>(&self, env: &'e Env, path: String, recursive: bool) -> Result<PromiseRaw<'e, ()>> {
        self.port.blocking(env, move || fs::create_dir(Path::new(&path), recursive))
    }

    #[napi(catch_unwind)]
    pub fn remove<'e>(&self, env: &'e Env, path: String, recursive: bool, force: bool) -> Result<PromiseRaw<'e, ()>> {
        self.port.blocking(env, move || fs::remove(Path::new(&path), recursive, force))
    }

    #[napi(catch_unwind)]
    pub fn create_temp_dir<'e>(&self, env: &'e Env, parent: String, prefix: String) -> Result<PromiseRaw<'e, String>> {
        self.port.blocking(env, move || fs::create_temp_dir(&parent, &prefix))
    }

    #[napi(catch_unwind)]
    pub fn create_temp_file<'e>(
        &self,
        env: &'e Env,
        parent: String,
        prefix: String,
        suffix: String,
    ) -> Result<PromiseRaw<'e, String>> {
        self.port.blocking(env, move || Ok(fs::create_temp_file(&parent, &prefix, &suffix)?.0))
    }
}
