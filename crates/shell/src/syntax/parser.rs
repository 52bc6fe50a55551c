//! The cursor, and the grammar of lists and pipelines.
//!
//! The parser never gives up or backs up: it notes an error, takes what is missing as present, and goes on.

use super::simple::PendingHeredoc;
use super::tree::*;
use crate::limits::Budget;
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;

const MAX_ERRORS: usize = 20;
const LONGEST_KEYWORD: usize = "function".len();

pub(super) struct Parser<'a, 'b> {
    pub arena: &'a Bump,
    pub budget: &'b Budget,
    pub text: &'a str,
    pub at: usize,
    pub heredocs: Vec<PendingHeredoc<'a>>,
    pub in_substitution: bool,
    /// Syntax has been seen that dash reads differently.
    pub bash_only: bool,
    /// For each `$?`, and each bare `exit` or `return`, how many simple commands had ended before it.
    status_reads: Vec<usize>,
    pub simples: ArenaVec<'a, &'a Simple<'a>>,
    comments: Vec<&'a str>,
    errors: Vec<SyntaxError<'a>>,
}

pub(crate) fn parse<'a>(arena: &'a Bump, budget: &Budget, text: &'a str) -> Script<'a> {
    let mut parser = Parser {
        arena,
        budget,
        text,
        at: 0,
        heredocs: Vec::new(),
        in_substitution: false,
        bash_only: false,
        status_reads: Vec::new(),
        simples: ArenaVec::with_capacity_in(4, arena),
        comments: Vec::new(),
        errors: Vec::new(),
    };
    let body = arena.alloc(parser.script());
    Script {
        body,
        simples: parser.simples,
        comments: parser.comments,
        errors: parser.errors,
        bash_only: parser.bash_only,
    }
}

pub(super) fn is_delimiter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

/// Tokens are a few bytes, which a call to `memcmp` takes longer to reach than to compare.
pub(super) fn starts_with(bytes: &[u8], token: &str) -> bool {
    bytes.len() >= token.len() && token.bytes().zip(bytes).all(|(wanted, found)| wanted == *found)
}

pub(super) fn name_length(bytes: &[u8]) -> usize {
    if bytes.first().is_some_and(u8::is_ascii_digit) {
        return 0;
    }
    bytes.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count()
}

pub(crate) fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text.as_bytes()) == text.len()
}

impl<'a> Parser<'a, '_> {
    pub fn peek(&self) -> Option<u8> {
        self.peek_at(0)
    }

    pub fn peek_at(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).copied()
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub fn since(&self, start: usize) -> &'a str {
        &self.text[start..self.at]
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = starts_with(self.rest(), token);
        if found {
            self.at += token.len();
        }
        found
    }

    pub fn skip_char(&mut self) {
        self.at += self.text[self.at..].chars().next().map_or(0, char::len_utf8);
    }

    /// The next token, if it is short enough to be a reserved word.
    pub fn keyword(&self) -> &'a [u8] {
        let rest = self.rest();
        match rest.iter().take(LONGEST_KEYWORD + 1).position(|byte| is_delimiter(*byte)) {
            Some(length) => &rest[..length],
            None if rest.len() <= LONGEST_KEYWORD => rest,
            None => &[],
        }
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.keyword() == keyword.as_bytes() && self.eat(keyword)
    }

    pub fn expect_keyword(&mut self, keyword: &'static str) {
        if !self.eat_keyword(keyword) {
            self.error(keyword);
        }
    }

    pub fn expect(&mut self, token: &'static str) {
        if !self.eat(token) {
            self.error(token);
        }
    }

    pub fn error(&mut self, expected: &'static str) {
        if self.errors.len() < MAX_ERRORS {
            let length = self.text[self.at..].chars().next().map_or(0, char::len_utf8).max(self.keyword().len());
            self.errors.push(SyntaxError { at: &self.text[self.at..self.at + length], expected });
        }
    }

    pub fn note_status_read(&mut self) {
        self.status_reads.push(self.simples.len());
    }

    /// Past a limit the cursor jumps to the end, which closes every open construct.
    pub fn spend(&mut self, units: usize) {
        if !self.budget.spend(units) {
            self.at = self.text.len();
        }
    }

    /// Reads one level down. Past the limit on nesting it gives `refused`.
    pub fn nested<T>(&mut self, refused: T, read: impl FnOnce(&mut Self) -> T) -> T {
        if !self.budget.descend() {
            self.at = self.text.len();
            return refused;
        }
        let result = read(self);
        self.budget.ascend();
        result
    }

    /// Reads other text with this parser. Bash reads such text only when it runs, so its errors are not the script's.
    pub fn within<T>(&mut self, text: &'a str, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer_text = std::mem::replace(&mut self.text, text);
        let outer_at = std::mem::take(&mut self.at);
        let outer_heredocs = std::mem::take(&mut self.heredocs);
        let error_count = self.errors.len();
        let result = read(self);
        self.text = outer_text;
        self.at = outer_at;
        self.heredocs = outer_heredocs;
        self.errors.truncate(error_count);
        result
    }

    /// Skips blanks, line continuations and a comment, up to the end of the line.
    pub fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\\') if self.peek_at(1) == Some(b'\n') => self.at += 2,
                Some(b'#') => {
                    let length = memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len());
                    self.at += length;
                    self.comments.push(self.since(self.at - length));
                    self.spend(1);
                }
                _ => return,
            }
        }
    }

    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_heredocs();
            self.skip_blanks();
        }
    }

    /// All of the text, stepping over each token that closes nothing.
    pub fn script(&mut self) -> Node<'a> {
        let first = self.list();
        if self.peek().is_none() {
            self.read_heredocs();
            return first;
        }
        let mut lists = bumpalo::vec![in self.arena; first];
        while self.peek().is_some() {
            self.error("a command");
            self.at += self.keyword().len().max(1);
            self.spend(1);
            lists.push(self.list());
        }
        self.read_heredocs();
        Node::Sequence(lists.into_bump_slice())
    }

    fn at_list_end(&self) -> bool {
        match self.peek() {
            None | Some(b')' | b';' | b'|') => true,
            Some(b'&') => self.peek_at(1) != Some(b'>'),
            Some(b't' | b'e' | b'f' | b'd' | b'}') => {
                matches!(self.keyword(), b"then" | b"else" | b"elif" | b"fi" | b"do" | b"done" | b"esac" | b"}")
            }
            _ => false,
        }
    }

    pub fn list(&mut self) -> Node<'a> {
        let mut items = ArenaVec::new_in(self.arena);
        loop {
            self.skip_lines();
            if self.at_list_end() {
                return Node::Sequence(items.into_bump_slice());
            }
            let earlier_reads = self.status_reads.len();
            let earlier_commands = self.simples.len();
            let mut item = self.and_or();
            match (self.peek(), self.peek_at(1)) {
                (None, _) if items.is_empty() => return item,
                (Some(b';'), Some(b';' | b'&')) | (None | Some(b'\n'), _) => {}
                (Some(b';'), _) => self.at += 1,
                (Some(b'&'), _) => {
                    self.at += 1;
                    item = Node::Background(self.arena.alloc(item));
                }
                _ if self.at_list_end() => {}
                _ => self.error("the end of the command"),
            }
            // It reads `$?` before any command of its own has ended, so that is the status of the item before it.
            let reads_status = self.status_reads.get(earlier_reads) == Some(&earlier_commands);
            if reads_status && !items.is_empty() {
                item = Node::ReadsStatus(self.arena.alloc(item));
            }
            items.push(item);
        }
    }

    fn and_or(&mut self) -> Node<'a> {
        let first = self.pipeline();
        let mut members = ArenaVec::new_in(self.arena);
        loop {
            let connector = match (self.peek(), self.peek_at(1)) {
                (Some(b'&'), Some(b'&')) => Connector::And,
                (Some(b'|'), Some(b'|')) => Connector::Or,
                _ if members.is_empty() => return first,
                _ => return Node::AndOr(members.into_bump_slice()),
            };
            self.at += 2;
            self.skip_lines();
            if members.is_empty() {
                members.push((Connector::And, first));
            }
            members.push((connector, self.pipeline()));
        }
    }

    fn pipeline(&mut self) -> Node<'a> {
        let start = self.at;
        let mut negated = false;
        let mut timed = false;
        while matches!(self.peek(), Some(b'!' | b't')) {
            if self.eat_keyword("!") {
                negated = !negated;
            } else if self.at_time_keyword() {
                timed = true;
                self.at += "time".len();
                self.skip_blanks();
                self.eat_keyword("-p");
                self.skip_blanks();
                self.eat_keyword("--");
            } else {
                break;
            }
            self.skip_blanks();
        }
        // `!` and `time` may stand with no command.
        let bare = self.at > start && (self.at_list_end() || self.peek() == Some(b'\n'));
        let mut node = if bare { Node::EMPTY } else { self.piped_commands() };
        if timed {
            node = Node::Timed(self.arena.alloc(node));
        }
        if negated { Node::Not(self.arena.alloc(node)) } else { node }
    }

    /// With other options than `-p`, the author means the `time` program, which is what `sh` runs.
    fn at_time_keyword(&self) -> bool {
        if self.keyword() != b"time" {
            return false;
        }
        match self.rest()["time".len()..].trim_ascii_start() {
            [b'-', option, ..] => matches!(option, b'p' | b'-'),
            _ => true,
        }
    }

    fn piped_commands(&mut self) -> Node<'a> {
        let first = self.command();
        let mut members = ArenaVec::new_in(self.arena);
        while self.peek() == Some(b'|') && self.peek_at(1) != Some(b'|') {
            self.at += 1;
            self.bash_only |= self.eat("&");
            self.skip_lines();
            if members.is_empty() {
                members.push(first);
            }
            members.push(self.command());
        }
        if members.is_empty() { first } else { Node::Pipeline(members.into_bump_slice()) }
    }

    /// One command of any kind, and the blanks after it.
    pub fn command(&mut self) -> Node<'a> {
        self.spend(2);
        if self.at_list_end() {
            self.error("a command");
            return Node::EMPTY;
        }
        self.compound().unwrap_or_else(|| self.simple())
    }
}
