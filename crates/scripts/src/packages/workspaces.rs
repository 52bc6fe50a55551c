//! The members of a workspace, and the filters that pick among them.

use super::{Package, Selection};
use crate::paths::{ancestors, fits, fits_parts, resolve};
use crate::plan::Surroundings;

/// The most folders that one workspace's patterns are tried on.
const MAX_FOLDERS: usize = 2_000;

pub(super) fn select(directory: &str, selection: Selection, surroundings: &mut dyn Surroundings) -> Vec<Package> {
    let found = ancestors(directory).find_map(|folder| Some((folder, patterns(folder, surroundings)?)));
    let Some((root, patterns)) = found else { return Package::nearest(directory, surroundings).into_iter().collect() };
    let mut packages = Vec::new();
    if selection.all || !selection.filters.is_empty() {
        let folders = member_folders(root, &patterns, surroundings);
        packages.extend(folders.iter().filter_map(|folder| Package::read(folder, surroundings)));
    }
    let (unwanted, wanted): (Vec<&str>, Vec<&str>) =
        selection.filters.iter().partition(|filter| filter.starts_with('!'));
    let root_package = Package::read(root, surroundings);
    let names_root = |root: &Package| wanted.iter().any(|filter| *filter == "." || root.manifest["name"] == **filter);
    let picked = |package: &Package, filter: &str| picks(filter, package, directory, &packages);
    let kept: Vec<_> = packages
        .iter()
        .map(|package| {
            (wanted.is_empty() || wanted.iter().any(|filter| picked(package, filter)))
                && !unwanted.iter().any(|filter| picked(package, &filter[1..]))
        })
        .collect();
    let members = packages.into_iter().zip(kept).filter_map(|(package, kept)| kept.then_some(package));
    root_package.filter(|root| selection.root || names_root(root)).into_iter().chain(members).collect()
}

/// The patterns for members' folders, if `folder` is the root of a workspace.
fn patterns(folder: &str, surroundings: &mut dyn Surroundings) -> Option<Vec<String>> {
    if let Some(file) = surroundings.read(&resolve(folder, "pnpm-workspace.yaml")) {
        return Some(yaml_packages(&file.text));
    }
    let field = &Package::read(folder, surroundings)?.manifest["workspaces"];
    let list = field.as_array().or(field["packages"].as_array())?;
    Some(list.iter().filter_map(|pattern| pattern.as_str().map(str::to_owned)).collect())
}

/// The list under `packages:`, as a block or between brackets.
fn yaml_packages(text: &str) -> Vec<String> {
    let mut lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let Some(first) = lines.find_map(|line| line.strip_prefix("packages:")) else { return Vec::new() };
    let block = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '-', ']']));
    let items = [first].into_iter().chain(block).flat_map(|line| line.split(','));
    let bare = items.map(|item| item.trim_start_matches([' ', '-']).trim_matches([' ', '[', ']', '"', '\'']));
    bare.filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

fn member_folders(root: &str, patterns: &[String], surroundings: &mut dyn Surroundings) -> Vec<String> {
    let (mut members, mut tried) = (Vec::new(), 0);
    for pattern in patterns.iter().filter(|pattern| !pattern.starts_with('!')) {
        let parts: Vec<_> = pattern.split('/').collect();
        let mut pending = vec![(root.to_owned(), &parts[..])];
        while let Some((folder, parts)) = pending.pop().filter(|_| tried < MAX_FOLDERS) {
            tried += 1;
            match parts {
                [] => members.push(folder),
                [part, rest @ ..] if !part.contains('*') => pending.push((resolve(&folder, part), rest)),
                [part, rest @ ..] => {
                    let names = surroundings.list(&folder);
                    let fitting = names
                        .iter()
                        .filter(|name| !name.starts_with('.') && *name != "node_modules" && fits(part, name));
                    pending
                        .extend(fitting.map(|name| (resolve(&folder, name), if *part == "**" { parts } else { rest })));
                    pending.extend((*part == "**").then_some((folder, rest)));
                }
            }
        }
    }
    let excluded: Vec<_> =
        patterns.iter().filter_map(|pattern| Some(resolve(root, pattern.strip_prefix('!')?))).collect();
    members.retain(|folder| folder != root && !excluded.iter().any(|pattern| fits_parts(pattern, folder, '/')));
    members.sort();
    members.dedup();
    members
}

/// `name...` adds the packages that it needs, and `...name` those that need it.
fn picks(filter: &str, package: &Package, directory: &str, all: &[Package]) -> bool {
    let bare = filter.trim_start_matches("...").trim_end_matches("...");
    let is_named = |package: &Package| names(bare.trim_matches(['^', '{', '}']), package, directory);
    if bare.len() == filter.len() || is_named(package) {
        return is_named(package);
    }
    let needs = |a: &Package, b: &Package| {
        let name = b.manifest["name"].as_str().unwrap_or_default();
        ["dependencies", "devDependencies"].iter().any(|field| a.manifest[field].get(name).is_some())
    };
    let (mut reached, mut rest): (Vec<_>, Vec<_>) = all.iter().partition(|package| is_named(package));
    while let Some(from) = reached.pop() {
        let is_next = |to: &mut &Package| if filter.ends_with("...") { needs(from, to) } else { needs(to, from) };
        reached.extend(rest.extract_if(.., is_next));
    }
    !rest.iter().any(|other| other.folder == package.folder)
}

fn names(filter: &str, package: &Package, directory: &str) -> bool {
    // What has changed since a commit, or what an unknown word names, may be any package.
    if filter.contains(['[', '\0']) {
        return true;
    }
    let name = package.manifest["name"].as_str().unwrap_or_default();
    let folder = resolve(directory, filter);
    fits(filter, name)
        || name.split_once('/').is_some_and(|(_, unscoped)| fits(filter, unscoped))
        || ancestors(&package.folder).any(|above| fits_parts(&folder, above, '/')) && filter != "."
        || package.folder == folder
}
