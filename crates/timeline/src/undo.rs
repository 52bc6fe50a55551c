//! Listing a project's checkpoints, and bringing one back.

use std::cell::LazyCell;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use steering_env::runtime::Cancel;

use super::key::Key;
use super::look::{Look, State};
use super::outcome::trim_unfinished;
use super::record::{Backup, Fate, Record, SavedFile, SavedRefs};
use super::refs::id_of;
use super::restore::{Restorer, obstacle, reference};
use super::save::{Draft, Wanted};
use super::store::{Store, object_path, project_folder, read_record, record_files};
use super::{Checkpoints, Limits};
use steering_project::git::{Location, Repository};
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
        self.action = Action::Skip;
        self.reason = Some(reason.to_string());
    }
}

impl Summary {
    fn of(record: &Record) -> Self {
        let listed = |(key, file): (&Key, &SavedFile)| ListedFile {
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
        for (step, file) in steps.iter_mut().zip(record.files.values()) {
            if step.action == Action::Skip {
                step.copy = file.copy.content().map(|content| object_path(&self.folder, content).display().to_string());
            }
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
    let mut steps = Vec::new();
    let mut present = Vec::new();
    for (key, file) in &record.files {
        let mut step = Step::new(Kind::File, key.shown(), Action::Restore);
        match plan_file(&key.path(root), file, limits) {
            Ok(Present::Nothing) => {}
            Ok(Present::Same) => step.action = Action::None,
            Ok(Present::Other(state)) => {
                step.action = Action::Overwrite;
                present.push(Wanted { key: key.clone(), state, stored: false, users: true, indexed: None });
            }
            Err(reason) => step.skip(reason),
        }
        steps.push(step);
    }
    (steps, present)
}

/// What is where a saved file belongs.
enum Present {
    Nothing,
    Same,
    Other(State),
}

/// The error says why the file cannot come back.
fn plan_file(path: &Path, file: &SavedFile, limits: &Limits) -> Result<Present, String> {
    let content = match &file.copy {
        Backup::Content(content) => content,
        Backup::NotSaved(reason) => return Err(format!("it was not saved: {reason}")),
    };
    if let Some(obstacle) = obstacle(path) {
        return Err(obstacle.to_string());
    }
    let state = State::of(path, Stamp::at(path), limits.file);
    let Some(stamp) = state.stamp else { return Ok(Present::Nothing) };
    match &state.content {
        None => Err("the file that is there now is too large to save, or unreadable".to_owned()),
        Some(now) if now == content && stamp.kind == file.kind && stamp.mode == file.mode => Ok(Present::Same),
        Some(_) => Ok(Present::Other(state)),
    }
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
    let own = save_present(&mut store, record, root, present, limits);
    let mut restorer = Restorer { store: store.folder, root, folder_modes: &record.folders, to_seal: Vec::new() };
    for (step, (key, file)) in steps.iter_mut().zip(&record.files) {
        let (Action::Restore | Action::Overwrite, Some(content)) = (step.action, file.copy.content()) else { continue };
        let path = key.path(root);
        let replaces = step.action == Action::Overwrite;
        if replaces && let Err(cause) = check_saved(&own, key, &path) {
            step.skip(format!("the file that is there now could not be saved: {cause}"));
        } else if let Some(obstacle) = obstacle(&path) {
            step.skip(obstacle);
        } else if let Err(error) = restorer.file(&path, file, content, replaces) {
            step.skip(error);
        }
    }
    restorer.finish();

    let mut own = own.ok().filter(|own| own.undoes.is_some())?;
    for (step, key) in steps.iter().zip(record.files.keys()) {
        if step.action != Action::Overwrite {
            own.files.remove(key);
        }
    }
    for file in own.files.values_mut() {
        file.fate = Some(Fate::Changed);
        file.before = None;
    }
    own.finished = true;
    // If this fails, the unfinished record has the same copies.
    _ = store.close_record(root, &own);
    Some(own.id).filter(|_| own.has_copies())
}

/// The undo's own checkpoint, which has the files that it is about to overwrite.
fn save_present(
    store: &mut Store,
    record: &Record,
    root: &RealPath,
    files: Vec<Wanted>,
    limits: &Limits,
) -> io::Result<Record> {
    if files.is_empty() {
        return Ok(Record::default());
    }
    let command = &format!("pi-steering undo {}", record.id);
    let draft = Draft { root, command, files, staged: Vec::new(), keep: record.contents().collect() };
    let own = Record { undoes: Some(record.id), ..store.save(draft, limits, &Cancel::default())? };
    store.write_record(root, &own)?;
    Ok(own)
}

/// Whether the undo's own checkpoint has the file at `path` as it is now.
fn check_saved(own: &io::Result<Record>, key: &Key, path: &Path) -> Result<(), String> {
    let own = own.as_ref().map_err(ToString::to_string)?;
    let Some(saved) = own.files.get(key) else { return Ok(()) };
    if let Backup::NotSaved(reason) = &saved.copy {
        return Err(reason.clone());
    }
    if saved.before.as_ref().is_some_and(|before| Stamp::at(path) != Some(before.stamp)) {
        return Err("it keeps changing".to_owned());
    }
    Ok(())
}

fn restore_refs(refs: &SavedRefs, root: &RealPath, dry_run: bool) -> Vec<Step> {
    let repository = LazyCell::new(|| Location::at(root).ok().flatten().and_then(|location| location.open().ok()));
    let branches = refs.branches.iter().map(|(name, tip)| (Kind::Branch, name, tip));
    let stashes = refs.stashes.iter().rev().map(|stash| (Kind::Stash, &stash.message, &stash.commit));
    let mut steps = Vec::new();
    for (kind, name, commit) in branches.chain(stashes) {
        let mut step = Step::new(kind, name.clone(), Action::Restore);
        match restore_ref(repository.as_ref(), &step, commit, dry_run) {
            Ok(action) => step.action = action,
            Err(reason) => step.skip(reason),
        }
        steps.push(step);
    }
    steps
}

fn restore_ref(repository: Option<&Repository>, step: &Step, commit: &str, dry_run: bool) -> Result<Action, String> {
    let repository = repository.ok_or("the repository is gone")?;
    let commit = id_of(commit).filter(|id| repository.gix().has_object(id)).ok_or("git no longer has its commit")?;
    let (full_name, message) = if step.kind == Kind::Branch {
        let full_name = format!("refs/heads/{}", step.name);
        if repository.commit(&full_name) == Some(commit) {
            return Ok(Action::None);
        }
        if repository.has_ref(&full_name) {
            return Err(format!("that name is in use; it was at {commit}"));
        }
        (full_name, "pi-steering undo")
    } else {
        if repository.stashes().is_ok_and(|all| all.iter().any(|stash| stash.commit == commit)) {
            return Ok(Action::None);
        }
        ("refs/stash".to_owned(), step.name.as_str())
    };
    if !dry_run {
        reference(repository, &full_name, commit, message)?;
    }
    Ok(Action::Restore)
}
