//! Between the world and the timeline: whose work a file is, and which files a checkpoint must hold.

use crate::masking::Masking;
use std::io;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::thread::{self, ScopedJoinHandle};
use steering_effects::Effects;
use steering_env::runtime::Cancel;
use steering_project::git::ObjectId;
use steering_timeline::{Call, OwnWork, Session};
use steering_world::Context;
use steering_world::writes::Writes;

/// A session's own work, read at most once for one piece of work.
struct Owner {
    session: Session,
    own_work: OnceLock<OwnWork>,
}

impl Owner {
    fn own_work(&self) -> &OwnWork {
        self.own_work.get_or_init(|| self.session.own_work())
    }
}

impl steering_world::Session for Owner {
    fn owns_file(&self, path: &Path) -> bool {
        self.own_work().holds(path)
    }

    fn owns_commit(&self, commit: ObjectId) -> bool {
        self.own_work().made(commit)
    }

    fn has_room_for(&self, sizes: &[u64]) -> Option<bool> {
        Some(self.session.limits()?.have_room_for(sizes.iter().copied()))
    }
}

pub(crate) fn context_of(session: &Session, cancel: Cancel) -> Context {
    let owner = Owner { session: session.clone(), own_work: OnceLock::new() };
    Context { views: session.views().clone(), session: Some(Arc::new(owner)), cancel }
}

/// What came of the work around a call. The secret files are read beside the work on the store, which hides that cost.
pub(crate) struct Done {
    pub notices: io::Result<Vec<String>>,
    /// `None` if the secrets were not read.
    pub secret_problems: Option<Vec<String>>,
}

/// A call that is about to run, and may write.
pub(crate) struct Beginning {
    pub id: String,
    pub cwd: String,
    pub label: String,
    pub effects: Effects,
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

pub(crate) fn save(call: Beginning, session: &Session, masking: &Masking, cancel: &Cancel) -> Done {
    thread::scope(|scope| {
        let reading = scope.spawn(|| masking.refresh());
        let mut secret_problems = None;
        let label = || {
            secret_problems = Some(joined(reading));
            masking.redact(&call.label)
        };
        let Writes { at_risk, written, understood, exact, gap } =
            Writes::of(&call.effects, &context_of(session, cancel.clone()));
        let call = Call { id: call.id, cwd: call.cwd.into(), at_risk, written, understood, exact, gap };
        let notices = session.before(&call, label, cancel);
        Done { notices, secret_problems }
    })
}

/// Compares the project with the call's checkpoint. The notice says what the call destroyed.
pub(crate) fn compare(id: &str, session: &Session, masking: Option<&Masking>) -> Done {
    thread::scope(|scope| {
        let reading = masking.map(|masking| scope.spawn(|| masking.refresh()));
        let notices = session.after(id).map(Vec::from_iter);
        Done { notices, secret_problems: reading.map(joined) }
    })
}
