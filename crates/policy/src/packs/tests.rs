//! Holds each built-in rule to its shape. The guard's tests run its examples.

use super::*;
use crate::Pattern;
use crate::shape::{self, Part, Surroundings};

#[test]
fn no_two_rules_have_one_name() {
    for rule in BuiltInRule::all() {
        assert_eq!(BuiltInRule::all().filter(|other| other.name == rule.name).count(), 1, "{}", rule.name);
    }
}

#[test]
fn every_rule_has_the_shape_of_a_user_s() {
    let mut faults = Vec::new();
    for rule in BuiltInRule::all() {
        let mut whole =
            rule.as_written(&Protected { config_folders: vec![".pi".to_owned()], answer_files: Vec::new() }).unwrap();
        assert!(whole["risk"].is_string(), "{} has no risk to tell the user", rule.name);
        // Users' rules have no `stashable`, and their examples set a scene by other fields.
        whole.as_object_mut().unwrap().retain(|key, _| key != "stashable" && key != "examples");
        let syntax =
            |pattern: &Pattern| (!pattern.is_exact()).then(|| "it is malformed, or needs JavaScript".to_owned());
        let found = shape::check(Part::StandaloneRule, &&whole, &Surroundings::default(), &syntax);
        faults.extend(found.iter().map(|fault| format!("{}: {} {}", rule.name, fault.field, fault.text)));
        faults.extend(Rule::new(&whole).err().map(|error| format!("{}: {error}", rule.name)));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
