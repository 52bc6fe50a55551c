//! Taking changes back. An undo takes those of one entry.

mod diff;
mod git;
mod git_plan;
mod in_place;
mod list;
mod made;
mod plan;
mod reversal;
mod rewinds;
mod seals;
mod step;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod write;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use diff::Patch;
pub use list::Summary;
use list::changes_of;
pub(crate) use plan::{Planner, Terms, by_path, runs_of};
pub(crate) use reversal::Reversal;
pub(crate) use rewinds::{message, note_turned};
use rewinds::{rewind_behind, tell_of_undo};
use serde::{Deserialize, Serialize};
use steering_project::RealPath;
pub use step::{Action, Step, Subject};

use crate::error::Result;
use crate::paths::{holds, shown};
use crate::store::{Change, Durability, Entry, Fate, Item, Kind, Progress, Project, Store};
use crate::timeline::Timeline;
use crate::version::Version;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct UndoRequest {
    pub cwd: PathBuf,
    /// Default: the latest loss, or else the latest call that removed or changed a file.
    pub id: Option<i64>,
    /// If there are any, only these files and folders come back. They start at `cwd`.
    pub only: Vec<PathBuf>,
    pub is_forced: bool,
    pub is_dry_run: bool,
    /// Nothing changes, as in a dry run.
    pub wants_diff: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Undo {
    pub checkpoint: Summary,
    pub steps: Vec<Step>,
    /// The entry that has what this undo overwrote.
    pub saved_as: Option<i64>,
    /// Those of `only` that the entry did not remove or change.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unmatched: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

impl Timeline {
    /// `None` if there is no such entry.
    pub fn undo(&self, request: &UndoRequest) -> Result<Option<Undo>> {
        let Some(root) = self.stored_root(&request.cwd)? else { return Ok(None) };
        self.with_project_as_configured(&root, |timeline, project| {
            timeline.catch_up(project)?;
            let only: Vec<_> = request.only.iter().map(|it| RealPath::of_entry(&request.cwd.join(it)).text()).collect();
            let Some((entry, all)) = choose(project, request.id, &only)? else { return Ok(None) };
            let mut changes = all.clone();
            changes.retain(|change| only.is_empty() || is_among(change, &only));
            let rewind = rewind_behind(project, &entry)?;
            let is_reversed = |change: &Change| change.old.is_some() || rewind.is_some();
            let mut unmatched = only.clone();
            unmatched.retain(|path| !changes.iter().any(|change| is_reversed(change) && holds(path, &change.path)));

            let label = format!("pi-steering undo {}", entry.id);
            let earlier = project.store.entries("project = ? AND undoes = ?", [project.id, entry.id])?;
            let (is_forced, is_blind) = (request.is_forced, entry.kind == Kind::Migrated);
            let reversal = Reversal {
                timeline,
                changes,
                entry: Entry {
                    undoes: Some(entry.id),
                    ..Entry::new(Kind::Undo, Progress::Running, &entry.work_tree, &label, 0)
                },
                terms: Terms { removes: rewind.is_some(), is_forced, is_blind },
                restored: restored_databases(project, &earlier)?,
                was_cut_short: earlier.last().is_some_and(|last| !last.is_finished()),
                pushed: None,
            };
            let is_preview = request.is_dry_run || request.wants_diff;
            let is_whole = |steps: &[Step]| only.is_empty() && !steps.iter().any(Step::has_failed);
            let note_undone = |store: &Store| {
                store.run("UPDATE entries SET is_undone = 1 WHERE id = ?", [entry.id])?;
                earlier.iter().try_for_each(|killed| store.set_progress(killed.id, Progress::Ended))?;
                rewind.as_ref().map_or(Ok(()), |(rewind, is_in_force)| note_turned(store, rewind, *is_in_force))
            };
            let finish = |project: &mut Project, _, steps: &[Step]| {
                if let Some((rewind, _)) = &rewind {
                    tell_of_undo(project.store, rewind, steps)?;
                }
                if is_whole(steps) { note_undone(project.store) } else { Ok(()) }
            };
            let outcome = if is_preview {
                reversal.preview(project, request.wants_diff)
            } else {
                reversal.run(project, finish)?
            };
            if !is_preview && outcome.entry.is_none() && is_whole(&outcome.steps) {
                // On a full disk, the next undo finds it all back.
                _ = project.store.write(Durability::Atomic, || note_undone(project.store));
            }
            let has_overwritten =
                outcome.steps.iter().any(|step| step.does_something() && step.action != Action::Restore);
            Ok(Some(Undo {
                checkpoint: Summary::of(&entry, all),
                saved_as: outcome.entry.filter(|_| has_overwritten),
                steps: outcome.steps,
                unmatched: unmatched.iter().map(|path| shown(&entry.work_tree, path)).collect(),
                diff: outcome.diff.map(|diff| String::from_utf8_lossy(&diff).into_owned()),
            }))
        })
    }
}

fn is_among(change: &Change, only: &[String]) -> bool {
    let is_folder = change.old_file().is_some_and(Version::is_folder) && change.new.is_none();
    let is_file =
        matches!(change.item, Item::File | Item::GitSetting | Item::GitFile | Item::Objects | Item::StagedCopy);
    is_file && only.iter().any(|path| holds(path, &change.path) || (is_folder && holds(&change.path, path)))
}

/// A database that has been put back has the same rows, and not the same bytes.
pub(crate) fn restored_databases<'e>(
    project: &Project,
    undos: impl IntoIterator<Item = &'e Entry>,
) -> Result<BTreeMap<String, Version>> {
    let mut restored = BTreeMap::new();
    for undo in undos {
        for change in changes_of(project, undo)? {
            let database = change.new_file().filter(|new| new.tables.is_some());
            restored.extend(database.map(|database| (change.path.clone(), database.clone())));
        }
    }
    Ok(restored)
}

/// The entry to take back, with those of its changes that are meant.
fn choose(project: &Project, id: Option<i64>, only: &[String]) -> Result<Option<(Entry, Vec<Change>)>> {
    let store = project.store;
    if let Some(id) = id {
        let Some(entry) = store.entries("project = ? AND id = ?", [project.id, id])?.pop() else { return Ok(None) };
        let changes = changes_of(project, &entry)?;
        let is_reversible =
            changes.iter().any(|change| change.old.is_some()) || rewind_behind(project, &entry)?.is_some();
        return Ok(is_reversible.then_some((entry, changes)));
    }
    let entries =
        store.entries("project = ? AND kind NOT IN ('between', 'read', 'verdict') ORDER BY id DESC", [project.id])?;
    // An undo that was killed is completed, and not taken back.
    if let Some(Entry { undoes: Some(target), progress: Progress::Abandoned, .. }) = entries.first() {
        return choose(project, Some(*target), only);
    }
    if let Some(Entry { id, kind: Kind::Rewind, is_undone: false, .. }) = entries.first().filter(|_| only.is_empty()) {
        return choose(project, Some(*id), only);
    }
    let newest = entries.iter().find_map(|entry| entry.session);
    let losses = entries.iter().filter(|entry| entry.is_announced && !entry.is_undone && entry.session == newest);
    for entry in losses.chain(&entries) {
        let mut changes = changes_of(project, entry)?;
        // Edits during a call that never ended are as likely the user's.
        if !entry.is_finished() {
            changes.retain(|change| change.fate != Fate::Changed || change.item != Item::File);
        }
        let is_harm = |change: &Change| match change.item {
            _ if !only.is_empty() && !only.iter().any(|path| holds(path, &change.path)) => false,
            _ if change.is_loss => true,
            Item::File | Item::GitFile | Item::StagedCopy => change.old_file().is_some_and(|old| !old.is_folder()),
            Item::Ref | Item::Stash => change.new.is_none() && !change.name.starts_with("refs/remotes/"),
            _ => false,
        };
        if changes.iter().any(is_harm) {
            return Ok(Some((entry.clone(), changes)));
        }
    }
    Ok(None)
}
