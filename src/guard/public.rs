//! Judges a call by rules that are plain data, for any extension.

use super::host::JsHost;
use super::json::{self, invalid};
use super::shape::syntax_error;
use super::verdict::{self, Finding};
use super::walked::directory;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};
use std::rc::Rc;
use steering_guard::{Answer, Call, Guard, Options};
use steering_policy::{Policy, standalone_config};

#[napi(object, object_from_js = false)]
pub struct Verdict {
    /// Set when the call should not run as it is. Its action is `block`, or `ask` if the user could still allow it.
    pub block: Option<Finding>,
    /// Empty when `block` is set.
    pub warnings: Vec<Finding>,
}

/// Internal, behind the public class of this name. The rules have the shape of a config's rules, without functions, and there is no history.
#[napi]
pub struct RuleSet {
    guard: Rc<Guard>,
    host: Rc<JsHost>,
}

#[napi]
impl RuleSet {
    /// Throws an error that names the rule if one is malformed.
    #[napi(constructor, catch_unwind)]
    pub fn new(
        env: &Env,
        #[napi(ts_arg_type = "readonly object[]")] rules: Unknown,
        #[napi(ts_arg_type = "{ packs?: 'all' | 'none' | readonly string[] }")] options: Option<Unknown>,
    ) -> Result<Self> {
        let home = std::env::home_dir().map(|home| json!({ "HOME": home.to_string_lossy() }));
        let options: Value = options.map(json::read).transpose()?.unwrap_or_default();
        let syntax = |pattern: &_| syntax_error(env, pattern);
        let mut config = standalone_config(json::read(rules)?, &options["packs"], &syntax).map_err(invalid)?;
        config.insert("env".to_owned(), home.unwrap_or(json!({})));
        let policy = serde_json::from_value(config.into()).and_then(Policy::new).map_err(invalid)?;
        let host = Rc::new(JsHost::new(env));
        let guard = Guard::new(Rc::new(policy), host.clone(), Options { is_local: true, ..Options::default() });
        Ok(Self { guard, host })
    }

    /// Judges a call that is given in JSON, on this thread.
    #[napi(catch_unwind)]
    pub fn check(&self, call: String) -> Result<Verdict> {
        let call: Call = serde_json::from_str(&call).map_err(invalid)?;
        let analysis = self.guard.analyse(Call { cwd: directory(&call.cwd)?, ..call }, None);
        let found = self.guard.judge(analysis.clone(), None).run(|_| Answer::Nothing);
        let verdict::GuardVerdict { block, warnings, .. } = verdict::convert(found, &analysis);
        self.host.checked(Verdict { block, warnings })
    }
}
