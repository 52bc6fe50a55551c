//! A scratch repository for tests, made by real git with a scratch home.

use super::{Location, Overrides, RefFormat, Repository};
use crate::path::RealPath;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

pub struct Scratch {
    /// Holds the work tree and the home folder.
    pub base: RealPath,
    /// The work tree, on `main`.
    pub root: RealPath,
    _folder: tempfile::TempDir,
}

/// Wine has no links, records no births, and cannot remove a folder that is being watched.
pub fn is_wine() -> bool {
    std::env::var_os("STEERING_TEST_IN_WINE").is_some()
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self::of_format(RefFormat::Files)
    }

    fn of_format(format: RefFormat) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = RealPath::of(folder.path());
        let scratch = Self { root: RealPath::of(base.join("project")), base, _folder: folder };
        fs::create_dir(&scratch.root).unwrap();
        scratch.git(match format {
            RefFormat::Files => "init -q -b main",
            RefFormat::Reftable => "init -q -b main --ref-format=reftable",
        });
        scratch
    }

    /// One with its refs in files, and one with a reftable unless git is older than 2.45.
    pub fn of_each_format() -> Vec<Self> {
        let mut all = vec![Self::new()];
        if all[0].git("rev-parse --show-ref-format") == "files" {
            all.push(Self::of_format(RefFormat::Reftable));
        }
        all
    }

    /// With these files committed.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let scratch = Self::new();
        scratch.commit(files);
        scratch
    }

    /// A project that is no repository.
    pub fn plain() -> Self {
        let scratch = Self::new();
        scratch.remove(".git");
        scratch
    }

    /// A repository in which each of `files` is committed, with its name as its content.
    pub fn repository(files: &[&str]) -> Self {
        Self::with(&Vec::from_iter(files.iter().map(|&file| (file, file))))
    }

    pub fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.root.join(path)).ok()
    }

    pub fn remove(&self, path: &str) {
        let path = self.root.join(path);
        _ = fs::remove_file(&path).or_else(|_| steering_env::fs::remove_tree(&path));
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// False where no link can be made: under Wine, and on Windows without the privilege.
    #[must_use]
    pub fn link(&self, target: impl AsRef<Path>, name: &str) -> bool {
        let (target, path) = (target.as_ref(), self.root.join(name));
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, &path).unwrap();
        #[cfg(windows)]
        {
            use std::os::windows::fs::{symlink_dir, symlink_file};
            let link = if path.with_file_name(target).is_dir() { symlink_dir } else { symlink_file };
            _ = link(std::path::PathBuf::from_iter(target.components()), &path);
        }
        path.is_symlink()
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            self.write(path, text);
            self.git(&format!("add -f {path}"));
        }
        self.git("commit -q --allow-empty -m step");
    }

    /// The arguments are split at spaces.
    pub fn try_git(&self, arguments: &str) -> Output {
        let settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always", "gc.auto=0"];
        Command::new("git")
            .args(settings.iter().flat_map(|setting| ["-c", setting]))
            .args(arguments.split(' '))
            .current_dir(&self.root)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .env("HOME", &*self.base)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .output()
            .unwrap()
    }

    pub fn git(&self, arguments: &str) -> String {
        let output = self.try_git(arguments);
        assert!(output.status.success(), "git {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    pub fn locate(&self, folder: impl AsRef<Path>) -> Location {
        Location::find(&self.root.join(folder), &Overrides::default()).unwrap().unwrap()
    }

    pub fn open(&self) -> Repository {
        self.locate("").open().unwrap()
    }
}
