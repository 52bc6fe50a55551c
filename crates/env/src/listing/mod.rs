//! `listFiles`: a sorted, bounded walk that leaves out what git ignores.
//!
//! The walk is our own and the matching is the `ignore` crate's. Its walker tries to open ignore files in every
//! directory, reads the process's environment, and differs from git on braces and on the repository's own config.

mod git;
mod rules;

use std::fs::DirEntry;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use git::GitEnvironment;
use rules::Rules;

use crate::Result;
use crate::error::{During, whole_number};
use crate::fs::Kind;
use crate::runtime::Cancel;

const DEFAULT_MAX_ENTRIES: u64 = 50_000;
const DEFAULT_MAX_BYTES: u64 = 4 << 20;
const LARGEST_MAX_BYTES: u64 = (159 << 20) / 10;
const DEFAULT_TIMEOUT_MS: u64 = 10_000;

pub struct Options {
    pub hidden: bool,
    /// `None` lists ignored files too.
    pub git: Option<GitEnvironment>,
    pub exclude: Vec<String>,
    pub max_entries: Option<f64>,
    pub max_bytes: Option<f64>,
    pub timeout_ms: Option<f64>,
}

/// A directory that the walk is inside.
struct Level {
    dir: PathBuf,
    /// The length of the walk's path up to and including this directory's slash.
    prefix: usize,
    unvisited: std::vec::IntoIter<Child>,
    rules: Rules,
}

struct Child {
    name: String,
    kind: Kind,
    hidden: bool,
}

/// Calls `emit` with each relative path, depth first, and says whether a bound cut the listing short.
pub fn list_files(root: &Path, options: &Options, cancel: &Cancel, mut emit: impl FnMut(&str, Kind)) -> Result<bool> {
    let bound = |value: Option<f64>, name, default| {
        value.map_or(Ok(default), |value| whole_number(value, &format!("{name} must be a whole number, 0 or more")))
    };
    let mut entries_left = bound(options.max_entries, "maxEntries", DEFAULT_MAX_ENTRIES)?;
    let mut bytes_left = bound(options.max_bytes, "maxBytes", DEFAULT_MAX_BYTES)?.min(LARGEST_MAX_BYTES);
    let timeout = Duration::from_millis(bound(options.timeout_ms, "timeoutMs", DEFAULT_TIMEOUT_MS)?);
    let started = Instant::now();

    // Git finds the work tree from the real path.
    let root = dunce::canonicalize(root).during_at("scandir", root)?;
    let mut path = rules::slashed(&root);
    let root_prefix = path.len();
    let inherited = options.git.as_ref().map_or(Ok(Rules::default()), |git| Rules::above(&root, git))?;
    let mut levels = vec![enter(root, root_prefix, &inherited, options)?];

    while let Some(level) = levels.last_mut() {
        let Some(Child { name, kind, hidden }) = level.unvisited.next() else {
            levels.pop();
            continue;
        };
        cancel.check()?;
        if started.elapsed() >= timeout {
            return Ok(true);
        }
        path.truncate(level.prefix);
        path.push_str(&name);
        let unwanted = name == ".git" || (hidden && !options.hidden) || options.exclude.contains(&name);
        if unwanted || level.rules.ignores(&path, kind == Kind::Directory) {
            continue;
        }
        let cost = (path.len() - root_prefix) as u64 + 2;
        if entries_left == 0 || bytes_left < cost {
            return Ok(true);
        }
        entries_left -= 1;
        bytes_left -= cost;
        emit(&path[root_prefix..], kind);
        if kind == Kind::Directory {
            path.push('/');
            match enter(level.dir.join(name), path.len(), &level.rules, options) {
                Ok(below) => levels.push(below),
                // A directory that has gone or may not be read is passed over.
                Err(error) if error.cause.is_some() && !error.is_shortage() => {}
                Err(error) => return Err(error),
            }
        }
    }
    Ok(false)
}

fn enter(dir: PathBuf, prefix: usize, inherited: &Rules, options: &Options) -> Result<Level> {
    let found = crate::fs::read_dir(&dir).during_at("scandir", &dir)?;
    let mut children: Vec<Child> = found.map_while(|entry| entry.ok()).filter_map(|entry| child(&entry)).collect();
    children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let kind_of = |name: &str| {
        children.binary_search_by(|child| child.name.as_str().cmp(name)).ok().map(|index| children[index].kind)
    };
    let rules = match &options.git {
        Some(git) => inherited.inside(&dir, prefix, git, kind_of)?,
        None => Rules::default(),
    };
    Ok(Level { dir, prefix, unvisited: children.into_iter(), rules })
}

fn child(entry: &DirEntry) -> Option<Child> {
    let name = entry.file_name().into_string().ok()?;
    let hidden = name.starts_with('.');
    #[cfg(windows)]
    let hidden = hidden
        || std::os::windows::fs::MetadataExt::file_attributes(&entry.metadata().ok()?)
            & windows_sys::Win32::Storage::FileSystem::FILE_ATTRIBUTE_HIDDEN
            != 0;
    Some(Child { name, kind: Kind::of(entry.file_type().ok()?)?, hidden })
}
