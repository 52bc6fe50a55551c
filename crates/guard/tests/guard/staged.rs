//! The cases of `fixtures/staged`, and each built-in rule's own examples.

use crate::session::{Session, fixture};
use crate::stage::{Scene, check_staged, home, is_portable, protected};
use serde::Deserialize;
use serde_json::{Value, json};
use std::fs;
use steering_guard::{Call, Part};
use steering_policy::Action;
use steering_policy::packs::BuiltInRule;

#[derive(Deserialize)]
struct Case {
    command: Option<String>,
    #[serde(default)]
    commands: Vec<String>,
    /// `allow`, or an action and the rule that takes it.
    expect: String,
    #[serde(flatten)]
    scene: Scene,
}

/// Each a command and what it expects.
fn cases() -> Vec<(Scene, (String, String))> {
    let mut cases = Vec::new();
    for entry in fs::read_dir(fixture("staged")).unwrap() {
        for line in fs::read_to_string(entry.unwrap().path()).unwrap().lines() {
            let Case { command, commands, expect, scene } = serde_json::from_str(line).unwrap();
            for command in command.into_iter().chain(commands) {
                cases.push((scene.clone(), (command, expect.clone())));
            }
        }
    }
    cases.retain(|(scene, (command, _))| is_portable(command) && scene.is_portable());
    cases
}

fn outcome(session: &Session, command: &str) -> String {
    let verdict = session.verdict(command);
    let Some(finding) = verdict.block.as_ref().or(verdict.warnings.first()) else { return "allow".to_owned() };
    let action = match finding.action {
        Action::Block => "block",
        Action::Ask => "ask",
        Action::Warn => "warn",
    };
    format!("{action} {}", finding.rule)
}

#[test]
fn each_staged_case_fires_its_rule() {
    check_staged(cases, |session, (command, expect)| {
        let got = outcome(session, &command);
        (got != expect).then(|| format!("wanted {expect}, got {got}: {command:?}"))
    });
}

struct Example {
    rule: &'static str,
    written: Value,
    fires: bool,
}

fn examples() -> Vec<(Scene, Example)> {
    let mut examples = Vec::new();
    for rule in BuiltInRule::all() {
        let written = rule.as_written(&protected()).unwrap();
        let lists = &written["examples"];
        // What a snapshot lacks and what a tool says of itself show only in a real call, which other tests make.
        let needs_host = written["unkept"] == true || written["destroys"] == "tool data";
        for (list, fires) in [("block", true), ("allow", false)].into_iter().skip(needs_host.into()) {
            let list = lists[list].as_array().filter(|list| !list.is_empty());
            for written in list.unwrap_or_else(|| panic!("{} lacks examples", rule.name)) {
                let written = if written.is_string() { json!({ "command": written }) } else { written.clone() };
                examples.push((Scene::deserialize(&written).unwrap(), Example { rule: rule.name, written, fires }));
            }
        }
    }
    examples.retain(|(scene, example)| is_portable(&example.written.to_string()) && scene.is_portable());
    examples
}

fn part_of(example: &Value) -> Part {
    for (tool, kind) in [("read", "print"), ("write", "overwrite"), ("edit", "edit")] {
        let Some(path) = example[tool]["path"].as_str() else { continue };
        let path = path.replacen("~/", &format!("{}/", home().display()), 1);
        let action = json!({ "files": { "operations": [{ "kind": kind, "path": path }] } });
        let part = json!({ "tool": tool, "input": example[tool], "action": action });
        return serde_json::from_str(&part.to_string()).unwrap();
    }
    Part::bash(example["command"].as_str().unwrap())
}

#[test]
fn each_built_in_rule_holds_to_its_examples() {
    check_staged(examples, |session, Example { rule, written, fires }| {
        let call = Call { parts: vec![part_of(&written)], ..session.call("", "") };
        let verdict = session.run(session.guard.judge(session.guard.analyse(call, None), Some(rule.to_owned())));
        let fired = verdict.block.iter().chain(&verdict.warnings).any(|finding| finding.rule == rule);
        (fired != fires).then(|| format!("{rule} {} {written}", if fires { "misses" } else { "fires on" }))
    });
}
