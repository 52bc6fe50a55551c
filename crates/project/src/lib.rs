//! The project as it is: its files, their kinds, its repositories, and what differs from `HEAD`. It only reads.

pub mod git;
pub mod glob;
pub mod kinds;
pub mod kube;
pub mod names;
pub mod platform;
pub mod scripts;
pub mod secrets;
pub mod view;
