//! Which files hold a secret, as a call goes on: a copy of a secret file is one too, and a scratch file that the call
//! has written itself is none, whatever its name.

use super::places::{Place, Places, is_made_by_mktemp};
use crate::Context;
use crate::disk::{Content, Disk, Flow, Held, Stop, below};
use crate::touches::{Interest, PathSearch, Touch, located};
use crate::world::{World, Worlds};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use steering_effects::{Effect, EffectKind, Files, Landing, Paths, Reach, Realm, Target};

/// Past this many, more copies are not followed.
const MAX_COPIES: usize = 1000;

pub(crate) struct Secrets<'s> {
    worlds: &'s Worlds,
    places: &'s dyn Fn() -> &'s Places,
    /// With the copies that the call has made so far.
    disk: RefCell<Disk>,
    /// By their real paths, from this call and from the session's earlier ones.
    copies: RefCell<BTreeSet<String>>,
    scratch: RefCell<BTreeSet<String>>,
    /// The files that are known only by their spelling, such as `"$tmp"`, and whether each holds a secret.
    unplaced: RefCell<Vec<(Paths, bool)>>,
}

/// The session's copies of secret files before and after a call with these effects, if it changes them.
pub fn secret_copies_around(
    effects: &[Effect],
    cwd: &str,
    home: &str,
    context: &Context,
) -> Option<[BTreeSet<String>; 2]> {
    let disk = Disk::new(context);
    let (worlds, places) = (Worlds::new(&disk), OnceCell::new());
    let places = || places.get_or_init(|| Places::new(cwd, Some(home), &disk));
    let secrets = Secrets::new(&worlds, &places);
    let before = secrets.copies.borrow().clone();
    for own in effects.chunk_by(|a, b| a.command == b.command) {
        secrets.follow(own, effects).ok()?;
    }
    Some([before, secrets.copies.take()]).filter(|[before, after]| after != before)
}

impl Interest for Secrets<'_> {
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        self.holds(path) && !is_directory()
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        let has_copy = || self.copies.borrow().iter().any(|copy| below(folder, copy).is_some());
        !folder.ends_with("/.git") && (!folder.ends_with("/node_modules") || has_copy())
    }
}

impl<'s> Secrets<'s> {
    pub fn new(worlds: &'s Worlds, places: &'s dyn Fn() -> &'s Places) -> Self {
        let disk = &worlds.ground.disk;
        let copies = disk.context.session.as_ref().map(|session| session.secret_copies()).unwrap_or_default();
        let (scratch, unplaced) = Default::default();
        Self { worlds, places, disk: RefCell::new(disk.clone()), copies: RefCell::new(copies), scratch, unplaced }
    }

    pub fn has_copy_at(&self, path: &str) -> bool {
        self.copies.borrow().contains(path)
    }

    pub fn holds(&self, path: &str) -> bool {
        self.has_copy_at(path)
            || (self.worlds.ground.disk.kinds().is_secret(path) && !self.scratch.borrow().contains(path))
    }

    /// `None` unless the call has written a file that is spelled so, and whose place is not known.
    pub fn holds_unplaced(&self, effect: &Effect) -> Option<bool> {
        let Target::Files(files) = &effect.target else { return None };
        self.last_noted(&files.paths)
    }

    fn last_noted(&self, unplaced: &Paths) -> Option<bool> {
        self.unplaced.borrow().iter().rfind(|(paths, _)| paths == unplaced).map(|(_, holds)| *holds)
    }

    /// As [`Worlds::touches`], where the copies that the call has made are there too.
    pub fn touches(&self, effect: &Effect, interest: &dyn Interest, visit: &dyn Fn(Touch) -> Flow) -> Flow {
        if Worlds::deciding_moment(effect).is_some() || self.disk.borrow().overlay.is_empty() {
            return self.worlds.touches(effect, interest, visit);
        }
        let world = World { files: self.disk.borrow().overlay.clone(), ..World::default() };
        world.view(&self.worlds.ground).touches(effect, interest, visit).map(drop)
    }

    /// Takes in what one command does. `all` are the effects of the call, since its output may be saved by another.
    pub fn follow(&self, own: &[Effect], all: &[Effect]) -> Flow {
        let local = || own.iter().filter(|effect| effect.realm == Realm::Local);
        let mut saved = Vec::new();
        for effect in local().filter(|effect| !effect.saved_in.is_empty()) {
            if self.reads_secret(effect)? {
                saved.extend(effect.saved_in.iter());
            }
        }
        for effect in local() {
            match &effect.target {
                Target::Files(Files { paths, reach: Reach::Landing(copy) }) => {
                    self.follow_copy(paths, copy, effect.kind == EffectKind::Overwrite)?;
                }
                Target::Files(Files { paths, .. }) if effect.kind == EffectKind::Delete && self.is_copy(paths) => {
                    self.note(paths, false);
                }
                // Whether what is saved there is a secret is up to the command that reads it.
                Target::Files(Files { paths, reach: Reach::Itself }) if self.fills(effect.kind, paths) => {
                    let is_filled = |other: &Effect| other.command < effect.command && other.saved_in.contains(paths);
                    // As with `sort -o a a`.
                    let is_source = |other: &Effect| other.kind.reads() && other.target == effect.target;
                    if !(self.is_copy(paths) && (all.iter().any(is_filled) || own.iter().any(is_source))) {
                        self.note(paths, false);
                    }
                }
                _ => {}
            }
        }
        for paths in saved {
            self.note(paths, true);
        }
        Ok(())
    }

    /// Whether the file holds nothing afterwards but what is written to it.
    fn fills(&self, kind: EffectKind, paths: &Paths) -> bool {
        let is_new = || self.real_path(paths).is_some_and(|path| self.disk.borrow().kind(&path).is_none());
        kind == EffectKind::Overwrite || (matches!(kind, EffectKind::Append | EffectKind::Create) && is_new())
    }

    fn reads_secret(&self, effect: &Effect) -> Flow<bool> {
        if let Some(holds) = self.holds_unplaced(effect) {
            return Ok(holds);
        }
        // A search of a folder shows too little of any one file.
        let target = match &effect.target {
            Target::Files(files) if effect.is_search => Target::Files(Files { reach: Reach::Itself, ..files.clone() }),
            other => other.clone(),
        };
        let visit = |touch: Touch| if self.is_tracked(touch.real) { Ok(()) } else { Err(Stop::Enough) };
        match self.touches(&Effect { kind: EffectKind::Read, target, ..effect.clone() }, self, &visit) {
            Err(Stop::Aborted) => Err(Stop::Aborted),
            outcome => Ok(matches!(outcome, Err(Stop::Enough))),
        }
    }

    /// What is committed is no secret, so neither is a copy of it.
    fn is_tracked(&self, path: &str) -> bool {
        !self.has_copy_at(path) && self.worlds.is_tracked(path).unwrap_or(false)
    }

    fn real_path(&self, paths: &Paths) -> Option<String> {
        let Paths::Named(named) = paths else { return None };
        let path = located(named.cwd.as_deref(), &named.text).filter(|_| paths.is_known() && paths.is_one_path())?;
        Some(self.worlds.ground.disk.real_path(&path))
    }

    fn is_copy(&self, paths: &Paths) -> bool {
        match self.real_path(paths) {
            Some(path) => self.has_copy_at(&path),
            None => self.last_noted(paths) == Some(true),
        }
    }

    fn note(&self, paths: &Paths, is_secret: bool) {
        match (self.real_path(paths), paths) {
            (Some(path), _) => self.note_path(path, is_secret),
            (None, Paths::Named(named)) if is_secret || is_made_by_mktemp(named) || named.cwd.is_none() => {
                self.unplaced.borrow_mut().push((paths.clone(), is_secret));
            }
            _ => {}
        }
    }

    fn note_path(&self, path: String, is_secret: bool) {
        if !is_secret {
            self.copies.borrow_mut().remove(&path);
            if self.holds(&path) && (self.places)().of(&path) == Place::Temporary {
                self.scratch.borrow_mut().insert(path);
            }
        } else if self.copies.borrow().len() < MAX_COPIES {
            self.disk.borrow_mut().put(&path, Held::File(Content::Written { command: 0, over: None, text: None }));
            self.copies.borrow_mut().insert(path);
        }
    }

    fn follow_copy(&self, destination: &Paths, copy: &Landing, replaces: bool) -> Flow {
        let disk = self.disk.borrow().clone();
        let Some(place) = self.real_path(destination) else {
            let holds = |(source, _): &(Paths, Realm)| self.real_path(source).is_some_and(|path| self.holds(&path));
            if copy.sources.iter().any(holds) {
                self.note(destination, true);
            }
            return Ok(());
        };
        let place = if matches!(destination, Paths::Named(it) if it.text.ends_with('/')) { place + "/" } else { place };
        let world = World::default();
        let view = world.view(&self.worlds.ground);
        let search =
            PathSearch { disk: &disk, git: &view.git(), interest: self, kind: EffectKind::Read, visit: &|_| Ok(()) };
        let outcome = search.each_landing(&place, copy, &mut |landing, source| {
            let Some(source) = source else { return Ok(()) };
            let [landing, real] = [&landing[..], source].map(|path| disk.real_path(path));
            if disk.is_directory(&real) != Some(true) {
                let is_secret = (self.holds(source) || self.holds(&real)) && !self.is_tracked(&real);
                if replaces || disk.kind(&landing).is_none() {
                    self.note_path(landing, is_secret);
                }
            } else if disk.kind(&landing).is_none() && copy.tree == Some(Default::default()) {
                // The files in it keep their names.
                self.disk.borrow_mut().put(&landing, Held::Original(real));
            }
            Ok(())
        });
        if matches!(outcome, Err(Stop::Aborted)) { outcome } else { Ok(()) }
    }
}
