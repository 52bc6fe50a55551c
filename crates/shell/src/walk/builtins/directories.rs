//! The working directory: `cd` and the directory stack.

use crate::paths::resolve_path;
use crate::walk::state::value::{Array, Value};
use crate::walk::state::{Flow, Namespace, Slot, State};
use crate::walk::words::holes::{ANYTHING, known};
use crate::walk::words::reading::Reading;
use crate::walk::{Arg, Walker};

/// The longest path that the kernel takes. No command runs in a longer one.
const MAX_PATH: usize = 4096;

impl<'a> State<'a> {
    /// Within a reading there is one directory, known or not.
    pub(crate) fn cwd(&self) -> Option<&'a str> {
        if let [Value::Text(cwd)] = self.values(Slot::CWD) { Some(cwd) } else { None }
    }
}

impl<'a> Walker<'a, '_> {
    pub(crate) fn resolve(&self, base: Option<&'a str>, target: &Arg) -> Option<&'a str> {
        let path = known(target.text).filter(|_| !target.glob)?;
        self.budget.spend_bytes(path.len() + base.map_or(0, str::len));
        Some(self.arena.alloc_str(&resolve_path(base, path).filter(|path| path.len() <= MAX_PATH)?))
    }

    pub(crate) fn move_to(&mut self, state: &mut State<'a>, directory: Option<&'a str>) {
        self.store_one(state, Slot::CWD, directory.map_or(Value::Unknown, Value::Text));
        for slot in ["PWD", "OLDPWD"].map(|name| self.names.find(Namespace::Variable, name)).into_iter().flatten() {
            self.rebind(state, slot, None);
        }
    }

    fn enter(&mut self, before: State<'a>, mut state: State<'a>, directory: Option<&'a str>) -> Flow<'a> {
        self.store(&mut state, Slot::OLD_CWD, before.values(Slot::CWD));
        self.move_to(&mut state, directory);
        Flow::assumed(before, state)
    }

    fn destination(&mut self, reading: &mut Reading<'a>, target: Option<&Arg<'a>>) -> Option<&'a str> {
        let target = match target {
            None => Arg::new(self.scalar(reading, "HOME")?),
            Some(Arg { text: "-", .. }) => Arg::new(self.scalar(reading, "OLDPWD")?),
            Some(target) => *target,
        };
        self.resolve(reading.state.cwd(), &target)
    }

    pub(crate) fn cd(&mut self, reading: &mut Reading<'a>, args: &[Arg<'a>]) -> Flow<'a> {
        let target = operands(args).first();
        let directory = self.destination(reading, target);
        let mut state = reading.state;
        if target.is_some_and(|target| target.text == "-") {
            self.print_unknown(&mut state);
        }
        self.enter(reading.state, state, directory)
    }

    /// `pushd`, and with `pops`, `popd`.
    pub(crate) fn shift_directories(&mut self, reading: &mut Reading<'a>, args: &[Arg<'a>], pops: bool) -> Flow<'a> {
        let mut stack = vec![reading.state.cwd().unwrap_or(ANYTHING)];
        let is_lost = reading
            .state
            .binding(Slot::DIRECTORY_STACK)
            .is_some_and(|binding| binding.values.iter().any(|value| matches!(value, Value::Widened)));
        match self.pick_value(reading, Slot::DIRECTORY_STACK) {
            Value::Array(array) => stack.extend(array.entries.iter().map(|entry| entry.text)),
            _ if is_lost => stack.push(ANYTHING),
            _ => {}
        }
        self.budget.spend(stack.len() / 2);
        let stays = args.iter().any(|arg| arg.text == "-n");
        let target = args.iter().find(|arg| !matches!(arg.text, "-n" | "--"));
        let place = target.and_then(|target| match target.text.split_at_checked(1)? {
            ("+", count) => count.parse().ok(),
            ("-", count) => Some((stack.len() - 1).wrapping_sub(count.parse().ok()?)),
            _ => None,
        });
        match (place, target) {
            (Some(place), _) if place >= stack.len() => return Flow::decided(reading.state, Some(false)),
            (_, None) if stack.len() < 2 => return Flow::decided(reading.state, Some(false)),
            _ if pops && stack.len() > 1 => drop(stack.remove(place.unwrap_or(usize::from(stays)))),
            _ if pops => return Flow::decided(reading.state, Some(false)),
            (Some(place), _) => stack.rotate_left(place),
            (None, None) => stack.swap(0, 1),
            (None, Some(_)) => stack.insert(usize::from(stays), self.destination(reading, target).unwrap_or(ANYTHING)),
        }
        let mut state = reading.state;
        self.store_one(&mut state, Slot::DIRECTORY_STACK, Array::list(self.arena, stack[1..].iter().copied()));
        self.print_unknown(&mut state);
        self.enter(reading.state, state, known(stack[0]))
    }
}

fn operands<'s, 'a>(args: &'s [Arg<'a>]) -> &'s [Arg<'a>] {
    let options = args.iter().take_while(|arg| arg.text.starts_with('-') && !matches!(arg.text, "-" | "--")).count();
    match &args[options..] {
        [Arg { text: "--", .. }, rest @ ..] | rest => rest,
    }
}
