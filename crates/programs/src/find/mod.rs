//! `find`'s command line, which is an expression and not options.

mod expression;
mod selection;

pub use selection::{Entry, EntryKind, Selection};

use crate::Argument;

/// What `find` does with an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Print,
    Delete,
    /// An `-exec` or one of its kin, by the number of arguments after that word.
    Exec(usize),
}

/// The starting points among `find`'s arguments, and the expression after them.
pub fn split_roots<'s, 'a, A: Argument<'a>>(args: &'s [A]) -> (&'s [A], &'s [A]) {
    let is_option = |text: &str| {
        matches!(text, "-H" | "-L" | "-P" | "-E" | "-X" | "-d" | "-s" | "-x" | "--") || text.starts_with("-O")
    };
    let args = &args[args.iter().take_while(|arg| is_option(arg.text())).count()..];
    args.split_at(args.iter().take_while(|arg| !arg.text().starts_with(['-', '(', '!'])).count())
}

/// The command after an `-exec`, and the rest of the expression.
pub fn split_exec<'s, 'a, A: Argument<'a>>(args: &'s [A]) -> (&'s [A], &'s [A]) {
    let text = |at: usize| args[at].text();
    let ends = |at: &usize| text(*at) == ";" || (text(*at) == "+" && *at > 0 && text(*at - 1) == "{}");
    (0..args.len()).find(ends).map_or((args, &[]), |end| (&args[..end], &args[end + 1..]))
}

/// A word of the expression that acts, and what belongs to it.
pub struct Primary<'s, A> {
    pub word: &'s str,
    pub action: Action,
    /// The command of an `-exec`.
    pub command: &'s [A],
}

/// The actions that hand paths on, in order.
pub fn actions<'a, A: Argument<'a>>(args: &'a [A]) -> impl Iterator<Item = Primary<'a, A>> {
    let mut rest = args;
    std::iter::from_fn(move || {
        loop {
            let word = rest.split_off_first()?.text();
            let mut command = &rest[..0];
            let action = match word {
                "-exec" | "-ok" | "-execdir" | "-okdir" => {
                    let action = Action::Exec(rest.len());
                    (command, rest) = split_exec(rest);
                    action
                }
                "-delete" => Action::Delete,
                "-print" | "-print0" => Action::Print,
                "-printf" if matches!(rest.split_off_first()?.text(), r"%p\n" | r"%p\0") => Action::Print,
                "-name" | "-iname" | "-path" | "-ipath" | "-regex" | "-iregex" => {
                    rest.split_off_first();
                    continue;
                }
                _ => continue,
            };
            return Some(Primary { word, action, command });
        }
    })
}
