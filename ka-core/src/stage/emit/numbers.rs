//! Operations on primitives of any width. Each goes to the code for one register, or to that for limbs.

use super::arithmetic::Wrapped;
use super::emitter::Emitter;
use super::limbs::{self, Limbs};
use crate::ir::{BinaryOp, Id, Ty, UnaryOp};
use crate::primitive::Prim;
use crate::stage::stop::Flow;
use crate::stage::value::{Head, Value};
use crate::syntax::{Comparison, Literal, Operator};

impl Emitter {
    /// The type of a value that is a primitive, and its registers.
    pub fn limbs(&self, value: &Value) -> Flow<(Prim, Limbs)> {
        match value {
            Value::Aggregate(Head::Wide(prim), limbs) => {
                Ok((*prim, limbs.iter().map(|limb| Ok(self.scalar(limb)?.1)).collect::<Flow<_>>()?))
            }
            _ => self.scalar(value).map(|(prim, id)| (prim, vec![id])),
        }
    }

    pub fn literal(&mut self, literal: Literal, prim: Prim) -> Value {
        match (literal, self.limb_count(prim)) {
            (Literal::Int(bits), count @ 2..) => {
                let ty = self.limb_ty();
                let limbs = limbs::constant(&mut self.builder, ty, count, bits as u128);
                self.wide(prim, limbs)
            }
            _ => self.short_literal(literal, prim),
        }
    }

    /// A primitive from the one register that the IR would hold it in.
    pub fn number(&mut self, prim: Prim, id: Id) -> Value {
        if self.limb_count(prim) == 1 {
            return Value::Scalar(prim, id);
        }
        let words = self.builder.to_words(id);
        self.wide(prim, words)
    }

    /// The other way. A device that lacks such a register refuses the code, unless all of it is known.
    pub fn register(&mut self, value: &Value) -> Flow<(Prim, Id)> {
        let (prim, limbs) = self.limbs(value)?;
        match limbs[..] {
            [id] => Ok((prim, id)),
            _ if prim.bytes() == 8 => Ok((prim, self.builder.join_words(Ty::I64, &limbs))),
            _ => self.bug("a number of up to 64 bits"),
        }
    }

    pub fn compare_numbers(&mut self, comparison: Comparison, a: &Value, b: &Value) -> Flow<Id> {
        let (prim, a) = self.limbs(a)?;
        let (_, b) = self.limbs(b)?;
        if let ([a], [b]) = (&a[..], &b[..]) {
            return Ok(self.compare(comparison, prim, *a, *b));
        }
        let holds = match comparison {
            Comparison::Eq | Comparison::Ne => limbs::equal(&mut self.builder, &a, &b),
            Comparison::Lt | Comparison::Ge => limbs::less(&mut self.builder, prim.is_signed(), &a, &b),
            Comparison::Gt | Comparison::Le => limbs::less(&mut self.builder, prim.is_signed(), &b, &a),
        };
        let is_negated = matches!(comparison, Comparison::Ne | Comparison::Ge | Comparison::Le);
        Ok(if is_negated { self.builder.not(holds) } else { holds })
    }

    /// `value as to`
    pub fn cast_number(&mut self, value: &Value, to: Prim) -> Flow {
        let (from, mut limbs) = self.limbs(value)?;
        let count = self.limb_count(to);
        let ty = self.limb_ty();
        if count == 1 {
            let id = if let [id] = limbs[..] { self.cast(from, id, to) } else { self.shorten(from, &limbs, to) };
            return Ok(Value::Scalar(to, id));
        }
        if from.is_float() {
            let limbs = limbs::from_float(&mut self.builder, limbs[0], ty, count, to.is_signed());
            return Ok(self.wide(to, limbs));
        }
        if let [id] = limbs[..] {
            let limb = [[Prim::U32, Prim::I32], [Prim::U64, Prim::I64]][usize::from(ty == Ty::I64)];
            limbs = vec![self.cast(from, id, limb[usize::from(from.is_signed())])];
        }
        let fill = if from.is_signed() { limbs::sign(&mut self.builder, &limbs) } else { self.builder.constant(ty, 0) };
        limbs.resize(count, fill);
        Ok(self.wide(to, limbs))
    }

    fn shorten(&mut self, from: Prim, limbs: &[Id], to: Prim) -> Id {
        let builder = &mut self.builder;
        if to.is_float() {
            let is_negative =
                if from.is_signed() { limbs::is_negative(builder, limbs) } else { builder.boolean(false) };
            let magnitude = limbs::negate_if(builder, is_negative, limbs);
            let ty = self.ty(to);
            let float = limbs::to_float(&mut self.builder, &magnitude, ty);
            let negated = self.builder.unary(UnaryOp::Negate, float, ty);
            return self.builder.select(is_negative, negated, float);
        }
        if !to.is_size() || builder.ty(limbs[0]) == Ty::I64 {
            return self.cast(self.limb_prim(), limbs[0], to);
        }
        let expected = self.high_word(to, limbs[0]);
        let fits = self.builder.binary(BinaryOp::Eq, limbs[1], expected);
        self.needs_width_unless(fits);
        limbs[0]
    }

    /// Integer `+`, `-` or `*` with no check, and whether the result is the mathematical one.
    pub fn overflowing(&mut self, operator: Operator, a: &Value, b: &Value) -> Flow<(Value, Id)> {
        let (prim, a) = self.limbs(a)?;
        let (_, b) = self.limbs(b)?;
        if let ([a], [b]) = (&a[..], &b[..]) {
            let Wrapped { result, exact } = self.wrapping(operator, prim, *a, *b);
            return Ok((Value::Scalar(prim, result), exact));
        }
        let (result, overflows) = match operator {
            Operator::Mul => self.wide_product(prim, &a, &b),
            Operator::Add => self.wide_sum(prim, BinaryOp::Add, &a, &b),
            _ => self.wide_sum(prim, BinaryOp::Sub, &a, &b),
        };
        Ok((self.wide(prim, result), self.builder.not(overflows)))
    }

    fn wide_sum(&mut self, prim: Prim, op: BinaryOp, a: &[Id], b: &[Id]) -> (Limbs, Id) {
        let builder = &mut self.builder;
        let (result, carry) = limbs::add(builder, op, a, b);
        if !prim.is_signed() {
            return (result, carry);
        }
        // It overflows if the carries into and out of the sign differ.
        let signs = [a, b, &result].map(|number| limbs::is_negative(builder, number));
        let overflows = signs.into_iter().fold(carry, |parity, sign| builder.binary(BinaryOp::Xor, parity, sign));
        (result, overflows)
    }

    fn wide_product(&mut self, prim: Prim, a: &[Id], b: &[Id]) -> (Limbs, Id) {
        let builder = &mut self.builder;
        let mut low = limbs::multiply(builder, a, b);
        let mut high = low.split_off(a.len());
        if prim.is_signed() {
            for (x, y) in [(a, b), (b, a)] {
                let sign = vec![limbs::sign(builder, x); a.len()];
                let correction = limbs::each(builder, BinaryOp::And, &sign, y);
                (high, _) = limbs::add(builder, BinaryOp::Sub, &high, &correction);
            }
            let sign = vec![limbs::sign(builder, &low); a.len()];
            high = limbs::each(builder, BinaryOp::Xor, &high, &sign);
        }
        (low, limbs::is_non_zero(builder, &high))
    }

    /// Shifts by the amount modulo the type's width on the host.
    pub fn shift_number(&mut self, left: bool, value: &Value, amount: Id) -> Flow {
        let (prim, limbs) = self.limbs(value)?;
        if let [id] = limbs[..] {
            return Ok(Value::Scalar(prim, self.shift(left, prim, id, amount)));
        }
        let right = if prim.is_signed() { BinaryOp::SShr } else { BinaryOp::UShr };
        let amount = self.builder.resize(amount, Ty::I32);
        let shifted = limbs::shift(&mut self.builder, if left { BinaryOp::Shl } else { right }, &limbs, amount);
        Ok(self.wide(prim, shifted))
    }

    /// A binary operator with its checks, but for the quotient and the remainder of limbs, which take a loop.
    pub fn operate(&mut self, operator: Operator, a: &Value, b: &Value) -> Flow {
        let (prim, left) = self.limbs(a)?;
        let (_, right) = self.limbs(b)?;
        let bitwise = match (operator, &left[..], &right[..]) {
            (Operator::Shl | Operator::Shr, _, [low, high @ ..]) => {
                let mut amount = *low;
                if !high.is_empty() {
                    let is_large = limbs::is_non_zero(&mut self.builder, high);
                    let large = self.builder.binary_with(BinaryOp::Or, amount, 1 << 31);
                    amount = self.builder.select(is_large, large, amount);
                }
                self.check_shift(operator, prim, amount);
                return self.shift_number(operator == Operator::Shl, a, amount);
            }
            (_, &[a], &[b]) => return self.arithmetic(operator, prim, a, b),
            (Operator::BitAnd, ..) => BinaryOp::And,
            (Operator::BitOr, ..) => BinaryOp::Or,
            (Operator::BitXor, ..) => BinaryOp::Xor,
            _ => {
                let (result, exact) = self.overflowing(operator, a, b)?;
                self.check_overflow(operator, prim, exact);
                return Ok(result);
            }
        };
        let limbs = limbs::each(&mut self.builder, bitwise, &left, &right);
        Ok(self.wide(prim, limbs))
    }

    /// `-value` or `!value`.
    pub fn negate_number(&mut self, operator: Operator, value: &Value) -> Flow {
        let (prim, limbs) = self.limbs(value)?;
        if let [id] = limbs[..] {
            return Ok(self.negate(operator, prim, id));
        }
        if operator == Operator::Not {
            let flipped = limbs.iter().map(|&limb| self.builder.not(limb)).collect();
            return Ok(self.wide(prim, flipped));
        }
        let zero = self.literal(Literal::Int(0), prim);
        let (result, exact) = self.overflowing(Operator::Sub, &zero, value)?;
        self.check_overflow(operator, prim, exact);
        Ok(result)
    }
}
