//! Sessions against real git, in scratch repositories.

use std::collections::BTreeMap;
use std::fs;
use std::thread::sleep;
use std::time::Duration;

use steering_env::runtime::Cancel;

use super::undo::Action;
use super::*;
use steering_project::git::scratch::Scratch;

struct Scene {
    scratch: Scratch,
    limits: Limits,
}

impl std::ops::Deref for Scene {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Scene {
    fn new(scratch: Scratch) -> Self {
        Self { scratch, limits: Limits::default() }
    }

    /// Made afresh for each step, as in a hook.
    fn checkpoints(&self) -> Checkpoints {
        Checkpoints::new(&self.base.join("state"), &self.base, Views::scanning())
    }

    fn session(&self) -> Session {
        self.checkpoints().session("one", Some(self.limits), Default::default())
    }

    fn begin(&self, id: &str, call: Call) -> Vec<String> {
        // What the user did must be older than the call by the clock's tick.
        sleep(Duration::from_millis(25));
        let cwd = if call.cwd.as_os_str().is_empty() { self.root.to_path_buf() } else { call.cwd.clone() };
        self.session().before(&Call { id: id.into(), cwd, ..call }, || id.into(), &Cancel::default()).unwrap()
    }

    /// A call that the guard cannot read. Gives its notice.
    fn call(&self, act: impl FnOnce()) -> Option<String> {
        self.begin("call", Call::default());
        act();
        self.session().after("call", str::to_owned).unwrap()
    }

    fn run(&self, commands: &str) -> Option<String> {
        self.call(|| commands.split(" && ").for_each(|command| _ = self.git(command)))
    }

    fn undo(&self, id: Option<u64>) -> Option<Undo> {
        self.checkpoints().undo(&UndoRequest { cwd: self.root.to_path_buf(), id, dry_run: false }).unwrap()
    }

    fn owns(&self, path: &str) -> bool {
        self.session().own_work().holds(&self.root.join(path))
    }

    fn store_size(&self) -> usize {
        tree(&self.base.join("state")).values().map(|(_, bytes)| bytes.len().next_multiple_of(4096)).sum()
    }
}

/// Every file, link and folder, with its mode and its bytes.
fn tree(top: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(path) = waiting.pop() {
        let metadata = fs::symlink_metadata(&path).unwrap();
        let bytes = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(&path).unwrap_or_default(),
        };
        if metadata.is_dir() {
            waiting.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        }
        found.insert(path, (steering_project::Stamp::mode_of(&metadata), bytes));
    }
    found
}

fn actions(undo: &Undo) -> Vec<(&str, Action)> {
    undo.steps.iter().map(|step| (step.name.as_str(), step.action)).collect()
}

#[test]
#[cfg(target_os = "linux")]
fn a_removed_project_gets_back_its_unsaved_bytes_modes_and_links() {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};
    let scene = Scene::new(Scratch::repository(&["a"]));
    scene.write(".git/info/exclude", ".env\n");
    ["a", ".env", "private/run.sh", "100%41\n"].iter().for_each(|file| scene.write(file, &format!("{file}\r\n\0")));
    fs::write(scene.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
    symlink("../nowhere", scene.root.join("private/link")).unwrap();
    for (path, mode) in [("private/run.sh", 0o751), (".env", 0o400), ("private", 0o500)] {
        fs::set_permissions(scene.root.join(path), fs::Permissions::from_mode(mode)).unwrap();
    }
    let mut before = tree(&scene.root);
    assert_eq!(scene.call(|| ()), None);
    assert_eq!(tree(&scene.root), before);

    let unseal = || fs::set_permissions(scene.root.join("private"), fs::Permissions::from_mode(0o700)).unwrap();
    let notice = scene.call(|| (unseal(), scene.remove("")).1).unwrap();
    assert!(notice.contains("Removed: .env, 100%41\\n, a, caf\u{fffd}, private/link, private/run.sh\n"), "{notice}");
    assert_eq!(scene.undo(None).unwrap().saved_as, None);
    before.retain(|path, _| !path.starts_with(scene.root.join(".git")));
    assert_eq!(tree(&scene.root), before);
    assert!(tree(&scene.base.join("state")).values().all(|(mode, _)| mode & 0o077 == 0));
    unseal();
}

#[test]
fn undo_saves_what_it_overwrites_and_touches_nothing_else() {
    let scene = Scene::new(Scratch::repository(&["a", "b"]));
    ["a", "b", "new"].iter().for_each(|file| scene.write(file, "edit"));
    let notice = scene.run("checkout a && clean -fq").unwrap();
    assert!(notice.contains("Removed: new\nPut back to what git has: a\nTo bring it back, run `pi-steering undo 1`"));
    ["a", "b", "later"].iter().for_each(|file| scene.write(file, "since"));
    let repository = tree(&scene.root.join(".git"));
    let undo = scene.undo(None).unwrap();
    assert_eq!(actions(&undo), [("a", Action::Overwrite), ("new", Action::Restore)]);
    assert_eq!(["a", "b", "new", "later"].map(|file| scene.read(file).unwrap()), ["edit", "since", "edit", "since"]);
    scene.undo(undo.saved_as);
    assert_eq!(["a", "new"].map(|file| scene.read(file).unwrap()), ["since", "edit"]);
    assert_eq!(tree(&scene.root.join(".git")), repository);
}

#[test]
#[cfg(unix)]
fn undo_skips_what_is_in_the_way_or_damaged() {
    let scene = Scene::new(Scratch::repository(&[]));
    ["damaged", "file", "folder/inner"].iter().for_each(|file| scene.write(file, file));
    scene.run("clean -fdq");
    scene.write("file/made", "x");
    scene.write("elsewhere/inner", "x");
    std::os::unix::fs::symlink("elsewhere", scene.root.join("folder")).unwrap();
    fs::write(store::object_path(&scene.checkpoints().folder, &blake3::hash(b"damaged").into()), "damages").unwrap();
    let before = tree(&scene.root);
    let undo = scene.undo(None).unwrap();
    assert!(undo.steps.iter().all(|step| step.action == Action::Skip));
    assert_eq!(fs::read_to_string(undo.steps[1].copy.as_ref().unwrap()).unwrap(), "file");
    assert_eq!(tree(&scene.root), before);
}

#[test]
fn work_that_lives_on_brings_no_notice() {
    let scene = Scene::new(Scratch::repository(&["a"]));
    ["a", "new"].iter().for_each(|file| scene.write(file, &format!("my {file}")));
    assert_eq!(scene.call(|| scene.write("a", "an ordinary edit")), None);
    assert_eq!(scene.call(|| fs::rename(scene.root.join("new"), scene.root.join("moved")).unwrap()), None);
    assert_eq!(scene.run("stash -u"), None);
    assert_eq!(scene.run("stash pop"), None);
    assert_eq!(scene.call(|| (scene.write("a", "edited and staged"), scene.git("add a")).0), None);
    assert_eq!(scene.call(|| (scene.write("a", "and committed"), scene.git("commit -qam edit")).0), None);
    assert_eq!(scene.run("checkout -qb side && add -A && commit -qm side && checkout -q main"), None);
    assert_eq!(scene.run("branch -m side renamed"), None);
    assert_eq!(scene.run("merge -q renamed && branch -d renamed"), None);
    assert_eq!(scene.call(|| scene.write("own", "x")), None);
    assert_eq!(scene.run("clean -fq"), None);
}

#[test]
fn stashes_branches_and_staged_versions_are_kept() {
    for scratch in Scratch::of_each_format() {
        drop_and_bring_back_refs(&Scene::new(scratch));
    }
}

fn drop_and_bring_back_refs(scene: &Scene) {
    scene.commit(&[("a", "a")]);
    scene.git("checkout -qb side");
    scene.commit(&[("b", "b")]);
    scene.git("checkout -q main");
    for name in ["older", "newer"] {
        scene.write("a", name);
        scene.git(&format!("stash -m {name}"));
    }
    let refs = || [scene.git("stash list --format=%H%gs"), scene.git("branch -v")];
    let before = refs();
    let notice = scene.run("stash clear && branch -D side").unwrap();
    assert!(notice.contains("Branches deleted: side\nStashes dropped: On main: newer, On main: older\n"), "{notice}");
    for action in [Action::Restore, Action::None] {
        assert!(scene.undo(None).unwrap().steps.iter().all(|step| step.action == action));
        assert_eq!(refs(), before);
    }
    scene.write("a", "staged");
    scene.git("add a");
    scene.write("a", "on disk");
    assert!(scene.run("reset -q --hard").is_some());
    let undo = scene.undo(None).unwrap();
    assert_eq!(scene.read("a").unwrap(), "on disk");
    assert_eq!(fs::read_to_string(undo.steps[1].copy.as_ref().unwrap()).unwrap(), "staged");
}

#[test]
fn work_is_the_agents_only_if_every_change_was() {
    for scratch in [Scratch::repository(&["clean", "edited"]), Scratch::plain()] {
        let scene = Scene::new(scratch);
        let is_repository = scene.root.join(".git").exists();
        ["edited", "notes"].iter().for_each(|file| scene.write(file, file.repeat(2).as_str()));
        fs::write(scene.base.join("download"), "download").unwrap();
        scene.call(|| {
            ["clean", "edited", "new", "shared"].iter().for_each(|file| scene.write(file, "agent"));
            fs::rename(scene.root.join("notes"), scene.root.join("moved")).unwrap();
            fs::rename(scene.base.join("download"), scene.root.join("download")).unwrap();
        });
        assert_eq!(
            ["clean", "new", "shared", "edited", "moved", "download"].map(|it| scene.owns(it)),
            [true, true, true, false, false, false]
        );
        scene.write("shared", "the user");
        assert!(!scene.owns("shared"));
        scene.call(|| {
            scene.write("shared", "agent");
            fs::rename(scene.root.join("new"), scene.root.join("renamed")).unwrap();
        });
        assert_eq!(["shared", "renamed"].map(|file| scene.owns(file)), [false, true]);
        assert!(
            !scene.checkpoints().session("two", None, Default::default()).own_work().holds(&scene.root.join("renamed"))
        );
        if is_repository {
            scene.run("add -A && commit -qm all");
            scene.call(|| scene.write("shared", "after the commit"));
            assert!(scene.owns("shared"));
            scene.run("reset -q HEAD~");
            assert!(!scene.owns("edited"));
        }
    }
}

#[test]
fn work_that_the_agent_brings_back_is_still_the_users() {
    let scene = Scene::new(Scratch::repository(&["a"]));
    scene.write("a", "mine");
    scene.run("checkout a");
    scene.call(|| scene.write("a", "mine"));
    assert!(!scene.owns("a"));
    scene.run("checkout a");
    fs::remove_dir_all(scene.checkpoints().folder.join("sessions")).unwrap();
    scene.call(|| _ = scene.undo(None));
    assert_eq!((scene.read("a").unwrap().as_str(), scene.owns("a")), ("mine", false));
}

#[test]
fn a_stash_keeps_its_owner() {
    let scene = Scene::new(Scratch::repository(&["a", "b"]));
    let made = || scene.session().own_work().made(scene.git("rev-parse stash").parse().unwrap());
    scene.call(|| scene.write("a", "agent"));
    scene.run("stash");
    assert!(made());
    scene.run("stash pop");
    assert!(scene.owns("a"));
    scene.write("b", "user");
    for back in ["stash pop", "stash apply"] {
        scene.run("stash");
        assert!(!made());
        scene.run(back);
        assert!(!scene.owns("b"));
    }
}

#[test]
fn parallel_calls_and_calls_that_never_end() {
    let scene = Scene::new(Scratch::repository(&["a"]));
    scene.begin("first", Call::default());
    scene.write("by first", "x");
    scene.begin("second", Call::default());
    assert!(!scene.owns("by first"));
    scene.session().after("first", str::to_owned).unwrap();
    scene.session().after("second", str::to_owned).unwrap();
    assert!(scene.owns("by first"));

    scene.begin("refused", Call::default());
    scene.write("a", "the user");
    scene.begin("exact", Call { written: [scene.root.join("named")].into(), exact: true, ..Call::default() });
    ["named", "meanwhile"].iter().for_each(|file| scene.write(file, file));
    scene.session().after("exact", str::to_owned).unwrap();
    scene.session().abandon(None).unwrap();
    assert_eq!(["a", "named", "meanwhile"].map(|file| scene.owns(file)), [false, true, false]);

    scene.begin("killed", Call::default());
    scene.remove("meanwhile");
    scene.write("a", "the user again");
    assert_eq!(actions(&scene.undo(None).unwrap()), [("meanwhile", Action::Restore)]);
    assert_eq!(scene.read("a").unwrap(), "the user again");
}

#[test]
fn what_the_user_does_during_an_exact_call_stays_theirs() {
    let scene = Scene::new(Scratch::repository(&["src/named", "edited", "reverted", "clean"]));
    ["edited", "reverted", "src/named"].iter().for_each(|file| scene.write(file, "unsaved"));
    scene.begin("exact", Call { at_risk: [scene.root.join("src/named")].into(), exact: true, ..Call::default() });
    ["src/named", "edited", "clean", "src/new"].iter().for_each(|file| scene.write(file, "later"));
    scene.git("checkout -q reverted");
    assert_eq!(scene.session().after("exact", str::to_owned).unwrap(), None);

    let undone = scene.undo(None).unwrap();
    assert_eq!(Vec::from_iter(actions(&undone).into_iter().map(|(name, _)| name)), ["reverted", "src/named"]);
    assert_eq!(["edited", "clean", "src/new"].map(|file| scene.read(file).unwrap()), ["later"; 3]);
    assert!(scene.run("clean -fq src").is_some_and(|notice| notice.contains("src/new")));
}

#[test]
fn a_loss_between_two_exact_calls_is_kept_by_the_one_that_saved_the_file() {
    let scene = Scene::new(Scratch::repository(&["a"]));
    let writing = |file: &str| Call { written: [scene.root.join(file)].into(), exact: true, ..Call::default() };
    scene.write("a", "unsaved");
    scene.begin("first", writing("one"));
    scene.git("checkout -q a");
    scene.begin("second", writing("two"));
    ["second", "first"].iter().for_each(|call| _ = scene.session().after(call, str::to_owned).unwrap());
    scene.undo(None).unwrap();
    assert_eq!(scene.read("a").unwrap(), "unsaved");
}

#[test]
fn what_the_user_does_after_a_kill_is_not_undone() {
    let scene = Scene::new(Scratch::repository(&["a"]));
    ["a", "notes"].iter().for_each(|file| scene.write(file, "unsaved"));
    scene.begin("killed", Call::default());
    scene.commit(&[("a", "finished")]);
    assert!(scene.undo(None).is_none());
    scene.session().prepare(&scene.root, i64::MAX, &Cancel::default());
    scene.remove("notes");
    assert!(scene.undo(None).is_none());
}

#[test]
fn a_prune_that_ends_early_is_done_again_so_that_no_id_is_used_twice() {
    let scene = Scene::new(Scratch::repository(&[]));
    scene.write("first", "first");
    scene.run("clean -fq");
    fs::remove_file(scene.checkpoints().folder.join("lock")).unwrap();
    scene.remove("../state/v1/sessions");
    scene.write("../state/v1/sessions", "in the way");
    assert!(store::Store::lock(&scene.checkpoints().folder).unwrap().make_room(0, &[], &scene.limits).is_err());
    scene.remove("../state/v1/sessions");
    scene.write("second", "second");
    scene.run("clean -fq");
    assert_eq!(scene.checkpoints().list(&scene.root).unwrap().len(), 2);
}

#[test]
fn at_home_only_named_files_are_saved() {
    let scene = Scene::new(Scratch::repository(&[]));
    ["../named", "../other"].iter().for_each(|file| scene.write(file, file));
    let call = || Call { cwd: scene.base.to_path_buf(), at_risk: [scene.base.join("named")].into(), ..Call::default() };
    assert_eq!(scene.begin("call", call()), [notices::ONLY_NAMED_FILES]);
    scene.remove("../named");
    assert!(scene.session().after("call", str::to_owned).unwrap().unwrap().contains("Removed: named\n"));
    assert_eq!(scene.begin("call", call()), [""; 0]);
    assert_eq!(fs::read_dir(scene.checkpoints().folder.join("objects")).unwrap().count(), 1);
    assert!(scene.undo(None).is_none());
    assert_eq!(scene.checkpoints().list(&scene.base).unwrap().len(), 1);
}

#[test]
fn the_store_keeps_its_limits_and_names_what_it_leaves_out() {
    let mut scene = Scene::new(Scratch::repository(&[]));
    scene.limits = Limits { file: 50_000, checkpoint: 100_000, store: 400_000, days: 1.0 };
    [("huge", 60_000), ("large", 49_000), ("medium", 45_000), ("same", 20_000)]
        .into_iter()
        .for_each(|(file, size)| scene.write(file, &"x".repeat(size)));
    let told = "huge (larger than 0.05 MB); large (past the 0.1 MB that one checkpoint may hold).";
    assert!(scene.begin("call", Call::default())[0].ends_with(told));
    ["huge", "large"].iter().for_each(|file| scene.remove(file));
    let notice = scene.session().after("call", str::to_owned).unwrap().unwrap();
    assert!(notice.contains("cannot come back: huge") && !notice.contains("pi-steering undo"), "{notice}");
    for round in 10..30 {
        scene.call(|| scene.write("medium", &round.to_string().repeat(20_000)));
        assert!(scene.store_size() <= 400_000);
    }
    let listed = scene.checkpoints().list(&scene.root).unwrap();
    assert!((3..10).contains(&listed.len()) && listed[0].id == 21);
    scene.undo(Some(listed[listed.len() - 1].id));
    assert!(scene.read("medium").unwrap().starts_with(&(29 - listed.len()).to_string()));

    scene.limits.days = 1e-9;
    scene.run("clean -fq");
    assert_eq!(scene.checkpoints().list(&scene.root).unwrap().len(), 1);
    fs::remove_dir_all(scene.checkpoints().folder).unwrap();
    assert!(scene.undo(None).is_none());
}

/// The sample was written by the first release that had a store. It is never made again.
#[test]
#[cfg(unix)]
fn a_store_of_version_1_opens() {
    let scene = Scene::new(Scratch::repository(&["a"]));
    let (sample, store) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src/sample-v1"), scene.base.join("state/v1"));
    let name = &blake3::hash(scene.root.to_str().unwrap().as_bytes()).to_hex()[..32];
    for (from, to) in [("objects", store.join("objects")), ("records", store.join("projects").join(name))] {
        fs::create_dir_all(&to).unwrap();
        for file in fs::read_dir(sample.join(from)).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), to.join(file.file_name())).unwrap();
        }
    }
    let listed = scene.checkpoints().list(&scene.root).unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|it| (it.id, it.finished))), [(2, false), (1, true)]);
    assert_eq!(listed[1].branches, ["side"]);
    // A century, so that the sample is not pruned for its age.
    fs::write(store.join("lock"), r#"{"lastId":2,"limits":{"days":36500}}"#).unwrap();
    scene.undo(Some(2));
    let undo = scene.undo(Some(1)).unwrap();
    let files = tree(&scene.root);
    for (path, mode, content) in
        [("a", 0o644, "edited\n"), ("bin", 0o700, ""), ("bin/100%", 0o750, "#!/bin/sh\n"), ("notes", 0o644, "notes\n")]
    {
        assert_eq!(files[&scene.root.join(path)], (mode, content.into()), "{path}");
    }
    assert_eq!(fs::read_link(scene.root.join("link")).unwrap(), Path::new("a"));
    assert_eq!(fs::read_to_string(undo.steps[3].copy.as_ref().unwrap()).unwrap(), "staged\n");
}
