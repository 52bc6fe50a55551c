//! Writing into a file that must stay the same one: a database, which its app has open, or a file with other names.

use std::fs::File;
use std::io;
use std::path::Path;

use steering_project::FileKind;

use super::write::Writer;
use crate::error::Result;
use crate::paths::remove;
use crate::sqlite::{self, OpenFiles};
use crate::version::Version;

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
            if target.tables.is_some() { sqlite::overrule_log(copy, path) } else { Ok(()) }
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
        let clear = || sqlite::remove_side_files(copy).and_then(|()| remove(copy));
        clear()?;
        let written =
            self.fill(copy, target).and_then(|_| OpenFiles::now().apart(&current.stamp, || write(copy, path)));
        _ = clear();
        written
    }
}
