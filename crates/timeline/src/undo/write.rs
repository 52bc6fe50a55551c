//! Carrying out the plans for files. A file is replaced by a rename, so it appears whole or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use steering_env::fs::{remove_entry, rename_over};
use steering_project::{FileKind, Stamp};

use super::plan::FilePlan;
use super::seals::Seals;
use super::step::Action;
use super::system::{make_link, set_owner};
use crate::error::Result;
use crate::paths::{path_of, set_mode};
use crate::snapshot::TEMPORARY;
use crate::sqlite;
use crate::store::{Contents, private};
use crate::version::{Content, Version, is_unwritten};

pub(super) struct Writer<'w> {
    contents: &'w Contents<'w>,
    /// Where a file is put together before it is written in place.
    pub temporary: PathBuf,
    pub seals: Seals,
}

impl<'w> Writer<'w> {
    pub fn new(contents: &'w Contents<'w>, temporary: PathBuf) -> Self {
        Self { contents, temporary, seals: Seals::default() }
    }

    /// What goes comes first, from the deepest, since something else may take its name.
    pub fn apply(mut self, plans: &mut [FilePlan]) {
        self.seals.open_above(plans.iter().filter(|plan| plan.step.does_something()).map(|plan| plan.path.as_str()));
        let moved = move_back(plans);
        let is_to_go = |plan: &&mut FilePlan| plan.step.action == Action::Remove && !moved.contains(&plan.path);
        for plan in plans.iter_mut().rev().filter(is_to_go) {
            match check_unchanged(plan).and_then(|()| Ok(take_away(plan)?)) {
                Ok(true) => self.seals.forget(&path_of(&plan.path)),
                Ok(false) => plan.step.action = Action::None,
                Err(error) => plan.step.skip(error),
            }
        }
        let mut rewritten = BTreeMap::new();
        for plan in plans.iter_mut().filter(|plan| plan.step.does_something() && plan.moved_to.is_none()) {
            let Some(target) = &plan.target else { continue };
            // One write serves all the names of a file.
            let file = plan.current.as_ref().filter(|_| plan.is_in_place).map(Version::identity);
            if self.contents.is_same(file.and_then(|file| rewritten.get(&file)), Some(target)) {
                continue;
            }
            match check_unchanged(plan).and_then(|()| self.put(plan, target)) {
                Ok(()) => rewritten.extend(file.map(|file| (file, target.clone()))),
                Err(error) => plan.step.skip(error),
            }
        }
    }

    fn put(&mut self, plan: &FilePlan, target: &Version) -> Result<()> {
        let path = &*path_of(&plan.path);
        make_folders_above(path, &target.stamp)?;
        match &plan.current {
            Some(current) if self.contents.has_same_bytes(current, target) => {}
            Some(current) if current.is_folder() => {
                fs::remove_dir(path).map_err(|_| "a folder has its name now")?;
                self.replace(path, target, false)?;
            }
            Some(_) if target.is_folder() => {
                remove_entry(path)?;
                fs::create_dir(path)?;
            }
            None if target.is_folder() => fs::create_dir_all(path)?,
            Some(current) if plan.goes_through_sqlite() && self.restore_database(path, current, target)? => {}
            Some(current) if plan.is_in_place => self.rewrite(path, current, target)?,
            current => return self.replace(path, target, current.is_some()),
        }
        set_owner(path, &target.stamp);
        self.seals.forget(path);
        match target.stamp.kind {
            FileKind::Folder => Ok(self.seals.set_later(path, target.stamp.mode)?),
            FileKind::File => Ok(set_mode(path, target.stamp.mode)?),
            FileKind::Link => Ok(()),
        }
    }

    fn replace(&mut self, path: &Path, target: &Version, is_occupied: bool) -> Result<()> {
        let temporary = path.with_file_name(TEMPORARY);
        _ = remove_entry(&temporary);
        let attempt = || -> Result<()> {
            let given_back = self.make(&temporary, target, is_occupied)?;
            if !is_occupied && fs::symlink_metadata(path).is_ok() {
                return Err("another file has just been made there".into());
            }
            // A log that is left from another version would be played into this one.
            if sqlite::has_side_files(path) && sqlite::is_database(&temporary).unwrap_or(false) {
                sqlite::remove_side_files(path)?;
            }
            rename_over(&temporary, path)?;
            // The store must keep no link to a live file.
            Ok(given_back.map_or(Ok(()), fs::remove_file)?)
        };
        attempt().inspect_err(|_| _ = remove_entry(&temporary))?;
        self.seals.forget(path);
        Ok(())
    }

    /// Gives the store's own link, if the file was made as another link to it.
    fn make(&self, path: &Path, version: &Version, must_last: bool) -> Result<Option<PathBuf>> {
        if version.stamp.kind == FileKind::Link {
            let mut target = Vec::new();
            self.contents.write(version, &mut target)?;
            make_link(&target.to_path_lossy(), path, &version.stamp)?;
            set_owner(path, &version.stamp);
            return Ok(None);
        }
        let held = version.content.held().map(|_| self.contents.held_file(version)).transpose()?;
        match held {
            Some(held) if reflink_copy::reflink(&held, path).is_ok() => {}
            Some(held) if matches!(version.content, Content::Link(_)) && fs::hard_link(&held, path).is_ok() => {
                return Ok(Some(held));
            }
            _ if must_last => self.fill(path, version)?.sync_all()?,
            _ => drop(self.fill(path, version)?),
        }
        set_owner(path, &version.stamp);
        set_mode(path, version.stamp.mode)?;
        Ok(None)
    }

    pub fn fill(&self, path: &Path, version: &Version) -> Result<File> {
        let mut file = BufWriter::with_capacity(1 << 18, private().create_new(true).open(path)?);
        self.contents.write(version, &mut file)?;
        Ok(file.into_inner().map_err(io::IntoInnerError::into_error)?)
    }
}

/// Gives the names that the files had. One that could not be moved keeps that name.
fn move_back(plans: &mut [FilePlan]) -> BTreeSet<String> {
    let mut moved = BTreeSet::new();
    let mut stuck = BTreeSet::new();
    let old_spellings: BTreeMap<_, _> =
        plans.iter().filter_map(|plan| Some((plan.path.clone(), plan.old_spelling.clone()?))).collect();
    for plan in plans.iter_mut() {
        let Some((from, target)) = plan.moved_to.as_ref().zip(plan.target.as_ref()) else { continue };
        let path = path_of(&plan.path);
        let rename = || -> Result<()> {
            make_folders_above(&path, &target.stamp)?;
            if old_spellings.get(from) == Some(&plan.path) {
                return Ok(respell(&path_of(from), &path)?);
            }
            if fs::symlink_metadata(&path).is_ok() {
                return Err("another file has just been made there".into());
            }
            Ok(fs::rename(path_of(from), &path)?)
        };
        moved.insert(from.clone());
        if plan.step.does_something() {
            rename().unwrap_or_else(|error| plan.step.skip(error));
        }
        stuck.extend(Some(from.clone()).filter(|_| plan.step.has_failed()));
    }
    for plan in plans.iter_mut().filter(|plan| stuck.contains(&plan.path)) {
        plan.step.skip("it could not be moved back");
    }
    moved
}

/// Changes the letter case of a name. It goes by a third name, since some volumes take the direct rename for none.
fn respell(path: &Path, spelling: &Path) -> io::Result<()> {
    let between = path.with_added_extension("pi-steering-rename");
    if fs::exists(&between)? {
        return Err(ErrorKind::AlreadyExists.into());
    }
    fs::rename(path, &between)?;
    fs::rename(&between, spelling).inspect_err(|_| _ = fs::rename(&between, path))
}

/// What was saved must be what is overwritten. A database is put back under SQLite's own lock.
fn check_unchanged(plan: &FilePlan) -> Result<()> {
    let is_database = |version: &&Version| version.tables.is_some();
    let Some(current) = plan.current.as_ref().filter(|it| !it.is_folder() && !is_database(it)) else { return Ok(()) };
    match Stamp::at(&path_of(&plan.path)) {
        Some(now) if is_unwritten(&current.stamp, &now) => Ok(()),
        _ => Err("the file that is there keeps changing".into()),
    }
}

/// False for a folder that holds something else by now.
fn take_away(plan: &FilePlan) -> io::Result<bool> {
    let path = path_of(&plan.path);
    match &plan.current {
        Some(folder) if folder.is_folder() => match fs::remove_dir(&path) {
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => match &plan.old_spelling {
                Some(old) => respell(&path, &path_of(old))?,
                None => return Ok(false),
            },
            removed => removed?,
        },
        Some(file) => {
            remove_entry(&path)?;
            if file.tables.is_some() {
                sqlite::remove_side_files(&path)?;
            }
        }
        None => {}
    }
    Ok(true)
}

/// They get the owner of the file that they are made for.
fn make_folders_above(path: &Path, file: &Stamp) -> Result<()> {
    let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| fs::symlink_metadata(folder).is_err()).collect();
    let nearest = missing.last().unwrap_or(&path).parent();
    if nearest.is_some_and(|folder| fs::symlink_metadata(folder).is_ok_and(|found| !found.is_dir())) {
        return Err("a file or a link has the name of its folder".into());
    }
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        set_owner(folder, file);
    }
    Ok(())
}
