//! Taking changes back, as an entry of its own: plan, save what is in the way, write, and record.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use steering_env::fs::private_dirs;

use super::diff::Patch;
use super::git::{GitStep, forget_stale_sizes, is_sound, restore_objects};
use super::git_plan::GitPlanner;
use super::made::Made;
use super::plan::{FilePlan, Planner, Terms, by_path};
use super::step::{Action, Step, Subject};
use super::write::Writer;
use crate::error::Result;
use crate::paths::{holds, path_of, remove, shown, text_of};
use crate::retention::OLD_VERSIONS;
use crate::snapshot::{Actor, Harm, Target, Targets};
use crate::store::{Change, Contents, Entry, Item, Progress, Project};
use crate::timeline::{Occasion, Timeline};
use crate::version::Version;

/// A command is not in a hurry, and what it brings back is copied again by the next call.
const COPYING_TIME: Duration = Duration::from_millis(300);

pub(crate) struct Reversal<'r> {
    pub timeline: &'r Timeline,
    /// In the order in which they were made.
    pub changes: Vec<Change>,
    /// The entry that the reversal is to be.
    pub entry: Entry,
    pub terms: Terms,
    pub restored: BTreeMap<String, Version>,
    /// An earlier try was killed, and may have brought back half of a repository.
    pub was_cut_short: bool,
    /// Set for a rewind: the ids of the changes to refs whose commits a remote has got since.
    pub pushed: Option<BTreeSet<i64>>,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub steps: Vec<Step>,
    /// Its own entry, if it has changed anything.
    pub entry: Option<i64>,
    pub diff: Option<Vec<u8>>,
}

struct Plans {
    files: Vec<FilePlan>,
    /// By git directory, the files of the repositories that come back whole.
    repositories: BTreeMap<String, Vec<FilePlan>>,
    made: Made,
}

impl Timeline {
    /// Brings the project's timeline up to date for a command. On a full disk, what was saved before still comes back.
    pub(crate) fn catch_up(&self, project: &mut Project) -> Result<()> {
        if self.snapshot(project, Occasion::lasting(COPYING_TIME), |_| Ok(())).is_err() {
            project.reload()?;
        }
        Ok(())
    }
}

impl Reversal<'_> {
    fn root(&self) -> &str {
        &self.entry.work_tree
    }

    fn plan_files(&self, project: &Project) -> Plans {
        let contents = &Contents::of(project);
        let planner = Planner { project, contents, root: self.root(), terms: self.terms, restored: &self.restored };
        let made = if self.terms.removes { Made::by(&self.changes, project, self.root()) } else { Made::default() };
        let mut destroyed = BTreeMap::<&str, Vec<&Change>>::new();
        for change in self.changes.iter().filter(|change| change.item == Item::GitFile && !made.covers(change)) {
            destroyed.entry(&change.name).or_default().push(change);
        }
        // A repository that was made anew gets its refs back, and keeps its own files.
        destroyed.retain(|git_dir, _| !is_sound(git_dir) || self.was_cut_short);
        let mut files = Vec::new();
        let is_of_file =
            |change: &&Change| matches!(change.item, Item::File | Item::GitSetting) && !made.covers(change);
        for change in self.changes.iter().filter(is_of_file) {
            match destroyed.iter_mut().rev().find(|(git_dir, _)| holds(git_dir, &change.path)) {
                Some((_, changes)) => changes.push(change),
                None => files.push(change),
            }
        }
        let forced = Planner { terms: Terms { is_forced: true, removes: false, ..self.terms }, ..planner };
        let mut repositories = BTreeMap::new();
        for (git_dir, changes) in destroyed {
            let mut plans = forced.plans(&changes);
            // The user may have worked in it since the try that was killed.
            if is_sound(git_dir) {
                plans.retain(|plan| plan.current.is_none());
            }
            repositories.insert(git_dir.to_owned(), plans);
        }
        Plans { repositories, files: planner.plans(&files), made }
    }

    fn plan_git(&self, plans: &Plans, is_preview: bool) -> Vec<GitStep> {
        let comes_back_whole = |change: &Change| {
            let is_inside = |whole: &String| change.git_dir().is_some_and(|git_dir| holds(whole, git_dir));
            is_preview && plans.repositories.keys().any(is_inside)
        };
        let changes = self.changes.iter().filter(|change| !comes_back_whole(change) && !plans.made.covers(change));
        GitPlanner::new(self.root(), self.terms.removes, self.pushed.as_ref(), &plans.made)
            .plan(&Vec::from_iter(changes))
    }

    /// The git directories that may lack objects which the changes need.
    fn git_dirs(&self) -> BTreeSet<&str> {
        let needed = self.changes.iter().filter(|change| change.old.is_some()).filter_map(|change| match change.item {
            Item::Ref | Item::Stash => Some(change.path.as_str()),
            Item::Head | Item::GitFile => Some(change.name.as_str()),
            Item::Objects if !is_sound(&change.path) => Some(change.path.as_str()),
            _ => None,
        });
        needed.collect()
    }

    pub fn preview(&self, project: &Project, with_diff: bool) -> Outcome {
        let plans = self.plan_files(project);
        let diff = with_diff.then(|| self.patch_of(project, &plans.files));
        let git = self.plan_git(&plans, true);
        let damaged = self.damaged(&plans);
        let steps = self.steps_of(project, plans, git, &damaged, true);
        Outcome { steps, entry: None, diff }
    }

    /// Without git's config, whose URLs may hold passwords.
    fn patch_of(&self, project: &Project, plans: &[FilePlan]) -> Vec<u8> {
        let contents = &Contents::of(project);
        let mut patch = Patch::new(self.root(), contents, self.timeline, project, &self.changes);
        let shown = by_path(self.changes.iter().filter(|change| change.is_of_work()));
        for plan in plans.iter().filter(|plan| plan.step.does_something() && shown.contains_key(plan.path.as_str())) {
            patch.add(&plan.path, plan.current.as_ref(), plan.target.as_ref());
        }
        patch.text
    }

    /// The repositories that have lost only objects.
    fn damaged(&self, plans: &Plans) -> Vec<String> {
        let objects = self.changes.iter().filter(|change| change.item == Item::Objects && !plans.made.covers(change));
        objects.map(|change| change.path.clone()).filter(|git_dir| !is_sound(git_dir)).collect()
    }

    /// `finish` runs in the transaction that ends the entry, if there is one.
    pub fn run(
        &self,
        project: &mut Project,
        finish: impl Fn(&mut Project, i64, &[Step]) -> Result<()>,
    ) -> Result<Outcome> {
        let mut plans = self.plan_files(project);
        let damaged = self.damaged(&plans);
        let has_work = !damaged.is_empty()
            || plans.made.going().next().is_some()
            || plans.files.iter().chain(plans.repositories.values().flatten()).any(|plan| plan.step.does_something())
            || self.plan_git(&plans, true).iter().any(|planned| planned.step.does_something());
        let entry = if has_work { self.save_what_is_there(project, &mut plans)? } else { None };

        let contents = &Contents::of(project);
        let writer = || Writer::new(contents, project.temporary_database());
        // A repository that goes has blobs that other files need, and is in the way of the folders around it.
        let is_around = |plan: &mut FilePlan| plans.made.going().any(|git_dir| holds(&plan.path, git_dir));
        let mut around: Vec<_> = plans.files.extract_if(.., is_around).collect();
        writer().apply(&mut plans.files);
        plans.made.remove_repositories();
        writer().apply(&mut around);
        plans.files.append(&mut around);
        let mut objects = Ok(());
        for files in plans.repositories.values_mut() {
            writer().apply(files);
        }
        if has_work {
            objects = restore_objects(project, &self.git_dirs(), self.changes.first().map_or(0, |first| first.id));
        }
        let mut git = self.plan_git(&plans, false);
        // `HEAD` goes first, since a try after a kill knows it only beside the tip that it had.
        git.sort_by_key(|planned| (planned.step.kind != Subject::Head, planned.step.action == Action::Remove));
        git.iter_mut().for_each(GitStep::run);
        if self.terms.removes {
            forget_stale_sizes(project, plans.files.iter().map(|plan| plan.path.as_str()));
        }

        let mut steps = self.steps_of(project, plans, git, &damaged, false);
        if let Err(error) = objects {
            let mut step = Step::new(Subject::Repository, "objects".to_owned(), Action::Skip);
            step.skip(error);
            steps.push(step);
        }
        if let Some(entry) = entry {
            let occasion = Occasion { ending: &[entry], ..Occasion::lasting(COPYING_TIME) };
            // If this fails, the next snapshot finds the same changes, and puts them down to the same entry.
            let finish = |project: &mut Project| {
                project.store.set_progress(entry, Progress::Ended)?;
                finish(project, entry, &steps)
            };
            if self.timeline.snapshot(project, occasion, finish).is_err() {
                project.reload()?;
            }
        }
        Ok(Outcome { steps, entry, diff: None })
    }

    /// Begins the entry. A file that is in the way and cannot be saved stays, and the missing ones still come back.
    fn save_what_is_there(&self, project: &mut Project, plans: &mut Plans) -> Result<Option<i64>> {
        let mut targets = Targets { folders: vec![self.root().to_owned()], is_understood: true, ..Targets::default() };
        for plan in
            plans.files.iter().chain(plans.repositories.values().flatten()).filter(|it| it.step.does_something())
        {
            // A link saves a file that is replaced by a rename, but not one that is written to.
            let harm = if plan.is_in_place || plan.goes_through_sqlite() { Harm::Overwritten } else { Harm::Removed };
            targets.files.insert(plan.path.clone(), Target { harm, is_scratch: false });
        }
        for from in plans.files.iter().filter_map(|plan| plan.moved_to.clone()) {
            targets.files.insert(from, Target { harm: Harm::None, is_scratch: false });
        }
        let starting = Some(Actor { entry: self.entry.clone(), family: None, targets });
        let occasion = Occasion { starting, label: &|_| self.entry.label.clone(), ..Occasion::lasting(COPYING_TIME) };
        let taken = self.timeline.snapshot(project, occasion, |_| Ok(()));
        if taken.is_err() {
            project.reload()?;
        }
        plans.made.keep_unsaved(taken.as_ref().ok().filter(|_| project.state.outline.settings.limits.is_some()));
        let contents = Contents::of(project);
        let moved: BTreeSet<_> = plans.files.iter().filter_map(|plan| plan.moved_to.clone()).collect();
        for plan in plans.files.iter_mut().filter(|plan| plan.step.does_something() && !moved.contains(&plan.path)) {
            let Some(current) = plan.current.as_ref().filter(|current| !current.is_folder()) else { continue };
            let is_only_mode = plan.target.as_ref().is_some_and(|target| contents.has_same_bytes(current, target));
            let cause = match &taken {
                Err(error) => Some(error.to_string()),
                Ok(_) if project.state.outline.settings.limits.is_none() => Some("checkpoints are off".to_owned()),
                Ok(_) => project.state.files().get(&plan.path).and_then(|file| file.why_not_kept()).map(str::to_owned),
            };
            if let Some(cause) = cause.filter(|_| !is_only_mode) {
                plan.step.skip(format!("the file that is there now could not be saved: {cause}"));
            }
        }
        Ok(taken.ok().map(|taken| taken.entry))
    }

    fn steps_of(
        &self,
        project: &Project,
        plans: Plans,
        git: Vec<GitStep>,
        damaged: &[String],
        is_preview: bool,
    ) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut whole: BTreeMap<_, _> = damaged.iter().map(|git_dir| (git_dir.clone(), Vec::new())).collect();
        whole.extend(plans.repositories);
        for (git_dir, files) in &whole {
            let mut step = Step::new(Subject::Repository, shown(self.root(), git_dir), Action::Restore);
            if let Some(failed) = files.iter().map(|plan| &plan.step).find(|step| step.has_failed()) {
                step.skip(format!("{}: {}", failed.name, failed.reason.as_deref().unwrap_or_default()));
            } else if !is_preview && !is_sound(git_dir) {
                step.skip("git cannot read it all the same, since not all of it was saved");
            }
            steps.push(step);
        }
        steps.extend(plans.made.into_steps());
        let paths: BTreeSet<String> = plans.files.iter().map(|plan| plan.path.clone()).collect();
        for FilePlan { path, mut step, target, .. } in plans.files {
            let inside = format!("{path}/");
            let has_files = paths.range(inside.clone()..).next().is_some_and(|next| next.starts_with(&inside));
            let is_implied =
                step.action == Action::None || (has_files && matches!(step.action, Action::Restore | Action::Remove));
            if (step.kind == Subject::Folder && is_implied) || (self.terms.removes && step.action == Action::None) {
                continue;
            }
            if step.action == Action::Skip && !is_preview {
                step.copy = target.and_then(|old| self.readable_copy(project, &path, &old, steps.len()));
            }
            steps.push(step);
        }
        for change in self.changes.iter().filter(|change| change.item == Item::StagedCopy) {
            let mut step = Step::new(Subject::Staged, shown(self.root(), &change.path), Action::Skip);
            step.skip("its checkpoint is too old to go back into the index");
            step.copy = change.old_file().and_then(|old| self.readable_copy(project, &change.path, old, steps.len()));
            steps.push(step);
        }
        let git = git.into_iter().map(|planned| planned.step);
        steps.extend(git.filter(|step| (whole.is_empty() && !self.terms.removes) || step.action != Action::None));
        steps
    }

    /// Writes an old version out, where the user can read it.
    fn readable_copy(&self, project: &Project, path: &str, old: &Version, number: usize) -> Option<String> {
        let contents = &Contents::of(project);
        if old.is_folder() || old.content.why_not_kept().is_some() {
            return None;
        }
        if let Some(held) = old.content.held().map(|held| project.held_path(held)) {
            return held.exists().then(|| text_of(held));
        }
        let folder = project.folder().join(OLD_VERSIONS).join(format!("{}-{number}", self.changes.first()?.entry));
        let copy = folder.join(path_of(path).file_name()?);
        private_dirs().recursive(true).create(&folder).and_then(|()| remove(&copy)).ok()?;
        let writer = Writer::new(contents, copy.clone());
        writer.fill(&copy, old).inspect_err(|_| _ = remove(&copy)).ok().map(|_| text_of(copy))
    }
}
