//! Integer expressions, so that counters and array indexes are followed. `None` is an unknown number.

use super::holes::NONZERO;
use super::reading::Reading;
use crate::syntax::Part;
use crate::walk::Walker;
use crate::walk::state::{Flow, State, unknown};

type Prefix = fn(i64) -> i64;
type Operation = fn(i64, i64) -> Option<i64>;

/// Longest first, with precedence.
const BINARY: [(&str, u8, Operation); 19] = [
    ("||", 1, |a, b| Some(i64::from(a != 0 || b != 0))),
    ("&&", 2, |a, b| Some(i64::from(a != 0 && b != 0))),
    ("==", 6, |a, b| Some(i64::from(a == b))),
    ("!=", 6, |a, b| Some(i64::from(a != b))),
    ("<=", 7, |a, b| Some(i64::from(a <= b))),
    (">=", 7, |a, b| Some(i64::from(a >= b))),
    ("<<", 8, |a, b| a.checked_shl(b.try_into().ok()?)),
    (">>", 8, |a, b| a.checked_shr(b.try_into().ok()?)),
    ("**", 11, |a, b| a.checked_pow(b.try_into().ok()?)),
    ("|", 3, |a, b| Some(a | b)),
    ("^", 4, |a, b| Some(a ^ b)),
    ("&", 5, |a, b| Some(a & b)),
    ("<", 7, |a, b| Some(i64::from(a < b))),
    (">", 7, |a, b| Some(i64::from(a > b))),
    ("+", 9, i64::checked_add),
    ("-", 9, i64::checked_sub),
    ("*", 10, i64::checked_mul),
    ("/", 10, i64::checked_div),
    ("%", 10, i64::checked_rem),
];
const PREFIXES: [(&str, Prefix); 4] =
    [("-", i64::wrapping_neg), ("+", |a| a), ("!", |a| i64::from(a == 0)), ("~", |a| !a)];
const MAX_DEPTH: usize = 24;

impl<'a> Walker<'a, '_> {
    pub(crate) fn arithmetic(&mut self, reading: &mut Reading<'a>, parts: &'a [Part<'a>]) -> Option<i64> {
        if !self.budget.descend() {
            return None;
        }
        let text = self.parts_text(reading, parts);
        self.budget.ascend();
        self.evaluate(reading, text)
    }

    pub(crate) fn evaluate(&mut self, reading: &mut Reading<'a>, text: &'a str) -> Option<i64> {
        if !self.budget.spend(text.len() / 4) {
            return None;
        }
        let mut evaluator = Evaluator { walker: self, reading, rest: text, depth: 0, guarded: false };
        let value = evaluator.list();
        if evaluator.rest.trim().is_empty() {
            return value;
        }
        // What was not understood may have assigned to anything.
        if text.contains('=') || text.contains("++") || text.contains("--") {
            self.doubt(&mut reading.state);
        }
        None
    }

    pub(crate) fn arithmetic_command(&mut self, parts: &'a [Part<'a>], state: State<'a>) -> Flow<'a> {
        self.each_reading(state, |walker, reading| {
            reading.narrows = true;
            let value = walker.arithmetic(reading, parts).filter(|_| reading.state.is_certain());
            Flow::decided(reading.state, value.map(|value| value != 0))
        })
    }
}

struct Evaluator<'e, 'a, 'h> {
    walker: &'e mut Walker<'a, 'h>,
    reading: &'e mut Reading<'a>,
    rest: &'a str,
    depth: usize,
    /// An `&&`, `||` or `?` has been passed, so an assignment may not happen.
    guarded: bool,
}

impl<'a> Evaluator<'_, 'a, '_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn atom(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let length =
            text.find(|char: char| !char.is_ascii_alphanumeric() && !"_#\0".contains(char)).unwrap_or(text.len());
        self.rest = &text[length..];
        &text[..length]
    }

    fn list(&mut self) -> Option<i64> {
        let mut value = self.conditional();
        while self.eat(",") {
            value = self.conditional();
        }
        value
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        if self.depth >= MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self) -> Option<i64> {
        let condition = self.binary(1);
        if !self.eat("?") {
            return condition;
        }
        self.guarded = true;
        let chosen = self.nested(Self::list);
        self.eat(":");
        let otherwise = self.nested(Self::conditional);
        if condition? != 0 { chosen } else { otherwise }
    }

    fn operator(&self) -> Option<(&'static str, u8, Operation)> {
        BINARY.into_iter().find(|(token, ..)| self.rest.trim_start().starts_with(token))
    }

    /// Whether the next operand is an exit status that is not zero, which compares with zero as 1 does.
    fn at_failure_status(&mut self) -> bool {
        let rest = self.rest;
        let atom = self.atom();
        self.rest = rest;
        atom == NONZERO || (crate::syntax::is_name(atom) && self.walker.scalar(self.reading, atom) == Some(NONZERO))
    }

    fn binary(&mut self, lowest: u8) -> Option<i64> {
        let mut is_failure_status = self.at_failure_status();
        let mut left = self.nested(Self::unary);
        while let Some((token, precedence, apply)) = self.operator().filter(|(_, precedence, _)| *precedence >= lowest)
        {
            self.eat(token);
            self.guarded |= precedence <= 2;
            let right = self.binary(precedence + 1);
            if std::mem::take(&mut is_failure_status) && right == Some(0) && matches!(precedence, 6 | 7) {
                left = Some(1);
            }
            left = left.zip(right).and_then(|(left, right)| apply(left, right));
        }
        left
    }

    fn unary(&mut self) -> Option<i64> {
        for (token, change) in [("++", 1), ("--", -1)] {
            if self.eat(token) {
                let name = self.atom();
                let value = self.read(name).and_then(|value| value.checked_add(change));
                return self.write(name, value);
            }
        }
        if let Some((_, apply)) = PREFIXES.into_iter().find(|(token, _)| self.eat(token)) {
            return self.nested(Self::unary).map(apply);
        }
        if self.eat("(") {
            let value = self.list();
            self.eat(")");
            return value;
        }
        let atom = self.atom();
        if crate::syntax::is_name(atom) { self.variable(atom) } else { integer(atom) }
    }

    fn variable(&mut self, name: &'a str) -> Option<i64> {
        if !self.rest.trim_start().starts_with("==") && self.eat("=") {
            let value = self.conditional();
            return self.write(name, value);
        }
        let old = self.read(name);
        for (token, change) in [("++", 1), ("--", -1)] {
            if self.eat(token) {
                self.write(name, old.and_then(|value| value.checked_add(change)));
                return old;
            }
        }
        let assigns = |(token, precedence, _): &(&str, u8, Operation)| {
            !matches!(precedence, 6 | 7) && self.rest.trim_start()[token.len()..].starts_with('=')
        };
        let Some((token, _, apply)) = self.operator().filter(assigns) else { return old };
        self.eat(token);
        self.eat("=");
        let value = old.zip(self.conditional()).and_then(|(left, right)| apply(left, right));
        self.write(name, value)
    }

    fn read(&mut self, name: &'a str) -> Option<i64> {
        let text = self.walker.scalar(self.reading, name)?.trim();
        match text.strip_prefix('-') {
            Some(digits) => integer(digits).map(i64::wrapping_neg),
            None if text.is_empty() => Some(0),
            None => integer(text),
        }
    }

    fn write(&mut self, name: &'a str, value: Option<i64>) -> Option<i64> {
        match value.filter(|_| !self.guarded) {
            Some(value) => self.walker.assign_text(&mut self.reading.state, name, self.walker.number(value)),
            None => self.walker.assign(&mut self.reading.state, name, unknown()),
        }
        value
    }
}

fn integer(text: &str) -> Option<i64> {
    let (radix, digits) = match (text.split_once('#'), text.as_bytes()) {
        (Some((radix, digits)), _) => (radix.parse().ok().filter(|radix| (2..=36).contains(radix))?, digits),
        (_, [b'0', b'x' | b'X', ..]) => (16, &text[2..]),
        (_, [b'0', ..]) => (8, text),
        _ => (10, text),
    };
    i64::from_str_radix(digits, radix).ok()
}
