//! A scratch repository with a remote, branches, a submodule and a linked work tree, and a policy to judge calls there.

use serde_json::{Value, json};
use std::path::PathBuf;
use std::process::{Command, Output};
use std::rc::Rc;
use steering_guard::{Call, Guard, Options, Part};
use steering_policy::{Host, Pattern};

pub type Policy = Rc<steering_policy::Policy>;

const SET_UP: &str = r#"
git config --global user.name dev; git config --global user.email dev@example.com
git config --global protocol.file.allow always; git config --global init.templateDir ''
git config --global gc.auto 0; git config --global maintenance.auto false; git config --global core.fsync none
git init -q -b main ../lib && (cd ../lib && echo lib > lib.js && git add . && git commit -qm lib)
git init -q -b main; mkdir -p src/deep docs test 'my notes' node_modules/a store/cache dist
for file in README.md src/index.js src/util.js src/deep/c.js docs/guide.md test/a.js 'my notes/é.txt' config.json; do
  echo "$file" > "$file"
done
printf '%s\n' node_modules/ dist/ build/ store/ uploads .env '*.log' '*.sqlite' > .gitignore
git add . && git commit -qm first
echo key > node_modules/a/test.pem; echo log > src/deep/x.log; echo pyc > store/cache/m.pyc; echo out > dist/a.js
git submodule add -q ../lib lib/sub && git commit -qm sub
echo second >> docs/guide.md && git commit -qam second
git switch -qc other && echo other | tee src/index.js docs/new.md uploads > /dev/null && git rm -q src/util.js
sed -i.old /sqlite/d .gitignore && rm .gitignore.old && git add -f uploads && git add . && git commit -qm other
git switch -q main && git branch merged HEAD~
git init -q --bare ../origin.git && git remote add origin ../origin.git && git push -qu origin main other
git worktree add -q -b side ../linked"#;

pub struct Project {
    /// Holds the home folder and `all`, which holds every repository.
    base: PathBuf,
    pub cwd: String,
    _folder: tempfile::TempDir,
}

/// These tests use only patterns that are translated exactly.
struct NoJavaScript;

impl Host for NoJavaScript {
    fn confirm(&self, pattern: &Pattern, _: &str) -> bool {
        panic!("/{}/ needs JavaScript", pattern.source)
    }
}

pub fn policy_of(rules: Value) -> Policy {
    Rc::new(steering_policy::Policy::new(serde_json::from_value(json!({ "rules": rules })).unwrap()).unwrap())
}

pub fn keeping_unsaved_work() -> Policy {
    policy_of(json!([{ "builtIn": "keep-unsaved-work" }]))
}

impl Project {
    pub fn new() -> Self {
        let project = Self::empty();
        project.prepare(SET_UP);
        project
    }

    /// With no repository yet.
    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = folder.path().canonicalize().unwrap();
        let cwd = base.join("all/app");
        std::fs::create_dir_all(&cwd).unwrap();
        Self { cwd: cwd.to_str().unwrap().to_owned(), base, _folder: folder }
    }

    /// The script really runs, so it may have only relative paths that stay in the scratch folder.
    pub fn run(&self, script: &str) -> Output {
        Command::new("bash")
            .args(["-c", &format!("cd all/app || exit\n{script}")])
            .current_dir(&self.base)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("HOME", &self.base), ("GIT_CEILING_DIRECTORIES", &self.base)])
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("GIT_EDITOR", "true")])
            .output()
            .unwrap()
    }

    #[track_caller]
    pub fn prepare(&self, script: &str) {
        let output = self.run(&format!("set -e\n{script}"));
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    }

    pub fn save_as(&self, name: &str) {
        self.prepare(&format!("cd ../.. && rm -rf {name} && cp -a all {name}"));
    }

    pub fn go_back_to(&self, name: &str) {
        std::fs::create_dir_all(&self.cwd).unwrap();
        self.prepare(&format!("cd ../..; rm -rf all; cp -a {name} all; git -C all/app update-index -q --refresh || :"));
    }

    /// What the model is told, if the call is stopped. The call is not run, and neither is git.
    pub fn judge(&self, policy: &Policy, command: &str) -> Option<String> {
        let guard = Guard::new(policy.clone(), Rc::new(NoJavaScript), Options { is_local: true, ..Options::default() });
        let call = Call { cwd: self.cwd.clone(), parts: vec![Part::bash(command)], ..Call::default() };
        let verdict =
            guard.judge(guard.analyse(call, None), None).run(|_| panic!("{command} needs its host, as for git"));
        Some(verdict.block?.report)
    }

    #[track_caller]
    pub fn check(&self, policy: &Policy, stopped: &[&str], allowed: &[&str]) {
        let missed = stopped.iter().filter(|command| self.judge(policy, command).is_none());
        let mut faults: Vec<_> = missed.map(|command| format!("passes: {command}")).collect();
        for command in allowed {
            faults.extend(self.judge(policy, command).map(|report| format!("stopped: {command}\n{report}")));
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
