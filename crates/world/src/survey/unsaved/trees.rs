//! Where the unsaved work is, in a project and the repositories inside it. Each is scanned only once an effect comes near.

use super::{Loss, counted_commits, reaches_index};
use crate::disk::{Disk, EntryKind, Flow, Stop, below, join, names};
use crate::git::{MAX_COUNTED_COMMITS, Model};
use crate::survey::places::{Place, Places};
use crate::touches::{Interest, Touch};
use gix::bstr::{BStr, ByteSlice};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use steering_project::git::Location;
use steering_project::kinds::Kind;
use steering_project::view::Status;
use steering_project::{RealPath, RepoPath};

/// Without one of these, a git directory has no history.
const HISTORY: [&str; 6] = ["", "HEAD", "objects", "objects/pack", "refs", "refs/heads"];
/// Without one of these, it has no stashes, or only the newest.
const STASHES: [&str; 4] = ["refs/stash", "logs", "logs/refs", "logs/refs/stash"];

/// What goes with a path in a git directory.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stored {
    Everything,
    Stashes,
    Submodules,
    Hooks,
}

struct Tree {
    root: String,
    /// `None` where there is no repository, or one that cannot be read.
    model: Option<Model>,
    status: Option<Arc<Status>>,
}

pub(super) struct Trees<'t> {
    disk: &'t Disk,
    places: &'t Places,
    roots: &'t [String],
    known: RefCell<FxHashMap<String, Rc<Tree>>>,
    /// An [`Interest`] cannot fail, so what stopped a scan waits here.
    stop: RefCell<Option<Stop>>,
}

impl Tree {
    fn nested(&self) -> impl Iterator<Item = String> {
        self.status.iter().flat_map(|status| &status.nested).map(|path| join(&self.root, &names::text_of_bytes(path)))
    }

    fn git_dir(&self) -> Option<String> {
        Some(names::text_of(self.model.as_ref()?.repository.location().common_dir.as_os_str()))
    }

    fn is_output(&self, path: &BStr) -> bool {
        let change = self.status.as_ref().and_then(|status| status.changes.get(path));
        change.is_some_and(|change| change.kind == Kind::Output)
    }

    fn stored_at(&self, path: &str) -> Option<Stored> {
        let inside = below(&self.git_dir()?, path)?;
        let is_branch = inside.starts_with("refs/heads/") && !inside.ends_with(".lock");
        match inside {
            _ if HISTORY.contains(&inside) || inside.ends_with(".pack") || is_branch => Some(Stored::Everything),
            _ if STASHES.contains(&inside) => Some(Stored::Stashes),
            _ if below("hooks", inside).is_some() && !inside.ends_with(".sample") => Some(Stored::Hooks),
            _ => below("modules", inside).map(|_| Stored::Submodules),
        }
    }
}

fn bytes_of(relative: &str) -> gix::bstr::BString {
    names::path_of(relative).as_os_str().as_encoded_bytes().into()
}

impl<'t> Trees<'t> {
    pub fn new(disk: &'t Disk, places: &'t Places, roots: &'t [String]) -> Self {
        Self { disk, places, roots, known: RefCell::default(), stop: RefCell::default() }
    }

    pub fn finish(&self) -> Flow {
        self.stop.take().map_or(Ok(()), Err)
    }

    fn scan(&self, root: &str) -> Flow<Tree> {
        self.disk.check_cancel()?;
        let scanned = || {
            let Some(location) = Location::at(&RealPath::from_resolved_text(root))? else {
                return Ok((None, self.disk.status(root)?));
            };
            let mut model = self.disk.model(&location)?;
            model.scan(self.disk)?;
            Ok((Some(model), self.disk.status(root)?))
        };
        match scanned() {
            Ok((model, status)) => Ok(Tree { root: root.to_owned(), model, status: Some(status) }),
            Err(Stop::Git(_)) => Ok(Tree { root: root.to_owned(), model: None, status: None }),
            Err(stop) => Err(stop),
        }
    }

    fn at(&self, root: &str) -> Option<Rc<Tree>> {
        if let Some(tree) = self.known.borrow().get(root) {
            return Some(tree.clone());
        }
        let tree = Rc::new(self.scan(root).map_err(|stop| self.stop.replace(Some(stop))).ok()?);
        self.known.borrow_mut().insert(root.to_owned(), tree.clone());
        Some(tree)
    }

    /// The innermost work tree that holds a path, and the path from its top.
    fn around<'p>(&self, path: &'p str) -> Option<(Rc<Tree>, &'p str)> {
        let root = self.roots.iter().filter(|root| below(root, path).is_some()).max_by_key(|root| root.len())?;
        let mut tree = self.at(root)?;
        while let Some(inner) = { tree.nested().find(|inner| below(inner, path).is_some()) } {
            tree = self.at(&inner)?;
        }
        let relative = below(&tree.root, path)?;
        let is_scratch = tree.model.is_none() && matches!(self.places.of(path), Place::Temporary | Place::Caches);
        (!is_scratch).then_some((tree, relative))
    }

    /// Where the scan has not seen everything, whatever git does not track counts, unless it looks like output.
    fn may_be_unseen(&self, tree: &Tree, relative: &str) -> bool {
        tree.status.as_ref().is_none_or(|status| status.is_partial_at(bytes_of(relative).as_bstr()))
            && self.disk.kinds().of_unseen(&tree.root, relative) != Kind::Output
            && (tree.model.is_none() || below(".git", relative).is_none())
            && !tree.status.as_ref().is_some_and(|status| status.tracks(bytes_of(relative).as_bstr()))
    }

    pub fn losses_at(&self, touch: Touch) -> Flow<Vec<Loss>> {
        let Some((tree, relative)) = self.around(touch.real) else { return Ok(Vec::new()) };
        let kind = self.disk.kind(touch.real);
        if let Some(stored) = tree.stored_at(touch.real) {
            return match stored {
                _ if kind.is_none() || self.disk.is_empty(touch.real) => Ok(Vec::new()),
                Stored::Hooks if kind == Some(EntryKind::Directory) => Ok(Vec::new()),
                Stored::Hooks => Ok(vec![Loss { is_in_git_dir: true, ..Loss::of_file(touch.real) }]),
                Stored::Submodules => self.history_below(&tree, touch.real),
                _ => self.history_in(&tree, stored),
            };
        }
        let is_there = kind.map_or(reaches_index(touch.kind), |kind| kind != EntryKind::Directory);
        if !is_there || self.disk.is_own_file(touch.real) {
            return Ok(Vec::new());
        }
        let name = bytes_of(relative);
        let is_unsaved = match (&tree.model, &tree.status) {
            _ if tree.is_output(name.as_bstr()) => false,
            (Some(model), _) if model.knows(name.as_bstr()) => model.is_unsaved(name.as_bstr())?,
            (None, Some(status)) if status.changes.contains_key(name.as_bstr()) => true,
            _ => kind.is_some() && self.may_be_unseen(&tree, relative),
        };
        Ok(Vec::from_iter(is_unsaved.then(|| Loss::of_file(touch.real))))
    }

    /// The commits that no remote has, and the stashes.
    fn history_in(&self, tree: &Tree, stored: Stored) -> Flow<Vec<Loss>> {
        let (Some(model), Some(git_dir)) = (&tree.model, tree.git_dir()) else { return Ok(Vec::new()) };
        let session = self.disk;
        let mut commits = model.unpublished(MAX_COUNTED_COMMITS)?;
        commits.retain(|commit| stored == Stored::Everything && !session.is_own_commit(*commit));
        let stashes = model.repository.stashes()?.iter().filter(|stash| !session.is_own_commit(stash.commit)).count();
        let name = below(&self.places.project.root, &git_dir).unwrap_or(&git_dir);
        let lost = [
            (!commits.is_empty()).then(|| format!("{} in {name} that no remote has", counted_commits(commits.len()))),
            (stashes > 0).then(|| format!("{stashes} stash{} in {name}", if stashes == 1 { "" } else { "es" })),
        ];
        let described =
            |description| Loss { path: tree.root.clone(), description: Some(description), is_in_git_dir: true };
        let mut losses: Vec<_> = lost.into_iter().flatten().map(described).collect();
        let in_new_commits = model.newly_stored().map(|path| model.path_of(path));
        losses.extend(in_new_commits.filter(|path| !session.is_own_file(path)).map(|path| Loss::of_file(&path)));
        Ok(losses)
    }

    /// The history of the submodules whose git directories are at or below `folder`.
    fn history_below(&self, tree: &Tree, folder: &str) -> Flow<Vec<Loss>> {
        let mut losses = Vec::new();
        for inner in tree.nested().filter_map(|root| self.at(&root)) {
            if inner.git_dir().is_some_and(|git_dir| below(folder, &git_dir).is_some()) {
                losses.extend(self.history_in(&inner, Stored::Everything)?);
            }
            losses.extend(self.history_below(&inner, folder)?);
        }
        Ok(losses)
    }
}

impl Interest for Trees<'_> {
    fn wants(&self, path: &str, _: &dyn Fn() -> bool) -> bool {
        self.around(path).is_some_and(|(tree, relative)| {
            let name = bytes_of(relative);
            tree.model.as_ref().is_some_and(|model| model.knows(name.as_bstr()))
                || tree.status.as_ref().is_some_and(|status| status.changes.contains_key(name.as_bstr()))
                || self.may_be_unseen(&tree, relative)
                || tree.stored_at(path).is_some()
        })
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        if self.roots.iter().any(|root| below(folder, root).is_some()) {
            return true;
        }
        self.around(folder).is_some_and(|(tree, relative)| {
            let (name, inside) = (bytes_of(relative), bytes_of(&format!("{relative}/")));
            let has_change = |status: &Arc<Status>| status.changes_in(&RepoPath::new(&name)).next().is_some();
            relative.is_empty()
                || tree.model.as_ref().is_some_and(|model| model.changed_inside(name.as_bstr()).next().is_some())
                || tree.status.as_ref().is_some_and(has_change)
                || tree.nested().any(|inner| below(folder, &inner).is_some())
                || tree.status.iter().flat_map(|status| &status.unlisted).any(|path| path.starts_with(&inside))
                || tree.stored_at(folder).is_some()
                || self.may_be_unseen(&tree, &format!("{relative}/…"))
        })
    }
}
