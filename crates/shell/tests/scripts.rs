//! The walker on scripts. A case is a command, then `=>`, then each `git` and `file:` command that it may run.

use steering_programs::{Programs, Realm};
use steering_shell::{Arena, Files, History, Standing, Unread, WalkOptions, walk};

/// Committed files, by their paths below `/app`.
const FILES: &[(&str, &str)] = &[
    ("args.sh", "#!/usr/bin/env -S bash -e\ngit \"$0\" \"${BASH_SOURCE[0]}\" \"$@\" $V\n"),
    (
        "sub/home.sh",
        "cd \"$(dirname -- \"$(readlink -f \"$0\")\")/..\"\ngit a\ncd sub\ncd \"$(git rev-parse --show-toplevel)\"\n./args.sh",
    ),
    ("lib.sh", "V=1\nmain() { git main; }\nif [[ \"${BASH_SOURCE[0]}\" == \"$0\" ]]; then main; fi\n"),
    ("leave.sh", "exit 1"),
    ("options.sh", "while getopts fq o; do case $o in f) git f ;; q) git q ;; esac; done"),
    ("old.sh", "git old"),
    ("tool", "#!/usr/bin/env python3\nimport os, sys\nos.system('git ' + sys.argv[1])"),
    ("tool.rb", "#!/usr/bin/env ruby\ngit ruby"),
    ("tools/wipe.py", "import shutil; shutil.rmtree('a')"),
    ("a.js", "child_process.execSync('git js ' + process.argv[2])"),
    ("a.ps1", "git ps1"),
    (
        "package.json",
        r#"{"workspaces": ["p/*"], "scripts": {"g": "git", "test": "git test", "prepare": "git prepare", "env": "git $npm_lifecycle_event $V"}}"#,
    ),
    ("p/a/package.json", r#"{"name": "a", "scripts": {"g": "git in-a"}}"#),
    ("Makefile", "export V = 2\nSHA := $(shell git sha)\nall: ; git all $$V $(W)\nsub: ; $(MAKE) -C sub\n"),
    ("sub/Makefile", "all: ; git sub $(W)\n"),
    ("justfile", "a x:\n  git {{x}}\nb:\n  #!/bin/sh\n  v=b\n  git $v\n"),
];

struct Listed;

impl Files for Listed {
    fn text(&self, path: &str) -> Result<Option<String>, Unread> {
        Ok(FILES.iter().find(|(own, _)| Some(*own) == path.strip_prefix("/app/")).map(|(_, text)| (*text).to_owned()))
    }

    fn script(&self, path: &str) -> Result<Option<(String, History<String>)>, Unread> {
        Ok(self.text(path)?.map(|text| (text, History::Committed)))
    }

    fn exists(&self, path: &str) -> bool {
        self.text(path) != Ok(None)
    }

    fn list(&self, path: &str) -> Vec<String> {
        if path == "/app/p" { vec!["a".to_owned()] } else { Vec::new() }
    }

    fn work_tree(&self, _: &str) -> Option<String> {
        Some("/app".to_owned())
    }

    fn git_alias(&self, _: &str, name: &str) -> Option<String> {
        (name == "again").then(|| "again".to_owned())
    }
}

/// `+` marks the agent's text, and `^` a command that is not local.
fn seen(source: &str) -> String {
    let (arena, env) = (Arena::new(), [("HOME".to_owned(), "/home/dev".to_owned())]);
    let programs = &Programs::default();
    let options = WalkOptions { cwd: "/app", env: &env, prefix: None, programs, files: Some(&Listed) };
    let walked = walk(&arena, source, &options, None).expect("a walk");
    let shown =
        walked.commands.iter().filter(|command| command.program == "git" || command.program.starts_with("file:"));
    let mut lines: Vec<_> = shown
        .map(|command| {
            let marks = [(command.standing() == Standing::Agent, "+"), (command.realm != Realm::Local, "^")];
            let marks: String = marks.iter().filter(|(holds, _)| *holds).map(|(_, mark)| *mark).collect();
            let place = command.cwd.filter(|cwd| *cwd != "/app").map(|cwd| format!(" @{cwd}")).unwrap_or_default();
            assert!(source.get(walked.span_in_call(command)).is_some());
            assert_eq!(walked.trail(command, "/app").is_some(), command.standing() != Standing::Call);
            format!("{marks}{}{place}", command.text(&walked.holes))
        })
        .collect();
    lines.dedup();
    lines.join(" | ")
}

fn check(cases: &str) {
    let wrong = cases.lines().filter_map(|line| {
        let (source, wanted) = line.rsplit_once(" =>")?;
        let got = seen(&source.trim_start().replace('⏎', "\n"));
        (got != wanted.trim()).then(|| format!("\n{}\n   got {got}", line.trim()))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn shell_scripts() {
    check(
        r#"
        V=1 ./args.sh a 'b c' => git ./args.sh ./args.sh a b c 1
        V=1; bash -x args.sh => git args.sh args.sh $V
        bash -n args.sh =>
        bash -s a < old.sh; cat old.sh | sh => git old
        sub/home.sh => git a | git rev-parse --show-toplevel @/app/sub | git ./args.sh ./args.sh $V
        source lib.sh; git $V => git 1
        bash lib.sh; git $V => git main | git $V
        . ./lib.sh && main => git main
        ./leave.sh && git a; . ./leave.sh; git b => git a | git b
        ./options.sh =>
        ./options.sh -q => git q
        ./tool a; ./tool.rb => git a
        "#,
    );
}

#[test]
fn files_that_the_call_writes() {
    check(
        r#"
        echo git new > old.sh; sh old.sh => +git new
        sh old.sh; echo git new > old.sh => git old
        printf '\ngit %s\n' more >> old.sh && sh old.sh => +git old | +git more
        if a; then echo git new > old.sh; fi; sh old.sh => git old | +git new
        a && echo git one > x || echo git two > x; sh x => +git one | +git two
        cat > sub/x <<'EOF'⏎git $1⏎EOF⏎cd sub && sh ./x a => +git a @/app/sub
        { echo git a; echo git b; } > old.sh; sh old.sh => +git a | +git b
        echo git a | sudo tee old.sh > /dev/null; sh old.sh => +git a
        f=$(mktemp); echo git a > "$f"; sh "$f" => +git a
        cp old.sh /tmp/ && mv /tmp/old.sh /tmp/x && sh /tmp/x => +git old
        curl -o old.sh example.com && sh old.sh =>
        echo '{"scripts": {"g": "git new"}}' > package.json; npm run g => +git new
        node -e "fs.writeFileSync('x', 'git a')"; sh x => +file:write x | +git a
        "#,
    );
}

#[test]
fn task_runners() {
    check(
        r#"
        npm run g --silent -- a -b => git a -b
        V=1 npm run env; npm t => git env 1 | git test
        cd sub && pnpm g -r --help => git -r --help
        yarn g a; bun run g b; node --run g -- c => git a | git b | git c
        npm -w a run g; pnpm -F a g 1; yarn workspace a run g 2; pnpm -C p/a run g 3 => git in-a @/app/p/a | git in-a 1 @/app/p/a | git in-a 2 @/app/p/a | git in-a 3 @/app/p/a
        npm ci; npm install a; npm run missing; npm run => git prepare
        npx run-s 'g -- a' test => git a | git test
        concurrently -n a,b 'git a' npm:test => +git a | git test
        make W=3 => git sha | git all 2 3
        make -n all sub => git sha
        make sub W=1 => git sha | git sub 1 @/app/sub
        make -f - <<< 'a: ; git fed' => +git fed
        just a push b => git push | git b
        just --list =>
        mise x node@22 -- git a 'b c'; mise exec -c 'git d' => +git a b c | +git d
        parallel -j2 git {1} {2/.} ::: a b ::: c/d.e => +git a d | +git b d
        printf 'a\nb\n' | parallel git; parallel ::: 'git c' => +git a | +git b | +git c
        git again => git again | +git again
        "#,
    );
}

#[test]
fn interpreters() {
    check(
        r#"
        python3 tools/wipe.py; uv run tools/wipe.py; python -m tools.wipe -c x => file:remove-tree a
        python3 - <<< "import os; os.remove('$HOME/$X')" => +file:remove /home/dev/$X
        V=a python3 -c 'import os; os.system("git $V " + os.environ["V"])' => +git a a
        node a 1; bun a.js 2; deno run -A a.js 3; npx tsx a.js 4 => git js 1 | git js 2 | git js 3 | git js 4
        node --check a.js; node --test a.js; python3 -m pytest tools/wipe.py =>
        node -p "fs.readFileSync('a')"; node -pe "fs.readFileSync('b')" => +file:print a | +file:print b
        cmd.exe //c rd /s /q 'a b'; pwsh -NoProfile -File a.ps1 => +file:remove-tree a b | git ps1
        "#,
    );
}

#[test]
fn other_machines() {
    check(
        r#"
        export F=-f; ssh h "git $F" 'a $F' => +^git -f a $F
        ssh -p 22 h -t -- 'cd /srv; git ~; sh old.sh'; git a => +^git ~ @/srv | git a
        ssh h sh < old.sh; cat old.sh | ssh h => ^git old
        ssh h 'echo git a > x; sh x'; sh x => +^git a
        export F=f G=g; docker exec -it -e F -e H=h -w /srv app sh -c 'git $F $G $H' => +^git f $G h @/srv
        docker run --rm -v a:b --entrypoint git image a; docker run git --version => +^git a
        docker compose -f a.yml exec -T app git a; podman-compose run --rm app git b => +^git a | +^git b
        kubectl -n a exec pod -c app -- git -c a=b push => +^git -c a=b push
        git() { :; }; ssh h git a => +^git a
        "#,
    );
}
