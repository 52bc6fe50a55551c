//! What a listing prints. Its command is repeated on the disk, but only in the folders that can matter.

use super::{located, trees};
use crate::disk::{Disk, EntryKind, Flow, join, names};
use steering_effects::find::{Entry, Selection};
use steering_effects::git::GitCommand;
use steering_effects::{Filter, Globbing, ListSource, Listed, Listing, Paths, Searched, UNKNOWN, Wildcards};

/// How many steps of judging an entry by `find`'s expression take as long as passing one.
const STEPS_PER_ENTRY: usize = 512;

/// Takes a path as a command would be given it, which may be relative.
pub type Emit<'e> = &'e mut dyn FnMut(&str) -> Flow;

/// What the reader of a list can use. Both are asked about a path as it is printed, and only spare work.
#[derive(Clone, Copy)]
pub struct Demand<'d> {
    pub enters: &'d dyn Fn(&str) -> bool,
    pub wants: &'d dyn Fn(&str) -> bool,
}

impl Demand<'_> {
    pub const ALL: Self = Self { enters: &|_| true, wants: &|_| true };
}

/// What knows the lines that `git ls-files` and its kin print.
pub(crate) trait GitListings {
    fn each_line(&self, command: &GitCommand, demand: Demand, emit: Emit) -> Flow;
}

/// Turns a command's arguments into paths.
#[derive(Clone, Copy)]
pub(crate) struct Expander<'e> {
    pub disk: &'e Disk,
    pub git: &'e dyn GitListings,
}

/// Whether git has a say in which paths these are.
pub(crate) fn is_listed_by_git(paths: &Paths) -> bool {
    let Paths::Listed(listed) = paths else { return false };
    listed.listing.sources.iter().any(|source| match source {
        ListSource::Git(_) => true,
        ListSource::Find { roots, .. } => roots.iter().any(is_listed_by_git),
        ListSource::Paths(root)
        | ListSource::Lines(root)
        | ListSource::Tree { root, .. }
        | ListSource::Names { root, .. } => is_listed_by_git(root),
    })
}

impl Expander<'_> {
    /// Emits each path that an argument stands for. An unknown piece is `…`, so that the rest can still match.
    pub fn each_path(&self, paths: &Paths, demand: Demand, emit: Emit) -> Flow {
        match paths {
            Paths::Named(named) if named.globbing == Globbing::None && named.unknowns.is_empty() => emit(&named.text),
            Paths::Named(named) => {
                self.disk.expand(&named.text.replace(UNKNOWN, "…"), named.globbing, named.cwd.as_deref(), demand, emit)
            }
            Paths::Listed(Listed { before, listing, after, globbing, cwd }) => {
                let inner = Demand {
                    enters: &|folder| after.contains("..") || (demand.enters)(&format!("{before}{folder}")),
                    wants: &|line| *globbing != Globbing::None || (demand.wants)(&format!("{before}{line}{after}")),
                };
                self.each_line(listing, inner, &mut |line| {
                    self.disk.expand(&format!("{before}{line}{after}"), *globbing, cwd.as_deref(), demand, emit)
                })
            }
        }
    }

    /// The same, made absolute. A path in an unknown directory is left out.
    pub fn each_located(&self, paths: &Paths, emit: Emit) -> Flow {
        self.each_path(paths, Demand::ALL, &mut |path| located(paths.cwd(), path).map_or(Ok(()), |path| emit(&path)))
    }

    fn each_line(&self, listing: &Listing, demand: Demand, emit: Emit) -> Flow {
        for source in &listing.sources {
            let mut filtered = |line: &str| {
                self.disk.spend(1)?;
                let passes = match &listing.matching {
                    None => true,
                    Some(matching) => match matching.searched {
                        Searched::Line => matching.passes(line.as_bytes()),
                        Searched::Name => matching.passes(line.rsplit('/').next().unwrap_or(line).as_bytes()),
                        Searched::Content if !(demand.wants)(line) => false,
                        Searched::Content => match located(source.cwd(), line) {
                            Some(file) => matching.passes(&self.disk.read(&file)?),
                            None => true,
                        },
                    },
                };
                if passes { emit(line) } else { Ok(()) }
            };
            self.each_of(source, demand, &mut filtered)?;
        }
        Ok(())
    }

    fn each_of(&self, source: &ListSource, demand: Demand, emit: Emit) -> Flow {
        // What is below a root can be wanted although the root is not.
        let for_roots = Demand { wants: &|_| true, ..demand };
        match source {
            ListSource::Paths(paths) => self.each_path(paths, demand, emit),
            ListSource::Lines(files) => self.each_located(files, &mut |file| {
                let text = names::text_of_bytes(&self.disk.read(file)?);
                let lines = text.trim_start_matches('\u{feff}').split(['\n', '\0']);
                lines.flat_map(readings_of).try_for_each(&mut *emit)
            }),
            ListSource::Find { roots, selection } => roots.iter().try_for_each(|root| {
                self.each_path(root, for_roots, &mut |written| self.find(written, root.cwd(), selection, demand, emit))
            }),
            ListSource::Tree { root, filter, kinds } => self.each_path(root, for_roots, &mut |written| {
                let Some(folder) =
                    located(root.cwd(), written).filter(|path| self.disk.is_directory(path) == Some(true))
                else {
                    return emit(written);
                };
                if !(demand.enters)(written) {
                    return Ok(());
                }
                trees::descend(self.disk, &folder, filter, root.cwd(), &mut |relative, kind| {
                    let line = join(written, relative);
                    let is_directory = kind == EntryKind::Directory;
                    if (kinds.is_empty() || kinds.contains(&kind)) && !(is_directory && filter.picks_files()) {
                        emit(&line)?;
                    }
                    Ok(is_directory && (demand.enters)(&line))
                })
            }),
            ListSource::Names { root, filter } => {
                self.each_path(root, Demand::ALL, &mut |written| match located(root.cwd(), written)
                    .filter(|path| self.disk.is_directory(path) == Some(true))
                {
                    Some(folder) => self.names_in(&folder, filter, emit),
                    None => emit(written),
                })
            }
            ListSource::Git(command) => self.git.each_line(command, demand, emit),
        }
    }

    fn names_in(&self, folder: &str, filter: &Filter, emit: Emit) -> Flow {
        let excluded: Vec<_> = filter.exclude.iter().filter_map(|glob| Wildcards::new(glob)).collect();
        let is_shown = |name: &&str| {
            let is_hidden = filter.skip_hidden && name.starts_with('.');
            !is_hidden && !excluded.iter().any(|glob| glob.matches(name, &mut 0))
        };
        self.disk.entries(folder)?.iter().map(|entry| &*entry.name).filter(is_shown).try_for_each(emit)
    }

    /// `written` is how `find` was told of its root, and so how each path that it tests begins.
    fn find(&self, written: &str, cwd: Option<&str>, selection: &Selection, demand: Demand, emit: Emit) -> Flow {
        let Some(root) = located(cwd, written) else { return emit(written) };
        let mut visit = |printed: &str, path: &str, depth, kind| {
            let visit = selection.visit(&Entry { path: printed, depth, kind, is_empty: &|| self.disk.is_empty(path) });
            self.disk.spend(visit.steps / STEPS_PER_ENTRY)?;
            if visit.selected {
                emit(printed)?;
            }
            Ok(kind == EntryKind::Directory && !visit.pruned && (demand.enters)(printed))
        };
        let kind = if self.disk.is_directory(&root) == Some(true) { EntryKind::Directory } else { EntryKind::File };
        if !visit(written, &root, 0, kind)? {
            return Ok(());
        }
        trees::descend(self.disk, &root, &Filter::default(), None, &mut |relative, kind| {
            visit(&join(written, relative), &join(&root, relative), relative.matches('/').count() + 1, kind)
        })
    }
}

/// A line of a list is one path to `read`, and each of its words is one to `xargs` and `$(…)`.
fn readings_of(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim();
    let words = line.split_whitespace().filter(move |word| word.len() < line.len());
    [line].into_iter().chain(words).map(|path| path.trim_matches(['"', '\''])).filter(|path| !path.is_empty())
}
