//! An open repository: its config, remotes, index and other work trees.

use super::files::metadata_of;
use super::{Error, Location, RefFormat, Result};
use crate::path::{RealPath, RepoPath};
use gix::bstr::ByteSlice;
use gix::sec::Trust;

#[derive(Clone)]
pub struct Repository {
    location: Location,
    ref_format: RefFormat,
    gix: gix::Repository,
}

impl Location {
    /// Reads the config, which takes some hundred microseconds. Another user's repository opens too: nothing in it is run.
    pub fn open(&self) -> Result<Repository> {
        // gix would wait for ever on a FIFO.
        for path in [self.common_dir.join("config"), self.common_dir.join("packed-refs"), self.git_dir.join("index")] {
            if metadata_of(&path)?.is_some_and(|metadata| !metadata.is_file()) {
                return Err(Error::unreadable(path, "it is not a regular file"));
            }
        }
        // Where `HEAD` cannot be read, a missing ref would prove nothing.
        self.head()?;
        let unreadable = |error| Error::unreadable(&self.git_dir, error);
        let options = gix::open::Options::default().with(Trust::Full).open_path_as_is(true);
        // git does not verify the index's checksum either.
        let options = options.config_overrides(["index.skipHash=true"]);
        let mut gix = gix::open_opts(&*self.git_dir, options).map_err(unreadable)?;
        let work_tree = self.configured_work_tree(&gix.config_snapshot());
        gix.set_workdir(work_tree.clone().map(Into::into)).map_err(unreadable)?;
        gix.object_cache_size_if_unset(4 << 20);
        Ok(Repository { location: Self { work_tree, ..self.clone() }, ref_format: self.ref_format()?, gix })
    }

    fn configured_work_tree(&self, config: &gix::config::Snapshot) -> Option<RealPath> {
        let is_linked = self.git_dir != self.common_dir;
        if is_linked || self.is_work_tree_given {
            return self.work_tree.clone();
        }
        if config.boolean("core.bare") == Some(true) {
            return None;
        }
        match config.string("core.worktree") {
            Some(configured) => RealPath::existing(self.git_dir.join(configured.to_path_lossy())).ok(),
            None => self.work_tree.clone(),
        }
    }
}

impl Repository {
    /// For objects, the index and the config. It finds no ref in a reftable, so refs go through the methods here.
    pub fn gix(&self) -> &gix::Repository {
        &self.gix
    }

    pub fn ref_format(&self) -> RefFormat {
        self.ref_format
    }

    pub fn location(&self) -> &Location {
        &self.location
    }

    /// `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&RealPath> {
        self.location.work_tree.as_ref()
    }

    /// For `map_err`.
    pub fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::unreadable(&self.location.git_dir, cause)
    }

    /// git's name for a path in the work tree.
    pub fn relative(&self, path: &RealPath) -> Option<RepoPath> {
        self.work_tree()?.relative(path)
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

    /// The submodules that are checked out, without their own submodules.
    pub fn submodules(&self) -> Result<Vec<Location>> {
        let Some(work_tree) = self.work_tree() else { return Ok(Vec::new()) };
        let index = self.index()?;
        let mut submodules = Vec::new();
        for entry in index.entries().iter().filter(|entry| entry.mode.is_submodule()) {
            submodules.extend(Location::at(&work_tree.at(&RepoPath::new(entry.path(&index))))?);
        }
        Ok(submodules)
    }
}
