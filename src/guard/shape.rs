//! Holds users' own objects to the shapes in `steering_policy::shape`, reading no more of them than a check asks for.

use super::host::regexp;
use super::json;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::cell::RefCell;
use steering_policy::Pattern;
use steering_policy::shape::{self, Given, Kind, Severity};

/// Internal.
#[napi(object, object_from_js = false)]
pub struct Fault {
    /// The path to the value, such as `when.cwd[1]`.
    pub field: String,
    /// Reads on from the field's name.
    pub text: String,
    #[napi(ts_type = "'malformed' | 'unusable' | 'suspect' | 'idle' | 'dormant'")]
    pub severity: &'static str,
}

/// Internal: what is wrong with one part of a config. Throws what a getter or a proxy in it throws.
#[napi(catch_unwind)]
pub fn check_shape(
    env: &Env,
    #[napi(ts_arg_type = "'config' | 'plugin' | 'observer' | 'exemption' | 'rule'")] part: Unknown,
    value: Unknown,
    #[napi(ts_arg_type = "object")] surroundings: Unknown,
) -> Result<Vec<Fault>> {
    let failure = RefCell::new(None);
    let given = JsGiven { value: Some(value), failure: &failure };
    let syntax = |pattern: &Pattern| syntax_error(env, pattern);
    let faults = shape::check(json::read(part)?, &given, &json::read(surroundings)?, &syntax);
    let convert = |shape::Fault { field, text, severity }| {
        let severity = match severity {
            Severity::Malformed => "malformed",
            Severity::Unusable => "unusable",
            Severity::Suspect => "suspect",
            Severity::Idle => "idle",
            Severity::Dormant => "dormant",
        };
        Fault { field, text, severity }
    };
    match failure.into_inner() {
        Some(thrown) => Err(thrown),
        None => Ok(faults.into_iter().map(convert).collect()),
    }
}

/// Internal: whether the engine decides this `when` key itself, even if a plugin registers one of that name.
#[napi(catch_unwind)]
pub fn is_built_in_key(
    key: String,
    #[napi(ts_arg_type = "'command' | 'pattern' | 'other'")] judged: Unknown,
) -> Result<bool> {
    Ok(shape::is_built_in_key(&key, json::read(judged)?))
}

/// Internal: the fields by which a rule says what it matches.
#[napi(catch_unwind)]
pub fn matcher_fields() -> Vec<&'static str> {
    shape::matcher_fields()
}

/// Internal: the known name that `name` is probably a slip for.
#[napi(catch_unwind)]
pub fn nearest_name(name: String, #[napi(ts_arg_type = "readonly string[]")] known: Vec<String>) -> Option<String> {
    shape::nearest(&name, known.iter().map(String::as_str)).map(str::to_owned)
}

/// Internal: whether the name can stand in the tag that the agent reads.
#[napi(catch_unwind)]
pub fn is_safe_name(name: String) -> bool {
    shape::is_safe_name(&name)
}

pub(super) fn syntax_error(env: &Env, pattern: &Pattern) -> Option<String> {
    regexp(env, pattern).err().map(|error| error.reason.trim_start_matches("SyntaxError: ").to_owned())
}

struct JsGiven<'v> {
    /// `None` after a failure.
    value: Option<Unknown<'v>>,
    /// The first thing that JavaScript threw. Nothing more is read after it.
    failure: &'v RefCell<Option<Error>>,
}

impl<'v> JsGiven<'v> {
    fn read<T>(&self, read: impl FnOnce(Unknown<'v>) -> Result<T>) -> Option<T> {
        let value = self.value.filter(|_| self.failure.borrow().is_none())?;
        read(value).map_err(|error| self.failure.replace(Some(error))).ok()
    }

    fn inner(&self, get: impl FnOnce(Object<'v>) -> Result<Unknown<'v>>) -> Box<dyn Given + '_> {
        let value = self.read(|value| match value.get_type()? {
            ValueType::Object => get(Object::from_unknown(value)?).map(Some),
            _ => Ok(None),
        });
        Box::new(JsGiven { value: value.flatten(), failure: self.failure })
    }
}

fn kind_of(value: Unknown) -> Result<Kind> {
    Ok(match value.get_type()? {
        ValueType::Undefined => Kind::Absent,
        ValueType::Null => Kind::Other("null".to_owned()),
        ValueType::Boolean => Kind::Boolean(bool::from_unknown(value)?),
        ValueType::Number => Kind::Number(f64::from_unknown(value)?),
        ValueType::String => Kind::Text(String::from_unknown(value)?),
        ValueType::Function => Kind::Function,
        ValueType::Object if value.is_array()? => Kind::List(Object::from_unknown(value)?.get_array_length()? as usize),
        ValueType::Object if json::is_regexp(&Object::from_unknown(value)?)? => Kind::RegExp(None),
        ValueType::Object => Kind::Object,
        other => Kind::Other(format!("a {other}").to_lowercase()),
    })
}

impl Given for JsGiven<'_> {
    fn kind(&self) -> Kind {
        self.read(kind_of).unwrap_or(Kind::Absent)
    }

    fn keys(&self) -> Vec<String> {
        self.read(|value| Object::keys(&Object::from_unknown(value)?)).unwrap_or_default()
    }

    fn member(&self, key: &str) -> Box<dyn Given + '_> {
        self.inner(|object| object.get_property_unchecked(Env::from_raw(object.value().env).create_string(key)?))
    }

    fn item(&self, index: usize) -> Box<dyn Given + '_> {
        self.inner(|list| list.get_element(index as u32))
    }

    fn to_json(&self) -> std::result::Result<serde_json::Value, String> {
        self.value.map_or(Ok(serde_json::Value::Null), json::read).map_err(|error| error.reason.clone())
    }
}
