//! Output that is plain to see, which a substitution or a shell at the end of a pipe then reads.

use crate::limits::Budget;
use crate::syntax::{Escapes, quoted, unescape};
use crate::walk::launch::listings::{ListSource, Listing};
use crate::walk::launch::simple::Running;
use crate::walk::output::base_name;
use crate::walk::state::value::{Value, Values};
use crate::walk::state::{Slot, State, unknown};
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};

/// Unknown output is taken to end its line, so that known text after it still starts one.
const UNKNOWN_LINES: &str = "\x000\0\n";

impl<'a> Walker<'a, '_> {
    pub(crate) fn print(&self, state: &mut State<'a>, text: Value<'a>) {
        let printed = match state.values(Slot::PRINTED) {
            [Value::Text("")] => &mut self.arena.alloc([text])[..],
            before => self.arena.alloc_slice_fill_iter(before.iter().map(|before| match before {
                Value::Text(_) | Value::Rope(_) => before.concat(self.arena, text),
                _ => Value::Text(UNKNOWN_LINES).concat(self.arena, text),
            })),
        };
        self.budget.spend(printed.len() * 2);
        self.store(state, Slot::PRINTED, printed);
    }

    pub(crate) fn print_unknown(&self, state: &mut State<'a>) {
        self.print_lines(state, UNKNOWN_LINES);
    }

    /// `lines` stands for any number of lines, so printing it twice in a row adds nothing.
    pub(crate) fn print_lines(&self, state: &mut State<'a>, lines: &'a str) {
        let ends_so = |value: &Value| matches!(value, Value::Text(text) if text.ends_with(lines));
        if self.place.capturing && !state.values(Slot::PRINTED).iter().all(ends_so) {
            self.print(state, Value::Text(lines));
        }
    }

    /// Notes what a program prints, if anything reads it.
    pub(crate) fn print_output(&mut self, reading: &mut Reading<'a>, running: Running<'a>) {
        if !self.place.capturing {
            return;
        }
        let Running { program, args, .. } = running;
        let texts = || args.iter().map(|arg| self.stored(arg));
        let line = |text: &str| format!("{text}\n");
        let in_script = self.printed_in_script(program, args, reading.state.cwd());
        let text = match (program, args) {
            _ if in_script.is_some() => in_script,
            // With no program, this is `$(< file)`.
            ("cat" | "tee" | "", _) => {
                return self.pass_on(reading, if program == "cat" { without_options(args) } else { &[] });
            }
            ("echo", _) => Some(echo(&texts().collect::<Vec<_>>(), self.place.posix)),
            ("printf", _) => self.printf(args),
            ("pwd", _) => reading.state.cwd().map(line),
            ("basename", [path]) => {
                known(path.text).filter(|_| !path.glob).map(|path| line(base_name(path.trim_end_matches('/'))))
            }
            ("dirname", [path]) => known(path.text).filter(|path| !path.ends_with('/')).map(|path| {
                line(path.rsplit_once('/').map_or(".", |(parent, _)| if parent.is_empty() { "/" } else { parent }))
            }),
            ("which", [name]) | ("command" | "type", [Arg { text: "-v" | "-p" | "-P", .. }, name]) => {
                Some(format!("{ANYTHING}/{}\n", name.text))
            }
            ("true" | "false" | "test" | "[", _) => return,
            _ if self.place.output_may_be_paths && self.options.programs.get(program).can.list => {
                return self.print_listed(&mut reading.state, program, args, self.commands[running.index].cwd);
            }
            _ => None,
        };
        match text.filter(|text| self.budget.spend_bytes(text.len())) {
            Some(text) => self.print(&mut reading.state, Value::Text(self.arena.alloc_str(&text))),
            None => self.print_unknown(&mut reading.state),
        }
    }

    fn pass_on(&mut self, reading: &mut Reading<'a>, files: &[Arg<'a>]) {
        for file in
            if files.is_empty() { &[Arg { text: "-", word: None, glob: false, may_vanish: false }] } else { files }
        {
            let redirected = self.place.input_file.filter(|_| file.text == "-");
            let (path, cwd) = redirected.map_or((*file, reading.state.cwd()), |input| (input.target, input.cwd));
            match self.contents(file).map(|values| reading.pick(values)) {
                Some(text @ (Value::Text(_) | Value::Rope(_))) => self.print(&mut reading.state, text),
                None if !path.text.starts_with('-') => {
                    self.print_listing(&mut reading.state, Listing { source: ListSource::File(path), cwd });
                }
                _ => self.print_unknown(&mut reading.state),
            }
        }
    }

    /// What a path holds, if it is standard input or a `<(…)` and not a file.
    pub(crate) fn contents(&self, path: &Arg<'a>) -> Option<Values<'a>> {
        match path.text {
            "-" | "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => self.place.stdin,
            text if text.starts_with("/dev/fd/") => Some(unknown()),
            text => self.pipes.get(text).copied(),
        }
    }

    /// The text on standard input, if anything feeds it.
    pub(crate) fn input(&mut self, reading: &mut Reading<'a>) -> Option<&'a str> {
        match self.place.stdin {
            Some(values) => Some(self.pick_text(reading, values)),
            None => self.lines_of_input_file(),
        }
    }

    pub(crate) fn pick_text(&self, reading: &mut Reading<'a>, values: Values<'a>) -> &'a str {
        reading
            .pick(values)
            .text(self.arena, self.budget)
            .filter(|text| self.budget.spend_bytes(text.len()))
            .unwrap_or(ANYTHING)
    }

    pub(crate) fn printf(&self, args: &[Arg<'a>]) -> Option<String> {
        let format = usize::from(args.first()?.text == "--");
        let texts = args.iter().enumerate().map(|(at, arg)| if at <= format { arg.text } else { self.stored(arg) });
        printf(self.budget, &texts.collect::<Vec<_>>())
    }
}

pub(crate) fn printf(budget: &Budget, args: &[&str]) -> Option<String> {
    let (["--", format, args @ ..] | [format, args @ ..]) = args else { return None };
    let (mut args, mut out) = (args.iter().copied(), String::new());
    loop {
        let (mut rest, unused) = (*format, args.len());
        if !budget.spend(1 + rest.len() / 8) {
            return None;
        }
        while let Some((text, directive)) = rest.split_once('%') {
            out.push_str(&unescape(text, Escapes::Format));
            let end = directive.find(|char: char| char.is_ascii_alphabetic() || char == '%')? + 1;
            rest = &directive[end..];
            let mut next = || args.next().unwrap_or_default();
            out.push_str(&match &directive[..end] {
                "%" => "%".to_owned(),
                "s" => next().to_owned(),
                "b" => unescape(next(), Escapes::Echo),
                "q" => match next() {
                    word if !word.is_empty()
                        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+./:=@%".contains(&byte)) =>
                    {
                        word.to_owned()
                    }
                    word => quoted(word),
                },
                "d" | "i" => next().parse::<i64>().map_or(ANYTHING.to_owned(), |number| number.to_string()),
                _ => args.next().map_or("", |_| ANYTHING).to_owned(),
            });
        }
        out.push_str(&unescape(rest, Escapes::Format));
        if args.len() == 0 || args.len() == unused {
            return Some(out);
        }
    }
}

/// The options of `cat` that leave its input as it is.
fn without_options<'s, 'a>(args: &'s [Arg<'a>]) -> &'s [Arg<'a>] {
    &args[args.iter().take_while(|arg| matches!(arg.text, "-u" | "-s" | "--")).count()..]
}

/// dash decodes escapes without being asked.
pub(crate) fn echo(args: &[&str], decodes: bool) -> String {
    let is_option = |arg: &&&str| matches!(arg.as_bytes(), [b'-', letters @ ..] if !letters.is_empty() && letters.iter().all(|letter| b"neE".contains(letter)));
    let (options, words) = args.split_at(args.iter().take_while(is_option).count());
    let options = options.concat();
    let text = words.join(" ") + if options.contains('n') { "" } else { "\n" };
    let decodes = options.rfind(['e', 'E']).map_or(decodes, |at| options[at..].starts_with('e'));
    if decodes { unescape(&text, Escapes::Echo) } else { text }
}
