//! At `(` and `<` oxc may try one reading and go back for another, so its time and memory grow with their nesting.

/// Of `(` and `<`.
const MAX_OPEN: usize = 128;
/// In bytes: the text's length, times how often a part of it may be read.
const MAX_REREAD: usize = 32 << 20;

/// An opener, and what is open up to it.
#[derive(Clone, Copy)]
struct Open {
    byte: u8,
    count: usize,
    /// How many `<` stand open since the last bracket.
    angles: usize,
    readings: usize,
}

const OUTSIDE: Open = Open { byte: 0, count: 0, angles: 0, readings: 1 };

pub(super) fn nests_too_deeply(text: &str) -> bool {
    let (mut open, mut quote) = (Vec::<Open>::new(), None);
    text.bytes().any(|byte| {
        let last = open.last().copied().unwrap_or(OUTSIDE);
        let mut close = |wanted| open.truncate(open.iter().rposition(|opener| opener.byte == wanted).unwrap_or(0));
        match (quote, byte) {
            (Some(_), b'\n') => quote = None,
            (Some(opener), _) => quote = quote.filter(|_| opener != byte),
            (None, b'"' | b'\'') => quote = Some(byte),
            (None, b'<') => open.push(Open { byte, count: last.count + 1, angles: last.angles + 1, ..last }),
            // A bracket can hold an expression inside a type, which each `<` before it has read up to three times more.
            (None, b'(' | b'[' | b'{') => {
                let (count, readings) = (last.count + usize::from(byte == b'('), last.readings * (1 + 3 * last.angles));
                open.push(Open { byte, count, angles: 0, readings });
            }
            (None, b'>' | b';') if last.byte == b'<' => _ = open.pop(),
            (None, b')') => close(b'('),
            (None, b']') => close(b'['),
            (None, b'}') => close(b'{'),
            _ => {}
        }
        last.count > MAX_OPEN || last.readings > MAX_REREAD / text.len()
    })
}
