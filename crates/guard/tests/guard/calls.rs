//! A call from its start to its end, with a real store.

use crate::session::Session;
use serde_json::json;
use std::fs;
use std::rc::Rc;
use steering_guard::{Answer, Live, Need, Options, Outage, Places, Store};
use steering_project::git::scratch::Scratch;
use steering_timeline::{Limits, UndoRequest};

pub fn store_in(scratch: &Scratch, is_lasting: bool) -> Rc<Store> {
    let home = scratch.base.to_path_buf();
    let places = Places { checkpoints: home.join("checkpoints"), approvals: home.join("state/approvals.json"), home };
    Rc::new(Store::new(places, is_lasting))
}

/// Its rules look at the disk, at history and at the files that a run saw, so each stage has a use for the call.
fn session_in(scratch: &Scratch, store: &Rc<Store>, outage: Option<Outage>) -> Session {
    let missing = json!({ "event": "tested", "in": "session", "sinceChange": ["**"] });
    let config = json!({
        "observers": [{ "writes": ["tested"], "watch": { "inputMatches": { "command": "^make test" }, "exitCode": "success" } }],
        "rules": [
            { "name": "keep", "tool": "file", "access": "write", "paths": ["./kept"], "reason": "No." },
            { "name": "test-first", "tool": "bash", "pattern": "^deploy", "when": { "missing": missing }, "reason": "No." },
        ],
    });
    let session_id = Some("session".to_owned());
    let live = Live { session_id, limits: Some(Limits::default()), masks_results: true, outage, ..Live::default() };
    let options = Options { store: Some(store.clone()), live, ..Options::default() };
    let mut session = Session::with(serde_json::from_value(config).unwrap(), &scratch.root.text(), options);
    session.events = vec!["tested"];
    session
}

#[test]
fn a_call_is_walked_once_in_a_process_that_lasts() {
    let scratch = Scratch::with(&[("a", "1")]);
    let mut session = session_in(&scratch, &store_in(&scratch, true), None);
    assert!(session.before("1", "make test > log").is_empty());
    session.after("1", "make test > log");
    assert_eq!(session.guard.analysed(), 1);

    // The third call is looked at beside the second, before its own turn comes.
    session.neighbours = vec![session.guard.analysis_of(session.call("3", "ls"), None)];
    assert!(session.before("2", "deploy").is_empty());
    assert!(session.before("3", "ls").is_empty());
    session.after("2", "deploy");
    session.after("3", "ls");
    assert_eq!(session.guard.analysed(), 3);
}

#[test]
fn a_call_is_walked_once_in_each_process_of_a_hook() {
    let scratch = Scratch::with(&[("a", "1")]);
    scratch.write("notes", "mine");
    let command = "make test; rm notes";
    let first = session_in(&scratch, &store_in(&scratch, false), None);
    assert!(first.before("1", command).is_empty());
    first.guard.possible_events(&first.guard.analysis_of(first.call("1", command), None));
    fs::remove_file(scratch.root.join("notes")).unwrap();

    let store = store_in(&scratch, false);
    let second = session_in(&scratch, &store, None);
    second.after("1", command);
    assert_eq!((first.guard.analysed(), second.guard.analysed()), (1, 1));

    store.timeline.undo(&UndoRequest { cwd: scratch.root.to_path_buf(), ..UndoRequest::default() }).unwrap();
    assert_eq!(fs::read_to_string(scratch.root.join("notes")).unwrap(), "mine");
}

#[test]
fn a_call_that_was_changed_after_a_first_look_is_walked_again() {
    let scratch = Scratch::with(&[("kept", "1")]);
    let session = session_in(&scratch, &store_in(&scratch, true), None);
    session.guard.analysis_of(session.call("1", "ls"), None);
    assert_eq!(session.before("1", "rm kept").block.unwrap().rule, "keep");
}

#[test]
fn a_script_that_was_changed_after_a_first_look_is_read_again() {
    let scratch = Scratch::with(&[("kept", "1")]);
    scratch.write("s.sh", "ls");
    let session = session_in(&scratch, &store_in(&scratch, true), None);
    session.guard.analysis_of(session.call("1", "bash s.sh"), None);
    scratch.write("s.sh", "rm kept");
    assert_eq!(session.before("1", "bash s.sh").block.unwrap().rule, "keep");
}

#[test]
fn a_host_that_fails_or_is_stopped_blocks_the_call() {
    let scratch = Scratch::with(&[("a", "1")]);
    let session = session_in(&scratch, &store_in(&scratch, true), None);
    let rule_after = |answer: fn() -> Answer| {
        let analysis = session.guard.analyse(session.call("1", "deploy"), None);
        let verdict = session.guard.before(analysis, false).run(|need| {
            assert!(matches!(need, Need::History));
            answer()
        });
        verdict.block.unwrap().rule
    };
    assert_eq!(rule_after(|| Answer::Failed("no log".to_owned())), "engine");
    assert_eq!(rule_after(|| Answer::Interrupted), "interrupted");
}

#[test]
fn an_undecided_config_refuses_only_what_may_write() {
    let scratch = Scratch::with(&[("a", "1")]);
    let outage = Outage::Undecided { message: "Trust it first.".to_owned() };
    let session = session_in(&scratch, &store_in(&scratch, true), Some(outage));
    assert!(session.before("1", "cat a").is_empty());
    let verdict = session.before("2", "touch b");
    assert_eq!((verdict.block.unwrap().report.as_str(), verdict.pass_id), ("Trust it first.", None));
}

#[test]
fn a_label_hides_a_secret_that_is_newer_than_the_last_call() {
    let scratch = Scratch::with(&[("a", "1")]);
    let store = store_in(&scratch, true);
    let session = session_in(&scratch, &store, None);
    assert!(session.before("1", "ls").is_empty());
    scratch.write(".env", "KEY=q7Zk2Lm9Xw4Rt8Vb\n");
    assert!(session.before("2", "rotate q7Zk2Lm9Xw4Rt8Vb").is_empty());
    scratch.write(".env", "KEY=q7Zk2Lm9Xw4Rt8Vb\nMORE=1\n");
    session.after("2", "rotate q7Zk2Lm9Xw4Rt8Vb");
    assert_eq!(store.timeline.list(&scratch.root).unwrap()[0].command, "rotate [secret:KEY]");
}

#[test]
fn a_secret_is_masked_and_its_mark_is_not_written_back() {
    let scratch = Scratch::with(&[("a", "1")]);
    scratch.write(".env", "KEY=q7Zk2Lm9Xw4Rt8Vb\n");
    let session = session_in(&scratch, &store_in(&scratch, true), None);
    assert_eq!(session.before("1", "echo 'KEY=[secret:KEY]' > b").block.unwrap().rule, "masking");
    assert_eq!(session.guard.mask("is q7Zk2Lm9Xw4Rt8Vb", &session.cwd).unwrap(), "is [secret:KEY]");
    assert!(session.before("2", "deploy q7Zk2Lm9Xw4Rt8Vb").block.is_some());
    assert!(session.entries.borrow().last().unwrap().1.contains(r#""subject":"deploy [secret:KEY]""#));
}
