//! Where a command was written.

use super::{Command, History, Walk};
use std::ops::Range;

/// Past this many bytes, a command that built text is not searched for that text.
const MAX_SEARCHED_BYTES: usize = 4096;

/// The place of a text in [`Walk::sources`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceId(pub u32);

impl SourceId {
    /// The command line of the call itself.
    pub const CALL: Self = Self(0);
}

#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub text: &'a str,
    /// `None` for text that is given in a command.
    pub path: Option<&'a str>,
    pub(crate) history: History<&'a str>,
}

impl<'a> Source<'a> {
    pub(crate) fn inline(text: &'a str) -> Self {
        Self { text, path: None, history: History::Untold }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    pub source: SourceId,
    pub bytes: Range<usize>,
}

/// Where `inner` lies in `outer`, if it is a slice of it.
pub fn offset_in(outer: &str, inner: &str) -> Option<Range<usize>> {
    let start = inner.as_ptr().addr().checked_sub(outer.as_ptr().addr())?;
    (start + inner.len() <= outer.len()).then_some(start..start + inner.len())
}

impl<'a> Walk<'a> {
    pub fn text_of(&self, source: SourceId) -> &'a str {
        self.sources[source.0 as usize].text
    }

    pub(super) fn locate(&self, raw: &str) -> Option<Span> {
        let mut sources = self.sources.iter().zip(0..);
        sources.find_map(|(source, at)| Some(Span { source: SourceId(at), bytes: offset_in(source.text, raw)? }))
    }

    /// The text that best shows `command`.
    pub fn span(&self, command: &Command) -> Span {
        let mut raw = command.simple.raw;
        if !command.direct {
            let mut words = command.args.iter().filter_map(|arg| offset_in(raw, arg.word?.raw));
            if let Some(first) = words.next() {
                raw = &raw[words.fold(first, |span, word| span.start.min(word.start)..span.end.max(word.end))];
            }
        }
        self.locate(raw).unwrap_or_else(|| {
            // Text that was built by expansion often still stands, unchanged, in the command that built it.
            let whole_call = Span { source: SourceId::CALL, bytes: 0..self.source.len() };
            let Span { source, bytes } = command.via.and_then(|via| self.locate(via.origin)).unwrap_or(whole_call);
            let origin = Some(&self.text_of(source)[bytes.clone()]).filter(|text| text.len() < MAX_SEARCHED_BYTES);
            let start = origin.and_then(|text| text.find(raw)).map(|at| bytes.start + at);
            Span { source, bytes: start.map_or(bytes, |start| start..start + raw.len()) }
        })
    }
}
