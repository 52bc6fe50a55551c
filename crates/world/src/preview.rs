//! The paths that each of a call's effects touches, for a person to read.

use crate::disk::{Disk, Stop, names};
use crate::touches::Everything;
use crate::world::Worlds;
use std::cell::RefCell;
use steering_effects::Effect;

/// For all of a call's effects together.
const MAX_PATHS: usize = 10_000;

#[derive(Default)]
pub struct Preview {
    pub paths: Vec<String>,
    /// Why there may be more.
    pub trouble: Option<Stop>,
}

pub fn preview(effects: &[Effect], disk: &Disk) -> Vec<Preview> {
    let share = (MAX_PATHS / effects.len().max(1)).max(1);
    let worlds = Worlds::new(disk);
    let of = |effect| {
        let paths = RefCell::new(Vec::new());
        let outcome = worlds.touches(effect, &Everything, &|touch| {
            if paths.borrow().len() >= share {
                return Err(Stop::Limit(format!("{share} paths to list")));
            }
            paths.borrow_mut().push(names::shown(touch.real));
            Ok(())
        });
        let mut paths = paths.take();
        paths.sort_unstable();
        paths.dedup();
        Preview { paths, trouble: outcome.err() }
    };
    effects.iter().map(of).collect()
}
