//! The labelled verdicts and workflows, and a snapshot of what fires on each.

use crate::session::Session;
use serde_json::{Value, json};
use std::fmt::Write;
use steering_policy::packs::DEFAULT_RULES;

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../__test__/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn cases(name: &str) -> Vec<Value> {
    fixture(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} wrong:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn the_default_rules_give_each_labelled_verdict() {
    let rules: Value = DEFAULT_RULES.iter().map(|rule| json!({ "builtIn": rule.name })).collect();
    let session = Session::new(json!({ "rules": rules, "env": { "HOME": "/home/me" } }), "/work");
    let (mut faults, mut snapshot) = (Vec::new(), String::new());
    for case in cases("verdicts.jsonl") {
        let stopped = session.judge(case["command"].as_str().unwrap());
        let wanted = case["rule"].as_str().filter(|_| case["expect"] == "block");
        faults.extend(
            (stopped.as_ref().map(|found| &*found.rule) != wanted).then(|| format!("{case}\n  got {stopped:?}")),
        );
        let outcome = stopped.map_or("allow".to_owned(), |found| format!("{} on {:?}", found.rule, found.subject));
        writeln!(snapshot, "{}\n  {outcome}", case["command"]).unwrap();
    }
    assert_none(faults);
    insta::assert_snapshot!("verdicts", snapshot);
}

#[test]
fn a_push_needs_tests_in_each_labelled_workflow() {
    let observer = |event, command| json!({ "writes": [event], "watch": { "inputMatches": { "command": command }, "exitCode": "success" } });
    let missing = json!({ "event": "tested", "in": "agent_loop", "since": "pulled" });
    let config = json!({
        "observers": [observer("tested", r"^npm\s+test\b"), observer("pulled", r"^git\s+pull\b")],
        "rules": [{ "name": "r", "tool": "bash", "pattern": r"^git\s+push\b", "when": { "missing": missing }, "reason": "No." }],
    });
    let is_wrong = |case: &Value| {
        let calls: Vec<_> = case["calls"].as_array().unwrap().iter().map(|call| call.as_str().unwrap()).collect();
        let ((last, earlier), mut session) = (calls.split_last().unwrap(), Session::new(config.clone(), "/work"));
        earlier.iter().for_each(|call| session.finish(call, &["tested", "pulled"]));
        session.judge(last).is_some() != (case["expect"] == "block")
    };
    assert_none(cases("workflow.jsonl").into_iter().filter(is_wrong).map(|case| case.to_string()).collect());
}
