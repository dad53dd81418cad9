//! Rust's operators on primitives, bit for bit, with their checks.

use super::emitter::Emitter;
use crate::ir::{BinaryOp, Id, Ty, UnaryOp};
use crate::primitive::Prim;
use crate::stage::stop::Flow;
use crate::stage::value::Value;
use crate::syntax::{Checks, Comparison, Operator};

const NARROW_OVERFLOW: &str = "a `usize` or `isize` overflowed the 32 bits that it has in this launch; compute in `u64`, or use a `wrapping_` method";

/// Multiplying a `usize` by a larger constant is hashing, not indexing, and needs the full width.
const MAX_NARROW_FACTOR: u64 = 1 << 16;

/// The outcome of integer arithmetic that may overflow.
pub struct Wrapped {
    pub result: Id,
    /// Whether the result is the mathematical one.
    pub exact: Id,
}

impl Emitter {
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

    pub(super) fn is_negative(&mut self, id: Id) -> Id {
        self.builder.binary_with(BinaryOp::SLt, id, 0)
    }

    fn less(&mut self, prim: Prim, a: Id, b: Id) -> Id {
        match prim {
            Prim::Bool => {
                let unset = self.builder.not(a);
                self.builder.and(unset, b)
            }
            Prim::F32 | Prim::F64 => self.builder.binary(BinaryOp::FLt, a, b),
            _ => self.builder.binary(if prim.is_signed() { BinaryOp::SLt } else { BinaryOp::ULt }, a, b),
        }
    }

    pub fn compare(&mut self, comparison: Comparison, prim: Prim, a: Id, b: Id) -> Id {
        match comparison {
            Comparison::Eq => self.builder.binary(if prim.is_float() { BinaryOp::FEq } else { BinaryOp::Eq }, a, b),
            Comparison::Lt => self.less(prim, a, b),
            Comparison::Gt => self.less(prim, b, a),
            Comparison::Ge => self.compare(Comparison::Le, prim, b, a),
            Comparison::Le if prim.is_float() => self.builder.binary(BinaryOp::FLe, a, b),
            Comparison::Le => {
                let greater = self.less(prim, b, a);
                self.builder.not(greater)
            }
            Comparison::Ne => {
                let equal = self.compare(Comparison::Eq, prim, a, b);
                self.builder.not(equal)
            }
        }
    }

    /// Integer `+`, `-` or `*`, with no check.
    pub fn wrapping(&mut self, operator: Operator, prim: Prim, a: Id, b: Id) -> Wrapped {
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
                let zero = builder.constant(builder.ty(b), 0);
                let (low, high) = if op == BinaryOp::Add { (b, zero) } else { (zero, b) };
                let should_fall = builder.binary(BinaryOp::SLt, low, high);
                let fell = builder.binary(BinaryOp::SLt, result, a);
                builder.binary(BinaryOp::Eq, fell, should_fall)
            }
        };
        Wrapped { result, exact }
    }

    /// A binary operator on primitives, with its checks. Both are of one type, so shifts are not among them.
    /// Nor is the remainder of floats, which the library computes.
    pub fn arithmetic(&mut self, operator: Operator, prim: Prim, a: Id, b: Id) -> Flow {
        let id = match operator {
            Operator::Add | Operator::Sub | Operator::Mul | Operator::Div if prim.is_float() => {
                self.float_arithmetic(operator, a, b)
            }
            Operator::Add if prim == Prim::Usize && self.checks == Checks::Unchecked => {
                self.builder.binary(BinaryOp::Offset, a, b)
            }
            Operator::Add | Operator::Sub | Operator::Mul => {
                let Wrapped { result, exact } = self.wrapping(operator, prim, a, b);
                let large = |id| self.builder.known(id).is_some_and(|factor| factor > MAX_NARROW_FACTOR);
                let hashes = operator == Operator::Mul && (large(a) || large(b));
                if self.is_narrow(prim) && hashes && self.checks > Checks::Unchecked {
                    self.needs_width_unless(exact);
                }
                self.check_overflow(operator, prim, exact);
                result
            }
            Operator::Div | Operator::Rem if !prim.is_float() => self.divide(operator == Operator::Rem, prim, a, b),
            Operator::BitAnd => self.builder.and(a, b),
            Operator::BitOr => self.builder.or(a, b),
            Operator::BitXor => self.builder.binary(BinaryOp::Xor, a, b),
            _ => return self.bug("an arithmetic operator"),
        };
        Ok(Value::Scalar(prim, id))
    }

    pub(super) fn check_shift(&mut self, operator: Operator, prim: Prim, amount: Id) {
        if self.checks == Checks::Debug {
            let in_range = self.builder.binary_with(BinaryOp::ULt, amount, (prim.bytes() * 8).into());
            let message = match operator {
                Operator::Shl => "attempt to shift left with overflow",
                _ => "attempt to shift right with overflow",
            };
            self.check(in_range, message, &[]);
        }
    }

    pub fn check_overflow(&mut self, operator: Operator, prim: Prim, exact: Id) {
        let message = match operator {
            Operator::Sub if prim == Prim::Usize => "attempt to subtract with overflow",
            _ if self.is_narrow(prim) => NARROW_OVERFLOW,
            Operator::Add => "attempt to add with overflow",
            Operator::Sub => "attempt to subtract with overflow",
            Operator::Neg => "attempt to negate with overflow",
            _ => "attempt to multiply with overflow",
        };
        if self.is_narrow(prim) || self.checks == Checks::Debug {
            self.implicit_check(exact, message, &[]);
        }
    }

    /// Shifts by the amount modulo the type's width on the host.
    pub fn shift(&mut self, left: bool, prim: Prim, a: Id, amount: Id) -> Id {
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

    /// Faults for a divisor of zero and for `MIN / -1`, and says whether the division is neither.
    pub fn check_division(&mut self, remainder: bool, prim: Prim, non_zero: Id, overflows: Id) -> Id {
        let [by_zero, by_overflow] = if remainder {
            [
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ]
        } else {
            ["attempt to divide by zero", "attempt to divide with overflow"]
        };
        self.implicit_check(non_zero, by_zero, &[]);
        let fits = self.builder.not(overflows);
        self.implicit_check(fits, if self.is_narrow(prim) { NARROW_OVERFLOW } else { by_overflow }, &[]);
        self.builder.and(non_zero, fits)
    }

    /// SPIR-V leaves division by zero and `MIN / -1` undefined, and also a signed remainder of
    /// negative numbers. None of them is ever emitted.
    fn divide(&mut self, remainder: bool, prim: Prim, a: Id, b: Id) -> Id {
        let non_zero = self.builder.non_zero(b);
        let mut overflows = self.builder.boolean(false);
        if prim.is_signed() {
            let smallest = self.builder.binary_with(BinaryOp::Eq, a, u64::MAX << (self.bits(prim) - 1));
            let minus_one = self.builder.binary_with(BinaryOp::Eq, b, u64::MAX);
            overflows = self.builder.and(smallest, minus_one);
        }
        let valid = self.check_division(remainder, prim, non_zero, overflows);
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
    pub fn negate(&mut self, operator: Operator, prim: Prim, a: Id) -> Value {
        let id = if operator == Operator::Not {
            if prim == Prim::Usize {
                self.needs_full_width(prim);
            }
            let flipped = self.builder.not(a);
            self.normalize(prim, flipped)
        } else if prim.is_float() {
            self.builder.unary(UnaryOp::Negate, a, self.ty(prim))
        } else {
            let zero = self.builder.constant(self.ty(prim), 0);
            let Wrapped { result, exact } = self.wrapping(Operator::Sub, prim, zero, a);
            self.check_overflow(operator, prim, exact);
            result
        };
        Value::Scalar(prim, id)
    }
}
