//! The earlier steps of a call that change what a later effect finds: git's commands, moves and copies.

use crate::git::Select;
use crate::{Certainty, Effect, EffectKind, Files, Paths, Reach, Realm, Target, resolve_path};
use std::cell::OnceCell;
use std::sync::Arc;
use steering_programs::Programs;
use steering_shell::{Command, Step as WalkStep, Walk};

/// An effect that has more steps before it is looked at as if none of them were sure to have happened.
const MAX_STEPS: usize = 48;

#[derive(Debug)]
pub struct Step {
    pub kind: EffectKind,
    pub target: Target,
    /// For a copy: its command also takes the source away.
    pub moves: bool,
}

/// Oldest first.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    /// The steps that have succeeded on every path to the effect.
    pub sure: Vec<Arc<Step>>,
    /// Those, and the steps that may have.
    pub possible: Vec<Arc<Step>>,
}

impl Earlier {
    /// Among the effects of one call, these nearly always tell one history from another.
    pub fn counts(&self) -> [usize; 2] {
        [self.sure.len(), self.possible.len()]
    }
}

/// The ways in which one command has ended, over all paths to some point.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Endings {
    not_run: bool,
    failed: bool,
    succeeded: bool,
}

impl Endings {
    fn or(self, other: Self) -> Self {
        Self {
            not_run: self.not_run || other.not_run,
            failed: self.failed || other.failed,
            succeeded: self.succeeded || other.succeeded,
        }
    }
}

/// By each step of the walk.
fn endings(walk: &Walk, wanted: usize) -> Vec<Endings> {
    const NEVER: Endings = Endings { not_run: false, failed: false, succeeded: false };
    let mut all: Vec<Endings> = Vec::with_capacity(walk.steps.len());
    for step in walk.steps.iter() {
        let at = |step: &u32| all[*step as usize];
        all.push(match step {
            WalkStep::Start => Endings { not_run: true, ..NEVER },
            WalkStep::Ran { command, succeeded, .. } if *command as usize == wanted => {
                Endings { succeeded: *succeeded, failed: !succeeded, ..NEVER }
            }
            WalkStep::Repeated { after, commands } | WalkStep::Detached { after, commands } => {
                at(after).or(Endings { succeeded: commands.contains(&(wanted as u32)), ..NEVER })
            }
            WalkStep::Ran { after, .. } | WalkStep::Waited { after } => at(after),
            WalkStep::Both(first, _) if !at(first).not_run => at(first),
            WalkStep::Both(_, second) if !at(second).not_run => at(second),
            WalkStep::Join(one, other) | WalkStep::Both(one, other) => at(one).or(at(other)),
        });
    }
    all
}

/// Whether the command at `earlier` has succeeded on every path to `later`.
pub(crate) fn has_succeeded(walk: &Walk, earlier: usize, later: &Command) -> bool {
    endings(walk, earlier)[later.after as usize] == Endings { not_run: false, failed: false, succeeded: true }
}

pub(crate) fn makes_no_folder(command: &Command, programs: &Programs) -> bool {
    let program = programs.get(command.program);
    command.args.is_empty() || command.program == "rm" || (program.effects.is_some() && !program.can.write)
}

impl Effect {
    /// What `effects` would lose where a `cd` fails and the call goes on, as in `cd biuld; rm -rf *`.
    pub fn if_cd_fails(walk: &Walk, programs: &Programs, effects: &[Self]) -> Vec<Self> {
        // After a command that may make a folder, the disk no longer says whether it is missing.
        let first = walk.commands.iter().take_while(|command| makes_no_folder(command, programs)).enumerate();
        let moves = first.filter(|(_, command)| matches!(command.program, "cd" | "pushd")).take(MAX_STEPS);
        let mut found = Vec::new();
        for (at, cd) in moves {
            let (Some(start), Some(target)) = (cd.cwd, cd.arguments().last()) else { continue };
            let (folder, endings) = (resolve_path(cd.cwd, target.text), OnceCell::new());
            for effect in
                effects.iter().filter(|effect| matches!(effect.kind, EffectKind::Delete | EffectKind::Discard))
            {
                let Some(command) = effect.command.filter(|own| *own > at).map(|own| &walk.commands[own]) else {
                    continue;
                };
                if command.cwd != folder.as_deref() {
                    continue;
                }
                let ended = endings.get_or_init(|| self::endings(walk, at))[command.after as usize];
                let mut moved = Self { if_missing: folder.clone(), ..effect.clone() };
                match &mut moved.target {
                    _ if !ended.succeeded || !(ended.not_run || ended.failed) => continue,
                    Target::Files(Files { paths: Paths::Named(named), .. }) => named.cwd = Some(start.to_owned()),
                    Target::Git(target) => target.cwd = start.to_owned(),
                    _ => continue,
                }
                found.push(moved);
            }
        }
        found
    }

    fn is_step(&self) -> bool {
        self.realm == Realm::Local
            && match &self.target {
                Target::Git(target) => !self.kind.reads() && !matches!(target.select, Select::Clean | Select::Abort),
                Target::Files(Files { reach, .. }) => matches!(reach, Reach::Landing(_)),
                Target::Resource { .. } => false,
            }
    }

    /// Whether earlier steps can change what this touches, or what is lost by that.
    pub(crate) fn depends_on_steps(&self) -> bool {
        matches!(self.target, Target::Git(_)) || matches!(self.kind, EffectKind::Delete | EffectKind::Discard)
    }

    /// A hook, a conflict or a remote often refuses these, so they count only where the script tests their status.
    fn often_fails(&self) -> bool {
        let Target::Git(target) = &self.target else { return true };
        matches!(target.select, Select::Commit | Select::Push | Select::Merge)
    }
}

/// Gives each effect the steps that come before it.
pub(crate) fn link(walk: &Walk, effects: &mut [Effect]) {
    let Some(last) = effects.iter().rposition(Effect::depends_on_steps) else { return };
    let places: Vec<usize> = (0..last).filter(|at| effects[*at].is_step()).take(MAX_STEPS + 1).collect();
    for (count, at) in places.iter().copied().enumerate() {
        let (earlier, later) = effects[..=last].split_at_mut(at + 1);
        if count == MAX_STEPS {
            later.iter_mut().for_each(|effect| effect.earlier.sure.clear());
            return;
        }
        let source = &earlier[at];
        let Some(command) = source.command else { continue };
        // A link is no copy.
        if matches!(walk.commands[command].program, "ln" | "gln" | "link") {
            continue;
        }
        let mut own = earlier.iter().rev().take_while(|other| other.command == source.command);
        let moves = own.any(|other| other.kind == EffectKind::Move);
        let step = Arc::new(Step { kind: source.kind, target: source.target.clone(), moves });
        let endings = endings(walk, command);
        for effect in later.iter_mut().filter(|effect| effect.depends_on_steps()) {
            let Some(own_command) = effect.command else { continue };
            let ended = match own_command == command {
                true => Endings { not_run: false, failed: false, succeeded: true },
                false => endings[walk.commands[own_command].after as usize],
            };
            if ended.succeeded {
                effect.earlier.possible.push(step.clone());
            }
            if ended.succeeded
                && !ended.not_run
                && !(ended.failed && source.often_fails())
                && source.certainty == Certainty::Sure
            {
                effect.earlier.sure.push(step.clone());
            }
        }
    }
}
