//! Whether a use of what `find` finds reaches a protected path. The search is repeated on the disk, but only where
//! such a path could be.

use super::reach::{ENTRY, Search, normalised};
use super::tool_path::below;
use steering_shell::{Entry, FileUse, Filter, Found, Reach, Selection, Visit, resolve_path};

/// Bytes of an expression that cost as much to judge as it costs to pass by an entry.
const BYTES_PER_PART: usize = 128;

/// A `find`, and what is done to each path that it selects.
struct Sweep<'s, 'p, 'a> {
    search: &'s Search<'p>,
    selection: Selection,
    reach: &'s Reach<'a>,
    /// Where the command that uses the paths runs.
    cwd: Option<&'s str>,
}

impl Search<'_> {
    /// The protected path that is reached, if any, when a command in `cwd` uses each path of `found`.
    pub fn reached_through(&self, found: &Found, reach: &Reach, cwd: Option<&str>) -> Option<String> {
        let sweep = Sweep { search: self, selection: found.selection(), reach, cwd };
        self.spend(sweep.selection.size / 4);
        found.roots().find_map(|root| {
            let is_absolute = resolve_path(None, root.text).is_some();
            let Some(start) = found.cwd.or(is_absolute.then_some("")) else {
                return self.reached_by(&FileUse { path: root, write: false, reach: Reach::Path }, None);
            };
            let targets = self.expand(&root, found.cwd);
            let reached = targets.iter().find_map(|target| {
                let relative = below(start, target).filter(|_| !is_absolute);
                sweep.root(target, relative.map_or(target, |relative| relative.trim_start_matches('/')))
            });
            reached.or_else(|| (!self.spend(ENTRY)).then(|| normalised(targets.first().map_or(start, String::as_str))))
        })
    }
}

impl Sweep<'_, '_, '_> {
    /// `written` is how `find` was told of `root`, and so how each path that it tests begins.
    fn root(&self, root: &str, written: &str) -> Option<String> {
        let is_directory = self.search.disk.is_directory(root) == Some(true);
        let visit = self.selection.visit(&Entry { path: written, depth: 0, is_directory });
        let reached = visit.selected.then(|| self.search.reached_from(root, self.reach, self.cwd)).flatten();
        if reached.is_some() || !is_directory || !self.goes_in(&visit) {
            return reached;
        }
        self.search.spellings(root).find_map(|root| {
            self.search.areas(&root).iter().find_map(|(area, depth)| self.area(&root, written, area, *depth))
        })
    }

    /// Whether a folder's contents are still to be judged. A recursive use of it has covered them.
    fn goes_in(&self, visit: &Visit) -> bool {
        let takes_all = match self.reach {
            Reach::Removal { recursive } => *recursive,
            Reach::Tree(filter) => filter.include.is_empty() && !filter.spares_folders(),
            Reach::Path | Reach::Destination { .. } => false,
        };
        !(visit.pruned || (visit.selected && takes_all))
    }

    /// Visits the folders that lead from `root` to `area`, and then what is in it. Below `depth`, only what is
    /// in a protected folder can be protected.
    fn area(&self, root: &str, written: &str, area: &str, depth: Option<usize>) -> Option<String> {
        let Self { search, selection, .. } = self;
        let way = below(root, area).filter(|_| search.disk.is_directory(area) == Some(true))?;
        let ends = way.match_indices('/').map(|(slash, _)| slash).chain((!way.is_empty()).then_some(way.len()));
        let folders: Vec<_> = ends.map(|end| (area[..area.len() - way.len() + end].to_owned(), true)).collect();
        let deepest = depth.map(|depth| folders.len() + depth);
        let depth = deepest.into_iter().chain(selection.max_depth()).min().map(|end| end.saturating_sub(folders.len()));
        let prefix = written.strip_suffix('/').unwrap_or(written);
        let mut skipped: Option<String> = None;
        for (path, is_directory) in folders.into_iter().chain(search.disk.descendants(area, &Filter::default(), depth))
        {
            search.spend(if is_directory { ENTRY } else { 1 }).then_some(())?;
            if skipped.as_ref().is_some_and(|skipped| below(skipped, &path).is_some()) {
                continue;
            }
            let rest = below(root, &path)?;
            let entry = Entry { path: &format!("{prefix}/{rest}"), depth: rest.split('/').count(), is_directory };
            let visit = selection.visit(&entry);
            search.spend(selection.size / BYTES_PER_PART);
            let reached = match (visit.selected, is_directory) {
                (false, _) => None,
                (true, true) => search.reached_from(&path, self.reach, self.cwd),
                (true, false) => search.protects(&path, || false).then(|| path.clone()),
            };
            let goes_in = is_directory && self.goes_in(&visit);
            let goes_deeper = goes_in && Some(entry.depth) == deepest && search.protects(&path, || true);
            if let Some(reached) = reached.or_else(|| goes_deeper.then(|| self.area(root, written, &path, None))?) {
                return Some(reached);
            }
            if is_directory && !goes_in {
                skipped = Some(path);
            }
        }
        None
    }
}
