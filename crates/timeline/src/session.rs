//! One agent session's calls: a checkpoint before each, and what became of it after.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use steering_env::runtime::Cancel;

use super::key::Key;
use super::ledger::{Ledger, OwnWork, Running};
use super::look::{Look, MAX_FILES, State, priority};
use super::memo::Memo;
use super::outcome::{After, trim_unfinished};
use super::record::{Backup, Fate, Record, SavedRefs};
use super::refs::{Stashed, files_of};
use super::save::{Draft, Wanted, staged_versions};
use super::store::{Store, name_for, on_disk, read_record};
use super::{Call, Checkpoints, Limits, notices};
use steering_project::kinds::Kinds;
use steering_project::view::{Stamp, Views, project_of, real_path};

#[derive(Clone)]
pub struct Session {
    checkpoints: Checkpoints,
    file: PathBuf,
    memo: Arc<Memo>,
    /// `None` keeps no copies, and only follows whose work it is.
    limits: Option<Limits>,
}

impl Limits {
    /// A checkpoint must leave room in the store for the one that an undo makes.
    fn consistent(self) -> Self {
        let checkpoint = self.checkpoint.min(self.store / 5 * 2);
        Self { checkpoint, file: self.file.min(checkpoint), ..self }
    }

    /// Whether one checkpoint surely holds files of these sizes. Staged versions may take a tenth of it.
    pub fn have_room_for(&self, sizes: impl Iterator<Item = u64>) -> bool {
        let mut total = 0;
        for size in sizes {
            if size > self.file {
                return false;
            }
            total += on_disk(size);
        }
        total <= self.checkpoint - self.checkpoint / 10
    }
}

impl Checkpoints {
    pub fn session(&self, id: &str, limits: Option<Limits>, kinds: Arc<Kinds>) -> Session {
        let file = self.folder.join("sessions").join(name_for(id.as_bytes()) + ".json");
        let checkpoints = Self { views: self.views.with_kinds(kinds), ..self.clone() };
        Session { checkpoints, file, memo: Arc::default(), limits: limits.map(Limits::consistent) }
    }
}

impl Session {
    pub fn views(&self) -> &Views {
        &self.checkpoints.views
    }

    pub fn limits(&self) -> Option<Limits> {
        self.limits
    }

    /// Nothing, if the store cannot be read.
    pub fn own_work(&self) -> OwnWork {
        if !self.file.exists() {
            return OwnWork::default();
        }
        self.memo.open(&self.file).map(|(_, session)| OwnWork::of(session)).unwrap_or_default()
    }

    /// Scans the project, so that the first call need not, and gives up on the calls from before the host `started`.
    pub fn prepare(&self, cwd: &Path, started: i64, cancel: &Cancel) {
        // A store that cannot be written is reported by the first checkpoint.
        _ = self.abandon_if(|_, call| call.started < started - Stamp::TICK);
        Look::at(&self.checkpoints, &project_of(cwd), cancel);
    }

    /// Saves the unsaved work. Gives what the user has not yet been told of what could not be saved.
    ///
    /// `label` gives how the list of checkpoints shows the call. It is asked after the scan, so it can be made meanwhile.
    pub fn before(&self, call: &Call, label: impl FnOnce() -> String, cancel: &Cancel) -> io::Result<Vec<String>> {
        let (file, mut session) = self.memo.open(&self.file)?;
        let root = project_of(&call.cwd);
        let ledger = session.projects.entry(root_key(&root)).or_default();
        ledger.running.remove(&call.id);
        let key_of = |path: &PathBuf| Some(Key::of(&real_path(path.parent()?).join(path.file_name()?), &root));
        let outside_store = |path: &&PathBuf| !path.starts_with(&self.checkpoints.folder);
        let at_risk: BTreeSet<Key> = call.at_risk.iter().filter(outside_store).filter_map(key_of).collect();
        let named: BTreeSet<Key> = call.written.iter().filter_map(key_of).chain(at_risk.iter().cloned()).collect();

        let look = self.look(&root, ledger, &named, cancel);
        if cancel.is_cancelled() {
            return Ok(Vec::new());
        }
        let refs = SavedRefs::of(&look);
        ledger.advance(&look, None, &Stashed::new(&[], &refs));
        let (limits, label) = (self.limits.unwrap_or_default(), label());
        let mut store = Store::lock(&self.checkpoints.folder)?;
        if ledger.pruned != store.usage.pruned {
            ledger.files.values_mut().for_each(|seen| seen.stored = false);
        }
        let mut draft = Draft { root: &root, command: &label, files: Vec::new(), staged: Vec::new(), keep: Vec::new() };
        if self.limits.is_some() {
            (draft.files, draft.staged) = (wanted(&look, ledger, &at_risk, &limits), staged_versions(&look, &limits));
        }
        let record = Record { refs, ..store.save(draft, &limits, cancel)? };
        store.write_record(&root, &record)?;
        ledger.pruned = store.usage.pruned;
        drop(store);

        for (key, seen) in &mut ledger.files {
            let copy = record.files.get(key).and_then(|file| file.copy.content());
            seen.stored = copy.is_some() && copy == seen.state.content.as_ref();
        }
        let (started, exact) = (Stamp::now() - Stamp::TICK, call.exact && named.len() <= MAX_FILES);
        let named = named.into_iter().take(MAX_FILES).collect();
        ledger.running.insert(
            call.id.clone(),
            Running { checkpoint: record.id, started, named, exact, reported: BTreeSet::new() },
        );
        let notices = if self.limits.is_some() { untold(&mut session.told, &look, &record, call) } else { Vec::new() };
        self.memo.keep(record);
        self.memo.write(file, session)?;
        Ok(notices)
    }

    /// Gives the notice for the user and the model, if the call destroyed work of the user's.
    pub fn after(&self, call_id: &str) -> io::Result<Option<String>> {
        if !self.file.exists() {
            return Ok(None);
        }
        let (file, mut session) = self.memo.open(&self.file)?;
        let mut projects = session.projects.iter_mut();
        let Some((root, call, ledger)) =
            projects.find_map(|(root, it)| Some((root.path(Path::new("")), it.running.remove(call_id)?, it)))
        else {
            return Ok(None);
        };
        let limits = self.limits.unwrap_or_default();
        let look = self.narrowed_to(&root, ledger, &call).look(&root, ledger, &call.named, &Cancel::default());
        let refs = SavedRefs::of(&look);
        let mut store = Store::lock(&self.checkpoints.folder)?;
        // A record that has been pruned leaves nothing to compare with.
        let opened = self.memo.record(&store.record_path(&root, call.checkpoint, false), call.checkpoint);
        let mut record =
            opened.unwrap_or_else(|_| Record { id: call.checkpoint, refs: refs.clone(), ..Record::default() });

        let repository = look.top().filter(|_| refs != record.refs).and_then(|top| top.repository());
        let commits = repository.as_ref().map(|it| refs.made_since(&record.refs, call.started, it)).unwrap_or_default();
        if let Some(repository) = &repository {
            let is_users = |key: Key| ledger.files.contains_key(&key) && !ledger.is_agents(&key);
            let has_users_work =
                |&commit: &_| files_of(repository, commit).iter().any(|(path, _)| is_users(Key::of_bytes(path)));
            if !commits.iter().any(has_users_work)
                && record.refs.without(&refs).stashes.iter().all(|it| ledger.commits.contains(&it.commit))
            {
                ledger.commits.extend(commits.iter().map(ToString::to_string));
            }
        }
        let is_changed =
            |key: &Key, state: &State| !ledger.files.get(key).is_some_and(|seen| seen.state.is_same(state));
        let changed = look.files.iter().filter(|(key, it)| is_changed(key, &it.state)).map(|(key, _)| key).collect();
        let after = After { look: &look, refs: &refs, commits: &commits, store: store.folder, limits: &limits };
        after.trim(&mut record);
        // The rest is somebody else's doing. A loss is kept all the same, unless a call beside this one answers for it.
        let is_alone = ledger.running.is_empty();
        record.files.retain(|key, file| call.may_write(key) || (is_alone && file.fate != Some(Fate::Changed)));
        let mut losses = after.losses(&record, &changed, &ledger.commits);
        losses.files.retain(|key| call.may_write(key) && !call.reported.contains(key));
        ledger.running.values_mut().for_each(|other| other.reported.extend(losses.files.iter().cloned()));
        // What an undo brings back is the user's, also when the agent ran it.
        let maker = Some(&call).filter(|call| store.usage.undone < call.started + Stamp::TICK);
        ledger.advance(&look, maker, &Stashed::new(&record.refs.stashes, &refs));

        record.finished = true;
        record.files.values_mut().for_each(|file| file.before = None);
        if self.limits.is_none() {
            record = Record { id: record.id, ..Record::default() };
        }
        let notice = self.limits.and_then(|_| notices::of_losses(&losses, &record));
        let written = store.close_record(&root, &record).and_then(|()| self.memo.write(file, session));
        // On a full disk the unfinished record stands, and undo works from that.
        if notice.is_some() { Ok(notice) } else { written.map(|()| None) }
    }

    /// Gives up on calls whose end was never reported: all of them, or the one with `call_id`. What changed while they
    /// seemed to run stays the user's, and their checkpoints stay unfinished.
    pub fn abandon(&self, call_id: Option<&str>) -> io::Result<()> {
        self.abandon_if(|id, _| call_id.is_none_or(|wanted| wanted == id))
    }

    fn abandon_if(&self, is_over: impl Fn(&str, &Running) -> bool) -> io::Result<()> {
        if !self.file.exists() {
            return Ok(());
        }
        let (file, mut session) = self.memo.open(&self.file)?;
        for (root, ledger) in &mut session.projects {
            let root = root.path(Path::new(""));
            let calls: Vec<_> = ledger.running.extract_if(.., |id, call| is_over(id, call)).collect();
            for (_, call) in calls {
                let look = self.look(&root, ledger, &call.named, &Cancel::default());
                let mut store = Store::lock(&self.checkpoints.folder)?;
                let Ok(mut record) = read_record(&store.record_path(&root, call.checkpoint, false)) else { continue };
                trim_unfinished(&mut record, &look, &SavedRefs::of(&look), store.folder);
                record.files.retain(|key, _| call.may_write(key));
                store.close_record(&root, &record)?;
            }
        }
        self.memo.write(file, session)
    }

    /// After an exact call, only its own files and those that were saved need a look. Whatever else has changed is
    /// somebody else's, and the next call finds it.
    fn narrowed_to(&self, root: &Path, ledger: &Ledger, call: &Running) -> Self {
        // A call beside this one may have taken a saved file out of the ledger.
        let saved = std::iter::once_with(|| {
            let file = Store::lock(&self.checkpoints.folder)?.record_path(root, call.checkpoint, false);
            read_record(&file).map(|record| record.files.into_keys())
        });
        let files = call.named.iter().chain(ledger.files.keys()).cloned().chain(saved.flatten().flatten());
        let files = files.map(|key| key.path(root));
        let views = call.exact.then(|| self.views().narrowed_to(files)).flatten();
        let views = views.unwrap_or_else(|| self.views().clone());
        Self { checkpoints: Checkpoints { views, ..self.checkpoints.clone() }, ..self.clone() }
    }

    fn look(&self, root: &Path, ledger: &Ledger, named: &BTreeSet<Key>, cancel: &Cancel) -> Look {
        let mut look = Look::at(&self.checkpoints, root, cancel);
        look.follow_ignored(&ledger.users_ignored);
        look.follow(named.iter().chain(ledger.files.keys().filter(|key| ledger.is_agents(key))));
        look.read(|key| ledger.files.get(key).map(|seen| &seen.state), &self.limits.unwrap_or_default(), cancel);
        look
    }
}

fn root_key(root: &Path) -> Key {
    Key::of_bytes(root.as_os_str().as_encoded_bytes())
}

/// The user's work that is at risk, then the other unsaved files, and then the rest that is at risk, smallest first.
fn wanted(look: &Look, ledger: &Ledger, at_risk: &BTreeSet<Key>, limits: &Limits) -> Vec<Wanted> {
    let one = |key: &Key, state| {
        let stored = ledger.files.get(key).is_some_and(|seen| seen.stored);
        let users = look.is_work(key) && !ledger.is_agents(key);
        Wanted { key: key.clone(), state, stored, users, indexed: look.indexed(key) }
    };
    let mut unsaved: Vec<_> = look.files.iter().filter(|(_, unsaved)| unsaved.change.is_some()).collect();
    let sizes = unsaved.iter().filter_map(|(_, unsaved)| unsaved.state.stamp).map(|stamp| on_disk(stamp.size));
    if sizes.sum::<u64>() > limits.checkpoint / 2 {
        unsaved.sort_by_cached_key(|(_, unsaved)| priority(unsaved));
    }
    let mut files: Vec<_> = unsaved.into_iter().map(|(key, unsaved)| one(key, unsaved.state.clone())).collect();

    let others = at_risk.iter().filter(|key| look.files.get(key).is_none_or(|unsaved| unsaved.change.is_none()));
    let mut others: Vec<_> = others.filter_map(|key| Some((Stamp::at(&key.path(&look.root))?, key))).collect();
    others.sort_by_cached_key(|(stamp, key)| (!look.is_work(key), stamp.size));
    let mut room = limits.checkpoint;
    for (stamp, key) in others {
        files.push(one(key, State::of(&key.path(&look.root), Some(stamp), limits.file.min(room))));
        room = room.saturating_sub(stamp.size);
    }
    files.sort_by_key(|file| !(file.users && at_risk.contains(&file.key)));
    files
}

/// Each thing is said once in a session.
fn untold(told: &mut BTreeSet<String>, look: &Look, record: &Record, call: &Call) -> Vec<String> {
    let mut is_news = |text: &str| told.insert(name_for(text.as_bytes())[..12].to_owned());
    let mut notices: Vec<_> = look.gaps.iter().chain(&call.gap).map(|gap| notices::gap(gap)).collect();
    if look.top().is_none() && look.gaps.is_empty() && !call.understood {
        notices.push(notices::ONLY_NAMED_FILES.to_owned());
    }
    notices.retain(|notice| is_news(notice));
    let not_saved = record.files.iter().filter_map(|(key, file)| match &file.copy {
        Backup::NotSaved(reason) if is_news(&key.shown()) => Some((key, reason.as_str())),
        _ => None,
    });
    let not_saved: Vec<_> = not_saved.collect();
    if !not_saved.is_empty() {
        notices.push(notices::not_saved(&not_saved));
    }
    notices
}
