//! Which files differ from the last snapshot, and what they are now.

use std::collections::BTreeSet;

use steering_project::kinds::Kind;
use steering_project::view::OnDisk;
use steering_project::{FileKind, Stamp};

use super::actors::Actors;
use super::index::Indexes;
use super::keep::{Keeper, NOT_YET, Wanted};
use super::look::{Look, Sight, innermost, stamp_at};
use super::targets::{Harm, Target};
use crate::paths::path_of;
use crate::spellings::Spellings;
use crate::sqlite;
use crate::store::{Role, State, Tracked};
use crate::version::{Content, Version, is_one_file, is_untouched, is_unwritten};

/// Up to this many, files that one scan of a large data set has met and another has not are still followed.
const MAX_FOLLOWED: usize = 30_000;
const WRITTEN_AFTER_LINK: &str = "it was written to when it was only expected to be removed";
/// An undo writes each file under this name first.
pub(crate) const TEMPORARY: &str = ".pi-steering-undo.tmp";

/// One path that is not as the state has it.
pub(super) struct Difference {
    pub path: String,
    /// A committed file is given as if the state had it.
    pub old: Option<Tracked>,
    pub new: Now,
}

pub(super) enum Now {
    /// The state is to have this.
    Tracked(Tracked),
    /// It is there, and has yet to be kept.
    Wanted(Stamp, Role),
    Committed(Version),
    Absent,
    /// It is there, but is no longer the timeline's business.
    Unfollowed,
}

impl Difference {
    pub fn old_version(&self) -> Option<&Version> {
        self.old.as_ref()?.version.as_ref()
    }

    pub fn new_version(&self) -> Option<&Version> {
        match &self.new {
            Now::Tracked(file) => file.version.as_ref(),
            Now::Committed(version) => Some(version),
            Now::Wanted(..) | Now::Absent | Now::Unfollowed => None,
        }
    }
}

pub(super) struct Comparison<'c> {
    pub spellings: Spellings,
    pub state: &'c State,
    pub look: &'c Look,
    pub indexes: &'c Indexes<'c>,
    pub actors: &'c Actors,
    /// There has been no scan, so only what calls name is known.
    pub is_narrow: bool,
    /// A database that no call names is left for a later snapshot.
    pub spares_databases: bool,
}

impl Comparison<'_> {
    pub fn differences(&self, mut paths: BTreeSet<String>) -> Vec<Difference> {
        let databases: Vec<_> = paths.iter().filter_map(|path| sqlite::owner_of(path)).map(str::to_owned).collect();
        let is_followed = |path: &String| self.state.files().contains_key(path) || sqlite::has_log(&path_of(path));
        paths.extend(databases.into_iter().filter(is_followed));
        paths.into_iter().filter_map(|path| self.compare(path)).collect()
    }

    fn compare(&self, path: String) -> Option<Difference> {
        let known = self.state.files().get(&path);
        if known.is_some_and(|known| known.role == Role::Objects) {
            return None;
        }
        let mut new = self.now(&path, known)?;
        if let Now::Wanted(stamp, role) = new {
            if let Some(same) = known.and_then(|known| self.still_holds(&path, known, &stamp, role)) {
                new = Now::Tracked(same);
            } else if path.ends_with(TEMPORARY)
                || (stamp.kind == FileKind::File && sqlite::is_side_file(&path, &path_of(&path)))
            {
                new = Now::Unfollowed;
            }
        }
        if matches!(&new, Now::Tracked(file) if known == Some(file)) {
            return None;
        }
        let committed = || Some(Tracked::new(Some(self.indexes.committed_before(&path)?), Role::Committed));
        let mut old = known.cloned().or_else(committed);
        if let Some(version) = old.as_mut().and_then(|old| old.version.as_mut())
            && let (Content::Link(_), Now::Wanted(stamp, _)) = (&version.content, &new)
            && is_one_file(&version.stamp, stamp)
            && !is_unwritten(&version.stamp, stamp)
        {
            version.content = Content::NotKept(WRITTEN_AFTER_LINK.to_owned());
        }
        let is_nothing = old.is_none() && matches!(new, Now::Absent | Now::Unfollowed);
        (!is_nothing).then_some(Difference { path, old, new })
    }

    /// `None` if that cannot be told.
    fn now(&self, path: &str, known: Option<&Tracked>) -> Option<Now> {
        let with = |stamp, content, role| {
            let file = Tracked::new(Some(Version::new(stamp, content)), role);
            Now::Tracked(file)
        };
        let target = self.actors.target(path);
        Some(match self.look.sight(path) {
            Sight::Committed(_) | Sight::Listed { role: Role::Committed, .. } if sqlite::has_log(&path_of(path)) => {
                Now::Wanted(stamp_at(path).ok()??, Role::Work)
            }
            Sight::Listed { stamp, role, content: None } => Now::Wanted(stamp, role),
            Sight::Listed { stamp, role, content: Some(content) } => with(stamp, content, role),
            Sight::Deleted => self.deleted(known),
            // A call that names a file may end with no scan, so the state must know it by itself.
            Sight::Committed(blob) if target.is_some() => with(stamp_at(path).ok()??, blob, Role::Committed),
            Sight::Committed(blob) => Now::Committed(Version::new(stamp_at(path).ok()??, blob)),
            Sight::Unlisted => match stamp_at(path).ok()?.filter(|_| self.spellings.other_than(path).is_none()) {
                None if self.is_narrow && known.is_some() => self.deleted(known),
                None => Now::Absent,
                Some(stamp) => self.unlisted(path, stamp, known, target),
            },
        })
    }

    fn deleted(&self, known: Option<&Tracked>) -> Now {
        let still_deleted = known.filter(|known| known.version.is_none()).cloned();
        Now::Tracked(still_deleted.unwrap_or_else(|| Tracked::new(None, Role::Work)))
    }

    /// A file that is there, although no scan has listed it.
    fn unlisted(&self, path: &str, stamp: Stamp, known: Option<&Tracked>, target: Option<Target>) -> Now {
        let old = known.and_then(|known| known.version.as_ref());
        let is_untouched = old.is_some_and(|old| is_untouched(&old.stamp, &stamp));
        if let Some(target) = target {
            return match known {
                Some(known) if is_untouched && known.role == Role::Committed && self.is_narrow => {
                    Now::Tracked(known.clone())
                }
                _ => Now::Wanted(stamp, if target.is_scratch { Role::Scratch } else { Role::Work }),
            };
        }
        let is_followed = if self.look.covers(path) {
            let is_copied = old.is_some_and(|old| matches!(old.content, Content::Copy(_) | Content::Clone(_)));
            let was_there = known.is_some() || self.indexes.committed_before(path).is_some();
            let has_changed = !is_untouched && stamp.changed >= self.state.outline.looked - Stamp::TICK;
            let is_wanted = was_there && (has_changed || (is_copied && self.state.files().len() < MAX_FOLLOWED));
            is_wanted && self.look.is_partial_at(path)
        } else {
            // Outside the project, all that matters between calls is what the agent has made.
            is_untouched && known.is_some_and(|known| known.maker.is_some() && known.role == Role::Work)
        };
        if is_followed { Now::Wanted(stamp, Role::Work) } else { Now::Unfollowed }
    }

    /// What the state is to have, if the file need not be read again.
    fn still_holds(&self, path: &str, known: &Tracked, stamp: &Stamp, role: Role) -> Option<Tracked> {
        let old = known.version.as_ref()?;
        if old.tables.is_some() && self.spares_databases && self.actors.target(path).is_none() {
            let is_same = is_untouched(&old.stamp, stamp) && known.log == sqlite::log_mark(&path_of(path));
            return Some(Tracked { is_unsettled: known.is_unsettled || !is_same, ..known.clone() });
        }
        match old.content {
            Content::Link(_) if is_unwritten(&old.stamp, stamp) => {
                if self.actors.is_about_to_remove(path) {
                    return Some(known.clone());
                }
                let let_go = Version { content: Content::NotKept(NOT_YET.to_owned()), ..old.clone() };
                Some(Tracked { version: Some(let_go), is_unsettled: true, ..known.clone() })
            }
            Content::Link(_) | Content::NotKept(_) | Content::Blob { .. } => None,
            _ if known.is_unsettled || !is_untouched(&old.stamp, stamp) => None,
            _ if old.tables.is_some() && known.log != sqlite::log_mark(&path_of(path)) => None,
            _ => Some(Tracked { role, ..known.clone() }),
        }
    }

    /// Keeps each file that is wanted, the most needed first.
    pub fn keep(&self, differences: &mut [Difference], keeper: &mut Keeper) {
        let mut wanted = Vec::new();
        for (at, difference) in differences.iter().enumerate() {
            if let Now::Wanted(stamp, role) = difference.new {
                wanted.push((at, self.wanted(difference, stamp, role)));
            }
        }
        wanted.sort_by_cached_key(|(_, wanted)| wanted.rank());
        let kept: Vec<_> = wanted.iter().map(|(at, wanted)| (*at, keeper.keep(wanted))).collect();
        for (at, file) in kept {
            differences[at].new = file.map_or(Now::Absent, Now::Tracked);
        }
    }

    fn wanted<'d>(&self, difference: &'d Difference, stamp: Stamp, role: Role) -> Wanted<'d> {
        let path = &difference.path;
        let starting = self.actors.starting();
        let harm = starting.and_then(|call| call.targets.files.get(path)).map(|target| target.harm);
        let is_own = difference.old.as_ref().is_some_and(|old| {
            let is_same = old.stamp().is_some_and(|old| is_unwritten(old, &stamp));
            is_same && old.maker.is_some() && !old.is_unsure && starting.is_some_and(|call| call.family == old.maker)
        });
        let change = innermost(&self.look.trees, path).and_then(|(_, status, inside)| status.changes.get(&inside));
        let is_data_set = change.is_some_and(|change| {
            matches!(change.disk, OnDisk::Untracked | OnDisk::Ignored) && change.kind == Kind::Unlisted
        });
        Wanted {
            path,
            stamp,
            role,
            harm,
            is_precious: !is_data_set
                || (stamp.size <= 1 << 20 && change.is_some_and(|it| it.disk == OnDisk::Untracked)),
            may_link: harm == Some(Harm::Removed) && role == Role::Work && !is_own,
            prefers_link: starting.is_some_and(|call| call.targets.is_understood),
        }
    }
}
