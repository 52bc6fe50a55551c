//! The text that a command reads: from a pipe, a heredoc or a file, as earlier commands of the call have left it.

use steering_programs::{HOLE, Programs};
use steering_shell::{Arg, FileAt, Files, ListSource, Unread, Walk};

pub enum Input {
    /// With holes for the pieces that are not known.
    Text(String),
    Unknown,
    TooLarge,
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
        let redirected = command.input_file().filter(|file| file.target.text != "/dev/null");
        let redirected = redirected.map(|file| self.outer_file(file.target, file.cwd));
        redirected.into_iter().chain(self.walk.input_texts(command).map(|text| self.piped(text))).flatten().collect()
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

    /// `cat file |` leaves a line that stands for the file.
    fn piped(&self, text: &str) -> Vec<Input> {
        let file_in = |line| match self.walk.listings.in_line(line)?.listings {
            [only] => match *self.walk.listings.get(*only) {
                steering_shell::Listing { source: ListSource::File(path), cwd } => Some((path, cwd)),
                _ => None,
            },
            _ => None,
        };
        let files: Vec<_> = text.lines().filter_map(file_in).collect();
        let own = text.lines().filter(|line| file_in(line).is_none()).collect::<Vec<_>>().join("\n");
        let own = (files.is_empty() || !own.trim().is_empty()).then(|| text_or_unknown(own));
        own.into_iter().chain(files.into_iter().flat_map(|(path, cwd)| self.outer_file(path, cwd))).collect()
    }
}

fn text_or_unknown(text: String) -> Input {
    let is_all_holes = text.contains(HOLE) && text.split(HOLE).step_by(2).all(|known| known.trim().is_empty());
    if is_all_holes { Input::Unknown } else { Input::Text(text) }
}
