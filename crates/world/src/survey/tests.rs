//! File rules' conditions, and git's effects, against real repositories. No command under test is run.

use super::*;
use steering_effects::{PathStyle, effects_of, removals_if_empty};
use steering_programs::Programs;
use steering_project::git::scratch::Scratch;
use steering_project::platform::Platform;
use steering_project::scripts::ProjectFiles;
use steering_shell::{Arena, WalkOptions, walk};

/// What a rule with these conditions and no `paths` finds, from the project's top.
pub(super) fn found(scratch: &Scratch, conditions: &Conditions, line: &str) -> String {
    found_in(&Context::default(), scratch, conditions, line)
}

fn found_in(context: &Context, scratch: &Scratch, conditions: &Conditions, line: &str) -> String {
    let (cwd, home) = (names::text_of(scratch.root.as_os_str()), names::text_of(scratch.base.as_os_str()));
    let (arena, programs, env) = (Arena::new(), Programs::default(), [("HOME".to_owned(), home.clone())]);
    let has_read = Default::default();
    let files = ProjectFiles::new(&cwd, &has_read);
    let options = WalkOptions { cwd: &cwd, env: &env, prefix: None, programs: &programs, files: Some(&files) };
    let walked = walk(&arena, line, &options, None).unwrap();
    let mut effects = effects_of(&walked, &programs).list;
    effects.extend(removals_if_empty(&walked, &programs, &effects));
    let (conditions, tests_each_path) = (conditions.clone(), !conditions.unsaved && conditions.places.is_empty());
    let watch =
        Watch { rule: 0, access: Access::Any, globs: Globs::default(), conditions, root: None, tests_each_path };
    let watches = Arc::new(Watches { all: vec![watch], home: Some(home.clone()) });
    let hits = Survey { watches, effects, cwd: cwd.clone() }.run(context).unwrap();
    let describe = |hit: &Hit| match (&hit.trouble, &hit.detail) {
        (Some(trouble), _) => vec![trouble.to_string()],
        (_, Some(Detail::Losses { all, .. })) => all.to_vec(),
        _ => vec![hit.path.clone()],
    };
    let short = |text: String| {
        text.replace(std::path::MAIN_SEPARATOR, "/")
            .replace(&format!("{cwd}/"), "")
            .replace(&cwd, ".")
            .replace(&home, "~")
    };
    let all: std::collections::BTreeSet<_> = hits.iter().flat_map(describe).map(short).collect();
    Vec::from_iter(all).join(", ")
}

#[track_caller]
pub(super) fn check(scratch: &Scratch, conditions: &Conditions, cases: &[(&str, &str)]) {
    let outcomes = cases.iter().map(|(line, wanted)| (line, wanted, found(scratch, conditions, line)));
    let wrong = outcomes.filter(|(_, wanted, got)| *wanted != got);
    let faults: Vec<_> =
        wrong.map(|(line, wanted, got)| format!("{line}\n  wanted {wanted:?}\n  got    {got:?}")).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

pub(super) fn doing(kinds: &[EffectKind]) -> Conditions {
    Conditions { does: kinds.to_vec(), ..Conditions::default() }
}

fn unsaved() -> Conditions {
    Conditions { sweeping: Some(true), unsaved: true, ..doing(&[EffectKind::Delete, EffectKind::Discard]) }
}

/// `src/a` is modified, `src/b` is staged, `new/c` is untracked, and `.env` and `dist/d` are ignored.
fn busy() -> Scratch {
    let scratch = Scratch::with(&[("src/a", "a"), ("src/b", "b"), ("docs/e", "e"), (".gitignore", ".env\ndist/\n")]);
    scratch.commit(&[("docs/f", "f")]);
    for path in ["src/a", "src/b", "new/c", ".env", "dist/d", "dist/test.pem"] {
        scratch.write(path, &format!("work in {path}"));
    }
    scratch.git("add src/b");
    scratch
}

#[test]
fn git_shows_only_the_files_that_it_would() {
    check(
        &busy(),
        &doing(&[EffectKind::Print]),
        &[
            ("git diff", "src/a"),
            ("git diff --staged", "src/b"),
            ("git diff HEAD~ -- docs", "docs/f"),
            ("git diff HEAD~..HEAD", "docs/f"),
            ("git diff --stat; git diff docs .env; git log", ""),
            ("git add new && git diff --cached", "new/c, src/b"),
            ("git show", "docs/f"),
            ("git show HEAD:docs", ""),
            ("cd src && git cat-file -p HEAD:./a", "src/a"),
            ("git log -p -1", "docs/f"),
            ("git log -p -- 'src/*'", "src/a, src/b"),
            ("git -C docs grep x", "docs/e, docs/f"),
            ("git grep --untracked x -- new", "new/c"),
            ("git grep x HEAD~ -- docs", "docs/e"),
            ("git ls-files -o --exclude-standard | xargs cat", "new/c"),
            ("cat $(git diff --name-only HEAD)", "src/a, src/b"),
        ],
    );
}

#[test]
fn git_records_only_the_files_that_it_would() {
    check(
        &busy(),
        &doing(&[EffectKind::Stage]),
        &[
            ("git add .", "new/c, src/a"),
            ("git add -u", "src/a"),
            ("git add .env", ""),
            ("git add -f .env", ".env"),
            ("git commit -m x", "src/b"),
            ("git commit -am x", "src/a, src/b"),
        ],
    );
}

#[test]
fn sweeping_commands_lose_unsaved_files() {
    check(
        &busy(),
        &unsaved(),
        &[
            ("git checkout .", "src/a"),
            ("mkdir -p x/y && cd x && git status && git checkout -- :/", "src/a"),
            ("mkdir x && git -C x clean -fd ..", "new/c"),
            ("mkdir x && cd x && git clean -fd", ""),
            ("mkdir x && cd x && git init && git reset --hard", ""),
            ("mkdir x && cd x && tar xf ../repository.tar && git reset --hard", ""),
            ("mkdir x && cd y && git reset --hard", ""),
            ("rmdir * */ src/*", ""),
            ("git checkout HEAD -- src", "src/a, src/b"),
            ("git restore docs; git restore --staged .; git clean -d; git checkout -b x", ""),
            ("git reset --hard origin/not-fetched", "src/a, src/b"),
            ("git reset --hard HEAD~", "1 commit that only the branch main holds, src/a, src/b"),
            ("git restore \"$file\"", "src/a"),
            ("git checkout \"$branch\"", ""),
            ("git -c clean.requireForce=false clean -d", "new/c"),
            ("git clean -fdx", ".env, new/c"),
            ("git clean -fdX -e '!.env'", ""),
            ("git rm -r src", ""),
            ("git rm -rf src", "src/a, src/b"),
            ("git show HEAD:src/a > src/a", "src/a"),
            ("git show HEAD:src/a > new/c; echo > src/a; rm -rf src/a new/c", ""),
            ("cd .. && GIT_DIR=project/.git git --work-tree project checkout -f", "src/a, src/b"),
            ("rm -rf dist docs", ""),
            ("rm -r *", "new/c, src/a, src/b"),
            ("rm -rf .git", "2 commits in .git that no remote has"),
            ("rm -rf .git/hooks; find . -name '*.lock' -delete; find . -type d -empty -delete", ""),
            ("git status -s | grep '^??' | cut -c4- | xargs rm -r", "new/c"),
            ("rm $(git status --porcelain | awk '{print $2}')", "new/c, src/a"),
            ("git diff src | git apply -R", "src/a"),
            ("git status -s; rm -r \"$x\"; git diff | git apply; git rebase --abort", ""),
            ("rsync -a --delete docs/ new/", "new/c"),
            ("cd /tmp && git clean -fdx", ""),
        ],
    );
}

#[test]
fn earlier_steps_save_work_or_expose_it() {
    check(
        &busy(),
        &unsaved(),
        &[
            ("git stash -u && git clean -fd && rm -rf src", ""),
            ("git stash; git reset --hard", ""),
            ("git stash || git reset --hard", "src/a, src/b"),
            ("git stash && rm -rf new src", "new/c"),
            ("git stash -u && git stash drop", "new/c, src/a, src/b"),
            ("git stash && git stash pop && git checkout .", "src/a, src/b"),
            ("[ -f x ] && git stash; git checkout .", "src/a"),
            ("git add -A && git commit -m x && git reset --hard && rm -rf new", ""),
            ("git commit -am x; git reset --hard", "src/a, src/b"),
            ("git commit -am x && git reset --hard HEAD~", "src/a, src/b"),
            ("git add -A && git checkout .", ""),
            ("git add -A && git reset --hard", "new/c, src/a, src/b"),
            ("git reset && git checkout .", "src/a, src/b"),
            ("git checkout -b x && git commit -am x && git checkout main && git branch -D x", "src/a, src/b"),
            ("cp -r new /backup && rm -rf new", ""),
            ("cp -r new /backup; rm -rf new", "new/c"),
            ("ln -s new/c /link && rm -rf new", "new/c"),
            ("mv new/* docs && rm -rf new", ""),
            ("mv new/c dist && rm -rf dist", "new/c"),
            ("mkdir new/old && mv new/c new/old && rm -rf new", "new/c"),
        ],
    );
}

#[test]
fn stashes_and_branches_are_work() {
    let scratch = Scratch::with(&[("a", "a")]);
    scratch.git("branch done");
    scratch.git("switch -qc idea");
    scratch.commit(&[("b", "b")]);
    scratch.git("switch -q main");
    scratch.write("a", "stashed");
    scratch.git("stash -q -m half");
    let (commit, stash) = ("1 commit that only the branch idea holds", "stash@{0} (On main: half)");
    check(
        &scratch,
        &unsaved(),
        &[
            ("git branch -D idea", commit),
            ("git checkout -B idea", commit),
            ("git branch -M done idea", commit),
            ("git branch -D done; git branch -d idea", ""),
            ("git merge idea && git branch -D idea", ""),
            ("git push origin idea && git branch -D idea", ""),
            ("git branch --merged | grep -v main | xargs git branch -D", ""),
            ("git branch | grep -v main | xargs git branch -D", commit),
            ("git stash drop", stash),
            ("git stash clear", stash),
            ("rm -r .git/logs", "1 stash in .git"),
            ("git stash drop stash@{1}; git stash pop", ""),
            ("git stash apply && git stash drop", ""),
            ("git stash pop && git checkout .", "a"),
        ],
    );
    scratch.git("stash apply");
    scratch.git("checkout idea -- b");
    check(
        &scratch,
        &unsaved(),
        &[("git stash drop", ""), ("git reset --hard", ""), ("git restore . && git stash drop", stash)],
    );
}

#[test]
fn a_switch_overwrites_an_ignored_file() {
    let scratch = Scratch::with(&[(".env", "old")]);
    scratch.git("branch old");
    scratch.git("rm -q .env");
    scratch.commit(&[(".gitignore", ".env\n")]);
    scratch.write(".env", "mine");
    check(&scratch, &unsaved(), &[("git switch old", ".env"), ("git switch -c new", "")]);
}

#[test]
fn without_a_readable_repository_every_file_is_work() {
    let scratch = Scratch::with(&[("src/a", "a")]);
    scratch.write("dist/b", "b");
    scratch.write(".git/HEAD", "ref: refs/heads/.invalid\n");
    let reftable = ".git could not be read: its reftable has no list of tables";
    let cases = [("rm -rf src", "src/a"), ("rm -rf dist", "")];
    check(&scratch, &unsaved(), &cases);
    check(&scratch, &unsaved(), &[("git checkout .", reftable)]);
    scratch.remove(".git");
    check(&scratch, &unsaved(), &cases);
    check(&scratch, &doing(&[EffectKind::Edit]), &[("git restore src/a", "src/a")]);
}

#[test]
fn on_windows_some_removals_go_through_junctions() {
    let scratch = busy();
    scratch.git("worktree add -q ../linked");
    scratch.write("node_modules/@app/own/file", "");
    scratch.write(".git/info/exclude", "node_modules\n");
    let links =
        [("src", "node_modules/@app/src"), ("node_modules", "src/back"), ("node_modules", "../linked/node_modules")];
    if !links.iter().all(|(target, name)| scratch.link(scratch.root.join(target), name)) {
        return eprintln!("Skipped: no link can be made here.");
    }
    let on = |style| Context { platform: Platform { style, ..Platform::HOST }, ..Context::default() };
    for (line, wanted) in [
        ("rm -rf node_modules", "src/a, src/b, src/back"),
        ("pwsh -c 'Remove-Item -Recurse node_modules'", "src/a, src/b, src/back"),
        ("cmd /c del /s /q node_modules", "src/a, src/b, src/back"),
        ("git worktree remove ../linked", "src/a, src/b, src/back"),
        ("cmd /c rd /s /q node_modules; rm -rf node_modules/@app/own; rm ../linked/node_modules", ""),
        ("node -e 'fs.rmSync(`node_modules`, { recursive: true })'", ""),
    ] {
        assert_eq!(found_in(&on(PathStyle::Windows), &scratch, &unsaved(), line), wanted, "{line}");
        assert_eq!(found_in(&on(PathStyle::Posix), &scratch, &unsaved(), line), "", "{line}");
    }
}

#[test]
#[cfg(unix)]
fn places_and_empty_variables() {
    let scratch = busy();
    scratch.write("../Documents/x", "x");
    scratch.write("../.cache/x", "x");
    scratch.git("worktree add -q ../linked");
    std::os::unix::fs::symlink(scratch.base.join("Documents"), scratch.root.join("link")).unwrap();
    let removal = Conditions { sweeping: Some(true), existing: Some(true), ..doing(&[EffectKind::Delete]) };
    check(
        &scratch,
        &Conditions { places: vec![Place::Home, Place::Above], ..removal.clone() },
        &[
            ("rm -rf ~", "~"),
            ("rm -rf /", "/"),
            ("rm ../Doc*/*", "~/Documents/x"),
            ("rm -rf link/", "~/Documents"),
            ("rm -rf link ~/.cache ~/missing ~/Documents/x ../linked/src src /tmp/x", ""),
        ],
    );
    let places = vec![Place::Home, Place::Above, Place::ProjectRoot];
    check(
        &scratch,
        &Conditions { places, if_empty: true, ..removal },
        &[
            ("rm -rf \"$OUT\"/*", "/"),
            ("d=\"${OUT%/}/\"; rm -r \"$HOME/$d\"", "~"),
            ("cd \"$OUT\" && rm -r *", "."),
            ("find ~/\"$OUT\" -name x -path '*Doc*' -delete", "~/Documents/x"),
            ("rm -rf \"$OUT\" \"src/$OUT\" \"$OUT/missing\" \"${OUT:-dist}\"/*", ""),
            (": \"${OUT:?}\"; rm -rf \"$OUT\"/*", ""),
            ("find \"$OUT\"/ -type f -delete", "/"),
            ("find $OUT -type f -delete", "."),
            ("find \"$OUT\" -delete; find $OUT -name '*.pyc' -delete", ""),
            ("set -eu; rm -rf \"$OUT\"/*", ""),
            ("if [[ -d $OUT ]]; then rm -rf \"$OUT\"/*; fi", ""),
            ("mkdir -p \"$OUT\" && rm -rf \"$OUT\"/*", ""),
            ("mkdir -p \"$OUT\"; rm -rf \"$OUT\"/*", "/"),
            ("read OUT; rm -rf \"$OUT\"/*", ""),
        ],
    );
}

#[test]
fn a_remote_removal_is_placed_by_its_name() {
    let place = |line: &str| {
        let (arena, programs) = (Arena::new(), Programs::default());
        let options = WalkOptions { cwd: "/srv/app", env: &[], prefix: None, programs: &programs, files: None };
        let effects = effects_of(&walk(&arena, line, &options, None).unwrap(), &programs);
        remote::removed(&effects.list[0]).map(|(_, place)| place)
    };
    let cases = [
        ("/ /* /home /etc/..", Some(Place::Above)),
        ("~ ~/ $HOME/* ${HOME} /root /home/deploy/", Some(Place::Home)),
        ("/etc /etc/nginx /usr/local/lib /var /var/lib/postgresql /srv", Some(Place::Elsewhere)),
        ("dist ~/app/dist /tmp/x /app /var/www/app/cache /var/lib/apt/lists/* /usr/src/app/dist $DIR", None),
    ];
    for (paths, wanted) in cases {
        paths.split(' ').for_each(|path| assert_eq!(place(&format!("rm -rf {path}")), wanted, "{path}"));
    }
}

#[test]
fn existing_and_tracked() {
    let (scratch, line) = (busy(), "tee src/a new/c missing");
    let writes = doing(&[EffectKind::Overwrite]);
    check(&scratch, &Conditions { existing: Some(false), ..writes.clone() }, &[(line, "missing")]);
    check(&scratch, &Conditions { tracked: Some(true), ..writes.clone() }, &[(line, "src/a")]);
    check(&scratch, &Conditions { tracked: Some(false), existing: Some(true), ..writes }, &[(line, "new/c")]);
}

#[test]
fn on_branch_is_what_a_branch_or_its_remote_has() {
    let scratch = Scratch::with(&[("db/1", "")]);
    scratch.git("remote add origin elsewhere");
    scratch.git("checkout -q -b topic");
    scratch.commit(&[("db/2", "")]);
    scratch.git("update-ref refs/remotes/origin/main HEAD");
    scratch.commit(&[("db/3", "")]);
    scratch.git("tag v1 main");
    let on =
        |name: &str| Conditions { on_branch: vec![name.into()], ..doing(&[EffectKind::Append, EffectKind::Delete]) };
    check(&scratch, &on("main"), &[("rm db/*", "db/1, db/2"), ("echo >> db/4", ""), ("echo >> ../outside", "")]);
    check(&scratch, &on("v1"), &[("rm db/*", "db/1")]);
    check(&scratch, &on("mian"), &[("rm db/3", "the repository has no branch mian"), ("echo >> db/4", "")]);
}

#[test]
fn the_format_of_the_refs_changes_no_answer() {
    for scratch in Scratch::of_each_format() {
        scratch.commit(&[("a", "1"), ("b", "1")]);
        scratch.git("branch merged");
        scratch.git("switch -q -c topic");
        scratch.commit(&[("b", "2")]);
        scratch.git("switch -q main");
        scratch.write("a", "stashed");
        scratch.git("stash -q -m kept");
        scratch.write("a", "edited");
        for line in ["git switch -c new", "git switch -", "git branch -D merged", "git stash && git reset --hard"] {
            assert_eq!(found(&scratch, &unsaved(), line), "", "{line}");
        }
        let refs = if scratch.root.join(".git/reftable").exists() { "reftable" } else { "refs" };
        for (line, lost) in [
            ("git switch -f topic", "a"),
            ("git branch -m topic old && git branch -D old", "old"),
            ("git stash drop", "kept"),
            (&format!("rm -rf .git/{refs}"), "commit"),
        ] {
            let found = found(&scratch, &unsaved(), line);
            assert!(found.contains(lost) && !found.contains("could not be read"), "{line}: {found}");
        }
    }
}
