//! The `git` table of an effect, which says how git picks what it touches. `on` gives the operands.

use crate::{Condition, Selectors};
use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GitSpec {
    pub select: Select,
    /// The commit that the command starts from, where it is not among the operands.
    #[serde(default)]
    pub revision: Selectors,
    /// Further ignore patterns.
    #[serde(default)]
    pub patterns: Selectors,
    /// The most commits that are shown.
    #[serde(default)]
    pub count: Selectors,
    #[serde(default)]
    pub with: BTreeMap<Mode, Condition>,
}

/// Most are named after the git command whose way they follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Select {
    /// The files in the index, or in the revisions that the operands start with.
    Tracked,
    Untracked,
    /// Tracked files that differ from the index.
    Modified,
    Diff,
    /// Operands such as `HEAD:a.js`.
    Object,
    Show,
    ShowStash,
    Log,
    /// For `lists`: the names of branches.
    Branches,

    Add,
    Commit,
    /// `git reset` without `--hard`, and `git restore --staged`.
    Unstage,
    /// A new branch or tag at `revision`.
    Keep,
    Push,

    Clean,
    Remove,
    Restore,
    /// `Switch` or `Restore`, by what the operands turn out to be.
    Checkout,
    /// To `revision`. An operand names a new branch.
    Switch,
    Reset,
    Merge,
    Pull,
    Rebase,
    /// `git cherry-pick` and `git revert`.
    Pick,
    Abort,

    Stash,
    Unstash,
    DropStash,
    DeleteBranch,
    DeleteTag,
    DeleteRef,
    SetBranch,
    SetRef,

    WorkTree,
    Submodules,
    UpdateSubmodules,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Mode {
    /// It goes on where it would otherwise refuse to lose changes.
    Force,
    /// It reads or writes the index too, or only.
    Staged,
    /// It stops short: the files, the index or the stash stay as they are.
    Soft,
    /// With no operand it takes everything.
    All,
    /// It may leave some of what it selects, as `--patch` does.
    Partly,
    /// Files that the source lacks stay.
    Overlay,
    /// It resolves files that have conflicts.
    Conflicts,
    /// It switches to a branch that has no files.
    Empty,
    Untracked,
    Ignored,
    OnlyIgnored,
    OnlyDeleted,
    /// It goes into folders.
    Folders,
    /// It goes into other repositories.
    Nested,
    /// No operand is a revision.
    OnlyPaths,
    /// It compares with the commit at which the two sides parted.
    MergeBase,
    /// One revision stands for the commits after it.
    Since,
    /// For `lists`: paths are printed from the top of the work tree.
    FromRoot,
    /// For `lists`: only the branches that the revision holds.
    Merged,
    /// For `lists`: the current branch has no star.
    Plain,
}
