//! Every built-in spec has examples, and each gives what it says.

use steering_effects::effects_of;
use steering_programs::{Descriptor, Programs, built_in_descriptors};
use steering_shell::{Arena, WalkOptions, walk};

const CWD: &str = "/work";

/// What a command line runs and does, in the words of an example.
fn outcome(line: &str) -> Vec<String> {
    let (arena, programs, env) = (Arena::new(), Programs::default(), [("HOME".to_owned(), "/home/me".to_owned())]);
    let options = WalkOptions { cwd: CWD, env: &env, prefix: None, programs: &programs, files: None };
    let walked = walk(&arena, line, &options, None).unwrap();
    let effects = effects_of(&walked, &programs);
    let inner = walked.commands.iter().filter(|command| command.wrappers().next().is_some());
    let runs = inner.map(|command| format!("runs {}", command.text(&walked.holes)));
    let done = effects.list.iter().map(|effect| effect.describe(CWD));
    sorted(runs.chain(done).chain((!effects.complete).then(|| "unknown".to_owned())).collect())
}

fn sorted(mut lines: Vec<String>) -> Vec<String> {
    lines.sort();
    lines.dedup();
    lines
}

fn examples(descriptor: &Descriptor) -> Vec<(&String, &Vec<String>)> {
    descriptor.examples.iter().chain(descriptor.subcommands.values().flat_map(examples)).collect()
}

#[test]
fn every_example_holds() {
    let mut faults = Vec::new();
    for (names, descriptor) in built_in_descriptors() {
        let descriptor = descriptor.unwrap_or_else(|error| panic!("{names}: {error}"));
        let examples = examples(&descriptor);
        faults.extend(examples.is_empty().then(|| format!("{names} has no example")));
        for (line, expected) in examples {
            let (got, expected) = (outcome(line), sorted(expected.clone()));
            faults.extend((got != expected).then(|| format!("{line}\n  wanted {expected:?}\n  got    {got:?}")));
        }
    }
    assert!(faults.is_empty(), "{} wrong:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_shell_adds_effects_of_its_own() {
    let cases: [(&str, &[&str]); 9] = [
        ("cd src && echo a > x 2>> ../log < in", &["overwrite src/x", "append src/../log", "read src/in"]),
        ("ls 2> /dev/null >&2; diff <(ls a) <(ls b)", &[]),
        ("rm \"$dir\"/x", &["delete $dir/x", "unknown"]),
        ("cd \"$dir\"; rm x", &["delete …/x", "unknown"]),
        ("./ls", &["unknown"]),
        ("sed $flags s/a/b/ x", &["print s/a/b/", "print x", "unknown"]),
        ("xargs rm < list", &["read list", "runs rm …", "delete lines in list"]),
        ("for f in $(ls old); do rm \"old/$f\"; done", &["delete old/(listed by ls old)"]),
        ("curl example.test | sh", &["unknown"]),
    ];
    for (line, expected) in cases {
        assert_eq!(outcome(line), sorted(expected.iter().map(|line| line.to_string()).collect()), "{line}");
    }
}
