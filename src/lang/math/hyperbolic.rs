//! The hyperbolic functions and their inverses.

use std::f64::consts::{LN_2, LOG2_E};

use ka_macros::library;

use super::exponential::{exp_parts, join_parts, moderate_exp_m1};
use super::logarithm::{ln, ln_1p};
use super::{horner, is_tight, multiply_add, of, rough_quotient};
use crate::lang::intrinsics::estimate_exp2;
use crate::lang::number::Float;

/// `(tanh(x) - x) / x^3` by `x^2`, for an `f32` up to 0.6.
const TANH: [f64; 5] = [-0.333333, 0.13331936, -0.053784717, 0.020798625, -0.0058979667];

/// `exp(|x|) / 2`, which is finite a little longer than `exp`.
#[library(twins)]
fn half_exp<T: Float>(x: T) -> T {
    let (fraction, exponent) = exp_parts((x.abs(), T::ZERO));
    join_parts(x.abs(), (fraction, exponent.wrapping_sub(1)))
}

#[library(exact)]
pub fn sinh<T: Float>(x: T) -> T {
    let t = moderate_exp_m1(x.abs());
    (if x.abs() > of(20.0) { half_exp(x) } else { (t + t / (t + T::ONE)) * of(0.5) }).copysign(x)
}

#[library(exact)]
pub fn cosh<T: Float>(x: T) -> T {
    let half = half_exp(x);
    half + of::<T>(0.25) / half
}

#[library(exact)]
pub fn tanh<T: Float>(x: T) -> T {
    let a = x.abs();
    if !is_tight::<T>() {
        let t = moderate_exp_m1(a + a);
        return (if a > of(20.0) { T::ONE } else { t / (t + of(2.0)) }).copysign(x);
    }
    let square = x * x;
    let near = multiply_add(a, square * horner(square, TANH), a);
    let far = multiply_add(rough_quotient(T::ONE, estimate_exp2(a * of(2.0 * LOG2_E)) + T::ONE), of(-2.0), T::ONE);
    (if a < of(0.6) { near } else { far }).copysign(x)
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
