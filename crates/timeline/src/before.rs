//! The start of a call: a checkpoint of the unsaved work.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use steering_env::runtime::Cancel;
use steering_project::{Project, RealPath, Stamp};

use super::key::Key;
use super::ledger::{Ledger, Running};
use super::look::{Look, MAX_FILES, State, priority};
use super::record::{Backup, Record, SavedRefs};
use super::refs::Stashed;
use super::save::{Draft, Wanted, staged_versions};
use super::store::{Store, name_for, on_disk};
use super::{Call, Limits, Session, notices};

/// The files that a call is seen to write.
struct Targets {
    all: BTreeSet<Key>,
    /// Those that it removes or overwrites.
    at_risk: BTreeSet<Key>,
}

impl Session {
    /// Saves the unsaved work. Gives what the user has not yet been told of what could not be saved.
    ///
    /// `label` gives how the list of checkpoints shows the call. It is asked after the scan, so it can be made meanwhile.
    pub fn before(&self, call: &Call, label: impl FnOnce() -> String, cancel: &Cancel) -> io::Result<Vec<String>> {
        let (file, mut session) = self.memo.open(&self.file)?;
        let root = Project::around(&call.cwd).root;
        let ledger = session.projects.entry(Key::of_root(&root)).or_default();
        ledger.running.remove(&call.id);

        let targets = self.targets_of(call, &root);
        let look = self.look(&root, ledger, &targets.all, cancel);
        if cancel.is_cancelled() {
            return Ok(Vec::new());
        }
        let refs = SavedRefs::of(&look);
        ledger.advance(&look, None, &Stashed::new(&[], &refs));

        let record = self.save_checkpoint(&look, refs, ledger, &targets, &label(), cancel)?;
        mark_stored(ledger, &record);
        ledger.running.insert(call.id.clone(), running(call, targets, &record));

        let notices = if self.limits.is_some() { untold(&mut session.told, &look, &record, call) } else { Vec::new() };
        self.memo.keep(record);
        self.memo.write(file, session)?;
        Ok(notices)
    }

    fn targets_of(&self, call: &Call, root: &RealPath) -> Targets {
        let key_of = |path: &PathBuf| Key::of(&RealPath::of_entry(path), root);
        let outside_store = call.at_risk.iter().filter(|path| !path.starts_with(&self.checkpoints.folder));
        let at_risk: BTreeSet<Key> = outside_store.map(key_of).collect();
        Targets { all: call.written.iter().map(key_of).chain(at_risk.iter().cloned()).collect(), at_risk }
    }

    /// Copies what the store lacks, and writes the unfinished record.
    fn save_checkpoint(
        &self,
        look: &Look,
        refs: SavedRefs,
        ledger: &mut Ledger,
        targets: &Targets,
        label: &str,
        cancel: &Cancel,
    ) -> io::Result<Record> {
        let mut store = Store::lock(&self.checkpoints.folder)?;
        if ledger.pruned != store.usage.pruned {
            for seen in ledger.files.values_mut() {
                seen.stored = false;
            }
        }
        let mut draft =
            Draft { root: &look.root, command: label, files: Vec::new(), staged: Vec::new(), keep: Vec::new() };
        if let Some(limits) = &self.limits {
            draft.files = wanted(look, ledger, &targets.at_risk, limits);
            draft.staged = staged_versions(look, limits);
        }
        let record = Record { refs, ..store.save(draft, &self.limits.unwrap_or_default(), cancel)? };
        store.write_record(&look.root, &record)?;
        ledger.pruned = store.usage.pruned;
        Ok(record)
    }
}

/// Spares the next checkpoint asking the store for each copy.
fn mark_stored(ledger: &mut Ledger, record: &Record) {
    for (key, seen) in &mut ledger.files {
        let copy = record.files.get(key).and_then(|file| file.copy.content());
        seen.stored = copy.is_some() && copy == seen.state.content.as_ref();
    }
}

fn running(call: &Call, targets: Targets, record: &Record) -> Running {
    Running {
        checkpoint: record.id,
        started: Stamp::now() - Stamp::TICK,
        exact: call.exact && targets.all.len() <= MAX_FILES,
        named: targets.all.into_iter().take(MAX_FILES).collect(),
        reported: BTreeSet::new(),
    }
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
