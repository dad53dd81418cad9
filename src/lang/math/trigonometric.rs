//! Sine, cosine and arctangent.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use ka_macros::library;

use super::{inverse_factorial, of, power_of_two, series};
use crate::lang::intrinsics::{cast, floor, multiply_high};
use crate::lang::number::{Float, Number};

/// A quarter turn in parts of 12 bits for `f32` and 33 for `f64`, then the rest. Their products
/// with a small count of quarter turns are exact.
const QUARTER_TURN: [[f64; 4]; 2] = [
    [1.5703125, 0.0004837512969970703, 7.549533620476723e-08, 2.563344151594519e-12],
    [1.5707963267341256, 6.077100506303966e-11, 2.0222662487111665e-21, 8.4784276603689e-32],
];

/// The binary digits of `2 / pi`, from 64 places before the point.
#[rustfmt::skip]
const TWO_OVER_PI: [u32; 40] = [
    0x0000_0000, 0x0000_0000, 0xa2f9_836e, 0x4e44_1529, 0xfc27_57d1, 0xf534_ddc0, 0xdb62_9599, 0x3c43_9041,
    0xfe51_63ab, 0xdebb_c561, 0xb724_6e3a, 0x424d_d2e0, 0x0649_2eea, 0x09d1_921c, 0xfe1d_eb1c, 0xb129_a73e,
    0xe882_35f5, 0x2ebb_4484, 0xe99c_7026, 0xb45f_7e41, 0x3991_d639, 0x8353_39f4, 0x9c84_5f8b, 0xbdf9_283b,
    0x1ff8_97ff, 0xde05_980f, 0xef2f_118b, 0x5a0a_6d1f, 0x6d36_7ecf, 0x27cb_09b7, 0x4f46_3f66, 0x9e5f_ea2d,
    0x7527_bac7, 0xebe5_f17b, 0x3d07_39f7, 0x8a52_92ea, 0x6bfb_5fb1, 0x1f8d_5d08, 0x5603_3046, 0xfc7b_6bab,
];

#[library(twins)]
fn alternating(k: u32) -> f64 {
    if k & 1 == 0 { -1.0 } else { 1.0 }
}

/// A large `x` as a count of quarter turns and a rest (Payne and Hanek's method): of its product
/// with `2 / pi`, only the 192 bits from the twos' place down matter.
#[library(twins)]
fn reduce_large<T: Float>(x: T) -> (u32, T) {
    let bits = x.to_bits();
    let leading = T::Bits::ONE << T::FRACTION;
    let significand = bits & (leading - T::Bits::ONE) | leading;
    let start = cast::<T::Bits, u32>(bits >> T::FRACTION).wrapping_sub(T::BIAS as u32 + T::FRACTION - 62).min(32 * 33);
    let word = start as usize / 32;
    let shift = start % 32;
    let mut product = [0u32; 6];
    #[unroll]
    for (place, factor) in [cast::<T::Bits, u32>(significand), cast(significand >> 16 >> 16)].into_iter().enumerate() {
        let mut carry = 0u32;
        #[unroll]
        for index in (place..6).rev() {
            let digits = TWO_OVER_PI[word + index] << shift | TWO_OVER_PI[word + index + 1] >> 1 >> (31 - shift);
            let (sum, first) = digits.wrapping_mul(factor).overflowing_add(carry);
            let (sum, second) = sum.overflowing_add(product[index - place]);
            product[index - place] = sum;
            carry = multiply_high(digits, factor).wrapping_add(u32::from(first) + u32::from(second));
        }
    }
    let rounds_up = product[0] >> 29 & 1;
    let digit = |index: usize, mask: u32| cast::<u32, T>((product[index] ^ rounds_up.wrapping_neg()) & mask);
    let step = power_of_two::<T>(-32);
    let rest = ((digit(3, !0) * step + digit(2, !0)) * step + digit(1, !0)) * step + digit(0, !0 >> 2);
    (
        (product[0] >> 30) + rounds_up,
        rest * power_of_two(-30) * if rounds_up == 1 { of(-FRAC_PI_2) } else { of::<T>(FRAC_PI_2) },
    )
}

#[library(exact)]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    let a = x.abs();
    let (quarters, r) = if a > of(if T::IS_DOUBLE { 1e6 } else { 6e3 }) {
        reduce_large(a)
    } else {
        let k = floor(a * of(FRAC_2_PI) + of(0.5));
        (cast(k), QUARTER_TURN[usize::from(T::IS_DOUBLE)].into_iter().fold(a, |rest, part| rest - k * of(part)))
    };
    let r = if x.is_finite() { r } else { of(f64::NAN) };
    let square = r * r;
    let sin = r + r * square * series(square, [4, 8], |k| alternating(k) * inverse_factorial(2 * k + 3));
    let cos = T::ONE + square * series(square, [5, 8], |k| alternating(k) * inverse_factorial(2 * k + 2));
    let (sin, cos) = if quarters & 1 == 1 { (cos, -sin) } else { (sin, cos) };
    let half_turn = quarters & 2 != 0;
    (if half_turn != x.is_sign_negative() { -sin } else { sin }, if half_turn { -cos } else { cos })
}

#[library(exact)]
pub fn atan<T: Float>(x: T) -> T {
    let a = x.abs();
    let (base, above, below) = if a > of(SQRT_2 + 1.0) {
        (of::<T>(FRAC_PI_2), -T::ONE, a)
    } else if a > of(SQRT_2 - 1.0) {
        (of(FRAC_PI_4), a - T::ONE, a + T::ONE)
    } else {
        (T::ZERO, a, T::ONE)
    };
    let t = above / below;
    (base + (t + t * t * t * series(t * t, [8, 20], |k| alternating(k) / f64::from(2 * k + 3)))).copysign(x)
}

#[library(exact)]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    let slope = if x.abs() != y.abs() {
        (y / x).abs()
    } else if y == T::ZERO {
        T::ZERO
    } else {
        T::ONE
    };
    let angle = atan(slope);
    (if x.is_sign_negative() { of::<T>(PI) - angle } else { angle }).copysign(y)
}

#[library(exact)]
pub fn tan<T: Float>(x: T) -> T {
    let (sin, cos) = sin_cos(x);
    sin / cos
}

#[library(exact)]
pub fn asin<T: Float>(x: T) -> T {
    atan2(x, ((T::ONE - x) * (T::ONE + x)).sqrt())
}

#[library(exact)]
pub fn acos<T: Float>(x: T) -> T {
    atan2(((T::ONE - x) * (T::ONE + x)).sqrt(), x)
}
