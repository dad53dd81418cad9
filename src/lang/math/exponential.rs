//! Exponentials.

use std::f64::consts::{LN_2, LOG2_E};

use ka_macros::library;

use super::{LN_2_PARTS, Pair, Polynomial, evaluate, is_tight, multiply_add, nearest_whole, of, power_of_two, scale};
use crate::lang::intrinsics::{cast, estimate_exp2};
use crate::lang::number::Float;

/// `(exp(r) - 1 - r) / r^2`, for `|r|` up to 0.347.
#[rustfmt::skip]
const EXP: Polynomial<5, 10> = (
    [0.49999997, 0.16666543, 0.041667506, 0.008366556, 0.0013864287],
    [
        0.5000000000000006, 0.16666666666666602, 0.0416666666665735, 0.008333333333380861, 0.0013888888932454136,
        0.0001984126973895404, 2.480150431735896e-05, 2.7557388825916855e-06, 2.7626391039574825e-07,
        2.5059961040135506e-08,
    ],
);

#[library(twins)]
fn small_exp_m1<T: Float>(r: T) -> T {
    multiply_add(r * r, evaluate(r, EXP), r)
}

/// `exp(x)` as `(1 + fraction) * 2^exponent`. The parts mean nothing for a huge `x`.
#[library(twins)]
pub(super) fn exp_parts<T: Float>(x: Pair<T>) -> (T, i32) {
    let (k, exponent) = nearest_whole(x.0, LOG2_E);
    let r = multiply_add(k, of(-LN_2_PARTS.0), x.0) + multiply_add(k, of(-LN_2_PARTS.1), x.1);
    (small_exp_m1(r), exponent)
}

/// The value of such parts, or where their `x` is huge, the limit.
#[library(twins)]
pub(super) fn join_parts<T: Float>(x: T, (fraction, exponent): (T, i32)) -> T {
    let significand = T::ONE + fraction;
    if x.abs() < of(f64::from(T::BIAS - 3) * LN_2) {
        T::from_bits(significand.to_bits().wrapping_add(cast::<i32, T::Bits>(exponent) << T::FRACTION))
    } else if x.abs() < of(f64::from(T::BIAS + 64) * LN_2) {
        scale(significand, exponent)
    } else if x < T::ZERO {
        T::ZERO
    } else {
        x * of(f64::INFINITY)
    }
}

#[library(exact)]
pub fn exp<T: Float>(x: T) -> T {
    if !is_tight::<T>() {
        return join_parts(x, exp_parts((x, T::ZERO)));
    }
    // The product is rounded, so the estimate is that of `x - lost`.
    let product = x * of(LOG2_E);
    let high = of::<T>(LN_2);
    let lost = multiply_add(product, of(cast::<T, f64>(high) - LN_2), multiply_add(product, -high, x));
    let estimate = estimate_exp2(product);
    let corrected = multiply_add(estimate, lost, estimate);
    if corrected > T::ZERO { corrected } else { estimate }
}

#[library(exact)]
pub fn exp2<T: Float>(x: T) -> T {
    if is_tight::<T>() {
        return estimate_exp2(x);
    }
    let (k, exponent) = nearest_whole(x, 1.0);
    join_parts(x * of(LN_2), (small_exp_m1((x - k) * of(LN_2)), exponent))
}

/// `exp(x) - 1`, for `|x|` up to 80.
#[library(twins)]
pub(super) fn moderate_exp_m1<T: Float>(x: T) -> T {
    let (fraction, exponent) = exp_parts((x, T::ZERO));
    let power = power_of_two::<T>(exponent);
    multiply_add(power, fraction, power - T::ONE)
}

#[library(exact)]
pub fn exp_m1<T: Float>(x: T) -> T {
    let moderate = moderate_exp_m1(x).copysign(x);
    if x.abs() < of(40.0) { moderate } else { join_parts(x, exp_parts((x, T::ZERO))) - T::ONE }
}
