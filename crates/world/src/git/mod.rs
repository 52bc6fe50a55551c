//! What a git command would do in the repository as it is, after the git commands that come before it in the call.
//!
//! Each command is played on a [`Model`], which gives the files that it touches and leaves the model as git would leave
//! the repository. So `git stash -u && git clean -fd` removes nothing, and `git add -A && git reset --hard` does.

mod index;
mod merges;
mod model;
mod nested;
mod operands;
mod pathspec;
mod reading;
mod refs;
mod saved;
mod scene;
mod stashes;
mod untracked;
mod work_tree;

pub(crate) use model::Model;
pub(crate) use refs::MAX_COUNTED_COMMITS;
pub(crate) use scene::Repositories;

use crate::disk::{Disk, Flow};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use pathspec::{Operand, Pathspec};
use rustc_hash::FxHashSet;
use scene::Scene;
use steering_effects::EffectKind as Kind;
use steering_effects::git::{GitTarget, Mode, Select};
use steering_project::git::{Location, Stash};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reached {
    Path,
    /// With all that is in it.
    Tree,
}

/// Work that is lost, though no file on the disk is touched.
pub(crate) enum Dropped {
    /// Its only copy was in a stash or a commit that the same call made.
    File(String),
    Stash {
        position: usize,
        stash: Stash,
    },
    Commits {
        holder: String,
        commits: Vec<ObjectId>,
    },
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub reached: Vec<(Reached, String, Kind)>,
    paths: FxHashSet<String>,
    pub dropped: Vec<Dropped>,
    /// What a listing prints that is no path.
    pub lines: Vec<String>,
    /// The top of the work tree.
    pub root: Option<String>,
    /// Why the repository could not be read. Only the paths that the command names are then reached.
    pub gap: Option<String>,
}

impl Outcome {
    fn reach(&mut self, how: Reached, path: String, kind: Kind) {
        self.paths.insert(path.clone());
        self.reached.push((how, path, kind));
    }

    fn has_reached(&self, path: &str) -> bool {
        self.paths.contains(path)
    }
}

/// A command with its operands expanded.
#[derive(Clone, Copy)]
struct Request<'r> {
    disk: &'r Disk,
    target: &'r GitTarget,
    kind: Kind,
    operands: &'r [Operand],
    /// How many operands stand before `--`.
    separator: Option<usize>,
    /// Whether anything in a folder can matter.
    enters: &'r dyn Fn(&str) -> bool,
}

/// One command in one work tree.
struct Run<'r> {
    request: Request<'r>,
    model: Model,
    /// The command's folder, from the top of the work tree.
    prefix: BString,
    scene: &'r mut Scene,
    outcome: &'r mut Outcome,
}

impl<'r> std::ops::Deref for Run<'r> {
    type Target = Request<'r>;

    fn deref(&self) -> &Self::Target {
        &self.request
    }
}

impl Run<'_> {
    fn has(&self, mode: Mode) -> bool {
        self.target.has(mode)
    }

    fn touch(&mut self, path: &BStr, kind: Kind) {
        self.outcome.reach(Reached::Path, self.model.path_of(path), kind);
    }

    /// Call this before looking at `model.files`.
    fn scan(&mut self) -> Flow {
        self.model.scan(self.request.disk)
    }

    /// Goes on in another work tree, at its top.
    fn within(&mut self, location: &Location, play: impl FnOnce(&mut Run) -> Flow) -> Flow {
        self.request.run_in(location, None, self.scene, self.outcome, play)
    }

    fn play(&mut self) -> Flow {
        match self.target.select {
            Select::Tracked => self.tracked()?,
            Select::Untracked => self.list_untracked()?,
            Select::Modified => self.modified()?,
            Select::Diff => self.diff()?,
            Select::Object => self.objects()?,
            Select::Show => self.show()?,
            Select::ShowStash => self.show_stash()?,
            Select::Log => self.log()?,
            Select::Branches => self.branches()?,
            Select::Add => self.add()?,
            Select::Commit => self.commit()?,
            Select::Unstage => self.unstage()?,
            Select::Keep => self.keep(),
            Select::Push => self.push()?,
            Select::Clean => self.clean()?,
            Select::Remove => self.remove()?,
            Select::Restore => self.restore(self.request.target.revision.as_ref(), self.request.operands)?,
            Select::Checkout => self.checkout()?,
            Select::Switch => self.switch(self.request.target.revision.as_ref())?,
            Select::Reset => self.reset()?,
            Select::Merge => self.merge()?,
            Select::Pull => self.pull()?,
            Select::Rebase => self.rebase()?,
            Select::Pick => self.pick()?,
            Select::Abort => self.abort()?,
            Select::Stash => self.stash()?,
            Select::Unstash => self.unstash()?,
            Select::DropStash => self.drop_stash()?,
            Select::DeleteBranch => self.delete_refs("refs/heads/")?,
            Select::DeleteTag => self.delete_refs("refs/tags/")?,
            Select::DeleteRef => self.delete_refs("")?,
            Select::SetBranch => self.set_ref("refs/heads/")?,
            Select::SetRef => self.set_ref("")?,
            Select::WorkTree => self.remove_linked_work_tree()?,
            Select::Submodules => self.remove_submodules()?,
            Select::UpdateSubmodules => self.update_submodules()?,
        }
        Ok(())
    }

    /// `None` if there is no operand.
    fn pathspec(&self, operands: &[Operand]) -> Option<Pathspec> {
        (!operands.is_empty()).then(|| Pathspec::new(operands, self.prefix.as_bstr(), &self.model.repository))
    }

    fn current_folder(&self) -> Pathspec {
        Pathspec::of_folder(self.prefix.as_bstr())
    }
}
