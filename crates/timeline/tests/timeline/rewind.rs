//! Reviewing a session, and rewinding it.

use std::fs;

use serde_json::{Value, json};
use steering_project::git::scratch::is_wine;
use steering_timeline::{Action, Harm, Kinship, Note, Noted, ReviewRequest, Rewind, RewindRequest, Stop};

use crate::scene::{Scene, numbered, tick, unlike};

impl Scene {
    pub fn prompt(&self, text: &str) {
        tick();
        self.session().prompt(&self.root, &|| text.to_owned(), None, false).unwrap();
    }

    pub fn review_of(&self, session: Option<&str>) -> Value {
        let request =
            ReviewRequest { cwd: self.root.to_path_buf(), session: session.map(Into::into), wants_diff: true };
        json!(self.timeline().review(&request).unwrap().unwrap())
    }

    fn review(&self) -> Value {
        self.review_of(None)
    }

    fn rewinding(&self, prompt: i64) -> RewindRequest {
        RewindRequest { cwd: self.root.to_path_buf(), prompt, ..RewindRequest::default() }
    }

    pub fn rewind(&self, prompt: i64) -> Rewind {
        tick();
        self.timeline().rewind(&self.rewinding(prompt)).unwrap().unwrap()
    }

    fn commit_as_agent(&self, file: &str) -> String {
        self.call(|| self.commit(&[(file, file)]));
        self.git("rev-parse HEAD")
    }

    fn add_remote(&self) {
        self.git("init -q --bare ../remote.git");
        self.git("remote add origin ../remote.git");
        self.git("push -q -u origin main");
    }
}

fn with(rewind: &Rewind, action: Action) -> Vec<&str> {
    rewind.steps.iter().filter(|step| step.action == action).map(|step| step.name.as_str()).collect()
}

#[test]
fn a_review_has_each_prompts_net_changes_without_the_users() {
    let scene = Scene::with(&["gone", "mine"]);
    scene.commit(&[("old", &numbered(9)), ("text", &numbered(30))]);
    scene.call(|| scene.write("early", "before any prompt\n"));
    scene.prompt("Second");
    scene.call(|| {
        scene.git("mv old new");
        scene.write("text", &numbered(31));
        scene.write("scratch", "");
    });
    scene.write("mine", "the user's");
    scene.write("text", &numbered(31).replace("line 2\n", "the user's\n"));
    scene.call(|| {
        scene.write("new", &numbered(11));
        scene.write("text", &numbered(32).replace("line 2\n", "the user's\n"));
        ["gone", "scratch"].into_iter().for_each(|file| scene.remove(file));
    });
    scene.run("switch -qc topic && commit -qm moved");

    let review = scene.review();
    let [first, second] = [0, 1].map(|at| &review["prompts"][at]);
    assert_eq!([&first["number"], &first["text"], &second["number"]], [&json!(1), &json!(""), &json!(2)]);
    let files = json!([
        { "path": "gone", "change": "removed", "unsure": false },
        { "path": "new", "change": "renamed", "from": "old", "unsure": false },
        { "path": "text", "change": "changed", "unsure": false },
    ]);
    assert_eq!(second["files"], files);
    assert_eq!(second["lines"], json!({ "added": 4, "removed": 1 }));
    assert_eq!([&second["refs"][1]["commits"], &second["refs"][0]["to"]], [&json!(1), &json!("refs/heads/topic")]);
    let diff = review["diff"].as_str().unwrap();
    assert!(diff.contains("+line 32") && !diff.contains("the user's"), "{diff}");
}

#[test]
fn a_diff_hides_a_secret_file_and_its_copy() {
    let scene = Scene::with(&["a"]);
    scene.write(".env", "KEY=hidden\n");
    scene.call(|| scene.write("copy.txt", "KEY=hidden\n"));
    scene.call(|| scene.write(".env", "KEY=hidden too\n"));
    assert!(!scene.review()["diff"].as_str().unwrap().contains("hidden"));
}

#[test]
fn a_question_counts_as_a_stop_until_its_call_has_run() {
    let scene = Scene::with(&["a"]);
    let stop = Stop { rule: "rule".into(), source: "user".into(), pass_id: None, is_asked: true };
    let what = Noted::Verdict { stop: Some(stop), irreversible: Vec::new() };
    scene.begin(&scene.unread("call"));
    let note = Note { call: "call".into(), subagent: None, label: "call".into(), time: 0, what };
    scene.session().note(&scene.root, vec![note]).unwrap();
    let counts = || ["stopped", "calls"].map(|list| scene.review()["prompts"][0][list].as_array().unwrap().len());
    assert_eq!(counts(), [1, 0]);
    scene.end("call");
    assert_eq!(counts(), [0, 1]);
}

#[test]
fn a_pushed_commit_stays_and_a_later_one_goes() {
    let scene = Scene::with(&["a"]);
    scene.add_remote();
    scene.run("switch -qc topic");
    let pushed = scene.commit_as_agent("pushed");
    scene.commit_as_agent("local");
    scene.git(&format!("push -q origin {pushed}:refs/heads/topic"));
    let rewind = scene.rewind(1);
    assert_eq!(with(&rewind, Action::Keep), ["topic", "topic"]);
    assert!(!rewind.steps.iter().any(|step| step.has_failed()));
    assert_eq!([scene.git("rev-parse HEAD"), scene.git("status --short")], [pushed, " D pushed".into()]);
}

#[test]
fn a_pull_goes_back() {
    let scene = Scene::with(&["a"]);
    scene.add_remote();
    let before = scene.git("rev-parse HEAD");
    scene.commit(&[("theirs", "theirs")]);
    scene.git("push -q ../remote.git main");
    scene.git("reset -q --hard HEAD~");
    scene.run("pull -q");
    scene.rewind(1);
    assert_eq!([scene.git("rev-parse HEAD"), scene.git("status --short")], [before, String::new()]);
}

#[test]
fn a_commit_below_the_users_stays_and_only_its_files_go_back() {
    let scene = Scene::with(&["a"]);
    scene.commit_as_agent("below");
    scene.commit(&[("users", "users")]);
    let users = scene.git("rev-parse HEAD");
    scene.commit_as_agent("above");
    assert_eq!(with(&scene.rewind(1), Action::Keep), ["main"]);
    assert_eq!([scene.git("rev-parse HEAD"), scene.git("status --short")], [users, " D below".into()]);
}

#[test]
fn an_index_goes_back_with_a_head_that_moved_in_an_earlier_call() {
    let scene = Scene::with(&["a"]);
    scene.commit(&[("a", "second")]);
    scene.run("reset -q --soft HEAD~");
    scene.run("reset -q");
    scene.rewind(1);
    assert_eq!(scene.git("status --short"), "");
}

#[test]
fn a_new_branch_that_the_user_has_checked_out_stays() {
    let scene = Scene::with(&["a"]);
    scene.run("branch topic");
    scene.git("switch -q topic");
    assert_eq!(with(&scene.rewind(1), Action::Keep), ["topic"]);
    assert_eq!(scene.git("status --short"), "");
}

#[test]
fn a_clone_and_a_work_tree_go_whole_and_come_back_whole() {
    for command in ["clone -q . vendor/copy", "worktree add -q -b topic inner", "worktree add -q -b topic ../beside"] {
        let scene = Scene::with(&["a", "src/b"]);
        let tree = command.rsplit(' ').next().unwrap();
        let before = scene.files();
        scene.run(command);
        assert_eq!(with(&scene.rewind(1), Action::Skip), [""; 0], "{command}");
        assert_eq!(unlike(&scene.files(), &before), [""; 0], "{command}");
        assert!(!scene.root.join(tree).exists(), "{command}");
        assert_eq!([scene.git("branch --list topic"), scene.git("worktree prune -nv")], ["", ""]);

        scene.undo_whole();
        assert_eq!(scene.git(&format!("-C {tree} status --short")), "", "{command}");
        scene.git(&format!("-C {tree} fsck"));
    }
}

#[test]
fn a_clone_in_which_the_user_has_worked_stays_whole() {
    let scene = Scene::with(&["a", "b"]);
    scene.run("clone -q . copy");
    scene.write("copy/a", "the user's");
    assert_eq!(with(&scene.rewind(1), Action::Keep), ["copy/.git"]);
    assert_eq!(scene.git("-C copy status --short"), " M a");
}

#[test]
fn a_moved_file_that_is_too_large_to_copy_is_moved_back() {
    let mut scene = Scene::with(&["a"]);
    scene.limits.file = 1000;
    for file in ["data/one", "data/two"] {
        scene.write_noise(file, 5000, 1);
    }
    let before = scene.files();
    scene.call(|| fs::rename(scene.root.join("data"), scene.root.join("moved")).unwrap());
    let after = scene.files();
    scene.rewind(1);
    assert_eq!(unlike(&scene.files(), &before), [""; 0]);
    scene.undo_whole();
    assert_eq!(unlike(&scene.files(), &after), [""; 0]);

    // A file that is moved and then written is known by its birth, which Wine does not record.
    if is_wine() {
        return;
    }
    scene.prompt("Again");
    scene.call(|| {
        fs::rename(scene.root.join("moved/one"), scene.root.join("changed")).unwrap();
        scene.write_noise("changed", 6000, 2);
    });
    assert_eq!(with(&scene.rewind(2), Action::Skip), ["changed", "moved/one"]);
}

#[test]
fn what_changed_during_a_call_that_never_ended_stays() {
    let scene = Scene::with(&["a"]);
    scene.begin(&scene.unread("refused"));
    scene.write("a", "the user's");
    scene.prompt("Next");
    assert_eq!(with(&scene.rewind(1), Action::Keep), ["refused"]);
    assert_eq!(scene.read("a").unwrap(), "the user's");
}

#[test]
fn a_collision_waits_for_force_and_the_rest_is_not_taken_back_twice() {
    let scene = Scene::with(&["a", "b"]);
    scene.call(|| ["a", "b", "new"].into_iter().for_each(|file| scene.write(file, "agent")));
    ["a", "new"].into_iter().for_each(|file| scene.write(file, "user"));
    assert_eq!(with(&scene.rewind(1), Action::Skip), ["a", "new"]);
    scene.write("b", "later");
    scene.timeline().rewind(&RewindRequest { is_forced: true, ..scene.rewinding(1) }).unwrap().unwrap();
    assert_eq!(scene.git("status --short"), " M b");
}

#[test]
fn a_rewind_tells_the_model_once_and_leaves_the_agent_its_earlier_work() {
    let scene = Scene::with(&["a"]);
    scene.write("notes", "the user's");
    scene.call(|| scene.write("own", "first"));
    scene.prompt("Second");
    scene.call(|| {
        scene.write("own", "second");
        scene.write("Cargo.lock", "");
        scene.remove("notes");
    });
    assert_eq!(scene.rewind(2).lock_files, ["Cargo.lock"]);
    assert!(scene.owns("own") && !scene.owns("notes"));
    let told = scene.session().take_messages().unwrap();
    assert!(told[0].ends_with("rely on them: Cargo.lock, notes, own"), "{told:?}");
    assert_eq!(scene.session().take_messages().unwrap(), [""; 0]);

    let state = || {
        let prompt = &scene.review()["prompts"][1];
        [prompt["rewound"].clone(), prompt["losses"][0]["undone"].clone()]
    };
    assert_eq!(state(), [true, true]);
    scene.undo_whole();
    assert_eq!(state(), [false, false]);
    assert_eq!(scene.session().take_messages().unwrap().len(), 1);
}

#[test]
fn a_fork_goes_on_from_its_parents_prompts_and_a_subagent_works_under_them() {
    let scene = Scene::with(&["a"]);
    scene.prompt("Parent");
    scene.call(|| scene.write("parents", "parent"));
    for (name, kinship) in [("child", Kinship::Subagent), ("fork", Kinship::Fork)] {
        let session = scene.session_named(name).coming_from("one", kinship);
        session.prompt(&scene.root, &|| name.to_owned(), None, false).unwrap();
        assert!(session.own_work().holds(&scene.path("parents")));
        scene.begin_as(name, &scene.unread(name));
        scene.write(name, name);
        scene.end_as(name, name);
    }
    scene.prompt("Later");
    let outline = |session| {
        let review = scene.review_of(Some(session));
        let prompts = review["prompts"].as_array().unwrap().iter();
        prompts.map(|it| format!("{} {} {}", it["number"], it["text"], it["calls"].as_array().unwrap().len())).collect()
    };
    let expected = [vec![r#"1 "Parent" 2"#, r#"2 "Later" 0"#], vec![r#"1 "Parent" 2"#, r#"2 "fork" 1"#]];
    assert_eq!(["one", "fork"].map::<_, Vec<String>>(outline), expected);
}

#[test]
fn a_rewind_says_what_it_lacks() {
    let scene = Scene::with(&["a"]);
    let lack = |request: RewindRequest| scene.timeline().rewind(&request).unwrap().unwrap_err();
    assert!(lack(scene.rewinding(1)).contains("no session"));
    scene.call(|| scene.write("a", "changed"));
    assert!(lack(scene.rewinding(2)).contains("Its last is 1"));
    assert!(lack(RewindRequest { session: Some("x".into()), ..scene.rewinding(1) }).contains("no session"));
    let id = scene.timeline().list(&scene.root).unwrap()[0].id;
    scene.timeline().forget(&scene.root, &steering_timeline::Forget::Entry(id)).unwrap();
    assert_eq!(with(&scene.rewind(1), Action::Skip), ["some of prompt 1"]);
}

#[test]
fn a_folder_that_became_a_link_to_itself_comes_back() {
    for scene in Scene::both(&["lib/a.js"]) {
        scene.write("lib/notes", "the user's");
        let before = scene.files();
        scene.prompt("one");
        scene.call(|| {
            fs::rename(scene.path("lib"), scene.path("moved")).unwrap();
            _ = scene.link("moved", "lib");
        });
        scene.rewind(1);
        assert_eq!(unlike(&scene.files(), &before), [""; 0]);
    }
}

#[test]
fn nothing_is_removed_through_a_link() {
    let scene = Scene::with(&["a"]);
    scene.write("../shared/x", "precious");
    scene.prompt("one");
    scene.call(|| scene.write("copy/x", "precious"));
    scene.remove("copy");
    if !scene.link("../shared", "copy") {
        return;
    }
    scene.rewind(1);
    assert_eq!(scene.read("../shared/x").unwrap(), "precious");
}

#[test]
fn undo_removes_again_what_a_rewind_gave_back_by_a_link() {
    let mut scene = Scene::with(&["a"]);
    scene.limits.file = 1000;
    scene.write_noise("large", 100_000, 1);
    scene.prompt("one");
    scene.begin(&scene.naming("rm", Harm::Removed, &["large"]));
    scene.remove("large");
    scene.end("rm");
    scene.rewind(1);
    assert!(scene.root.join("large").exists());
    scene.undo_whole();
    assert!(!scene.root.join("large").exists());
}

#[test]
fn a_patch_shows_no_password_of_gits_and_no_secret_value() {
    let scene = Scene::with(&["a"]);
    scene.write(".env", "API_KEY=hunter2hunter2hunter2\n");
    scene.git("remote add origin https://bob:hunter2@example.invalid/r.git");
    scene.prompt("one");
    scene.run("remote remove origin");
    scene.call(|| scene.write("notes", "The key is hunter2hunter2hunter2.\n"));
    let rewind = scene.timeline().rewind(&RewindRequest { wants_diff: true, ..scene.rewinding(1) });
    for diff in [rewind.unwrap().unwrap().diff.unwrap(), scene.review()["diff"].to_string()] {
        assert!(diff.contains("notes is left out") && !diff.contains("hunter2"), "{diff}");
    }
}

fn rename(scene: &Scene, from: &str, to: &str) {
    fs::rename(scene.path(from), scene.path(to)).unwrap();
}

#[test]
fn the_users_edit_to_a_file_that_the_agent_made_outlasts_its_move() {
    for scene in Scene::both(&["a"]) {
        scene.prompt("one");
        scene.call(|| scene.write("made", "the agent's\n"));
        scene.write("made", "the agent's\nthe user's\n");
        scene.call(|| rename(&scene, "made", "moved"));
        scene.rewind(1);
        assert_eq!([scene.read("made"), scene.read("moved")], [Some("the agent's\nthe user's\n".into()), None]);
    }
}

#[test]
fn a_branch_with_the_users_commit_comes_back_although_the_agent_made_and_deleted_it() {
    let merge = "switch -q main && merge -q topic && branch -d topic";
    for calls in [vec![merge], merge.split(" && ").collect()] {
        let scene = Scene::with(&["a"]);
        let start = scene.git("rev-parse HEAD");
        scene.prompt("one");
        scene.run("switch -qc topic");
        scene.commit(&[("a", "the user's")]);
        let users = scene.git("rev-parse HEAD");
        calls.iter().for_each(|call| _ = scene.run(call));
        scene.rewind(1);
        assert_eq!(
            ["main", "topic", "HEAD"].map(|name| scene.git(&format!("rev-parse {name}"))),
            [start, users.clone(), users]
        );
        assert_eq!(scene.git("status --short"), "");
    }
}

#[test]
fn what_was_pulled_below_a_pushed_commit_stays_in_the_files() {
    for pushes in [true, false] {
        let scene = Scene::with(&["a"]);
        scene.add_remote();
        let start = scene.git("rev-parse HEAD");
        scene.commit(&[("upstream", "a teammate's")]);
        scene.git("push -q ../remote.git main");
        scene.git(&format!("reset -q --hard {start}"));
        scene.prompt("one");
        scene.run("pull -q");
        scene.commit_as_agent("own");
        if pushes {
            scene.run("push -q");
        }
        scene.rewind(1);
        assert_eq!(scene.git("status --short"), if pushes { " D own" } else { "" });
        assert_eq!(scene.read("upstream").is_some(), pushes);
    }
}

#[test]
fn files_that_only_a_new_repository_has_come_back_before_it_goes() {
    let scene = Scene::with(&["a"]);
    scene.remove(".git");
    let before = scene.files();
    scene.prompt("one");
    scene.run("init -q && add -A && commit -qm first");
    scene.call(|| scene.remove("a"));
    scene.rewind(1);
    assert_eq!(scene.files(), before);
    assert!(!scene.root.join(".git").exists());
}

#[test]
fn a_repository_that_was_removed_and_made_anew_comes_back() {
    let scene = Scene::with(&["a"]);
    let head = scene.git("rev-parse HEAD");
    scene.prompt("one");
    scene.call(|| scene.remove(".git"));
    scene.run("init -q");
    scene.rewind(1);
    assert_eq!([scene.git("rev-parse HEAD"), scene.git("status --short")], [head, String::new()]);
}

#[test]
fn a_work_tree_that_came_and_went_stays_away() {
    let scene = Scene::with(&["a"]);
    scene.prompt("one");
    scene.run("worktree add -q ../tree");
    scene.run("worktree remove ../tree");
    scene.rewind(1);
    assert_eq!(scene.git("worktree list").lines().count(), 1);
}

#[test]
fn the_users_undo_is_no_obstacle_and_a_rewind_in_part_is_not_called_rewound() {
    let scene = Scene::with(&["a"]);
    scene.prompt("one");
    scene.call(|| ["made", "edited"].iter().for_each(|file| scene.write(file, "one")));
    scene.call(|| scene.write("made", "two"));
    scene.undo_whole();
    scene.write("edited", "the user's");
    scene.rewind(1);
    assert_eq!([scene.read("made"), scene.read("edited")], [None, Some("the user's".into())]);
    assert_eq!(scene.review()["prompts"][0]["rewound"], false);
}

#[test]
fn a_secret_file_that_was_moved_and_edited_is_left_out_of_a_patch() {
    let scene = Scene::with(&["a"]);
    scene.write(".env", "API_KEY=hunter2hunter2hunter2\n");
    scene.prompt("one");
    scene.call(|| rename(&scene, ".env", "settings"));
    scene.call(|| scene.write("settings", "API_KEY=hunter2hunter2hunter2\nDEBUG=1\n"));
    assert!(!scene.review()["diff"].to_string().contains("hunter2"));
}
