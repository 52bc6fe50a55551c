//! File names as text. A byte that is not UTF-8 becomes a private character of its own, so the name can be used again.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

/// Byte `b` is the character `FIRST_STAND_IN + b`, at the very end of Unicode's private use area.
const FIRST_STAND_IN: u32 = 0x10_ff00;

fn byte_of(char: char) -> Option<u8> {
    u8::try_from(u32::from(char).checked_sub(FIRST_STAND_IN)?).ok()
}

pub fn text_of_bytes(bytes: &[u8]) -> String {
    let stand_in = |byte: &u8| char::from_u32(FIRST_STAND_IN + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    text
}

pub fn text_of(name: impl AsRef<OsStr>) -> String {
    let text = text_of_bytes(name.as_ref().as_encoded_bytes());
    if cfg!(windows) { text.trim_start_matches(r"\\?\").replace('\\', "/") } else { text }
}

pub fn path_of(text: &str) -> Cow<'_, Path> {
    #[cfg(unix)]
    if !text.is_ascii() && text.chars().any(|char| byte_of(char).is_some()) {
        use std::os::unix::ffi::OsStringExt;
        let mut bytes = Vec::new();
        for char in text.chars() {
            match byte_of(char) {
                Some(byte) => bytes.push(byte),
                None => bytes.extend(char.to_string().bytes()),
            }
        }
        return Cow::Owned(std::ffi::OsString::from_vec(bytes).into());
    }
    Cow::Borrowed(Path::new(text))
}

/// For a message.
pub fn shown(text: &str) -> String {
    text.replace(|char| byte_of(char).is_some(), "\u{fffd}")
}
