//! One pass over a walk's steps, which finds what must have succeeded and what may have run by each of them.

use std::ops::Range;
use steering_shell::{Step, StepId, Walk};

/// Something that held before the call began.
pub(crate) const BEFORE: i64 = -1;

#[derive(Clone, Copy, Default)]
pub(crate) struct Mark {
    /// On every path here a proving command has run, and no spoiling one since. This is the earliest such command.
    pub proof: Option<i64>,
    /// The last spoiling command that may have run on some path here.
    pub spoiler: Option<u32>,
    spoiled_at: StepId,
    /// A spoiling command may still be running.
    pub detached: bool,
}

impl Mark {
    fn spoiled(self, step: usize, command: Option<u32>) -> Self {
        match command {
            Some(_) => Self { proof: None, spoiler: self.spoiler.max(command), spoiled_at: step as StepId, ..self },
            None => self,
        }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            proof: self.proof.min(other.proof),
            spoiler: self.spoiler.max(other.spoiler),
            spoiled_at: self.spoiled_at.max(other.spoiled_at),
            detached: self.detached || other.detached,
        }
    }
}

/// `proves` and `spoils` are asked about a command's index and whether it succeeded.
pub(crate) fn marks(
    walk: &Walk,
    start: Option<i64>,
    proves: impl Fn(usize, bool) -> bool,
    spoils: impl Fn(usize, bool) -> bool,
) -> Vec<Mark> {
    let spoilers: Vec<_> =
        (0..walk.commands.len()).filter(|at| spoils(*at, true) || spoils(*at, false)).map(|at| at as u32).collect();
    let last_in = |range: &Range<u32>| {
        spoilers[..spoilers.partition_point(|at| *at < range.end)].last().copied().filter(|at| *at >= range.start)
    };
    let mut marks: Vec<Mark> = Vec::with_capacity(walk.steps.len());
    for (at, step) in walk.steps.iter().enumerate() {
        let mark = |step: &StepId| marks[*step as usize];
        marks.push(match step {
            Step::Start => Mark { proof: start, ..Mark::default() },
            Step::Ran { after, command, succeeded } => match mark(after) {
                before if spoils(*command as usize, *succeeded) => before.spoiled(at, Some(*command)),
                before if proves(*command as usize, *succeeded) && !before.detached => {
                    Mark { proof: Some(i64::from(*command)), ..before }
                }
                before => before,
            },
            Step::Join(a, b) => mark(a).join(mark(b)),
            Step::Both(first, second) => {
                let kept = mark(first).proof.filter(|_| mark(second).spoiled_at <= *first);
                Mark { proof: kept.max(mark(second).proof), ..mark(second) }
            }
            Step::Repeated { after, commands } => mark(after).spoiled(at, last_in(commands)),
            Step::Detached { after, commands } => {
                let spoiler = last_in(commands);
                Mark { detached: mark(after).detached || spoiler.is_some(), ..mark(after).spoiled(at, spoiler) }
            }
            Step::Waited { after } => Mark { detached: false, ..mark(after) },
        });
    }
    marks
}
