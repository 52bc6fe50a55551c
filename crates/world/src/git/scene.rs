//! The repositories that a call works in, each as the steps before one effect leave it.

use super::pathspec::Operand;
use super::{Kind, Model, Outcome, Reached, Request, Run};
use crate::disk::{Disk, Flow, Stop, below, names};
use crate::touches::{Demand, Emit, Toucher, normalised};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use steering_effects::git::{GitTarget, Mode};
use steering_effects::{Filter, Paths, Step, Target};
use steering_project::git::{Error, Location, Overrides, Repository};

/// By git directory. One that is not here is as it is on the disk.
pub(super) type Scene = FxHashMap<PathBuf, Model>;

#[derive(Default)]
pub(crate) struct Repositories {
    opened: RefCell<Scene>,
    /// The steps before the effect that is being looked at.
    steps: RefCell<Vec<Arc<Step>>>,
    /// What they lead to. Played when it is first needed.
    scene: RefCell<Option<Rc<Scene>>>,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Git(error.to_string())
    }
}

fn location_of(target: &GitTarget) -> Flow<Option<Location>> {
    let mut overrides = Overrides::from_process();
    overrides.git_dir = target.git_dir.as_ref().map(PathBuf::from).or(overrides.git_dir);
    overrides.work_tree = target.work_tree.as_ref().map(PathBuf::from).or(overrides.work_tree);
    let cwd = names::path_of(&target.cwd);
    Ok(Location::find(cwd.ancestors().find(|folder| folder.exists()).unwrap_or(&cwd), &overrides)?)
}

impl Disk {
    /// Until the next call of this, repositories are seen as these steps leave them.
    pub(crate) fn after_steps(&self, steps: Vec<Arc<Step>>) {
        let known = &self.repositories.steps;
        if !known.borrow().iter().map(Arc::as_ptr).eq(steps.iter().map(Arc::as_ptr)) {
            known.replace(steps);
            self.repositories.scene.take();
        }
    }

    fn scene(&self) -> Flow<Rc<Scene>> {
        if let Some(scene) = self.repositories.scene.borrow().clone() {
            return Ok(scene);
        }
        let mut scene = Rc::<Scene>::default();
        let steps = self.repositories.steps.borrow().clone();
        let played = steps.iter().try_for_each(|step| {
            if let Target::Git(target) = &step.target {
                // A list among its operands is made in the scene so far.
                self.repositories.scene.replace(Some(scene.clone()));
                self.play(target, step.kind, &|_| false, Rc::make_mut(&mut scene))?;
            }
            Ok(())
        });
        self.repositories.scene.replace(played.is_ok().then(|| scene.clone()));
        played.map(|()| scene)
    }

    fn model_in(&self, scene: &Scene, location: &Location) -> Flow<Model> {
        let mut opened = self.repositories.opened.borrow_mut();
        if let Some(model) = scene.get(&*location.git_dir).or(opened.get(&*location.git_dir)) {
            return Ok(model.clone());
        }
        let model = Model::new(location.open()?)?;
        opened.insert(location.git_dir.to_path_buf(), model.clone());
        Ok(model)
    }

    pub(crate) fn repository(&self, location: &Location) -> Flow<Rc<Repository>> {
        Ok(self.model_in(&Scene::default(), location)?.repository)
    }

    pub(crate) fn model(&self, location: &Location) -> Flow<Model> {
        self.check_cancel()?;
        self.model_in(&*self.scene()?, location)
    }

    fn git_operands(&self, words: &[Paths]) -> Flow<Vec<Operand>> {
        let mut operands = Vec::new();
        for word in words {
            let is_known = match word {
                Paths::Named(named) => named.unknowns.is_empty(),
                Paths::Listed(listed) => listed.listing.is_known,
            };
            if !is_known {
                operands.push(None);
                continue;
            }
            self.each_path(word, Demand::ALL, &mut |text| {
                operands.push(Some(names::path_of(text).as_os_str().as_encoded_bytes().into()));
                Ok(())
            })?;
        }
        Ok(operands)
    }

    fn play(&self, target: &GitTarget, kind: Kind, enters: &dyn Fn(&str) -> bool, scene: &mut Scene) -> Flow<Outcome> {
        let mut operands = self.git_operands(&target.operands)?;
        let separator = target.paths.as_ref().map(|_| operands.len());
        operands.extend(self.git_operands(target.paths.as_deref().unwrap_or_default())?);
        let request = Request { disk: self, target, kind, operands: &operands, separator, enters };
        let mut outcome = Outcome::default();
        // A folder that is yet to be made may be a new clone, and so has no known repository. A glance can tell that.
        let location = match self.is_directory(&target.cwd) {
            None if !target.is_in_new_folder => Ok(None),
            _ => self.check_cancel().and_then(|()| location_of(target)),
        };
        let played = location.and_then(|location| match location {
            Some(location) if target.in_submodules => (location.open()?.submodules()?.iter())
                .try_for_each(|inner| request.run_in(inner, None, scene, &mut outcome, |run| run.play())),
            Some(location) => request.run_in(&location, Some(&target.cwd), scene, &mut outcome, |run| run.play()),
            None => {
                request.reach_named(&mut outcome);
                Ok(())
            }
        });
        if let Err(Stop::Git(cause)) = played {
            request.reach_named(&mut outcome);
            return Ok(Outcome { gap: Some(cause), ..outcome });
        }
        played.map(|()| outcome)
    }

    /// `enters` says whether anything in a folder can matter.
    pub(crate) fn git_outcome(&self, target: &GitTarget, kind: Kind, enters: &dyn Fn(&str) -> bool) -> Flow<Outcome> {
        self.play(target, kind, enters, &mut Scene::clone(&*self.scene()?))
    }

    /// The lines that `git ls-files` and its kin print.
    pub(crate) fn git_lines(&self, target: &GitTarget, demand: Demand, emit: Emit) -> Flow {
        let cwd = self.real_path(&format!("{}/", target.cwd));
        let from_root = target.has(Mode::FromRoot);
        let enters = |folder: &str| from_root || below(&cwd, folder).is_none_or(|line| (demand.enters)(line));
        let outcome = self.git_outcome(target, Kind::Read, &enters)?;
        let start = outcome.root.as_deref().filter(|_| from_root).unwrap_or(&cwd);
        let paths = outcome.reached.iter().map(|(_, path, _)| below(start, path).unwrap_or(path));
        paths.chain(outcome.lines.iter().map(String::as_str)).try_for_each(emit)
    }
}

impl Request<'_> {
    /// `cwd` is the top of the work tree unless it is given.
    pub(super) fn run_in(
        &self,
        location: &Location,
        cwd: Option<&str>,
        scene: &mut Scene,
        outcome: &mut Outcome,
        play: impl FnOnce(&mut Run) -> Flow,
    ) -> Flow {
        self.disk.spend(1)?;
        let model = self.disk.model_in(scene, location)?;
        let cwd = cwd.map(|cwd| self.disk.real_path(&format!("{cwd}/")));
        let prefix = cwd.and_then(|cwd| model.relative(&cwd)).unwrap_or_default();
        outcome.root.get_or_insert_with(|| model.root.clone());
        let mut run = Run { request: *self, model, prefix, scene, outcome };
        play(&mut run)?;
        run.scene.insert(location.git_dir.to_path_buf(), run.model);
        Ok(())
    }
}

impl Toucher<'_> {
    pub(crate) fn git(&self, target: &GitTarget) -> Flow {
        self.offer_outcome(&self.disk.git_outcome(target, self.kind, &|folder| self.interest.may_want_inside(folder))?)
    }

    pub(crate) fn offer_outcome(&self, outcome: &Outcome) -> Flow {
        outcome.reached.iter().try_for_each(|(how, path, kind)| {
            let toucher = Toucher { kind: *kind, ..*self };
            match how {
                // git replaces a link, and does not write through it.
                Reached::Path if outcome.root.is_some() => toucher.entry(&normalised(path)),
                Reached::Path => toucher.path(path),
                Reached::Tree => toucher.tree(path, &Filter::default(), None),
            }
        })
    }
}
