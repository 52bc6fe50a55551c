//! What `git status` would say of a work tree.

use super::ignores::IgnoreRules;
use super::play::Git;
use super::site::Site;
use super::work_tree::WorkTree;
use crate::disk::{Content, Flow, Stop};
use gix::bstr::ByteSlice;
use steering_project::RealPath;
use steering_project::git::Location;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Answer {
    Yes,
    No,
    /// It depends on whether a step that writes a file changes it, as a formatter may or may not.
    Either,
}

/// Whether two versions of a file differ.
fn differ(old: Option<Content>, new: Option<Content>) -> Answer {
    match (old, new) {
        _ if old == new => Answer::No,
        (Some(_), Some(Content::Written { .. })) => Answer::Either,
        _ => Answer::Yes,
    }
}

fn any(answers: &[Answer]) -> Answer {
    [Answer::Yes, Answer::Either].into_iter().find(|answer| answers.contains(answer)).unwrap_or(Answer::No)
}

fn staged(tree: &WorkTree) -> Flow<Vec<Answer>> {
    let files = tree.known().filter(|(_, versions)| !versions.is_only_intended);
    let mut answers: Vec<_> = files.map(|(_, versions)| differ(versions.head, versions.index)).collect();
    // A scan leaves out the commits that the index has for submodules. Any commit of the call has taken them along.
    let first_head = tree.repository.commit("HEAD").map(super::work_tree::Snapshot::of).unwrap_or_default();
    if let Some(scan) = tree.scan.as_ref().filter(|_| tree.head == Some(first_head)) {
        for entry in scan.index.entries().iter().filter(|entry| entry.mode.is_submodule()) {
            let path = entry.path(&scan.index);
            answers.push(differ(tree.stored(tree.repository.head_tree()?, path)?, tree.versions(path).index));
        }
    }
    Ok(answers)
}

pub(crate) fn has_staged_changes(git: Git, site: &Site) -> Flow<Answer> {
    Ok(any(&staged(&git.work_tree(site)?)?))
}

pub(crate) fn is_clean(git: Git, site: &Site) -> Flow<Answer> {
    Ok(match has_changes(git, site)? {
        Answer::Yes => Answer::No,
        Answer::No => Answer::Yes,
        Answer::Either => Answer::Either,
    })
}

fn has_changes(git: Git, site: &Site) -> Flow<Answer> {
    let tree = git.work_tree(site)?;
    let Some(scan) = &tree.scan else { return Err(Stop::Git("the repository has no work tree".to_owned())) };
    let shows_untracked = git.state.setting(site, "status.showUntrackedFiles").as_deref() != Some("no");
    let mut rules = IgnoreRules::new(&tree, git.disk);
    let mut answers = staged(&tree)?;
    for (path, versions) in tree.known() {
        if versions.index.is_some() || (shows_untracked && !rules.ignores(path, false)) {
            answers.push(differ(versions.index, versions.seen()));
        }
    }
    for path in &scan.status.nested {
        let folder = tree.path_of(path.as_bstr());
        let is_there = git.disk.kind(&folder).is_some();
        answers.push(
            match (tree.versions(path.as_bstr()).index, Location::at(&RealPath::from_resolved_text(&folder))?) {
                (Some(Content::Object(recorded)), Some(location)) if is_there => {
                    let inner = git.sites.at(&location);
                    let tip = git.state.stored_under(&inner, git.state.head_commit(&inner));
                    if tip == Some(recorded.id) { has_changes(git, &inner)? } else { Answer::Yes }
                }
                (None, _) if !is_there || !shows_untracked || rules.ignores(path.as_bstr(), true) => Answer::No,
                _ => Answer::Yes,
            },
        );
    }
    match (any(&answers), &scan.status.gap) {
        (Answer::No, Some(gap)) => Err(Stop::Git(gap.clone())),
        (answer, _) => Ok(answer),
    }
}
