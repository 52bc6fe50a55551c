//! Between the world and the timeline: whose work a file is, and which files a checkpoint must hold.

use crate::masking::Masking;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::thread;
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

/// What came of the work around a call.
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
    /// If so, the label is masked with them, and again with newer ones when the call ends.
    pub has_read_secrets: bool,
}

/// Masks a label, once the secrets have been read.
type Redact<'r> = &'r mut dyn FnMut(&str) -> String;

/// The secret files are read beside the work on the store, which hides that cost.
fn beside_reading(masking: &Masking, work: impl FnOnce(Redact) -> io::Result<Vec<String>>) -> Done {
    let problems = OnceLock::new();
    let read = || problems.get_or_init(|| masking.refresh());
    let notices = thread::scope(|scope| {
        // If no thread can start, this one reads them.
        _ = thread::Builder::new().spawn_scoped(scope, read);
        work(&mut |label| {
            read();
            masking.redact(label)
        })
    });
    Done { notices, secret_problems: Some(read().clone()) }
}

pub(crate) fn save(beginning: Beginning, session: &Session, masking: &Masking, cancel: &Cancel) -> Done {
    let Beginning { id, cwd, label, effects, has_read_secrets } = beginning;
    let work = |redact: Redact| {
        let Writes { at_risk, written, understood, exact, gap } =
            Writes::of(&effects, &context_of(session, cancel.clone()));
        let call = Call { id, cwd: cwd.into(), at_risk, written, understood, exact, gap };
        session.before(&call, || redact(&label), cancel)
    };
    if has_read_secrets {
        return Done { notices: work(&mut |label| masking.redact(label)), secret_problems: None };
    }
    beside_reading(masking, work)
}

/// Compares the project with the call's checkpoint. The notice says what the call destroyed.
pub(crate) fn compare(id: &str, session: &Session, masking: &Masking) -> Done {
    beside_reading(masking, |redact| session.after(id, redact).map(Vec::from_iter))
}
