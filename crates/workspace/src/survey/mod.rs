//! All of a policy's file rules against all of a call's effects.

mod globs;

pub use globs::Glob;

use crate::disk::{Abort, Disk, Flow, Stop, names};
use crate::touches::touches;
use globs::Placed;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use steering_effects::{Effect, EffectKind, Wanted};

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
    pub globs: Vec<Glob>,
    /// The folder that relative globs are against, if not the session's.
    pub root: Option<String>,
    /// The rule has further tests on a path, so the first that it protects does not settle it.
    pub tests_each_path: bool,
}

impl Watch {
    fn covers(&self, kind: EffectKind) -> bool {
        (kind.reads() && self.access != Access::Write) || (kind.writes() && self.access != Access::Read)
    }
}

#[derive(Default)]
pub struct Watches {
    pub all: Vec<Watch>,
    pub home: Option<String>,
}

impl Watches {
    pub fn wanted(&self) -> Wanted {
        let any_covers = |kind| self.all.iter().any(|watch| watch.covers(kind));
        Wanted { reads: any_covers(EffectKind::Read), changes: any_covers(EffectKind::Delete) }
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
}

/// It owns all that it needs, so that it can go to another thread.
pub struct Survey {
    pub watches: Arc<Watches>,
    pub effects: Vec<Effect>,
    /// The session's directory.
    pub cwd: String,
}

impl Survey {
    /// The outcome, if looking up a few paths is enough for it.
    pub fn glance(&self) -> Option<Vec<Hit>> {
        self.on(&Disk::glance()).ok()
    }

    /// May take long. It fails only if it is aborted.
    pub fn run(&self, abort: Abort) -> Flow<Vec<Hit>> {
        self.on(&Disk::new(abort))
    }

    fn on(&self, disk: &Disk) -> Flow<Vec<Hit>> {
        let mut hits = Vec::new();
        for watch in &self.watches.all {
            disk.renew();
            self.watch(watch, disk, &mut hits)?;
        }
        Ok(hits)
    }

    fn watch(&self, watch: &Watch, disk: &Disk, hits: &mut Vec<Hit>) -> Flow {
        let root = watch.root.as_deref().unwrap_or(&self.cwd);
        let placed = Placed::new(&watch.globs, root, self.watches.home.as_deref(), disk);
        // The readings of one command, and the rounds of a loop, often have the same effect.
        let mut earlier = FxHashMap::<_, Range<usize>>::default();
        for effect in self.effects.iter().filter(|effect| watch.covers(effect.kind)) {
            let (first, key) = (hits.len(), (effect.kind, effect.realm, &effect.target));
            let hit = |path, trouble| Hit { rule: watch.rule, command: effect.command, path, trouble };
            if let Some(same) = earlier.get(&key).filter(|same| same.len() <= 1) {
                hits.extend_from_within(same.clone());
                hits[first..].iter_mut().for_each(|hit| hit.command = effect.command);
                continue;
            }
            let paths = RefCell::new(Vec::new());
            let outcome = touches(disk, effect, &placed, &|touch| {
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
                Err(stop @ (Stop::Deferred | Stop::Aborted)) => return Err(stop),
                Err(trouble) => hits.push(hit(effect.target.described("").to_string(), Some(trouble))),
            }
            if self.effects.len() > 1 {
                earlier.insert(key, first..hits.len());
            }
        }
        Ok(())
    }
}
