//! The disk and git as they are.

pub mod checkpoints;
pub mod git;
pub mod kube;
pub mod precious;
pub mod view;
