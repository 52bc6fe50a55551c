//! What rules ask of the repository that a command runs in: its branch and settings, where it pushes, and its status.

use super::{World, Worlds};
use crate::Context;
use crate::disk::Disk;
use crate::git::{Answer, Detail, Head, Push, Pushing, Site, SiteId, has_staged_changes, is_clean};
use std::rc::Rc;
use steering_effects::Moment;
use steering_effects::git::Place;

/// Heads, refs and settings through one call. It reads only a few small files.
pub struct Branches(Worlds);

/// One way that things may stand when a command starts.
pub struct Standing {
    world: Rc<World>,
    site: Site,
    /// As earlier commands of the call have left it.
    pub head: Head,
}

impl Branches {
    /// Unless `is_local`, commands run on a test's host, and nothing is read from a repository.
    pub fn new(is_local: bool) -> Self {
        Self(Worlds::of(&Disk::new(&Context::default()), Detail::Refs, is_local))
    }

    pub fn standings(&self, moment: Option<&Moment>, place: &Place) -> Vec<Standing> {
        let ground = &self.0.ground;
        let mut standings = Vec::new();
        for world in self.0.at(moment) {
            let site = world.git.site(place, &ground.sites, &world.view(ground).disk);
            for head in world.git.heads(&site) {
                standings.push(Standing { world: world.clone(), site: site.clone(), head });
            }
        }
        standings
    }
}

impl Standing {
    /// The head, with the disk asked if the call has not changed it. It stays `Unchanged` if only git itself can say.
    pub fn current_head(&self) -> Head {
        if self.head == Head::Unchanged { self.site.first_head() } else { self.head.clone() }
    }

    /// The repository is there before the call.
    pub fn exists(&self) -> bool {
        matches!(self.site.id, SiteId::Found(_))
    }

    /// This opens the repository, which is slow.
    pub fn is_readable(&self) -> bool {
        self.site.stored().is_some()
    }

    /// Why an earlier command that was to change the branch may not have.
    pub fn refusal(&self) -> Option<&str> {
        self.world.git.refusal.as_deref()
    }

    /// An earlier step may have changed any setting.
    pub fn has_unknown_settings(&self) -> bool {
        self.world.git.is_lost || self.world.git.shared(&self.site).has_unknown_settings
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.world.git.setting(&self.site, key)
    }

    /// Such as `origin/main`.
    pub fn upstream(&self, branch: &str) -> Option<String> {
        let (remote, name) = self.world.git.upstream(&self.site, branch)?;
        Some(if remote == "." { name } else { format!("{remote}/{name}") })
    }

    /// The branches that a push from `head` would change, with `None` for one that cannot be told. `upstream` is that
    /// of the head, where git had to be asked for it.
    pub fn destinations(&self, push: &Push, head: &Head, upstream: Option<&str>) -> Vec<Option<String>> {
        let mut state = self.world.git.clone();
        for (key, value) in push.command.given_settings() {
            state.set(&self.site, key, Some(value.to_owned()));
        }
        if let (Head::Branch(branch), Some(upstream)) = (head, upstream) {
            let upstream = upstream.split_once('/').map(|(remote, name)| (remote.to_owned(), name.to_owned()));
            state.set_upstream(&self.site, branch, upstream);
        }
        Pushing { push, state: &state, site: &self.site, head }.destinations()
    }
}

#[derive(Clone, Copy)]
pub enum StatusQuestion {
    IsClean,
    HasStagedChanges,
}

/// It owns all that it needs, so that it can go to another thread.
pub struct StatusInquiry {
    pub question: StatusQuestion,
    pub moment: Option<Moment>,
    pub place: Place,
}

impl StatusInquiry {
    /// Each answer that is possible when the command starts, with `None` for unknown. Outside a repository there is
    /// none. May take long.
    pub fn run(&self, context: &Context) -> Vec<Option<bool>> {
        let worlds = Worlds::new(&Disk::new(context));
        let mut answers = Vec::new();
        for world in worlds.at(self.moment.as_ref()) {
            let view = world.view(&worlds.ground);
            let answer = match world.git.find_site(&self.place, &worlds.ground.sites, &view.disk) {
                Ok(Site { id: SiteId::Unseen { .. }, .. }) => continue,
                Ok(site) if !matches!(site.id, SiteId::Found(_)) || world.git.is_in_doubt(&site, &view.disk) => None,
                Ok(site) => match self.question {
                    StatusQuestion::IsClean => is_clean(view.git(), &site).ok(),
                    StatusQuestion::HasStagedChanges => has_staged_changes(view.git(), &site).ok(),
                },
                Err(_) => None,
            };
            match answer {
                Some(Answer::Either) => answers.extend([Some(true), Some(false)]),
                answer => answers.push(answer.map(|answer| answer == Answer::Yes)),
            }
        }
        answers
    }
}
