//! Sessions and undo against real git and SQLite, in scratch folders.

mod databases;
mod limits;
mod migration;
mod names;
mod notices;
mod ownership;
mod repositories;
mod rewind;
mod scene;
mod undo;
#[cfg(windows)]
mod windows;
