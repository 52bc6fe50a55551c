//! What differs from `HEAD`, and whose work that is, as one call sees it.

use super::{Disk, Flow, Stop, names};
use crate::checkpoints::{OwnWork, Session};
use crate::view::{self, Status, Views};
use gix::ObjectId;
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Work {
    /// Without one, each work tree is scanned, and nothing is the agent's own.
    session: Option<Session>,
    own: OnceCell<OwnWork>,
    statuses: RefCell<FxHashMap<String, Flow<Arc<Status>>>>,
}

impl Work {
    fn own(&self) -> &OwnWork {
        self.own.get_or_init(|| self.session.as_ref().map(Session::own_work).unwrap_or_default())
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
        Self { work: Work { session, ..Work::default() }, ..self }
    }

    /// `root` is the top of a work tree, or a project that is no repository.
    pub(crate) fn status(&self, root: &str) -> Flow<Arc<Status>> {
        let Some(abort) = &self.abort else { return Err(Stop::Deferred) };
        let scan = || {
            let scanning = Views::scanning();
            let views = self.work.session.as_ref().map_or(&scanning, Session::views);
            views.status(&names::path_of(root), &abort.0).map_err(|error| match error {
                view::Error::Aborted => Stop::Aborted,
                error => Stop::Git(error.to_string()),
            })
        };
        self.work.statuses.borrow_mut().entry(root.to_owned()).or_insert_with(scan).clone()
    }
}
