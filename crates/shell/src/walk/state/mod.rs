//! The shell's state at one point of the script, and the joining of states where paths meet.

mod flow;
pub(crate) mod map;
pub(crate) mod trackers;
pub(crate) mod value;
pub(crate) mod variables;

pub(crate) use flow::{Flow, FlowPool, Pool};

use crate::walk::Walker;
use crate::walk::trace::{Step, StepId};
use map::Map;
use rustc_hash::FxHashMap;
use value::{Value, Values, union};

#[derive(Clone, Copy)]
pub(crate) struct State<'a> {
    pub slots: Map<'a, Binding<'a>>,
    pub step: StepId,
    pub options: Options,
    /// Whether the last command succeeded, if that is known.
    pub succeeded: Option<bool>,
    /// How many `sh -c` deep this shell is.
    pub level: u8,
    /// When unread code last had the chance to change variables, on the clock of [`Walker::now`].
    pub doubted_at: u32,
    /// The current command has read a variable from before then, so nothing is decided by its words.
    pub stale: bool,
}

/// Each bit holds only if it holds on every path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Options(pub u8);

impl Options {
    pub const ERREXIT: u8 = 1;
    pub const PIPEFAIL: u8 = 2;
    /// Nothing is in force that changes variables or tests in ways that are not followed.
    pub const CERTAIN: u8 = 4;
    pub const NO_ALLEXPORT: u8 = 8;
    pub const NO_ALIASES: u8 = 16;
    pub const INITIAL: Self = Self(Self::CERTAIN | Self::NO_ALLEXPORT | Self::NO_ALIASES);

    pub fn has(self, option: u8) -> bool {
        self.0 & option != 0
    }

    pub fn set(&mut self, option: u8, on: bool) {
        self.0 = if on { self.0 | option } else { self.0 & !option };
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Binding<'a> {
    pub values: Values<'a>,
    pub exported: bool,
    pub readonly: bool,
    pub conversion: Option<Conversion>,
    /// The shell that set it. A deeper one sees it only if it is exported.
    pub level: u8,
    pub set_at: u32,
}

/// What `declare -l`, `-u` and `-i` make of the text that is assigned.
#[derive(Clone, Copy)]
pub(crate) enum Conversion {
    Lower,
    Upper,
    Integer,
}

impl Binding<'_> {
    pub fn unknown(level: u8) -> Self {
        Self { values: unknown(), exported: false, readonly: false, conversion: None, level, set_at: u32::MAX }
    }
}

pub(crate) fn unknown<'a>() -> Values<'a> {
    &[Value::Unknown]
}

/// Variables, functions and the shell's own state share one map, so that one join serves them all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot(u32);

impl Slot {
    pub const CWD: Self = Self(0);
    /// What has been written to a pipe or a substitution so far.
    pub const PRINTED: Self = Self(1);
    pub const TRACKERS: Self = Self(2);
    pub const PARAMETERS: Self = Self(3);
    pub const OLD_CWD: Self = Self(4);
    pub const DIRECTORY_STACK: Self = Self(5);
    pub const EXIT_TRAP: Self = Self(6);
    pub const ERROR_TRAP: Self = Self(7);
    pub const SIGNAL_TRAP: Self = Self(8);
    pub const SCRIPT_NAME: Self = Self(9);
    const FIRST_NAMED: u32 = 10;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Namespace {
    Variable,
    Function,
    Alias,
    /// Bound for each variable that was declared with `-A`.
    Associative,
    /// The variable that each `declare -n` name stands for.
    Reference,
    /// Bound for each name that is local to the function this many calls deep.
    Local(usize),
}

/// The slot of each name that the script has bound.
#[derive(Default)]
pub struct Names<'a>(FxHashMap<(Namespace, &'a str), Slot>);

impl<'a> Names<'a> {
    pub(crate) fn find(&self, namespace: Namespace, name: &'a str) -> Option<Slot> {
        self.0.get(&(namespace, name)).copied()
    }

    pub(crate) fn intern(&mut self, namespace: Namespace, name: &'a str) -> Slot {
        let next = Slot(self.0.len() as u32 + Slot::FIRST_NAMED);
        *self.0.entry((namespace, name)).or_insert(next)
    }

    pub(crate) fn all(&self, wanted: Namespace) -> impl Iterator<Item = (&'a str, Slot)> {
        self.0.iter().filter(move |((namespace, _), _)| *namespace == wanted).map(|((_, name), slot)| (*name, *slot))
    }
}

impl<'a> State<'a> {
    pub fn binding(&self, slot: Slot) -> Option<&'a Binding<'a>> {
        self.slots.get(slot.0).filter(|binding| binding.exported || binding.level == self.level)
    }

    /// Whether a test on the current command's words can be decided.
    pub fn is_certain(&self) -> bool {
        self.options.has(Options::CERTAIN) && !self.stale
    }

    pub fn values(&self, slot: Slot) -> Values<'a> {
        self.binding(slot).map_or(unknown(), |binding| binding.values)
    }
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn step(&mut self, step: Step) -> StepId {
        self.steps.push(step);
        self.steps.len() as StepId - 1
    }

    /// A time that grows along every path. What derives from a stale variable is as old as can be.
    pub(crate) fn now(&self, state: State<'a>) -> u32 {
        if state.stale { 0 } else { self.steps.len() as u32 }
    }

    /// Notes that any variable set so far may have been changed. Its value is kept, but decides no test.
    pub(crate) fn doubt(&self, state: &mut State<'a>) {
        state.doubted_at = self.steps.len() as u32;
    }

    pub(crate) fn join_steps(&mut self, a: StepId, b: StepId) -> StepId {
        if a == b { a } else { self.step(Step::Join(a, b)) }
    }

    pub(crate) fn join(&mut self, a: Option<State<'a>>, b: Option<State<'a>>) -> Option<State<'a>> {
        match (a, b) {
            (Some(a), Some(b)) => Some(self.merge(a, b, false)),
            _ => a.or(b),
        }
    }

    /// With `widen`, a set of values grows at most once more, so that a loop comes to rest.
    pub(crate) fn merge(&mut self, a: State<'a>, b: State<'a>, widen: bool) -> State<'a> {
        State {
            slots: if a.slots.is(b.slots) { a.slots } else { self.merge_slots(a, b, widen) },
            step: self.join_steps(a.step, b.step),
            options: Options(a.options.0 & b.options.0),
            succeeded: a.succeeded.filter(|_| a.succeeded == b.succeeded),
            level: a.level,
            doubted_at: a.doubted_at.max(b.doubted_at),
            stale: a.stale || b.stale,
        }
    }

    pub(crate) fn merge_slots(&self, a: State<'a>, b: State<'a>, widen: bool) -> Map<'a, Binding<'a>> {
        let inherited = Binding::unknown(0);
        a.slots.join(self.arena, b.slots, &mut |old, new| {
            if !self.budget.spend(1) {
                return None;
            }
            let (old, new) = (old.unwrap_or(inherited), new.unwrap_or(inherited));
            let values = union(self.arena, self.budget, old.values, new.values, widen);
            let merged = Binding {
                values: values.unwrap_or(old.values),
                exported: old.exported || new.exported,
                readonly: old.readonly || new.readonly,
                conversion: old.conversion,
                level: old.level.max(new.level),
                set_at: old.set_at.min(new.set_at),
            };
            let attributes = |binding: Binding| (binding.exported, binding.readonly, binding.level, binding.set_at);
            (values.is_some() || attributes(merged) != attributes(old)).then_some(merged)
        })
    }

    /// The state after a node whose status nobody looks at.
    pub(crate) fn regardless(&mut self, flow: Flow<'a>) -> Option<State<'a>> {
        match (self.join(flow.ok, flow.failed), flow.unlikely) {
            // What came before an unlikely failure proves nothing, though its directory is assumed away.
            (Some(state), Some(unlikely)) => {
                Some(State { step: self.join_steps(state.step, unlikely.step), succeeded: None, ..state })
            }
            (state, unlikely) => state.or(unlikely),
        }
    }

    /// Every way to fail, for a script that handles failure.
    pub(crate) fn failure(&mut self, flow: Flow<'a>) -> Option<State<'a>> {
        self.join(flow.failed, flow.unlikely)
    }

    /// Sets or removes a binding as it is, with none of an assignment's rules.
    pub(crate) fn rebind(&self, state: &mut State<'a>, slot: Slot, binding: Option<Binding<'a>>) {
        self.budget.spend((slot.0 + 1).ilog2() as usize);
        state.slots = state.slots.with(self.arena, slot.0, binding);
    }

    /// Puts `slot` back as it is in `from`.
    pub(crate) fn restore(&self, state: &mut State<'a>, slot: Slot, from: State<'a>) {
        let earlier = from.slots.get(slot.0);
        let address = |binding: &Binding<'a>| std::ptr::from_ref(binding.values);
        if state.slots.get(slot.0).map(address) != earlier.map(address) {
            self.rebind(state, slot, earlier.copied());
        }
    }

    /// Gives a slot new values, and keeps its attributes.
    pub(crate) fn store(&self, state: &mut State<'a>, slot: Slot, mut values: Values<'a>) {
        let old = state.binding(slot);
        let passes_on = matches!(slot, Slot::CWD | Slot::PRINTED | Slot::TRACKERS | Slot::OLD_CWD);
        let all_export = slot.0 >= Slot::FIRST_NAMED && !state.options.has(Options::NO_ALLEXPORT);
        let readonly = old.filter(|old| old.readonly);
        // It may be read-only on some paths alone, so both values are kept.
        if let Some(old) = readonly {
            values = union(self.arena, self.budget, old.values, values, false).unwrap_or(old.values);
        }
        let is_unset = matches!(values, [Value::Unset]);
        let binding = Binding {
            values,
            exported: passes_on || all_export || old.is_some_and(|old| old.exported),
            readonly: readonly.is_some(),
            conversion: if is_unset { None } else { old.and_then(|old| old.conversion) },
            level: state.level,
            set_at: self.now(*state),
        };
        self.rebind(state, slot, Some(binding));
    }

    pub(crate) fn store_one(&self, state: &mut State<'a>, slot: Slot, value: Value<'a>) {
        self.store(state, slot, self.arena.alloc([value]));
    }
}
