//! The methods of `f32` and `f64`. The transcendental ones are in `math`.

use std::cmp::Ordering;
use std::f64::consts::PI;
use std::num::FpCategory;

use ka_macros::library;

use super::intrinsics::{self as op, approximates, bitcast};
use super::math::{self, fast, of};
use super::number::{Float, FloatReceiver, Int, Number};
use super::order::clamped;

/// The bits without the sign. Tests on these hold where a driver assumes that NaN does not exist.
#[library(twins)]
fn magnitude<T: Float>(value: T) -> T::Bits {
    value.to_bits() & T::Bits::MAX >> 1
}

#[library(FloatTwins, FloatReceiver)]
impl<T: Float> T {
    fn to_bits(self) -> T::Bits {
        bitcast(self)
    }
    fn from_bits(bits: T::Bits) -> T {
        bitcast(bits)
    }
    fn to_le_bytes(self) -> <T::Bits as Int>::Bytes {
        self.to_bits().to_le_bytes()
    }
    fn from_le_bytes(bytes: <T::Bits as Int>::Bytes) -> T {
        T::from_bits(T::Bits::from_le_bytes(bytes))
    }
    fn to_be_bytes(self) -> <T::Bits as Int>::Bytes {
        self.to_bits().to_be_bytes()
    }
    fn from_be_bytes(bytes: <T::Bits as Int>::Bytes) -> T {
        T::from_bits(T::Bits::from_be_bytes(bytes))
    }
    fn to_ne_bytes(self) -> <T::Bits as Int>::Bytes {
        self.to_bits().to_ne_bytes()
    }
    fn from_ne_bytes(bytes: <T::Bits as Int>::Bytes) -> T {
        T::from_bits(T::Bits::from_ne_bytes(bytes))
    }
    fn to_int_unchecked<I: Int>(self) -> I {
        op::cast(self)
    }
    fn classify(self) -> FpCategory {
        if self.is_normal() {
            FpCategory::Normal
        } else if self.is_subnormal() {
            FpCategory::Subnormal
        } else if self.is_finite() {
            FpCategory::Zero
        } else if self.is_nan() {
            FpCategory::Nan
        } else {
            FpCategory::Infinite
        }
    }
    fn is_nan(self) -> bool {
        magnitude(self) > magnitude::<T>(of(f64::INFINITY))
    }
    fn is_infinite(self) -> bool {
        magnitude(self) == magnitude::<T>(of(f64::INFINITY))
    }
    fn is_finite(self) -> bool {
        magnitude(self) < magnitude::<T>(of(f64::INFINITY))
    }
    fn is_normal(self) -> bool {
        self.is_finite() && magnitude(self) >= magnitude(T::MIN_POSITIVE)
    }
    fn is_subnormal(self) -> bool {
        magnitude(self) != T::Bits::ZERO && magnitude(self) < magnitude(T::MIN_POSITIVE)
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits() > T::Bits::MAX >> 1
    }
    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }
    fn total_cmp(&self, other: &T) -> Ordering {
        let key = |value: T| if value.is_sign_negative() { !value.to_bits() } else { (-value).to_bits() };
        key(*self).cmp(&key(*other))
    }
    fn next_up(self) -> T {
        let bits = self.to_bits();
        let one = T::Bits::ONE;
        if self.is_nan() || self == of(f64::INFINITY) {
            return self;
        }
        T::from_bits(if magnitude(self) == T::Bits::ZERO {
            one
        } else if self.is_sign_negative() {
            bits - one
        } else {
            bits + one
        })
    }
    fn next_down(self) -> T {
        -(-self).next_up()
    }

    fn abs(self) -> T {
        op::abs(self)
    }
    fn abs_sub(self, other: T) -> T {
        if self <= other { T::ZERO } else { self - other }
    }
    fn copysign(self, sign: T) -> T {
        T::from_bits(magnitude(self) | (sign.to_bits() ^ magnitude(sign)))
    }
    fn signum(self) -> T {
        if self.is_nan() { self } else { T::ONE.copysign(self) }
    }
    fn min(self, other: T) -> T {
        op::float_min(self, other)
    }
    fn max(self, other: T) -> T {
        op::float_max(self, other)
    }
    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        clamped(self, min, max)
    }
    fn midpoint(self, other: T) -> T {
        let sum = self + other;
        let half = of::<T>(0.5);
        if sum.is_finite() { sum * half } else { self * half + other * half }
    }

    fn floor(self) -> T {
        op::floor(self).copysign(self)
    }
    fn ceil(self) -> T {
        -(-self).floor()
    }
    fn trunc(self) -> T {
        op::floor(self.abs()).copysign(self)
    }
    fn fract(self) -> T {
        math::fract(self)
    }
    fn round(self) -> T {
        let whole = op::floor(self.abs());
        (if self.abs() - whole >= of(0.5) { whole + T::ONE } else { whole }).copysign(self)
    }
    fn round_ties_even(self) -> T {
        let nearest = self.round();
        let half = of::<T>(0.5);
        if (nearest - self).abs() == half { (nearest * half).trunc() * of(2.0) } else { nearest }
    }
    fn div_euclid(self, other: T) -> T {
        let quotient = (self / other).trunc();
        if self % other < T::ZERO { quotient - T::ONE.copysign(other) } else { quotient }
    }
    fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if rest < T::ZERO { rest + other.abs() } else { rest }
    }

    fn recip(self) -> T {
        T::ONE / self
    }
    fn sqrt(self) -> T {
        if approximates(self) { op::estimate_sqrt(self) } else { math::sqrt(self) }
    }
    fn mul_add(self, factor: T, addend: T) -> T {
        if op::fuses() { op::fma(self, factor, addend) } else { math::fused_mul_add(self, factor, addend) }
    }
    fn to_degrees(self) -> T {
        self * of(180.0 / PI)
    }
    fn to_radians(self) -> T {
        self * (of::<T>(PI) / of(180.0))
    }
    fn powi(self, exponent: i32) -> T {
        let mut base = self;
        let mut result = T::ONE;
        let mut rest = exponent.unsigned_abs();
        for _ in 0..32 - rest.leading_zeros() {
            if rest & 1 == 1 {
                result = result * base;
            }
            base = base * base;
            rest = rest >> 1;
        }
        if exponent < 0 { result.recip() } else { result }
    }
    fn powf(self, exponent: T) -> T {
        if approximates(self) { fast::powf(self, exponent) } else { math::powf(self, exponent) }
    }
    fn log(self, base: T) -> T {
        self.ln() / base.ln()
    }
    fn hypot(self, other: T) -> T {
        math::hypot(self, other)
    }
    fn sin_cos(self) -> (T, T) {
        if approximates(self) { fast::sin_cos(self) } else { math::sin_cos(self) }
    }
    fn sin(self) -> T {
        self.sin_cos().0
    }
    fn cos(self) -> T {
        self.sin_cos().1
    }
    fn tan(self) -> T {
        if approximates(self) { fast::tan(self) } else { math::tan(self) }
    }
    fn atan2(self, other: T) -> T {
        math::atan2(self, other)
    }
    fn asin(self) -> T {
        math::asin(self)
    }
    fn acos(self) -> T {
        math::acos(self)
    }
    fn cbrt(self) -> T {
        math::cbrt(self)
    }
    fn exp(self) -> T {
        if approximates(self) { fast::exp(self) } else { math::exp(self) }
    }
    fn exp2(self) -> T {
        if approximates(self) { op::estimate_exp2(self) } else { math::exp2(self) }
    }
    fn exp_m1(self) -> T {
        math::exp_m1(self)
    }
    fn ln(self) -> T {
        if approximates(self) { fast::ln(self) } else { math::ln(self) }
    }
    fn log2(self) -> T {
        if approximates(self) { op::estimate_log2(self) } else { math::log2(self) }
    }
    fn log10(self) -> T {
        if approximates(self) { fast::log10(self) } else { math::log10(self) }
    }
    fn ln_1p(self) -> T {
        math::ln_1p(self)
    }
    fn atan(self) -> T {
        math::atan(self)
    }
    fn sinh(self) -> T {
        math::sinh(self)
    }
    fn cosh(self) -> T {
        math::cosh(self)
    }
    fn tanh(self) -> T {
        if approximates(self) { fast::tanh(self) } else { math::tanh(self) }
    }
    fn asinh(self) -> T {
        math::asinh(self)
    }
    fn acosh(self) -> T {
        math::acosh(self)
    }
    fn atanh(self) -> T {
        math::atanh(self)
    }
}
