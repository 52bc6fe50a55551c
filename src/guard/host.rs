//! What the policy engine borrows from JavaScript for the length of one call.

use napi::bindgen_prelude::*;
use std::cell::RefCell;
use steering_policy::{Host, Pattern};

pub struct JsHost<'e> {
    env: &'e Env,
    failure: RefCell<Option<Error>>,
}

impl<'e> JsHost<'e> {
    /// Runs `work`, whose result is thrown away if JavaScript failed on the way.
    pub fn with<T>(env: &'e Env, work: impl FnOnce(&dyn Host) -> T) -> Result<T> {
        let host = Self { env, failure: RefCell::new(None) };
        let result = work(&host);
        host.failure.into_inner().map_or(Ok(result), Err)
    }
}

/// A new RegExp has no `lastIndex` to carry over, and the engine caches its compiled form.
pub fn regexp<'e>(env: &'e Env, pattern: &Pattern) -> Result<Object<'e>> {
    let class: Function<FnArgs<(&str, &str)>, Object> = env.get_global()?.get_named_property_unchecked("RegExp")?;
    class.call((pattern.source.as_str(), pattern.flags.as_str()).into())
}

impl Host for JsHost<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn confirm(&self, pattern: &Pattern, text: &str) -> bool {
        let matched = regexp(self.env, pattern).and_then(|regexp| {
            let test: Function<&str, bool> = regexp.get_named_property_unchecked("test")?;
            test.apply(regexp, text)
        });
        matched.unwrap_or_else(|error| {
            self.failure.replace(Some(error));
            false
        })
    }
}
