//! What the builder knows of integers and booleans at the current point.
//!
//! Facts come from definitions and from branches, never from checks: an invocation that fails a
//! check runs on, and its loads must still be in bounds.

use super::state::{Builder, Learnt};
use crate::ir::handles::Id;
use crate::ir::op::{BinaryOp, Ty, UnaryOp};
use crate::ir::value::{Bounds, Def};

impl Builder {
    /// The bounds of a value here.
    pub fn bounds(&self, id: Id) -> Bounds {
        self.module.values[id].bounds
    }

    /// The bits of a value, if it can have only one here.
    pub fn known(&self, id: Id) -> Option<u64> {
        let Bounds { min, max, .. } = self.bounds(id);
        (min == max).then_some(min)
    }

    /// Whether an integer's sign bit is clear here.
    pub fn non_negative(&self, id: Id) -> bool {
        self.bounds(id).max <= self.ty(id).mask() >> 1
    }

    /// Whether the sum of two unsigned integers cannot wrap here.
    pub fn sum_fits(&self, a: Id, b: Id) -> bool {
        self.bounds(a).max.checked_add(self.bounds(b).max).is_some_and(|sum| sum <= self.ty(a).mask())
    }

    /// The value of `a < b` here, if that is known without computing it.
    pub fn less(&self, a: Id, b: Id) -> Option<bool> {
        let x = self.bounds(a);
        let y = self.bounds(b);
        let seen = |a, b| {
            self.available
                .get(&(Ty::Bool, Def::Binary { op: BinaryOp::ULt, left: a, right: b }))
                .and_then(|&id| self.known(id))
        };
        if x.max < y.min {
            Some(true)
        } else if a == b || x.min >= y.max || seen(b, a) == Some(1) {
            Some(false)
        } else {
            seen(a, b).map(|bits| bits != 0)
        }
    }

    pub(super) fn derive_bounds(&self, ty: Ty, def: Def) -> Bounds {
        let all = Bounds::up_to(ty.mask());
        match def {
            Def::Const(bits) => Bounds { min: bits, max: bits, zeros: bits.trailing_zeros() },
            Def::Param { max, .. } | Def::Builtin { max, .. } => Bounds::up_to(max.min(all.max)),
            _ if ty.is_float() => all,
            Def::Select { then: a, otherwise: b, .. } => self.bounds(a).union(self.bounds(b)),
            Def::Unary { op: UnaryOp::CountOnes, operand: a } => {
                Bounds::up_to((64 - self.bounds(a).max.leading_zeros()).into())
            }
            Def::Unary { op: UnaryOp::LeadingZeros, .. } => Bounds::up_to(32),
            Def::Unary { op: UnaryOp::Resize, operand: a } if self.bounds(a).max <= all.max => self.bounds(a),
            Def::Binary { op, left: a, right: b } if !op.compares() => self.binary_bounds(op, ty, a, b),
            _ => all,
        }
    }

    fn binary_bounds(&self, op: BinaryOp, ty: Ty, a: Id, b: Id) -> Bounds {
        let x = self.bounds(a);
        let y = self.bounds(b);
        let wide = |bounds: Bounds| (u128::from(bounds.min), u128::from(bounds.max));
        let (x0, x1) = wide(x);
        let (y0, y1) = wide(y);
        let s0 = y.min.min(63) as u32;
        let s1 = y.max.min(63) as u32;
        let filled = (x1.max(y1) + 1).next_power_of_two() - 1;
        let common = x.zeros.min(y.zeros);
        let (min, max, zeros) = match op {
            BinaryOp::Add | BinaryOp::Offset => (x0 + y0, x1 + y1, common),
            BinaryOp::Sub if self.less(a, b) == Some(false) => (x0.saturating_sub(y1), x1.saturating_sub(y0), common),
            BinaryOp::Sub => (0, u128::MAX, common),
            BinaryOp::Mul => (x0 * y0, x1 * y1, x.zeros + y.zeros),
            BinaryOp::MulHigh => (0, (x1 * y1) >> ty.bits(), 0),
            BinaryOp::UDiv => (x0 / y1.max(1), x1 / y0.max(1), 0),
            BinaryOp::URem => (0, x1.min(y1.saturating_sub(1)), 0),
            BinaryOp::And => (0, x1.min(y1), x.zeros.max(y.zeros)),
            BinaryOp::Or => (x0.max(y0), filled, common),
            BinaryOp::Xor => (0, filled, common),
            BinaryOp::Shl => (x0 << s0, x1 << s1, x.zeros + s0),
            BinaryOp::UShr => (x0 >> s1, x1 >> s0, 0),
            BinaryOp::UMin => (x0.min(y0), x1.min(y1), common),
            BinaryOp::UMax => (x0.max(y0), x1.max(y1), common),
            _ => (0, u128::MAX, 0),
        };
        let zeros = zeros.min(64);
        if max <= ty.mask().into() {
            Bounds { min: min as u64, max: max as u64, zeros }
        } else {
            Bounds { zeros, ..Bounds::up_to(ty.mask()) }
        }
    }

    /// Takes a boolean to have this value until the current block ends.
    pub fn assume(&mut self, condition: Id, holds: bool) {
        self.narrow(condition, holds.into(), holds.into());
        match (self.def(condition), holds) {
            (Def::Unary { op: UnaryOp::Not, operand: a }, _) => self.assume(a, !holds),
            (Def::Binary { op: BinaryOp::And, left: a, right: b }, true)
            | (Def::Binary { op: BinaryOp::Or, left: a, right: b }, false) => {
                self.assume(a, holds);
                self.assume(b, holds);
            }
            (Def::Binary { op: BinaryOp::Eq, left: a, right: b }, _) => {
                let x = self.bounds(a);
                let y = self.bounds(b);
                if holds {
                    self.narrow(a, y.min, y.max);
                    self.narrow(b, x.min, x.max);
                } else if self.known(b) == Some(x.min) {
                    self.narrow(a, x.min.saturating_add(1), x.max);
                } else if self.known(b) == Some(x.max) {
                    self.narrow(a, x.min, x.max.saturating_sub(1));
                }
            }
            (Def::Binary { op: BinaryOp::ULt, left: a, right: b }, true) => self.order(a, b, 1),
            (Def::Binary { op: BinaryOp::ULt, left: a, right: b }, false) => self.order(b, a, 0),
            (Def::Binary { op: BinaryOp::SLt, left: a, right: b }, _) => {
                let (low, high) = if holds { (a, b) } else { (b, a) };
                if self.non_negative(low) {
                    self.narrow(high, 0, self.ty(high).mask() >> 1);
                    self.order(low, high, holds.into());
                }
            }
            _ => {}
        }
    }

    /// Records that `low + gap <= high`.
    fn order(&mut self, low: Id, high: Id, gap: u64) {
        self.narrow(low, 0, self.bounds(high).max.saturating_sub(gap));
        self.narrow(high, self.bounds(low).min.saturating_add(gap), u64::MAX);
    }

    fn narrow(&mut self, id: Id, min: u64, max: u64) {
        let old = self.bounds(id);
        let new = Bounds { min: old.min.max(min), max: old.max.min(max), ..old };
        // Contradicting facts mean dead code, where any answer will do.
        if new != old && new.min <= new.max {
            self.forget_at_end(Learnt::Narrowed(id, old));
            self.module.values[id].bounds = new;
        }
    }

    /// Splits an index into a value and a constant that add up to it without wrapping. `trusted`
    /// says that no invocation has faulted, so that [`BinaryOp::Offset`] keeps its promise.
    pub fn split_constant(&mut self, index: Id, trusted: bool) -> (Id, u64) {
        let ty = self.ty(index);
        match self.def(index) {
            Def::Const(bits) => (self.constant(ty, 0), bits),
            Def::Binary { op: op @ (BinaryOp::Add | BinaryOp::Offset), left: a, right: b }
                if self.sum_fits(a, b) || (trusted && op == BinaryOp::Offset) =>
            {
                let (a, x) = self.split_constant(a, trusted);
                let (b, y) = self.split_constant(b, trusted);
                (self.binary(op, a, b), x.wrapping_add(y))
            }
            Def::Binary { op: BinaryOp::Mul, left: a, right: b }
                if self.bounds(a).max.checked_mul(self.bounds(b).max).is_some_and(|p| p <= ty.mask()) =>
            {
                let Some(factor) = self.known(b) else { return (index, 0) };
                let (a, x) = self.split_constant(a, trusted);
                (self.binary(BinaryOp::Mul, a, b), x.wrapping_mul(factor))
            }
            Def::Unary { op: UnaryOp::Resize, operand: a } if ty == Ty::I64 => {
                let (a, x) = self.split_constant(a, trusted);
                (self.resize(a, ty), x)
            }
            _ => (index, 0),
        }
    }
}
