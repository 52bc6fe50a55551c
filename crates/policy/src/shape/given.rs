//! A value as its author wrote it. It is read on demand, since what no check looks at may be huge or cyclic.

use crate::pattern::Pattern;
use serde::Deserialize;
use serde_json::Value;

pub enum Kind {
    Absent,
    Text(String),
    Boolean(bool),
    Number(f64),
    Function,
    /// With the pattern, if it has yet to be compiled.
    RegExp(Option<Pattern>),
    List(usize),
    Object,
    /// Anything else, as a message shows it.
    Other(String),
}

pub trait Given {
    fn kind(&self) -> Kind;
    /// An object's own keys.
    fn keys(&self) -> Vec<String>;
    fn member(&self, key: &str) -> Box<dyn Given + '_>;
    fn item(&self, index: usize) -> Box<dyn Given + '_>;
    /// The whole value, or why it is not plain data.
    fn to_json(&self) -> Result<Value, String>;
}

impl dyn Given + '_ {
    pub(super) fn has(&self, key: &str) -> bool {
        !matches!(self.member(key).kind(), Kind::Absent)
    }

    pub(super) fn text(&self, key: &str) -> Option<String> {
        self.member(key).kind().into_text()
    }

    /// The texts of a field that holds one or a list.
    pub(super) fn texts(&self, key: &str) -> Vec<String> {
        let field = self.member(key);
        match field.kind() {
            Kind::List(length) => (0..length).filter_map(|index| field.item(index).kind().into_text()).collect(),
            one => Vec::from_iter(one.into_text()),
        }
    }

    pub(super) fn is_object(&self) -> bool {
        matches!(self.kind(), Kind::Object)
    }
}

pub(super) fn quoted(text: &str) -> String {
    Value::from(text).to_string()
}

impl Kind {
    fn into_text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    /// For a message that says what the value should have been.
    pub(super) fn describe(&self) -> String {
        match self {
            Self::Absent => "undefined".to_owned(),
            Self::Text(text) => quoted(text),
            Self::Boolean(value) => value.to_string(),
            Self::Number(value) => value.to_string(),
            Self::Function => "a function".to_owned(),
            Self::RegExp(_) => "a RegExp".to_owned(),
            Self::List(0) => "an empty list".to_owned(),
            Self::List(_) => "a list".to_owned(),
            Self::Object => "an object".to_owned(),
            Self::Other(shown) => shown.clone(),
        }
    }
}

/// In plain data a RegExp is `{ source, flags }`.
impl Given for &Value {
    fn kind(&self) -> Kind {
        match self {
            Value::Null => Kind::Absent,
            Value::Bool(value) => Kind::Boolean(*value),
            Value::Number(number) => Kind::Number(number.as_f64().unwrap_or(f64::NAN)),
            Value::String(text) => Kind::Text(text.clone()),
            Value::Array(items) => Kind::List(items.len()),
            Value::Object(_) if self["source"].is_string() && self["flags"].is_string() => {
                Kind::RegExp(Pattern::deserialize(*self).ok())
            }
            Value::Object(_) => Kind::Object,
        }
    }

    fn keys(&self) -> Vec<String> {
        self.as_object().into_iter().flat_map(|object| object.keys().cloned()).collect()
    }

    fn member(&self, key: &str) -> Box<dyn Given + '_> {
        Box::new(&self[key])
    }

    fn item(&self, index: usize) -> Box<dyn Given + '_> {
        Box::new(&self[index])
    }

    fn to_json(&self) -> Result<Value, String> {
        Ok((*self).clone())
    }
}
