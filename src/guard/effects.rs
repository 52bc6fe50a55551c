//! A call's effects, as `explain` shows them.

use super::engine::{Engine, PlacedCall};
use super::json::invalid;
use super::offsets::Checkpoints;
use super::survey::{OffThread, off_thread};
use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::json;
use std::collections::HashSet;
use steering_policy::Fields;
use steering_world::disk::Disk;
use steering_world::preview::preview;

#[napi]
impl Engine {
    /// `{ effects, complete }` as JSON. Throws if a command is past a limit.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn effects(&self, placed: PlacedCall) -> Result<AsyncTask<OffThread<String>>> {
        let cwd = placed.cwd.clone();
        let (effects, spans) = self.subject(placed, Fields::new())?.map_err(invalid)?.with_call(|call| {
            let (mut effects, checkpoints) = (self.policy().effects(call).clone(), Checkpoints::default());
            let span = |command: Option<usize>| {
                let (walk, command) = call.walk().zip(command)?;
                Some(checkpoints.of(walk.source).of(walk.span_in_call(&walk.commands[command])))
            };
            effects.list.retain(|effect| !effect.only_saves());
            // The readings of one command are one command to a reader.
            let mut seen = HashSet::new();
            effects.list.retain(|effect| seen.insert((span(effect.command), effect.kind, effect.target.clone())));
            let spans: Vec<_> = effects.list.iter().map(|effect| span(effect.command)).collect();
            (effects, spans)
        });
        Ok(off_thread(move || {
            let previews = preview(&effects.list, &Disk::new(&Default::default()));
            let described = effects.list.iter().zip(previews).zip(spans).map(|((effect, preview), span)| {
                json!({
                    "kind": effect.kind,
                    "target": effect.target.described(&cwd).to_string(),
                    "certainty": effect.certainty,
                    "realm": effect.realm,
                    "paths": preview.paths,
                    "cutShort": preview.trouble.map(|stop| stop.to_string()),
                    "span": span.map(|(start, end)| json!({ "start": start, "end": end })),
                })
            });
            json!({ "effects": described.collect::<Vec<_>>(), "complete": effects.complete }).to_string()
        }))
    }
}
