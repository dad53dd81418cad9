//! Follows what is assumed of a value back to the values that it comes from.

use super::interval::Interval;
use super::operations;
use super::ranges::{Choice, Order, REFRESH_DEPTH, Ranges, Reached, Unreachable};
use crate::ir::{BinaryOp, Def, Id, Ty, UnaryOp};

/// How many definitions deep a condition is followed. A chain of `&&` takes one for each operand.
const ASSUME_DEPTH: u32 = 24;

impl Ranges<'_> {
    /// The interval of a value where a condition is as stated, unless it never is.
    pub fn given(&mut self, condition: Id, holds: bool, id: Id, depth: u32) -> Option<Interval> {
        let mark = self.mark();
        let is_reached =
            self.narrow(condition, Interval::single(Ty::Bool, holds.into()), depth / 2, ASSUME_DEPTH).is_ok();
        let interval = is_reached.then(|| self.refresh(id, depth.saturating_sub(1)));
        self.undo(mark);
        interval
    }

    /// Takes a boolean to have this value, until the current mark is undone.
    pub fn assume(&mut self, condition: Id, holds: bool) -> Reached {
        self.narrow(condition, Interval::single(Ty::Bool, holds.into()), REFRESH_DEPTH, ASSUME_DEPTH)
    }

    /// Takes a value to be in an interval, and follows that back to its operands for at most `reach` definitions.
    fn narrow(&mut self, id: Id, within: Interval, depth: u32, reach: u32) -> Reached {
        let old = self.refresh(id, depth);
        let new = old.intersection(within).ok_or(Unreachable)?;
        let new = self.slice.zeros.get(&id).map_or(Some(new), |&zeros| new.multiples(zeros)).ok_or(Unreachable)?;
        if new == old {
            return Ok(());
        }
        self.restrict(id, new);
        if reach == 0 || !self.slice.is_tracked[id] || self.is_exhausted() {
            return Ok(());
        }
        self.narrow_operands(id, new, depth, reach - 1)
    }

    fn narrow_operands(&mut self, id: Id, result: Interval, depth: u32, reach: u32) -> Reached {
        use BinaryOp::*;
        let module = &self.slice.module;
        let truth = |holds: bool| Interval::single(Ty::Bool, holds.into());
        match (module.def(id), result.known()) {
            (Def::Unary { op: UnaryOp::Not, operand }, _) => {
                self.narrow(operand, operations::unary(UnaryOp::Not, result, module.ty(id)), depth, reach)
            }
            (Def::Unary { op: op @ (UnaryOp::Resize | UnaryOp::SignExtend), operand }, _) => {
                let known = self.latest(operand);
                let within = match module.ty(id) {
                    Ty::I64 => Interval::new(Ty::I32, result.ends(op == UnaryOp::SignExtend)),
                    _ if known.unsigned().1 <= u32::MAX.into() => known.with(result.unsigned()),
                    _ => return Ok(()),
                };
                self.narrow(operand, within, depth, reach)
            }
            (Def::Binary { op: And, left, right }, Some(1)) | (Def::Binary { op: Or, left, right }, Some(0))
                if module.ty(id) == Ty::Bool =>
            {
                [left, right].into_iter().try_for_each(|operand| self.narrow(operand, result, depth, reach))
            }
            (Def::Binary { op: Eq, left, right }, Some(holds)) => {
                [(left, right), (right, left)].into_iter().try_for_each(|(one, other)| {
                    let [own, other] = [one, other].map(|id| self.refresh(id, depth));
                    let within = match other.known() {
                        _ if holds == 1 => other,
                        Some(bits) => own.without(bits).ok_or(Unreachable)?,
                        None => own,
                    };
                    self.narrow(one, within, depth, reach)
                })
            }
            (Def::Binary { op: op @ (ULt | SLt), left, right }, Some(holds)) => {
                let (low, high) = if holds == 1 { (left, right) } else { (right, left) };
                self.narrow_by_order(Order { low, high, gap: holds.into(), is_signed: op == SLt }, depth, reach)
            }
            (Def::Binary { op: op @ (Add | Offset | Sub), left, right }, _) => {
                let [a, b] = [left, right].map(|id| self.refresh(id, depth));
                let (a, b) = if op == Sub { (result.add(b), a.sub(result)) } else { (result.sub(b), result.sub(a)) };
                self.narrow(left, a, depth, reach)?;
                self.narrow(right, b, depth, reach)
            }
            (Def::Select { condition, then, otherwise }, _) => {
                let Some(holds) = only_arm([then, otherwise].map(|arm| self.latest(arm)), result) else {
                    return Ok(());
                };
                self.narrow(condition, truth(holds), depth, reach)?;
                self.narrow(if holds { then } else { otherwise }, result, depth, reach)
            }
            _ => match self.choices.get(&id) {
                Some(&Choice { condition, arms }) if let Some(holds) = only_arm(arms, result) => {
                    self.narrow(condition, truth(holds), depth, reach)
                }
                _ => Ok(()),
            },
        }
    }

    fn narrow_by_order(&mut self, order: Order, depth: u32, reach: u32) -> Reached {
        let Order { low, high, gap, is_signed } = order;
        let [below, above] = [low, high].map(|id| self.refresh(id, depth));
        let least = below.ends(is_signed).0;
        let most = above.ends(is_signed).1;
        if least + gap > most {
            return Err(Unreachable);
        }
        self.orders.push(order);
        self.narrow(low, below.with((least, most - gap)), depth, reach)?;
        self.narrow(high, above.with((least + gap, most)), depth, reach)
    }
}

/// The condition that a choice must have had, if only one arm can give this result.
fn only_arm(arms: [Interval; 2], result: Interval) -> Option<bool> {
    let [then, otherwise] = arms.map(|arm| arm.intersection(result).is_some());
    (then != otherwise).then_some(then)
}
