//! Commands.

use napi::bindgen_prelude::{Either, PromiseRaw};
use napi::{Env, Result};
use napi_derive::napi;
use steering_env::exec::{Batch, Command, Delivery, Program, Request, ShellSearch, SpillOptions, Stream, Window};

use super::bridge::{EnvBridge, Hold, Port};
use super::values::{Bytes, EnvFault};

#[napi(object, object_to_js = false)]
pub struct EnvExecRequest {
    pub command: Either<String, Vec<String>>,
    pub cwd: String,
    /// `NAME=value`
    pub variables: Vec<String>,
    pub shell_path: Option<String>,
    pub host_path: String,
    pub program_files: Vec<String>,
    pub timeout: Option<f64>,
    #[napi(ts_type = "'text' | 'bytes'")]
    pub output: Option<String>,
    pub window: Option<EnvWindow>,
    pub spill: Option<EnvSpill>,
}

#[napi(object, object_to_js = false)]
pub struct EnvWindow {
    pub max_bytes: f64,
    pub max_lines: f64,
    pub min_interval_ms: f64,
    pub bytes_per_second: f64,
}

#[napi(object, object_to_js = false)]
pub struct EnvSpill {
    pub after_bytes: f64,
    pub after_lines: f64,
    pub temp_dir: String,
}

#[napi(object, object_from_js = false)]
pub struct EnvSkipped {
    pub bytes: f64,
    pub newlines: f64,
    pub ends_with_newline: bool,
}

#[napi(object, object_from_js = false)]
pub struct EnvChunk {
    pub stderr: bool,
    #[napi(ts_type = "Uint8Array")]
    pub bytes: Bytes,
    pub skipped: Option<EnvSkipped>,
}

/// The last batch has an exit code or a fault.
#[napi(object, object_from_js = false)]
pub struct EnvBatch {
    pub chunks: Vec<EnvChunk>,
    pub exit_code: Option<i32>,
    pub fault: Option<EnvFault>,
    pub spill_path: Option<String>,
}

impl From<EnvExecRequest> for Request {
    fn from(request: EnvExecRequest) -> Self {
        let EnvExecRequest { shell_path, host_path: path, program_files, .. } = request;
        let window = request.window.map(|EnvWindow { max_bytes, max_lines, min_interval_ms, bytes_per_second }| {
            Window { max_bytes, max_lines, min_interval_ms, bytes_per_second }
        });
        Self {
            program: match request.command {
                Either::A(script) => Program::Script(script, ShellSearch { shell_path, path, program_files }),
                Either::B(argv) => Program::Argv(argv),
            },
            cwd: request.cwd.into(),
            env: request.variables,
            timeout_seconds: request.timeout,
            delivery: match request.output.as_deref() {
                Some("bytes") => Delivery::Bytes,
                Some(_) => Delivery::Text(window),
                None => Delivery::Nothing,
            },
            spill: request.spill.map(|EnvSpill { after_bytes, after_lines, temp_dir }| SpillOptions {
                after_bytes,
                after_lines,
                temp_dir,
            }),
        }
    }
}

impl From<Batch> for EnvBatch {
    fn from(Batch { chunks, outcome }: Batch) -> Self {
        let chunks = chunks.into_iter().map(|chunk| EnvChunk {
            stderr: chunk.stream == Stream::Stderr,
            bytes: Bytes(chunk.bytes),
            skipped: chunk.skipped.map(|skipped| EnvSkipped {
                bytes: skipped.bytes as f64,
                newlines: skipped.newlines as f64,
                ends_with_newline: skipped.ends_with_newline,
            }),
        });
        let (exit, spill_path) = outcome.map_or((None, None), |outcome| (Some(outcome.exit), outcome.spill_path));
        let (exit_code, fault) = exit.transpose().map_or_else(|error| (None, Some(error.into())), |code| (code, None));
        Self { chunks: chunks.collect(), exit_code, fault, spill_path }
    }
}

#[napi]
pub struct EnvCommand {
    port: Port,
    command: Command,
}

#[napi]
impl EnvBridge {
    #[napi(catch_unwind)]
    pub fn exec(&self, request: EnvExecRequest) -> EnvCommand {
        EnvCommand { port: self.port.clone(), command: Command::start(request.into()) }
    }
}

#[napi]
impl EnvCommand {
    #[napi(catch_unwind)]
    pub fn next<'e>(&self, env: &'e Env) -> Result<PromiseRaw<'e, EnvBatch>> {
        let command = self.command.clone();
        self.port.spawn(env, Hold::Process, async move { command.next().await.into() })
    }

    /// Has the command killed soon.
    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.command.cancel();
    }

    /// Kills it before returning.
    #[napi(catch_unwind)]
    pub fn kill(&self) {
        self.command.kill();
    }
}

impl Drop for EnvCommand {
    /// A terminated worker runs no exit handler, but its objects are finalized.
    fn drop(&mut self) {
        self.command.kill();
    }
}
