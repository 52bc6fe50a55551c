//! Repositories, read through gix. Nothing here takes a lock or writes a file.
//!
//! No program is started either, but for `git` itself where the refs are in a [reftable], which gix cannot read.

mod branches;
mod error;
mod files;
mod head;
mod history;
mod location;
mod program;
mod refs;
mod reftable;
mod repository;
#[cfg(any(test, feature = "scratch"))]
pub mod scratch;
#[cfg(test)]
mod tests;
mod trees;

pub use branches::{exists, is_branch_name, is_occupied};
pub use error::{Error, Result};
pub use gix::ObjectId;
pub use head::Head;
pub use location::{Location, Overrides, in_main_work_tree};
pub use refs::{LogEntry, Ref, RefFormat, Stash};
pub use repository::Repository;
pub use trees::TreeFile;
