//! The ways in which the user lets a call past a rule.

use crate::calls::store_in;
use crate::session::Session;
use serde_json::{Value, json};
use std::fs;
use steering_guard::{Live, Options, Reply};
use steering_project::git::scratch::Scratch;
use steering_timeline::Pass;

fn session_in(scratch: &Scratch, replies: &[Reply]) -> Session {
    let rule = |name: &str, action| json!({ "name": name, "tool": "bash", "pattern": format!("^{name}"), "action": action, "reason": "No." });
    let config = json!({ "rules": [rule("ship", "ask"), rule("wipe", "block"), rule("sealed", "block")] });
    let live = Live { session_id: Some("one".to_owned()), locked: vec!["sealed".to_owned()], ..Live::default() };
    let options = Options { store: Some(store_in(scratch, true)), live, ..Options::default() };
    let session = Session::with(serde_json::from_value(config).unwrap(), &scratch.root.text(), options);
    session.replies.replace(replies.iter().cloned().collect());
    session
}

/// A later process of the same session.
fn resumed(scratch: &Scratch, earlier: &Session) -> Session {
    let session = session_in(scratch, &[]);
    for (kind, data) in earlier.entries.borrow().iter() {
        session.guard.recall(kind, data);
    }
    session
}

fn pass(call: &str, rule: &str) -> Pass {
    Pass { call: call.to_owned(), rule: rule.to_owned(), source: "user".to_owned(), shared_until: 0 }
}

fn runs(session: &Session, command: &str) -> bool {
    session.before("id", command).block.is_none()
}

fn outcomes(session: &Session) -> Vec<Value> {
    let outcome_of = |data: &str| serde_json::from_str::<Value>(data).unwrap()["outcome"].take();
    session.entries.borrow().iter().map(|(_, data)| outcome_of(data)).collect()
}

#[test]
fn each_answer_lasts_as_long_as_it_says() {
    let scratch = Scratch::new();
    let session = session_in(&scratch, &[Reply::Once, Reply::Refused("Wait.".to_owned()), Reply::ForSession]);
    assert!(runs(&session, "ship a"));
    assert!(session.before("id", "ship a").block.unwrap().report.ends_with("They say:\nWait."));
    assert!(runs(&session, "ship a") && runs(&session, "ship b"));
    assert_eq!(outcomes(&session), ["allowed-once", "refused", "allowed-for-session"]);
    assert!(runs(&resumed(&scratch, &session), "ship c"));
}

#[test]
fn an_approval_covers_one_command_until_it_is_revoked() {
    let scratch = Scratch::new();
    assert!(runs(&session_in(&scratch, &[Reply::Always]), "ship a"));
    let refusal = Reply::Refused(String::new());
    let later = session_in(&scratch, &[refusal.clone(), refusal]);
    assert!(runs(&later, "ship a") && !runs(&later, "ship a; ship b"));

    let store = store_in(&scratch, false);
    let id = store.approvals.list(Some(&later.cwd)).unwrap()[0].id().to_uppercase();
    assert!(store.approvals.revoke(&[id.clone(), "other".to_owned()], &later.cwd).is_err());
    assert_eq!(store.approvals.revoke(&[id], &later.cwd).unwrap().len(), 1);
    assert!(!runs(&later, "ship a"));
}

#[test]
fn an_approval_hides_a_secret_that_is_newer_than_the_last_call() {
    let scratch = Scratch::new();
    let session = session_in(&scratch, &[Reply::Always]);
    assert!(runs(&session, "ls"));
    scratch.write(".env", "KEY=q7Zk2Lm9Xw4Rt8Vb\n");
    assert!(runs(&session, "ship q7Zk2Lm9Xw4Rt8Vb"));
    assert_eq!(store_in(&scratch, false).approvals.list(None).unwrap()[0].subject, "ship [secret:KEY]");
}

#[test]
fn a_file_of_approvals_that_cannot_be_read_is_named_and_kept() {
    let scratch = Scratch::new();
    let store = store_in(&scratch, false);
    let file = &store.approvals.0;
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    for (text, cause) in [(r#"{"version":2}"#, "version 2"), ("[]", "not a list"), ("{", "EOF")] {
        fs::write(file, text).unwrap();
        assert!(store.approvals.revoke(&["all".to_owned()], "/").err().unwrap().contains(cause));
        assert_eq!(fs::read_to_string(file).unwrap(), text);
    }
    fs::write(file, "\u{feff}{\"version\":1,\r\n\"approvals\":[]}\r\n").unwrap();
    assert!(store.approvals.list(None).unwrap().is_empty());
}

#[test]
fn a_pass_lets_the_same_call_past_one_rule_once() {
    let scratch = Scratch::new();
    let session = session_in(&scratch, &[]);
    let id = session.before("id", "wipe a").pass_id.unwrap();
    session.guard.grant(&[pass(&id, "wipe")]).unwrap();

    let next = resumed(&scratch, &session);
    assert!(!runs(&next, "wipe b") && runs(&next, " wipe a\n") && !runs(&next, "wipe a"));
    assert!(!runs(&session, "wipe a"));
}

#[test]
fn a_pass_that_an_earlier_release_stored_is_good_once() {
    let scratch = Scratch::new();
    let session = session_in(&scratch, &[]);
    let id = session.before("id", "wipe a").pass_id.unwrap();
    let stored = json!({ "version": 1, "state": "granted", "call": id, "rule": "wipe", "source": "user" });
    session.entries.borrow_mut().push(("steering-pass", stored.to_string()));

    let next = resumed(&scratch, &session);
    assert!(!runs(&next, "wipe b"));
    session.entries.borrow_mut().extend(next.entries.take());
    assert!(runs(&resumed(&scratch, &session), "wipe a"));
    assert!(!runs(&resumed(&scratch, &session), "wipe a"));
}

#[test]
fn no_pass_opens_a_locked_rule() {
    let scratch = Scratch::new();
    let session = session_in(&scratch, &[]);
    let id = session.before("id", "wipe; sealed").pass_id.unwrap();
    session.guard.grant(&[pass(&id, "wipe"), pass(&id, "sealed")]).unwrap();
    let verdict = session.before("id", "wipe; sealed");
    assert_eq!((verdict.block.unwrap().rule.as_str(), verdict.pass_id), ("sealed", None));
}
