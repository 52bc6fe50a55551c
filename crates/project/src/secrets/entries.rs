//! The keys and values of a secret file. Programs disagree on quotes and comments, so a line may give several readings.

use serde_json::Value;

pub(super) type Entry = (String, String);

pub(super) fn read(file_name: &str, text: &str) -> Vec<Entry> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut entries = Vec::new();
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(&text) {
        read_json("", &json, &mut entries);
        return entries;
    }
    let named = |value: &str| (format!("{file_name}-secret"), value.to_owned());
    match file_name {
        ".netrc" | "_netrc" => {
            let words: Vec<_> = text.split_whitespace().collect();
            entries.extend(words.windows(2).filter(|pair| pair[0] == "password").map(|pair| named(pair[1])));
        }
        ".pgpass" => entries.extend(text.lines().filter_map(|line| line.splitn(5, ':').nth(4)).map(named)),
        ".git-credentials" => entries.extend(text.lines().map(named)),
        _ if is_one_value(file_name) && !text.trim().contains('\n') => entries.push(named(text.trim())),
        _ => read_assignments(&text, &mut entries),
    }
    // A key that an assignment holds is named by that assignment, which therefore comes last.
    private_keys(&text).map(named).chain(entries).collect()
}

fn is_one_value(file_name: &str) -> bool {
    [".key", "token"].iter().any(|ending| file_name.ends_with(ending))
}

/// serde_json bounds the depth.
fn read_json(key: &str, value: &Value, entries: &mut Vec<Entry>) {
    match value {
        Value::String(text) => entries.push((key.to_owned(), text.clone())),
        Value::Array(items) => {
            for item in items {
                read_json(key, item, entries);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                read_json(key, member, entries);
            }
        }
        _ => {}
    }
}

fn private_keys(text: &str) -> impl Iterator<Item = &str> {
    text.split("-----BEGIN ").skip(1).filter_map(|block| {
        let (label, rest) = block.split_once("-----")?;
        if label.contains("PRIVATE KEY") { rest.split("-----END").next() } else { None }
    })
}

/// `KEY=value` and `key: value`, as in dotenv, INI, TOML and YAML files. A line that is commented out counts, since an
/// old key is often kept that way.
fn read_assignments(text: &str, entries: &mut Vec<Entry>) {
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        offset += line.len();
        let Some((key, value)) = split_assignment(line) else { continue };
        let value = value.trim_start_matches([' ', '\t']);
        let readings = readings(value.trim_end(), &text[offset - value.len()..]);
        let whole = Vec::from_iter(readings.into_iter().map(|reading| (key.to_owned(), reading)));
        let parts = shell_assignments(line);
        // Of two entries with one value, the later gives its name: `KEY` in `A=1 KEY=…;`, and `DB` in `DB=…;Password=…`.
        let has_settings = value.split(' ').next().is_some_and(|word| word.contains('='));
        entries.extend(if has_settings { [parts, whole] } else { [whole, parts] }.concat());
    }
}

/// A line as a shell reads it, where there can be several: `export A=1 KEY=…; B=2`.
fn shell_assignments(line: &str) -> Vec<Entry> {
    let mut words = vec![String::new()];
    let mut quote = None;
    for char in line.chars() {
        match (quote, char) {
            (None, '"' | '\'') => quote = Some(char),
            (Some(opener), _) if opener == char => quote = None,
            (None, ' ' | '\t' | '\n' | ';' | '&') => words.push(String::new()),
            _ => words.last_mut().expect("there is always a word").push(char),
        }
    }
    let assignments = words.iter().filter_map(|word| word.split_once('='));
    let is_name = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    assignments.filter(|(key, _)| is_name(key)).map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
}

fn split_assignment(line: &str) -> Option<(&str, &str)> {
    let at = [line.find('='), line.find(": "), line.find(":\t")].into_iter().flatten().min()?;
    // What leads up to the key is `export`, a comment's mark, or the registry in an `.npmrc`.
    let before = line[..at].trim().trim_matches(['"', '\'']);
    let key = before.rsplit([' ', '\t', '#', ';', ':', '/', '"']).next()?;
    Some((key, &line[at + 1..]))
}

/// `onward` is the file from the value's start, since a quoted value may go on over several lines.
fn readings(line: &str, onward: &str) -> Vec<String> {
    if let Some(quote @ ('"' | '\'' | '`')) = line.chars().next()
        && let Some(inner) = quoted(&onward[1..], quote)
    {
        let unescaped = inner.replace("\\n", "\n").replace("\\\"", "\"").replace("\\$", "$").replace("\\\\", "\\");
        return vec![inner.to_owned(), unescaped];
    }
    let value = line.split(" #").next().unwrap_or(line).trim_matches([' ', '\t', '"', '\'']);
    // Node's dotenv starts a comment at any `#`.
    vec![value.to_owned(), value.split('#').next().unwrap_or(value).to_owned()]
}

fn quoted(text: &str, quote: char) -> Option<&str> {
    let mut is_escaped = false;
    let end = text.find(|char| {
        let closes = char == quote && !is_escaped;
        is_escaped = char == '\\' && quote == '"' && !is_escaped;
        closes
    })?;
    Some(&text[..end])
}
