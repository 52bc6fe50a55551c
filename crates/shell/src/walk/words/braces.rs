//! Brace expansion: `{a,b}` and `{1..5}`.

use super::holes::ANYTHING;
use crate::limits::{Budget, Limit, MAX_EXPANSION};
use crate::syntax::{Part, PartKind};
use bumpalo::Bump;

/// A longer range keeps its two ends, with a hole between them.
const MAX_RANGE: u64 = 1024;

fn bare(raw: &str) -> Part<'_> {
    Part { raw, kind: PartKind::Bare }
}

fn bare_text<'a>(part: &Part<'a>) -> Option<&'a str> {
    matches!(part.kind, PartKind::Bare).then_some(part.raw)
}

/// The words that `parts` stands for, or `None` if it has no braces to expand.
pub(crate) fn expand<'a>(arena: &'a Bump, budget: &Budget, parts: &'a [Part<'a>]) -> Option<Vec<&'a [Part<'a>]>> {
    parts.iter().filter_map(bare_text).find(|text| text.contains('{') && *text != "{}")?;
    let mut pending = vec![atoms(budget, parts)];
    let mut words = Vec::new();
    while let Some(word) = pending.pop() {
        if words.len() + pending.len() >= MAX_EXPANSION {
            budget.refuse(Limit::Expansion);
        }
        if !budget.spend(1 + word.len() / 8) {
            return None;
        }
        let Some(cuts) = first_group(&word) else {
            words.push(rejoined(arena, &word));
            continue;
        };
        let (before, after) = (&word[..cuts[0]], &word[cuts[cuts.len() - 1] + 1..]);
        let range = (cuts.len() == 2).then(|| range(arena, word[cuts[0] + 1].raw)).flatten().unwrap_or_default();
        let middles: Vec<_> = match cuts.len() {
            2 => range.chunks(1).collect(),
            _ => cuts.windows(2).map(|cut| &word[cut[0] + 1..cut[1]]).collect(),
        };
        if !budget.spend(middles.len() * (1 + before.len() + after.len()) / 2) {
            return None;
        }
        pending.extend(middles.into_iter().rev().map(|middle| [before, middle, after].concat()));
    }
    Some(words)
}

/// The parts, with each unquoted brace and comma as a part of its own.
fn atoms<'a>(budget: &Budget, parts: &[Part<'a>]) -> Vec<Part<'a>> {
    let mut atoms = Vec::new();
    for part in parts {
        let Some(text) = bare_text(part) else {
            atoms.push(*part);
            continue;
        };
        for piece in text.split_inclusive(['{', ',', '}']).take_while(|_| budget.spend(2)) {
            let text = piece.strip_suffix(['{', ',', '}']).unwrap_or(piece);
            atoms.extend([text, &piece[text.len()..]].into_iter().filter(|text| !text.is_empty()).map(bare));
        }
    }
    atoms
}

fn rejoined<'a>(arena: &'a Bump, atoms: &[Part<'a>]) -> &'a [Part<'a>] {
    let runs = atoms.chunk_by(|a, b| bare_text(a).and(bare_text(b)).is_some()).map(|run| match run {
        [only] => *only,
        _ => bare(arena.alloc_str(&run.iter().map(|part| part.raw).collect::<String>())),
    });
    arena.alloc_slice_copy(&runs.collect::<Vec<_>>())
}

/// The places of the opening brace, the commas and the closing brace of the leftmost group that expands.
fn first_group(atoms: &[Part]) -> Option<Vec<usize>> {
    let (mut open, mut first): (Vec<Vec<usize>>, Option<Vec<usize>>) = (Vec::new(), None);
    for (at, atom) in atoms.iter().enumerate() {
        match (bare_text(atom), open.last_mut()) {
            (Some("{"), _) => open.push(vec![at]),
            (Some(","), Some(cuts)) => cuts.push(at),
            (Some("}"), Some(_)) => {
                let mut cuts = open.pop()?;
                let is_range = at == cuts[0] + 2 && bare_text(&atoms[at - 1]).and_then(Range::parse).is_some();
                cuts.push(at);
                if (cuts.len() > 2 || is_range) && first.as_ref().is_none_or(|first| cuts[0] < first[0]) {
                    first = Some(cuts);
                }
                if open.is_empty() && first.is_some() {
                    break;
                }
            }
            _ => {}
        }
    }
    first
}

struct Range {
    from: i64,
    to: i64,
    step: u64,
    letters: bool,
    width: usize,
}

impl Range {
    fn parse(text: &str) -> Option<Self> {
        let mut ends = text.splitn(3, "..");
        let (from, to) = (ends.next()?, ends.next()?);
        let step = ends.next().map_or(Ok(1), str::parse::<i64>).ok()?.unsigned_abs().max(1);
        if let ([from], [to]) = (from.as_bytes(), to.as_bytes())
            && from.is_ascii_alphabetic()
            && to.is_ascii_alphabetic()
        {
            return Some(Self { from: i64::from(*from), to: i64::from(*to), step, letters: true, width: 0 });
        }
        let padded = |end: &str| matches!(end.trim_start_matches('-').as_bytes(), [b'0', _, ..]);
        let width = if padded(from) || padded(to) { from.len().max(to.len()).min(64) } else { 0 };
        Some(Self { from: from.parse().ok()?, to: to.parse().ok()?, step, letters: false, width })
    }
}

fn range<'a>(arena: &'a Bump, text: &str) -> Option<Vec<Part<'a>>> {
    let Range { from, to, step, letters, width } = Range::parse(text)?;
    let last = from.abs_diff(to) / step;
    let member = |at: u64| {
        let value =
            if from <= to { from.wrapping_add_unsigned(at * step) } else { from.wrapping_sub_unsigned(at * step) };
        bare(arena.alloc_str(&if letters { char::from(value as u8).to_string() } else { format!("{value:0width$}") }))
    };
    Some(if last < MAX_RANGE {
        (0..=last).map(member).collect()
    } else {
        vec![member(0), bare(ANYTHING), member(last)]
    })
}
