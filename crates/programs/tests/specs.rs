//! Every built-in spec is well formed, and a command line is read as its spec says.

use serde_json::json;
use steering_programs::{Arguments, Programs, built_in_descriptors};

#[test]
fn every_built_in_spec_parses() {
    let faults: Vec<_> =
        built_in_descriptors().filter_map(|(names, spec)| Some(format!("{names}: {}", spec.err()?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Whether `line` has the subcommand, and then the flag, under a spec for its program.
fn has(spec: &serde_json::Value, line: &str, subcommand: &str, flag: Option<&str>) -> bool {
    let programs = Programs::new(&serde_json::from_value(json!({ "tool": spec })).unwrap());
    let words: Vec<_> = line.split(' ').collect();
    let arguments = Arguments::new(programs.get(words[0]), &words[1..]);
    let path: Vec<_> = subcommand.split(' ').map(str::to_owned).collect();
    arguments.with_subcommand(&path).is_some_and(|reading| flag.is_none_or(|flag| reading.has_flag(flag)))
}

#[test]
fn an_unlisted_option_is_read_with_and_without_a_value() {
    let spec = json!({ "options": "-q --as=" });
    for line in ["tool -v wipe", "tool --profile prod wipe", "TOOL.EXE -a 1 -b 2 -c 3 -d 4 -e 5 -f 6 wipe"] {
        assert!(has(&spec, line, "wipe", None), "{line}");
    }
    for line in ["tool -q get wipe", "tool --as wipe get", "tool --profile=prod get wipe", "tool get -v x wipe"] {
        assert!(!has(&spec, line, "wipe", None), "{line}");
    }
    assert!(!has(&json!({ "exhaustive": true }), "tool --profile prod wipe", "wipe", None));
}

#[test]
fn flags_are_found_under_every_spelling() {
    let spec = json!({
        "abbreviations": true,
        "shortSubcommands": true,
        "leadingPlus": true,
        "subcommands": { "branch|br": { "options": "-d|--delete --hard --help", "implies": { "-D": "--delete" } } },
    });
    for (line, flag) in
        [("tool br -D", "-d"), ("tool +x bra --del", "-d"), ("tool br --h", "--hard"), ("tool br -- x", "--")]
    {
        assert!(has(&spec, line, "branch", Some(flag)), "{line}");
    }
    for (line, flag) in [
        ("tool br -d --no-delete", "-d"),
        ("tool br -- -d", "-d"),
        ("tool br x", "--"),
        ("tool br --delete=false", "--delete"),
    ] {
        assert!(!has(&spec, line, "branch", Some(flag)), "{line}");
    }
}

#[test]
fn subcommands_that_share_a_spec_are_told_apart() {
    let spec = json!({ "subcommands": { "rm|remove prune": { "options": "-f|--force" } } });
    assert!(has(&spec, "tool remove", "rm", None) && has(&spec, "tool prune -f", "prune", Some("--force")));
    assert!(!has(&spec, "tool prune", "rm", None) && !has(&spec, "tool rm", "prune", None));
}

#[test]
fn a_malformed_spec_names_its_fault() {
    for (spec, cause) in [
        (json!({ "option": "-x" }), "unknown field `option`"),
        (json!({ "options": "x" }), "is not spellings"),
        (json!({ "effects": [{ "does": "read", "on": "operand" }] }), "is no selector"),
        (json!({ "effects": [{ "does": "read", "when": "force" }] }), "is no condition"),
    ] {
        let error = serde_json::from_value::<steering_programs::Descriptor>(spec).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
