//! A file of settings as one kind of tree, whether it is written in JSON, YAML or TOML.

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

const MAX_YAML_DEPTH: usize = 48;

/// `None` if the text is not valid in the format that the name says.
pub(super) fn parse(name: &str, text: &str) -> Option<Value> {
    match name.rsplit('.').next() {
        Some("json" | "jsonc") => {
            let mut text = text.to_owned();
            json_strip_comments::strip(&mut text).ok()?;
            serde_json::from_str(&text).ok()
        }
        Some("yml" | "yaml") => yaml(&mut Parser::new_from_str(text), 0)?,
        _ => toml::from_str(text).ok(),
    }
}

/// The next node, or `Some(None)` at the end of a list or a map. The library's own tree would recurse without a bound,
/// and expand aliases.
fn yaml(parser: &mut Parser<std::str::Chars>, depth: usize) -> Option<Option<Value>> {
    if depth > MAX_YAML_DEPTH {
        return None;
    }
    Some(Some(match parser.next_token().ok()?.0 {
        Event::StreamStart | Event::DocumentStart => return yaml(parser, depth),
        Event::SequenceEnd | Event::MappingEnd => return Some(None),
        Event::Scalar(text, ..) => Value::String(text),
        Event::SequenceStart(..) => {
            let mut items = Vec::new();
            while let Some(item) = yaml(parser, depth + 1)? {
                items.push(item);
            }
            Value::Array(items)
        }
        Event::MappingStart(..) => {
            let mut entries = Map::new();
            while let Some(key) = yaml(parser, depth + 1)? {
                entries.insert(key.as_str().unwrap_or_default().to_owned(), yaml(parser, depth + 1)??);
            }
            Value::Object(entries)
        }
        _ => Value::Null,
    }))
}
