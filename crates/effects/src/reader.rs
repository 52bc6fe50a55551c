//! The effects of a walked command line.

use crate::command::{CommandEffects, Invocation};
use crate::destinations::{Destination, Destinations};
use crate::emptied::Emptying;
use crate::mounted::Mounted;
use crate::resources::destroyed_disk;
use crate::{Content, Effect, Effects, Files, Globbing, ListSource, Listed, Listing, Named, Paths, Reach, Target};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use steering_programs::find::{self, Action};
use steering_programs::{EffectKind, HOLE, Programs, Role, Runs, Trait};
use steering_shell::{Arg, Arguments, Command, ListingId, Redirection, Walk};

/// No file has a longer path.
const MAX_PATH: usize = 4096;

/// Reads the effects out of one walk.
pub(crate) struct Reader<'w, 'a> {
    pub walk: &'w Walk<'a>,
    pub programs: &'w Programs,
    pub listings: RefCell<FxHashMap<ListingId, Arc<Listing>>>,
    /// How many listings are being built, one inside the other.
    pub depth: Cell<usize>,
    /// An earlier command has made a file or a folder.
    pub has_created: Cell<bool>,
    destinations: OnceCell<Destinations<'a>>,
    pub files: Option<&'w dyn steering_shell::Files>,
    /// Set while a command is read as if its variables were empty.
    pub emptying: Option<&'w Emptying<'w, 'a>>,
    /// Set while a container's command is read for what it does to this machine's files.
    pub mounted: Option<Mounted<'a>>,
}

pub fn effects_of(walk: &Walk, programs: &Programs) -> Effects {
    effects_with_files(walk, programs, None)
}

/// With `files`, the statements in the files that a database client is given are read too.
pub fn effects_with_files(walk: &Walk, programs: &Programs, files: Option<&dyn steering_shell::Files>) -> Effects {
    let mut reader = Reader::new(walk, programs);
    reader.files = files;
    let mut effects = Effects::default();
    for at in 0..walk.commands.len() {
        let mut own = reader.all_effects(at);
        if own.has_gaps {
            effects.unknown.push(at);
        }
        effects.list.append(&mut own.list);
    }
    effects.complete = effects.unknown.is_empty();
    crate::order::link(walk, programs, &mut effects);
    effects
}

impl Target {
    fn is_known(&self) -> bool {
        let Files { paths, reach } = match self {
            Self::Files(files) => files,
            Self::Git(git) => return git.place.cwd().is_some(),
            Self::Resource(_) => return true,
        };
        let is_reach_known = match reach {
            Reach::Itself | Reach::Tree(_) => true,
            Reach::Landing(copy) | Reach::Extraneous(copy) => copy.sources.iter().all(|(paths, _)| paths.is_known()),
            Reach::Members(members) => members.content != Content::Unknown,
        };
        paths.is_known() && is_reach_known
    }
}

/// These are streams, and no files.
fn is_stream(path: &str) -> bool {
    let name = path.strip_prefix("/dev/").unwrap_or_default();
    matches!(name, "null" | "stdin" | "stdout" | "stderr" | "tty") || name.starts_with("fd/")
}

/// A program in the project, such as `./test`, is not the one that its name says.
fn is_installed(command: &Command) -> bool {
    let folder = command.args[0].text.strip_suffix(command.program).unwrap_or_default();
    folder.is_empty() || folder.ends_with("/.bin/") || (folder.starts_with('/') && folder.ends_with("bin/"))
}

impl<'w, 'a> Reader<'w, 'a> {
    pub fn new(walk: &'w Walk<'a>, programs: &'w Programs) -> Self {
        Self {
            walk,
            programs,
            listings: RefCell::default(),
            depth: Cell::new(0),
            has_created: Cell::new(false),
            destinations: OnceCell::new(),
            files: None,
            emptying: None,
            mounted: None,
        }
    }

    /// Whether the unknown piece that was written so is read as empty.
    pub fn takes_for_empty(&self, spelling: &str) -> bool {
        self.emptying.is_some_and(|emptying| emptying.empties(spelling))
    }

    pub fn show(&self, text: &str) -> String {
        self.walk.holes.show(text).into_owned()
    }

    /// The paths that an argument's text stands for: one, unless its lines come from listings.
    pub fn paths(&self, text: &str, globbing: Globbing, cwd: Option<&str>) -> Vec<Paths> {
        let has_listing = text.contains(HOLE) && text.lines().any(|line| self.walk.listings.in_line(line).is_some());
        // Elsewhere a line break is part of the name.
        let most_lines = if has_listing { usize::MAX } else { 1 };
        let mut all = Vec::new();
        for line in text.splitn(most_lines, '\n') {
            if line.len() > MAX_PATH || is_stream(line) {
                continue;
            }
            if let Some(listed) = self.listed(line, globbing, cwd) {
                all.push(Paths::Listed(listed));
                continue;
            }
            let named = match self.mounted.map(|mounted| mounted.translate(line, cwd)) {
                None => self.named(line, globbing, cwd),
                Some(Some((path, cwd))) => self.named(&path, globbing, cwd.as_deref()),
                Some(None) => continue,
            };
            if !named.text.is_empty() {
                all.push(Paths::Named(named));
            }
        }
        all
    }

    fn listed(&self, line: &str, globbing: Globbing, cwd: Option<&str>) -> Option<Listed> {
        let steering_shell::Listed { before, listings, after } = self.walk.listings.in_line(line)?;
        let listing = match listings {
            [only] => self.listing(*only),
            _ => self.joined(listings),
        };
        // `find -execdir` changes the directory and the name together, so `{}` is still the entry.
        let cwd = match &listing.sources[..] {
            [found @ ListSource::Find { .. }] if cwd.is_none() && self.show(line) == "{}" => found.cwd(),
            _ => cwd,
        };
        Some(Listed {
            before: before.to_owned(),
            after: after.to_owned(),
            cwd: cwd.map(str::to_owned),
            listing,
            globbing,
        })
    }

    fn joined(&self, ids: &[ListingId]) -> Arc<Listing> {
        let listings: Vec<_> = ids.iter().map(|id| self.listing(*id)).collect();
        let origin = listings.iter().map(|listing| listing.origin.as_str()).collect::<Vec<_>>().join("; ");
        let source = |listing| ListSource::Paths(Paths::Listed(Listed::whole(listing, None)));
        Arc::new(Listing::new(listings.into_iter().map(source).collect(), origin))
    }

    fn named(&self, text: &str, globbing: Globbing, cwd: Option<&str>) -> Named {
        let mut named = Named { globbing, ..Named::plain(String::with_capacity(text.len()), cwd.map(str::to_owned)) };
        for (at, piece) in text.split(HOLE).enumerate() {
            let is_known = at % 2 == 0;
            if is_known {
                named.text.push_str(piece);
            } else if piece.is_empty() {
                // The mark of a glob that has been stored or printed.
                named.globbing = Globbing::Shell;
            } else {
                let spelling = self.show(&format!("{HOLE}{piece}{HOLE}"));
                if !self.takes_for_empty(&spelling) {
                    named.text.push(crate::UNKNOWN);
                    named.unknowns.push(spelling);
                }
            }
        }
        named
    }

    fn effect_on(&self, paths: Paths, kind: EffectKind, at: usize) -> Effect {
        let target = Target::Files(Files { paths, reach: Reach::Itself });
        Effect::new(kind, target, self.walk.commands[at].realm, Some(at))
    }

    /// Those of the command's redirections and of its program.
    pub(crate) fn own_effects(&self, at: usize) -> CommandEffects {
        let mut list = Vec::new();
        for redirection in self.walk.commands[at].redirections {
            self.add_redirection(at, redirection, &mut list);
        }
        let mut of_program = self.program_effects(at);
        list.append(&mut of_program.list);
        CommandEffects { list, has_gaps: of_program.has_gaps }
    }

    /// Its own, and what follows from them.
    fn all_effects(&self, at: usize) -> CommandEffects {
        let CommandEffects { mut list, has_gaps } = self.own_effects(at);
        if !self.walk.commands[at].mounts.is_empty() {
            self.follow_mounts(at, &mut list);
        }
        let changes_unknown = list.iter().any(|effect| !effect.kind.reads() && !effect.target.is_known());
        if list.iter().any(|effect| effect.kind == EffectKind::Create) {
            self.has_created.set(true);
        }
        let disks: Vec<_> = list.iter().filter_map(destroyed_disk).collect();
        list.extend(disks);
        list.extend(self.piped_from_git(at, &list));
        CommandEffects { list, has_gaps: has_gaps || changes_unknown }
    }

    fn add_redirection(&self, at: usize, redirection: &Redirection<'a>, effects: &mut Vec<Effect>) {
        let Redirection { target, cwd, operator, .. } = redirection;
        if is_stream(target.text) || self.walk.is_pipe(target) {
            return;
        }
        let mut add = |kind, saved_in: Arc<[Paths]>| {
            for paths in self.paths(target.text, Globbing::of_shell(target.glob), *cwd) {
                effects.push(Effect { saved_in: saved_in.clone(), ..self.effect_on(paths, kind, at) });
            }
        };
        if redirection.reads_file() {
            let end = self.destinations().of_input_file(target.text);
            add(end.kind(), self.files_of(end));
        }
        if redirection.writes_file() {
            let kind = match *operator {
                ">>" | "&>>" => EffectKind::Append,
                "<>" => EffectKind::Edit,
                _ if crate::git::restores(&self.walk.commands[at], target.text) => EffectKind::Discard,
                _ => EffectKind::Overwrite,
            };
            add(kind, Arc::default());
        }
    }

    fn destinations(&self) -> &Destinations<'a> {
        self.destinations.get_or_init(|| Destinations::new(self.walk, self.programs))
    }

    /// A file that a command prints is shown, sent or saved, by where the output ends up.
    pub fn end_of_output(&self, at: usize) -> Destination {
        Destination::direct(self.walk, at).unwrap_or_else(|| self.destinations().of_output(at))
    }

    /// The files that text is written to on its way there.
    pub fn files_of(&self, end: Destination) -> Arc<[Paths]> {
        let Some(saver) = end.saver.map(|at| &self.walk.commands[at]) else { return Arc::default() };
        let program = self.programs.get(saver.program);
        let arguments = Arguments::new(program, saver.arguments());
        let operands = if program.has(Trait::SavesInput) { arguments.own_operands() } else { &[] };
        let files = operands.iter().map(|arg| (arg.text, saver.cwd));
        let files = files.chain(saver.output_file().map(|file| (file.target.text, file.cwd)));
        files.flat_map(|(text, cwd)| self.paths(text, Globbing::None, cwd)).collect()
    }

    /// What the command's program does, in any reading of its arguments.
    pub fn program_effects(&self, at: usize) -> CommandEffects {
        let command = &self.walk.commands[at];
        if command.args.is_empty() {
            return CommandEffects::default();
        }
        let program = self.programs.get(command.program);
        let arguments = Arguments::new(program, command.arguments()).fed(command.is_fed());
        let is_understood = self.is_understood(at, &arguments);
        if !program.can.touch || arguments.has_role(Role::Inert) {
            return CommandEffects { list: Vec::new(), has_gaps: !is_understood };
        }
        let mut effects = self.invocation(at, &arguments).effects();
        effects.has_gaps |= !is_understood;
        if program.runs.kind == Runs::Find {
            effects.list.splice(..0, self.deleted_by_find(at));
        }
        for reading in arguments.other_readings() {
            let mut other = self.invocation(at, reading).effects();
            other.list.retain(|new| !effects.list.iter().any(|old| old.kind == new.kind && old.target == new.target));
            effects.list.extend(other.list.into_iter().map(Effect::only_possible));
            effects.has_gaps |= other.has_gaps;
        }
        effects
    }

    pub fn invocation<'i>(&'i self, at: usize, arguments: &'i Arguments<'i, 'a>) -> Invocation<'i, 'a> {
        let command = &self.walk.commands[at];
        Invocation { reader: self, arguments, cwd: command.cwd, command: Some((at, command)) }
    }

    fn deleted_by_find(&self, at: usize) -> Option<Effect> {
        let command = &self.walk.commands[at];
        find::actions(command.arguments()).find(|primary| primary.action == Action::Delete)?;
        let found = self.found(command.arguments(), Action::Delete, command.cwd);
        Some(self.effect_on(found.into_paths(command.cwd), EffectKind::Delete, at))
    }

    /// Whether the command's spec, and the commands that it runs, say all that it does.
    fn is_understood(&self, at: usize, arguments: &Arguments) -> bool {
        let command = &self.walk.commands[at];
        let program = arguments.program;
        if command.opaque || !is_installed(command) {
            return false;
        }
        if arguments.has_role(Role::Inert) {
            return true;
        }
        let is_shell = matches!(program.runs.kind, Runs::Shell | Runs::PosixShell);
        let has_inner_commands = command.inner_end as usize > at + 1;
        if program.effects.is_none() || program.incomplete.holds(arguments) || (is_shell && !has_inner_commands) {
            return false;
        }
        // An unknown word may be an option, such as `-i`, that makes a program write.
        let may_be_option = |arg: &Arg| arg.text.starts_with(HOLE) && self.walk.listings.in_line(arg.text).is_none();
        !(program.can.write && arguments.own_operands().iter().any(may_be_option))
    }
}
