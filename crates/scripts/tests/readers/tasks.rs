use super::{Listed, check};
use steering_scripts::tasks::runners::{self, Runner};
use steering_scripts::tasks::{self, Request};
use steering_scripts::{Plan, UNKNOWN};

fn plan(runner: &Runner, files: &[(&str, &str)], line: &str) -> Plan {
    let words: Vec<_> = line.split(' ').collect();
    let request = Request { runner, directory: "/app/src", names: &words[..1], arguments: &words[1..] };
    tasks::plan(&request, &mut Listed(files)).unwrap_or_default()
}

#[test]
fn taskfiles() {
    let text = "x: &in-build { dir: build }
tasks:
  build: &build go build
  same: *build
  reset:
    aliases: [r]
    deps: [build, reboot]
    dir: '{{.ROOT}}/db'
    cmds: ['rm -r {{.OUT}}/x', { task: push }, build]
  push:
    cmd: git push {{.CLI_ARGS}}
  clean:
    <<: *in-build
    cmds: [rm -r ./*]
  either: '{{if .WATCH}}tsc --watch{{else}}tsc{{end}}'
";
    check(
        "same => sh: go build
        r => sh: go build | sh: rm -r ?/x @?/db | sh: git push  | sh: build @?/db
        push -f => sh: git push -f
        build -f => sh: go build
        clean => sh: rm -r ./* @/app/build
        either =>",
        |line| plan(&runners::TASK, &[("Taskfile.yml", text)], line),
    );
    check("build =>", |line| plan(&runners::TASK, &[("Taskfile.yml", text), ("src/Taskfile.yml", "tasks: {}")], line));
}

#[test]
fn composer_and_deno() {
    let text = r#"{ "scripts": { "seed": "load", "docker": "unused", "loop": ["@loop", "again"],
        "fresh": ["@php artisan migrate:fresh", "@seed", "@seed --all", "docker ps"] } }"#;
    check(
        "fresh => sh: php artisan migrate:fresh | sh: load | sh: load --all | sh: docker ps
        loop => sh: again",
        |line| plan(&runners::COMPOSER, &[("composer.json", text)], line),
    );
    let text = r#"{ // Comments and a last comma are allowed.
        "tasks": { "fmt": "deno fmt", "ship": { "command": "deploy", "dependencies": ["fmt"] }, } }"#;
    check("ship --now => sh: deno fmt | sh: deploy --now\nother =>", |line| {
        plan(&runners::DENO, &[("deno.jsonc", text)], line)
    });
}

#[test]
fn mise_reads_the_files_above_too() {
    let text = "[tasks]\nlint = ['a', 'b']\nreport = { depends = 'lint', run = '''\n#!/usr/bin/env python\nx = 1''' }";
    check("report => sh: a | sh: b | /usr/bin/env python: #!/usr/bin/env python; x = 1", |line| {
        plan(&runners::MISE, &[("mise.toml", text), ("src/mise.toml", "")], line)
    });
}

const PYPROJECT: &str = r#"[tool.poe]
env = { OUT = "build" }
[tool.poe.tasks]
lint = """
git clean -fdx
  # Only these.
  build"""
all = ["lint -n", { cmd = "rm -r ./*", cwd = "build" }, "missing"]
other = { shell = "reboot = False", interpreter = "python" }
wipe = "rm -r $OUT/x ${given}/y $HOME"
[tool.pdm.scripts]
_ = { working_dir = "api" }
pre_words = "first"
words = { cmd = ["echo", "a b"] }
all = { composite = ["words", "pytest -x"] }
"#;

#[test]
fn poe_and_pdm() {
    let files = &[("pyproject.toml", PYPROJECT)];
    check("all => sh: git clean -fdx   build -n | sh: rm -r ./* @/app/build\nother =>\nwords =>", |line| {
        plan(&runners::POE, files, line)
    });
    check("all => sh: first @/app/api | sh: echo 'a b' @/app/api | sh: pytest -x @/app/api", |line| {
        plan(&runners::PDM, files, line)
    });
    let variables = plan(&runners::POE, files, "wipe").steps.remove(0).variables;
    let last = |name: &str| variables.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.as_str());
    assert_eq!(["OUT", "given", "HOME"].map(last), [Some("build"), Some(UNKNOWN), None]);
}

#[test]
fn a_new_dependency_leaves_the_tasks_as_they_were() {
    let are_same = |now: String| tasks::are_same(&runners::POE, "/app/pyproject.toml", &now, PYPROJECT);
    assert!(are_same(format!("{PYPROJECT}[project]\ndependencies = ['a']")));
    assert!(!are_same(PYPROJECT.replace("-fdx", "-fd")) && !are_same(PYPROJECT.replace("OUT = ", "IN = ")));
}

#[test]
fn broken_deep_and_explosive_files_are_cut_short() {
    let chain: String = (0..5000).map(|at| format!("t{at} = {{ depends = ['t{}'] }}\n", at + 1)).collect();
    let doubling: String = (1..60).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1)).collect();
    let deep = "[".repeat(100_000);
    for (runner, name, text) in [
        (&runners::MISE, "mise.toml", format!("[tasks]\n{chain}")),
        (&runners::MISE, "mise.toml", "[tasks.t0]\nrun = [{ task = 't0 a' }, { task = 't0 b' }]".to_owned()),
        (&runners::MISE, "mise.toml", format!("tasks = {deep}")),
        (&runners::MISE, "mise.toml", format!("{} = 1", vec!["tasks"; 100_000].join("."))),
        (&runners::DENO, "deno.json", deep.clone()),
        (&runners::TASK, "Taskfile.yml", deep.clone()),
        (&runners::TASK, "Taskfile.yml", "- ".repeat(100_000)),
        (&runners::TASK, "Taskfile.yml", format!("a0: &a0 x\n{doubling}")),
    ] {
        assert!(plan(runner, &[(name, &text)], "t0").is_cut_short, "{}", &text[..20]);
    }
}
