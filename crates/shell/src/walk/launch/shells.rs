//! Text that is run as a script: `sh -c`, `eval`, `source`, and what is fed to a shell.

use super::simple::Running;
use crate::syntax::{parse, posix_reading};
use crate::walk::state::value::Value;
use crate::walk::state::{Flow, FlowPool, Options, Slot, State};
use crate::walk::words::holes::{known, surely_not_empty};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Place, SourceId, Standing, Walker};

/// A longer script file is not read a second time, as dash would read it.
const MAX_SECOND_READING: usize = 8 << 10;

/// The options of `set` and of a shell's command line.
#[derive(Default)]
pub(crate) struct ShellOptions<'a> {
    pub operands: &'a [Arg<'a>],
    /// `--` was given.
    pub ended: bool,
    has_script_operand: bool,
    reads_stdin: bool,
    inert: bool,
}

impl<'a> ShellOptions<'a> {
    pub fn parse(mut args: &'a [Arg<'a>], options: &mut Options) -> Self {
        let mut parsed = Self::default();
        while let [arg, rest @ ..] = args {
            let precedes_option = arg.may_vanish && rest.first().is_some_and(|next| next.text.starts_with('-'));
            if !arg.text.starts_with(['-', '+']) && !precedes_option {
                break;
            }
            args = rest;
            match arg.text {
                "--" | "-" => {
                    parsed.ended = true;
                    break;
                }
                "--help" | "--version" => parsed.inert = true,
                "--rcfile" | "--init-file" => args = args.get(1..).unwrap_or_default(),
                text if text.starts_with("--") || precedes_option => {}
                text => {
                    for letter in text[1..].chars() {
                        let name = matches!(letter, 'o' | 'O').then(|| args.split_off_first()).flatten();
                        parsed.apply(letter, name.map_or("", |name| name.text), text.starts_with('-'), options);
                    }
                }
            }
        }
        Self { operands: args, ..parsed }
    }

    fn apply(&mut self, letter: char, name: &str, on: bool, options: &mut Options) {
        match (letter, name) {
            ('e', _) | (_, "errexit") => options.set(Options::ERREXIT, on),
            (_, "pipefail") => options.set(Options::PIPEFAIL, on),
            ('a', _) | (_, "allexport") => options.set(Options::NO_ALLEXPORT, !on),
            ('i', _) | (_, "expand_aliases") => options.set(Options::NO_ALIASES, !on),
            ('n', _) | (_, "noexec") => self.inert = on,
            ('c', _) => self.has_script_operand = true,
            ('s', _) => self.reads_stdin = true,
            _ => {}
        }
    }
}

impl<'a> Walker<'a, '_> {
    /// Parses and walks text in the current shell. Where that shell may be dash, it takes dash's reading too.
    pub(crate) fn run_text(&mut self, text: &'a str, mut state: State<'a>) -> Flow<'a> {
        if !self.budget.spend(4 + text.len() / 24) {
            return Flow::default();
        }
        if known(text).is_none() {
            self.doubt(&mut state);
            if !text.split_ascii_whitespace().any(surely_not_empty) {
                state.options.set(Options::ERREXIT | Options::PIPEFAIL, false);
                self.print_unknown(&mut state);
                return Flow::either(state);
            }
        }
        let script = parse(self.arena, self.budget, text);
        let is_in_call = self.standing() == Standing::Call;
        if is_in_call {
            self.parsed.extend(script.simples);
        }
        let mut ends = FlowPool::default();
        let may_differ = self.place.posix && script.bash_only && (is_in_call || text.len() <= MAX_SECOND_READING);
        let as_dash = may_differ.then(|| posix_reading(text, self.budget)).flatten();
        let second = as_dash.map(|text| parse(self.arena, self.budget, self.arena.alloc_str(&text)).body);
        for body in [Some(script.body), second].into_iter().flatten() {
            let flow = self.deeper(|walker| walker.node(body, state));
            ends.add(self, flow);
        }
        if !script.errors.is_empty() {
            ends.add(self, Flow::decided(state, Some(false)));
        }
        ends.take(self)
    }

    /// Runs text on behalf of a command, which is opaque if any of the text is unknown.
    fn run_text_of(&mut self, running: Running<'a>, text: &'a str, state: State<'a>) -> Flow<'a> {
        self.commands[running.index].opaque |= known(text).is_none();
        self.run_text(text, state)
    }

    pub(crate) fn join_args(&self, args: &[Arg<'a>]) -> &'a str {
        match args {
            [only] => only.text,
            _ => self.arena.alloc_str(&args.iter().map(|arg| arg.text).collect::<Vec<_>>().join(" ")),
        }
    }

    pub(crate) fn eval(&mut self, running: Running<'a>, state: State<'a>) -> Flow<'a> {
        let ([Arg { text: "--", .. }, args @ ..] | args) = running.args;
        let place = self.through("eval", running.site.simple.raw);
        self.at(place, |walker| walker.run_text_of(running, walker.join_args(args), state))
    }

    pub(crate) fn source(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        file: &Arg<'a>,
        parameters: &[Arg<'a>],
    ) -> Flow<'a> {
        let (before, mut state) = (reading.state, reading.state);
        if !parameters.is_empty() {
            self.set_parameters(&mut state, parameters);
        }
        let flow = match (self.script_file(reading, file).transpose(), self.contents(file)) {
            (Some(found), _) => self.source_file(running, found, file, state),
            (None, Some(contents)) => {
                let text = self.pick_text(reading, contents);
                let place = Place { stdin: self.stdin_after(file), ..self.through("source", running.site.simple.raw) };
                self.at(place, |walker| walker.returning(|walker| walker.run_text_of(running, text, state)))
            }
            (None, None) => {
                self.doubt(&mut state);
                self.print_unknown(&mut state);
                Flow::either(state)
            }
        };
        flow.map(|mut state| {
            if !parameters.is_empty() {
                self.restore(&mut state, Slot::PARAMETERS, before);
            }
            state
        })
    }

    /// Standard input, unless the script has just been read from it.
    fn stdin_after(&self, script: &Arg) -> Option<crate::walk::Values<'a>> {
        self.place.stdin.filter(|_| self.pipes.contains_key(script.text))
    }

    /// A shell program, given `args`.
    pub(crate) fn shell(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        args: &'a [Arg<'a>],
        posix: bool,
    ) -> Flow<'a> {
        self.shell_on(reading, running, args, posix, None)
    }

    /// The same. `opened` is the file that `args` names, if it has been read already.
    pub(crate) fn shell_on(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        args: &'a [Arg<'a>],
        posix: bool,
        opened: Option<SourceId>,
    ) -> Flow<'a> {
        let mut state = reading.state;
        state.options = Options(Options::INITIAL.0 & (state.options.0 | !Options::CERTAIN));
        let parsed = ShellOptions::parse(args, &mut state.options);
        let standard_input = Arg::new("-");
        let (script, name, parameters) = match parsed.operands {
            [script, rest @ ..] if parsed.has_script_operand => {
                (script, rest.first(), rest.get(1..).unwrap_or_default())
            }
            [file, rest @ ..] if !parsed.reads_stdin => (file, Some(file), rest),
            rest => (&standard_input, None, rest),
        };
        if parsed.inert {
            return self.plain(reading, running);
        }
        let has_text = parsed.has_script_operand && !parsed.operands.is_empty();
        let file =
            opened.map(Ok).or_else(|| if has_text { None } else { self.script_file(reading, script).transpose() });
        let is_fed_script = !has_text && (name.is_none() || self.contents(script).is_some());
        let stdin = if is_fed_script { self.stdin_after(script) } else { self.place.stdin };
        let (before, options) = (reading.state, state.options);
        let start = |walker: &mut Self, text: &'a str| {
            let place = Place { stdin, posix, tested: false, ..walker.place };
            let calls = std::mem::take(&mut walker.calls);
            let flow = walker.at(place, |walker| {
                walker.subshell(before, |walker, inner| {
                    let mut inner = State { level: inner.level + 1, options, succeeded: Some(true), ..inner };
                    walker.set_parameters(&mut inner, parameters);
                    let own_name = name.map_or(Value::Unknown, |name| Value::Text(walker.stored(name)));
                    walker.store_one(&mut inner, Slot::SCRIPT_NAME, own_name);
                    if let (Some(_), Some(name)) = (file, name) {
                        walker.set_bash_source(&mut inner, name.text);
                    }
                    walker.run_text_of(running, text, inner)
                })
            });
            walker.calls = calls;
            flow
        };
        let text = match (file, self.contents(script)) {
            _ if has_text => script.text,
            (Some(found), _) => return self.run_shell_file(running, found, before, start),
            (None, Some(contents)) => self.pick_text(reading, contents),
            (None, None) => return self.plain(reading, running),
        };
        start(self, text)
    }

    /// What `system()` does with `text`.
    pub(crate) fn system(&mut self, reading: &mut Reading<'a>, running: Running<'a>, text: &'a str) -> Flow<'a> {
        self.shell(reading, running, self.arena.alloc(["-c", "--", text].map(Arg::new)), true)
    }
}
