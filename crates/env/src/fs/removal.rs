//! Removing and replacing entries. To Windows a link to a folder is a folder, and a read-only file has to stay.

use std::path::Path;
use std::{fs, io};

/// Removes a file or a link.
pub fn remove_entry(path: &Path) -> io::Result<()> {
    if is_folder_link(path) { fs::remove_dir(path) } else { with_write_access(path, || fs::remove_file(path)) }
}

/// `remove_dir_all`, also on the Windows volumes that remove no read-only file, such as one of git's objects.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    match fs::remove_dir_all(path) {
        Err(error) if cfg!(windows) && error.kind() == io::ErrorKind::PermissionDenied => {
            let entries = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
            for file in entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file())) {
                remove_entry(file.path())?;
            }
            fs::remove_dir_all(path)
        }
        removed => removed,
    }
}

/// Puts the file or link `new` in the place of the one at `path`.
pub fn rename_over(new: &Path, path: &Path) -> io::Result<()> {
    // A folder cannot take part in a replacement.
    if is_folder_link(path) || (is_folder_link(new) && fs::symlink_metadata(path).is_ok()) {
        remove_entry(path)?;
    }
    with_write_access(path, || fs::rename(new, path))
}

#[cfg(windows)]
fn is_folder_link(path: &Path) -> bool {
    use std::os::windows::fs::FileTypeExt;
    fs::symlink_metadata(path).is_ok_and(|found| found.file_type().is_symlink_dir())
}

#[cfg(unix)]
fn is_folder_link(_: &Path) -> bool {
    false
}

/// The file's other names share its flag, so that is cleared only on a volume that insists.
#[cfg(windows)]
fn with_write_access(path: &Path, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let refusal = match act() {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => error,
        done => return done,
    };
    let file = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file);
    let read_only = file.map(|file| file.permissions()).filter(fs::Permissions::readonly).ok_or(refusal)?;
    let mut writable = read_only.clone();
    #[expect(clippy::permissions_set_readonly_false, reason = "on Windows it clears one flag")]
    writable.set_readonly(false);
    fs::set_permissions(path, writable)?;
    act().inspect_err(|_| _ = fs::set_permissions(path, read_only))
}

#[cfg(unix)]
fn with_write_access(_: &Path, act: impl Fn() -> io::Result<()>) -> io::Result<()> {
    act()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn write_read_only(path: &Path) {
        fs::write(path, "old").unwrap();
        let mut permissions = fs::metadata(path).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }

    #[test]
    fn a_read_only_file_is_replaced_and_removed() {
        let scratch = tempfile::tempdir().unwrap();
        let [folder, file, new] = ["folder", "folder/file", "new"].map(|name| scratch.path().join(name));
        fs::create_dir(&folder).unwrap();
        write_read_only(&file);
        assert!(rename_over(&new, &file).is_err());
        assert!(fs::metadata(&file).unwrap().permissions().readonly());

        fs::write(&new, "new").unwrap();
        rename_over(&new, &file).unwrap();
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");

        write_read_only(&file);
        remove_entry(&file).unwrap();
        assert!(!file.exists());

        write_read_only(&file);
        remove_tree(&folder).unwrap();
        assert!(!folder.exists());
    }
}
