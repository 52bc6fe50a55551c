//! Other languages, read for the commands they start and the files they touch. No I/O.
//!
//! Each reader gives a [`Plan`], and asks its [`Surroundings`] for other files and for variables. Nothing is executed.

pub mod code;
mod document;
mod ecmascript;
pub mod just;
pub mod make;
mod meter;
pub mod migrations;
pub mod packages;
mod paths;
mod plan;
pub mod resources;
mod stack;
pub mod tasks;
pub mod windows;
mod words;

pub use plan::{Action, File, FileId, Invocation, Location, Operation, Path, Plan, PlanStep, Surroundings, UNKNOWN};
pub use words::words_of;
