//! Rust's arithmetic and casts, bit for bit.

use super::value::Value;
use super::{Flow, Stager};
use crate::ir::{BinaryOp, Id, Ty, UnaryOp};
use crate::tree::{Checks, Literal, Operator};
use crate::types::Prim;

const NARROW_OVERFLOW: &str = "a `usize` or `isize` overflowed the 32 bits that it has in this launch; compute in `u64`, or use a `wrapping_` method";
const NO_WIDE_FORM: &str =
    "a `usize` or `isize` needs more than 32 bits, and this device lacks 64-bit integers (shaderInt64)";

/// Multiplying a `usize` by a larger constant is hashing, not indexing, and needs the full width.
const MAX_NARROW_FACTOR: u64 = 1 << 16;

impl Stager<'_> {
    pub(super) fn ty(&self, prim: Prim) -> Ty {
        match prim {
            Prim::Bool => Ty::Bool,
            Prim::F32 => Ty::F32,
            Prim::F64 => Ty::F64,
            _ if self.bits(prim) == 64 => Ty::I64,
            _ => Ty::I32,
        }
    }

    fn bits(&self, prim: Prim) -> u32 {
        if self.is_narrow(prim) { 32 } else { prim.bytes() * 8 }
    }

    pub(super) fn is_narrow(&self, prim: Prim) -> bool {
        prim.is_size() && !self.needs.wide
    }

    /// A `usize` constant that is known to fit.
    pub(super) fn size(&mut self, value: u64) -> Id {
        self.builder.constant(self.ty(Prim::Usize), value)
    }

    /// Where the narrow `usize` may give another answer than the host's, asks for the wide one.
    pub(super) fn needs_width_unless(&mut self, same: Id) {
        if self.builder.known(same) == Some(1) {
            return;
        }
        if self.target.capabilities.int64 { self.found.wide = true } else { self.check(same, NO_WIDE_FORM, &[]) }
    }

    pub(super) fn literal(&mut self, literal: Literal, prim: Prim) -> Value {
        let bits = match (literal, prim) {
            (Literal::Text(text), _) => return Value::Text(text.into()),
            (Literal::Float(value, _), Prim::F32) => value.to_bits().into(),
            (Literal::Float(_, value), _) => value.to_bits(),
            (Literal::Int(value), _) => {
                if self.is_narrow(prim) {
                    let fits = self.builder.boolean(if prim.is_signed() {
                        i32::try_from(value).is_ok()
                    } else {
                        u32::try_from(value).is_ok()
                    });
                    self.needs_width_unless(fits);
                }
                value as u64
            }
        };
        let id = self.builder.constant(self.ty(prim), bits);
        Value::Scalar(prim, self.normalize(prim, id))
    }

    /// Wraps an integer that is held in more bits than its type has.
    pub(super) fn normalize(&mut self, prim: Prim, id: Id) -> Id {
        let bits = self.bits(prim);
        match prim {
            Prim::U8 | Prim::U16 => self.builder.binary_with(BinaryOp::And, id, (1 << bits) - 1),
            Prim::I8 | Prim::I16 if self.builder.bounds(id).max >= 1 << (bits - 1) => {
                let top = self.builder.shift(BinaryOp::Shl, id, 32 - bits);
                self.builder.shift(BinaryOp::SShr, top, 32 - bits)
            }
            _ => id,
        }
    }

    fn is_negative(&mut self, id: Id) -> Id {
        self.builder.binary_with(BinaryOp::SLt, id, 0)
    }

    pub(super) fn less(&mut self, prim: Prim, a: Id, b: Id) -> Id {
        match prim {
            Prim::Bool => {
                let unset = self.builder.not(a);
                self.builder.and(unset, b)
            }
            Prim::F32 | Prim::F64 => self.builder.binary(BinaryOp::FLt, a, b),
            _ => self.builder.binary(if prim.is_signed() { BinaryOp::SLt } else { BinaryOp::ULt }, a, b),
        }
    }

    /// Integer `+`, `-` or `*`: the wrapped result, and whether it is exact.
    pub(super) fn wrapping(&mut self, operator: Operator, prim: Prim, a: Id, b: Id) -> (Id, Id) {
        let op = match operator {
            Operator::Add => BinaryOp::Add,
            Operator::Sub => BinaryOp::Sub,
            _ => BinaryOp::Mul,
        };
        let raw = self.builder.binary(op, a, b);
        let result = self.normalize(prim, raw);
        let bits = self.bits(prim);
        let builder = &mut self.builder;
        let exact = match (op, prim.is_signed()) {
            _ if bits < 32 => builder.binary(BinaryOp::Eq, raw, result),
            (BinaryOp::Add, false) if builder.sum_fits(a, b) => builder.boolean(true),
            (BinaryOp::Add, false) => builder.at_most(a, result),
            (BinaryOp::Sub, false) => builder.at_most(b, a),
            (BinaryOp::Mul, signed) => {
                let mut high = builder.binary(BinaryOp::MulHigh, a, b);
                let mut expected = builder.constant(builder.ty(a), 0);
                if signed {
                    for (x, y) in [(a, b), (b, a)] {
                        let sign = builder.shift(BinaryOp::SShr, x, bits - 1);
                        let correction = builder.and(sign, y);
                        high = builder.binary(BinaryOp::Sub, high, correction);
                    }
                    expected = builder.shift(BinaryOp::SShr, result, bits - 1);
                }
                builder.binary(BinaryOp::Eq, high, expected)
            }
            _ => {
                let changed = builder.binary(BinaryOp::Xor, a, result);
                let other = builder.binary(BinaryOp::Xor, b, if op == BinaryOp::Add { result } else { a });
                let both = builder.and(changed, other);
                let overflowed = self.is_negative(both);
                self.builder.not(overflowed)
            }
        };
        (result, exact)
    }

    /// A binary operator on primitives, with its checks. `b` is of the same type, or a shift amount.
    pub(super) fn arithmetic(&mut self, operator: Operator, (prim, a): (Prim, Id), right: (Prim, Id)) -> Flow {
        let b = right.1;
        let id = match operator {
            Operator::Add if prim.is_float() => self.builder.binary(BinaryOp::FAdd, a, b),
            Operator::Sub if prim.is_float() => self.builder.binary(BinaryOp::FSub, a, b),
            Operator::Mul if prim.is_float() => self.builder.binary(BinaryOp::FMul, a, b),
            Operator::Div if prim.is_float() => self.builder.binary(BinaryOp::FDiv, a, b),
            Operator::Rem if prim.is_float() => {
                return self.overloaded(operator, Value::Scalar(prim, a), Some(Value::Scalar(prim, b)));
            }
            Operator::Add if prim == Prim::Usize && self.frame().checks == Checks::Unchecked => {
                self.builder.binary(BinaryOp::Offset, a, b)
            }
            Operator::Add | Operator::Sub | Operator::Mul => {
                let (result, exact) = self.wrapping(operator, prim, a, b);
                let large = |id| self.builder.known(id).is_some_and(|factor| factor > MAX_NARROW_FACTOR);
                let hashes = operator == Operator::Mul && (large(a) || large(b));
                if self.is_narrow(prim) && hashes && self.frame().checks > Checks::Unchecked {
                    self.needs_width_unless(exact);
                }
                self.check_overflow(operator, prim, exact);
                result
            }
            Operator::Div | Operator::Rem => self.divide(operator == Operator::Rem, prim, a, b),
            Operator::BitAnd => self.builder.and(a, b),
            Operator::BitOr => self.builder.or(a, b),
            Operator::BitXor => self.builder.binary(BinaryOp::Xor, a, b),
            Operator::Shl | Operator::Shr => {
                let in_range = self.builder.binary_with(BinaryOp::ULt, b, (prim.bytes() * 8).into());
                if self.frame().checks == Checks::Debug {
                    self.check(
                        in_range,
                        if operator == Operator::Shl {
                            "attempt to shift left with overflow"
                        } else {
                            "attempt to shift right with overflow"
                        },
                        &[],
                    );
                }
                self.shift(operator == Operator::Shl, prim, a, b)
            }
            _ => return self.bug("an arithmetic operator"),
        };
        Ok(Value::Scalar(prim, id))
    }

    fn check_overflow(&mut self, operator: Operator, prim: Prim, exact: Id) {
        let message = match operator {
            Operator::Sub if prim == Prim::Usize => "attempt to subtract with overflow",
            _ if self.is_narrow(prim) => NARROW_OVERFLOW,
            Operator::Add => "attempt to add with overflow",
            Operator::Sub => "attempt to subtract with overflow",
            Operator::Neg => "attempt to negate with overflow",
            _ => "attempt to multiply with overflow",
        };
        if self.is_narrow(prim) || self.frame().checks == Checks::Debug {
            self.implicit_check(exact, message, &[]);
        }
    }

    /// Shifts by the amount modulo the type's width on the host.
    pub(super) fn shift(&mut self, left: bool, prim: Prim, a: Id, amount: Id) -> Id {
        let amount = self.builder.resize(amount, Ty::I32);
        let wanted = self.builder.binary_with(BinaryOp::And, amount, (prim.bytes() * 8 - 1).into());
        let amount = self.builder.binary_with(BinaryOp::And, wanted, (self.bits(prim) - 1).into());
        let right = if prim.is_signed() { BinaryOp::SShr } else { BinaryOp::UShr };
        let result = self.builder.binary(if left { BinaryOp::Shl } else { right }, a, amount);
        if self.is_narrow(prim) {
            let mut same = self.builder.binary(BinaryOp::Eq, wanted, amount);
            if left && self.builder.bounds(a).max << self.builder.bounds(amount).max > i32::MAX as u64 {
                let back = self.builder.binary(right, result, amount);
                let kept = self.builder.binary(BinaryOp::Eq, back, a);
                same = self.builder.and(same, kept);
            }
            self.needs_width_unless(same);
        }
        if left { self.normalize(prim, result) } else { result }
    }

    /// SPIR-V leaves division by zero and `MIN / -1` undefined, and also a signed remainder of
    /// negative numbers. None of them is ever emitted.
    fn divide(&mut self, remainder: bool, prim: Prim, a: Id, b: Id) -> Id {
        let mut valid = self.builder.non_zero(b);
        self.implicit_check(
            valid,
            if remainder {
                "attempt to calculate the remainder with a divisor of zero"
            } else {
                "attempt to divide by zero"
            },
            &[],
        );
        if prim.is_signed() {
            let smallest = self.builder.binary_with(BinaryOp::Eq, a, u64::MAX << (self.bits(prim) - 1));
            let minus_one = self.builder.binary_with(BinaryOp::Eq, b, u64::MAX);
            let overflows = self.builder.and(smallest, minus_one);
            let fits = self.builder.not(overflows);
            let message = if remainder {
                "attempt to calculate the remainder with overflow"
            } else {
                "attempt to divide with overflow"
            };
            self.implicit_check(fits, if self.is_narrow(prim) { NARROW_OVERFLOW } else { message }, &[]);
            valid = self.builder.and(valid, fits);
        }
        let builder = &mut self.builder;
        let one = builder.constant(builder.ty(b), 1);
        let divisor = builder.select(valid, b, one);
        if !prim.is_signed() || (builder.non_negative(a) && builder.non_negative(divisor)) {
            return builder.binary(if remainder { BinaryOp::URem } else { BinaryOp::UDiv }, a, divisor);
        }
        let quotient = builder.binary(BinaryOp::SDiv, a, divisor);
        if !remainder {
            return quotient;
        }
        let product = builder.binary(BinaryOp::Mul, quotient, divisor);
        builder.binary(BinaryOp::Sub, a, product)
    }

    /// `-a` or `!a`.
    pub(super) fn negate(&mut self, operator: Operator, prim: Prim, a: Id) -> Value {
        let id = if operator == Operator::Not {
            if prim == Prim::Usize && self.is_narrow(prim) {
                let never = self.builder.boolean(false);
                self.needs_width_unless(never);
            }
            let flipped = self.builder.not(a);
            self.normalize(prim, flipped)
        } else if prim.is_float() {
            self.builder.unary(UnaryOp::Negate, a, self.ty(prim))
        } else {
            let zero = self.builder.constant(self.ty(prim), 0);
            let (result, exact) = self.wrapping(Operator::Sub, prim, zero, a);
            self.check_overflow(operator, prim, exact);
            result
        };
        Value::Scalar(prim, id)
    }

    /// `a as to`
    pub(super) fn cast(&mut self, (from, a): (Prim, Id), to: Prim) -> Id {
        let ty = self.ty(to);
        match (from.is_float(), to.is_float()) {
            _ if from == to => a,
            (true, true) => self.builder.unary(UnaryOp::FloatToFloat, a, ty),
            (true, false) => self.saturate(a, to),
            (false, true) => self.builder.unary(
                if from.is_signed() { UnaryOp::SignedToFloat } else { UnaryOp::UnsignedToFloat },
                a,
                ty,
            ),
            (false, false) => {
                let extends = from.is_signed() && ty.bits() > self.builder.ty(a).bits();
                let resized =
                    if extends { self.builder.unary(UnaryOp::SignExtend, a, ty) } else { self.builder.resize(a, ty) };
                if self.is_narrow(to) {
                    let same = if self.builder.ty(a) == Ty::I64 {
                        let back = self.builder.unary(
                            if to.is_signed() { UnaryOp::SignExtend } else { UnaryOp::Resize },
                            resized,
                            Ty::I64,
                        );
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
        }
    }

    /// Converts a float to an integer. SPIR-V leaves NaN and values out of range undefined.
    fn saturate(&mut self, a: Id, to: Prim) -> Id {
        let (ty, from, signed) = (self.ty(to), self.builder.ty(a), to.is_signed());
        let magnitude = self.bits(to) - u32::from(signed);
        let builder = &mut self.builder;
        let mut float = |value: f64| {
            builder.constant(from, if from == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
        };
        let limit = 2f64.powi(magnitude as i32);
        let (lowest, end, zero) = (float(if signed { -limit } else { 0.0 }), float(limit), float(0.0));
        let (below, above) = (builder.binary(BinaryOp::FLe, a, lowest), builder.binary(BinaryOp::FLe, end, a));
        let (past_lowest, before_end) =
            (builder.binary(BinaryOp::FLt, lowest, a), builder.binary(BinaryOp::FLt, a, end));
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
