//! Whether one use of a file reaches a protected path: through links, globs, a recursion or a copy.

use super::Disk;
use super::globs::{Glob, Paths};
use super::tool_path::{below, expand_home};
use globset::GlobBuilder;
use std::cell::{Cell, OnceCell};
use steering_shell::{Arg, FileUse, Filter, Reach, resolve_path};

/// Directory entries that one rule may look at for one call. Past that, what was not seen counts as protected.
const MAX_ENTRIES: usize = 200_000;
/// The budget is kept in parts of an entry, since one that `find` only passes by costs less.
pub(super) const ENTRY: usize = 16;

/// One rule's globs, placed in the file system.
pub(super) struct Search<'s> {
    paths: &'s Paths,
    root: &'s str,
    home: Option<&'s str>,
    pub disk: &'s dyn Disk,
    /// Each glob with its base, as written and again with links resolved.
    placed: OnceCell<Vec<(&'s Glob, String)>>,
    budget: Cell<usize>,
    /// The call has a `mkdir`, so a path that does not exist yet may be a directory by the time it is used.
    pub makes_directories: bool,
}

fn normalised(path: &str) -> String {
    resolve_path(Some("/"), path).unwrap_or_default()
}

impl<'s> Search<'s> {
    pub fn new(paths: &'s Paths, root: &'s str, home: Option<&'s str>, disk: &'s dyn Disk) -> Self {
        Self {
            paths,
            root,
            home,
            disk,
            placed: OnceCell::new(),
            budget: Cell::new(MAX_ENTRIES * ENTRY),
            makes_directories: false,
        }
    }

    fn placed(&self) -> &[(&'s Glob, String)] {
        self.placed.get_or_init(|| {
            let mut placed = Vec::new();
            for globs in self.paths.0.chunk_by(|a, b| a.base == b.base) {
                let base = resolve_path(Some(self.root), &expand_home(&globs[0].base, self.home)).unwrap_or_default();
                let real = Some(self.disk.real_path(&base)).filter(|real| *real != base);
                for glob in globs {
                    placed.extend([&base].into_iter().chain(&real).map(|base| (glob, base.clone())));
                }
            }
            placed
        })
    }

    /// The last glob that covers a path decides.
    pub fn protects(&self, path: &str, is_directory: impl Fn() -> bool) -> bool {
        let covers =
            |(glob, base): &&(&Glob, String)| below(base, path).is_some_and(|rest| glob.covers(rest, is_directory()));
        self.placed().iter().rev().find(covers).is_some_and(|(glob, _)| !glob.negated)
    }

    /// Whether any of the budget is left afterwards.
    pub fn spend(&self, cost: usize) -> bool {
        self.budget.set(self.budget.get().saturating_sub(cost));
        self.budget.get() > 0
    }

    /// Spends `cost`. If that was the last of the budget, `path` counts as protected.
    pub fn exhausted(&self, cost: usize, path: Option<&str>) -> Option<String> {
        (!self.spend(cost)).then(|| normalised(path.unwrap_or(self.root)))
    }

    fn descendants(
        &self,
        directory: &str,
        filter: &Filter,
        depth: Option<usize>,
    ) -> impl Iterator<Item = (String, bool)> {
        self.disk.descendants(directory, filter, depth).take_while(|_| self.spend(ENTRY))
    }

    /// The protected path that `used` reaches, if any.
    pub fn reached_by(&self, used: &FileUse, cwd: Option<&str>) -> Option<String> {
        if cwd.is_none() && resolve_path(None, used.path.text).is_none() {
            // What is in an unknown directory cannot be listed, but a glob on the name can still match.
            let by_name = FileUse { path: Arg { glob: false, ..used.path }, write: used.write, reach: Reach::Path };
            return self.reached_by(&by_name, Some(self.root));
        }
        let targets = self.expand(&used.path, cwd);
        let reached = targets.iter().find_map(|target| self.reached_from(target, &used.reach, cwd));
        reached.or_else(|| self.exhausted(0, Some(targets.first()?)))
    }

    /// The same for one absolute path. `cwd` is where the source of a copy is.
    pub fn reached_from(&self, target: &str, reach: &Reach, cwd: Option<&str>) -> Option<String> {
        match reach {
            Reach::Path => self.at(target, false),
            Reach::Tree(filter) => self
                .at(target, true)
                .filter(|_| filter.include.is_empty() || self.disk.is_directory(target) != Some(true))
                .or_else(|| self.within(target, filter)),
            Reach::Removal { recursive } => self.removed(target, *recursive),
            Reach::Destination { source, recursive } => {
                self.expand(source, cwd).iter().find_map(|source| self.landing(source, target, *recursive))
            }
        }
    }

    /// The absolute paths that an argument stands for, `..` left in.
    pub fn expand(&self, arg: &Arg, cwd: Option<&str>) -> Vec<String> {
        let text = arg.masked().replace('\0', "…");
        if text.is_empty() || text.len() > 4096 || text == "-" {
            return Vec::new();
        }
        let start = if resolve_path(None, &text).is_some() { "" } else { cwd.unwrap_or(self.root) };
        let literal = if start.is_empty() { text.clone() } else { format!("{start}/{text}") };
        let mut matches = vec![start.to_owned()];
        for component in text.split('/').filter(|component| arg.glob && !component.is_empty()) {
            let glob = component.contains(['*', '?', '[']).then(|| GlobBuilder::new(component).build().ok()).flatten();
            let Some(glob) = glob.map(|glob| glob.compile_matcher()) else {
                matches.iter_mut().for_each(|path| path.extend(["/", component]));
                continue;
            };
            let filter = Filter { skip_hidden: !component.starts_with('.'), ..Filter::default() };
            let children = matches
                .iter()
                .flat_map(|parent| self.descendants(&format!("{parent}/"), &filter, Some(1)).collect::<Vec<_>>());
            matches = children
                .map(|(path, _)| path)
                .filter(|path| path.rsplit('/').next().is_some_and(|name| glob.is_match(name)))
                .collect();
        }
        matches.retain(|path| arg.glob && self.disk.is_directory(path).is_some());
        if matches.is_empty() { vec![literal] } else { matches }
    }

    pub fn spellings(&self, path: &str) -> impl Iterator<Item = String> {
        let (written, real) = (normalised(path), self.disk.real_path(path));
        [Some(written.clone()), Some(real).filter(|real| *real != written)].into_iter().flatten()
    }

    /// `may_be_directory` is assumed of a path that does not exist yet.
    fn at(&self, path: &str, may_be_directory: bool) -> Option<String> {
        let is_directory = OnceCell::new();
        let is_directory = || *is_directory.get_or_init(|| self.disk.is_directory(path).unwrap_or(may_be_directory));
        self.spellings(path).find(|path| self.protects(path, is_directory))
    }

    /// The folders in or at `directory` that could hold a protected path, and how deep to look in each.
    fn areas(&self, directory: &str) -> Vec<(String, Option<usize>)> {
        let mut areas = Vec::new();
        for (glob, base) in self.placed().iter().filter(|(glob, _)| !glob.negated) {
            let area = match below(base, directory) {
                Some(rest) => {
                    let used = rest.split('/').filter(|component| !component.is_empty()).count();
                    (
                        directory.to_owned(),
                        glob.depth().filter(|_| !glob.covers(rest, true)).map(|depth| depth.saturating_sub(used)),
                    )
                }
                None if below(directory, base).is_some() => (base.clone(), glob.depth()),
                None => continue,
            };
            if area.1 != Some(0) && !areas.contains(&area) {
                areas.push(area);
            }
        }
        areas
    }

    pub fn may_protect_inside(&self, directory: &str) -> bool {
        !self.areas(directory).is_empty()
    }

    fn within(&self, directory: &str, filter: &Filter) -> Option<String> {
        let mut areas = self.spellings(directory).flat_map(|directory| match self.areas(&directory) {
            // Only a walk from the top shows whether the filter lets the program into an area.
            areas if filter.spares_folders() && !areas.is_empty() => vec![(directory, None)],
            areas => areas,
        });
        areas.find_map(|(area, depth)| {
            // A protected folder counts by itself only if no filter could spare its files.
            let counts = |(path, is_directory): &(String, bool)| {
                (!is_directory || filter.include.is_empty()) && self.protects(path, || *is_directory)
            };
            self.descendants(&area, filter, depth.filter(|_| filter.include.is_empty()))
                .find(counts)
                .map(|(path, _)| path)
        })
    }

    fn removed(&self, path: &str, recursive: bool) -> Option<String> {
        let (parent, name) = path.rsplit_once('/')?;
        let entry = normalised(&format!("{}/{name}", self.disk.real_path(&format!("{parent}/"))));
        if !matches!(name, "" | "." | "..") && entry != self.disk.real_path(path) {
            return [normalised(path), entry].into_iter().find(|link| self.protects(link, || false));
        }
        self.at(path, recursive).or_else(|| recursive.then(|| self.within(path, &Filter::default()))?)
    }

    fn landing(&self, source: &str, destination: &str, recursive: bool) -> Option<String> {
        let inside = format!("{destination}/{}", source.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
        let landings = match self.disk.is_directory(destination) {
            Some(true) => vec![inside],
            None if self.makes_directories || destination.ends_with('/') => vec![destination.to_owned(), inside],
            _ => vec![destination.to_owned()],
        };
        let source = normalised(source);
        landings.iter().find_map(|landing| {
            let is_tree = recursive && self.disk.is_directory(&source) != Some(false);
            self.at(landing, is_tree).or_else(|| {
                self.spellings(landing).filter(|landing| is_tree && self.may_protect_inside(landing)).find_map(
                    |landing| {
                        self.descendants(&source, &Filter::default(), None).find_map(|(path, is_directory)| {
                            Some(format!("{landing}/{}", below(&source, &path)?))
                                .filter(|copy| self.protects(copy, || is_directory))
                        })
                    },
                )
            })
        })
    }
}
