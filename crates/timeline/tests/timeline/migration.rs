//! Stores that releases have written. Each sample is never made again.

use std::fs;
use std::path::Path;

use serde_json::json;
use steering_project::Stamp;

use crate::scene::{Scene, tree};

fn name_for(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..32].to_owned()
}

fn put(scene: &Scene, file: &str, bytes: impl AsRef<[u8]>) {
    let path = scene.store().join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

/// The sample was written for a project at another path.
fn put_version_1(scene: &Scene) {
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sample-v1");
    let root = scene.root.text();
    for file in fs::read_dir(sample.join("objects")).unwrap().map(Result::unwrap) {
        put(scene, &format!("v1/objects/{}", file.file_name().display()), fs::read(file.path()).unwrap());
    }
    for file in fs::read_dir(sample.join("records")).unwrap().map(Result::unwrap) {
        let record = fs::read_to_string(file.path()).unwrap().replace("/home/user/project", &root);
        put(scene, &format!("v1/projects/{}/{}", name_for(&root), file.file_name().display()), record);
    }
    // A century, so that the sample does not go for its age.
    put(
        scene,
        "v1/lock",
        r#"{"lastId":7,"limits":{"file":100000000,"checkpoint":250000000,"store":1000000000,"days":36500}}"#,
    );
}

#[test]
#[cfg_attr(windows, ignore = "the sample has modes and a link")]
fn a_store_of_version_1_opens_with_its_ids() {
    let mut scene = Scene::with(&["a"]);
    scene.limits.days = 36500.0;
    put_version_1(&scene);
    let listed = scene.timeline().list(&scene.root).unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|it| (it.id, it.finished))), [(2, false), (1, true)]);
    assert_eq!(listed[1].branches, ["side"]);
    assert!(!scene.store().join("v1").exists());

    // As after a kill just before the old store was removed.
    put_version_1(&scene);
    scene.call(|| scene.write("a", "later"));
    assert_eq!(Vec::from_iter(scene.timeline().list(&scene.root).unwrap().iter().map(|it| it.id)), [8, 2, 1]);

    scene.undo(Some(2));
    let undo = scene.undo(Some(1));
    let files = tree(&scene.root);
    let expected = [
        ("a", 0o644, r"edited\n"),
        ("bin", 0o700, ""),
        ("bin/100%", 0o750, r"#!/bin/sh\n"),
        ("notes", 0o644, r"notes\n"),
    ];
    for (path, mode, content) in expected {
        assert_eq!(files[&scene.root.join(path)], (mode, content.into()), "{path}");
    }
    assert_eq!(fs::read_link(scene.root.join("link")).unwrap(), Path::new("a"));
    assert_eq!(fs::read_to_string(undo.steps[3].copy.as_ref().unwrap()).unwrap(), "staged\n");
}

#[test]
fn a_store_of_version_2_opens() {
    let scene = Scene::with(&[]);
    scene.remove(".git");
    scene.write("app", "new\n");
    put(&scene, "v2/timeline.db", "");
    let sample = include_str!("../sample-v2/timeline.sql").replace("/home/user/project", &scene.root.text());
    rusqlite::Connection::open(scene.store().join("v2/timeline.db")).unwrap().execute_batch(&sample).unwrap();

    let prompts = &scene.review_of(Some("sample"))["prompts"];
    assert_eq!([&prompts[0]["text"], &prompts[0]["calls"][1]["command"]], ["Change the app", "cat app"]);
    assert_eq!([&prompts[1]["files"][0]["path"], &prompts[1]["stopped"][0]["command"]], ["notes", "dropdb shop"]);
    assert_eq!(scene.undo_whole().checkpoint.id, 3);
    scene.rewind(1);
    assert_eq!([scene.read("notes").unwrap(), scene.read("app").unwrap()], ["notes\n", "old\n"]);
}

#[test]
fn what_was_the_agents_own_still_is() {
    let scene = Scene::with(&["a"]);
    let seen = |file: &str, owner: &str| {
        scene.write(file, file);
        json!({ "state": { "stamp": Stamp::at(&scene.root.join(file)), "content": null, "read": 0 }, "owner": owner, "stored": false })
    };
    let files =
        json!({ "own": seen("own", "agent"), "edited": seen("edited", "agent"), "users": seen("users", "user") });
    let head = scene.git("rev-parse HEAD");
    let ledger = json!({ "running": {}, "files": files, "commits": [head], "departed": [], "pruned": 0 });
    let session = json!({ "version": 1, "projects": { scene.root.text(): ledger }, "told": [] });
    put(&scene, &format!("v1/sessions/{}.json", name_for("one")), session.to_string());
    scene.write("edited", "by the user");
    for _ in 0..2 {
        assert_eq!(["own", "edited", "users"].map(|file| scene.owns(file)), [true, false, false]);
        assert!(scene.session().own_work().made(head.parse().unwrap()));
        scene.call(|| ());
    }
}

#[test]
fn a_database_and_its_log_become_one_and_a_log_alone_is_never_written() {
    let scene = Scene::with(&["a"]);
    let app = rusqlite::Connection::open(scene.path("app.db")).unwrap();
    app.execute_batch("PRAGMA journal_mode = wal; CREATE TABLE t(a); INSERT INTO t VALUES (1), (2)").unwrap();
    let saved = |file: &str| {
        let bytes = fs::read(scene.path(file)).unwrap();
        put(&scene, &format!("v1/objects/{}", blake3::hash(&bytes)), &bytes);
        json!({ "kind": "file", "mode": 0o644, "content": blake3::hash(&bytes).to_string(), "fate": "changed" })
    };
    let (database, log) = (saved("app.db"), saved("app.db-wal"));
    for (id, files) in [(1, json!({ "app.db": database, "app.db-wal": log })), (2, json!({ "app.db-wal": log }))] {
        let time = Stamp::now() / 1_000_000 + id;
        let record = json!({ "version": 1, "id": id, "time": time, "project": scene.root.text(), "command": "x", "finished": true, "files": files });
        put(&scene, &format!("v1/projects/p/{id}.json"), record.to_string());
    }
    app.execute_batch("DROP TABLE t").unwrap();
    drop(app);

    assert!(scene.undo(Some(2)).steps[0].has_failed() && scene.read("app.db-wal").is_none());
    assert!(!scene.undo(Some(1)).steps[0].has_failed());
    let app = rusqlite::Connection::open(scene.path("app.db")).unwrap();
    assert_eq!(app.query_row("SELECT count(*) FROM t", [], |row| row.get(0)), Ok(2));
}

#[test]
fn a_store_of_a_later_version_is_left_alone() {
    let scene = Scene::with(&["a"]);
    scene.call(|| ());
    rusqlite::Connection::open(scene.store().join("v2/timeline.db"))
        .unwrap()
        .pragma_update(None, "user_version", 3)
        .unwrap();
    assert!(scene.timeline().list(&scene.root).unwrap_err().to_string().contains("update pi-steering-native"));
}
