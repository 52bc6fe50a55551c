//! The unsaved work that an effect would destroy: content that no commit holds, and that is not the agent's own.

mod copies;
mod recovery;
mod trees;

use crate::disk::{Disk, EntryKind, Flow, Stop, below, names};
use crate::git::{Dropped, MAX_COUNTED_COMMITS};
use crate::survey::places::{Place, Places};
use crate::touches::{Interest, Touch, Toucher, each_scene};
use copies::Copies;
pub use recovery::Recovery;
use std::cell::RefCell;
use steering_effects::{Effect, EffectKind, Filter, Reach, Realm, Target};
use steering_project::git::{Location, Overrides};
use trees::Trees;

/// More files than this are not counted.
pub const MAX_LOSSES: usize = 1000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    /// The file, or for stashes and commits the top of their work tree.
    pub path: String,
    /// What is lost, if it is no file.
    pub description: Option<String>,
    /// It goes with a git directory, of which checkpoints have no copy.
    pub is_in_git_dir: bool,
}

pub(crate) struct Search<'s> {
    pub disk: &'s Disk,
    pub places: &'s Places,
    /// The rule's other conditions.
    pub interest: &'s dyn Interest,
    pub admits: &'s dyn Fn(Touch) -> Flow<bool>,
    /// All of the call's effects.
    pub effects: &'s [Effect],
}

/// What both want.
struct Both<'b>(&'b dyn Interest, &'b dyn Interest);

impl Interest for Both<'_> {
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        self.0.wants(path, is_directory) && self.1.wants(path, is_directory)
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        self.0.may_want_inside(folder) && self.1.may_want_inside(folder)
    }
}

pub(crate) fn counted_commits(count: usize) -> String {
    match count {
        1 => "1 commit".to_owned(),
        MAX_COUNTED_COMMITS.. => format!("{count} or more commits"),
        _ => format!("{count} commits"),
    }
}

impl Search<'_> {
    /// Adds to `losses`, and ends with [`Stop::Enough`] at [`MAX_LOSSES`].
    pub fn losses(&self, effect: &Effect, losses: &RefCell<Vec<Loss>>) -> Flow {
        if effect.realm != Realm::Local {
            return Ok(());
        }
        let add = |loss: Loss| {
            let mut losses = losses.borrow_mut();
            if !losses.contains(&loss) {
                losses.push(loss);
            }
            if losses.len() < MAX_LOSSES { Ok(()) } else { Err(Stop::Enough) }
        };
        let Some(roots) = self.roots_for(effect) else { return Ok(()) };
        each_scene(self.disk, effect, &mut |steps| {
            let trees = Trees::new(self.disk, self.places, &roots);
            let copies = Copies::made_by(steps, self.disk)?;
            let interest = Both(self.interest, &trees);
            // `rmdir` and `find -delete` take a folder only once it is empty.
            let spares_folders = matches!(&effect.target, Target::Files(files) if files.reach == Reach::Itself);
            let is_spared = |touch: Touch| spares_folders && self.disk.kind(touch.real) == Some(EntryKind::Directory);
            let at_risk = |touch: Touch| match !is_spared(touch) && (self.admits)(touch)? {
                true => trees.losses_at(touch)?.into_iter().try_for_each(add),
                false => Ok(()),
            };
            let visit = |touch: Touch| match copies.keep(touch.real, self.effects) {
                true => Ok(()),
                false => at_risk(touch),
            };
            let toucher = Toucher { disk: self.disk, interest: &interest, kind: effect.kind, visit: &visit };
            match &effect.target {
                Target::Git(target) => {
                    let outcome =
                        self.disk.git_outcome(target, effect.kind, &|folder| interest.may_want_inside(folder))?;
                    let root = outcome.root.as_deref().unwrap_or(&target.cwd);
                    if self.interest.wants(root, &|| true) {
                        outcome.dropped.iter().filter_map(|dropped| self.loss_of(dropped, root)).try_for_each(add)?;
                    }
                    toucher.offer_outcome(&outcome)?;
                    outcome.gap.map_or(Ok(()), |cause| Err(Stop::Git(cause)))?;
                }
                Target::Files(files) => toucher.files(files)?,
                Target::Resource { .. } => {}
            }
            // What an earlier step has moved is not on the disk yet where this effect will find it.
            for moved in copies.moves() {
                let visit = |touch: Touch| match moved.is_removed_by(effect, touch.real) {
                    true => at_risk(touch),
                    false => Ok(()),
                };
                Toucher { visit: &visit, ..toucher }.tree(&moved.source, &Filter::default(), None)?;
            }
            trees.finish()
        })
    }

    /// The work trees that count: the project's, and one that a git command is pointed at. `None` for a scratch repository.
    fn roots_for(&self, effect: &Effect) -> Option<Vec<String>> {
        let mut roots: Vec<_> = self.places.project.roots().cloned().collect();
        let Target::Git(target) = &effect.target else { return Some(roots) };
        let folder = crate::touches::located(Some(&target.cwd), target.work_tree.as_deref().unwrap_or("."))?;
        let folder = self.disk.real_path(&format!("{folder}/"));
        if matches!(self.places.of(&folder), Place::Temporary | Place::Caches) {
            return None;
        }
        if let Ok(Some(location)) = Location::find(&names::path_of(&folder), &Overrides::default()) {
            let work_trees = location.linked_work_trees().into_iter().chain([location]);
            roots.extend(work_trees.filter_map(|it| Some(names::text_of(it.work_tree?.as_os_str()))));
        }
        Some(roots)
    }

    fn loss_of(&self, dropped: &Dropped, root: &str) -> Option<Loss> {
        let session = self.disk;
        let description = match dropped {
            Dropped::File(path) if session.is_own_file(path) => return None,
            Dropped::File(path) => return Some(Loss::of_file(path)),
            Dropped::Stash { stash, .. } if session.is_own_commit(stash.commit) => return None,
            Dropped::Stash { position, stash } => format!("stash@{{{position}}} ({})", stash.message),
            Dropped::Commits { commits, .. } if commits.iter().all(|id| session.is_own_commit(*id)) => return None,
            Dropped::Commits { holder, commits } => {
                format!("{} that only {holder} holds", counted_commits(commits.len()))
            }
        };
        Some(Loss { path: root.to_owned(), description: Some(description), is_in_git_dir: false })
    }
}

impl Loss {
    fn of_file(path: &str) -> Self {
        Self { path: path.to_owned(), description: None, is_in_git_dir: false }
    }

    /// A file is named from `folder`, if it lies below it.
    pub fn shown(&self, folder: &str) -> String {
        self.description.clone().unwrap_or_else(|| names::shown(below(folder, &self.path).unwrap_or(&self.path)))
    }
}

/// Whether an effect of this kind can lose content that is staged, where the disk has no file.
fn reaches_index(kind: EffectKind) -> bool {
    kind == EffectKind::Discard
}
