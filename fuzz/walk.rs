//! Any text must be walked or refused: no panic, no hang, and a result that can be used.

#![no_main]

use steering_shell::{Arena, Arguments, Entry, Kind, Programs, Setting, walk};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (arena, programs, env) = (Arena::new(), Programs::default(), [("HOME".to_owned(), "/home/me".to_owned())]);
    let setting = Setting { cwd: "/work", env: &env, prefix: None, programs: &programs };
    let Ok(walked) = walk(&arena, source, &setting, None) else { return };
    for command in walked.commands.iter().take(200) {
        assert!(source.get(walked.span(command)).is_some());
        assert!((command.after as usize) < walked.steps.len());
        assert!(!command.text(&walked.holes).contains('\0'));
        command.written_text(&walked.holes);
        let arguments = Arguments::new(programs.get(command.program), command.arguments());
        arguments.has_flag("--force");
        arguments.files(false);
        let handed =
            command.arguments().iter().flat_map(|arg| walked.origins.around(arg.text)).map(|(_, found, _)| *found);
        for found in handed.take(20).chain(arguments.deleted(command.cwd)) {
            assert!(found.roots().next().is_some());
            found.selection().visit(&Entry { path: "./a/b.c", depth: 2, kind: Kind::Directory, is_empty: &|| false });
        }
    }
    walked.unreached();
});
