//! Where a copy lands, and what a mirroring copy removes there.

use super::{Demand, PathSearch, located, trees};
use crate::disk::{EntryKind, Flow, join};
use rustc_hash::FxHashMap;
use steering_effects::{Landing, Placement, Realm};

impl PathSearch<'_> {
    /// Visits each place that a source is copied to, with the source if it is on this disk.
    pub(crate) fn each_landing(
        &self,
        destination: &str,
        copy: &Landing,
        visit: &mut dyn FnMut(String, Option<&str>) -> Flow,
    ) -> Flow {
        let is_folder = self.disk.is_directory(destination).or(destination.ends_with('/').then_some(true));
        for (paths, realm) in &copy.sources {
            self.expander().each_path(paths, Demand::ALL, &mut |written| {
                let written =
                    if *realm == Realm::Local { written } else { written.rsplit(':').next().unwrap_or(written) };
                let source = located(paths.cwd(), written).filter(|_| *realm == Realm::Local);
                let is_tree = source.as_deref().is_none_or(|source| self.disk.is_directory(source) != Some(false));
                let name = written.trim_end_matches('/').rsplit('/').next().filter(|name| *name != "..").unwrap_or(".");
                let onto = destination.to_owned();
                let inside = join(destination, name);
                let landings = match (copy.placement, is_folder) {
                    _ if copy.slash_is_contents && written.ends_with('/') => vec![onto],
                    (Placement::Onto, _) => vec![onto],
                    (Placement::Inside, _) | (_, Some(true)) => vec![inside],
                    (Placement::FolderMayAppear, None) => vec![onto, inside],
                    (_, None) if copy.slash_is_contents && is_tree => vec![onto, inside],
                    _ => vec![onto],
                };
                landings.into_iter().try_for_each(|landing| visit(landing, source.as_deref()))
            })?;
        }
        Ok(())
    }

    /// Nothing that is wanted lies at or below most destinations, and then their sources need not be listed.
    fn may_land_on_wanted(&self, destination: &str, copy: &Landing) -> bool {
        if copy.sources.iter().all(|(paths, _)| paths.is_one_path()) {
            return true;
        }
        let spot = self.followed(destination);
        self.may_enter(&spot) || spot.spellings().any(|path| self.interest.wants(path, &|| true))
    }

    pub(super) fn landing(&self, destination: &str, copy: &Landing) -> Flow {
        if !self.may_land_on_wanted(destination, copy) {
            return Ok(());
        }
        self.each_landing(destination, copy, &mut |landing, source| {
            self.disk.spend(1)?;
            let root = self.followed(&landing);
            let folder = source.filter(|source| self.disk.is_directory(source) == Some(true));
            let Some((folder, filter)) = folder.zip(copy.tree.as_ref()) else {
                let is_unseen = source.is_none_or(|source| self.disk.kind(source).is_none());
                return self.offer_unseen(&root, is_unseen && copy.tree.is_some());
            };
            if self.disk.kind(&root.real).is_none() {
                self.offer(&root, &|| true)?;
            }
            if !self.may_enter(&root) {
                return Ok(());
            }
            trees::descend(self.disk, folder, filter, None, &mut |relative, kind| {
                let spot = self.followed(&join(&landing, relative));
                let is_directory = kind == EntryKind::Directory;
                if !is_directory || self.disk.kind(&spot.real).is_none() {
                    self.offer(&spot, &|| is_directory)?;
                }
                Ok(is_directory && self.may_enter(&spot))
            })
        })
    }

    pub(super) fn extraneous(&self, destination: &str, copy: &Landing) -> Flow {
        let Some(filter) = copy.tree.as_ref().filter(|_| self.may_land_on_wanted(destination, copy)) else {
            return Ok(());
        };
        // A source that is elsewhere, or not there yet, may lack anything.
        let mut sources = FxHashMap::<String, Vec<String>>::default();
        self.each_landing(destination, copy, &mut |landing, source| {
            if source.is_none_or(|source| self.disk.is_directory(source) != Some(false)) {
                sources.entry(super::normalised(&landing)).or_default().extend(source.map(str::to_owned));
            }
            Ok(())
        })?;
        // What a glob includes is removed too if the source lacks it, and so is what no glob names.
        let filter = steering_effects::Filter { include: Vec::new(), ..filter.clone() };
        for (landing, sources) in sources {
            let root = self.followed(&landing);
            if !self.may_enter(&root) {
                continue;
            }
            trees::descend(self.disk, &root.real, &filter, None, &mut |relative, kind| {
                let spot = root.child(relative);
                let is_directory = kind == EntryKind::Directory;
                if !sources.iter().any(|source| self.disk.kind(&join(source, relative)).is_some()) {
                    self.offer(&spot, &|| is_directory)?;
                }
                Ok(is_directory && self.may_enter(&spot))
            })?;
        }
        Ok(())
    }
}
