//! Bash text in, the commands it may run out. No I/O: scripts are read through [`Files`].
//!
//! [`syntax`] parses, and [`walk`] interprets the tree over sets of possible values.

mod limits;
mod paths;
pub mod syntax;
mod walk;

pub use bumpalo::Bump as Arena;
pub use limits::{Limit, MAX_SCRIPT_BYTES};
pub use paths::{PathStyle, resolve_path, respell_folder};
pub use walk::{
    Arg, Command, Dialect, FileAt, Files, History, Holes, ListSource, Listed, Listing, ListingId, Listings, Mount,
    Output, Redirection, Source, SourceId, Span, Standing, Step, StepId, StreamId, Tracked, Trackers, Trail, Unread,
    Update, Variable, Walk, WalkOptions, holes_in, offset_in, walk, walk_in,
};

/// A command's arguments, read by its program's spec.
pub type Arguments<'p, 'a> = steering_programs::Arguments<'p, 'a, Arg<'a>>;
