//! An open repository: its config, remotes, index and other work trees.

use super::location::Origin;
use super::{Error, Location, Result};
use gix::bstr::{BStr, BString, ByteSlice};
use gix::remote::Direction;
use gix::sec::Trust;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub struct Repository {
    location: Location,
    gix: gix::Repository,
}

/// What a branch pulls from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Upstream {
    /// `.` when it is another local branch.
    pub remote: String,
    /// Its name on the remote, such as `main`.
    pub branch: String,
    /// The local ref that follows it, such as `refs/remotes/origin/main`.
    pub tracking: Option<String>,
}

impl Repository {
    pub(super) fn open(location: &Location) -> Result<Self> {
        let unreadable = |error| Error::unreadable(&location.git_dir, error);
        let options = gix::open::Options::default().with(Trust::Full).open_path_as_is(true);
        // git does not verify the index's checksum either.
        let options = options.config_overrides(["index.skipHash=true"]);
        let mut gix = gix::open_opts(&location.git_dir, options).map_err(unreadable)?;
        let config = gix.config_snapshot();
        let is_main = location.git_dir == location.common_dir;
        let work_tree = if location.origin == Origin::WorkTreeGiven {
            location.work_tree.clone()
        } else if is_main && config.boolean("core.bare") == Some(true) {
            None
        } else if let Some(configured) = config.string("core.worktree").filter(|_| is_main) {
            dunce::canonicalize(location.git_dir.join(configured.to_path_lossy())).ok()
        } else {
            location.work_tree.clone()
        };
        gix.set_workdir(work_tree.clone()).map_err(unreadable)?;
        gix.object_cache_size_if_unset(4 << 20);
        Ok(Self { location: Location { work_tree, ..location.clone() }, gix })
    }

    pub(super) fn is_listed_as_safe(location: &Location) -> bool {
        let options = gix::open::Options::default().with(Trust::Reduced).bail_if_untrusted(true);
        location.open().is_ok()
            && gix::open_opts(location.work_tree.as_ref().unwrap_or(&location.git_dir), options).is_ok()
    }

    pub fn gix(&self) -> &gix::Repository {
        &self.gix
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.location.work_tree.as_deref()
    }

    /// For `map_err`.
    pub fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::unreadable(&self.location.git_dir, cause)
    }

    /// git's name for a path in the work tree. The path must have its links resolved.
    pub fn relative(&self, path: &Path) -> Option<BString> {
        let relative = gix::path::into_bstr(path.strip_prefix(self.work_tree()?).ok()?).ok()?;
        Some(gix::path::to_unix_separators_on_windows(relative).into_owned())
    }

    pub fn absolute(&self, relative: &BStr) -> Option<PathBuf> {
        Some(self.work_tree()?.join(gix::path::to_native_path_on_windows(relative).ok()?))
    }

    /// Empty before the first `git add`.
    pub fn index(&self) -> Result<gix::worktree::Index> {
        self.gix.index_or_empty().map_err(|error| self.unreadable(error))
    }

    /// The last value of a setting, from every config file and what they include.
    pub fn config(&self, key: &str) -> Option<String> {
        self.gix.config_snapshot().string(key).map(|value| value.to_string())
    }

    pub fn config_all(&self, key: &str) -> Vec<String> {
        let values = self.gix.config_snapshot().plumbing().strings(key).unwrap_or_default();
        values.iter().map(ToString::to_string).collect()
    }

    /// What `git <name>` stands for. git ignores an alias that has the name of one of its commands.
    pub fn alias(&self, name: &str) -> Option<String> {
        self.gix.config_snapshot().plumbing().string_by("alias", None, name).map(|value| value.to_string())
    }

    pub fn remotes(&self) -> Vec<String> {
        self.gix.remote_names().iter().map(ToString::to_string).collect()
    }

    pub fn upstream(&self, branch: &str) -> Option<Upstream> {
        let remote = self.config(&format!("branch.{branch}.remote"))?;
        let name = gix::refs::FullName::try_from(format!("refs/heads/{branch}")).ok()?;
        let merged = self.gix.branch_remote_ref_name(name.as_ref(), Direction::Fetch)?.ok()?;
        let tracking = match remote.as_str() {
            "." => Some(merged.clone()),
            _ => self.gix.branch_remote_tracking_ref_name(name.as_ref(), Direction::Fetch).and_then(|found| found.ok()),
        };
        Some(Upstream {
            remote,
            branch: merged.shorten().to_string(),
            tracking: tracking.map(|name| name.as_bstr().to_string()),
        })
    }

    pub fn linked_work_trees(&self) -> Result<Vec<Location>> {
        Ok(self.location.linked_work_trees())
    }

    /// The submodules that are checked out, without their own submodules.
    pub fn submodules(&self) -> Result<Vec<Location>> {
        let index = self.index()?;
        let links = index.entries().iter().filter(|entry| entry.mode.is_submodule());
        let folders = links.filter_map(|entry| self.absolute(entry.path(&index)));
        folders.filter_map(|folder| Location::at(&folder).transpose()).collect()
    }
}
