//! Where each command's output ends up: `cat .env | wc -l` shows nothing of the file, and `cat .env | nc` sends it.

use rustc_hash::FxHashMap;
use std::ops::BitOrAssign;
use steering_programs::{EffectKind, HOLE, Programs, RelayTarget, Role, Selected};
use steering_shell::{Arguments, Command, Output, StreamId, Walk, holes_in};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    /// It becomes part of the call's result.
    pub model: bool,
    pub network: bool,
}

impl Destination {
    const MODEL: Self = Self { model: true, network: false };
    const NETWORK: Self = Self { model: false, network: true };

    /// What becomes of a file whose content goes here.
    pub(crate) fn kind(self) -> EffectKind {
        match self {
            Self { network: true, .. } => EffectKind::Send,
            Self { model: true, .. } => EffectKind::Print,
            _ => EffectKind::Read,
        }
    }
}

impl BitOrAssign for Destination {
    fn bitor_assign(&mut self, other: Self) {
        (self.model, self.network) = (self.model || other.model, self.network || other.network);
    }
}

/// What carries text from one command to a later one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Carrier<'a> {
    Pipe(StreamId),
    Hole(&'a str),
    /// The file that a `<` names.
    Input(&'a str),
}

pub struct Destinations<'a> {
    outputs: Vec<Destination>,
    carried: FxHashMap<Carrier<'a>, Destination>,
}

impl<'a> Destinations<'a> {
    /// Output only goes to later commands, so one pass from the end finds all.
    pub fn new(walk: &Walk<'a>, programs: &Programs) -> Self {
        let mut all =
            Self { outputs: vec![Destination::default(); walk.commands.len()], carried: FxHashMap::default() };
        for (at, command) in walk.commands.iter().enumerate().rev() {
            let output = all.end_of_output(walk, at);
            all.outputs[at] = output;
            let input = [
                walk.pipe_before(at).map(Carrier::Pipe),
                command.input_file().map(|it| Carrier::Input(it.target.text)),
            ];
            if input == [None; 2] && !command.is_fed() && command.args.iter().all(|arg| arg.is_known()) {
                continue;
            }
            for (text, to) in relayed(command, programs, output) {
                let fed = walk.input_texts(command).filter(|_| text == "-" && input[0].is_none());
                let holes = fed.chain([text]).flat_map(holes_in).map(Carrier::Hole);
                // Behind a pipe, an unknown argument may have come from it, by way of `xargs` or `read`.
                for carrier in holes.chain(input.into_iter().flatten()) {
                    *all.carried.entry(carrier).or_default() |= to;
                }
            }
        }
        all
    }

    fn of(&self, carrier: Carrier<'a>) -> Destination {
        self.carried.get(&carrier).copied().unwrap_or_default()
    }

    fn end_of_output(&self, walk: &Walk<'a>, at: usize) -> Destination {
        let Some((stream, text)) = walk.stream_written_by(at) else {
            return if walk.commands[at].output == Output::Shown { Destination::MODEL } else { Destination::default() };
        };
        let mut end = self.of(Carrier::Pipe(stream));
        holes_in(text).for_each(|hole| end |= self.of(Carrier::Hole(hole)));
        end
    }

    pub fn into_outputs(self) -> Vec<Destination> {
        self.outputs
    }

    pub(crate) fn of_output(&self, command: usize) -> Destination {
        self.outputs[command]
    }

    pub(crate) fn of_input_file(&self, path: &'a str) -> Destination {
        self.of(Carrier::Input(path))
    }
}

/// The unknown texts that a command passes on, with `-` for its input, and where to.
fn relayed<'a>(command: &Command<'a>, programs: &Programs, output: Destination) -> Vec<(&'a str, Destination)> {
    if command.args.is_empty() {
        // This is `$(< file)`, or else a redirection around other commands.
        return Vec::from_iter(
            (command.output == Output::Captured && command.input_file().is_some()).then_some(("-", output)),
        );
    }
    let arguments = Arguments::new(programs.get(command.program), command.arguments()).fed(command.is_fed());
    let mut texts = Vec::new();
    if arguments.has_role(Role::Inert) {
        return texts;
    }
    let mut pass = |selected: &[Selected], to| {
        for Selected { text, .. } in selected {
            let own = command.args.iter().map(|arg| arg.text).find(|own| text.contains(HOLE) && own.ends_with(text));
            let is_input = command.is_fed() && matches!(*text, "-" | "/dev/stdin");
            texts.extend(if is_input { Some("-") } else { own }.map(|text| (text, to)));
        }
    };
    for relay in &arguments.program.relays {
        if relay.when.as_ref().is_none_or(|when| when.holds(&arguments)) {
            pass(
                &relay.on.select(&arguments),
                if relay.to == RelayTarget::Output { output } else { Destination::NETWORK },
            );
        }
    }
    // A program that prints files prints its input when it is given none, and a `<(…)` like any file.
    for spec in arguments.program.effects.iter().flatten() {
        let applies = || spec.when.as_ref().is_none_or(|when| when.holds(&arguments)) && !spec.unless.holds(&arguments);
        if spec.does == Some(EffectKind::Print) && spec.takes_input() && applies() && !spec.quiet.holds(&arguments) {
            let mut files = spec.on.select(&arguments);
            files.extend(files.is_empty().then_some(Selected { text: "-", glob: false }));
            let is_stream =
                |text: &str| !text.contains(HOLE) || command.args.iter().any(|arg| is_substituted(arg, text));
            files.retain(|file| is_stream(file.text));
            pass(&files, output);
        }
    }
    texts
}

fn is_substituted(arg: &steering_shell::Arg, text: &str) -> bool {
    arg.text == text && arg.word.is_some_and(|word| word.raw.starts_with("<("))
}
