//! num-complex's `Complex`. Each operation rounds where that crate's does.

use ka_macros::library;
use num_complex::Complex;

use crate::lang::number::Number;

#[library(mirrors = num_complex::Complex)]
#[derive(Clone, PartialEq)]
struct Complex<T> {
    re: T,
    im: T,
}

#[library(ComplexTwins)]
impl<T: Number> Complex<T> {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }
    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }
    fn norm_sqr(&self) -> T {
        self.re * self.re + self.im * self.im
    }
    fn scale(&self, factor: T) -> Complex<T> {
        Complex { re: self.re * factor, im: self.im * factor }
    }
    fn unscale(&self, divisor: T) -> Complex<T> {
        Complex { re: self.re / divisor, im: self.im / divisor }
    }
}

#[library(SignedComplexTwins)]
impl<T: Number + std::ops::Neg<Output = T>> Complex<T> {
    fn conj(&self) -> Complex<T> {
        Complex { re: self.re, im: -self.im }
    }
    fn inv(&self) -> Complex<T> {
        let square = self.re * self.re + self.im * self.im;
        Complex { re: self.re / square, im: -self.im / square }
    }
}

#[library(twins)]
impl<T: Number + std::ops::Neg<Output = T>> Neg for Complex<T> {
    fn neg(self) -> Complex<T> {
        Complex { re: -self.re, im: -self.im }
    }
}

#[library(twins)]
impl<T: Number> From<T> for Complex<T> {
    fn from(re: T) -> Complex<T> {
        Complex { re, im: T::ZERO }
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident, |$a:ident, $b:ident: $right:ty| $re:expr, $im:expr;)*) => {$(
        #[library(twins)]
        impl<T: Number> $trait<$right> for Complex<T> {
            fn $method(self, $b: $right) -> Complex<T> {
                let $a = self;
                Complex { re: $re, im: $im }
            }
        }

        #[library(twins)]
        impl<T: Number> $assign_trait<$right> for Complex<T> {
            fn $assign(&mut self, $b: $right) {
                let $a = *self;
                *self = Complex { re: $re, im: $im };
            }
        }
    )*};
}

operators! {
    Add add AddAssign add_assign, |a, b: Complex<T>| a.re + b.re, a.im + b.im;
    Sub sub SubAssign sub_assign, |a, b: Complex<T>| a.re - b.re, a.im - b.im;
    Mul mul MulAssign mul_assign, |a, b: Complex<T>| a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re;
    Div div DivAssign div_assign, |a, b: Complex<T>|
        (a.re * b.re + a.im * b.im) / (b.re * b.re + b.im * b.im), (a.im * b.re - a.re * b.im) / (b.re * b.re + b.im * b.im);
    Add add AddAssign add_assign, |a, real: T| a.re + real, a.im;
    Sub sub SubAssign sub_assign, |a, real: T| a.re - real, a.im;
    Mul mul MulAssign mul_assign, |a, real: T| a.re * real, a.im * real;
    Div div DivAssign div_assign, |a, real: T| a.re / real, a.im / real;
}

macro_rules! floats {
    ($($twins:ident $float:ident)*) => {$(
        #[library($twins)]
        impl Complex<$float> {
            fn norm(self) -> $float {
                self.re.hypot(self.im)
            }
            fn l1_norm(&self) -> $float {
                self.re.abs() + self.im.abs()
            }
            fn arg(self) -> $float {
                self.im.atan2(self.re)
            }
            fn to_polar(self) -> ($float, $float) {
                (self.norm(), self.arg())
            }
            fn from_polar(radius: $float, angle: $float) -> Complex<$float> {
                Complex { re: angle.cos(), im: angle.sin() } * radius
            }
            fn cis(angle: $float) -> Complex<$float> {
                Complex { re: angle.cos(), im: angle.sin() }
            }
            fn exp(self) -> Complex<$float> {
                // The cases of C's `cexp` where the polar form would give NaN.
                match (self.re, self.im) {
                    ($float::NEG_INFINITY, angle) if !angle.is_finite() => Complex { re: 0.0, im: 0.0 },
                    ($float::INFINITY, angle) if !angle.is_finite() => Complex { im: $float::NAN, ..self },
                    (re, 0.0) if re == $float::INFINITY || re.is_nan() => self,
                    (re, angle) => Complex { re: angle.cos(), im: angle.sin() } * re.exp(),
                }
            }
            fn ln(self) -> Complex<$float> {
                Complex { re: self.norm().ln(), im: self.arg() }
            }
            fn is_nan(self) -> bool {
                self.re.is_nan() || self.im.is_nan()
            }
            fn is_finite(self) -> bool {
                self.re.is_finite() && self.im.is_finite()
            }
        }

        floats!(@left $float:
            Add add |real, z| real + z.re, z.im;
            Sub sub |real, z| real - z.re, 0.0 - z.im;
            Mul mul |real, z| real * z.re, real * z.im;
            Div div |real, z| real * z.re / z.norm_sqr(), 0.0 - real * z.im / z.norm_sqr();
        );
    )*};
    (@left $float:ident: $($trait:ident $method:ident |$real:ident, $z:ident| $re:expr, $im:expr;)*) => {$(
        #[library(twins)]
        impl $trait<Complex<$float>> for $float {
            fn $method(self, $z: Complex<$float>) -> Complex<$float> {
                let $real = self;
                Complex { re: $re, im: $im }
            }
        }
    )*};
}

floats!(Complex32Twins f32 Complex64Twins f64);
