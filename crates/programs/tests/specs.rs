//! Every built-in spec is well formed, and a command line is read as its spec says.

use serde_json::json;
use std::fs;
use std::path::Path;
use steering_programs::{Arguments, Descriptor, Programs, built_in_descriptors, expand_conditions};

#[test]
fn every_built_in_spec_parses() {
    let faults: Vec<_> =
        built_in_descriptors().filter_map(|(names, spec)| Some(format!("{names}: {}", spec.err()?))).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn long_lines(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().flat_map(|entry| long_lines(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let long = text.lines().enumerate().filter(|(_, line)| line.chars().count() > 120);
    long.map(|(at, _)| format!("{}:{}", path.display(), at + 1)).collect()
}

#[test]
fn no_line_of_data_is_over_120_characters() {
    let long = long_lines(Path::new("data"));
    assert!(long.is_empty(), "{}", long.join("\n"));
}

#[test]
fn a_named_condition_is_written_out_in_subcommands_too() {
    let effect = |when| json!({ "effects": [{ "does": "read", "after": "@", "when": when }] });
    for (written, meant) in [
        (json!("@all"), json!(["-a", "-b"])),
        (json!(["-x", "@all", "@any"]), json!(["-x", "-a", "-b", "-c -d"])),
        (json!("-x @any"), json!("-x -c -d")),
    ] {
        let conditions = json!({ "all": ["-a", "-b"], "any": "-c -d" });
        let mut spec = json!({ "conditions": conditions, "subcommands": { "go": effect(written) } });
        expand_conditions(&mut spec);
        assert_eq!(spec, json!({ "subcommands": { "go": effect(meant) } }));
    }
}

#[test]
fn a_name_that_cannot_be_written_out_is_a_fault() {
    for condition in ["@missing", "-x @all", "!@any", "@circle"] {
        let conditions = json!({ "all": ["-a", "-b"], "any": "-c -d", "circle": "@circle" });
        let mut spec = json!({ "conditions": conditions, "incomplete": condition });
        expand_conditions(&mut spec);
        let error = serde_json::from_value::<Descriptor>(spec).unwrap_err().to_string();
        assert!(error.contains("`conditions`"), "{error}");
    }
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
        (json!({ "effects": [{ "on": "operands" }] }), "needs does"),
        (json!({ "effects": [{ "does": "overwrite", "from": "-i", "listed": "tar" }] }), "only one of"),
        (json!({ "effects": [{ "does": "destroy", "resource": "table", "from": "-i" }] }), "only one of"),
        (json!({ "lists": [{ "listed": "zip" }] }), "can only be"),
    ] {
        let error = serde_json::from_value::<Descriptor>(spec).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
