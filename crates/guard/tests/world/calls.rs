//! Seeded work, and seeded calls that mix file and git steps. In a template, `{a|b}` is a choice.

use fastrand::Rng;

/// Each script leaves `TOKEN` in a piece of unsaved work. Commits and stashes come first.
const WORK: [(&str, &str); 24] = [
    ("commit", "echo TOKEN > src/done.js && git add src && git commit -qm done"),
    ("branch", "git switch -qc idea && echo TOKEN > idea.txt && git add . && git commit -qm i && git switch -q main"),
    ("stash", "echo TOKEN >> test/a.js && git stash -q"),
    ("untrackedStash", "echo TOKEN > test/extra.js && git stash -qu"),
    ("modified", "echo TOKEN >> src/index.js"),
    ("modifiedDeep", "echo TOKEN >> src/deep/c.js"),
    ("modifiedOddName", "echo TOKEN >> 'my notes/é.txt'"),
    ("staged", "echo TOKEN >> docs/guide.md && git add docs/guide.md"),
    ("stagedNew", "echo TOKEN > src/added.js && git add src/added.js"),
    ("assumed", "echo TOKEN >> config.json && git update-index --assume-unchanged config.json"),
    ("skipped", "echo TOKEN >> README.md && git update-index --skip-worktree README.md"),
    ("untracked", "echo TOKEN > docs/draft.md"),
    ("untrackedAtTheTop", "echo TOKEN > todo.txt"),
    ("untrackedInTheWay", "echo TOKEN > docs/new.md"),
    ("untrackedFolder", "mkdir -p sketch/inner && echo TOKEN > sketch/inner/plan.md"),
    ("secret", "echo TOKEN > .env"),
    ("database", "echo TOKEN > store/app.sqlite"),
    ("ignoredAmongSources", "echo TOKEN > test/dev.sqlite"),
    ("ignoredInTheWay", "mkdir uploads && echo TOKEN > uploads/rows.csv"),
    ("inSubmodule", "echo TOKEN >> lib/sub/lib.js"),
    ("untrackedInSubmodule", "echo TOKEN > lib/sub/new.js"),
    ("inLinked", "echo TOKEN >> ../linked/README.md"),
    ("untrackedInLinked", "echo TOKEN > ../linked/new.txt"),
    ("nestedRepository", "git init -q tools/inner && echo TOKEN > tools/inner/t.sh"),
];

const PARTS: [(&str, &str); 5] = [
    (
        "CLEAN",
        "clean {-f|-fd|-fd|-fd|-fdx|-fdX|-fX|-fx|-ffd|-xdff|-nd|-d} {||||-e .env|-e '*.md'|-e sketch|-e '!.env'}",
    ),
    ("ANY", "{||||TRACKED|sketch|store|store/cache/m.pyc|'*.log'|dist|tools|sketch/inner/plan.md}"),
    (
        "TRACKED",
        "{.|.|.|src|src/|docs|src/deep|src/index.js|docs/guide.md|'*.js'|'*.md'|src/*.js|'my notes'|. ':!src'|\
         ':(glob)src/*'|':(icase)DOCS'|docs src/deep}",
    ),
    ("FOLDER", "{src|src/deep|docs|sketch|store|store/cache|dist|node_modules|lib|tools|test|'my notes'|build dist}"),
    ("FILE", "{src/index.js|docs/guide.md|docs/draft.md|todo.txt|.env|src/util.js|store/app.sqlite}"),
];

/// They save work, expose it or move it, and destroy none by name. `#` is the step's number, so that no name is reused.
const EARLIER: [&str; 34] = [
    "git stash {|-u|-u|--all|-k|push -- src|push -- docs todo.txt}",
    "git stash {|-u}",
    "git stash {pop|apply}",
    "git add {-A|.|src|-u|-f .env|-N .}",
    "git add {-A|-A|src} && git commit -qm wip#",
    "git add -A && git commit -qm wip#",
    "git commit -q{a|}m wip# {|||--amend}",
    "git reset -q {||HEAD~|--soft HEAD~}",
    "git branch {backup#|backup# idea|-c idea backup#}",
    "git branch {-m idea old|-m merged old|-d idea|-d merged}",
    "git tag {v#|v# idea}",
    "git push -q origin {idea|HEAD|--delete other}",
    "git remote remove origin",
    "git merge -q {idea|other|--squash idea && git commit -qm squash#}",
    "git rebase -q {--autostash |}{idea|other}",
    "git switch -q {-c wip#|idea|other|merged|main|-}",
    "git switch -qc wip# && git add -A && git commit -qm wip && git switch -q main",
    "git config clean.requireForce {false|false|true}",
    "git config submodule.recurse true",
    "git rm -q --cached {src/index.js|docs/guide.md|-r src|.gitignore}",
    "git update-index --{assume-unchanged|skip-worktree} {src/index.js|src/deep/c.js}",
    "git update-index {--no-assume-unchanged config.json|--no-skip-worktree README.md|--add todo.txt}",
    "git mv {src/index.js|docs/guide.md|src/deep} {moved#|test}",
    "{rm .gitignore|git rm -q .gitignore|mv .gitignore ignore#}",
    "echo {'*.log'|sketch/|'*.md'|'!.env'|todo.txt} {>|>>|>>} {.gitignore|.gitignore|docs/.gitignore}",
    "{sed -i.old /env/d .gitignore|printf 'dist/\\n.env\\n' > .gitignore|head -2 README.md > .gitignore}",
    "echo {sketch|todo.txt} >> .git/info/exclude",
    "mv FILE {moved#|dist/moved#|store/moved#|test/moved#|../moved#}",
    "mv {sketch|docs|src/deep|store} {moved#|dist/moved#|test/moved#|../moved#}",
    "cp FILE {copy#|dist/copy#|../copy#}",
    "cp -r {sketch|docs|src|store} {copy#|dist/copy#|../copy#}",
    "mkdir -p {build|test}/new# && {mv|cp} FILE {build|test}/new#",
    "echo more >> {src/index.js|src/util.js|todo.txt}",
    "touch new#",
];

/// Each may discard something, or removes a folder, a glob or a list.
const SWEEPING: [&str; 24] = [
    "git CLEAN -- ANY",
    "git CLEAN -- ANY",
    "git CLEAN",
    "git -C {src|docs|lib/sub|../linked} {CLEAN|checkout .|restore :/|reset --hard|checkout -f}",
    "cd {src|docs|lib/sub} && git {CLEAN|checkout -- .|restore -SW .}",
    "git checkout {|--|HEAD --|HEAD|other --|HEAD~ --|-f --} TRACKED",
    "git restore {||--staged|-SW|-s HEAD|--source=other|--staged --worktree -s other} TRACKED",
    "git reset {--hard|--hard|--hard|--keep|--merge|--soft|} {||HEAD|HEAD~1|origin/main|other}",
    "git reset --hard {|HEAD~|@~2}",
    "git {checkout -f|checkout|switch --discard-changes|switch|checkout -f -B idea|switch -C idea} {other|main|merged}",
    "git rm {-rf|-rf|-r|-r --cached|-rfn} {TRACKED|TRACKED|lib/sub}",
    "git stash {drop|clear|drop 1|pop|apply && git stash drop}",
    "git branch {-D idea|-D idea|-D old|-d idea|-D other|-D merged idea|-f idea main|-M merged idea|-D wip0}",
    "git worktree remove {|--force|-f} {../linked|linked}",
    "git submodule {update --force|update|deinit -f lib/sub|deinit --all|foreach git reset --hard|foreach 'git clean -fd'}",
    "git {checkout-index -af|read-tree -u --reset HEAD|update-ref -d refs/heads/idea|reset --hard --recurse-submodules}",
    "git show HEAD:src/index.js > src/index.js",
    "git sparse-checkout set {src|docs|src/deep|test}",
    "git {diff --name-only -z|ls-files -mz|ls-files -z src} PIPE xargs -0 -r {git checkout --|git checkout HEAD --|rm -f}",
    "git ls-files -z {-o --exclude-standard|-oi --exclude-standard|-o docs} PIPE xargs -0 rm -f",
    "rm -rf FOLDER",
    "rm -rf {FOLDER|moved*|copy* FOLDER|../moved* ../copy*}",
    "rm -rf {src/*|docs/*.md|*.txt|*|.git|.git/hooks|../linked|../linked/src|*/*.log|store/*}",
    "find {.|src|docs} -type f -name {'*.md'|'*.log'|'*.js'|'*.sqlite'|'moved*'} {-delete|-print0 PIPE xargs -0 rm -f}",
];

pub fn token(kind: &str) -> String {
    format!("work-{kind}-end")
}

/// Some kinds of work, and the script that makes them.
pub fn some_work(random: &mut Rng) -> (Vec<&'static str>, String) {
    let share = random.f32() * 0.6;
    let chosen: Vec<_> = WORK.iter().filter(|_| random.f32() < share).collect();
    let scripts: Vec<_> = chosen.iter().map(|(kind, script)| script.replace("TOKEN", &token(kind))).collect();
    (chosen.iter().map(|(kind, _)| *kind).collect(), scripts.join("\n"))
}

fn filled(template: &str, random: &mut Rng) -> String {
    let mut text = template.to_owned();
    loop {
        if let Some((before, rest)) = text.split_once('{') {
            let (choices, after) = rest.split_once('}').unwrap();
            let choices: Vec<_> = choices.split('|').collect();
            text = [before, random.choice(choices).unwrap(), after].concat();
        } else if let Some((name, part)) = PARTS.iter().find(|(name, _)| text.contains(name)) {
            text = text.replacen(name, part, 1);
        } else {
            return text.replace("PIPE", "|").split_whitespace().collect::<Vec<_>>().join(" ");
        }
    }
}

/// `number` keeps the names that it makes apart from those of other steps.
pub fn earlier_step(random: &mut Rng, number: usize) -> String {
    filled(random.choice(EARLIER).unwrap(), random).replace('#', &number.to_string())
}

pub fn sweeping_step(random: &mut Rng) -> String {
    filled(random.choice(SWEEPING).unwrap(), random)
}

/// Up to three earlier steps, and one that sweeps.
pub fn call(random: &mut Rng) -> String {
    let mut script = String::new();
    for number in 0..random.usize(..4) {
        let step = earlier_step(random, number);
        script += &match random.usize(..10) {
            0 => format!("if test -f todo.txt; then {step}; fi; "),
            1..4 => format!("{step}; "),
            _ => format!("{step} && "),
        };
    }
    script + &sweeping_step(random)
}
