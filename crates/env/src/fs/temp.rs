//! Temporary directories that only the user can enter, and files in them.

use std::fs::{self, DirBuilder, File};
use std::path::{MAIN_SEPARATOR, Path};

use uuid::Uuid;

use crate::Result;
use crate::error::During;

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

/// Makes directories that only the user can enter.
pub fn private_dirs() -> DirBuilder {
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

pub fn create_temp_dir(parent: &str, prefix: &str) -> Result<String> {
    let builder = private_dirs();
    let parent = parent.trim_end_matches(MAIN_SEPARATOR);
    loop {
        let mut path = format!("{parent}{MAIN_SEPARATOR}{prefix}");
        // The first six bytes of a version 4 UUID are all random.
        path.extend(Uuid::new_v4().as_bytes()[..6].iter().map(|&byte| LETTERS[byte as usize % LETTERS.len()] as char));
        match builder.create(&path).during_at("mkdtemp", Path::new(&path)) {
            Err(error) if error.is("EEXIST") => {}
            other => return other.map(|()| path),
        }
    }
}

/// An empty file, open for writing, alone in a new directory.
pub fn create_temp_file(parent: &str, prefix: &str, suffix: &str) -> Result<(String, File)> {
    let dir = create_temp_dir(parent, "tmp-")?;
    let path = format!("{dir}{MAIN_SEPARATOR}{prefix}{}{suffix}", Uuid::new_v4());
    let file = File::create_new(&path).during_at("open", Path::new(&path)).inspect_err(|_| {
        let _ = fs::remove_dir(&dir);
    })?;
    Ok((path, file))
}
