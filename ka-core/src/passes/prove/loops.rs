//! What the steps of a loop's variables say of their intervals.

use super::interval::Interval;
use super::operations::product;
use super::ranges::Ranges;
use super::slice::Slice;
use crate::ir::{BinaryOp, Def, Id, Loop};

/// How many definitions may lie between a variable and its next value.
const STEP_DEPTH: u32 = 6;

/// Covers both intervals, and goes on to a limit in each direction in which `next` is further out.
pub fn widen(guess: Interval, next: Interval) -> Interval {
    if guess.contains(next) {
        return guess;
    }
    let (least, greatest) = guess.widest().signed();
    let (low, high) = guess.signed();
    let (next_low, next_high) = next.signed();
    let low = match next_low {
        _ if next_low >= low => low,
        0.. => 0,
        _ => least,
    };
    guess.with((low, if next_high > high { greatest } else { high }))
}

pub struct Induction<'a> {
    slice: &'a Slice,
    ranges: &'a Ranges<'a>,
    params: &'a [Id],
}

impl<'a> Induction<'a> {
    pub fn new(slice: &'a Slice, ranges: &'a Ranges<'a>, repeat: &'a Loop) -> Self {
        Self { slice, ranges, params: &repeat.head.params }
    }

    /// A guess is checked by a pass, so this only saves passes: a counter is widened at once.
    pub fn first_guess(&self, first: &[Interval]) -> Vec<Interval> {
        let guess = |(&param, &first): (&Id, &Interval)| match self.step(param).and_then(Interval::known) {
            Some(bits) => widen(first, first.add(first.with((bits.into(), bits.into())))),
            None => first,
        };
        self.params.iter().zip(first).map(guess).collect()
    }

    /// Tightens intervals that hold in every pass. One counter that is bounded bounds the passes, and so the others.
    /// The ranges must be those of a pass from intervals that cover these.
    pub fn limit_by_passes(&self, first: &[Interval], mut reached: Vec<Interval>) -> Vec<Interval> {
        let steps: Vec<Option<Interval>> = self.params.iter().map(|&param| self.step(param)).collect();
        let limits = steps.iter().zip(&reached).filter_map(|(step, &reached)| most_steps((*step)?, reached));
        let Some(most) = limits.min() else { return reached };
        for ((reached, first), step) in reached.iter_mut().zip(first).zip(steps) {
            let Some(step) = step.map(|step| step.union(step.with((0, 0)))) else { continue };
            let moved = first.add(product(step, step.with((0, most))));
            *reached = reached.intersection(moved).unwrap_or(*reached);
        }
        reached
    }

    /// What one pass adds to a variable, if it only adds.
    fn step(&self, param: Id) -> Option<Interval> {
        self.slice.is_tracked[param]
            .then(|| self.distance_of_any(self.slice.sources.get(&param)?, param, STEP_DEPTH))?
    }

    fn distance_of_any(&self, ids: &[Id], param: Id, depth: u32) -> Option<Interval> {
        // Each of a long `match`'s arms would be followed in turn.
        let depth = depth.checked_sub(ids.len().ilog2())?;
        let distances: Option<Vec<Interval>> = ids.iter().map(|&id| self.distance(id, param, depth)).collect();
        distances?.into_iter().reduce(Interval::union)
    }

    /// `id - param`, if `id` comes from that variable of the same pass by additions.
    fn distance(&self, id: Id, param: Id, depth: u32) -> Option<Interval> {
        if id == param {
            return Some(self.slice.initial[id].with((0, 0)));
        }
        let depth = depth.checked_sub(1).filter(|_| self.slice.is_tracked[id])?;
        let from = |start, step: Interval| self.distance(start, param, depth).map(|distance| distance.add(step));
        match self.slice.module.def(id) {
            Def::Binary { op: BinaryOp::Add | BinaryOp::Offset, left, right } => {
                from(left, self.ranges.latest(right)).or_else(|| from(right, self.ranges.latest(left)))
            }
            Def::Binary { op: BinaryOp::Sub, left, right } => from(left, self.ranges.latest(right).negate()),
            Def::Select { then, otherwise, .. } => self.distance_of_any(&[then, otherwise], param, depth + 1),
            Def::Result if !self.slice.is_carried[id] => {
                self.distance_of_any(self.slice.sources.get(&id)?, param, depth)
            }
            _ => None,
        }
    }
}

/// How often a variable can take such a step and stay inside an interval, if it cannot go round or stand still.
fn most_steps(step: Interval, within: Interval) -> Option<i128> {
    let (low, high) = step.signed();
    let [shortest, longest] = if low > 0 { [low, high] } else { [-high, -low] };
    let width = i128::from(within.width());
    (shortest > 0 && within.holds((0, width + longest), false)).then(|| width / shortest)
}
