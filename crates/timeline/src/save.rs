//! Making a checkpoint: choosing what there is room for, and copying what the store lacks.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;

use steering_env::runtime::Cancel;

use super::Limits;
use super::key::Key;
use super::look::{Look, State};
use super::notices::megabytes;
use super::record::{Backup, Before, Content, Record, SavedFile, SavedStage, VERSION};
use super::store::{Store, on_disk, open_content};
use steering_project::view::{OnDisk, Staged};
use steering_project::{RealPath, Stamp};

const MAX_COMMAND_BYTES: usize = 2000;

/// A file to save.
pub(super) struct Wanted {
    pub key: Key,
    pub state: State,
    /// Whether the store had its content when it was last pruned.
    pub stored: bool,
    pub users: bool,
    pub indexed: Option<String>,
}

pub(super) struct Draft<'a> {
    pub root: &'a RealPath,
    pub command: &'a str,
    /// In the order in which they get room.
    pub files: Vec<Wanted>,
    pub staged: Vec<(Key, String, Vec<u8>)>,
    /// Copies that pruning must leave, beside those of `files`.
    pub keep: Vec<&'a Content>,
}

/// The staged versions that are not the file's on disk, with their ids.
pub(super) fn staged_versions(look: &Look, limits: &Limits) -> Vec<(Key, String, Vec<u8>)> {
    let mut room = limits.checkpoint / 10;
    let mut version = |key: &Key, id: gix::ObjectId| {
        let repository = look.place_of(key)?.0.repository()?;
        room =
            room.checked_sub(Some(repository.gix().find_header(id).ok()?.size()).filter(|&size| size <= limits.file)?)?;
        Some((key.clone(), id.to_string(), repository.gix().find_blob(id).ok()?.take_data()))
    };
    let changes = look.files.iter().filter_map(|(key, unsaved)| Some((key, unsaved.change?)));
    let differing = changes.filter(|(_, change)| change.disk != OnDisk::Same);
    differing
        .filter_map(|(key, change)| match change.staged? {
            Staged::Added(id) | Staged::Modified(id) => version(key, id),
            Staged::Deleted | Staged::Conflicted => None,
        })
        .collect()
}

impl Store<'_> {
    /// Copies the files, and gives the record, which is not written yet. A file that cannot be copied says why.
    pub fn save(&mut self, draft: Draft, limits: &Limits, cancel: &Cancel) -> io::Result<Record> {
        let mut room =
            limits.checkpoint.saturating_sub(draft.staged.iter().map(|(.., bytes)| bytes.len() as u64).sum());
        let mut planned = Vec::new();
        for (file, stamp) in draft.files.iter().filter_map(|file| Some((file, file.state.stamp?))) {
            let refusal = if stamp.size > limits.file {
                Some(format!("larger than {}", megabytes(limits.file)))
            } else if let Some(left) = room.checked_sub(on_disk(stamp.size)) {
                room = left;
                None
            } else {
                Some(format!("past the {} that one checkpoint may hold", megabytes(limits.checkpoint)))
            };
            let copy = file.state.content.as_ref().filter(|content| file.stored || self.has(content, stamp.size));
            planned.push((file, stamp, refusal.map(Backup::NotSaved).or_else(|| copy.cloned().map(Backup::Content))));
        }
        let staged_content = |bytes: &[u8]| Content::from(blake3::hash(bytes));
        let staged: Vec<_> =
            draft.staged.iter().map(|(key, blob, bytes)| (key, blob, bytes, staged_content(bytes))).collect();
        let new_files = planned.iter().filter(|(.., copy)| copy.is_none()).map(|(_, stamp, _)| stamp.size);
        let new_stages =
            staged.iter().filter(|(.., bytes, it)| !self.has(it, bytes.len() as u64)).map(|it| it.2.len() as u64);
        let needed = new_files.chain(new_stages).map(on_disk).sum();
        let mut keep = draft.keep.clone();
        keep.extend(
            planned.iter().filter_map(|(.., copy)| copy.as_ref()?.content()).chain(staged.iter().map(|it| &it.3)),
        );
        self.make_room(needed, &keep, limits)?;

        self.usage.last_id += 1;
        let mut record = Record {
            version: VERSION,
            id: self.usage.last_id,
            time: Stamp::now() / 1_000_000,
            project: draft.root.to_string_lossy().into_owned(),
            command: draft.command[..draft.command.floor_char_boundary(MAX_COMMAND_BYTES)].to_owned(),
            ..Record::default()
        };
        for (file, stamp, copy) in planned {
            if cancel.is_cancelled() {
                return Err(io::ErrorKind::Interrupted.into());
            }
            let copy = copy.unwrap_or_else(|| {
                let source = open_content(&file.key.path(draft.root), stamp.kind);
                let added = source.and_then(|source| self.add(source, stamp.size));
                added.map_or_else(|error| Backup::NotSaved(error.to_string()), Backup::Content)
            });
            let before = Some(Before { stamp, users: file.users, indexed: file.indexed.clone() });
            record
                .files
                .insert(file.key.clone(), SavedFile { kind: stamp.kind, mode: stamp.mode, copy, fate: None, before });
        }
        for (key, blob, bytes, content) in staged {
            if !self.has(&content, bytes.len() as u64) {
                self.add(bytes.as_slice(), bytes.len() as u64)?;
            }
            record.staged.insert(key.clone(), SavedStage { blob: blob.clone(), content });
        }
        record.folders = folder_modes(record.files.keys(), draft.root);
        Ok(record)
    }
}

/// The folders that hold `keys`, up to the project's own.
pub(super) fn folders_of<'a>(keys: impl Iterator<Item = &'a Key>, root: &RealPath) -> BTreeSet<Key> {
    let mut folders = BTreeSet::new();
    let mut keys = Vec::from_iter(keys);
    keys.dedup_by(|one, other| one.is_beside(other));
    for path in keys.iter().map(|key| key.path(root)) {
        for folder in path.ancestors().skip(1) {
            if !folders.insert(Key::of(folder, root)) || folder == &**root {
                break;
            }
        }
    }
    folders
}

fn folder_modes<'a>(keys: impl Iterator<Item = &'a Key>, root: &RealPath) -> BTreeMap<Key, u32> {
    let mode = |folder: &Key| Some(Stamp::mode_of(&fs::symlink_metadata(folder.path(root)).ok()?));
    folders_of(keys, root).into_iter().filter_map(|folder| mode(&folder).map(|mode| (folder, mode))).collect()
}
