//! The functions of `f32` under `fast_math`, straight from the hardware's approximations.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, TAU};

use ka_macros::library;

use super::{of, power_of_two};
use crate::lang::intrinsics::{estimate_cos, estimate_exp2, estimate_log2, estimate_sin, floor, has_tight_estimates};
use crate::lang::number::{Float, Int};

#[library(twins)]
pub fn exp<T: Float>(x: T) -> T {
    estimate_exp2(x * of(LOG2_E))
}

#[library(twins)]
pub fn ln<T: Float>(x: T) -> T {
    estimate_log2(x) * of(LN_2)
}

#[library(twins)]
pub fn log10<T: Float>(x: T) -> T {
    estimate_log2(x) * of(LOG10_2)
}

/// A negative base with a whole exponent works, and so does an exponent of zero. That costs nothing
/// where the exponent is a constant.
#[library(exact)]
pub fn powf<T: Float>(x: T, y: T) -> T {
    // From this number up every float is whole, and the last bit of a sum with it is the units' place.
    let whole = power_of_two::<T>(T::FRACTION as i32);
    let size = y.abs().min(whole);
    let rounded = size + whole;
    let magnitude = estimate_exp2(y * estimate_log2(if rounded - whole == size { x.abs() } else { x }));
    let sign = x.to_bits() & rounded.to_bits() << (T::Bits::BITS - 1);
    if y == T::ZERO { T::ONE } else { T::from_bits(magnitude.to_bits() | sign) }
}

/// Vulkan promises a sine only within half a turn of zero.
#[library(twins)]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    let angle = if has_tight_estimates() { x } else { x - floor(x * of(1.0 / TAU) + of(0.5)) * of(TAU) };
    (estimate_sin(angle), estimate_cos(angle))
}

#[library(twins)]
pub fn tan<T: Float>(x: T) -> T {
    let (sin, cos) = sin_cos(x);
    sin / cos
}

#[library(twins)]
pub fn tanh<T: Float>(x: T) -> T {
    T::ONE - of::<T>(2.0) / (estimate_exp2(x * of(2.0 * LOG2_E)) + T::ONE)
}
