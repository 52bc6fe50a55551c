//! Keeping one target covered by the kernel's events, with work in proportion to what changed.

use std::collections::BTreeSet;
use std::fs;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::Notify;

use super::inbox::{Inbox, Touch};
use super::kernel::Subscription;
use super::scope::{Scope, Target};
use super::trouble::{Trouble, check_limit, entries};
use super::volume;

#[derive(Clone)]
pub(super) struct Setup {
    pub max_directories: usize,
    /// Use events even on a volume that is known not to send them all.
    pub forced: bool,
    pub wake: Arc<Notify>,
}

pub(super) struct Tree {
    inbox: Arc<Inbox>,
    subscription: Subscription,
    pub dirs: BTreeSet<PathBuf>,
    /// Those of `dirs` that could not be listed. A change of permissions may open them up.
    unreadable: BTreeSet<PathBuf>,
    setup: Setup,
}

impl Tree {
    pub fn open(target: &Arc<Target>, setup: &Setup) -> Result<Self, Trouble> {
        let scope = Scope::resolve(target);
        let nearest = scope.root.as_deref().or_else(|| scope.steps.last()?.parent());
        if !setup.forced && nearest.is_some_and(volume::needs_polling) {
            return Err(Trouble::CannotWatch);
        }
        let inbox = Arc::new(Inbox::new(scope, setup.wake.clone()));
        let subscription = Subscription::open(&inbox)?;
        // The path may have come to lead elsewhere before the watches were in place.
        let again = Scope::resolve(target);
        if let Some(step) = inbox.scope.steps.first()
            && (again.steps != inbox.scope.steps || again.root != inbox.scope.root)
        {
            inbox.put(step, Touch::Identity);
        }
        let root = inbox.scope.root.clone();
        let mut tree =
            Self { inbox, subscription, dirs: BTreeSet::new(), unreadable: BTreeSet::new(), setup: setup.clone() };
        root.map_or(Ok(()), |root| tree.explore(root))?;
        Ok(tree)
    }

    /// Works through the inbox, and adds the paths to report to `changed`.
    pub fn refresh(&mut self, changed: &mut BTreeSet<String>) -> Result<(), Trouble> {
        let inbox = self.inbox.clone();
        let (scope, touched) = (&inbox.scope, inbox.take()?);
        let mut renewed: Vec<&Path> = Vec::new();
        for (path, &touch) in &touched {
            let below = scope.relative(path);
            let unblocked = || scope.root.is_none() || subtree(&self.unreadable, path).next().is_some();
            let stale = touch == Touch::Identity || (touch == Touch::Attributes && unblocked());
            if scope.is_step(path) || scope.root.as_ref() == Some(path) {
                changed.insert(scope.target.report(Path::new("")));
                if stale {
                    // Given back first, so that a tree needs no more watches to be replaced than to be kept.
                    self.forget(scope.root.as_deref().unwrap_or(path));
                    *self = Self::open(&scope.target, &self.setup)?;
                    return Ok(());
                }
            } else if stale && scope.target.recursive && renewed.last().is_none_or(|done| !path.starts_with(done)) {
                self.forget(path);
                renewed.push(path);
            }
            changed.extend(below.map(|below| scope.target.report(below)));
        }
        // Only after all the forgetting, or a renamed directory would count against the limit under both names.
        renewed.into_iter().try_for_each(|path| self.explore(path.to_owned()))
    }

    fn forget(&mut self, top: &Path) {
        let gone: Vec<PathBuf> = subtree(&self.dirs, top).cloned().collect();
        for dir in &gone {
            self.dirs.remove(dir);
            self.unreadable.remove(dir);
        }
        self.subscription.uncover(&gone);
    }

    /// Covers `top` and the directories below it, watching each before listing it, so that no entry falls between.
    fn explore(&mut self, top: PathBuf) -> Result<(), Trouble> {
        if !fs::symlink_metadata(&top).is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        let is_leaf = volume::leaf_test(&top);
        let mut level = vec![top];
        while !level.is_empty() {
            check_limit(self.dirs.len() + level.len(), self.setup.max_directories)?;
            self.subscription.cover(&level)?;
            for dir in std::mem::take(&mut level) {
                if !is_leaf(&dir) {
                    self.add_subdirectories(&dir, &mut level)?;
                }
                self.dirs.insert(dir);
            }
        }
        Ok(())
    }

    fn add_subdirectories(&mut self, dir: &Path, level: &mut Vec<PathBuf>) -> Result<(), Trouble> {
        let target = &self.inbox.scope.target;
        match entries(dir)? {
            Some(found) if target.recursive => level.extend(
                found
                    .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                    .filter(|entry| !target.excludes(&entry.file_name()))
                    .map(|entry| entry.path()),
            ),
            Some(_) => {}
            None => _ = self.unreadable.insert(dir.to_owned()),
        }
        Ok(())
    }
}

/// Paths order by component, so a subtree is one range.
fn subtree<'a>(paths: &'a BTreeSet<PathBuf>, top: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
    paths.range::<Path, _>((Bound::Included(top), Bound::Unbounded)).take_while(move |path| path.starts_with(top))
}
