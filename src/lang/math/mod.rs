//! The transcendental functions, for both float widths.
//!
//! Vulkan has none for `f64`, and promises little for `f32`: a sine good to 11 bits, within one turn. These reduce
//! the argument exactly and evaluate a polynomial, using operations that every device rounds correctly. Where a
//! device's estimates are tight, some functions of `f32` start from those instead.
//!
//! Each polynomial is a weighted minimax fit, whose own error is under a third of a unit in the last place.

mod division;
mod exponential;
pub mod fast;
mod fused;
mod hyperbolic;
mod logarithm;
mod power;
mod trigonometric;

pub use division::{divide, sqrt};
pub use exponential::{exp, exp_m1, exp2};
pub use fused::fused_mul_add;
pub use hyperbolic::*;
use ka_macros::library;
pub use logarithm::{ln, ln_1p, log2, log10};
pub use power::*;
pub use trigonometric::*;

use super::intrinsics::{cast, estimate_inverse_sqrt, fma, fuses, has_tight_estimates};
use super::number::{Float, Number};

/// `ln 2` in two parts. The first is short, so that its product with an exponent is exact.
const LN_2_PARTS: (f64, f64) = (0.693145751953125, 1.4286068203094173e-06);

/// A number at twice the precision: the sum of a large and a small part.
type Pair<T> = (T, T);

/// The coefficients for `f32` and for `f64`, from the constant term up.
type Polynomial<const SINGLE: usize, const DOUBLE: usize> = ([f64; SINGLE], [f64; DOUBLE]);

/// A constant at the width of `T`. It folds, so an `f32` kernel needs no `f64`.
#[library(twins)]
pub fn of<T: Float>(value: f64) -> T {
    cast(value)
}

/// Whether the hardware's estimates for this type are good enough to build on.
#[library(twins)]
fn is_tight<T: Float>() -> bool {
    !T::IS_DOUBLE && has_tight_estimates()
}

/// `a * b + c`, rounded once or twice, whichever is faster.
#[library(twins)]
fn multiply_add<T: Float>(a: T, b: T, c: T) -> T {
    if fuses() { fma(a, b, c) } else { a * b + c }
}

/// `a * b - near`, with the product not rounded. `near` must be close to it.
#[library(twins)]
fn product_error<T: Float>(a: T, b: T, near: T) -> T {
    if fuses() {
        return fma(a, b, -near);
    }
    // The products of these halves are exact.
    let split = |x: T| {
        let spread = x * (power_of_two::<T>(T::FRACTION as i32 / 2 + 1) + T::ONE);
        let high = spread - (spread - x);
        (high, x - high)
    };
    let (a1, a0) = split(a);
    let (b1, b0) = split(b);
    a1 * b1 - near + a1 * b0 + a0 * b1 + a0 * b0
}

/// `a / b` within 3 ULP, for a positive divisor of moderate size. A huge one may give zero.
#[library(twins)]
fn rough_quotient<T: Float>(a: T, b: T) -> T {
    // Where it is told how to round, NVIDIA's driver makes any reciprocal exact, and so slow.
    if is_tight::<T>() { a * estimate_inverse_sqrt(b * b) } else { a / b }
}

#[library(twins)]
fn horner<T: Float, const N: usize>(x: T, coefficients: [f64; N]) -> T {
    let mut sum = of::<T>(coefficients[N - 1]);
    #[unroll]
    for k in (0..N - 1).rev() {
        sum = multiply_add(sum, x, of(coefficients[k]));
    }
    sum
}

#[library(twins)]
fn evaluate<T: Float, const SINGLE: usize, const DOUBLE: usize>(x: T, polynomial: Polynomial<SINGLE, DOUBLE>) -> T {
    if T::IS_DOUBLE { horner(x, polynomial.1) } else { horner(x, polynomial.0) }
}

/// The whole number nearest to `x * factor`, in both types. It means nothing past 2^22.
#[library(twins)]
fn nearest_whole<T: Float>(x: T, factor: f64) -> (T, i32) {
    // In a sum with this number, the last bit is the units' place.
    let shifter = power_of_two::<T>(T::FRACTION as i32) * of(1.5);
    let sum = multiply_add(x, of(factor), shifter);
    (sum - shifter, cast(sum.to_bits().wrapping_sub(shifter.to_bits())))
}

/// The exponent must be that of a normal number.
#[library(twins)]
fn power_of_two<T: Float>(exponent: i32) -> T {
    T::from_bits(cast::<i32, T::Bits>(exponent.wrapping_add(T::BIAS)) << T::FRACTION)
}

/// `x * 2^exponent`, for up to twice the range of exponents.
#[library(twins)]
fn scale<T: Float>(x: T, exponent: i32) -> T {
    let half = exponent >> 1;
    x * power_of_two(half) * power_of_two(exponent.wrapping_sub(half))
}

/// A positive finite number as a fraction in `1..2` and an exponent.
#[library(twins)]
fn decompose<T: Float>(x: T) -> (T, i32) {
    let tiny = x < T::MIN_POSITIVE;
    let bits = if tiny { x * power_of_two(60) } else { x }.to_bits();
    let exponent = cast::<T::Bits, i32>(bits >> T::FRACTION).wrapping_sub(T::BIAS + if tiny { 60 } else { 0 });
    (T::from_bits(bits & ((T::Bits::ONE << T::FRACTION) - T::Bits::ONE) | T::ONE.to_bits()), exponent)
}

/// `%`, by long division, in which every step is exact.
#[library(exact)]
pub fn remainder<T: Float>(x: T, y: T) -> T {
    let mut rest = x.abs();
    let divisor = y.abs();
    if !x.is_finite() || y.is_nan() || y == T::ZERO {
        return of(f64::NAN);
    }
    if rest < divisor {
        return x;
    }
    let (fraction, high) = decompose(rest);
    let (unit, low) = decompose(divisor);
    rest = fraction;
    for _ in low..high {
        rest = if rest >= unit { rest - unit } else { rest } * of(2.0);
    }
    scale(if rest >= unit { rest - unit } else { rest }, low).copysign(x)
}

#[library(exact)]
pub fn hypot<T: Float>(x: T, y: T) -> T {
    let larger = x.abs().max(y.abs());
    if x.is_infinite() || y.is_infinite() {
        return of(f64::INFINITY);
    }
    // Scaling by a power of two is exact, and keeps the squares in range.
    let exponent = if larger > T::ZERO { decompose(larger).1 } else { 0 };
    let x = scale(x, -exponent);
    let y = scale(y, -exponent);
    scale((x * x + y * y).sqrt(), exponent)
}

/// Fusing the difference with a product before it could give a result of the wrong sign.
#[library(exact)]
pub fn fract<T: Float>(x: T) -> T {
    x - x.trunc()
}
