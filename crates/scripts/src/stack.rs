//! Room for parsers that recurse without a bound.

const STACK_PER_TOKEN: usize = 4 << 10;
const STACK_BASE: usize = 2 << 20;

/// Runs `work` on a thread whose stack is sized for the deepest nesting that `text` could hold. The caller bounds the
/// length of `text`, and `work` drops its tree.
pub(crate) fn on_sized_stack<T: Send>(text: &str, work: impl FnOnce() -> Option<T> + Send) -> Option<T> {
    let thread = std::thread::Builder::new().stack_size(STACK_BASE + count_tokens(text) * STACK_PER_TOKEN);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).ok()?.join().ok()?)
}

/// At least as many as there are, wherever strings and comments may start and end.
fn count_tokens(text: &str) -> usize {
    text.split(|char: char| !char.is_ascii_alphanumeric() && char != '_').filter(|word| !word.is_empty()).count()
        + text.bytes().filter(|byte| byte.is_ascii_punctuation() && *byte != b'_').count()
}
