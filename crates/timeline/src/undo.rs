//! Listing a project's checkpoints, and bringing one back.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use steering_env::runtime::Cancel;

use super::key::Key;
use super::look::{Look, State};
use super::outcome::trim_unfinished;
use super::record::{Backup, Fate, Record, SavedRefs};
use super::refs::id_of;
use super::restore::{Restorer, obstacle, reference};
use super::save::{Draft, Wanted};
use super::store::{Store, object_path, project_folder, read_record, record_files};
use super::{Checkpoints, Limits};
use steering_project::git::Location;
use steering_project::{Project, RealPath, Stamp};

/// A checkpoint, as the list shows it.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub id: u64,
    /// Milliseconds since 1970.
    pub time: i64,
    pub project: String,
    pub command: String,
    /// If not, the call's end was never seen, and `files` has all that differs by now, whoever changed it.
    pub finished: bool,
    pub files: Vec<ListedFile>,
    pub branches: Vec<String>,
    pub stashes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct ListedFile {
    pub path: String,
    pub fate: Fate,
    pub saved: bool,
}

pub struct UndoRequest {
    pub cwd: PathBuf,
    /// Default: the latest.
    pub id: Option<u64>,
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Undo {
    pub checkpoint: Summary,
    pub steps: Vec<Step>,
    /// The checkpoint that has the files which this undo overwrote.
    pub saved_as: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub kind: Kind,
    pub name: String,
    pub action: Action,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Where its saved content can be read, if it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub copy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Staged,
    Branch,
    Stash,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// It is missing, and comes back.
    Restore,
    /// Other content is there, which is saved first.
    Overwrite,
    /// It is as it was.
    None,
    Skip,
}

impl Step {
    fn new(kind: Kind, name: String, action: Action) -> Self {
        Self { kind, name, action, reason: None, copy: None }
    }

    fn skip(&mut self, reason: impl ToString) {
        (self.action, self.reason) = (Action::Skip, Some(reason.to_string()));
    }
}

impl Summary {
    fn of(record: &Record) -> Self {
        let listed = |(key, file): (&Key, &super::record::SavedFile)| ListedFile {
            path: key.shown(),
            fate: file.fate.unwrap_or(Fate::Changed),
            saved: file.copy.content().is_some(),
        };
        let only_staged = record.staged.keys().filter(|key| !record.files.contains_key(key));
        let only_staged = only_staged.map(|key| ListedFile { path: key.shown(), fate: Fate::Reverted, saved: true });
        Self {
            id: record.id,
            time: record.time,
            project: record.project.clone(),
            command: record.command.clone(),
            finished: record.finished,
            files: record.files.iter().map(listed).chain(only_staged).collect(),
            branches: record.refs.branches.keys().cloned().collect(),
            stashes: record.refs.stashes.iter().map(|stash| stash.message.clone()).collect(),
        }
    }
}

impl Checkpoints {
    /// The project's calls that removed or changed saved files, newest first.
    pub fn list(&self, cwd: &Path) -> io::Result<Vec<Summary>> {
        if !self.folder.try_exists()? {
            return Ok(Vec::new());
        }
        let root = self.stored_project(cwd);
        let _store = Store::lock(&self.folder)?;
        Ok(self.records(&root).map(|record| Summary::of(&record)).collect())
    }

    /// `None` if there is no such checkpoint.
    pub fn undo(&self, request: &UndoRequest) -> io::Result<Option<Undo>> {
        let root = self.stored_project(&request.cwd);
        if !self.folder.try_exists()? {
            return Ok(None);
        }
        // Held from the choice on, so that pruning cannot take the copies.
        let store = Store::lock(&self.folder)?;
        let Some(record) = self.choose(&root, request.id) else { return Ok(None) };
        let limits = store.usage.limits;
        let (mut steps, present) = plan_files(&record, &root, &limits);
        let saved_as =
            if request.dry_run { None } else { restore_files(store, &record, &root, &mut steps, present, &limits) };
        for (step, file) in steps.iter_mut().zip(record.files.values()).filter(|(step, _)| step.action == Action::Skip)
        {
            step.copy = file.copy.content().map(|content| object_path(&self.folder, content).display().to_string());
        }
        for (key, stage) in &record.staged {
            let mut step = Step::new(Kind::Staged, key.shown(), Action::Skip);
            step.skip("undo does not change the index");
            steps.push(Step { copy: Some(object_path(&self.folder, &stage.content).display().to_string()), ..step });
        }
        steps.extend(restore_refs(&record.refs, &root, request.dry_run));
        Ok(Some(Undo { checkpoint: Summary::of(&record), steps, saved_as }))
    }

    /// The project may have been removed, so the store is asked too: which folder around `cwd` has the latest call?
    fn stored_project(&self, cwd: &Path) -> RealPath {
        let project = Project::around(cwd);
        let mut latest = None;
        for folder in RealPath::of(cwd).upwards() {
            if project.is_work_tree() && !folder.starts_with(&project.root) {
                break;
            }
            if (folder == project.root || !self.is_too_wide(&folder))
                && let Some((id, _)) = record_files(&project_folder(&self.folder, &folder)).first()
            {
                latest = latest.max(Some((*id, folder)));
            }
        }
        latest.map_or(project.root, |(_, folder)| folder)
    }

    /// Newest first. An unfinished one is compared with the disk as it is now.
    fn records<'a>(&'a self, root: &'a RealPath) -> impl Iterator<Item = Record> + 'a {
        let now = LazyCell::new(|| {
            let look = Look::at(self, root, &Cancel::default());
            (SavedRefs::of(&look), look)
        });
        let mut files = record_files(&project_folder(&self.folder, root));
        files.dedup_by_key(|(id, _)| *id);
        files.into_iter().filter_map(move |(_, file)| {
            let mut record = read_record(&file).ok()?;
            if !record.finished {
                trim_unfinished(&mut record, &now.1, &now.0, &self.folder);
            }
            Some(record).filter(Record::has_copies)
        })
    }

    fn choose(&self, root: &RealPath, id: Option<u64>) -> Option<Record> {
        let mut records = self.records(root);
        if let Some(id) = id {
            return records.find(|record| record.id == id);
        }
        records.find_map(|mut record| {
            match (record.finished, record.undoes) {
                (true, _) => {}
                // An undo that was killed is completed, and not taken back.
                (false, Some(target)) => return self.choose(root, Some(target)),
                // Edits since an unfinished call are as likely the user's.
                (false, None) => record.files.retain(|_, file| file.fate != Some(Fate::Changed)),
            }
            Some(record).filter(Record::has_copies)
        })
    }
}

/// A step for each of the record's files, in their order, and the files that are in their way.
fn plan_files(record: &Record, root: &RealPath, limits: &Limits) -> (Vec<Step>, Vec<Wanted>) {
    let (mut steps, mut present) = (Vec::new(), Vec::new());
    for (key, file) in &record.files {
        let (path, mut step) = (key.path(root), Step::new(Kind::File, key.shown(), Action::Restore));
        match (&file.copy, obstacle(&path)) {
            (Backup::NotSaved(reason), _) => step.skip(format!("it was not saved: {reason}")),
            (_, Some(obstacle)) => step.skip(obstacle),
            (Backup::Content(content), None) => {
                let state = State::of(&path, Stamp::at(&path), limits.file);
                match state.stamp {
                    None => {}
                    Some(it)
                        if state.content.as_ref() == Some(content) && (it.kind, it.mode) == (file.kind, file.mode) =>
                    {
                        step.action = Action::None;
                    }
                    Some(_) if state.content.is_none() => {
                        step.skip("the file that is there now is too large to save, or unreadable")
                    }
                    Some(_) => {
                        step.action = Action::Overwrite;
                        present.push(Wanted { key: key.clone(), state, stored: false, users: true, indexed: None });
                    }
                }
            }
        }
        steps.push(step);
    }
    (steps, present)
}

/// Gives the id of the checkpoint that it made first, if it overwrote anything.
fn restore_files(
    mut store: Store,
    record: &Record,
    root: &RealPath,
    steps: &mut [Step],
    present: Vec<Wanted>,
    limits: &Limits,
) -> Option<u64> {
    store.usage.undone = Stamp::now();
    _ = store.write_usage();
    // With no room to save them, the files that are in the way stay, and the missing ones still come back.
    let command = format!("pi-steering undo {}", record.id);
    let mut own = Ok(Record::default());
    if !present.is_empty() {
        let draft =
            Draft { root, command: &command, files: present, staged: Vec::new(), keep: record.contents().collect() };
        own = store.save(draft, limits, &Cancel::default()).map(|own| Record { undoes: Some(record.id), ..own });
        own = own.and_then(|own| store.write_record(root, &own).map(|()| own));
    }
    let mut restorer = Restorer { store: store.folder, root, folder_modes: &record.folders, to_seal: Vec::new() };
    for (step, (key, file)) in steps.iter_mut().zip(&record.files) {
        let (path, replaces) = (key.path(root), step.action == Action::Overwrite);
        let Some(content) = file.copy.content().filter(|_| replaces || step.action == Action::Restore) else {
            continue;
        };
        let in_the_way = own.as_ref().map(|own| own.files.get(key)).map_err(ToString::to_string);
        let safe = in_the_way.and_then(|saved| match saved.map(|saved| (&saved.copy, &saved.before)) {
            Some((Backup::NotSaved(reason), _)) => Err(reason.clone()),
            Some((_, Some(before))) if Stamp::at(&path) != Some(before.stamp) => Err("it keeps changing".to_owned()),
            _ => Ok(()),
        });
        match (safe, obstacle(&path)) {
            (Err(cause), _) if replaces => step.skip(format!("the file that is there now could not be saved: {cause}")),
            (_, Some(obstacle)) => step.skip(obstacle),
            _ => restorer.file(&path, file, content, replaces).unwrap_or_else(|error| step.skip(error)),
        }
    }
    restorer.finish();
    let mut own = own.ok().filter(|own| own.undoes.is_some())?;
    let left = steps.iter().zip(record.files.keys()).filter(|(step, _)| step.action != Action::Overwrite);
    left.for_each(|(_, key)| _ = own.files.remove(key));
    own.files.values_mut().for_each(|file| (file.fate, file.before) = (Some(Fate::Changed), None));
    own.finished = true;
    // If this fails, the unfinished record has the same copies.
    _ = store.close_record(root, &own);
    Some(own.id).filter(|_| own.has_copies())
}

fn restore_refs(refs: &SavedRefs, root: &RealPath, dry_run: bool) -> Vec<Step> {
    let repository = LazyCell::new(|| Location::at(root).ok().flatten().and_then(|location| location.open().ok()));
    let branches = refs.branches.iter().map(|(name, tip)| (Kind::Branch, name, tip));
    let stashes = refs.stashes.iter().rev().map(|stash| (Kind::Stash, &stash.message, &stash.commit));
    let restore = |kind, name: &str, commit: &str| {
        let repository = repository.as_ref().ok_or("the repository is gone")?;
        let commit =
            id_of(commit).filter(|id| repository.gix().has_object(id)).ok_or("git no longer has its commit")?;
        let (full_name, message) = match kind {
            Kind::Branch => (format!("refs/heads/{name}"), "pi-steering undo"),
            _ => ("refs/stash".to_owned(), name),
        };
        match kind {
            Kind::Branch if repository.commit(&full_name) == Some(commit) => return Ok(Action::None),
            Kind::Branch if repository.has_ref(&full_name) => {
                return Err(format!("that name is in use; it was at {commit}"));
            }
            Kind::Stash if repository.stashes().is_ok_and(|all| all.iter().any(|it| it.commit == commit)) => {
                return Ok(Action::None);
            }
            _ if !dry_run => reference(repository, &full_name, commit, message)?,
            _ => {}
        }
        Ok(Action::Restore)
    };
    let step = |(kind, name, commit): (Kind, &String, &String)| match restore(kind, name, commit) {
        Ok(action) => Step::new(kind, name.clone(), action),
        Err(reason) => Step { reason: Some(reason), ..Step::new(kind, name.clone(), Action::Skip) },
    };
    branches.chain(stashes).map(step).collect()
}
