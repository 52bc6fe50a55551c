//! A config's `packs`, and what that makes of one pack.

use crate::packs::Pack;
use crate::rule::Action;
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Packs {
    /// `all` or `none`.
    Word(String),
    List(Vec<String>),
    /// By a pack's name, or `all`.
    Changes(BTreeMap<String, Change>),
}

#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum Change {
    Switch(bool),
    Action(Action),
    Options { action: Option<Action>, locked: Option<Locked>, mask: Option<bool> },
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub(super) enum Locked {
    Whole(bool),
    Rules(Vec<String>),
}

pub(super) struct PackSetting {
    pub is_on: bool,
    /// For all its rules, in place of their own.
    pub action: Option<Action>,
    pub locked: Locked,
    pub masks: bool,
}

impl PackSetting {
    /// `given` is each layer's `packs`, nearest first.
    pub fn new<'p>(pack: &Pack, is_on_unasked: bool, given: impl DoubleEndedIterator<Item = &'p Packs>) -> Self {
        let mut setting = Self { is_on: is_on_unasked, action: None, locked: Locked::Whole(false), masks: true };
        // A word or a list says anew which packs are on. An object changes only what it names.
        for packs in given.rev() {
            match packs {
                Packs::Word(word) => setting.is_on = word == "all",
                Packs::List(names) => {
                    let stays_on = is_on_unasked && pack.is_basic && !names.is_empty();
                    setting.is_on = stays_on || names.iter().any(|name| name == pack.name);
                }
                Packs::Changes(changes) => {
                    for change in ["all", pack.name].into_iter().filter_map(|key| changes.get(key)) {
                        setting.apply(change);
                    }
                }
            }
        }
        setting
    }

    fn apply(&mut self, change: &Change) {
        self.is_on = !matches!(change, Change::Switch(false));
        match change {
            Change::Switch(_) => {}
            Change::Action(action) => self.action = Some(*action),
            Change::Options { action, locked, mask } => {
                self.action = action.or(self.action);
                self.masks = mask.unwrap_or(self.masks);
                if let Some(locked) = locked {
                    self.locked = locked.clone();
                }
            }
        }
    }

    pub fn locks(&self, rule: &str) -> bool {
        match &self.locked {
            Locked::Whole(is_locked) => *is_locked,
            Locked::Rules(names) => names.iter().any(|name| name == rule),
        }
    }
}
