//! Divides integers that have several limbs.

use super::control::Control;
use super::ranges::count_up;
use super::state::Machine;
use crate::ir::{BinaryOp, Id};
use crate::primitive::Prim;
use crate::stage::emit::limbs::{self, Limbs};
use crate::stage::stop::Flow;
use crate::stage::value::Value;
use crate::syntax::{Comparison, Literal};

impl Machine {
    /// `a / b` or `a % b`, with the checks.
    pub fn divide_wide(&mut self, is_remainder: bool, a: &Value, b: &Value) -> Flow {
        let (prim, dividend) = self.emitter.limbs(a)?;
        let (_, divisor) = self.emitter.limbs(b)?;
        let mut overflows = self.builder().boolean(prim.is_signed());
        for (operand, bits) in [(a, -1 << (8 * prim.bytes() - 1)), (b, -1)] {
            let edge = self.emitter.literal(Literal::Int(bits), prim);
            let is_at_edge = self.emitter.compare_numbers(Comparison::Eq, operand, &edge)?;
            overflows = self.builder().and(overflows, is_at_edge);
        }
        let non_zero = limbs::is_non_zero(self.builder(), &divisor);
        self.emitter.check_division(is_remainder, prim, non_zero, overflows);

        let builder = self.builder();
        let [(a_sign, dividend), (b_sign, divisor)] = [dividend, divisor].map(|number| {
            let is_negative =
                if prim.is_signed() { limbs::is_negative(builder, &number) } else { builder.boolean(false) };
            (is_negative, limbs::negate_if(builder, is_negative, &number))
        });
        let sign = if is_remainder { a_sign } else { builder.binary(BinaryOp::Xor, a_sign, b_sign) };
        let both = self.divide_magnitudes(prim, dividend, &divisor)?;
        let result = limbs::negate_if(self.builder(), sign, &both[usize::from(is_remainder)]);
        Ok(self.emitter.wide(prim, result))
    }

    /// The quotient and the remainder. A divisor of zero gives any numbers.
    fn divide_magnitudes(&mut self, prim: Prim, a: Limbs, b: &[Id]) -> Flow<[Limbs; 2]> {
        let builder = self.builder();
        let ty = builder.ty(b[0]);
        match (limbs::known(builder, &a), limbs::known(builder, b)) {
            (Some(x), Some(y @ 1..)) => {
                return Ok([x / y, x % y].map(|bits| limbs::constant(builder, ty, b.len(), bits)));
            }
            (_, Some(y)) if y.is_power_of_two() => {
                let amount = builder.word(y.ilog2());
                let mask = limbs::constant(builder, ty, b.len(), y - 1);
                return Ok([
                    limbs::shift(builder, BinaryOp::UShr, &a, amount),
                    limbs::each(builder, BinaryOp::And, &a, &mask),
                ]);
            }
            _ => {}
        }
        if limbs::known(builder, &b[1..]) == Some(0) && builder.bounds(b[0]).max >> (ty.bits() / 2) == 0 {
            let divisor = builder.binary_with(BinaryOp::UMax, b[0], 1);
            return Ok(limbs::divide_short(builder, &a, divisor));
        }
        self.scoped(|machine| machine.divide_long(prim, a, b))
    }

    /// One pass for each bit that the quotient can have.
    fn divide_long(&mut self, prim: Prim, a: Limbs, b: &[Id]) -> Flow<[Limbs; 2]> {
        let builder = self.builder();
        let [a_zeros, b_zeros] = [&a[..], b].map(|number| limbs::leading_zeros(builder, number));
        let least = builder.binary(BinaryOp::UMin, a_zeros, b_zeros);
        let gap = builder.binary(BinaryOp::Sub, b_zeros, least);
        let aligned = limbs::shift(builder, BinaryOp::Shl, b, gap);
        let zeros = limbs::constant(builder, builder.ty(b[0]), b.len(), 0);
        let passes = builder.binary_with(BinaryOp::Add, gap, 1);
        let passes = self.emitter.resize_to_size(passes);
        let state = Value::tuple([zeros, a, aligned].map(|number| self.emitter.wide(prim, number)));
        let state = self.cells.push(state, None);
        let part = |machine: &mut Self, index| {
            machine.read_direct(&state).and_then(|all| Ok(machine.emitter.limbs(&all.part(index))?.1))
        };
        count_up(self, passes, &mut |machine, _, _| {
            let quotient = part(machine, 0)?;
            let rest = part(machine, 1)?;
            let divisor = part(machine, 2)?;
            let builder = machine.builder();
            let one = builder.word(1);
            let (reduced, borrows) = limbs::add(builder, BinaryOp::Sub, &rest, &divisor);
            let fits = builder.not(borrows);
            let bit = builder.resize(fits, builder.ty(rest[0]));
            let mut quotient = limbs::shift(builder, BinaryOp::Shl, &quotient, one);
            quotient[0] = builder.or(quotient[0], bit);
            let next = [
                quotient,
                limbs::select(builder, fits, &reduced, &rest),
                limbs::shift(builder, BinaryOp::UShr, &divisor, one),
            ];
            let next = Value::tuple(next.map(|number| machine.emitter.wide(prim, number)));
            machine.write_direct(&state, next)
        })?;
        Ok([part(self, 0)?, part(self, 1)?])
    }
}
