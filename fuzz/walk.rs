//! Any text must be walked or refused: no panic, no hang, and a result that can be used.

#![no_main]

use steering_effects::effects_of;
use steering_programs::Programs;
use steering_shell::{Arena, Arguments, Files, History, Unread, WalkOptions, walk};

/// Every file holds the text after the first form feed.
struct Mirror<'m>(&'m str);

impl Files for Mirror<'_> {
    fn text(&self, _: &str) -> Result<Option<String>, Unread> {
        Ok(Some(self.0.replace('\0', "")))
    }

    fn script(&self, path: &str) -> Result<Option<(String, History<String>)>, Unread> {
        Ok(self.text(path)?.map(|text| (text, History::Committed)))
    }

    fn exists(&self, path: &str) -> bool {
        path.len().is_multiple_of(2)
    }

    fn list(&self, _: &str) -> Vec<String> {
        Vec::new()
    }

    fn work_tree(&self, _: &str) -> Option<String> {
        Some("/work".to_owned())
    }

    fn git_alias(&self, _: &str, _: &str) -> Option<String> {
        Some(self.0.replace('\0', ""))
    }
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    let (arena, programs, env) = (Arena::new(), Programs::default(), [("HOME".to_owned(), "/home/me".to_owned())]);
    let (source, file) = source.split_once('\x0c').unwrap_or((source, ""));
    let files = Some(&Mirror(file) as &dyn Files);
    let options = WalkOptions { cwd: "/work", env: &env, prefix: None, programs: &programs, files };
    let Ok(walked) = walk(&arena, source, &options, None) else { return };
    for command in walked.commands.iter().take(200) {
        let span = walked.span(command);
        assert!(walked.text_of(span.source).get(span.bytes).is_some());
        assert!(source.get(walked.span_in_call(command)).is_some());
        walked.trail(command, "/work");
        assert!((command.after as usize) < walked.steps.len());
        assert!(!command.text(&walked.holes).contains('\0'));
        command.written_text(&walked.holes);
        let arguments = Arguments::new(programs.get(command.program), command.arguments());
        arguments.has_flag("--force");
    }
    for effect in effects_of(&walked, &programs).list.iter().take(200) {
        effect.describe("/work");
    }
    walked.unreached();
});
