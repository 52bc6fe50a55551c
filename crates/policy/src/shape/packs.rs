//! A config's `packs`, whose names come from the packs themselves.

use super::check::{Place, Shape, optional};
use super::given::quoted;
use super::table::{ACTION, is_list};
use super::{Fault, Kind, Severity, nearest};
use crate::packs::PACKS;

pub(super) fn check(place: Place) -> Vec<Fault> {
    match place.value.kind() {
        Kind::Text(text) if text == "all" || text == "none" => Vec::new(),
        Kind::List(_) => place.check(&Shape::List(&Shape::Custom(listed_pack))),
        Kind::Object => place.value.keys().iter().flat_map(|key| place.at(key, |place| choice(key, place))).collect(),
        _ => place.check(&Shape::Such(r#""all", "none", a list of packs or an object"#, |_| false)),
    }
}

fn one_of(name: &str, what: &str, known: &[&str], place: Place) -> Vec<Fault> {
    if known.contains(&name) {
        return Vec::new();
    }
    let hint = match nearest(name, known.iter().copied()) {
        Some(near) => format!("did you mean \"{near}\"?"),
        None => format!("there are {}", known.join(", ")),
    };
    place.fault(Severity::Unusable, format!("names no {what} {} ({hint})", quoted(name)))
}

fn pack_names() -> Vec<&'static str> {
    PACKS.iter().map(|pack| pack.name).collect()
}

fn listed_pack(place: Place) -> Vec<Fault> {
    let Kind::Text(name) = place.value.kind() else { return place.check(&Shape::Text) };
    one_of(&name, "pack", &pack_names(), place)
}

fn choice(key: &str, place: Place) -> Vec<Fault> {
    let faults = one_of(key, "pack", &[pack_names(), vec!["all"]].concat(), place);
    if !faults.is_empty() {
        return faults;
    }
    match place.value.kind() {
        Kind::Absent | Kind::Boolean(_) => Vec::new(),
        Kind::Text(_) => place.check(&ACTION),
        Kind::Object => options(key, place),
        _ => place.check(&Shape::Such("true, false, an action or an object", |_| false)),
    }
}

fn options(key: &str, place: Place) -> Vec<Fault> {
    const LOCKED: Shape = Shape::Either(is_list, &Shape::List(&Shape::Text), &Shape::Boolean);
    let mut fields = vec![optional("action", ACTION), optional("locked", LOCKED)];
    let packs: Vec<_> = PACKS.iter().filter(|pack| key == "all" || pack.name == key).collect();
    if packs.iter().any(|pack| pack.masks) {
        fields.push(optional("mask", Shape::Boolean));
    }
    let mut faults = place.fields(&fields);
    // An ignored option could be a lock that the user relies on.
    for fault in &mut faults {
        fault.severity = Severity::Unusable;
    }
    let rules: Vec<_> = packs.iter().flat_map(|pack| pack.rules).map(|rule| rule.name).collect();
    if let Kind::List(_) = place.value.member("locked").kind() {
        for name in place.value.texts("locked") {
            faults.extend(place.at("locked", |locked| one_of(&name, "rule", &rules, locked)));
        }
    }
    faults
}
