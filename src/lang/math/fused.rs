//! `mul_add` in integers, for a driver that would round the product.

use ka_macros::library;

use crate::lang::intrinsics::cast;
use crate::lang::number::{Float, Int, Number, Unsigned};

/// An integer of two words: the high one, then the low one. It holds a whole product of two significands.
type Wide<W> = (W, W);

#[library(twins)]
fn multiply<W: Unsigned>(a: W, b: W) -> Wide<W> {
    let half = W::BITS / 2;
    let mask = W::MAX >> half;
    let lowest = (a & mask).wrapping_mul(b & mask);
    let first = (a >> half).wrapping_mul(b & mask).wrapping_add(lowest >> half);
    let second = (a & mask).wrapping_mul(b >> half).wrapping_add(first & mask);
    let high = (a >> half).wrapping_mul(b >> half).wrapping_add(first >> half).wrapping_add(second >> half);
    (high, a.wrapping_mul(b))
}

#[library(twins)]
fn add<W: Unsigned>(a: Wide<W>, b: Wide<W>) -> Wide<W> {
    let low = a.1.wrapping_add(b.1);
    (a.0.wrapping_add(b.0).wrapping_add(cast(low < a.1)), low)
}

#[library(twins)]
fn negate_if<W: Unsigned>(condition: bool, value: Wide<W>) -> Wide<W> {
    if condition { add((!value.0, !value.1), (W::ZERO, W::ONE)) } else { value }
}

/// The amount must be less than the width.
#[library(twins)]
fn shift_left<W: Unsigned>(value: Wide<W>, amount: u32) -> Wide<W> {
    let (high, low) = if amount < W::BITS { value } else { (value.1, W::ZERO) };
    (high.wrapping_shl(amount) | (low >> 1).wrapping_shr(!amount), low.wrapping_shl(amount))
}

/// Sets the lowest bit if any bit is lost, which is all that rounding needs to know of them.
#[library(twins)]
fn shift_right_sticky<W: Unsigned>(value: Wide<W>, amount: u32) -> Wide<W> {
    let amount = amount.min(2 * W::BITS - 1);
    let (high, low, lost) = if amount < W::BITS { (value.0, value.1, W::ZERO) } else { (W::ZERO, value.0, value.1) };
    let spill = |word: W| (word << 1).wrapping_shl(!amount);
    (high.wrapping_shr(amount), low.wrapping_shr(amount) | spill(high) | cast((lost | spill(low)) != W::ZERO))
}

/// The significand of a finite number, with its leading one in the top bit, and the exponent of that bit.
#[library(twins)]
pub(super) fn split<T: Float>(x: T) -> (T::Bits, i32) {
    let magnitude = x.to_bits() & T::Bits::MAX >> 1;
    let biased: i32 = cast(magnitude >> T::FRACTION);
    let unit = T::Bits::ONE << T::FRACTION;
    let significand = if biased > 0 { magnitude & (unit - T::Bits::ONE) | unit } else { magnitude };
    let zeros = significand.leading_zeros();
    let exponent =
        biased.max(1).wrapping_sub(zeros as i32).wrapping_add((T::Bits::BITS - 1 - T::FRACTION) as i32 - T::BIAS);
    (significand.wrapping_shl(zeros), exponent)
}

/// The number nearest to `value`, which is not zero and whose top bit has this exponent.
#[library(twins)]
fn round<T: Float>(value: Wide<T::Bits>, exponent: i32) -> T {
    let width = T::Bits::BITS;
    let zeros =
        if value.0 != T::Bits::ZERO { value.0.leading_zeros() } else { value.1.leading_zeros().wrapping_add(width) };
    let biased = exponent.wrapping_sub(zeros as i32).wrapping_add(T::BIAS);
    // Two bits stay below the last place. A subnormal result has fewer places.
    let dropped = (2 * width - 3 - T::FRACTION).wrapping_add(1i32.wrapping_sub(biased).max(0) as u32);
    let extended = shift_right_sticky(shift_left(value, zeros), dropped).1;
    let odd = extended >> 2 & T::Bits::ONE;
    let significand = extended.wrapping_add(T::Bits::ONE).wrapping_add(odd) >> 2;
    // The leading one adds to the exponent, and so does a carry out of the rounding.
    let bits = (cast::<i32, T::Bits>(biased.max(1).wrapping_sub(1)) << T::FRACTION).wrapping_add(significand);
    T::from_bits(if biased > 2 * T::BIAS { cast::<i32, T::Bits>(2 * T::BIAS + 1) << T::FRACTION } else { bits })
}

/// `x * y + z`, rounded once.
#[library(exact)]
pub fn fused_mul_add<T: Float>(x: T, y: T, z: T) -> T {
    let is_zero = |value: T| value.to_bits() << 1 == T::Bits::ZERO;
    if !x.is_finite() || !y.is_finite() || is_zero(x) || is_zero(y) {
        return x * y + z;
    }
    if !z.is_finite() {
        return z;
    }
    let (a, x_exponent) = split(x);
    let (b, y_exponent) = split(y);
    let (c, z_exponent) = split(z);
    // Both terms leave the top two bits free, for a carry and a sign. The exponents are those of the third.
    let product_exponent = x_exponent.wrapping_add(y_exponent).wrapping_add(1);
    let addend_exponent = if is_zero(z) { product_exponent } else { z_exponent };
    let exponent = product_exponent.max(addend_exponent);
    let product = shift_right_sticky(multiply(a, b >> 2), exponent.wrapping_sub(product_exponent) as u32);
    let addend = shift_right_sticky((c >> 2, T::Bits::ZERO), exponent.wrapping_sub(addend_exponent) as u32);

    let is_negative = x.is_sign_negative() != y.is_sign_negative();
    let sum = add(product, negate_if(z.is_sign_negative() != is_negative, addend));
    if sum.0 | sum.1 == T::Bits::ZERO {
        return T::ZERO;
    }
    let changes_sign = sum.0 > T::Bits::MAX >> 1;
    let magnitude = round::<T>(negate_if(changes_sign, sum), exponent.wrapping_add(2));
    T::from_bits(magnitude.to_bits() | cast::<bool, T::Bits>(is_negative != changes_sign) << (T::Bits::BITS - 1))
}
