//! Which project a folder belongs to.

use napi_derive::napi;
use steering_project::{Project, RealPath, git};

/// Internal: the enclosing work tree, or else the folder itself, with links resolved.
#[napi(catch_unwind)]
pub fn project_root(folder: String) -> String {
    Project::around(folder).root.to_string_lossy().into_owned()
}

/// Internal: the same folder in its repository's main work tree, if it lies in a linked one.
#[napi(catch_unwind)]
pub fn in_main_work_tree(folder: String) -> Option<String> {
    Some(git::in_main_work_tree(&RealPath::of(folder))?.to_string_lossy().into_owned())
}
