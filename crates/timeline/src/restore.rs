//! Putting one file, branch or stash back. Nothing here removes what it did not make.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::refs::Target;
use gix::refs::transaction::{Change, LogChange, PreviousValue, RefEdit, RefLog};

use super::key::Key;
use super::record::{Content, SavedFile};
use super::store::{object_path, pipe, private};
use steering_project::git::{RefFormat, Repository};
use steering_project::{FileKind, RealPath, Stamp};

/// One name for all, so that an undo which is run again clears what a killed one left.
pub(super) const TEMPORARY: &str = ".pi-steering-undo.tmp";

/// Why `path` cannot be written without removing something, or without writing somewhere else through a link.
pub(super) fn obstacle(path: &Path) -> Option<String> {
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file() && !found.is_symlink()) {
        return Some("a folder or a special file has its name now".to_owned());
    }
    let mut folders = path.ancestors().skip(1);
    let blocked = folders.find(|folder| fs::symlink_metadata(folder).is_ok_and(|found| !found.is_dir()))?;
    Some(format!("{} is no longer a folder", blocked.display()))
}

fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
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

pub(super) struct Restorer<'a> {
    pub store: &'a Path,
    pub root: &'a RealPath,
    pub folder_modes: &'a BTreeMap<Key, u32>,
    /// Folders that were made with write permission, which they did not have.
    pub to_seal: Vec<(PathBuf, u32)>,
}

impl Restorer<'_> {
    /// The file appears whole or not at all. `replaces` says that what is there has been saved.
    pub fn file(&mut self, path: &Path, file: &SavedFile, content: &Content, replaces: bool) -> io::Result<()> {
        self.make_folders(path)?;
        let temporary = path.with_file_name(TEMPORARY);
        _ = fs::remove_file(&temporary);
        let written = self.write(&temporary, file, content, replaces).and_then(|()| match fs::symlink_metadata(path) {
            Ok(_) if !replaces => Err(io::Error::other("another file has just been made there")),
            _ => fs::rename(&temporary, path),
        });
        written.inspect_err(|_| _ = fs::remove_file(&temporary))
    }

    fn write(&self, path: &Path, file: &SavedFile, content: &Content, replaces: bool) -> io::Result<()> {
        let copy = File::open(object_path(self.store, content))?;
        let check =
            |read: Content| if read == *content { Ok(()) } else { Err(io::Error::other("its copy is damaged")) };
        if file.kind == FileKind::Link {
            let mut target = Vec::new();
            check(pipe(copy, &mut target)?)?;
            #[cfg(unix)]
            return std::os::unix::fs::symlink(target.to_path_lossy(), path);
            #[cfg(windows)]
            return std::os::windows::fs::symlink_file(target.to_path_lossy(), path);
        }
        let written = private().create_new(true).open(path)?;
        check(pipe(copy, &written)?)?;
        if replaces {
            written.sync_all()?;
        }
        set_mode(path, file.mode)
    }

    fn make_folders(&mut self, path: &Path) -> io::Result<()> {
        let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
        for folder in missing.into_iter().rev() {
            match fs::create_dir(folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                made => made?,
            }
            if let Some(&mode) = self.folder_modes.get(&Key::of(folder, self.root)) {
                set_mode(folder, mode | 0o700)?;
                self.to_seal.extend((mode & 0o700 != 0o700).then(|| (folder.to_owned(), mode)));
            }
        }
        Ok(())
    }

    pub fn finish(self) {
        self.to_seal.iter().rev().for_each(|(folder, mode)| _ = set_mode(folder, *mode));
    }
}

/// Makes a branch, or pushes a stash. These are the only writes to a repository.
pub(super) fn reference(repository: &Repository, name: &str, commit: ObjectId, message: &str) -> Result<(), String> {
    let is_stash = name == "refs/stash";
    if repository.ref_format() == RefFormat::Reftable {
        return reference_through_git(repository, name, commit, message);
    }
    let log = LogChange { mode: RefLog::AndReference, force_create_reflog: is_stash, message: message.into() };
    let expected = if is_stash { PreviousValue::Any } else { PreviousValue::MustNotExist };
    let change = Change::Update { log, expected, new: Target::Object(commit) };
    let edit = RefEdit { change, name: name.try_into().map_err(|_| "its name is not valid")?, deref: false };
    let time = format!("{} +0000", Stamp::now() / 1_000_000_000);
    let committer = gix::actor::SignatureRef { name: "pi-steering".into(), email: "".into(), time: &time };
    repository.gix().edit_references_as([edit], Some(committer)).map(drop).map_err(|error| error.to_string())
}

/// gix cannot write a reftable.
fn reference_through_git(repository: &Repository, name: &str, commit: ObjectId, message: &str) -> Result<(), String> {
    let commit = commit.to_string();
    let mut arguments = vec!["update-ref", "--no-deref", "--create-reflog"];
    if !message.is_empty() {
        arguments.extend(["-m", message]);
    }
    arguments.extend(["--", name, &commit]);
    if name != "refs/stash" {
        // An empty old value says that the ref must not exist.
        arguments.push("");
    }
    let output = repository.location().run_git(&arguments).map_err(|error| format!("git failed: {error}"))?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()) }
}
