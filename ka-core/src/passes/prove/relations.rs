//! The idioms that intervals alone cannot follow: tests for overflow, ordered differences and midpoints.

use super::interval::Interval;
use super::operations::decide;
use super::ranges::{Order, Ranges};
use crate::ir::{BinaryOp, Def, Id, Ty};

/// How many of the latest comparisons are searched.
const RECENT_ORDERS: usize = 32;

/// What is added to a value or subtracted from it.
struct Step {
    is_subtracted: bool,
    /// `None` where two constants have been folded into one.
    id: Option<Id>,
    interval: Interval,
}

impl Ranges<'_> {
    /// What follows from how two operands are related, which their intervals do not show.
    pub fn relate(&mut self, op: BinaryOp, left: Id, right: Id, depth: u32) -> Option<Interval> {
        use BinaryOp::*;
        let module = &self.slice.module;
        match op {
            Sub => {
                let Order { gap, is_signed, .. } = self.order(right, left)?;
                let most = self.latest(left).ends(is_signed).1 - self.latest(right).ends(is_signed).0;
                Some(self.latest(left).with((gap, most.max(gap))))
            }
            Add | Offset => self.midpoint(left, right).or_else(|| self.midpoint(right, left)),
            // An unsigned sum has overflowed if it is less than an operand.
            ULt => self.exact_step(left, right, false, depth).map(|_| decide(false, true)),
            // A signed one has not if it moved the way that its step says.
            Eq if module.ty(left) == Ty::Bool => {
                let is_exact = self.moves_as_told(left, right, depth) || self.moves_as_told(right, left, depth);
                is_exact.then(|| decide(true, false))
            }
            SLt => {
                let step = self.exact_step(left, right, true, depth)?;
                let (low, high) = step.interval.signed();
                Some(if step.is_subtracted { decide(low > 0, high <= 0) } else { decide(high < 0, low >= 0) })
            }
            // This is the form of a check in a branch that has been turned into a select.
            Or if module.ty(left) == Ty::Bool => {
                let holds = |rest: Option<Interval>| rest.is_none_or(|rest| rest.known() == Some(1));
                let is_true =
                    holds(self.given(left, false, right, depth)) || holds(self.given(right, false, left, depth));
                is_true.then(|| decide(true, false))
            }
            _ => None,
        }
    }

    fn order(&self, low: Id, high: Id) -> Option<Order> {
        self.orders.iter().rev().take(RECENT_ORDERS).find(|order| (order.low, order.high) == (low, high)).copied()
    }

    /// `low + (high - low) / 2` lies between the two.
    fn midpoint(&self, low: Id, half: Id) -> Option<Interval> {
        let module = &self.slice.module;
        let Def::Binary { op: BinaryOp::UShr, left: distance, right: amount } = module.def(half) else { return None };
        let Def::Binary { op: BinaryOp::Sub, left: high, right } = module.def(distance) else { return None };
        let order = self.order(low, high).filter(|_| right == low && self.latest(amount).known() == Some(1))?;
        let least = self.latest(low).ends(order.is_signed).0;
        let most = self.latest(high).ends(order.is_signed).1 - order.gap;
        Some(self.latest(low).with((least, most.max(least))))
    }

    /// The step from `start` to `result`, if it cannot overflow. Only a signed one can be subtracted.
    fn exact_step(&mut self, result: Id, start: Id, is_signed: bool, depth: u32) -> Option<Step> {
        use BinaryOp::{Add, Offset, Sub};
        let module = &self.slice.module;
        let Def::Binary { op, left, right } = module.def(result) else { return None };
        let mut step = |id| Step { is_subtracted: op == Sub, id: Some(id), interval: self.refresh(id, depth) };
        let step = match (op, module.def(start)) {
            (Add | Offset, _) if right == start => step(left),
            (Add | Offset, _) if left == start => step(right),
            (Sub, _) if left == start && is_signed => step(right),
            (Add, Def::Binary { op: Add, left: base, right: earlier }) if base == left => {
                Step { is_subtracted: false, id: None, interval: self.latest(right).sub(self.latest(earlier)) }
            }
            _ => return None,
        };
        let start = self.refresh(start, depth);
        let [(a0, a1), (b0, b1)] = [start, step.interval].map(|interval| interval.ends(is_signed));
        let ends = if step.is_subtracted { (a0 - b1, a1 - b0) } else { (a0 + b0, a1 + b1) };
        start.holds(ends, is_signed).then_some(step)
    }

    /// Whether `fell` is `result < start` for an exact step, and `falls` tests that step's sign.
    fn moves_as_told(&mut self, fell: Id, falls: Id, depth: u32) -> bool {
        use BinaryOp::{SLt, ULt};
        let module = &self.slice.module;
        let Def::Binary { op: SLt, left: result, right: start } = module.def(fell) else { return false };
        let Def::Binary { op: test @ (SLt | ULt), left, right } = module.def(falls) else { return false };
        self.exact_step(result, start, true, depth).is_some_and(|step| {
            let (tested, zero) = if step.is_subtracted { (right, left) } else { (left, right) };
            let is_signed_test = test == SLt || step.interval.signed().0 >= 0;
            is_signed_test && step.id == Some(tested) && module.def(zero) == Def::Const(0)
        })
    }
}
