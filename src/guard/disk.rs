//! The real file system, for file rules.

use globset::{Glob, GlobSet};
use ignore::WalkBuilder;
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use steering_policy::Disk;
use steering_shell::{Filter, Kind};

/// The kernel's own bound on links in one path.
const MAX_LINKS: usize = 40;

pub struct RealDisk;

fn text(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.trim_start_matches(r"\\?\").replace('\\', "/") } else { text.into_owned() }
}

/// Unlike `fs::canonicalize`, this follows a link whose target does not exist yet, as writing through it would.
fn resolve(mut resolved: PathBuf, path: &Path, links_left: &mut usize) -> PathBuf {
    // Nothing below a path that is missing can be a link.
    let mut missing_levels = 0_usize;
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
                missing_levels = missing_levels.saturating_sub(1);
            }
            Component::Normal(name) => {
                resolved.push(name);
                match (missing_levels == 0 && *links_left > 0).then(|| fs::read_link(&resolved)) {
                    Some(Ok(target)) => {
                        *links_left -= 1;
                        resolved.pop();
                        resolved = resolve(resolved, &target, links_left);
                    }
                    Some(Err(error)) if error.kind() != ErrorKind::NotFound => {}
                    _ => missing_levels += 1,
                }
            }
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
        }
    }
    resolved
}

/// `None` if there are no globs, or one cannot be read.
fn glob_set(globs: &[&str]) -> Option<GlobSet> {
    let globs: Option<Vec<_>> =
        globs.iter().map(|glob| Glob::new(&format!("**/{}", glob.trim_matches('/'))).ok()).collect();
    GlobSet::new(globs.filter(|globs| !globs.is_empty())?).ok()
}

impl Disk for RealDisk {
    fn real_path(&self, path: &str) -> String {
        text(&resolve(PathBuf::new(), Path::new(path), &mut { MAX_LINKS }))
    }

    fn is_directory(&self, path: &str) -> Option<bool> {
        fs::metadata(path).or_else(|_| fs::symlink_metadata(path)).ok().map(|metadata| metadata.is_dir())
    }

    fn is_empty(&self, path: &str) -> bool {
        fs::symlink_metadata(path).is_ok_and(|metadata| match metadata.is_dir() {
            true => fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none()),
            false => metadata.is_file() && metadata.len() == 0,
        })
    }

    fn children(&self, directory: &str) -> Vec<(String, Kind)> {
        let kind = |entry: &fs::DirEntry| match entry.file_type() {
            Ok(kind) if kind.is_dir() => Kind::Directory,
            Ok(kind) if kind.is_symlink() => Kind::Link,
            _ => Kind::File,
        };
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), kind(&entry))).collect()
    }

    fn descendants(
        &self,
        directory: &str,
        filter: &Filter,
        depth: Option<usize>,
    ) -> Box<dyn Iterator<Item = (String, bool)>> {
        let (include, exclude) = (glob_set(&filter.include), glob_set(&filter.exclude));
        let is_directory = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
        let mut walk = WalkBuilder::new(directory);
        // As in ripgrep, a file that a glob asks for is searched even if it is hidden or ignored.
        walk.standard_filters(filter.skip_ignored && include.is_none()).hidden(filter.skip_hidden && include.is_none());
        walk.max_depth(depth).filter_entry(move |entry| {
            !exclude.as_ref().is_some_and(|globs| globs.is_match(entry.path()))
                && (is_directory(entry) || include.as_ref().is_none_or(|globs| globs.is_match(entry.path())))
        });
        Box::new(
            walk.build()
                .flatten()
                .filter(|entry| entry.depth() > 0)
                .map(move |entry| (text(entry.path()), is_directory(&entry))),
        )
    }
}
