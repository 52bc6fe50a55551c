//! The git plugin's exports, for code that calls them outside a verdict.

use super::host::JsHost;
use super::json::{self, invalid};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use steering_policy::git::{self, Fact, Head, Key};
use steering_programs::Programs;

/// Internal: what is checked out. `Unchanged` is whatever was when the call began.
#[napi(discriminant = "kind", object_from_js = false)]
pub enum GitHead {
    Unchanged,
    Branch { name: String },
    Detached,
    Unknown,
}

impl From<Head> for GitHead {
    fn from(head: Head) -> Self {
        match head {
            Head::Unchanged => Self::Unchanged,
            Head::Branch(name) => Self::Branch { name },
            Head::Detached => Self::Detached,
            Head::Unknown => Self::Unknown,
        }
    }
}

/// Internal: what may be checked out after git has run with these arguments, of which `null` is an unknown one.
#[napi(catch_unwind)]
pub fn git_heads_after(args: Vec<Option<String>>, cwd: Option<String>) -> Vec<GitHead> {
    git::heads_after(&args, cwd.as_deref(), &Programs::default()).into_iter().map(GitHead::from).collect()
}

/// Internal: one of the plugin's `when` keys, with its value.
#[napi]
pub struct GitKey(Key);

#[napi]
impl GitKey {
    #[napi(constructor, catch_unwind)]
    pub fn new(name: String, value: Unknown) -> Result<Self> {
        // What is not plain data has the wrong shape.
        let key = Key::new(&name, &json::read(value).unwrap_or_default());
        key.map(Self).ok_or_else(|| invalid(format!("the git plugin has no key {name}")))
    }

    #[napi(getter)]
    pub fn is_well_formed(&self) -> bool {
        self.0.is_well_formed()
    }

    #[napi(getter)]
    pub fn needs_directory(&self) -> bool {
        self.0.needs_directory()
    }

    /// What to ask git.
    #[napi]
    pub fn arguments(&self) -> Vec<String> {
        self.0.query.arguments()
    }

    /// git's answer, or null if it had none.
    #[napi]
    pub fn read(&self, exit_code: i32, stdout: String) -> Option<Either3<String, u32, bool>> {
        Some(match self.0.query.read(exit_code, &stdout)? {
            Fact::Text(text) => Either3::A(text),
            Fact::Count(count) => Either3::B(count),
            Fact::Holds(holds) => Either3::C(holds),
        })
    }

    #[napi(catch_unwind)]
    pub fn accepts(&self, env: &Env, fact: Option<Either3<String, u32, bool>>) -> Result<bool> {
        let fact = fact.map(|fact| match fact {
            Either3::A(text) => Fact::Text(text),
            Either3::B(count) => Fact::Count(count),
            Either3::C(holds) => Fact::Holds(holds),
        });
        let host = JsHost::new(env);
        host.checked(self.0.accepts(fact.as_ref(), &host))
    }
}
