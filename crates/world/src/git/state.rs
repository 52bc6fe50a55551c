//! What the commands so far have changed in git, over what is on the disk.

use super::site::{Site, SiteId, Sites};
pub(super) use super::work_tree::Commit;
use super::work_tree::{Files, Snapshot, WorkTree};
use crate::disk::{Content, Disk, Flow, Held, join, names};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use steering_effects::git::Place;
use steering_project::git::{Head as StoredHead, Stash, exists};
use steering_project::{RealPath, RepoPath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    /// Whatever it was when the call began.
    Unchanged,
    Branch(String),
    Detached,
    Unknown,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    /// Oldest first.
    pub checkouts: Vec<Checkout>,
    /// The work trees that the call has made, by their folders.
    pub made: BTreeMap<PathBuf, Site>,
    /// By [`Site::repository`].
    shared: BTreeMap<PathBuf, Rc<Shared>>,
    /// From `git config --global`, like [`Shared::settings`].
    pub user_settings: BTreeMap<String, Option<String>>,
    /// By git directory. One that is not here has no changes but those of the overlay.
    pub work_trees: BTreeMap<RealPath, WorkTree>,
    /// Why the last command that was to change the branch may not have.
    pub refusal: Option<String>,
    /// The steps were too many to follow, so nothing here is sure.
    pub is_lost: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Checkout {
    pub site: SiteId,
    pub repository: PathBuf,
    pub head: Head,
    /// Where the head is, if it is on no branch.
    pub commit: Commit,
    /// What `git checkout -` returns to. `Unchanged` is the head at the start, and `None` is the one before that.
    pub previous: Option<Head>,
}

/// The changes to what the work trees of one repository share.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Shared {
    /// By full name. `None` is deleted.
    pub refs: BTreeMap<String, Option<Commit>>,
    /// By key, as [`setting_key`] spells it. `None` is unset.
    pub settings: BTreeMap<String, Option<String>>,
    pub commits: Vec<NewCommit>,
    /// Newest first. `None` while they are those on the disk.
    pub stashes: Option<Vec<StashEntry>>,
    /// Local changes may have been put away, so that those on the disk no longer say whether git would refuse.
    pub is_tidied: bool,
    /// A step that could not be followed may have changed the index, the refs or the stashes.
    pub has_unknown_work: bool,
    pub has_unknown_settings: bool,
}

#[derive(Clone, PartialEq)]
pub(crate) struct NewCommit {
    /// After the first, the commits whose work it has taken up, as by a merge, a squash or a rebase.
    pub parents: Vec<Commit>,
    pub snapshot: Snapshot,
    /// The files that it records for the first time.
    pub recorded: Rc<[(RepoPath, Content)]>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum StashEntry {
    Stored(Stash),
    /// Made earlier in the call.
    New(Rc<Files>),
}

/// git ignores case in a key, except in its middle part.
pub(super) fn setting_key(key: &str) -> String {
    let (start, end) = key.find('.').zip(key.rfind('.')).unwrap_or_default();
    [&key[..start].to_lowercase(), &key[start..end], &key[end..].to_lowercase()].concat()
}

pub(super) fn branch_ref(name: &str) -> String {
    format!("refs/heads/{name}")
}

impl Site {
    /// The head when the call began. It stays `Unchanged` if only git itself can say.
    pub fn first_head(&self) -> Head {
        let Some(found) = &self.found else { return Head::Unchanged };
        match found.location.head() {
            Ok(StoredHead::Branch(name)) => Head::Branch(name),
            // What is committed during a rebase ends up on the branch. During a bisection it does not.
            Ok(StoredHead::Detached { returns_to: Some(name) }) if found.location.is_rebasing() => Head::Branch(name),
            Ok(StoredHead::Detached { .. }) => Head::Detached,
            Err(_) => Head::Unchanged,
        }
    }
}

impl State {
    /// About how much a copy costs.
    pub fn size(&self) -> usize {
        let shared =
            self.shared.values().map(|shared| shared.refs.len() + shared.settings.len() + shared.commits.len());
        self.checkouts.len() + self.made.len() + shared.sum::<usize>()
    }

    pub fn shared(&self, site: &Site) -> Rc<Shared> {
        self.shared.get(&site.repository).cloned().unwrap_or_default()
    }

    pub fn shared_mut(&mut self, site: &Site) -> &mut Shared {
        Rc::make_mut(self.shared.entry(site.repository.clone()).or_default())
    }

    /// It fails if something is there that git would take for a repository, and that cannot be read.
    pub fn find_site(&self, place: &Place, sites: &Sites, disk: &Disk) -> Flow<Site> {
        let Some(cwd) = place.cwd() else { return Ok(Site::unidentified(place)) };
        let made = match &place.git_dir {
            Some(git_dir) => git_dir.strip_suffix("/.git").and_then(|folder| self.made.get(Path::new(folder))),
            None => Path::new(cwd).ancestors().find_map(|above| self.made.get(above)),
        };
        if let Some(made) = made {
            return Ok(made.clone());
        }
        // Git looks upwards from a folder that the call has made. Any other that is not there yet may be a clone.
        let mut start = cwd;
        while !disk.overlay.is_empty()
            && is_new_plain_folder(start, disk)
            && let Some((parent, _)) = start.rsplit_once('/')
        {
            start = parent;
        }
        Ok(sites.find(&names::path_of(start), place)?.unwrap_or_else(|| Site::unidentified(place)))
    }

    pub fn site(&self, place: &Place, sites: &Sites, disk: &Disk) -> Site {
        self.find_site(place, sites, disk).unwrap_or_else(|_| Site::unidentified(place))
    }

    pub fn checkout(&self, site: &Site) -> Option<&Checkout> {
        self.checkouts.iter().rfind(|checkout| checkout.site.covers(&site.id))
    }

    pub fn head(&self, site: &Site) -> Head {
        self.checkout(site).map_or(Head::Unchanged, |checkout| checkout.head.clone())
    }

    /// With those of later checkouts in folders that are not known, each of which may have been this one.
    pub fn heads(&self, site: &Site) -> Vec<Head> {
        if self.is_lost {
            return vec![Head::Unknown];
        }
        let later = self.checkouts.iter().rev().take_while(|checkout| !checkout.site.covers(&site.id));
        let anywhere = later.filter(|checkout| matches!(checkout.site, SiteId::Unknown { .. }));
        anywhere.map(|checkout| checkout.head.clone()).chain([self.head(site)]).collect()
    }

    /// The head, with the disk asked if the call has not changed it.
    pub fn current(&self, site: &Site) -> Head {
        match self.head(site) {
            Head::Unchanged => site.first_head(),
            head => head,
        }
    }

    pub fn current_branch(&self, site: &Site) -> Option<String> {
        if let Head::Branch(name) = self.current(site) { Some(name) } else { None }
    }

    /// What `git checkout -` returns to.
    pub fn previous(&self, site: &Site) -> Head {
        match self.checkout(site).and_then(|checkout| checkout.previous.clone()) {
            Some(Head::Unchanged) => site.first_head(),
            Some(head) => head,
            None => match site.stored().and_then(|stored| stored.previous_checkout()) {
                Some(name) if self.has_branch(site, &name) == Some(true) => Head::Branch(name),
                Some(name) if name.bytes().all(|byte| byte.is_ascii_hexdigit()) => Head::Detached,
                _ => Head::Unknown,
            },
        }
    }

    pub fn move_head(&mut self, site: &Site, head: Head, commit: Commit, previous: Option<Head>) {
        self.checkouts.retain(|checkout| checkout.site != site.id);
        let repository = site.repository.clone();
        self.checkouts.push(Checkout { site: site.id.clone(), repository, head, commit, previous });
        self.refusal = None;
    }

    /// `None` if it cannot be told.
    pub fn has_branch(&self, site: &Site, name: &str) -> Option<bool> {
        match self.shared(site).refs.get(&branch_ref(name)) {
            Some(changed) => Some(changed.is_some()),
            None => Some(site.stored()?.has_ref(&branch_ref(name))),
        }
    }

    pub fn set_ref(&mut self, site: &Site, full_name: &str, target: Option<Commit>) {
        self.shared_mut(site).refs.insert(full_name.to_owned(), target);
    }

    /// The refs under a prefix such as `refs/heads/`, without it. `None` if they cannot be told.
    pub fn names_under(&self, site: &Site, prefix: &str) -> Option<Vec<String>> {
        let shared = self.shared(site);
        let mut names = site.stored()?.names_under(prefix);
        names.retain(|name| !shared.refs.contains_key(&format!("{prefix}{name}")));
        let set = shared.refs.iter().filter(|(_, target)| target.is_some());
        names.extend(set.filter_map(|(name, _)| name.strip_prefix(prefix)).map(str::to_owned));
        Some(names)
    }

    /// Whether another work tree has this branch checked out, so that git refuses it here.
    pub fn is_taken(&self, site: &Site, name: &str) -> bool {
        let Some(stored) = site.stored() else { return false };
        let wanted = Head::Branch(name.to_owned());
        let has_moved = |id: &SiteId| self.checkouts.iter().any(|checkout| checkout.site == *id);
        let on_disk = stored.work_trees_on(name).into_iter().map(SiteId::Found).filter(|id| !has_moved(id));
        let moved = self.checkouts.iter().filter(|other| other.repository == site.repository && other.head == wanted);
        on_disk.chain(moved.map(|other| other.site.clone())).any(|id| id != site.id)
    }

    pub fn setting(&self, site: &Site, key: &str) -> Option<String> {
        let changed_key = setting_key(key);
        match self.shared(site).settings.get(&changed_key).or(self.user_settings.get(&changed_key)) {
            Some(changed) => changed.clone(),
            None => site.stored()?.config(key),
        }
    }

    pub fn set(&mut self, site: &Site, key: &str, value: Option<String>) {
        self.shared_mut(site).settings.insert(setting_key(key), value);
    }

    /// The remote that a branch pulls from, and its name there.
    pub fn upstream(&self, site: &Site, branch: &str) -> Option<(String, String)> {
        let remote = self.setting(site, &format!("branch.{branch}.remote"))?;
        let merged = self.setting(site, &format!("branch.{branch}.merge"))?;
        Some((remote, merged.strip_prefix("refs/heads/").unwrap_or(&merged).to_owned()))
    }

    pub fn set_upstream(&mut self, site: &Site, branch: &str, upstream: Option<(String, String)>) {
        let (remote, name) = upstream.unzip();
        self.set(site, &format!("branch.{branch}.remote"), remote);
        self.set(site, &format!("branch.{branch}.merge"), name.as_deref().map(branch_ref));
    }

    pub fn stashes(&self, site: &Site) -> Flow<Vec<StashEntry>> {
        Ok(match (&self.shared(site).stashes, site.stored()) {
            (Some(changed), _) => changed.clone(),
            (None, Some(stored)) => stored.stashes()?.into_iter().map(StashEntry::Stored).collect(),
            (None, None) => Vec::new(),
        })
    }

    /// Whether a step that could not be followed may have changed the repository.
    pub fn is_in_doubt(&self, site: &Site, disk: &Disk) -> bool {
        let shared = self.shared(site);
        let is_lock = |name: &str| name.ends_with(".lock");
        let is_rewritten = |folder: &RealPath| {
            let folder = folder.text();
            let is_state = |name: &str| STATE_FILES.iter().any(|start| name.starts_with(start)) && !is_lock(name);
            disk.overlay.inside(&folder).any(|(name, _)| is_state(name))
        };
        let mut git_dirs = site.found.iter().flat_map(|found| [&found.location.git_dir, &found.location.common_dir]);
        self.is_lost || shared.has_unknown_work || shared.has_unknown_settings || git_dirs.any(is_rewritten)
    }
}

/// What a git directory has of the state that is followed here.
const STATE_FILES: [&str; 8] = ["HEAD", "config", "index", "info", "logs", "packed-refs", "refs", "reftable"];

fn is_new_plain_folder(folder: &str, disk: &Disk) -> bool {
    disk.is_directory(folder) == Some(true)
        && disk.overlay.at(&disk.real_entry(folder)) != Held::UnknownFolder
        && disk.kind(&join(folder, ".git")).is_none()
        && !exists(&names::path_of(folder))
}
