use super::scratch::Scratch;
use super::*;
use crate::path::RealPath;
use crate::project::Project;
use std::fs;

fn branch(name: &str) -> Result<Head> {
    Ok(Head::Branch(name.to_owned()))
}

#[test]
fn finds_the_repository_that_git_uses() {
    for scratch in Scratch::of_each_format() {
        compare_locations(&scratch);
    }
}

fn compare_locations(scratch: &Scratch) {
    scratch.commit(&[("src/a", "1")]);
    scratch.git("worktree add -q -b side ../linked");
    scratch.git("clone -q --bare . ../bare.git");
    scratch.git("submodule add -q ../bare.git vendor/lib");
    for folder in [".", "src", ".git/refs", "../linked/src", "../bare.git/refs", "vendor", "vendor/lib/src"] {
        let found = scratch.locate(folder);
        let said = |query: &str| {
            let printed = scratch.try_git(&format!("-C {folder} rev-parse --path-format=absolute {query}")).stdout;
            String::from_utf8(printed).unwrap().lines().next().map(RealPath::of)
        };
        assert_eq!(Some(found.git_dir.clone()), said("--git-dir"), "{folder}");
        assert_eq!(Some(found.common_dir.clone()), said("--git-common-dir"), "{folder}");
        assert_eq!(found.open().unwrap().work_tree().cloned(), said("--show-toplevel"), "{folder}");
    }
    assert_eq!(scratch.locate("../linked").head(), branch("side"));
    assert_eq!(scratch.locate("").linked_work_trees(), [scratch.locate("../linked")]);
    assert_eq!(scratch.open().submodules().unwrap(), [scratch.locate("vendor/lib")]);
}

#[test]
fn follows_overrides() {
    let scratch = Scratch::with(&[("src/a", "1")]);
    let find = |cwd: &str, overrides| Location::find(&scratch.base.join(cwd), &overrides).unwrap();
    let given = Overrides { git_dir: Some("project/.git".into()), ..Overrides::default() };
    assert_eq!(find("", given.clone()).unwrap().open().unwrap().work_tree(), Some(&scratch.base));
    let both = Overrides { work_tree: Some("project/src".into()), ..given.clone() };
    assert_eq!(find("", both).unwrap().open().unwrap().work_tree(), Some(&RealPath::of(scratch.root.join("src"))));
    assert_eq!(find("project", given), None);
    assert_eq!(
        find("project/src", Overrides { ceilings: vec![scratch.root.to_path_buf()], ..Overrides::default() }),
        None
    );
    assert_eq!(find("project/missing", Overrides::default()), None);
}

#[test]
fn knows_the_branch_through_a_rebase_and_a_bisect() {
    for scratch in Scratch::of_each_format() {
        follow_head(&scratch);
    }
}

fn follow_head(scratch: &Scratch) {
    let head = || scratch.locate("").head();
    assert_eq!(head(), branch("main"));
    scratch.commit(&[("a", "1")]);
    scratch.git("branch feature");
    scratch.commit(&[("a", "2")]);
    scratch.git("checkout -q feature");
    scratch.commit(&[("a", "3")]);
    let interrupted = Ok(Head::Detached { returns_to: Some("feature".to_owned()) });
    scratch.try_git("rebase main");
    assert_eq!(head(), interrupted);
    scratch.git("rebase --abort");
    scratch.commit(&[("a", "4")]);
    scratch.git("bisect start HEAD HEAD~2");
    assert_eq!(head(), interrupted);
    scratch.git("bisect reset");
    scratch.git("checkout -q --detach");
    assert_eq!(head(), Ok(Head::Detached { returns_to: None }));
    scratch.git("symbolic-ref refs/heads/alias refs/heads/main");
    scratch.git("symbolic-ref HEAD refs/heads/alias");
    assert_eq!(head(), branch("main"));
}

#[test]
fn finds_what_an_operation_has_noted() {
    for scratch in Scratch::of_each_format() {
        scratch.commit(&[("a", "1"), ("b", "1")]);
        scratch.git("switch -q -c side");
        scratch.commit(&[("a", "2")]);
        scratch.git("switch -q main");
        scratch.commit(&[("a", "3")]);
        for (operation, note) in
            [("cherry-pick", "CHERRY_PICK_HEAD"), ("revert", "REVERT_HEAD"), ("merge --autostash", "MERGE_AUTOSTASH")]
        {
            assert_eq!(scratch.open().noted(note), None);
            scratch.write("b", "unsaved");
            scratch.try_git(&format!("{operation} side"));
            assert_eq!(scratch.open().noted(note).unwrap().to_string(), scratch.git(&format!("rev-parse {note}")));
            scratch.git("reset -q --hard");
        }
    }
}

#[test]
fn names_what_it_cannot_read() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.root.join(".git/index")).unwrap();
    assert!(scratch.locate("").open().err().unwrap().to_string().contains("not a regular file"));
    scratch.write(".git/HEAD", "ref: refs/heads/.invalid\n");
    assert!(scratch.locate("").head().unwrap_err().to_string().contains("no list of tables"));
    scratch.write("moved/.git", "gitdir: ../gone\r\n");
    assert!(Location::around(&scratch.root.join("moved")).unwrap_err().to_string().contains("../gone is not a git"));
}

#[test]
fn reads_config_with_includes() {
    let scratch = Scratch::with(&[("extra", "[alias]\n\tUp = push --force\n[remote \"fork\"]\n\turl = ../fork\n")]);
    scratch.git("config include.path ../extra");
    scratch.git("remote add origin ../origin");
    scratch.git("config branch.main.merge refs/heads/trunk");
    let repository = scratch.open();
    assert_eq!(repository.alias("up").as_deref(), Some("push --force"));
    assert_eq!(repository.alias("no.such name"), None);
    assert_eq!(repository.remotes(), ["fork", "origin"]);
    assert_eq!(repository.config("remote.fork.url").as_deref(), Some("../fork"));
    assert_eq!(repository.config("branch.main.merge").as_deref(), Some("refs/heads/trunk"));
}

#[test]
fn reads_trees_stashes_and_reachability() {
    for scratch in Scratch::of_each_format() {
        read_history(&scratch);
    }
}

fn read_history(scratch: &Scratch) {
    scratch.commit(&[("a", "1\n"), ("deep/b", "1\n")]);
    scratch.git("checkout -q -b feature");
    scratch.commit(&[("deep/b", "2\n")]);
    for name in ["first", "second"] {
        scratch.write("a", name);
        scratch.git(&format!("stash -q -m {name}"));
    }
    let repository = scratch.open();
    let [main, feature] = ["main", "feature"].map(|name| repository.commit(name).unwrap());
    assert_eq!(repository.files_at(main).unwrap().keys().map(|path| path.text()).collect::<Vec<_>>(), ["a", "deep/b"]);
    assert_eq!(
        repository.differences(Some(main), Some(feature)).unwrap().keys().map(|path| path.text()).collect::<Vec<_>>(),
        ["deep/b"]
    );
    assert_eq!(repository.commits_only_in(&[feature], &[main], 9).unwrap(), [feature]);
    assert!(repository.commits_only_in(&[main], &[feature], 9).unwrap().is_empty());
    let messages: Vec<_> = repository.stashes().unwrap().into_iter().map(|stash| stash.message).collect();
    assert_eq!(messages, ["On feature: second", "On feature: first"]);
    assert!(repository.has_ref("refs/heads/main") && !repository.has_ref("refs/heads/other"));
    assert_eq!(repository.branches().unwrap().len(), 2);
    let file = RealPath::of(scratch.root.join("deep/b"));
    assert_eq!(repository.is_tracked(&file), Ok(true));
    assert_eq!(repository.is_committed_unchanged(&file, b"2\r\n"), Ok(true));
    assert_eq!(repository.is_committed_unchanged(&file, b"1\n"), Ok(false));
}

#[test]
fn both_ref_formats_answer_as_git_does_after_each_step() {
    const STEPS: [&str; 16] = [
        "commit -q --allow-empty -m one",
        "tag -a -m note v1",
        "switch -q -c topic",
        "commit -q --allow-empty -m two",
        "remote add origin ../origin",
        "update-ref refs/remotes/origin/main main",
        "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/main",
        "branch -q -u origin/main",
        "stash -q -u -m kept",
        "worktree add -q ../linked main",
        "-C ../linked switch -q -c side",
        "-C ../linked commit -q --allow-empty -m three",
        "branch -m topic renamed",
        "pack-refs --all",
        "switch -q --detach",
        "stash drop -q",
    ];
    for scratch in Scratch::of_each_format() {
        scratch.write("untracked", "x");
        compare_refs(&scratch, ".");
        for step in STEPS {
            scratch.git(step);
            compare_refs(&scratch, ".");
        }
        compare_refs(&scratch, "../linked");
        let repository = scratch.open();
        assert_eq!(repository.previous_checkout().as_deref(), Some("renamed"));
        assert_eq!(repository.work_trees_on("side"), [scratch.locate("../linked").git_dir]);
    }
}

fn compare_refs(scratch: &Scratch, folder: &str) {
    let repository = scratch.locate(folder).open().unwrap();
    let said = |arguments: &str| {
        let output = scratch.try_git(&format!("-C {folder} {arguments}"));
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim_end().to_owned())
    };
    let text = |id: Option<ObjectId>| id.map(|id| id.to_string());
    assert_eq!(repository.head_name().unwrap(), said("symbolic-ref -q HEAD"));
    assert_eq!(text(repository.head_commit().unwrap()), said("rev-parse -q --verify HEAD"));
    for revision in ["HEAD~", "main", "v1", "v1^{tree}", "origin", "@{u}", "stash@{0}", "missing", "--all"] {
        let expected = said(&format!("rev-parse -q --verify --end-of-options {revision}"));
        assert_eq!(text(repository.resolve(revision)), expected, "{revision}");
    }
    let branches = repository.branches().unwrap().into_iter().map(|it| format!("{}{}", it.name, it.commit));
    let expected = said("for-each-ref --format=%(refname)%(objectname) refs/heads/").unwrap();
    assert_eq!(branches.collect::<Vec<_>>().join("\n"), expected);
    let stashes = repository.stashes().unwrap().into_iter().map(|it| format!("{}{}", it.commit, it.message));
    assert_eq!(stashes.collect::<Vec<_>>().join("\n"), said("stash list --format=%H%gs").unwrap());
    let tag = repository.refs("refs/tags/").unwrap().pop().map(|tag| tag.commit);
    assert_eq!(text(tag), said("rev-parse -q --verify v1^{commit}"));
    assert!(!repository.names_under("refs/remotes/").contains(&"origin/HEAD".to_owned()));
}

#[test]
#[cfg(unix)]
fn git_is_run_without_the_programs_that_a_repository_names() {
    use std::os::unix::fs::PermissionsExt;
    for scratch in Scratch::of_each_format() {
        scratch.commit(&[("a", "1")]);
        scratch.write("a", "2");
        scratch.git("stash -q");
        let spy = scratch.root.join(".git/hooks/reference-transaction");
        scratch.write(".git/hooks/reference-transaction", "#!/bin/sh\ntouch \"$0.ran\"\n");
        fs::set_permissions(&spy, fs::Permissions::from_mode(0o755)).unwrap();
        for key in ["core.fsmonitor", "core.pager", "gpg.program"] {
            scratch.git(&format!("config {key} {}", spy.display()));
        }
        scratch.git("config log.showSignature true");
        let repository = scratch.open();
        assert_eq!(repository.stashes().unwrap().len(), 1);
        assert!(repository.resolve(":a").is_some());
        assert!(repository.location().run_git(&["update-ref", "refs/heads/new", "HEAD"]).unwrap().status.success());
        assert!(repository.has_ref("refs/heads/new"));
        assert_eq!(scratch.read(".git/hooks/reference-transaction.ran"), None);
    }
}

#[test]
fn a_damaged_reftable_is_an_error_and_not_an_empty_repository() {
    for scratch in Scratch::of_each_format().iter().skip(1) {
        scratch.commit(&[("a", "1")]);
        for table in scratch.read(".git/reftable/tables.list").unwrap().lines() {
            scratch.write(&format!(".git/reftable/{table}"), "damaged");
        }
        assert!(scratch.locate("").open().err().unwrap().to_string().contains("reftable"));
    }
}

#[test]
fn the_project_is_the_work_tree_or_else_the_folder() {
    let scratch = Scratch::with(&[("src/a", "1")]);
    scratch.git("worktree add -q ../linked");
    // Git does not take an empty `.git` for a repository.
    fs::create_dir(scratch.root.join("src/.git")).unwrap();
    let project = Project::around(scratch.root.join("src"));
    assert_eq!(project.root, scratch.root);
    assert_eq!(project.other_work_trees(), [RealPath::of(scratch.base.join("linked"))]);
    assert_eq!(Project::around(scratch.root.join("removed/folder")).root, scratch.root);
    let plain = Project::around(&scratch.base);
    assert!(plain.root == scratch.base && !plain.is_work_tree());
}
