//! JavaScript data to JSON, with each RegExp as `{ source, flags }`.

use napi::bindgen_prelude::*;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// Far deeper than any config, and what stops a cyclic one.
const MAX_DEPTH: usize = 32;

pub fn read<T: DeserializeOwned>(value: Unknown) -> Result<T> {
    serde_json::from_value(convert(value, 0)?).map_err(invalid)
}

pub fn invalid(cause: impl ToString) -> Error {
    Error::new(Status::InvalidArg, cause.to_string())
}

pub fn is_regexp(object: &Object) -> Result<bool> {
    Ok(object.has_named_property("exec")?
        && object.has_named_property("flags")?
        && object.has_named_property("source")?)
}

fn convert(value: Unknown, depth: usize) -> Result<Value> {
    if depth > MAX_DEPTH {
        return Err(invalid("the rules nest too deeply, or refer to themselves"));
    }
    Ok(match value.get_type()? {
        ValueType::Undefined | ValueType::Null => Value::Null,
        ValueType::Boolean => bool::from_unknown(value)?.into(),
        ValueType::String => String::from_unknown(value)?.into(),
        ValueType::Number => match f64::from_unknown(value)? {
            number if number.fract() == 0.0 => (number as i64).into(),
            number => number.into(),
        },
        ValueType::Object if value.is_array()? => Vec::<Unknown>::from_unknown(value)?
            .into_iter()
            .map(|item| convert(item, depth + 1))
            .collect::<Result<_>>()?,
        ValueType::Object => {
            let object = Object::from_unknown(value)?;
            let keys = if is_regexp(&object)? {
                vec!["source".to_owned(), "flags".to_owned()]
            } else {
                Object::keys(&object)?
            };
            let mut map = Map::new();
            for key in keys {
                let member = convert(object.get_named_property_unchecked(&key)?, depth + 1)?;
                if !member.is_null() {
                    map.insert(key, member);
                }
            }
            map.into()
        }
        other => return Err(invalid(format!("rules given to the addon are plain data, but one holds a {other}"))),
    })
}
