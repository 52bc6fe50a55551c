//! The syntax tree. Chains are slices, so its depth follows the script's nesting and not its length.

use std::cell::Cell;

pub struct Script<'a> {
    pub body: &'a Node<'a>,
    /// Every simple command in it, at any depth.
    pub simples: bumpalo::collections::Vec<'a, &'a Simple<'a>>,
    pub comments: Vec<&'a str>,
    pub errors: Vec<SyntaxError<'a>>,
    /// A POSIX shell would read this text differently.
    pub bash_only: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct SyntaxError<'a> {
    pub at: &'a str,
    pub expected: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Simple(&'a Simple<'a>),
    Sequence(&'a [Node<'a>]),
    /// A member of a sequence that looks at the status of the one before it.
    ReadsStatus(&'a Node<'a>),
    /// The first member's connector is `And`.
    AndOr(&'a [(Connector, Node<'a>)]),
    Pipeline(&'a [Node<'a>]),
    Not(&'a Node<'a>),
    Timed(&'a Node<'a>),
    Background(&'a Node<'a>),
    Subshell(&'a Node<'a>),
    /// Conditions with their bodies. An `else` has an empty condition.
    If(&'a [(Node<'a>, Node<'a>)]),
    While(&'a While<'a>),
    For(&'a For<'a>),
    Case(&'a Case<'a>),
    /// The words of `[[ … ]]`, operators included.
    Test(&'a [Word<'a>]),
    Arithmetic(&'a [Part<'a>]),
    Function(&'a Function<'a>),
    Redirected(&'a Redirected<'a>),
}

impl Node<'_> {
    pub const EMPTY: Self = Self::Sequence(&[]);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Connector {
    And,
    Or,
}

#[derive(Debug)]
pub struct Simple<'a> {
    pub raw: &'a str,
    pub assignments: &'a [Assignment<'a>],
    pub words: &'a [Word<'a>],
    pub redirects: &'a [Redirect<'a>],
}

/// `while`, `until` and the loop of `for ((…))`.
#[derive(Debug)]
pub struct While<'a> {
    pub condition: Node<'a>,
    pub until: bool,
    pub body: Node<'a>,
    pub step: Node<'a>,
}

#[derive(Debug)]
pub struct For<'a> {
    pub name: &'a str,
    /// `None` loops over the positional parameters.
    pub words: Option<&'a [Word<'a>]>,
    pub body: Node<'a>,
    pub select: bool,
}

#[derive(Debug)]
pub struct Case<'a> {
    pub subject: Word<'a>,
    pub arms: &'a [CaseArm<'a>],
}

#[derive(Debug)]
pub struct CaseArm<'a> {
    pub patterns: &'a [Word<'a>],
    pub body: Node<'a>,
    pub end: CaseEnd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CaseEnd {
    /// `;;`
    Stop,
    /// `;&`
    FallThrough,
    /// `;;&`
    TestNext,
}

#[derive(Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    pub body: Node<'a>,
    pub raw_body: &'a str,
}

#[derive(Debug)]
pub struct Redirected<'a> {
    pub body: Node<'a>,
    /// Holds the redirections alone.
    pub tail: Simple<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Redirect<'a> {
    /// The number or `{name}` before the operator, or empty.
    pub descriptor: &'a str,
    pub operator: &'static str,
    /// A heredoc's body, which is filled in when its line ends.
    pub target: &'a Cell<Word<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Assignment<'a> {
    pub raw: &'a str,
    pub name: &'a str,
    pub index: Option<&'a [Part<'a>]>,
    pub append: bool,
    pub value: Assigned<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Assigned<'a> {
    Scalar(Word<'a>),
    /// Elements, each with its `[key]=` if it has one.
    Array(&'a [(Option<&'a [Part<'a>]>, Word<'a>)]),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Word<'a> {
    pub raw: &'a str,
    /// Empty when `raw` is the word's value, with nothing to expand or match.
    pub parts: &'a [Part<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    pub raw: &'a str,
    pub kind: PartKind<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum PartKind<'a> {
    /// Unquoted text, open to brace, tilde and glob expansion.
    Bare,
    /// Text that stands for itself: quoted, escaped or decoded.
    Literal(&'a str),
    Double(&'a [Part<'a>]),
    Parameter(&'a Parameter<'a>),
    Command(&'a Node<'a>),
    Process(&'a Node<'a>),
    Arithmetic(&'a [Part<'a>]),
    /// An argument of `declare` or its kin that has the form of an assignment.
    Assignment(&'a Assignment<'a>),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub index: Option<&'a [Part<'a>]>,
    pub length: bool,
    pub indirect: bool,
    /// Such as `:-`, `##` or `/`. Empty for none, and `bad` for what bash calls a bad substitution.
    pub operator: &'static str,
    pub operand: &'a [Part<'a>],
    /// The replacement after `/`, or the length after `:`.
    pub second: Option<&'a [Part<'a>]>,
}

impl<'a> Word<'a> {
    pub(crate) fn plain(raw: &'a str) -> Self {
        Self { raw, parts: &[] }
    }

    /// Appends the word without its quotes, leaving expansions as they were written.
    pub fn write_unquoted(&self, out: &mut String) {
        if self.parts.is_empty() {
            out.push_str(self.raw);
        }
        write_unquoted(self.parts, out);
    }

    pub fn unquoted(&self) -> String {
        let mut out = String::new();
        self.write_unquoted(&mut out);
        out
    }
}

fn write_unquoted(parts: &[Part], out: &mut String) {
    for part in parts {
        match part.kind {
            PartKind::Literal(text) => out.push_str(text),
            PartKind::Double(inner) => write_unquoted(inner, out),
            PartKind::Assignment(Assignment { raw, value: Assigned::Scalar(word), .. }) => {
                out.push_str(&raw[..raw.len() - word.raw.len()]);
                word.write_unquoted(out);
            }
            _ => out.push_str(part.raw),
        }
    }
}
