//! Bash text in, the commands it may run out. No I/O.
//!
//! [`syntax`] parses, [`walk`] interprets the tree over sets of possible values, and [`Programs`] is the table that
//! says what programs make of their arguments.

mod limits;
mod programs;
pub mod syntax;
mod walk;

pub use bumpalo::Bump as Arena;
pub use limits::Limit;
pub use programs::{
    Arguments, Descriptor, Entry, FileUse, Filter, Found, FoundKey, Kind, Programs, Reach, Selection, without_extension,
};
pub use walk::{
    Arg, Command, Holes, Origins, Redirection, Setting, Step, StepId, Tracked, Trackers, Update, Walk, offset_in,
    resolve_path, walk,
};
