//! Holes that stand for what `find` found. They keep their origin through pipes, variables and substitutions, so that
//! a file rule can tell what `find … | xargs rm` removes.

use super::holes::{ANYTHING, is_one_hole};
use super::reading::Reading;
use super::{Arg, Walker};
use crate::programs::{Action, Found};
use rustc_hash::{FxHashMap, FxHashSet};

/// Equal searches share one slice of arguments, so its address tells them apart.
type Key<'a> = (usize, Option<&'a str>, Action);

fn key<'a>(found: &Found<'a>) -> Key<'a> {
    (found.args.as_ptr().addr(), found.cwd, found.action)
}

#[derive(Default)]
pub struct Origins<'a> {
    searches: FxHashMap<Vec<(&'a str, bool)>, &'a [Arg<'a>]>,
    holes: FxHashMap<(&'a str, Vec<Key<'a>>), &'a str>,
    by_hole: FxHashMap<&'a str, Vec<Found<'a>>>,
}

impl<'a> Origins<'a> {
    /// The searches whose results are lines of `text`.
    pub fn of(&self, text: &str) -> impl Iterator<Item = &Found<'a>> {
        let lines = if self.by_hole.is_empty() { "" } else { text }.lines();
        lines.filter(|line| is_one_hole(line)).filter_map(|line| self.by_hole.get(line)).flatten()
    }

    pub(super) fn shared(&mut self, args: &'a [Arg<'a>]) -> &'a [Arg<'a>] {
        self.searches.entry(args.iter().map(|arg| (arg.text, arg.glob)).collect()).or_insert(args)
    }
}

impl<'a> Walker<'a, '_> {
    /// The same spelling and origins give the same hole, so that a loop's state can stop changing.
    pub(super) fn found_hole(&mut self, spelling: &'a str, origins: Vec<Found<'a>>) -> &'a str {
        let Origins { holes, by_hole, .. } = &mut self.origins;
        holes.entry((spelling, origins.iter().map(key).collect())).or_insert_with(|| {
            let hole = self.holes.fresh(self.arena, spelling);
            by_hole.insert(hole, origins);
            hole
        })
    }

    fn origins_in(&self, text: &str) -> Vec<Found<'a>> {
        let mut seen = FxHashSet::default();
        let origins = self.origins.of(text).take_while(|_| self.budget.spend(1));
        origins.filter(|found| seen.insert(key(found))).copied().collect()
    }

    /// Whether each line is unknown output or found paths.
    pub(super) fn is_unknown_output(&self, text: &str) -> bool {
        !text.is_empty() && text.split('\n').all(|line| line == ANYTHING || self.origins.of(line).next().is_some())
    }

    /// One hole for all of `text`.
    pub(super) fn respelled(&mut self, text: &str, spelling: &'a str) -> &'a str {
        let origins = self.origins_in(text);
        if origins.is_empty() { self.hole(spelling) } else { self.found_hole(spelling, origins) }
    }

    pub(super) fn print_found(&mut self, reading: &mut Reading<'a>, origins: Vec<Found<'a>>) {
        let hole = if origins.is_empty() { ANYTHING } else { self.found_hole("…", origins) };
        self.print_lines(&mut reading.state, super::value::concat(self.arena, &[hole, "\n"]));
    }

    /// What `sort` or `head` prints is some of the lines that it is fed.
    pub(super) fn print_some_input(&mut self, reading: &mut Reading<'a>) {
        let input = (!self.origins.by_hole.is_empty()).then(|| self.input(reading)).flatten();
        self.print_found(reading, self.origins_in(input.unwrap_or_default()));
    }
}
