//! Which work tree a command is about, and what the disk says of it before the call.

use crate::disk::{Flow, Stop};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use steering_effects::git::{Folder, Place};
use steering_project::RealPath;
use steering_project::git::{Error, Location, Overrides, Ref, Repository, Result};

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Git(error.to_string())
    }
}

/// A work tree, which need not exist yet or be known.
#[derive(Clone)]
pub(crate) struct Site {
    pub id: SiteId,
    /// Names the refs and settings that work trees share. Empty where it cannot be told.
    pub repository: PathBuf,
    /// The repository, if it exists already and may be read.
    pub found: Option<Rc<Found>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SiteId {
    /// By its git directory.
    Found(RealPath),
    /// An earlier command of the call makes it, in this folder.
    Made(PathBuf),
    /// No repository is to be seen from this folder.
    Unseen { folder: PathBuf, subshells: u8 },
    /// The folder is not known. It is told from others by the way there.
    Unknown { way: String, subshells: u8 },
}

/// A repository on the disk. Each part is read at first need, since the branch alone needs none.
pub(crate) struct Found {
    pub location: Location,
    opened: OnceCell<Result<Rc<Repository>>>,
    refs: OnceCell<Result<Vec<Ref>>>,
}

/// Where git starts to look, and what tells it to look elsewhere.
type Search = (PathBuf, Overrides);

/// One call's repositories. Each is looked for once.
pub(crate) struct Sites {
    /// The host runs commands on this machine. A test's host does not: the disk then only tells one tree from another.
    pub is_local: bool,
    searches: RefCell<FxHashMap<Search, Result<Option<Location>>>>,
    found: RefCell<FxHashMap<Location, Rc<Found>>>,
}

impl SiteId {
    /// Whether what was done here holds in `later`. Where there is no repository to tell by, folders on one line of
    /// descent are taken for one tree, and a subshell for a visit to another.
    pub fn covers(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Unseen { folder, subshells }, Self::Unseen { folder: other, subshells: own }) => {
                subshells <= own && (folder.starts_with(other) || other.starts_with(folder))
            }
            (Self::Unknown { way, subshells }, Self::Unknown { way: other, subshells: own }) => {
                subshells <= own && way == other
            }
            _ => self == later,
        }
    }
}

impl PartialEq for Site {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && self.repository == other.repository
    }
}

impl Site {
    pub fn unidentified(place: &Place) -> Self {
        let subshells = place.subshells;
        let id = match &place.folder {
            Folder::Unknown { way } => SiteId::Unknown { way: way.clone(), subshells },
            Folder::Known(folder) => {
                SiteId::Unseen { folder: place.git_dir.as_ref().unwrap_or(folder).into(), subshells }
            }
        };
        Self { id, repository: PathBuf::new(), found: None }
    }

    /// The repository as it is before the call, if it can be read.
    pub fn stored(&self) -> Option<&Repository> {
        Some(self.found.as_ref()?.open().ok()?)
    }

    /// Its branches, tags and remote-tracking branches before the call.
    pub fn stored_refs(&self) -> Flow<&[Ref]> {
        let (Some(found), Some(repository)) = (&self.found, self.stored()) else { return Ok(&[]) };
        let read = || {
            let kinds = ["refs/heads/", "refs/remotes/", "refs/tags/"].map(|prefix| repository.refs(prefix));
            Ok(kinds.into_iter().collect::<Result<Vec<_>>>()?.concat())
        };
        Ok(found.refs.get_or_init(read).as_deref().map_err(Clone::clone)?)
    }
}

impl Found {
    pub fn open(&self) -> Result<&Rc<Repository>> {
        self.opened.get_or_init(|| self.location.open().map(Rc::new)).as_ref().map_err(Clone::clone)
    }
}

impl Sites {
    pub fn new(is_local: bool) -> Self {
        Self { is_local, searches: RefCell::default(), found: RefCell::default() }
    }

    /// The work tree that git finds from `folder`, or that `place` points it to.
    pub fn find(&self, folder: &Path, place: &Place) -> Result<Option<Site>> {
        let overrides = Overrides {
            git_dir: place.git_dir.as_ref().map(PathBuf::from),
            work_tree: place.work_tree.as_ref().map(PathBuf::from),
            ..Overrides::from_process()
        };
        let mut searches = self.searches.borrow_mut();
        let search = searches.entry((folder.to_owned(), overrides));
        let location = search.or_insert_with_key(|(folder, overrides)| Location::find(folder, overrides)).clone()?;
        Ok(location.map(|location| self.at(&location)))
    }

    pub fn at(&self, location: &Location) -> Site {
        let mut all = self.found.borrow_mut();
        let found = all.entry(location.clone()).or_insert_with(|| {
            Rc::new(Found { location: location.clone(), opened: OnceCell::new(), refs: OnceCell::new() })
        });
        Site {
            id: SiteId::Found(location.git_dir.clone()),
            repository: location.common_dir.to_path_buf(),
            found: Some(found.clone()).filter(|_| self.is_local),
        }
    }
}
