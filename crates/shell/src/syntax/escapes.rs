//! Quoting text for a shell, and backslash escapes as `$'…'`, `echo -e` and `printf` decode them.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Escapes {
    AnsiC,
    /// `echo -e` and `%b`: octal starts with a zero, and `\c` ends the output.
    Echo,
    Format,
}

/// A noncharacter, which no real text holds.
pub const PRINTED_NUL: &str = "\u{fdd0}";
const LETTERS: &[u8] = b"abeEfnrtv\\";
const MEANINGS: &[u8] = b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\";

pub(crate) fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "'\\''"))
}

/// An escaped NUL ends a `$'…'` string. In output it becomes [`PRINTED_NUL`], since a real one would read as a hole.
pub(crate) fn unescape(text: &str, style: Escapes) -> String {
    let (mut rest, mut out) = (text.as_bytes(), Vec::with_capacity(text.len()));
    while let [byte, after @ ..] = rest {
        rest = after;
        let (b'\\', [letter, after @ ..]) = (byte, rest) else {
            out.push(*byte);
            continue;
        };
        let (code, length) = match (letter, style) {
            (b'c', Escapes::Echo) => break,
            (b'c', Escapes::AnsiC) if !after.is_empty() => (Some(u32::from(after[0] & 0x1f)), 2),
            (b'\'' | b'"' | b'?', Escapes::AnsiC | Escapes::Format) => (Some(u32::from(*letter)), 1),
            (b'0', Escapes::Echo) => number(rest, 0, 8, 4),
            (b'0'..=b'7', Escapes::AnsiC | Escapes::Format) => number(rest, 0, 8, 3),
            (b'x', _) => number(rest, 1, 16, 2),
            (b'u', _) => number(rest, 1, 16, 4),
            (b'U', _) => number(rest, 1, 16, 8),
            _ => (LETTERS.iter().position(|known| known == letter).map(|at| u32::from(MEANINGS[at])), 1),
        };
        let Some(code) = code else {
            out.push(b'\\');
            continue;
        };
        rest = &rest[length..];
        if matches!(letter, b'u' | b'U') && code > 0x7f {
            let char = char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER);
            out.extend(char.encode_utf8(&mut [0; 4]).bytes());
        } else if code as u8 != 0 {
            out.push(code as u8);
        } else if style == Escapes::AnsiC {
            break;
        } else {
            out.extend(PRINTED_NUL.bytes());
        }
    }
    String::from_utf8_lossy(&out).into_owned()
}

/// The number that starts `skip` bytes in, and the bytes used in all.
fn number(bytes: &[u8], skip: usize, radix: u32, most: usize) -> (Option<u32>, usize) {
    let digits = bytes[skip..].iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
    let (code, count) = digits.fold((0, 0), |(code, count), digit| (code * radix + digit, count + 1));
    ((count > 0).then_some(code), skip + count)
}
