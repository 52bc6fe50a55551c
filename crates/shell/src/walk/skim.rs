//! Most calls do just what they spell out, as `grep -n x a.py | head` does. Those can be told without a walk.

use super::builtins::is_builtin;
use super::{Arg, Parsed, Redirection, WalkOptions};
use crate::syntax::{Node, Part, PartKind, Simple, Word};
use steering_programs::{Abilities, Runs, find};

/// No plain text of this size is past one of the walk's limits, so skimming excuses no call that would be refused.
const MAX_BYTES: usize = 16 << 10;
/// The builtins that can lead to no other command, and that change nothing but the directory.
const QUIET_BUILTINS: [&str; 4] = ["cd", "echo", "pwd", "true"];

/// A command with literal words, whose program starts nothing.
pub struct PlainCommand<'p> {
    pub name: &'p str,
    pub can: Abilities,
    /// By a redirection.
    pub reads_file: bool,
    pub writes_file: bool,
}

fn is_literal(parts: &[Part]) -> bool {
    parts.iter().all(|part| match part.kind {
        PartKind::Bare => !part.raw.as_bytes().contains(&b'{'),
        PartKind::Literal(_) => true,
        PartKind::Double(inner) => is_literal(inner),
        _ => false,
    })
}

fn is_chain(node: &Node) -> bool {
    match node {
        Node::Simple(_) => true,
        Node::Sequence(members) | Node::Pipeline(members) => members.iter().all(is_chain),
        Node::AndOr(members) => members.iter().all(|(_, member)| is_chain(member)),
        _ => false,
    }
}

fn plain_command<'p>(simple: &'p Simple, options: &WalkOptions) -> Option<PlainCommand<'p>> {
    let (first, arguments) = simple.words.split_first()?;
    let name = first.raw;
    let is_installed = first.parts.is_empty() && !name.as_bytes().contains(&b'/');
    if !is_installed || !simple.assignments.is_empty() || (is_builtin(name) && !QUIET_BUILTINS.contains(&name)) {
        return None;
    }
    let program = options.programs.get(name);
    let selects = |word: &Word| {
        if word.parts.is_empty() { find::only_selects(word.raw) } else { find::only_selects(&word.unquoted()) }
    };
    let can = match program.runs.kind {
        Runs::Find if !options.programs.is_extended(name) && arguments.iter().all(selects) => {
            Abilities { run: false, write: false, ..program.can }
        }
        _ => program.can,
    };
    if can.run || can.run_script || !arguments.iter().all(|word| is_literal(word.parts)) {
        return None;
    }
    let mut command = PlainCommand { name, can, reads_file: false, writes_file: false };
    for redirect in simple.redirects {
        let word = redirect.target.get();
        if !is_literal(word.parts) {
            return None;
        }
        let (descriptor, operator) = (redirect.descriptor, redirect.operator);
        let redirection = Redirection { descriptor, operator, target: Arg::new(word.raw), cwd: None };
        command.reads_file |= redirection.reads_file();
        command.writes_file |= redirection.writes_file() && word.raw != "/dev/null";
    }
    Some(command)
}

impl Parsed<'_> {
    /// Whether a walk would find only plain commands, each of which passes `test`.
    pub fn is_plain(&self, options: &WalkOptions, test: impl Fn(PlainCommand) -> bool) -> bool {
        let script = &self.script;
        self.dialect == super::Dialect::Bash
            && self.source.len() <= MAX_BYTES
            && options.prefix.is_none()
            && self.budget.refusal().is_none()
            && script.errors.is_empty()
            && is_chain(script.body)
            && script.simples.iter().all(|simple| plain_command(simple, options).is_some_and(&test))
    }
}
