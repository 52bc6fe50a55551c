//! What a call's removals would reach if the variables that it never set were empty.

use crate::order::has_succeeded;
use crate::reader::Reader;
use crate::{
    Effect, EffectKind, Files, Globbing, ListSource, Listed, Named, Paths, Reach, Realm, Target, resolve_path,
};
use std::cell::RefCell;
use steering_programs::{HOLE, Programs, Trait};
use steering_shell::{Command, Walk};

/// Each costs a pass over the walk.
const MAX_COMMANDS: usize = 64;

/// Reads one command as if its unchecked variables were empty.
pub(crate) struct Emptying<'w, 'a> {
    walk: &'w Walk<'a>,
    programs: &'w Programs,
    command: &'w Command<'a>,
    /// Those that have been read as empty.
    variables: RefCell<Vec<&'a str>>,
}

impl Emptying<'_, '_> {
    /// Whether the unknown piece that was written so is one of those variables.
    pub fn empties(&self, spelling: &str) -> bool {
        let Some(name) = self.walk.unchecked_variable(self.command, spelling) else { return false };
        // `mkdir -p "$OUT" &&` fails if it is empty.
        let needs_it = |other: &Command| {
            self.programs.get(other.program).has(Trait::RefusesEmpty)
                && other.arguments().iter().any(|arg| !arg.may_vanish && self.walk.holes.show(arg.text) == spelling)
        };
        let mut commands = self.walk.commands.iter().enumerate();
        if commands.any(|(at, other)| needs_it(other) && has_succeeded(self.walk, at, self.command)) {
            return false;
        }
        let mut variables = self.variables.borrow_mut();
        if !variables.contains(&name) {
            variables.push(name);
        }
        true
    }

    /// Where the last `cd` would have led. `cd ""` stays where it is, and succeeds.
    fn directory(&self) -> Option<String> {
        let earlier = self.walk.commands.iter().filter(|other| other.position < self.command.position);
        let moves = earlier.filter(|other| self.programs.get(other.program).has(Trait::EntersFolder));
        let cd = moves.max_by_key(|other| other.position)?;
        let mut folder = String::new();
        for (at, piece) in cd.arguments().last()?.text.split(HOLE).enumerate() {
            if at % 2 == 0 {
                folder.push_str(piece);
            } else if !self.empties(&self.walk.holes.show(&format!("{HOLE}{piece}{HOLE}"))) {
                return None;
            }
        }
        resolve_path(cd.cwd, if folder.is_empty() { "." } else { &folder })
    }

    /// What the command at `at` then removes, each with [`Effect::if_empty`] set.
    fn removals(&self, at: usize) -> Vec<Effect> {
        let mut reader = Reader::new(self.walk, self.programs);
        reader.emptying = Some(self);
        let mut removals = reader.program_effects(at).list;
        let directory = if self.command.cwd.is_none() { self.directory() } else { None };
        let variables: Vec<_> = self.variables.take().iter().map(|name| format!("${name}")).collect();
        if variables.is_empty() {
            return Vec::new();
        }
        removals.retain(|effect| effect.kind == EffectKind::Delete);
        for removal in &mut removals {
            removal.if_empty = Some(variables.join(" and "));
            let Target::Files(files) = &mut removal.target else { continue };
            root_of_find(files);
            if let Paths::Named(named @ Named { cwd: None, .. }) = &mut files.paths {
                named.cwd.clone_from(&directory);
            }
        }
        removals
    }
}

/// The removals that would then be added to a call's `effects`.
pub fn removals_if_empty(walk: &Walk, programs: &Programs, effects: &[Effect]) -> Vec<Effect> {
    let removes_unknown = |effect: &&Effect| {
        effect.kind == EffectKind::Delete && matches!(&effect.target, Target::Files(files) if !files.paths.is_known())
    };
    let mut commands: Vec<_> = effects.iter().filter(removes_unknown).filter_map(|effect| effect.command).collect();
    commands.dedup();
    let mut found = Vec::new();
    for at in commands.into_iter().take(MAX_COMMANDS) {
        let emptying = Emptying { walk, programs, command: &walk.commands[at], variables: RefCell::default() };
        for mut removal in emptying.removals(at) {
            let Target::Files(Files { paths, .. }) = &removal.target else { continue };
            // On another machine the home folder is not known either.
            let is_known = paths.is_known() || matches!(paths, Paths::Listed(_)) || removal.realm != Realm::Local;
            let is_new = !effects.iter().any(|old| old.command == removal.command && old.target == removal.target);
            if is_known && is_new {
                whole_folder(&mut removal);
                found.push(removal);
            }
        }
    }
    found
}

/// A `find` that picks no names removes what is in its root.
fn root_of_find(files: &mut Files) {
    let Paths::Listed(Listed { listing, .. }) = &files.paths else { return };
    let picks_names =
        |word: &str| word.starts_with('-') && ["name", "path", "regex"].iter().any(|test| word.ends_with(test));
    if let [ListSource::Find { roots, .. }] = &listing.sources[..]
        && let [root] = &roots[..]
        && !listing.origin.split(' ').any(picks_names)
    {
        *files = Files { paths: root.clone(), reach: Reach::Tree(Box::default()) };
    }
}

/// To remove `folder/*` is to remove the folder, as far as its owner is concerned.
fn whole_folder(effect: &mut Effect) {
    let Target::Files(Files { paths: Paths::Named(named), .. }) = &mut effect.target else { return };
    let name = named.text.rsplit('/').next().unwrap_or_default();
    if named.globbing != Globbing::None && matches!(name, "*" | "**" | ".*") {
        named.text = format!("{}.", &named.text[..named.text.len() - name.len()]);
    }
}
