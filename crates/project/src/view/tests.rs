//! The view against real git, in scratch repositories.

use std::collections::BTreeMap;
use std::fs;

use steering_env::runtime::Cancel;

use super::*;
use crate::git::scratch::{Scratch, is_wine};

impl Scratch {
    fn status(&self, views: &Views) -> Arc<Status> {
        views.status(&self.root, &Cancel::default()).unwrap()
    }

    /// Each path with the letters of `git status --short`, and `!` for ignored work.
    #[cfg(unix)]
    fn letters_of_git(&self) -> BTreeMap<String, String> {
        let mut letters = BTreeMap::<String, String>::new();
        for line in self.git("--no-optional-locks status --porcelain -z -uall --no-renames").split_terminator('\0') {
            let known = letters.entry(line[3..].to_owned()).or_default();
            *known = if known.is_empty() { line[..2].replace('T', "M").replace(" A", " M") } else { "D?".to_owned() };
        }
        let is_output = |path: &str| path.ends_with(".log") || path.starts_with("build/");
        for path in self.git("ls-files -z -o -i --exclude-standard").split_terminator('\0').filter(|it| !is_output(it))
        {
            let pair = if letters.contains_key(path) { "D!" } else { " !" };
            letters.insert(path.to_owned(), pair.to_owned());
        }
        letters
    }
}

fn letters(status: &Status) -> BTreeMap<String, String> {
    let pair = |change: &Change| {
        let staged = match change.staged {
            Some(Staged::Conflicted) => return "UU".to_owned(),
            Some(Staged::Added(_)) => 'A',
            Some(Staged::Modified(_)) => 'M',
            Some(Staged::Deleted) => 'D',
            None if change.disk == OnDisk::Untracked => '?',
            None => ' ',
        };
        let disk = match change.disk {
            OnDisk::Same => ' ',
            OnDisk::Modified => 'M',
            OnDisk::Deleted => 'D',
            OnDisk::Untracked => '?',
            OnDisk::Ignored => '!',
        };
        format!("{staged}{disk}")
    };
    status.changes.iter().map(|(path, change)| (path.to_string(), pair(change))).collect()
}

fn listed(status: &Status) -> Vec<String> {
    letters(status).iter().map(|(path, letters)| format!("{letters} {path}")).collect()
}

#[test]
#[cfg(unix)]
fn scanning_and_watching_agree_with_git_after_random_steps() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    const PATHS: [&str; 12] =
        ["a", "a.b", "a/b", "a/b/c", "a/d", "a0", "e.log", "f/g", "f/h.log", "build/x", "f/i/j", "k l"];
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scratch = if seed % 3 == 0 { Scratch::of_each_format().pop().unwrap() } else { Scratch::new() };
        scratch.commit(&["a/b", "a.b", "f/g", "f/h.log", "build/x"].map(|file| (file, file)));
        let watching = if seed % 2 == 0 { Views::watching() } else { Views::hearing(Some(journal::streamed())) };
        let mut steps = Vec::new();
        for _ in 0..60 {
            let (name, other) = (random.choice(PATHS).unwrap(), random.choice(["a", "f", "m", "f/i", "a0"]).unwrap());
            let (path, step) = (scratch.root.join(name), random.u8(..17));
            steps.push((step, name, other));
            _ = fs::create_dir_all(path.parent().unwrap());
            match step {
                0..=3 => _ = fs::write(&path, random.u8(..3).to_string()),
                4 => scratch.remove(name),
                5 => scratch.remove(other),
                6 => {
                    _ = fs::rename(
                        scratch.root.join(other),
                        scratch.root.join(random.choice(["m", "f", "a/n"]).unwrap()),
                    )
                }
                7 if path.is_file() => fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap(),
                8 => _ = symlink("nowhere", &path),
                9 => {
                    let file =
                        scratch.root.join(random.choice([".gitignore", "f/.gitignore", ".git/info/exclude"]).unwrap());
                    _ = fs::write(
                        file,
                        random.choice(["*.log\n", "build/\n/f\n", "!h.log\r\ni/\r\n", "a/*\n!a/d\n", ""]).unwrap(),
                    );
                }
                10 => _ = scratch.try_git(&format!("add -f {other} build")),
                11 => _ = scratch.try_git("add -A"),
                12 => _ = scratch.try_git("commit -q -m next"),
                13 => _ = scratch.try_git(&format!("rm -q -r --cached {other}")),
                14 => {
                    _ = scratch.try_git(
                        random.choice(["reset -q --soft HEAD~", "reset -q", "reset -q --hard", "stash -u"]).unwrap(),
                    )
                }
                _ => _ = scratch.try_git("update-index -q --refresh"),
            }
            let expected = scratch.letters_of_git();
            let (scanned, watched) = (scratch.status(&Views::scanning()), scratch.status(&watching));
            assert_eq!(watched.changes, scanned.changes, "seed {seed}: {steps:?}");
            let files = |status: &Status| {
                Vec::from_iter(
                    status
                        .unusual
                        .iter()
                        .filter(|(_, it)| it.kind != crate::FileKind::Folder)
                        .map(|(path, _)| path.clone()),
                )
            };
            assert_eq!(files(&watched), files(&scanned), "seed {seed}: {steps:?}");
            // Git leaves out a folder's files while the index has a file of that name.
            let shadowed = |path: &String| {
                expected.iter().any(|(file, is)| is.ends_with('D') && path.starts_with(&format!("{file}/")))
            };
            // Whether an ignored link is output depends on the pattern that picks it.
            let is_ignored_link = |path: &String| {
                expected.get(path).is_some_and(|is| is.ends_with('!')) && scratch.root.join(path).is_symlink()
            };
            let unshadowed = |mut all: BTreeMap<String, String>| {
                all.retain(|path, _| !shadowed(path) && !is_ignored_link(path));
                all
            };
            assert_eq!(unshadowed(letters(&scanned)), unshadowed(expected.clone()), "seed {seed}: {steps:?}");
        }
    }
}

#[test]
fn a_watcher_sees_ignored_work_come_and_become_output() {
    let scratch = Scratch::repository(&["a"]);
    scratch.write(".git/info/exclude", ".env*\n*.log\ndata/\n");
    let views = Views::watching();
    assert!(scratch.status(&views).changes.is_empty());
    for file in [".env.local", "x.log", "data/rows.csv", "data/cache/a"] {
        scratch.write(file, "x");
    }
    assert_eq!(listed(&scratch.status(&views)), [" ! .env.local", " ! data/cache/a", " ! data/rows.csv"]);
    scratch.write("data/cache/CACHEDIR.TAG", "x");
    assert_eq!(listed(&scratch.status(&views)), [" ! .env.local", " ! data/rows.csv"]);
    scratch.remove("data/cache/CACHEDIR.TAG");
    assert_eq!(listed(&scratch.status(&views)).len(), 3);
}

#[test]
fn a_data_set_that_is_too_large_to_list_is_named_and_crowds_nothing_out() {
    let scratch = Scratch::repository(&["a"]);
    scratch.write(".git/info/exclude", ".env\ndata/\n");
    for number in 0..10_001 {
        scratch.write(&format!("data/all/{number}"), "");
    }
    for file in ["data/few/a", "deep/down/.env"] {
        scratch.write(file, "x");
    }
    let status = scratch.status(&Views::scanning());
    assert_eq!(listed(&status), [" ! data/few/a", " ! deep/down/.env"]);
    assert!(status.is_partial_at("data/all/7".into()) && !status.is_partial_at("data/few/b".into()));
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let scratch = Scratch::repository(&["a"]);
    scratch.git("config core.trustctime false");
    let set_time =
        |path, time| fs::File::options().write(true).open(scratch.root.join(path)).unwrap().set_modified(time).unwrap();
    let time = fs::metadata(scratch.root.join("a")).unwrap().modified().unwrap();
    scratch.write("a", "b");
    set_time("a", time);
    set_time(".git/index", time);
    assert_eq!(listed(&scratch.status(&Views::scanning())), [" M a"]);
}

#[test]
fn line_ends_are_converted_as_git_would_and_no_program_is_started() {
    let scratch = Scratch::repository(&[]);
    scratch.write(".gitattributes", "*.txt text eol=crlf\n*.bin -text\n*.big filter=spy\n");
    for file in ["a.txt", "b.bin", "c.big", "d"] {
        scratch.write(file, "one\r\ntwo\n");
    }
    scratch.git("config core.autocrlf true");
    scratch.git("add -A");
    scratch.git("commit -q -m text");
    let config = scratch.read(".git/config").unwrap();
    scratch
        .write(".git/config", &format!("{config}[filter \"spy\"]\nclean = touch ran\n[core]\nfsmonitor = touch ran\n"));
    for file in ["a.txt", "b.bin", "d"] {
        scratch.write(file, "one\ntwo\r\n");
    }
    scratch.write("c.big", "one\r\ntwo\n");
    assert_eq!(listed(&scratch.status(&Views::scanning())), [" M b.bin"]);
    assert_eq!(scratch.read("ran"), None);
}

#[test]
fn a_project_has_its_submodules_nested_repositories_and_linked_work_trees() {
    let (scratch, library) = (Scratch::repository(&["a"]), Scratch::repository(&["l"]));
    scratch.git(&format!("submodule -q add {} sub", library.root.display()));
    scratch.git("commit -q -m sub");
    let views = Views::watching();
    let project = || {
        let statuses = views.project_around(scratch.status(&views), &Cancel::default()).unwrap();
        let named = |status: &Arc<Status>| {
            format!("{}: {}", scratch.base.relative(&status.root).unwrap(), listed(status).join(","))
        };
        BTreeSet::from_iter(statuses.iter().map(named))
    };
    assert_eq!(Vec::from_iter(project()), ["project/sub: ", "project: "]);
    scratch.git("worktree add -q ../linked");
    scratch.git("init -q inner");
    for file in ["sub/l", "../linked/a", "inner/new"] {
        scratch.write(file, "edit");
    }
    assert_eq!(Vec::from_iter(project()), ["linked:  M a", "project/inner: ?? new", "project/sub:  M l", "project: "]);
    scratch.remove("inner/.git");
    assert!(project().contains("project: ?? inner/new"));
}

#[test]
fn conflicts_sparse_checkouts_and_split_indexes_are_read() {
    let scratch = Scratch::repository(&["a", "in/b", "out/c"]);
    scratch.git("sparse-checkout set --sparse-index in");
    assert_eq!(listed(&scratch.status(&Views::scanning())), [""; 0]);
    scratch.git("sparse-checkout disable");
    scratch.git("update-index --split-index");
    for step in ["checkout -q -b side", "checkout -q main"] {
        scratch.git(step);
        scratch.write("a", step);
        scratch.git("commit -q -am edit");
    }
    scratch.try_git("merge side");
    scratch.write("new", "x");
    scratch.git("add -N new");
    assert_eq!(listed(&scratch.status(&Views::scanning())), ["UU a", " M new"]);
}

#[test]
fn a_project_that_is_no_repository_lists_its_files_up_to_a_limit() {
    let (scratch, views) = (Scratch::plain(), Views::watching());
    for file in ["a", "b/c", "node_modules/d", "b/dist/e"] {
        scratch.write(file, "x");
    }
    assert_eq!(listed(&scratch.status(&views)), ["?? a", "?? b/c"]);
    // Also more events than the kernel queues.
    for number in 0..6_000 {
        scratch.write(&format!("b/{number}"), "x");
    }
    assert!(scratch.status(&views).gap.as_ref().unwrap().contains("more than 5000"));
    scratch.remove("b");
    assert_eq!((listed(&scratch.status(&views)), scratch.status(&views).gap.clone()), (vec!["?? a".to_owned()], None));
    if is_wine() {
        return;
    }
    scratch.remove("");
    assert!(scratch.status(&views).changes.is_empty());
    scratch.write("again", "x");
    assert_eq!(listed(&scratch.status(&views)), ["?? again"]);
}

#[test]
fn a_damaged_index_and_an_abort_are_errors() {
    let (scratch, cancel) = (Scratch::repository(&["a"]), Cancel::default());
    cancel.cancel();
    assert!(matches!(Views::scanning().status(&scratch.root, &cancel), Err(Error::Aborted)));
    for damaged in ["", "this is not an index, though it is long enough for one"] {
        scratch.write(".git/index", damaged);
        assert!(matches!(Views::scanning().status(&scratch.root, &Cancel::default()), Err(Error::Git(_))));
    }
}

#[test]
fn a_fingerprint_changes_only_with_content() {
    let scratch = Scratch::repository(&["a", "b", ".gitignore"]);
    let (views, cancel) = (Views::watching(), Cancel::default());
    scratch.write(".gitignore", "*.log\n.env\n");
    for file in ["a", "new"] {
        scratch.write(file, "tested");
    }
    let fingerprint = Fingerprint::take(&views, &scratch.root, &cancel).unwrap();
    let changed = || {
        let paths = fingerprint.changed_files(&views, &cancel).unwrap();
        Vec::from_iter(paths.iter().map(|path| scratch.root.relative(path).unwrap().to_string())).join(" ")
    };
    for file in ["x.log", ".env"] {
        scratch.write(file, "ignored");
    }
    for step in ["add -A", "commit -qm one", "checkout -qb side", "reset -q HEAD~", "commit -qam two"] {
        scratch.git(step);
        assert_eq!(changed(), "", "{step}");
    }
    scratch.write("b", "edit");
    scratch.remove("new");
    assert_eq!(changed(), "b new");
    scratch.git("commit -qam three");
    scratch.write("new", "tested");
    assert_eq!(changed(), "b");
    scratch.write("b", "b");
    assert_eq!(changed(), "");
}
