//! A command's arguments, read by its program's option grammar.

use super::{OptionSpec, Program, Role, Takes};
use crate::walk::{Arg, HOLE};

#[derive(Clone, Copy)]
pub(crate) struct Flag<'p, 'a> {
    /// The whole argument, such as `-uf` or `--out=x`.
    word: &'a str,
    /// Without dashes or value.
    pub name: &'a str,
    /// The name is one letter of a bundle.
    letter: bool,
    spec: Option<&'p OptionSpec>,
    /// It is the `--no-` form of `spec`.
    negated: bool,
    /// How many subcommands stand before it.
    depth: usize,
    pub value: Option<Arg<'a>>,
}

impl Flag<'_, '_> {
    pub fn role(&self) -> Role {
        self.spec.filter(|_| !self.negated).map_or(Role::None, |spec| spec.role)
    }

    fn is_spelled(&self, wanted: &str) -> bool {
        self.word == wanted
            || match self.letter {
                true => wanted.strip_prefix('-') == Some(self.name),
                false => self.word.split('=').next() == Some(wanted),
            }
    }

    /// Whether this turns `wanted` on or off, if it bears on it at all.
    fn sets(&self, wanted: &str) -> Option<bool> {
        match self.spec {
            _ if self.is_spelled(wanted) => Some(true),
            Some(spec) if spec.has_name(wanted) => Some(!self.negated),
            Some(spec) => {
                let positive = wanted.strip_prefix("--no-")?;
                spec.names.iter().any(|name| name.strip_prefix("--") == Some(positive)).then_some(self.negated)
            }
            None => (self.name.strip_prefix("no-")? == wanted.strip_prefix("--")?).then_some(false),
        }
    }
}

pub(crate) enum Token<'p, 'a> {
    Flag(Flag<'p, 'a>),
    /// The first spelling of a subcommand that the table knows comes with the others.
    Subcommand(&'p [String]),
    Operand(Arg<'a>),
}

/// Yields options and operands in order, and follows subcommands into their own grammar.
pub(crate) struct Scanner<'p, 'a> {
    root: &'p Program,
    pub program: &'p Program,
    args: &'a [Arg<'a>],
    at: usize,
    /// The letters of `args[at - 1]` that are still to be read.
    bundle: &'a str,
    depth: usize,
    options_ended: bool,
    seen_operand: bool,
}

impl<'p, 'a> Scanner<'p, 'a> {
    /// `args` does not include the program's own name.
    pub fn new(program: &'p Program, args: &'a [Arg<'a>]) -> Self {
        Self { root: program, program, args, at: 0, bundle: "", depth: 0, options_ended: false, seen_operand: false }
    }

    pub fn remaining(&self) -> &'a [Arg<'a>] {
        &self.args[self.at..]
    }

    /// The argument just yielded, and all after it.
    pub fn remaining_with_last(&self) -> &'a [Arg<'a>] {
        &self.args[self.at - 1..]
    }

    fn options(&self) -> impl Iterator<Item = &'p OptionSpec> + use<'p> {
        let inherits = self.depth > 0 && !self.root.traits.scoped_options;
        self.program.options.iter().chain(if inherits { &self.root.options[..] } else { &[] })
    }

    fn spelled(&self, dashes: &str, name: &str) -> Option<&'p OptionSpec> {
        let spells =
            |own: &String| own.len() == dashes.len() + name.len() && own.bytes().eq(dashes.bytes().chain(name.bytes()));
        self.options().find(|spec| spec.names.iter().any(spells))
    }

    fn find_long(&self, name: &str) -> Option<&'p OptionSpec> {
        self.spelled("--", name).or_else(|| {
            let abbreviates = |own: &String| own.strip_prefix("--").is_some_and(|own| own.starts_with(name));
            let mut candidates = self.options().filter(|spec| spec.names.iter().any(abbreviates));
            let first = self.program.traits.abbreviations.then(|| candidates.next())??;
            candidates.next().is_none().then_some(first)
        })
    }

    fn next_value(&mut self) -> Option<Arg<'a>> {
        let value = *self.args.get(self.at)?;
        self.at += 1;
        Some(value)
    }

    fn long(&mut self, arg: Arg<'a>, dashes: usize) -> Flag<'p, 'a> {
        let body = &arg.text[dashes..];
        let (name, attached) = body.split_once('=').map_or((body, None), |(name, value)| (name, Some(value)));
        let plain = if dashes == 1 { self.spelled("-", name) } else { self.find_long(name) };
        let spec = plain.or_else(|| self.find_long(name.strip_prefix("no-")?));
        let value = match attached {
            Some(text) => Some(Arg { text, ..arg }),
            None if plain.is_some_and(|spec| spec.takes == Takes::TwoValues) => {
                self.next_value().and(self.next_value())
            }
            None => plain.filter(|spec| spec.takes == Takes::Value).and_then(|_| self.next_value()),
        };
        Flag { word: arg.text, name, letter: false, spec, negated: plain.is_none(), depth: self.depth, value }
    }

    fn letter(&mut self) -> Flag<'p, 'a> {
        let arg = self.args[self.at - 1];
        let (name, rest) = self.bundle.split_at(self.bundle.chars().next().map_or(0, char::len_utf8));
        let spec = self.spelled("-", name);
        let takes = spec.map_or(Takes::Nothing, |spec| spec.takes);
        self.bundle = if takes == Takes::Nothing && !rest.starts_with([HOLE, '=', '-']) { rest } else { "" };
        let value = match takes {
            Takes::Value if rest.is_empty() => self.next_value(),
            Takes::Value | Takes::AttachedValue if !rest.is_empty() => Some(Arg { text: rest, ..arg }),
            _ => None,
        };
        Flag { word: arg.text, name, letter: true, spec, negated: false, depth: self.depth, value }
    }
}

impl<'p, 'a> Iterator for Scanner<'p, 'a> {
    type Item = Token<'p, 'a>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.bundle.is_empty() {
            let arg = self.next_value()?;
            let awaits_subcommand = !self.seen_operand && !self.program.subcommands.is_empty();
            match arg.text.as_bytes() {
                b"--" if !self.options_ended => self.options_ended = true,
                [b'-', b'-', ..] if !self.options_ended => return Some(Token::Flag(self.long(arg, 2))),
                [b'-', _, ..] if !self.options_ended && self.program.traits.single_dash => {
                    return Some(Token::Flag(self.long(arg, 1)));
                }
                [b'-', _, ..] if !self.options_ended => self.bundle = &arg.text[1..],
                // As in `git $OPTIONS push`.
                _ if awaits_subcommand && self.depth == 0 && arg.may_vanish => {}
                _ => {
                    if awaits_subcommand && let Some((names, program)) = self.program.subcommand(arg.text) {
                        (self.program, self.depth) = (program, self.depth + 1);
                        return Some(Token::Subcommand(names));
                    }
                    self.seen_operand = true;
                    return Some(Token::Operand(arg));
                }
            }
        }
        Some(Token::Flag(self.letter()))
    }
}

/// All of a command's arguments, for rules to ask about.
pub struct Arguments<'p, 'a> {
    root: &'p Program,
    pub(super) program: &'p Program,
    pub(super) all: &'a [Arg<'a>],
    pub(super) flags: Vec<Flag<'p, 'a>>,
    subcommands: Vec<&'p [String]>,
    pub(super) operands: Vec<Arg<'a>>,
}

impl<'p, 'a> Arguments<'p, 'a> {
    pub fn new(program: &'p Program, args: &'a [Arg<'a>]) -> Self {
        let mut scanner = Scanner::new(program, args);
        let (mut flags, mut subcommands, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        for token in &mut scanner {
            match token {
                Token::Flag(flag) => flags.push(flag),
                Token::Subcommand(names) => subcommands.push(names),
                Token::Operand(arg) => operands.push(arg),
            }
        }
        Self { root: program, program: scanner.program, all: args, flags, subcommands, operands }
    }

    /// Whether the words that are not options start with `path`. The empty path asks that there be none.
    pub fn has_subcommand(&self, path: &[String]) -> bool {
        let (known, further) = path.split_at(path.len().min(self.subcommands.len()));
        (!path.is_empty() || (self.subcommands.is_empty() && self.operands.is_empty()))
            && known.iter().zip(&self.subcommands).all(|(wanted, names)| names.contains(wanted))
            && further.len() <= self.operands.len()
            && further.iter().zip(&self.operands).all(|(wanted, operand)| wanted == operand.text)
    }

    /// The last mention wins, so `--force --no-force` has no `--force`.
    pub fn has_flag(&self, wanted: &str) -> bool {
        // In `git -C dir commit`, the `-C` is not the one that `commit` defines.
        let shadowed = self.root.traits.scoped_options && self.program.option(wanted).is_some();
        let flags = self.flags.iter().rev().filter(|flag| !shadowed || flag.depth == self.subcommands.len());
        flags.filter_map(|flag| flag.sets(wanted)).next().unwrap_or(false)
    }

    /// The operands after the subcommand, of which the caller has matched `matched` words.
    pub fn operands(&self, matched: usize) -> &[Arg<'a>] {
        let words = matched.max(usize::from(!self.root.subcommands.is_empty()));
        self.operands.get(words.saturating_sub(self.subcommands.len())..).unwrap_or_default()
    }

    pub(super) fn values(&self, role: Role) -> impl Iterator<Item = Arg<'a>> {
        self.flags.iter().filter(move |flag| flag.role() == role).filter_map(|flag| flag.value)
    }

    pub(super) fn has_role(&self, role: Role) -> bool {
        self.flags.iter().any(|flag| flag.role() == role)
    }
}
