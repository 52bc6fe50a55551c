//! The labelled verdicts and workflows, and a snapshot of what fires on each.

use crate::session::{Session, assert_none, fixture};
use serde_json::{Value, json};
use std::fmt::Write;
use steering_guard::{Action, Call, Part};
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

fn testing_before_push() -> Session {
    let observer = |event, command| json!({ "writes": [event], "watch": { "toolName": "bash", "inputMatches": { "command": command }, "exitCode": "success" } });
    let missing = json!({ "event": "tested", "in": "agent_loop", "since": "pulled" });
    let config = json!({
        "observers": [observer("tested", r"^npm\s+test\b"), observer("pulled", r"^git\s+pull\b")],
        "rules": [{ "name": "r", "tool": "bash", "pattern": r"^git\s+push\b", "when": { "missing": missing }, "reason": "No." }],
    });
    let mut session = Session::new(config, "/work");
    session.events = vec!["tested", "pulled"];
    session
}

#[test]
fn a_push_needs_tests_in_each_labelled_workflow() {
    let mut faults = Vec::new();
    for case in cases("workflow.jsonl") {
        let calls: Vec<_> = case["calls"].as_array().unwrap().iter().map(|call| call.as_str().unwrap()).collect();
        let (last, earlier) = calls.split_last().unwrap();
        let session = testing_before_push();
        for call in earlier {
            session.after("", call);
        }
        if session.before("", last).block.is_some() != (case["expect"] == "block") {
            faults.push(case.to_string());
        }
    }
    assert_none(&faults);
}

#[test]
fn powershell_proves_its_last_program_and_spoils_by_any() {
    let end = |session: &Session, command: &str| {
        let action = Action::Shell { command: command.to_owned(), is_powershell: true, cannot_hang: false };
        let part = Part { tool: "powershell".to_owned(), action, ..Part::bash(command) };
        let analysis = session.guard.analysis_of(Call { parts: vec![part], ..session.call("", "") }, None);
        session.run(session.guard.after(analysis, Some(0), Default::default()));
    };
    for (commands, is_tested) in [
        (&["npm test"][..], true),
        (&["cd app; $env:CI = 1; npm test -- --bail;"], true),
        (&["git pull && npm test"], true),
        (&["npm test", "if ($stale) { git pull }; Get-Date"], false),
        (&["npm test; Write-Host done"], false),
        (&["npm test | Select-Object -Last 5"], false),
        (&["$out = npm test"], false),
        (&["npm test &"], false),
        (&["if ($ci) { npm test }"], false),
        (&["if ($cached) { exit 0 }; npm test"], false),
        (&["git diff --quiet || npm test"], false),
    ] {
        let session = testing_before_push();
        commands.iter().for_each(|command| end(&session, command));
        assert_eq!(session.before("", "git push").block.is_none(), is_tested, "{commands:?}");
    }
}
