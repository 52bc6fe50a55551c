//! The files that a call is seen to write.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use steering_effects::git::Select;
use steering_effects::{Effect, EffectKind, Effects, Files, Globbing, Paths, Reach, Target};

use crate::Context;
use crate::disk::{Disk, Stop, names};
use crate::touches::Interest;
use crate::world::Worlds;
use steering_project::kinds::Kinds;

const MAX_FILES: usize = 20_000;

#[derive(Default)]
pub struct Writes {
    /// The files that it is seen to remove or overwrite. They are saved wherever they are.
    pub at_risk: BTreeSet<PathBuf>,
    /// The other files that it is seen to write.
    pub written: BTreeSet<PathBuf>,
    /// Whether all its programs and paths are known.
    pub understood: bool,
    /// Whether it surely writes no file beside these, so that other changes meanwhile are somebody else's.
    pub exact: bool,
    /// Why `at_risk` may lack something.
    pub gap: Option<String>,
}

/// Half a repository is worse than none, and a build makes its own folders again.
struct WorthSaving<'k>(&'k Kinds);

impl Interest for WorthSaving<'_> {
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        let is_systems = ["/dev/", "/proc/", "/sys/"].iter().any(|folder| path.starts_with(folder));
        !is_systems && !path.split('/').any(|name| name == ".git") && !is_directory()
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        !folder.ends_with("/.git") && !self.0.can_pass_over(folder)
    }
}

/// An earlier command can change where a path leads, and git runs hooks, so only the plainest calls are exact.
fn is_exact(effects: &Effects) -> bool {
    let changes: Vec<_> = effects.list.iter().filter(|effect| !effect.kind.reads()).collect();
    let is_one_path = |target: &Target| matches!(target, Target::Files(Files { paths: Paths::Named(named), reach: Reach::Itself }) if named.globbing == Globbing::None);
    effects.complete && changes.iter().all(|effect| effect.command == changes[0].command && is_one_path(&effect.target))
}

fn names_its_files(effect: &Effect) -> bool {
    match &effect.target {
        Target::Files(_) => true,
        Target::Git(_) => !effect.only_saves() && effect.kind != EffectKind::Stage,
        Target::Resource(_) => false,
    }
}

/// A checkout or a merge can replace thousands of tracked files, each of which is committed or saved as unsaved work.
fn saves_tracked_files(effect: &Effect) -> bool {
    match &effect.target {
        Target::Git(target) => target.select == Select::Remove,
        _ => true,
    }
}

impl Writes {
    pub fn of(effects: &Effects, context: &Context) -> Self {
        let disk = &Disk::new(context);
        let worlds = Worlds::new(disk);
        let mut writes = Self { understood: effects.complete, exact: is_exact(effects), ..Self::default() };
        for effect in effects.list.iter().filter(|effect| effect.kind.writes() && names_its_files(effect)) {
            use EffectKind::{Delete, Edit, Overwrite};
            let is_git = matches!(effect.target, Target::Git(_));
            let is_risky = is_git || matches!(effect.kind, Delete | Edit | Overwrite);
            let paths = RefCell::new(if is_risky { &mut writes.at_risk } else { &mut writes.written });
            let outcome = worlds.touches(effect, &WorthSaving(disk.kinds()), &|touch| {
                if !saves_tracked_files(effect) && !disk.is_ignored_work(touch.real) {
                    return Ok(());
                }
                let mut paths = paths.borrow_mut();
                paths.insert(names::path_of(touch.real).into_owned());
                if paths.len() > MAX_FILES { Err(Stop::Limit(format!("{MAX_FILES} files"))) } else { Ok(()) }
            });
            writes.exact &= outcome.is_ok();
            if let Some(stop) = outcome.err().filter(|stop| is_risky && *stop != Stop::Aborted) {
                writes.gap = Some(format!(
                    "the search for the files that a call removes or overwrites ended early, since {stop}"
                ));
            }
        }
        writes
    }
}
