//! The binding of masking. Secret values stay on this side: JavaScript only ever gets masked text back.

use super::engine::Engine;
use super::survey::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use steering_project::secrets::{Mask, Secrets};

/// Internal: the secret values of one project.
#[napi(js_name = "Secrets")]
pub struct JsSecrets(pub(super) Arc<Shared>);

pub(super) struct Shared {
    secrets: Mutex<Secrets>,
    /// Apart from `secrets`, so that masking never waits for the disk.
    mask: Mutex<Arc<Mask>>,
}

impl Shared {
    pub fn refresh(&self) -> Vec<String> {
        let mut secrets = self.secrets.lock().unwrap_or_else(PoisonError::into_inner);
        let problems = secrets.refresh();
        *self.mask.lock().unwrap_or_else(PoisonError::into_inner) = secrets.mask();
        problems
    }

    pub fn mask(&self) -> Arc<Mask> {
        self.mask.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[napi]
impl JsSecrets {
    #[napi(constructor, catch_unwind)]
    pub fn new(project: String, home: String, variables: HashMap<String, String>, engine: &Engine) -> Self {
        let secrets = Secrets::new(project.as_ref(), home.as_ref(), engine.policy().kinds.clone(), variables);
        Self(Arc::new(Shared { mask: Mutex::new(secrets.mask()), secrets: Mutex::new(secrets) }))
    }

    /// Reads what has changed, off this thread. Gives a sentence for each file that could not be read.
    #[napi(ts_return_type = "Promise<Array<string>>")]
    pub fn refresh(&self) -> AsyncTask<OffThread<Vec<String>>> {
        let shared = self.0.clone();
        off_thread(move || shared.refresh())
    }

    /// Null if the text holds no value that was known at the last refresh.
    #[napi(catch_unwind)]
    pub fn mask(&self, text: String) -> Option<String> {
        self.0.mask().apply(&text)
    }

    /// The same for text that is stored, where whatever looks like a secret is hidden too.
    #[napi(catch_unwind)]
    pub fn redact(&self, text: String) -> Option<String> {
        self.0.mask().redact(&text)
    }

    /// The marks in the text that stand for a known value.
    #[napi(catch_unwind)]
    pub fn marks_in(&self, text: String) -> Vec<String> {
        self.0.mask().marks_in(&text).into_iter().map(str::to_owned).collect()
    }

    /// For a process that ends with this event, and so has no thread to keep free.
    #[napi(catch_unwind)]
    pub fn refresh_now(&self) -> Vec<String> {
        self.0.refresh()
    }
}
