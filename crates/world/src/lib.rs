//! The project as it would be after a call's earlier steps, and what a step would touch or lose.

mod context;
pub mod disk;
pub mod freshness;
mod git;
pub mod placed;
pub mod preview;
pub mod survey;
pub mod touches;
pub mod writes;

pub use context::{Context, Session};
