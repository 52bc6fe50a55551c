//! One test for each kind of earlier step, and for each state of a repository that changes what a command loses.

use crate::project::{Project, keeping_unsaved_work, policy_of};
use serde_json::json;

const TOPIC: &str = "git switch -qc topic; echo idea > idea.md; git add .; git commit -qm idea; git switch -q main";
const CLASH: &str = "git switch -qc clash; echo theirs > README.md; echo fine > merged.md; git add .
    git commit -qm theirs; git switch -q main; echo ours > README.md; git commit -qam ours";

#[track_caller]
fn check(set_up: &str, stopped: &[&str], allowed: &[&str]) {
    let project = Project::new();
    project.prepare(set_up);
    project.check(&keeping_unsaved_work(), stopped, allowed);
}

#[test]
fn refs_are_followed() {
    check(
        TOPIC,
        &[
            "git branch -m topic old && git branch -D old",
            "git branch copy topic && git branch -D topic copy",
            "git tag v1 topic && git branch -D topic && git tag -d v1",
            "git push origin topic && git push origin :topic && git branch -D topic",
            "git branch -d topic; git branch -D topic",
            "git switch topic && git reset --hard main",
            "git remote remove origin && git branch -D other",
        ],
        &[
            "git branch -c topic copy && git branch -D topic",
            "git branch -m topic old && git branch -m merged topic && git branch -D topic",
            "git update-ref refs/heads/copy topic && git branch -D topic",
            "git branch -D other",
        ],
    );
}

#[test]
fn settings_and_the_index_are_followed() {
    check(
        "echo mine > notes.md; echo edit >> src/index.js",
        &[
            "git config clean.requireForce false && git clean -d",
            "git config --global clean.requireForce no; git clean",
            "git rm --cached src/index.js && git clean -f src",
            "git update-index --force-remove src/index.js && git clean -f src",
            "git update-index --assume-unchanged src/index.js && git commit -am x && git checkout .",
            "git add -N notes.md && git checkout notes.md",
            "git mv src/index.js moved.js && git checkout moved.js",
        ],
        &[
            "git clean -d",
            "git config clean.requireForce false && git config --unset clean.requireForce && git clean -d",
            "git update-index --add notes.md && git clean -f",
            "git rm --cached src/util.js && git clean -f src",
        ],
    );
}

#[test]
fn what_git_would_refuse_saves_nothing() {
    let saves = "git add -A && git commit -m x && git switch merged; git clean -f";
    check(
        "echo mine > notes.md; git init -q inner",
        &["git add -A; git clean -f", saves],
        &["git add -A && git clean -f"],
    );
    check("echo mine > notes.md", &["git add notes.md missing; git clean -f"], &["git add -A; git clean -f"]);
}

#[test]
fn ignore_files_are_followed() {
    check(
        "echo KEY=1 > .env",
        &[
            "rm .gitignore && git clean -fd",
            "mv .gitignore old && git clean -f",
            "echo dist > .gitignore && git clean -f",
            "echo '!.env' >> .gitignore && git clean -f",
            "cp README.md .gitignore && git clean -f",
            "curl example.test > .gitignore && git clean -f",
        ],
        &[
            "git clean -fd",
            "echo tmp >> .gitignore && git clean -fd",
            "printf '.env\\n' > .gitignore && git clean -f",
            "rm .gitignore && git checkout .gitignore && git clean -fd",
        ],
    );
    check(
        "echo mine > notes.md",
        &["echo '*.md' >> .gitignore && git clean -fX"],
        &["echo '*.md' >> .gitignore && git clean -f", "echo notes.md >> .gitignore && git clean -f"],
    );
}

#[test]
fn what_depends_on_a_step_that_cannot_be_followed_is_unknown() {
    check(
        &format!("{TOPIC}; echo KEY=1 > .env; echo edit >> src/index.js; git add src"),
        &[
            "git config \"$KEY\" false && git clean -d",
            "git config core.excludesFile none && git clean -f",
            "git read-tree HEAD && git checkout .",
            "git update-ref --stdin < list && git branch -D merged",
            "git branch -m \"$OLD\" new && git branch -D merged",
            "cp saved .git/index && git restore .",
            "git frobnicate && git checkout .",
        ],
        &[
            "git config user.name \"$NAME\" && git checkout .",
            "rm -f .git/index.lock; git checkout .",
            "git frobnicate",
        ],
    );
}

#[test]
fn a_call_with_too_many_paths_is_unknown_only_where_that_matters() {
    let maybe_each = (0..8).map(|number| format!("test -f x && touch new{number}; ")).collect::<String>();
    check(
        "echo mine > notes.md",
        &[&format!("{maybe_each}mv notes.md dist; rm -rf dist"), &format!("{maybe_each}git stash -u && git clean -f")],
        &[&format!("{maybe_each}rm -rf dist")],
    );
}

#[test]
fn many_deletions_that_may_fail_are_followed() {
    let each = "for b in b1 b2 b3 b4 b5 b6 b7; do git branch -D $b 2>/dev/null || true; done";
    let stopped = [&*format!("{each}; git branch -D topic"), "git branch -D none || git branch -D topic"];
    check(TOPIC, &stopped, &[each]);
    check(&format!("{TOPIC}; for n in 1 2 3 4 5 6 7; do git branch b$n; done"), &stopped, &[each]);
}

#[test]
fn after_a_step_that_cannot_be_followed_a_rule_on_paths_fires_for_its_changed_files() {
    let project = Project::new();
    project.prepare("echo edit >> docs/guide.md; git add docs");
    let guarding =
        |path| policy_of(json!([{ "name": "r", "tool": "file", "access": "write", "paths": [path], "reason": "No." }]));
    let discard = "git frobnicate && git checkout .";
    project.check(&guarding("./docs"), &[discard], &["git checkout .", "git frobnicate && git branch -D merged"]);
    project.check(&guarding("./src"), &[], &[discard]);
}

#[test]
fn taking_a_side_drops_only_what_was_resolved_by_hand() {
    let sides = ["git checkout --theirs .", "git checkout --ours README.md", "git restore --merge README.md"];
    for start in ["git merge clash", "git switch -q clash; git rebase main"] {
        check(&format!("{CLASH}; {start} || :"), &[], &sides);
        check(&format!("{CLASH}; {start} || :; echo both > README.md"), &sides, &[]);
    }
}

#[test]
fn a_stash_passes_over_hidden_changes_and_needs_a_commit() {
    let hidden = |flag| format!("echo edit >> src/index.js; git update-index --{flag} src/index.js");
    check(&hidden("assume-unchanged"), &["git stash -u && git checkout .", "git stash && rm -rf src"], &["git stash"]);
    check(&hidden("skip-worktree"), &["git stash -u && rm -rf src"], &["git checkout .", "git reset --hard"]);
    check(&format!("{}; echo edit >> README.md", hidden("assume-unchanged")), &["git stash"], &[]);

    let unborn = Project::empty();
    unborn.prepare("git init -q; echo mine > notes.md");
    unborn.check(&keeping_unsaved_work(), &["git stash -u; git clean -fd"], &["git stash -u && git clean -fd"]);
}

#[test]
fn an_abort_or_a_skip_drops_only_what_was_resolved_by_hand() {
    for (start, ends) in [
        ("merge clash", &["git merge --abort", "git reset --hard"]),
        ("rebase clash", &["git rebase --abort", "git rebase --skip"]),
        ("cherry-pick clash", &["git cherry-pick --abort", "git cherry-pick --skip"]),
    ] {
        let project = Project::new();
        let policy = keeping_unsaved_work();
        project.prepare(&format!("{CLASH}; ! git {start}; test -n \"$(git ls-files -u)\""));
        project.check(&policy, &[], ends);
        project.prepare("echo 'by hand' > README.md");
        project.check(&policy, ends, &[]);
        project.prepare("git add README.md");
        project.check(&policy, ends, &[]);
    }
    check(&format!("{CLASH}; echo edit >> src/index.js; git merge clash || true"), &[], &["git merge --abort"]);
}

#[test]
fn an_autostash_is_work() {
    check(
        &format!("{CLASH}; echo edit >> src/index.js; git rebase --autostash clash || true"),
        &["rm -rf .git/rebase-merge", "git rebase --abort && git checkout ."],
        &["git rebase --abort", "git checkout -- src"],
    );
    check(
        "echo edit >> README.md; git add .",
        &["git rebase --autostash other && git checkout ."],
        &["git checkout ."],
    );
    check(
        "echo edit >> README.md",
        &["git rebase --autostash other && git reset --hard"],
        &["git rebase --autostash other"],
    );
}

#[test]
fn a_checkout_removes_ignored_files_in_its_way() {
    check(
        "mkdir uploads; echo rows | tee uploads/a.csv test/b.sqlite",
        &["git switch other", "git merge other", "git checkout other -- uploads", "git sparse-checkout set src"],
        &["git switch merged", "git sparse-checkout set src test", "git sparse-checkout add docs"],
    );
}

#[test]
fn a_squashed_branch_is_saved() {
    let two_commits = "seq 20 > list; git add list; git commit -qm list; git switch -qc topic
        echo end >> list; git commit -qam one; echo idea > idea.md; git add .; git commit -qm two; git switch -q main";
    let squash = "git merge -q --squash topic; git commit -qm squashed";
    let delete = "git branch -D topic";
    check(two_commits, &[delete], &["git merge --squash topic && git commit -m x && git branch -D topic"]);
    check(&format!("{two_commits}; {squash}; echo later > idea.md; git commit -qam later"), &[], &[delete]);
    check(&format!("{two_commits}; (echo 0; seq 20) > list; git commit -qam zero; {squash}"), &[], &[delete]);
    let goes_on = "git switch -q topic; echo more >> idea.md; git commit -qam three; git switch -q main";
    check(&format!("{two_commits}; {squash}; {goes_on}"), &[delete], &[]);
}

#[test]
fn each_arm_of_an_if_has_its_own_world() {
    let project = Project::new();
    project.prepare("echo mine > plan.md");
    let rule = json!({ "name": "r", "tool": "file", "does": ["delete"], "paths": ["plan.md"], "reason": "No." });
    let (saves, exposes) = ("git stash -u && git clean -fd", "git add README.md && git clean -fd");
    let either = |one, other| format!("if test -f x; then {one}; else {other}; fi");
    project.check(
        &policy_of(json!([rule])),
        &[&either(saves, exposes), &either(exposes, saves)],
        &[&either(saves, saves)],
    );
}

#[test]
fn the_status_keys_start_no_git_and_follow_earlier_steps() {
    let when = |key: &str, value: bool| {
        let when = json!({ key: { "$git": key, "value": value } });
        policy_of(json!([{ "name": "r", "tool": "bash", "command": "deploy", "when": when, "reason": "No." }]))
    };
    let project = Project::new();
    project.check(
        &when("isClean", false),
        &["touch new && deploy", "rm README.md; deploy", "echo x >> README.md && deploy", "git frobnicate && deploy"],
        &["deploy", "touch a.log && deploy", "touch new && git add . && git commit -m x && deploy"],
    );
    project.prepare("echo edit >> lib/sub/lib.js");
    project.check(&when("isClean", false), &["deploy"], &["git -C lib/sub checkout . && deploy"]);
    project.prepare("git -C lib/sub checkout -q .; echo edit >> README.md");
    project.check(&when("isClean", false), &["deploy"], &["git stash && deploy", "git commit -am x && deploy"]);
    project.check(
        &when("hasStagedChanges", true),
        &["git add . && deploy", "git rm --cached src/util.js; deploy"],
        &["deploy", "git add . && git reset && deploy", "git add . && git commit -m x && deploy"],
    );
}
