//! Logarithms. `ln(1 + f)` is twice the inverse hyperbolic tangent of `s = f / (2 + f)`.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use ka_macros::library;

use super::{
    LN_2_PARTS, Pair, Polynomial, evaluate, is_tight, multiply_add, of, power_of_two, product_error, rough_quotient,
};
use crate::lang::intrinsics::{cast, estimate_log2};
use crate::lang::number::{Float, Number};

/// `(2 atanh(s) - 2s) / s^3` by `s^2`, up to 0.0295.
#[rustfmt::skip]
const FROM_CUBE: Polynomial<3, 7> = (
    [0.66666776, 0.39977577, 0.29871064],
    [
        0.6666666666666735, 0.3999999999941045, 0.2857142874327159, 0.22222198485339759, 0.18183568822138568,
        0.15313936099447922, 0.1479709669279011,
    ],
);

/// `(2 atanh(s) - 2s - 2s^3 / 3) / s^5` likewise.
#[rustfmt::skip]
const FROM_FIFTH: Polynomial<3, 8> = (
    [0.40000153, 0.28547093, 0.23419517],
    [
        0.3999999999999998, 0.28571428571443797, 0.22222222217804738, 0.1818181884198614, 0.15384558565783654,
        0.1333625940738167, 0.11675878333719344, 0.11980994821265688,
    ],
);

/// Close to the root of a half, with few bits.
const LEAST_SIGNIFICAND: f64 = 181.0 / 256.0;

/// A constant, from its nearest `f64` and what that misses.
#[library(twins)]
fn pair_of<T: Float>(nearest: f64, rest: f64) -> Pair<T> {
    let high = of::<T>(nearest);
    (high, of(nearest - cast::<T, f64>(high) + rest))
}

#[library(twins)]
fn multiply<T: Float>(a: Pair<T>, b: Pair<T>) -> Pair<T> {
    let high = a.0 * b.0;
    (high, multiply_add(a.0, b.1, multiply_add(a.1, b.0, product_error(a.0, b.0, high))))
}

/// The first must be zero or the larger.
#[library(twins)]
fn add<T: Float>(a: Pair<T>, b: Pair<T>) -> Pair<T> {
    let high = a.0 + b.0;
    (high, a.0 - high + b.0 + (a.1 + b.1))
}

#[library(twins)]
pub(super) fn is_positive_normal<T: Float>(x: T) -> bool {
    let least = T::MIN_POSITIVE.to_bits();
    x.to_bits().wrapping_sub(least) < of::<T>(f64::INFINITY).to_bits() - least
}

/// `x` made normal if it is subnormal, and the power of two that this took.
#[library(twins)]
pub(super) fn normalize<T: Float>(x: T) -> (T, i32) {
    if x.to_bits() < T::MIN_POSITIVE.to_bits() { (x * power_of_two(60), 60) } else { (x, 0) }
}

/// A positive normal `x`, divided by `2^raised`, as `(1 + f) * 2^exponent` with `f` near zero.
#[library(twins)]
pub(super) fn log_parts<T: Float>((x, raised): (T, i32)) -> (T, T) {
    let least = of::<T>(LEAST_SIGNIFICAND).to_bits();
    let shifted = x.to_bits().wrapping_add(T::ONE.to_bits() - least);
    let significand = T::from_bits((shifted & ((T::Bits::ONE << T::FRACTION) - T::Bits::ONE)).wrapping_add(least));
    let exponent = cast::<T::Bits, i32>(shifted >> T::FRACTION).wrapping_sub(T::BIAS.wrapping_add(raised));
    (significand - T::ONE, cast(exponent))
}

#[library(twins)]
fn small_ln_1p<T: Float>(f: T) -> T {
    let s = rough_quotient(f, f + of(2.0));
    let square = s * s;
    multiply_add(s, multiply_add(square, evaluate(square, FROM_CUBE), -f), f)
}

/// The natural logarithm of such parts, with about 12 more bits.
#[library(twins)]
pub(super) fn precise_ln<T: Float>((f, exponent): (T, T)) -> Pair<T> {
    let reciprocal = rough_quotient(T::ONE, f + of(2.0));
    let s = f * reciprocal;
    let s = (s, -product_error(s, f, f - (s + s)) * reciprocal);
    let square = multiply(s, s);
    let (third, rest) = pair_of::<T>(2.0 / 3.0, 3.700743415417188e-17);
    let tail = evaluate(square.0, FROM_FIFTH);
    let factor = multiply_add(square.0, tail, third);
    let factor = (factor, multiply_add(square.0, tail, third - factor) + rest);
    let small = add((s.0 + s.0, s.1 + s.1), multiply(multiply(square, s), factor));
    add((exponent * of(LN_2_PARTS.0), exponent * of(LN_2_PARTS.1)), small)
}

/// A logarithm, given how to get it from the parts and what it is at 2.
#[library(twins)]
fn logarithm<T: Float>(x: T, at_two: f64, from_parts: impl Fn(T, T) -> T) -> T {
    let (x, raised) = if is_tight::<T>() { (x, 0) } else { normalize(x) };
    let (f, exponent) = log_parts((x, raised));
    let value = from_parts(f, exponent);
    if is_positive_normal(x) {
        value
    } else if is_tight::<T>() {
        estimate_log2(x) * of(at_two)
    } else if x == T::ZERO {
        of(f64::NEG_INFINITY)
    } else if x.is_sign_negative() {
        of(f64::NAN)
    } else {
        x
    }
}

#[library(exact)]
pub fn ln<T: Float>(x: T) -> T {
    logarithm(x, LN_2, |f: T, exponent: T| {
        multiply_add(exponent, of(LN_2_PARTS.0), multiply_add(exponent, of(LN_2_PARTS.1), small_ln_1p(f)))
    })
}

#[library(exact)]
pub fn log2<T: Float>(x: T) -> T {
    logarithm(x, 1.0, |f: T, exponent: T| multiply_add(small_ln_1p(f), of(LOG2_E), exponent))
}

/// The extra precision makes it exact at the powers of ten.
#[library(exact)]
pub fn log10<T: Float>(x: T) -> T {
    logarithm(x, LOG10_2, |f: T, exponent: T| {
        let (high, low) = multiply(precise_ln((f, exponent)), pair_of(LOG10_E, 1.098319650216765e-17));
        high + low
    })
}

#[library(exact)]
pub fn ln_1p<T: Float>(x: T) -> T {
    let sum = T::ONE + x;
    let log = ln(sum);
    if sum == T::ONE {
        x
    } else if log.is_finite() {
        log + rough_quotient(x - (sum - T::ONE), sum)
    } else {
        log
    }
}
