//! The labelled verdicts and workflows, and a snapshot of what fires on each.

use crate::session::{Session, assert_none, fixture};
use serde_json::{Value, json};
use std::fmt::Write;
use steering_policy::packs::DEFAULT_RULES;

fn cases(name: &str) -> Vec<Value> {
    std::fs::read_to_string(fixture(name)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_default_rules_give_each_labelled_verdict() {
    let rules: Value = DEFAULT_RULES.iter().map(|rule| json!({ "builtIn": rule.name })).collect();
    let session = Session::new(json!({ "rules": rules, "env": { "HOME": "/home/me" } }), "/work");
    let mut faults = Vec::new();
    let mut snapshot = String::new();
    for case in cases("verdicts.jsonl") {
        let stopped = session.judge(case["command"].as_str().unwrap());
        let wanted = case["rule"].as_str().filter(|_| case["expect"] == "block");
        if stopped.as_ref().map(|found| &*found.rule) != wanted {
            faults.push(format!("{case}\n  got {stopped:?}"));
        }
        let outcome = stopped.map_or("allow".to_owned(), |found| format!("{} on {:?}", found.rule, found.subject));
        writeln!(snapshot, "{}\n  {outcome}", case["command"]).unwrap();
    }
    assert_none(&faults);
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
    let mut faults = Vec::new();
    for case in cases("workflow.jsonl") {
        let calls: Vec<_> = case["calls"].as_array().unwrap().iter().map(|call| call.as_str().unwrap()).collect();
        let (last, earlier) = calls.split_last().unwrap();
        let mut session = Session::new(config.clone(), "/work");
        session.events = vec!["tested", "pulled"];
        for call in earlier {
            session.after("", call);
        }
        if session.before("", last).block.is_some() != (case["expect"] == "block") {
            faults.push(case.to_string());
        }
    }
    assert_none(&faults);
}
