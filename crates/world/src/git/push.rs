//! The branches on the remote that a `git push` would change.

use super::site::Site;
use super::state::{Head, State};
use steering_effects::git::{GitCommand, Given, Mode};
use steering_effects::{Named, Paths, UNKNOWN};

/// A `git push`, whose refspecs may have unknown pieces.
#[derive(Clone, PartialEq)]
pub struct Push {
    pub(crate) command: GitCommand,
    refspecs: Vec<Named>,
}

impl Push {
    pub fn new(command: &GitCommand) -> Self {
        let unknown = |spelling| Named { unknowns: vec![spelling], ..Named::plain(UNKNOWN.to_string(), None) };
        let mut refspecs: Vec<Named> = Vec::new();
        let mut names_tag = false;
        for word in command.operands.iter().chain(command.paths.iter().flatten()) {
            match word {
                _ if std::mem::take(&mut names_tag) => refspecs.push(Named::plain("refs/tags/".to_owned(), None)),
                Paths::Named(named) if named.text == "tag" => names_tag = true,
                Paths::Named(named) => refspecs.push(named.clone()),
                Paths::Listed(listed) => refspecs.push(unknown(format!("$({})", listed.listing.origin))),
            }
        }
        // As in `git push $ARGUMENTS`, one word may be the remote and a refspec.
        if refspecs.is_empty() && command.name == Given::Unknown && command.may_split {
            refspecs.push(unknown(String::new()));
        }
        Self { command: command.clone(), refspecs }
    }

    /// How the first unknown piece of its refspecs was written.
    pub fn first_unknown(&self) -> Option<&str> {
        self.refspecs.iter().find_map(|refspec| refspec.unknowns.first()).map(String::as_str)
    }

    /// With `value` for each unknown piece that was written so.
    pub fn filled(&self, spelling: &str, value: &str) -> Self {
        let mut filled = self.clone();
        for refspec in &mut filled.refspecs {
            let mut pieces = refspec.text.split(UNKNOWN);
            let mut text = pieces.next().unwrap_or_default().to_owned();
            for (unknown, piece) in refspec.unknowns.iter().zip(pieces) {
                if unknown == spelling {
                    text.push_str(value)
                } else {
                    text.push(UNKNOWN)
                }
                text.push_str(piece);
            }
            refspec.text = text;
            refspec.unknowns.retain(|unknown| unknown != spelling);
        }
        filled
    }

    pub fn names(&self, branch: &str) -> bool {
        self.refspecs.iter().any(|refspec| refspec.text.ends_with(branch))
    }

    /// It goes where the settings say.
    pub fn is_plain(&self) -> bool {
        self.refspecs.is_empty() && ![Mode::All, Mode::Mirror, Mode::Tags].iter().any(|mode| self.command.has(*mode))
    }

    pub fn needs_head(&self) -> bool {
        self.is_plain() || self.refspecs.iter().any(|one| matches!(one.text.trim_start_matches('+'), "HEAD" | "@"))
    }
}

/// One push, from one state and one head.
pub(crate) struct Pushing<'p> {
    pub push: &'p Push,
    /// With the command's own `-c` settings.
    pub state: &'p State,
    pub site: &'p Site,
    pub head: &'p Head,
}

/// Each is a branch's name, or `None` if that cannot be told.
type Destinations = Vec<Option<String>>;

/// The branch that a ref's name stands for, if it is one.
fn branch_named(name: &str) -> Option<&str> {
    let short = name.strip_prefix("refs/heads/").or_else(|| name.strip_prefix("heads/"));
    short.or_else(|| (!name.starts_with("refs/") && !name.starts_with("tags/")).then_some(name))
}

/// What a refspec such as `refs/heads/*:refs/heads/mine/*` makes of a full name.
fn mapped(refspec: &str, name: &str) -> Option<String> {
    let refspec = refspec.trim_start_matches('+');
    let (source, destination) = refspec.split_once(':').unwrap_or((refspec, refspec));
    let Some((before, after)) = source.split_once('*') else {
        return (branch_named(source)? == branch_named(name)?).then(|| destination.to_owned());
    };
    Some(destination.replacen('*', name.strip_prefix(before)?.strip_suffix(after)?, 1))
}

impl Pushing<'_> {
    pub fn destinations(&self) -> Destinations {
        let Push { refspecs, command } = self.push;
        if command.has(Mode::Mirror)
            || self.setting(&format!("remote.{}.mirror", self.remote())).as_deref() == Some("true")
        {
            // A mirror also deletes what only the remote has.
            return self.every_branch().into_iter().chain(self.on_remote().into_iter().map(Some)).collect();
        }
        if command.has(Mode::All) {
            return self.every_branch();
        }
        match refspecs.as_slice() {
            [] if command.has(Mode::Tags) => Vec::new(),
            [] if self.state.shared(self.site).has_unknown_settings => vec![None],
            [] => self.by_default(),
            _ => refspecs.iter().flat_map(|refspec| self.given(&refspec.text)).collect(),
        }
    }

    fn setting(&self, key: &str) -> Option<String> {
        self.state.setting(self.site, key)
    }

    fn branch(&self) -> Option<&str> {
        if let Head::Branch(name) = self.head { Some(name) } else { None }
    }

    fn current(&self) -> Destinations {
        if *self.head == Head::Detached { Vec::new() } else { vec![self.branch().map(str::to_owned)] }
    }

    fn remote(&self) -> String {
        let own = |key: &str| self.setting(&format!("branch.{}.{key}", self.branch()?));
        let chosen = self.push.command.name.known().map(str::to_owned).or_else(|| own("pushRemote"));
        chosen.or_else(|| self.setting("remote.pushDefault")).or_else(|| own("remote")).unwrap_or("origin".into())
    }

    fn every_branch(&self) -> Destinations {
        self.state
            .names_under(self.site, "refs/heads/")
            .map_or(vec![None], |names| names.into_iter().map(Some).collect())
    }

    fn on_remote(&self) -> Vec<String> {
        let prefix = format!("refs/remotes/{}/", self.remote());
        self.state.names_under(self.site, &prefix).unwrap_or_default()
    }

    /// The branches that both sides have. If the remote's are not known here, any may be among them.
    fn matching(&self) -> Destinations {
        let theirs = self.on_remote();
        let is_shared = |name: &Option<String>| theirs.is_empty() || name.as_ref().is_none_or(|it| theirs.contains(it));
        self.every_branch().into_iter().filter(is_shared).collect()
    }

    fn configured(&self) -> Vec<String> {
        let key = format!("remote.{}.push", self.remote());
        let mut refspecs = self.site.stored().map(|stored| stored.config_all(&key)).unwrap_or_default();
        refspecs.extend(self.setting(&key));
        refspecs
    }

    fn by_default(&self) -> Destinations {
        let configured = self.configured();
        if !configured.is_empty() {
            return configured.iter().flat_map(|refspec| self.written(refspec)).collect();
        }
        match self.setting("push.default").as_deref() {
            Some("nothing") => Vec::new(),
            Some("matching") => self.matching(),
            Some("current") => self.current(),
            // Under `simple`, git refuses an upstream of another name, and advises a push to that very branch.
            _ => match self.branch().and_then(|branch| self.state.upstream(self.site, branch)) {
                Some((remote, name)) if remote == self.remote() => vec![Some(name)],
                _ => self.current(),
            },
        }
    }

    fn given(&self, text: &str) -> Destinations {
        let source = text.trim_start_matches('+');
        if self.push.command.has(Mode::Delete) || source.contains([':', '*']) || matches!(source, "HEAD" | "@") {
            return self.written(text);
        }
        // git looks up where a bare branch goes.
        let Some(branch) = branch_named(source) else { return Vec::new() };
        let full = format!("refs/heads/{branch}");
        if let Some(name) = self.configured().iter().find_map(|refspec| mapped(refspec, &full)) {
            return self.written(&format!(":{name}"));
        }
        let follows_upstream = matches!(self.setting("push.default").as_deref(), Some("upstream" | "tracking"));
        match self.state.upstream(self.site, branch).filter(|_| follows_upstream) {
            Some((_, name)) => vec![Some(name)],
            None => self.written(text),
        }
    }

    fn written(&self, refspec: &str) -> Destinations {
        let refspec = refspec.trim_start_matches('+');
        let is_tag = |name: &str| {
            self.state.has_branch(self.site, name) == Some(false)
                && self.site.stored().is_some_and(|stored| stored.has_ref(&format!("refs/tags/{name}")))
        };
        let name = match refspec.rsplit_once(':') {
            _ if refspec.starts_with('^') => return Vec::new(),
            _ if refspec.contains('*') => return self.globbed(refspec),
            Some(("", "")) => return self.matching(),
            Some((_, destination)) => destination,
            None if matches!(refspec, "HEAD" | "@") => return self.current(),
            None if is_tag(refspec) => return Vec::new(),
            None => refspec,
        };
        branch_named(name).map(|name| self.completed(name)).unwrap_or_default()
    }

    /// A name such as `v$VERSION` stands for each branch that starts as it does, and for a new one, `v0`.
    fn completed(&self, name: &str) -> Destinations {
        let start = match name.split_once(UNKNOWN) {
            None => return vec![Some(name.to_owned())],
            Some(("", _)) => return vec![None],
            Some((start, _)) => start,
        };
        let branches =
            self.state.names_under(self.site, "refs/heads/").unwrap_or_default().into_iter().chain(self.on_remote());
        branches.filter(|branch| branch.starts_with(start)).chain([format!("{start}0")]).map(Some).collect()
    }

    fn globbed(&self, refspec: &str) -> Destinations {
        let (source, destination) = refspec.split_once(':').unwrap_or((refspec, refspec));
        let may_be_branch = |glob: &str| {
            let start = glob.split('*').next().unwrap_or_default();
            start.starts_with("refs/heads/") || "refs/heads/".starts_with(start)
        };
        match (may_be_branch(source), may_be_branch(destination)) {
            (_, false) => Vec::new(),
            (false, _) => vec![None],
            _ => (self.every_branch().into_iter())
                .filter_map(|branch| {
                    let Some(branch) = branch else { return Some(None) };
                    let name = mapped(refspec, &format!("refs/heads/{branch}"))?;
                    Some(Some(branch_named(&name)?.to_owned()))
                })
                .collect(),
        }
    }
}
