//! Where a repository keeps its exclude files, and the two settings that bear on ignoring.

use std::path::{Path, PathBuf};

use crate::fs::read_small;
use crate::{Result, text};

/// Git's own limit for a file of patterns.
const MAX_FILE_BYTES: u64 = 100 << 20;
const MAX_INCLUDES: u32 = 32;

/// The environment variables by which git finds the user's settings.
pub struct GitEnvironment {
    pub home: PathBuf,
    pub xdg_config_home: Option<PathBuf>,
    pub global_config: Option<PathBuf>,
    pub system_config: Option<PathBuf>,
}

pub(super) struct Repository {
    /// Weakest first.
    pub exclude_files: [PathBuf; 2],
    pub ignore_case: bool,
}

struct Settings<'a> {
    home: &'a Path,
    excludes_file: PathBuf,
    ignore_case: bool,
    includes_left: u32,
}

/// The text of one of git's files; empty if it cannot be read.
pub(super) fn read_text(file: &Path) -> Result<String> {
    let text = text::into_string(read_small(file, MAX_FILE_BYTES)?.unwrap_or_default());
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

impl Repository {
    pub fn at(work_tree: &Path, git: &GitEnvironment) -> Result<Self> {
        // In a submodule or a linked work tree `.git` is a file that points on, and `commondir` may point on again.
        let dot_git = work_tree.join(".git");
        let git_dir = read_text(&dot_git)?.strip_prefix("gitdir:").map_or(dot_git, |to| work_tree.join(to.trim()));
        let common_dir = git_dir.join(read_text(&git_dir.join("commondir"))?.trim());

        let user_dir = git.xdg_config_home.clone().unwrap_or_else(|| git.home.join(".config")).join("git");
        let mut configs = vec![git.system_config.clone().unwrap_or_else(|| "/etc/gitconfig".into())];
        match &git.global_config {
            Some(file) => configs.push(file.clone()),
            None => configs.extend([user_dir.join("config"), git.home.join(".gitconfig")]),
        }
        configs.push(common_dir.join("config"));

        let excludes_file = user_dir.join("ignore");
        let mut settings = Settings { home: &git.home, excludes_file, ignore_case: false, includes_left: MAX_INCLUDES };
        configs.iter().try_for_each(|file| settings.read(file))?;
        let exclude_files = [work_tree.join(settings.excludes_file), common_dir.join("info/exclude")];
        Ok(Self { exclude_files, ignore_case: settings.ignore_case })
    }
}

impl Settings<'_> {
    fn read(&mut self, file: &Path) -> Result<()> {
        let mut section = String::new();
        for mut line in read_text(file)?.lines().map(str::trim) {
            if let Some((name, rest)) = line.strip_prefix('[').and_then(|header| header.split_once(']')) {
                section = name.trim().to_ascii_lowercase();
                line = rest;
            }
            let (key, value) = line.split_once('=').unwrap_or((line, "true"));
            let value = unquote(value.trim());
            let path = || value.strip_prefix("~/").map_or_else(|| PathBuf::from(&value), |rest| self.home.join(rest));
            match (section.as_str(), key.trim().to_ascii_lowercase().as_str()) {
                ("core", "excludesfile") => self.excludes_file = path(),
                ("core", "ignorecase") => {
                    self.ignore_case = ["true", "yes", "on", "1"].iter().any(|yes| value.eq_ignore_ascii_case(yes));
                }
                ("include", "path") if self.includes_left > 0 => {
                    let included = file.with_file_name(path());
                    self.includes_left -= 1;
                    self.read(&included)?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A config value without its quotes, escapes and comment.
fn unquote(raw: &str) -> String {
    let (mut value, mut quoted, mut characters) = (String::new(), false, raw.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => quoted = !quoted,
            '\\' => value.extend(characters.next()),
            '#' | ';' if !quoted => return value.trim_end().to_owned(),
            _ => value.push(character),
        }
    }
    value
}
