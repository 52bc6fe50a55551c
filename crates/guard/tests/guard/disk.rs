//! File rules on a scratch folder. The commands are judged, and never run.

use crate::session::Session;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use steering_project::RealPath;
use tempfile::TempDir;

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::Builder::new().prefix("project").tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

/// `more` has further fields of the rule.
fn protecting(folder: &TempDir, path: &str, more: Value) -> Session {
    let mut rule = json!({ "name": "r", "tool": "file", "access": "write", "paths": [path], "reason": "No." });
    rule.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    Session::new(json!({ "rules": [rule] }), &RealPath::of(folder).text())
}

fn check(session: &Session, stopped: &[&str], allowed: &[&str]) {
    let missed = stopped.iter().filter(|command| session.judge(command).is_none());
    let alarms = allowed.iter().filter(|command| session.judge(command).is_some());
    assert_eq!((missed.collect::<Vec<_>>(), alarms.collect::<Vec<_>>()), (Vec::new(), Vec::new()));
}

fn archive(folder: &Path, name: &str, members: &[&str]) {
    let status = std::process::Command::new("tar").current_dir(folder).args(["czf", name]).args(members).status();
    assert!(status.unwrap().success());
}

#[test]
fn lists_of_paths_are_followed() {
    let list = "\u{feff}src/a.js\r\ndata/a.csv\r\n";
    let folder = project(&[("data/a.csv", "old\n"), ("src/a.js", "new\n"), ("list", list), ("safe", "src/a.js\n")]);
    check(
        &protecting(&folder, "./data", json!({})),
        &[
            "ls | xargs rm -r",
            "ls data | xargs -I{} rm data/{}",
            "cd data; rm $(ls)",
            "fd -e csv | xargs rm",
            "fd '^a' -X rm",
            "grep -rl old . | xargs sed -i s/old/x/",
            "rg -l0 old | xargs -0 rm",
            "rg --files | grep csv | sort | xargs rm",
            "find . -type f | xargs grep -l old | xargs rm",
            "xargs -a list rm",
            "rm $(< list)",
            "while read -r f; do rm \"$f\"; done < list",
            "grep -v src list | xargs rm",
            "printf 'data/a.csv\\nb\\n' | grep csv | xargs rm",
        ],
        &[
            "ls src | xargs rm",
            "ls data | xargs rm",
            "ls -l | xargs rm -r",
            "fd -e js -x rm",
            "fd -t d src -x rm -r",
            "grep -rl new . | xargs sed -i s/new/x/",
            "rg -l -t js '' | xargs rm",
            "find . -type f | grep -v data | xargs rm",
            "find . -type f | egrep 'js$|ts$' | xargs rm",
            "cat safe | xargs rm",
            "grep src list | xargs rm",
            "ls data | wc -l",
        ],
    );
}

#[test]
fn copies_patches_and_archives_touch_only_their_own_files() {
    let patch = "--- a/data/a.csv\n+++ b/data/a.csv\n@@ -1 +1 @@\n-1\n+2\n";
    let folder = project(&[("data/a.csv", ""), ("tpl/data/a.csv", ""), ("src/a.js", ""), ("p.diff", patch)]);
    archive(folder.path(), "all.tgz", &["src", "data"]);
    archive(folder.path(), "src.tgz", &["src"]);
    archive(folder.path(), "tpl.tgz", &["tpl"]);
    check(
        &protecting(&folder, "./data", json!({})),
        &[
            "rsync -a --delete src/ .",
            "rsync -a tpl/data .",
            "cp -rT tpl .",
            "find tpl -type f -exec cp {} data \\;",
            "tar xf all.tgz",
            "cat all.tgz | tar xz",
            "tar -xf tpl.tgz --strip-components=1",
            "tar -C data -xf missing.txz",
            "patch -p1 < p.diff",
            &format!("patch -p1 <<'E'\n{patch}E"),
            "npx prettier --write 'd*/**/*.csv'",
        ],
        &[
            "rsync -a src/ .",
            "rsync -a tpl .",
            "rsync -a --delete --exclude data src/ .",
            "rsync -a --delete src/ host:data",
            "cp -r tpl copy",
            "cp -n src/a.js data/a.csv",
            "mkdir -p data",
            "tar xf src.tgz",
            "tar xf all.tgz src",
            "tar xf all.tgz -C src",
            "tar tf all.tgz",
            "patch -p0 < p.diff",
            "patch --dry-run -p1 < p.diff",
        ],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_counts() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    let folder = project(&[]);
    let odd = folder.path().join("old").join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir_all(&odd).unwrap();
    fs::write(odd.join(".env"), "").unwrap();
    let session = protecting(&folder, ".env", json!({}));
    check(&session, &["rm -r old", "rm old/*/.e*", "find old -name .env -delete"], &["rm old/*/x"]);
    assert!(session.judge("rm -r old").unwrap().subject.ends_with("/old/caf\u{fffd}/.env"));
}

#[test]
fn an_excused_path_does_not_excuse_the_next() {
    let folder = project(&[("data/a.tmp", ""), ("data/b.csv", ""), ("logs/a.tmp", "")]);
    check(&protecting(&folder, "*.*", json!({ "unless": r"\.tmp$" })), &["rm -r data", "rm data/*"], &["rm -r logs"]);
}

#[test]
fn a_limit_fires_the_rule_and_is_named() {
    let folder = project(&[]);
    fs::File::create(folder.path().join("list")).unwrap().set_len(65 << 20).unwrap();
    let message = protecting(&folder, ".env", json!({ "unless": "." })).judge("xargs rm < list").unwrap().message;
    assert!(message.contains("could not check every file") && message.contains("limit of 64 MiB"), "{message}");
}
