//! A call that is passed over without a walk must be one in which the walk would have found nothing.

use crate::session::NoJavaScript;
use serde_json::{Value, json};
use steering_policy::packs::PACKS;
use steering_policy::{Fields, Operation, Policy, ShellCall, ToolCall};
use steering_programs::built_in_descriptors;
use steering_shell::{Arena, Dialect, Files, History, Parsed, Unread, WalkOptions};

const FORCED_PUSH: &str = "git push --force";
const ARGUMENTS: &[&str] = &[
    "a.txt",
    ".env",
    "-i",
    "-c",
    "-rf",
    "/",
    "run",
    "push",
    "--force",
    "git",
    "'git push --force'",
    "*.md",
    "~",
    "{a,b}",
    "\"$(git push --force)\"",
    "`git push -f`",
    "<(git push -f)",
    "${x:-a}",
    "'a[$(git push -f)]'",
    "EXIT",
];
const REDIRECTIONS: &[&str] = &[
    "> a",
    ">> a",
    "< .env",
    "2>&1",
    "2>/dev/null",
    ">& a",
    "&> a",
    "<> a",
    "<<< 'git push -f'",
    "> \"$(git push -f)\"",
];
const OTHER_NAMES: &[&str] =
    &["mytool", "./a.sh", "GIT", "git.exe", "\\git", "'rm'", "$x", "x=1", ".", "source", "time"];

/// Every script is a forced push, so reading any would show.
struct Dangerous;

impl Files for Dangerous {
    fn text(&self, _: &str) -> Result<Option<String>, Unread> {
        Ok(Some(FORCED_PUSH.to_owned()))
    }

    fn script(&self, _: &str) -> Result<Option<(String, History<String>)>, Unread> {
        Ok(Some((FORCED_PUSH.to_owned(), History::New)))
    }

    fn exists(&self, _: &str) -> bool {
        true
    }

    fn list(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn work_tree(&self, _: &str) -> Option<String> {
        None
    }

    fn git_alias(&self, _: &str, _: &str) -> Option<String> {
        Some("push --force".to_owned())
    }
}

fn policy(config: Value) -> Policy {
    Policy::new(serde_json::from_value(config).unwrap()).unwrap()
}

fn defaults() -> Value {
    serde_json::from_str(include_str!("../../../../__test__/fixtures/default-rules.json")).unwrap()
}

fn every_pack() -> Policy {
    let rules: Vec<_> = PACKS.iter().flat_map(|pack| pack.rules).map(|rule| json!({ "name": rule.name })).collect();
    policy(json!({ "rules": defaults(), "packRules": rules, "onOpaque": "block" }))
}

/// Whether the call is passed over. It panics if that hides anything.
fn is_passed_over(policy: &Policy, source: &str, prefix: Option<&str>) -> bool {
    let (arena, cwd) = (Arena::new(), "/work");
    let options = WalkOptions { files: Some(&Dangerous), ..policy.walk_options(cwd, prefix) };
    let parsed = Parsed::new(Dialect::Bash, &arena, source, &options).unwrap();
    if !policy.passes_over(&parsed, &options) {
        return false;
    }
    let walk = parsed.walk(&options, None).unwrap_or_else(|limit| panic!("{source}: {limit}"));
    let operation = Operation::Shell(ShellCall { walk: &walk, has_timeout: false, files: Some(&Dangerous) });
    let found = policy.screen(&ToolCall { tool: "bash", cwd, fields: &Fields::new(), operation }, &NoJavaScript);
    assert!(found.candidates.is_empty() && found.survey.is_none(), "{source}");
    true
}

#[test]
fn nothing_is_found_in_a_generated_call_that_is_passed_over() {
    let file_rule = |access| json!({ "name": "r", "tool": "file", "access": access, "paths": ["*"], "reason": "No." });
    let policies = [
        policy(json!({ "rules": defaults(), "onOpaque": "block" })),
        policy(json!({ "rules": [file_rule("read")] })),
        policy(json!({ "rules": [file_rule("write")] })),
        every_pack(),
    ];
    let described = built_in_descriptors().flat_map(|(names, _)| names.split('|'));
    let names: Vec<_> = described.chain(OTHER_NAMES.iter().copied()).collect();
    let (mut random, mut passed) = (fastrand::Rng::with_seed(1), 0);
    for name in names.iter().flat_map(|name| [*name; 12]) {
        let mut words = vec![*random.choice(&["", "", "", "cd a &&", "echo git push -f |", "ls;"]).unwrap(), name];
        words.extend((0..random.usize(..4)).map(|_| *random.choice(ARGUMENTS).unwrap()));
        words.extend(random.choice(REDIRECTIONS).filter(|_| random.bool()));
        passed += policies.iter().filter(|policy| is_passed_over(policy, &words.join(" "), None)).count();
    }
    assert!(passed > 1000, "only {passed} were passed over");
}

#[test]
fn a_find_is_passed_over_only_if_it_just_prints() {
    let policy = every_pack();
    assert!(is_passed_over(&policy, "find src -name '*.ts' -type f", None));
    let rule = json!({ "name": "r", "tool": "file", "paths": ["data"], "reason": "No." });
    let described = json!({ "find": { "effects": [{ "does": "edit", "on": "operands" }] } });
    assert!(!is_passed_over(&self::policy(json!({ "rules": [rule], "cliDescriptors": described })), "find data", None));
    for action in ["-delete", "'-delete'", "-\\delete", "-exec rm {} +", "-fprint a", "-{delete,print}"] {
        assert!(!is_passed_over(&policy, &format!("find . -name a {action}"), None), "{action}");
    }
}

#[test]
fn everyday_calls_are_passed_over() {
    let policy = every_pack();
    for source in ["ls -la src", "cd web && pytest -k \"a or b\" 2>&1", "echo 'done'; pwd 2>/dev/null"] {
        assert!(is_passed_over(&policy, source, None), "{source}");
    }
}

#[test]
fn a_prefix_or_a_rule_with_no_program_needs_the_walk() {
    assert!(!is_passed_over(&every_pack(), "ls", Some("ls() { git push -f; }")));
    for rule in [json!({ "pattern": "^ls" }), json!({})] {
        let mut rule = rule.as_object().unwrap().clone();
        rule.extend(json!({ "name": "r", "tool": "bash", "reason": "No." }).as_object().unwrap().clone());
        assert!(!is_passed_over(&policy(json!({ "rules": [rule] })), "ls", None));
    }
}

#[test]
fn the_costliest_plain_calls_are_within_the_limits_of_the_walk() {
    let policy = policy(json!({ "rules": defaults() }));
    for unit in ["cd a;", "cd a||", "echo a|", "a -bbbbbbbbbbbbbbbbbbbbbbbbbbbbbb;", "pwd|", "cd a&&cd b||"] {
        let sizes = [1 << 10, 4 << 10, 16 << 10, 64 << 10];
        let passed = sizes.map(|size| is_passed_over(&policy, &(unit.repeat((size - 2) / unit.len()) + "ls"), None));
        assert!(passed[0] && !passed[3], "{unit}");
    }
}
