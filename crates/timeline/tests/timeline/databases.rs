//! A SQLite database is kept and put back whole. `__test__/undo` has those with an app in another process.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rusqlite::Connection;
use steering_env::watch::journal::{Drained, Journal};
use steering_project::view::Views;
use steering_timeline::Harm;

use crate::scene::{Scene, Tree, tick};

fn database(scene: &Scene, mode: &str, rows: usize) -> Connection {
    let app = Connection::open(scene.path("app.data")).unwrap();
    app.pragma_update(None, "journal_mode", mode).unwrap();
    let numbers = format!("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})");
    app.execute_batch(&format!("CREATE TABLE t(a); {numbers} INSERT INTO t SELECT randomblob(1000) FROM n")).unwrap();
    app
}

fn execute(scene: &Scene, sql: &str) {
    Connection::open(scene.path("app.data")).unwrap().execute_batch(sql).unwrap();
}

fn rows(scene: &Scene) -> usize {
    let app = Connection::open(scene.path("app.data")).unwrap();
    assert_eq!(app.query_row("PRAGMA integrity_check", [], |row| row.get::<_, String>(0)).unwrap(), "ok");
    app.query_row("SELECT count(*) FROM t", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_closed_database_comes_back_and_no_side_file_is_left() {
    for mode in ["wal", "delete", "persist"] {
        for scene in Scene::both(&[]) {
            drop(database(&scene, mode, 100));
            scene.remove("app.data-journal");
            let before = scene.files();
            assert!(scene.call(|| scene.remove("app.data")).contains("Removed: app.data\n"));
            scene.undo_whole();
            assert_eq!(scene.files(), before);

            // It comes back through a transaction, which the header counts.
            let pages = || std::fs::read(scene.path("app.data")).unwrap().split_off(100);
            let modes = |files: Tree| Vec::from_iter(files.into_iter().map(|(path, (mode, _))| (path, mode)));
            let pages_before = pages();
            assert!(scene.call(|| scene.write("app.data", "junk")).contains("Emptied or replaced: app.data\n"));
            scene.undo_whole();
            assert_eq!(modes(scene.files()), modes(before));
            assert!(pages() == pages_before, "{mode}");
            assert_eq!(rows(&scene), 100);
        }
    }
}

#[test]
fn lost_rows_are_announced_and_come_back_even_if_it_has_changed_since() {
    let scene = Scene::with(&[]);
    drop(database(&scene, "wal", 100));
    assert_eq!(scene.call(|| execute(&scene, "INSERT INTO t VALUES (1)")), "");
    assert!(scene.call(|| execute(&scene, "DELETE FROM t")).contains("Tables emptied or dropped: t in app.data\n"));
    execute(&scene, "INSERT INTO t VALUES (2)");
    let undo = scene.undo_whole();
    assert!(undo.steps[0].reason.as_ref().unwrap().contains("changed since"));
    assert_eq!(rows(&scene), 101);
    assert_eq!(scene.undo(Some(undo.checkpoint.id)).steps[0].action, steering_timeline::Action::None);
    scene.undo(undo.saved_as);
    assert_eq!(rows(&scene), 1);
}

#[test]
fn a_changed_row_costs_kilobytes() {
    let scene = Scene::with(&[]);
    drop(database(&scene, "delete", 8000));
    let used = || {
        let store = Connection::open(scene.store().join("v2/timeline.db")).unwrap();
        let sql = "SELECT (SELECT sum(length(bytes)) FROM chunks) + (SELECT sum(length(chunks)) FROM copies)";
        store.query_row(sql, [], |row| row.get::<_, u64>(0)).unwrap()
    };
    scene.call(|| ());
    let before = used();
    scene.call(|| execute(&scene, "UPDATE t SET a = randomblob(1000) WHERE rowid = 4000"));
    assert!(before > 8_000_000 && used() < before + 100_000, "{before} {}", used());
}

/// Leaves the change in the log alone, as an app that is killed does.
fn execute_and_die(scene: &Scene, sql: &str) {
    let app = Connection::open(scene.path("app.data")).unwrap();
    app.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true).unwrap();
    app.execute_batch(sql).unwrap();
}

fn commit_database(scene: &Scene) {
    drop(database(scene, "wal", 100));
    scene.git("add app.data");
    scene.commit(&[(".gitignore", "app.data-*\n")]);
}

#[test]
fn a_committed_database_is_not_put_beside_a_later_log() {
    for scene in Scene::both(&[]) {
        commit_database(&scene);
        scene.call(|| {
            execute(&scene, "INSERT INTO t SELECT a FROM t");
            execute_and_die(&scene, "DELETE FROM t WHERE rowid % 7 = 0");
        });
        scene.undo_whole();
        assert_eq!(rows(&scene), 100);
    }
}

#[test]
fn rows_that_only_the_log_of_a_committed_database_has_come_back() {
    for scene in Scene::both(&[]) {
        commit_database(&scene);
        execute_and_die(&scene, "INSERT INTO t VALUES (1)");
        scene.begin(&scene.naming("clean", Harm::Removed, &["app.data-wal", "app.data-shm"]));
        scene.remove("app.data-wal");
        scene.remove("app.data-shm");
        scene.end("clean");
        scene.undo_whole();
        assert_eq!(rows(&scene), 101);
    }
}

#[test]
fn a_file_is_not_taken_for_shared_memory_by_its_name() {
    let scene = Scene::with(&["test"]);
    scene.write("test-shm", "a script");
    assert!(scene.call(|| scene.remove("test-shm")).contains("Removed: test-shm"));
}

#[test]
fn a_rewind_keeps_the_rows_that_the_user_has_added_since() {
    let scene = Scene::with(&[]);
    drop(database(&scene, "delete", 100));
    scene.prompt("one");
    scene.call(|| execute(&scene, "CREATE TABLE u(a)"));
    execute(&scene, "INSERT INTO t VALUES (1)");
    assert!(scene.rewind(1).steps[0].has_failed());
    assert_eq!(rows(&scene), 101);
}

/// What macOS and Windows may tell of files that stay open: nothing. It has only the suspects.
#[derive(Default)]
struct Silent(Mutex<Vec<PathBuf>>);

impl Journal for Silent {
    fn hears(&self, _: &Path) -> bool {
        true
    }

    fn watch(&self, _: &Path) {}

    fn suspect(&self, path: &Path) {
        self.0.lock().unwrap().push(path.to_owned());
    }

    fn drain(&self) -> Option<Drained> {
        Some(Drained::Paths(std::mem::take(&mut self.0.lock().unwrap())))
    }
}

#[test]
fn writes_that_no_event_tells_of_are_kept() {
    for mode in ["wal", "delete"] {
        let scene = Scene::with(&[]).lasting(Views::hearing(Some(Box::<Silent>::default())));
        drop(database(&scene, mode, 100));
        scene.call(|| ());
        execute_and_die(&scene, "INSERT INTO t VALUES (1)");
        tick();
        let told = scene.call(|| execute_and_die(&scene, "DELETE FROM t"));
        assert!(told.contains("Tables emptied or dropped: t in app.data\n"), "{mode}: {told}");
        scene.undo_whole();
        assert_eq!(rows(&scene), 101, "{mode}");
    }
}

#[test]
fn the_user_is_told_to_restart_the_app_of_a_removed_database() {
    let scene = Scene::with(&[]);
    drop(database(&scene, "wal", 100));
    scene.call(|| scene.remove("app.data"));
    assert!(scene.undo_whole().steps[0].reason.as_ref().unwrap().starts_with("restart any app"));
}

#[test]
fn an_emptied_database_is_not_left_beside_a_later_log() {
    let scene = Scene::with(&[]);
    drop(database(&scene, "wal", 100));
    scene.call(|| {
        execute_and_die(&scene, "INSERT INTO t SELECT a FROM t; DELETE FROM t WHERE rowid % 7 = 0");
        scene.write("app.data", "");
    });
    assert_eq!(scene.undo_whole().steps[0].reason, None);
    assert_eq!(rows(&scene), 100);
}

#[test]
fn rows_that_an_app_has_logged_since_its_database_was_emptied_are_a_later_change() {
    let scene = Scene::with(&[]);
    drop(database(&scene, "wal", 100));
    execute_and_die(&scene, "INSERT INTO t VALUES (1)");
    scene.prompt("one");
    scene.call(|| scene.write("app.data", ""));
    tick();
    let log = std::fs::File::options().write(true).open(scene.path("app.data-wal"));
    log.unwrap().set_modified(std::time::SystemTime::now()).unwrap();
    assert!(scene.rewind(1).steps[0].has_failed());
    assert!(scene.undo_whole().steps[0].reason.as_ref().unwrap().contains("changed since"));
    assert_eq!(rows(&scene), 101);
}
