//! One agent session's calls: a checkpoint before each, and what became of it after.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use steering_env::runtime::Cancel;

use super::key::Key;
use super::ledger::{Ledger, OwnWork, Running};
use super::look::Look;
use super::memo::Memo;
use super::outcome::trim_unfinished;
use super::record::SavedRefs;
use super::store::{Store, name_for, on_disk, read_record};
use super::{Checkpoints, Limits};
use steering_project::kinds::Kinds;
use steering_project::view::Views;
use steering_project::{Project, RealPath, Stamp};

#[derive(Clone)]
pub struct Session {
    pub(super) checkpoints: Checkpoints,
    pub(super) file: PathBuf,
    pub(super) memo: Arc<Memo>,
    /// `None` keeps no copies, and only follows whose work it is.
    pub(super) limits: Option<Limits>,
}

impl Limits {
    /// A checkpoint must leave room in the store for the one that an undo makes.
    fn consistent(self) -> Self {
        let checkpoint = self.checkpoint.min(self.store / 5 * 2);
        Self { checkpoint, file: self.file.min(checkpoint), ..self }
    }

    /// Whether one checkpoint surely holds files of these sizes. Staged versions may take a tenth of it.
    pub fn have_room_for(&self, sizes: impl Iterator<Item = u64>) -> bool {
        let mut total = 0;
        for size in sizes {
            if size > self.file {
                return false;
            }
            total += on_disk(size);
        }
        total <= self.checkpoint - self.checkpoint / 10
    }
}

impl Checkpoints {
    pub fn session(&self, id: &str, limits: Option<Limits>, kinds: Arc<Kinds>) -> Session {
        let file = self.folder.join("sessions").join(name_for(id.as_bytes()) + ".json");
        let checkpoints = Self { views: self.views.with_kinds(kinds), ..self.clone() };
        Session { checkpoints, file, memo: Arc::default(), limits: limits.map(Limits::consistent) }
    }
}

impl Session {
    pub fn views(&self) -> &Views {
        &self.checkpoints.views
    }

    pub fn limits(&self) -> Option<Limits> {
        self.limits
    }

    /// Nothing, if the store cannot be read.
    pub fn own_work(&self) -> OwnWork {
        if !self.file.exists() {
            return OwnWork::default();
        }
        self.memo.open(&self.file).map(|(_, session)| OwnWork::of(session)).unwrap_or_default()
    }

    /// Scans the project, so that the first call need not, and gives up on the calls from before the host `started`.
    pub fn prepare(&self, cwd: &Path, started: i64, cancel: &Cancel) {
        // A store that cannot be written is reported by the first checkpoint.
        _ = self.abandon_if(|_, call| call.started < started - Stamp::TICK);
        Look::at(&self.checkpoints, &Project::around(cwd).root, cancel);
    }

    /// Gives up on calls whose end was never reported: all of them, or the one with `call_id`. What changed while they
    /// seemed to run stays the user's, and their checkpoints stay unfinished.
    pub fn abandon(&self, call_id: Option<&str>) -> io::Result<()> {
        self.abandon_if(|id, _| call_id.is_none_or(|wanted| wanted == id))
    }

    fn abandon_if(&self, is_over: impl Fn(&str, &Running) -> bool) -> io::Result<()> {
        if !self.file.exists() {
            return Ok(());
        }
        let (file, mut session) = self.memo.open(&self.file)?;
        for (root, ledger) in &mut session.projects {
            let root = root.to_root();
            let calls: Vec<_> = ledger.running.extract_if(.., |id, call| is_over(id, call)).collect();
            for (_, call) in calls {
                let look = self.look(&root, ledger, &call.named, &Cancel::default());
                let mut store = Store::lock(&self.checkpoints.folder)?;
                let Ok(mut record) = read_record(&store.record_path(&root, call.checkpoint, false)) else { continue };
                trim_unfinished(&mut record, &look, &SavedRefs::of(&look), store.folder);
                record.files.retain(|key, _| call.may_write(key));
                store.close_record(&root, &record)?;
            }
        }
        self.memo.write(file, session)
    }

    pub(super) fn look(&self, root: &RealPath, ledger: &Ledger, named: &BTreeSet<Key>, cancel: &Cancel) -> Look {
        let mut look = Look::at(&self.checkpoints, root, cancel);
        look.follow_ignored(&ledger.users_ignored);
        look.follow(named.iter().chain(ledger.files.keys().filter(|key| ledger.is_agents(key))));
        look.read(|key| ledger.files.get(key).map(|seen| &seen.state), &self.limits.unwrap_or_default(), cancel);
        look
    }
}
