//! A hook's last word. Agents run the call when a hook does not answer, and no timer fires on a thread that is busy.

use napi_derive::napi;
use std::io::Write;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Internal: when its time is up, it prints its reply and ends the process, whatever JavaScript is doing.
#[napi]
pub struct Deadline(Arc<Mutex<Option<String>>>);

#[napi]
impl Deadline {
    #[napi(constructor, catch_unwind)]
    pub fn new(milliseconds: u32, reply: String) -> napi::Result<Self> {
        let reply = Arc::new(Mutex::new(Some(reply)));
        let shared = reply.clone();
        std::thread::Builder::new().spawn(move || {
            std::thread::sleep(Duration::from_millis(milliseconds.into()));
            // The lock is held to the end, so that no second reply can follow.
            let reply = shared.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(text) = &*reply {
                _ = std::io::stdout().write_all(text.as_bytes()).and_then(|()| std::io::stdout().flush());
                // SAFETY: `_exit` takes no pointer. Unlike `exit`, it runs no destructor under the busy thread.
                unsafe { libc::_exit(0) }
            }
        })?;
        Ok(Self(reply))
    }

    /// With null, the deadline passes in silence.
    #[napi]
    pub fn set_reply(&self, reply: Option<String>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = reply;
    }
}
