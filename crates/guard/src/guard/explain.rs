//! A verdict together with what the call would do, for a user who asks.

use super::Guard;
use crate::analysis::{Analysis, PartAnalysis};
use crate::task::Task;
use crate::verdict::Verdict;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;
use steering_effects::Effect;
use steering_world::disk::Disk;
use steering_world::preview::{Preview, preview};

pub struct Explanation {
    pub verdict: Verdict,
    pub effects: Vec<ShownEffect>,
    /// The call does nothing else to files.
    pub is_complete: bool,
}

pub struct ShownEffect {
    pub effect: Effect,
    /// What it would touch on this disk.
    pub preview: Preview,
    /// The bytes of its command in the call.
    pub span: Option<Range<usize>>,
}

/// The readings of one command are one command to a reader.
fn distinct_effects(part: &PartAnalysis) -> Vec<(Effect, Option<Range<usize>>)> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for effect in part.effects().list.iter().filter(|effect| !effect.only_saves()) {
        let span = effect.command.and_then(|index| part.with_walk(|walk| walk.span_in_call(&walk.commands[index])));
        if seen.insert((span.clone(), effect.kind, &effect.target)) {
            distinct.push((effect.clone(), span));
        }
    }
    distinct
}

impl Guard {
    /// As [`Guard::judge`].
    pub fn explain(self: &Rc<Self>, analysis: Rc<Analysis>) -> Task<Explanation> {
        let guard = self.clone();
        Task::new(async move |channel| {
            let verdict = guard.try_rules(channel, &analysis, None).await;
            let (list, spans): (Vec<_>, Vec<_>) = analysis.parts.iter().flat_map(distinct_effects).unzip();
            let previewing = guard.on_disk(channel, move |context| {
                let previews = preview(&list, &Disk::new(context));
                let shown = list.into_iter().zip(previews).zip(spans);
                shown.map(|((effect, preview), span)| ShownEffect { effect, preview, span }).collect()
            });
            let Ok(effects) = previewing.await else {
                return Explanation { verdict, effects: Vec::new(), is_complete: false };
            };
            Explanation { verdict, effects, is_complete: analysis.parts.iter().all(|part| part.effects().complete) }
        })
    }
}
