//! Any text must be walked or refused: no panic, no hang, and a result that can be used.

#![no_main]

use steering_effects::{Wanted, effects_of};
use steering_programs::Programs;
use steering_shell::{Arena, Arguments, WalkOptions, walk};

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (arena, programs, env) = (Arena::new(), Programs::default(), [("HOME".to_owned(), "/home/me".to_owned())]);
    let options = WalkOptions { cwd: "/work", env: &env, prefix: None, programs: &programs, follows_lists: true, files: None };
    let Ok(walked) = walk(&arena, source, &options, None) else { return };
    for command in walked.commands.iter().take(200) {
        let span = walked.span(command);
        assert!(walked.text_of(span.source).get(span.bytes).is_some());
        assert!((command.after as usize) < walked.steps.len());
        assert!(!command.text(&walked.holes).contains('\0'));
        command.written_text(&walked.holes);
        let arguments = Arguments::new(programs.get(command.program), command.arguments());
        arguments.has_flag("--force");
    }
    for effect in effects_of(&walked, &programs, Wanted::ALL).list.iter().take(200) {
        effect.describe("/work");
    }
    walked.unreached();
});
