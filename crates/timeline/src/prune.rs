//! Keeping the store within its size and age: oldest first.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::Limits;
use super::record::Content;
use super::store::{Store, object_path, on_disk, read_record, record_files};
use steering_project::Stamp;

const DAY: f64 = 86_400e9;
/// Pruning goes down to this share of the limit, so that the next call need not prune again.
const LOW_WATER: f64 = 0.8;

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        listing => listing?.map(|entry| Ok(entry?.path())).collect(),
    }
}

fn size_of(path: &Path) -> u64 {
    fs::symlink_metadata(path).map_or(0, |found| on_disk(found.len()))
}

impl Store<'_> {
    /// Makes room for `needed` more bytes, and counts them as used. The copies in `keep` stay.
    pub fn make_room(&mut self, needed: u64, keep: &[&Content], limits: &Limits) -> io::Result<()> {
        let is_due = (Stamp::now() - self.usage.pruned).abs() as f64 > limits.days.min(1.0) * DAY;
        if is_due || self.usage.bytes + needed > limits.store {
            self.prune(((limits.store as f64 * LOW_WATER) as u64).saturating_sub(needed), keep, limits)?;
        }
        self.usage.bytes += needed;
        self.usage.limits = *limits;
        self.write_usage()
    }

    fn prune(&mut self, room: u64, keep: &[&Content], limits: &Limits) -> io::Result<()> {
        // Until the end, so that after a kill nobody counts on a copy that has gone, and the size and ids are recounted.
        self.usage.pruned = 0;
        self.write_usage()?;
        _ = fs::remove_file(self.temporary());
        let now = Stamp::now();
        let oldest = now.saturating_sub((limits.days * DAY) as i64);

        let mut used =
            ["", "lock", "objects", "projects", "sessions"].map(|name| size_of(&self.folder.join(name))).iter().sum();
        let mut sessions: Vec<_> = entries(&self.folder.join("sessions"))?
            .into_iter()
            .filter_map(|file| Some((Stamp::at(&file)?, file)))
            .collect();
        sessions.sort_by_key(|(stamp, _)| -stamp.modified);
        for (place, (stamp, file)) in sessions.iter().enumerate() {
            if place > 0 && (stamp.modified < oldest || used > limits.store / 4) {
                _ = fs::remove_file(file);
            }
            used += size_of(file);
        }

        let mut kept: HashMap<Content, u64> = HashMap::new();
        let object_size = |content: &Content| size_of(&object_path(self.folder, content));
        kept.extend(keep.iter().map(|&content| (content.clone(), object_size(content))));
        used += kept.values().sum::<u64>();
        let projects = entries(&self.folder.join("projects"))?;
        used += projects.iter().map(|project| size_of(project)).sum::<u64>();
        let mut files: Vec<_> = projects.iter().flat_map(|project| record_files(project)).collect();
        files.sort_by_key(|(id, _)| std::cmp::Reverse(*id));
        self.usage.last_id = self.usage.last_id.max(files.first().map_or(0, |(id, _)| *id));
        let mut is_full = false;
        for (_, file) in files {
            let record = match read_record(&file) {
                Ok(record) => Some(record).filter(|record| record.time >= oldest / 1_000_000),
                Err(error) if matches!(error.kind(), ErrorKind::InvalidData | ErrorKind::UnexpectedEof) => None,
                // Its copies would be taken for unused.
                Err(error) => return Err(error),
            };
            let contents = record.iter().flat_map(|record| record.contents()).filter(|it| !kept.contains_key(*it));
            let added: HashMap<_, _> = contents.map(|content| (content.clone(), object_size(content))).collect();
            let cost = size_of(&file) + added.values().sum::<u64>();
            is_full |= record.is_some() && used + cost > room;
            if is_full || record.is_none() {
                fs::remove_file(&file)?;
            } else {
                used += cost;
                kept.extend(added);
            }
        }
        projects.iter().for_each(|project| _ = fs::remove_dir(project));

        let kept: HashSet<_> = kept.keys().map(|content| object_path(self.folder, content)).collect();
        entries(&self.folder.join("objects"))?
            .iter()
            .filter(|file| !kept.contains(*file))
            .try_for_each(fs::remove_file)?;
        (self.usage.bytes, self.usage.pruned) = (used, now);
        Ok(())
    }
}
