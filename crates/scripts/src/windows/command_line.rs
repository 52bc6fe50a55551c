//! Which script cmd or PowerShell is told to run. Their switches ignore case, and PowerShell's may be cut short.

use crate::plan::is_known;
use base64::Engine;

#[derive(Debug, PartialEq, Eq)]
pub enum Given<'w> {
    Text(String),
    /// With the script's arguments. `-` is standard input.
    File(&'w str, &'w [&'w str]),
}

/// PowerShell's options that take a value, beside those that give the script.
const VALUED: [&str; 11] = [
    "executionpolicy",
    "ep",
    "workingdirectory",
    "wd",
    "windowstyle",
    "inputformat",
    "outputformat",
    "configurationname",
    "settingsfile",
    "psconsolefile",
    "version",
];

pub fn of_cmd<'w>(words: &'w [&'w str]) -> Option<Given<'w>> {
    // Git Bash users double the slash.
    let runs = |word: &&str| word.starts_with('/') && matches!(word.trim_start_matches('/'), "c" | "C" | "k" | "K");
    let text = match &words[words.iter().position(runs)? + 1..] {
        [only] => (*only).to_owned(),
        // The quotes that the first shell took away are put back on the way to a program.
        several => several
            .iter()
            .map(|word| if word.contains(' ') { format!("\"{word}\" ") } else { format!("{word} ") })
            .collect(),
    };
    Some(Given::Text(text))
}

pub fn of_powershell<'w>(mut words: &'w [&'w str]) -> Option<Given<'w>> {
    while let [first, rest @ ..] = words {
        let Some(name) = first.strip_prefix('-').map(|name| name.trim_start_matches('-').to_ascii_lowercase()) else {
            let is_file = first.to_ascii_lowercase().ends_with(".ps1") && !first.contains(' ');
            return Some(if is_file { Given::File(first, rest) } else { Given::Text(words.join(" ")) });
        };
        words = match (&*name, rest) {
            ("", _) => break,
            (_, ["-"]) if "command".starts_with(&name) => break,
            _ if "command".starts_with(&name) => return Some(Given::Text(rest.join(" "))),
            (_, [path, arguments @ ..]) if "file".starts_with(&name) => return Some(Given::File(path, arguments)),
            (_, [encoded, ..]) if name == "ec" || "encodedcommand".starts_with(&name) => {
                return decode(encoded).map(Given::Text);
            }
            (_, [_, rest @ ..]) if VALUED.iter().any(|option| option.starts_with(&name)) => rest,
            _ => rest,
        };
    }
    Some(Given::File("-", &[]))
}

fn decode(encoded: &str) -> Option<String> {
    let bytes = base64::engine::general_purpose::STANDARD.decode(encoded).ok()?;
    let units: Vec<_> = bytes.chunks_exact(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
    String::from_utf16(&units).ok().filter(|text| is_known(text))
}
