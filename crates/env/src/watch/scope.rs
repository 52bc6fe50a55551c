//! What a target stands for at the moment: where its path leads, and which names on the way could redirect it.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

const MAX_LINKS: usize = 40;

pub struct Target {
    pub path: PathBuf,
    pub recursive: bool,
    pub exclude_hidden: bool,
    pub exclude_names: Vec<String>,
}

impl Target {
    pub(super) fn excludes(&self, name: &OsStr) -> bool {
        (self.exclude_hidden && name.as_encoded_bytes().starts_with(b"."))
            || self.exclude_names.iter().any(|excluded| name == excluded.as_str())
    }

    /// The path to report for `below`. It stops before a name that is not UTF-8, and so covers it.
    pub(super) fn report(&self, below: &Path) -> String {
        let mut path = self.path.clone();
        path.extend(below.iter().map_while(OsStr::to_str));
        path.to_string_lossy().into_owned()
    }
}

pub(super) struct Scope {
    pub target: Arc<Target>,
    /// Each name that was looked up, links and a last missing one included, under its parent's real path.
    pub steps: Vec<PathBuf>,
    /// The real path of the target, if it exists.
    pub root: Option<PathBuf>,
}

impl Scope {
    pub fn resolve(target: &Arc<Target>) -> Self {
        let mut steps = Vec::new();
        let root = follow(&target.path, &mut steps);
        Self { target: target.clone(), steps, root }
    }

    /// The directories in which the steps are looked up.
    pub fn anchors(&self) -> Vec<PathBuf> {
        let mut anchors: Vec<PathBuf> = self.steps.iter().filter_map(|step| Some(step.parent()?.to_owned())).collect();
        anchors.sort();
        anchors.dedup();
        anchors
    }

    pub fn is_step(&self, path: &Path) -> bool {
        // Elsewhere a missing name can appear in another case.
        let is_same = |step: &PathBuf| match cfg!(target_os = "linux") {
            true => step.as_os_str() == path.as_os_str(),
            false => step.as_os_str().eq_ignore_ascii_case(path),
        };
        self.steps.iter().any(is_same)
    }

    /// `path` relative to the root, if it is the root or something below it that is watched.
    pub fn relative<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let below = path.strip_prefix(self.root.as_ref()?).ok()?;
        let in_reach = self.target.recursive || below.iter().nth(1).is_none();
        (in_reach && !below.iter().any(|name| self.target.excludes(name))).then_some(below)
    }
}

/// Resolves `path` a name at a time, as the kernel does.
fn follow(path: &Path, steps: &mut Vec<PathBuf>) -> Option<PathBuf> {
    let (mut at, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
    loop {
        let mut components = rest.components();
        let Some(component) = components.next() else { return Some(at) };
        let mut after = components.as_path().to_owned();
        match component {
            Component::Prefix(_) | Component::RootDir => at.push(component),
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            Component::Normal(name) => {
                let step = at.join(name);
                steps.push(step.clone());
                if !fs::symlink_metadata(&step).ok()?.is_symlink() {
                    // Events carry a name as it is stored, which elsewhere need not be as it was written.
                    at = if cfg!(target_os = "linux") { step } else { dunce::canonicalize(&step).unwrap_or(step) };
                } else if links < MAX_LINKS {
                    links += 1;
                    after = fs::read_link(&step).ok()?.join(after);
                } else {
                    return None;
                }
            }
        }
        rest = after;
    }
}
