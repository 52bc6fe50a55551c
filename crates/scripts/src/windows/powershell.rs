//! PowerShell: statements, pipelines and the cmdlets that touch files.

use super::Session;
use super::powershell_words::{Piece, Token, Tokens};
use crate::paths::parent;
use crate::plan::{Action, File, Invocation, Operation, Plan, PlanStep, Surroundings, UNKNOWN, split_words};
use rustc_hash::FxHashSet;

const MAX_DEPTH: usize = 48;
/// The parameters that take no value. A prefix of one stands for it.
const SWITCHES: [&str; 16] = [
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
    "usebasicparsing",
    "skipcertificatecheck",
];
/// PowerShell or Windows sets these.
const ALWAYS_SET: &str = "_ psitem args input matches psscriptroot pscommandpath pshome profile temp tmp appdata \
    localappdata programdata programfiles systemroot systemdrive windir username userprofile public";
/// Between the items of a list, in a value.
const ITEM_SEPARATOR: &str = "\u{1}";

pub fn plan(file: &File, invocation: Invocation, surroundings: &mut dyn Surroundings) -> Plan {
    let mut session = Session::new(file, invocation, surroundings);
    if let Some(path) = &file.path {
        session.variables.insert("psscriptroot".to_owned(), parent(path));
    }
    let mut shell =
        Shell { session, length: file.text.len(), depth: 0, mentioned: FxHashSet::default(), last_program: None };
    shell.run_text(&file.text);
    // A command line ends with the status of its last statement. A file does so only by an `exit`.
    let text = file.text.to_ascii_lowercase();
    let may_pass_over_it =
        shell.session.plan.is_cut_short || ["||", "exit", "return"].iter().any(|word| text.contains(word));
    if let Some(last) = shell.last_program.filter(|_| file.path.is_none() && !may_pass_over_it) {
        shell.session.plan.steps[last].is_required = true;
    }
    shell.session.finish()
}

struct Shell<'s> {
    session: Session<'s>,
    /// Of the whole script.
    length: usize,
    depth: usize,
    /// The variables that have been used without being set.
    mentioned: FxHashSet<String>,
    /// The step of the latest statement, if that only starts a program and waits for it.
    last_program: Option<usize>,
}

struct Word {
    text: String,
    /// It is written with no quotes and no variable in front, so it may be a command or a parameter.
    is_bare: bool,
}

/// The statement that is being read.
#[derive(Default)]
struct Statement {
    /// Of the pipeline's current command.
    words: Vec<Word>,
    /// The value of the command before it.
    input: Option<String>,
    /// The variable that the last word was, which an `=` or an `in` would assign.
    last_variable: Option<String>,
    assigned: Option<String>,
    /// A comma has been read, so the next word is another item of the last.
    is_in_list: bool,
}

impl Statement {
    fn push(&mut self, text: String, is_bare: bool) {
        match self.words.last_mut() {
            Some(last) if self.is_in_list => {
                last.text.push_str(ITEM_SEPARATOR);
                last.text.push_str(&text);
                self.is_in_list = false;
            }
            _ => self.words.push(Word { text, is_bare }),
        }
    }

    fn start_assignment(&mut self) {
        self.assigned = self.last_variable.take();
        self.words.clear();
    }

    /// Whether the word is the `in` of `foreach ($item in …)`.
    fn is_loop_keyword(&self, pieces: &[Piece]) -> bool {
        self.last_variable.is_some() && self.words.len() == 1 && matches!(pieces, [Piece::Text(text)] if text == "in")
    }
}

/// A cmdlet's arguments. Names are in lower case.
#[derive(Default)]
struct Parameters<'w> {
    named: Vec<(String, &'w str)>,
    positional: Vec<&'w str>,
}

impl<'w> Parameters<'w> {
    fn parse(words: &'w [Word]) -> Self {
        let mut parsed = Self::default();
        let mut words = words.iter();
        while let Some(word) = words.next() {
            let Some(name) = word.text.strip_prefix('-').filter(|name| word.is_bare && !name.is_empty()) else {
                parsed.positional.push(&word.text);
                continue;
            };
            let (name, attached) = name.split_once(':').map_or((name, None), |(name, value)| (name, Some(value)));
            let mut name = name.to_ascii_lowercase();
            // On Linux and macOS `rm` is the program.
            if attached.is_none() && matches!(&*name, "rf" | "fr") {
                name = "recurse".to_owned();
            }
            let value = match attached {
                Some(value) => value,
                None if SWITCHES.iter().any(|switch| switch.starts_with(&name)) => "true",
                None => words.next().map_or("", |word| &word.text),
            };
            parsed.named.push((name, value));
        }
        parsed
    }

    /// A parameter may be given by a prefix of its name.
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
        let mut tokens = Tokens { rest: text };
        let mut value = String::new();
        while !tokens.rest.is_empty() && self.session.expanded <= super::MAX_EXPANSION {
            value = self.statements(&mut tokens);
        }
        value
    }

    /// Up to a closing bracket. Gives the value of the last one.
    fn statements(&mut self, tokens: &mut Tokens) -> String {
        if self.depth >= MAX_DEPTH {
            self.session.plan.is_cut_short = true;
            tokens.rest = "";
            return UNKNOWN.to_owned();
        }
        self.depth += 1;
        let mut statement = Statement::default();
        let mut value = String::new();
        loop {
            if statement.words.is_empty() {
                self.session.at.offset = self.length.saturating_sub(tokens.rest.trim_start().len());
            }
            let token = tokens.next();
            if token.as_ref().is_some_and(|token| self.take(token, tokens, &mut statement)) {
                continue;
            }
            if !statement.words.is_empty() {
                let (words, next) = (std::mem::take(&mut statement.words), self.session.plan.steps.len());
                value = self.command(&words, statement.input.take().as_deref());
                let texts = || words.iter().map(|word| &word.text);
                let is_started = |step: &PlanStep| matches!(&step.action, Action::Run(run) if run.iter().eq(texts()));
                let is_waited_for = statement.assigned.is_none() && words.last().is_some_and(|word| word.text != "&");
                let started = self.session.plan.steps.get(next).filter(|step| is_waited_for && is_started(step));
                self.last_program = started.map(|_| next);
            }
            if let Some(name) = statement.assigned.take() {
                self.assign(name, &value);
            }
            if token != Some(Token::Mark(';')) {
                break;
            }
        }
        self.depth -= 1;
        value
    }

    /// Adds a token to the statement, unless it is one that ends it.
    fn take(&mut self, token: &Token, tokens: &mut Tokens, statement: &mut Statement) -> bool {
        match token {
            // A loop's variable stands for all of its items.
            Token::Word { pieces, .. } if statement.is_loop_keyword(pieces) => statement.start_assignment(),
            Token::Word { pieces, is_quoted } => {
                statement.last_variable =
                    if let [Piece::Variable(name)] = &pieces[..] { Some(name.clone()) } else { None };
                let is_bare = !is_quoted && matches!(pieces.first(), Some(Piece::Text(_)));
                statement.push(self.expand(pieces), is_bare);
            }
            Token::Mark('(') => statement.push(self.statements(tokens), false),
            Token::Mark('{') => {
                self.session.variables.insert("_".to_owned(), statement.input.clone().unwrap_or(UNKNOWN.to_owned()));
                self.statements(tokens);
                statement.push(UNKNOWN.to_owned(), false);
            }
            Token::Mark(',') => statement.is_in_list = true,
            Token::Mark('=') if statement.last_variable.is_some() => statement.start_assignment(),
            Token::Mark(mark @ ('&' | '=')) => statement.push(mark.to_string(), true),
            Token::Mark('>') => self.redirect(Operation::Write, tokens),
            Token::Append => self.redirect(Operation::Append, tokens),
            Token::Mark('|') => {
                statement.input = Some(self.command(&std::mem::take(&mut statement.words), statement.input.as_deref()));
            }
            Token::Mark(_) => return false,
        }
        true
    }

    fn redirect(&mut self, operation: Operation, tokens: &mut Tokens) {
        if let Some(Token::Word { pieces, .. }) = tokens.next() {
            let path = self.expand(&pieces);
            self.touch_each(operation, &path);
        }
    }

    fn assign(&mut self, name: String, value: &str) {
        match name.strip_prefix("env:") {
            Some(name) => self.session.export(name, value),
            None => _ = self.session.variables.insert(name, value.to_owned()),
        }
    }

    fn expand(&mut self, pieces: &[Piece]) -> String {
        let is_path = pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains(['/', '\\'])));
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
            let value = match piece {
                Piece::Variable(name) if value.is_none() => Some(self.unset_variable(name, is_path)),
                _ => value,
            };
            self.session.expansion(value)
        };
        pieces.iter().map(piece).collect()
    }

    /// A variable that nothing has set may be empty, unless the script has used it in another way than in a path
    /// before: it may then be a parameter, or have been tested.
    fn unset_variable(&mut self, name: &str, is_in_path: bool) -> String {
        let own = name.strip_prefix("env:");
        if is_in_path
            && !self.mentioned.contains(name)
            && !ALWAYS_SET.split(' ').any(|it| it.eq_ignore_ascii_case(own.unwrap_or(name)))
        {
            return self.session.surroundings.unset_variable(&own.map_or(name.to_owned(), str::to_ascii_uppercase));
        }
        self.mentioned.insert(name.to_owned());
        UNKNOWN.to_owned()
    }

    fn with_home(&mut self, path: &str) -> String {
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\'])) {
            Some(rest) => self.session.environment_variable("USERPROFILE").unwrap_or(UNKNOWN.to_owned()) + rest,
            None => path.to_owned(),
        }
    }

    fn touch_each(&mut self, operation: Operation, paths: &str) {
        for path in paths.split(ITEM_SEPARATOR).filter(|path| !path.is_empty()) {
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
        let name = first.text.to_ascii_lowercase();
        let given = Parameters::parse(rest);
        let path = given.path().or(input).unwrap_or_default();
        let second = |name| given.get(name).or(given.positional.last().copied()).unwrap_or(UNKNOWN);
        match &*name {
            _ if name.contains('-') && given.get("whatif").is_some() => {}
            "remove-item" | "ri" | "rm" | "del" | "erase" | "rd" | "rmdir" if given.get("whatif").is_none() => {
                let operation =
                    if given.get("recurse").is_some() { Operation::RemoveTreeAndJunctions } else { Operation::Remove };
                let targets = if is_filtered(&given) { listing(path, &given) } else { path.to_owned() };
                self.touch_each(operation, &targets);
                for path in given.positional.iter().skip(1) {
                    self.touch_each(operation, path);
                }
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
                let operation = if name.starts_with('m') { Operation::Move } else { Operation::Copy };
                self.session.touch(operation, &[&from, &to]);
            }
            "set-location" | "cd" | "sl" | "chdir" | "push-location" | "pushd" => {
                let path = self.with_home(path);
                self.session.change_directory(&path);
            }
            "pop-location" | "popd" => self.session.change_directory(UNKNOWN),
            "get-process" | "gps" if given.get("id").is_none() => return given.get("name").unwrap_or(path).to_owned(),
            "stop-process" | "spps" if given.get("id").is_none() => {
                for name in given.get("name").unwrap_or(path).split(ITEM_SEPARATOR).filter(|name| !name.is_empty()) {
                    self.session.start(["taskkill", "/IM", name].map(str::to_owned).into());
                }
            }
            "invoke-restmethod" | "irm" | "invoke-webrequest" | "iwr" => {
                let (method, body) = (given.get("method").unwrap_or("GET"), given.get("body").unwrap_or_default());
                let address = given.get("uri").or(given.positional.first().copied()).unwrap_or(UNKNOWN);
                let words = ["http:request", "--method", method, "--body", body, "--", address];
                if method.eq_ignore_ascii_case("delete") || body.contains("mutation") {
                    self.session.start(words.map(str::to_owned).into());
                }
            }
            "invoke-expression" | "iex" => return self.run_text(given.get("command").unwrap_or(path)),
            "start-process" | "saps" | "start" => {
                let program = given.get("filepath").unwrap_or(path);
                let list = given.get("argumentlist").or(given.get("args")).or(given.positional.get(1).copied());
                let mut words = split_words(&list.unwrap_or_default().replace(ITEM_SEPARATOR, " "));
                words.insert(0, program.to_owned());
                self.session.start(words);
            }
            "[system.io.directory]::delete" | "[io.directory]::delete" => {
                self.touch_each(Operation::RemoveTree, path.split(ITEM_SEPARATOR).next().unwrap_or_default());
            }
            "[system.io.file]::delete" | "[io.file]::delete" => self.touch_each(Operation::Remove, path),
            // Keywords, filters, and removals with `-WhatIf`.
            "if" | "elseif" | "else" | "foreach" | "for" | "while" | "do" | "switch" | "try" | "function" | "param"
            | "exit" | "throw" | "echo" | "%" | "?" | "where" | "select" | "rm" | "del" | "erase" | "rd" | "rmdir"
            | "ri" => {}
            // Expressions, and the cmdlets that are not listed here.
            _ if name.starts_with(['[', '-', '!']) => {}
            _ if first.text.starts_with(char::is_uppercase) && name.contains('-') => {}
            _ => {
                let words = [first].into_iter().chain(rest).flat_map(|word| word.text.split(ITEM_SEPARATOR));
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
    if named("exclude").is_some()
        || path.contains(ITEM_SEPARATOR)
        || folder.len() * patterns.len() > super::MAX_EXPANSION
    {
        return UNKNOWN.to_owned();
    }
    let below = if given.get("recurse").is_some() && patterns != "*" { "**/" } else { "" };
    patterns
        .split(ITEM_SEPARATOR)
        .map(|pattern| format!("{folder}/{below}{pattern}"))
        .collect::<Vec<_>>()
        .join(ITEM_SEPARATOR)
}
