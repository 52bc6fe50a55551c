//! What a command's removals, copies and writes do to the overlay.

use super::View;
use crate::disk::{Content, Disk, EntryKind, Flow, Held, Stop, join};
use crate::git::{Detail, Outlook};
use crate::touches::{Everything, Interest, PathSearch, Touch};
use std::cell::{Cell, RefCell};
use steering_effects::{Certainty, EffectKind, Files, Filter, Landing, Makes, Paths, Placement, Reach, Step, Target};

/// A step that changes more paths than this, one by one, is not followed.
const MAX_PATHS: usize = 20_000;

/// What an ignore file is taken to say when a step writes text to it that is not known. Both are tried.
#[derive(Clone, Copy)]
pub(super) enum IgnoreGuess {
    Everything,
    Nothing,
}

/// One command's steps. They all find the files as they are before it, as `mv` finds what it takes away.
pub(super) struct FileSteps<'s> {
    before: &'s View<'s>,
    pub after: Disk,
    command: usize,
    detail: Detail,
    guess: IgnoreGuess,
    pub has_guessed: Cell<bool>,
    pub has_removed: bool,
    pub may_do_nothing: bool,
    pub outlook: Outlook,
}

/// Nothing that a build makes is work, and a program that goes through folders leaves git's own alone.
struct OutsideOutput<'o>(&'o Disk);

impl Interest for OutsideOutput<'_> {
    fn wants(&self, _: &str, _: &dyn Fn() -> bool) -> bool {
        true
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        !folder.ends_with("/.git") && (self.0.overlay.has_filled(folder) || !self.0.kinds().can_pass_over(folder))
    }
}

impl<'s> FileSteps<'s> {
    pub fn new(before: &'s View<'s>, command: usize, detail: Detail, guess: IgnoreGuess) -> Self {
        Self {
            before,
            after: before.disk.clone(),
            command,
            detail,
            guess,
            has_guessed: Cell::default(),
            has_removed: false,
            may_do_nothing: false,
            outlook: Outlook::Succeeds,
        }
    }

    pub fn apply(&mut self, step: &Step) -> Flow {
        let Target::Files(files) = &step.target else { return Ok(()) };
        let is_followed = self.detail == Detail::Files || (step.makes == Makes::Folder && files.paths.is_one_path());
        if !is_followed || !files.paths.is_known() {
            return Ok(());
        }
        // A list holds every path that it may, such as those that `find -mtime` might pick.
        self.may_do_nothing |= step.certainty == Certainty::Possible || matches!(files.paths, Paths::Listed(_));
        match &files.reach {
            Reach::Landing(landing) => self.land(step, &files.paths, landing),
            _ if step.kind.removes() => self.remove(step.kind, files),
            _ => {
                for path in self.touched(step.kind, files)? {
                    self.write(step, &path, &files.reach);
                }
                Ok(())
            }
        }
    }

    fn touched(&self, kind: EffectKind, files: &Files) -> Flow<Vec<String>> {
        let paths = RefCell::new(Vec::new());
        let visit = |touch: Touch| {
            let mut paths = paths.borrow_mut();
            paths.push(touch.real.to_owned());
            if paths.len() > MAX_PATHS { Err(Stop::Limit(format!("{MAX_PATHS} paths for a step"))) } else { Ok(()) }
        };
        let disk = &self.before.disk;
        PathSearch { disk, git: &self.before.git(), interest: &OutsideOutput(disk), kind, visit: &visit }
            .files(files)?;
        Ok(paths.into_inner())
    }

    fn remove(&mut self, kind: EffectKind, files: &Files) -> Flow {
        self.has_removed = true;
        let takes_folders = matches!(&files.reach, Reach::Tree(filter) if filter.takes_all());
        let reach = if takes_folders { Reach::Itself } else { files.reach.clone() };
        for path in self.touched(kind, &Files { paths: files.paths.clone(), reach })? {
            match self.after.kind(&path) {
                None => {}
                Some(EntryKind::Directory) if !takes_folders && !self.after.is_empty(&path) => {}
                Some(_) => self.after.put(&path, Held::Nothing),
            }
        }
        Ok(())
    }

    fn write(&mut self, step: &Step, path: &str, reach: &Reach) {
        let held = match self.after.kind(path) {
            Some(EntryKind::Directory) => {
                let is_unpacked_into = matches!(reach, Reach::Members(_)) && self.after.is_empty(path);
                if !is_unpacked_into {
                    return;
                }
                Held::UnknownFolder
            }
            Some(_) if step.kind == EffectKind::Create => return,
            None if step.makes == Makes::Folder => Held::NewFolder,
            _ => Held::File(self.written(step, path, reach)),
        };
        self.after.put(path, held);
    }

    fn written(&self, step: &Step, path: &str, reach: &Reach) -> Content {
        let keeps_old = matches!(step.kind, EffectKind::Append | EffectKind::Edit | EffectKind::Reformat);
        let old = self.after.content(path).filter(|_| keeps_old);
        let mut text = if let Some(Content::Written { text, .. }) = old { text } else { None };
        // A tool that goes through a whole folder has no business with its ignore files.
        if path.ends_with("/.gitignore") && !matches!(reach, Reach::Tree(_)) && step.kind != EffectKind::Create {
            let earlier = text.map(|text| self.after.text(text)).unwrap_or_default();
            text = Some(self.after.intern(&format!("{earlier}{}", self.added_patterns(step))));
        }
        Content::Written { command: self.command, over: old.and_then(Content::origin), text }
    }

    fn added_patterns<'t>(&self, step: &'t Step) -> &'t str {
        if let Makes::Text(text) = &step.makes {
            return text;
        }
        self.has_guessed.set(true);
        match self.guess {
            IgnoreGuess::Everything => "\n*\n",
            IgnoreGuess::Nothing => "\n!*\n",
        }
    }

    fn land(&mut self, step: &Step, destinations: &Paths, landing: &Landing) -> Flow {
        // A copy saves work only where the script tests that it was made.
        self.outlook = Outlook::MayFail("the copy may not be made".to_owned());
        let mut landing = landing.clone();
        // The overlay knows which folders have been made.
        if landing.placement == Placement::FolderMayAppear {
            landing.placement = Placement::ByDisk;
        }
        let disk = &self.before.disk;
        let git = self.before.git();
        let search = PathSearch { disk, git: &git, interest: &Everything, kind: step.kind, visit: &|_| Ok(()) };
        git.expander().each_located(destinations, &mut |destination| {
            search.each_landing(destination, &landing, &mut |path, source| {
                let path = disk.real_path(&path);
                let source = source.map(|source| disk.real_entry(source)).filter(|source| disk.kind(source).is_some());
                match source {
                    Some(source) if step.makes != Makes::Link => self.copy(step, &landing, source, path),
                    _ => {
                        self.write(step, &path, &Reach::Itself);
                        Ok(())
                    }
                }
            })
        })
    }

    fn copy(&mut self, step: &Step, landing: &Landing, source: String, destination: String) -> Flow {
        let before = &self.before.disk;
        let takes_whole_folders = landing.tree.as_ref().is_some_and(Filter::takes_all);
        let mut pending = vec![(source, destination)];
        while let Some((source, mut destination)) = pending.pop() {
            before.spend(1)?;
            let is_folder = before.kind(&source) == Some(EntryKind::Directory);
            if is_folder && !takes_whole_folders {
                continue;
            }
            if is_folder && self.after.is_directory(&destination) == Some(true) {
                let entries = before.entries(&source)?;
                pending
                    .extend(entries.iter().map(|entry| (join(&source, &entry.name), join(&destination, &entry.name))));
                continue;
            }
            // `mv -n` leaves its source where it was.
            if step.kind == EffectKind::Create && self.after.kind(&destination).is_some() {
                destination.clone_from(&source);
            }
            self.after.put(&destination, before.overlay.at(&source));
            for (rest, held) in before.overlay.inside(&source) {
                self.after.put(&join(&destination, rest), held.clone());
            }
        }
        Ok(())
    }
}
