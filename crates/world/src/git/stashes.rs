//! Making, applying and dropping stashes.

use super::model::{Content, Files, StashEntry, Versions};
use super::pathspec::Pathspec;
use super::{Dropped, Kind, Mode, Run};
use crate::disk::Flow;
use gix::bstr::ByteSlice;
use std::ops::Range;
use steering_project::git::Stash;

impl Run<'_> {
    pub(super) fn stash(&mut self) -> Flow {
        self.scan()?;
        let pathspec = self.pathspec(self.request.operands).unwrap_or_else(Pathspec::everything);
        let (untracked, ignored, only_staged) =
            (self.has(Mode::Untracked), self.has(Mode::Ignored), self.has(Mode::Staged));
        let mut files = self.model.changed(|path, it| {
            let is_taken = it.is_tracked() || (untracked && (ignored || !it.is_ignored));
            is_taken && if only_staged { it.index != it.head } else { it.is_changed() } && pathspec.matches(path)
        });
        files.iter().for_each(|(path, _)| self.touch(path.as_bstr(), self.request.kind));
        if ignored {
            self.untracked(&pathspec)?;
        }
        if files.is_empty() || self.has(Mode::Partly) || pathspec.is_unknown {
            return Ok(());
        }
        for (path, stashed) in &mut files {
            let mut left = *stashed;
            if only_staged {
                left.disk = if left.disk == left.index { left.head } else { left.disk };
                left.index = left.head;
                stashed.disk = stashed.index;
            } else if self.has(Mode::Soft) {
                left.disk = left.index;
            } else {
                left.set_all(left.head);
            }
            self.model.files.insert(path.clone(), left);
        }
        self.model.stashes.insert(0, StashEntry::New(files));
        Ok(())
    }

    /// Where the stash that the operand names is, counted from the newest.
    pub(super) fn stash_position(&self) -> Option<usize> {
        let position = match self.request.operands.first() {
            Some(Some(name)) => {
                let name = name.to_str().ok()?;
                let number = name.split_once("@{").map_or(name, |(_, rest)| rest.trim_end_matches('}'));
                if matches!(name, "stash" | "refs/stash") { 0 } else { number.parse().ok()? }
            }
            _ => 0,
        };
        (position < self.model.stashes.len()).then_some(position)
    }

    /// A stash is a commit of the disk, whose parents are `HEAD`, the index and the untracked files.
    pub(super) fn stashed_files(&self, stash: &Stash) -> Flow<Files> {
        let repository = &self.model.repository;
        let parents = repository.parents(stash.commit)?;
        let (head, index) = (parents.first().copied(), parents.get(1).copied());
        let mut files = std::collections::BTreeMap::<_, Versions>::new();
        for (path, [old, new]) in repository.differences(head, index)? {
            let versions = files.entry(path).or_default();
            versions.set_all(old.map(Content::Object));
            versions.index = new.map(Content::Object);
        }
        for (path, [old, new]) in repository.differences(head, Some(stash.commit))? {
            let mut unchanged = Versions::default();
            unchanged.set_all(old.map(Content::Object));
            files.entry(path).or_insert(unchanged).disk = new.map(Content::Object);
        }
        for (path, [_, new]) in repository.differences(None, parents.get(2).copied())? {
            files.entry(path).or_default().disk = new.map(Content::Object);
        }
        Ok(files.into_iter().map(|(path, versions)| (path.into(), versions)).collect())
    }

    fn files_of(&self, entry: &StashEntry) -> Flow<Files> {
        match entry {
            StashEntry::New(files) => Ok(files.clone()),
            StashEntry::Stored(stash) => self.stashed_files(stash),
        }
    }

    pub(super) fn unstash(&mut self) -> Flow {
        let Some(position) = self.stash_position() else { return Ok(()) };
        self.scan()?;
        for (path, stashed) in self.files_of(&self.model.stashes[position])? {
            self.touch(path.as_bstr(), Kind::Edit);
            let mut versions = self.model.versions(path.as_bstr())?;
            if versions.is_changed() {
                continue;
            }
            versions.disk = stashed.disk;
            if self.has(Mode::Staged) || stashed.head.is_none() {
                versions.index = stashed.index;
            }
            self.model.files.insert(path, versions);
        }
        if !self.has(Mode::Soft) {
            self.model.stashes.remove(position);
        }
        Ok(())
    }

    pub(super) fn drop_stash(&mut self) -> Flow {
        if self.has(Mode::All) || self.request.operands.contains(&None) {
            return self.drop_stashes(0..self.model.stashes.len());
        }
        self.stash_position().map_or(Ok(()), |position| self.drop_stashes(position..position + 1))
    }

    /// A stash that has been applied, or whose content is committed, is no loss.
    pub(super) fn drop_stashes(&mut self, positions: Range<usize>) -> Flow {
        if positions.is_empty() {
            return Ok(());
        }
        self.scan()?;
        let entries: Vec<_> = self.model.stashes.drain(positions.clone()).collect();
        for (position, entry) in positions.zip(entries) {
            let mut lost = Vec::new();
            for (path, stashed) in self.files_of(&entry)? {
                let Some(content) = stashed.disk.filter(|it| Some(*it) != stashed.head).or(stashed.index) else {
                    continue;
                };
                let on_disk = self.model.versions(path.as_bstr())?.disk;
                if !self.model.are_equal(path.as_bstr(), on_disk, Some(content))
                    && !self.model.is_saved(path.as_bstr(), content)?
                {
                    lost.push(self.model.path_of(path.as_bstr()));
                }
            }
            match entry {
                StashEntry::New(_) => self.outcome.dropped.extend(lost.into_iter().map(Dropped::File)),
                StashEntry::Stored(stash) if !lost.is_empty() => {
                    self.outcome.dropped.push(Dropped::Stash { position, stash })
                }
                StashEntry::Stored(_) => {}
            }
        }
        Ok(())
    }
}
