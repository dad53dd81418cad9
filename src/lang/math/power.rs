//! Powers and cube roots.

use ka_macros::library;

use super::exponential::{exp, exp_parts, join_parts};
use super::logarithm::{is_positive_normal, ln, log_parts, normalize, precise_ln};
use super::{multiply_add, of, power_of_two, product_error};
use crate::lang::intrinsics::floor;
use crate::lang::number::Float;

#[library(exact)]
pub fn powf<T: Float>(x: T, y: T) -> T {
    // Any larger exponent overflows or underflows just the same.
    let huge = power_of_two::<T>(T::FRACTION as i32 + 16);
    let exponent = y.max(-huge).min(huge);
    let log = precise_ln(log_parts(normalize(x.abs())));
    let product = log.0 * exponent;
    let rest = multiply_add(log.1, exponent, product_error(log.0, exponent, product));
    let magnitude = join_parts(product, exp_parts((product, rest)));
    if is_positive_normal(x) & !y.is_nan() { magnitude } else { special_power(x, y, magnitude) }
}

/// `magnitude` is that of the result, if `x` is finite and not zero and `y` is a number.
#[library(twins)]
fn special_power<T: Float>(x: T, y: T, mut magnitude: T) -> T {
    let whole = floor(y) == y;
    let half = y * of(0.5);
    if x == T::ZERO || x.is_infinite() {
        magnitude = if (x == T::ZERO) == (y < T::ZERO) { of(f64::INFINITY) } else { T::ZERO };
    }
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
    let third = of::<T>(1.0 / 3.0);
    let estimate = exp(ln(x.abs()) * third).copysign(x);
    let better = multiply_add(x / (estimate * estimate) - estimate, third, estimate);
    if x == T::ZERO || !x.is_finite() { x } else { better }
}
