//! Changes that take their paths or their content from another command's output, where no list can be followed.

use crate::command::Invocation;
use crate::git::{GitTarget, Mode, Select, restores};
use crate::shell::Reader;
use crate::{
    Certainty, Content, Effect, EffectKind, Effects, Files, Landing, ListFormat, Members, Named, Paths, Placement,
    Reach, Target, UNKNOWN,
};
use steering_shell::{Arguments, Command, Output};

/// What stands between `git status` and `rm`, to cut the paths out of its lines.
const FILTERS: [&str; 13] =
    ["grep", "egrep", "rg", "awk", "gawk", "cut", "sed", "tr", "sort", "head", "tail", "xargs", "read"];

/// How many commands back the one that wrote a copy's source is looked for.
const MAX_LOOK_BACK: usize = 16;

fn removes_unknown(effect: &Effect) -> bool {
    let Target::Files(Files { paths, .. }) = &effect.target else { return false };
    effect.kind == EffectKind::Delete
        && match paths {
            Paths::Named(named) => named.text.chars().all(|char| char == UNKNOWN),
            Paths::Listed(listed) => !listed.listing.is_known && listed.before.is_empty(),
        }
}

/// The folder and the members of a patch or an archive whose content is not known.
fn unread(effect: &Effect, format: ListFormat) -> Option<(&str, &Members)> {
    let Target::Files(Files { paths, reach: Reach::Members(members) }) = &effect.target else { return None };
    (members.format == format && members.content == Content::Unknown).then_some((paths.cwd()?, members))
}

fn is_reversed(command: &Command) -> bool {
    command.arguments().iter().any(|arg| matches!(arg.text, "-R" | "--reverse"))
}

impl Reader<'_, '_> {
    /// `own` are the effects that the command at `at` has so far.
    pub(crate) fn piped_from_git(&self, at: usize, own: &[Effect]) -> Vec<Effect> {
        let mut found = self.changed_files(at, own);
        for effect in own.iter().filter(|effect| effect.kind == EffectKind::Overwrite) {
            found.extend(self.put_back(at, effect));
            found.extend(self.unpacked(at, effect).into_iter().flatten());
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
            Reach::Itself if commands[at].program == "tee" => &commands[self.feeder(at)?],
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
    fn unpacked(&self, at: usize, effect: &Effect) -> Option<Vec<Effect>> {
        let (folder, _) = unread(effect, ListFormat::Tar).filter(|(_, members)| members.strip.is_none())?;
        let (source, mut packed) = (self.feeder(at)?, Effects::default());
        let possible = |kind, target| Effect {
            certainty: Certainty::Possible,
            ..Effect::new(kind, target, effect.realm, Some(at))
        };
        if let Some(archive) = self.selected_by(source, "archive") {
            let is_moved = self.walk.commands[source].arguments().iter().any(|arg| arg.text.starts_with("--prefix"));
            let target = GitTarget { select: Select::Restore, modes: vec![Mode::Overlay, Mode::All], ..archive };
            let is_in_place = target.cwd == folder && !is_moved;
            return is_in_place.then(|| vec![possible(EffectKind::Discard, Target::Git(Box::new(target)))]);
        }
        if !self.walk.commands[source].program.ends_with("tar") {
            return None;
        }
        Reader::new(self.walk, self.programs).command(source, &mut packed);
        let landing = |read: Effect| {
            let Target::Files(Files { paths: Paths::Named(named), reach: Reach::Tree(tree) }) = read.target else {
                return None;
            };
            let parent = named.text.trim_matches('/').rsplit_once('/').map_or(".", |(parent, _)| parent);
            let paths = Paths::Named(Named::plain(parent.to_owned(), Some(folder.to_owned())));
            let sources = vec![(Some(named).filter(|it| it.unknowns.is_empty()).map(Paths::Named)?, read.realm)];
            let copy = Landing { sources, tree: Some(*tree), placement: Placement::Inside, slash_is_contents: false };
            Some(possible(EffectKind::Overwrite, Target::Files(Files { paths, reach: Reach::Landing(Box::new(copy)) })))
        };
        Some(packed.list.into_iter().filter(|read| read.kind.reads()).filter_map(landing).collect())
    }

    /// `git status -s | cut -c4- | xargs rm` may remove any changed file, and `git diff | git apply -R` discards the
    /// changes.
    fn changed_files(&self, at: usize, own: &[Effect]) -> Vec<Effect> {
        let (earlier, command) = (&self.walk.commands[..at], &self.walk.commands[at]);
        let (subcommand, kind) = match own {
            _ if own.iter().any(removes_unknown) => ("status", EffectKind::Delete),
            _ if own.iter().any(|it| unread(it, ListFormat::Patch).is_some()) => ("diff", EffectKind::Discard),
            _ => return Vec::new(),
        };
        let Some(source) = earlier.iter().rposition(|other| !FILTERS.contains(&other.program)) else {
            return Vec::new();
        };
        let Some(target) = self.selected_by(source, subcommand) else { return Vec::new() };
        let selecting = |select| GitTarget { select, modes: Vec::new(), ..target.clone() };
        let picks_untracked = |filter: &Command| filter.arguments().iter().any(|arg| arg.text.contains('?'));
        let targets = match kind {
            EffectKind::Discard if is_reversed(command) == is_reversed(&earlier[source]) => Vec::new(),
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
