//! Holes that stand for what `find` found. They keep their origin through pipes, variables and substitutions, so that
//! a file rule can tell what `find … | xargs rm` removes.

use crate::programs::{Found, FoundKey};
use crate::walk::words::holes::{ANYTHING, HOLE};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Origins<'a> {
    searches: FxHashMap<Vec<(&'a str, bool)>, &'a [Arg<'a>]>,
    holes: FxHashMap<(&'a str, Vec<FoundKey<'a>>), &'a str>,
    by_hole: FxHashMap<&'a str, Vec<Found<'a>>>,
}

impl<'a> Origins<'a> {
    /// Each search whose paths stand in a line of `text`, with the known text before and after them.
    pub fn around<'t>(&self, text: &'t str) -> impl Iterator<Item = (&'t str, &Found<'a>, &'t str)> {
        let lines = if self.by_hole.is_empty() { "" } else { text }.lines();
        let holes = lines.filter_map(|line| {
            let (start, end) = (line.find(HOLE)?, line.rfind(HOLE)? + 1);
            Some((&line[..start], self.by_hole.get(&line[start..end])?, &line[end..]))
        });
        holes.flat_map(|(before, origins, after)| origins.iter().map(move |found| (before, found, after)))
    }

    /// The searches whose paths are whole lines of `text`.
    fn of(&self, text: &str) -> impl Iterator<Item = &Found<'a>> {
        if self.by_hole.is_empty() { "" } else { text }.lines().filter_map(|line| self.by_hole.get(line)).flatten()
    }

    pub(crate) fn shared(&mut self, args: &'a [Arg<'a>]) -> &'a [Arg<'a>] {
        self.searches.entry(args.iter().map(|arg| (arg.text, arg.glob)).collect()).or_insert(args)
    }
}

impl<'a> Walker<'a, '_> {
    /// The same spelling and origins give the same hole, so that a loop's state can stop changing.
    pub(crate) fn found_hole(&mut self, spelling: &'a str, origins: Vec<Found<'a>>) -> &'a str {
        let Origins { holes, by_hole, .. } = &mut self.origins;
        holes.entry((spelling, origins.iter().map(Found::key).collect())).or_insert_with(|| {
            let hole = self.holes.fresh(self.arena, spelling);
            by_hole.insert(hole, origins);
            hole
        })
    }

    fn origins_in(&self, text: &str) -> Vec<Found<'a>> {
        let mut seen = FxHashSet::default();
        let origins = self.origins.of(text).take_while(|_| self.budget.spend(1));
        origins.filter(|found| seen.insert(found.key())).copied().collect()
    }

    /// Whether each line is unknown output or found paths.
    pub(crate) fn is_unknown_output(&self, text: &str) -> bool {
        !text.is_empty() && text.split('\n').all(|line| line == ANYTHING || self.origins.of(line).next().is_some())
    }

    /// One hole for all of `text`.
    pub(crate) fn respelled(&mut self, text: &str, spelling: &'a str) -> &'a str {
        let origins = self.origins_in(text);
        if origins.is_empty() { self.hole(spelling) } else { self.found_hole(spelling, origins) }
    }

    pub(crate) fn print_found(&mut self, reading: &mut Reading<'a>, origins: Vec<Found<'a>>) {
        if origins.is_empty() {
            return self.print_unknown(&mut reading.state);
        }
        let hole = self.found_hole("…", origins);
        self.print_lines(&mut reading.state, crate::walk::state::value::concat(self.arena, &[hole, "\n"]));
    }

    /// What `sort` or `head` prints is some of the lines that it is fed.
    pub(crate) fn print_some_input(&mut self, reading: &mut Reading<'a>) {
        let input = (!self.origins.by_hole.is_empty()).then(|| self.input(reading)).flatten();
        self.print_found(reading, self.origins_in(input.unwrap_or_default()));
    }
}
