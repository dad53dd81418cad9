//! Integers that are wider than the device's: 128 bits everywhere, and 64 on a device without those.
//!
//! Such a number is a list of *limbs*, the lowest first, and each limb is as wide as the device allows.

use crate::ir::{BinaryOp, Builder, Id, Ty, UnaryOp};

pub type Limbs = Vec<Id>;

fn width(builder: &Builder, a: &[Id]) -> u32 {
    builder.ty(a[0]).bits()
}

fn zero(builder: &mut Builder, a: &[Id]) -> Id {
    builder.constant(builder.ty(a[0]), 0)
}

pub fn constant(builder: &mut Builder, ty: Ty, count: usize, bits: u128) -> Limbs {
    (0..count as u32).map(|index| builder.constant(ty, (bits >> (index * ty.bits())) as u64)).collect()
}

pub fn known(builder: &Builder, a: &[Id]) -> Option<u128> {
    a.iter().rev().try_fold(0, |bits, &limb| Some(bits << width(builder, a) | u128::from(builder.known(limb)?)))
}

pub fn each(builder: &mut Builder, op: BinaryOp, a: &[Id], b: &[Id]) -> Limbs {
    a.iter().zip(b).map(|(&a, &b)| builder.binary(op, a, b)).collect()
}

pub fn select(builder: &mut Builder, condition: Id, a: &[Id], b: &[Id]) -> Limbs {
    a.iter().zip(b).map(|(&a, &b)| builder.select(condition, a, b)).collect()
}

pub fn is_non_zero(builder: &mut Builder, a: &[Id]) -> Id {
    let any = a[1..].iter().fold(a[0], |any, &limb| builder.or(any, limb));
    builder.non_zero(any)
}

pub fn is_negative(builder: &mut Builder, a: &[Id]) -> Id {
    builder.binary_with(BinaryOp::SLt, a[a.len() - 1], 0)
}

/// A limb with the sign in each bit.
pub fn sign(builder: &mut Builder, a: &[Id]) -> Id {
    builder.shift(BinaryOp::SShr, a[a.len() - 1], width(builder, a) - 1)
}

pub fn equal(builder: &mut Builder, a: &[Id], b: &[Id]) -> Id {
    let same = each(builder, BinaryOp::Eq, a, b);
    same[1..].iter().fold(same[0], |all, &same| builder.and(all, same))
}

pub fn less(builder: &mut Builder, is_signed: bool, a: &[Id], b: &[Id]) -> Id {
    let mut less = builder.boolean(false);
    for (index, (&x, &y)) in a.iter().zip(b).enumerate() {
        let op = if is_signed && index + 1 == a.len() { BinaryOp::SLt } else { BinaryOp::ULt };
        let here = builder.binary(op, x, y);
        let is_tie = builder.binary(BinaryOp::Eq, x, y);
        let below = builder.and(is_tie, less);
        less = builder.or(here, below);
    }
    less
}

/// The sum or the difference, and whether it carries or borrows.
pub fn add(builder: &mut Builder, op: BinaryOp, a: &[Id], b: &[Id]) -> (Limbs, Id) {
    let step = |builder: &mut Builder, x: Id, y: Id| {
        let result = builder.binary(op, x, y);
        let (low, high) = if op == BinaryOp::Add { (result, y) } else { (x, y) };
        (result, builder.binary(BinaryOp::ULt, low, high))
    };
    let mut carry = builder.boolean(false);
    let mut limbs = Vec::new();
    for (&x, &y) in a.iter().zip(b) {
        let (partial, first) = step(builder, x, y);
        let carried = builder.resize(carry, builder.ty(x));
        let (limb, second) = step(builder, partial, carried);
        carry = builder.or(first, second);
        limbs.push(limb);
    }
    (limbs, carry)
}

/// `-a` where the condition holds.
pub fn negate_if(builder: &mut Builder, condition: Id, a: &[Id]) -> Limbs {
    let zeros = vec![zero(builder, a); a.len()];
    let (negated, _) = add(builder, BinaryOp::Sub, &zeros, a);
    select(builder, condition, &negated, a)
}

/// The whole unsigned product, which has twice as many limbs.
pub fn multiply(builder: &mut Builder, a: &[Id], b: &[Id]) -> Limbs {
    let zero = zero(builder, a);
    let mut product = vec![zero; 2 * a.len()];
    for (row, &x) in a.iter().enumerate() {
        let mut carry = zero;
        for (column, &y) in b.iter().enumerate() {
            // A product of two limbs leaves room for two more.
            let mut pair = vec![builder.binary(BinaryOp::Mul, x, y), builder.binary(BinaryOp::MulHigh, x, y)];
            for term in [product[row + column], carry] {
                (pair, _) = add(builder, BinaryOp::Add, &pair, &[term, zero]);
            }
            product[row + column] = pair[0];
            carry = pair[1];
        }
        product[row + b.len()] = carry;
    }
    product
}

/// `Shl`, `UShr` or `SShr` by a 32-bit amount, modulo the whole width.
pub fn shift(builder: &mut Builder, op: BinaryOp, a: &[Id], amount: Id) -> Limbs {
    let bits = width(builder, a);
    let is_left = op == BinaryOp::Shl;
    let fill = if op == BinaryOp::SShr { sign(builder, a) } else { zero(builder, a) };
    // In this order, bits move towards the first limb.
    let mut limbs = a.to_vec();
    if is_left {
        limbs.reverse();
    }
    for stage in 0..a.len().ilog2() {
        let bit = builder.binary_with(BinaryOp::And, amount, u64::from(bits) << stage);
        let moves = builder.non_zero(bit);
        let moved: Limbs = (0..a.len()).map(|index| limbs.get(index + (1 << stage)).copied().unwrap_or(fill)).collect();
        limbs = select(builder, moves, &moved, &limbs);
    }
    let near = builder.binary_with(BinaryOp::And, amount, (bits - 1).into());
    let far = builder.binary_with(BinaryOp::Xor, near, (bits - 1).into());
    let (along, against) = if is_left { (BinaryOp::Shl, BinaryOp::UShr) } else { (BinaryOp::UShr, BinaryOp::Shl) };
    let mut shifted = Vec::new();
    for (index, &limb) in limbs.iter().enumerate() {
        // Two shifts bring in the neighbour's bits, since one by the whole width is undefined.
        let neighbour = builder.shift(against, limbs.get(index + 1).copied().unwrap_or(fill), 1);
        let incoming = builder.binary(against, neighbour, far);
        let own = builder.binary(along, limb, near);
        shifted.push(builder.or(own, incoming));
    }
    if is_left {
        shifted.reverse();
    }
    shifted
}

/// The 32-bit words, the lowest first.
pub fn words(builder: &mut Builder, a: &[Id]) -> Vec<Id> {
    a.iter().flat_map(|&limb| builder.to_words(limb)).collect()
}

pub fn leading_zeros(builder: &mut Builder, a: &[Id]) -> Id {
    let mut count = builder.word(0);
    for word in words(builder, a) {
        let own = builder.unary(UnaryOp::LeadingZeros, word, Ty::I32);
        let with_lower = builder.binary_with(BinaryOp::Add, count, 32);
        let is_set = builder.non_zero(word);
        count = builder.select(is_set, own, with_lower);
    }
    count
}

/// The quotient and the remainder, for a divisor that fits in half a limb.
pub fn divide_short(builder: &mut Builder, a: &[Id], divisor: Id) -> [Limbs; 2] {
    let half = width(builder, a) / 2;
    let mut rest = zero(builder, a);
    let mut quotient = vec![rest; a.len()];
    let mut remainder = quotient.clone();
    for (&limb, digits) in a.iter().zip(&mut quotient).rev() {
        for position in [half, 0] {
            let digit = builder.shift(BinaryOp::UShr, limb, position);
            let digit = builder.binary_with(BinaryOp::And, digit, (1 << half) - 1);
            let above = builder.shift(BinaryOp::Shl, rest, half);
            let part = builder.or(above, digit);
            let times = builder.binary(BinaryOp::UDiv, part, divisor);
            let times = builder.shift(BinaryOp::Shl, times, position);
            *digits = builder.or(*digits, times);
            rest = builder.binary(BinaryOp::URem, part, divisor);
        }
    }
    remainder[0] = rest;
    [quotient, remainder]
}

/// The bits of a float's fraction, and the bias of its exponent.
fn format(float: Ty) -> (u32, u64) {
    if float == Ty::F32 { (23, 127) } else { (52, 1023) }
}

/// The float that is nearest to an unsigned number.
pub fn to_float(builder: &mut Builder, a: &[Id], float: Ty) -> Id {
    let (fraction, bias) = format(float);
    let zeros = leading_zeros(builder, a);
    let normal = shift(builder, BinaryOp::Shl, a, zeros);
    let words = words(builder, &normal);
    let (low, high) = words.split_at(words.len() - float.bits() as usize / 32);
    let mut top = builder.join_words(float.as_int(), high);
    // All that is cut off decides a tie as one bit does.
    if !low.is_empty() {
        let is_inexact = is_non_zero(builder, low);
        let sticky = builder.resize(is_inexact, float.as_int());
        top = builder.or(top, sticky);
    }
    let rounded = builder.unary(UnaryOp::UnsignedToFloat, top, float);
    let highest = builder.word(bias as u32 + 32 * low.len() as u32);
    let exponent = builder.binary(BinaryOp::Sub, highest, zeros);
    let exponent = builder.resize(exponent, float.as_int());
    let scale = builder.shift(BinaryOp::Shl, exponent, fraction);
    let scale = builder.unary(UnaryOp::Bitcast, scale, float);
    builder.binary(BinaryOp::FMul, rounded, scale)
}

/// A float as an integer with this many limbs of a type, as `as` gives it.
pub fn from_float(builder: &mut Builder, value: Id, ty: Ty, count: usize, is_signed: bool) -> Limbs {
    let float = builder.ty(value);
    let (fraction, bias) = format(float);
    let bits = builder.unary(UnaryOp::Bitcast, value, float.as_int());
    let is_negative = is_negative(builder, &[bits]);
    let magnitude = builder.binary_with(BinaryOp::And, bits, float.mask() >> 1);
    let below_power =
        |builder: &mut Builder, power: u64| builder.binary_with(BinaryOp::ULt, magnitude, (bias + power) << fraction);
    let whole_bits = count as u32 * ty.bits();

    // With the leading one in the top bit, every result is a shift to the right.
    let top = builder.shift(BinaryOp::Shl, bits, float.bits() - 1 - fraction);
    let top = builder.binary_with(BinaryOp::Or, top, 1 << (float.bits() - 1));
    let mut words = builder.to_words(top);
    words.splice(..0, vec![builder.word(0); whole_bits as usize / 32 - words.len()]);
    let limbs: Limbs = words.chunks(ty.bits() as usize / 32).map(|words| builder.join_words(ty, words)).collect();
    let exponent = builder.shift(BinaryOp::UShr, magnitude, fraction);
    let exponent = builder.resize(exponent, Ty::I32);
    let highest = builder.word(bias as u32 + whole_bits - 1);
    let amount = builder.binary(BinaryOp::Sub, highest, exponent);
    let inside = shift(builder, BinaryOp::UShr, &limbs, amount);

    let limit = constant(builder, ty, count, u128::MAX >> (128 - whole_bits + u32::from(is_signed)));
    let fits = below_power(builder, (whole_bits - u32::from(is_signed)).into());
    let mut is_zero = below_power(builder, 0);
    let infinity = builder.constant(float.as_int(), (2 * bias + 1) << fraction);
    let is_nan = builder.binary(BinaryOp::ULt, infinity, magnitude);
    is_zero = builder.or(is_zero, is_nan);
    let result = if is_signed {
        let inside = negate_if(builder, is_negative, &inside);
        let flip = builder.resize(is_negative, ty);
        let zeros = constant(builder, ty, count - 1, 0);
        let (limit, _) = add(builder, BinaryOp::Add, &limit, &[vec![flip], zeros].concat());
        select(builder, fits, &inside, &limit)
    } else {
        is_zero = builder.or(is_zero, is_negative);
        select(builder, fits, &inside, &limit)
    };
    let zeros = constant(builder, ty, count, 0);
    select(builder, is_zero, &zeros, &result)
}
