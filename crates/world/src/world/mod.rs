//! The project as it would be at one point of a call, and how each step changes that.

mod file_steps;
mod queries;
mod worlds;

pub use queries::{Branches, Standing, StatusInquiry, StatusQuestion};
pub(crate) use worlds::Worlds;

use crate::disk::{Disk, Flow, Overlay};
use crate::git::{Detail, Git, Outlook, Sites, State};
use file_steps::{FileSteps, IgnoreGuess};
use std::rc::Rc;
use steering_effects::git::GitCommand;
use steering_effects::{Certainty, EffectKind, Step, Target};

/// The changes that a call's steps have made. The default is the project as it is.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct World {
    pub files: Rc<Overlay>,
    pub git: State,
}

/// What all the worlds of one call are laid over.
pub(crate) struct Ground {
    pub disk: Disk,
    pub sites: Sites,
}

/// One world, ready to be asked.
pub(crate) struct View<'v> {
    pub world: &'v World,
    pub disk: Disk,
    sites: &'v Sites,
}

/// What may come of one command.
#[derive(Default)]
struct Applied {
    /// If it succeeds.
    worlds: Vec<World>,
    outlook: Outlook,
    /// It may succeed and still leave the world as it was.
    may_do_nothing: bool,
    /// It may do some of its work and then fail.
    may_fail_late: bool,
}

impl View<'_> {
    pub fn git(&self) -> Git<'_> {
        Git { state: &self.world.git, sites: self.sites, disk: &self.disk }
    }
}

impl World {
    /// What is left when the steps are too many to follow: the project as it is, with nothing sure of its repositories.
    fn lost() -> Self {
        let mut world = Self::default();
        world.git.is_lost = true;
        world
    }

    pub fn view<'v>(&'v self, ground: &'v Ground) -> View<'v> {
        View { world: self, disk: ground.disk.under(&self.files), sites: &ground.sites }
    }

    /// `steps` are those of the command at this index.
    fn apply(&self, command: usize, steps: &[Step], detail: Detail, ground: &Ground) -> Flow<Applied> {
        let mut applied = Applied::default();
        let view = self.view(ground);
        for guess in [IgnoreGuess::Everything, IgnoreGuess::Nothing] {
            let mut files = FileSteps::new(&view, command, detail, guess);
            for step in steps {
                files.apply(step)?;
            }
            applied.outlook = files.outlook.clone();
            applied.may_do_nothing = files.may_do_nothing;
            applied.may_fail_late = files.has_removed;
            applied.worlds.push(Self { files: files.after.overlay.clone(), git: self.git.clone() });
            if !files.has_guessed.get() {
                break;
            }
        }
        for step in steps {
            let Target::Git(git) = &step.target else { continue };
            applied.may_do_nothing |= step.certainty == Certainty::Possible;
            for world in std::mem::take(&mut applied.worlds) {
                world.apply_git(git, step.kind, detail, ground, &mut applied)?;
            }
        }
        Ok(applied)
    }

    fn apply_git(
        &self,
        command: &GitCommand,
        kind: EffectKind,
        detail: Detail,
        ground: &Ground,
        applied: &mut Applied,
    ) -> Flow {
        let view = self.view(ground);
        let enters = |folder: &str| view.disk.overlay.has_filled(folder) || !view.disk.kinds().can_pass_over(folder);
        let played = view.git().play(command, kind, detail, &enters)?;
        applied.outlook = played.outcome.outlook.max(std::mem::take(&mut applied.outlook));
        applied.may_do_nothing |= played.outcome.may_do_nothing || played.outcome.gap.is_some();
        applied.worlds.push(Self { files: played.disk.overlay, git: played.state });
        Ok(())
    }
}
