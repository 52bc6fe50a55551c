//! One session's guard. `judge` and `observe` try the rules alone, and `before` and `after` are for calls that really run.

mod after;
mod before;
mod explain;
mod judge;
mod notes;
mod passes;
mod secrets;
mod turns;

pub use explain::{Explanation, ShownEffect};

use crate::analysis::Analysis;
use crate::call::Call;
use crate::checkpoints::{Done, context_of};
use crate::consent::Consent;
use crate::entries::{Entry, StoreFault, VERSION};
use crate::masking::Masking;
use crate::output::Output;
use crate::store::Store;
use crate::task::{Channel, Failure};
use serde::Deserialize;
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use steering_env::runtime::Cancel;
use steering_policy::{Host, Policy};
use steering_project::Stamp;
use steering_project::view::Views;
use steering_shell::Trackers;
use steering_timeline::{Kinship, Limits, Note, Session};
use steering_world::Context;

#[derive(Default)]
pub struct Options {
    /// The host runs commands on this machine, so git's files can be read in place of asking git.
    pub is_local: bool,
    /// Without a store, nothing is saved or masked, and no work is the agent's own.
    pub store: Option<Rc<Store>>,
    pub live: Live,
}

/// What only calls that really run depend on.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Live {
    /// The same after a restart, so that the agent's work stays its own. Without one there are no checkpoints.
    pub session_id: Option<String>,
    /// The session that this one comes from, by its id.
    pub parent: Option<(String, Kinship)>,
    /// The host says when the agent stops, so what only a review needs can wait until then.
    pub tells_of_stops: bool,
    /// `None` keeps no copies, and only follows whose work it is.
    pub limits: Option<Limits>,
    pub masks_results: bool,
    /// The names of the rules that the user cannot let a call past.
    pub locked: Vec<String>,
    pub outage: Option<Outage>,
}

/// Why the rules cannot be enforced. Each has the message with which calls are refused meanwhile.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Outage {
    /// The config is broken. Only the tools that no rule may cover still work.
    Broken { message: String, spared: Vec<String> },
    /// Nobody has said whether a config may run. Only calls that write nothing do.
    Undecided { message: String },
}

pub struct Guard {
    policy: Rc<Policy>,
    host: Rc<dyn Host>,
    is_local: bool,
    store: Option<Rc<Store>>,
    timeline: Option<Session>,
    /// Has the session's passes, also if it has no id and so no snapshots.
    memory: Option<Session>,
    tells_of_stops: bool,
    /// Those that have yet to be stored, each with its session's directory.
    notes: RefCell<Vec<(String, Note)>>,
    masks_results: bool,
    outage: Option<Outage>,
    consent: RefCell<Consent>,
    /// With the directory that it was looked up for.
    masking: RefCell<Option<(String, Arc<Masking>)>>,
    has_read_secrets: Cell<bool>,
    /// The calls that were let through and have not ended, by id.
    running: RefCell<HashMap<String, Rc<Analysis>>>,
    /// The calls that have been analysed since the last one ended, and have not begun.
    waiting: RefCell<HashMap<String, Rc<Analysis>>>,
    is_asking: Cell<bool>,
    /// Each thing is said once.
    said: RefCell<HashSet<String>>,
    analysed: Cell<usize>,
}

impl Guard {
    /// Touches no file.
    pub fn new(policy: Rc<Policy>, host: Rc<dyn Host>, options: Options) -> Rc<Self> {
        let Options { is_local, store, live } = options;
        let name = live.session_id.clone().unwrap_or_else(|| format!("unnamed:{}", Stamp::now()));
        let mut memory = store.as_ref().map(|store| store.timeline.session(&name, live.limits, policy.kinds.clone()));
        if let Some((parent, kinship)) = &live.parent {
            memory = memory.map(|session| session.coming_from(parent, *kinship));
        }
        let timeline = memory.clone().filter(|_| live.session_id.is_some());
        Rc::new(Self {
            policy,
            host,
            is_local,
            store,
            timeline,
            memory,
            tells_of_stops: live.tells_of_stops,
            notes: RefCell::default(),
            masks_results: live.masks_results,
            outage: live.outage,
            consent: RefCell::new(Consent::new(live.locked)),
            masking: RefCell::default(),
            has_read_secrets: Cell::default(),
            running: RefCell::default(),
            waiting: RefCell::default(),
            is_asking: Cell::default(),
            said: RefCell::default(),
            analysed: Cell::default(),
        })
    }

    /// Takes a stored entry of one of the [`CONSENT_KINDS`](crate::entries::CONSENT_KINDS), oldest first.
    pub fn recall(&self, kind: &str, data: &str) {
        self.consent.borrow_mut().recall(kind, data);
    }

    pub fn is_locked(&self, rule: &str) -> bool {
        self.consent.borrow().is_locked(rule)
    }

    /// For a call that has not begun. One that was looked at as another's neighbour is not walked again, unless a
    /// file may have changed what it does.
    pub fn analyse(&self, mut call: Call, trackers: Option<&mut dyn Trackers>) -> Rc<Analysis> {
        call.respell_folders();
        if let Some(known) = self.waiting.borrow().get(&call.id)
            && known.call.is_same(&call)
            && !known.has_read_files()
        {
            return known.clone();
        }
        self.analysed.set(self.analysed.get() + 1);
        let analysis = Rc::new(Analysis::new(&self.policy, call, trackers));
        if !analysis.call.id.is_empty() {
            self.waiting.borrow_mut().insert(analysis.call.id.clone(), analysis.clone());
        }
        analysis
    }

    /// For a call that may have begun: it goes by the analysis that let it through, if this process made that.
    pub fn analysis_of(&self, mut call: Call, trackers: Option<&mut dyn Trackers>) -> Rc<Analysis> {
        call.respell_folders();
        let running = self.running.borrow().get(&call.id).filter(|known| known.call.is_same(&call)).cloned();
        running.unwrap_or_else(|| self.analyse(call, trackers))
    }

    /// How many calls have been parsed and walked.
    pub fn analysed(&self) -> usize {
        self.analysed.get()
    }

    /// The events that a call may lead to, however it ends.
    pub fn possible_events(&self, analysis: &Analysis) -> Vec<String> {
        let mut events = Vec::new();
        for (_, part) in analysis.watched_parts() {
            events.extend(part.with_watched_call(|call| self.policy.observers.possible_events(call, &*self.host)));
        }
        events
    }

    fn is_lasting(&self) -> bool {
        self.store.as_ref().is_none_or(|store| store.is_lasting)
    }

    fn context(&self, cancel: Cancel) -> Context {
        match &self.timeline {
            Some(session) => context_of(session, cancel),
            None => {
                Context { views: Views::scanning().with_kinds(self.policy.kinds.clone()), cancel, ..Context::default() }
            }
        }
    }

    fn is_news(&self, text: &str) -> bool {
        self.said.borrow_mut().insert(text.to_owned())
    }

    /// A store that cannot be written must not stop the agent.
    async fn take_in(&self, channel: &Channel, done: Result<Done, Failure>) -> Done {
        let mut done = match done {
            Ok(done) => done,
            Err(Failure::Engine(cause)) => Done { fault: Some(cause), ..Done::default() },
            Err(Failure::Interrupted) => Done::default(),
        };
        if let Some(problems) = done.secret_problems.take() {
            self.note_secrets_read(channel, problems);
        }
        if let Some(fault) = done.fault.as_ref().filter(|_| !channel.cancel.is_cancelled()) {
            self.tell_of_store_fault(channel, fault).await;
        }
        done
    }

    async fn tell_of_store_fault(&self, channel: &Channel, fault: &str) {
        let Some(store) = self.store.as_ref().filter(|_| self.is_news(StoreFault::KIND)) else { return };
        // A process that lasts remembers this itself, and says it again after a restart.
        if !store.is_lasting {
            if channel.history().await.is_ok_and(|(branch, _)| branch.borrow().count(StoreFault::KIND) > 0) {
                return;
            }
            channel.send(StoreFault { version: VERSION }.into_output());
        }
        let folder = store.places.checkpoints.display();
        channel.send(Output::Notice(format!(
            "Checkpoints cannot be written to {folder}: {fault}. The agent goes on, but undo may lack its calls."
        )));
    }
}
