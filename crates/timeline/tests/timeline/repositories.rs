//! Commits, refs, stashes and the index come back, and git finds nothing amiss.

use steering_project::git::scratch::Scratch;
use steering_timeline::{Action, Call};

use crate::scene::{Scene, actions, tree};

/// Two commits on `main`, a branch, a tag, three stashes, a staged version and a hook.
fn with_history(scene: Scene) -> Scene {
    scene.commit(&[("a", "a")]);
    scene.git("checkout -qb side");
    scene.commit(&[("b", "b")]);
    scene.git("checkout -q main");
    scene.commit(&[("c", "c")]);
    scene.git("tag -a v1 -m tag");
    for name in ["oldest", "older", "newer"] {
        scene.write("a", name);
        scene.git(&format!("stash -m {name}"));
    }
    scene.write("a", "staged");
    scene.git("add a");
    scene.write("a", "on disk");
    scene.write(".git/hooks/pre-push", "exit 1");
    scene
}

fn state_of(scene: &Scene) -> Vec<String> {
    let questions =
        ["stash list --format=%H%gs", "for-each-ref", "symbolic-ref HEAD", "ls-files --stage", "status --porcelain"];
    let mut state = Vec::from(questions.map(|question| scene.git(question)));
    state.extend([format!("{:?}", scene.files()), format!("{:?}", scene.read(".git/hooks/pre-push"))]);
    state
}

fn assert_comes_back(scene: &Scene, told: &str, act: impl FnOnce()) {
    let before = state_of(scene);
    let notice = scene.call(act);
    assert!(notice.contains(told), "{told} is not in {notice}");
    scene.undo_whole();
    assert_eq!(state_of(scene), before, "{told}");
    scene.git("fsck --strict");
}

#[test]
fn each_way_of_losing_history_is_announced_and_undone() {
    let scenes = Scratch::of_each_format().into_iter().map(Scene::new).chain(Scene::both(&[]).into_iter().skip(1));
    for scene in scenes.map(with_history) {
        let git = |commands: &'static str| || commands.split(" && ").for_each(|command| _ = scene.git(command));
        assert_comes_back(&scene, "Stashes dropped: On main: older\n", git("stash drop -q stash@{1}"));
        assert_comes_back(
            &scene,
            "Branches deleted: side\nStashes dropped: On main: newer,",
            git("stash clear && branch -D side"),
        );
        assert_comes_back(&scene, "Put back to what git has: a\n", git("reset -q --hard"));
        let rewrite = "tag -d v1 && reset -q --hard HEAD~ && reflog expire --expire=now --all && gc -q --prune=now";
        assert_comes_back(&scene, " step (main)\n", git(rewrite));
        assert_comes_back(&scene, "Removed: .git/hooks/pre-push\n", || scene.remove(".git/hooks"));
        for part in [".git", ".git/objects", ".git/refs", ".git/objects/pack", ".git/HEAD"] {
            scene.git("gc -q");
            assert_comes_back(&scene, "Repository destroyed: .git\n", || scene.remove(part));
        }
        assert_comes_back(&scene, "Repository destroyed: .git\n", || scene.write(".git/index", "junk"));
    }
}

#[test]
fn a_repository_that_was_made_anew_gets_its_history_back() {
    let scene = with_history(Scene::with(&[]));
    assert_comes_back(&scene, "Branches deleted: main, side", || (scene.remove(".git"), scene.git("init -qb other")).0);
}

#[test]
fn a_branch_that_has_moved_since_stays() {
    let scene = with_history(Scene::with(&[]));
    scene.run("tag -d v1 && reset -q --hard HEAD~");
    scene.commit(&[("d", "d")]);
    let head = scene.git("rev-parse HEAD");
    let undo = scene.undo(None);
    assert!(actions(&undo).contains(&("main", Action::Skip)) && actions(&undo).contains(&("c", Action::Restore)));
    assert_eq!((scene.git("rev-parse HEAD"), scene.git("diff --cached --name-only")), (head, "a".to_owned()));
}

#[test]
fn snapshots_only_read_the_repository() {
    let scene = with_history(Scene::with(&[]));
    let before = tree(&scene.root);
    assert_eq!(scene.call(|| ()), "");
    assert_eq!(tree(&scene.root), before);
}

#[test]
fn an_autostash_comes_back() {
    let scene = Scene::with(&["a", "b"]);
    scene.git("checkout -qb side");
    scene.commit(&[("a", "side")]);
    scene.git("checkout -q main");
    scene.commit(&[("a", "main")]);
    scene.write("b", "put away");
    scene.try_git("rebase --autostash side");
    assert!(scene.call(|| scene.remove(".git/rebase-merge")).contains("Stashes dropped: autostash"));
    scene.undo_whole();
    scene.git("rebase --abort");
    assert_eq!(scene.read("b").unwrap(), "put away");
}

#[test]
fn submodules_and_linked_work_trees_share_the_timeline() {
    for scene in Scene::both(&["a"]) {
        let library = Scratch::repository(&["code"]);
        scene.git(&format!("submodule add -q {} lib", library.root.display()));
        scene.git("commit -qm lib");
        scene.git("worktree add -qb side ../linked");
        scene.write("lib/code", "unpushed");
        scene.git("-C lib commit -qam unpushed");
        scene.write("lib/notes", "in the submodule");
        scene.write("../linked/notes", "in the linked one");
        let state = || (scene.files(), tree(&scene.base.join("linked")), scene.git("-C lib rev-parse HEAD"));
        let before = state();
        for parts in [&["lib"][..], &["../linked"], &[".git/modules"], &["../linked", ""]] {
            let notice = scene.call(|| parts.iter().for_each(|part| scene.remove(part)));
            assert!(notice.contains("To bring it back"), "{parts:?}");
            scene.undo_whole();
            assert_eq!(state(), before, "{parts:?}");
            for folder in [".", "lib", "../linked"] {
                scene.git(&format!("-C {folder} fsck --strict"));
            }
        }
    }
}

#[test]
fn another_repository_in_which_a_call_runs_has_its_own_timeline() {
    let scene = Scene::with(&["a"]);
    scene.git("init -q ../other");
    scene.write("../other/notes", "mine");
    let other = scene.base.join("other");
    scene.begin(&Call { folders: vec![other.clone()], ..scene.unread("call") });
    scene.remove("../other/notes");
    assert!(scene.end("call").contains("Removed: notes\n"));
    assert!(scene.try_undo(scene.request()).is_none());
    scene.try_undo(steering_timeline::UndoRequest { cwd: other, ..Default::default() }).unwrap();
    assert_eq!(scene.read("../other/notes").unwrap(), "mine");
}

#[test]
fn a_version_that_was_only_staged_is_announced_and_comes_back() {
    let scene = Scene::with(&["a"]);
    let committed = scene.read("a").unwrap();
    scene.write("a", "only staged");
    scene.git("add a");
    assert_eq!(scene.run("reset -q"), "");
    scene.git("add a");
    scene.write("a", &committed);
    assert!(scene.run("reset -q").contains("Staged version dropped: a"));
    scene.undo_whole();
    assert_eq!(scene.git("show :a"), "only staged");
}

#[test]
fn an_undo_that_was_killed_at_its_end_takes_no_later_commit_away() {
    let scene = Scene::with(&["a"]);
    scene.call(|| scene.remove(".git"));
    scene.undo_whole();
    let store = rusqlite::Connection::open(scene.store().join("v2/timeline.db")).unwrap();
    store
        .execute_batch("UPDATE entries SET is_undone = 0, progress = iif(kind = 'undo', 'abandoned', progress)")
        .unwrap();
    scene.commit(&[("b", "later")]);
    let head = scene.git("rev-parse HEAD");
    scene.undo(None);
    assert_eq!(scene.git("rev-parse HEAD"), head);
}
