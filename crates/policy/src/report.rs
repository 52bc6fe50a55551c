//! The whole text that the model gets for a finding: the rule's message, and a few lines on what the guard saw.

use crate::call::ToolCall;
use crate::notes::{Note, one_line, quoted};
use crate::rule::{Action, Reason, Rule};
use crate::screen::Candidate;
use steering_shell::{Command, Trail};

pub(crate) const NOTHING_RAN: &str = "Nothing in this call was run.";
const MAX_REASON_CHARS: usize = 300;

fn command_of<'c, 'a>(candidate: &Candidate, call: &ToolCall<'c, 'a>) -> Option<&'c Command<'a>> {
    call.walk().zip(candidate.command).map(|(walk, at)| &walk.commands[at])
}

/// The command as it was written, with its quotes and redirections, and as it runs if that looks different.
fn written(candidate: &Candidate, call: &ToolCall) -> Option<String> {
    let (walk, command) = call.walk().zip(command_of(candidate, call))?;
    let span = walk.span(command);
    let text = walk.text_of(span.source).get(span.bytes)?.trim();
    let is_built = command.args.iter().any(|arg| arg.is_known() && !text.contains(arg.text));
    Some(
        quoted(text)
            + &if is_built { format!(" (runs as {})", quoted(&command.text(&walk.holes))) } else { String::new() },
    )
}

/// A path in the session's directory is shown from there.
pub(crate) fn short<'p>(path: &'p str, call: &ToolCall) -> &'p str {
    path.strip_prefix(call.cwd).and_then(|rest| rest.strip_prefix('/')).unwrap_or(path)
}

/// The message, what the rule fired on, and why.
pub(crate) fn report(message: &str, rule: &Rule, candidate: &Candidate, notes: &[Note], call: &ToolCall) -> String {
    let command = written(candidate, call).map(|text| format!("Command: {text}"));
    let path = if rule.is_on_files() { Some(&candidate.text) } else { call.files().first().map(|file| &file.path) };
    let path = path.filter(|path| !path.is_empty()).map(|path| format!("Path: {}", quoted(short(path, call))));
    // A warning follows the output of a call that ran, so there is nothing to find and mend.
    let subject = command.into_iter().chain(path).filter(|_| rule.action != Action::Warn);
    let notes = notes.iter().map(Note::text);
    [message.to_owned()].into_iter().chain(subject).chain(notes).collect::<Vec<_>>().join("\n")
}

/// For a rule that would have stopped the call too, so that the model can mend everything at once.
pub(crate) fn also_broken(rule: &Rule, candidate: &Candidate, call: &ToolCall) -> String {
    let lead = if rule.action_on(command_of(candidate, call)) == Action::Ask {
        "It also needs approval under"
    } else {
        "It also breaks"
    };
    let path = || rule.is_on_files().then(|| quoted(short(&candidate.text, call)));
    let subject = path().or_else(|| written(candidate, call)).map(|text| format!(", with {text}")).unwrap_or_default();
    let reason = match &rule.reason {
        Reason::Text(text) => format!(": {}", one_line(text.lines().next().unwrap_or_default(), MAX_REASON_CHARS)),
        Reason::Function(_) => ".".to_owned(),
    };
    format!("{lead} {}{subject}{reason}", rule.name)
}

/// The way in to a command that stands in a script.
pub(crate) fn trail(candidate: &Candidate, call: &ToolCall) -> Option<Note> {
    let Trail { hops, line } = call.walk()?.trail(command_of(candidate, call)?, call.cwd)?;
    let says = line.map(|line| format!(", which says {}", quoted(&line))).unwrap_or_default();
    Some(Note::new(format!("Reached through {}{says}.", hops.join(" > "))))
}

/// How a call gets to a protected path that it does not name.
pub(crate) fn how_reached(candidate: &Candidate, call: &ToolCall) -> Option<Note> {
    let name = candidate.text.rsplit('/').next()?;
    let is_named = |text: &str| text.trim_end_matches('/').ends_with(name);
    let path = quoted(short(&candidate.text, call));
    let search =
        |how: String| Some(Note::new(format!("The search reaches {path}.")).advising(format!("Exclude it: {how}.")));
    let Some(command) = command_of(candidate, call) else {
        let searches = call.files().iter().any(|file| file.search.is_some() && !is_named(&file.path));
        return search(format!("set `glob` to {}", quoted(&format!("!{name}")))).filter(|_| searches);
    };
    // On another machine, a path counts only where it is named.
    if command.realm != steering_programs::Realm::Local {
        return None;
    }
    let words = command.arguments().iter().chain(command.redirections.iter().map(|redirection| &redirection.target));
    if words.clone().any(|word| is_named(word.text) && !word.glob && !word.text.starts_with('-')) {
        return command.cwd.is_none().then(Note::unknown_directory);
    }
    let add = |option: &str, prefix: &str| {
        search(format!("add {}", quoted(&format!("{option}'{prefix}{}'", name.replace('\'', r"'\''")))))
    };
    match command.program {
        "grep" | "egrep" | "fgrep" => add("--exclude=", ""),
        "rg" => add("--glob ", "!"),
        "git" if words.clone().any(|word| word.text == "grep") => add("-- ", ":!*"),
        "git" if words.clone().any(|word| word.text == "stash") && !words.clone().any(|word| word.text == "pop") => {
            let left_out = quoted(&format!("-- ':!{}'", short(&candidate.text, call).replace('\'', r"'\''")));
            Some(Note::new(format!("The stash reaches {path}.")).advising(format!("To leave it out, add {left_out}.")))
        }
        _ => {
            let note = Note::new(format!("The command does not name {path}, but reaches it."));
            Some(note.advising("Narrow it to leave that out."))
        }
    }
}
