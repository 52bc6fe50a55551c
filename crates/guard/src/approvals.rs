//! The commands that the user has allowed for good, each in one project. The file's format is permanent.

use crate::entries::{VERSION, now};
use crate::verdict::Finding;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use steering_env::fs::private_dirs;
use steering_project::Project;

const ID_LENGTH: usize = 8;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    /// The digest of the project, the rule and the target. Its start is the id that the user is shown.
    pub key: String,
    pub project: String,
    pub rule: String,
    pub source: String,
    /// What was allowed, for the user to read. Secret values are masked.
    pub subject: String,
    /// In ISO 8601.
    pub created: String,
}

#[derive(Serialize)]
struct Stored {
    version: u32,
    approvals: Vec<Approval>,
}

/// The file. It is read for each question, so that a revocation holds at once.
pub struct Approvals(pub PathBuf);

/// Stands for a text in stored data, so that the text need not be kept.
pub(crate) fn digest(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}

fn project_key(cwd: &str) -> String {
    Project::around(cwd).root.to_string_lossy().into_owned()
}

impl Approval {
    pub fn id(&self) -> &str {
        self.key.get(..ID_LENGTH).unwrap_or(&self.key)
    }

    /// `target` is what the rule fired on, and `subject` how to show it.
    pub(crate) fn new(cwd: &str, finding: &Finding, target: &[String], subject: &str) -> Self {
        let project = project_key(cwd);
        Self {
            key: digest(&json!([project, finding.rule, finding.source, target]).to_string()),
            project,
            rule: finding.rule.clone(),
            source: finding.source.clone(),
            subject: subject.to_owned(),
            created: now(),
        }
    }
}

impl Approvals {
    /// Those of the project that `cwd` is in, or of every project.
    pub fn list(&self, cwd: Option<&str>) -> Result<Vec<Approval>, String> {
        let mut approvals = self.read().map_err(|error| self.cannot("read", error))?;
        if let Some(project) = cwd.map(project_key) {
            approvals.retain(|approval| approval.project == project);
        }
        Ok(approvals)
    }

    pub(crate) fn has(&self, wanted: &Approval) -> Result<bool, String> {
        Ok(self.list(None)?.iter().any(|approval| approval.key == wanted.key))
    }

    pub(crate) fn add(&self, new: Approval) -> Result<(), String> {
        self.change(|approvals| {
            approvals.retain(|approval| approval.key != new.key);
            approvals.push(new);
        })
    }

    /// Each of `ids` is an approval's id, or `all` for those of the project. Nothing is revoked if one is unknown.
    pub fn revoke(&self, ids: &[String], cwd: &str) -> Result<Vec<Approval>, String> {
        let project = project_key(cwd);
        let is_named = |approval: &Approval, id: &str| match id {
            "all" => approval.project == project,
            _ => approval.id().eq_ignore_ascii_case(id),
        };
        let mut revoked = self.list(None)?;
        for id in ids {
            if id != "all" && !revoked.iter().any(|approval| is_named(approval, id)) {
                return Err(format!("No approval has the id {}.", json!(id)));
            }
        }
        revoked.retain(|approval| ids.iter().any(|id| is_named(approval, id)));
        if !revoked.is_empty() {
            self.change(|approvals| approvals.retain(|approval| !revoked.contains(approval)))?;
        }
        Ok(revoked)
    }

    fn cannot(&self, verb: &str, cause: io::Error) -> String {
        format!("Cannot {verb} the approvals in {}: {cause}", self.0.display())
    }

    fn read(&self) -> io::Result<Vec<Approval>> {
        match fs::metadata(&self.0) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(Vec::new());
            }
            Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
            _ => {}
        }
        let text = fs::read_to_string(&self.0)?;
        let text = text.trim_start_matches(BYTE_ORDER_MARK).trim();
        if text.is_empty() {
            return Ok(Vec::new());
        }
        let mut stored: Value = serde_json::from_str(text)?;
        let version = stored["version"].as_u64().unwrap_or_default();
        if version > u64::from(VERSION) {
            return Err(io::Error::other(format!("it has version {version}, so update pi-steering-native")));
        }
        let approvals = stored.get_mut("approvals").and_then(|list| serde_json::from_value(list.take()).ok());
        let not_a_list = || io::Error::other("it is not a list of approvals, so mend or remove it");
        approvals.filter(|_| version == u64::from(VERSION)).ok_or_else(not_a_list)
    }

    fn change(&self, change: impl FnOnce(&mut Vec<Approval>)) -> Result<(), String> {
        self.replace(change).map_err(|error| self.cannot("change", error))
    }

    /// A file that cannot be read is never overwritten, and one that is a link stays one.
    fn replace(&self, change: impl FnOnce(&mut Vec<Approval>)) -> io::Result<()> {
        let file = dunce::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone());
        let folder = file.parent().unwrap_or(Path::new("."));
        private_dirs().recursive(true).create(folder)?;
        let lock = File::create(self.0.with_extension("lock"))?;
        lock.lock()?;
        let mut approvals = self.read()?;
        change(&mut approvals);
        let mut new = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(new, "{}", serde_json::to_string_pretty(&Stored { version: VERSION, approvals })?)?;
        new.as_file().sync_all()?;
        new.persist(&file)?;
        Ok(())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn an_approval_has_the_key_that_users_have_stored() {
        let finding = Finding::block("ship", "user", String::new());
        let target = ["ship é", "/no/such"].map(str::to_owned);
        assert_eq!(Approval::new("/no/such", &finding, &target, "").id(), "5878e4d1");
    }
}
