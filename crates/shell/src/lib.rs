//! Bash text in, the commands it may run out. No I/O.
//!
//! [`syntax`] parses, and [`walk`] interprets the tree over sets of possible values.

mod limits;
pub mod syntax;
mod walk;

pub use bumpalo::Bump as Arena;
pub use limits::Limit;
pub use walk::{
    Arg, Command, Holes, ListSource, Listed, Listing, ListingId, Listings, Output, Redirection, Source, SourceId, Span,
    Step, StepId, Tracked, Trackers, Update, Variable, Walk, WalkOptions, offset_in, resolve_path, walk,
};

/// A command's arguments, read by its program's spec.
pub type Arguments<'p, 'a> = steering_programs::Arguments<'p, 'a, Arg<'a>>;
