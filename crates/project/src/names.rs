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
    if cfg!(windows) { from_windows(&text) } else { text }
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
    #[cfg(windows)]
    if let Some(verbatim) = verbatim(text) {
        return Cow::Owned(verbatim.into());
    }
    Cow::Borrowed(Path::new(text))
}

fn from_windows(path: &str) -> String {
    path.replacen(r"\\?\UNC\", r"\\", 1).trim_start_matches(r"\\?\").replace('\\', "/")
}

/// Windows takes `nul` or `con.txt` for a device, and drops a final dot or space. Git Bash makes such files all the
/// same, as for `2>nul`, and only the verbatim form of a path reaches them. `None` for a path that needs no such form.
#[cfg(any(windows, test))]
fn verbatim(path: &str) -> Option<String> {
    const DEVICES: [&str; 6] = ["con", "conin$", "conout$", "prn", "aux", "nul"];
    let is_device = |stem: &str| {
        let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
        DEVICES.contains(&stem) || port.is_some_and(|number| matches!(number.as_bytes(), [b'0'..=b'9']))
    };
    let is_reserved = |name: &str| {
        name.ends_with(['.', ' ']) || is_device(&name.split('.').next().unwrap_or(name).trim_end().to_ascii_lowercase())
    };
    if !path.split('/').any(is_reserved) || path.split('/').any(|name| matches!(name, "." | "..")) {
        return None;
    }
    let rooted = match path.as_bytes() {
        [b'/', b'/', ..] => format!("UNC{}", &path[1..]),
        [_, b':', b'/', ..] => path.to_owned(),
        _ => return None,
    };
    Some(format!(r"\\?\{}", rooted.replace('/', r"\")))
}

/// For a message.
pub fn shown(text: &str) -> String {
    text.replace(|char| byte_of(char).is_some(), "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_windows_reserves_makes_a_path_verbatim() {
        for (text, path) in [
            ("C:/app/nul", r"\\?\C:\app\nul"),
            ("C:/app/AUX.tar.gz/a", r"\\?\C:\app\AUX.tar.gz\a"),
            ("C:/app/com1 .txt", r"\\?\C:\app\com1 .txt"),
            ("//nas/home/notes.", r"\\?\UNC\nas\home\notes."),
        ] {
            assert_eq!(verbatim(text).as_deref(), Some(path));
            assert_eq!(from_windows(path), text);
        }
        for text in ["C:/app/null", "C:/app/com10", "C:/app/a.con", "C:/app/../nul", "app/nul"] {
            assert_eq!(verbatim(text), None, "{text}");
        }
    }
}
