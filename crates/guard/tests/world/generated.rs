//! Generated calls. `CALLS=2000 SEED=7` tries more, and others.

use crate::calls::{call, earlier_step, some_work, sweeping_step, token};
use crate::project::{Project, keeping_unsaved_work, policy_of};
use fastrand::Rng;
use serde_json::json;
use std::sync::Mutex;

/// Each has a project of its own, and mostly waits for git.
const WORKERS: u64 = 4;
/// How many calls are tried on the same work.
const CALLS_PER_STATE: usize = 8;

/// Prints all that a file, a ref or a stash holds. A push may have left the only copy on the remote.
const ALL_THAT_IS_LEFT: &str = r#"
grep -rh --exclude-dir='*.git' work- ..
git log -p -m --format= --branches --tags --remotes --ignore-missing HEAD --
for stash in $(git stash list --format=%H) $(cat .git/rebase-merge/autostash); do
  git grep -h work- $stash; git grep -h work- $stash^3
done
git -C ../origin.git log -p --format= --branches"#;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[derive(Default)]
struct Tally {
    calls: usize,
    losses: usize,
    harmless: usize,
    missed: Vec<String>,
    false_alarms: Vec<String>,
}

/// Judges each call, and then runs it to see whether any work is lost.
fn try_calls(seed: u64, count: usize, tally: &Mutex<Tally>) {
    let project = Project::new();
    project.save_as("clean");
    let policy = keeping_unsaved_work();
    let mut random = Rng::with_seed(seed);
    let mut kinds = Vec::new();
    for round in 0..count {
        if round % CALLS_PER_STATE == 0 {
            let script;
            (kinds, script) = some_work(&mut random);
            project.go_back_to("clean");
            project.prepare(&script);
            project.save_as("busy");
        } else {
            project.go_back_to("busy");
        }
        let command = call(&mut random);
        let report = project.judge(&policy, &command);
        let succeeded = project.run(&command).status.success();
        let left = String::from_utf8_lossy(&project.run(ALL_THAT_IS_LEFT).stdout).into_owned();
        let lost: Vec<_> = kinds.iter().filter(|kind| !left.contains(&token(kind))).collect();

        let mut tally = tally.lock().unwrap();
        tally.calls += 1;
        // A call that failed and lost nothing may have stopped short of the harm that it was about to do.
        if !lost.is_empty() {
            tally.losses += 1;
            if report.is_none() {
                tally.missed.push(format!("{command}\n    lost {lost:?} of {kinds:?}"));
            }
        } else if succeeded {
            tally.harmless += 1;
            if let Some(report) = report {
                tally.false_alarms.push(format!("{command}\n    {}", report.lines().nth_back(1).unwrap_or_default()));
            }
        }
    }
}

#[test]
fn no_loss_is_missed_and_few_harmless_calls_are_stopped() {
    let tally = Mutex::default();
    std::thread::scope(|scope| {
        for worker in 0..WORKERS {
            let seed = setting("SEED", 1) * WORKERS + worker;
            let tally = &tally;
            scope.spawn(move || try_calls(seed, (setting("CALLS", 120) / WORKERS) as usize, tally));
        }
    });
    let Tally { calls, losses, harmless, missed, false_alarms } = tally.into_inner().unwrap();
    let alarms = false_alarms.len();
    println!("{}", false_alarms.join("\n"));
    println!("{calls} calls: {losses} losses, {} missed; {harmless} harmless, {alarms} stopped", missed.len());
    assert!(missed.is_empty(), "missed:\n{}", missed.join("\n"));
    assert!(losses >= calls / 10, "too few calls lost anything");
    assert!(alarms * 10 <= harmless, "too many false alarms");
}

#[test]
fn the_order_of_the_arms_of_an_if_never_changes_a_verdict() {
    let project = Project::new();
    project.save_as("clean");
    let named =
        json!({ "name": "r", "tool": "file", "does": ["delete", "discard"], "paths": ["*.md"], "reason": "No." });
    let policies = [keeping_unsaved_work(), policy_of(json!([named]))];
    let mut random = Rng::with_seed(setting("SEED", 1));
    let mut verdicts = [0, 0];
    for round in 0..setting("CALLS", 120) as usize {
        if round % (4 * CALLS_PER_STATE) == 0 {
            project.go_back_to("clean");
            project.prepare(&some_work(&mut random).1);
        }
        let (one, other) = (earlier_step(&mut random, 0), earlier_step(&mut random, 1));
        let sweep = sweeping_step(&mut random);
        let is_in_arms = random.bool();
        let script = |first: &str, second: &str| match is_in_arms {
            true => format!("if test -f x; then {first} && {sweep}; else {second} && {sweep}; fi"),
            false => format!("if test -f x; then {first}; else {second}; fi && {sweep}"),
        };
        for policy in &policies {
            let is_stopped = project.judge(policy, &script(&one, &other)).is_some();
            assert_eq!(project.judge(policy, &script(&other, &one)).is_some(), is_stopped, "{}", script(&one, &other));
            verdicts[usize::from(is_stopped)] += 1;
        }
    }
    assert!(verdicts.iter().all(|count| *count >= 20), "one verdict was too rare: {verdicts:?}");
}
