//! The disk and git as they are.

pub mod checkpoints;
pub mod disk;
pub mod git;
pub mod glob;
pub mod kinds;
pub mod kube;
pub mod preview;
pub mod scripts;
pub mod secrets;
pub mod survey;
pub mod touches;
pub mod view;
