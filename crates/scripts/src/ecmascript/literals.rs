//! The values of strings, names and numbers, from their spelling.

use std::iter::Peekable;
use std::str::Chars;

/// The value of a string that is spelled with its quotes.
pub(crate) fn string(spelled: &str) -> String {
    let mut inside = spelled.chars();
    inside.next();
    inside.next_back();
    unescaped(inside.as_str())
}

/// Text with a malformed escape stays as it is written, which is what a template's tag can still see.
pub(crate) fn unescaped(spelled: &str) -> String {
    if !spelled.contains('\\') {
        return spelled.to_owned();
    }
    match utf16_of(spelled) {
        Some(units) => String::from_utf16_lossy(&units),
        None => spelled.to_owned(),
    }
}

/// In UTF-16, because two escapes may be the halves of one character.
fn utf16_of(spelled: &str) -> Option<Vec<u16>> {
    let mut units = Vec::new();
    let mut rest = spelled.chars().peekable();
    while let Some(next) = rest.next() {
        let is_line_end = |char: &char| matches!(char, '\n' | '\u{2028}' | '\u{2029}');
        let code = match next {
            '\\' if rest.next_if(is_line_end).is_some() => continue,
            '\\' => escape(&mut rest)?,
            plain => u32::from(plain),
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
        }
    }
    Some(units)
}

/// The code point of the escape that follows a backslash.
fn escape(rest: &mut Peekable<Chars>) -> Option<u32> {
    let hexadecimal = |digits: String| u32::from_str_radix(&digits, 16).ok();
    match rest.next()? {
        'b' => Some(0x08),
        't' => Some(0x09),
        'n' => Some(0x0a),
        'v' => Some(0x0b),
        'f' => Some(0x0c),
        'r' => Some(0x0d),
        'x' => hexadecimal(rest.take(2).collect()),
        'u' if rest.next_if_eq(&'{').is_some() => hexadecimal(rest.take_while(|char| *char != '}').collect()),
        'u' => hexadecimal(rest.take(4).collect()),
        first @ '0'..='7' => {
            let mut code = first.to_digit(8)?;
            // An octal escape stands for one byte.
            let more_digits = if first <= '3' { 2 } else { 1 };
            for _ in 0..more_digits {
                let Some(digit) = rest.next_if(|char| char.is_digit(8)) else { break };
                code = code * 8 + digit.to_digit(8)?;
            }
            Some(code)
        }
        other => Some(u32::from(other)),
    }
}

/// `None` for a BigInt.
pub(crate) fn number(spelled: &str) -> Option<f64> {
    let text = spelled.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x', ..] => (16, &text[2..]),
        [b'0', b'o', ..] => (8, &text[2..]),
        [b'0', b'b', ..] => (2, &text[2..]),
        [b'0', ..] if text.chars().all(|char| char.is_digit(8)) => (8, &text[..]),
        _ => return text.parse().ok(),
    };
    let mut value = 0.0;
    for digit in digits.chars() {
        value = value * f64::from(radix) + f64::from(digit.to_digit(radix)?);
    }
    Some(value)
}
