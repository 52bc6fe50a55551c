//! The pattern of `find -regex`, in the syntax of the regex crate.

use regex::bytes::{Regex, RegexBuilder};

/// Of the compiled pattern. One that is larger is left undecided.
const MAX_BYTES: usize = 64 << 10;

/// The operators that need a backslash in a dialect, and without one are plain characters.
pub(super) fn escaped_operators(dialect: &str) -> &'static str {
    match dialect {
        "emacs" | "findutils-default" => "()|{}",
        "posix-basic" | "sed" | "grep" | "ed" => "()|{}+?",
        _ => "",
    }
}

/// `None` for what has no plain counterpart, such as a back-reference.
pub(super) fn compile(pattern: &str, escaped_operators: &str, ignores_case: bool) -> Option<Regex> {
    let (mut chars, mut out, mut in_class) = (pattern.chars(), String::new(), false);
    while let Some(char) = chars.next() {
        match (char, in_class) {
            ('[', true) if chars.as_str().starts_with(':') => {
                let (name, rest) = chars.as_str().split_once(']')?;
                out.extend(["[", name, "]"]);
                chars = rest.chars();
            }
            ('[' | '\\', true) => out.extend(['\\', char]),
            ('[' | ']', _) => {
                in_class = char == '[';
                out.push(char);
            }
            ('\\', false) => match chars.next()? {
                operator if escaped_operators.contains(operator) => out.push(operator),
                other => out.extend(['\\', other]),
            },
            (_, false) if escaped_operators.contains(char) => out.extend(['\\', char]),
            _ => out.push(char),
        }
    }
    RegexBuilder::new(&format!("^(?s:{out})$"))
        .unicode(false)
        .case_insensitive(ignores_case)
        .size_limit(MAX_BYTES)
        .build()
        .ok()
}
