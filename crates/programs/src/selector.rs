//! Picking texts out of a command's arguments: `operands[1..]`, `-o`, `stdin`, `=text` or `$NAME`.

use crate::{Argument, Arguments, Words};
use serde::Deserialize;

#[derive(Clone, Debug)]
enum Selector {
    /// A negative place counts from the end.
    Operands {
        start: isize,
        end: Option<isize>,
    },
    Option(String),
    StandardInput,
    Fixed(String),
    Variable(String),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Words")]
pub struct Selectors(Vec<Selector>);

#[derive(Clone, Copy, Debug)]
pub struct Selected<'t> {
    pub text: &'t str,
    /// The shell would match it against file names.
    pub glob: bool,
}

impl Selector {
    fn parse(written: &str) -> Option<Self> {
        Some(match written.as_bytes() {
            b"stdin" => Self::StandardInput,
            b"operands" => Self::Operands { start: 0, end: None },
            [b'=', ..] => Self::Fixed(written[1..].to_owned()),
            [b'$', _, ..] => Self::Variable(written[1..].to_owned()),
            [b'-', _, ..] => Self::Option(written.to_owned()),
            _ => {
                let places = written.strip_prefix("operands[")?.strip_suffix(']')?;
                let place = |text: &str| if text.is_empty() { Some(None) } else { text.parse().ok().map(Some) };
                match places.split_once("..") {
                    Some((start, end)) => Self::Operands { start: place(start)?.unwrap_or(0), end: place(end)? },
                    None => {
                        let start: isize = places.parse().ok()?;
                        Self::Operands { start, end: start.checked_add(1).filter(|end| *end != 0) }
                    }
                }
            }
        })
    }
}

impl TryFrom<Words> for Selectors {
    type Error = String;

    fn try_from(words: Words) -> Result<Self, String> {
        let parse = |word: &String| {
            Selector::parse(word).ok_or_else(|| format!("{word:?} is no selector such as \"operands[0]\" or \"-o\""))
        };
        words.0.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Selectors {
    pub(crate) fn operands() -> Self {
        Self(vec![Selector::Operands { start: 0, end: None }])
    }

    pub(crate) fn has_operands(&self) -> bool {
        self.0.iter().any(|selector| matches!(selector, Selector::Operands { .. }))
    }

    pub fn has_variable(&self) -> bool {
        self.0.iter().any(|selector| matches!(selector, Selector::Variable(_)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Standard input is given as `-`, as programs write it.
    pub fn select<'t, 'a: 't, A: Argument<'a>>(&'t self, arguments: &Arguments<'_, 'a, A>) -> Vec<Selected<'t>> {
        let of = |arg: A| Selected { text: arg.text(), glob: arg.is_glob() };
        let mut selected = Vec::new();
        for selector in &self.0 {
            match selector {
                Selector::Operands { start, end } => {
                    let operands = arguments.own_operands();
                    let place = |at: isize| match usize::try_from(at) {
                        Ok(at) => at.min(operands.len()),
                        Err(_) => operands.len().saturating_sub(at.unsigned_abs()),
                    };
                    let range = place(*start)..end.map_or(operands.len(), place);
                    selected.extend(operands.get(range).unwrap_or_default().iter().copied().map(of));
                }
                Selector::Option(name) => selected.extend(arguments.values(name).map(of)),
                Selector::StandardInput => selected.push(Selected { text: "-", glob: false }),
                Selector::Fixed(text) => selected.push(Selected { text, glob: false }),
                Selector::Variable(_) => {}
            }
        }
        selected
    }

    /// The last text of the first selector that has one. As with rake and make, an operand may set a variable.
    pub fn first<'a, A: Argument<'a>>(
        &self,
        arguments: &Arguments<'_, 'a, A>,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Option<String> {
        self.0.iter().find_map(|selector| match selector {
            Selector::Variable(name) => {
                let assigned = |arg: &A| Some(arg.text().strip_prefix(name.as_str())?.strip_prefix('=')?.to_owned());
                arguments.own_operands().iter().rev().find_map(assigned).or_else(|| variable(name))
            }
            _ => Self(vec![selector.clone()]).select(arguments).last().map(|last| last.text.to_owned()),
        })
    }
}
