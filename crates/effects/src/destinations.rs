//! Where each command's output ends up: `cat .env | wc -l` shows nothing of the file, and `cat .env | nc` sends it.

use rustc_hash::FxHashMap;
use std::ops::BitOrAssign;
use steering_programs::{EffectKind, HOLE, Programs, RelayTarget, Role, Selected, Trait};
use steering_shell::{Arg, Arguments, Command, Output, StreamId, Walk, holes_in};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Destination {
    /// It becomes part of the call's result.
    pub model: bool,
    pub network: bool,
    /// The command that writes it to a file.
    pub(crate) saver: Option<usize>,
}

impl Destination {
    /// Where a command's own output goes. `None` if another command takes it.
    pub(crate) fn direct(walk: &Walk, at: usize) -> Option<Self> {
        match walk.commands[at].output {
            Output::Shown => Some(Self::MODEL),
            Output::Redirected => Some(Self { saver: Some(at), ..Self::default() }),
            Output::Captured => None,
        }
    }

    pub(crate) const MODEL: Self = Self { model: true, network: false, saver: None };
    const NETWORK: Self = Self { model: false, network: true, saver: None };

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
        self.model |= other.model;
        self.network |= other.network;
        self.saver = self.saver.or(other.saver);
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
        for at in (0..walk.commands.len()).rev() {
            all.outputs[at] = all.end_of_output(walk, at);
            all.follow_inputs(walk, programs, at);
        }
        all
    }

    /// Notes where the command at `at` passes on what earlier commands gave it.
    fn follow_inputs(&mut self, walk: &Walk<'a>, programs: &Programs, at: usize) {
        let command = &walk.commands[at];
        let pipe = walk.pipe_before(at).map(Carrier::Pipe);
        let file = command.input_file().map(|file| Carrier::Input(file.target.text));
        let is_fed = pipe.is_some() || file.is_some() || command.is_fed();
        if !is_fed && command.args.iter().all(|arg| arg.is_known()) {
            return;
        }
        let mut output = self.outputs[at];
        if programs.get(command.program).has(Trait::SavesInput) {
            output.saver = Some(at);
        }
        for (text, to) in relayed(command, programs, output) {
            let mut carriers: Vec<_> = holes_in(text).map(Carrier::Hole).collect();
            if text == "-" && pipe.is_none() {
                carriers.extend(walk.input_texts(command).flat_map(holes_in).map(Carrier::Hole));
            }
            // Behind a pipe, an unknown argument may have come from it, by way of `xargs` or `read`.
            for carrier in carriers.into_iter().chain(pipe).chain(file) {
                *self.carried.entry(carrier).or_default() |= to;
            }
        }
    }

    fn of(&self, carrier: Carrier<'a>) -> Destination {
        self.carried.get(&carrier).copied().unwrap_or_default()
    }

    fn end_of_output(&self, walk: &Walk<'a>, at: usize) -> Destination {
        let Some((stream, text)) = walk.stream_written_by(at) else {
            return Destination::direct(walk, at).unwrap_or_default();
        };
        let mut end = self.of(Carrier::Pipe(stream));
        for hole in holes_in(text) {
            end |= self.of(Carrier::Hole(hole));
        }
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
        let prints_file = command.output == Output::Captured && command.input_file().is_some();
        return if prints_file { vec![("-", output)] } else { Vec::new() };
    }
    let arguments = Arguments::new(programs.get(command.program), command.arguments()).fed(command.is_fed());
    if arguments.has_role(Role::Inert) {
        return Vec::new();
    }
    let mut texts = Vec::new();
    let mut pass_on = |selected: Vec<Selected>, to| {
        for Selected { text, .. } in selected {
            if command.is_fed() && matches!(text, "-" | "/dev/stdin") {
                texts.push(("-", to));
            } else if text.contains(HOLE)
                && let Some(arg) = command.args.iter().find(|arg| arg.text.ends_with(text))
            {
                texts.push((arg.text, to));
            }
        }
    };
    for relay in &arguments.program.relays {
        if relay.when.as_ref().is_none_or(|when| when.holds(&arguments)) {
            let to = if relay.to == RelayTarget::Output { output } else { Destination::NETWORK };
            pass_on(relay.on.select(&arguments), to);
        }
    }
    // A program that prints files prints its input when it is given none, and a `<(…)` like any file.
    for spec in arguments.program.effects.iter().flatten() {
        let prints_operands = spec.kind == EffectKind::Print && spec.takes_input();
        if !prints_operands || !spec.applies.to(&arguments) || spec.quiet.holds(&arguments) {
            continue;
        }
        let mut files = spec.on.selectors.select(&arguments);
        if files.is_empty() {
            files.push(Selected { text: "-", glob: false });
        }
        files.retain(|file| !file.text.contains(HOLE) || command.args.iter().any(|arg| is_substituted(arg, file.text)));
        pass_on(files, output);
    }
    texts
}

fn is_substituted(arg: &Arg, text: &str) -> bool {
    arg.text == text && arg.word.is_some_and(|word| word.raw.starts_with("<("))
}
