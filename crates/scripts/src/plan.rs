//! What every reader gives, and what it may ask for.

use std::rc::Rc;

/// A piece of text that is not known. Texts may also hold the caller's own unknown pieces, each between two NULs.
pub const UNKNOWN: &str = "\x000\0";
/// The most steps in one plan.
pub const MAX_STEPS: usize = 2_000;

pub(crate) fn is_known(text: &str) -> bool {
    !text.contains('\0')
}

/// The caller's name for a text that it has handed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(pub u32);

/// Text with no byte order mark, and with `\n` for line ends.
#[derive(Clone, Debug)]
pub struct File {
    pub id: FileId,
    /// Absolute. `None` for text that is given in the call.
    pub path: Option<Rc<str>>,
    pub text: Rc<str>,
}

/// The world around a script. Paths are absolute and normal.
pub trait Surroundings {
    fn read(&mut self, path: &str) -> Option<File>;
    fn exists(&mut self, path: &str) -> bool;
    /// The names in a folder, sorted.
    fn list(&mut self, path: &str) -> Vec<String>;
    /// A variable of the environment, if it is known to be set.
    fn variable(&mut self, name: &str) -> Option<String>;
    /// An unknown piece that stands for a variable which nothing is seen to set, and which may therefore be empty.
    fn unset_variable(&mut self, _name: &str) -> String {
        UNKNOWN.to_owned()
    }
    /// The files in a folder and in the folders just below it that are not as they were committed, sorted.
    fn uncommitted(&mut self, _folder: &str) -> Vec<String> {
        Vec::new()
    }
    /// Counts a reader's work against the budget of the whole call, also when it gives no plan. A unit is one step of
    /// the walker. A reader's own limits keep it below the walker's for one script, so that its steps are still walked.
    fn charge(&mut self, units: usize);
}

/// How a script is started.
#[derive(Clone, Copy)]
pub struct Invocation<'i> {
    /// Absolute, or [`UNKNOWN`].
    pub directory: &'i str,
    pub arguments: &'i [&'i str],
    /// The value of its last expression is printed, as with `node -p`.
    pub prints_result: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// The content is used, and shown if the step's output is.
    Read,
    Write,
    Append,
    Remove,
    RemoveTree,
    /// The same, by a program that goes through Windows' junctions.
    RemoveTreeAndJunctions,
    /// From the first path to the second.
    Move,
    Copy,
    MakeFolder,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path {
    pub text: String,
    pub is_glob: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Text for `sh -c`.
    Shell(String),
    /// Text for the interpreter that `command` starts. `arguments` are its positional parameters.
    Script {
        command: Vec<String>,
        text: String,
        arguments: Vec<String>,
    },
    Run(Vec<String>),
    File(Operation, Vec<Path>),
}

#[derive(Clone, Debug)]
pub struct PlanStep {
    pub action: Action,
    /// `None` if the command line itself spells it.
    pub at: Option<Location>,
    /// Absolute, unless it is unknown.
    pub directory: String,
    /// Added to the environment.
    pub variables: Vec<(String, String)>,
    /// Its standard input, or what is written to the file.
    pub input: Option<String>,
    /// Its output goes where the script's own does.
    pub is_shown: bool,
    /// The script does not wait for it.
    pub is_detached: bool,
    /// The script succeeds only if this step ran and succeeded, and ends if it fails.
    pub is_required: bool,
}

impl PlanStep {
    pub fn new(action: Action, at: Option<Location>, directory: &str) -> Self {
        let directory = directory.to_owned();
        Self {
            action,
            at,
            directory,
            variables: Vec::new(),
            input: None,
            is_shown: true,
            is_detached: false,
            is_required: false,
        }
    }
}

/// What a script may do, in order. It may do more: a reader passes over what it cannot work out.
#[derive(Debug, Default)]
pub struct Plan {
    pub steps: Vec<PlanStep>,
    /// Reading stopped early, at a limit or at a syntax error.
    pub is_cut_short: bool,
}

impl Plan {
    pub(crate) fn push(&mut self, mut step: PlanStep) {
        match &mut step.action {
            Action::Shell(text) => mend(text),
            Action::Script { command, text, arguments } => {
                command.iter_mut().chain(arguments).chain([text]).for_each(mend)
            }
            Action::Run(words) => words.iter_mut().for_each(mend),
            Action::File(_, paths) => paths.iter_mut().for_each(|path| mend(&mut path.text)),
        }
        step.variables.iter_mut().map(|(_, text)| text).chain(&mut step.input).for_each(mend);
        if self.steps.len() < MAX_STEPS {
            self.steps.push(step);
        } else {
            self.is_cut_short = true;
        }
    }
}

/// A reader may have cut a text inside one of its unknown pieces. What is left of that piece is unknown too.
fn mend(text: &mut String) {
    if is_known(text) {
        return;
    }
    let (mut mended, mut rest) = (String::new(), text.as_str());
    while let Some((before, after)) = rest.split_once('\0') {
        let (number, after) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
        let whole = after.strip_prefix('\0');
        mended.extend([before, "\0", if whole.is_some() { number } else { "0" }, "\0"]);
        rest = whole.unwrap_or(after);
    }
    *text = mended + rest;
}

/// One shell word that stands for `text`.
pub(crate) fn quoted(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+./:=@%,".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.to_owned();
    }
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// The words of a command that no shell reads. Quotes group, and nothing is expanded.
pub(crate) fn split_words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for char in text.chars() {
        match (quote, char) {
            (None, '\'' | '"') => (quote, word) = (Some(char), word.or(Some(String::new()))),
            (Some(opener), _) if opener == char => quote = None,
            (None, _) if char.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(char),
        }
    }
    words.extend(word);
    words
}
