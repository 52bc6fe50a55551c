//! The text that a command reads: from a pipe, a heredoc or a file, as earlier commands of the call have left it.

use steering_programs::{HOLE, Programs};
use steering_shell::{Arg, FileAt, Files, ListSource, Listing, Unread, Walk};

pub enum Input {
    /// With holes for the pieces that are not known.
    Text(String),
    Unknown,
    TooLarge,
}

impl Input {
    pub(crate) fn into_text(self) -> Option<String> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

/// What one command can read.
#[derive(Clone, Copy)]
pub struct Inputs<'i, 'a> {
    pub walk: &'i Walk<'a>,
    pub programs: &'i Programs,
    /// Without it, no file's text is known.
    pub files: Option<&'i dyn Files>,
    /// Its index in the walk.
    pub command: usize,
}

impl Inputs<'_, '_> {
    /// Each text that standard input may be. With nothing to feed it, there is none.
    pub fn standard(&self) -> Vec<Input> {
        let command = &self.walk.commands[self.command];
        let mut inputs = Vec::new();
        if let Some(file) = command.input_file()
            && file.target.text != "/dev/null"
        {
            inputs.extend(self.outer_file(file.target, file.cwd));
        }
        for text in self.walk.input_texts(command) {
            inputs.extend(self.piped(text));
        }
        inputs
    }

    /// A file that the command opens itself.
    pub fn file(&self, path: &str) -> Vec<Input> {
        let command = &self.walk.commands[self.command];
        self.read(FileAt { text: path, cwd: command.cwd, realm: command.realm })
    }

    /// A file that is opened before `ssh` or `docker exec` starts, and so is on this side of it.
    fn outer_file(&self, path: Arg, cwd: Option<&str>) -> Vec<Input> {
        self.read(FileAt { text: path.text, cwd, realm: self.walk.commands[self.command].input_realm() })
    }

    fn read(&self, path: FileAt) -> Vec<Input> {
        match self.files.map(|files| self.walk.file_texts(self.command, path, self.programs, files)) {
            Some(Ok(texts)) if !texts.is_empty() => texts.into_iter().map(text_or_unknown).collect(),
            Some(Err(Unread::Size)) => vec![Input::TooLarge],
            _ => vec![Input::Unknown],
        }
    }

    /// The text's own lines, and then the files that its other lines stand for.
    fn piped(&self, text: &str) -> Vec<Input> {
        let mut own_lines = Vec::new();
        let mut inputs = Vec::new();
        for line in text.lines() {
            match self.file_behind(line) {
                Some(texts) => inputs.extend(texts),
                None => own_lines.push(line),
            }
        }
        let own = own_lines.join("\n");
        if inputs.is_empty() || !own.trim().is_empty() {
            inputs.insert(0, text_or_unknown(own));
        }
        inputs
    }

    /// `cat file |` leaves a line that stands for the file.
    fn file_behind(&self, line: &str) -> Option<Vec<Input>> {
        let [only] = self.walk.listings.in_line(line)?.listings else { return None };
        let Listing { source: ListSource::File(path), cwd } = *self.walk.listings.get(*only) else { return None };
        Some(self.outer_file(path, cwd))
    }
}

fn text_or_unknown(text: String) -> Input {
    let is_all_holes = text.contains(HOLE) && text.split(HOLE).step_by(2).all(|known| known.trim().is_empty());
    if is_all_holes { Input::Unknown } else { Input::Text(text) }
}
