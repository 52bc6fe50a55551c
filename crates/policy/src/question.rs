//! What a question tells the person who answers it: what is at stake, and whether undo could bring it back.

use crate::call::ToolCall;
use crate::notes::{Note, quoted};
use crate::report::short;
use crate::rule::Rule;
use crate::screen::Candidate;
use steering_effects::{Effect, Target};
use steering_world::survey::Recovery;

#[derive(Clone)]
pub struct Stakes {
    /// A built-in rule's own sentence for the user, or the reason that they gave their rule.
    pub risk: String,
    /// What the guard saw, without its advice for the model.
    pub facts: Vec<String>,
}

impl Stakes {
    pub(crate) fn new(rule: &Rule, reason: &str, candidate: &Candidate, notes: &[Note], call: &ToolCall) -> Self {
        let risk = rule.risk.as_deref().unwrap_or(reason);
        let mut facts: Vec<String> = notes.iter().map(|note| note.fact().to_owned()).collect();
        let path = quoted(short(&candidate.text, call));
        if rule.is_on_files() && candidate.recovery.is_none() && !facts.iter().any(|fact| fact.contains(&path)) {
            facts.insert(0, format!("It reaches {path}."));
        }
        if let Some(cause) = &candidate.trouble {
            facts.push(format!("The guard could not check every file: {cause}."));
        }
        facts.extend(on_undo(rule, candidate, call).map(str::to_owned));
        Self { risk: risk.trim_end().to_owned(), facts }
    }
}

/// Nothing where the guard cannot know what a user's rule is about.
fn on_undo(rule: &Rule, candidate: &Candidate, call: &ToolCall) -> Option<&'static str> {
    const PERHAPS: &str = "Undo may not bring all of it back: a checkpoint has limits.";
    Some(match candidate.recovery {
        Some(Recovery::Expected) if candidate.trouble.is_none() => "Undo can bring it back.",
        Some(Recovery::Expected) => PERHAPS,
        Some(Recovery::Unkept) => "Undo cannot bring it back.",
        Some(Recovery::NoCheckpoints) => "Undo cannot bring it back: checkpoints are off.",
        None if !rule.is_of_pack() => return None,
        None if rule.is_on_removals() || destroys_only_local_data(candidate, call) => PERHAPS,
        None => "Undo cannot take this back.",
    })
}

fn destroys_only_local_data(candidate: &Candidate, call: &ToolCall) -> bool {
    let effects = call.effects.get().into_iter().flat_map(|effects| &effects.list);
    let is_meant = |it: &&Effect| it.command == candidate.command && matches!(it.target, Target::Resource(_));
    let mut destroyed = effects.filter(is_meant).peekable();
    destroyed.peek().is_some() && destroyed.all(Effect::is_in_local_database)
}
