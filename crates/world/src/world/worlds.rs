//! The worlds in which each of a call's commands may start, and what an effect touches in them.

use super::{Applied, Ground, View, World};
use crate::disk::{Disk, Flow};
use crate::fold::{Fold, Follower, Odds};
use crate::git::{Detail, Outcome, Outlook, Played, Reached, Sites};
use crate::touches::{Interest, PathSearch, Touch, is_listed_by_git, normalised};
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use steering_effects::git::Select;
use steering_effects::{Effect, Filter, Makes, Moment, Realm, Step, Steps, Target};
use steering_project::RealPath;
use steering_project::git::{Location, Repository};

pub(crate) struct Worlds {
    pub ground: Ground,
    detail: Detail,
    /// For the call that was last asked about.
    fold: RefCell<Option<(Arc<Steps>, Fold<World>)>>,
}

/// One call's steps, as the fold takes them.
struct Course<'c> {
    steps: &'c Steps,
    detail: Detail,
    ground: &'c Ground,
}

/// Whether a step can change a head, a ref or a setting, or which repository a folder belongs to.
fn bears_on_refs(step: &Step) -> bool {
    use Select::{Add, Clean, Commit, Push, Reset, Restore, Stash, Unstage};
    match &step.target {
        Target::Git(git) => !matches!(git.select, Add | Clean | Commit | Push | Reset | Restore | Stash | Unstage),
        _ => step.makes == Makes::Folder,
    }
}

impl Follower for Course<'_> {
    type State = World;

    fn changers(&self) -> Vec<usize> {
        let all = &self.steps.by_command;
        if self.detail == Detail::Files {
            return all.keys().copied().collect();
        }
        // Git's other commands only bear on what a switch does, so a long script with none need not be followed.
        if !all.values().flatten().any(bears_on_refs) {
            return Vec::new();
        }
        let matters = |step: &Step| matches!(step.target, Target::Git(_)) || bears_on_refs(step);
        all.iter().filter(|(_, steps)| steps.iter().any(matters)).map(|(command, _)| *command).collect()
    }

    fn entries(&self, world: &World) -> usize {
        // Files are shared between worlds until they change, and a copy of one costs little.
        world.git.size() + world.files.len() / 500
    }

    fn after(&self, before: &World, command: usize, succeeded: bool) -> Vec<(World, Odds)> {
        let detail = if self.detail == Detail::Refs && !succeeded { Detail::Refusals } else { self.detail };
        match before.apply(command, &self.steps.by_command[&command], detail, self.ground) {
            Ok(applied) if succeeded => after_success(before, applied),
            Ok(applied) => after_failure(before, applied, detail),
            Err(_) => Vec::new(),
        }
    }
}

fn after_success(before: &World, applied: Applied) -> Vec<(World, Odds)> {
    let odds = if matches!(applied.outlook, Outlook::Fails(_)) { Odds::Unlikely } else { Odds::Likely };
    let mut worlds = applied.worlds;
    if applied.may_do_nothing {
        worlds.push(before.clone());
    }
    worlds.into_iter().map(|world| (world, odds)).collect()
}

fn after_failure(before: &World, applied: Applied, detail: Detail) -> Vec<(World, Odds)> {
    let mut unchanged = before.clone();
    let odds = match applied.outlook {
        Outlook::Succeeds => Odds::Unlikely,
        Outlook::Unforeseen => Odds::Unforeseen,
        Outlook::MayFail(why) | Outlook::Fails(why) => {
            let moves_head = applied.worlds.iter().any(|after| after.git.checkouts != before.git.checkouts);
            if moves_head && detail != Detail::Files {
                unchanged.git.refusal = Some(why);
            }
            Odds::Likely
        }
    };
    let mut worlds = vec![unchanged];
    if applied.may_fail_late {
        worlds.extend(applied.worlds);
    }
    worlds.into_iter().map(|world| (world, odds)).collect()
}

impl Worlds {
    /// With their files.
    pub fn new(disk: &Disk) -> Self {
        Self::of(disk, Detail::Files, true)
    }

    pub(super) fn of(disk: &Disk, detail: Detail, is_local: bool) -> Self {
        Self { ground: Ground { disk: disk.clone(), sites: Sites::new(is_local) }, detail, fold: RefCell::default() }
    }

    /// There is at least one.
    pub fn at(&self, moment: Option<&Moment>) -> Vec<Rc<World>> {
        let Some(Moment { steps, after }) = moment else { return vec![Rc::default()] };
        let course = Course { steps, detail: self.detail, ground: &self.ground };
        let mut last = self.fold.borrow_mut();
        last.take_if(|(folded, _)| !Arc::ptr_eq(folded, steps));
        let (_, fold) = last.get_or_insert_with(|| (steps.clone(), Fold::new(&course)));
        fold.after(&steps.graph, *after, &course).unwrap_or_else(|| vec![Rc::new(World::lost())])
    }

    pub fn repository_around(&self, path: &Path) -> Flow<Option<Rc<Repository>>> {
        self.ground.disk.check_cancel()?;
        let Some(folder) = path.ancestors().skip(1).find(|folder| folder.is_dir()) else { return Ok(None) };
        let Some(location) = Location::around(folder)? else { return Ok(None) };
        let found = self.ground.sites.at(&location).found;
        Ok(found.map(|found| found.open().cloned()).transpose()?)
    }

    pub fn is_tracked(&self, path: &str) -> Flow<bool> {
        let path = RealPath::from_resolved_text(path);
        let Some(repository) = self.repository_around(&path)? else { return Ok(false) };
        Ok(repository.is_tracked(&path)?)
    }

    /// Where the paths that an effect touches depend on the steps before it. They are otherwise taken from the disk.
    pub fn deciding_moment(effect: &Effect) -> Option<&Moment> {
        effect.moment.as_ref().filter(|_| match &effect.target {
            Target::Files(files) => is_listed_by_git(&files.paths),
            Target::Git(_) => true,
            Target::Resource(_) => false,
        })
    }

    /// Visits each wanted path that `effect` touches on this machine, in any world.
    pub fn touches(&self, effect: &Effect, interest: &dyn Interest, visit: &dyn Fn(Touch) -> Flow) -> Flow {
        if effect.realm != Realm::Local {
            return Ok(());
        }
        for world in self.at(Self::deciding_moment(effect)) {
            let view = world.view(&self.ground);
            let Some(played) = view.touches(effect, interest, visit)? else { continue };
            let search = PathSearch { disk: &view.disk, git: &view.git(), interest, kind: effect.kind, visit };
            for path in &played.outcome.maybe_reached {
                search.entry(&normalised(path))?;
            }
        }
        Ok(())
    }
}

impl View<'_> {
    /// The same in one world. For a git command it also gives all that came of that.
    pub fn touches(
        &self,
        effect: &Effect,
        interest: &dyn Interest,
        visit: &dyn Fn(Touch) -> Flow,
    ) -> Flow<Option<Played>> {
        let git = self.git();
        let search = PathSearch { disk: &self.disk, git: &git, interest, kind: effect.kind, visit };
        match &effect.target {
            Target::Files(files) => search.files(files)?,
            Target::Git(command) => {
                let played =
                    git.play(command, effect.kind, Detail::Files, &|folder| interest.may_want_inside(folder))?;
                offer(&played.outcome, search)?;
                return Ok(Some(played));
            }
            Target::Resource(_) => {}
        }
        Ok(None)
    }
}

fn offer(outcome: &Outcome, search: PathSearch) -> Flow {
    for (how, path, kind) in &outcome.reached {
        let search = PathSearch { kind: *kind, ..search };
        match how {
            // git replaces a link, and does not write through it.
            Reached::Path if outcome.root.is_some() => search.entry(&normalised(path))?,
            Reached::Path => search.path(path)?,
            Reached::Tree => search.tree(path, &Filter::default(), None)?,
            Reached::TreeAndJunctions => {
                search.tree(path, &Filter { enters_junctions: true, ..Filter::default() }, None)?
            }
        }
    }
    Ok(())
}
