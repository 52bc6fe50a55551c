//! Which commands' output goes to which: through a pipe, or through the text that a substitution leaves.

use super::words::holes::HOLE;
use super::{Output, Walk, Walker};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::ops::Range;

/// [`Walk::sources_of`] stops after this many commands.
const MAX_SOURCES: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamId(usize);

struct Stream<'a> {
    writers: Range<usize>,
    /// The next member of the pipeline.
    readers: Range<usize>,
    /// What a substitution left in its word. Its holes stand for the output, wherever they are passed on to.
    text: &'a str,
}

#[derive(Default)]
pub struct Streams<'a> {
    /// An inner stream ends first, and so stands before the one around it.
    all: Vec<Stream<'a>>,
    index: OnceCell<Index<'a>>,
}

struct Index<'a> {
    written: Vec<Option<StreamId>>,
    read: Vec<Option<StreamId>>,
    by_hole: FxHashMap<&'a str, Vec<StreamId>>,
}

/// The number of each unknown piece.
pub fn holes_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(HOLE).skip(1).step_by(2)
}

impl<'a> Walker<'a, '_> {
    /// `starts` has the index of each member's first command.
    pub(crate) fn note_pipeline(&mut self, starts: &[usize]) {
        for (at, pair) in starts.windows(2).enumerate() {
            let end = starts.get(at + 2).copied().unwrap_or(self.commands.len());
            self.streams.all.push(Stream { writers: pair[0]..pair[1], readers: pair[1]..end, text: "" });
        }
    }

    pub(crate) fn note_substitution(&mut self, first: usize, text: &'a str) {
        if first < self.commands.len() {
            self.streams.all.push(Stream { writers: first..self.commands.len(), readers: 0..0, text });
        }
    }
}

impl<'a> Walk<'a> {
    fn stream_index(&self) -> &Index<'a> {
        self.streams.index.get_or_init(|| {
            let none = vec![None; self.commands.len()];
            let mut index = Index { written: none.clone(), read: none, by_hole: FxHashMap::default() };
            for (id, stream) in self.streams.all.iter().enumerate() {
                for (ends, range) in [(&mut index.written, &stream.writers), (&mut index.read, &stream.readers)] {
                    let ends = ends.get_mut(range.clone()).unwrap_or_default();
                    ends.iter_mut().for_each(|end| *end = end.or(Some(StreamId(id))));
                }
                holes_in(stream.text).for_each(|hole| index.by_hole.entry(hole).or_default().push(StreamId(id)));
            }
            index
        })
    }

    /// The pipe or substitution that takes a command's output, and the text that a substitution left.
    pub fn stream_written_by(&self, command: usize) -> Option<(StreamId, &'a str)> {
        let id = self.stream_index().written[command].filter(|_| self.commands[command].output == Output::Captured)?;
        Some((id, self.streams.all[id.0].text))
    }

    /// The pipe that a command stands behind. It may get the text on its input, or by way of `xargs` or `read`.
    pub fn pipe_before(&self, command: usize) -> Option<StreamId> {
        self.stream_index().read[command]
    }

    /// The commands whose output may have gone into this one's input or arguments, directly or through others.
    pub fn sources_of(&self, command: usize) -> Vec<usize> {
        let (index, mut seen) = (self.stream_index(), FxHashSet::default());
        let mut found = vec![command];
        let mut next = 0;
        while let Some(&at) = found.get(next).filter(|_| found.len() <= MAX_SOURCES) {
            next += 1;
            let holes = self.commands[at].args.iter().flat_map(|arg| holes_in(arg.text));
            // The same text in two places leaves the same hole, so the nearest one before the command is meant.
            let substitutions = holes.filter_map(|hole| {
                let streams = index.by_hole.get(hole)?;
                streams[..streams.partition_point(|id| self.streams.all[id.0].writers.end <= at)].last().copied()
            });
            for id in substitutions.chain(index.read[at]).filter(|id| seen.insert(*id)) {
                let writers = self.streams.all[id.0].writers.clone().take(MAX_SOURCES);
                found.extend(writers.filter(|writer| index.written.get(*writer) == Some(&Some(id))));
            }
        }
        found.split_off(1)
    }
}
