//! Quotients and square roots, for a device that only estimates them.
//!
//! Vulkan allows errors of several ULP, promises an `f64` no more digits than an `f32`, and promises nothing for a huge
//! or tiny divisor. So Newton's method improves an `f32` estimate, on operands of moderate size. Its last step uses
//! the exact residue, which gives the nearest result but for a few in a million.

use ka_macros::library;

use super::fused::split;
use super::{is_tight, multiply_add, of, power_of_two, product_error, scale};
use crate::lang::intrinsics::{self as op, cast, estimate_inverse_sqrt, estimate_reciprocal, estimate_sqrt};
use crate::lang::number::{Float, Int, Number};

/// Whether a number is positive, and so near 1 that no step overflows or loses bits to underflow.
#[library(twins)]
fn is_moderate<T: Float>(x: T) -> bool {
    let least = power_of_two::<T>(-40).to_bits();
    x.to_bits().wrapping_sub(least) < power_of_two::<T>(40).to_bits() - least
}

/// Unlike a comparison, this holds for no subnormal number.
#[library(twins)]
fn is_zero<T: Float>(x: T) -> bool {
    x.to_bits() << 1 == T::Bits::ZERO
}

/// A finite number's significand in `1..2`, and its exponent. It is right for subnormals, even where they are flushed.
#[library(twins)]
fn parts<T: Float>(x: T) -> (T, i32) {
    let (significand, exponent) = split(x);
    (T::from_bits(significand << 1 >> (T::Bits::BITS - T::FRACTION) | T::ONE.to_bits()), exponent)
}

#[library(twins)]
fn moderate_quotient<T: Float>(a: T, b: T) -> T {
    let improve = |inverse: T| multiply_add(-product_error(b, inverse, T::ONE), inverse, inverse);
    let inverse = improve(cast(estimate_reciprocal(cast::<T, f32>(b))));
    let inverse = if T::IS_DOUBLE { improve(inverse) } else { inverse };
    let rough = a * inverse;
    multiply_add(-product_error(rough, b, a), inverse, rough)
}

/// The quotient of any magnitudes, given what it is if neither is zero, infinite or NaN.
#[library(twins)]
fn extreme_quotient<T: Float>(a: T, b: T, significand: T, exponent: i32) -> T {
    let vanishes = is_zero(a) | b.is_infinite();
    let overflows = a.is_infinite() | is_zero(b);
    let limit = 2 * (T::BIAS - 1);
    if a.is_nan() | b.is_nan() | (vanishes & overflows) {
        of(f64::NAN)
    } else if vanishes {
        T::ZERO
    } else if overflows {
        of(f64::INFINITY)
    } else {
        scale(significand, exponent.max(-limit).min(limit))
    }
}

#[library(exact)]
pub fn divide<T: Float>(x: T, y: T) -> T {
    let a = x.abs();
    let b = y.abs();
    let is_plain = (is_moderate(a) | is_zero(a)) & is_moderate(b);
    let ((dividend, high), (divisor, low)) = if is_plain { ((a, 0), (b, 0)) } else { (parts(a), parts(b)) };
    let quotient = moderate_quotient(dividend, divisor);
    let magnitude = if is_plain { quotient } else { extreme_quotient(a, b, quotient, high.wrapping_sub(low)) };
    T::from_bits(magnitude.to_bits() | (x.to_bits() ^ y.to_bits()) & !(T::Bits::MAX >> 1))
}

#[library(twins)]
fn moderate_root<T: Float>(square: T) -> T {
    let half = of::<T>(0.5);
    // The slope is half the reciprocal of the root, and has the same relative error.
    let improve = |(root, slope): (T, T)| {
        let error = -product_error(root, slope, half);
        (multiply_add(root, error, root), multiply_add(slope, error, slope))
    };
    let inverse: T = cast(estimate_inverse_sqrt(cast::<T, f32>(square)));
    let better = improve((square * inverse, inverse * half));
    let (root, slope) = if T::IS_DOUBLE { improve(better) } else { better };
    multiply_add(-product_error(root, root, square), slope, root)
}

/// A tight estimate is already right for zeros, infinity and negative numbers, whose correction is not finite. Below
/// about 2^-100 the correction underflows, which leaves the estimate's last bit.
#[library(twins)]
fn tight_root<T: Float>(x: T) -> T {
    let root = estimate_sqrt(x);
    let better = multiply_add(multiply_add(-root, root, x), estimate_inverse_sqrt(x) * of(0.5), root);
    if better < of(f64::INFINITY) { better } else { root }
}

#[library(exact)]
pub fn sqrt<T: Float>(x: T) -> T {
    if is_tight::<T>() {
        return tight_root(x);
    }
    if op::divides_exactly() {
        return op::sqrt(x);
    }
    let is_plain = is_moderate(x);
    let (significand, exponent) = if is_plain { (x, 0) } else { parts(x) };
    let root = moderate_root(if exponent & 1 == 1 { significand + significand } else { significand });
    if is_plain {
        root
    } else if x.is_sign_negative() & !is_zero(x) {
        of(f64::NAN)
    } else if is_zero(x) | !x.is_finite() {
        x
    } else {
        root * power_of_two(exponent >> 1)
    }
}
