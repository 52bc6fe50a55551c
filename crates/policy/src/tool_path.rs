//! The path of a file tool, as a rule's pattern sees it.

use crate::call::FileOperation;
use crate::pattern::{Host, Pattern};
use steering_project::platform::below;
use steering_shell::{PathStyle, resolve_path};

pub(crate) struct ToolPath<'t> {
    written: &'t str,
    /// As the host reads it.
    cleaned: &'t str,
    absolute: String,
}

impl<'t> ToolPath<'t> {
    pub fn new(written: &'t str, file: &'t FileOperation, cwd: &str) -> Self {
        Self { written, cleaned: &file.path, absolute: file.absolute(cwd) }
    }

    pub fn spellings<'p>(&'p self, root: &'p str, cwd: &str) -> Spellings<'p> {
        let relative = [root, cwd].map(|base| below(&resolve_path(None, base)?, &self.absolute));
        Spellings { path: self, root, relative }
    }
}

/// What a pattern sees of a path: as written, absolute, and relative to the project and to the session's directory.
pub(crate) struct Spellings<'p> {
    path: &'p ToolPath<'p>,
    root: &'p str,
    relative: [Option<&'p str>; 2],
}

impl Spellings<'_> {
    fn texts(&self, absolute: bool, relative: bool) -> impl Iterator<Item = &str> {
        let relative = self.relative.into_iter().flatten().filter(move |_| relative);
        [self.path.written].into_iter().chain(absolute.then_some(&*self.path.absolute)).chain(relative)
    }

    /// As `/test/` does in `~/test-app`, where it would match the absolute spelling of every file.
    fn finds_the_root(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let is_inside = self.relative[0].is_some();
        is_inside && !pattern.source.starts_with('^') && pattern.is_match(&format!("{}/", self.root), host)
    }

    pub fn fire(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let (absolute, relative) = if pattern.source.starts_with("^(?!") {
            // "Anything but src/" would match the other kind of spelling of every path.
            let is_absolute = PathStyle::HOST.is_absolute(self.path.cleaned);
            (is_absolute, !is_absolute)
        } else {
            (pattern.source.contains('/') || !self.finds_the_root(pattern, host), true)
        };
        self.texts(absolute, relative).any(|text| pattern.is_match(text, host))
    }

    pub fn excuse(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let mut texts = self.texts(!self.finds_the_root(pattern, host), true);
        texts.any(|text| !text.contains("../") && pattern.is_match(text, host))
    }
}
