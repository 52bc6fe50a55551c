//! What comes back, and what stays.

use std::fs;

use steering_project::Stamp;
use steering_project::git::scratch::is_wine;
use steering_project::names::text_of;
use steering_timeline::{Action, Harm, UndoRequest};

use crate::scene::{Scene, actions, numbered, set_mode, tree, unlike};

#[test]
fn a_removed_project_comes_back_with_its_bytes_modes_links_and_folders() {
    // Wine cannot remove the project of a host that watches it.
    for scene in
        Scene::both(&["a", "clean", "src/secret", "src/deep/run"]).into_iter().take(if is_wine() { 1 } else { 2 })
    {
        scene.write(".git/info/exclude", ".env\ndata/\n");
        for file in ["a", ".env", "private/run.sh", "100%41", "data/set/1.csv"] {
            scene.write(file, &format!("{file}\r\n\0"));
        }
        #[cfg(unix)]
        scene.write("two\nlines", "");
        #[cfg(target_os = "linux")]
        fs::write(scene.root.join(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"caf\xe9")), "")
            .unwrap();
        fs::create_dir_all(scene.root.join("data/empty/inner")).unwrap();
        _ = scene.link("../nowhere", "private/link");
        let modes = [
            ("private/run.sh", 0o751),
            (".env", 0o400),
            ("src/secret", 0o600),
            ("src/deep", 0o750),
            ("private", 0o500),
        ];
        for (path, mode) in modes {
            set_mode(scene.root.join(path), mode);
        }
        let before = tree(&scene.root);
        assert_eq!(scene.call(|| ()), "");
        assert_eq!(tree(&scene.root), before);

        let unseal = || set_mode(scene.root.join("private"), 0o700);
        let notice = scene.call(|| (unseal(), scene.remove("")).1);
        assert!(notice.contains("Repository destroyed: .git\nRemoved: .env, 100%41, a, "), "{notice}");
        assert_eq!(scene.undo_whole().saved_as, None);
        assert_eq!(unlike(&tree(&scene.root), &before), [""; 0]);
        unseal();
    }
}

#[test]
#[cfg(unix)]
fn the_store_is_private() {
    let scene = Scene::with(&[]);
    scene.write("notes", "mine");
    scene.run("clean -fq");
    let is_open = |(path, (mode, _)): &(std::path::PathBuf, (u32, String))| {
        mode & 0o077 != 0 && !Stamp::of_entry(path).unwrap().is_hard_linked()
    };
    assert_eq!(tree(&scene.store()).into_iter().find(is_open), None);
}

#[test]
fn later_edits_stay_and_a_collision_leaves_the_file_as_it_is() {
    for scene in Scene::both(&[]) {
        let text = numbered(40);
        scene.commit(&[("merges", &text), ("collides", &text), ("other", "other")]);
        for file in ["merges", "collides"] {
            scene.write(file, &text.replace("line 2\n", "first\n"));
        }
        scene.run("checkout .");
        scene.write("merges", &text.replace("line 30\n", "second\n"));
        scene.write("collides", &text.replace("line 2\n", "second\n"));
        scene.write("other", "since");

        let undo = scene.undo(None);
        assert_eq!(actions(&undo), [("collides", Action::Skip), ("merges", Action::Merge)]);
        assert_eq!(scene.read("merges").unwrap(), text.replace("line 2\n", "first\n").replace("line 30\n", "second\n"));
        assert!(scene.read("collides").unwrap().contains("second"));
        assert!(fs::read_to_string(undo.steps[0].copy.as_ref().unwrap()).unwrap().contains("first"));

        let forced = scene.try_undo(UndoRequest { is_forced: true, ..scene.request() }).unwrap();
        assert_eq!(actions(&forced), [("collides", Action::Overwrite), ("merges", Action::None)]);
        assert!(scene.read("collides").unwrap().contains("first"));
        scene.undo(forced.saved_as);
        assert!(scene.read("collides").unwrap().contains("second"));
        assert_eq!(scene.read("other").unwrap(), "since");
    }
}

#[test]
fn a_committed_file_comes_back_as_it_was_on_the_disk() {
    for scene in Scene::both(&[]) {
        scene.git("config filter.strip.clean head\t-1");
        scene.write(".gitattributes", "*.txt text=auto\n*.nb filter=strip\n");
        scene.write("crlf.txt", "one\r\ntwo\r\n");
        scene.write("book.nb", "cell\noutput that no commit has\n");
        scene.write("plain", "plain\n");
        // Git trusts a file's stamp only if the index is younger.
        crate::scene::tick();
        scene.git("add -A");
        scene.git("commit -qm files");
        let before = scene.files();
        let notice = scene.call(|| ["crlf.txt", "book.nb", "plain"].iter().for_each(|file| scene.remove(file)));
        assert!(notice.contains("Removed: book.nb\n"), "{notice}");
        scene.undo_whole();
        assert_eq!(scene.files(), before);
    }
}

#[test]
fn a_preview_and_only_leave_the_rest() {
    let scene = Scene::with(&[]);
    scene.write("a b", "old\n");
    for file in ["notes/one", "notes/two", ".env"] {
        scene.write(file, "KEY=value\n");
    }
    scene.call(|| (scene.remove("notes"), scene.remove(".env"), scene.write("a b", "new\n")).2);
    let after = scene.files();
    let diff = scene.try_undo(UndoRequest { wants_diff: true, ..scene.request() }).unwrap().diff.unwrap();
    assert!(diff.starts_with("# .env is left out: it is a secret file\n"), "{diff}");
    fs::write(scene.base.join("patch"), diff).unwrap();
    scene.git("apply --check ../patch");
    assert_eq!(scene.files(), after);

    let only = |path: &str| scene.try_undo(UndoRequest { only: vec![path.into()], ..scene.request() });
    assert_eq!(actions(&only("notes/two").unwrap()), [("notes/two", Action::Restore)]);
    assert_eq!((scene.read("notes/one"), scene.read(".env")), (None, None));
    assert!(only("unknown").is_none());
    scene.undo_whole();
    assert!(scene.read("notes/one").is_some());
}

#[test]
fn nothing_is_written_through_a_link_or_over_a_folder() {
    let scene = Scene::with(&[]);
    for file in ["file", "folder/inner"] {
        scene.write(file, file);
    }
    scene.run("clean -fdq");
    scene.write("file/made", "x");
    scene.write("elsewhere/inner", "x");
    if !scene.link("elsewhere", "folder") {
        scene.write("folder", "a file");
    }
    let before = scene.files();
    for is_forced in [false, true] {
        let undo = scene.try_undo(UndoRequest { id: Some(1), is_forced, only: vec!["file".into()], ..scene.request() });
        assert_eq!(actions(&undo.unwrap()), [("file", Action::Skip)]);
    }
    assert!(scene.undo(Some(1)).steps.iter().all(|step| step.action == Action::Skip));
    assert_eq!(scene.files(), before);
}

#[test]
fn a_plain_undo_takes_the_latest_loss_before_later_edits() {
    let scene = Scene::with(&["a"]);
    for file in ["first", "second"] {
        scene.write(file, file);
    }
    scene.call(|| scene.remove("first"));
    scene.call(|| scene.remove("second"));
    scene.call(|| scene.write("a", "edited"));
    let undone = [(); 3].map(|()| scene.undo_whole().steps.remove(0).name);
    assert_eq!(undone, ["second", "first", "a"]);
}

#[test]
fn a_foreseen_removal_of_any_size_is_held_by_a_link_and_let_go_if_it_does_not_happen() {
    for mut scene in Scene::both(&[]) {
        scene.limits.file = 10_000;
        scene.write_noise("big", 20_000, 1);
        let is_linked = || Stamp::at(&scene.root.join("big")).unwrap().is_hard_linked();
        let before = scene.files();
        let call = scene.naming("rm", Harm::Removed, &["big"]);

        assert_eq!(scene.begin(&call).unkept, []);
        assert_eq!((is_linked(), scene.end("rm"), is_linked()), (true, String::new(), false));
        scene.begin(&call);
        scene.session().abandon("rm").unwrap();
        assert!(!is_linked());
        scene.begin(&call);
        scene.session().stop(None).unwrap();
        assert!(!is_linked());
        scene.begin(&call);
        fs::rename(scene.root.join("big"), scene.root.join("moved")).unwrap();
        scene.end("rm");
        fs::rename(scene.root.join("moved"), scene.root.join("big")).unwrap();
        scene.call(|| ());

        let unkept = scene.begin(&scene.naming("overwrite", Harm::Overwritten, &["big"])).unkept;
        assert_eq!(unkept[0].reason, "larger than 0.01 MB");
        scene.end("overwrite");

        scene.begin(&call);
        scene.remove("big");
        assert!(scene.end("rm").contains("Removed: big\nTo bring it back"));
        scene.undo_whole();
        assert_eq!(scene.files(), before);
    }
}

#[test]
fn a_linked_file_that_is_written_to_is_not_taken_for_saved() {
    let mut scene = Scene::with(&[]);
    scene.limits.file = 10_000;
    scene.write_noise("big", 20_000, 1);
    scene.begin(&scene.naming("rm", Harm::Removed, &["big"]));
    scene.write_noise("big", 20_000, 2);
    scene.remove("big");
    scene.end("rm");
    assert_eq!(scene.undo(None).steps[0].reason.as_deref(), Some("its copy is damaged"));
    assert_eq!(scene.read("big"), None);
}

#[test]
fn a_damaged_copy_is_never_written() {
    let scene = Scene::with(&[]);
    scene.write("notes", "the only copy");
    scene.run("clean -fq");
    let store = rusqlite::Connection::open(scene.store().join("v2/timeline.db")).unwrap();
    assert_eq!(store.execute("UPDATE chunks SET bytes = x'00' WHERE bytes = CAST('the only copy' AS BLOB)", []), Ok(1));
    assert_eq!(scene.undo(None).steps[0].reason.as_deref(), Some("its copy is damaged"));
    assert_eq!(scene.files().len(), 1);
}

#[test]
fn at_home_only_named_files_are_kept() {
    let scene = Scene::with(&[]);
    for file in ["../named", "../other"] {
        scene.write(file, file);
    }
    let mut call = scene.naming("call", Harm::Removed, &[]);
    call.files.insert(
        format!("{}/named", scene.base.text()),
        steering_timeline::Target { harm: Harm::Removed, is_scratch: false },
    );
    (call.cwd, call.is_understood, call.is_exact) = (scene.base.to_path_buf(), false, false);
    assert!(scene.begin(&call).notices[0].contains("only the files that a call is seen"));
    for file in ["../named", "../other"] {
        scene.remove(file);
    }
    assert!(scene.end("call").contains("Removed: named\n"));
    assert_eq!(scene.begin(&call).notices, [""; 0]);
    assert!(scene.try_undo(scene.request()).is_none());
    scene.try_undo(UndoRequest { cwd: scene.base.to_path_buf(), ..UndoRequest::default() }).unwrap();
    assert_eq!((scene.read("../named").unwrap().as_str(), scene.read("../other")), ("../named", None));
}

#[test]
fn a_project_with_no_repository_is_kept_whole() {
    let scene = Scene::new(steering_project::git::scratch::Scratch::plain());
    scene.write("docs/plan", "plan");
    let before = scene.files();
    assert!(scene.call(|| scene.remove("docs")).contains("Removed: docs/plan"));
    scene.undo_whole();
    assert_eq!(scene.files(), before);
}

#[test]
fn a_write_through_a_hard_link_is_seen() {
    for scene in Scene::both(&["a"]) {
        scene.write("notes", "the first draft");
        fs::hard_link(scene.root.join("notes"), scene.base.join("twin")).unwrap();
        assert!(scene.call(|| scene.write("../twin", "")).contains("Emptied or replaced: notes"));
        scene.undo_whole();
        assert_eq!(scene.read("notes").unwrap(), "the first draft");
    }
}

#[test]
fn a_write_through_a_hard_link_is_taken_back_under_every_name() {
    // It records no births.
    if is_wine() {
        return;
    }
    for is_named in [true, false] {
        for scene in Scene::both(&[]) {
            scene.write("one", "the user's");
            fs::hard_link(scene.path("one"), scene.path("two")).unwrap();
            let both = || ["one", "two"].map(|name| scene.read(name).unwrap());
            scene.begin(&if is_named {
                scene.naming("call", Harm::Overwritten, &["one"])
            } else {
                scene.unread("call")
            });
            scene.write("one", "x");
            scene.end("call");
            let undo = scene.undo_whole();
            assert_eq!(both(), ["the user's"; 2]);
            scene.undo(undo.saved_as);
            assert_eq!(both(), ["x"; 2]);
        }
    }
}

#[test]
fn a_hard_link_that_is_made_after_the_write_keeps_its_bytes() {
    for earlier in [vec![], vec!["two"]] {
        let scene = Scene::with(&[]);
        let link = |name| fs::hard_link(scene.path("one"), scene.path(name)).unwrap();
        scene.write("one", "the user's");
        earlier.into_iter().for_each(link);
        scene.call(|| scene.write("one", "x"));
        link("../backup");
        assert!(scene.undo_whole().steps[0].reason.as_ref().unwrap().ends_with("no longer a hard link"));
        assert_eq!(["one", "../backup"].map(|name| scene.read(name).unwrap()), ["the user's", "x"]);
    }
}

#[test]
fn the_stores_own_link_is_not_written_through() {
    let mut scene = Scene::with(&[]);
    scene.limits.file = 1000;
    scene.write("one", "first");
    fs::hard_link(scene.path("one"), scene.path("../two")).unwrap();
    scene.begin(&scene.naming("write", Harm::Overwritten, &["one"]));
    scene.write("one", &"x".repeat(2000));
    scene.end("write");
    let outside = scene.base.join("two");
    let mut removal = scene.naming("rm", Harm::Removed, &["one"]);
    removal.files = removal.files.into_values().map(|target| (text_of(&outside), target)).collect();
    scene.begin(&removal);
    fs::remove_file(&outside).unwrap();
    scene.end("rm");
    let [removal, write] = [0, 1].map(|at| scene.timeline().list(&scene.root).unwrap()[at].id);
    for id in [write, removal] {
        assert_eq!(scene.undo(Some(id)).steps.iter().filter(|step| step.has_failed()).count(), 0);
    }
    assert_eq!(["one", "../two"].map(|name| scene.read(name).unwrap().len()), [5, 2000]);
}

#[test]
#[cfg(unix)]
fn no_folder_behind_a_link_is_opened() {
    let scene = Scene::with(&[]);
    scene.write("folder/inner/file", "the user's");
    scene.write("../other/inner/file", "another");
    set_mode(scene.path("../other/inner"), 0o555);
    scene.call(|| {
        scene.remove("folder");
        assert!(scene.link("../other", "folder"));
    });
    scene.undo_whole();
    assert_eq!(Stamp::of_entry(&scene.base.join("other/inner")).unwrap().mode, 0o555);
    set_mode(scene.path("../other/inner"), 0o755);
}

#[test]
fn a_hard_link_that_took_a_files_place_is_not_written_through() {
    let scene = Scene::with(&[]);
    scene.write("one", "first");
    scene.write("two", "second");
    scene.call(|| {
        fs::hard_link(scene.path("two"), scene.path("new")).unwrap();
        fs::rename(scene.path("new"), scene.path("one")).unwrap();
    });
    scene.undo_whole();
    assert_eq!(["one", "two"].map(|name| scene.read(name).unwrap()), ["first", "second"]);
}

#[test]
#[cfg(target_os = "linux")]
fn read_only_folders_and_databases_are_opened_and_closed_again() {
    const CAPABILITIES_3: u32 = 0x2008_0522;
    // SAFETY: both arrays have the layout that capset reads. It makes this one thread obey modes, even as root.
    assert_eq!(unsafe { libc::syscall(libc::SYS_capset, [CAPABILITIES_3, 0].as_mut_ptr(), [0u32; 6].as_ptr()) }, 0);
    let scene = Scene::with(&[]);
    let sql = |sql| rusqlite::Connection::open(scene.path("sealed/app.db")).unwrap().execute_batch(sql).unwrap();
    let set_modes = |folder, file| {
        set_mode(scene.path("sealed/app.db"), file);
        set_mode(scene.path("sealed"), folder);
    };
    for file in ["sealed/edited", "sealed/inner/removed"] {
        scene.write(file, file);
    }
    sql("CREATE TABLE t AS SELECT 1");
    set_modes(0o555, 0o444);
    let modes_and_texts = || {
        let mut files = scene.files();
        files.get_mut(&scene.root.join("sealed/app.db")).unwrap().1.clear();
        files
    };
    let before = modes_and_texts();
    scene.prompt("one");
    scene.call(|| {
        set_modes(0o755, 0o644);
        scene.write("sealed/edited", "x");
        scene.remove("sealed/inner");
        sql("DROP TABLE t");
        set_modes(0o555, 0o444);
        scene.write("made/file", "x");
        set_mode(scene.path("made"), 0o555);
    });
    scene.rewind(1);
    assert_eq!(unlike(&modes_and_texts(), &before), [""; 0]);
    sql("SELECT * FROM t");
    set_modes(0o755, 0o644);
}
