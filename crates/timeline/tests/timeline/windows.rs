//! What only Windows has: reserved names, long paths, files that are held open, and junctions.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;

use steering_project::git::scratch::is_wine;
use steering_project::names::path_of;
use steering_timeline::{Action, Harm};

use crate::scene::{Scene, actions, set_mode, unlike};

#[test]
fn reserved_names_and_long_paths_come_back() {
    let long = format!("{}file", "a folder with a long name/".repeat(12));
    for scene in Scene::both(&[]) {
        let names = ["nul", "con.txt", "aux/notes", "ends with a dot.", &long];
        let paths = names.map(|name| path_of(&scene.path(name)).into_owned());
        for (name, path) in names.iter().zip(&paths) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, name).unwrap();
        }
        let notice = scene.call(|| paths.iter().for_each(|path| fs::remove_file(path).unwrap()));
        assert!(notice.contains("aux/notes, con.txt, ends with a dot., nul"), "{notice}");
        scene.undo_whole();
        assert_eq!(paths.map(|path| fs::read_to_string(path).unwrap()), names);
    }
}

fn held_open(scene: &Scene, file: &str) -> File {
    File::options().read(true).write(true).share_mode(0).open(scene.path(file)).unwrap()
}

#[test]
fn a_file_that_another_program_holds_is_named_as_not_kept() {
    for scene in Scene::both(&[]) {
        scene.write("report.xlsx", "the user's");
        let open = held_open(&scene, "report.xlsx");
        let call = scene.naming("write", Harm::Overwritten, &["report.xlsx"]);
        assert_eq!(scene.begin(&call).unkept.len(), 1);
        scene.end("write");

        drop(open);
        assert_eq!(scene.begin(&call).unkept, []);
        scene.write("report.xlsx", "");
        scene.end("write");
        scene.undo_whole();
        assert_eq!(scene.read("report.xlsx").unwrap(), "the user's");
    }
}

#[test]
fn undo_leaves_a_file_that_another_program_holds_and_can_be_run_again() {
    let scene = Scene::with(&[]);
    for file in ["free", "held"] {
        scene.write(file, "the user's");
    }
    let before = scene.files();
    scene.call(|| ["free", "held"].iter().for_each(|file| scene.write(file, "")));
    let open = held_open(&scene, "held");
    assert_eq!(actions(&scene.undo(Some(1))), [("free", Action::Overwrite), ("held", Action::Skip)]);
    drop(open);
    scene.undo(Some(1));
    assert_eq!(unlike(&scene.files(), &before), [""; 0]);
}

#[test]
fn read_only_files_are_replaced_and_removed() {
    let scene = Scene::with(&[]);
    scene.write("notes", "the user's");
    let before = scene.files();
    scene.call(|| {
        for file in ["notes", "made"] {
            scene.write(file, "the agent's");
            set_mode(scene.path(file), 0o444);
        }
    });
    scene.rewind(1);
    assert_eq!(unlike(&scene.files(), &before), [""; 0]);
}

#[test]
fn a_junction_comes_back_as_one_and_goes_without_its_target() {
    if is_wine() {
        return eprintln!("Skipped: Wine has no junctions.");
    }
    let scene = Scene::with(&["lib/a"]);
    junction::create(scene.root.join("lib"), scene.root.join("old")).unwrap();
    let before = scene.files();
    scene.call(|| {
        fs::remove_dir(scene.path("old")).unwrap();
        junction::create(scene.root.join("lib"), scene.root.join("new")).unwrap();
    });
    scene.undo_whole();
    assert_eq!(unlike(&scene.files(), &before), [""; 0]);
    assert!(junction::exists(scene.path("old")).unwrap());
}

#[test]
fn a_database_goes_back_under_an_app_that_keeps_its_journal_open() {
    let scene = Scene::with(&[]);
    let app = rusqlite::Connection::open(scene.path("dev.db")).unwrap();
    app.execute_batch("PRAGMA journal_mode = TRUNCATE; CREATE TABLE orders(a); INSERT INTO orders VALUES (7)").unwrap();
    scene.call(|| app.execute_batch("DELETE FROM orders").unwrap());
    scene.undo_whole();
    assert_eq!(app.query_row("SELECT a FROM orders", [], |row| row.get(0)), Ok(7));
}
