//! Which work tree a git command is about, and what the disk says of it.

use super::place::{Folder, Place};
use super::state::Head;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use steering_project::git::{Location, Overrides, Repository};

pub(super) struct OnDisk {
    pub location: Location,
    opened: OnceCell<Option<Repository>>,
    /// When the call began.
    pub head: OnceCell<Head>,
}

impl OnDisk {
    pub fn open(&self) -> Option<&Repository> {
        self.opened.get_or_init(|| self.location.open().ok()).as_ref()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum TreeId {
    /// By its git directory.
    Found(PathBuf),
    /// An earlier command of the call makes it, in this folder.
    Made(PathBuf),
    /// No repository is to be seen from this folder. `depth` counts the `( … )` around the command.
    Unseen { folder: PathBuf, depth: u8 },
    /// The folder is not known. It is told from others by how the command spells it.
    Unknown { spelling: String, depth: u8 },
}

impl TreeId {
    /// Whether what was done in this tree holds in `later`. Where there is no repository to tell by, folders on one line
    /// of descent are taken for one tree, and a subshell for a visit to another.
    pub fn covers(&self, later: &Self) -> bool {
        match (self, later) {
            (Self::Unseen { folder, depth }, Self::Unseen { folder: other, depth: own }) => {
                depth <= own && (folder.starts_with(other) || other.starts_with(folder))
            }
            (Self::Unknown { spelling, depth }, Self::Unknown { spelling: other, depth: own }) => {
                depth <= own && spelling == other
            }
            _ => self == later,
        }
    }
}

#[derive(Clone)]
pub(super) struct Tree {
    pub id: TreeId,
    /// Names the branches and settings that work trees share. Empty where it cannot be told.
    pub repository: PathBuf,
    /// The repository, if it exists already and may be read.
    pub disk: Option<Rc<OnDisk>>,
}

impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.repository) == (&other.id, &other.repository)
    }
}

impl Tree {
    pub fn facts(&self) -> Option<&Repository> {
        self.disk.as_ref()?.open()
    }
}

/// A folder, and the git directory that is given there.
type Search = (PathBuf, Option<String>);

/// One call's view of the repositories. Each is looked for once.
pub(super) struct Repositories {
    /// The host runs commands on this machine. A test's host does not: the disk then only tells one tree from another.
    pub is_local: bool,
    found: RefCell<FxHashMap<Search, Option<Rc<OnDisk>>>>,
}

impl Repositories {
    pub fn new(is_local: bool) -> Self {
        Self { is_local, found: RefCell::default() }
    }

    /// The tree on disk that git finds from `folder`, or is pointed to.
    pub fn find(&self, folder: &Path, git_dir: Option<&str>) -> Option<Tree> {
        let mut found = self.found.borrow_mut();
        let disk = found.entry((folder.to_owned(), git_dir.map(str::to_owned))).or_insert_with(|| {
            let overrides =
                Overrides { git_dir: git_dir.map(PathBuf::from), work_tree: None, ..Overrides::from_process() };
            let location = Location::find(folder, &overrides).ok()??;
            Some(Rc::new(OnDisk { location, opened: OnceCell::new(), head: OnceCell::new() }))
        });
        let disk = disk.as_ref()?;
        Some(Tree {
            id: TreeId::Found(disk.location.git_dir.to_path_buf()),
            repository: disk.location.common_dir.to_path_buf(),
            disk: self.is_local.then(|| disk.clone()),
        })
    }

    pub fn unidentified(place: &Place) -> Tree {
        let depth = place.depth;
        let id = match &place.folder {
            Folder::Unknown(spelling) => TreeId::Unknown { spelling: spelling.clone(), depth },
            Folder::Known(folder) => TreeId::Unseen { folder: place.git_dir.as_ref().unwrap_or(folder).into(), depth },
        };
        Tree { id, repository: PathBuf::new(), disk: None }
    }
}
