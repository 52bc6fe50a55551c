//! What each file is to become when changes are taken back. Whatever has changed in it since stays.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use steering_project::{FileKind, Stamp};

use super::step::{Action, Step, Subject};
use crate::merge::merged;
use crate::paths::{folders_above, is_behind_link, path_of, shown};
use crate::spellings::Spellings;
use crate::sqlite;
use crate::store::{Change, Contents, Project};
use crate::version::{Content, Version, is_one_file, is_untouched, is_unwritten};

pub(super) const COLLISION: &str = "it has changed since, and the changes collide. --force overwrites it";
pub(super) const CHANGED_DATABASE: &str = "it had changed since, and those changes are gone from it";

#[derive(Clone, Copy, Default)]
pub(crate) struct Terms {
    /// What the changes made is removed again.
    pub removes: bool,
    /// A file whose changes collide is overwritten.
    pub is_forced: bool,
    /// The changes do not say what came of a file, so it is overwritten whatever has happened since.
    pub is_blind: bool,
}

pub(crate) struct FilePlan {
    pub path: String,
    pub step: Step,
    pub current: Option<Version>,
    /// `None` if it is to go. For a file that is skipped, its version before the changes.
    pub target: Option<Version>,
    /// Where the target itself is now, if it was moved and has no copy.
    pub moved_to: Option<String>,
    /// The path that it had, if it has been renamed only in its letter case.
    pub old_spelling: Option<String>,
    /// It is written into, where other files are replaced by a rename.
    pub is_in_place: bool,
}

impl FilePlan {
    fn new(path: &str, step: Step, current: Option<Version>, target: Option<Version>) -> Self {
        Self { path: path.to_owned(), step, current, target, moved_to: None, old_spelling: None, is_in_place: false }
    }

    /// A committed version is not known to be a database, and comes back byte for byte unless an app may have a log.
    pub fn goes_through_sqlite(&self) -> bool {
        let is_database = |version: &Option<Version>| version.as_ref().is_some_and(|it| it.tables.is_some());
        is_database(&self.target) || (is_database(&self.current) && sqlite::has_side_files(&path_of(&self.path)))
    }
}

pub(crate) struct Planner<'p> {
    pub project: &'p Project<'p>,
    pub contents: &'p Contents<'p>,
    /// Names are shown from here.
    pub root: &'p str,
    pub terms: Terms,
    /// By path, what earlier undos of the same changes wrote.
    pub restored: &'p BTreeMap<String, Version>,
}

/// A file before and after some changes.
pub(crate) type Pair = (Option<Version>, Option<Version>);

/// The changes by their paths, each in the order in which they were made.
pub(crate) fn by_path<'c>(changes: impl IntoIterator<Item = &'c Change>) -> BTreeMap<&'c str, Vec<&'c Change>> {
    let mut groups = BTreeMap::<&str, Vec<&Change>>::new();
    for change in changes {
        groups.entry(&change.path).or_default().push(change);
    }
    groups
}

/// One pair for each run of a file's changes that nobody else's came between.
pub(crate) fn runs_of(changes: &[&Change], contents: &Contents) -> Vec<Pair> {
    let follows = |new: Option<&Version>, old: Option<&Version>| {
        new.zip(old).is_some_and(|(new, old)| new.tables.is_none() && is_untouched(&new.stamp, &old.stamp))
            || contents.is_same(new, old)
    };
    let mut pairs: Vec<Pair> = Vec::new();
    for change in changes {
        match pairs.last_mut() {
            Some((_, last)) if follows(last.as_ref(), change.old_file()) => *last = change.new_file().cloned(),
            _ => pairs.push((change.old_file().cloned(), change.new_file().cloned())),
        }
    }
    pairs
}

/// What taking back one change comes to.
enum Reversed {
    Clean(Option<Version>),
    Merged(Version),
    /// The database is put back all the same.
    ChangedDatabase(Version),
    Collision,
}

impl Planner<'_> {
    /// `changes` are in the order in which they were made. The plans are in the order of their paths.
    pub fn plans(&self, changes: &[&Change]) -> Vec<FilePlan> {
        let mut plans = Vec::new();
        let spellings = &Spellings::of(self.project);
        let mut namesakes = namesakes(changes, spellings);
        for (path, changes) in by_path(changes.iter().copied()) {
            let old_spelling = namesakes.remove(path);
            let pairs = runs_of(&changes, self.contents);
            let is_made = pairs.first().is_some_and(|(old, _)| old.is_none());
            if is_made && !self.terms.removes && old_spelling.is_none() {
                continue;
            }
            if let Some(mut plan) = self.plan(path, &pairs, self.current(path, spellings)) {
                plan.old_spelling = old_spelling;
                plan.step.unsure = self.terms.removes && changes.iter().any(|change| change.is_unsure);
                plans.push(plan);
            }
        }
        move_back_unkept(&mut plans);
        skip_obstructed(&mut plans, self.root, spellings);
        plans
    }

    fn current(&self, path: &str, spellings: &Spellings) -> Option<Version> {
        let is_another = || is_behind_link(path) || spellings.other_than(path).is_some();
        let stamp = Stamp::of_entry(&path_of(path)).filter(|_| !is_another())?;
        let known = self.project.state.files().get(path).and_then(|file| file.version.as_ref());
        // A database's app may have written to it since the snapshot a moment ago.
        let is_current = |known: &Version| {
            is_untouched(&known.stamp, &stamp) || (known.tables.is_some() && is_one_file(&known.stamp, &stamp))
        };
        let is_readable = |known: &&Version| known.content.why_not_kept().is_none() && is_current(known);
        let on_disk = || {
            Version::new(
                stamp,
                if stamp.kind == FileKind::Folder { Content::None } else { Content::OnDisk(path.to_owned()) },
            )
        };
        let mut current = known.filter(is_readable).cloned().unwrap_or_else(on_disk);
        current.stamp.other_names = stamp.other_names;
        Some(current)
    }

    fn plan(&self, path: &str, pairs: &[Pair], current: Option<Version>) -> Option<FilePlan> {
        let original = pairs.first()?.0.clone();
        let others_left = || pairs.iter().find_map(|(old, _)| old.as_ref());
        let is_folder = original.as_ref().or(current.as_ref()).or_else(others_left)?.is_folder();
        let subject = if is_folder { Subject::Folder } else { Subject::File };
        let mut step = Step::new(subject, shown(self.root, path), Action::Overwrite);
        let mut target = current.clone();
        let is_restored = self.restored.get(path).is_some_and(|it| self.contents.is_same(Some(it), current.as_ref()));
        for (old, new) in pairs.iter().rev().filter(|_| !is_restored) {
            match self.reverse(old.as_ref(), new.as_ref(), target.as_ref()) {
                Reversed::Clean(version) => target = version,
                Reversed::Merged(version) => (step.action, target) = (Action::Merge, Some(version)),
                Reversed::ChangedDatabase(version) => {
                    (step.reason, target) = (Some(CHANGED_DATABASE.into()), Some(version))
                }
                Reversed::Collision if self.terms.is_forced => {
                    (step.action, target) = (Action::Overwrite, original.clone());
                    break;
                }
                // A later change removed or moved what somebody else had made of it.
                Reversed::Collision if current.is_none() => {
                    step.reason = Some("somebody else had changed it, so it comes back as they left it".to_owned());
                    break;
                }
                Reversed::Collision => {
                    let unsaved = original.as_ref().and_then(|it| it.content.why_not_kept()).map(not_saved);
                    step.skip(unsaved.unwrap_or_else(|| match original {
                        Some(_) => COLLISION.to_owned(),
                        None => "somebody else has changed it since. --force removes it".to_owned(),
                    }));
                    return Some(FilePlan::new(path, step, current, original));
                }
            }
        }
        let was_left = pairs.last().is_some_and(|(_, new)| new.is_some());
        match (&current, &target) {
            (None, None) if was_left && original.is_some() && !is_folder => {
                step = Step::kept(subject, step.name, "somebody else has removed or moved it since");
            }
            _ if self.contents.is_same(current.as_ref(), target.as_ref()) => {
                (step.action, step.reason) = (Action::None, None)
            }
            (_, None) => step.action = Action::Remove,
            (current, Some(target)) => {
                let has_bytes = current.as_ref().is_some_and(|current| self.contents.has_same_bytes(current, target));
                match target.content.why_not_kept().filter(|_| !has_bytes) {
                    Some(reason) => step.skip(not_saved(reason)),
                    None if current.is_none() => step.action = Action::Restore,
                    None => {}
                }
            }
        }
        let mut plan = FilePlan::new(path, step, current, target);
        if plan.step.does_something() {
            self.choose_place(&mut plan, original.as_ref());
        }
        Some(plan)
    }

    /// Takes the change from `old` to `new` out of what is there `now`.
    fn reverse(&self, old: Option<&Version>, new: Option<&Version>, now: Option<&Version>) -> Reversed {
        let is_same = |one, other| self.contents.is_same(one, other);
        let Some(now) = now else {
            // A rewind leaves a file out that somebody else has removed.
            return Reversed::Clean(old.filter(|_| new.is_none() || !self.terms.removes).cloned());
        };
        if now.is_folder() && old.is_some_and(Version::is_folder) && !is_same(new, Some(now)) {
            return Reversed::Clean(Some(now.clone()));
        }
        if self.terms.is_blind || is_same(new, Some(now)) {
            return Reversed::Clean(old.cloned());
        }
        let Some(old) = old else {
            return if now.is_folder() { Reversed::Clean(Some(now.clone())) } else { Reversed::Collision };
        };
        let mode =
            if new.is_some_and(|new| new.stamp.mode != now.stamp.mode) { now.stamp.mode } else { old.stamp.mode };
        let with_mode = |version: &Version| Version { stamp: Stamp { mode, ..version.stamp }, ..version.clone() };
        if self.contents.has_same_bytes(old, now) || new.is_some_and(|new| self.contents.has_same_bytes(old, new)) {
            return Reversed::Clean(Some(with_mode(now)));
        }
        if new.is_some_and(|new| self.contents.has_same_bytes(new, now) || self.is_same_database(new, now)) {
            return Reversed::Clean(Some(with_mode(old)));
        }
        if old.tables.is_some() && now.stamp.kind == FileKind::File && old.content.why_not_kept().is_none() {
            // A rewind keeps what others have done since, and rows cannot be merged.
            return if self.terms.removes { Reversed::Collision } else { Reversed::ChangedDatabase(with_mode(old)) };
        }
        let texts = new.filter(|new| [old, new, now].iter().all(|it| it.stamp.kind == FileKind::File));
        let bytes = texts
            .and_then(|new| merged(&self.contents.read(new)?, &self.contents.read(now)?, &self.contents.read(old)?));
        match bytes {
            Some(bytes) => {
                let stamp = Stamp { mode, size: bytes.len() as u64, born: 0, ..now.stamp };
                Reversed::Merged(Version::new(stamp, Content::Merged(bytes.into())))
            }
            None => Reversed::Collision,
        }
    }

    /// The header counts changes, and differs between a copy of the file and a copy through SQLite.
    fn is_same_database(&self, one: &Version, other: &Version) -> bool {
        const HEADER: usize = 100;
        let pages = |version: &Version| Some(self.contents.read(version)?.get(HEADER..)?.to_vec());
        one.tables.is_some()
            && other.tables.is_some()
            && (pages(one).is_some_and(|pages_of_one| Some(pages_of_one) == pages(other))
                || (one.content.held().is_some() && is_unwritten(&one.stamp, &other.stamp)))
    }
}

/// What has taken the place of a removed file or its folder by a rename of the letter case, each with that old path.
/// It has to make way, even in an undo.
fn namesakes(changes: &[&Change], spellings: &Spellings) -> BTreeMap<String, String> {
    let removed = changes.iter().filter(|change| change.old_file().is_some() && change.new_file().is_none());
    let still_opened = removed.filter(|change| fs::symlink_metadata(path_of(&change.path)).is_ok());
    let paths = still_opened.flat_map(|change| folders_above(&change.path).chain([change.path.as_str()]));
    let with_namesake = |path: &str| Some((spellings.other_than(path)?, path.to_owned()));
    BTreeSet::from_iter(paths).into_iter().filter_map(with_namesake).collect()
}

fn not_saved(reason: &str) -> String {
    format!("it was not saved: {reason}")
}

/// A file with no copy may only have been moved, and then its new name must not simply be removed.
fn move_back_unkept(plans: &mut [FilePlan]) {
    let is_leaving = |plan: &FilePlan| plan.step.action == Action::Remove;
    let leaving = plans.iter().enumerate().filter(|(_, plan)| is_leaving(plan));
    let mut leaving: BTreeMap<_, _> =
        leaving.filter_map(|(at, plan)| Some((plan.current.as_ref()?.identity(), at))).collect();
    for at in 0..plans.len() {
        let FilePlan { target: Some(target), current, step, .. } = &plans[at] else { continue };
        if step.action != Action::Skip || target.content.why_not_kept().is_none() {
            continue;
        }
        let Some(twin) = leaving.remove(&target.identity()) else { continue };
        let is_same = plans[twin].current.as_ref().is_some_and(|moved| is_unwritten(&target.stamp, &moved.stamp));
        if is_same && current.is_none() {
            plans[at].moved_to = Some(plans[twin].path.clone());
            (plans[at].step.action, plans[at].step.reason) = (Action::Restore, None);
        } else {
            let reason = format!("it is all that is left of {}", plans[at].step.name);
            plans[twin].step.skip(reason);
        }
    }
}

/// Nothing is written through a link, or in the place of a special file or of a folder that holds something.
fn skip_obstructed(plans: &mut [FilePlan], root: &str, spellings: &Spellings) {
    let kinds_after: BTreeMap<String, Option<FileKind>> = plans
        .iter()
        .filter(|plan| plan.step.does_something())
        .map(|plan| (plan.path.clone(), plan.target.as_ref().map(|target| target.stamp.kind)))
        .collect();
    let mut checked = BTreeMap::new();
    for plan in plans.iter_mut().filter(|plan| plan.step.does_something() && plan.target.is_some()) {
        let mut is_blocked = |folder: &&str| match kinds_after.get(*folder) {
            Some(kind) => kind.is_some_and(|kind| kind != FileKind::Folder),
            None => *checked
                .entry((*folder).to_owned())
                .or_insert_with(|| fs::symlink_metadata(path_of(folder)).is_ok_and(|found| !found.is_dir())),
        };
        if let Some(folder) = folders_above(&plan.path).find(&mut is_blocked) {
            plan.step.skip(format!("{} is no longer a folder", shown(root, folder)));
        } else if plan.current.is_none()
            && fs::symlink_metadata(path_of(&plan.path)).is_ok()
            && !is_behind_link(&plan.path)
        {
            match spellings.other_than(&plan.path) {
                Some(other) if kinds_after.get(&other) == Some(&None) => {}
                Some(other) => plan.step.skip(format!("{} has its name now", shown(root, &other))),
                None => plan.step.skip("a special file has its name now"),
            }
        }
    }
}
