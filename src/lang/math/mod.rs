//! The transcendental functions, for both float widths.
//!
//! Vulkan has none for `f64`, and promises little for `f32`: a sine good to 11 bits, within one
//! turn. These reduce the argument exactly and sum a Taylor series, using only operations that
//! every device rounds correctly.

mod exponential;
pub mod fast;
mod fused;
mod trigonometric;

pub use exponential::*;
pub use fused::fused_mul_add;
use ka_macros::library;
pub use trigonometric::*;

use super::intrinsics::cast;
use super::number::{Float, Number};

/// A constant at the width of `T`. It folds, so an `f32` kernel needs no `f64`.
#[library(twins)]
pub fn of<T: Float>(value: f64) -> T {
    cast(value)
}

/// The sum of `coefficient(k) * x^k`, with as many terms as the width needs.
#[library(twins)]
fn series<T: Float>(x: T, [single, double]: [u32; 2], coefficient: impl Fn(u32) -> f64) -> T {
    let last = if T::IS_DOUBLE { double } else { single } - 1;
    let mut sum = of::<T>(coefficient(last));
    #[unroll]
    for k in (0..last).rev() {
        sum = sum * x + of(coefficient(k));
    }
    sum
}

#[library(twins)]
fn inverse_factorial(n: u32) -> f64 {
    let mut product = 1.0;
    #[unroll]
    for k in 2..n + 1 {
        product *= f64::from(k);
    }
    1.0 / product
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
