//! Whether a use of what `find` finds reaches a protected path. The search is repeated on the disk, but only in the
//! folders where such a path could be.

use super::reach::{ENTRY, Search};
use super::tool_path::below;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use steering_shell::{Arg, Entry, FileUse, Found, FoundKey, Kind, Reach, Selection, resolve_path};

/// How much of judging an entry, and of reading an expression, takes as long as passing by a file.
const STEPS_PER_PART: usize = 256;
const WORDS_PER_PART: usize = 2;

/// What a `find` selects, without the files that cannot matter.
#[derive(Default)]
struct Selected {
    /// Protected paths, and those that may lead to one through a link.
    suspects: Vec<String>,
    /// Each before those inside it.
    folders: Vec<String>,
}

/// One rule's search, with the outcome of each `find` that it has repeated.
pub(super) struct Finder<'s, 'a> {
    pub search: Search<'s>,
    repeated: RefCell<FxHashMap<FoundKey<'a>, Selected>>,
}

impl<'s, 'a> Finder<'s, 'a> {
    pub fn new(search: Search<'s>) -> Self {
        Self { search, repeated: RefCell::default() }
    }

    /// The protected path that is reached, if any, when a command in `cwd` uses each path of `found` with `suffix`.
    pub fn reached_by(&self, found: &Found<'a>, suffix: Arg, reach: &Reach, cwd: Option<&str>) -> Option<String> {
        let (search, mut repeated) = (&self.search, self.repeated.borrow_mut());
        let selected = repeated.entry(found.key()).or_insert_with(|| self.repeat(found));
        let is_plain = suffix.text.is_empty() && matches!(reach, Reach::Path | Reach::Removal { recursive: false });
        let folders = if is_plain { &[][..] } else { &selected.folders };
        let mut covered: Option<&str> = None;
        let outermost = folders.iter().filter(|folder| {
            let is_covered = covered.is_some_and(|covered| below(covered, folder).is_some());
            if !is_covered && suffix.text.is_empty() && reach.takes_all_below() {
                covered = Some(folder);
            }
            !is_covered
        });
        let reached = selected.suspects.iter().chain(outermost).take_while(|_| search.spend(ENTRY)).find_map(|path| {
            let text = format!("{path}{}", suffix.text);
            let targets = search.expand(&Arg { glob: suffix.glob, ..Arg::new(&text) }, None);
            targets.iter().find_map(|target| search.reached_from(target, reach, cwd))
        });
        reached.or_else(|| search.exhausted(1 + folders.len() / ENTRY, found.cwd))
    }

    fn repeat(&self, found: &Found) -> Selected {
        let (search, mut selected) = (&self.search, Selected::default());
        if !search.spend(found.words() / WORDS_PER_PART) {
            return selected;
        }
        let selection = found.selection();
        for root in found.roots().take_while(|_| search.spend(ENTRY)) {
            let is_absolute = resolve_path(None, root.text).is_some();
            let Some(start) = found.cwd.or(is_absolute.then_some("")) else {
                selected
                    .suspects
                    .extend(search.reached_by(&FileUse { path: root, write: false, reach: Reach::Path }, None));
                continue;
            };
            for target in search.expand(&root, found.cwd) {
                let relative = below(start, &target).filter(|_| !is_absolute);
                let written = relative.map_or(&target[..], |relative| relative.trim_start_matches('/'));
                search.spellings(&target).for_each(|root| self.sweep(&selection, root, written, &mut selected));
            }
        }
        selected
    }

    /// `written` is how `find` was told of `root`, and so how each path that it tests begins.
    fn sweep(&self, selection: &Selection, root: String, written: &str, selected: &mut Selected) {
        let Search { disk, .. } = &self.search;
        let kind = if disk.is_directory(&root) == Some(true) { Kind::Directory } else { Kind::File };
        let mut pending = vec![(root, written.to_owned(), 0, kind)];
        while let Some((path, printed, depth, kind)) = pending.pop() {
            let is_directory = kind == Kind::Directory;
            let visit = selection.visit(&Entry { path: &printed, depth, kind, is_empty: &|| disk.is_empty(&path) });
            let is_listed = is_directory && !visit.pruned && self.search.may_protect_inside(&path);
            if !self.search.spend(if is_listed { ENTRY } else { 1 } + visit.steps / STEPS_PER_PART) {
                return;
            }
            if is_listed {
                let joined =
                    |parent: &str, name: &str| format!("{}/{name}", parent.strip_suffix('/').unwrap_or(parent));
                let children = disk.children(&path).into_iter();
                pending.extend(
                    children.map(|(name, kind)| (joined(&path, &name), joined(&printed, &name), depth + 1, kind)),
                );
            }
            if visit.selected && (kind == Kind::Link || self.search.protects(&path, || is_directory)) {
                selected.suspects.push(path);
            } else if visit.selected && is_directory {
                selected.folders.push(path);
            }
        }
    }
}
