//! Walking a folder as a recursive program does, past what its filter leaves out.

use crate::disk::{Disk, EntryKind, Flow, below, join, names};
use ignore::overrides::OverrideBuilder;
use ignore::types::TypesBuilder;
use ignore::{IncrementalIgnore, WalkBuilder};
use steering_effects::Filter;

/// Asking the ignore rules about an entry takes about as long as passing this many.
const FILTER_COST: usize = 2;

/// `None` lets everything through. A glob or a type that cannot be read picks every file, and leaves none out.
pub(super) fn matcher(root: &str, filter: &Filter, cwd: Option<&str>) -> Option<IncrementalIgnore> {
    if filter.takes_every_name() {
        return None;
    }
    let mut overrides = OverrideBuilder::new(names::path_of(cwd.unwrap_or(root)));
    for glob in &filter.include {
        // Programs differ on where a glob with a slash starts, so it may start anywhere.
        if overrides.add(&format!("**/{}", glob.trim_start_matches("./").trim_start_matches('/'))).is_err() {
            _ = overrides.add("*");
        }
    }
    for glob in &filter.exclude {
        _ = overrides.add(&format!("!{}", glob.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(glob)));
    }
    let mut walk = WalkBuilder::new(names::path_of(root));
    walk.standard_filters(filter.skip_ignored).hidden(filter.skip_hidden);
    if let Ok(overrides) = overrides.build() {
        walk.overrides(overrides);
    }
    // Only a regular file is opened, since a pipe would never end.
    for path in filter.ignore_files.iter().map(|path| names::path_of(path)).filter(|path| path.is_file()) {
        walk.current_dir(names::path_of(root)).add_ignore(path);
    }
    if !(filter.types.is_empty() && filter.except_types.is_empty()) {
        let mut types = TypesBuilder::new();
        types.add_defaults();
        for name in &filter.types {
            types.select(name);
        }
        for name in &filter.except_types {
            types.negate(name);
        }
        if let Ok(types) = types.build() {
            walk.types(types);
        }
    }
    walk.build_matchers().pop()
}

/// Visits what is below `root`, each folder before its entries and without following links. `visit` gets the path from
/// `root`, and says whether to go inside.
pub(super) fn descend(
    disk: &Disk,
    root: &str,
    filter: &Filter,
    cwd: Option<&str>,
    visit: &mut dyn FnMut(&str, EntryKind) -> Flow<bool>,
) -> Flow {
    let mut open = vec![(String::new(), disk.entries(root)?, 0)];
    let mut matcher = if open[0].1.is_empty() { None } else { matcher(root, filter, cwd) };
    while let Some((folder, entries, next)) = open.last_mut() {
        let Some(entry) = entries.get(*next) else {
            open.pop();
            continue;
        };
        let relative = format!("{folder}{}", entry.name);
        let kind = entry.kind;
        let is_directory = kind == EntryKind::Directory;
        *next += 1;
        disk.spend(if matcher.is_some() { FILTER_COST } else { 1 })?;
        let is_left_out =
            matcher.as_mut().is_some_and(|own| own.matched(names::path_of(&relative), is_directory).is_ignore());
        if !is_left_out
            && visit(&relative, kind)?
            && is_directory
            && filter.max_depth.is_none_or(|most| open.len() < most)
        {
            open.push((format!("{relative}/"), disk.entries(&join(root, &relative))?, 0));
        }
    }
    Ok(())
}

/// The folders outside `root` that a program reaches from it, if it goes through every junction that it meets. A link
/// to a folder counts as one, since programs tell the two apart in different ways.
pub(super) fn behind_junctions(disk: &Disk, root: &str) -> Flow<Vec<String>> {
    let mut reached = vec![root.to_owned()];
    let mut waiting = reached.clone();
    while let Some(entry) = waiting.pop() {
        match disk.kind(&entry) {
            Some(EntryKind::Directory) => {
                // What the guard cannot list, the program cannot enter.
                let entries = disk.entries(&entry).or_else(|_| disk.check_cancel().map(|()| Default::default()))?;
                disk.spend(entries.len())?;
                let others = entries.iter().filter(|inner| inner.kind != EntryKind::File);
                waiting.extend(others.map(|inner| join(&entry, &inner.name)));
            }
            Some(EntryKind::Link) => {
                let target = disk.real_path(&entry);
                let is_new = !reached.iter().any(|known| below(known, &target).is_some());
                if is_new && disk.kind(&target) == Some(EntryKind::Directory) {
                    reached.push(target.clone());
                    waiting.push(target);
                }
            }
            _ => {}
        }
    }
    Ok(reached.split_off(1))
}
