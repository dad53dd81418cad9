//! Sine, cosine and arctangent.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, PI};

use ka_macros::library;

use super::{Polynomial, evaluate, multiply_add, nearest_whole, of, power_of_two};
use crate::lang::intrinsics::{cast, fuses, multiply_high};
use crate::lang::number::{Float, Int, Number};

/// `(sin(r) - r) / r^3` by `r^2`, up to 0.63.
#[rustfmt::skip]
const SIN: Polynomial<3, 6> = (
    [-0.16666654, 0.008332107, -0.00019508041],
    [
        -0.16666666666666627, 0.008333333333321051, -0.00019841269828675117, 2.7557313288268823e-06,
        -2.5050693587385203e-08, 1.5892991338036107e-10,
    ],
);

/// `cos(r)` likewise.
#[rustfmt::skip]
const COS: Polynomial<5, 8> = (
    [1.0, -0.5, 0.041666646, -0.0013887298, 2.4430068e-05],
    [
        1.0, -0.5, 0.04166666666666658, -0.001388888888887102, 2.4801587287581442e-05, -2.7557313811867813e-07,
        2.087565076180328e-09, -1.1355934459232719e-11,
    ],
);

/// `(atan(t) - t) / t^3` by `t^2`, up to 1.
#[rustfmt::skip]
const ATAN: Polynomial<8, 19> = (
    [-0.33333153, 0.19993767, -0.14211003, 0.10665785, -0.0755172, 0.04320579, -0.01636408, 0.002919708],
    [
        -0.3333333333333185, 0.19999999999753829, -0.142857142712794, 0.11111110677397618, -0.09090901215262075,
        0.07692212730766934, -0.06665858968201213, 0.05877300661553784, -0.05239205885439215, 0.04673870940245465,
        -0.04092462942441664, 0.0340648009330849, -0.025822823099447455, 0.016974041050251795, -0.009181557498465597,
        0.003854343184300473, -0.0011634658631605457, 0.00022288493539719217, -2.0244182134592664e-05,
    ],
);

/// A quarter turn in parts of full width, for `f32` and for `f64`. Only fused products with them are exact.
const WIDE_QUARTER_TURN: [[f64; 3]; 2] = [
    [1.5707963705062866, -4.371138828673793e-08, -1.7151245100058819e-15],
    [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33],
];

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

/// The same for any `x` that is not negative.
#[library(twins)]
fn reduce<T: Float>(x: T) -> (u32, T) {
    let (k, quarters) = nearest_whole(x, FRAC_2_PI);
    let subtract = |rest: T, part: f64| multiply_add(k, of(-part), rest);
    let width = usize::from(T::IS_DOUBLE);
    let (rest, limits) = if fuses() {
        (WIDE_QUARTER_TURN[width].into_iter().fold(x, subtract), [1e5, 1e9])
    } else {
        (QUARTER_TURN[width].into_iter().fold(x, subtract), [6e3, 1e6])
    };
    if x < of(limits[width]) {
        return (quarters as u32, rest);
    }
    let (quarters, rest) = reduce_large(x);
    (quarters, if x.is_finite() { rest } else { of(f64::NAN) })
}

#[library(exact)]
pub fn sin_cos<T: Float>(x: T) -> (T, T) {
    let (quarters, r) = reduce(x.abs());
    let square = r * r;
    let sin = multiply_add(r * square, evaluate(square, SIN), r);
    let cos = evaluate(square, COS);
    let (sin, cos) = if quarters & 1 == 1 { (cos, sin) } else { (sin, cos) };
    let sign = !(T::Bits::MAX >> 1);
    let half_turns = |quarters: u32| cast::<u32, T::Bits>(quarters) << (T::Bits::BITS - 2);
    (
        T::from_bits(sin.to_bits() ^ (half_turns(quarters) ^ x.to_bits()) & sign),
        T::from_bits(cos.to_bits() ^ half_turns(quarters.wrapping_add(1)) & sign),
    )
}

/// The angle of a slope from 0 to 1, or if it is steep, of its reciprocal.
#[library(twins)]
fn angle_of<T: Float>(slope: T, is_steep: bool) -> T {
    let square = slope * slope;
    let angle = multiply_add(slope * square, evaluate(square, ATAN), slope);
    if is_steep { of::<T>(FRAC_PI_2) - angle } else { angle }
}

#[library(exact)]
pub fn atan<T: Float>(x: T) -> T {
    let a = x.abs();
    let is_steep = a > T::ONE;
    angle_of(if is_steep { T::ONE / a } else { a }, is_steep).copysign(x)
}

#[library(exact)]
pub fn atan2<T: Float>(y: T, x: T) -> T {
    let is_steep = y.abs() > x.abs();
    let (short, long) = if is_steep { (x, y) } else { (y, x) };
    let quotient = short.abs() / long.abs();
    // Two zeros and two infinities have no quotient.
    let diagonal = if y == T::ZERO { T::ZERO } else { T::ONE };
    let angle = angle_of(if x.abs() == y.abs() { diagonal } else { quotient }, is_steep);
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
