//! What can be told with no facts. `__test__/guard/git-differential.test.mjs` compares the rest with real git.

use super::*;

fn at_last_command<T>(script: &str, ask: impl FnOnce(&Git, Subject) -> T) -> T {
    let (arena, programs, cwd) = (Arena::new(), Programs::default(), "/no/such/app");
    let options = WalkOptions { cwd, env: &[], prefix: None, programs: &programs, files: None };
    let walked = walk(&arena, script, &options, None).unwrap();
    let steps = effects_of(&walked, &programs).steps;
    let subject =
        Subject { programs: &programs, steps: &steps, command: Some((&walked, walked.commands.len() - 1)), cwd };
    ask(&Git::new(false), subject)
}

/// `=` is the branch at the start, `?` an unknown one, and `-` none.
fn heads(script: &str) -> String {
    let shown = |head| match head {
        Head::Branch(name) => name,
        Head::Unchanged => "=".into(),
        Head::Unknown => "?".into(),
        Head::Detached => "-".into(),
    };
    let all = at_last_command(script, |git, subject| git.heads(subject));
    Vec::from_iter(std::collections::BTreeSet::from_iter(all.into_iter().map(shown))).join(" ")
}

#[test]
fn earlier_commands_move_the_head() {
    let cases = [
        ("git switch a; x", "a"),
        ("git switch a || x", "="),
        ("git switch a || true; x", "= a"),
        ("git switch a || git switch -c a; x", "a"),
        ("git switch a || git switch b; x", "a b"),
        ("y && git switch a; x", "= a"),
        ("git switch a | cat; x", "a"),
        ("git switch a & x", "= a"),
        ("git switch a; git switch b; git switch -; x", "a"),
        ("git switch -; x", "?"),
        ("git checkout --detach; x", "-"),
        ("git checkout a.txt; x", "= a.txt"),
        ("git checkout a -- b; git checkout ./a; git checkout -h; git branch a; x", "="),
        ("git switch a; git branch -m b; git branch -m c d; x", "b"),
        ("git branch -m c d; x", "= d"),
        ("git -C /no/other switch a; x", "="),
        ("git worktree add ../w; cd ../w/src; x", "w"),
        ("git worktree add -b a ../w; x", "="),
        ("git worktree add -b a ../w; GIT_DIR=../w/.git git x", "a"),
        ("git clone -b a host:team/lib.git; cd lib; x", "a"),
    ];
    for (script, wanted) in cases {
        assert_eq!(heads(script), wanted, "{script}");
    }
}

#[test]
fn past_a_limit_the_head_is_unknown() {
    let maybe_each = |count| (0..count).map(|n| format!("y && git switch b{n}; ")).collect::<String>() + "x";
    assert_eq!(heads(&maybe_each(2)), "= b0 b1");
    assert_eq!(heads(&maybe_each(30)), "?");
    assert_eq!(heads(&("git switch a && ".repeat(2001) + "x")), "?");
}

#[test]
fn a_push_goes_where_its_refspecs_say() {
    let cases = [
        ("git push", "here"),
        ("git push origin a +b c:d :e @", "a b d e here"),
        ("git push -o a origin tag b refs/tags/c a:refs/heads/d", "d"),
        ("git push --tags", ""),
        ("git push --all", "?"),
        ("git push origin 'refs/tags/*'", ""),
        ("git push origin \"$A\" \"$A:b\" \"fix/$A\"", "? b fix/0"),
    ];
    for (script, wanted) in cases {
        let names = at_last_command(script, |git, subject| {
            git.standings(subject)[0].destinations(&subject.push().unwrap(), &Head::Branch("here".into()), None)
        });
        let names: Vec<_> = names.iter().map(|name| name.as_deref().unwrap_or("?")).collect();
        assert_eq!(names.join(" "), wanted, "{script}");
    }
}
