//! Keeping the store within its size and age.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use rusqlite::params;
use rustc_hash::FxHashSet;
use steering_project::Stamp;

use crate::error::Result;
use crate::limits::{DAY, LONGEST_CALL, SECOND};
use crate::paths::{files_below, path_of, remove};
use crate::store::{CHUNK, Change, Durability, Entry, Kind, Project, Role, Store, Tracked, remove_if_empty};
use crate::version::{Content, Version};

/// A version of more than this is a large one.
const LARGE: u64 = 1 << 20;
/// What no entry names is swept out once the store has grown by this much.
const GROWTH: u64 = 64 << 20;
/// The most that is set aside for the log, a batch and the reserve.
const MAX_OVERHEAD: u64 = 48 << 20;
const SESSION_AGE: i64 = 90 * DAY;
const NO_ROOM: &str = "its copy went to make room";
/// Holds the old versions that an undo has written out for the user to read.
pub(crate) const OLD_VERSIONS: &str = "old";

/// What a snapshot may use.
pub(crate) struct Room {
    pub bytes: u64,
    /// For all its copies, the earlier ones too. It must leave room for the snapshot that an undo makes.
    pub for_snapshot: u64,
    pub notices: Vec<String>,
}

struct Upkeep {
    tidied: i64,
    size_then: u64,
    held: u64,
    held_then: u64,
}

/// What goes when room is short, in this order.
#[derive(Clone, Copy, PartialEq)]
enum Tier {
    LargeVersions,
    Entries,
    /// The files are still there, and are copied again by the project's next call.
    IdleSnapshot,
    AnnouncedLosses,
}

/// A project's share of the store.
#[derive(Clone, Copy, Default)]
struct Share {
    in_database: u64,
    held: u64,
}

pub(crate) fn note_added(store: &Store, held: u64) -> Result<()> {
    if held > 0 {
        store.run("UPDATE upkeep SET held = held + ?", [held])?;
    }
    Ok(())
}

fn upkeep_of(store: &Store) -> Result<Upkeep> {
    let read = |row: &rusqlite::Row| {
        Ok(Upkeep { tidied: row.get(0)?, size_then: row.get(1)?, held: row.get(2)?, held_then: row.get(3)? })
    };
    Ok(store.one("SELECT * FROM upkeep", [], read)?.ok_or("the store is damaged")?)
}

fn is_low(folder: &std::path::Path) -> bool {
    fs4::statvfs(folder).is_ok_and(|disk| disk.available_space() < (disk.total_space() / 20).min(1_000_000_000))
}

impl Room {
    /// Makes room for files of the `wanted` sizes, beside the bytes that the snapshot has `copied` already.
    pub fn for_files(project: &mut Project, wanted: &[u64], copied: u64, may_evict: bool) -> Result<Self> {
        let store = project.store;
        let given = project.state.outline.settings.limits;
        let upkeep = upkeep_of(store)?;
        let size = store.size()?;
        let mut used = size + upkeep.held;
        let free = fs4::available_space(&store.folder)?;
        let most = given.unwrap_or_default().store_given(free + used).min((free + used) / 2 + (1 << 20));
        store.slack.set(most / 16);
        let usable = most - MAX_OVERHEAD.min(most / 4);
        let for_snapshot = most / 5 * 2;

        let needed = given.map_or(0, |limits| {
            let sizes = wanted.iter().filter(|size| **size <= limits.file.min(for_snapshot));
            sizes.sum::<u64>().min(limits.checkpoint.min(for_snapshot).saturating_sub(copied))
        });
        let since = (Stamp::now() - upkeep.tidied).abs();
        let is_due = since > given.unwrap_or_default().age().min(DAY)
            || size > upkeep.size_then + GROWTH.max(upkeep.size_then / 4)
            || upkeep.held > upkeep.held_then + GROWTH
            || (since > 60 * SECOND && is_low(&path_of(&project.root)));
        let is_short = used + needed > usable;
        let mut notices = Vec::new();
        if may_evict && (is_due || is_short) {
            // Well below the limit, so that the next call need not make room again.
            let target = if is_short { (usable / 10 * 9).saturating_sub(needed) } else { usable };
            used = Tidying { own: project, shares: BTreeMap::new(), notices: &mut notices, has_met_lock: false }
                .run(target)?;
            store.restore_reserve(free);
        }
        let on_disk = fs4::available_space(&store.folder)? / 2;
        Ok(Self { bytes: usable.saturating_sub(used).min(on_disk), for_snapshot, notices })
    }
}

struct Tidying<'t, 's> {
    own: &'t mut Project<'s>,
    /// By root.
    shares: BTreeMap<String, Share>,
    notices: &'t mut Vec<String>,
    has_met_lock: bool,
}

impl Tidying<'_, '_> {
    /// Gives the size that the store has afterwards.
    fn run(mut self, target: u64) -> Result<u64> {
        let store = self.own.store;
        for root in store.column::<String>("SELECT root FROM projects", [])? {
            self.change(&root, |project, is_own, notices| drop_aged(project, is_own, notices).map(|()| true))?;
        }
        for tier in [Tier::LargeVersions, Tier::Entries, Tier::IdleSnapshot, Tier::AnnouncedLosses] {
            // The project that could not be looked at may be the one with room to give.
            if tier == Tier::AnnouncedLosses && self.has_met_lock {
                break;
            }
            let mut spent = BTreeSet::new();
            while let Some(excess) = self.used()?.checked_sub(target).filter(|excess| *excess > 0) {
                let shares = self.shares.iter().filter(|(root, _)| !spent.contains(*root));
                let Some((root, _)) = shares.max_by_key(|(_, share)| share.in_database + share.held) else { break };
                let root = root.clone();
                if !self.change(&root, |project, is_own, notices| drop_some(project, is_own, tier, excess, notices))? {
                    spent.insert(root);
                }
            }
        }
        let held = self.held();
        store.write(Durability::Atomic, || {
            let now = Stamp::now();
            store.run("DELETE FROM sessions WHERE used < ?", [now - SESSION_AGE])?;
            store.run("DELETE FROM hook_events WHERE time < ?", [now - DAY])?;
            store.run(
                "UPDATE upkeep SET tidied = ?1, size_then = ?2, held = ?3, held_then = ?3",
                params![now, store.size()?, held],
            )
        })?;
        store.shrink()?;
        self.used()
    }

    fn held(&self) -> u64 {
        self.shares.values().map(|share| share.held).sum()
    }

    fn used(&self) -> Result<u64> {
        Ok(self.own.store.size()? + self.held())
    }

    /// Lets `work` drop something, and sweeps the project if it says that it has. A project that is busy is left alone.
    fn change(
        &mut self,
        root: &str,
        work: impl FnOnce(&mut Project, bool, &mut Vec<String>) -> Result<bool>,
    ) -> Result<bool> {
        let is_own = root == self.own.root;
        let mut other = if is_own { None } else { Project::lock(self.own.store, root, || None, Duration::ZERO)? };
        let project = match &mut other {
            Some(other) => other,
            None if is_own => &mut *self.own,
            None => {
                self.has_met_lock = true;
                return Ok(false);
            }
        };
        if !work(project, is_own, self.notices)? {
            return Ok(false);
        }
        self.shares.insert(root.to_owned(), swept(project)?);
        if !is_own && is_unused(project)? {
            let store = project.store;
            store.write(Durability::Atomic, || store.run("DELETE FROM projects WHERE id = ?", [project.id]))?;
            self.shares.remove(root);
        }
        Ok(true)
    }
}

fn oldest_allowed(project: &Project) -> i64 {
    Stamp::now().saturating_sub(project.state.outline.settings.limits.unwrap_or_default().age())
}

fn is_unused(project: &Project) -> Result<bool> {
    let is_empty = project.state.files().is_empty() && project.state.outline.work_trees.is_empty();
    Ok(is_empty && !project.store.has("SELECT 1 FROM entries WHERE project = ?", [project.id])?)
}

pub(crate) fn delete_entries(store: &Store, entries: &[Entry]) -> Result<()> {
    store.write(Durability::Atomic, || {
        for entry in entries {
            if entry.kind == Kind::Call && store.has("SELECT 1 FROM changes WHERE entry = ?", [entry.id])? {
                store.run("UPDATE prompts SET is_cut = 1 WHERE id = ?", [entry.prompt])?;
            }
            store.run("DELETE FROM entries WHERE id = ?", [entry.id])?;
        }
        Ok(())
    })
}

fn drop_aged(project: &mut Project, is_own: bool, notices: &mut Vec<String>) -> Result<()> {
    let store = project.store;
    let oldest = oldest_allowed(project);
    let is_left = !is_own && project.state.revision < oldest.min(Stamp::now() - DAY);
    let aged = "project = ? AND started < ? AND (progress != 'running' OR ?)";
    delete_entries(store, &store.entries(aged, params![project.id, oldest, is_left])?)?;
    let sql = "DELETE FROM prompts WHERE project = ?1 AND NOT EXISTS
               (SELECT 1 FROM prompts AS other WHERE other.session = prompts.session AND other.time >= ?2)";
    store.write(Durability::Atomic, || store.run(sql, [project.id, oldest]))?;
    let old_versions = project.folder().join(OLD_VERSIONS);
    if Stamp::of_folder(&old_versions).is_some_and(|folder| folder.modified < oldest) {
        remove(&old_versions)?;
    }
    if is_left {
        forget_snapshot(project)?;
    }
    // The user has had a day to act on the notice, and now needs the space more.
    if is_low(&path_of(&project.root)) {
        let holding = "project = ? AND is_announced AND started < ? AND id IN (SELECT entry FROM changes
                       WHERE old_content GLOB 'link:*' OR old_content GLOB 'clone:*')";
        drop_announced(project, &store.entries(holding, [project.id, Stamp::now() - DAY])?, notices)?;
    }
    Ok(())
}

/// The next snapshot is then the project's first.
pub(crate) fn forget_snapshot(project: &mut Project) -> Result<()> {
    project.write(Durability::Atomic, |project| {
        for path in Vec::from_iter(project.state.files().keys().cloned()) {
            project.state.set(&path, None);
        }
        let outline = &mut project.state.outline;
        outline.work_trees.clear();
        outline.git_dirs.clear();
        outline.looked = 0;
        project.store.run("DELETE FROM refs WHERE project = ?", [project.id]).map(drop)
    })
}

fn drop_announced(project: &Project, entries: &[Entry], notices: &mut Vec<String>) -> Result<()> {
    for Entry { id, work_tree, .. } in entries.iter().filter(|entry| !entry.is_undone) {
        let place = steering_project::names::shown(work_tree).escape_debug().to_string();
        notices.push(format!(
            "To make room, checkpoint {id} of {place} was dropped. Undo can no longer bring its loss back."
        ));
    }
    delete_entries(project.store, entries)
}

/// False if the project has nothing left in this tier.
fn drop_some(project: &mut Project, is_own: bool, tier: Tier, excess: u64, notices: &mut Vec<String>) -> Result<bool> {
    let store = project.store;
    // The commits of an announced loss may be among objects that a later call has pruned.
    let ordinary = "project = ?1 AND progress IN ('ended', 'abandoned') AND (NOT is_announced OR is_undone) AND NOT (
        id IN (SELECT entry FROM changes WHERE item = 'objects')
        AND id > (SELECT coalesce(min(id), 9e18) FROM entries WHERE project = ?1 AND is_announced AND NOT is_undone))";
    match tier {
        Tier::LargeVersions => {
            let selection = format!("entry IN (SELECT id FROM entries WHERE {ordinary}) AND old ->> 'size' > ?2");
            let mut changes = store.changes(&selection, params![project.id, LARGE])?;
            changes.retain(|change| change.old_file().is_some_and(takes_room));
            changes.sort_by_key(|change| change.new.is_none());
            store.write(Durability::Atomic, || drop_versions(store, &changes, excess))?;
            Ok(!changes.is_empty())
        }
        Tier::Entries => {
            let entries = store.entries(&format!("{ordinary} ORDER BY id"), [project.id])?;
            delete_entries(store, &entries[..entries.len().div_ceil(4)])?;
            Ok(!entries.is_empty())
        }
        Tier::IdleSnapshot => {
            let is_copied = |file: &Tracked| matches!(file.version, Some(Version { content: Content::Copy(_), .. }));
            let sql = "SELECT 1 FROM entries WHERE project = ? AND progress = 'running' AND started > ?";
            let is_busy = is_own || store.has(sql, [project.id, Stamp::now() - LONGEST_CALL])?;
            if is_busy || !project.state.files().values().any(is_copied) {
                return Ok(false);
            }
            project.write(Durability::Atomic, |project| {
                project.state.update(is_copied, |_, file| file.drop_content(NO_ROOM));
                Ok(true)
            })
        }
        Tier::AnnouncedLosses => {
            let selection = "project = ? AND is_announced AND progress != 'running' AND id IN
                             (SELECT entry FROM changes WHERE old_content GLOB 'copy:*') ORDER BY id LIMIT 1";
            let entries = store.entries(selection, [project.id])?;
            drop_announced(project, &entries, notices)?;
            Ok(!entries.is_empty())
        }
    }
}

fn takes_room(version: &Version) -> bool {
    matches!(version.content, Content::Copy(_) | Content::Clone(_) | Content::Link(_))
}

/// Versions of one file share most of their chunks, so at least a quarter go at a time.
fn drop_versions(store: &Store, changes: &[Change], excess: u64) -> Result<()> {
    let mut dropped = 0;
    for (count, change) in changes.iter().enumerate() {
        if dropped >= excess && count >= changes.len() / 4 {
            break;
        }
        dropped += change.old_file().map_or(0, |old| old.stamp.size);
        store.drop_old_content(change.id, NO_ROOM)?;
    }
    Ok(())
}

/// Frees all that neither the snapshot nor an entry names.
pub(crate) fn sweep(project: &mut Project) -> Result<()> {
    swept(project).map(drop)
}

fn swept(project: &mut Project) -> Result<Share> {
    let store = project.store;
    let mut share = Share::default();
    let mut named: FxHashSet<Content> = FxHashSet::default();
    for tree in project.state.outline.work_trees.values() {
        named.extend(tree.listing.parse());
    }
    for file in project.state.files().values() {
        let Some(version) = file.version.as_ref().filter(|version| named.insert(version.content.clone())) else {
            continue;
        };
        match &version.content {
            Content::Copy(_) => share.in_database += version.stamp.size,
            Content::Link(mirror) if file.role == Role::Objects => share.held += copied_bytes(project, mirror),
            _ => {}
        }
    }
    // What an announced loss holds was on the disk already, so it does not count. A large version is kept only as an old one.
    let sql = "SELECT old_content, old ->> 'size', is_announced AND NOT is_undone FROM changes
               JOIN entries ON entry = entries.id WHERE project = ?1 AND old_content != ''
               UNION ALL SELECT new_content, new ->> 'size', 0 FROM changes
               JOIN entries ON entry = entries.id WHERE project = ?1 AND new ->> 'size' <= ?2 AND new_content NOT GLOB 'link:*'";
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get(1)?, row.get(2)?));
    for (content, size, is_loss) in store.all::<(Content, u64, bool)>(sql, params![project.id, LARGE], read)? {
        match &content {
            _ if named.contains(&content) => continue,
            Content::Copy(_) => share.in_database += size,
            Content::Clone(_) | Content::Link(_) if !is_loss => share.held += size,
            _ => {}
        }
        named.insert(content);
    }

    let copies = named.iter().filter_map(|content| if let Content::Copy(hash) = content { Some(*hash) } else { None });
    store.sweep_copies(project.id, &copies.collect())?;
    let held: FxHashSet<_> = named.iter().filter_map(Content::held).map(|name| project.held_path(name)).collect();
    for shelf in project.shelves() {
        for entry in fs::read_dir(&shelf).into_iter().flatten().flatten() {
            if !held.contains(&entry.path()) {
                remove(&entry.path())?;
            }
        }
    }
    project.state.outline.shelves.retain(|shelf| !remove_if_empty(&path_of(shelf)));
    let chunks: Option<u64> =
        store.one("SELECT count(*) FROM chunks WHERE project = ?", [project.id], |row| row.get(0))?;
    share.in_database = share.in_database.min(chunks.unwrap_or(0) * CHUNK);
    Ok(share)
}

/// The part of a mirror that could not be linked.
fn copied_bytes(project: &Project, mirror: &str) -> u64 {
    let mirror = project.held_path(mirror);
    let files = files_below(&mirror).unwrap_or_default();
    let stamps = files.iter().filter_map(|file| Stamp::at(&mirror.join(file)));
    stamps.take_while(|stamp| !stamp.is_hard_linked()).map(|stamp| stamp.size).sum()
}
