//! What happened in a project, who did it, and how to take it back.
//!
//! A *snapshot* brings the store's picture of a project up to date. What differs from the picture before it is put down
//! to an *entry*: a call, an undo, a rewind, or the time between calls. All else is read from those. Nothing is kept only in
//! memory, since a call's start and end may be different processes. docs/store.md has the format.

mod error;
mod forget;
mod limits;
mod merge;
mod migration;
mod paths;
mod retention;
mod review;
mod rewind;
mod session;
mod snapshot;
mod spellings;
mod sqlite;
mod store;
mod timeline;
mod undo;
mod version;

pub use error::{Error, Result};
pub use forget::{Forget, Forgotten, Usage};
pub use limits::Limits;
pub use review::{Review, ReviewRequest, SessionSummary, StoppedCall};
pub use rewind::{Rewind, RewindRequest};
pub use session::{Begun, Call, Ending, Neighbours, Note, Noted, OwnWork, Pass, Session, Turn, Unkept};
pub use snapshot::{Harm, Label, Target};
pub use store::{Irreversible, Kinship, Stop};
pub use timeline::Timeline;
pub use undo::{Action, Step, Subject, Summary, Undo, UndoRequest};
