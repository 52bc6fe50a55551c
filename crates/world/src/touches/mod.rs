//! An effect to the paths that it really touches: through globs, lists, links, trees, copies, patches and archives.

mod copies;
mod globs;
mod listings;
mod members;
mod trees;

pub use listings::{Demand, Emit};
pub(crate) use listings::{Expander, GitListings, is_listed_by_git};

use crate::disk::{Disk, EntryKind, Flow, Stop, below, join};
use std::cell::OnceCell;
use steering_effects::{EffectKind, Files, Filter, PathStyle, Paths, Reach, resolve_path};

/// The paths that someone is looking for, so that all others can be skipped.
pub trait Interest {
    /// `is_directory` may have to ask the disk.
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool;

    fn may_want_inside(&self, folder: &str) -> bool;

    /// Where to try a relative path whose command runs in an unknown directory. Only its name can match there.
    fn folder_for_unknown(&self) -> Option<&str> {
        None
    }
}

pub struct Everything;

impl Interest for Everything {
    fn wants(&self, _: &str, _: &dyn Fn() -> bool) -> bool {
        true
    }

    fn may_want_inside(&self, _: &str) -> bool {
        true
    }
}

/// A path that an effect reaches. Nothing need be there.
#[derive(Clone, Copy)]
pub struct Touch<'t> {
    pub kind: EffectKind,
    /// The spelling that was wanted: as the command has it, or else `real`.
    pub path: &'t str,
    /// With the links resolved that the effect follows.
    pub real: &'t str,
}

/// Finds the touches of one kind of effect that one interest wants.
#[derive(Clone, Copy)]
pub(crate) struct PathSearch<'t> {
    pub disk: &'t Disk,
    pub git: &'t dyn GitListings,
    pub interest: &'t dyn Interest,
    pub kind: EffectKind,
    /// Ends the search by giving [`Stop::Enough`].
    pub visit: &'t dyn Fn(Touch) -> Flow,
}

/// A path from a directory, with `..` left in, since a link before it changes where it leads.
pub fn located(cwd: Option<&str>, path: &str) -> Option<String> {
    // Windows takes `..` off the text before it looks at the disk.
    if PathStyle::HOST == PathStyle::Windows {
        return resolve_path(cwd, path)
            .map(|resolved| if path.ends_with('/') { join(&resolved, "") } else { resolved });
    }
    if path.starts_with('/') {
        return Some(path.to_owned());
    }
    Some(join(cwd?, path))
}

pub fn normalised(path: &str) -> String {
    resolve_path(Some("/"), path).unwrap_or_default()
}

/// One place on the disk under both of its names.
pub(crate) struct Spot {
    pub written: String,
    pub real: String,
}

impl Spot {
    fn child(&self, name: &str) -> Self {
        Self { written: join(&self.written, name), real: join(&self.real, name) }
    }

    fn spellings(&self) -> impl Iterator<Item = &str> {
        [self.written.as_str()].into_iter().chain((self.real != self.written).then_some(self.real.as_str()))
    }
}

impl PathSearch<'_> {
    fn expander(&self) -> Expander<'_> {
        Expander { disk: self.disk, git: self.git }
    }

    fn spot(&self, path: &str) -> Spot {
        if self.kind.removes() {
            Spot { written: normalised(path), real: self.disk.real_entry(path) }
        } else {
            self.followed(path)
        }
    }

    /// The same, with a link at the end of the path followed too.
    fn followed(&self, path: &str) -> Spot {
        Spot { written: normalised(path), real: self.disk.real_path(path) }
    }

    fn may_enter(&self, folder: &Spot) -> bool {
        folder.spellings().any(|folder| self.interest.may_want_inside(folder))
    }

    fn offer(&self, spot: &Spot, is_directory: &dyn Fn() -> bool) -> Flow {
        match spot.spellings().find(|path| self.interest.wants(path, is_directory)) {
            Some(_) if self.kind == EffectKind::Create && self.disk.kind(&spot.real).is_some() => Ok(()),
            Some(path) => (self.visit)(Touch { kind: self.kind, path, real: &spot.real }),
            None => Ok(()),
        }
    }

    /// `may_be_directory` is assumed of a path that does not exist yet.
    fn offer_unseen(&self, spot: &Spot, may_be_directory: bool) -> Flow {
        let seen = OnceCell::new();
        let is_directory = || self.disk.kind(&spot.real).map_or(may_be_directory, |kind| kind == EntryKind::Directory);
        self.offer(spot, &|| *seen.get_or_init(is_directory))
    }

    /// Touches one absolute path.
    pub fn path(&self, path: &str) -> Flow {
        self.disk.spend(1)?;
        self.offer_unseen(&self.spot(path), false)
    }

    /// Touches a path that has the links above it resolved, and follows none at its end.
    pub(crate) fn entry(&self, path: &str) -> Flow {
        self.disk.spend(1)?;
        self.offer_unseen(&Spot { written: path.to_owned(), real: path.to_owned() }, false)
    }

    /// Touches an absolute path, and what the filter lets through below it. Globs with a slash start at `cwd`.
    pub fn tree(&self, path: &str, filter: &Filter, cwd: Option<&str>) -> Flow {
        self.disk.spend(1)?;
        let root = self.spot(path);
        self.tree_at(&root, filter, cwd)?;
        // Nothing can make the removal of a whole drive worse.
        let is_drive = || PathStyle::HOST.root_and_rest(&root.real).is_some_and(|(_, rest)| matches!(rest, "" | "/"));
        if filter.enters_junctions && self.disk.platform().style == PathStyle::Windows && !is_drive() {
            for folder in trees::behind_junctions(self.disk, &root.real)? {
                self.tree_at(&Spot { written: folder.clone(), real: folder }, filter, cwd)?;
            }
        }
        Ok(())
    }

    fn tree_at(&self, root: &Spot, filter: &Filter, cwd: Option<&str>) -> Flow {
        let is_folder = self.disk.kind(&root.real) == Some(EntryKind::Directory);
        // A program that picks its files may find none to read in a folder. One that is to change a folder counts.
        if !is_folder || !filter.picks_files() || self.kind.writes() {
            self.offer_unseen(root, true)?;
        }
        if !is_folder || !self.may_enter(root) {
            return Ok(());
        }
        let may_pass_over = self.kind.reads() && (filter.max_depth.is_some() || !filter.exclude.is_empty());
        trees::descend(self.disk, &root.real, filter, cwd, &mut |relative, kind| {
            let spot = root.child(relative);
            let is_directory = kind == EntryKind::Directory;
            if !is_directory || !(filter.picks_files() || may_pass_over) {
                self.offer(&spot, &|| is_directory)?;
            }
            Ok(is_directory && self.may_enter(&spot))
        })
    }

    fn reach(&self, path: &str, reach: &Reach, cwd: Option<&str>) -> Flow {
        match reach {
            Reach::Itself => self.path(path),
            Reach::Tree(filter) => self.tree(path, filter, cwd),
            Reach::Landing(copy) => self.landing(path, copy),
            Reach::Extraneous(copy) => self.extraneous(path, copy),
            Reach::Members(members) => self.members(path, members),
        }
    }

    /// Whether `reach` from this path touches anything that is wanted.
    fn would_touch(&self, path: &str, reach: &Reach, cwd: Option<&str>) -> bool {
        PathSearch { visit: &|_| Err(Stop::Enough), ..*self }.reach(path, reach, cwd).is_err()
    }

    pub(crate) fn files(&self, Files { paths, reach }: &Files) -> Flow {
        let cwd = paths.cwd();
        let demand = Demand {
            enters: &|folder| located(cwd, folder).is_none_or(|folder| self.may_enter(&self.followed(&folder))),
            wants: &|written| located(cwd, written).is_none_or(|path| self.would_touch(&path, reach, cwd)),
        };
        // `find` hands on a folder and then all that is in it, which a recursive command has been through already.
        let takes_all = matches!((paths, reach), (Paths::Listed(_), Reach::Tree(filter)) if filter.takes_all());
        let mut covered: Option<String> = None;
        self.expander().each_path(paths, demand, &mut |written| {
            let Some(path) = located(cwd, written) else {
                return located(self.interest.folder_for_unknown(), written).map_or(Ok(()), |path| self.path(&path));
            };
            if takes_all && self.disk.kind(&path) != Some(EntryKind::Link) && !path.contains("..") {
                if covered.as_deref().is_some_and(|folder| below(folder, &path).is_some()) {
                    return Ok(());
                }
                covered = Some(path.clone());
            }
            self.reach(&path, reach, cwd)
        })
    }
}
