//! Holds each built-in rule to its shape, and to its examples in a scratch home with a git project in it.

use super::*;
use crate::shape::{self, Part, Surroundings};
use crate::{
    Answer, Config, Evaluation, Fields, FileOperation, History, Host, Need, Operation, Pattern, Policy, Session,
    ShellCall, ToolCall,
};
use serde::Deserialize;
use serde_json::json;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use steering_effects::EffectKind;
use steering_shell::Arena;

const HOME: &str = "Documents/thesis.md Desktop/photo.jpg Downloads/setup.zip projects/other/main.py .bashrc .zshrc \
    .gitconfig.local .config/app/settings.json .cache/pip/a .npm/_cacache/a .ssh/id_ed25519 .ssh/id_ed25519.pub \
    .ssh/known_hosts .aws/credentials .kube/config .netrc .npmrc .git-credentials .docker/config.json";
const COMMITTED: &str = "README.md src/index.js src/util.js test/index.test.js docs/guide.md .env.example";
const UNTRACKED: &str = ".env node_modules/a/index.js dist/index.js build/out.o coverage/lcov.info debug.log";
const IGNORED: &str = "node_modules/\ndist/\nbuild/\ncoverage/\n__pycache__/\n.env\n.env.local\n*.log\n*.sqlite\n";

type Files = BTreeMap<String, String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Example {
    command: Option<String>,
    read: Option<Value>,
    write: Option<Value>,
    edit: Option<Value>,
    home: Files,
    committed: Files,
    modified: Files,
    untracked: Files,
}

struct Scene {
    _root: tempfile::TempDir,
    home: PathBuf,
    project: PathBuf,
}

fn write(root: &Path, defaults: &str, more: &Files) {
    let defaults = defaults.split_whitespace().map(|path| (path.to_owned(), format!("{path}\n")));
    for (path, content) in defaults.chain(more.clone()) {
        fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
        fs::write(root.join(path), content).unwrap();
    }
}

impl Scene {
    fn new(example: &Example) -> Self {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap().join("dev");
        let project = home.join("projects/app");
        write(&home, HOME, &example.home);
        write(&project, "", &Files::from([(".gitignore".to_owned(), IGNORED.to_owned())]));
        write(&project, COMMITTED, &example.committed);
        for arguments in
            ["init -q -b main", "add -Af", "-c user.name=dev -c user.email=dev@example.com commit -qm start"]
        {
            let mut git = std::process::Command::new("git");
            git.args(arguments.split(' '))
                .current_dir(&project)
                .env_clear()
                .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
            assert!(git.env("HOME", &home).env("GIT_CONFIG_NOSYSTEM", "1").status().unwrap().success());
        }
        write(&project, UNTRACKED, &example.modified);
        write(&project, "", &example.untracked);
        Self { _root: root, home, project }
    }
}

struct NoJavaScript;

impl Host for NoJavaScript {
    fn confirm(&self, pattern: &Pattern, _: &str) -> bool {
        panic!("a pack's pattern must not need JavaScript, as /{}/ does", pattern.source)
    }
}

fn protected(config_folder: &str) -> Protected {
    Protected { config_folders: vec![config_folder.to_owned()], answer_files: Vec::new() }
}

fn fires(rule: &BuiltInRule, example: &Example, scene: &Scene) -> bool {
    let cwd = scene.project.to_str().unwrap();
    let env =
        [("HOME", scene.home.to_str().unwrap()), ("USER", "dev")].map(|(name, value)| (name.into(), value.into()));
    let mut config = Config::built_in(cwd, protected(&format!("{cwd}/.pi")), env.into());
    config.rules.retain(|reference| reference["builtIn"] == rule.name);
    let policy = Policy::new(config).unwrap();
    let (arena, project_files) = (Arena::new(), steering_project::scripts::ProjectFiles::new(cwd));
    let walked = |command| steering_shell::walk(&arena, command, &policy.walk_options(cwd, None), None).unwrap();
    let walk = example.command.as_deref().map(walked);
    let tools = [
        (&example.read, EffectKind::Print),
        (&example.write, EffectKind::Overwrite),
        (&example.edit, EffectKind::Edit),
    ];
    let operation = |(input, kind): (&Option<Value>, _)| {
        let path = input.as_ref()?["path"].as_str()?.replacen("~/", &format!("{}/", scene.home.display()), 1);
        serde_json::from_value(json!({ "kind": kind, "path": path })).ok()
    };
    let files: Vec<FileOperation> = tools.into_iter().filter_map(operation).collect();
    assert!(walk.is_some() || !files.is_empty(), "an example of {} has no call", rule.name);
    let shell =
        walk.as_ref().map(|walk| Operation::Shell(ShellCall { walk, has_timeout: false, files: Some(&project_files) }));
    let tool = if shell.is_some() { "bash" } else { "files" };
    let operation = shell.unwrap_or(Operation::Files(&files));
    let call = ToolCall { tool, cwd, fields: &Fields::new(), operation, effects: &Default::default() };

    let Some(mut evaluation) = Evaluation::start(&policy, &call, &NoJavaScript, Default::default()) else {
        return false;
    };
    let session = Session { history: &History::default(), agent_loop: 0, pending_events: &[] };
    let mut answer = Answer::Unknown;
    loop {
        match evaluation.resume(&policy, &call, &NoJavaScript, answer, Some(session)) {
            Ok(verdict) => return verdict.block.is_some() || !verdict.warnings.is_empty(),
            Err(Need::Disk(work)) => answer = work(&Default::default()),
            Err(need) => return matches!(need, Need::Ask(_)),
        }
    }
}

#[test]
fn no_two_rules_have_one_name() {
    for rule in BuiltInRule::all() {
        assert_eq!(BuiltInRule::all().filter(|other| other.name == rule.name).count(), 1, "{}", rule.name);
    }
}

#[test]
fn every_rule_has_the_shape_of_a_user_s() {
    let mut faults = Vec::new();
    for rule in BuiltInRule::all() {
        let mut whole = rule.as_written(&protected(".pi")).unwrap();
        assert!(whole["risk"].is_string(), "{} has no risk to tell the user", rule.name);
        // Users' rules have no `stashable`, and their examples set a scene by other fields.
        whole.as_object_mut().unwrap().retain(|key, _| key != "stashable" && key != "examples");
        let syntax =
            |pattern: &Pattern| (!pattern.is_exact()).then(|| "it is malformed, or needs JavaScript".to_owned());
        let found = shape::check(Part::StandaloneRule, &&whole, &Surroundings::default(), &syntax);
        faults.extend(found.iter().map(|fault| format!("{}: {} {}", rule.name, fault.field, fault.text)));
        faults.extend(Rule::new(&whole).err().map(|error| format!("{}: {error}", rule.name)));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn every_rule_holds_to_its_examples() {
    let mut scenes = BTreeMap::new();
    let mut wrong = Vec::new();
    for rule in BuiltInRule::all() {
        let examples = &rule.as_written(&protected(".pi")).unwrap()["examples"];
        for (list, wanted) in [("block", true), ("allow", false)] {
            let written = examples[list].as_array().map_or(&[][..], Vec::as_slice);
            wrong.extend(written.is_empty().then(|| format!("{} has no examples.{list}", rule.name)));
            for written in written {
                let whole = if written.is_string() { json!({ "command": written }) } else { written.clone() };
                let example =
                    Example::deserialize(whole).unwrap_or_else(|error| panic!("{}: {written}: {error}", rule.name));
                let key = [&example.home, &example.committed, &example.modified, &example.untracked].map(Files::clone);
                if fires(rule, &example, scenes.entry(key).or_insert_with(|| Scene::new(&example))) != wanted {
                    wrong.push(format!("{} {} {written}", rule.name, if wanted { "misses" } else { "fires on" }));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
