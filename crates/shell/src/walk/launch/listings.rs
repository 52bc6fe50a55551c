//! Holes that stand for a list of paths, such as what `find` or `git ls-files` prints. They keep their origin through
//! pipes, variables and substitutions, so that `effects` can tell what `… | xargs rm` removes.

use crate::syntax::Node;
use crate::walk::state::State;
use crate::walk::state::value::concat;
use crate::walk::words::holes::{ANYTHING, HOLE};
use crate::walk::{Arg, Walker};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{Hash, Hasher};
use steering_programs::find::Action;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ListingId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Listing<'a> {
    pub source: ListSource<'a>,
    pub cwd: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListSource<'a> {
    /// The lines of a file.
    File(Arg<'a>),
    Find {
        args: &'a [Arg<'a>],
        action: Action,
    },
    /// What the program's spec `lists`. `input` is the text that it is fed.
    Program {
        program: &'a str,
        args: &'a [Arg<'a>],
        input: Option<&'a str>,
    },
}

/// Arguments are the same if they mean the same, wherever they were written.
impl PartialEq for Arg<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.text, self.glob) == (other.text, other.glob)
    }
}

impl Eq for Arg<'_> {}

impl Hash for Arg<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// Equal listings get one id, and equal ids one hole, so that a loop's state can stop changing.
#[derive(Default)]
pub struct Listings<'a> {
    all: Vec<Listing<'a>>,
    ids: FxHashMap<Listing<'a>, ListingId>,
    holes: FxHashMap<(&'a str, &'a [ListingId]), &'a str>,
    by_hole: FxHashMap<&'a str, &'a [ListingId]>,
}

/// A line of text that holds any one path of some listings.
pub struct Listed<'t, 'a> {
    pub before: &'t str,
    pub listings: &'a [ListingId],
    pub after: &'t str,
}

impl<'a> Listings<'a> {
    pub fn get(&self, id: ListingId) -> &Listing<'a> {
        &self.all[id.0 as usize]
    }

    /// `None` unless the line's only hole stands for a listing.
    pub fn in_line<'t>(&self, line: &'t str) -> Option<Listed<'t, 'a>> {
        if self.by_hole.is_empty() {
            return None;
        }
        let (start, end) = (line.find(HOLE)?, line.rfind(HOLE)? + 1);
        Some(Listed { before: &line[..start], listings: self.by_hole.get(&line[start..end])?, after: &line[end..] })
    }
}

impl<'a> Walker<'a, '_> {
    fn hole_for(&mut self, spelling: &'a str, ids: &'a [ListingId]) -> &'a str {
        let Listings { holes, by_hole, .. } = &mut self.listings;
        holes.entry((spelling, ids)).or_insert_with(|| {
            let hole = self.holes.fresh(self.arena, spelling);
            by_hole.insert(hole, ids);
            hole
        })
    }

    pub(crate) fn listing_hole(&mut self, spelling: &'a str, listing: Listing<'a>) -> &'a str {
        let Listings { all, ids, .. } = &mut self.listings;
        let id = *ids.entry(listing).or_insert_with(|| {
            all.push(listing);
            ListingId(all.len() as u32 - 1)
        });
        self.hole_for(spelling, self.arena.alloc([id]))
    }

    /// Text that stands for every line of the listing.
    pub(crate) fn listing_lines(&mut self, listing: Listing<'a>) -> &'a str {
        concat(self.arena, &[self.listing_hole("…", listing), "\n"])
    }

    pub(crate) fn print_listing(&mut self, state: &mut State<'a>, listing: Listing<'a>) {
        if !(self.place.capturing && self.place.output_may_be_paths) {
            return self.print_unknown(state);
        }
        let lines = self.listing_lines(listing);
        self.print_lines(state, lines);
    }

    /// What a program whose spec has `lists` prints.
    pub(crate) fn print_listed(
        &mut self,
        state: &mut State<'a>,
        program: &'a str,
        args: &'a [Arg<'a>],
        cwd: Option<&'a str>,
    ) {
        if !(self.place.capturing && self.place.output_may_be_paths) {
            return self.print_unknown(state);
        }
        let input = match self.place.stdin {
            // The lines of every text that it may be fed, so that it needs no reading for each.
            Some(values) => {
                let texts: Vec<_> = values.iter().filter_map(|value| value.text(self.arena, self.budget)).collect();
                let text = if let [only] = texts[..] { only } else { self.arena.alloc_str(&texts.join("\n")) };
                Some(text).filter(|text| self.budget.spend_bytes(text.len()))
            }
            None => self.lines_of_input_file(),
        };
        self.print_listing(state, Listing { source: ListSource::Program { program, args, input }, cwd });
    }

    /// The lines of the file that standard input is redirected from.
    pub(crate) fn lines_of_input_file(&mut self) -> Option<&'a str> {
        let redirection = self.place.input_file?;
        Some(self.listing_lines(Listing { source: ListSource::File(redirection.target), cwd: redirection.cwd }))
    }

    /// Whether a member of a pipeline could use the lines that it is fed as paths. Most only show or count them.
    pub(crate) fn may_use_list(&self, member: &Node) -> bool {
        let Node::Simple(simple) = member else { return true };
        let Some(first) = simple.words.first().filter(|first| first.parts.is_empty()) else { return true };
        let program = self.options.programs.get(first.raw);
        program.can.run || program.can.take_list || program.effects.is_none()
    }

    /// Whether each line is unknown output or listed paths.
    pub(crate) fn is_unknown_output(&self, text: &str) -> bool {
        !text.is_empty() && text.split('\n').all(|line| line == ANYTHING || self.listings.by_hole.contains_key(line))
    }

    /// One hole for all of `text`.
    pub(crate) fn respelled(&mut self, text: &str, spelling: &'a str) -> &'a str {
        let mut seen = FxHashSet::default();
        let ids = text.lines().filter_map(|line| self.listings.by_hole.get(line)).copied().flatten();
        let ids: Vec<_> = ids.take_while(|_| self.budget.spend(1)).filter(|id| seen.insert(**id)).copied().collect();
        if ids.is_empty() { self.hole(spelling) } else { self.hole_for(spelling, self.arena.alloc_slice_copy(&ids)) }
    }
}
