//! The files that a run saw, and whether they have changed since. Both are worked out on another thread.

use super::json::invalid;
use super::survey::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::sync::{Arc, OnceLock};
use steering_effects::Effect;
use steering_world::Context;
use steering_world::freshness::{Changes, Inquiry, Run, Tested};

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
    context: Context,
}

#[napi]
impl EventRun {
    pub(super) fn new(event: String, run: Run, context: Context) -> Self {
        Self { event, run: Arc::new(run), context }
    }

    /// The files as they are, in JSON.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn files_now(&self) -> AsyncTask<OffThread<String>> {
        self.look(|run, context| run.files_now(context))
    }

    /// The files that the run saw, in JSON, given those from before its call.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn tested(&self, at_start: Option<String>) -> AsyncTask<OffThread<String>> {
        self.look(|run, context| run.tested(stored(at_start), context))
    }

    fn look(&self, work: impl FnOnce(&Run, &Context) -> Tested + Send + 'static) -> AsyncTask<OffThread<String>> {
        let (run, context) = (self.run.clone(), self.context.clone());
        off_thread(move || serde_json::json!(work(&run, &context)).to_string())
    }
}

/// An evaluation's question to the disk, from the step that puts it to the answer.
pub struct Inquiring {
    pub context: Context,
    pub asked: Option<Box<Inquiry>>,
    answer: Arc<OnceLock<Changes>>,
}

impl Inquiring {
    pub fn new(context: Context) -> Self {
        Self { context, asked: None, answer: Arc::default() }
    }

    /// `beside` is what the calls do that run at the same time.
    pub fn start(&mut self, tested: Option<String>, beside: &[Effect]) -> Result<AsyncTask<OffThread<()>>> {
        let mut inquiry = self.asked.take().ok_or_else(|| invalid("nothing was asked"))?;
        inquiry.effects.extend(beside.iter().map(|effect| Effect { command: None, ..effect.clone() }));
        self.answer = Arc::default();
        let (context, answer) = (self.context.clone(), self.answer.clone());
        Ok(off_thread(move || {
            inquiry.tested = stored(tested);
            answer.get_or_init(|| inquiry.run(&context));
        }))
    }

    pub fn answer(&self) -> Result<Changes> {
        if self.context.cancel.is_cancelled() {
            return Err(invalid("the run was stopped"));
        }
        self.answer.get().cloned().ok_or_else(|| invalid("the files have not been looked at"))
    }

    pub fn abort(&self) {
        self.context.cancel.cancel();
    }
}
