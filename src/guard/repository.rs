//! Finds a git repository and its branch for the git plugin. Node's `fs` would take half of a verdict.
//! Whenever git might say otherwise, there is no answer.

use napi_derive::napi;
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Internal.
#[napi(object, object_from_js = false)]
pub struct Repository {
    /// Names the work tree.
    pub git_dir: String,
    pub common_dir: String,
    /// Empty on a detached HEAD.
    pub branch: Option<String>,
}

/// Internal: the repository that `cwd` is in, if `user` owns it.
#[napi(catch_unwind)]
pub fn find_repository(cwd: String, user: Option<u32>) -> Option<Repository> {
    let git_dir = git_dir_of(Path::new(&cwd), user)?;
    let common_dir =
        text_of(&git_dir.join("commondir")).ok()?.map_or(git_dir.clone(), |text| git_dir.join(text.trim()));
    let head = git_dir.join("HEAD");
    let is_complete = ["objects", "refs"].iter().all(|name| common_dir.join(name).exists());
    (is_complete && fs::symlink_metadata(&head).ok()?.is_file()).then_some(())?;
    let branch = branch_in(fs::read_to_string(head).ok()?.trim_end(), &common_dir);
    Some(Repository { git_dir: git_dir.to_str()?.to_owned(), common_dir: common_dir.to_str()?.to_owned(), branch })
}

fn git_dir_of(cwd: &Path, user: Option<u32>) -> Option<PathBuf> {
    let start = dunce::canonicalize(Some(cwd).filter(|cwd| cwd.is_absolute())?).ok()?;
    let mut first_device = None;
    for folder in start.ancestors() {
        let (device, owner) = device_and_owner(&fs::metadata(folder).ok()?);
        (*first_device.get_or_insert(device) == device).then_some(())?;
        let dot_git = folder.join(".git");
        if let Some(found) = metadata_of(&dot_git).ok()? {
            // git refuses another user's repository unless it is listed as safe.
            (owner == user && device_and_owner(&found).1 == user).then_some(())?;
            if found.is_dir() {
                return Some(dot_git);
            }
            // A linked worktree or a submodule has a file here that points to its real directory.
            let text = text_of(&dot_git).ok()??;
            return dunce::canonicalize(folder.join(text.strip_prefix("gitdir: ")?.trim_end_matches(['\r', '\n'])))
                .ok();
        }
        // This may be a bare repository, or the inside of a `.git`.
        metadata_of(&folder.join("HEAD")).ok()?.is_none().then_some(())?;
    }
    None
}

fn branch_in(head: &str, common_dir: &Path) -> Option<String> {
    if matches!(head.len(), 40 | 64) && head.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Some(String::new());
    }
    // The reftable format keeps only a placeholder in HEAD.
    let is_name = |name: &&str| !matches!(*name, "" | ".invalid") && !name.contains(char::is_whitespace);
    let name = head.strip_prefix("ref: refs/heads/").filter(is_name)?;
    let is_alias =
        text_of(&common_dir.join("refs/heads").join(name)).ok()?.is_some_and(|text| text.starts_with("ref:"));
    (!is_alias).then(|| name.to_owned())
}

fn metadata_of(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// Only a regular file is read, since opening a FIFO would never return.
fn text_of(path: &Path) -> io::Result<Option<String>> {
    metadata_of(path)?.filter(Metadata::is_file).map(|_| fs::read_to_string(path)).transpose()
}

#[cfg(unix)]
fn device_and_owner(metadata: &Metadata) -> (u64, Option<u32>) {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), Some(metadata.uid()))
}

#[cfg(not(unix))]
fn device_and_owner(_: &Metadata) -> (u64, Option<u32>) {
    (0, None)
}
