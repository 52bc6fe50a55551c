//! The paths through a script, as a graph of what ran and how it ended.
//!
//! A step refers only to earlier steps, so one pass in order answers both "what must have succeeded by here" and "what
//! may have run by here". Unlike a set of commands, the graph also knows that one of two test commands has passed.

use std::ops::Range;

pub type StepId = u32;

#[derive(Clone, Debug)]
pub enum Step {
    Start,
    Ran {
        after: StepId,
        command: u32,
        succeeded: bool,
    },
    /// Either path.
    Join(StepId, StepId),
    /// Both paths, as the members of a pipeline take under `pipefail`. The first is the older.
    Both(StepId, StepId),
    /// An earlier round of a loop may have run these commands.
    Repeated {
        after: StepId,
        commands: Range<u32>,
    },
    /// These commands may run at any time from here on.
    Detached {
        after: StepId,
        commands: Range<u32>,
    },
    /// Background jobs have ended.
    Waited {
        after: StepId,
    },
}
