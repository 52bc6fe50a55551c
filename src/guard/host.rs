//! What the policy engine borrows from JavaScript.

use napi::bindgen_prelude::*;
use std::cell::RefCell;
use steering_policy::{Host, Pattern};

pub struct JsHost {
    env: Env,
    failure: RefCell<Option<Error>>,
}

impl JsHost {
    pub fn new(env: &Env) -> Self {
        Self { env: *env, failure: RefCell::new(None) }
    }

    /// Throws a result away if JavaScript failed while it was worked out.
    pub fn checked<T>(&self, result: T) -> Result<T> {
        self.failure.take().map_or(Ok(result), Err)
    }
}

/// A new RegExp has no `lastIndex` to carry over, and the engine caches its compiled form.
pub fn regexp<'e>(env: &'e Env, pattern: &Pattern) -> Result<Object<'e>> {
    let class: Function<FnArgs<(&str, &str)>, Object> = env.get_global()?.get_named_property_unchecked("RegExp")?;
    class.call((pattern.source.as_str(), pattern.flags.as_str()).into())
}

impl Host for JsHost {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok()
    }

    fn confirm(&self, pattern: &Pattern, text: &str) -> bool {
        let matched = regexp(&self.env, pattern).and_then(|regexp| {
            let test: Function<&str, bool> = regexp.get_named_property_unchecked("test")?;
            test.apply(regexp, text)
        });
        matched.unwrap_or_else(|error| {
            self.failure.replace(Some(error));
            false
        })
    }
}
