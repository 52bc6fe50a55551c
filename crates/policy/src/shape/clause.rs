//! A `when` clause, in a rule and in an exemption.

use super::check::{Field, Place, Shape};
use super::table::{
    ARGUMENT_KEYS, LATER_ARGUMENT_KEYS, LATER_COMMAND_KEYS, LATER_KEYS, MISSING_FIELDS, ON_UNKNOWN, RESERVED_KEYS,
    SCOPES,
};
use super::{Fault, Kind, Part, Severity, nearest};
use serde::Deserialize;

/// What a rule is tried on.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Judged {
    /// A shell command, by the rule's `command`.
    Command,
    /// A shell command, by the rule's `pattern` alone.
    Pattern,
    Other,
}

const NEVER_EXEMPTS: &str = "is not allowed in an exemption, where unknown never exempts";

fn shape_of(keys: &[&[Field]], key: &str) -> Option<Shape> {
    keys.iter().copied().flatten().find(|field| field.name == key).map(|field| field.shape)
}

/// Whether the engine decides this key itself, even if a plugin registers one of that name.
pub fn is_built_in_key(key: &str, judged: Judged) -> bool {
    key == "onUnknown"
        || shape_of(&[RESERVED_KEYS], key).is_some()
        || (judged == Judged::Command && shape_of(&[ARGUMENT_KEYS], key).is_some())
}

pub(super) fn check(place: Place) -> Vec<Fault> {
    check_keys(
        place,
        |modifier| modifier.fault(Severity::Idle, "has no effect here: put it inside a key's value"),
        negation,
    )
}

fn negation(place: Place) -> Vec<Fault> {
    let nested = |inner: Place| inner.fault(Severity::Malformed, "is a nested not: remove both");
    check_keys(place, |modifier| modifier.check(&ON_UNKNOWN), nested)
}

fn check_keys(place: Place, on_unknown: fn(Place) -> Vec<Fault>, not: fn(Place) -> Vec<Fault>) -> Vec<Fault> {
    if !place.value.is_object() {
        return place.check(&Shape::Graded(Severity::Malformed, &Shape::Object));
    }
    let keys: Vec<_> = place.value.keys().into_iter().filter(|key| place.value.has(key)).collect();
    let may_be_empty = place.part == Part::StandaloneRule && place.field == "when";
    if keys.iter().all(|key| key == "onUnknown") && !may_be_empty {
        let text = "contains no predicate leaves: give it a key such as cwd, or remove it";
        return place.fault(Severity::Malformed, text);
    }
    let exempts = place.part == Part::Exemption;
    let refuse = |modifier: Place| modifier.fault(Severity::Malformed, NEVER_EXEMPTS);
    let check_key = |key: &String| {
        place.at(key, |leaf| match key.as_str() {
            "onUnknown" if exempts => refuse(leaf),
            "onUnknown" => on_unknown(leaf),
            "not" => not(leaf),
            _ if exempts && leaf.value.is_object() && leaf.value.has("onUnknown") => leaf.at("onUnknown", refuse),
            _ => check_leaf(key, leaf),
        })
    };
    keys.iter().flat_map(check_key).collect()
}

fn check_leaf(key: &str, place: Place) -> Vec<Fault> {
    let predicates = &place.surroundings.predicates;
    if !is_built_in_key(key, place.judged) {
        if predicates.iter().any(|predicate| predicate == key) {
            return Vec::new();
        }
        if let Some(plugin) = place.surroundings.dormant.get(key) {
            return place.fault(Severity::Dormant, format!("comes from the disabled plugin \"{plugin}\""));
        }
    }
    if let Some(shape) = shape_of(&[RESERVED_KEYS, LATER_KEYS], key) {
        return place.check(&shape);
    }
    match shape_of(&[ARGUMENT_KEYS, LATER_ARGUMENT_KEYS, LATER_COMMAND_KEYS], key) {
        Some(_) if place.judged == Judged::Other => place.fault(Severity::Unusable, "needs a bash rule"),
        Some(shape) => place.check(&shape),
        None => {
            let built_in = [RESERVED_KEYS, ARGUMENT_KEYS, LATER_KEYS, LATER_ARGUMENT_KEYS, LATER_COMMAND_KEYS]
                .into_iter()
                .flatten();
            let known = built_in.map(|field| field.name).chain(["not"]).chain(predicates.iter().map(String::as_str));
            let near = nearest(key, known).map(|near| format!(" (did you mean \"{near}\"?)")).unwrap_or_default();
            place.fault(Severity::Unusable, format!("is not a built-in key, and no plugin registers it{near}"))
        }
    }
}

pub(super) fn missing(place: Place) -> Vec<Fault> {
    let faults = place.check(&Shape::Fields(&[MISSING_FIELDS]));
    if !faults.is_empty() {
        return faults;
    }
    let (Some(scope), Some(excluded)) = (place.value.text("in"), place.value.text("notIn")) else { return faults };
    let width = |scope: &str| SCOPES.iter().position(|known| *known == scope);
    if width(&excluded) < width(&scope) {
        return faults;
    }
    place.at("notIn", |place| place.fault(Severity::Unusable, format!("must be a narrower scope than \"{scope}\"")))
}

/// Data that is no pattern makes the key false. A function, or text that does not compile, cannot be evaluated.
pub(super) fn directory(place: Place) -> Vec<Fault> {
    match place.value.kind() {
        Kind::Text(_) | Kind::Function | Kind::RegExp(_) => place.check(&Shape::Pattern),
        _ => place.check(&Shape::Graded(Severity::Suspect, &Shape::Pattern)),
    }
}
