//! What revisions name after the commands so far, and which commits the refs hold.

use super::site::Site;
use super::state::{Commit, Head, NewCommit, State, branch_ref};
use super::work_tree::Snapshot;
use crate::disk::Flow;
use gix::ObjectId;
use std::collections::BTreeSet;

/// The commits that some others lead to: those of the call, and the stored ones just under them.
#[derive(Default)]
pub(crate) struct Ancestry {
    pub new: BTreeSet<usize>,
    pub stored: Vec<ObjectId>,
}

impl State {
    pub fn ref_target(&self, site: &Site, full_name: &str) -> Option<Commit> {
        if let Some(changed) = self.shared(site).refs.get(full_name) {
            return *changed;
        }
        site.stored().filter(|stored| stored.has_ref(full_name))?.commit(full_name).map(Commit::Stored)
    }

    pub fn head_commit(&self, site: &Site) -> Commit {
        let Some(stored) = site.stored() else { return Commit::Unknown };
        let checkout = self.checkout(site);
        if let Some(branch) = self.current_branch(site).as_deref().map(branch_ref) {
            // During a rebase the head is not yet where its branch is.
            if checkout.is_some() || self.shared(site).refs.contains_key(&branch) {
                return self.ref_target(site, &branch).unwrap_or(Commit::Unborn);
            }
        }
        match checkout {
            Some(checkout) => checkout.commit,
            None => stored.commit("HEAD").map_or(Commit::Unborn, Commit::Stored),
        }
    }

    /// Takes the current branch to a commit, or else the head alone.
    pub fn advance(&mut self, site: &Site, to: Commit) {
        match self.current(site) {
            Head::Branch(name) => self.set_ref(site, &branch_ref(&name), Some(to)),
            head => {
                let previous = self.checkout(site).and_then(|checkout| checkout.previous.clone());
                self.move_head(site, head, to, previous);
            }
        }
    }

    pub fn commit(&mut self, site: &Site, commit: NewCommit) -> Commit {
        let commits = &mut self.shared_mut(site).commits;
        commits.push(commit);
        let made = Commit::New(commits.len() - 1);
        self.advance(site, made);
        made
    }

    /// The commit or the tree that a revision names. `None` if it names nothing, or nothing yet.
    pub fn resolve(&self, site: &Site, revision: &str) -> Option<Commit> {
        let (name, mut suffix) = revision.split_at(revision.find(['~', '^', ':']).unwrap_or(revision.len()));
        let mut commit = self.named(site, name)?;
        while let Commit::New(at) = commit {
            let Some((steps, rest)) = steps_back(suffix) else {
                return Some(if suffix.is_empty() { commit } else { Commit::Unknown });
            };
            if steps > 0 {
                commit = self.shared(site).commits[at].parents[0];
            }
            if steps > 1 {
                return self.ancestor(site, commit, steps - 1, rest);
            }
            suffix = rest;
        }
        self.ancestor(site, commit, 0, suffix)
    }

    /// `steps` first parents back, and then as `suffix` says.
    fn ancestor(&self, site: &Site, mut commit: Commit, mut steps: usize, suffix: &str) -> Option<Commit> {
        let shared = self.shared(site);
        while let (Commit::New(at), 1..) = (commit, steps) {
            commit = shared.commits[at].parents[0];
            steps -= 1;
        }
        match commit {
            _ if steps == 0 && suffix.is_empty() => Some(commit),
            Commit::Stored(id) => stored_object(site, &format!("{id}~{steps}{suffix}")),
            Commit::New(_) | Commit::Unknown => Some(Commit::Unknown),
            Commit::Unborn => None,
        }
    }

    fn named(&self, site: &Site, name: &str) -> Option<Commit> {
        if let Some(branch) = name.strip_suffix("@{u}").or(name.strip_suffix("@{upstream}")) {
            let own = if matches!(branch, "" | "HEAD") { self.current_branch(site)? } else { branch.to_owned() };
            return self.ref_target(site, &self.tracking_ref(site, &own)?);
        }
        let shared = self.shared(site);
        let has_moved = !shared.refs.is_empty() || self.checkout(site).is_some();
        match name {
            "HEAD" | "@" => return Some(self.head_commit(site)),
            "-" | "@{-1}" if has_moved => {
                let Head::Branch(previous) = self.previous(site) else { return Some(Commit::Unknown) };
                return self.ref_target(site, &branch_ref(&previous));
            }
            "-" => return stored_object(site, "@{-1}"),
            // The commands so far have added to the logs that these are read from.
            _ if has_moved && (name == "ORIG_HEAD" || (name.contains("@{") && !name.starts_with("stash"))) => {
                return Some(Commit::Unknown);
            }
            _ => {}
        }
        let full_names =
            ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"].map(|start| [start, name].concat());
        if full_names.iter().any(|full_name| shared.refs.contains_key(full_name)) {
            return full_names.iter().find_map(|full_name| self.ref_target(site, full_name));
        }
        stored_object(site, name)
    }

    /// The local ref that follows a branch's upstream.
    pub fn tracking_ref(&self, site: &Site, branch: &str) -> Option<String> {
        let (remote, name) = self.upstream(site, branch)?;
        Some(if remote == "." { branch_ref(&name) } else { format!("refs/remotes/{remote}/{name}") })
    }

    /// `None` if its files cannot be told.
    pub fn snapshot(&self, site: &Site, commit: Commit) -> Option<Snapshot> {
        match commit {
            Commit::Unborn => Some(Snapshot::default()),
            Commit::Stored(id) => Some(Snapshot::of(id)),
            Commit::New(at) => Some(self.shared(site).commits[at].snapshot.clone()),
            Commit::Unknown => None,
        }
    }

    /// The nearest stored commit at or under one.
    pub fn stored_under(&self, site: &Site, mut commit: Commit) -> Option<ObjectId> {
        let shared = self.shared(site);
        while let Commit::New(at) = commit {
            commit = *shared.commits[at].parents.iter().find(|parent| **parent != Commit::Unknown)?;
        }
        if let Commit::Stored(id) = commit { Some(id) } else { None }
    }

    pub fn ancestry(&self, site: &Site, mut pending: Vec<Commit>) -> Ancestry {
        let shared = self.shared(site);
        let mut ancestry = Ancestry::default();
        while let Some(commit) = pending.pop() {
            match commit {
                Commit::Stored(id) => ancestry.stored.push(id),
                Commit::New(at) if ancestry.new.insert(at) => pending.extend(&shared.commits[at].parents),
                _ => {}
            }
        }
        ancestry
    }

    /// Whether `commit` is `ancestor`, or has all of its work.
    pub fn holds(&self, site: &Site, commit: Commit, ancestor: Commit) -> bool {
        let ancestry = self.ancestry(site, vec![commit]);
        match (ancestor, site.stored()) {
            (Commit::New(at), _) => ancestry.new.contains(&at),
            (Commit::Stored(id), Some(stored)) => {
                ancestry.stored.iter().any(|tip| stored.merge_base(*tip, id) == Some(id))
            }
            _ => ancestor == Commit::Unborn,
        }
    }

    /// What the refs under a prefix such as `refs/remotes/` lead to.
    pub fn held_under(&self, site: &Site, prefix: &str) -> Flow<Ancestry> {
        Ok(self.ancestry(site, self.tips_under(site, prefix)?))
    }

    /// What the branches, the tags, the remote-tracking branches and the head lead to.
    pub fn kept(&self, site: &Site) -> Flow<Ancestry> {
        let mut tips = self.tips_under(site, "refs/")?;
        tips.push(self.head_commit(site));
        Ok(self.ancestry(site, tips))
    }

    fn tips_under(&self, site: &Site, prefix: &str) -> Flow<Vec<Commit>> {
        let shared = self.shared(site);
        let stored = site.stored_refs()?.iter().filter(|found| !shared.refs.contains_key(&found.name));
        let stored = stored.map(|found| (&found.name, Some(Commit::Stored(found.commit))));
        let all = stored.chain(shared.refs.iter().map(|(name, target)| (name, *target)));
        Ok(all.filter(|(name, _)| name.starts_with(prefix)).filter_map(|(_, target)| target).collect())
    }
}

fn stored_object(site: &Site, revision: &str) -> Option<Commit> {
    let stored = site.stored()?;
    let object = stored.gix().find_object(stored.resolve(revision)?).ok()?.peel_tags_to_end().ok()?;
    if object.kind == gix::objs::Kind::Blob { None } else { Some(Commit::Stored(object.id)) }
}

/// How many first parents back a suffix such as `~2` or `^` starts by going, and the rest of it.
fn steps_back(suffix: &str) -> Option<(usize, &str)> {
    let after_mark = suffix.strip_prefix(['~', '^']).filter(|rest| !rest.starts_with('{'))?;
    let rest = after_mark.trim_start_matches(|char: char| char.is_ascii_digit());
    let steps = after_mark[..after_mark.len() - rest.len()].parse().unwrap_or(1);
    if suffix.starts_with('^') && steps > 1 { None } else { Some((steps, rest)) }
}
