//! Simple commands: assignments, words, redirections and heredocs.

use super::parser::{Parser, name_length, starts_with};
use super::tree::*;
use super::word::Context;
use bumpalo::collections::{String as ArenaString, Vec as ArenaVec};
use std::cell::Cell;

/// Longest first, so that the first match is the token.
const OPERATORS: [&str; 12] = ["<<<", "<<-", "&>>", "<<", "<&", "<>", ">>", ">&", ">|", "&>", "<", ">"];

pub(super) struct PendingHeredoc<'a> {
    /// Holds the delimiter until the body replaces it.
    target: &'a Cell<Word<'a>>,
    strip_tabs: bool,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn simple(&mut self) -> Node<'a> {
        let (start, mut end) = (self.at, self.at);
        let mut assignments = ArenaVec::new_in(self.arena);
        let mut redirects = ArenaVec::new_in(self.arena);
        let mut words: ArenaVec<Word> = ArenaVec::with_capacity_in(8, self.arena);
        let mut declares = false;
        loop {
            if let Some(redirect) = self.redirect() {
                redirects.push(redirect);
            } else if !self.at_word() {
                break;
            } else if let Some(assignment) = (words.is_empty() || declares).then(|| self.assignment()).flatten() {
                if declares {
                    let part = Part { raw: assignment.raw, kind: PartKind::Assignment(self.arena.alloc(assignment)) };
                    words.push(Word { raw: part.raw, parts: self.arena.alloc([part]) });
                } else {
                    assignments.push(assignment);
                }
            } else {
                let word = self.word();
                if words.is_empty() {
                    declares = matches!(word.raw, "declare" | "typeset" | "local" | "export" | "readonly" | "alias");
                }
                words.push(word);
            }
            end = self.at;
            self.skip_blanks();
        }
        if let [name] = words[..]
            && self.eat_empty_parentheses()
        {
            return self.function_body(name.raw);
        }
        if matches!(words[..], [Word { raw: "exit" | "return", .. }]) {
            self.note_status_read();
        }
        if end == start {
            self.error("a command");
            return Node::EMPTY;
        }
        let simple = self.arena.alloc(Simple {
            raw: &self.text[start..end],
            assignments: assignments.into_bump_slice(),
            words: words.into_bump_slice(),
            redirects: redirects.into_bump_slice(),
        });
        self.simples.push(simple);
        Node::Simple(simple)
    }

    /// Whether `[key]=` or `[key]+=` starts `ahead` bytes past the cursor.
    fn at_subscript(&mut self, ahead: usize) -> bool {
        self.peek_at(ahead) == Some(b'[')
            && self
                .closing(self.at + ahead, b'[', b']')
                .is_some_and(|end| matches!(self.text.as_bytes()[end + 1..], [b'=', ..] | [b'+', b'=', ..]))
    }

    fn assignment(&mut self) -> Option<Assignment<'a>> {
        let (start, length) = (self.at, name_length(self.rest()));
        let plain = matches!(self.rest()[length..], [b'=', ..] | [b'+', b'=', ..]);
        if length == 0 || !(plain || self.at_subscript(length)) {
            return None;
        }
        self.at += length;
        let name = self.since(start);
        let index = self.subscript();
        let append = self.eat("+");
        self.eat("=");
        let value = if self.eat("(") { Assigned::Array(self.elements()) } else { Assigned::Scalar(self.word()) };
        self.bash_only |= append || index.is_some() || matches!(value, Assigned::Array(_));
        Some(Assignment { raw: self.since(start), name, index, append, value })
    }

    fn elements(&mut self) -> &'a [(Option<&'a [Part<'a>]>, Word<'a>)] {
        let mut elements = ArenaVec::new_in(self.arena);
        self.skip_lines();
        while self.at_word() {
            let key = self.at_subscript(0).then(|| self.subscript()).flatten();
            if key.is_some() {
                self.eat("+");
                self.eat("=");
            }
            elements.push((key, self.word()));
            self.skip_lines();
        }
        self.expect(")");
        elements.into_bump_slice()
    }

    #[inline]
    pub(super) fn redirect(&mut self) -> Option<Redirect<'a>> {
        let rest = self.rest();
        let length = match rest.first()? {
            b'<' | b'>' | b'&' => 0,
            b'0'..=b'9' => rest.iter().take_while(|byte| byte.is_ascii_digit()).count(),
            b'{' => Some(name_length(&rest[1..]) + 2).filter(|end| *end > 2 && rest.get(end - 1) == Some(&b'}'))?,
            _ => return None,
        };
        self.redirect_after(length)
    }

    /// The descriptor at the cursor is `length` bytes long.
    fn redirect_after(&mut self, length: usize) -> Option<Redirect<'a>> {
        let rest = self.rest();
        if matches!(rest[length..], [b'<' | b'>', b'(', ..]) || (length > 0 && rest.get(length) == Some(&b'&')) {
            return None;
        }
        let operator = OPERATORS.into_iter().find(|operator| starts_with(&rest[length..], operator))?;
        let descriptor = &self.text[self.at..self.at + length];
        self.bash_only |= length > 1 || matches!(operator, "<<<" | "&>" | "&>>");
        self.at += length + operator.len();
        self.skip_blanks();
        if !self.at_word() {
            self.error("a redirection's target");
        }
        let target = &*self.arena.alloc(Cell::new(self.word()));
        if matches!(operator, "<<" | "<<-") {
            self.heredocs.push(PendingHeredoc { target, strip_tabs: operator == "<<-" });
        }
        Some(Redirect { descriptor, operator, target })
    }

    /// Reads the bodies that the line before the cursor announced.
    pub(super) fn read_heredocs(&mut self) {
        if self.heredocs.is_empty() {
            return;
        }
        for PendingHeredoc { target, strip_tabs } in std::mem::take(&mut self.heredocs) {
            let delimiter = target.get();
            let quoted = delimiter.raw.contains(['\'', '"', '\\']);
            let mut raw = self.heredoc_body(
                delimiter.unquoted().trim_start_matches(|char| strip_tabs && char == '\t').as_bytes(),
                quoted,
                strip_tabs,
            );
            if strip_tabs {
                let mut stripped = ArenaString::with_capacity_in(raw.len(), self.arena);
                stripped.extend(raw.split_inclusive('\n').map(|line| line.trim_start_matches('\t')));
                raw = stripped.into_bump_str();
                self.budget.spend_bytes(raw.len());
            }
            let parts = if quoted { &[][..] } else { self.within(raw, |parser| parser.parts(Context::Heredoc)) };
            target.set(Word { raw, parts });
        }
    }

    fn heredoc_body(&mut self, delimiter: &[u8], quoted: bool, strip_tabs: bool) -> &'a str {
        let (start, bytes) = (self.at, self.text.as_bytes());
        // Looking for the delimiter's first byte passes over far more text than looking for each line would.
        for found in memchr::memchr_iter(*delimiter.first().unwrap_or(&b'\n'), &bytes[start..]).map(|at| start + at) {
            let tabs = if strip_tabs {
                bytes[start..found].iter().rev().take_while(|byte| **byte == b'\t').count()
            } else {
                0
            };
            let (line_start, end) = (found - tabs, found + delimiter.len());
            if (line_start == start || bytes[line_start - 1] == b'\n')
                && bytes[found..].starts_with(delimiter)
                && bytes.get(end).is_none_or(|next| *next == b'\n' || (self.in_substitution && *next == b')'))
                && (quoted || !ends_in_continuation(&bytes[start..line_start]))
            {
                self.at = end + usize::from(bytes.get(end) == Some(&b'\n'));
                return &self.text[start..line_start];
            }
        }
        self.at = bytes.len();
        &self.text[start..]
    }
}

fn ends_in_continuation(lines: &[u8]) -> bool {
    lines.iter().rev().skip(1).take_while(|byte| **byte == b'\\').count() % 2 == 1
}
