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

/// Which spellings are tried beside the written one.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Forms {
    Absolute,
    Relative,
    Both,
}

impl Spellings<'_> {
    fn texts(&self, forms: Forms) -> Vec<&str> {
        let mut texts = vec![self.path.written];
        if forms != Forms::Relative {
            texts.push(&self.path.absolute);
        }
        if forms != Forms::Absolute {
            texts.extend(self.relative.into_iter().flatten());
        }
        texts
    }

    /// As `/test/` does in `~/test-app`, where it would match the absolute spelling of every file.
    fn finds_the_root(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let is_inside = self.relative[0].is_some();
        is_inside && !pattern.source.starts_with('^') && pattern.is_match(&format!("{}/", self.root), host)
    }

    pub fn fire(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let forms = if pattern.source.starts_with("^(?!") {
            // "Anything but src/" would match the other kind of spelling of every path.
            if PathStyle::HOST.is_absolute(self.path.cleaned) { Forms::Absolute } else { Forms::Relative }
        } else if !pattern.source.contains('/') && self.finds_the_root(pattern, host) {
            Forms::Relative
        } else {
            Forms::Both
        };
        self.texts(forms).iter().any(|text| pattern.is_match(text, host))
    }

    pub fn excuse(&self, pattern: &Pattern, host: &dyn Host) -> bool {
        let forms = if self.finds_the_root(pattern, host) { Forms::Relative } else { Forms::Both };
        self.texts(forms).iter().any(|text| !text.contains("../") && pattern.is_match(text, host))
    }
}
