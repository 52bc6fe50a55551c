//! The way from the call to a command inside a script, for people and the model to read.

use super::ScriptCall;
use crate::walk::output::base_name;
use crate::walk::{Command, SourceId, Span, Walk};
use std::ops::Range;

const MAX_HOP: usize = 60;
const MAX_LINE: usize = 160;

pub struct Trail {
    /// Such as `npm run ship` and `scripts/ship.sh:12`.
    pub hops: Vec<String>,
    /// The script's line that the last hop names.
    pub line: Option<String>,
}

impl<'a> Walk<'a> {
    /// Outermost first.
    fn callers(command: &Command<'a>) -> Vec<&'a ScriptCall<'a>> {
        let mut callers: Vec<_> = std::iter::successors(command.script_call, |caller| caller.outer).collect();
        callers.reverse();
        callers
    }

    /// The bytes of the call's own command line that best show `command`.
    pub fn span_in_call(&self, command: &Command<'a>) -> Range<usize> {
        let callers = || Self::callers(command).into_iter().rev().filter_map(|caller| self.locate(caller.origin));
        let in_call = [self.span(command)]
            .into_iter()
            .chain(std::iter::once_with(callers).flatten())
            .find(|span| span.source == SourceId::CALL);
        in_call.map_or(0..self.source.len(), |span| span.bytes)
    }

    /// The first line of a text, cut to `most` characters.
    fn clipped(&self, text: &str, most: usize) -> String {
        let text = self.holes.show(text.trim());
        let start: String = text.lines().next().unwrap_or_default().chars().take(most).collect();
        if start.len() < text.len() { start + "…" } else { start }
    }

    fn position(&self, span: &Span, cwd: &str) -> String {
        let source = self.sources[span.source.0 as usize];
        let number = 1 + memchr::memchr_iter(b'\n', &source.text.as_bytes()[..span.bytes.start]).count();
        let Some(path) = source.path else { return format!("line {number}") };
        let relative = path.strip_prefix(cwd).and_then(|rest| rest.strip_prefix('/'));
        format!("{}:{number}", self.holes.show(relative.unwrap_or(path)))
    }

    /// `None` for a command of the call itself. Paths below `cwd` are given from there.
    pub fn trail(&self, command: &Command<'a>, cwd: &str) -> Option<Trail> {
        let callers = Self::callers(command);
        let end = self.span(command);
        let spans: Vec<_> =
            callers.iter().map(|caller| self.locate(caller.origin)).chain([Some(end.clone())]).collect();
        let path = |span: &Option<Span>| self.sources[span.as_ref()?.source.0 as usize].path;
        let mut hops = Vec::new();
        for (caller, pair) in callers.iter().zip(spans.windows(2)) {
            let is_in_manifest = path(&pair[0]).is_some_and(|path| base_name(path) == "package.json");
            let names_next = path(&pair[1]).is_some_and(|next| caller.raw.contains(base_name(next)));
            match &pair[0] {
                // A package's script is better shown by what it runs, and the next hop may do that already.
                Some(_) if is_in_manifest && names_next => {}
                Some(span) if !is_in_manifest && path(&pair[0]).is_some() => hops.push(self.position(span, cwd)),
                _ => hops.push(self.clipped(caller.raw, MAX_HOP)),
            }
        }
        let text = self.text_of(end.source);
        let is_in_script = end.source != SourceId::CALL && !hops.is_empty();
        let has_lines = text.trim_end().contains('\n');
        let is_file = self.sources[end.source.0 as usize].path.is_some();
        if is_in_script && (is_file || has_lines) {
            hops.push(self.position(&end, cwd));
        }
        hops.dedup();
        let line_start = text[..end.bytes.start].rfind('\n').map_or(0, |at| at + 1);
        // In a very long line, what is shown starts at the command.
        let start = if end.bytes.start - line_start < MAX_LINE / 2 { line_start } else { end.bytes.start };
        let line = is_in_script.then(|| self.clipped(text[start..].lines().next().unwrap_or_default(), MAX_LINE));
        (!hops.is_empty()).then_some(Trail { hops, line })
    }
}
