//! Renames that change only a name's letter case. On macOS and Windows both names open the one file.

use std::fs;

use steering_timeline::{Call, Harm};

use crate::scene::{Scene, unlike};

/// By way of a third name, since some volumes take the direct rename for none.
fn rename(scene: &Scene, from: &str, to: &str) {
    fs::rename(scene.path(from), scene.path("between")).unwrap();
    fs::rename(scene.path("between"), scene.path(to)).unwrap();
}

#[test]
fn undo_takes_back_a_rename_that_changes_only_the_case() {
    for (from, to) in [("tracked", "Tracked"), ("edited", "EDITED"), ("notes", "Notes"), ("docs", "Docs")] {
        for is_foreseen in [false, true] {
            for scene in Scene::both(&["tracked", "edited", "docs/a"]) {
                for file in ["edited", "notes", "docs/draft"] {
                    scene.write(file, &format!("the user's {file}"));
                }
                let before = scene.files();
                let foreseen = Call { is_exact: false, ..scene.naming("mv", Harm::None, &[from]) };
                scene.begin(&if is_foreseen { foreseen } else { scene.unread("mv") });
                rename(&scene, from, to);
                assert_eq!(scene.end("mv"), "", "{from}");

                // Where the two names are two files, an undo leaves the one that the call made.
                let mut wanted = before;
                if !fs::exists(scene.path(from)).unwrap() {
                    wanted.extend(scene.files());
                }
                let undo = scene.undo_whole();
                assert_eq!(unlike(&scene.files(), &wanted), [""; 0], "{from}: {:#?}", undo.steps);
            }
        }
    }
}

#[test]
fn a_rewind_takes_back_such_a_rename_and_a_later_edit() {
    for scene in Scene::both(&["readme.md"]) {
        scene.write("readme.md", "the user's");
        let before = scene.files();
        scene.prompt("one");
        scene.call(|| rename(&scene, "readme.md", "README.md"));
        scene.call(|| scene.write("README.md", "the agent's"));
        scene.rewind(1);
        assert_eq!(unlike(&scene.files(), &before), [""; 0]);
    }
}

#[test]
fn undo_leaves_the_renamed_file_once_the_user_has_edited_it() {
    for scene in Scene::both(&["readme.md"]) {
        scene.call(|| rename(&scene, "readme.md", "README.md"));
        scene.write("README.md", "the user's");
        scene.undo(Some(1));
        assert_eq!(scene.read("README.md").unwrap(), "the user's");
    }
}

#[test]
fn a_renamed_folder_keeps_its_files_in_a_linked_work_tree_and_with_output_in_it() {
    let scene = Scene::with(&["docs/a"]);
    scene.write(".git/info/exclude", "node_modules\n");
    scene.git("worktree add -q ../linked");
    for file in ["../linked/docs/draft", "../linked/docs/node_modules/x"] {
        scene.write(file, file);
    }
    scene.prompt("one");
    scene.call(|| rename(&scene, "../linked/docs", "../linked/Docs"));
    let is_one_folder = fs::exists(scene.path("../linked/docs")).unwrap();
    scene.rewind(1);
    assert_eq!(scene.read("../linked/docs/a").unwrap(), "docs/a");
    assert_eq!(scene.read("../linked/docs/draft").unwrap(), "../linked/docs/draft");
    let names = fs::read_dir(scene.path("../linked")).unwrap().map(|entry| entry.unwrap().file_name());
    assert_eq!(names.filter(|name| name == "Docs").count(), usize::from(!is_one_folder));
}

#[test]
fn a_renamed_file_with_no_copy_is_renamed_back() {
    let mut scene = Scene::with(&[]);
    scene.limits.file = 1000;
    scene.write_noise("video", 5000, 1);
    let before = scene.files();
    scene.call(|| rename(&scene, "video", "Video"));
    scene.rewind(1);
    assert_eq!(unlike(&scene.files(), &before), [""; 0]);
}
