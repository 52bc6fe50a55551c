//! The outcome of a test on something that may be in several states.

use crate::notes::Note;

/// How a test came out over all that is possible, with the reason for each outcome where that is not obvious.
#[derive(Default)]
pub(crate) struct Tested(Vec<(Option<bool>, Option<Note>)>);

impl Tested {
    pub fn unknown(why: Note) -> Self {
        Self(vec![(None, Some(why))])
    }

    /// `None` is unknown.
    pub fn add(&mut self, holds: Option<bool>, why: Option<Note>) {
        self.0.push((holds, why));
    }

    /// The outcome that comes nearest to firing a rule which `fires_on` that value. With no outcome, it is false.
    pub fn worst(self, fires_on: bool) -> (Option<bool>, Option<Note>) {
        let rank = |holds: Option<bool>| (holds != Some(fires_on), holds.is_some());
        let worst = self.0.into_iter().min_by_key(|(holds, why)| (rank(*holds), why.is_some()));
        worst.unwrap_or((Some(false), None))
    }
}
