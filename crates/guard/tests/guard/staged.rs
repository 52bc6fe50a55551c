//! The cases of `fixtures/staged`, each in a scratch home with a git project in it.
#![cfg(unix)]

use crate::session::{Session, assert_none, fixture};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use steering_guard::Options;
use steering_policy::packs::Protected;
use steering_policy::{Action, Config};

type Files = BTreeMap<String, String>;

/// Set in the process that has the scratch home.
const IS_STAGED: &str = "STEERING_TEST_IS_STAGED";

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Scene {
    home: Files,
    committed: Files,
    modified: Files,
    untracked: Files,
    /// The user's rules, which are then the only ones.
    rules: Option<Vec<Value>>,
}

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

fn write(root: &Path, files: &Files) {
    for (name, content) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(path, PermissionsExt::from_mode(if content.starts_with("#!") { 0o755 } else { 0o644 }))
            .unwrap();
    }
}

fn git(project: &Path, arguments: &str) {
    assert!(Command::new("git").args(arguments.split(' ')).current_dir(project).status().unwrap().success());
}

fn stage(home: &Path, base: &Scene, scene: &Scene) -> Session {
    fs::remove_dir_all(home).unwrap();
    let project = home.join("projects/app");
    write(home, &base.home);
    write(home, &scene.home);
    write(&project, &base.committed);
    write(&project, &scene.committed);
    git(&project, "init -q -b main");
    git(&project, "add -Af");
    git(&project, "-c user.name=dev -c user.email=dev@example.com commit -qm start");
    for files in [&base.untracked, &scene.modified, &scene.untracked] {
        write(&project, files);
    }

    let cwd = project.to_str().unwrap();
    let variables: Files = env::vars().filter(|(name, _)| name == "HOME" || name == "USER").collect();
    let config = match &scene.rules {
        Some(rules) => serde_json::from_value(serde_json::json!({ "rules": rules, "env": variables })).unwrap(),
        None => {
            let protected = Protected { config_folders: vec![format!("{cwd}/.pi")], answer_files: Vec::new() };
            Config::built_in(cwd, protected, variables)
        }
    };
    Session::with(config, cwd, Options::default())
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

fn faults_in(file: &Path, home: &Path, base: &Scene) -> Vec<String> {
    let mut scenes: Vec<(Scene, Vec<(String, String)>)> = Vec::new();
    for line in fs::read_to_string(file).unwrap().lines() {
        let Case { command, commands, expect, scene } = serde_json::from_str(line).unwrap();
        let cases = command.into_iter().chain(commands).map(|command| (command, expect.clone()));
        match scenes.iter_mut().find(|(known, _)| *known == scene) {
            Some((_, known)) => known.extend(cases),
            None => scenes.push((scene, cases.collect())),
        }
    }
    let mut faults = Vec::new();
    for (scene, cases) in scenes {
        let session = stage(home, base, &scene);
        for (command, expect) in cases {
            let got = outcome(&session, &command);
            if got != expect {
                faults
                    .push(format!("{}: wanted {expect}, got {got}: {command:?}", file.file_name().unwrap().display()));
            }
        }
    }
    faults
}

/// The guard reads the home folder and other variables of its process, so this test starts itself anew with its own.
#[test]
fn each_staged_case_fires_its_rule() {
    if env::var_os(IS_STAGED).is_none() {
        let scratch = tempfile::Builder::new().prefix("staged-").tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap().join("dev");
        fs::create_dir(&home).unwrap();
        let mut again = Command::new(env::current_exe().unwrap());
        again.args(["--exact", "staged::each_staged_case_fires_its_rule"]).env_clear();
        again.envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "TMPDIR"));
        again.env("HOME", home).envs([("USER", "dev"), ("GIT_CONFIG_NOSYSTEM", "1"), (IS_STAGED, "1")]);
        let output = again.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(output.status.success() && report.contains("1 passed"), "{report}");
        return;
    }
    let home = PathBuf::from(env::var_os("HOME").unwrap());
    let base = serde_json::from_str(&fs::read_to_string(fixture("stage.json")).unwrap()).unwrap();
    let files = fs::read_dir(fixture("staged")).unwrap().map(|entry| entry.unwrap().path());
    assert_none(&files.flat_map(|file| faults_in(&file, &home, &base)).collect::<Vec<_>>());
}
