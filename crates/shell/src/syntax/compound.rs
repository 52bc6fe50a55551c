//! Compound commands and function definitions.

use super::parser::{Parser, is_delimiter, name_length};
use super::tree::*;
use super::word::Context;
use bumpalo::collections::Vec as ArenaVec;

impl<'a> Parser<'a, '_> {
    /// The compound command at the cursor, with its redirections.
    pub(super) fn compound(&mut self) -> Option<Node<'a>> {
        let keyword = self.keyword();
        let read: fn(&mut Self) -> Node<'a> = match keyword {
            b"" if self.peek() == Some(b'(') => Self::parenthesised,
            b"{" => Self::group,
            b"if" => Self::conditional,
            b"while" => |parser| parser.while_loop(false),
            b"until" => |parser| parser.while_loop(true),
            b"for" => |parser| parser.for_loop(false),
            b"select" => |parser| parser.for_loop(true),
            b"case" => Self::case,
            b"[[" => Self::test,
            b"function" => Self::function,
            b"coproc" => Self::coprocess,
            _ => return None,
        };
        self.bash_only |= matches!(keyword, b"select" | b"[[" | b"function" | b"coproc");
        self.at += keyword.len();
        let body = self.nested(Node::EMPTY, read);
        self.skip_blanks();
        let (start, mut end) = (self.at, self.at);
        let mut redirects = ArenaVec::new_in(self.arena);
        while let Some(redirect) = self.redirect() {
            redirects.push(redirect);
            end = self.at;
            self.skip_blanks();
        }
        if redirects.is_empty() {
            return Some(body);
        }
        let redirects = redirects.into_bump_slice();
        let tail = Simple { raw: &self.text[start..end], assignments: &[], words: &[], redirects };
        Some(Node::Redirected(self.arena.alloc(Redirected { body, tail })))
    }

    fn body(&mut self) -> Node<'a> {
        let list = self.list();
        if matches!(list, Node::Sequence([])) {
            self.error("a command");
        }
        list
    }

    fn parenthesised(&mut self) -> Node<'a> {
        if let Some(expression) = self.arithmetic_text() {
            self.bash_only = true;
            return self.arithmetic_command(expression);
        }
        self.at += 1;
        let body = self.body();
        self.expect(")");
        Node::Subshell(self.arena.alloc(body))
    }

    fn arithmetic_command(&mut self, expression: &'a str) -> Node<'a> {
        Node::Arithmetic(self.within(expression, |parser| parser.parts(Context::Arithmetic)))
    }

    fn group(&mut self) -> Node<'a> {
        let body = self.body();
        self.expect_keyword("}");
        body
    }

    fn conditional(&mut self) -> Node<'a> {
        let mut arms = ArenaVec::new_in(self.arena);
        loop {
            let condition = self.body();
            self.expect_keyword("then");
            arms.push((condition, self.body()));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        if self.eat_keyword("else") {
            arms.push((Node::EMPTY, self.body()));
        }
        self.expect_keyword("fi");
        Node::If(arms.into_bump_slice())
    }

    fn loop_body(&mut self) -> Node<'a> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines();
        if self.eat_keyword("{") {
            return self.group();
        }
        self.expect_keyword("do");
        let body = self.body();
        self.expect_keyword("done");
        body
    }

    fn while_loop(&mut self, until: bool) -> Node<'a> {
        let (condition, body) = (self.body(), self.loop_body());
        Node::While(self.arena.alloc(While { condition, until, body, step: Node::EMPTY }))
    }

    fn for_loop(&mut self, select: bool) -> Node<'a> {
        self.skip_blanks();
        if let Some(header) = self.arithmetic_text() {
            return self.arithmetic_for(header);
        }
        let name = self.required_word().raw;
        self.skip_lines();
        let words = self.eat_keyword("in").then(|| {
            let mut words = ArenaVec::new_in(self.arena);
            self.skip_blanks();
            while self.at_word() {
                words.push(self.word());
                self.skip_blanks();
            }
            words.into_bump_slice()
        });
        let body = self.loop_body();
        Node::For(self.arena.alloc(For { name, words, body, select }))
    }

    fn arithmetic_for(&mut self, header: &'a str) -> Node<'a> {
        self.bash_only = true;
        let mut clause = ArenaVec::new_in(self.arena);
        self.within(header, |parser| {
            for _ in 0..3 {
                let parts = parser.parts(Context::Clause);
                let blank = parts.iter().all(|part| part.raw.trim().is_empty());
                clause.push(if blank { Node::EMPTY } else { Node::Arithmetic(parts) });
                parser.eat(";");
            }
        });
        let body = self.loop_body();
        let looped = Node::While(self.arena.alloc(While { condition: clause[1], until: false, body, step: clause[2] }));
        // As a condition, the first clause cannot trip `set -e` by being zero.
        let start = Node::If(self.arena.alloc([(clause[0], Node::EMPTY)]));
        Node::Sequence(self.arena.alloc([start, looped]))
    }

    fn case(&mut self) -> Node<'a> {
        let subject = self.required_word();
        self.skip_lines();
        self.expect_keyword("in");
        let mut arms = ArenaVec::new_in(self.arena);
        self.skip_lines();
        while self.keyword() != b"esac" && (self.eat("(") || self.at_word()) {
            let mut patterns = bumpalo::vec![in self.arena; self.required_word()];
            while self.eat("|") {
                patterns.push(self.required_word());
            }
            self.expect(")");
            let body = self.list();
            let ends = [(";;&", CaseEnd::TestNext), (";;", CaseEnd::Stop), (";&", CaseEnd::FallThrough)];
            let end = ends.into_iter().find(|(token, _)| self.eat(token)).map(|(_, end)| end);
            arms.push(CaseArm { patterns: patterns.into_bump_slice(), body, end: end.unwrap_or(CaseEnd::Stop) });
            self.skip_lines();
            if end.is_none() {
                break;
            }
        }
        self.expect_keyword("esac");
        Node::Case(self.arena.alloc(Case { subject, arms: arms.into_bump_slice() }))
    }

    fn required_word(&mut self) -> Word<'a> {
        self.skip_blanks();
        if !self.at_word() {
            self.error("a word");
        }
        let word = self.word();
        self.skip_blanks();
        word
    }

    fn test(&mut self) -> Node<'a> {
        let mut words: ArenaVec<Word> = ArenaVec::new_in(self.arena);
        loop {
            self.skip_lines();
            self.spend(1);
            let start = self.at;
            if self.eat_keyword("]]") {
                break;
            } else if words.last().is_some_and(|word| word.raw == "=~") {
                let parts = self.parts(Context::Regex);
                words.push(Word { raw: self.since(start), parts });
            } else if self.at_word() {
                words.push(self.word());
            } else if ["&&", "||", "(", ")", "<", ">"].iter().any(|operator| self.eat(operator)) {
                words.push(Word::plain(self.since(start)));
            } else {
                self.error("]]");
                break;
            }
        }
        Node::Test(words.into_bump_slice())
    }

    fn function(&mut self) -> Node<'a> {
        let name = self.required_word().raw;
        self.eat_empty_parentheses();
        self.function_body(name)
    }

    pub(super) fn eat_empty_parentheses(&mut self) -> bool {
        let [b'(', after @ ..] = self.rest() else { return false };
        let blanks = after.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let empty = after.get(blanks) == Some(&b')');
        self.at += if empty { blanks + 2 } else { 0 };
        empty
    }

    pub(super) fn function_body(&mut self, name: &'a str) -> Node<'a> {
        self.skip_lines();
        let start = self.at;
        // Only dash takes a simple command here.
        let body = self.compound().unwrap_or_else(|| self.nested(Node::EMPTY, Self::command));
        Node::Function(self.arena.alloc(Function { name, body, raw_body: self.since(start) }))
    }

    fn coprocess(&mut self) -> Node<'a> {
        self.skip_blanks();
        let body = self.compound().unwrap_or_else(|| {
            let start = self.at;
            self.at += name_length(self.rest());
            let named = self.peek().is_some_and(is_delimiter);
            self.skip_blanks();
            named.then(|| self.compound()).flatten().unwrap_or_else(|| {
                self.at = start;
                self.command()
            })
        });
        Node::Background(self.arena.alloc(body))
    }
}
