//! The interval of each value at the current point, and how to go back to an earlier point.

use rustc_hash::FxHashMap;

use super::interval::Interval;
use super::operations;
use super::slice::Slice;
use crate::ir::{Def, Id, IndexVec};

/// How many definitions deep a value is worked out again once more is known.
pub const REFRESH_DEPTH: u32 = 6;
/// After this many steps, each value is worked out only once, so the time is in proportion to the code.
const MAX_STEPS: usize = 200_000;

/// The assumptions made contradict each other, so no invocation gets here.
pub struct Unreachable;

pub type Reached<T = ()> = Result<T, Unreachable>;

#[derive(Clone, Copy)]
struct Entry {
    interval: Interval,
    /// When it was last worked out.
    time: usize,
}

/// `low + gap <= high`
#[derive(Clone, Copy)]
pub struct Order {
    pub low: Id,
    pub high: Id,
    pub gap: i128,
    pub is_signed: bool,
}

/// A point to go back to, which forgets all that was learnt after it.
#[derive(Clone, Copy)]
pub struct Mark {
    replaced: usize,
    orders: usize,
    assumed_at: usize,
}

/// What was learnt after a mark.
pub struct Learnt {
    intervals: Vec<(Id, Interval)>,
    orders: Vec<Order>,
}

/// The result of an `if`, which is one of two intervals.
#[derive(Clone, Copy)]
pub struct Choice {
    pub condition: Id,
    pub arms: [Interval; 2],
}

pub struct Ranges<'a> {
    pub slice: &'a Slice,
    entries: IndexVec<Id, Entry>,
    /// The entries that narrower ones have replaced.
    replaced: Vec<(Id, Entry)>,
    /// The comparisons that are known to hold.
    pub orders: Vec<Order>,
    /// When the latest assumption that still holds was made.
    assumed_at: usize,
    /// Counts the work done, which also makes it a clock.
    pub steps: usize,
    pub choices: FxHashMap<Id, Choice>,
}

impl<'a> Ranges<'a> {
    pub fn new(slice: &'a Slice) -> Self {
        Self {
            slice,
            entries: slice.initial.iter().map(|&interval| Entry { interval, time: 0 }).collect(),
            replaced: Vec::new(),
            orders: Vec::new(),
            assumed_at: 0,
            steps: 0,
            choices: FxHashMap::default(),
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub fn mark(&self) -> Mark {
        Mark { replaced: self.replaced.len(), orders: self.orders.len(), assumed_at: self.assumed_at }
    }

    pub fn undo(&mut self, mark: Mark) {
        for (id, entry) in self.replaced.drain(mark.replaced..).rev() {
            self.entries[id] = entry;
        }
        self.orders.truncate(mark.orders);
        self.assumed_at = mark.assumed_at;
    }

    pub fn learnt_since(&mut self, mark: Mark) -> Learnt {
        let replaced = &self.replaced[mark.replaced..];
        self.steps += replaced.len();
        let intervals = replaced.iter().map(|&(id, _)| (id, self.entries[id].interval)).collect();
        Learnt { intervals, orders: self.orders[mark.orders..].to_vec() }
    }

    pub fn learn(&mut self, learnt: Learnt) {
        self.steps += 1;
        self.assumed_at = self.steps;
        learnt.intervals.into_iter().for_each(|(id, interval)| self.replace(id, interval, 0));
        self.orders.extend(learnt.orders);
    }

    /// Takes a value to be in a narrower interval, which outdates those of the values that come from it.
    pub fn restrict(&mut self, id: Id, interval: Interval) {
        self.steps += 1;
        self.assumed_at = self.steps;
        self.replace(id, interval, self.steps);
    }

    fn replace(&mut self, id: Id, interval: Interval, time: usize) {
        let old = std::mem::replace(&mut self.entries[id], Entry { interval, time });
        self.replaced.push((id, old));
    }

    /// Gives a value its interval where it is defined.
    pub fn define(&mut self, id: Id, interval: Interval) {
        self.entries[id] = Entry { interval, time: self.steps };
    }

    /// Runs a `Let`.
    pub fn evaluate(&mut self, id: Id) {
        let interval = self.compute(id, REFRESH_DEPTH);
        self.define(id, interval);
    }

    /// The interval of a value as it was last worked out. The value need not be visible here.
    pub fn latest(&self, id: Id) -> Interval {
        self.entries[id].interval
    }

    /// The interval of a visible value.
    pub fn of(&mut self, id: Id) -> Interval {
        self.refresh(id, REFRESH_DEPTH)
    }

    /// A value may have been computed before the branch that says most about its operands.
    pub fn refresh(&mut self, id: Id, depth: u32) -> Interval {
        let Entry { interval, time } = self.entries[id];
        let is_current = time >= self.assumed_at || interval.known().is_some() || !self.slice.is_tracked[id];
        if is_current || depth == 0 || self.is_exhausted() || self.slice.module.def(id).is_global() {
            return interval;
        }
        let narrowed = interval.intersection(self.compute(id, depth - 1)).unwrap_or(interval);
        self.replace(id, narrowed, self.steps);
        narrowed
    }

    fn compute(&mut self, id: Id, depth: u32) -> Interval {
        self.steps += 1;
        let module = &self.slice.module;
        match module.def(id) {
            Def::Unary { op, operand } => operations::unary(op, self.refresh(operand, depth), module.ty(id)),
            Def::Binary { op, left, right } => {
                let [a, b] = [left, right].map(|operand| self.refresh(operand, depth));
                let plain = operations::binary(op, module.ty(left), a, b);
                let related = plain.known().is_none().then(|| self.relate(op, left, right, depth)).flatten();
                related.and_then(|related| plain.intersection(related)).unwrap_or(plain)
            }
            Def::Select { condition, then, otherwise } => {
                let arms =
                    [(then, true), (otherwise, false)].map(|(arm, holds)| self.given(condition, holds, arm, depth));
                arms.into_iter().flatten().reduce(Interval::union).unwrap_or(Interval::all(module.ty(id)))
            }
            _ => match self.choices.get(&id).copied() {
                Some(Choice { condition, arms }) if let Some(holds) = self.refresh(condition, depth).known() => {
                    arms[usize::from(holds == 0)]
                }
                _ => self.latest(id),
            },
        }
    }
}
