//! The builtins that change the shell's state or its course.

pub(crate) mod declarations;
pub(crate) mod directories;
pub(crate) mod printing;
pub(crate) mod read;

use crate::walk::launch::shells::ShellOptions;
use crate::walk::launch::simple::Running;
use crate::walk::state::value::{Array, Value};
use crate::walk::state::{Flow, Options, Slot, State, unknown};
use crate::walk::trace::Step;
use crate::walk::words::holes::{ANYTHING, NONZERO};
use crate::walk::words::reading::{Fork, Reading, address};
use crate::walk::{Arg, Walker};

/// Whether the walker gives this name a meaning of its own.
#[rustfmt::skip]
fn is_builtin(name: &str) -> bool {
    matches!(
        name,
        ":" | "." | "[" | "alias" | "break" | "cd" | "continue" | "declare" | "echo" | "eval" | "exit" | "export" | "false"
            | "getopts" | "let" | "local" | "mapfile" | "popd" | "printf" | "pushd" | "pwd" | "read" | "readarray"
            | "readonly" | "return" | "set" | "shift" | "shopt" | "source" | "test" | "trap" | "true" | "typeset"
            | "unset" | "wait"
    )
}

impl<'a> Walker<'a, '_> {
    /// `name` is the first word as it stands: `./cd` is no builtin.
    pub(crate) fn builtin(&mut self, reading: &mut Reading<'a>, running: Running<'a>, name: &str) -> Option<Flow<'a>> {
        if !is_builtin(name) {
            return None;
        }
        let (args, mut state) = (running.args, reading.state);
        Some(match (name, args) {
            (":" | "true", _) => Flow::ok(state),
            ("set" | "alias" | "export" | "declare", []) => self.plain(reading, running),
            ("false", _) => Flow::decided(state, Some(false)),
            ("test", _) | ("[", [.., Arg { text: "]", .. }]) => {
                self.test(&args[..args.len() - usize::from(name == "[")], state)
            }
            ("printf", [Arg { text: "-v", .. }, variable, args @ ..]) => {
                let text = self.printf(args).map_or(ANYTHING, |text| self.arena.alloc_str(&text));
                self.assign_text(&mut state, variable.text, text);
                Flow::ok(state)
            }
            ("echo" | "printf" | "pwd", _) => {
                self.print_output(reading, running);
                if name == "echo" { Flow::ok(reading.state) } else { Flow::assumed(state, reading.state) }
            }
            ("cd", _) => self.cd(reading, args),
            ("pushd" | "popd", _) => self.shift_directories(reading, args, name == "popd"),
            ("declare" | "typeset" | "local" | "export" | "readonly", _) => self.declare(reading, name, args),
            ("unset", _) => Flow::assumed(state, self.unset(reading, args)),
            ("read", _) => self.read(reading, running),
            ("mapfile" | "readarray", _) => self.mapfile(reading, running),
            ("getopts", [_, variable, others @ ..]) => {
                if let Some(flow) = others.is_empty().then(|| self.getopts_in_script(reading, variable.text)).flatten()
                {
                    return Some(flow);
                }
                [variable.text, "OPTARG", "OPTIND"]
                    .into_iter()
                    .for_each(|name| self.assign(&mut state, name, unknown()));
                Flow::either(state)
            }
            ("let", _) => {
                args.iter().for_each(|arg| _ = self.evaluate(reading, arg.text));
                Flow::either(reading.state)
            }
            ("set", _) => Flow::assumed(state, self.set(args, state)),
            ("shopt", _) => {
                for arg in args {
                    match arg.text {
                        "expand_aliases" => state.options.set(Options::NO_ALIASES, false),
                        "errexit" | "pipefail" => state.options.set(Options::ERREXIT | Options::PIPEFAIL, false),
                        "nocasematch" | "lastpipe" => state.options.set(Options::CERTAIN, false),
                        _ => {}
                    }
                }
                self.print_unknown(&mut state);
                Flow::either(state)
            }
            ("shift", _) => self.shift(reading, args),
            ("alias", _) => self.alias(args, state),
            ("wait", []) => Flow::ok(State { step: self.step(Step::Waited { after: state.step }), ..state }),
            ("break" | "continue", _) => self.leave_loop(args, state, name == "continue"),
            ("exit" | "return", _) => self.leave(args, state, name == "return"),
            ("trap", _) => self.trap(running, state),
            ("eval", _) => self.eval(running, state),
            ("source" | ".", [Arg { text: "--", .. }, file, parameters @ ..] | [file, parameters @ ..]) => {
                self.source(reading, running, file, parameters)
            }
            _ => return None,
        })
    }

    fn set(&mut self, args: &'a [Arg<'a>], mut state: State<'a>) -> State<'a> {
        let parsed = ShellOptions::parse(args, &mut state.options);
        if parsed.ended || !parsed.operands.is_empty() {
            self.set_parameters(&mut state, parsed.operands);
        }
        state
    }

    fn shift(&mut self, reading: &mut Reading<'a>, args: &[Arg<'a>]) -> Flow<'a> {
        let Value::Array(array) = self.pick_value(reading, Slot::PARAMETERS) else {
            return Flow::either(reading.state);
        };
        let count = args.first().map_or(Ok(1), |count| count.text.parse());
        let count = count.unwrap_or_else(|_| reading.choose(Fork::Value(address(args)), array.entries.len() + 1));
        let mut state = reading.state;
        let Some(entries) = array.entries.get(count..) else {
            let countable = array.entries.iter().all(|entry| crate::walk::words::holes::known(entry.text).is_some());
            return Flow::decided(state, countable.then_some(false));
        };
        // An unknown parameter may really be several, so more may be left after it.
        let shifted = match array.entries[..count]
            .last()
            .filter(|last| entries.is_empty() && crate::walk::words::holes::known(last.text).is_none())
        {
            Some(_) => Value::Unknown,
            None => Value::Array(self.arena.alloc(Array { base: None, entries })),
        };
        self.store_one(&mut state, Slot::PARAMETERS, shifted);
        Flow::ok(state)
    }

    /// `exit`, and with `returns`, `return`.
    fn leave(&mut self, args: &[Arg], state: State<'a>, returns: bool) -> Flow<'a> {
        let succeeds = match args.first() {
            None => state.succeeded,
            Some(Arg { text: NONZERO, .. }) => Some(false),
            Some(status) => status.text.parse::<i64>().ok().map(|status| status % 256 == 0),
        };
        let flow = Flow::decided(state, succeeds);
        match self.jumps.returns.last_mut().filter(|_| returns) {
            Some(ends) => ends.push(flow),
            // Outside any function, bash complains and goes on.
            None if returns && self.calls.is_empty() && !self.place.posix => return Flow::decided(state, Some(false)),
            None => self.jumps.exits.push(flow),
        }
        Flow::default()
    }
}
