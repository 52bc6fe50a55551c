//! One line of a gitignore file. Git's own matcher decides for these, as it does for a repository's ignore files.

use gix::glob::pattern::{Case, Mode};
use gix::glob::{Pattern, wildmatch};

#[derive(Clone)]
pub(crate) struct Line(Pattern);

impl Line {
    /// `None` for a blank one.
    pub fn new(text: &str) -> Option<Self> {
        Pattern::from_bytes_without_negation(text.as_bytes()).map(Self)
    }

    pub fn is_for_folders(&self) -> bool {
        self.0.mode.contains(Mode::MUST_BE_DIR)
    }

    /// Whether it names `path` itself, and not only a folder above it.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let path = path.trim_start_matches('/');
        let name_at = path.rfind('/').map(|slash| slash + 1);
        let mode = wildmatch::Mode::NO_MATCH_SLASH_LITERAL;
        self.0.matches_repo_relative_path(path.into(), name_at, Some(is_folder), Case::Sensitive, mode)
    }
}
