//! `{a,b}` in a glob, which git's matcher does not know.

const MAX_ALTERNATIVES: usize = 1000;

/// One glob for each choice among the braces. The error says what is wrong with `glob`.
pub(super) fn expand(glob: &str) -> Result<Vec<String>, String> {
    let mut done = Vec::new();
    let mut waiting = vec![glob.to_owned()];
    while let Some(glob) = waiting.pop() {
        let marks = first_group(&glob)?;
        let [open, .., close] = marks[..] else {
            done.push(with_lone_brackets_escaped(&glob));
            continue;
        };
        for pair in marks.windows(2) {
            waiting.push([&glob[..open], &glob[pair[0] + 1..pair[1]], &glob[close + 1..]].concat());
        }
        if done.len() + waiting.len() > MAX_ALTERNATIVES {
            return Err(format!("its braces give more than {MAX_ALTERNATIVES} globs"));
        }
    }
    Ok(done)
}

/// Where the first `{`, its own commas and its `}` are. Empty if there is no brace.
fn first_group(glob: &str) -> Result<Vec<usize>, String> {
    let mut marks = Vec::new();
    let mut depth = 0;
    let mut at = 0;
    while let Some(&byte) = glob.as_bytes().get(at) {
        match (byte, depth) {
            (b'\\', _) if at + 1 == glob.len() => return Err("it ends in a backslash".to_owned()),
            (b'\\', _) => at += 1,
            (b'[', _) => at = end_of_class(glob, at).unwrap_or(at),
            (b'{', 0) => {
                marks.push(at);
                depth = 1;
            }
            (b'{', _) => depth += 1,
            (b',', 1) => marks.push(at),
            (b'}', 0) => return Err("a `}` has no `{`".to_owned()),
            (b'}', 1) => {
                marks.push(at);
                return Ok(marks);
            }
            (b'}', _) => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    if depth > 0 { Err("a `{` has no `}`".to_owned()) } else { Ok(marks) }
}

/// Git's matcher gives up at a `[` with no `]`, where a user means the character.
fn with_lone_brackets_escaped(glob: &str) -> String {
    let (closed, rest) = glob.split_at(glob.rfind(']').unwrap_or(0));
    closed.to_owned() + &rest.replace("\\[", "[").replace('[', "\\[")
}

/// A `]` that comes first in a class is one of its members.
fn end_of_class(glob: &str, open: usize) -> Option<usize> {
    let bytes = glob.as_bytes();
    let first = if matches!(bytes.get(open + 1), Some(b'!' | b'^')) { open + 2 } else { open + 1 };
    (first + 1..bytes.len()).find(|&at| bytes[at] == b']')
}
