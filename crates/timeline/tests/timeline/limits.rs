//! The store's size and age, and `forget`.

use std::fs;

use steering_timeline::{Action, Call, Forget, Harm, Limits};

use crate::scene::{Scene, tree};

const MB: usize = 1_000_000;

fn id_in(notice: &str) -> Option<i64> {
    notice.split("pi-steering undo ").nth(1).and_then(|rest| rest.split('`').next()?.parse().ok())
}

#[test]
fn what_is_too_large_is_named_once_and_again_when_it_is_lost() {
    let mut scene = Scene::with(&[]);
    if scene.has_clones() {
        return;
    }
    scene.limits = Limits { file: 50_000, checkpoint: 130_000, ..Limits::default() };
    scene.write(".git/info/exclude", "*.bin\n");
    for (file, size) in [("huge.bin", 60_000), ("large.bin", 49_000), ("medium.bin", 45_000), ("small", 20_000)] {
        scene.write_noise(file, size, size as u64);
    }
    let told = "huge.bin (larger than 0.05 MB); large.bin (past the 0.13 MB that one checkpoint may hold).";
    let notices = scene.begin(&scene.unread("call")).notices;
    assert!(notices[0].ends_with(told), "{notices:?}");
    assert_eq!(scene.timeline().usage(&scene.root).unwrap().not_kept["larger than 0.05 MB"], ["huge.bin"]);
    scene.end("call");
    assert_eq!(scene.begin(&scene.unread("call")).notices, [""; 0]);
    scene.remove("huge.bin");
    let notice = scene.end("call");
    assert!(notice.contains("cannot come back: huge.bin") && id_in(&notice).is_none(), "{notice}");

    // A plain undo does not pass over it.
    scene.call(|| scene.write("small", "edited"));
    scene.undo_whole();
    assert!(scene.undo(None).steps[0].has_failed());
}

#[test]
fn large_versions_go_first_the_largest_project_gives_way_and_a_loss_goes_last() {
    let mut scene = Scene::with(&[]);
    if scene.has_clones() {
        return;
    }
    scene.limits.store = Some(20 * MB as u64);
    scene.git("init -q ../other");
    scene.write_noise("../other/data", 2 * MB, 1);
    scene.begin(&Call { cwd: scene.base.join("other"), ..scene.unread("other") });
    scene.write_noise("../other/data", MB, 1);
    scene.end("other");

    scene.write_noise("lost", 2 * MB, 2);
    let loss = id_in(&scene.call(|| scene.remove("lost")));
    scene.call(|| scene.write("small", "first version"));
    scene.call(|| scene.write("small", "second version"));
    let small = scene.timeline().list(&scene.root).unwrap()[0].id;
    for seed in 10..30 {
        assert_eq!(scene.call(|| scene.write_noise("model", 2 * MB, seed)), "");
        assert!(scene.store_size() <= 20 * MB as u64, "{}", scene.store_size());
    }
    for id in [loss, Some(small), None] {
        assert!(scene.undo(id).steps.iter().all(|step| step.action != Action::Skip), "{id:?}");
    }
    assert!(scene.timeline().list(&scene.base.join("other")).unwrap()[0].files[0].saved);
    assert!(scene.timeline().list(&scene.root).unwrap().iter().any(|entry| !entry.files[0].saved));
}

#[test]
fn the_user_is_told_when_an_announced_loss_has_to_go() {
    let mut scene = Scene::with(&[]);
    if scene.has_clones() {
        return;
    }
    scene.limits.store = Some(10 * MB as u64);
    let mut told = Vec::new();
    for seed in 0..6 {
        scene.write_noise("data", 2 * MB, seed);
        told.extend(scene.begin(&scene.unread("call")).notices);
        scene.remove("data");
        assert!(id_in(&scene.end("call")).is_some());
    }
    assert!(told[0].starts_with("To make room, checkpoint 1 of "), "{told:?}");
    scene.undo_whole();
}

#[test]
fn old_entries_go_and_a_deleted_store_starts_anew() {
    for (mut scene, is_lasting) in Scene::both(&[]).into_iter().zip([false, true]) {
        scene.write("first", "first");
        scene.run("clean -fq");
        scene.limits.days = 1e-7;
        scene.write("second", "second");
        scene.run("clean -fq");
        assert_eq!(scene.timeline().list(&scene.root).unwrap().len(), 1);

        scene.limits = Limits::default();
        scene.write("third", "third");
        scene.call(|| ());
        // Windows lets nobody remove a database that a host has open.
        if is_lasting && cfg!(windows) {
            continue;
        }
        steering_env::fs::remove_tree(&scene.store()).unwrap();
        assert!(scene.try_undo(scene.request()).is_none());
        scene.run("clean -fq");
        scene.undo_whole();
        assert_eq!(scene.read("third").unwrap(), "third");
    }
}

#[test]
fn unchanged_files_and_appended_lines_cost_next_to_nothing() {
    let scene = Scene::with(&[]);
    if scene.has_clones() {
        return;
    }
    scene.write_noise("data", 5 * MB, 1);
    scene.call(|| ());
    let before = scene.store_size();
    for _ in 0..5 {
        scene.call(|| {
            std::io::Write::write_all(&mut fs::File::options().append(true).open(scene.path("data")).unwrap(), b"row")
                .unwrap()
        });
    }
    assert!(scene.store_size() < before + 3 * MB as u64);
}

#[test]
fn forget_frees_a_held_file_and_purges_a_secret() {
    const SECRET: &str = "token-7f3a9c51e2";
    let mut scene = Scene::with(&["a"]);
    scene.limits.file = MB as u64;
    scene.write_noise("big", 5 * MB, 1);
    scene.write(".env", SECRET);
    scene.write("notes", "mine");
    scene.begin(&scene.naming("rm", Harm::Removed, &["big"]));
    scene.remove("big");
    let id = id_in(&scene.end("rm")).unwrap();
    let forget = |what| scene.timeline().forget(&scene.root, &what).unwrap();
    assert!(forget(Forget::Entry(id)).unwrap().freed_bytes >= 5 * MB as u64);
    assert!(forget(Forget::Entry(id)).is_none());

    scene.call(|| fs::rename(scene.root.join(".env"), scene.root.join("moved")).unwrap());
    scene.call(|| (scene.remove("moved"), scene.remove("notes")).1);
    let has_secret = || {
        let has = |file: &std::path::PathBuf| {
            fs::read(file).is_ok_and(|bytes| bytes.windows(SECRET.len()).any(|it| it == SECRET.as_bytes()))
        };
        tree(&scene.store()).keys().any(has)
    };
    assert!(has_secret());
    forget(Forget::Path(".env".into())).unwrap();
    assert!(!has_secret());
    let steps = scene.undo(None).steps;
    assert_eq!((steps[0].action, steps[1].action), (Action::Skip, Action::Restore));

    forget(Forget::All).unwrap();
    assert!(scene.timeline().list(&scene.root).unwrap().is_empty());
    assert!(scene.call(|| scene.remove("")).contains("Removed: notes"));
    scene.undo_whole();
    scene.git("fsck --strict");
}
