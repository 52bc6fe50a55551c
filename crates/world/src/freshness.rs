//! Whether a project's files are still those that a run, such as that of the tests, saw.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use steering_effects::{Effect, EffectKind, Target};

use crate::Context;
use crate::disk::{Disk, Stop, names};
use crate::placed::{Globs, Placed};
use crate::touches::{Everything, Interest};
use crate::world::Worlds;
use steering_project::Project;
use steering_project::RealPath;
use steering_project::view::{Fingerprint, Status, work_trees};

/// The files that a run saw, as a session stores them.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tested {
    Files(Fingerprint),
    /// The reason.
    Unknown(String),
}

impl From<Result<Fingerprint, String>> for Tested {
    fn from(result: Result<Fingerprint, String>) -> Self {
        result.map_or_else(Self::Unknown, Self::Files)
    }
}

/// The paths that are the project's, and that `inner` wants.
struct InProject<'a> {
    trees: BTreeMap<String, Arc<Status>>,
    inner: &'a dyn Interest,
}

impl InProject<'_> {
    fn has(&self, path: &str, is_folder: bool) -> bool {
        let path = names::path_of(path);
        let mut holders = self.trees.values().rev().filter_map(|status| Some((status, status.root.relative(&path)?)));
        holders
            .next()
            .is_some_and(|(status, relative)| relative.is_empty() || !status.passes_over(&relative, is_folder))
    }

    /// A file of the project whose content `effect` may change.
    fn changed_by(&self, effect: &Effect, worlds: &Worlds) -> Option<String> {
        if !effect.kind.writes() || effect.kind == EffectKind::Attributes {
            return None;
        }
        let found = RefCell::new(None);
        let outcome = worlds.touches(effect, self, &|touch| {
            found.replace(Some(touch.real.to_owned()));
            Err(Stop::Enough)
        });
        // What git would write depends on what the commands before it have left.
        let is_unsure = outcome.is_err() || matches!(effect.target, Target::Git(_));
        match found.take() {
            None if is_unsure => Some("files".to_owned()),
            found => found,
        }
    }
}

impl Interest for InProject<'_> {
    /// A path that does not exist yet may become a folder that a pattern such as `build/` ignores.
    fn wants(&self, path: &str, is_directory: &dyn Fn() -> bool) -> bool {
        self.inner.wants(path, is_directory) && !is_directory() && self.has(path, !names::path_of(path).is_file())
    }

    fn may_want_inside(&self, folder: &str) -> bool {
        let is_above = self.trees.values().any(|status| status.root.starts_with(names::path_of(folder)));
        self.inner.may_want_inside(folder) && (is_above || self.has(folder, true))
    }
}

/// The place of a run in its call.
#[derive(Default)]
pub struct Run {
    pub cwd: PathBuf,
    /// What the call's other commands do.
    pub earlier: Vec<Effect>,
    pub later: Vec<Effect>,
    /// Whether one of them may do more than that.
    pub unknown_earlier: bool,
    pub unknown_later: bool,
}

impl Run {
    pub fn files_now(&self, context: &Context) -> Tested {
        Fingerprint::take(&context.views, &Project::around(&self.cwd).root, &context.cancel).into()
    }

    /// The files that it saw, once its call has ended. `at_start` has them as they were before the call.
    pub fn tested(&self, at_start: Option<Tested>, context: &Context) -> Tested {
        let Context { views, cancel, .. } = context;
        let worlds = &Worlds::new(&Disk::new(context));
        let root = Project::around(&self.cwd).root;
        let project = match work_trees(views, &root, cancel) {
            Ok(trees) => InProject { trees, inner: &Everything },
            Err(reason) => return Tested::Unknown(reason),
        };
        let writes = |effects: &[Effect]| effects.iter().any(|effect| project.changed_by(effect, worlds).is_some());
        let writes_earlier = writes(&self.earlier);
        let writes_later = writes(&self.later);
        match at_start {
            _ if writes_later && (writes_earlier || at_start.is_none()) => {
                Tested::Unknown("its call went on to change files".to_owned())
            }
            Some(at_start) if writes_later || self.unknown_later => at_start,
            // The run may leave reports behind, but an edit while it ran was not tested.
            Some(Tested::Files(at_start))
                if !self.unknown_earlier && !self.earlier.iter().any(|it| it.kind.writes()) =>
            {
                at_start.with_untracked_now(views, cancel).into()
            }
            _ => self.files_now(context),
        }
    }
}

/// What a rule asks of the disk.
pub struct Inquiry {
    pub tested: Option<Tested>,
    /// Of the call that is being judged, and of those that run beside it, which have no command.
    pub effects: Vec<Effect>,
    pub cwd: PathBuf,
    /// Empty for all files.
    pub globs: Globs,
    /// What the globs are relative to.
    pub base: String,
    pub home: Option<String>,
}

/// Paths are relative to the project.
#[derive(Clone)]
pub struct Changes {
    /// The files that differ from those that were tested, or why that is not known.
    pub since: Result<Vec<String>, String>,
    /// A file for each command that would change one.
    pub writes: BTreeMap<Option<usize>, String>,
}

impl Inquiry {
    pub fn run(&self, context: &Context) -> Changes {
        let Context { views, cancel, .. } = context;
        let disk = &Disk::new(context);
        let placed = Placed::new(&self.globs, &self.base, self.home.as_deref(), disk);
        let inner: &dyn Interest = if self.globs.is_empty() { &Everything } else { &placed };
        let root = Project::around(&self.cwd).root;
        let shown = |path: &Path| path.strip_prefix(&root).unwrap_or(path).display().to_string();
        let since = match &self.tested {
            Some(Tested::Files(files)) => files.changed_files(views, cancel),
            Some(Tested::Unknown(reason)) => Err(reason.clone()),
            None => Err("they were not recorded with it".to_owned()),
        };
        let is_wanted = |path: &&RealPath| inner.wants(&path.text(), &|| false);
        let since = since.map(|paths| paths.iter().filter(is_wanted).map(|path| shown(path)).collect());
        let worlds = &Worlds::new(disk);
        let mut writes = BTreeMap::new();
        if !self.effects.is_empty() {
            let project = work_trees(views, &root, cancel).map(|trees| InProject { trees, inner });
            for effect in self.effects.iter().filter(|effect| effect.kind.writes()) {
                let changed =
                    project.as_ref().map_or_else(|_| Some("files".to_owned()), |it| it.changed_by(effect, worlds));
                writes.extend(changed.map(|path| (effect.command, shown(&names::path_of(&path)))));
            }
        }
        Changes { since, writes }
    }
}
