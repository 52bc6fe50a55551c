//! The files that a run saw, and whether they have changed since. Both are worked out on another thread.

use super::json::invalid;
use super::survey::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::sync::{Arc, OnceLock};
use steering_effects::Effect;
use steering_env::runtime::Cancel;
use steering_workspace::checkpoints::Session;
use steering_workspace::disk::{Abort, Disk};
use steering_workspace::view::{Changes, Inquiry, Run, Tested, Views};

fn with_view<T>(session: Option<Session>, abort: Abort, work: impl FnOnce(&Views, &Disk) -> T) -> T {
    let scanning = Views::scanning();
    work(session.as_ref().map_or(&scanning, Session::views), &Disk::new(abort).in_session(session.clone()))
}

/// What a later release or an edit has made unreadable is as good as absent.
fn stored(json: Option<String>) -> Option<Tested> {
    serde_json::from_str(&json?).ok()
}

/// Internal: the part of a call that may lead to an event which a rule ties to the files.
#[napi]
pub struct EventRun {
    #[napi(readonly)]
    pub event: String,
    run: Arc<Run>,
    session: Option<Session>,
}

#[napi]
impl EventRun {
    pub(super) fn new(event: String, run: Run, session: Option<Session>) -> Self {
        Self { event, run: Arc::new(run), session }
    }

    /// The files as they are, in JSON.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn files_now(&self) -> AsyncTask<OffThread<String>> {
        self.look(|run, views, _| run.files_now(views))
    }

    /// The files that the run saw, in JSON, given those from before its call.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn tested(&self, at_start: Option<String>) -> AsyncTask<OffThread<String>> {
        self.look(|run, views, disk| run.tested(stored(at_start), views, disk))
    }

    fn look(&self, work: impl FnOnce(&Run, &Views, &Disk) -> Tested + Send + 'static) -> AsyncTask<OffThread<String>> {
        let (run, session) = (self.run.clone(), self.session.clone());
        let look = move |views: &Views, disk: &Disk| serde_json::json!(work(&run, views, disk)).to_string();
        off_thread(move || with_view(session, Abort::default(), look))
    }
}

/// An evaluation's question to the disk, from the step that puts it to the answer.
pub struct Inquiring {
    session: Option<Session>,
    pub asked: Option<Box<Inquiry>>,
    answer: Arc<OnceLock<Changes>>,
    abort: Abort,
    cancel: Cancel,
}

impl Inquiring {
    pub fn new(session: Option<Session>) -> Self {
        let (asked, answer, abort, cancel) = Default::default();
        Self { session, asked, answer, abort, cancel }
    }

    /// `beside` is what the calls do that run at the same time.
    pub fn start(&mut self, tested: Option<String>, beside: &[Effect]) -> Result<AsyncTask<OffThread<()>>> {
        let mut inquiry = self.asked.take().ok_or_else(|| invalid("nothing was asked"))?;
        inquiry.effects.extend(beside.iter().map(|effect| Effect { command: None, ..effect.clone() }));
        self.answer = Arc::default();
        let (session, answer) = (self.session.clone(), self.answer.clone());
        let (abort, cancel) = (self.abort.clone(), self.cancel.clone());
        Ok(off_thread(move || {
            inquiry.tested = stored(tested);
            answer.get_or_init(|| with_view(session, abort, |views, disk| inquiry.run(views, disk, &cancel)));
        }))
    }

    pub fn answer(&self) -> Result<Changes> {
        if self.abort.has_fired() {
            return Err(invalid("the run was stopped"));
        }
        self.answer.get().cloned().ok_or_else(|| invalid("the files have not been looked at"))
    }

    pub fn abort(&self) {
        self.abort.fire();
        self.cancel.cancel();
    }
}
