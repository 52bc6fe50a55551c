//! The bounds that keep a walk's time, memory and stack small, and the budget that enforces them.

use std::cell::Cell;
use std::fmt;

pub(crate) const MAX_BYTES: usize = 16 << 20;
pub(crate) const MAX_DEPTH: usize = 100;
/// Words from the braces of one word.
pub(crate) const MAX_EXPANSION: usize = 16_384;
/// A unit is about one word, or [`BYTES_PER_UNIT`] of text.
const MAX_WORK: usize = 2_000_000;
pub(crate) const BYTES_PER_UNIT: usize = 48;
/// Past this much work, loops are summarised instead of unrolled.
const UNROLL_WORK: usize = 200_000;

/// Past one of these a script is opaque, and the call is still judged.
pub const MAX_SCRIPT_BYTES: usize = 1 << 20;
pub(crate) const MAX_SCRIPT_DEPTH: usize = 16;
/// For all the scripts of a call.
pub(crate) const MAX_SCRIPT_FILES: usize = 256;
pub(crate) const MAX_SCRIPT_TEXT: usize = 8 << 20;
/// For one script with all that it runs. The scripts of a call together get [`MAX_WORK`].
const MAX_SCRIPT_WORK: usize = 1_000_000;

/// Why a script was refused instead of walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Size,
    Nesting,
    Expansion,
    Work,
    Nul,
    /// conch-parser panicked, or its thread could not start.
    Dash,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size => write!(f, "it is past the size limit of {} MiB", MAX_BYTES >> 20),
            Self::Nesting => write!(f, "it is past the nesting limit of {MAX_DEPTH} levels"),
            Self::Expansion => write!(f, "it is past the expansion limit of {MAX_EXPANSION} words from braces"),
            Self::Work => write!(f, "it is past the work limit of {MAX_WORK} steps"),
            Self::Nul => write!(f, "it holds a NUL byte, which shells read in different ways"),
            Self::Dash => write!(f, "its `sh` script could not be read as dash would read it"),
        }
    }
}

impl std::error::Error for Limit {}

/// Once a limit is hit every later request fails too, so callers unwind without threading a `Result`.
#[derive(Default)]
pub(crate) struct Budget {
    spent: Cell<usize>,
    /// The part of [`MAX_WORK`] that the script at hand may not use.
    withheld: Cell<usize>,
    spent_on_scripts: Cell<usize>,
    depth: Cell<usize>,
    refusal: Cell<Option<Limit>>,
}

impl Budget {
    pub fn spend(&self, units: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(units));
        if self.spent.get() > MAX_WORK - self.withheld.get() {
            self.refuse(Limit::Work);
        }
        self.refusal.get().is_none()
    }

    pub fn spend_bytes(&self, bytes: usize) -> bool {
        self.spend(bytes / BYTES_PER_UNIT)
    }

    /// Goes one level down. Call [`Self::ascend`] afterwards if this returned true.
    pub fn descend(&self) -> bool {
        if self.depth.get() >= MAX_DEPTH {
            self.refuse(Limit::Nesting);
        }
        let allowed = self.spend(1);
        self.depth.set(self.depth.get() + usize::from(allowed));
        allowed
    }

    pub fn ascend(&self) {
        self.depth.set(self.depth.get() - 1);
    }

    pub fn refuse(&self, limit: Limit) {
        self.refusal.set(self.refusal.get().or(Some(limit)));
    }

    pub fn refusal(&self) -> Option<Limit> {
        self.refusal.get()
    }

    /// Does the work of a script, whose refusal is not the call's. The outermost script starts a count of its own.
    pub fn apart<T: Default>(&self, is_outermost: bool, work: impl FnOnce() -> T) -> Result<T, Limit> {
        if self.refusal().is_some() {
            return Ok(T::default());
        }
        let outer = is_outermost.then(|| {
            self.withheld.set(self.spent_on_scripts.get().clamp(MAX_WORK - MAX_SCRIPT_WORK, MAX_WORK));
            self.spent.replace(0)
        });
        let result = work();
        if let Some(outer) = outer {
            self.withheld.set(0);
            self.spent_on_scripts.set(self.spent_on_scripts.get() + self.spent.replace(outer).min(MAX_SCRIPT_WORK));
        }
        self.refusal.take().map_or(Ok(result), Err)
    }

    pub fn can_unroll(&self) -> bool {
        self.spent.get() < UNROLL_WORK
    }
}
