//! Seeded pathspecs and options, against what real git says that it would pick.

use super::tests::{check, doing, found};
use steering_effects::EffectKind;
use steering_project::git::scratch::Scratch;

#[test]
fn pathspecs_pick_what_git_picks() {
    let scratch = Scratch::with(
        &["a.js", ".b", "src/a.js", "src/[id].js", "src/deep/c.md", "src2/d.js", "Docs/e.md"].map(|it| (it, "x")),
    );
    let operands = ". .. src src/ ./deep ../src2 *.js *.md src/* deep/* s*c [id].js src/[id].js :/ :/src2 :/*.md :(top)a.js \
        :(glob)*.js :(glob)**/*.js :(icase)docs :(literal)*.js :!src :^*.js :!deep :(exclude,top)src2 :!. missing";
    let operands: Vec<_> = operands.split_whitespace().collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let folder = random.choice([".", "src"]).unwrap();
        let chosen: Vec<_> = (0..random.usize(1..4)).map(|_| operands[random.usize(..operands.len())]).collect();
        let said = scratch.try_git(&format!("-C {folder} ls-files --full-name -- {}", chosen.join(" ")));
        let line = format!("git -C {folder} grep x -- '{}'", chosen.join("' '"));
        if said.status.success()
            && !chosen.iter().all(|it| it.starts_with(":!") || it.starts_with(":^") || it.contains("exclude"))
        {
            let wanted = String::from_utf8(said.stdout).unwrap().lines().collect::<Vec<_>>().join(", ");
            assert_eq!(found(&scratch, &doing(&[EffectKind::Print]), &line), wanted, "{line}");
        }
    }
    check(&scratch, &doing(&[EffectKind::Print]), &[("git grep x -- ':!src*' ':!*.js'", ".b, Docs/e.md")]);
}

#[test]
fn clean_removes_what_git_would() {
    let ignored = "*.log\nstore/\n.env\n!keep.log\n";
    let scratch =
        Scratch::with(&[(".gitignore", ignored), ("src/a.js", "x"), ("src/.gitignore", "gen\n"), ("store/seed", "x")]);
    let untracked = ".env top.md keep.log src/b.js src/x.log src/gen/c.js src/new/d.js new/e.md new/f.log new/store/g.db \
        logs/h.log store/cache/i.pyc store/j.db new/inner/k.js";
    let files: Vec<_> = untracked.split_whitespace().collect();
    files.iter().for_each(|path| scratch.write(path, "x"));
    scratch.git("init -q new/inner");
    let options = ["-d", "-d", "-x", "-X", "-f", "-e *.md", "-e new", "-e !.env", "-e src/x.log"];
    let operands = ". src new new/ new/e.md new/store/g.db store store/cache/i.pyc logs *.log *.js */gen new/* :!src :!*.log :!new/e.md :!new :!.env";
    let operands: Vec<_> = operands.split(' ').collect();
    let (mut random, mut needless, mut removed) = (fastrand::Rng::with_seed(2), 0, 0);
    for _ in 0..400 {
        let mut words = vec!["-C", random.choice([".", ".", "src", "new"]).unwrap(), "clean", "-f"];
        let folder = if words[1] == "." { String::new() } else { format!("{}/", words[1]) };
        words.extend((0..random.usize(..4)).flat_map(|_| options[random.usize(..options.len())].split(' ')));
        words.extend((0..random.usize(..3)).map(|_| operands[random.usize(..operands.len())]));
        let said = scratch.try_git(&format!("{} -n", words.join(" ")));
        let text = String::from_utf8(said.stdout).unwrap();
        let lines = || text.lines().filter_map(|line| line.strip_prefix("Would remove "));
        let from_root = |line| crate::touches::normalised(&format!("/{folder}{line}"))[1..].to_owned();
        let is_removed = |file: &str| lines().any(|line| crate::disk::below(&from_root(line), file).is_some());
        let line = format!("git '{}'", words.join("' '"));
        let predicted = found(&scratch, &doing(&[EffectKind::Delete]), &line);
        for file in files.iter().filter(|_| said.status.success()) {
            let is_predicted = predicted.split(", ").any(|path| path == *file);
            assert!(is_predicted || !is_removed(file), "{line} removes {file}");
            removed += usize::from(is_removed(file));
            needless += usize::from(is_predicted && !is_removed(file));
        }
    }
    assert!(removed > 400 && needless * 20 <= removed, "{needless} needless for {removed} removed");
}
