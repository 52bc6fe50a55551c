//! Promises that other threads settle, through one thread-safe function for each JavaScript realm.
//!
//! napi's own async support would start a runtime when the addon loads, and make a thread-safe function for each call.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::{Arc, Mutex};

use napi::bindgen_prelude::{Function, PromiseRaw, ToNapiValue};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status, check_status, sys};
use napi_derive::napi;
use steering_env::runtime::{self, lock};
use steering_env::{Code, Error, Result};

use super::values::EnvFault;

type Bell = ThreadsafeFunction<(), (), (), Status, false, true>;
type Settle = Box<dyn FnOnce(&Env) + Send>;

/// Whether a request keeps the process alive until its reply.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    Process,
    Nothing,
}

/// `None` once the realm is gone; later replies are dropped, with whatever descriptors they hold.
#[derive(Clone, Default)]
pub struct Port(Arc<Mutex<Option<Mailbox>>>);

struct Mailbox {
    bell: Arc<Bell>,
    replies: Vec<Settle>,
    holds: usize,
}

/// Runs the environment's calls. Making one starts no thread.
#[napi]
pub struct EnvBridge {
    pub(super) port: Port,
}

#[napi]
impl EnvBridge {
    /// A thread-safe function needs something to call, so pass a function that does nothing.
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, nothing: Function<(), ()>) -> napi::Result<Self> {
        let port = Port::default();
        let receiver = port.clone();
        let bell = nothing.build_threadsafe_function().weak::<true>().build_callback(move |call| {
            receiver.deliver(&call.env);
            Ok(())
        })?;
        *lock(&port.0) = Some(Mailbox { bell: Arc::new(bell), replies: Vec::new(), holds: 0 });
        // Added after the bell was made, so it runs before Node tears the bell down.
        env.add_env_cleanup_hook(port.clone(), |port| {
            let mailbox = lock(&port.0).take();
            drop(mailbox);
        })?;
        Ok(Self { port })
    }
}

impl Port {
    /// Runs `work` on the blocking pool.
    pub fn blocking<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> napi::Result<PromiseRaw<'env, T>> {
        let (promise, reply) = self.request(env, Hold::Process)?;
        match runtime::get() {
            Ok(runtime) => drop(runtime.spawn_blocking(move || reply.send(work()))),
            Err(error) => reply.send::<T>(Err(error)),
        }
        Ok(promise)
    }

    pub fn spawn<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        hold: Hold,
        work: impl Future<Output = T> + Send + 'static,
    ) -> napi::Result<PromiseRaw<'env, T>> {
        let (promise, reply) = self.request(env, hold)?;
        match runtime::get() {
            Ok(runtime) => drop(runtime.spawn(async move { reply.send(Ok(work.await)) })),
            Err(error) => reply.send::<T>(Err(error)),
        }
        Ok(promise)
    }

    fn request<'env, T>(&self, env: &'env Env, hold: Hold) -> napi::Result<(PromiseRaw<'env, T>, Reply)> {
        let (mut deferred, mut promise) = (ptr::null_mut(), ptr::null_mut());
        // SAFETY: called on the realm's thread, with places for both results.
        check_status!(unsafe { sys::napi_create_promise(env.raw(), &mut deferred, &mut promise) })?;
        self.count_hold(env, hold, 1);
        let reply = Reply { port: self.clone(), deferred: Some(Deferred(deferred)), hold };
        Ok((PromiseRaw::new(env.raw(), promise), reply))
    }

    fn count_hold(&self, env: &Env, hold: Hold, change: isize) {
        let mut mailbox = lock(&self.0);
        let Some(mailbox) = mailbox.as_mut().filter(|_| hold == Hold::Process) else { return };
        mailbox.holds = mailbox.holds.saturating_add_signed(change);
        // SAFETY: called on the realm's thread, and the bell lives as long as the mailbox.
        unsafe {
            match mailbox.holds {
                0 => sys::napi_unref_threadsafe_function(env.raw(), mailbox.bell.raw()),
                _ => sys::napi_ref_threadsafe_function(env.raw(), mailbox.bell.raw()),
            }
        };
    }

    fn post(&self, settle: Settle) {
        let bell = lock(&self.0).as_mut().and_then(|mailbox| {
            mailbox.replies.push(settle);
            (mailbox.replies.len() == 1).then(|| mailbox.bell.clone())
        });
        // Rung outside the lock, which is the first thing that the woken thread wants.
        if let Some(bell) = bell {
            bell.call((), ThreadsafeFunctionCallMode::NonBlocking);
        }
    }

    fn deliver(&self, env: &Env) {
        let replies = lock(&self.0).as_mut().map(|mailbox| std::mem::take(&mut mailbox.replies));
        replies.into_iter().flatten().for_each(|settle| settle(env));
    }
}

struct Deferred(sys::napi_deferred);

// SAFETY: other threads only carry the pointer; `settle` needs an `Env`, which exists on the realm's thread alone.
unsafe impl Send for Deferred {}

impl Deferred {
    fn settle<T: ToNapiValue>(self, env: &Env, result: Result<T>) {
        let converted = result.and_then(|value| {
            // SAFETY: called on the realm's thread, inside a callback's handle scope.
            match catch_unwind(AssertUnwindSafe(|| unsafe { T::to_napi_value(env.raw(), value) })) {
                Ok(converted) => converted.map_err(|error| Error::new(Code::Unknown, error.reason.clone())),
                Err(_) => Err(panicked()),
            }
        });
        // SAFETY: as above, and the deferred is used once. These calls fail only in a realm that is being terminated.
        unsafe {
            match converted {
                Ok(value) => _ = sys::napi_resolve_deferred(env.raw(), self.0, value),
                Err(error) => {
                    sys::napi_get_and_clear_last_exception(env.raw(), &mut ptr::null_mut());
                    if let Ok(fault) = EnvFault::to_napi_value(env.raw(), error.into()) {
                        sys::napi_reject_deferred(env.raw(), self.0, fault);
                    }
                }
            }
        }
    }
}

fn panicked() -> Error {
    Error::new(Code::Unknown, "Internal error: the native call panicked")
}

/// The duty to settle a promise. If a panic drops it, the promise is rejected.
struct Reply {
    port: Port,
    deferred: Option<Deferred>,
    hold: Hold,
}

impl Reply {
    fn send<T: ToNapiValue + Send + 'static>(mut self, result: Result<T>) {
        self.post(result);
    }

    fn post<T: ToNapiValue + Send + 'static>(&mut self, result: Result<T>) {
        let Some(deferred) = self.deferred.take() else { return };
        let (port, hold) = (self.port.clone(), self.hold);
        self.port.post(Box::new(move |env| {
            port.count_hold(env, hold, -1);
            deferred.settle(env, result);
        }));
    }
}

impl Drop for Reply {
    fn drop(&mut self) {
        if self.deferred.is_some() {
            self.post::<()>(Err(panicked()));
        }
    }
}
