//! Float operators, with or without `fast_math`.

use super::emitter::Emitter;
use crate::ir::{BinaryOp, Def, Estimate, Id, Ty, UnaryOp, exact_reciprocal};
use crate::syntax::Operator;
use crate::target::Estimates;

impl Emitter {
    /// Whether the hardware's approximations stand in for division and the functions of this type.
    pub fn approximates(&self, ty: Ty) -> bool {
        self.fast_math && ty == Ty::F32 && self.target.capabilities.estimates > Estimates::None
    }

    /// Whether the library computes this operator on two floats, since the device has no instruction that is good enough.
    pub fn leaves_to_library(&self, operator: Operator, a: Id, b: Id) -> bool {
        let ty = self.builder.ty(a);
        let folds = |divisor| self.builder.known(a).is_some() || exact_reciprocal(ty, divisor).is_some();
        match operator {
            Operator::Div if self.builder.known(b).is_some_and(folds) => false,
            Operator::Div => !self.target.capabilities.exact_division && !self.approximates(ty),
            other => other == Operator::Rem,
        }
    }

    /// `+`, `-`, `*` or `/`.
    pub(super) fn float_arithmetic(&mut self, operator: Operator, a: Id, b: Id) -> Id {
        let op = match (operator, self.fast_math) {
            (Operator::Add, false) => BinaryOp::FAdd,
            (Operator::Add, true) => BinaryOp::FastAdd,
            (Operator::Sub, false) => BinaryOp::FSub,
            (Operator::Sub, true) => BinaryOp::FastSub,
            (Operator::Mul, false) => BinaryOp::FMul,
            (Operator::Mul, true) => BinaryOp::FastMul,
            _ if self.approximates(self.builder.ty(a)) => return self.approximate_quotient(a, b),
            _ => BinaryOp::FDiv,
        };
        self.builder.binary(op, a, b)
    }

    fn approximate_quotient(&mut self, a: Id, b: Id) -> Id {
        let builder = &mut self.builder;
        let (function, operand) = match builder.def(b) {
            Def::Unary { op: UnaryOp::Estimate(Estimate::Sqrt), operand } => (Estimate::InverseSqrt, operand),
            _ => (Estimate::Reciprocal, b),
        };
        let reciprocal = builder.unary(UnaryOp::Estimate(function), operand, Ty::F32);
        let is_one = builder.known(a) == Some(1f32.to_bits().into());
        if is_one { reciprocal } else { builder.binary(BinaryOp::FastMul, a, reciprocal) }
    }
}
