//! What a variable may hold, and how two sets of such values join.

use crate::limits::Budget;
use crate::syntax::Function;
use bumpalo::Bump;
use bumpalo::collections::String as ArenaString;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;

/// A larger set is thinned, unless its values are short and each adds a word of its own.
const SMALL_SET: usize = 16;
const MAX_SET_BYTES: usize = 32 << 10;
/// Shorter text is copied rather than shared.
pub(crate) const ROPE_LENGTH: usize = 256;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    /// Anything, or unset: what the script inherits.
    Unknown,
    /// Unknown, in a set that a loop has stopped adding to.
    Widened,
    Unset,
    Text(&'a str),
    Rope(&'a Rope<'a>),
    Array(&'a Array<'a>),
    Function(&'a Function<'a>),
    Tracked(u32),
}

pub(crate) type Values<'a> = &'a [Value<'a>];

/// Long text that is joined only when read, so that a run of appends takes linear time.
#[derive(Debug)]
pub(crate) struct Rope<'a> {
    length: usize,
    halves: [Value<'a>; 2],
    joined: Cell<Option<&'a str>>,
}

/// The writes to an array since `base`, for the same reason.
#[derive(Debug)]
pub(crate) struct Array<'a> {
    pub base: Option<&'a Array<'a>>,
    pub entries: &'a [Entry<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry<'a> {
    pub key: Key<'a>,
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    /// After the highest index so far.
    Next,
    Index(i64),
    Name(&'a str),
    Unknown,
}

impl Key<'_> {
    /// A negative index counts back from the end of `elements`.
    pub fn counted_from_start(self, elements: &[Entry]) -> Self {
        match (self, elements.last()) {
            (Self::Index(back @ ..0), Some(Entry { key: Key::Index(last), .. })) => {
                Self::Index(last.saturating_add(back + 1))
            }
            _ => self,
        }
    }
}

impl<'a> Array<'a> {
    pub fn list(arena: &'a Bump, texts: impl ExactSizeIterator<Item = &'a str>) -> Value<'a> {
        let entries = arena.alloc_slice_fill_iter(texts.map(|text| Entry { key: Key::Next, text }));
        Value::Array(arena.alloc(Array { base: None, entries }))
    }

    /// The elements in order, each `Next` replaced by its index.
    pub fn elements(&self, budget: &Budget) -> Vec<Entry<'a>> {
        let writes: Vec<_> = std::iter::successors(Some(self), |array| array.base).collect();
        let (mut elements, mut next) = (Vec::<Entry>::new(), 0);
        let mut keyed = false;
        for entry in writes.iter().rev().flat_map(|array| array.entries) {
            keyed |= entry.key != Key::Next;
            let key = if entry.key == Key::Next { Key::Index(next) } else { entry.key };
            if let Key::Index(index) = key {
                next = next.max(index.saturating_add(1));
            }
            elements.push(Entry { key, text: entry.text });
        }
        budget.spend((writes.len() + elements.len()) / 4);
        if keyed {
            let last: FxHashMap<_, _> = elements.iter().enumerate().map(|(at, entry)| (entry.key, at)).collect();
            let mut at = 0..;
            elements.retain(|entry| at.next() == Some(last[&entry.key]) || entry.key == Key::Unknown);
            elements.sort_by_key(|entry| if let Key::Index(index) = entry.key { index } else { i64::MAX });
        }
        elements
    }
}

impl<'a> Value<'a> {
    pub fn length(self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Rope(rope) => rope.length,
            _ => 0,
        }
    }

    /// Both must be text or ropes.
    pub fn concat(self, arena: &'a Bump, other: Self) -> Self {
        match (self, other) {
            (Self::Text(""), _) => other,
            (_, Self::Text("")) => self,
            (Self::Text(a), Self::Text(b)) if a.len() + b.len() < ROPE_LENGTH => Self::Text(concat(arena, &[a, b])),
            _ => Self::Rope(arena.alloc(Rope {
                length: self.length().saturating_add(other.length()),
                halves: [self, other],
                joined: Cell::new(None),
            })),
        }
    }

    pub fn text(self, arena: &'a Bump, budget: &Budget) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Rope(rope) => Some(rope.joined.get().unwrap_or_else(|| rope.join(arena, budget))),
            _ => None,
        }
    }

    fn same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::Rope(a), Self::Rope(b)) => std::ptr::eq(a, b),
            (Self::Array(a), Self::Array(b)) => {
                std::ptr::eq(a, b)
                    || (a.base.map(std::ptr::from_ref) == b.base.map(std::ptr::from_ref) && a.entries == b.entries)
            }
            (Self::Function(a), Self::Function(b)) => std::ptr::eq(a, b),
            (Self::Tracked(a), Self::Tracked(b)) => a == b,
            _ => std::mem::discriminant(&self) == std::mem::discriminant(&other),
        }
    }

    fn words(self, arena: &'a Bump, budget: &Budget) -> Vec<&'a str> {
        match self {
            Self::Array(array) => array.elements(budget).iter().map(|entry| entry.text).collect(),
            _ => self.text(arena, budget).unwrap_or_default().split_ascii_whitespace().collect(),
        }
    }
}

impl<'a> Rope<'a> {
    fn join(&self, arena: &'a Bump, budget: &Budget) -> &'a str {
        if !budget.spend_bytes(self.length) {
            return "";
        }
        let mut out = ArenaString::with_capacity_in(self.length, arena);
        let mut pending = vec![self.halves[1], self.halves[0]];
        while let Some(piece) = pending.pop() {
            match piece {
                Value::Rope(rope) => match rope.joined.get() {
                    Some(text) => out.push_str(text),
                    None => pending.extend([rope.halves[1], rope.halves[0]]),
                },
                _ => out.push_str(piece.text(arena, budget).unwrap_or_default()),
            }
        }
        let joined = out.into_bump_str();
        self.joined.set(Some(joined));
        joined
    }
}

pub(crate) fn concat<'a>(arena: &'a Bump, pieces: &[&str]) -> &'a str {
    let mut out = ArenaString::with_capacity_in(pieces.iter().map(|piece| piece.len()).sum(), arena);
    pieces.iter().for_each(|piece| out.push_str(piece));
    out.into_bump_str()
}

/// The values of both sets, or `None` if `a` has them all. With `widen`, a set grows at most once more.
pub(crate) fn union<'a>(
    arena: &'a Bump,
    budget: &Budget,
    a: Values<'a>,
    b: &[Value<'a>],
    widen: bool,
) -> Option<Values<'a>> {
    if std::ptr::eq(a, b) || (widen && a.iter().any(|value| matches!(value, Value::Widened))) {
        return None;
    }
    // Sets that grew from one another start alike.
    let shared = a.iter().zip(b).take_while(|(a, b)| a.same(**b)).count();
    budget.spend((a.len() - shared) * (b.len() - shared) / 64 + shared / 16);
    let mut added = b[shared..].iter().filter(|new| !a[shared..].iter().any(|old| old.same(**new))).peekable();
    added.peek()?;
    let mut all: Vec<_> = a.iter().chain(added).copied().collect();
    if widen && !all.iter().any(|value| matches!(value, Value::Widened)) {
        all.push(Value::Widened);
    }
    Some(settle(arena, budget, all))
}

pub(crate) fn set_of<'a>(arena: &'a Bump, budget: &Budget, texts: impl Iterator<Item = &'a str>) -> Values<'a> {
    let mut seen = FxHashSet::default();
    settle(arena, budget, texts.filter(|text| seen.insert(*text)).map(Value::Text).collect())
}

/// Stores a set. One that has grown too large keeps the values that show the most distinct words, since a rule looks
/// for a word such as `--force`, and the rest become unknown.
fn settle<'a>(arena: &'a Bump, budget: &Budget, values: Vec<Value<'a>>) -> Values<'a> {
    budget.spend(values.len() / 2);
    let single_words = || values.iter().all(|value| !matches!(value, Value::Array(_) | Value::Rope(_)));
    let small = if budget.can_unroll() { SMALL_SET } else { SMALL_SET / 4 };
    if values.len() <= small
        || (single_words() && values.iter().all(|value| is_option_sized(*value)) && values.len() <= small * small * 2)
    {
        return arena.alloc_slice_copy(&values);
    }
    let mut by_words: Vec<_> = values.into_iter().map(|value| (value, value.words(arena, budget))).collect();
    budget.spend(by_words.iter().map(|(_, words)| words.len()).sum::<usize>() / 16);
    by_words.sort_by_key(|(_, words)| std::cmp::Reverse(words.len()));
    let (mut kept, mut seen, mut bytes) = (vec![Value::Unknown], FxHashSet::default(), 0);
    for (value, words) in by_words {
        let new_words: Vec<_> = words.iter().filter(|word| seen.insert(**word)).collect();
        let adds_option = new_words.iter().any(|word| word.starts_with(['-', '+']));
        let has_room = kept.len() <= small / 2 || (adds_option && bytes < MAX_SET_BYTES);
        if (!new_words.is_empty() && has_room) || matches!(value, Value::Widened | Value::Function(_)) {
            bytes += words.iter().map(|word| word.len() + 16).sum::<usize>();
            kept.push(value);
        }
    }
    arena.alloc_slice_copy(&kept)
}

/// One short word that is not an absolute path: hundreds of these are cheap to keep, as the branches of a `case` make.
fn is_option_sized(value: Value) -> bool {
    match value {
        Value::Text(text) => text.len() <= 24 && !text.contains(' ') && !text.starts_with('/'),
        Value::Tracked(_) => false,
        _ => true,
    }
}
