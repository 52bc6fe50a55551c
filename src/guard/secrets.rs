//! The binding of masking. Secret values stay on this side: JavaScript only ever gets masked text back.

use super::survey::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use steering_workspace::secrets::{Mask, Secrets};

/// Internal: the secret values of one project.
#[napi(js_name = "Secrets")]
pub struct JsSecrets(Arc<Shared>);

struct Shared {
    secrets: Mutex<Secrets>,
    /// Apart from `secrets`, so that masking never waits for the disk.
    mask: Mutex<Arc<Mask>>,
}

#[napi]
impl JsSecrets {
    #[napi(constructor, catch_unwind)]
    pub fn new(project: String, home: String, variables: HashMap<String, String>) -> Self {
        let secrets = Secrets::new(project.as_ref(), home.as_ref(), variables);
        Self(Arc::new(Shared { mask: Mutex::new(secrets.mask()), secrets: Mutex::new(secrets) }))
    }

    /// Reads what has changed, off this thread. Gives a sentence for each file that could not be read.
    #[napi(ts_return_type = "Promise<Array<string>>")]
    pub fn refresh(&self) -> AsyncTask<OffThread<Vec<String>>> {
        let shared = self.0.clone();
        off_thread(move || {
            let mut secrets = shared.secrets.lock().unwrap_or_else(PoisonError::into_inner);
            let problems = secrets.refresh();
            *shared.mask.lock().unwrap_or_else(PoisonError::into_inner) = secrets.mask();
            problems
        })
    }

    /// Null if the text holds no value that was known at the last refresh.
    #[napi(catch_unwind)]
    pub fn mask(&self, text: String) -> Option<String> {
        self.0.mask.lock().unwrap_or_else(PoisonError::into_inner).apply(&text)
    }
}
