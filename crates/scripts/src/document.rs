//! A file of settings as one kind of tree, whether it is written in JSON, YAML or TOML.

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

const MAX_YAML_DEPTH: usize = 48;
/// In bytes, of all that anchors and aliases copy.
const MAX_COPIED: usize = 4 << 20;

/// `None` if the text is not valid in the format that the name says, or is past a limit.
pub(crate) fn parse(name: &str, text: &str) -> Option<Value> {
    match name.rsplit('.').next() {
        Some("json" | "jsonc") => {
            let mut text = text.to_owned();
            json_strip_comments::strip(&mut text).ok()?;
            serde_json::from_str(&text).ok()
        }
        Some("yml" | "yaml") => {
            Yaml { parser: Parser::new_from_str(text), anchors: FxHashMap::default(), room: MAX_COPIED }.node(0)?
        }
        _ => toml::from_str(text).ok(),
    }
}

pub(crate) fn below<'v>(document: &'v Value, keys: &[&str]) -> &'v Value {
    keys.iter().fold(document, |outer, key| &outer[key])
}

/// A list's items, or the one value that is written in its place.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The library's own tree has no bound on its depth, or on what aliases expand to.
struct Yaml<'y> {
    parser: Parser<std::str::Chars<'y>>,
    anchors: FxHashMap<usize, Value>,
    room: usize,
}

/// About the bytes that a value takes. `None` if it would be too deep at `depth`.
fn size(value: &Value, depth: usize) -> Option<usize> {
    let inside: Option<usize> = match value {
        _ if depth > MAX_YAML_DEPTH => None,
        Value::Array(items) => items.iter().map(|item| size(item, depth + 1)).sum(),
        Value::Object(entries) => entries.iter().map(|(key, item)| Some(key.len() + size(item, depth + 1)?)).sum(),
        _ => Some(value.as_str().map_or(0, str::len)),
    };
    Some(inside? + size_of::<Value>())
}

impl Yaml<'_> {
    /// The next node, or `Some(None)` at the end of a list or a map.
    fn node(&mut self, depth: usize) -> Option<Option<Value>> {
        let (value, anchor) = match self.parser.next_token().ok().filter(|_| depth <= MAX_YAML_DEPTH)?.0 {
            Event::StreamStart | Event::DocumentStart => return self.node(depth),
            Event::SequenceEnd | Event::MappingEnd => return Some(None),
            Event::Scalar(text, _, anchor, _) => (Value::String(text), anchor),
            Event::SequenceStart(anchor, _) => (self.list(depth)?, anchor),
            Event::MappingStart(anchor, _) => (self.map(depth)?, anchor),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor)?;
                self.room = self.room.checked_sub(size(value, depth)?)?;
                (value.clone(), 0)
            }
            _ => (Value::Null, 0),
        };
        if anchor > 0 {
            self.room = self.room.checked_sub(size(&value, depth)?)?;
            self.anchors.insert(anchor, value.clone());
        }
        Some(Some(value))
    }

    fn list(&mut self, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        while let Some(item) = self.node(depth + 1)? {
            items.push(item);
        }
        Some(Value::Array(items))
    }

    fn map(&mut self, depth: usize) -> Option<Value> {
        let mut entries = Map::new();
        while let Some(key) = self.node(depth + 1)? {
            let value = self.node(depth + 1)??;
            if key != "<<" {
                entries.insert(key.as_str().unwrap_or_default().to_owned(), value);
                continue;
            }
            for (key, merged) in items(&value).iter().filter_map(Value::as_object).flatten() {
                entries.entry(key).or_insert_with(|| merged.clone());
            }
        }
        Some(Value::Object(entries))
    }
}
