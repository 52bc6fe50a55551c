use super::{Listed, check};
use steering_scripts::tasks::runners::{self, Runner};
use steering_scripts::tasks::{self, TaskCommand};
use steering_scripts::{Action, Plan, UNKNOWN};

fn plan(runner: &Runner, files: &[(&str, &str)], line: &str) -> Plan {
    let words: Vec<_> = line.split(' ').collect();
    let (names, arguments) = words.split_at(1 + words.iter().filter(|word| word.contains('=')).count());
    let request = TaskCommand { runner, directory: "/app/src", file: None, names, arguments };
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
        either => sh: ?",
        |line| plan(&runners::TASK, &[("Taskfile.yml", text)], line),
    );
    let nearer = ("src/Taskfile.yml", "tasks: { build: make }");
    check("build => sh: make @/app/src\nclean =>", |line| {
        plan(&runners::TASK, &[("Taskfile.yml", text), nearer], line)
    });
}

#[test]
fn templates_are_filled_where_they_are_plain() {
    let text = r#"vars: { OUT: 'dist/{{.KIND}}', KIND: web, NOW: { sh: date }, LOOP: '{{.LOOP}}' }
tasks:
  clean: rm -r {{ .OUT }} {{.NOW}} {{.LOOP}} {{.OUT | upper}}
  all:
    cmds: [{ task: clean, vars: { KIND: a } }, { task: clean, vars: { KIND: b } }]
  own:
    vars: { KIND: '{{.KIND | default "none"}}', TO: '{{.TO | default "origin"}}' }
    dir: '{{.ROOT_DIR}}/db'
    cmd: echo {{.KIND}} {{.TO}}
  push: git push {{if .A}}{{if .B}}-v{{end}}-q{{else}}-u{{end}} {{/* why */}}{{- .CLI_ARGS }}
  ship: { deps: [push] }
  outer: { vars: { KIND: mine }, deps: [clean, { task: clean, vars: { KIND: '{{.KIND}}' } }] }
"#;
    check(
        "clean => sh: rm -r dist/web ? ? ?
        clean KIND=api => sh: rm -r dist/api ? ? ?
        all => sh: rm -r dist/a ? ? ? | sh: rm -r dist/b ? ? ?
        own => sh: echo web ? @/app/db
        outer => sh: rm -r dist/web ? ? ? | sh: rm -r dist/mine ? ? ?
        ship -f => sh: git push ? -f",
        |line| plan(&runners::TASK, &[("Taskfile.yml", text)], line),
    );
    check("a => sh: echo '{{end}}' '{%'", |line| {
        plan(&runners::DENO, &[("deno.json", r#"{ "tasks": { "a": "echo '{{end}}' '{%'" } }"#)], line)
    });
}

#[test]
fn included_taskfiles_have_their_own_names_and_variables() {
    let root = "vars: { A: top, B: top }
includes: { db: { taskfile: ./db, dir: ./db }, ci: ci.yml, flat: { taskfile: ci.yml, flatten: true }, gone: no.yml }
tasks: { log: echo top, 'start:*': serve }";
    let db = "vars: { B: db }\ntasks: { log: 'echo {{.A}} {{.B}}', reset: { deps: [log, ':log'] } }";
    let files = &[("Taskfile.yml", root), ("db/Taskfile.yaml", db), ("ci.yml", "tasks: { lint: check, default: all }")];
    check(
        "db:reset => sh: echo top db @/app/db | sh: echo top
        ci:lint => sh: check
        lint => sh: check
        ci => sh: all
        start:api => sh: serve
        reset =>",
        |line| plan(&runners::TASK, files, line),
    );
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

#[test]
fn mise_has_patterns_scripts_and_several_calls() {
    let text = "[tasks]\n'test:a' = ['a', 'b']\n'test:c' = { run = 'c', usage = 'flag -x' }\nown = { file = 'own.sh' }";
    let near = ("src/.config/mise.toml", "tasks.all.depends = ['test:*']");
    let files = &[("mise.toml", text), near, (".mise/tasks/db/reset.sh", "")];
    check(
        "all => sh: a | sh: b | sh: c
        test:a -x ::: test:c -x ::: own -y => sh: a | sh: b -x | sh: c | sh: /app/own.sh -y
        db:reset -x => sh: /app/.mise/tasks/db/reset.sh -x",
        |line| plan(&runners::MISE, files, line),
    );
}

const PYPROJECT: &str = r#"[tool.poe]
env = { OUT = "build" }
[tool.poe.tasks]
lint = """
git clean -fdx # Ignored files too.
  # Only these.
  build"""
all = ["lint -n", { cmd = "rm -r ./*", cwd = "build" }]
own = { shell = "a $POE_EXTRA_ARGS; b", interpreter = "bash" }
other = { shell = "reboot = False", interpreter = "python" }
wipe = "rm -r $OUT/x ${given}/y $HOME"
[tool.pdm.scripts]
_ = { working_dir = "api" }
pre_words = "first"
words = { cmd = ["echo", "a b"] }
all = { composite = ["words", "pytest -x"] }
test = { shell = "pytest {args:tests} && report" }
"#;

#[test]
fn poe_and_pdm() {
    let files = &[("pyproject.toml", PYPROJECT)];
    check(
        "all => sh: git clean -fdx   build -n | sh: rm -r ./* @/app/build\nother =>\nwords =>\nown -x => sh: a -x; b",
        |line| plan(&runners::POE, files, line),
    );
    check("all => sh: first @/app/api | sh: echo 'a b' @/app/api | sh: pytest -x @/app/api", |line| {
        plan(&runners::PDM, files, line)
    });
    check("test => sh: pytest tests && report @/app/api\ntest a => sh: pytest a && report @/app/api", |line| {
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
fn variables_that_multiply_are_filled_within_a_limit() {
    let variables: String =
        (0..15).map(|at| format!("  v{at}: '{}'\n", format!("{{{{.v{}}}}}", at + 1).repeat(20))).collect();
    let text = format!("tasks: {{ t0: 'echo {{{{.v0}}}}' }}\nvars:\n{variables}  v15: x");
    let Plan { steps, is_cut_short } = plan(&runners::TASK, &[("Taskfile.yml", &text)], "t0");
    assert!(is_cut_short);
    assert!(matches!(&steps[0].action, Action::Shell(text) if text.len() < 1 << 20 && text.ends_with(UNKNOWN)));
}

#[test]
fn broken_deep_and_explosive_files_are_cut_short() {
    let chain: String = (0..5000).map(|at| format!("t{at} = {{ depends = ['t{}'] }}\n", at + 1)).collect();
    let doubling: String = (1..60).map(|at| format!("a{at}: &a{at} [*a{0}, *a{0}]\n", at - 1)).collect();
    let calls: String = (0..100).map(|at| format!("{{ task: a, vars: {{ A: {at} }} }},")).collect();
    let deep = "[".repeat(100_000);
    for (runner, name, text) in [
        (&runners::MISE, "mise.toml", format!("[tasks]\n{chain}")),
        (&runners::MISE, "mise.toml", "[tasks.t0]\nrun = [{ task = 't0 a' }, { task = 't0 b' }]".to_owned()),
        (&runners::MISE, "mise.toml", format!("tasks = {deep}")),
        (&runners::MISE, "mise.toml", format!("{} = 1", vec!["tasks"; 100_000].join("."))),
        (&runners::DENO, "deno.json", deep.clone()),
        (&runners::TASK, "Taskfile.yml", deep.clone()),
        (&runners::TASK, "Taskfile.yml", "includes: { a: Taskfile.yml, b: Taskfile.yml }".to_owned()),
        (&runners::TASK, "Taskfile.yml", "tasks: { t0: { cmds: [{ task: t0, vars: { A: '{{.A}}a' } }] } }".to_owned()),
        (&runners::TASK, "Taskfile.yml", format!("tasks: {{ t0: [{calls}], a: [{}] }}", "{},".repeat(5000))),
        (&runners::TASK, "Taskfile.yml", "- ".repeat(100_000)),
        (&runners::TASK, "Taskfile.yml", format!("a0: &a0 x\n{doubling}")),
    ] {
        assert!(plan(runner, &[(name, &text)], "t0").is_cut_short, "{}", &text[..20]);
    }
}
