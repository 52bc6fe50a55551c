//! The files that the walker reads when a call runs a script, and what git says about them.

use crate::git::{Location, Overrides, Repository};
use crate::kinds::{Kinds, is_dependency};
use crate::names;
use std::cell::{OnceCell, RefCell};
use std::fs;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use steering_shell::{Files, History, MAX_SCRIPT_BYTES, Unread};

/// A file with a NUL this early is no text, however large it is.
const SNIFFED_BYTES: u64 = 1024;
const MAX_LISTED: usize = 10_000;

/// One call's view. It touches nothing until it is asked.
pub struct ProjectFiles<'c> {
    cwd: &'c str,
    /// The enclosing work tree, or else the session's directory, with links resolved.
    root: OnceCell<Option<PathBuf>>,
    repositories: RefCell<Vec<(Location, Option<Rc<Repository>>)>>,
}

fn locate(folder: &Path) -> Option<Location> {
    let ceilings = Overrides::from_process().ceilings;
    Location::find(folder, &Overrides { ceilings, ..Overrides::default() }).ok().flatten()
}

fn text_of(path: &Path) -> String {
    names::text_of(path.as_os_str())
}

fn read_text(path: &Path) -> Result<Option<String>, Unread> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => metadata,
        Ok(metadata) if !metadata.is_dir() => return Err(Unread::NotRegular),
        Err(error) if error.kind() == ErrorKind::PermissionDenied => return Err(Unread::Unreadable),
        _ => return Ok(None),
    };
    let (file, mut bytes) = (fs::File::open(path).map_err(|_| Unread::Unreadable)?, Vec::new());
    let read = |most: u64, bytes: &mut Vec<u8>| (&file).take(most).read_to_end(bytes).map_err(|_| Unread::Unreadable);
    read(SNIFFED_BYTES, &mut bytes)?;
    if !bytes.contains(&0) {
        if metadata.len() > MAX_SCRIPT_BYTES as u64 {
            return Err(Unread::Size);
        }
        read(MAX_SCRIPT_BYTES as u64, &mut bytes)?;
    }
    Ok((!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned()))
}

impl<'c> ProjectFiles<'c> {
    pub fn new(cwd: &'c str) -> Self {
        Self { cwd, root: OnceCell::new(), repositories: RefCell::default() }
    }

    fn root(&self) -> Option<&Path> {
        let find = || {
            locate(self.cwd.as_ref()).and_then(|found| found.work_tree).or_else(|| dunce::canonicalize(self.cwd).ok())
        };
        self.root.get_or_init(find).as_deref()
    }

    /// The nearest one, which may be a submodule.
    fn repository(&self, folder: &Path) -> Option<Rc<Repository>> {
        let (location, mut known) = (locate(folder)?, self.repositories.borrow_mut());
        if let Some((_, repository)) = known.iter().find(|(own, _)| *own == location) {
            return repository.clone();
        }
        let repository = location.open().ok().map(Rc::new);
        known.push((location, repository.clone()));
        repository
    }

    fn history(&self, path: &Path, relative: &Path, text: &str) -> History<String> {
        let committed = path
            .parent()
            .and_then(|folder| self.repository(folder))
            .map(|repository| repository.committed_content(path));
        match committed {
            Some(Ok(Some(bytes))) => match String::from_utf8_lossy(&bytes) {
                before if before.lines().eq(text.lines()) => History::Committed,
                before => History::Modified(before.into_owned()),
            },
            Some(Ok(None)) if !Kinds::default().is_in_output("", &text_of(relative)) => History::New,
            _ => History::Untold,
        }
    }
}

impl Files for ProjectFiles<'_> {
    fn text(&self, path: &str) -> Result<Option<String>, Unread> {
        read_text(path.as_ref())
    }

    fn script(&self, path: &str) -> Result<Option<(String, History<String>)>, Unread> {
        let path = Path::new(path);
        if path.strip_prefix(self.cwd).is_ok_and(|relative| is_dependency(&text_of(relative))) {
            return Ok(None);
        }
        // Most paths that are tried lead nowhere, which one system call shows.
        if !path.exists() {
            return Ok(None);
        }
        let Ok(real) = dunce::canonicalize(path) else { return Ok(None) };
        let Some(relative) = self.root().and_then(|root| real.strip_prefix(root).ok()) else { return Ok(None) };
        // The values in a secret file must not get into commands that a message quotes.
        let is_secret = [path, &real].iter().any(|path| Kinds::default().is_secret(&text_of(path)));
        if is_secret || is_dependency(&text_of(relative)) {
            return Ok(None);
        }
        let Some(text) = read_text(&real)? else { return Ok(None) };
        let history = self.history(&real, relative, &text);
        Ok(Some((text, history)))
    }

    fn exists(&self, path: &str) -> bool {
        Path::new(path).exists()
    }

    fn list(&self, path: &str) -> Vec<String> {
        let entries = fs::read_dir(path).into_iter().flatten().take(MAX_LISTED).flatten();
        let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    fn work_tree(&self, folder: &str) -> Option<String> {
        steering_shell::resolve_path(None, locate(folder.as_ref())?.work_tree?.to_str()?)
    }

    fn git_alias(&self, folder: &str, name: &str) -> Option<String> {
        self.repository(folder.as_ref())?.alias(name)
    }
}
