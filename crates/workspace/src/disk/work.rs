//! What differs from `HEAD`, and whose work that is, as one call sees it.

use super::{Disk, Flow, Stop, below, names};
use crate::checkpoints::{Limits, OwnWork, Session};
use crate::kinds::Kinds;
use crate::view::{self, OnDisk, Status, Views};
use gix::ObjectId;
use gix::bstr::ByteSlice;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Work {
    /// Without one, each work tree is scanned, and nothing is the agent's own.
    session: Option<Session>,
    kinds: Arc<Kinds>,
    own: OnceCell<OwnWork>,
    statuses: RefCell<FxHashMap<String, Flow<Arc<Status>>>>,
}

impl Work {
    fn own(&self) -> &OwnWork {
        self.own.get_or_init(|| self.session.as_ref().map(Session::own_work).unwrap_or_default())
    }

    /// `None` if no copies are kept.
    pub fn limits(&self) -> Option<Limits> {
        self.session.as_ref()?.limits()
    }

    pub fn is_own_file(&self, path: &str) -> bool {
        self.own().holds(&names::path_of(path))
    }

    pub fn is_own_commit(&self, commit: ObjectId) -> bool {
        self.own().made(commit)
    }
}

impl Disk {
    pub fn in_session(self, session: Option<Session>) -> Self {
        let kinds = session.as_ref().map(|session| session.views().kinds().clone()).unwrap_or_default();
        Self { work: Work { session, kinds, ..Work::default() }, ..self }
    }

    pub fn with_kinds(mut self, kinds: &Arc<Kinds>) -> Self {
        self.work.kinds = kinds.clone();
        self
    }

    pub(crate) fn kinds(&self) -> &Arc<Kinds> {
        &self.work.kinds
    }

    /// Whether a file in a repository is ignored and no output, or lies where a scan has not looked.
    pub(crate) fn is_ignored_work(&self, file: &str) -> bool {
        // Only a work tree that a git command was played in is scanned, and that is where its files lie.
        let statuses = self.work.statuses.borrow();
        let holders = statuses.iter().filter_map(|(root, status)| Some((below(root, file)?, status.as_ref().ok()?)));
        let Some((relative, status)) = holders.min_by_key(|(relative, _)| relative.len()) else { return true };
        let path = names::path_of(relative);
        let name = path.as_os_str().as_encoded_bytes().as_bstr();
        match status.changes.get(name) {
            Some(change) => change.disk == OnDisk::Ignored,
            None => !status.tracks(name) && (status.is_partial_at(name) || status.is_in_nested(name)),
        }
    }

    /// `root` is the top of a work tree, or a project that is no repository.
    pub(crate) fn status(&self, root: &str) -> Flow<Arc<Status>> {
        let Some(abort) = &self.abort else { return Err(Stop::Deferred) };
        let scan = || {
            let scanning = Views::scanning().with_kinds(self.work.kinds.clone());
            let views = self.work.session.as_ref().map_or(&scanning, Session::views);
            views.status(&names::path_of(root), &abort.0).map_err(|error| match error {
                view::Error::Aborted => Stop::Aborted,
                error => Stop::Git(error.to_string()),
            })
        };
        self.work.statuses.borrow_mut().entry(root.to_owned()).or_insert_with(scan).clone()
    }
}
