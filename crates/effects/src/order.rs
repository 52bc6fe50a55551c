//! The order of a call's effects: the steps that change what a later effect finds, and the paths between them.

use crate::git::{Folder, GitCommand, Select};
use crate::{Certainty, Effect, EffectKind, Effects, Files, Paths, Realm, Target, resolve_path};
use std::collections::BTreeMap;
use std::sync::Arc;
use steering_programs::{Programs, Trait};
use steering_shell::{Command, Step as Node, StepId, Walk};

/// Each costs a pass over the walk.
const MAX_FAILING_CDS: usize = 48;

/// One change that a command makes to the files or to a repository.
#[derive(Debug)]
pub struct Step {
    pub kind: EffectKind,
    pub target: Target,
    pub certainty: Certainty,
    pub makes: Makes,
}

/// What a step leaves at the path that it writes.
#[derive(Debug, PartialEq, Eq)]
pub enum Makes {
    Folder,
    Link,
    /// A file to which it writes this text. Only the text of an ignore file is kept.
    Text(String),
    Other,
}

/// All of one call's steps.
#[derive(Debug, Default)]
pub struct Steps {
    /// The walk's paths.
    pub graph: Vec<Node>,
    /// By the index of their command.
    pub by_command: BTreeMap<usize, Vec<Step>>,
}

/// The point in its call at which a command starts.
#[derive(Clone, Debug)]
pub struct Moment {
    pub steps: Arc<Steps>,
    pub after: StepId,
}

impl Steps {
    pub fn git_commands(&self, command: usize) -> impl Iterator<Item = &GitCommand> {
        self.by_command.get(&command).into_iter().flatten().filter_map(|step| match &step.target {
            Target::Git(command) => Some(&**command),
            _ => None,
        })
    }
}

/// Gathers the call's steps, and tells each effect where it stands among them.
pub(crate) fn link(walk: &Walk, programs: &Programs, effects: &mut Effects) {
    let mut by_command = BTreeMap::<usize, Vec<Step>>::new();
    for effect in &effects.list {
        if let Some(at) = effect.command.filter(|at| is_step(effect, &walk.commands[*at], *at)) {
            let makes = made_by(effect, walk, &walk.commands[at], programs);
            let step = Step { kind: effect.kind, target: effect.target.clone(), certainty: effect.certainty, makes };
            by_command.entry(at).or_default().push(step);
        }
    }
    // These are only steps: no file can be named for them.
    effects.list.retain(|effect| match &effect.target {
        Target::Git(git) => git.select != Select::Unknown && git.place.cwd().is_some(),
        _ => true,
    });
    if by_command.is_empty() {
        return;
    }
    let steps = Arc::new(Steps { graph: walk.steps.to_vec(), by_command });
    for effect in &mut effects.list {
        effect.moment = effect.command.map(|at| Moment { steps: steps.clone(), after: walk.commands[at].after });
    }
    effects.steps = steps;
}

fn is_step(effect: &Effect, command: &Command, at: usize) -> bool {
    // A push changes a remote, wherever it runs.
    let is_push = matches!(&effect.target, Target::Git(git) if git.select == Select::Push);
    if effect.kind.reads() || (effect.realm != Realm::Local && !is_push) {
        return false;
    }
    match &effect.target {
        // An alias is no known subcommand, but what it runs has been read.
        Target::Git(git) => git.select != Select::Unknown || command.inner_end as usize <= at + 1,
        Target::Files(_) => effect.kind != EffectKind::Attributes,
        Target::Resource(_) => false,
    }
}

fn made_by<'a>(effect: &Effect, walk: &Walk<'a>, command: &Command<'a>, programs: &Programs) -> Makes {
    let Target::Files(Files { paths, .. }) = &effect.target else { return Makes::Other };
    if let Paths::Named(file) = paths
        && file.text.ends_with(".gitignore")
        && let Some(text) = walk.text_written_by(command, &file.text)
    {
        return Makes::Text(text);
    }
    let program = programs.get(command.program);
    if program.has(Trait::MakesFolders) && effect.kind == EffectKind::Create {
        return Makes::Folder;
    }
    if program.has(Trait::Links) { Makes::Link } else { Makes::Other }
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
            Node::Start => Endings { not_run: true, ..NEVER },
            Node::Ran { command, succeeded, .. } if *command as usize == wanted => {
                Endings { succeeded: *succeeded, failed: !succeeded, ..NEVER }
            }
            Node::Repeated { after, commands } | Node::Detached { after, commands } => {
                at(after).or(Endings { succeeded: commands.contains(&(wanted as u32)), ..NEVER })
            }
            Node::Ran { after, .. } | Node::Waited { after } => at(after),
            Node::Both(first, _) if !at(first).not_run => at(first),
            Node::Both(_, second) if !at(second).not_run => at(second),
            Node::Join(one, other) | Node::Both(one, other) => at(one).or(at(other)),
        });
    }
    all
}

/// Whether the command at `earlier` has succeeded on every path to `later`.
pub(crate) fn has_succeeded(walk: &Walk, earlier: usize, later: &Command) -> bool {
    endings(walk, earlier)[later.after as usize] == Endings { not_run: false, failed: false, succeeded: true }
}

fn makes_no_folder(command: &Command, programs: &Programs) -> bool {
    let program = programs.get(command.program);
    command.args.is_empty() || program.has(Trait::MakesNoFolder) || (program.effects.is_some() && !program.can.write)
}

impl Effect {
    /// What `effects` would lose where a `cd` fails and the call goes on, as in `cd biuld; rm -rf *`.
    pub fn if_cd_fails(walk: &Walk, programs: &Programs, effects: &[Self]) -> Vec<Self> {
        // After a command that may make a folder, the disk no longer says whether it is missing.
        let first = walk.commands.iter().take_while(|command| makes_no_folder(command, programs)).enumerate();
        let cds = first.filter(|(_, command)| programs.get(command.program).has(Trait::EntersFolder));
        let mut found = Vec::new();
        for (at, cd) in cds.take(MAX_FAILING_CDS) {
            let (Some(start), Some(target)) = (cd.cwd, cd.arguments().last()) else { continue };
            let folder = resolve_path(cd.cwd, target.text);
            let endings = endings(walk, at);
            for effect in effects {
                let Some(own) = effect.command.filter(|own| *own > at) else { continue };
                let command = &walk.commands[own];
                let ended = endings[command.after as usize];
                let runs_either_way = ended.succeeded && (ended.not_run || ended.failed);
                let loses = matches!(effect.kind, EffectKind::Delete | EffectKind::Discard);
                if loses && runs_either_way && command.cwd == folder.as_deref() {
                    found.extend(effect.started_in(start).map(|moved| Self { if_missing: folder.clone(), ..moved }));
                }
            }
        }
        found
    }

    fn started_in(&self, folder: &str) -> Option<Self> {
        let mut moved = self.clone();
        match &mut moved.target {
            Target::Files(Files { paths: Paths::Named(named), .. }) => named.cwd = Some(folder.to_owned()),
            Target::Git(git) => git.place.folder = Folder::Known(folder.to_owned()),
            _ => return None,
        }
        Some(moved)
    }
}
