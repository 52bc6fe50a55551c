//! The guard's bindings. [`public`] is what `pi-steering-native/native` exports; the rest serves our own runtime.

mod call;
pub mod checkpoints;
pub mod deadline;
mod effects;
pub mod engine;
mod evaluation;
mod fields;
pub mod freshness;
pub mod git;
mod host;
mod input;
mod json;
mod offsets;
pub mod packs;
pub mod project;
mod public;
pub mod secrets;
mod seen;
pub mod shape;
mod survey;
mod trackers;
mod words;
