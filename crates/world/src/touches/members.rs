//! The files that a patch changes, or that an archive is unpacked to.

use super::{PathSearch, trees};
use crate::disk::{Flow, join, names};
use flate2::bufread::MultiGzDecoder;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use steering_effects::{Content, Filter, ListFormat, Members, patched_files};

/// A tar file has no index, so its names are read only from this much of it.
const MAX_UNPACKED_BYTES: u64 = 512 << 20;

/// `None` unless the whole archive could be read. Only gzip is unpacked.
fn tar_names(file: File) -> Option<Vec<String>> {
    let mut reader = BufReader::new(file);
    let is_gzip = reader.fill_buf().ok()?.starts_with(&[0x1f, 0x8b]);
    let reader: Box<dyn Read> = if is_gzip { Box::new(MultiGzDecoder::new(reader)) } else { Box::new(reader) };
    let mut archive = tar::Archive::new(reader.take(MAX_UNPACKED_BYTES));
    let name = |entry: std::io::Result<tar::Entry<_>>| Some(names::text_of_bytes(&entry.ok()?.path_bytes()));
    archive.entries().ok()?.map(name).collect()
}

fn zip_names(file: File) -> Option<Vec<String>> {
    let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
    let archive = rawzip::ZipArchive::from_file(file, &mut buffer).ok()?;
    let mut entries = archive.entries(&mut buffer);
    let mut found = Vec::new();
    while let Some(entry) = entries.next_entry().ok()? {
        found.push(names::text_of_bytes(entry.file_path().as_ref()));
    }
    Some(found)
}

/// What may be left of a name once leading folders are dropped. Unless it is told how many, `patch` guesses.
fn stripped<'n>(name: &'n str, members: &Members) -> Vec<&'n str> {
    let tails = [name].into_iter().chain(name.match_indices('/').map(|(slash, _)| &name[slash + 1..]));
    match (members.strip, members.format) {
        (None, ListFormat::Patch) => tails.collect(),
        (count, _) => tails.skip(count.unwrap_or(0)).take(1).collect(),
    }
}

impl PathSearch<'_> {
    /// `None` if they cannot be told.
    fn member_names(&self, members: &Members) -> Flow<Option<Vec<String>>> {
        let files = match &members.content {
            Content::Text(text) if members.format == ListFormat::Patch => return Ok(Some(patched_files(text))),
            Content::Text(_) | Content::Unknown => return Ok(None),
            Content::File(files) => files,
        };
        let mut all = Some(Vec::new());
        self.expander().each_located(files, &mut |path| {
            let found = match (self.disk.open(path)?, members.format) {
                (None, _) => None,
                (Some(file), ListFormat::Tar) => tar_names(file),
                (Some(file), ListFormat::Zip) => zip_names(file),
                (Some(_), _) => Some(patched_files(&names::text_of_bytes(&self.disk.read(path)?))),
            };
            all = all.take().zip(found).map(|(earlier, found)| [earlier, found].concat());
            Ok(())
        })?;
        Ok(all)
    }

    pub(super) fn members(&self, folder: &str, members: &Members) -> Flow {
        let root = self.spot(folder);
        let listed = if self.may_enter(&root) { self.member_names(members)? } else { None };
        let Some(listed) = listed else { return self.offer_unseen(&root, true) };
        // Naming a folder picks what is in it.
        let include = members.filter.include.iter().flat_map(|glob| [glob.clone(), join(glob, "**")]).collect();
        let mut matcher = trees::matcher(&root.real, &Filter { include, ..members.filter.clone() }, None);
        for name in &listed {
            // tar picks by the stored name, and git by the path that is patched.
            let picked = stripped(name, members).first().copied().filter(|_| members.format == ListFormat::Patch);
            let relative = picked.unwrap_or(name).trim_start_matches("./").trim_start_matches('/');
            let is_plain = !relative.is_empty() && !relative.split('/').any(|part| matches!(part, "." | ".."));
            if is_plain && matcher.as_mut().is_some_and(|own| own.matched(relative, name.ends_with('/')).is_ignore()) {
                continue;
            }
            for path in stripped(name, members).into_iter().filter(|path| !path.is_empty()) {
                let is_absolute = members.format == ListFormat::Patch && path.starts_with('/');
                let path = if is_absolute { path.to_owned() } else { join(folder, path) };
                if !name.ends_with('/') || self.disk.kind(&path).is_none() {
                    self.path(&path)?;
                }
            }
        }
        Ok(())
    }
}
