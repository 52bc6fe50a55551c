//! The files that the walker reads when a call runs a script, and what git says about them.

use crate::git::{Location, Repository};
use crate::kinds::{Kinds, is_dependency};
use crate::path::{RealPath, RepoPath};
use crate::project::Project;
use crate::{names, walk};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::rc::Rc;
use steering_shell::{Files, History, MAX_SCRIPT_BYTES, Unread};

/// A file with a NUL this early is no text, however large it is.
const SNIFFED_BYTES: u64 = 1024;
const MAX_LISTED: usize = 10_000;

/// One call's view. It touches nothing until it is asked.
pub struct ProjectFiles<'c> {
    cwd: &'c str,
    /// Set by any question, since the answer may be different later.
    was_asked: &'c Cell<bool>,
    project: OnceCell<Project>,
    /// `None` for one that could not be opened.
    repositories: RefCell<HashMap<Location, Option<Rc<Repository>>>>,
}

/// `None` if there is no file, or it is no text.
fn read_text(path: &Path) -> Result<Option<String>, Unread> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata,
        Ok(metadata) if !metadata.is_dir() => return Err(Unread::NotRegular),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(Unread::Unreadable),
        _ => return Ok(None),
    };
    let file = fs::File::open(path).map_err(|_| Unread::Unreadable)?;
    let read = |most: u64, bytes: &mut Vec<u8>| (&file).take(most).read_to_end(bytes).map_err(|_| Unread::Unreadable);
    let mut bytes = Vec::new();
    read(SNIFFED_BYTES, &mut bytes)?;
    if bytes.contains(&0) {
        return Ok(None);
    }
    if metadata.len() > MAX_SCRIPT_BYTES as u64 {
        return Err(Unread::Size);
    }
    read(MAX_SCRIPT_BYTES as u64, &mut bytes)?;
    if bytes.contains(&0) {
        return Ok(None);
    }
    Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
}

impl<'c> ProjectFiles<'c> {
    pub fn new(cwd: &'c str, was_asked: &'c Cell<bool>) -> Self {
        Self { cwd, was_asked, project: OnceCell::new(), repositories: RefCell::default() }
    }

    /// The nearest one, which may be a submodule.
    fn repository(&self, folder: &Path) -> Option<Rc<Repository>> {
        let location = Location::around(folder).ok()??;
        let mut known = self.repositories.borrow_mut();
        known.entry(location).or_insert_with_key(|location| location.open().ok().map(Rc::new)).clone()
    }

    fn history(&self, path: &RealPath, relative: &RepoPath, text: &str) -> History<String> {
        let Some(repository) = path.parent().and_then(|folder| self.repository(&folder)) else {
            return History::Untold;
        };
        match repository.committed_content(path) {
            Ok(Some(bytes)) => {
                let before = String::from_utf8_lossy(&bytes);
                if before.lines().eq(text.lines()) {
                    History::Committed
                } else {
                    History::Modified(before.into_owned())
                }
            }
            Ok(None) if !Kinds::default().is_in_output("", &relative.text()) => History::New,
            _ => History::Untold,
        }
    }
}

impl Files for ProjectFiles<'_> {
    fn text(&self, path: &str) -> Result<Option<String>, Unread> {
        self.was_asked.set(true);
        read_text(path.as_ref())
    }

    fn script(&self, path: &str) -> Result<Option<(String, History<String>)>, Unread> {
        self.was_asked.set(true);
        let path = Path::new(path);
        if path.strip_prefix(self.cwd).is_ok_and(|relative| is_dependency(&names::text_of(relative))) {
            return Ok(None);
        }
        // Most paths that are tried lead nowhere, which one system call shows.
        if !path.exists() {
            return Ok(None);
        }
        let real = RealPath::of(path);
        let project = self.project.get_or_init(|| Project::around(self.cwd));
        let Some(relative) = project.root.relative(&real) else { return Ok(None) };
        // The values in a secret file must not get into commands that a message quotes.
        let is_secret = [path, &real].iter().any(|path| Kinds::default().is_secret(&names::text_of(path)));
        if is_secret || is_dependency(&relative.text()) {
            return Ok(None);
        }
        let Some(text) = read_text(&real)? else { return Ok(None) };
        let history = self.history(&real, &relative, &text);
        Ok(Some((text, history)))
    }

    fn exists(&self, path: &str) -> bool {
        self.was_asked.set(true);
        Path::new(path).exists()
    }

    fn list(&self, path: &str) -> Vec<String> {
        self.was_asked.set(true);
        let entries = walk::list(path.as_ref(), MAX_LISTED).unwrap_or_default();
        let mut names: Vec<_> = entries.into_iter().filter_map(|entry| entry.name.into_string().ok()).collect();
        names.sort();
        names
    }

    fn work_tree(&self, folder: &str) -> Option<String> {
        self.was_asked.set(true);
        steering_shell::resolve_path(None, Location::around(folder.as_ref()).ok()??.work_tree?.to_str()?)
    }

    fn git_alias(&self, folder: &str, name: &str) -> Option<String> {
        self.was_asked.set(true);
        self.repository(folder.as_ref())?.alias(name)
    }
}
