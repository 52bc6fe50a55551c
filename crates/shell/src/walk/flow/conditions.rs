//! `test`, `[` and `[[`: decided where their operands are known, so that a branch that cannot run raises no alarm.

use crate::syntax::Word;
use crate::walk::state::{Flow, State};
use crate::walk::words::glob::Glob;
use crate::walk::words::holes::{NONZERO, has_text, known};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};

fn compare(left: &str, operator: &str, right: &str) -> Option<bool> {
    // Every failure status compares with zero as 1 does.
    let left = if left == NONZERO && right == "0" { "1" } else { known(left)? };
    let number = |text: &str| text.parse::<i64>().ok().filter(|number| *number == 0 || !text.starts_with('0'));
    let order = || Some(number(left)?.cmp(&number(right)?));
    Some(match operator {
        "=" | "==" => left == known(right)?,
        "!=" => left != known(right)?,
        "-eq" => order()?.is_eq(),
        "-ne" => order()?.is_ne(),
        "-lt" => order()?.is_lt(),
        "-le" => order()?.is_le(),
        "-gt" => order()?.is_gt(),
        "-ge" => order()?.is_ge(),
        _ => return None,
    })
}

fn decide(operands: &[&str]) -> Option<bool> {
    match *operands {
        [] => Some(false),
        [text] | ["-n", text] => has_text(text),
        ["-z", text] | ["!", text] => has_text(text).map(|has| !has),
        ["-d" | "-e" | "-f", ""] => Some(false),
        ["!", "-n" | "-z" | "-d" | "-e" | "-f", _] | ["!", _, _, _] => decide(&operands[1..]).map(|holds| !holds),
        [left, operator, right] => compare(left, operator, right),
        _ => None,
    }
}

/// The value of `a || b || …` for `decisive` true, and of `a && b && …` for false.
fn fold(decisive: bool, members: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    // Every member is expanded, since any may hold a substitution.
    let members: Vec<_> = members.collect();
    if members.contains(&Some(decisive)) { Some(decisive) } else { (!members.contains(&None)).then_some(!decisive) }
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn test(&self, args: &[Arg], state: State<'a>) -> Flow<'a> {
        let certain = state.is_certain() && args.iter().all(|arg| !arg.glob && !arg.may_vanish);
        // dash has no `==`.
        let certain = certain && !(self.place.posix && args.iter().any(|arg| arg.text == "=="));
        let operands: Vec<_> = args.iter().map(|arg| arg.text).collect();
        Flow::decided(state, decide(&operands).filter(|_| certain))
    }

    pub(crate) fn double_brackets(&mut self, words: &'a [Word<'a>], state: State<'a>) -> Flow<'a> {
        self.holes.tested.extend(words.iter().map(|word| word.raw).filter(|raw| raw.contains('$')));
        self.each_reading(state, |walker, reading| {
            reading.narrows = true;
            let alternatives = words.split(|word| word.raw == "||").map(|conjunction| {
                fold(false, conjunction.split(|word| word.raw == "&&").map(|words| walker.comparison(reading, words)))
            });
            let holds = fold(true, alternatives);
            let certain = reading.state.is_certain() && words.iter().all(|word| word.raw != "(");
            Flow::decided(reading.state, holds.filter(|_| certain))
        })
    }

    fn comparison(&mut self, reading: &mut Reading<'a>, words: &'a [Word<'a>]) -> Option<bool> {
        let negations = words.iter().take_while(|word| word.raw == "!").count();
        let holds = match &words[negations..] {
            [left, Word { raw: operator @ ("=" | "==" | "!="), .. }, right] => {
                let text = self.expand_text(reading, left);
                self.matches_any(reading, text, std::slice::from_ref(right))
                    .map(|matches| matches != (*operator == "!="))
            }
            words => decide(&words.iter().map(|word| self.expand_text(reading, word)).collect::<Vec<_>>()),
        };
        holds.map(|holds| holds != (negations % 2 == 1))
    }

    pub(crate) fn matches_any(
        &mut self,
        reading: &mut Reading<'a>,
        text: &str,
        patterns: &'a [Word<'a>],
    ) -> Option<bool> {
        let matches = patterns.iter().map(|word| {
            let pattern = if word.parts.is_empty() { word.raw } else { self.parts_pattern(reading, word.parts) };
            self.budget.spend(1);
            match pattern {
                "*" => Some(true),
                _ if !reading.state.is_certain() => None,
                "0" if text == NONZERO => Some(false),
                _ => Glob::new(pattern, text, self.budget).map(|glob| glob.matches(text)),
            }
        });
        fold(true, matches)
    }
}
