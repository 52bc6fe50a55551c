//! One git command with its operands expanded, and what comes of it.

use super::pathspec::{Operand, from_root};
use super::site::{Site, Sites};
use super::state::State;
use crate::disk::{Disk, Flow, Origin, Stop, names};
use crate::touches::located;
use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use rustc_hash::FxHashSet;
use steering_effects::EffectKind;
use steering_effects::git::{GitCommand, Given, Mode, Select};
use steering_project::git::{Location, Stash};
use steering_project::{RealPath, RepoPath};

#[derive(Clone, Copy)]
pub(super) struct Invocation<'i> {
    pub command: &'i GitCommand,
    pub kind: EffectKind,
    pub operands: &'i [Operand],
    /// How many operands stand before `--`.
    pub separator: Option<usize>,
    pub sites: &'i Sites,
    /// As it is before the command.
    pub disk: &'i Disk,
    /// Whether anything in a folder can matter.
    pub enters: &'i dyn Fn(&str) -> bool,
}

/// What is to be expected of a command. The later cases outweigh the earlier.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outlook {
    #[default]
    Succeeds,
    /// There are no facts to go by.
    Unforeseen,
    /// With the reason.
    MayFail(String),
    Fails(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reached {
    Path,
    /// With all that is in it.
    Tree,
    /// And with all behind its junctions, which Git for Windows went through until 2026.
    TreeAndJunctions,
}

/// Work that is lost, though no file on the disk is touched.
pub(crate) enum Dropped {
    /// Its only copy was in a stash or a commit that the same call made.
    File {
        path: String,
        origin: Origin,
    },
    Stash {
        position: usize,
        stash: Stash,
    },
    Commits {
        holder: String,
        commits: Vec<ObjectId>,
    },
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub reached: Vec<(Reached, String, EffectKind)>,
    paths: FxHashSet<String>,
    /// What a listing prints that is no path.
    pub lines: Vec<String>,
    pub rewrites_history: bool,
    pub removed_work_trees: Vec<Location>,
    /// Those from before the call that it applies or drops, each with its position.
    pub taken_stashes: Vec<(usize, Stash)>,
    /// The top of the work tree.
    pub root: Option<String>,
    /// Why the repository could not be read. Only the paths that the command names are then reached.
    pub gap: Option<String>,
    /// What it destroys depends on an earlier step that could not be followed.
    pub is_in_doubt: bool,
    /// The files that it may then reach as well.
    pub maybe_reached: Vec<String>,
    pub outlook: Outlook,
    /// It may succeed and still change nothing, as when its operand turns out to be a path and no branch.
    pub may_do_nothing: bool,
}

impl Outcome {
    pub fn check_doubt(&self) -> Flow {
        if self.is_in_doubt { Err(Stop::Unfollowed) } else { Ok(()) }
    }

    pub(super) fn reach(&mut self, how: Reached, path: String, kind: EffectKind) {
        self.paths.insert(path.clone());
        self.reached.push((how, path, kind));
    }

    pub(super) fn has_reached(&self, path: &str) -> bool {
        self.paths.contains(path)
    }

    pub(super) fn expect(&mut self, outlook: Outlook) {
        self.outlook = outlook.max(std::mem::take(&mut self.outlook));
    }
}

/// A command's operands, told apart.
#[derive(Default)]
pub(super) struct Split {
    pub revisions: Vec<Given>,
    pub paths: Vec<Operand>,
}

pub(super) fn given(operand: Option<&Operand>) -> Given {
    match operand {
        None => Given::Absent,
        Some(None) => Given::Unknown,
        Some(Some(text)) => Given::Known(text.to_string()),
    }
}

impl<'i> Invocation<'i> {
    pub fn has(&self, mode: Mode) -> bool {
        self.command.has(mode)
    }

    pub fn operand(&self, at: usize) -> Given {
        given(self.operands.get(at))
    }

    pub fn known_operands(&self) -> Vec<String> {
        self.operands.iter().flatten().map(ToString::to_string).collect()
    }

    pub fn before_paths(&self) -> &'i [Operand] {
        &self.operands[..self.separator.unwrap_or(self.operands.len())]
    }

    /// The command's folder, from the top of the work tree.
    pub fn prefix(&self, site: &Site) -> RepoPath {
        let Some((cwd, stored)) = self.command.place.cwd().zip(site.stored()) else { return RepoPath::default() };
        let real = self.disk.real_path(&format!("{cwd}/"));
        stored
            .relative(&RealPath::from_resolved_text(&real))
            .filter(|_| !self.command.in_submodules)
            .unwrap_or_default()
    }

    /// The revisions that the operands start with, and the paths after them.
    pub fn split(&self, state: &State, site: &Site) -> Split {
        let is_revision = |(at, operand): &(usize, &Operand)| match operand {
            Some(name) if is_revision(name.as_bstr(), state, site) => true,
            // A name that is neither is taken for a revision that is yet to be fetched.
            Some(name) => *at == 0 && !self.is_path(name.as_bstr(), site),
            None => *at == 0,
        };
        let count = match self.separator {
            Some(count) if self.command.select == Select::Checkout => count,
            _ if self.has(Mode::OnlyPaths) || self.command.revision.is_given() => 0,
            Some(count) => count,
            None => self.operands.iter().enumerate().take_while(is_revision).count(),
        };
        let (revisions, paths) = self.operands.split_at(count);
        Split { revisions: revisions.iter().map(|name| given(Some(name))).collect(), paths: paths.to_vec() }
    }

    fn is_path(&self, name: &BStr, site: &Site) -> bool {
        // git allows these in a path, but not in a branch's name.
        let is_no_branch = [&b"."[..], b"/", b":"].iter().any(|start| name.starts_with(start))
            || name.ends_with(b"/")
            || name.contains_str("/.")
            || name.find_byteset(b"*?[ ").is_some();
        let Some(stored) = site.stored().filter(|_| !is_no_branch) else { return is_no_branch };
        let Some(path) = from_root(name, self.prefix(site).as_bstr(), stored) else { return true };
        let is_in_index = |index: gix::worktree::Index| {
            index.entry_range(path.as_bstr()).is_some() || index.path_is_directory(path.as_bstr())
        };
        self.is_on_disk(&names::text_of_bytes(name)) || stored.index().is_ok_and(is_in_index)
    }

    pub fn is_on_disk(&self, name: &str) -> bool {
        self.command.place.path(name).is_some_and(|path| self.disk.kind(&path).is_some())
    }

    /// With no repository to ask, a command touches the paths that it names.
    pub fn reach_named(&self, outcome: &mut Outcome) {
        let select = self.command.select;
        let (how, kind) = match select {
            Select::Diff if self.operands.len() == 2 => (Reached::Tree, self.kind),
            Select::Remove if self.has(Mode::Soft) => return,
            Select::Remove if self.has(Mode::Folders) => (Reached::Tree, EffectKind::Edit),
            Select::Remove | Select::Restore | Select::Checkout | Select::Clean => (Reached::Path, EffectKind::Edit),
            Select::Object | Select::Add => (Reached::Path, self.kind),
            _ => return,
        };
        for operand in self.operands.iter().flatten().map(|operand| names::text_of_bytes(operand)) {
            let path = if select == Select::Object { object_path(&operand) } else { Some(&operand[..]) };
            if let Some(path) = path.and_then(|path| located(self.command.place.cwd(), path)) {
                outcome.reach(how, path, kind);
            }
        }
    }
}

fn is_revision(name: &BStr, state: &State, site: &Site) -> bool {
    let Ok(name) = name.to_str() else { return false };
    let is_one = |name: &str| state.resolve(site, name.trim_start_matches('^').trim_end_matches("^!")).is_some();
    let is_object = || !name.starts_with(':') && site.stored().is_some_and(|stored| stored.resolve(name).is_some());
    match name.split_once("...").or_else(|| name.split_once("..")) {
        Some((one, other)) => name.len() > 3 && [one, other].iter().all(|side| side.is_empty() || is_one(side)),
        None => is_one(name) || is_object(),
    }
}

/// The path in `main:a.js`, `:a.js` or `:2:a.js`.
pub(super) fn object_path(name: &str) -> Option<&str> {
    let after_braces = name.find("@{").and_then(|_| name.find('}')).unwrap_or(0);
    let colon = after_braces + name[after_braces..].find(':')?;
    let path = &name[colon + 1..];
    match path.as_bytes() {
        [b'0'..=b'3', b':', ..] if colon == 0 => Some(&path[2..]),
        [b'/' | b'!' | b'^' | b'(', ..] if colon == 0 => None,
        _ => Some(path),
    }
}
