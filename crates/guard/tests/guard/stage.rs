//! A scratch home with a git project in it, as `fixtures/stage.json` has them.

use crate::session::{Session, assert_none, fixture};
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, thread};
use steering_guard::Options;
use steering_policy::Config;
use steering_policy::packs::Protected;
use steering_project::{RealPath, names};

type Files = BTreeMap<String, String>;

/// Set in the process that has the scratch home.
const IS_STAGED: &str = "STEERING_TEST_IS_STAGED";

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Scene {
    home: Files,
    committed: Files,
    modified: Files,
    untracked: Files,
    stashed: Files,
    /// The user's rules, which are then the only ones.
    rules: Option<Vec<Value>>,
}

fn write(root: &Path, files: &Files) {
    for (name, content) in files {
        let path = root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        #[cfg(unix)]
        if content.starts_with("#!") {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        }
    }
}

fn git(project: &Path, arguments: &str) {
    assert!(Command::new("git").args(arguments.split(' ')).current_dir(project).status().unwrap().success());
}

pub fn home() -> PathBuf {
    env::var_os("HOME").unwrap().into()
}

pub fn protected() -> Protected {
    Protected { config_folders: vec![format!("{}/projects/app/.pi", home().display())], answer_files: Vec::new() }
}

/// False on Windows for text that names a path from the root, such as `/etc`.
pub fn is_portable(text: &str) -> bool {
    let text = text.replace("/dev/null", "").replace(" // ", " ");
    cfg!(unix) || ![" /", "\"/", "'/", "=/", ">/"].iter().any(|start| text.contains(start))
}

impl Scene {
    pub fn is_portable(&self) -> bool {
        let files = [&self.home, &self.committed, &self.modified, &self.untracked];
        files.into_iter().flat_map(Files::values).all(|content| is_portable(content))
    }

    /// Takes the place of the scene before.
    fn stage(&self) -> Session {
        let base: Self = serde_json::from_str(&fs::read_to_string(fixture("stage.json")).unwrap()).unwrap();
        let home = home();
        let project = home.join("projects/app");
        steering_env::fs::remove_tree(&home).unwrap();
        write(&home, &base.home);
        write(&home, &self.home);
        write(&project, &base.committed);
        write(&project, &self.committed);
        git(&project, "init -q -b main");
        git(&project, "add -Af");
        git(&project, "-c user.name=dev -c user.email=dev@example.com commit -qm start");
        if !self.stashed.is_empty() {
            write(&project, &self.stashed);
            git(&project, "-c user.name=dev -c user.email=dev@example.com stash -qu");
        }
        for files in [&base.untracked, &self.modified, &self.untracked] {
            write(&project, files);
        }

        let cwd = &names::text_of(&project);
        let variables: Files = env::vars().filter(|(name, _)| name == "HOME" || name == "USER").collect();
        let config = match &self.rules {
            Some(rules) => serde_json::from_value(json!({ "rules": rules, "env": variables })).unwrap(),
            None => Config::built_in(cwd, protected(), variables),
        };
        Session::with(config, cwd, Options::default())
    }
}

/// Stages each scene once, and fails with what `fault_of` finds wrong in any case.
fn check<Case>(cases: Vec<(Scene, Case)>, fault_of: impl Fn(&Session, Case) -> Option<String>) {
    assert!(!cases.is_empty());
    let mut scenes: Vec<(Scene, Vec<Case>)> = Vec::new();
    for (scene, case) in cases {
        match scenes.iter_mut().find(|(known, _)| *known == scene) {
            Some((_, known)) => known.push(case),
            None => scenes.push((scene, vec![case])),
        }
    }
    let mut faults = Vec::new();
    for (scene, cases) in scenes {
        let session = scene.stage();
        faults.extend(cases.into_iter().filter_map(|case| fault_of(&session, case)));
    }
    assert_none(&faults);
}

/// The guard reads the home folder and other variables of its process, so the calling test starts anew with its own.
pub fn check_staged<Case>(cases: fn() -> Vec<(Scene, Case)>, fault_of: impl Fn(&Session, Case) -> Option<String>) {
    if env::var_os(IS_STAGED).is_some() {
        return check(cases(), fault_of);
    }
    let scratch = tempfile::Builder::new().prefix("staged-").tempdir().unwrap();
    let home = RealPath::of(scratch.path().join("dev")).text();
    fs::create_dir(&home).unwrap();
    let mut again = Command::new(env::current_exe().unwrap());
    again.args(["--exact", thread::current().name().unwrap()]).env_clear();
    again.envs(
        env::vars_os().filter(|(name, _)| ["PATH", "TMPDIR", "TMP"].iter().any(|kept| name.eq_ignore_ascii_case(kept))),
    );
    again.envs([
        ("HOME", &*home),
        ("USERPROFILE", &home),
        ("USER", "dev"),
        ("GIT_CONFIG_NOSYSTEM", "1"),
        (IS_STAGED, "1"),
    ]);
    let output = again.output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{report}");
}
