//! What a call would do. It is worked out once, and every later question about the call is put to it.

use crate::call::{Action, Call, Part};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;
use steering_effects::{Effects, Realm, Target};
use steering_policy::git::Head;
use steering_policy::{Evaluation, Fields, Operation, Policy, ShellCall, ToolCall};
use steering_project::scripts::ProjectFiles;
use steering_shell::{Arena, Dialect, Limit, Trackers, Walk, WalkOptions, walk_in};

pub struct Analysis {
    pub call: Rc<Call>,
    pub parts: Vec<PartAnalysis>,
}

pub struct PartAnalysis {
    walked: Walked,
    tracker_failure: Option<String>,
    effects: OnceCell<Effects>,
}

/// What a walk borrows from.
struct Source {
    policy: Rc<Policy>,
    call: Rc<Call>,
    index: usize,
    arena: Arena,
    has_read_files: Cell<bool>,
}

/// Only a shell's command has a walk.
type MaybeWalk<'a> = Option<Result<Walk<'a>, Limit>>;

self_cell::self_cell!(
    struct Walked {
        owner: Source,
        #[not_covariant]
        dependent: MaybeWalk,
    }
);

/// What one of the user's functions is called on.
#[derive(Clone)]
pub struct Subject {
    pub analysis: Rc<Analysis>,
    pub part: usize,
    pub evaluation: Rc<RefCell<Evaluation>>,
    pub candidate: usize,
}

impl Subject {
    /// What earlier commands of the call may have checked out where the candidate runs.
    pub fn heads(&self) -> Vec<Head> {
        let part = &self.analysis.parts[self.part];
        part.with_call(&Fields::new(), |call| self.evaluation.borrow_mut().heads(part.policy(), call, self.candidate))
    }
}

impl Source {
    fn walk(&self, trackers: Option<&mut dyn Trackers>) -> MaybeWalk<'_> {
        let Call { cwd, directory, prefix, parts, .. } = &*self.call;
        let Action::Shell { command, is_powershell, .. } = &parts[self.index].action else { return None };
        let dialect = if *is_powershell { Dialect::Powershell } else { Dialect::Bash };
        let files = ProjectFiles::new(cwd, &self.has_read_files);
        let options = self.policy.walk_options(directory.as_ref().unwrap_or(cwd), prefix.as_deref());
        let options = WalkOptions { files: Some(&files), ..options };
        Some(walk_in(dialect, &self.arena, command, &options, trackers))
    }
}

impl Analysis {
    pub(crate) fn new(policy: &Rc<Policy>, call: Call, mut trackers: Option<&mut dyn Trackers>) -> Self {
        let call = Rc::new(call);
        let mut parts = Vec::new();
        for index in 0..call.parts.len() {
            let source = Source {
                policy: policy.clone(),
                call: call.clone(),
                index,
                arena: Arena::new(),
                has_read_files: Cell::default(),
            };
            let lent = trackers.as_mut().map(|trackers| &mut **trackers as &mut dyn Trackers);
            let walked = Walked::new(source, |source| source.walk(lent));
            let tracker_failure = trackers.as_mut().and_then(|trackers| trackers.finish());
            parts.push(PartAnalysis { walked, tracker_failure, effects: OnceCell::new() });
        }
        Self { call, parts }
    }

    /// Whether it rests on a file, such as a script, and so may go out of date.
    pub(crate) fn has_read_files(&self) -> bool {
        self.parts.iter().any(|part| part.walked.borrow_owner().has_read_files.get())
    }

    /// With their indexes. A command that could not be walked is blocked, so it leads to nothing.
    pub(crate) fn watched_parts(&self) -> impl Iterator<Item = (usize, &PartAnalysis)> {
        self.parts.iter().enumerate().filter(|(_, part)| part.walk_failure().is_none())
    }

    pub(crate) fn may_write(&self) -> bool {
        self.parts.iter().any(PartAnalysis::may_write)
    }

    /// Where its commands run, and where its git commands are pointed.
    pub(crate) fn folders(&self) -> BTreeSet<String> {
        let mut folders = BTreeSet::from_iter(self.call.directory.clone());
        for part in &self.parts {
            part.with_walk(|walk| {
                let local =
                    walk.commands.iter().filter(|command| command.realm == Realm::Local && command.program != "cd");
                folders.extend(local.filter_map(|command| command.cwd).map(str::to_owned));
            });
            for effect in part.effects().list.iter().filter(|effect| effect.realm == Realm::Local) {
                if let Target::Git(git) = &effect.target {
                    folders.extend(git.place.cwd().map(str::to_owned));
                }
            }
        }
        folders
    }

    /// Whether one of its commands is not waited for.
    pub(crate) fn leaves_something_running(&self) -> bool {
        let has_detached = |walk: &Walk| walk.commands.iter().any(|command| command.is_detached);
        self.parts.iter().any(|part| part.with_walk(has_detached) == Some(true))
    }

    /// Those of the parts that may write, together.
    pub(crate) fn writes(&self) -> Effects {
        let mut all = Effects { complete: true, ..Effects::default() };
        for part in self.parts.iter().filter(|part| part.may_write()) {
            all.complete &= part.effects().complete;
            all.list.extend_from_slice(&part.effects().list);
        }
        all
    }
}

impl PartAnalysis {
    pub fn part(&self) -> &Part {
        let Source { call, index, .. } = self.walked.borrow_owner();
        &call.parts[*index]
    }

    pub fn policy(&self) -> &Policy {
        &self.walked.borrow_owner().policy
    }

    pub(crate) fn tracker_failure(&self) -> Option<&str> {
        self.tracker_failure.as_deref()
    }

    fn walk_failure(&self) -> Option<String> {
        let limit = self.walked.with_dependent(|_, walk| walk.as_ref()?.as_ref().err().map(Limit::to_string));
        self.tracker_failure.clone().or(limit)
    }

    /// Why it cannot be judged.
    pub(crate) fn fault(&self) -> Option<String> {
        match &self.part().action {
            Action::Malformed(cause) => Some(cause.clone()),
            _ => self.walk_failure(),
        }
    }

    pub fn effects(&self) -> &Effects {
        if self.effects.get().is_none() {
            self.with_call(&Fields::new(), |call| _ = self.policy().effects(call));
        }
        self.effects.get().expect("the policy has just filled it")
    }

    pub(crate) fn may_write(&self) -> bool {
        !matches!(self.part().action, Action::ReadOnly) && !self.effects().is_read_only()
    }

    /// The fields that the rules on its tool look at.
    pub(crate) fn judged_fields(&self) -> Fields {
        let part = self.part();
        if part.is_bash() {
            return Fields::new();
        }
        let names = self.policy().judged_fields(&part.tool).into_iter();
        names.filter_map(|name| Some((name.to_owned(), part.field(name)?))).collect()
    }

    /// `None` unless it is a shell's command within the limits.
    pub fn with_walk<T>(&self, work: impl FnOnce(&Walk) -> T) -> Option<T> {
        self.walked.with_dependent(|_, walk| Some(work(walk.as_ref()?.as_ref().ok()?)))
    }

    /// The part as rules see it.
    pub fn with_call<T>(&self, fields: &Fields, work: impl FnOnce(&ToolCall) -> T) -> T {
        self.walked.with_dependent(|source, walk| {
            let cwd = &source.call.cwd;
            let files = ProjectFiles::new(cwd, &source.has_read_files);
            let operation = match (&self.part().action, walk) {
                (Action::Shell { cannot_hang, .. }, Some(Ok(walk))) => {
                    Operation::Shell(ShellCall { walk, has_timeout: *cannot_hang, files: Some(&files) })
                }
                (Action::Files { operations, .. }, _) => Operation::Files(operations),
                (action @ (Action::Unknown | Action::Destructive), _) => Operation::Unknown {
                    input: self.part().input.get(),
                    is_destructive: matches!(action, Action::Destructive),
                },
                _ => Operation::Other,
            };
            work(&ToolCall { tool: &self.part().tool, cwd, fields, operation, effects: &self.effects })
        })
    }

    /// The part as observers see it: a shell by its commands, and any other tool by its input alone.
    pub(crate) fn with_watched_call<T>(&self, work: impl FnOnce(&ToolCall) -> T) -> T {
        let part = self.part();
        let names = self.policy().observers.watched_fields();
        let fields = &names.filter_map(|name| Some((name.to_owned(), part.string(name)?))).collect();
        if part.command().is_some() {
            return self.with_call(fields, work);
        }
        let cwd = &self.walked.borrow_owner().call.cwd;
        work(&ToolCall { tool: &part.tool, cwd, fields, operation: Operation::Other, effects: &OnceCell::new() })
    }
}
