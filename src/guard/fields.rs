//! A tool's input object to the text fields that rules and observers look at.

use napi::bindgen_prelude::*;
use steering_policy::Fields;

fn member<'e>(value: Unknown<'e>, key: &str) -> Result<Option<Unknown<'e>>> {
    if value.get_type()? != ValueType::Object {
        return Ok(None);
    }
    let member: Unknown = Object::from_unknown(value)?.get_named_property_unchecked(key)?;
    Ok((!matches!(member.get_type()?, ValueType::Undefined | ValueType::Null)).then_some(member))
}

fn string(value: Option<Unknown>) -> Result<Option<String>> {
    match value {
        Some(value) if value.get_type()? == ValueType::String => String::from_unknown(value).map(Some),
        _ => Ok(None),
    }
}

/// For observers: the named members that are strings.
pub fn strings<'n>(input: Unknown, names: impl Iterator<Item = &'n str>) -> Result<Fields> {
    let read = |name: &str| Ok(string(member(input, name)?)?.map(|text| (name.to_owned(), text)));
    names.map(read).filter_map(Result::transpose).collect()
}

/// For rules: a name is a dotted path, the empty one is the whole input, and what is no string becomes JSON.
pub fn texts<'n>(env: &Env, input: Unknown, names: impl Iterator<Item = &'n str>) -> Result<Fields> {
    let mut fields = Fields::new();
    for name in names {
        let text = at_path(input, name)?.map(|value| text(env, value)).transpose()?.flatten();
        fields.extend(text.map(|text| (name.to_owned(), text)));
    }
    Ok(fields)
}

fn at_path<'e>(input: Unknown<'e>, path: &str) -> Result<Option<Unknown<'e>>> {
    if let Some(value) = member(input, path)? {
        return Ok(Some(value));
    }
    path.split_terminator('.').try_fold(Some(input), |value, key| value.map_or(Ok(None), |value| member(value, key)))
}

fn text(env: &Env, value: Unknown) -> Result<Option<String>> {
    if let Some(text) = string(Some(value))? {
        return Ok(Some(text));
    }
    let json: Object = env.get_global()?.get_named_property_unchecked("JSON")?;
    json.get_named_property_unchecked::<Function<Unknown, Option<String>>>("stringify")?.call(value)
}
