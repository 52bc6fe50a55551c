//! Checkpoints and undo. All that touches the disk runs on another thread.

use super::engine::Engine;
use super::json::{self, invalid};
use super::secrets::JsSecrets;
use super::survey::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::Serialize;
use std::path::Path;
use std::sync::Arc;
use steering_effects::Effects;
use steering_env::runtime::Cancel;
use steering_project::Stamp;
use steering_project::view::Views;
use steering_timeline::{Call, Checkpoints, Session, UndoRequest};
use steering_world::Context;

/// Internal: what a call that is not known to be read-only would do.
#[napi]
pub struct Writes {
    pub(super) effects: Arc<Effects>,
    cancel: Cancel,
}

#[napi]
impl Writes {
    pub(super) fn unless_read_only(effects: Effects) -> Option<Self> {
        if effects.is_read_only() {
            return None;
        }
        Some(Self { effects: Arc::new(effects), cancel: Cancel::default() })
    }

    /// Ends the call's checkpoint soon.
    #[napi]
    pub fn abort(&self) {
        self.cancel.cancel();
    }
}

/// Internal.
#[napi(object, object_from_js = false)]
#[derive(Default)]
pub struct StoreOutcome {
    pub notices: Vec<String>,
    /// Why the store could not be written.
    pub fault: Option<String>,
}

fn outcome(result: std::io::Result<impl IntoIterator<Item = String>>) -> StoreOutcome {
    match result {
        Ok(notices) => StoreOutcome { notices: notices.into_iter().collect(), fault: None },
        Err(error) => StoreOutcome { notices: Vec::new(), fault: Some(error.to_string()) },
    }
}

fn as_json(result: std::io::Result<impl Serialize>) -> String {
    serde_json::json!(result.map_err(|error| error.to_string())).to_string()
}

/// Internal. Making one touches no file.
#[napi]
pub struct CheckpointStore(Checkpoints);

#[napi]
impl CheckpointStore {
    #[napi(constructor, catch_unwind)]
    pub fn new(folder: String, home: String, watch: bool) -> Self {
        let views = if watch { Views::watching() } else { Views::scanning() };
        Self(Checkpoints::new(Path::new(&folder), Path::new(&home), views))
    }

    /// With null for `limits` it keeps no copies, and only follows whose work it is.
    #[napi(catch_unwind)]
    pub fn session(&self, id: String, limits: Unknown, engine: &Engine) -> Result<CheckpointSession> {
        Ok(CheckpointSession(self.0.session(&id, json::read(limits)?, engine.policy().kinds.clone())))
    }

    /// JSON: `{ Ok }` or `{ Err }`.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn list(&self, cwd: String) -> AsyncTask<OffThread<String>> {
        let checkpoints = self.0.clone();
        off_thread(move || as_json(checkpoints.list(Path::new(&cwd))))
    }

    /// JSON: `{ Ok }` or `{ Err }`.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn undo(&self, cwd: String, id: Option<i64>, dry_run: bool) -> Result<AsyncTask<OffThread<String>>> {
        let id = id.map(u64::try_from).transpose().map_err(invalid)?;
        let (checkpoints, request) = (self.0.clone(), UndoRequest { cwd: cwd.into(), id, dry_run });
        Ok(off_thread(move || as_json(checkpoints.undo(&request))))
    }
}

/// Internal.
#[napi]
pub struct CheckpointSession(pub(super) Session);

#[napi]
impl CheckpointSession {
    /// Starts the first scan on a thread of its own, which does not keep the process alive.
    #[napi]
    pub fn prepare(&self, cwd: String) {
        let (session, now) = (self.0.clone(), Stamp::now());
        _ = std::thread::Builder::new().spawn(move || session.prepare(Path::new(&cwd), now, &Cancel::default()));
    }

    /// `secrets` may still be reading the project. The label is masked once they have.
    #[napi(ts_return_type = "Promise<StoreOutcome>")]
    pub fn before(
        &self,
        writes: &Writes,
        id: String,
        label: String,
        cwd: String,
        secrets: Option<&JsSecrets>,
    ) -> AsyncTask<OffThread<StoreOutcome>> {
        let (session, effects) = (self.0.clone(), writes.effects.clone());
        let cancel = writes.cancel.clone();
        let secrets = secrets.map(|secrets| secrets.0.clone());
        off_thread(move || {
            let context = Context { cancel: cancel.clone(), ..context_of(&session) };
            let steering_world::writes::Writes { at_risk, written, understood, exact, gap } =
                steering_world::writes::Writes::of(&effects, &context);
            let call = Call { id, cwd: cwd.into(), at_risk, written, understood, exact, gap };
            let masked = || {
                let secrets = secrets.inspect(|secrets| _ = secrets.refresh());
                secrets.and_then(|secrets| secrets.mask().redact(&label)).unwrap_or(label)
            };
            outcome(session.before(&call, masked, &cancel))
        })
    }

    #[napi(ts_return_type = "Promise<StoreOutcome>")]
    pub fn after(&self, id: String) -> AsyncTask<OffThread<StoreOutcome>> {
        let session = self.0.clone();
        off_thread(move || outcome(session.after(&id)))
    }

    #[napi(ts_return_type = "Promise<StoreOutcome>")]
    pub fn abandon(&self, id: Option<String>) -> AsyncTask<OffThread<StoreOutcome>> {
        let session = self.0.clone();
        off_thread(move || outcome(session.abandon(id.as_deref()).map(|()| None)))
    }
}

struct Owner(Session, std::sync::OnceLock<steering_timeline::OwnWork>);

impl steering_world::Session for Owner {
    fn owns_file(&self, path: &Path) -> bool {
        self.1.get_or_init(|| self.0.own_work()).holds(path)
    }

    fn owns_commit(&self, commit: steering_project::git::ObjectId) -> bool {
        self.1.get_or_init(|| self.0.own_work()).made(commit)
    }

    fn has_room_for(&self, sizes: &[u64]) -> Option<bool> {
        Some(self.0.limits()?.have_room_for(sizes.iter().copied()))
    }
}

pub(super) fn context_of(session: &Session) -> Context {
    let owner = Arc::new(Owner(session.clone(), Default::default()));
    Context { views: session.views().clone(), session: Some(owner), cancel: Cancel::default() }
}
