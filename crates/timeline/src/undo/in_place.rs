//! Writing into a file that must stay the same one: a database, which its app has open, or a file with other names.

use std::fs::File;
use std::io;
use std::path::Path;

use steering_project::{FileKind, Stamp};

use super::plan::{CHANGED_DATABASE, COLLISION, FilePlan, Planner};
use super::write::Writer;
use crate::error::Result;
use crate::paths::path_of;
use crate::sqlite::{self, OpenFiles};
use crate::version::{Version, is_one_file};

const NEW_DATABASE: &str = "restart any app that had it open, or that app goes on writing to the removed file";
const UNLINKED: &str = "it is a file of its own now, and no longer a hard link";

impl Planner<'_> {
    /// Decides whether a file is written in place, and says what follows if it is not. `original` is from before the changes.
    pub(super) fn choose_place(&self, plan: &mut FilePlan, original: Option<&Version>) {
        let Some(target) = plan.target.as_ref().filter(|target| target.stamp.kind == FileKind::File) else { return };
        let same_file = original.zip(plan.current.as_ref()).filter(|(old, now)| is_one_file(&old.stamp, &now.stamp));
        let note = match same_file {
            Some((_, now)) if target.tables.is_none() && !now.stamp.is_hard_linked() => None,
            Some((_, now)) if self.contents.has_same_bytes(now, target) => None,
            Some((old, now)) if now.stamp.is_hard_linked() && !self.has_same_names(&old.stamp, &now.stamp) => {
                Some(UNLINKED).filter(|_| now.tables.is_none())
            }
            Some((_, now)) if target.tables.is_some() => {
                plan.is_in_place = true;
                // Its app has gone on with the log alone. That cannot be saved, since it means nothing without the file.
                let has_later_rows = now.tables.is_none() && sqlite::has_log_since(&path_of(&plan.path), &now.stamp);
                if has_later_rows && self.terms.removes && !self.terms.is_forced {
                    return plan.step.skip(COLLISION);
                }
                has_later_rows.then_some(CHANGED_DATABASE)
            }
            Some(_) => {
                plan.is_in_place = true;
                None
            }
            None => target.tables.is_some().then_some(NEW_DATABASE),
        };
        plan.step.reason = plan.step.reason.take().or(note.map(str::to_owned));
    }

    /// A later name may be a backup, or the store's own link. And only the birth tells a file from a new one that has
    /// been given its inode.
    fn has_same_names(&self, old: &Stamp, now: &Stamp) -> bool {
        let held = "SELECT 1 FROM changes WHERE old_content GLOB 'link:*' AND old ->> 'born' = ?";
        (old.other_names, old.born) == (now.other_names, now.born)
            && self.project.store.has(held, [now.born]).is_ok_and(|is_held| !is_held)
    }
}

impl Writer<'_> {
    /// False unless both are databases.
    pub(super) fn restore_database(&mut self, path: &Path, current: &Version, target: &Version) -> Result<bool> {
        if current.stamp.kind != FileKind::File {
            return Ok(false);
        }
        self.write_from_copy(path, current, target, sqlite::restore)
    }

    pub(super) fn rewrite(&mut self, path: &Path, current: &Version, target: &Version) -> Result<()> {
        self.write_from_copy(path, current, target, |copy, path| {
            let mut file = File::options().write(true).open(path)?;
            let size = io::copy(&mut File::open(copy)?, &mut file)?;
            file.set_len(size)?;
            file.sync_all()?;
            drop(file);
            if target.tables.is_some() { sqlite::adopt(copy, path) } else { Ok(()) }
        })
    }

    /// The version is written out first, so a damaged one is found before the file is touched.
    fn write_from_copy<T: Send>(
        &mut self,
        path: &Path,
        current: &Version,
        target: &Version,
        write: impl FnOnce(&Path, &Path) -> Result<T> + Send,
    ) -> Result<T> {
        self.seals.open(path);
        let copy = self.temporary.as_path();
        sqlite::remove_with_side_files(copy)?;
        let written =
            self.fill(copy, target).and_then(|_| OpenFiles::now().apart(&current.stamp, || write(copy, path)));
        _ = sqlite::remove_with_side_files(copy);
        written
    }
}
