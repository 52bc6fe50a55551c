//! The regular expressions of `find` and `grep`, in the syntax of the regex crate.

use regex::bytes::{Regex, RegexBuilder};

/// Of the compiled pattern. One that is larger is left undecided.
const MAX_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug)]
pub enum Dialect {
    Emacs,
    Basic,
    Extended,
}

impl Dialect {
    /// By the value of `-regextype`.
    pub(crate) fn of_find(name: &str) -> Self {
        match name {
            "emacs" | "findutils-default" => Self::Emacs,
            "posix-basic" | "sed" | "grep" | "ed" => Self::Basic,
            _ => Self::Extended,
        }
    }

    /// The operators that need a backslash, and without one are plain characters.
    fn escaped_operators(self) -> &'static str {
        match self {
            Self::Emacs => "()|{}",
            Self::Basic => "()|{}+?",
            Self::Extended => "",
        }
    }

    pub fn translate(self, pattern: &str) -> Option<String> {
        let (mut chars, mut out, mut in_class) = (pattern.chars(), String::new(), false);
        while let Some(char) = chars.next() {
            match (char, in_class) {
                ('[', true) if chars.as_str().starts_with(':') => {
                    let (name, rest) = chars.as_str().split_once(']')?;
                    out.extend(["[", name, "]"]);
                    chars = rest.chars();
                }
                // POSIX takes a backslash in a class for itself, and ripgrep for an escape.
                ('\\', true) if matches!(self, Self::Extended) => return None,
                ('[' | '\\', true) => out.extend(['\\', char]),
                ('[' | ']', _) => {
                    in_class = char == '[';
                    out.push(char);
                }
                ('\\', false) => match chars.next()? {
                    operator if self.escaped_operators().contains(operator) => out.push(operator),
                    other => out.extend(['\\', other]),
                },
                (_, false) if self.escaped_operators().contains(char) => out.extend(['\\', char]),
                _ => out.push(char),
            }
        }
        Some(out)
    }

    /// `None` for what has no plain counterpart, such as a back-reference.
    pub fn compile(translated: &str, ignores_case: bool) -> Option<Regex> {
        RegexBuilder::new(translated).unicode(false).case_insensitive(ignores_case).size_limit(MAX_BYTES).build().ok()
    }
}
