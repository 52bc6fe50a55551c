//! `read` and `mapfile`.

use super::holes::{ANYTHING, known};
use super::reading::Reading;
use super::state::{Flow, unknown};
use super::value::{Array, Value, set_of};
use super::{Arg, Walker};

impl<'a> Walker<'a, '_> {
    /// `read`, and with `whole_lines`, `mapfile`. Any line of known input may be the one that `read` gets.
    pub(super) fn read(&mut self, reading: &mut Reading<'a>, args: &'a [Arg<'a>], whole_lines: bool) -> Flow<'a> {
        let (mut names, mut array, mut plain, mut raw) = (Vec::new(), whole_lines, true, whole_lines);
        let mut rest = args.iter();
        while let Some(arg) = rest.next() {
            let Some(letters) = arg.text.strip_prefix('-') else {
                names.push(arg.text);
                continue;
            };
            array |= letters.contains('a');
            raw |= letters.contains('r');
            plain &= !letters.contains(['d', 'n', 'N', 'u', 'O']);
            if letters.ends_with(['d', 'n', 'N', 'u', 'p', 'i', 'O', 'C', 'c'])
                || letters.ends_with(if whole_lines { 's' } else { 't' })
            {
                rest.next();
            }
        }
        if names.is_empty() {
            names.push(if whole_lines { "MAPFILE" } else { "REPLY" });
        }
        let input = self.input(reading).filter(|text| plain && (raw || !text.contains('\\'))).unwrap_or(ANYTHING);
        let lines: Vec<_> = input.lines().take_while(|_| self.budget.spend(1)).collect();
        let separators = self.separators(reading);
        let mut ended = reading.state;
        for (at, name) in names.iter().enumerate() {
            let values = match array {
                true if whole_lines => self.arena.alloc([Array::list(self.arena, lines.iter().copied())]),
                true => {
                    let line = lines.get(reading.choose(args.as_ptr().addr(), lines.len().min(64))).unwrap_or(&"");
                    let fields: Vec<_> =
                        line.split(|char| separators.contains(char)).filter(|field| !field.is_empty()).collect();
                    self.arena.alloc([Array::list(self.arena, fields.into_iter())])
                }
                false if lines.is_empty() => &[Value::Text("")][..],
                false => {
                    self.budget.spend_bytes(input.len());
                    set_of(
                        self.arena,
                        self.budget,
                        lines.iter().map(|line| field(line, separators, at, at + 1 == names.len())),
                    )
                }
            };
            self.assign(&mut reading.state, name, values);
            self.assign(&mut ended, name, unknown());
        }
        Flow::new(Some(reading.state), (!whole_lines).then_some(ended))
    }
}

/// The field of a line that `read` gives to its `index`th name. The last name takes the rest.
fn field<'a>(line: &'a str, separators: &str, index: usize, is_last: bool) -> &'a str {
    let is_blank = |char: char| separators.contains(char) && char.is_ascii_whitespace();
    let mut rest = line.trim_matches(is_blank);
    for _ in 0..index {
        match rest.split_once(|char| separators.contains(char)) {
            Some((_, after)) => rest = after.trim_start_matches(is_blank),
            None => return if known(line).is_some() { "" } else { ANYTHING },
        }
    }
    if is_last { rest } else { rest.split(|char| separators.contains(char)).next().unwrap_or_default() }
}
