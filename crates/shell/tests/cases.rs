//! The labelled cases on directories and syntax, and a snapshot of what the walker makes of every labelled command.

use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt::Write;
use steering_programs::Programs;
use steering_shell::{Arena, Walk, WalkOptions, resolve_path, walk};

fn cases(name: &str) -> Vec<Value> {
    let file = format!("{}/../../__test__/fixtures/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn text<'c>(case: &'c Value, field: &str) -> &'c str {
    case[field].as_str().unwrap()
}

fn walked<T>(source: &str, read: impl FnOnce(&Walk) -> T) -> T {
    let (arena, programs, env) = (Arena::new(), Programs::default(), [("HOME".to_owned(), "/home/me".to_owned())]);
    let options = WalkOptions { cwd: "/work", env: &env, prefix: None, programs: &programs, files: None };
    read(&walk(&arena, source, &options, None).unwrap())
}

/// `fault` says what is wrong with a case, if anything.
fn check(name: &str, fault: impl Fn(&Value) -> Option<String>) {
    let faults: Vec<_> = cases(name).iter().filter_map(|case| Some(format!("{case}\n  {}", fault(case)?))).collect();
    assert!(faults.is_empty(), "{} wrong:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn each_command_runs_in_its_labelled_directory() {
    check("cwd", |case| {
        let found: Vec<_> = walked(text(case, "command"), |walk| {
            let probes = walk.commands.iter().filter(|command| match command.program {
                "git" | "make" => command.args.last().is_some_and(|last| last.text == "probe"),
                program => program == "probe",
            });
            probes.map(|command| command.cwd.map(str::to_owned)).collect::<BTreeSet<_>>().into_iter().collect()
        });
        let wanted = resolve_path(Some("/work"), text(case, "cwd"));
        let holds =
            if case["exact"] == true { found == [wanted] } else { found.contains(&wanted) || found.contains(&None) };
        (!holds).then(|| format!("got {found:?}"))
    });
}

#[test]
fn each_script_runs_its_labelled_stubs() {
    check("syntax", |case| {
        let script = text(case, "command");
        let source = if case["shell"] == "sh" {
            format!("sh -c '{}'", script.replace('\'', r"'\''"))
        } else {
            script.to_owned()
        };
        walked(&source, |walk| {
            let is_stub = |program: &&str| matches!(program.as_bytes(), [b'm', b'0'..=b'9']);
            let stubs: BTreeSet<_> = walk.commands.iter().map(|command| command.program).filter(is_stub).collect();
            let holds = Value::from_iter(stubs.iter().copied()) == case["runs"] && walk.errors.is_empty();
            (!holds).then(|| format!("got {stubs:?} and {:?}", walk.errors))
        })
    });
}

#[test]
fn the_commands_of_every_case_are_as_in_the_snapshot() {
    let mut out = String::new();
    for case in ["verdicts", "cwd"].into_iter().flat_map(cases) {
        writeln!(out, "{}", case["command"]).unwrap();
        walked(text(&case, "command"), |walk| {
            for command in &walk.commands {
                let via: String = command.wrappers().map(|name| format!(" < {}", walk.holes.show(name))).collect();
                let (cwd, opaque) = (command.cwd.unwrap_or("?"), if command.opaque { " opaque" } else { "" });
                writeln!(out, "  {:?}{via} in {cwd}{opaque}", command.text(&walk.holes)).unwrap();
            }
        });
    }
    insta::assert_snapshot!("commands", out);
}
