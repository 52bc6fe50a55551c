//! `$name` and `${…}`.

use super::parser::{Parser, name_length};
use super::tree::*;
use super::word::Context;

/// Longest first, so that the first match is the token.
const OPERATORS: [&str; 22] = [
    ":-", ":=", ":?", ":+", "##", "%%", "//", "/#", "/%", "^^", ",,", "-", "=", "?", "+", "#", "%", "/", "^", ",", ":",
    "@",
];

fn is_special(byte: u8) -> bool {
    matches!(byte, b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!' | b'0'..=b'9')
}

impl<'a> Parser<'a, '_> {
    /// The expansion that starts with the `$` at the cursor.
    pub(super) fn parameter(&mut self, in_double: bool) -> PartKind<'a> {
        self.at += 1;
        let parameter = if self.eat("{") {
            self.nested(Parameter::default(), |parser| parser.braced(in_double))
        } else {
            match self.parameter_name() {
                "" => return PartKind::Literal("$"),
                name => Parameter { name, ..Parameter::default() },
            }
        };
        if parameter.name == "?" {
            self.note_status_read();
        }
        self.spend(2);
        PartKind::Parameter(self.arena.alloc(parameter))
    }

    fn parameter_name(&mut self) -> &'a str {
        let start = self.at;
        self.at += if self.peek().is_some_and(is_special) { 1 } else { name_length(self.rest()) };
        self.since(start)
    }

    fn braced(&mut self, in_double: bool) -> Parameter<'a> {
        let prefixed = match self.rest() {
            [_, next, b'}', ..] if is_special(*next) => true,
            [_, next, ..] => next.is_ascii_alphanumeric() || *next == b'_',
            _ => false,
        };
        let length = prefixed && self.eat("#");
        let indirect = prefixed && !length && self.eat("!");
        let start = self.at;
        self.at += self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        let name = if self.at > start { self.since(start) } else { self.parameter_name() };
        let mut parameter = Parameter { name, length, indirect, index: self.subscript(), ..Parameter::default() };
        if self.peek() != Some(b'}') {
            parameter.operator = OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or("bad");
            let (separator, in_double) = match parameter.operator.as_bytes() {
                b":" => (b':', true),
                [b'/', ..] => (b'/', false),
                [b'#' | b'%' | b'^' | b',', ..] => (b'}', false),
                _ => (b'}', in_double),
            };
            parameter.operand = self.parts(Context::Operand { separator, in_double });
            if separator != b'}' && self.peek() == Some(separator) {
                self.at += 1;
                parameter.second = Some(self.parts(Context::Operand { separator: b'}', in_double }));
            }
        }
        self.expect("}");
        parameter
    }
}
