//! Work that an earlier step of the call has copied or moved.

use crate::disk::{Disk, Flow, below, join};
use crate::touches::{Everything, Toucher, located, normalised};
use std::sync::Arc;
use steering_effects::git::Select;
use steering_effects::{Effect, EffectKind, Files, Filter, Globbing, Paths, Reach, Step, Target, Wildcards};

pub(super) struct Copy {
    /// With its links resolved.
    pub source: String,
    landing: String,
    moves: bool,
}

pub(super) struct Copies(Vec<Copy>);

impl Copy {
    fn landing_of(&self, path: &str) -> Option<String> {
        below(&self.source, path)
            .map(|rest| if rest.is_empty() { self.landing.clone() } else { join(&self.landing, rest) })
    }

    /// Whether `effect` is seen to remove the place where `path` lands.
    pub fn is_removed_by(&self, effect: &Effect, path: &str) -> bool {
        self.landing_of(path).is_some_and(|landing| removes(effect, &landing) == Some(true))
    }
}

impl Copies {
    pub fn made_by(steps: &[Arc<Step>], disk: &Disk) -> Flow<Self> {
        let mut copies = Vec::new();
        for step in steps {
            let Target::Files(Files { paths, reach: Reach::Landing(copy) }) = &step.target else { continue };
            if !paths.is_known() || copy.tree.as_ref().is_some_and(|filter| *filter != Filter::default()) {
                continue;
            }
            let toucher = Toucher { disk, interest: &Everything, kind: step.kind, visit: &|_| Ok(()) };
            disk.each_located(paths, &mut |destination| {
                toucher.each_landing(destination, copy, &mut |landing, source| {
                    let is_copied = |source: &&str| copy.tree.is_some() || disk.is_directory(source) != Some(true);
                    // `cp -n` leaves what is there.
                    let lands = step.kind != EffectKind::Create || disk.kind(&landing).is_none();
                    let source = source.filter(is_copied).filter(|_| lands).map(|source| disk.real_entry(source));
                    copies.extend(source.map(|source| Copy {
                        source,
                        landing: normalised(&landing),
                        moves: step.moves,
                    }));
                    Ok(())
                })
            })?;
        }
        Ok(Self(copies))
    }

    pub fn moves(&self) -> impl Iterator<Item = &Copy> {
        self.0.iter().filter(|copy| copy.moves)
    }

    /// Whether a file has a copy that none of the call's effects removes.
    pub fn keep(&self, path: &str, effects: &[Effect]) -> bool {
        let mut landings = self.0.iter().filter_map(|copy| copy.landing_of(path)).peekable();
        landings.peek().is_some()
            && landings.all(|landing| effects.iter().all(|effect| removes(effect, &landing) == Some(false)))
    }
}

/// Whether an effect removes a path that is not on the disk yet. `None` if that cannot be told from its text.
fn removes(effect: &Effect, path: &str) -> Option<bool> {
    let maybe_below = |folder: Option<&str>| folder.filter(|folder| below(folder, path).is_none()).map(|_| false);
    let (named, reach) = match &effect.target {
        _ if effect.kind != EffectKind::Delete || effect.if_empty.is_some() || effect.if_missing.is_some() => {
            return Some(false);
        }
        Target::Files(Files { paths: Paths::Named(named), reach }) => (named, reach),
        Target::Files(Files { paths, .. }) => return maybe_below(paths.cwd()),
        Target::Git(target) if target.select == Select::Clean => return maybe_below(Some(&target.cwd)),
        Target::Git(_) | Target::Resource { .. } => return Some(false),
    };
    let pattern = normalised(&located(named.cwd.as_deref(), &named.text).filter(|_| named.unknowns.is_empty())?);
    if pattern.contains("**") || matches!(reach, Reach::Extraneous(_)) {
        return maybe_below(pattern.split("/**").next());
    }
    let matches = |part: &str, name: &str| {
        part == name
            || (named.globbing != Globbing::None && Wildcards::new(part).is_some_and(|glob| glob.matches(name, &mut 0)))
    };
    let mut names = path.split('/');
    let is_on_the_way =
        pattern.trim_end_matches('/').split('/').all(|part| names.next().is_some_and(|name| matches(part, name)));
    Some(is_on_the_way && (names.next().is_none() || matches!(reach, Reach::Tree(_))))
}
