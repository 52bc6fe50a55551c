//! Taking a snapshot: look at the project, keep what is new, and record what has changed and who changed it.

mod actors;
mod files;
mod git_dirs;
mod index;
mod keep;
mod look;
mod objects;
mod origins;
mod record;
mod refs;
mod targets;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

pub(crate) use actors::Actor;
use actors::{Actors, MainTrees};
pub(crate) use files::TEMPORARY;
use files::{Comparison, Difference, Now};
use index::Indexes;
pub(crate) use index::staged_text;
use keep::Keeper;
pub(crate) use keep::NOT_YET;
use look::{Look, Sight};
use objects::Mirrored;
pub(crate) use objects::link_or_copy;
pub(crate) use origins::Departed;
use record::{Record, Recorder};
use refs::Repositories;
pub(crate) use refs::{MAX_NEW_COMMITS, Refs, commits_in, files_of, open_git_dir};
use rusqlite::params;
use steering_env::runtime::Cancel;
use steering_project::Stamp;
use steering_project::view::Views;
pub(crate) use targets::Targets;
pub use targets::{Harm, Target};

use crate::error::Result;
use crate::limits::LONGEST_CALL;
use crate::paths::{folders_above, holds, path_of, remove, shown, text_of};
use crate::spellings::Spellings;
use crate::store::{
    Change, Contents, Copier, Durability, Entry, Json, Kind, Progress, Project, Role, Shelves, State, Tracked,
};
use crate::version::{Content, Version};
use crate::{retention, sqlite};

/// Gives how lists show the call that begins. It can ask for the secret files that the scan has met, to hide their values.
pub type Label<'l> = &'l dyn Fn(&dyn Fn() -> Vec<String>) -> String;

pub(crate) struct Request<'r> {
    pub views: &'r Views,
    pub is_too_wide: &'r dyn Fn(&str) -> bool,
    pub cancel: &'r Cancel,
    /// Files that no call is about to destroy wait for a later snapshot once this has passed.
    pub deadline: Instant,
    /// The call that begins with this snapshot.
    pub starting: Option<Actor>,
    pub label: Label<'r>,
    /// The entries that end with it.
    pub ending: &'r [i64],
    /// Whether other entries may go to make room.
    pub may_evict: bool,
}

#[derive(Default)]
pub(crate) struct Taken {
    /// The entry of the call that has begun.
    pub entry: i64,
    /// The folders of git's objects that are not kept whole, and why.
    pub unkept_objects: BTreeMap<String, String>,
    /// What the user is to be told of making room.
    pub notices: Vec<String>,
}

/// `finish` runs in the snapshot's own transaction.
pub(crate) fn take(
    project: &mut Project,
    mut request: Request,
    finish: impl Fn(&mut Project) -> Result<()>,
) -> Result<Taken> {
    let looked = Stamp::now();
    let mut starting = request.starting.take();
    let is_narrow = starting.is_none() && only_named_files_can_differ(project, request.ending)?;
    if !is_narrow {
        // An app keeps its database open, and macOS and Windows may tell of no write until it is closed. A view knows a
        // database only by the ending of its name.
        let databases = project.state.databases().iter().map(|path| path_of(path));
        let databases = databases.flat_map(|path| [sqlite::side_file(&path, "-wal"), path.into_owned()]);
        let named = starting.iter().flat_map(|call| call.targets.files.keys()).map(|path| path_of(path).into_owned());
        request.views.suspect(named.chain(databases));
    }
    let look = match is_narrow {
        true => Look::default(),
        false => Look::at(&project.root, &project.state, request.views, request.is_too_wide, request.cancel)?,
    };
    if let Some(call) = &mut starting {
        settle_targets(&mut call.targets, &look, project);
    }
    let actors = Actors::load(project, starting, request.ending)?;
    let snapshot = Snapshot { request: &request, look: &look, actors: &actors, looked, is_narrow };
    snapshot.attempt(project, None, &finish).or_else(|error| {
        // The disk may be full. What has happened can still be recorded, and links need no room.
        project.store.release_reserve();
        let settings = project.state.outline.settings.clone();
        project.reload()?;
        project.state.outline.settings = settings;
        snapshot.attempt(project, Some(format!("the store cannot be written: {error}")), &finish).map_err(|_| error)
    })
}

/// Those of `paths` that no commit has, for when there is no store to ask.
pub(crate) fn unsaved_among<'p>(root: &str, request: &Request, mut paths: Vec<&'p String>) -> Vec<&'p String> {
    let look =
        Look::at(root, &State::default(), request.views, request.is_too_wide, request.cancel).unwrap_or_default();
    paths.retain(|path| match look.sight(path) {
        Sight::Listed { role, .. } => role != Role::Committed,
        Sight::Unlisted => !look.passes_over(path),
        Sight::Committed(_) | Sight::Deleted => false,
    });
    paths.retain(|path| Stamp::at(&path_of(path)).is_some());
    paths
}

/// Whether the entries that end wrote only what they name. Whatever else has changed, the next snapshot finds.
fn only_named_files_can_differ(project: &Project, ending: &[i64]) -> Result<bool> {
    let [entry] = ending else { return Ok(false) };
    project.store.has("SELECT 1 FROM entries WHERE id = ? AND targets ->> 'isExact' AND kind = 'call'", [entry])
}

/// Drops the files that are not the timeline's business. Adds the folders that the call will have to make, and the
/// databases whose logs it writes.
fn settle_targets(targets: &mut Targets, look: &Look, project: &Project) {
    let is_gits = |path: &String| path.ends_with("/.git") || look.git_dirs.keys().any(|git_dir| holds(git_dir, path));
    targets.is_exact &= !targets.files.keys().any(is_gits);
    let mut databases = Vec::new();
    for (path, target) in targets.files.iter().filter(|(_, target)| target.harm != Harm::None) {
        let database = sqlite::owner_of(path).filter(|database| sqlite::has_log(&path_of(database)));
        databases.extend(database.map(|database| (database.to_owned(), Target { harm: Harm::Overwritten, ..*target })));
    }
    for (database, target) in databases {
        targets.files.entry(database).or_insert(target);
    }
    let store = text_of(&project.store.folder);
    let store = folders_above(&store).next().unwrap_or(&store);
    targets.files.retain(|path, _| !holds(store, path) && !look.passes_over(path));
    let mut missing = Vec::new();
    let mut checked = BTreeSet::new();
    for (path, target) in &targets.files {
        let folders = folders_above(path).take_while(|folder| checked.insert(*folder) && !path_of(folder).exists());
        missing.extend(folders.map(|folder| (folder.to_owned(), Target { harm: Harm::None, ..*target })));
    }
    targets.files.extend(missing);
}

struct Snapshot<'s> {
    request: &'s Request<'s>,
    look: &'s Look,
    actors: &'s Actors,
    looked: i64,
    is_narrow: bool,
}

impl Snapshot<'_> {
    /// With a `refusal`, nothing is copied.
    fn attempt(
        &self,
        project: &mut Project,
        refusal: Option<String>,
        finish: &impl Fn(&mut Project) -> Result<()>,
    ) -> Result<Taken> {
        let Self { look, actors, .. } = *self;
        let mut contents = Contents::of(project);
        let known = if self.is_narrow { BTreeMap::new() } else { project.state.outline.work_trees.clone() };
        let indexes = Indexes::compare(look, &known, &contents)?;
        let mut differences = self.comparison(project, &indexes).differences(self.stale(project, &indexes));

        let mut taken = Taken::default();
        let mut keeper = self.keeper(project, &differences, refusal, &mut taken)?;
        let mirrored = self.mirror_objects(project, &mut keeper)?;
        for change in &mirrored.changes {
            let held = change.old_file().and_then(|objects| objects.content.held());
            contents.newly_gone.extend(held.map(|held| (change.path.clone(), project.held_path(held))));
        }
        self.comparison(project, &indexes).keep(&mut differences, &mut keeper);
        if let Some(failure) = keeper.copier.failure.take() {
            return Err(failure.into());
        }

        let repositories = self.repositories(project, &indexes, &differences, &mut keeper.copier)?;
        let trees = MainTrees::of(
            &project.root,
            &known.iter().chain(&repositories.work_trees).map(|(root, tree)| (root.clone(), tree.clone())).collect(),
        );
        let recorder = Recorder {
            project,
            look,
            indexes: &indexes,
            actors,
            repositories: &repositories,
            contents: &contents,
            trees,
        };
        let others = mirrored.changes.iter().chain(&repositories.changes).cloned().collect();
        let record = recorder.record(&differences, others)?;

        project.state.outline.shelves.extend(keeper.shelves.finish());
        let label = actors.starting().map(|_| (self.request.label)(&|| look.secret_files())).unwrap_or_default();
        taken.entry = project.write(self.durability(project, &record), |project| {
            keeper.copier.flush()?;
            repositories.save(project)?;
            retention::note_added(project.store, keeper.tally.held + held_bytes(&record.changes))?;
            self.save_outline(project, &repositories, &mirrored);
            self.save_record(project, &record)?;
            finish(project)?;
            self.begin_call(project, label)
        })?;

        for file in record.released.iter().map(|name| project.held_path(name)).chain(mirrored.left) {
            // The next sweep takes what cannot be removed now.
            _ = remove(&file);
        }
        self.note_followed(project);
        taken.unkept_objects = mirrored.incomplete;
        Ok(taken)
    }

    fn comparison<'c>(&'c self, project: &'c Project, indexes: &'c Indexes) -> Comparison<'c> {
        Comparison {
            spellings: Spellings::of(project),
            state: &project.state,
            look: self.look,
            indexes,
            actors: self.actors,
            is_narrow: self.is_narrow,
            spares_databases: self.actors.starting().is_some_and(|call| call.targets.is_exact && call.family.is_some()),
        }
    }

    fn stale(&self, project: &Project, indexes: &Indexes) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        if !self.is_narrow {
            paths = self.look.stale(&project.state);
            paths.extend(project.state.unsettled().iter().cloned());
        }
        if project.state.outline.looked != 0 {
            paths.extend(indexes.changed_paths());
        }
        paths.extend(self.actors.named().cloned());
        paths
    }

    fn keeper<'k, 'p: 'k>(
        &'k self,
        project: &mut Project<'p>,
        differences: &[Difference],
        refusal: Option<String>,
        taken: &mut Taken,
    ) -> Result<Keeper<'k>> {
        let size_if_copied = |version: Option<&Version>| {
            version
                .filter(|version| matches!(version.content, Content::Copy(_)))
                .map_or(0, |version| version.stamp.size)
        };
        let mut copied = project.state.copied_bytes();
        let mut wanted = Vec::new();
        for difference in differences {
            if let Now::Wanted(stamp, _) = difference.new {
                copied = copied.saturating_sub(size_if_copied(difference.old_version()));
                wanted.push(stamp.size);
            }
        }
        let room = retention::Room::for_files(project, &wanted, copied, self.request.may_evict && refusal.is_none())?;
        taken.notices = room.notices;
        Ok(Keeper {
            copier: Copier::new(project.store, project.id),
            shelves: Shelves::of(project),
            limits: project.state.outline.settings.limits,
            room: room.bytes,
            room_for_all: room.for_snapshot,
            copied,
            deadline: self.request.deadline,
            cancel: self.request.cancel,
            refusal,
            temporary: project.temporary_database(),
            tally: Default::default(),
        })
    }

    fn mirror_objects(&self, project: &mut Project, keeper: &mut Keeper) -> Result<Mirrored> {
        let mut mirrored = Mirrored::default();
        if keeper.limits.is_none() {
            return Ok(mirrored);
        }
        let changed: Vec<_> =
            self.look.changed_git_dirs(&project.state).into_iter().map(|(git_dir, _)| git_dir).collect();
        for (git_dir, files) in &self.look.git_dirs {
            if changed.contains(&git_dir) || project.state.unsettled().iter().any(|path| holds(git_dir, path)) {
                let mut named = self.actors.starting().into_iter().flat_map(|call| call.targets.files.keys());
                mirrored.update(project, keeper, git_dir, files, named.any(|path| holds(git_dir, path)))?;
            }
        }
        Ok(mirrored)
    }

    fn repositories(
        &self,
        project: &Project,
        indexes: &Indexes,
        differences: &[Difference],
        copier: &mut Copier,
    ) -> Result<Repositories> {
        if self.is_narrow {
            return Ok(Repositories::default());
        }
        let is_gits = |difference: &&Difference| {
            let new = if let Now::Tracked(file) = &difference.new { Some(file) } else { None };
            difference.old.iter().chain(new).any(|file| file.role == Role::Git)
        };
        let touched: Vec<_> = differences.iter().filter(is_gits).map(|difference| difference.path.as_str()).collect();
        Repositories::compare(project, self.look, indexes, &touched, copier)
    }

    /// A power cut must not take the only copy of the user's work with it, and the agent's can be made again.
    fn durability(&self, project: &Project, record: &Record) -> Durability {
        let is_new_work = |(path, file): &(String, Option<Tracked>)| {
            let content = |file: &Tracked| Some(file.version.as_ref()?.content.clone());
            let is_users = file.as_ref().is_some_and(Tracked::is_users);
            is_users && file.as_ref().and_then(content) != project.state.files().get(path).and_then(content)
        };
        let by_calls: BTreeSet<_> = record.changes.iter().filter(|it| it.entry != 0).map(|it| &it.path).collect();
        let is_undo = self.actors.starting().is_some_and(|call| call.family.is_none());
        let has_users_work = record.files.iter().filter(|(path, _)| !by_calls.contains(path)).any(is_new_work);
        if is_undo || has_users_work { Durability::Flushed } else { Durability::Atomic }
    }

    fn save_outline(&self, project: &mut Project, repositories: &Repositories, mirrored: &Mirrored) {
        if self.is_narrow {
            return;
        }
        let outline = &mut project.state.outline;
        outline.looked = self.looked;
        outline.work_trees.clone_from(&repositories.work_trees);
        let existing = self.look.git_dirs.iter().filter(|(_, git)| !git.files.is_empty());
        outline.git_dirs = existing.map(|(git_dir, _)| git_dir.clone()).collect();
        outline.gaps.clone_from(&self.look.gaps);
        if let Some((folder, reason)) = mirrored.incomplete.iter().min_by_key(|(_, reason)| *reason == NOT_YET) {
            let git_dir = outline.git_dirs.iter().find(|git_dir| holds(git_dir, folder)).unwrap_or(folder);
            outline
                .gaps
                .push(format!("the history in {} is not kept whole, since {reason}", shown(&project.root, git_dir)));
        }
    }

    fn save_record(&self, project: &mut Project, record: &Record) -> Result<()> {
        let store = project.store;
        for (path, file) in &record.files {
            project.state.set(path, file.clone());
        }
        for (session, commit, authored) in &record.commits {
            store.run("INSERT OR IGNORE INTO commits VALUES (?, ?, ?)", params![session, commit, authored])?;
        }
        for (session, stash) in &record.stashes {
            store.run("INSERT OR IGNORE INTO stashes VALUES (?, ?)", params![session, stash])?;
        }
        let mut between = None;
        for change in record.changes.iter().filter(|_| project.state.outline.settings.limits.is_some()) {
            if change.entry != 0 {
                store.add_change(change)?;
                continue;
            }
            let entry = match between {
                Some(entry) => entry,
                None => *between.insert(add_between(project, self.looked)?),
            };
            store.add_change(&Change { entry, ..change.clone() })?;
        }
        for actor in self.actors.open().iter().filter(|actor| !self.actors.is_ending(actor)) {
            // An undo holds the project's lock for as long as it runs, so this one was killed.
            let is_dead = actor.entry.kind != Kind::Call || actor.entry.started < self.looked - LONGEST_CALL;
            if is_dead && actor.entry.progress == Progress::Running {
                give_up(project, actor.entry.id)?;
            } else if is_dead {
                store.set_progress(actor.entry.id, Progress::Ended)?;
            }
        }
        Ok(())
    }

    fn begin_call(&self, project: &Project, label: String) -> Result<i64> {
        let Some(call) = self.actors.starting() else { return Ok(0) };
        let entry =
            project.store.add_entry(project.id, &Entry { started: Stamp::now(), label, ..call.entry.clone() })?;
        project.store.run("UPDATE entries SET targets = ? WHERE id = ?", params![Json(&call.targets), entry])?;
        Ok(entry)
    }

    /// The next snapshot in this process looks only at what changes from here on.
    fn note_followed(&self, project: &mut Project) {
        if !self.is_narrow {
            project.state.cursors =
                self.look.trees.iter().map(|(root, status)| (root.clone(), status.cursor())).collect();
            project.state.git_files.clone_from(&self.look.git_dirs);
        }
    }
}

/// The space that the changes keep in use beside the database.
fn held_bytes(changes: &[Change]) -> u64 {
    let old = changes.iter().filter_map(Change::old_file);
    old.filter(|version| version.content.held().is_some()).map(|version| version.stamp.size).sum()
}

pub(crate) fn add_between(project: &Project, time: i64) -> Result<i64> {
    project.store.add_entry(project.id, &Entry::new(Kind::Between, Progress::Ended, &project.root, "", time))
}

/// What changed while the call seemed to run stays in its entry, but is not the agent's own work.
pub(crate) fn give_up(project: &mut Project, entry: i64) -> Result<()> {
    project.state.settle(entry, |_, file| file.maker = None);
    let is_linked = |file: &Tracked| {
        file.role == Role::Work
            && file.version.as_ref().is_some_and(|version| matches!(version.content, Content::Link(_)))
    };
    project.state.update(is_linked, |_, file| file.is_unsettled = true);
    project.store.set_progress(entry, Progress::Abandoned)
}
