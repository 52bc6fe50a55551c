//! Commands that change git's settings.

use super::RefPlay;
use crate::git::invocation::Outlook;
use crate::git::state::setting_key;
use steering_effects::git::{Given, Mode};

/// The sections whose settings decide what a command removes, or where it pushes.
const FOLLOWED: [&str; 6] = ["branch.", "clean.", "push.", "remote.", "status.", "submodule."];
/// These change which files or settings git sees, in ways that are not followed.
const UNFOLLOWED: [&str; 6] =
    ["core.bare", "core.excludesfile", "core.ignorecase", "core.sparse", "core.worktree", "include"];

impl RefPlay<'_> {
    pub(super) fn configure(&mut self) {
        let value = if self.has(Mode::Delete) { Given::Absent } else { self.git.operand(0) };
        let Some(key) = self.git.command.name.known().map(setting_key) else {
            self.state.shared_mut(&self.site).has_unknown_settings = true;
            return;
        };
        let is_among = |starts: &[&str]| starts.iter().any(|start| key.starts_with(start));
        let is_address = key.ends_with("url");
        if is_among(&UNFOLLOWED) || (value == Given::Unknown && is_among(&FOLLOWED) && !is_address) {
            self.state.shared_mut(&self.site).has_unknown_settings = true;
        }
        let value = value.known().map(str::to_owned);
        if self.has(Mode::Global) {
            self.state.user_settings.insert(key, value);
        } else {
            self.state.set(&self.site, &key, value);
        }
    }

    pub(super) fn set_upstream(&mut self) {
        let command = self.git.command;
        let upstream = command.revision.known().map(|name| self.on_remote(name).unwrap_or((".".into(), name.into())));
        if let Some(branch) = command.name.known().map(str::to_owned).or(self.state.current_branch(&self.site)) {
            self.state.set_upstream(&self.site, &branch, upstream);
        }
        self.outcome.expect(Outlook::Unforeseen);
    }

    pub(super) fn set_remote(&mut self) {
        if let Some(remote) = self.git.command.name.known() {
            let address = self.git.operand(0).known().map(str::to_owned);
            self.state.set(&self.site, &format!("remote.{remote}.url"), address);
        }
        self.outcome.expect(Outlook::Unforeseen);
    }

    /// Its remote-tracking branches go with it.
    pub(super) fn remove_remote(&mut self) {
        let site = self.site.clone();
        let prefix = match self.git.command.name.known() {
            Some(remote) => format!("refs/remotes/{remote}/"),
            None => "refs/remotes/".to_owned(),
        };
        if self.follows_files {
            for name in self.state.names_under(&site, &prefix).unwrap_or_default() {
                self.state.set_ref(&site, &format!("{prefix}{name}"), None);
            }
        }
        self.set_remote();
    }
}
