//! Programs that build a command from their input or from what they find: `xargs`, `find` and `fd`.

use super::listings::{ListSource, Listing};
use super::simple::Running;
use super::wrappers::may_be_options;
use crate::syntax::{Escapes, PRINTED_NUL, unescape};
use crate::walk::state::{Flow, State};
use crate::walk::trace::Step;
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Place, Walker};
use steering_programs::find::{self, Action, split_roots};
use steering_programs::{Launch, Program, Role, Scanner, Token};

/// The starting points that `find` hands to its first `-exec`, where no test stands between them.
fn unfiltered_roots<'a>(args: &'a [Arg<'a>]) -> &'a [Arg<'a>] {
    let (roots, mut rest) = split_roots(args);
    loop {
        rest = match rest {
            [Arg { text: "-exec", .. }, ..] if roots.iter().all(Arg::is_known) => return roots,
            [Arg { text: "-xdev" | "-mount" | "-depth", .. }, rest @ ..] => rest,
            [Arg { text: "-maxdepth", .. }, _, rest @ ..] => rest,
            _ => return &[],
        };
    }
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn xargs(&mut self, reading: &mut Reading<'a>, running: Running<'a>, program: &Program) -> Flow<'a> {
        let mut scanner = Scanner::new(program, running.args);
        let (mut marker, mut count, mut delimiter, mut lines_each) = (None, usize::MAX, None, usize::MAX);
        let mut input = self.input(reading).unwrap_or(ANYTHING);
        let mut command: &[Arg] = self.arena.alloc([Arg::new("echo")]);
        while let Some(token) = scanner.next() {
            let Token::Flag(flag) = token else {
                if matches!(token, Token::Operand(arg) if may_be_options(&arg, scanner.remaining(), Launch::default()))
                {
                    continue;
                }
                command = scanner.remaining_with_last();
                break;
            };
            let value = flag.value.map(|value| value.text);
            let number = value.and_then(|count| count.parse().ok()).unwrap_or(1).max(1);
            let Some(role) = flag.role() else { continue };
            match role {
                Role::Inert => return self.plain(reading, running),
                Role::Replace => marker = Some(value.unwrap_or("{}")),
                Role::Count => count = number,
                Role::Lines => lines_each = number,
                Role::Delimiter => {
                    delimiter =
                        Some(value.map_or(PRINTED_NUL, |text| self.arena.alloc_str(&unescape(text, Escapes::Format))))
                }
                Role::ArgumentFile => {
                    let file = flag.value.unwrap_or(Arg::new(""));
                    input = match self.contents(&file) {
                        Some(values) => self.pick_text(reading, values),
                        None => {
                            self.listing_lines(Listing { source: ListSource::File(file), cwd: reading.state.cwd() })
                        }
                    };
                }
                _ => {}
            }
        }
        let mut lines = 0..;
        let groups = input.split_inclusive(|char| {
            char == '\n' && lines.next().is_some_and(|at: usize| (at + 1).is_multiple_of(lines_each))
        });
        let mut commands = Vec::new();
        for text in groups.chain(input.is_empty().then_some("")).collect::<Vec<_>>() {
            let items = self.items(text, delimiter, marker.is_some());
            let batches = items.chunks(if marker.is_some() { 1 } else { count });
            for batch in
                batches.chain(items.is_empty().then_some(&[][..])).take_while(|_| self.budget.spend(command.len()))
            {
                commands.extend(match (marker, batch) {
                    (Some(marker), _) => batch.first().map(|item| self.replaced(command, &[marker], self.stored(item))),
                    (None, _) => Some(&*self.arena.alloc_slice_copy(&[command, batch].concat())),
                });
            }
        }
        // With input in plain sight and one command to run, its status is xargs's own.
        if let [only] = commands[..]
            && known(input).is_some_and(|input| !input.trim().is_empty())
        {
            return self.at(Place { stdin: None, input_file: None, ..self.place }, |walker| {
                walker.run_inner(reading, running, only)
            });
        }
        self.run_each(reading, running, commands.into_iter().map(|command| (command, false)).collect())
    }

    fn items(&self, input: &'a str, delimiter: Option<&str>, whole_lines: bool) -> Vec<Arg<'a>> {
        let texts: Box<dyn Iterator<Item = &'a str>> = match delimiter {
            Some(delimiter) => Box::new(input.split_terminator(delimiter)),
            None if whole_lines => Box::new(input.lines().map(str::trim_start).filter(|line| !line.is_empty())),
            None => {
                let mut quote = None;
                let separates = move |char: char| {
                    match quote {
                        None if matches!(char, '\'' | '"') => quote = Some(char),
                        Some(opener) if opener == char => quote = None,
                        _ => {}
                    }
                    quote.is_none() && char.is_ascii_whitespace()
                };
                Box::new(input.split(separates).filter(|item| !item.is_empty()))
            }
        };
        let unquoted = |text: &'a str| match delimiter {
            None if text.contains(['\'', '"']) => &*self.arena.alloc_str(&text.replace(['\'', '"'], "")),
            _ => text,
        };
        let item = |text| Arg {
            may_vanish: !crate::walk::words::holes::surely_not_empty(text) && !text.is_empty(),
            ..self.restored(unquoted(text))
        };
        texts.take_while(|_| self.budget.spend(2)).map(item).collect()
    }

    fn replaced(&self, command: &[Arg<'a>], markers: &[&str], item: &str) -> &'a [Arg<'a>] {
        self.arena.alloc_slice_fill_iter(command.iter().map(|arg| {
            let replace = |arg: Arg<'a>, marker: &&str| {
                let count = if marker.is_empty() { 0 } else { arg.text.matches(marker).count() };
                if count == 0 || !self.budget.spend_bytes(arg.text.len() + count * item.len()) {
                    return arg;
                }
                Arg { word: arg.word, ..self.restored(self.arena.alloc_str(&arg.text.replace(marker, item))) }
            };
            markers.iter().fold(*arg, replace)
        }))
    }

    /// Runs each command any number of times, in an unknown directory if it is marked so.
    fn run_each(
        &mut self,
        reading: &mut Reading<'a>,
        running: Running<'a>,
        commands: Vec<(&'a [Arg<'a>], bool)>,
    ) -> Flow<'a> {
        let mut state = reading.state;
        for (command, elsewhere) in commands.into_iter().filter(|(command, _)| !command.is_empty()) {
            let (after, first) = (state.step, self.commands.len() as u32);
            let repeated = self.step(Step::Repeated { after, commands: first..first });
            state.step = repeated;
            let place = Place { stdin: None, input_file: None, ..self.place };
            let flow = self.at(place, |walker| {
                walker.subshell(state, |walker, mut inner| {
                    if elsewhere {
                        walker.move_to(&mut inner, None);
                    }
                    reading.state = inner;
                    walker.run_inner(reading, running, command)
                })
            });
            self.steps[repeated as usize] = Step::Repeated { after, commands: first..self.commands.len() as u32 };
            if let Some(after) = self.regardless(flow) {
                state = State { step: self.join_steps(state.step, after.step), ..after };
            }
        }
        Flow::either(state)
    }

    pub(crate) fn find_exec(&mut self, reading: &mut Reading<'a>, running: Running<'a>) -> Flow<'a> {
        let (args, cwd) = (running.args, reading.state.cwd());
        let listing = |action| Listing { source: ListSource::Find { args, action }, cwd };
        let (mut commands, mut prints, mut roots) = (Vec::new(), false, unfiltered_roots(args));
        for find::Primary { word, action, command } in find::actions(args) {
            prints |= action == Action::Print;
            if !matches!(action, Action::Exec(_)) {
                continue;
            }
            // Each action's listing is hashed with all of the arguments.
            if !self.budget.spend(args.len() / 16) {
                break;
            }
            let found = self.listing_hole("{}", listing(action));
            commands.push((self.replaced(command, &["{}"], found), word.ends_with("dir")));
            // A later action runs only where this one succeeded, so it is filtered.
            let roots = std::mem::take(&mut roots);
            if command.iter().any(|arg| arg.text.contains("{}")) {
                let roots = roots.iter().take_while(|_| self.budget.spend(command.len()));
                commands.extend(roots.map(|root| (self.replaced(command, &["{}"], root.text), false)));
            }
        }
        if prints || commands.is_empty() {
            self.print_listing(&mut reading.state, listing(Action::Print));
        } else {
            self.print_unknown(&mut reading.state);
        }
        self.run_each(reading, running, commands)
    }

    pub(crate) fn fd_exec(&mut self, reading: &mut Reading<'a>, running: Running<'a>, program: &Program) -> Flow<'a> {
        /// These stand for a part of each path.
        const PARTS: [&str; 4] = ["{/}", "{//}", "{.}", "{/.}"];
        let (mut scanner, mut commands) = (Scanner::new(program, running.args), Vec::new());
        let (mut own, mut rest) = (Vec::new(), running.args);
        while let Some(token) = scanner.next() {
            if matches!(token, Token::Flag(flag) if flag.role() == Some(Role::Direct)) {
                own.extend(&rest[..rest.len() - scanner.remaining().len() - 1]);
                let mut pieces = scanner.remaining().splitn(2, |arg| arg.text == ";");
                commands.extend(pieces.next().filter(|command| !command.is_empty()));
                rest = pieces.next().unwrap_or_default();
                scanner = Scanner::new(program, rest);
            }
        }
        let cwd = reading.state.cwd();
        if commands.is_empty() {
            self.print_listed(&mut reading.state, running.program, running.args, cwd);
            return Flow::either(reading.state);
        }
        own.extend(rest);
        let source =
            ListSource::Program { program: running.program, args: self.arena.alloc_slice_copy(&own), input: None };
        let (found, part) = (self.listing_hole("{}", Listing { source, cwd }), self.hole("{}"));
        let filled = |command: &[Arg<'a>]| {
            let has_marker =
                command.iter().any(|arg| arg.text.contains("{}") || PARTS.iter().any(|part| arg.text.contains(part)));
            let command = [
                command,
                if has_marker { &[] } else { &[Arg { text: "{}", word: None, glob: false, may_vanish: false }] },
            ]
            .concat();
            (self.replaced(self.replaced(&command, &["{}"], found), &PARTS, part), false)
        };
        let commands = commands.into_iter().map(filled).collect();
        self.print_unknown(&mut reading.state);
        self.run_each(reading, running, commands)
    }
}
