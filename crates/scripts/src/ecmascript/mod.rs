//! JavaScript and TypeScript through tree-sitter, which can be stopped when it has done too much work.
//!
//! The parser frees its own stack recursively, so callers run it on [`crate::stack::on_sized_stack`].

mod comments;
pub(crate) mod literals;

use crate::meter::Meter;
use std::ops::ControlFlow;
use tree_sitter::{Node, ParseOptions, ParseState, Parser, Point, Tree};

/// The lexer looks ahead and comes back. With small chunks it must ask again for what it reads again.
const CHUNK_BYTES: usize = 64;
const CHUNK_WORK: usize = 4;
/// tree-sitter reports its progress after this many actions.
const ACTIONS_PER_REPORT: usize = 100;
/// An action that recovers from an error tries many ways to go on.
const RECOVERY_WORK: usize = 20;
/// Moving this many comments costs no more than the action that moves them.
const FREE_COMMENTS: usize = 2;
/// Follows the text, so that the parser's last actions are never charged for comments at its end.
const LAST_STATEMENT: &str = "\n;";

/// `None` if the meter runs out. A tree may hold syntax errors, and may end in an empty statement beyond the text.
pub(crate) fn parse(text: &str, meter: &Meter) -> Option<Tree> {
    if !meter.spend(ACTIONS_PER_REPORT) {
        return None;
    }
    let text = &[text, LAST_STATEMENT].concat();
    let mut read = |offset: usize, _: Point| -> &[u8] {
        if offset >= text.len() || !meter.spend(CHUNK_WORK) {
            return &[];
        }
        &text.as_bytes()[offset..text.ceil_char_boundary(offset + CHUNK_BYTES)]
    };
    let runs = comments::Runs::find(text);
    let mut last_offset = 0;
    let mut report = |state: &ParseState| {
        let comments = runs.longest_between(last_offset, state.current_byte_offset());
        last_offset = state.current_byte_offset();
        let mut work_of_each = 1 + comments.saturating_sub(FREE_COMMENTS);
        if state.has_error() {
            work_of_each += RECOVERY_WORK;
        }
        if meter.spend(ACTIONS_PER_REPORT * work_of_each) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()).ok()?;
    let tree = parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut report)));
    // A refused chunk looks like the end of the text, so there may be a tree of only its start.
    tree.filter(|_| !meter.is_exhausted())
}

/// A node's children, without punctuation, keywords and comments.
pub(crate) fn parts(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !is_comment(*child)).collect()
}

pub(crate) fn is_comment(node: Node) -> bool {
    matches!(node.kind(), "comment" | "html_comment" | "hash_bang_line")
}

/// What stands inside brackets or one of TypeScript's wrappers, which change no value.
pub(crate) fn wrapped(node: Node) -> Option<Node> {
    match node.kind() {
        "parenthesized_expression"
        | "as_expression"
        | "satisfies_expression"
        | "non_null_expression"
        | "instantiation_expression" => parts(node).first().copied(),
        // The grammar ends the type of `a as B.C.D` too early, and takes the rest for a member.
        "member_expression" => node.child(0).filter(|object| object.kind() == "as_expression"),
        "type_assertion" => parts(node).last().copied(),
        _ => None,
    }
}
