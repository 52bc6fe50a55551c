//! A verdict as JavaScript gets it.

use super::offsets::Checkpoints;
use napi_derive::napi;
use std::ops::Range;
use steering_guard::{self as guard, Analysis};
use steering_policy::Action;

/// A stretch of a command, in UTF-16 units.
#[napi(object, object_from_js = false)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A rule that fired.
#[napi(object, object_from_js = false)]
pub struct Finding {
    pub rule: String,
    /// `user`, a plugin's name, or `internal` for the engine itself.
    pub source: String,
    #[napi(ts_type = "'block' | 'ask' | 'warn'")]
    pub action: &'static str,
    /// The tagged reason.
    pub message: String,
    /// Why the rule fired, where that is not obvious.
    pub notes: Option<Vec<String>>,
    /// The whole text for the model: the message, the command or path, the notes and the other rules that are broken.
    pub report: String,
    /// The command, path or field value that the rule fired on.
    pub subject: String,
    /// For bash, where that command stands.
    pub span: Option<Span>,
}

/// A rule that the agent has set aside with a comment.
#[napi(object, object_from_js = false)]
pub struct Override {
    pub rule: String,
    pub reason: String,
}

/// Internal.
#[napi(object, object_from_js = false)]
pub struct GuardVerdict {
    /// Set when the call must not run. Its action is `ask` when a question was refused or could not be put.
    pub block: Option<Finding>,
    /// Empty when the call is blocked.
    pub warnings: Vec<Finding>,
    pub overrides: Vec<Override>,
    /// The id under which the user can let the blocked call pass once.
    pub pass_id: Option<String>,
}

impl From<guard::Finding> for Finding {
    fn from(found: guard::Finding) -> Self {
        Self {
            rule: found.rule,
            source: found.source,
            action: match found.action {
                Action::Block => "block",
                Action::Ask => "ask",
                Action::Warn => "warn",
            },
            message: found.message,
            notes: Some(found.notes).filter(|notes| !notes.is_empty()),
            report: found.report,
            subject: found.subject,
            span: None,
        }
    }
}

fn span_in(analysis: &Analysis, (part, bytes): (usize, Range<usize>)) -> Option<Span> {
    let (start, end) = Checkpoints::default().of(analysis.call.parts[part].command()?).of(bytes);
    Some(Span { start, end })
}

pub fn convert(verdict: guard::Verdict, analysis: &Analysis) -> GuardVerdict {
    let finding = |found: guard::Finding| {
        let span = found.span.clone().and_then(|span| span_in(analysis, span));
        Finding { span, ..found.into() }
    };
    GuardVerdict {
        block: verdict.block.map(finding),
        warnings: verdict.warnings.into_iter().map(finding).collect(),
        overrides: verdict.overrides.into_iter().map(|one| Override { rule: one.rule, reason: one.reason }).collect(),
        pass_id: verdict.pass_id,
    }
}

/// Internal: the block for a call that could not be judged.
#[napi]
pub fn engine_finding(cause: String) -> Finding {
    guard::Finding::of_failure(&cause).into()
}
