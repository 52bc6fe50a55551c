//! What a call is seen to do that no undo reaches. A review lists it.

use crate::analysis::{Analysis, PartAnalysis};
use std::collections::BTreeSet;
use steering_effects::git::Select;
use steering_effects::{Effect, Realm, Resource, Target};
use steering_policy::{Policy, Rule};
use steering_timeline::Irreversible;

/// The rules of these packs are about what lies beyond the project, except for the one that is named.
const PACKS: [&str; 4] = ["publishing", "infrastructure", "database", "system"];
const EXCEPT: &str = "no-hook-bypass";
const MAX_LISTED: usize = 20;

/// A rule that the call was let past.
pub(crate) struct Waived {
    pub rule: String,
    /// What it fired on. A pass does not say.
    pub subject: Option<String>,
}

fn what_of(effect: &Effect) -> Option<String> {
    match &effect.target {
        Target::Git(git) if git.select == Select::Push => Some("This pushes to a remote.".to_owned()),
        _ if effect.is_in_local_database() => None,
        Target::Resource(Resource { kind, name, .. }) => {
            Some(format!("{}.", format!("This destroys the {kind} {name}").trim()))
        }
        _ if effect.realm == Realm::Remote && effect.kind.writes() => {
            Some("This changes files on another machine.".to_owned())
        }
        _ => None,
    }
}

/// An effect's command, as rules see it and as it is written.
fn command_of(part: &PartAnalysis, effect: &Effect) -> Option<(String, String)> {
    let at = effect.command?;
    part.with_walk(|walk| {
        let span = walk.span(&walk.commands[at]);
        (walk.commands[at].text(&walk.holes), walk.text_of(span.source)[span.bytes].to_owned())
    })
}

/// One for each command. A rule's own words stand for a command of which no effect tells.
pub(crate) fn irreversible(analysis: &Analysis, waived: &[Waived], policy: &Policy) -> Vec<Irreversible> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for part in analysis.parts.iter().filter(|part| part.part().command().is_some()) {
        for effect in &part.effects().list {
            let what = what_of(effect);
            if (what.is_some() || matches!(effect.target, Target::Resource(_)))
                && seen.len() < MAX_LISTED
                && let Some((text, written)) = command_of(part, effect)
                && seen.insert(text)
            {
                found.extend(what.map(|what| Irreversible { part: written, what }));
            }
        }
    }
    let has_effects = !seen.is_empty();
    for Waived { rule, subject } in waived.iter().filter(|it| it.subject.is_some() || !has_effects) {
        let is_meant = |it: &&Rule| it.name == *rule && it.name != EXCEPT && PACKS.contains(&it.source.as_str());
        if let Some(what) = policy.rules.iter().find(is_meant).and_then(|rule| rule.risk.clone()) {
            let part = subject.clone().unwrap_or_else(|| analysis.call.label());
            found.extend(seen.insert(part.clone()).then_some(Irreversible { part, what }));
        }
    }
    found
}
