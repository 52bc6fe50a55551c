//! Words: quotes, escapes and substitutions.

use super::escapes::{Escapes, unescape};
use super::parser::{Parser, is_delimiter};
use super::tree::*;
use bumpalo::collections::{String as ArenaString, Vec as ArenaVec};

/// Where text stands, which decides what ends it and which quotes count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    Word,
    /// The right side of `=~`.
    Regex,
    Double,
    Heredoc,
    Arithmetic,
    /// One of the three expressions of `for ((…))`.
    Clause,
    /// Inside `${…}`, up to `}` or `separator`.
    Operand {
        separator: u8,
        in_double: bool,
    },
}

impl Context {
    fn is_quoted(self) -> bool {
        !matches!(self, Self::Word | Self::Regex | Self::Operand { in_double: false, .. })
    }
}

// The classes of bytes at which plain text may end, one bit each.
const DELIMITS: u8 = 1;
const QUOTES: u8 = 2;
const EXPANDS: u8 = 4;
const CLOSES: u8 = 8;

/// Each byte's classes.
const CLASSES: [u8; 256] = {
    let members: [(&[u8], u8); 4] =
        [(b" \t\n;&|()<>", DELIMITS), (b"'\"\\$`", QUOTES), (b"*?[{~", EXPANDS), (b"}/:;", CLOSES)];
    let mut classes = [0; 256];
    let mut row = 0;
    while row < members.len() {
        let mut at = 0;
        while at < members[row].0.len() {
            classes[members[row].0[at] as usize] |= members[row].1;
            at += 1;
        }
        row += 1;
    }
    classes
};

/// How many bytes come before the first that is in one of the classes `stop`.
fn run_length(bytes: &[u8], stop: u8) -> usize {
    bytes.iter().position(|byte| CLASSES[usize::from(*byte)] & stop != 0).unwrap_or(bytes.len())
}

impl<'a> Parser<'a, '_> {
    pub(super) fn at_word(&self) -> bool {
        match self.peek() {
            Some(b'<' | b'>') => self.peek_at(1) == Some(b'('),
            byte => byte.is_some_and(|byte| !is_delimiter(byte)),
        }
    }

    pub(super) fn word(&mut self) -> Word<'a> {
        self.spend(1);
        let start = self.at;
        let rest = self.rest();
        let length = run_length(rest, DELIMITS | QUOTES | EXPANDS);
        if matches!(rest.get(length), None | Some(b' ' | b'\n' | b';' | b'|' | b'&' | b')' | b'\t')) {
            self.at += length;
            return Word::plain(self.since(start));
        }
        let parts = self.parts(Context::Word);
        Word { raw: self.since(start), parts }
    }

    pub(super) fn parts(&mut self, context: Context) -> &'a [Part<'a>] {
        let mut parts = ArenaVec::new_in(self.arena);
        // Of an extended glob such as `@(a|b)`, or of a regular expression.
        let mut open_groups = 0;
        loop {
            let start = self.at;
            self.skip_text(context, &mut open_groups);
            if self.at > start {
                let raw = self.since(start);
                self.bash_only |= context == Context::Word && raw.contains('{') && raw != "{}";
                parts.push(Part {
                    raw,
                    kind: if context.is_quoted() { PartKind::Literal(raw) } else { PartKind::Bare },
                });
            }
            let start = self.at;
            let kind = match self.peek() {
                Some(b'\\') => self.escape(context),
                Some(b'\'') => self.single_quoted(context),
                Some(b'"') if context != Context::Double => self.double_quoted(),
                Some(b'$') => self.dollar(context),
                Some(b'`') => self.backquoted(context),
                Some(b'<' | b'>') if self.peek_at(1) == Some(b'(') => {
                    self.bash_only = true;
                    PartKind::Process(self.substitution(")"))
                }
                _ => return parts.into_bump_slice(),
            };
            parts.push(Part { raw: self.since(start), kind });
            self.spend(2);
        }
    }

    /// Moves to the next quote, escape or substitution, or to the end of the text that `context` allows.
    fn skip_text(&mut self, context: Context, open_groups: &mut usize) {
        let start = self.at;
        loop {
            let rest = self.rest();
            self.at += match context {
                Context::Heredoc => memchr::memchr3(b'$', b'`', b'\\', rest).unwrap_or(rest.len()),
                Context::Word | Context::Regex => run_length(rest, DELIMITS | QUOTES),
                Context::Double | Context::Arithmetic => run_length(rest, QUOTES),
                Context::Clause | Context::Operand { .. } => run_length(rest, QUOTES | CLOSES),
            };
            let Some(byte) = self.peek() else { return };
            let is_text = match (context, byte) {
                (Context::Double | Context::Arithmetic | Context::Clause, b'\'') => true,
                (_, b'\'' | b'"' | b'\\' | b'$' | b'`') => false,
                (Context::Clause, _) => byte != b';',
                (Context::Operand { separator, .. }, _) => byte != b'}' && byte != separator,
                (_, b'(') => {
                    let extglob = self.since(start).ends_with(['?', '*', '+', '@', '!']);
                    let opens = extglob || context == Context::Regex || *open_groups > 0;
                    *open_groups += usize::from(opens);
                    opens
                }
                (_, b')') if *open_groups > 0 => {
                    *open_groups -= 1;
                    true
                }
                _ => *open_groups > 0 || (context == Context::Regex && byte == b'|'),
            };
            if !is_text {
                return;
            }
            self.at += 1;
        }
    }

    fn escape(&mut self, context: Context) -> PartKind<'a> {
        self.at += 1;
        let escapes = match (self.peek(), context) {
            (None, _) => false,
            (Some(b'\n'), _) => {
                self.at += 1;
                return PartKind::Literal("");
            }
            (Some(b'$' | b'`' | b'\\'), _) | (Some(b'}'), Context::Operand { .. }) => true,
            (Some(b'"'), _) => context != Context::Heredoc,
            _ => !context.is_quoted(),
        };
        if !escapes {
            return PartKind::Literal("\\");
        }
        let start = self.at;
        self.skip_char();
        PartKind::Literal(self.since(start))
    }

    fn single_quoted(&mut self, context: Context) -> PartKind<'a> {
        let start = self.at;
        self.at += 1;
        self.at += memchr::memchr(b'\'', self.rest()).unwrap_or(self.rest().len());
        let text = self.since(start + 1);
        self.expect("'");
        if !context.is_quoted() {
            return PartKind::Literal(text);
        }
        // In "${x:-'…'}" the quotes hide a closing brace, but they stay, and what is between them expands.
        PartKind::Double(self.within(self.since(start), |parser| parser.parts(Context::Heredoc)))
    }

    pub(super) fn double_quoted(&mut self) -> PartKind<'a> {
        self.at += 1;
        let parts = self.parts(Context::Double);
        self.expect("\"");
        PartKind::Double(parts)
    }

    fn dollar(&mut self, context: Context) -> PartKind<'a> {
        let takes_quotes = !matches!(context, Context::Double | Context::Heredoc);
        match self.peek_at(1) {
            Some(b'\'') if takes_quotes => self.ansi_c_quoted(),
            Some(b'"') if takes_quotes => {
                self.at += 1;
                self.double_quoted()
            }
            Some(b'(') => {
                self.at += 1;
                if let Some(expression) = self.arithmetic_text() {
                    return PartKind::Arithmetic(self.inner_arithmetic(expression));
                }
                self.at -= 1;
                PartKind::Command(self.substitution(")"))
            }
            Some(b'[') => {
                self.bash_only = true;
                self.at += 1;
                self.subscript().map_or(PartKind::Literal("$"), PartKind::Arithmetic)
            }
            Some(b'{') if matches!(self.peek_at(2), Some(b' ' | b'\t' | b'\n')) => {
                PartKind::Command(self.substitution("}"))
            }
            _ => self.parameter(context.is_quoted()),
        }
    }

    fn ansi_c_quoted(&mut self) -> PartKind<'a> {
        self.bash_only = true;
        self.at += 2;
        let text = self.escaped_until(b'\'');
        self.expect("'");
        PartKind::Literal(self.arena.alloc_str(&unescape(text, Escapes::AnsiC)))
    }

    fn escaped_until(&mut self, quote: u8) -> &'a str {
        let start = self.at;
        loop {
            self.at += memchr::memchr2(quote, b'\\', self.rest()).unwrap_or(self.rest().len());
            if !self.eat("\\") {
                return self.since(start);
            }
            self.skip_char();
        }
    }

    /// The commands after a two-byte opener such as `$(`.
    fn substitution(&mut self, closer: &'static str) -> &'a Node<'a> {
        self.at += 2;
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        let was_in_substitution = std::mem::replace(&mut self.in_substitution, true);
        let body = self.nested(Node::EMPTY, Self::list);
        self.expect(closer);
        let unread = std::mem::replace(&mut self.heredocs, outer_heredocs);
        self.heredocs.extend(unread);
        self.in_substitution = was_in_substitution;
        self.arena.alloc(body)
    }

    fn backquoted(&mut self, context: Context) -> PartKind<'a> {
        self.at += 1;
        let mut text = self.escaped_until(b'`');
        self.expect("`");
        if text.contains('\\') && self.budget.spend_bytes(text.len()) {
            let mut unescaped = ArenaString::with_capacity_in(text.len(), self.arena);
            let mut chars = text.chars().peekable();
            while let Some(char) = chars.next() {
                let escapable =
                    |next: &char| matches!(next, '$' | '`' | '\\') || (*next == '"' && context == Context::Double);
                unescaped.push(if char == '\\' { chars.next_if(escapable).unwrap_or(char) } else { char });
            }
            text = unescaped.into_bump_str();
        }
        let body = self.within(text, |parser| parser.nested(Node::EMPTY, Self::script));
        PartKind::Command(self.arena.alloc(body))
    }

    fn inner_arithmetic(&mut self, expression: &'a str) -> &'a [Part<'a>] {
        self.within(expression, |parser| parser.nested(&[][..], |parser| parser.parts(Context::Arithmetic)))
    }

    /// Consumes `[…]` at the cursor.
    pub(super) fn subscript(&mut self) -> Option<&'a [Part<'a>]> {
        if self.peek() != Some(b'[') {
            return None;
        }
        let end = self.closing(self.at, b'[', b']')?;
        let expression = &self.text[self.at + 1..end];
        self.at = end + 1;
        Some(self.inner_arithmetic(expression))
    }

    /// Consumes `((…))` at the cursor. As in bash, it is two subshells unless the closing pair stands together.
    pub(super) fn arithmetic_text(&mut self) -> Option<&'a str> {
        if !self.rest().starts_with(b"((") {
            return None;
        }
        let end = self.closing(self.at + 1, b'(', b')')?;
        if self.text.as_bytes().get(end + 1) != Some(&b')') {
            return None;
        }
        let expression = &self.text[self.at + 2..end];
        self.at = end + 2;
        Some(expression)
    }

    /// Where the bracket at `from` closes, going by brackets and quotes alone.
    pub(super) fn closing(&self, from: usize, open: u8, close: u8) -> Option<usize> {
        if self.budget.refusal().is_some() {
            return None;
        }
        let bytes = self.text.as_bytes();
        let mut at = from;
        let mut depth = 0;
        let mut quote = None;
        while let Some(&byte) = bytes.get(at) {
            match (quote, byte) {
                (Some(b'"') | None, b'\\') => at += 1,
                (Some(opener), _) if opener == byte => quote = None,
                (Some(_), _) => {}
                (None, b'\'' | b'"') => quote = Some(byte),
                _ if byte == open => depth += 1,
                _ if byte == close && depth == 1 => break,
                _ if byte == close => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        self.budget.spend_bytes(at - from);
        (at < bytes.len()).then_some(at)
    }
}
