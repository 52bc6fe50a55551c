//! cmd: a command line or a batch file.

use super::Session;
use crate::paths::parent;
use crate::plan::{File, Invocation, Operation, Plan, Surroundings, UNKNOWN};

pub fn plan(file: &File, invocation: Invocation, surroundings: &mut dyn Surroundings) -> Plan {
    let mut session = Session::new(file, invocation, surroundings);
    for (at, argument) in invocation.arguments.iter().take(9).enumerate() {
        session.variables.insert((at + 1).to_string(), (*argument).to_owned());
    }
    session.variables.insert("*".to_owned(), invocation.arguments.join(" "));
    session.variables.extend(file.path.as_deref().map(|path| ("dp0".to_owned(), parent(path) + "/")));
    let mut line = String::new();
    for piece in file.text.split_inclusive('\n') {
        line.push_str(piece.strip_suffix("^\n").unwrap_or(piece));
        if !piece.ends_with("^\n") {
            let expanded = expand(&mut session, &std::mem::take(&mut line));
            commands(&expanded).iter().take_while(|words| !is_remark(words)).for_each(|words| run(&mut session, words));
        }
        session.at.offset += piece.len();
    }
    session.finish()
}

fn is_remark(words: &[String]) -> bool {
    words
        .first()
        .map(|word| word.trim_start_matches('@'))
        .is_some_and(|word| word.eq_ignore_ascii_case("rem") || word.starts_with(':'))
}

/// `%NAME%`, `%1`, `%~dp0`, and a loop's `%%x`.
fn expand(session: &mut Session, mut line: &str) -> String {
    let mut out = String::new();
    while let Some((before, after)) = line.split_once('%') {
        out.push_str(before);
        let bare = after.strip_prefix('~').unwrap_or(after);
        let parameter =
            ["dp0", "*", "1", "2", "3", "4", "5", "6", "7", "8", "9"].into_iter().find(|name| bare.starts_with(name));
        let named = after.split_once('%').filter(|(name, _)| !name.is_empty() && !name.contains([' ', '\0']));
        let value;
        (value, line) = match (parameter, named) {
            (Some(name), _) => (Some(session.variables.get(name).cloned().unwrap_or_default()), &bare[name.len()..]),
            (_, Some((name, rest))) => (session.environment_variable(name), rest),
            _ => (None, after.trim_start_matches(|char: char| char.is_ascii_alphabetic() || "%~".contains(char))),
        };
        out.push_str(&session.expansion(value));
    }
    out + line
}

/// The words of each command in a line. A redirection's operator is a word of its own.
fn commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let (mut chars, mut is_quoted) = (line.chars().peekable(), false);
    while let Some(char) = chars.next() {
        match char {
            '"' => (is_quoted, word) = (!is_quoted, word.or(Some(String::new()))),
            _ if is_quoted => word.get_or_insert_default().push(char),
            '^' => word.get_or_insert_default().extend(chars.next()),
            '>' | '<' => {
                words.extend(word.take().filter(|word| !matches!(&**word, "1" | "2")));
                let operator: String = [Some(char), chars.next_if_eq(&'>')].into_iter().flatten().collect();
                if chars.next_if_eq(&'&').and_then(|_| chars.next()).is_none() {
                    words.push(operator);
                }
            }
            '&' | '|' | '(' | ')' => {
                words.extend(word.take());
                commands.push(std::mem::take(&mut words));
            }
            _ if char.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(char),
        }
    }
    words.extend(word);
    commands.push(words);
    commands
}

/// The command behind `if`, `else`, `do`, `call` and `start`.
fn without_keywords<'w, 't>(mut words: &'w [&'t str]) -> &'w [&'t str] {
    while let [first, rest @ ..] = words {
        let is = |at: usize, word: &str| rest.get(at).is_some_and(|own| own.eq_ignore_ascii_case(word));
        let skipped = match &*first.trim_start_matches('@').to_ascii_lowercase() {
            "else" | "do" | "call" => 0,
            "start" => rest.iter().take_while(|word| word.is_empty() || word.starts_with('/')).count(),
            "if" => {
                let before = (0..).take_while(|at| is(*at, "not") || is(*at, "/i")).count();
                let is_unary = ["exist", "defined", "errorlevel"].iter().any(|word| is(before, word));
                let is_one_word = rest.get(before).is_some_and(|word| word.contains("=="));
                before
                    + if is_unary {
                        2
                    } else if is_one_word {
                        1
                    } else {
                        3
                    }
            }
            _ => break,
        };
        words = rest.get(skipped..).unwrap_or_default();
    }
    words
}

fn run(session: &mut Session, all: &[String]) {
    let (mut words, mut all) = (Vec::new(), all.iter().map(String::as_str));
    while let Some(word) = all.next() {
        let operation = match word {
            ">" => Operation::Write,
            ">>" => Operation::Append,
            "<" => {
                all.next();
                continue;
            }
            _ => {
                words.push(word);
                continue;
            }
        };
        all.next()
            .filter(|path| !path.eq_ignore_ascii_case("nul"))
            .into_iter()
            .for_each(|path| session.touch(operation, &[path]));
    }
    let [first, rest @ ..] = without_keywords(&words) else { return };
    let first = first.trim_start_matches('@');
    // A switch may follow the name with no space, and Git Bash users double its slash.
    let (name, attached) = first.split_at(first.find('/').unwrap_or(first.len()));
    let is_switch = |word: &&str| {
        word.starts_with('/') && word.split('/').all(|part| part.len() <= 1 || part.as_bytes()[1] == b':')
    };
    let (switches, paths): (Vec<&str>, Vec<&str>) = rest.iter().copied().partition(is_switch);
    let has = |letter: &str| {
        switches.iter().chain([&attached]).flat_map(|word| word.split('/')).any(|own| own.eq_ignore_ascii_case(letter))
    };
    match (&*name.to_ascii_lowercase(), &paths[..]) {
        _ if has("?") => {}
        ("rd" | "rmdir", _) if has("s") => paths.iter().for_each(|path| session.touch(Operation::RemoveTree, &[path])),
        ("del" | "erase", _) => paths.iter().for_each(|path| delete(session, &path.replace('\\', "/"), has("s"))),
        ("type" | "more", _) => paths.iter().for_each(|path| session.touch(Operation::Read, &[path])),
        ("move", [_, _]) => session.touch(Operation::Move, &paths),
        ("copy" | "xcopy", [_, _]) => session.touch(Operation::Copy, &paths),
        ("cd" | "chdir" | "pushd", [_, ..]) => session.change_directory(&paths.join(" ")),
        ("popd", _) => session.change_directory(UNKNOWN),
        ("set", _) => {
            if let Some((name, value)) = paths.join(" ").split_once('=') {
                session.export(name, if switches.is_empty() { value } else { UNKNOWN });
            }
        }
        (
            "rd" | "rmdir" | "md" | "mkdir" | "cd" | "dir" | "echo" | "echo." | "for" | "goto" | "exit" | "setlocal"
            | "endlocal" | "pause",
            _,
        ) => {}
        _ => session.start([&first].into_iter().chain(rest).map(|word| (*word).to_owned()).collect()),
    }
}

/// `del` takes the files in a folder that it is given, and with `/s` looks in every folder below.
fn delete(session: &mut Session, path: &str, is_recursive: bool) {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    match name.replace("*.*", "*") {
        name if is_recursive && name.contains(['*', '?']) && name != "*" => {
            session.touch(Operation::Remove, &[&format!("{folder}**/{name}")])
        }
        name if is_recursive => session.touch(Operation::RemoveTreeAndJunctions, &[&format!("{folder}{name}")]),
        name => session.touch(Operation::Remove, &[&format!("{folder}{name}")]),
    }
}
