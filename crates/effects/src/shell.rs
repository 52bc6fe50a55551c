//! The effects of a walked command line.

use crate::command::Invocation;
use crate::destinations::Destinations;
use crate::emptied::Emptying;
use crate::{Certainty, Effect, Effects, Files, Globbing, ListSource, Listed, Listing, Named, Paths, Reach, Target};
use rustc_hash::FxHashMap;
use std::cell::{Cell, OnceCell, RefCell};
use std::sync::Arc;
use steering_programs::find::{self, Action};
use steering_programs::{EffectKind, HOLE, Programs, Role, Runs};
use steering_shell::{Arguments, Command, ListingId, Output, Redirection, Walk};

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
    pub destinations: OnceCell<Destinations<'a>>,
    pub files: Option<&'w dyn steering_shell::Files>,
    pub emptying: Option<&'w Emptying<'w, 'a>>,
}

pub fn effects_of(walk: &Walk, programs: &Programs) -> Effects {
    effects_with_files(walk, programs, None)
}

/// With `files`, the statements in the files that a database client is given are read too.
pub fn effects_with_files(walk: &Walk, programs: &Programs, files: Option<&dyn steering_shell::Files>) -> Effects {
    let reader = Reader { files, ..Reader::new(walk, programs) };
    let mut effects = Effects::default();
    for (at, command) in walk.commands.iter().enumerate() {
        let first = effects.list.len();
        effects.complete = true;
        command.redirections.iter().for_each(|redirection| reader.redirection(at, redirection, &mut effects));
        reader.command(at, &mut effects);
        for effect in &effects.list[first..] {
            reader.has_created.set(reader.has_created.get() || effect.kind == EffectKind::Create);
            effects.complete &= effect.kind.reads() || effect.target.is_known();
        }
        effects.unknown.extend((!effects.complete).then_some(at));
        if effects.list.len() == first {
            continue;
        }
        let disks: Vec<_> = effects.list[first..].iter().filter_map(crate::resources::destroyed_disk).collect();
        effects.list.extend(disks);
        let piped = reader.piped_from_git(at, &effects.list[first..]);
        effects.list.extend(piped);
    }
    effects.complete = effects.unknown.is_empty();
    crate::order::link(walk, &mut effects.list);
    effects
}

impl Target {
    fn is_known(&self) -> bool {
        let Self::Files(Files { paths, reach }) = self else { return true };
        paths.is_known()
            && match reach {
                Reach::Itself | Reach::Tree(_) => true,
                Reach::Landing(copy) | Reach::Extraneous(copy) => {
                    copy.sources.iter().all(|(paths, _)| paths.is_known())
                }
                Reach::Members(members) => members.content != crate::Content::Unknown,
            }
    }
}

/// These are streams, and no files.
pub(crate) fn is_stream(path: &str) -> bool {
    let name = path.strip_prefix("/dev/").unwrap_or_default();
    matches!(name, "null" | "stdin" | "stdout" | "stderr" | "tty") || name.starts_with("fd/")
}

/// A program in the project, such as `./test`, is not the one that its name says.
fn is_installed(command: &Command) -> bool {
    let folder = command.args[0].text.strip_suffix(command.program).unwrap_or_default();
    folder.is_empty() || folder.ends_with("/.bin/") || (folder.starts_with('/') && folder.ends_with("bin/"))
}

impl Globbing {
    pub(crate) fn of_shell(is_glob: bool) -> Self {
        if is_glob { Self::Shell } else { Self::None }
    }
}

impl<'w, 'a> Reader<'w, 'a> {
    pub fn new(walk: &'w Walk<'a>, programs: &'w Programs) -> Self {
        let (listings, depth, has_created, emptying, destinations, files) = Default::default();
        Self { walk, programs, listings, depth, has_created, emptying, destinations, files }
    }

    pub fn show(&self, text: &str) -> String {
        self.walk.holes.show(text).into_owned()
    }

    /// The paths that an argument's text stands for: one, unless its lines come from listings.
    pub fn paths(&self, text: &str, globbing: Globbing, cwd: Option<&str>) -> Vec<Paths> {
        let has_listing = text.contains(HOLE) && text.lines().any(|line| self.walk.listings.in_line(line).is_some());
        let one = |line: &str| match self.walk.listings.in_line(line) {
            Some(steering_shell::Listed { before, listings, after }) => {
                let listing = match listings {
                    [only] => self.listing(*only),
                    _ => self.joined(listings),
                };
                // `find -execdir` changes the directory and the name together, so `{}` is still the entry.
                let cwd = match &listing.sources[..] {
                    [found @ ListSource::Find { .. }] if cwd.is_none() && self.show(line) == "{}" => found.cwd(),
                    _ => cwd,
                };
                let (before, after, cwd) = (before.to_owned(), after.to_owned(), cwd.map(str::to_owned));
                Paths::Listed(Listed { before, listing, after, globbing, cwd })
            }
            None => Paths::Named(self.named(line, globbing, cwd)),
        };
        let lines = text.splitn(if has_listing { usize::MAX } else { 1 }, '\n');
        let all = lines.filter(|line| !line.is_empty() && line.len() <= MAX_PATH && !is_stream(line)).map(one);
        all.filter(|paths| !matches!(paths, Paths::Named(named) if named.text.is_empty())).collect()
    }

    fn joined(&self, ids: &[ListingId]) -> Arc<Listing> {
        let listings: Vec<_> = ids.iter().map(|id| self.listing(*id)).collect();
        let origin = listings.iter().map(|listing| listing.origin.as_str()).collect::<Vec<_>>().join("; ");
        let source = |listing| {
            let (before, after) = Default::default();
            ListSource::Paths(Paths::Listed(Listed { before, listing, after, globbing: Globbing::None, cwd: None }))
        };
        Arc::new(Listing::new(listings.into_iter().map(source).collect(), origin))
    }

    fn named(&self, text: &str, globbing: Globbing, cwd: Option<&str>) -> Named {
        let mut named = Named { globbing, ..Named::plain(String::with_capacity(text.len()), cwd.map(str::to_owned)) };
        for (at, piece) in text.split(HOLE).enumerate() {
            match (at % 2 == 1, piece) {
                (false, _) => named.text.push_str(piece),
                // The mark of a glob that has been stored or printed.
                (true, "") => named.globbing = Globbing::Shell,
                (true, number) => {
                    let spelling = self.show(&format!("{HOLE}{number}{HOLE}"));
                    if !self.emptying.is_some_and(|emptying| emptying.empties(&spelling)) {
                        named.text.push(crate::UNKNOWN);
                        named.unknowns.push(spelling);
                    }
                }
            }
        }
        named
    }

    fn push(&self, at: usize, kind: EffectKind, paths: Paths, effects: &mut Effects) {
        let (target, realm) = (Target::Files(Files { paths, reach: Reach::Itself }), self.walk.commands[at].realm);
        effects.list.push(Effect::new(kind, target, realm, Some(at)));
    }

    fn redirection(&self, at: usize, redirection: &Redirection<'a>, effects: &mut Effects) {
        let written = match redirection.operator {
            ">>" | "&>>" => EffectKind::Append,
            "<>" => EffectKind::Edit,
            _ if redirection.writes_file()
                && crate::git::restores(&self.walk.commands[at], redirection.target.text) =>
            {
                EffectKind::Discard
            }
            _ => EffectKind::Overwrite,
        };
        let Redirection { target, cwd, .. } = redirection;
        for (happens, kind) in [(redirection.reads_file(), EffectKind::Read), (redirection.writes_file(), written)] {
            if happens && !is_stream(target.text) && !self.walk.is_pipe(target) {
                let paths = self.paths(target.text, Globbing::of_shell(target.glob), *cwd);
                let kind = if kind.reads() { self.destinations().of_input_file(target.text).kind() } else { kind };
                paths.into_iter().for_each(|paths| self.push(at, kind, paths, effects));
            }
        }
    }

    fn destinations(&self) -> &Destinations<'a> {
        self.destinations.get_or_init(|| Destinations::new(self.walk, self.programs))
    }

    /// A file that a command prints is shown, sent or only read, by where the output ends up.
    pub fn kind_of_printing(&self, at: usize) -> EffectKind {
        match self.walk.commands[at].output {
            Output::Shown => EffectKind::Print,
            Output::Redirected => EffectKind::Read,
            Output::Captured => self.destinations().of_output(at).kind(),
        }
    }

    pub fn command(&self, at: usize, effects: &mut Effects) {
        let command = &self.walk.commands[at];
        if command.args.is_empty() {
            return;
        }
        let program = self.programs.get(command.program);
        let may_matter = program.can.touch;
        if !may_matter && !effects.complete {
            return;
        }
        let arguments = Arguments::new(program, command.arguments()).fed(command.is_fed());
        effects.complete = effects.complete && self.is_understood(at, &arguments);
        if !may_matter || arguments.has_role(Role::Inert) {
            return;
        }
        if program.runs.kind == Runs::Find {
            self.deleted_by_find(at, effects);
        }
        let first = effects.list.len();
        let invocation =
            |arguments| Invocation { reader: self, arguments, cwd: command.cwd, command: Some((at, command)) };
        invocation(&arguments).effects(effects);
        for arguments in arguments.other_readings() {
            let mut own = Effects { complete: true, ..Effects::default() };
            invocation(arguments).effects(&mut own);
            effects.complete &= own.complete;
            let known = &effects.list[first..];
            own.list.retain(|new| !known.iter().any(|old| (old.kind, &old.target) == (new.kind, &new.target)));
            own.list.iter_mut().for_each(|effect| effect.certainty = Certainty::Possible);
            effects.list.append(&mut own.list);
        }
    }

    fn deleted_by_find(&self, at: usize, effects: &mut Effects) {
        let Command { cwd, .. } = self.walk.commands[at];
        let args = self.walk.commands[at].arguments();
        if find::actions(args).any(|step| step.action == Action::Delete) {
            self.push(at, EffectKind::Delete, self.found(args, Action::Delete, cwd).into_paths(cwd), effects);
        }
    }

    /// Whether the command's spec, and the commands that it runs, say all that it does.
    fn is_understood(&self, at: usize, arguments: &Arguments) -> bool {
        let (command, program) = (&self.walk.commands[at], arguments.program);
        if command.opaque || !is_installed(command) {
            return false;
        }
        if arguments.has_role(Role::Inert) {
            return true;
        }
        let has_run_text = command.inner_end as usize > at + 1;
        // An unknown word may be an option, such as `-i`, that makes a program write.
        let may_be_option =
            |arg: &steering_shell::Arg| arg.text.starts_with(HOLE) && self.walk.listings.in_line(arg.text).is_none();
        program.effects.is_some()
            && !program.incomplete.holds(arguments)
            && (has_run_text || !matches!(program.runs.kind, Runs::Shell | Runs::PosixShell))
            && !(program.can.write && arguments.own_operands().iter().any(may_be_option))
    }
}
