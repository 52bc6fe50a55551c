//! What the store holds, and dropping copies for good.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use steering_project::{RealPath, Stamp};

use crate::error::Result;
use crate::paths::{files_below, holds, path_of, remove, shown, subtree};
use crate::retention::{OLD_VERSIONS, delete_entries, forget_snapshot, sweep};
use crate::store::{Durability, Json, Outline, Project, Store};
use crate::timeline::Timeline;
use crate::version::{Content, Version};

const FORGOTTEN: &str = "its copy was dropped with `forget`";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Forget {
    Entry(i64),
    /// A file, or a folder with all in it.
    Path(PathBuf),
    /// All that the project has in the store.
    All,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forgotten {
    pub entries: usize,
    pub versions: usize,
    pub freed_bytes: u64,
    /// The path is still in the project, so the next snapshot copies it again.
    pub is_still_there: bool,
    /// Git has had the path, so the copy of the repository may hold it.
    pub was_in_git: bool,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub bytes: u64,
    /// By the reason, the project's files that the latest snapshot could not keep.
    pub not_kept: BTreeMap<String, Vec<String>>,
    /// Why that snapshot may lack others.
    pub gaps: Vec<String>,
}

/// The space that the store keeps in use. A link to a file that is still in a project takes none.
fn bytes_of(store: &Store) -> Result<u64> {
    let outlines: Vec<Json<Outline>> = store.column("SELECT outline FROM projects", [])?;
    let shelves = outlines.iter().flat_map(|outline| &outline.0.shelves).map(|shelf| path_of(shelf).into_owned());
    let in_use: FxHashSet<PathBuf> = store
        .column::<Content>("SELECT content FROM files WHERE content GLOB 'clone:*'", [])?
        .iter()
        .filter_map(|clone| Some(store.folder.join(path_of(clone.held()?))))
        .collect();
    let mut bytes = 0;
    for folder in shelves.chain([store.folder.clone()]) {
        let files = files_below(&folder)?.into_iter().map(|file| folder.join(file));
        let stamps = files.filter(|file| !in_use.contains(file)).filter_map(|file| Stamp::at(&file));
        bytes += stamps.filter(|stamp| !stamp.is_hard_linked()).map(|stamp| stamp.size).sum::<u64>();
    }
    Ok(bytes)
}

impl Timeline {
    pub fn usage(&self, cwd: &Path) -> Result<Usage> {
        let mut usage = Usage { bytes: self.if_stored(bytes_of)?, ..Usage::default() };
        let Some(root) = self.stored_root(cwd)? else { return Ok(usage) };
        self.with_project(&root, |project| {
            if project.state.outline.settings.limits.is_some() {
                usage.gaps.clone_from(&project.state.outline.gaps);
                for (path, reason) in project.state.not_kept() {
                    usage.not_kept.entry(reason.to_owned()).or_default().push(shown(&root, path));
                }
            }
            Ok(usage)
        })
    }

    /// `None` if the project has no such entry or path in the store.
    pub fn forget(&self, cwd: &Path, what: &Forget) -> Result<Option<Forgotten>> {
        let Some(root) = self.stored_root(cwd)? else { return Ok(None) };
        self.with_project(&root, |project| {
            let store = project.store;
            let before = bytes_of(store)?;
            let mut forgotten = Forgotten::default();
            match what {
                Forget::Entry(id) => {
                    let entries = store.entries("project = ? AND id = ?", [project.id, *id])?;
                    delete_entries(store, &entries)?;
                    forgotten.entries = entries.len();
                }
                Forget::Path(path) => {
                    let path = RealPath::of_entry(&cwd.join(path));
                    forgotten.versions =
                        project.write(Durability::Flushed, |project| drop_path(project, &path.text()))?;
                    forgotten.is_still_there = path.symlink_metadata().is_ok();
                    forgotten.was_in_git = was_in_git(project, &path.text())?;
                }
                Forget::All => {
                    let entries = store.entries("project = ?", [project.id])?;
                    delete_entries(store, &entries)?;
                    store.write(Durability::Atomic, || {
                        let sessions = "SELECT session FROM prompts WHERE project = ?";
                        store.run(&format!("DELETE FROM messages WHERE session IN ({sessions})"), [project.id])?;
                        store.run("DELETE FROM prompts WHERE project = ?", [project.id])
                    })?;
                    forgotten.entries = entries.len();
                    forgotten.versions = project.state.files().len();
                    forget_snapshot(project)?;
                }
            }
            if forgotten.entries + forgotten.versions == 0 && !forgotten.was_in_git && !matches!(what, Forget::All) {
                return Ok(None);
            }
            remove(&project.folder().join(OLD_VERSIONS))?;
            remove(&project.temporary_database())?;
            sweep(project)?;
            // The next snapshot counts anew what is held.
            store.write(Durability::Atomic, || store.run("UPDATE upkeep SET tidied = 0", []))?;
            store.shrink()?;
            if !(0..100).any(|_| store.empty_log_above(0)) {
                return Err("the copies are dropped, but another process keeps the log that has them in use".into());
            }
            forgotten.freed_bytes = before.saturating_sub(bytes_of(store)?);
            Ok(Some(forgotten))
        })
    }
}

fn was_in_git(project: &Project, top: &str) -> Result<bool> {
    let sql = "SELECT DISTINCT path FROM changes JOIN entries ON entry = entries.id
               WHERE project = ? AND (item = 'staged' OR old_content GLOB 'blob:*')";
    Ok(project.store.column::<String>(sql, [project.id])?.iter().any(|path| holds(top, path)))
}

/// Drops every version that the path has had, also where it was moved or copied to. Gives their number.
fn drop_path(project: &mut Project, top: &str) -> Result<usize> {
    let store = project.store;
    let changes = store.changes("entry IN (SELECT id FROM entries WHERE project = ?)", [project.id])?;
    let at_path = changes.iter().filter(|change| holds(top, &change.path));
    let past = at_path.flat_map(|change| [change.old_file(), change.new_file()]).flatten();
    let present = subtree(project.state.files(), top).filter_map(|(_, file)| file.version.as_ref());
    let is_own_copy = |version: &&Version| {
        let is_copy = matches!(version.content, Content::Copy(_)) && version.stamp.size > 0;
        is_copy || version.content.held().is_some()
    };
    let contents: FxHashSet<Content> = past.chain(present).filter(is_own_copy).map(|it| it.content.clone()).collect();
    let is_meant = |version: Option<&Version>| version.is_some_and(|version| contents.contains(&version.content));
    for change in &changes {
        if is_meant(change.old_file()) {
            store.drop_old_content(change.id, FORGOTTEN)?;
        }
        if is_meant(change.new_file()) {
            let values = rusqlite::params![Content::NotKept(FORGOTTEN.to_owned()), change.id];
            store.run("UPDATE changes SET new_content = ? WHERE id = ?", values)?;
        }
    }
    project.state.update(|file| is_meant(file.version.as_ref()), |_, file| file.drop_content(FORGOTTEN));
    Ok(contents.len())
}
