//! What `explain` shows of a command.

use super::offsets::Checkpoints;
use super::task::Outcome;
use super::verdict::{self, Span};
use super::walked;
use napi_derive::napi;
use serde::Serialize;
use steering_guard::{Analysis, Explanation, ShownEffect};

/// Internal.
#[napi(object, object_from_js = false, use_nullable = true)]
pub struct Effect {
    pub kind: String,
    /// In a few words, from the session's directory.
    pub target: String,
    #[napi(ts_type = "'sure' | 'possible'")]
    pub certainty: String,
    #[napi(ts_type = "'local' | 'remote' | 'container'")]
    pub realm: String,
    /// The absolute paths that it would touch on this disk.
    pub paths: Vec<String>,
    /// Why there may be more of them.
    pub cut_short: Option<String>,
    /// Where its command stands.
    pub span: Option<Span>,
}

/// Internal.
#[napi(object, object_from_js = false)]
pub struct Effects {
    pub effects: Vec<Effect>,
    /// The call does nothing else to files.
    pub complete: bool,
}

fn name_of(case: impl Serialize) -> String {
    serde_json::json!(case).as_str().unwrap_or_default().to_owned()
}

/// A command that is past a limit has only its verdict, which names the limit.
pub fn convert(explanation: Explanation, analysis: &Analysis) -> Outcome {
    let Explanation { verdict, effects, is_complete } = explanation;
    let outcome = Outcome { verdict: Some(verdict::convert(verdict, analysis)), ..Outcome::default() };
    let cwd = &analysis.call.cwd;
    let Some(part) = analysis.parts.first() else { return outcome };
    let Some(walk) = part.with_walk(|walk| walked::convert(walk, cwd)) else { return outcome };

    let checkpoints = Checkpoints::default();
    let offsets = checkpoints.of(part.part().command().unwrap_or_default());
    let convert_effect = |ShownEffect { effect, preview, span }| Effect {
        kind: name_of(effect.kind),
        target: effect.target.described(cwd).to_string(),
        certainty: name_of(effect.certainty),
        realm: name_of(effect.realm),
        paths: preview.paths,
        cut_short: preview.trouble.map(|stop| stop.to_string()),
        span: span.map(|bytes| offsets.of(bytes)).map(|(start, end)| Span { start, end }),
    };
    let effects = Effects { effects: effects.into_iter().map(convert_effect).collect(), complete: is_complete };
    Outcome { walk: Some(walk), effects: Some(effects), ..outcome }
}
