//! All of a policy's file rules against all of a call's effects.

mod conditions;
#[cfg(test)]
mod git_tests;
mod places;
mod remote;
#[cfg(test)]
mod tests;
mod unsaved;

pub use conditions::Conditions;
pub use places::{Place, is_temporary};
pub use unsaved::Recovery;

use crate::Context;
use crate::disk::{Disk, Flow, Stop, names};
use crate::placed::{Globs, Placed};
use crate::touches::{Touch, touches};
use conditions::Protected;
use places::Places;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::sync::Arc;
use steering_effects::git::Select;
use steering_effects::{Effect, EffectKind, Realm, Target};
use unsaved::{Loss, MAX_LOSSES, Search};

/// Paths of one effect that are put to a rule's own tests, one by one.
const MAX_PATHS: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    Read,
    Write,
    #[default]
    Any,
}

/// What one file rule protects.
pub struct Watch {
    /// The rule's index in its policy.
    pub rule: usize,
    pub access: Access,
    /// With none, the conditions alone say what is protected.
    pub globs: Globs,
    pub conditions: Conditions,
    /// The folder that relative globs are against, if not the session's.
    pub root: Option<String>,
    /// The rule has further tests on a path, so the first that it protects does not settle it.
    pub tests_each_path: bool,
}

impl Watch {
    fn covers(&self, kind: EffectKind) -> bool {
        match &self.conditions.does[..] {
            [] => (kind.reads() && self.access != Access::Write) || (kind.writes() && self.access != Access::Read),
            kinds => kinds.contains(&kind),
        }
    }

    /// git's touches can differ in kind from their effect: a switch of branch discards an ignored file in its way.
    fn may_look_at(&self, effect: &Effect) -> bool {
        let also = match &effect.target {
            Target::Git(target) if target.select == Select::Switch => &[EffectKind::Discard, EffectKind::Edit][..],
            Target::Git(_) if matches!(effect.kind, EffectKind::Discard | EffectKind::Delete) => &[EffectKind::Edit],
            _ => &[],
        };
        also.iter().chain([&effect.kind]).any(|kind| self.covers(*kind)) && !effect.only_saves()
    }

    fn looks_at(&self, effect: &Effect, disk: &Disk) -> bool {
        self.may_look_at(effect) && self.conditions.fit(effect, disk)
    }
}

#[derive(Default)]
pub struct Watches {
    pub all: Vec<Watch>,
    pub home: Option<String>,
}

impl Watches {
    pub fn may_look_at(&self, effects: &[Effect]) -> bool {
        effects.iter().any(|effect| self.all.iter().any(|watch| watch.may_look_at(effect)))
    }

    pub fn asks_about_sweeps(&self) -> bool {
        self.all.iter().any(|watch| watch.conditions.sweeping == Some(true))
    }

    pub fn asks_about_empty_variables(&self) -> bool {
        self.all.iter().any(|watch| watch.conditions.if_empty)
    }
}

/// A rule's protected path that an effect reaches.
#[derive(Clone, Debug)]
pub struct Hit {
    pub rule: usize,
    pub command: Option<usize>,
    /// With `trouble`, the effect's own target.
    pub path: String,
    /// Why not everything could be looked at. What was not seen counts as protected.
    pub trouble: Option<Stop>,
    pub detail: Option<Detail>,
}

/// What a message can say of a hit, beside its path.
#[derive(Clone, Debug)]
pub enum Detail {
    /// All the unsaved work that the call would destroy. `is_cut` says that there is more than was counted.
    Losses { all: Arc<[String]>, is_cut: bool, recovery: Recovery },
    /// The variables that would have to be empty.
    IfEmpty(String),
}

impl Detail {
    pub fn recovery(&self) -> Option<Recovery> {
        if let Self::Losses { recovery, .. } = self { Some(*recovery) } else { None }
    }
}

/// It owns all that it needs, so that it can go to another thread.
pub struct Survey {
    pub watches: Arc<Watches>,
    pub effects: Vec<Effect>,
    /// The session's directory.
    pub cwd: String,
}

impl Survey {
    /// May take long. It fails only if it is cancelled.
    pub fn run(&self, context: &Context) -> Flow<Vec<Hit>> {
        let disk = &Disk::new(context);
        let mut hits = Vec::new();
        let (home, places) = (self.watches.home.as_deref(), OnceCell::new());
        let places = || places.get_or_init(|| Places::new(&self.cwd, home, disk));
        for watch in self.watches.all.iter().filter(|watch| self.effects.iter().any(|effect| watch.may_look_at(effect)))
        {
            disk.renew();
            let root = watch.root.as_deref().unwrap_or(&self.cwd);
            let placed = (!watch.globs.is_empty()).then(|| Placed::new(&watch.globs, root, home, disk));
            let protected = Protected { disk, conditions: &watch.conditions, root, placed, places: &places };
            match watch.conditions.unsaved {
                true => self.watch_unsaved(watch, &protected, &mut hits)?,
                false => self.watch(watch, &protected, &mut hits)?,
            }
        }
        Ok(hits)
    }

    fn watch(&self, watch: &Watch, protected: &Protected, hits: &mut Vec<Hit>) -> Flow {
        let disk = protected.disk;
        // The readings of one command, and the rounds of a loop, often have the same effect.
        let mut earlier = FxHashMap::<_, Range<usize>>::default();
        for effect in self.effects.iter().filter(|effect| watch.looks_at(effect, disk)) {
            let (first, key) =
                (hits.len(), (effect.kind, effect.realm, effect.is_search, &effect.target, effect.earlier.counts()));
            let detail = || effect.if_empty.clone().map(Detail::IfEmpty);
            let hit =
                |path, trouble| Hit { rule: watch.rule, command: effect.command, path, trouble, detail: detail() };
            if effect.realm != Realm::Local {
                let removed = remote::removed(effect).filter(|_| watch.globs.is_empty() && !watch.conditions.secret);
                hits.extend(
                    removed
                        .filter(|(_, place)| watch.conditions.places.contains(place))
                        .map(|(path, _)| hit(path, None)),
                );
                continue;
            }
            if let Some(same) = earlier.get(&key).filter(|same| same.len() <= 1) {
                hits.extend_from_within(same.clone());
                hits[first..].iter_mut().for_each(|hit| hit.command = effect.command);
                continue;
            }
            let Some(part) = watch.conditions.part_of(effect) else { continue };
            let paths = RefCell::new(Vec::new());
            let outcome = touches(disk, &part, protected, &|touch| {
                let is_excused = watch.conditions.lets_stash(effect, touch, disk);
                if is_excused || !(watch.covers(touch.kind) && protected.admits(touch)?) {
                    return Ok(());
                }
                paths.borrow_mut().push(names::shown(touch.path));
                match paths.borrow().len() {
                    _ if !watch.tests_each_path => Err(Stop::Enough),
                    ..MAX_PATHS => Ok(()),
                    _ => Err(Stop::Limit(format!("{MAX_PATHS} protected paths to test"))),
                }
            });
            hits.extend(paths.take().into_iter().map(|path| hit(path, None)));
            match outcome {
                Ok(()) | Err(Stop::Enough) => {}
                Err(Stop::Aborted) => return Err(Stop::Aborted),
                Err(trouble) => hits.push(hit(effect.target.described("").to_string(), Some(trouble))),
            }
            if self.effects.len() > 1 {
                earlier.insert(key, first..hits.len());
            }
        }
        Ok(())
    }

    /// Each hit lists all that the call would lose, since a rule fires only once.
    fn watch_unsaved(&self, watch: &Watch, protected: &Protected, hits: &mut Vec<Hit>) -> Flow {
        let (disk, first, losses) = (protected.disk, hits.len(), RefCell::default());
        let admits = |touch: Touch| Ok(watch.covers(touch.kind) && protected.admits(touch)?);
        let mut all: Vec<Loss> = Vec::new();
        for effect in self.effects.iter().filter(|effect| watch.looks_at(effect, disk)) {
            disk.check_cancel()?;
            let search = Search {
                disk,
                places: (protected.places)(),
                interest: protected,
                admits: &admits,
                effects: &self.effects,
            };
            let outcome = search.losses(effect, &losses);
            let hit = |path, trouble| Hit { rule: watch.rule, command: effect.command, path, trouble, detail: None };
            let own = losses.take();
            let tested = own.iter().take(if watch.tests_each_path { MAX_LOSSES } else { 1 });
            hits.extend(tested.map(|loss| hit(names::shown(&loss.path), None)));
            match outcome {
                Err(Stop::Enough) if watch.tests_each_path => {
                    hits.push(hit(
                        effect.target.described("").to_string(),
                        Some(Stop::Limit(format!("{MAX_LOSSES} files to test"))),
                    ));
                }
                Ok(()) | Err(Stop::Enough) => {}
                Err(Stop::Aborted) => return Err(Stop::Aborted),
                Err(trouble) => hits.push(hit(effect.target.described("").to_string(), Some(trouble))),
            }
            for loss in own {
                if all.len() < MAX_LOSSES && !all.contains(&loss) {
                    all.push(loss);
                }
            }
        }
        if all.is_empty() {
            return Ok(());
        }
        let start = disk.real_path(&format!("{}/", self.cwd));
        let detail = Detail::Losses {
            all: all.iter().map(|loss| loss.shown(&start)).collect(),
            is_cut: all.len() >= MAX_LOSSES,
            recovery: Recovery::of(&all, disk.context.session.as_deref()),
        };
        for hit in &mut hits[first..] {
            hit.detail = Some(detail.clone());
        }
        Ok(())
    }
}
