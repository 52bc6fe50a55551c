//! What a call's removals would reach if the variables that it never set were empty.

use crate::order::has_succeeded;
use crate::shell::Reader;
use crate::{
    Effect, EffectKind, Effects, Files, Globbing, ListSource, Listed, Paths, Reach, Realm, Target, resolve_path,
};
use std::cell::RefCell;
use steering_programs::{HOLE, Programs};
use steering_shell::{Command, Walk};

/// Each costs a pass over the walk.
const MAX_COMMANDS: usize = 64;

/// Reads one command as if its unchecked variables were empty.
pub(crate) struct Emptying<'w, 'a> {
    walk: &'w Walk<'a>,
    command: &'w Command<'a>,
    variables: RefCell<Vec<&'a str>>,
}

impl Emptying<'_, '_> {
    /// Whether the unknown piece that was written so is one of those variables.
    pub fn empties(&self, spelling: &str) -> bool {
        let Some(name) = self.walk.unchecked_variable(self.command, spelling) else { return false };
        // `mkdir -p "$OUT" &&` fails if it is empty.
        let needs_it = |other: &Command| {
            matches!(other.program, "mkdir" | "ls" | "stat" | "realpath")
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
        let cd = earlier.filter(|other| matches!(other.program, "cd" | "pushd")).max_by_key(|other| other.position)?;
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
}

/// The further effects, each with [`Effect::if_empty`] set.
pub fn removals_if_empty(walk: &Walk, programs: &Programs, effects: &[Effect]) -> Vec<Effect> {
    let is_open = |effect: &&Effect| {
        effect.kind == EffectKind::Delete && matches!(&effect.target, Target::Files(files) if !files.paths.is_known())
    };
    let mut commands: Vec<_> = effects.iter().filter(is_open).filter_map(|effect| effect.command).collect();
    commands.dedup();
    let mut found = Vec::new();
    for at in commands.into_iter().take(MAX_COMMANDS) {
        let emptying = Emptying { walk, command: &walk.commands[at], variables: RefCell::default() };
        let mut own = Effects::default();
        let reader = Reader::new(walk, programs);
        Reader { emptying: Some(&emptying), ..reader }.command(at, &mut own);
        let directory = emptying.command.cwd.is_none().then(|| emptying.directory()).flatten();
        let variables = emptying.variables.take().iter().map(|name| format!("${name}")).collect::<Vec<_>>();
        let is_new = |new: &Effect| !effects.iter().any(|old| old.command == new.command && old.target == new.target);
        for mut effect in
            own.list.into_iter().filter(|effect| effect.kind == EffectKind::Delete && !variables.is_empty())
        {
            let Target::Files(files) = &mut effect.target else { continue };
            root_of_find(files);
            let paths = &mut files.paths;
            if let Paths::Named(named) = paths {
                named.cwd = named.cwd.take().or(directory.clone());
            }
            // On another machine the home folder is not known either.
            let is_known = paths.is_known() || matches!(paths, Paths::Listed(_)) || effect.realm != Realm::Local;
            if is_known && is_new(&effect) {
                whole_folder(&mut effect);
                found.push(Effect { if_empty: Some(variables.join(" and ")), ..effect });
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
