//! Files, watching and processes, as pi-durable's `ExecutionEnv` defines them.
//!
//! Paths arrive absolute, and whatever depends on environment variables arrives as an argument: in a worker, and
//! under Bun, the process's own environment is not the one that JavaScript sees.

mod errno;
mod error;
pub mod exec;
pub mod fs;
pub mod listing;
pub mod runtime;
mod text;
pub mod watch;

pub use error::{Cause, Code, Error, Result};
