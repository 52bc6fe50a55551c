//! The timeline names a file by its real path, as [text](steering_project::names).

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use steering_env::fs::{remove_entry, remove_tree};
pub(crate) use steering_project::names::{path_of, text_of};
pub(crate) use steering_project::platform::below;
use steering_project::{RepoPath, names, platform, walk};

pub(crate) fn join(folder: &str, path: &RepoPath) -> String {
    if path.is_top() { folder.to_owned() } else { platform::join(folder, &path.text()) }
}

pub(crate) fn holds(folder: &str, path: &str) -> bool {
    below(folder, path).is_some()
}

/// The folders above a path, nearest first.
pub(crate) fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[..slash]).filter(|folder| !folder.is_empty())
}

/// Whether a link has taken the place of a folder above it, so that what the path now leads to is another file.
pub(crate) fn is_behind_link(path: &str) -> bool {
    folders_above(path).any(|folder| path_of(folder).is_symlink())
}

/// The entries at and below `folder`.
pub(crate) fn subtree<'m, T>(
    map: &'m BTreeMap<String, T>,
    folder: &str,
) -> impl Iterator<Item = (&'m String, &'m T)> + use<'m, T> {
    let stem = folder.trim_end_matches('/');
    map.get_key_value(folder).into_iter().chain(map.range(format!("{stem}/")..format!("{stem}0")))
}

/// For the user: from `root` if it lies below it.
pub(crate) fn shown(root: &str, path: &str) -> String {
    names::shown(match below(root, path) {
        Some("") => ".",
        inside => inside.unwrap_or(path),
    })
}

/// The files in a folder and below it, by their paths from it. A missing folder has none.
pub(crate) fn files_below(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut waiting = vec![PathBuf::new()];
    while let Some(inside) = waiting.pop() {
        let entries = match walk::list(&folder.join(&inside), usize::MAX) {
            Err(error) if walk::is_missing(&error) => continue,
            listed => listed?,
        };
        for entry in entries {
            let list = if entry.kind.is_dir() { &mut waiting } else { &mut files };
            list.push(inside.join(entry.name));
        }
    }
    Ok(files)
}

/// Removes a file or a folder of the store's, if it is there.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => remove_tree(path),
        Ok(_) => remove_entry(path),
        Err(error) if walk::is_missing(&error) => Ok(()),
        Err(error) => Err(error),
    }
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    #[cfg(unix)]
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(mode);
    #[cfg(not(unix))]
    let permissions = {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        permissions
    };
    fs::set_permissions(path, permissions)
}
