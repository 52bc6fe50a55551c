//! The branch that a work tree is on, read without opening its repository.

use std::fs;

use super::files::line_of;
use super::{Error, Location, RefFormat, Result, reftable};
use crate::names::path_of;

/// As many symbolic refs as git follows.
const MAX_ALIASES: usize = 5;
/// What the file `HEAD` holds where the refs are in a reftable.
const REFTABLE_STUB: &str = "ref: refs/heads/.invalid";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Head {
    /// The branch may have no commit yet.
    Branch(String),
    Detached {
        /// The branch that is being rebased or bisected.
        returns_to: Option<String>,
    },
}

impl Location {
    pub fn head(&self) -> Result<Head> {
        let line = self.head_line()?;
        let branch = if line == REFTABLE_STUB { self.branch_in_reftable()? } else { self.branch_in_files(line)? };
        match branch {
            Some(branch) => Ok(Head::Branch(branch)),
            None => Ok(Head::Detached { returns_to: self.interrupted_branch()? }),
        }
    }

    pub(super) fn ref_format(&self) -> Result<RefFormat> {
        Ok(if self.head_line()? == REFTABLE_STUB { RefFormat::Reftable } else { RefFormat::Files })
    }

    pub fn is_rebasing(&self) -> bool {
        self.git_dir.join("rebase-merge").is_dir() || self.git_dir.join("rebase-apply").is_dir()
    }

    fn head_line(&self) -> Result<String> {
        let path = self.git_dir.join("HEAD");
        match fs::read_link(&path) {
            // With `core.preferSymlinkRefs`, HEAD is a link to the branch.
            Ok(target) if target.starts_with("refs") => Ok(format!("ref: {}", target.display())),
            _ => Ok(line_of(&path)?.unwrap_or_default()),
        }
    }

    fn branch_in_files(&self, mut line: String) -> Result<Option<String>> {
        if is_object_id(&line) {
            return Ok(None);
        }
        for _ in 0..MAX_ALIASES {
            let name = line.strip_prefix("ref:").unwrap_or_default().trim();
            let branch = self.branch_of(name)?;
            match line_of(&self.common_dir.join(path_of(name)))? {
                Some(alias) if alias.starts_with("ref:") => line = alias,
                _ => return Ok(Some(branch)),
            }
        }
        Err(self.damaged_head())
    }

    fn branch_in_reftable(&self) -> Result<Option<String>> {
        match reftable::head_name(self)? {
            Some(name) => Ok(Some(self.branch_of(&name)?)),
            None => Ok(None),
        }
    }

    fn branch_of(&self, full_name: &str) -> Result<String> {
        match full_name.strip_prefix("refs/heads/") {
            Some(branch) if gix::refs::FullName::try_from(full_name).is_ok() => Ok(branch.to_owned()),
            _ => Err(self.damaged_head()),
        }
    }

    fn damaged_head(&self) -> Error {
        Error::unreadable(self.git_dir.join("HEAD"), "it names no branch and no commit")
    }

    fn interrupted_branch(&self) -> Result<Option<String>> {
        for file in ["rebase-merge/head-name", "rebase-apply/head-name"] {
            if let Some(name) = line_of(&self.git_dir.join(file))? {
                return Ok(name.strip_prefix("refs/heads/").map(str::to_owned));
            }
        }
        Ok(line_of(&self.git_dir.join("BISECT_START"))?.filter(|name| !is_object_id(name)))
    }
}

fn is_object_id(text: &str) -> bool {
    text.parse::<gix::ObjectId>().is_ok()
}
