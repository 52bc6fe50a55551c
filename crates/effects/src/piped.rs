//! Changes that take their paths or their content from another command's output, where no list can be followed.

use crate::git::{GitCommand, Mode, Select, restores};
use crate::reader::Reader;
use crate::{
    Content, Effect, EffectKind, Files, Landing, ListFormat, Members, Named, Paths, Placement, Reach, Target, UNKNOWN,
};
use steering_programs::{TargetSpec, Trait};
use steering_shell::{Arguments, Command, Output};

/// How many commands back the one that wrote a copy's source is looked for.
const MAX_LOOK_BACK: usize = 16;

fn removes_unknown(effect: &Effect) -> bool {
    let Target::Files(Files { paths, .. }) = &effect.target else { return false };
    let is_unknown = match paths {
        Paths::Named(named) => named.text.chars().all(|char| char == UNKNOWN),
        Paths::Listed(listed) => !listed.listing.is_known && listed.before.is_empty(),
    };
    effect.kind == EffectKind::Delete && is_unknown
}

/// The folder and the members of a patch or an archive whose content is not known.
fn unread(effect: &Effect, format: ListFormat) -> Option<(&str, &Members)> {
    let Target::Files(Files { paths, reach: Reach::Members(members) }) = &effect.target else { return None };
    if members.format != format || members.content != Content::Unknown {
        return None;
    }
    Some((paths.cwd()?, members))
}

fn is_reversed(command: &Command) -> bool {
    command.arguments().iter().any(|arg| matches!(arg.text, "-R" | "--reverse"))
}

/// Where the tree that `tar c` reads lands when it is unpacked in `folder`.
fn landing_of(read: Effect, folder: &str) -> Option<Files> {
    let Target::Files(Files { paths: Paths::Named(named), reach: Reach::Tree(tree) }) = read.target else {
        return None;
    };
    if !read.kind.reads() || !named.unknowns.is_empty() {
        return None;
    }
    let parent = named.text.trim_matches('/').rsplit_once('/').map_or(".", |(parent, _)| parent);
    let paths = Paths::Named(Named::plain(parent.to_owned(), Some(folder.to_owned())));
    let sources = vec![(Paths::Named(named), read.realm)];
    let copy = Landing { sources, tree: Some(*tree), placement: Placement::Inside, slash_is_contents: false };
    Some(Files { paths, reach: Reach::Landing(Box::new(copy)) })
}

impl Reader<'_, '_> {
    /// `own` are the effects that the command at `at` has so far.
    pub(crate) fn piped_from_git(&self, at: usize, own: &[Effect]) -> Vec<Effect> {
        let mut found = Vec::new();
        if own.iter().any(removes_unknown) {
            found.extend(self.removed_by_status(at));
        } else if own.iter().any(|effect| unread(effect, ListFormat::Patch).is_some()) {
            found.extend(self.reversed_diff(at));
        }
        for effect in own.iter().filter(|effect| effect.kind == EffectKind::Overwrite) {
            found.extend(self.put_back(at, effect));
            found.extend(self.unpacked(at, effect));
        }
        found
    }

    /// The command whose output the one at `at` is fed.
    fn feeder(&self, at: usize) -> Option<usize> {
        at.checked_sub(1).filter(|source| self.walk.commands[*source].output == Output::Captured)
    }

    /// `git show HEAD:a | tee a`, and `git show HEAD:a > b; mv b a`, discard the changes to `a`.
    fn put_back(&self, at: usize, effect: &Effect) -> Option<Effect> {
        let Target::Files(Files { paths: paths @ Paths::Named(file), reach }) = &effect.target else { return None };
        let commands = &self.walk.commands;
        let source = match reach {
            Reach::Itself if self.programs.get(commands[at].program).has(Trait::SavesInput) => {
                &commands[self.feeder(at)?]
            }
            Reach::Landing(copy) => {
                let [(Paths::Named(copied), _)] = &copy.sources[..] else { return None };
                let wrote = |it: &&Command| it.redirections.iter().any(|to| to.target.text == copied.text);
                commands[..at].iter().rev().take(MAX_LOOK_BACK).find(wrote)?
            }
            _ => return None,
        };
        let target = Target::Files(Files { paths: paths.clone(), reach: Reach::Itself });
        restores(source, &file.text).then(|| Effect::new(EffectKind::Discard, target, effect.realm, Some(at)))
    }

    /// `tar c … | tar x` is a copy, and `git archive HEAD | tar x` at the same place puts files back.
    fn unpacked(&self, at: usize, effect: &Effect) -> Vec<Effect> {
        let Some((folder, Members { strip: None, .. })) = unread(effect, ListFormat::Tar) else { return Vec::new() };
        let Some(source) = self.feeder(at) else { return Vec::new() };
        let packer = &self.walk.commands[source];
        if let Some(archive) = self.selected_by(source, "archive") {
            let has_prefix = packer.arguments().iter().any(|arg| arg.text.starts_with("--prefix"));
            if has_prefix || archive.place.cwd() != Some(folder) {
                return Vec::new();
            }
            let target = GitCommand { select: Select::Restore, modes: vec![Mode::Overlay, Mode::All], ..archive };
            return vec![self.possible_on_git(at, EffectKind::Discard, target)];
        }
        if !self.programs.get(packer.program).has(Trait::PrintsTar) {
            return Vec::new();
        }
        let landings = self.program_effects(source).list.into_iter().filter_map(|read| landing_of(read, folder));
        let overwrite = |files| Effect::new(EffectKind::Overwrite, Target::Files(files), effect.realm, Some(at));
        landings.map(overwrite).map(Effect::only_possible).collect()
    }

    /// `git status -s | cut -c4- | xargs rm` may remove any changed file.
    fn removed_by_status(&self, at: usize) -> Vec<Effect> {
        let Some(source) = self.before_filters(at) else { return Vec::new() };
        let Some(status) = self.selected_by(source, "status") else { return Vec::new() };
        let removal = |select| {
            self.possible_on_git(at, EffectKind::Delete, GitCommand { select, modes: Vec::new(), ..status.clone() })
        };
        let picks_untracked = |filter: &Command| filter.arguments().iter().any(|arg| arg.text.contains('?'));
        if self.walk.commands[source..at].iter().any(picks_untracked) {
            vec![removal(Select::Untracked)]
        } else {
            vec![removal(Select::Untracked), removal(Select::Modified)]
        }
    }

    /// `git diff | git apply -R` discards the changes.
    fn reversed_diff(&self, at: usize) -> Option<Effect> {
        let source = self.before_filters(at)?;
        let diff = self.selected_by(source, "diff")?;
        if is_reversed(&self.walk.commands[at]) == is_reversed(&self.walk.commands[source]) {
            return None;
        }
        Some(self.possible_on_git(at, EffectKind::Discard, diff))
    }

    /// The last command before `at` that does more than filter lines.
    fn before_filters(&self, at: usize) -> Option<usize> {
        self.walk.commands[..at].iter().rposition(|other| !self.programs.get(other.program).has(Trait::FiltersLines))
    }

    fn possible_on_git(&self, at: usize, kind: EffectKind, target: GitCommand) -> Effect {
        Effect::new(kind, Target::Git(Box::new(target)), self.walk.commands[at].realm, Some(at)).only_possible()
    }

    /// What the command at `at` selects, if it is that subcommand of git and its output is captured.
    fn selected_by(&self, at: usize, subcommand: &str) -> Option<GitCommand> {
        let command = &self.walk.commands[at];
        if command.output != Output::Captured {
            return None;
        }
        let arguments = Arguments::new(self.programs.get(command.program), command.arguments());
        arguments.with_subcommand(&[subcommand.to_owned()])?;
        let spec = arguments.program.effects.as_ref()?.first()?;
        let TargetSpec::Git(git) = &spec.target else { return None };
        GitCommand::new(git, &spec.on, &self.invocation(at, &arguments))
    }
}
