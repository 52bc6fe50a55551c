//! Lists and branches, which only route the success and failure states of their members.

pub(crate) mod conditions;
pub(crate) mod functions;
pub(crate) mod loops;
pub(crate) mod subshells;
pub(crate) mod traps;

use crate::syntax::{Case, CaseEnd, Connector, Node};
use crate::walk::state::{Flow, FlowPool, Options, Pool, State};
use crate::walk::{Place, Walker};

/// After `$?` is read, this many commands are walked once for success and once for failure.
const SPLIT_LENGTH: usize = 8;
const MAX_SPLITS: u8 = 2;

impl<'a> Walker<'a, '_> {
    pub(crate) fn node(&mut self, node: &'a Node<'a>, state: State<'a>) -> Flow<'a> {
        if !self.budget.spend(1) {
            return Flow::default();
        }
        let flow = match *node {
            Node::Simple(simple) => self.simple(simple, state),
            Node::Pipeline(members) => self.pipeline(members, state),
            Node::Subshell(body) => self.subshell(state, |walker, state| {
                walker.jumps.parenthesised = true;
                let place = Place { subshells: walker.place.subshells.saturating_add(1), ..walker.place };
                walker.at(place, |walker| walker.node(body, state))
            }),
            Node::Test(words) => self.double_brackets(words, state),
            Node::Arithmetic(expression) => self.arithmetic_command(expression, state),
            _ => return self.structure(node, state),
        };
        self.checked(flow)
    }

    /// The nodes whose own failure does not trip `set -e`.
    fn structure(&mut self, node: &'a Node<'a>, state: State<'a>) -> Flow<'a> {
        match *node {
            Node::Sequence(items) => self.deeper(|walker| walker.sequence(items, state)),
            Node::ReadsStatus(item) => self.node(item, state),
            Node::AndOr(members) => self.and_or(members, state),
            Node::Not(inner) => {
                let flow = self.tested(inner, state);
                Flow::new(self.failure(flow), flow.ok)
            }
            Node::Timed(inner) => self.at(self.through("time", self.source), |walker| walker.node(inner, state)),
            Node::Background(job) => self.detach(state, |walker, state| walker.node(job, state)),
            Node::If(arms) => self.deeper(|walker| walker.conditional(arms, state)),
            Node::While(looped) => self.deeper(|walker| walker.while_loop(looped, state)),
            Node::For(looped) => self.deeper(|walker| walker.for_loop(looped, state)),
            Node::Case(case) => self.deeper(|walker| walker.case(case, state)),
            Node::Function(function) => self.define(function, state),
            Node::Redirected(redirected) => self.redirected(redirected, state),
            Node::Simple(_) | Node::Pipeline(_) | Node::Subshell(_) | Node::Test(_) | Node::Arithmetic(_) => {
                self.node(node, state)
            }
        }
    }

    pub(crate) fn tested(&mut self, node: &'a Node<'a>, state: State<'a>) -> Flow<'a> {
        self.at(Place { tested: true, ..self.place }, |walker| walker.node(node, state))
    }

    /// Applies the `ERR` trap and `set -e`.
    fn checked(&mut self, mut flow: Flow<'a>) -> Flow<'a> {
        if self.place.tested {
            return flow;
        }
        if self.jumps.trapped.is_some() {
            [flow.failed, flow.unlikely] = [flow.failed, flow.unlikely].map(|state| self.error_trap(state?));
        }
        for failure in [&mut flow.failed, &mut flow.unlikely] {
            self.jumps.exits.failed.push(failure.take_if(|state| state.options.has(Options::ERREXIT)));
        }
        flow
    }

    fn sequence(&mut self, items: &'a [Node<'a>], state: State<'a>) -> Flow<'a> {
        let Some((first, mut rest)) = items.split_first() else { return Flow::ok(state) };
        let mut flow = self.node(first, state);
        while let Some(item) = rest.first() {
            let splits =
                matches!(item, Node::ReadsStatus(_)) && self.place.splits < MAX_SPLITS && self.budget.can_unroll();
            if splits && flow.ok.is_some() && flow.failed.or(flow.unlikely).is_some() {
                let window;
                (window, rest) = rest.split_at(rest.len().min(SPLIT_LENGTH));
                let mut ends = FlowPool::default();
                for state in [flow.ok, self.failure(flow)].into_iter().flatten() {
                    let place = Place { splits: self.place.splits + 1, ..self.place };
                    let end = self.at(place, |walker| walker.sequence(window, state));
                    ends.add(self, end);
                }
                flow = ends.take(self);
            } else {
                let Some(state) = self.regardless(flow) else { break };
                (flow, rest) = (self.node(item, state), &rest[1..]);
            }
        }
        flow
    }

    fn and_or(&mut self, members: &'a [(Connector, Node<'a>)], state: State<'a>) -> Flow<'a> {
        let mut ends = FlowPool::default();
        ends.ok.push(Some(state));
        for (at, (connector, member)) in members.iter().enumerate() {
            let start = match connector {
                Connector::And => ends.ok.take(self),
                Connector::Or => {
                    let (failed, unlikely) = (ends.failed.take(self), ends.unlikely.take(self));
                    self.join(failed, unlikely)
                }
            };
            let Some(start) = start else { continue };
            let flow = if at + 1 < members.len() { self.tested(member, start) } else { self.node(member, start) };
            ends.add(self, flow);
        }
        ends.take(self)
    }

    fn conditional(&mut self, arms: &'a [(Node<'a>, Node<'a>)], state: State<'a>) -> Flow<'a> {
        let (mut ends, mut untaken) = (FlowPool::default(), Some(state));
        for (condition, body) in arms {
            let Some(state) = untaken else { break };
            let is_else = matches!(condition, Node::Sequence([]));
            let outcome =
                if is_else { Flow { ok: Some(state), ..Flow::default() } } else { self.tested(condition, state) };
            untaken = self.failure(outcome);
            if let Some(taken) = outcome.ok {
                let flow = self.node(body, taken);
                ends.add(self, flow);
            }
        }
        ends.add(self, Flow::new(untaken, None));
        ends.take(self)
    }

    fn case(&mut self, case: &'a Case<'a>, state: State<'a>) -> Flow<'a> {
        // First find the states that enter each arm, so that a body is walked once however many readings there are.
        let mut entries: Vec<Pool> = case.arms.iter().map(|_| Pool::default()).collect();
        let unmatched = self.each_reading(state, |walker, reading| {
            reading.narrows = true;
            let subject = walker.expand_text(reading, &case.subject);
            for (arm, entry) in case.arms.iter().zip(&mut entries) {
                let matches = walker.matches_any(reading, subject, arm.patterns);
                if matches != Some(false) {
                    entry.add(walker, Some(reading.state));
                }
                if matches == Some(true) && arm.end != CaseEnd::TestNext {
                    return Flow::default();
                }
            }
            Flow::ok(reading.state)
        });
        let (mut ends, mut falling, mut retesting) = (FlowPool::default(), None, None);
        ends.push(unmatched);
        for (at, (arm, mut entry)) in case.arms.iter().zip(entries).enumerate() {
            entry.add(self, falling.take());
            entry.add(self, retesting);
            let Some(state) = entry.take(self) else { continue };
            let flow = self.node(&arm.body, state);
            match arm.end {
                CaseEnd::FallThrough if at + 1 < case.arms.len() => falling = self.regardless(flow),
                CaseEnd::TestNext => {
                    let after = self.regardless(flow);
                    retesting = self.join(retesting, after);
                    ends.add(self, flow);
                }
                _ => ends.add(self, flow),
            }
        }
        ends.take(self)
    }
}
