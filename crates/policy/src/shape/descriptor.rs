//! A plugin's description of a program. Its schema is `Descriptor` itself, asked one field at a time so that a fault can
//! name its place, and so that a key which the schema lacks stays the author's own note.

use super::check::{Place, Shape};
use super::given::quoted;
use super::{Fault, Severity};
use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use steering_programs::{Descriptor, built_in_descriptors, expand_conditions};

/// Learns a struct's fields from what its `Deserialize` asks for.
struct FieldNames<'n>(&'n mut &'static [&'static str]);

impl<'de> Deserializer<'de> for FieldNames<'_> {
    type Error = serde::de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(Error::custom("only the names are wanted"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        *self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct newtype_struct seq
        tuple tuple_struct map enum identifier ignored_any
    }
}

/// `examples` is left out: only the built-in specs' are run.
fn known_fields() -> Vec<&'static str> {
    let mut names: &[&str] = &[];
    let _ = Descriptor::deserialize(FieldNames(&mut names));
    names.iter().copied().filter(|name| *name != "examples").collect()
}

pub(super) fn check(place: Place) -> Vec<Fault> {
    // A copy as plain data has a bounded depth, which the subcommands of the original may not.
    match place.value.to_json() {
        Ok(mut json) => {
            expand_conditions(&mut json);
            check_copy(Place { value: &&json, ..place })
        }
        Err(cause) => place.fault(Severity::Unusable, format!("cannot be read: {cause}")),
    }
}

fn check_copy(place: Place) -> Vec<Fault> {
    if !place.value.is_object() {
        return place.check(&Shape::Object);
    }
    let known = known_fields();
    let mut faults = place.unknown_keys(&known);
    for key in known.into_iter().filter(|key| place.value.has(key)) {
        faults.extend(place.at(key, |field| match key {
            "subcommands" => field.check(&Shape::Table(&Shape::Custom(check_copy))),
            _ => check_field(key, field),
        }));
    }
    faults
}

fn check_field(key: &str, place: Place) -> Vec<Fault> {
    let error = |value: &Value| {
        Descriptor::deserialize(json!({ key: value })).err().map(|error| format!("is not valid: {error}"))
    };
    let fault = |field, text| Fault { field, text, severity: Severity::Unusable };
    let value = place.value.to_json().unwrap_or_default();
    let item_fault = |(index, item): (usize, &Value)| {
        let text = error(&json!([item]))?;
        Some(fault(format!("{}[{index}]", place.field), text))
    };
    let text = match &value {
        Value::Array(items) if error(&json!([])).is_none() => {
            return items.iter().enumerate().filter_map(item_fault).collect();
        }
        Value::String(name) if key == "like" => {
            let is_built_in = built_in_descriptors().any(|(names, _)| names.split('|').any(|one| one == name));
            (!is_built_in).then(|| format!("names no built-in program {}", quoted(name)))
        }
        _ if error(&value).is_none() => None,
        // For the plainest fields, the table's wording is clearer than serde's.
        _ if key == "operands" => return place.check(&Shape::Choice(&["read", "write"])),
        _ if error(&json!(true)).is_none() && error(&json!([])).is_some() => return place.check(&Shape::Boolean),
        Value::Bool(_) | Value::Number(_) | Value::Object(_) if error(&json!([])).is_none() => {
            return place.check(&Shape::List(&Shape::Anything));
        }
        _ => error(&value),
    };
    text.map(|text| fault(place.field.to_owned(), text)).into_iter().collect()
}

/// Reads descriptors that have been checked, without their authors' notes.
pub(crate) fn without_notes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, Descriptor>, D::Error> {
    fn strip(table: &mut Value, known: &[&str]) {
        for descriptor in
            table.as_object_mut().into_iter().flat_map(|table| table.values_mut()).filter_map(Value::as_object_mut)
        {
            descriptor.retain(|key, _| known.contains(&key.as_str()));
            descriptor.get_mut("subcommands").into_iter().for_each(|inner| strip(inner, known));
        }
    }
    let mut table = Value::deserialize(deserializer)?;
    for descriptor in table.as_object_mut().into_iter().flat_map(|table| table.values_mut()) {
        expand_conditions(descriptor);
    }
    strip(&mut table, &known_fields());
    BTreeMap::deserialize(table).map_err(D::Error::custom)
}
