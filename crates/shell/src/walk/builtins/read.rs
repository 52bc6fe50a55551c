//! `read` and `mapfile`. Where input is known, any of its records may be the one that `read` gets.

use crate::syntax::PRINTED_NUL;
use crate::walk::Walker;
use crate::walk::launch::simple::Running;
use crate::walk::state::value::{Array, Value, Values, set_of};
use crate::walk::state::{Flow, unknown};
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::Reading;
use steering_programs::{Scanner, Token};

/// Past this many records, `read -a` gives an unknown array.
const MAX_ARRAYS: usize = 16;

/// What one `read` is told to do, and the input that it gets.
struct ReadCommand<'a> {
    names: Vec<&'a str>,
    /// `read -a`.
    array: bool,
    /// Each with its delimiter, which the last may lack.
    records: Vec<&'a str>,
    delimiter: &'a str,
}

impl<'a> Walker<'a, '_> {
    fn read_command(&mut self, reading: &mut Reading<'a>, running: Running<'a>) -> ReadCommand<'a> {
        let (mut names, mut array, mut delimiter) = (Vec::new(), false, "\n");
        let (mut followed, mut raw) = (true, running.program != "read");
        for token in Scanner::new(self.options.programs.get(running.program), running.args) {
            match token {
                Token::Flag(flag) => match (flag.name, flag.value.map(|value| value.text)) {
                    ("a", Some(name)) => (names, array) = (vec![name], true),
                    ("d", Some(text)) => {
                        delimiter = if text.is_empty() { PRINTED_NUL } else { &text[..text.ceil_char_boundary(1)] }
                    }
                    ("r", _) => raw = true,
                    ("n" | "N" | "u" | "O", _) | ("s", Some(_)) => followed = false,
                    _ => {}
                },
                Token::Operand(name) => names.push(name.text),
                Token::Subcommand(_) => {}
            }
        }
        let input =
            self.input(reading).filter(|text| followed && known(delimiter).is_some() && (raw || !text.contains('\\')));
        let records = input.map_or(vec![ANYTHING], |text| {
            text.split_inclusive(delimiter).take_while(|_| self.budget.spend(1)).collect()
        });
        ReadCommand { names, array, records, delimiter }
    }

    pub(crate) fn mapfile(&mut self, reading: &mut Reading<'a>, running: Running<'a>) -> Flow<'a> {
        let ReadCommand { names, records, delimiter, .. } = self.read_command(reading, running);
        let lines =
            Array::list(self.arena, records.iter().map(|record| record.strip_suffix(delimiter).unwrap_or(record)));
        self.assign(&mut reading.state, names.first().unwrap_or(&"MAPFILE"), self.arena.alloc([lines]));
        Flow::either(reading.state)
    }

    pub(crate) fn read(&mut self, reading: &mut Reading<'a>, running: Running<'a>) -> Flow<'a> {
        let ReadCommand { mut names, array, records, delimiter } = self.read_command(reading, running);
        if names.is_empty() {
            names.push("REPLY");
        }
        // At the end of its input `read` fails, with what was left after the last delimiter.
        let left = records
            .last()
            .copied()
            .filter(|last| !last.ends_with(delimiter) || known(last).is_none())
            .unwrap_or_default();
        let records: Vec<_> = records.iter().map(|record| record.strip_suffix(delimiter).unwrap_or(record)).collect();
        let separators = self.separators(reading);
        let [ok, failed] = [&records[..], &[left]].map(|records| {
            let mut state = (!records.is_empty()).then_some(reading.state)?;
            for (at, name) in names.iter().enumerate() {
                if !self.budget.spend_bytes(records.iter().map(|record| record.len() + 8).sum()) {
                    return None;
                }
                let fields = records.iter().map(|record| field(record, separators, at, at + 1 == names.len()));
                let values =
                    if array { self.arrays(records, separators) } else { set_of(self.arena, self.budget, fields) };
                self.assign(&mut state, name, values);
            }
            Some(state)
        });
        Flow::new(ok, failed)
    }

    fn arrays(&self, records: &[&'a str], separators: &str) -> Values<'a> {
        let array = |record: &&'a str| -> Value<'a> {
            let fields = std::iter::successors(Some(trimmed(record, separators)), |rest| after_field(rest, separators));
            let fields = fields
                .take_while(|rest| !rest.is_empty() && self.budget.spend(1))
                .map(|rest| first_field(rest, separators));
            Array::list(self.arena, fields.collect::<Vec<_>>().into_iter())
        };
        if records.len() > MAX_ARRAYS { unknown() } else { self.arena.alloc_slice_fill_iter(records.iter().map(array)) }
    }
}

fn trimmed<'a>(text: &'a str, separators: &str) -> &'a str {
    text.trim_matches(|char: char| char.is_ascii_whitespace() && separators.contains(char))
}

fn first_field<'a>(text: &'a str, separators: &str) -> &'a str {
    text.split(|char| separators.contains(char)).next().unwrap_or_default()
}

fn after_field<'a>(text: &'a str, separators: &str) -> Option<&'a str> {
    text.split_once(|char| separators.contains(char)).map(|(_, after)| trimmed(after, separators))
}

/// The field of a record that `read` gives to its `index`th name. The last name takes the rest.
fn field<'a>(record: &'a str, separators: &str, index: usize, is_last: bool) -> &'a str {
    match (0..index).try_fold(trimmed(record, separators), |rest, _| after_field(rest, separators)) {
        Some(rest) if is_last => rest,
        Some(rest) => first_field(rest, separators),
        None => known(record).map_or(ANYTHING, |_| ""),
    }
}
