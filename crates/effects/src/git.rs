//! What a git command selects in a repository.

use crate::command::Invocation;
use steering_programs::EffectSpec;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GitTarget {}

impl GitTarget {
    /// `None` if it cannot be told.
    pub(crate) fn new(_spec: &EffectSpec, _invocation: &Invocation) -> Option<Self> {
        None
    }

    pub(crate) fn describe(&self) -> String {
        match *self {}
    }
}
