//! PowerShell: statements, pipelines and the cmdlets that touch files.

use super::Session;
use super::powershell_words::{Piece, Token, Tokens};
use crate::paths::parent;
use crate::plan::{File, Invocation, Operation, Plan, Surroundings, UNKNOWN, split_words};

const MAX_DEPTH: usize = 48;
/// The parameters that take no value. A prefix of one stands for it.
const SWITCHES: [&str; 14] = [
    "recurse",
    "force",
    "whatif",
    "confirm",
    "verbose",
    "file",
    "directory",
    "hidden",
    "raw",
    "append",
    "wait",
    "nonewwindow",
    "passthru",
    "nonewline",
];
/// Between the items of a list, in a value.
const NEXT: char = '\u{1}';

pub fn plan(file: &File, invocation: Invocation, surroundings: &mut dyn Surroundings) -> Plan {
    let mut session = Session::new(file, invocation, surroundings);
    session.variables.extend(file.path.as_deref().map(|path| ("psscriptroot".to_owned(), parent(path))));
    let mut shell = Shell { session, length: file.text.len(), depth: 0 };
    shell.run_text(&file.text);
    shell.session.finish()
}

struct Shell<'s> {
    session: Session<'s>,
    /// Of the whole script.
    length: usize,
    depth: usize,
}

struct Word {
    text: String,
    /// It is written with no quotes and no variable in front, so it may be a command or a parameter.
    is_bare: bool,
}

/// A cmdlet's arguments. Names are in lower case.
#[derive(Default)]
struct Parameters<'w> {
    named: Vec<(String, &'w str)>,
    positional: Vec<&'w str>,
}

impl<'w> Parameters<'w> {
    fn parse(words: &'w [Word]) -> Self {
        let (mut parsed, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let Some(name) = word.text.strip_prefix('-').filter(|name| word.is_bare && !name.is_empty()) else {
                parsed.positional.push(&word.text);
                continue;
            };
            let (name, attached) = name.split_once(':').map_or((name, None), |(name, value)| (name, Some(value)));
            match (name.to_ascii_lowercase(), attached) {
                // On Linux and macOS `rm` is the program.
                (name, None) if name == "rf" || name == "fr" => parsed.named.push(("recurse".to_owned(), "true")),
                (name, None) if SWITCHES.iter().any(|switch| switch.starts_with(&name)) => {
                    parsed.named.push((name, "true"))
                }
                (name, value) => parsed
                    .named
                    .push((name, value.or_else(|| words.next().map(|word| &*word.text)).unwrap_or_default())),
            }
        }
        parsed
    }

    fn get(&self, name: &str) -> Option<&'w str> {
        self.named.iter().find(|(own, value)| name.starts_with(own) && *value != "false").map(|(_, value)| *value)
    }

    fn path(&self) -> Option<&'w str> {
        ["path", "literalpath", "lp"].iter().find_map(|name| self.get(name)).or(self.positional.first().copied())
    }
}

impl Shell<'_> {
    fn run_text(&mut self, text: &str) -> String {
        self.session.expanded += text.len();
        let (mut tokens, mut value) = (Tokens { rest: text }, String::new());
        while !tokens.rest.is_empty() && self.session.expanded <= super::MAX_EXPANSION {
            value = self.statements(&mut tokens);
        }
        value
    }

    /// Up to a closing bracket. Gives the value of the last one.
    fn statements(&mut self, tokens: &mut Tokens) -> String {
        if self.depth >= MAX_DEPTH {
            (self.session.plan.is_cut_short, tokens.rest) = (true, "");
            return UNKNOWN.to_owned();
        }
        self.depth += 1;
        let (mut words, mut input, mut value) = (Vec::<Word>::new(), None::<String>, String::new());
        let (mut assigned, mut variable, mut joins) = (None, None, false);
        loop {
            if words.is_empty() {
                self.session.at.offset = self.length.saturating_sub(tokens.rest.trim_start().len());
            }
            let token = tokens.next();
            let word = match token {
                // A loop's variable stands for all of its items.
                Some(Token::Word { pieces, .. })
                    if variable.is_some() && words.len() == 1 && pieces == [Piece::Text("in".to_owned())] =>
                {
                    (assigned, words) = (variable.take(), Vec::new());
                    continue;
                }
                Some(Token::Word { pieces, is_quoted }) => {
                    variable = if let [Piece::Variable(name)] = &pieces[..] { Some(name.clone()) } else { None };
                    Word {
                        is_bare: !is_quoted && matches!(pieces.first(), Some(Piece::Text(_))),
                        text: self.expand(&pieces),
                    }
                }
                Some(Token::Mark('(')) => Word { text: self.statements(tokens), is_bare: false },
                Some(Token::Mark('{')) => {
                    self.session.variables.insert("_".to_owned(), input.clone().unwrap_or(UNKNOWN.to_owned()));
                    self.statements(tokens);
                    Word { text: UNKNOWN.to_owned(), is_bare: false }
                }
                Some(Token::Mark(',')) => {
                    joins = true;
                    continue;
                }
                Some(Token::Mark('=')) if variable.is_some() => {
                    (assigned, words) = (variable.take(), Vec::new());
                    continue;
                }
                Some(Token::Mark(mark @ ('&' | '='))) => Word { text: mark.to_string(), is_bare: true },
                Some(Token::Mark(mark @ ('>' | 'a'))) => {
                    if let Some(Token::Word { pieces, .. }) = tokens.next() {
                        let path = self.expand(&pieces);
                        self.touch_each(if mark == '>' { Operation::Write } else { Operation::Append }, &path);
                    }
                    continue;
                }
                Some(Token::Mark('|')) => {
                    input = Some(self.command(&std::mem::take(&mut words), input.as_deref()));
                    continue;
                }
                _ => {
                    if !words.is_empty() {
                        value = self.command(&std::mem::take(&mut words), input.take().as_deref());
                    }
                    assigned.take().into_iter().for_each(|name: String| self.assign(name, &value));
                    if token == Some(Token::Mark(';')) {
                        continue;
                    }
                    break;
                }
            };
            match words.last_mut().filter(|_| std::mem::take(&mut joins)) {
                Some(last) => last.text = std::mem::take(&mut last.text) + NEXT.encode_utf8(&mut [0; 4]) + &word.text,
                None => words.push(word),
            }
        }
        self.depth -= 1;
        value
    }

    fn assign(&mut self, name: String, value: &str) {
        match name.strip_prefix("env:") {
            Some(name) => self.session.export(name, value),
            None => _ = self.session.variables.insert(name, value.to_owned()),
        }
    }

    fn expand(&mut self, pieces: &[Piece]) -> String {
        let piece = |piece: &Piece| {
            let value = match piece {
                Piece::Text(text) if text == ".FullName" => return String::new(),
                Piece::Text(text) => return text.clone(),
                Piece::Code(code) => Some(self.run_text(code)),
                Piece::Variable(name) => match (&**name, name.strip_prefix("env:")) {
                    (_, Some(name)) => self.session.environment_variable(name),
                    ("home", _) => self.session.environment_variable("USERPROFILE"),
                    ("pwd", _) => Some(self.session.directory.clone()),
                    ("true" | "false", _) => Some(name.clone()),
                    ("null", _) => Some(String::new()),
                    _ => self.session.variables.get(name).cloned(),
                },
            };
            self.session.expansion(value)
        };
        pieces.iter().map(piece).collect()
    }

    fn with_home(&mut self, path: &str) -> String {
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => self.session.environment_variable("USERPROFILE").unwrap_or(UNKNOWN.to_owned()) + rest,
            None => path.to_owned(),
        }
    }

    fn touch_each(&mut self, operation: Operation, paths: &str) {
        for path in paths.split(NEXT).filter(|path| !path.is_empty()) {
            let path = self.with_home(path);
            self.session.touch(operation, &[&path]);
        }
    }

    /// Gives its value.
    fn command(&mut self, words: &[Word], input: Option<&str>) -> String {
        let (first, rest) = match words {
            [Word { text, is_bare: true }, first, rest @ ..] if ["&", ".", "return"].contains(&&**text) => {
                (first, rest)
            }
            [first @ Word { is_bare: true, .. }, rest @ ..] => (first, rest),
            [only] => return only.text.clone(),
            [left, plus, right] if plus.text == "+" => {
                return self.session.expansion(Some([&*left.text, &right.text].concat()));
            }
            _ => return UNKNOWN.to_owned(),
        };
        let (name, given) = (first.text.to_ascii_lowercase(), Parameters::parse(rest));
        let path = given.path().or(input).unwrap_or_default();
        let second = |name| given.get(name).or(given.positional.last().copied()).unwrap_or(UNKNOWN);
        match &*name {
            _ if name.contains('-') && given.get("whatif").is_some() => {}
            "remove-item" | "ri" | "rm" | "del" | "erase" | "rd" | "rmdir" if given.get("whatif").is_none() => {
                let operation = if given.get("recurse").is_some() { Operation::RemoveTree } else { Operation::Remove };
                let targets = if is_filtered(&given) { listing(path, &given) } else { path.to_owned() };
                self.touch_each(operation, &targets);
                given.positional.iter().skip(1).for_each(|path| self.touch_each(operation, path));
            }
            "get-childitem" | "gci" | "ls" | "dir" => return self.session.expansion(Some(listing(path, &given))),
            "get-item" | "gi" | "resolve-path" | "convert-path" => return path.to_owned(),
            "join-path" => return self.session.expansion(Some(format!("{path}/{}", second("childpath")))),
            "get-location" | "pwd" => return self.session.directory.clone(),
            "get-content" | "gc" | "cat" | "type" => self.touch_each(Operation::Read, path),
            "add-content" | "ac" => self.touch_each(Operation::Append, path),
            "set-content" | "clear-content" | "clc" | "out-file" | "tee-object" => {
                let operation = if given.get("append").is_some() { Operation::Append } else { Operation::Write };
                self.touch_each(operation, given.get("filepath").unwrap_or(path));
            }
            "move-item" | "mi" | "mv" | "move" | "copy-item" | "cpi" | "cp" | "copy" => {
                let [from, to] = [path, second("destination")].map(|path| self.with_home(path));
                self.session
                    .touch(if name.starts_with('m') { Operation::Move } else { Operation::Copy }, &[&from, &to]);
            }
            "set-location" | "cd" | "sl" | "chdir" | "push-location" | "pushd" => {
                let path = self.with_home(path);
                self.session.change_directory(&path);
            }
            "pop-location" | "popd" => self.session.change_directory(UNKNOWN),
            "get-process" | "gps" if given.get("id").is_none() => return given.get("name").unwrap_or(path).to_owned(),
            "stop-process" | "spps" if given.get("id").is_none() => {
                for name in given.get("name").unwrap_or(path).split(NEXT).filter(|name| !name.is_empty()) {
                    self.session.start(["taskkill", "/IM", name].map(str::to_owned).into());
                }
            }
            "invoke-expression" | "iex" => return self.run_text(given.get("command").unwrap_or(path)),
            "start-process" | "saps" | "start" => {
                let program = given.get("filepath").unwrap_or(path);
                let list = given.get("argumentlist").or(given.get("args")).or(given.positional.get(1).copied());
                self.session.start(
                    [vec![program.to_owned()], split_words(&list.unwrap_or_default().replace(NEXT, " "))].concat(),
                );
            }
            "[system.io.directory]::delete" | "[io.directory]::delete" => {
                self.touch_each(Operation::RemoveTree, path.split(NEXT).next().unwrap_or_default());
            }
            "[system.io.file]::delete" | "[io.file]::delete" => self.touch_each(Operation::Remove, path),
            "if" | "elseif" | "else" | "foreach" | "for" | "while" | "do" | "switch" | "try" | "function" | "param"
            | "exit" | "throw" | "echo" | "%" | "?" | "where" | "select" | "rm" | "del" | "erase" | "rd" | "rmdir"
            | "ri" => {}
            _ if name.starts_with(['[', '-', '!'])
                || first.text.starts_with(char::is_uppercase) && name.contains('-') => {}
            _ => {
                let words = [first].into_iter().chain(rest).flat_map(|word| word.text.split(NEXT));
                let words = words.filter(|word| *word != "--%").map(|word| self.with_home(word)).collect();
                self.session.start(words);
            }
        }
        UNKNOWN.to_owned()
    }
}

fn is_filtered(given: &Parameters) -> bool {
    given.named.iter().any(|(name, _)| ["filter", "include", "exclude"].contains(&&**name))
}

/// A pattern for what `Get-ChildItem` lists.
fn listing(path: &str, given: &Parameters) -> String {
    let named = |wanted: &str| given.named.iter().find(|(name, _)| name == wanted).map(|(_, value)| *value);
    let (folder, own) = match path.rsplit_once(['/', '\\']).unwrap_or((".", path)) {
        (folder, name) if name.contains(['*', '?']) => (folder, name),
        _ => (if path.is_empty() { "." } else { path }, "*"),
    };
    let patterns = named("filter").or(named("include")).unwrap_or(own);
    if named("exclude").is_some() || path.contains(NEXT) || folder.len() * patterns.len() > super::MAX_EXPANSION {
        return UNKNOWN.to_owned();
    }
    let below = if given.get("recurse").is_some() && patterns != "*" { "**/" } else { "" };
    patterns
        .split(NEXT)
        .map(|pattern| format!("{folder}/{below}{pattern}"))
        .collect::<Vec<_>>()
        .join(NEXT.encode_utf8(&mut [0; 4]))
}
