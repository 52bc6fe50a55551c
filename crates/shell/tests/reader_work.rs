//! All the readers of a call draw on one budget.

use steering_programs::Programs;
use steering_shell::{Arena, Files, History, Limit, Unread, WalkOptions, walk};

/// One committed file, which every folder holds.
struct Everywhere<'e> {
    name: &'e str,
    text: &'e str,
}

impl Files for Everywhere<'_> {
    fn text(&self, path: &str) -> Result<Option<String>, Unread> {
        Ok(if self.exists(path) { Some(self.text.to_owned()) } else { None })
    }

    fn script(&self, path: &str) -> Result<Option<(String, History<String>)>, Unread> {
        Ok(self.text(path)?.map(|text| (text, History::Committed)))
    }

    fn exists(&self, path: &str) -> bool {
        path.starts_with("/app/") && path.rsplit('/').next() == Some(self.name)
    }

    fn list(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn work_tree(&self, _: &str) -> Option<String> {
        Some("/app".to_owned())
    }

    fn git_alias(&self, _: &str, _: &str) -> Option<String> {
        None
    }
}

struct Seen {
    /// Each script runs `git` once, so this counts the scripts that were read.
    runs: usize,
    unread: Vec<Unread>,
}

fn seen(call: &str, name: &str, text: &str) -> Seen {
    let arena = Arena::new();
    let programs = &Programs::default();
    let files = Everywhere { name, text };
    let options = WalkOptions { cwd: "/app", env: &[], prefix: None, programs, files: Some(&files) };
    let walked = walk(&arena, call, &options, None).expect("no script gets the call refused");
    Seen {
        runs: walked.commands.iter().filter(|command| command.program == "git").count(),
        unread: walked.commands.iter().filter_map(|command| command.unread).map(|(why, _)| why).collect(),
    }
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn explosive_makefile() -> String {
    let doubling = lines(40, |at| format!("V{at} = $(V{0})$(V{0})", at + 1));
    format!("{doubling}costly:\n\tgit a\n\techo $(V0)\n")
}

/// The command, and the name and text of its script.
fn explosive_scripts() -> Vec<(&'static str, &'static str, String)> {
    let python = lines(60, |at| format!("def f{at}(): f{0}(); f{0}()", at + 1));
    let javascript = lines(60, |at| format!("function f{at}() {{ f{0}(); f{0}() }}", at + 1));
    let tasks = lines(2_000, |at| format!("  t{at}: {{ deps: [t{}, missing] }}", at + 1));
    let calls = lines(2_000, |at| format!("      - task: missing{at}"));
    let long_value = "a".repeat(8_000);
    vec![
        ("make", "Makefile", explosive_makefile()),
        ("just", "justfile", "first: && (a 'y')\n  git a\na x: (a (x + x)) (a (x + 'z'))\n".to_owned()),
        ("task a", "Taskfile.yml", format!("tasks:\n  a:\n    cmds:\n      - git a\n{calls}{tasks}")),
        ("python3 a.py", "a.py", format!("import os; os.system('git a')\n{python}f0()")),
        ("node a.js", "a.js", format!("child_process.execSync('git a')\n{javascript}f0()")),
        ("node b.js", "b.js", format!("child_process.execSync('git a')\neval('{}')", "a b ".repeat(10_000))),
        ("pwsh a.ps1", "a.ps1", "git a; $a = 'iex $a; iex $a'; iex $a".to_owned()),
        ("./a.bat", "a.bat", format!("git a\nset A={long_value}\n{}", "set B=%A%\n".repeat(1_000))),
    ]
}

#[test]
fn one_explosive_script_keeps_its_first_steps() {
    for (command, name, text) in explosive_scripts() {
        let seen = seen(command, name, &text);
        assert_eq!((seen.runs, seen.unread), (1, vec![Unread::CutShort]), "{command}");
    }
}

#[test]
fn explosive_scripts_use_up_the_budget_of_the_call() {
    for (command, name, text) in explosive_scripts() {
        let seen = seen(&lines(200, |_| command.to_owned()), name, &text);
        assert!((1..=20).contains(&seen.runs), "{command} was read {} times", seen.runs);
        assert_eq!(seen.unread.len(), 200, "{command}");
        assert_eq!(seen.unread.last(), Some(&Unread::Walk(Limit::Work)), "{command}");
    }
}

#[test]
fn makes_that_a_make_starts_share_its_budget() {
    let makes = lines(200, |at| format!("\t$(MAKE) costly N={at}"));
    let seen = seen("make", "Makefile", &format!("all:\n{makes}{}", explosive_makefile()));
    assert!((1..=4).contains(&seen.runs), "{}", seen.runs);
    assert_eq!(seen.unread.first(), Some(&Unread::Walk(Limit::Work)));
}

#[test]
fn a_file_without_the_task_is_charged_too() {
    let text = format!("tasks:\n{}", lines(20_000, |at| format!("  t{at}: a")));
    let seen = seen(&lines(200, |_| "task missing".to_owned()), "Taskfile.yml", &text);
    assert!(seen.unread.len() >= 180, "{}", seen.unread.len());
}

#[test]
fn an_ordinary_recursive_make_is_read_in_full() {
    let makes = lines(200, |at| format!("\t$(MAKE) -C part{at} build"));
    let rules = lines(300, |at| format!("FLAGS{at} = -O2 -Wall\nfile{at}.o: file{at}.c\n\t$(CC) $(FLAGS{at}) -c $<"));
    let seen = seen("make", "Makefile", &format!("all:\n{makes}build:\n\tgit a\n{rules}"));
    assert_eq!((seen.runs, seen.unread), (200, Vec::new()));
}
