//! Text to our tree, through ruff's and oxc's parsers.
//!
//! Their trees can be as deep as the text is long, and oxc recurses without a bound. So each runs, and drops its tree,
//! on a thread whose stack is sized for the deepest nesting that the text could hold. Our own tree has a bounded depth.

mod javascript;
mod javascript_expressions;
mod javascript_nesting;
mod python;
mod python_expressions;

use super::Language;
use super::tree::Node;
use crate::stack::on_sized_stack;
use std::cell::Cell;

const MAX_BYTES: usize = 512 << 10;
const MAX_DEPTH: usize = 64;
/// Stands for NUL, which marks the caller's unknown pieces but which no parser takes. It is a letter that nobody uses.
const HOLE: char = '\u{a66e}';

pub(super) struct Module {
    pub body: Vec<Node>,
    /// Some of it was nested too deeply.
    pub is_partial: bool,
}

/// `None` if the text is too long or is not valid.
pub(super) fn lower(text: &str, language: Language) -> Option<Module> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let text = &text.replace(HOLE, "___").replace('\0', HOLE.encode_utf8(&mut [0; 4]));
    let read = || {
        let progress = Progress { holes: text.match_indices(HOLE).map(|(at, _)| at).collect(), ..Progress::default() };
        let body = match language {
            Language::Python => python::lower(text, &progress),
            Language::JavaScript => javascript::lower(text, &progress),
        };
        Some(Module { body: body?, is_partial: progress.was_too_deep.get() })
    };
    on_sized_stack(text, read)
}

/// A string of the script. A NUL of its own must not pass for a mark.
fn literal(text: &str) -> Node {
    let text = text.replace('\0', "");
    let is_whole = |at: usize, piece: &str| at.is_multiple_of(2) || piece.bytes().all(|byte| byte.is_ascii_digit());
    let pieces: Vec<_> = text.split(HOLE).collect();
    match pieces.len() % 2 == 1 && pieces.iter().enumerate().all(|(at, piece)| is_whole(at, piece)) {
        true => Node::Text(pieces.join("\0")),
        false => Node::unknown(),
    }
}

/// What both lowerings keep track of.
#[derive(Default)]
struct Progress {
    /// Where the letters are that stand for NUL.
    holes: Vec<usize>,
    depth: Cell<usize>,
    was_too_deep: Cell<bool>,
}

impl Progress {
    /// From an offset in the parsed text to one in the script.
    fn offset(&self, parsed: u32) -> usize {
        parsed as usize - (HOLE.len_utf8() - 1) * self.holes.partition_point(|at| *at < parsed as usize)
    }

    fn deeper(&self, lower: impl FnOnce() -> Node) -> Node {
        if self.depth.get() >= MAX_DEPTH {
            self.was_too_deep.set(true);
            return Node::unknown();
        }
        self.depth.set(self.depth.get() + 1);
        let node = lower();
        self.depth.set(self.depth.get() - 1);
        node
    }

    /// The first arm whose condition holds.
    fn first_of(&self, arms: &mut dyn Iterator<Item = (Node, Node)>) -> Node {
        let Some((condition, body)) = arms.next() else { return Node::Null };
        Node::branch(condition, body, self.deeper(|| self.first_of(arms)))
    }
}
