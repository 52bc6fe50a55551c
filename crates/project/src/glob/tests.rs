use super::*;
use ignore::gitignore::GitignoreBuilder;
use steering_shell::PathStyle;

const EXACT: Platform = Platform { style: PathStyle::HOST, ignores_case: false };

fn covers(glob: &str, path: &str) -> bool {
    Glob::try_from(glob.to_owned()).unwrap().covers(path, EXACT, &|| false)
}

#[test]
fn matches_as_ripgrep_does() {
    const PIECES: [&str; 14] =
        ["a", "b", ".c", "*", "?", "/", "/**/", "[ab]", "[!a]", "{a,b}", "{a/b,.c}", "{a,{b,ab}}", "\\*", "#"];
    const NAMES: [&str; 8] = ["a", "b", "ab", "a.c", ".c", "*", "#", "ba"];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1_000 {
        let written: String = (0..random.usize(1..5)).map(|_| random.choice(PIECES).unwrap()).collect();
        // The two differ on stars that touch, and on empty names.
        if written.replace("/**/", "/").contains("**") || written.contains("//") {
            continue;
        }
        let glob = Glob::try_from(written.clone()).unwrap();
        let line = glob.line.replace('#', "[#]");
        let oracle = GitignoreBuilder::new("").add_line(None, &line).unwrap().build().unwrap();
        for _ in 0..30 {
            let names: Vec<_> = (0..random.usize(1..4)).map(|_| random.choice(NAMES).unwrap()).collect();
            let path = names.join("/");
            let is_folder = random.bool();
            let expected = oracle.matched(&path, is_folder).is_ignore()
                || (1..names.len()).any(|depth| oracle.matched(names[..depth].join("/"), true).is_ignore());
            assert_eq!(glob.covers(&path, EXACT, &|| is_folder), expected, "{written} on {path}");
        }
    }
}

#[test]
fn says_what_is_wrong_with_a_glob() {
    for (glob, cause) in [("*.{c", "has no `}`"), ("a}", "has no `{`"), ("a\\", "backslash")] {
        assert!(Glob::try_from(glob.to_owned()).err().unwrap().contains(cause), "{glob}");
    }
    assert!(Glob::try_from("{a,b}".repeat(30)).err().unwrap().contains("more than"));
}

#[test]
fn odd_characters_stand_for_themselves() {
    assert!(covers("a[b", "a[b") && covers("[{]x", "{x") && covers("\\{x\\}", "{x}") && covers("a,b", "a,b"));
    assert!(covers("a.txt  ", "a.txt") && covers("a\\ ", "a "));
}

#[test]
fn many_stars_do_not_hang() {
    let name = "a".repeat(255);
    assert!(!covers(&format!("{}[b]", "*a".repeat(20)), &format!("{name}/{name}")));
    assert!(!covers(&format!("{}[b]", "**/a/".repeat(12)), &"a/".repeat(100)));
}
