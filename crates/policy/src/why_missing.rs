//! Why an event is missing although the agent may think that it has seen to it.

use crate::call::ToolCall;
use crate::history::{History, Missing, Scope, Unproved};
use crate::notes::{Note, quoted};
use crate::observers::Observers;
use crate::pattern::Host;
use crate::proof::marks;

/// Each explanation is a pass over the call, and each command may need one.
const MAX_COMMANDS: usize = 300;

pub(crate) const ONE_AFTER_THE_OTHER: &str = "Make them one after the other.";

fn unproved(run: &str, cause: Unproved) -> Note {
    let because = |why: &str| Note::new(format!("{run} does not count, because {why}."));
    match cause {
        Unproved::Piped => because("a pipe hides its exit status").advising("Drop the pipe, or `set -o pipefail`."),
        Unproved::Unchecked => because("the call goes on even if it fails").advising("Run it alone, or before `&&`."),
        Unproved::Failed => because("that call failed"),
    }
}

/// What the call's own earlier commands have to do with it.
pub(crate) fn in_call(
    missing: &Missing,
    command: usize,
    observers: &Observers,
    call: &ToolCall,
    host: &dyn Host,
) -> Option<Note> {
    let walk = call.walk().filter(|walk| walk.commands.len() <= MAX_COMMANDS)?;
    // The last command that leads to the event, of those that may have run by now.
    let latest = |event: &str, on_success| {
        let producers = observers.producers(event, on_success, walk.commands[command].standing(), call, host);
        if !producers.contains(&true) {
            return None;
        }
        let marks = marks(walk, None, |_, _| false, |at, _| producers[at]);
        marks[walk.commands[command].after as usize].spoiler.map(|at| at as usize)
    };
    let shown = |at: usize| quoted(&walk.commands[at].text(&walk.holes));
    let run = latest(&missing.event, true);
    let spoiler = missing.since.as_ref().and_then(|since| latest(since, false));
    Some(match (run, spoiler) {
        (Some(run), _) if missing.not_in.is_some() => {
            Note::new(format!("{} has to be in an earlier call.", shown(run)))
        }
        (_, Some(spoiler)) if run < Some(spoiler) => {
            Note::new(format!("{} runs first, and {} has to come after that.", shown(spoiler), quoted(&missing.event)))
        }
        _ => unproved(&shown(run?), Unproved::hidden_in(&walk.commands[run?])),
    })
}

/// What earlier calls have to do with it.
pub(crate) fn in_history(missing: &Missing, history: &History, agent_loop: i64) -> Option<Note> {
    let event = quoted(&missing.event);
    if let Some(cause) = history.last_unproved(missing, agent_loop) {
        return Some(unproved(&format!("The last run for {event}"), cause));
    }
    let is_recorded = |scope| history.is_fresh(&Missing { since: None, scope, ..missing.clone() }, agent_loop);
    match &missing.since {
        Some(since) if is_recorded(missing.scope) => {
            Some(Note::new(format!("{} was recorded after the last {event}.", quoted(since))))
        }
        _ if missing.scope == Scope::AgentLoop && is_recorded(Scope::Session) => {
            Some(Note::new(format!("The last {event} is from before the user's latest prompt.")))
        }
        _ => None,
    }
}

pub(crate) fn in_parallel(since: &str) -> Note {
    Note::new(format!("A call that runs beside this one may lead to {}.", quoted(since))).advising(ONE_AFTER_THE_OTHER)
}
