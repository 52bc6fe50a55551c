use super::{Listed, check};
use steering_scripts::Plan;
use steering_scripts::tasks::{self, Request};

const FILES: &[(&str, &str)] = &[
    (
        "deno.jsonc",
        r#"{ // Comments and a last comma are allowed.
          "tasks": { "fmt": "deno fmt", "ship": { "command": "deploy", "dependencies": ["fmt"] }, } }"#,
    ),
    (
        "composer.json",
        r#"{ "scripts": { "seed": "load", "docker": "unused", "loop": ["@loop", "again"],
          "fresh": ["@php artisan migrate:fresh", "@seed --all", "docker ps"] } }"#,
    ),
    (
        "pyproject.toml",
        r#"[tool.runner]
lint = "ruff check"
words = { cmd = ["echo", "a b"], working_dir = "api" }
all = { sequence = ["lint --fix", { shell = "a | b" }, "pytest -x"] }
both = ["lint", "words"]
"#,
    ),
    (
        "Taskfile.yml",
        "tasks:
  build: go build
  reset:
    deps: [build]
    dir: '{{.ROOT}}/db'
    cmds:
      - rm -r {{.OUT}}/x
      - task: seed
      - cmd: echo done
  seed:
    cmds: [load]
",
    ),
    ("broken.toml", "tasks = ["),
];

/// A case is a table, a task and its arguments.
fn read(case: &str) -> Plan {
    let words: Vec<_> = case.split(' ').collect();
    let request =
        Request { directory: "/app/src", tables: &[words[0].to_owned()], names: &words[1..2], arguments: &words[2..] };
    tasks::plan(&request, &mut Listed(FILES)).unwrap_or_default()
}

#[test]
fn a_task_runs_its_commands_after_those_that_it_depends_on() {
    check(
        "deno.jsonc#tasks fmt --check => sh: deno fmt --check
        deno.jsonc#tasks ship => sh: deno fmt | sh: deploy
        deno.jsonc#tasks other =>
        composer.json#scripts fresh => sh: php artisan migrate:fresh | sh: load --all | sh: docker ps
        composer.json#scripts loop => sh: again
        pyproject.toml#tool.runner words => sh: echo 'a b' @/app/api
        pyproject.toml#tool.runner all => sh: ruff check --fix | sh: a | b | sh: pytest -x
        pyproject.toml#tool.runner both => sh: ruff check | sh: echo 'a b' @/app/api
        pyproject.toml#tool.missing lint =>
        Taskfile.yml#tasks reset => sh: go build | sh: rm -r ?/x @?/db | sh: load | sh: echo done @?/db
        broken.toml#tasks a => cut short",
        read,
    );
}

#[test]
fn deep_files_and_long_chains_are_cut_short() {
    let chain: String = (0..5000).map(|at| format!("t{at} = {{ depends = ['t{}'] }}\n", at + 1)).collect();
    let deep = "[".repeat(100_000);
    for (name, text) in [
        ("a.toml", format!("[tasks]\n{chain}")),
        ("a.toml", format!("tasks = {deep}")),
        ("a.toml", format!("{} = 1", ["tasks"; 100_000].join("."))),
        ("a.json", deep.clone()),
        ("a.yml", deep.clone()),
        ("a.yml", "- ".repeat(100_000)),
    ] {
        let request = Request { directory: "/app", tables: &[format!("{name}#tasks")], names: &["t0"], arguments: &[] };
        assert!(tasks::plan(&request, &mut Listed(&[(name, &text)])).unwrap().is_cut_short, "{name}");
    }
}
