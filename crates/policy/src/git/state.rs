//! What the commands so far have changed in git, over what is on disk.

use super::facts::{Repositories, Tree, TreeId};
use super::place::{Folder, Place};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use steering_project::git::Head as HeadOnDisk;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    /// Whatever it was when the call began.
    Unchanged,
    Branch(String),
    Detached,
    Unknown,
}

#[derive(Clone, PartialEq)]
pub(super) struct Checkout {
    pub tree: TreeId,
    pub repository: PathBuf,
    pub head: Head,
    /// What `git checkout -` returns to. `Unchanged` is the head at the start, and `None` is the one before that.
    pub previous: Option<Head>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// Oldest first.
    pub checkouts: Vec<Checkout>,
    /// By folder: the work trees that were made, and with `None` the plain folders.
    pub made: BTreeMap<PathBuf, Option<Tree>>,
    /// By repository and name: whether a branch exists now.
    pub branches: BTreeMap<(PathBuf, String), bool>,
    /// By repository and key, as [`setting_key`] spells it.
    pub settings: BTreeMap<(PathBuf, String), Option<String>>,
    /// The repositories in which local changes may have been put away.
    pub tidied: BTreeSet<PathBuf>,
    /// Why the last command that was to change the branch may not have.
    pub slip: Option<String>,
}

/// git ignores case in a key, except in its middle part.
pub(super) fn setting_key(key: &str) -> String {
    let (start, end) = key.find('.').zip(key.rfind('.')).unwrap_or_default();
    [&key[..start].to_lowercase(), &key[start..end], &key[end..].to_lowercase()].concat()
}

impl Tree {
    /// The head when the call began. It stays `Unchanged` if only git itself can say.
    pub fn first_head(&self) -> Head {
        let Some(disk) = &self.disk else { return Head::Unchanged };
        let read = || match disk.location.head() {
            Ok(HeadOnDisk::Branch(name)) => Head::Branch(name),
            // What is committed during a rebase ends up on the branch. During a bisection it does not.
            Ok(HeadOnDisk::Detached { returns_to: Some(name) }) if disk.location.is_rebasing() => Head::Branch(name),
            Ok(HeadOnDisk::Detached { .. }) => Head::Detached,
            Err(_) => Head::Unchanged,
        };
        disk.head.get_or_init(read).clone()
    }
}

impl State {
    pub fn tree(&self, place: &Place, repositories: &Repositories) -> Tree {
        let found = match (&place.folder, &place.git_dir) {
            (Folder::Unknown(_), _) => None,
            (Folder::Known(_), Some(git_dir)) => {
                let made = Path::new(git_dir).parent().filter(|_| git_dir.ends_with("/.git"));
                let made = made.and_then(|folder| self.made.get(folder)?.clone());
                made.or_else(|| repositories.find(Path::new(git_dir).parent()?, Some(git_dir)))
            }
            (Folder::Known(folder), None) => self.tree_around(Path::new(folder), repositories),
        };
        found.unwrap_or_else(|| Repositories::unidentified(place))
    }

    fn tree_around(&self, folder: &Path, repositories: &Repositories) -> Option<Tree> {
        if let Some(made) = folder.ancestors().find_map(|above| self.made.get(above)?.clone()) {
            return Some(made);
        }
        // Any other folder that is not there yet may be a clone that an unknown program makes.
        let is_plain = self.made.keys().any(|made| made.starts_with(folder));
        folder.ancestors().take(if is_plain { usize::MAX } else { 1 }).find_map(|above| repositories.find(above, None))
    }

    pub fn checkout(&self, tree: &Tree) -> Option<&Checkout> {
        self.checkouts.iter().rfind(|checkout| checkout.tree.covers(&tree.id))
    }

    pub fn head(&self, tree: &Tree) -> Head {
        self.checkout(tree).map_or(Head::Unchanged, |checkout| checkout.head.clone())
    }

    /// With those of later checkouts in folders that are not known, each of which may have been this tree.
    pub fn heads(&self, tree: &Tree) -> Vec<Head> {
        let later = self.checkouts.iter().rev().take_while(|checkout| !checkout.tree.covers(&tree.id));
        let anywhere = later.filter(|checkout| matches!(checkout.tree, TreeId::Unknown { .. }));
        anywhere.map(|checkout| checkout.head.clone()).chain([self.head(tree)]).collect()
    }

    /// The head, with the disk asked if the call has not changed it.
    pub fn current(&self, tree: &Tree) -> Head {
        match self.head(tree) {
            Head::Unchanged => tree.first_head(),
            head => head,
        }
    }

    pub fn move_head(&mut self, tree: &Tree, head: Head, previous: Option<Head>) {
        self.checkouts.retain(|checkout| checkout.tree != tree.id);
        self.checkouts.push(Checkout { tree: tree.id.clone(), repository: tree.repository.clone(), head, previous });
        self.slip = None;
    }

    /// `None` if it cannot be told.
    pub fn has_branch(&self, tree: &Tree, name: &str) -> Option<bool> {
        let changed = self.branches.get(&(tree.repository.clone(), name.to_owned()));
        changed.copied().or_else(|| Some(tree.facts()?.has_ref(&format!("refs/heads/{name}"))))
    }

    pub fn set_branch(&mut self, tree: &Tree, name: &str, exists: bool) {
        self.branches.insert((tree.repository.clone(), name.to_owned()), exists);
    }

    /// The branches in a folder such as `fix/`, or with the empty text all of them.
    pub fn branches_under(&self, tree: &Tree, folder: &str) -> Option<Vec<String>> {
        let on_disk = tree.facts()?.names_under(&format!("refs/heads/{folder}"));
        let changed = self.branches.keys().filter(|(own, name)| *own == tree.repository && name.starts_with(folder));
        let mut names: Vec<_> = on_disk.iter().map(|name| format!("{folder}{name}")).collect();
        names.extend(changed.map(|(_, name)| name.clone()));
        names.retain(|name| self.branches.get(&(tree.repository.clone(), name.clone())) != Some(&false));
        Some(names)
    }

    /// Whether another work tree has this branch checked out, so that git refuses it here.
    pub fn is_taken(&self, tree: &Tree, name: &str) -> bool {
        let wanted = Head::Branch(name.to_owned());
        let Some(facts) = tree.facts() else { return false };
        let has_moved = |id: &TreeId| self.checkouts.iter().any(|checkout| checkout.tree == *id);
        let on_disk =
            facts.work_trees_on(name).into_iter().map(|tree| TreeId::Found(tree.into())).filter(|id| !has_moved(id));
        let moved = self.checkouts.iter().filter(|other| other.repository == tree.repository && other.head == wanted);
        on_disk.chain(moved.map(|other| other.tree.clone())).any(|id| id != tree.id)
    }

    pub fn setting(&self, tree: &Tree, key: &str) -> Option<String> {
        let changed = self.settings.get(&(tree.repository.clone(), setting_key(key)));
        changed.cloned().unwrap_or_else(|| tree.facts()?.config(key))
    }

    pub fn set(&mut self, tree: &Tree, key: &str, value: Option<String>) {
        self.settings.insert((tree.repository.clone(), setting_key(key)), value);
    }

    /// The remote that a branch pulls from, and its name there.
    pub fn upstream(&self, tree: &Tree, branch: &str) -> Option<(String, String)> {
        let remote = self.setting(tree, &format!("branch.{branch}.remote"))?;
        let merged = self.setting(tree, &format!("branch.{branch}.merge"))?;
        Some((remote, merged.strip_prefix("refs/heads/").unwrap_or(&merged).to_owned()))
    }

    pub fn set_upstream(&mut self, tree: &Tree, branch: &str, upstream: Option<(String, String)>) {
        let (remote, name) = upstream.unzip();
        self.set(tree, &format!("branch.{branch}.remote"), remote);
        self.set(tree, &format!("branch.{branch}.merge"), name.map(|name| format!("refs/heads/{name}")));
    }
}
