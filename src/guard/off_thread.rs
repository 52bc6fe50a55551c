//! Work on the disk, done on one of libuv's threads.

use napi::bindgen_prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A promise of what a function gives on another thread. A panic there rejects it.
pub struct OffThread<T>(Option<Box<dyn FnOnce() -> T + Send>>);

pub fn off_thread<T>(work: impl FnOnce() -> T + Send + 'static) -> AsyncTask<OffThread<T>>
where
    T: ToNapiValue + TypeName + Send + 'static,
{
    AsyncTask::new(OffThread(Some(Box::new(work))))
}

impl<T: ToNapiValue + TypeName + Send + 'static> Task for OffThread<T> {
    type Output = T;
    type JsValue = T;

    fn compute(&mut self) -> Result<T> {
        let work = self.0.take().ok_or_else(|| Error::from_reason("the work has been done already"))?;
        catch_unwind(AssertUnwindSafe(work)).map_err(|_| Error::from_reason("looking at the disk panicked"))
    }

    fn resolve(&mut self, _: Env, output: T) -> Result<T> {
        Ok(output)
    }
}
