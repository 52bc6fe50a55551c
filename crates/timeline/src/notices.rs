//! What the user and the model are told.

use std::collections::BTreeMap;

use super::key::Key;
use super::outcome::Losses;
use super::record::{Backup, Fate, Record};

const TAG: &str = "[steering:checkpoint]";
const MAX_NAMED: usize = 8;
const MAX_NAME_CHARS: usize = 160;

pub(super) const ONLY_NAMED_FILES: &str = "Checkpoints here hold only the files that a call is seen to remove or overwrite, \
    because this folder is the home folder or is not in a git repository. No other file is saved.";

pub(super) fn megabytes(bytes: u64) -> String {
    format!("{} MB", bytes as f64 / 1e6)
}

/// The first few, and a count. A name cannot start a line of its own.
fn listing(names: &[String]) -> String {
    let visible =
        |letter: char| if letter.is_control() { letter.escape_default().to_string() } else { letter.to_string() };
    let shown = |name: &String| name.chars().take(MAX_NAME_CHARS).map(visible).collect::<String>();
    let first = names.iter().take(MAX_NAMED).map(shown).collect::<Vec<_>>().join(", ");
    if names.len() > MAX_NAMED { format!("{first} and {} more", names.len() - MAX_NAMED) } else { first }
}

fn lines_by_reason<'a>(files: impl Iterator<Item = (&'a Key, &'a str)>) -> impl Iterator<Item = String> {
    let mut by_reason = BTreeMap::<&str, Vec<String>>::new();
    files.for_each(|(key, reason)| by_reason.entry(reason).or_default().push(key.shown()));
    by_reason.into_iter().take(MAX_NAMED).map(|(reason, names)| format!("{} ({reason})", listing(&names)))
}

pub(super) fn not_saved(files: &[(&Key, &str)]) -> String {
    let lines: Vec<_> = lines_by_reason(files.iter().copied()).collect();
    format!("Not saved in checkpoints, so undo cannot bring them back: {}.", lines.join("; "))
}

pub(super) fn gap(reason: &str) -> String {
    format!("Some unsaved work is not saved in checkpoints: {reason}.")
}

/// `None` if nothing was lost.
pub(super) fn of_losses(losses: &Losses, record: &Record) -> Option<String> {
    let files = || losses.files.iter().filter_map(|key| Some((key, record.files.get(key)?)));
    let with_fate =
        |fate| files().filter(|(_, file)| file.fate == Some(fate)).map(|(key, _)| key.shown()).collect::<Vec<_>>();
    let groups = [
        ("Removed", &with_fate(Fate::Removed)),
        ("Put back to what git has", &with_fate(Fate::Reverted)),
        ("Branches deleted", &losses.branches),
        ("Stashes dropped", &losses.stashes),
    ];
    let groups = groups.iter().filter(|(_, names)| !names.is_empty());
    let mut lines: Vec<_> = groups.map(|(label, names)| format!("{label}: {}", listing(names))).collect();
    if lines.is_empty() {
        return None;
    }
    let reasons = files().filter_map(|(key, file)| match &file.copy {
        Backup::NotSaved(reason) => Some((key, reason.as_str())),
        Backup::Content(_) => None,
    });
    lines.extend(lines_by_reason(reasons).map(|line| format!("Not saved, so it cannot come back: {line}")));
    if files().any(|(_, file)| file.copy.content().is_some())
        || !losses.branches.is_empty()
        || !losses.stashes.is_empty()
    {
        lines.push(format!("To bring it back, run `pi-steering undo {}`, or /steering undo in pi.", record.id));
    }
    Some(format!("{TAG} This call destroyed unsaved work of the user's.\n{}", lines.join("\n")))
}
