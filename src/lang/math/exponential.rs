//! Exponentials, logarithms, and what is made from them.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E, SQRT_2};

use ka_macros::library;

use super::{decompose, inverse_factorial, of, power_of_two, scale, series};
use crate::lang::intrinsics::{cast, floor};
use crate::lang::number::Float;

/// `ln 2` in two parts. The first is short, so that its product with an exponent is exact.
const LN_2_PARTS: (f64, f64) = (0.693145751953125, 1.4286068203094173e-06);

/// A number at twice the precision: the sum of a large and a small part.
type Pair<T> = (T, T);

/// A constant, from its nearest `f64` and what that misses.
#[library(twins)]
fn pair_of<T: Float>(nearest: f64, rest: f64) -> Pair<T> {
    let high = of::<T>(nearest);
    (high, of(nearest - cast::<T, f64>(high) + rest))
}

#[library(twins)]
fn add<T: Float>(a: Pair<T>, b: Pair<T>) -> Pair<T> {
    let sum = a.0 + b.0;
    let from_b = sum - a.0;
    let error = (a.0 - (sum - from_b)) + (b.0 - from_b) + (a.1 + b.1);
    let high = sum + error;
    (high, error - (high - sum))
}

/// Splits each factor into halves whose products are exact, since not every device fuses.
#[library(twins)]
fn multiply<T: Float>(a: Pair<T>, b: Pair<T>) -> Pair<T> {
    let split = |x: T| {
        let spread = x * (power_of_two::<T>(T::FRACTION as i32 / 2 + 1) + T::ONE);
        let high = spread - (spread - x);
        (high, x - high)
    };
    let (a1, a0) = split(a.0);
    let (b1, b0) = split(b.0);
    let product = a.0 * b.0;
    (product, (a1 * b1 - product + a1 * b0 + a0 * b1 + a0 * b0) + (a.0 * b.1 + a.1 * b.0))
}

/// The whole number nearest to `x`, limited to where a power of two is finite and not zero.
#[library(twins)]
fn nearest_exponent<T: Float>(x: T) -> T {
    let limit = cast::<i32, T>(T::BIAS + 64);
    floor(x.max(-limit).min(limit) + of(0.5))
}

/// `exp(r) - 1` for a small `r`. A larger one only comes with an exponent that is out of range.
#[library(twins)]
fn small_exp_m1<T: Float>(r: T) -> T {
    let r = if r.abs() > T::ONE { T::ZERO } else { r };
    r + r * r * series(r, [6, 12], |k| inverse_factorial(k + 2))
}

/// `exp(x)` as `(1 + fraction) * 2^exponent`.
#[library(twins)]
fn exp_parts<T: Float>(x: Pair<T>) -> (T, i32) {
    let k = nearest_exponent(x.0 * of(LOG2_E));
    (small_exp_m1(x.0 - k * of(LN_2_PARTS.0) - (k * of(LN_2_PARTS.1) - x.1)), cast(k))
}

#[library(exact)]
pub fn exp<T: Float>(x: T) -> T {
    let (fraction, exponent) = exp_parts((x, T::ZERO));
    scale(T::ONE + fraction, exponent)
}

#[library(exact)]
pub fn exp2<T: Float>(x: T) -> T {
    let k = nearest_exponent(x);
    scale(T::ONE + small_exp_m1((x - k) * of(LN_2)), cast(k))
}

#[library(exact)]
pub fn exp_m1<T: Float>(x: T) -> T {
    let (fraction, exponent) = exp_parts((x, T::ZERO));
    let power = power_of_two::<T>(exponent.clamp(-60, 60));
    if x == T::ZERO {
        x
    } else if exponent > 60 {
        scale(T::ONE + fraction, exponent)
    } else {
        power * fraction + (power - T::ONE)
    }
}

/// A positive finite `x` as `(1 + f) * 2^exponent` with `f` near zero.
#[library(twins)]
fn log_parts<T: Float>(x: T) -> (T, T) {
    let (fraction, exponent) = decompose(x);
    let high = fraction > of(SQRT_2);
    (if high { fraction * of(0.5) } else { fraction } - T::ONE, cast(exponent + i32::from(high)))
}

/// `ln(1 + f)`, as twice the inverse hyperbolic tangent of `f / (2 + f)`.
#[library(twins)]
fn small_ln_1p<T: Float>(f: T) -> T {
    let s = f / (f + of(2.0));
    f - s * (f - s * s * series(s * s, [4, 10], |k| 2.0 / f64::from(2 * k + 3)))
}

/// The same at twice the precision, for any positive finite `x`.
#[library(twins)]
fn precise_ln<T: Float>(x: T) -> Pair<T> {
    let (f, exponent) = log_parts(x);
    let divisor = add((f, T::ZERO), (of(2.0), T::ZERO));
    let quotient = f / divisor.0;
    let back = multiply((quotient, T::ZERO), divisor);
    let s = (quotient, (f - back.0 - back.1) / divisor.0);
    let square = multiply(s, s);
    let tail = square.0 * series(square.0, [5, 11], |k| 2.0 / f64::from(2 * k + 5));
    let rest = multiply(multiply(square, s), add(pair_of(2.0 / 3.0, 3.700743415417188e-17), (tail, T::ZERO)));
    add(multiply((exponent, T::ZERO), pair_of(LN_2, 2.3190468138462996e-17)), add((s.0 + s.0, s.1 + s.1), rest))
}

/// `value`, unless `x` is one of the arguments at which every logarithm is the same.
#[library(twins)]
fn log_or_special<T: Float>(x: T, value: T) -> T {
    if x == T::ZERO {
        of(f64::NEG_INFINITY)
    } else if x < T::ZERO {
        of(f64::NAN)
    } else if x.is_finite() {
        value
    } else {
        x
    }
}

#[library(exact)]
pub fn ln<T: Float>(x: T) -> T {
    let (f, exponent) = log_parts(x.abs());
    log_or_special(x, exponent * of(LN_2_PARTS.0) + (small_ln_1p(f) + exponent * of(LN_2_PARTS.1)))
}

#[library(exact)]
pub fn log2<T: Float>(x: T) -> T {
    let (f, exponent) = log_parts(x.abs());
    log_or_special(x, exponent + small_ln_1p(f) * of(LOG2_E))
}

/// The extra precision makes it exact at the powers of ten.
#[library(exact)]
pub fn log10<T: Float>(x: T) -> T {
    let (high, low) = multiply(precise_ln(x.abs()), pair_of(LOG10_E, 1.098319650216765e-17));
    log_or_special(x, high + low)
}

#[library(exact)]
pub fn ln_1p<T: Float>(x: T) -> T {
    let sum = T::ONE + x;
    let log = ln(sum);
    if sum == T::ONE {
        x
    } else if log.is_finite() {
        log + (x - (sum - T::ONE)) / sum
    } else {
        log
    }
}

#[library(exact)]
pub fn powf<T: Float>(x: T, y: T) -> T {
    let base = x.abs();
    let huge = power_of_two::<T>(T::FRACTION as i32 + 16);
    let whole = floor(y) == y;
    let half = y * of(0.5);
    // Any larger exponent overflows or underflows just the same.
    let (fraction, exponent) = exp_parts(multiply(precise_ln(base), (y.max(-huge).min(huge), T::ZERO)));
    let magnitude = if base == T::ZERO || base.is_infinite() {
        if (base == T::ZERO) == (y < T::ZERO) { of(f64::INFINITY) } else { T::ZERO }
    } else {
        scale(T::ONE + fraction, exponent)
    };
    if y == T::ZERO || x == T::ONE {
        T::ONE
    } else if x.is_nan() || y.is_nan() || (x < T::ZERO && x.is_finite() && !whole) {
        of(f64::NAN)
    } else if whole && floor(half) != half {
        magnitude.copysign(x)
    } else {
        magnitude
    }
}

#[library(exact)]
pub fn cbrt<T: Float>(x: T) -> T {
    let estimate = exp(ln(x.abs()) / of(3.0)).copysign(x);
    if x == T::ZERO || !x.is_finite() { x } else { estimate + (x / (estimate * estimate) - estimate) / of(3.0) }
}

/// `exp(|x|) / 2`, which is finite a little longer than `exp`.
#[library(twins)]
fn half_exp<T: Float>(x: T) -> T {
    let (fraction, exponent) = exp_parts((x.abs(), T::ZERO));
    scale(T::ONE + fraction, exponent - 1)
}

#[library(exact)]
pub fn sinh<T: Float>(x: T) -> T {
    let t = exp_m1(x.abs());
    (if x.abs() > of(20.0) { half_exp(x) } else { (t + t / (t + T::ONE)) * of(0.5) }).copysign(x)
}

#[library(exact)]
pub fn cosh<T: Float>(x: T) -> T {
    let half = half_exp(x);
    half + of::<T>(0.25) / half
}

#[library(exact)]
pub fn tanh<T: Float>(x: T) -> T {
    let t = exp_m1(x.abs() + x.abs());
    (if x.abs() > of(20.0) { T::ONE } else { t / (t + of(2.0)) }).copysign(x)
}

#[library(exact)]
pub fn asinh<T: Float>(x: T) -> T {
    let a = x.abs();
    let square = x * x;
    (if a > of(1e9) { ln(a) + of(LN_2) } else { ln_1p(a + square / (T::ONE + (T::ONE + square).sqrt())) }).copysign(x)
}

#[library(exact)]
pub fn acosh<T: Float>(x: T) -> T {
    let t = x - T::ONE;
    if t < T::ZERO {
        of(f64::NAN)
    } else if x > of(1e9) {
        ln(x) + of(LN_2)
    } else {
        ln_1p(t + (t * (x + T::ONE)).sqrt())
    }
}

#[library(exact)]
pub fn atanh<T: Float>(x: T) -> T {
    let a = x.abs();
    (ln_1p((a + a) / (T::ONE - a)) * of(0.5)).copysign(x)
}
