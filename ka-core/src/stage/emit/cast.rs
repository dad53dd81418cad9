//! Literals and `as`, bit for bit.

use super::emitter::Emitter;
use crate::ir::{BinaryOp, Id, Ty, UnaryOp};
use crate::primitive::Prim;
use crate::stage::value::Value;
use crate::syntax::Literal;

impl Emitter {
    pub(super) fn short_literal(&mut self, literal: Literal, prim: Prim) -> Value {
        let bits = match (literal, prim) {
            (Literal::Text(text), _) => return Value::text(text),
            (Literal::Float(value, _), Prim::F32) => value.to_bits().into(),
            (Literal::Float(_, value), _) => value.to_bits(),
            (Literal::Int(value), _) => {
                if self.is_narrow(prim) {
                    let fits =
                        if prim.is_signed() { i32::try_from(value).is_ok() } else { u32::try_from(value).is_ok() };
                    let fits = self.builder.boolean(fits);
                    self.needs_width_unless(fits);
                }
                value as u64
            }
        };
        let id = self.builder.constant(self.ty(prim), bits);
        Value::Scalar(prim, self.normalize(prim, id))
    }

    /// `a as to`
    pub fn cast(&mut self, from: Prim, a: Id, to: Prim) -> Id {
        let ty = self.ty(to);
        match (from.is_float(), to.is_float()) {
            _ if from == to => a,
            (true, true) => self.builder.unary(UnaryOp::FloatToFloat, a, ty),
            (true, false) => self.saturate(a, to),
            (false, true) if from == Prim::Bool => {
                let bit = self.builder.resize(a, Ty::I32);
                self.builder.unary(UnaryOp::UnsignedToFloat, bit, ty)
            }
            (false, true) if from.is_signed() => self.builder.unary(UnaryOp::SignedToFloat, a, ty),
            (false, true) => self.builder.unary(UnaryOp::UnsignedToFloat, a, ty),
            (false, false) => self.cast_integer(from, a, to),
        }
    }

    fn cast_integer(&mut self, from: Prim, a: Id, to: Prim) -> Id {
        let ty = self.ty(to);
        let extends = from.is_signed() && ty.bits() > self.builder.ty(a).bits();
        let resized = if extends { self.builder.unary(UnaryOp::SignExtend, a, ty) } else { self.builder.resize(a, ty) };
        if self.is_narrow(to) {
            let same = if self.builder.ty(a) == Ty::I64 {
                let widen = if to.is_signed() { UnaryOp::SignExtend } else { UnaryOp::Resize };
                let back = self.builder.unary(widen, resized, Ty::I64);
                let small = self.builder.binary_with(BinaryOp::ULt, a, 1 << 31);
                let kept = self.builder.binary(BinaryOp::Eq, back, a);
                self.builder.or(small, kept)
            } else if from.is_signed() != to.is_signed() {
                let negative = self.is_negative(resized);
                self.builder.not(negative)
            } else {
                self.builder.boolean(true)
            };
            self.needs_width_unless(same);
        }
        self.normalize(to, resized)
    }

    /// A float's bits as a signed integer in the order of `total_cmp`.
    pub fn total_key(&mut self, float: Id) -> Id {
        let builder = &mut self.builder;
        let ty = builder.ty(float).as_int();
        let bits = builder.unary(UnaryOp::Bitcast, float, ty);
        let sign = builder.shift(BinaryOp::SShr, bits, ty.bits() - 1);
        let magnitude = builder.shift(BinaryOp::UShr, sign, 1);
        builder.binary(BinaryOp::Xor, bits, magnitude)
    }

    /// Converts a float to an integer. SPIR-V leaves NaN and values out of range undefined.
    fn saturate(&mut self, a: Id, to: Prim) -> Id {
        let ty = self.ty(to);
        let from = self.builder.ty(a);
        let signed = to.is_signed();
        let magnitude = self.bits(to) - u32::from(signed);
        let builder = &mut self.builder;
        let mut float = |value: f64| {
            builder.constant(from, if from == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
        };
        let limit = 2f64.powi(magnitude as i32);
        let lowest = float(if signed { -limit } else { 0.0 });
        let end = float(limit);
        let zero = float(0.0);
        let below = builder.binary(BinaryOp::FLe, a, lowest);
        let above = builder.binary(BinaryOp::FLe, end, a);
        let past_lowest = builder.binary(BinaryOp::FLt, lowest, a);
        let before_end = builder.binary(BinaryOp::FLt, a, end);
        let inside = builder.and(past_lowest, before_end);
        let safe = builder.select(inside, a, zero);
        let mut result =
            builder.unary(if signed { UnaryOp::FloatToSigned } else { UnaryOp::FloatToUnsigned }, safe, ty);
        let max = u64::MAX >> (64 - magnitude);
        let clamped = if signed { builder.or(below, above) } else { above };
        for (outside, bits) in [(above, max), (below, !max)].into_iter().take(1 + usize::from(signed)) {
            let limit = builder.constant(ty, bits);
            result = builder.select(outside, limit, result);
        }
        if self.is_narrow(to) {
            let same = self.builder.not(clamped);
            self.needs_width_unless(same);
        }
        result
    }
}
