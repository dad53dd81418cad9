//! Constant folding and algebraic simplification. Float results are never changed.

use super::state::Builder;
use crate::ir::evaluate::{evaluate_binary, evaluate_unary, exact_reciprocal};
use crate::ir::handles::Id;
use crate::ir::op::{BinaryOp, Ty, UnaryOp};
use crate::ir::value::Def;

impl Builder {
    /// A simpler value that equals `def`, if there is one.
    pub(super) fn fold(&mut self, ty: Ty, def: Def) -> Option<Id> {
        match def {
            Def::Unary { op, operand: a } => self.fold_unary(ty, op, a),
            Def::Binary { op, left: a, right: b } => self.fold_binary(ty, op, a, b),
            Def::Select { condition, then: a, otherwise: b } => self.fold_select(ty, condition, a, b),
            _ => None,
        }
    }

    fn fold_unary(&mut self, ty: Ty, op: UnaryOp, a: Id) -> Option<Id> {
        use UnaryOp::*;
        let from = self.ty(a);
        if from == ty && matches!(op, Resize | Bitcast | SignExtend | FloatToFloat) {
            return Some(a);
        }
        if let Some(bits) = self.known(a) {
            return Some(self.constant(ty, evaluate_unary(op, from, ty, bits)));
        }
        match (op, self.def(a)) {
            (Not, Def::Unary { op: Not, operand: x }) | (Bitcast, Def::Unary { op: Bitcast, operand: x }) => Some(x),
            (Resize, Def::Unary { op: Resize | SignExtend, operand: x }) if ty == Ty::I32 => Some(x),
            (SignExtend, _) if self.non_negative(a) => Some(self.resize(a, ty)),
            _ => None,
        }
    }

    fn fold_binary(&mut self, result: Ty, op: BinaryOp, a: Id, b: Id) -> Option<Id> {
        use BinaryOp::*;
        let ty = self.ty(a);
        let x = self.known(a);
        let y = self.known(b);
        if let (Some(x), Some(y)) = (x, y) {
            return Some(self.constant(result, evaluate_binary(op, ty, x, y)));
        }
        if op.commutes() && y.is_none() && (x.is_some() || b < a) {
            return Some(self.binary(op, b, a));
        }
        let left = self.bounds(a);
        let right = self.bounds(b);
        let unsigned = self.non_negative(a) && self.non_negative(b);
        Some(match (op, y) {
            (Add | Offset | Sub | Or | Xor | Shl | UShr | SShr, Some(0)) | (Mul | UDiv | SDiv, Some(1)) => a,
            (And | Or | UMin | UMax, _) if a == b => a,
            (Sub | Xor, _) if a == b => self.constant(ty, 0),
            (And, Some(mask)) if mask.wrapping_add(1) & mask == 0 && left.max <= mask => a,
            (And, Some(mask)) if u64::BITS - mask.leading_zeros() <= left.zeros => self.constant(ty, 0),
            (Xor, Some(1)) | (Eq, Some(0)) if ty == Ty::Bool => self.not(a),
            (Eq, Some(1)) if ty == Ty::Bool => a,
            (UDiv, Some(d)) if d.is_power_of_two() => self.shift(UShr, a, d.trailing_zeros()),
            (URem, Some(d)) if d.is_power_of_two() => self.binary_with(And, a, d - 1),
            (URem | UMin, _) if self.less(a, b) == Some(true) => a,
            (UMin, _) if self.less(b, a) == Some(false) => a,
            (UMin, _) if self.less(a, b) == Some(false) => b,
            (UMax, _) if self.less(a, b) == Some(false) => a,
            (UMax, _) if self.less(b, a) == Some(false) => b,
            (SDiv, _) if unsigned => self.binary(UDiv, a, b),
            (SLt, _) if unsigned => self.binary(ULt, a, b),
            // Besides being slower, lavapipe 22.3 gets this comparison wrong at 64 bits.
            (SLt, _) if let Some(narrow) = self.compare_extended(a, b) => narrow,
            (SShr, _) if self.non_negative(a) => self.binary(UShr, a, b),
            (FDiv, Some(bits)) if let Some(reciprocal) = exact_reciprocal(ty, bits) => {
                self.binary_with(FMul, a, reciprocal)
            }
            (ULt, _) => return self.less(a, b).map(|less| self.boolean(less)),
            (Eq, _) if a == b => self.boolean(true),
            (Eq, _) if left.max < right.min || right.max < left.min => self.boolean(false),
            _ => return self.fold_nested(op, a, b),
        })
    }

    /// A signed `a < b` at 32 bits, where one is sign-extended and the other is a constant.
    fn compare_extended(&mut self, a: Id, b: Id) -> Option<Id> {
        let (narrow, bits, constant_is_right) = match (self.def(a), self.def(b)) {
            (Def::Unary { op: UnaryOp::SignExtend, operand: narrow }, Def::Const(bits)) => (narrow, bits, true),
            (Def::Const(bits), Def::Unary { op: UnaryOp::SignExtend, operand: narrow }) => (narrow, bits, false),
            _ => return None,
        };
        if i32::try_from(bits as i64).is_err() {
            return Some(self.boolean((bits as i64 > 0) == constant_is_right));
        }
        let constant = self.constant(Ty::I32, bits);
        let (a, b) = if constant_is_right { (narrow, constant) } else { (constant, narrow) };
        Some(self.binary(BinaryOp::SLt, a, b))
    }

    /// The rules that look at how the first operand was made.
    fn fold_nested(&mut self, op: BinaryOp, a: Id, b: Id) -> Option<Id> {
        use BinaryOp::*;
        let constant = self.known(b);
        match (op, self.def(a)) {
            (Sub, Def::Binary { op: Add | Offset, left: x, right: y }) if x == b || y == b => {
                Some(if x == b { y } else { x })
            }
            (Add, Def::Binary { op: Add, left: x, right: y }) => {
                Some(self.binary_with(Add, x, constant?.wrapping_add(self.known(y)?)))
            }
            // Besides being slower, lavapipe 22.3 gets the sign of an extended number wrong at 64 bits.
            (SShr, Def::Unary { op: UnaryOp::SignExtend, operand: narrow }) => {
                let shifted = self.shift(SShr, narrow, constant?.min(31) as u32);
                Some(self.unary(UnaryOp::SignExtend, shifted, Ty::I64))
            }
            (Eq, Def::Unary { op: UnaryOp::SignExtend, operand: narrow }) => {
                Some(match i32::try_from(constant? as i64) {
                    Ok(bits) => self.binary_with(Eq, narrow, u64::from(bits as u32)),
                    Err(_) => self.boolean(false),
                })
            }
            // Tags are selects of constants, and tests of them should become plain logic.
            (Eq, Def::Select { condition, then: x, otherwise: y })
                if constant.is_some() && self.known(x).or(self.known(y)).is_some() =>
            {
                let x = self.binary(op, x, b);
                let y = self.binary(op, y, b);
                Some(self.select(condition, x, y))
            }
            _ => None,
        }
    }

    fn fold_select(&mut self, ty: Ty, condition: Id, a: Id, b: Id) -> Option<Id> {
        if let Some(holds) = self.known(condition) {
            return Some(if holds != 0 { a } else { b });
        }
        if a == b {
            return Some(a);
        }
        if ty == Ty::Bool && self.known(a).or(self.known(b)).is_some() {
            let opposite = self.not(condition);
            return Some(match (self.known(a), self.known(b)) {
                (Some(1), _) => self.or(condition, b),
                (Some(_), _) => self.and(opposite, b),
                (_, Some(1)) => self.or(opposite, a),
                _ => self.and(condition, a),
            });
        }
        match self.def(condition) {
            Def::Unary { op: UnaryOp::Not, operand: opposite } => Some(self.select(opposite, b, a)),
            Def::Binary { op: BinaryOp::ULt, left: x, right: y } if (x, y) == (a, b) => {
                Some(self.binary(BinaryOp::UMin, a, b))
            }
            Def::Binary { op: BinaryOp::ULt, left: x, right: y } if (x, y) == (b, a) => {
                Some(self.binary(BinaryOp::UMax, a, b))
            }
            _ => None,
        }
    }
}
