//! A work tree as the git commands of a call have left it so far: its files, its branch, its refs and its stashes.

use crate::disk::{Disk, Flow, Stop, below, join, names};
use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Flags;
use gix::objs::tree::EntryKind;
use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use steering_project::git::{Ref, Repository, Result, Stash, TreeFile};
use steering_project::view::{OnDisk, Staged, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    Object(TreeFile),
    /// What is on the disk at this path before the call.
    OnDisk,
    Conflicted,
}

/// What one path holds in each of git's three places.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Versions {
    pub head: Option<Content>,
    pub index: Option<Content>,
    pub disk: Option<Content>,
    /// In the commit that `HEAD` was at before the call.
    base: Option<Content>,
    pub is_ignored: bool,
}

impl Versions {
    pub fn is_tracked(&self) -> bool {
        self.index.is_some() || self.head.is_some()
    }

    pub fn is_changed(&self) -> bool {
        self.index != self.head || self.disk != self.index
    }

    pub fn set_all(&mut self, content: Option<Content>) {
        (self.head, self.index, self.disk) = (content, content, content);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Index,
    /// With what the call has committed.
    Head,
    Commit(ObjectId),
}

pub(super) type Files = Vec<(BString, Versions)>;

#[derive(Clone)]
pub(super) enum StashEntry {
    Stored(Stash),
    /// Made earlier in the call.
    New(Files),
}

/// A commit that was made earlier in the call.
#[derive(Clone)]
pub(super) struct NewCommit {
    pub files: Files,
    /// The only ref that holds it, or `None` once another does too.
    pub only_on: Option<String>,
    pub is_pushed: bool,
}

#[derive(Clone)]
pub(crate) struct Model {
    pub repository: Rc<Repository>,
    pub root: String,
    /// `None` until a command needs the files.
    pub status: Option<Arc<Status>>,
    base: ObjectId,
    /// Any other path is in all three places as it is in `base`.
    pub(super) files: BTreeMap<BString, Versions>,
    /// In full, or `HEAD` when it is detached.
    pub branch: String,
    /// The last stored commit under `HEAD`, and how many the call has put on top of it.
    pub tip: Option<ObjectId>,
    pub ahead: usize,
    pub(super) new_commits: Vec<NewCommit>,
    /// Refs that the call has set or deleted.
    pub moved_refs: BTreeMap<String, Option<ObjectId>>,
    /// Commits that the call has pushed, merged or given a new name.
    pub kept: Vec<ObjectId>,
    pub pushed: Vec<ObjectId>,
    pub(super) stashes: Vec<StashEntry>,
    /// Branches, tags and remote-tracking branches, as they are before the call.
    pub(super) stored_refs: Rc<OnceCell<Result<Vec<Ref>>>>,
    pub(super) vain_searches: Cell<usize>,
}

impl Model {
    pub fn new(repository: Repository) -> Result<Self> {
        let branch = repository.head_name()?;
        Ok(Self {
            root: names::text_of(repository.work_tree().unwrap_or(&repository.location().git_dir).as_os_str()),
            status: None,
            base: repository.head_tree()?,
            files: BTreeMap::new(),
            branch: branch.unwrap_or_else(|| "HEAD".to_owned()),
            tip: repository.commit("HEAD"),
            ahead: 0,
            new_commits: Vec::new(),
            moved_refs: BTreeMap::new(),
            kept: Vec::new(),
            pushed: Vec::new(),
            stashes: repository.stashes()?.into_iter().map(StashEntry::Stored).collect(),
            repository: Rc::new(repository),
            stored_refs: Rc::default(),
            vain_searches: Cell::default(),
        })
    }

    /// Finds out what differs from `HEAD`, unless that is known.
    pub fn scan(&mut self, disk: &Disk) -> Flow {
        let Some(root) = self.repository.work_tree().filter(|_| self.status.is_none()) else { return Ok(()) };
        let git_dir = &self.repository.location().git_dir;
        if steering_project::git::Location::at(root)?.is_none_or(|own| own.git_dir != *git_dir) {
            return Err(Stop::Git(format!("{} is not the `.git` of {}", git_dir.display(), root.display())));
        }
        Ok(self.load(disk.status(&self.root)?)?)
    }

    fn load(&mut self, status: Arc<Status>) -> Result<()> {
        let index = self.repository.index()?;
        for (path, change) in &status.changes {
            let entry = index.entry_by_path(path.as_bstr());
            let indexed =
                entry.and_then(|entry| Some(TreeFile { id: entry.id, kind: entry.mode.to_tree_entry_mode()?.kind() }));
            let indexed = match change.staged {
                Some(Staged::Conflicted) => Some(Content::Conflicted),
                _ => indexed.map(Content::Object),
            };
            let is_staged = change.staged.is_some() || entry.is_some_and(|it| it.flags.contains(Flags::INTENT_TO_ADD));
            let head = if is_staged { self.stored(self.base, path.as_bstr())? } else { indexed };
            let disk = match change.disk {
                OnDisk::Same => indexed,
                OnDisk::Deleted => None,
                OnDisk::Modified | OnDisk::Untracked | OnDisk::Ignored => Some(Content::OnDisk),
            };
            let is_ignored = change.disk == OnDisk::Ignored;
            self.files.insert(path.clone().into(), Versions { head, index: indexed, disk, base: head, is_ignored });
        }
        self.status = Some(status);
        Ok(())
    }

    pub fn path_of(&self, relative: &BStr) -> String {
        if relative.is_empty() { self.root.clone() } else { join(&self.root, &names::text_of_bytes(relative)) }
    }

    /// git's name for a path that has its links resolved.
    pub fn relative(&self, path: &str) -> Option<BString> {
        Some(names::path_of(below(&self.root, path)?).as_os_str().as_encoded_bytes().into())
    }

    /// The paths below a folder that differ from `HEAD`, or once did.
    pub fn changed_inside(&self, folder: &BStr) -> impl Iterator<Item = &BStr> {
        let inside = with_slash(folder);
        self.files
            .range(inside.clone()..)
            .map(|(path, _)| path.as_bstr())
            .take_while(move |path| path.starts_with(&inside))
    }

    pub(super) fn stored(&self, commit_or_tree: ObjectId, path: &BStr) -> Result<Option<Content>> {
        Ok(self.repository.entry_at(commit_or_tree, path)?.filter(|it| it.kind != EntryKind::Tree).map(Content::Object))
    }

    pub(super) fn versions(&self, path: &BStr) -> Result<Versions> {
        match self.files.get(path) {
            Some(known) => Ok(*known),
            None => Ok(unchanged(self.stored(self.base, path)?)),
        }
    }

    /// Every path where one of the three places may differ from `source`, with what `source` has there.
    pub(super) fn against(&self, source: Source) -> Result<Vec<(BString, Versions, Option<Content>)>> {
        let mut differences = match source {
            Source::Commit(commit) => self.repository.differences(Some(self.base), Some(commit))?,
            Source::Index | Source::Head => BTreeMap::new(),
        };
        let mut found = Vec::new();
        for (path, versions) in &self.files {
            let wanted = match source {
                Source::Index => versions.index,
                Source::Head => versions.head,
                Source::Commit(_) => {
                    differences.remove(path.as_bstr()).map_or(versions.base, |[_, new]| new.map(Content::Object))
                }
            };
            found.push((path.clone(), *versions, wanted));
        }
        // A submodule's files belong to a work tree of its own.
        let is_file = |sides: &[Option<TreeFile>; 2]| sides.iter().flatten().all(|it| it.kind != EntryKind::Commit);
        for (path, [old, new]) in differences.into_iter().filter(|(_, sides)| is_file(sides)) {
            found.push((path.into(), unchanged(old.map(Content::Object)), new.map(Content::Object)));
        }
        Ok(found)
    }

    /// The paths in the index that `accepts` takes.
    pub(super) fn tracked(&self, accepts: impl Fn(&BStr) -> bool) -> Result<Files> {
        let index = self.repository.index()?;
        let stored = index.entries().iter().filter_map(|entry| {
            let path = entry.path(&index);
            let file = TreeFile { id: entry.id, kind: entry.mode.to_tree_entry_mode()?.kind() };
            (accepts(path) && !self.files.contains_key(path))
                .then(|| (path.to_owned(), unchanged(Some(Content::Object(file)))))
        });
        let changed = self.changed(|path, versions| versions.index.is_some() && accepts(path));
        Ok(stored.chain(changed).collect())
    }

    pub(super) fn changed(&self, accepts: impl Fn(&BStr, &Versions) -> bool) -> Files {
        let accepted = self.files.iter().filter(|(path, versions)| accepts(path.as_bstr(), versions));
        accepted.map(|(path, versions)| (path.clone(), *versions)).collect()
    }

    /// What a revision names now. `None` if it names nothing, or nothing yet.
    pub(super) fn resolve(&self, revision: &str) -> Option<Source> {
        let revision = if revision == "-" { "@{-1}" } else { revision };
        let (name, rest) = revision.split_at(revision.find(['~', '^', ':']).unwrap_or(revision.len()));
        let full_name = format!("refs/heads/{name}");
        let is_head = matches!(name, "HEAD" | "@") || full_name == self.branch;
        let start = match self.moved_refs.get(&full_name) {
            _ if is_head && rest.is_empty() => return Some(Source::Head),
            _ if is_head => self.tip?.to_string(),
            Some(moved) => (*moved)?.to_string(),
            None => name.to_owned(),
        };
        let rest = match steps_back(rest) {
            Some(steps) if is_head => format!("~{}", steps.saturating_sub(self.ahead)),
            _ => rest.to_owned(),
        };
        let object = self.repository.gix().find_object(self.repository.resolve(&format!("{start}{rest}"))?).ok()?;
        let peeled = object.peel_tags_to_end().ok()?;
        (peeled.kind != gix::objs::Kind::Blob).then_some(Source::Commit(peeled.id))
    }

    /// The last stored commit at or under a revision.
    pub fn commit(&self, revision: &str) -> Option<ObjectId> {
        self.commit_of(self.resolve(revision)?)
    }

    pub(super) fn commit_of(&self, source: Source) -> Option<ObjectId> {
        match source {
            Source::Commit(commit) => Some(commit),
            Source::Head | Source::Index => self.tip,
        }
    }
}

/// What the paths in a folder start with.
pub(super) fn with_slash(folder: &BStr) -> BString {
    if folder.is_empty() { BString::default() } else { [folder.as_bytes(), b"/"].concat().into() }
}

fn unchanged(content: Option<Content>) -> Versions {
    Versions { head: content, index: content, disk: content, base: content, is_ignored: false }
}

/// How many commits back `~2` or `^^` leads.
fn steps_back(suffix: &str) -> Option<usize> {
    if suffix.bytes().all(|byte| matches!(byte, b'~' | b'^')) {
        return Some(suffix.len());
    }
    suffix.strip_prefix('~')?.parse().ok()
}
