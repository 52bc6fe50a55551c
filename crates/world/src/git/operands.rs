//! Telling revisions from paths among a command's operands.

use super::pathspec::{Operand, from_root};
use super::reading::object_path;
use super::{Kind, Mode, Outcome, Reached, Request, Run, Select};
use crate::disk::names;
use crate::touches::located;
use gix::bstr::{BStr, ByteSlice};

impl<'r> Request<'r> {
    pub(super) fn before_paths(&self) -> &'r [Operand] {
        &self.operands[..self.separator.unwrap_or(self.operands.len())]
    }

    /// With no repository to ask, a command touches the paths that it names.
    pub(super) fn reach_named(&self, outcome: &mut Outcome) {
        let (how, kind) = match self.target.select {
            Select::Diff if self.operands.len() == 2 => (Reached::Tree, self.kind),
            Select::Remove if self.target.has(Mode::Soft) => return,
            Select::Remove if self.target.has(Mode::Folders) => (Reached::Tree, Kind::Edit),
            Select::Remove | Select::Restore | Select::Checkout | Select::Clean => (Reached::Path, Kind::Edit),
            Select::Object | Select::Add => (Reached::Path, self.kind),
            _ => return,
        };
        for operand in self.operands.iter().flatten().map(|operand| names::text_of_bytes(operand)) {
            let path = if self.target.select == Select::Object { object_path(&operand) } else { Some(&operand[..]) };
            if let Some(path) = path.and_then(|path| located(Some(&self.target.cwd), path)) {
                outcome.reach(how, path, kind);
            }
        }
    }
}

impl Run<'_> {
    /// The revisions that the operands start with, and the paths after them.
    pub(super) fn split(&self) -> (Vec<Option<String>>, Vec<Operand>) {
        let is_revision = |(at, operand): &(usize, &Operand)| match operand {
            Some(name) => self.is_revision(name.as_bstr()) || (*at == 0 && !self.may_be_path(name.as_bstr())),
            None => *at == 0,
        };
        let count = match self.separator {
            _ if self.has(Mode::OnlyPaths) || self.target.revision.is_some() => 0,
            Some(count) => count,
            None => self.operands.iter().enumerate().take_while(is_revision).count(),
        };
        let (revisions, paths) = self.operands.split_at(count);
        (revisions.iter().map(|name| name.as_ref().map(ToString::to_string)).collect(), paths.to_vec())
    }

    fn is_revision(&self, name: &BStr) -> bool {
        let Ok(name) = name.to_str() else { return false };
        let is_one = |name: &str| self.model.resolve(name.trim_start_matches('^').trim_end_matches("^!")).is_some();
        match name.split_once("...").or_else(|| name.split_once("..")) {
            Some((one, other)) => name.len() > 3 && [one, other].iter().all(|side| side.is_empty() || is_one(side)),
            None => is_one(name) || (!name.starts_with(':') && self.model.repository.resolve(name).is_some()),
        }
    }

    /// A name that is neither is taken for a revision that is yet to be fetched.
    fn may_be_path(&self, name: &BStr) -> bool {
        let Some(path) = from_root(name, self.prefix.as_bstr(), &self.model.repository) else { return true };
        let is_in_index = |index: gix::worktree::Index| {
            index.entry_range(path.as_bstr()).is_some() || index.path_is_directory(path.as_bstr())
        };
        name.starts_with(b":")
            || name.find_byteset(b"*?[").is_some()
            || self.disk.kind(&self.model.path_of(path.as_bstr())).is_some()
            || self.model.repository.index().is_ok_and(is_in_index)
    }
}
