//! A tool call as the runtime hands it over.

use super::json;
use napi::bindgen_prelude::*;
use napi_derive::napi;
use steering_policy::FileOperation;

/// Internal: a call in terms that are the same for every host.
#[napi(object, object_to_js = false)]
pub struct NeutralCall<'e> {
    /// The name by which rules know the tool.
    pub tool: String,
    /// The fields that rules and observers look at.
    pub input: Unknown<'e>,
    /// Set for a shell.
    pub command: Option<String>,
    /// The command is PowerShell, and not bash.
    pub is_powershell: Option<bool>,
    pub has_timeout: Option<bool>,
    /// Set for a file tool.
    #[napi(ts_type = "readonly { kind: string; path: string; search?: string[] }[]")]
    pub files: Option<Unknown<'e>>,
}

impl NeutralCall<'_> {
    pub fn file_operations(&self) -> Result<Option<Vec<FileOperation>>> {
        self.files.map(json::read).transpose()
    }
}
