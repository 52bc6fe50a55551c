//! The second reading of an `sh` payload: what dash makes of it, by conch-parser.
//!
//! conch-parser's tree is lowered by writing it out as bash in which every literal is quoted, so that our own parser
//! can only read it one way and stays the only builder of our tree.

use crate::limits::{Budget, Limit};
use conch_parser::ast::*;
use conch_parser::lexer::Lexer;
use conch_parser::parse::DefaultParser;

/// conch-parser recurses without a bound, so it runs on a stack sized for the deepest nesting the text could hold.
const STACK_PER_OPENER: usize = 32 << 10;
const DISGUISE: &str = "function_7f3a9c";
const MAX_OPENERS: usize = 4096;

/// Bash text that runs what dash would. Like dash, it keeps the commands before a syntax error.
pub(crate) fn posix_reading(text: &str, budget: &Budget) -> Option<String> {
    let openers = count_openers(text);
    // It is several times slower than our parser, and rescans text once for each bracket around it.
    let cost = 100 + text.len() * (1 + openers.min(64) / 8) / 2;
    if openers > MAX_OPENERS {
        budget.refuse(Limit::Nesting);
    }
    if !budget.spend(cost) {
        return None;
    }
    let read = || {
        let mut out = Printer(String::new());
        // conch-parser knows the `function` keyword and dash does not, so the word is disguised on the way through.
        let text = ended(&text.replace("function", DISGUISE));
        DefaultParser::new(Lexer::new(text.chars())).into_iter().map_while(Result::ok).for_each(|c| out.command(&c));
        out.0.replace(DISGUISE, "function")
    };
    let thread = std::thread::Builder::new().stack_size((openers + 16) * STACK_PER_OPENER);
    let lowered = std::thread::scope(|scope| thread.spawn_scoped(scope, read).ok()?.join().ok());
    if lowered.is_none() {
        budget.refuse(Limit::Dash);
    }
    lowered
}

/// conch-parser panics on a heredoc that is cut off after a backslash, by the end of the text or by a backquote.
fn ended(text: &str) -> String {
    let (before, after) = text.split_at(text.find("<<").unwrap_or(text.len()));
    let mut ended = before.to_owned();
    for piece in after.split_inclusive('`') {
        let body = piece.strip_suffix('`').unwrap_or(piece);
        let (text, backslashes) = body.split_at(body.trim_end_matches('\\').len());
        // Each level of backquotes doubles the backslashes, so the lowest bits of their count escape the backquote.
        let escaping = if body.len() == piece.len() { 0 } else { (1 << backslashes.len().trailing_ones()) - 1 };
        let gap = if escaping < backslashes.len() { " " } else { "" };
        ended.extend([text, &backslashes[escaping..], gap, &backslashes[..escaping], &piece[body.len()..]]);
    }
    ended
}

/// Closers are not counted against them, since one may be quoted.
fn count_openers(text: &str) -> usize {
    let operators: &[u8] = if text.contains("$((") { b"({`+-*/%<>=!~&|^?" } else { b"({`" };
    let keywords = text
        .split(|char: char| !char.is_ascii_alphabetic())
        .filter(|word| matches!(*word, "if" | "while" | "until" | "for" | "case"));
    text.bytes().filter(|byte| operators.contains(byte)).count() + keywords.count()
}

struct Printer(String);

impl Printer {
    fn put(&mut self, text: &str) -> &mut Self {
        self.0.push_str(text);
        self
    }

    fn block(&mut self, opener: &str, commands: &[TopLevelCommand<String>]) -> &mut Self {
        self.put(opener).put(" ");
        commands.iter().for_each(|command| self.command(command));
        self
    }

    fn command(&mut self, command: &TopLevelCommand<String>) {
        let (Command::Job(list) | Command::List(list)) = &command.0;
        self.pipeline(&list.first);
        for member in &list.rest {
            match member {
                AndOr::And(pipeline) => self.put(" && ").pipeline(pipeline),
                AndOr::Or(pipeline) => self.put(" || ").pipeline(pipeline),
            }
        }
        self.put(if matches!(command.0, Command::Job(_)) { " &\n" } else { "\n" });
    }

    fn pipeline(&mut self, pipeline: &DefaultListableCommand) {
        let (negated, members) = match pipeline {
            ListableCommand::Single(member) => (false, std::slice::from_ref(member)),
            ListableCommand::Pipe(negated, members) => (*negated, &members[..]),
        };
        self.put(if negated { "! " } else { "" });
        for (at, member) in members.iter().enumerate() {
            self.put(if at > 0 { " | " } else { "" });
            match member {
                PipeableCommand::Simple(simple) => self.simple(simple),
                PipeableCommand::Compound(compound) => self.compound(compound),
                PipeableCommand::FunctionDef(name, body) => self.put(name).put("() ").compound(body),
            }
        }
    }

    fn simple(&mut self, simple: &DefaultSimpleCommand) {
        for item in &simple.redirects_or_env_vars {
            match item {
                RedirectOrEnvVar::Redirect(redirect) => self.redirect(redirect),
                RedirectOrEnvVar::EnvVar(name, value) => self.put(" ").put(name).put("=").words("", value),
            }
        }
        for item in &simple.redirects_or_cmd_words {
            match item {
                RedirectOrCmdWord::Redirect(redirect) => self.redirect(redirect),
                RedirectOrCmdWord::CmdWord(word) => self.words(" ", [word]),
            }
        }
    }

    fn compound(&mut self, compound: &DefaultCompoundCommand) {
        match &compound.kind {
            CompoundCommandKind::Brace(body) => self.block("{", body).put("}"),
            CompoundCommandKind::Subshell(body) => self.block("(", body).put(" )"),
            CompoundCommandKind::While(pair) => self.block("while", &pair.guard).block("do", &pair.body).put("done"),
            CompoundCommandKind::Until(pair) => self.block("until", &pair.guard).block("do", &pair.body).put("done"),
            CompoundCommandKind::If { conditionals, else_branch } => {
                for (at, pair) in conditionals.iter().enumerate() {
                    self.block(if at == 0 { "if" } else { "elif" }, &pair.guard).block("then", &pair.body);
                }
                if let Some(body) = else_branch {
                    self.block("else", body);
                }
                self.put("fi")
            }
            CompoundCommandKind::For { var, words, body } => {
                self.put("for ").put(var).put(if words.is_some() { " in" } else { "" });
                self.words(" ", words.iter().flatten());
                self.block("; do", body).put("done")
            }
            CompoundCommandKind::Case { word, arms } => {
                self.words("case ", [word]);
                self.put(" in ");
                for arm in arms {
                    self.words("(", arm.patterns.first());
                    self.words("|", arm.patterns.iter().skip(1));
                    self.block(")", &arm.body).put(";; ");
                }
                self.put("esac")
            }
        };
        compound.io.iter().for_each(|redirect| self.redirect(redirect));
    }

    fn redirect(&mut self, redirect: &DefaultRedirect) {
        let (descriptor, operator, target) = match redirect {
            Redirect::Read(descriptor, target) => (descriptor, "< ", target),
            Redirect::Write(descriptor, target) | Redirect::Clobber(descriptor, target) => (descriptor, "> ", target),
            Redirect::ReadWrite(descriptor, target) => (descriptor, "<> ", target),
            Redirect::Append(descriptor, target) => (descriptor, ">> ", target),
            Redirect::Heredoc(descriptor, body) => (descriptor, "<<< ''", body),
            Redirect::DupRead(descriptor, target) => (descriptor, "<& ", target),
            Redirect::DupWrite(descriptor, target) => (descriptor, ">& ", target),
        };
        self.put(" ").put(&descriptor.map(|number| number.to_string()).unwrap_or_default()).words(operator, [target]);
    }

    fn words<'w>(&mut self, before_each: &str, words: impl IntoIterator<Item = &'w TopLevelWord<String>>) {
        for word in words {
            self.put(before_each);
            let pieces = match &word.0 {
                ComplexWord::Single(piece) => std::slice::from_ref(piece),
                ComplexWord::Concat(pieces) => &pieces[..],
            };
            for piece in pieces {
                match piece {
                    Word::Simple(simple) => self.piece(simple, false),
                    Word::SingleQuoted(text) => self.literal(text),
                    Word::DoubleQuoted(inner) if inner.is_empty() => self.literal(""),
                    Word::DoubleQuoted(inner) => inner.iter().for_each(|simple| self.piece(simple, true)),
                }
            }
        }
    }

    fn literal(&mut self, text: &str) {
        self.put(&super::quoted(text));
    }

    fn piece(&mut self, piece: &DefaultSimpleWord, quoted: bool) {
        let quote = if quoted { "\"" } else { "" };
        let symbol = match piece {
            // A bare slash lets a tilde before it expand.
            SimpleWord::Literal(text) if !quoted && text.starts_with('/') => return self.put("/").literal(&text[1..]),
            SimpleWord::Literal(text) | SimpleWord::Escaped(text) => return self.literal(text),
            SimpleWord::SquareOpen => return self.literal("["),
            SimpleWord::Param(parameter) => &format!("${{{}}}", name(parameter)),
            SimpleWord::Subst(substitution) => {
                self.put(quote).substitution(substitution);
                self.put(quote);
                return;
            }
            SimpleWord::Star => "*",
            SimpleWord::Question => "?",
            SimpleWord::SquareClose => "]",
            SimpleWord::Tilde => "~",
            SimpleWord::Colon => ":",
        };
        self.put(quote).put(symbol).put(quote);
    }

    fn substitution(&mut self, substitution: &DefaultParameterSubstitution) {
        use ParameterSubstitution as S;
        let (colon, operator, parameter, word) = match substitution {
            S::Command(commands) => {
                self.block("$(", commands).put(")");
                return;
            }
            // Both give a number and run nothing.
            S::Len(_) | S::Arith(_) => (&false, "", &Parameter::Dollar, &None),
            S::Default(colon, parameter, word) => (colon, "-", parameter, word),
            S::Assign(colon, parameter, word) => (colon, "=", parameter, word),
            S::Error(colon, parameter, word) => (colon, "?", parameter, word),
            S::Alternative(colon, parameter, word) => (colon, "+", parameter, word),
            S::RemoveSmallestSuffix(parameter, word) => (&false, "%", parameter, word),
            S::RemoveLargestSuffix(parameter, word) => (&false, "%%", parameter, word),
            S::RemoveSmallestPrefix(parameter, word) => (&false, "#", parameter, word),
            S::RemoveLargestPrefix(parameter, word) => (&false, "##", parameter, word),
        };
        self.put("${").put(&name(parameter)).put(if *colon { ":" } else { "" }).put(operator).words("", word);
        self.put("}");
    }
}

fn name(parameter: &DefaultParameter) -> String {
    parameter.to_string()[1..].trim_matches(['{', '}']).to_owned()
}
