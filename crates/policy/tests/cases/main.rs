//! The engine without Node: the labelled cases, and file rules on a real disk.

mod disk;
mod labelled;
mod session;
