//! What the sessions of one process share, and what the user can do with it: undo a call, and revoke an approval.

use super::json::{self, invalid};
use super::off_thread::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::Serialize;
use std::path::Path;
use std::rc::Rc;
use steering_guard::{Store, approvals};
use steering_timeline::UndoRequest;

/// Internal: a command that the user has allowed for good.
#[napi(object, object_from_js = false)]
pub struct Approval {
    pub id: String,
    pub project: String,
    pub rule: String,
    pub source: String,
    pub subject: String,
    pub created: String,
}

fn convert(approvals: std::result::Result<Vec<approvals::Approval>, String>) -> Result<Vec<Approval>> {
    let convert_one = |approval: approvals::Approval| {
        let id = approval.id().to_owned();
        let approvals::Approval { project, rule, source, subject, created, .. } = approval;
        Approval { id, project, rule, source, subject, created }
    };
    Ok(approvals.map_err(invalid)?.into_iter().map(convert_one).collect())
}

fn as_json(result: std::io::Result<impl Serialize>) -> String {
    serde_json::json!(result.map_err(|error| error.to_string())).to_string()
}

/// Internal. Making one touches no file.
#[napi(js_name = "Store")]
pub struct JsStore(pub(super) Rc<Store>);

#[napi]
impl JsStore {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        #[napi(ts_arg_type = "{ home: string; checkpoints: string; approvals: string }")] places: Unknown,
        is_lasting: bool,
    ) -> Result<Self> {
        Ok(Self(Rc::new(Store::new(json::read(places)?, is_lasting))))
    }

    /// JSON: `{ Ok }` or `{ Err }`.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn checkpoints(&self, cwd: String) -> AsyncTask<OffThread<String>> {
        let checkpoints = self.0.checkpoints.clone();
        off_thread(move || as_json(checkpoints.list(Path::new(&cwd))))
    }

    /// JSON: `{ Ok }` or `{ Err }`.
    #[napi(ts_return_type = "Promise<string>")]
    pub fn undo(&self, cwd: String, id: Option<i64>, dry_run: bool) -> Result<AsyncTask<OffThread<String>>> {
        let id = id.map(u64::try_from).transpose().map_err(invalid)?;
        let request = UndoRequest { cwd: cwd.into(), id, dry_run };
        let checkpoints = self.0.checkpoints.clone();
        Ok(off_thread(move || as_json(checkpoints.undo(&request))))
    }

    /// Those of the project that `cwd` is in, or of every project.
    #[napi(catch_unwind)]
    pub fn approvals(&self, cwd: Option<String>) -> Result<Vec<Approval>> {
        convert(self.0.approvals.list(cwd.as_deref()))
    }

    /// Each of `ids` is an approval's id, or `all` for those of the project. Gives those that were revoked.
    #[napi(catch_unwind)]
    pub fn revoke(&self, ids: Vec<String>, cwd: String) -> Result<Vec<Approval>> {
        convert(self.0.approvals.revoke(&ids, &cwd))
    }
}
