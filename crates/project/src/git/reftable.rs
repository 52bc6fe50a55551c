//! Refs in the reftable format, as `git` reports them. An answer is kept until a ref changes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gix::ObjectId;
use steering_env::fs::read_small;
use steering_env::runtime::lock;

use super::refs::{LogEntry, StoredRef};
use super::{Error, Location, Result};
use crate::path::RealPath;

const MAX_KEPT: usize = 256;
const MAX_LIST_BYTES: u64 = 16 << 20;

/// By the git directory and the arguments.
static KEPT: Mutex<BTreeMap<(RealPath, String), Kept>> = Mutex::new(BTreeMap::new());

struct Kept {
    tables: Tables,
    answer: Option<Arc<str>>,
}

/// The names of the shared tables, and of the work tree's own. Every change to a ref makes a table with a new name.
type Tables = [Option<Vec<u8>>; 2];

/// What git prints, or `None` if it says that there is no such thing.
fn ask(location: &Location, arguments: &[&str]) -> Result<Option<Arc<str>>> {
    let failed = |cause: &str| {
        Error::unreadable(
            &location.git_dir,
            format!("its refs are in a reftable, and git failed to read them: {cause}"),
        )
    };
    let output = location.run_git(arguments).map_err(|error| failed(&error.to_string()))?;
    match output.status.code() {
        Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').into())),
        Some(1) => Ok(None),
        _ => Err(failed(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it was ended"))),
    }
}

/// The same, for a question whose answer depends on the refs alone.
fn ask_once(location: &Location, arguments: &[&str]) -> Result<Option<Arc<str>>> {
    let tables_in = |folder: &RealPath| read_small(&folder.join("reftable/tables.list"), MAX_LIST_BYTES).ok().flatten();
    let tables = [tables_in(&location.common_dir), tables_in(&location.git_dir)];
    // Git would say that there are no refs.
    if tables[0].is_none() {
        return Err(Error::unreadable(&location.common_dir, "its reftable has no list of tables"));
    }
    let question = (location.git_dir.clone(), arguments.join(" "));
    if let Some(kept) = lock(&KEPT).get(&question).filter(|kept| kept.tables == tables) {
        return Ok(kept.answer.clone());
    }
    let answer = ask(location, arguments)?;
    let mut kept = lock(&KEPT);
    if kept.len() >= MAX_KEPT {
        kept.clear();
    }
    kept.insert(question, Kept { tables, answer: answer.clone() });
    Ok(answer)
}

/// The ref that `HEAD` leads to, or `None` if it is detached.
pub(super) fn head_name(location: &Location) -> Result<Option<String>> {
    Ok(ask_once(location, &["symbolic-ref", "--quiet", "HEAD"])?.as_deref().map(str::to_owned))
}

/// The refs whose names start with `prefix`. `HEAD` is one, unless its branch has no commit.
pub(super) fn refs(location: &Location, prefix: &str) -> Result<Vec<StoredRef>> {
    let arguments = ["for-each-ref", "--include-root-refs", "--format=%(refname) %(objectname) %(symref)"];
    let lines = ask_once(location, &arguments)?.unwrap_or_default();
    Ok(lines.lines().filter(|line| line.starts_with(prefix)).filter_map(parse_ref).collect())
}

fn parse_ref(line: &str) -> Option<StoredRef> {
    let (name, rest) = line.split_once(' ')?;
    let (id, target) = rest.split_once(' ')?;
    Some(StoredRef { name: name.to_owned(), id: id.parse().ok()?, is_symbolic: !target.is_empty() })
}

pub(super) fn find(location: &Location, full_name: &str) -> Result<Option<ObjectId>> {
    Ok(refs(location, full_name)?.iter().find(|found| found.name == full_name).map(|found| found.id))
}

/// Newest first.
pub(super) fn reflog(location: &Location, full_name: &str) -> Result<Vec<LogEntry>> {
    if find(location, full_name)?.is_none() {
        return Ok(Vec::new());
    }
    let lines = ask_once(location, &["log", "--walk-reflogs", "--format=%H %gs", full_name, "--"])?.unwrap_or_default();
    Ok(lines.lines().filter_map(parse_log_entry).collect())
}

fn parse_log_entry(line: &str) -> Option<LogEntry> {
    let (id, message) = line.split_once(' ')?;
    Some(LogEntry { commit: id.parse().ok()?, message: message.to_owned() })
}

/// Not kept, since a revision may also depend on the config, the index or the time.
pub(super) fn resolve(location: &Location, revision: &str) -> Option<ObjectId> {
    ask(location, &["rev-parse", "--quiet", "--verify", "--end-of-options", revision]).ok()??.parse().ok()
}
