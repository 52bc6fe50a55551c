//! A project as its latest snapshot found it: the index of each work tree, and all that a checkout would not give.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rusqlite::types::FromSqlError;
use rusqlite::{Row, params};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use steering_project::kinds::Additions;
use steering_project::view::{Cursor, GitFiles, Usual};
use steering_project::{FileKind, Owner, Stamp};

use super::words::words;
use super::{Json, Store};
use crate::error::Result;
use crate::limits::Limits;
use crate::version::{Content, Hash, Version};

words! {
    Role {
        /// No commit has it.
        Work = "work",
        Committed = "committed",
        /// It lies in the temporary folder.
        Scratch = "scratch",
        /// It lies in a git directory.
        Git = "git",
        /// A folder of git's objects. Its content is a folder of links to them.
        Objects = "objects",
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tracked {
    /// `None` for a file that the index has, and the disk does not.
    pub version: Option<Version>,
    pub role: Role,
    /// For a database, the mark of its log.
    pub log: i64,
    /// The next snapshot must look at it again, even if it has the same stamp.
    pub is_unsettled: bool,
    /// The session that made every unsaved change to it.
    pub maker: Option<i64>,
    /// The call that has to end before that counts. One that never ends may never have run.
    pub awaits: Option<i64>,
    /// The user may have had a hand in it all the same.
    pub is_unsure: bool,
}

impl Tracked {
    pub fn new(version: Option<Version>, role: Role) -> Self {
        Self { version, role, log: 0, is_unsettled: false, maker: None, awaits: None, is_unsure: false }
    }

    pub fn stamp(&self) -> Option<&Stamp> {
        self.version.as_ref().map(|version| &version.stamp)
    }

    /// Whether it is unsaved work that no session can call its own.
    pub fn is_users(&self) -> bool {
        self.role == Role::Work && self.maker.is_none()
    }

    pub fn drop_content(&mut self, reason: &str) {
        if let Some(version) = &mut self.version {
            version.content = Content::NotKept(reason.to_owned());
        }
    }

    pub fn why_not_kept(&self) -> Option<&str> {
        self.version.as_ref()?.content.why_not_kept()
    }
}

/// What the config says. Commands that load none go by that of the latest call.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Settings {
    /// `None` keeps no copies, and only follows whose work it is.
    pub limits: Option<Limits>,
    pub files: Vec<Additions>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct WorkTree {
    pub git_dir: String,
    pub common_dir: String,
    /// The ref that `HEAD` names, or nothing if it is detached.
    pub branch: String,
    /// Nothing before the first commit.
    pub commit: String,
    /// The content that lists the index, and the stamp of the file that it was made from.
    pub listing: String,
    pub index: Option<Stamp>,
    pub usual: Usual,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Outline {
    /// When the project was last looked at whole. 0 before the first time.
    pub looked: i64,
    pub work_trees: BTreeMap<String, WorkTree>,
    /// Those that do not lie inside another.
    pub git_dirs: BTreeSet<String>,
    /// Its folders for links and clones on other volumes.
    pub shelves: BTreeSet<String>,
    /// Why the latest snapshot may lack something.
    pub gaps: Vec<String>,
    pub settings: Settings,
}

#[derive(Default)]
pub(crate) struct State {
    pub revision: i64,
    pub outline: Outline,
    files: BTreeMap<String, Tracked>,
    digest: Digest,
    unsaved: BTreeSet<String>,
    /// How far `files` has followed each status and git directory. This lasts only as long as the process.
    pub cursors: BTreeMap<String, Cursor>,
    pub git_files: BTreeMap<String, Arc<GitFiles>>,
}

/// What each call asks of the files, so that it need not go through thousands of them.
#[derive(Default)]
struct Digest {
    unsettled: BTreeSet<String>,
    awaiting: BTreeSet<String>,
    not_kept: BTreeSet<String>,
    databases: BTreeSet<String>,
    copied_bytes: u64,
    /// How many of the user's unsaved files have each content.
    users_copies: FxHashMap<Hash, usize>,
}

impl Digest {
    fn add(&mut self, path: &str, file: &Tracked) {
        let is_not_kept = matches!(file.role, Role::Work | Role::Git) && file.why_not_kept().is_some();
        let sets = [
            (&mut self.unsettled, file.is_unsettled),
            (&mut self.awaiting, file.awaits.is_some()),
            (&mut self.not_kept, is_not_kept),
            (&mut self.databases, file.version.as_ref().is_some_and(|version| version.tables.is_some())),
        ];
        for (set, _) in sets.into_iter().filter(|(_, is_in)| *is_in) {
            set.insert(path.to_owned());
        }
        if let Some(Version { content: Content::Copy(hash), stamp, .. }) = &file.version {
            self.copied_bytes += stamp.size;
            *self.users_copies.entry(*hash).or_default() += usize::from(file.is_users());
        }
    }

    fn remove(&mut self, path: &str, file: &Tracked) {
        for set in [&mut self.unsettled, &mut self.awaiting, &mut self.not_kept, &mut self.databases] {
            set.remove(path);
        }
        if let Some(Version { content: Content::Copy(hash), stamp, .. }) = &file.version {
            self.copied_bytes -= stamp.size;
            let left = self.users_copies.remove(hash).unwrap_or(0) - usize::from(file.is_users());
            self.users_copies.extend(Some((*hash, left)).filter(|_| left > 0));
        }
    }
}

const KINDS: [FileKind; 3] = [FileKind::File, FileKind::Link, FileKind::Folder];

/// Nine numbers of eight bytes. A hook reads thousands, which would take several times as long from JSON.
fn stamp_bytes(stamp: &Stamp) -> Vec<u8> {
    let Stamp { kind, mode, owner: Owner(user, group), size, inode, other_names, modified, changed, born } = *stamp;
    let names_and_mode = u64::from(other_names) << 32 | u64::from(mode);
    let unsigned = [kind as u64, names_and_mode, user.into(), group.into(), size, inode];
    unsigned.into_iter().chain([modified, changed, born].map(i64::cast_unsigned)).flat_map(u64::to_le_bytes).collect()
}

pub(crate) fn stamp_in(row: &Row, column: usize) -> rusqlite::Result<Option<Stamp>> {
    let Some(bytes) = row.get::<_, Option<[u8; 72]>>(column)? else { return Ok(None) };
    let [kind, names_and_mode, user, group, size, inode, modified, changed, born] =
        std::array::from_fn(|at| u64::from_le_bytes(bytes.as_chunks().0[at]));
    Ok(Some(Stamp {
        kind: *KINDS.get(kind as usize).ok_or(FromSqlError::InvalidType)?,
        mode: names_and_mode as u32,
        owner: Owner(user as u32, group as u32),
        size,
        inode,
        other_names: (names_and_mode >> 32) as u32,
        modified: modified.cast_signed(),
        changed: changed.cast_signed(),
        born: born.cast_signed(),
    }))
}

fn read_file(row: &Row) -> rusqlite::Result<(String, Tracked)> {
    let content = row.get(3)?;
    let tables = row.get::<_, Option<Json<_>>>(4)?.map(|json| json.0);
    let tracked = Tracked {
        role: row.get(1)?,
        version: stamp_in(row, 2)?.map(|stamp| Version { stamp, content, tables }),
        log: row.get(5)?,
        is_unsettled: row.get(6)?,
        maker: row.get(7)?,
        awaits: row.get(8)?,
        is_unsure: row.get(9)?,
    };
    Ok((row.get(0)?, tracked))
}

impl State {
    pub fn load(store: &Store, project: i64) -> Result<Self> {
        let sql = "SELECT revision, outline FROM projects WHERE id = ?";
        let head = store.one(sql, [project], |row| Ok((row.get(0)?, row.get::<_, Json<Outline>>(1)?.0)))?;
        let (revision, outline) = head.unwrap_or_default();
        let sql = "SELECT path, role, stamp, content, tables, log, is_unsettled, maker, awaits, is_unsure
                   FROM files WHERE project = ? ORDER BY path";
        let files = BTreeMap::from_iter(store.all(sql, [project], read_file)?);
        let mut digest = Digest::default();
        files.iter().for_each(|(path, file)| digest.add(path, file));
        Ok(Self { revision, outline, files, digest, ..Self::default() })
    }

    pub fn files(&self) -> &BTreeMap<String, Tracked> {
        &self.files
    }

    pub fn unsettled(&self) -> &BTreeSet<String> {
        &self.digest.unsettled
    }

    pub fn databases(&self) -> &BTreeSet<String> {
        &self.digest.databases
    }

    /// The unsaved work that has no copy, with the reasons.
    pub fn not_kept(&self) -> impl Iterator<Item = (&String, &str)> {
        self.digest.not_kept.iter().filter_map(|path| Some((path, self.files[path].why_not_kept()?)))
    }

    pub fn copied_bytes(&self) -> u64 {
        self.digest.copied_bytes
    }

    /// Whether an unsaved file of the user's has this content.
    pub fn is_users_copy(&self, hash: &Hash) -> bool {
        self.digest.users_copies.get(hash).is_some_and(|files| *files > 0)
    }

    pub fn set(&mut self, path: &str, file: Option<Tracked>) {
        if self.files.get(path) == file.as_ref() {
            return;
        }
        if let Some(old) = self.files.remove(path) {
            self.digest.remove(path, &old);
        }
        if let Some(file) = file {
            self.digest.add(path, &file);
            self.files.insert(path.to_owned(), file);
        }
        self.unsaved.insert(path.to_owned());
    }

    /// Has the files that await this entry do so no longer, and applies `change` to each.
    pub fn settle(&mut self, entry: i64, change: impl Fn(&str, &mut Tracked)) {
        for path in self.digest.awaiting.clone() {
            if self.files[&path].awaits == Some(entry) {
                let mut file = Tracked { awaits: None, ..self.files[&path].clone() };
                change(&path, &mut file);
                self.set(&path, Some(file));
            }
        }
    }

    /// Applies `change` to each file that `is_meant`.
    pub fn update(&mut self, is_meant: impl Fn(&Tracked) -> bool, change: impl Fn(&str, &mut Tracked)) {
        let meant = self.files.iter().filter(|(_, file)| is_meant(file));
        let meant: Vec<_> = meant.map(|(path, file)| (path.clone(), file.clone())).collect();
        for (path, mut file) in meant {
            change(&path, &mut file);
            self.set(&path, Some(file));
        }
    }

    /// Within a transaction.
    pub fn save(&mut self, store: &Store, project: i64) -> Result<()> {
        for path in std::mem::take(&mut self.unsaved) {
            let Some(file) = self.files.get(&path) else {
                store.run("DELETE FROM files WHERE project = ? AND path = ?", params![project, path])?;
                continue;
            };
            let version = file.version.as_ref();
            let values = params![
                project,
                path,
                file.role,
                file.stamp().map(stamp_bytes),
                version.map(|version| version.content.clone()).unwrap_or_default(),
                version.and_then(|version| version.tables.as_ref()).map(Json),
                file.log,
                file.is_unsettled,
                file.maker,
                file.awaits,
                file.is_unsure,
            ];
            store.run("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        }
        self.revision = Stamp::now().max(self.revision + 1);
        let sql = "UPDATE projects SET revision = ?, outline = ? WHERE id = ?";
        store.run(sql, params![self.revision, Json(&self.outline), project])?;
        Ok(())
    }
}
