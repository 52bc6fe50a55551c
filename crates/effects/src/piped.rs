//! Changes that take their paths from git's output, where no list can be followed.

use crate::command::Invocation;
use crate::git::{GitTarget, Select};
use crate::shell::Reader;
use crate::{Certainty, Content, Effect, EffectKind, Files, Paths, Reach, Target, UNKNOWN};
use steering_shell::{Arguments, Command, Output};

/// What stands between `git status` and `rm`, to cut the paths out of its lines.
const FILTERS: [&str; 13] =
    ["grep", "egrep", "rg", "awk", "gawk", "cut", "sed", "tr", "sort", "head", "tail", "xargs", "read"];

fn removes_unknown(effect: &Effect) -> bool {
    let Target::Files(Files { paths, .. }) = &effect.target else { return false };
    effect.kind == EffectKind::Delete
        && match paths {
            Paths::Named(named) => named.text.chars().all(|char| char == UNKNOWN),
            Paths::Listed(listed) => !listed.listing.is_known && listed.before.is_empty(),
        }
}

fn applies_unknown_patch(effect: &Effect) -> bool {
    matches!(&effect.target, Target::Files(Files { reach: Reach::Members(patch), .. }) if patch.content == Content::Unknown)
}

impl Reader<'_, '_> {
    /// `git status -s | cut -c4- | xargs rm` may remove any changed file, and `git diff | git apply -R` discards the
    /// changes. `own` are the effects that the command at `at` has so far.
    pub(crate) fn piped_from_git(&self, at: usize, own: &[Effect]) -> Vec<Effect> {
        let (earlier, command) = (&self.walk.commands[..at], &self.walk.commands[at]);
        let is_reversed = || command.arguments().iter().any(|arg| matches!(arg.text, "-R" | "--reverse"));
        let (subcommand, kind) = match own {
            _ if own.iter().any(removes_unknown) => ("status", EffectKind::Delete),
            _ if own.iter().any(applies_unknown_patch) && is_reversed() => ("diff", EffectKind::Discard),
            _ => return Vec::new(),
        };
        let Some(source) = earlier.iter().rposition(|other| !FILTERS.contains(&other.program)) else {
            return Vec::new();
        };
        let Some(target) = self.selected_by(source, subcommand) else { return Vec::new() };
        let selecting = |select| GitTarget { select, modes: Vec::new(), ..target.clone() };
        let picks_untracked = |filter: &Command| filter.arguments().iter().any(|arg| arg.text.contains('?'));
        let targets = match kind {
            EffectKind::Discard => vec![target.clone()],
            _ if earlier[source..].iter().any(picks_untracked) => vec![selecting(Select::Untracked)],
            _ => vec![selecting(Select::Untracked), selecting(Select::Modified)],
        };
        let effect = |target| Effect::new(kind, Target::Git(Box::new(target)), command.realm, Some(at));
        targets.into_iter().map(|target| Effect { certainty: Certainty::Possible, ..effect(target) }).collect()
    }

    fn selected_by(&self, at: usize, subcommand: &str) -> Option<GitTarget> {
        let command =
            Some(&self.walk.commands[at]).filter(|it| it.program == "git" && it.output == Output::Captured)?;
        let arguments = Arguments::new(self.programs.get(command.program), command.arguments());
        arguments.with_subcommand(&[subcommand.to_owned()])?;
        let invocation =
            Invocation { reader: self, arguments: &arguments, cwd: command.cwd, command: Some((at, command)) };
        GitTarget::new(arguments.program.effects.as_ref()?.first()?, &invocation)
    }
}
