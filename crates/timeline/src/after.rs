//! The end of a call: whose work its changes are, and what it destroyed.

use std::collections::BTreeSet;
use std::io;

use gix::ObjectId;
use steering_env::runtime::Cancel;
use steering_project::{RealPath, Stamp};

use super::key::Key;
use super::ledger::{Ledger, Running, SessionFile};
use super::look::{Look, State};
use super::outcome::{After, Losses};
use super::record::{Fate, Record, SavedRefs};
use super::refs::{Stashed, files_of};
use super::store::{Store, read_record};
use super::{Checkpoints, Session, notices};

impl Session {
    /// Gives the notice for the user and the model, if the call destroyed work of the user's. `redact` gets the stored
    /// label once more, since more secrets may be known by now.
    pub fn after(&self, call_id: &str, redact: impl FnOnce(&str) -> String) -> io::Result<Option<String>> {
        if !self.file.exists() {
            return Ok(None);
        }
        let (file, mut session) = self.memo.open(&self.file)?;
        let Some((root, ledger, call)) = take_running(&mut session, call_id) else { return Ok(None) };

        let look = self.look_after(&root, ledger, &call);
        let refs = SavedRefs::of(&look);
        let mut store = Store::lock(&self.checkpoints.folder)?;
        let mut record = self.unfinished_record(&store, &root, &call, &refs);
        let commits = claim_commits(ledger, &look, &call, &record.refs, &refs);

        let limits = self.limits.unwrap_or_default();
        let after = After { look: &look, refs: &refs, commits: &commits, store: store.folder, limits: &limits };
        after.trim(&mut record);
        drop_others_changes(&mut record, &call, ledger);
        let losses = take_losses(&after, &record, &call, ledger);

        // What an undo brings back is the user's, also when the agent ran it.
        let ran_undo = store.usage.undone >= call.started + Stamp::TICK;
        let maker = if ran_undo { None } else { Some(&call) };
        ledger.advance(&look, maker, &Stashed::new(&record.refs.stashes, &refs));

        record.command = redact(&record.command);
        let record = self.finished(record);
        let notice = if self.limits.is_some() { notices::of_losses(&losses, &record) } else { None };
        let written = store.close_record(&root, &record).and_then(|()| self.memo.write(file, session));
        // On a full disk the unfinished record stands, and undo works from that.
        if notice.is_none() {
            written?;
        }
        Ok(notice)
    }

    /// After an exact call, only its own files and those that were saved need a look. Whatever else has changed is
    /// somebody else's, and the next call finds it.
    fn look_after(&self, root: &RealPath, ledger: &Ledger, call: &Running) -> Look {
        let mut views = self.views().clone();
        if call.exact {
            views = views.narrowed_to(|| {
                // A call beside this one may have taken a saved file out of the ledger.
                let saved = self.saved_files(root, call).unwrap_or_default();
                let keys = call.named.iter().chain(ledger.files.keys()).chain(&saved);
                keys.map(|key| key.path(root).into()).collect()
            });
        }
        let narrowed = Self { checkpoints: Checkpoints { views, ..self.checkpoints.clone() }, ..self.clone() };
        narrowed.look(root, ledger, &call.named, &Cancel::default())
    }

    fn saved_files(&self, root: &RealPath, call: &Running) -> io::Result<Vec<Key>> {
        let file = Store::lock(&self.checkpoints.folder)?.record_path(root, call.checkpoint, false);
        Ok(read_record(&file)?.files.into_keys().collect())
    }

    /// A record that has been pruned leaves nothing to compare with.
    fn unfinished_record(&self, store: &Store, root: &RealPath, call: &Running, refs: &SavedRefs) -> Record {
        let id = call.checkpoint;
        let record = self.memo.record(&store.record_path(root, id, false), id);
        record.unwrap_or_else(|_| Record { id, refs: refs.clone(), ..Record::default() })
    }

    fn finished(&self, mut record: Record) -> Record {
        if self.limits.is_none() {
            return Record { id: record.id, ..Record::default() };
        }
        record.finished = true;
        for file in record.files.values_mut() {
            file.before = None;
        }
        record
    }
}

/// Ends the call in the ledger of whichever project it ran in.
fn take_running<'s>(session: &'s mut SessionFile, call_id: &str) -> Option<(RealPath, &'s mut Ledger, Running)> {
    for (root, ledger) in &mut session.projects {
        if let Some(call) = ledger.running.remove(call_id) {
            return Some((root.to_root(), ledger, call));
        }
    }
    None
}

/// Gives the commits that the call made. They become the agent's, unless work of the user's may be in them.
fn claim_commits(
    ledger: &mut Ledger,
    look: &Look,
    call: &Running,
    before: &SavedRefs,
    now: &SavedRefs,
) -> Vec<ObjectId> {
    if before == now {
        return Vec::new();
    }
    let Some(repository) = look.top().and_then(|top| top.repository()) else { return Vec::new() };
    let commits = now.made_since(before, call.started, &repository);
    let is_users = |key: Key| ledger.files.contains_key(&key) && !ledger.is_agents(&key);
    let mut committed = commits.iter().flat_map(|&commit| files_of(&repository, commit));
    let has_users_file = committed.any(|(path, _)| is_users(Key::of_bytes(&path)));
    let took_users_stash = before.without(now).stashes.iter().any(|stash| !ledger.commits.contains(&stash.commit));
    if !has_users_file && !took_users_stash {
        ledger.commits.extend(commits.iter().map(ToString::to_string));
    }
    commits
}

/// What the call cannot have written is somebody else's doing. A loss is kept all the same, unless a call beside this
/// one answers for it.
fn drop_others_changes(record: &mut Record, call: &Running, ledger: &Ledger) {
    let is_alone = ledger.running.is_empty();
    record.files.retain(|key, file| call.may_write(key) || (is_alone && file.fate != Some(Fate::Changed)));
}

/// The losses that this call answers for. The calls beside it will not report them again.
fn take_losses(after: &After, record: &Record, call: &Running, ledger: &mut Ledger) -> Losses {
    let is_known = |key: &Key, state: &State| ledger.files.get(key).is_some_and(|seen| seen.state.is_same(state));
    let changed = after.look.files.iter().filter(|(key, unsaved)| !is_known(key, &unsaved.state));
    let changed: BTreeSet<&Key> = changed.map(|(key, _)| key).collect();
    let mut losses = after.losses(record, &changed, &ledger.commits);
    losses.files.retain(|key| call.may_write(key) && !call.reported.contains(key));
    for other in ledger.running.values_mut() {
        other.reported.extend(losses.files.iter().cloned());
    }
    losses
}
