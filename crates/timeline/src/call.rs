//! What a checkpoint needs to know of a call.

use std::collections::BTreeSet;
use std::path::PathBuf;

/// A call that is not known to be read-only.
#[derive(Default)]
pub struct Call {
    /// The host's id for it.
    pub id: String,
    pub cwd: PathBuf,
    /// The files that it is seen to remove or overwrite. They are saved wherever they are.
    pub at_risk: BTreeSet<PathBuf>,
    /// The other files that it is seen to write.
    pub written: BTreeSet<PathBuf>,
    /// Whether all its programs and paths are known.
    pub understood: bool,
    /// Whether it surely writes no file beside these, so that other changes meanwhile are somebody else's.
    pub exact: bool,
    /// Why `at_risk` may lack something.
    pub gap: Option<String>,
}
