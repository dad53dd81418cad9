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

/// The product of the repeated squares that the exponent's bits select, from the lowest.
#[library(twins)]
fn power<T: Number>(mut square: Complex<T>, mut exponent: u32) -> Complex<T> {
    let times = |a: Complex<T>, b: Complex<T>| Complex { re: a.re * b.re - a.im * b.im, im: a.re * b.im + a.im * b.re };
    let mut product = None;
    while exponent > 0 {
        if exponent & 1 == 1 {
            product = Some(product.map_or(square, |product| times(product, square)));
        }
        exponent >>= 1;
        if exponent > 0 {
            square = times(square, square);
        }
    }
    product.unwrap_or(Complex { re: T::ONE, im: T::ZERO })
}

#[library(ComplexTwins)]
impl<T: Number> Complex<T> {
    fn new(re: T, im: T) -> Complex<T> {
        Complex { re, im }
    }
    fn i() -> Complex<T> {
        Complex { re: T::ZERO, im: T::ONE }
    }
    fn powu(&self, exponent: u32) -> Complex<T> {
        power(*self, exponent)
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
    fn powi(&self, exponent: i32) -> Complex<T> {
        power(if exponent < 0 { self.inv() } else { *self }, exponent.unsigned_abs())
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
            fn sqrt(self) -> Complex<$float> {
                // On the axes, the polar form would round a part that is zero.
                let (re, im) = match (self.re, self.im) {
                    (re, 0.0) if re.is_sign_positive() => (re.sqrt(), 0.0),
                    (re, 0.0) => (0.0, (-re).sqrt()),
                    (0.0, im) => ((im.abs() / 2.0).sqrt(), (im.abs() / 2.0).sqrt()),
                    _ => return Complex::<$float>::from_polar(self.norm().sqrt(), self.arg() / 2.0),
                };
                Complex { re, im: if self.im.is_sign_positive() { im } else { -im } }
            }
            fn powf(self, exponent: $float) -> Complex<$float> {
                if exponent == 0.0 { Complex::ONE } else { Complex::<$float>::from_polar(self.norm().powf(exponent), self.arg() * exponent) }
            }
            fn powc(self, exponent: Complex<$float>) -> Complex<$float> {
                if exponent == Complex::ZERO { Complex::ONE } else { (exponent * self.ln()).exp() }
            }
            fn exp2(self) -> Complex<$float> {
                Complex::<$float>::from_polar(self.re.exp2(), self.im * std::$float::consts::LN_2)
            }
            fn log2(self) -> Complex<$float> {
                self.ln() / std::$float::consts::LN_2
            }
            fn log10(self) -> Complex<$float> {
                self.ln() / std::$float::consts::LN_10
            }
            fn sin(self) -> Complex<$float> {
                Complex { re: self.re.sin() * self.im.cosh(), im: self.re.cos() * self.im.sinh() }
            }
            fn cos(self) -> Complex<$float> {
                Complex { re: self.re.cos() * self.im.cosh(), im: -self.re.sin() * self.im.sinh() }
            }
            fn tan(self) -> Complex<$float> {
                let twice = self + self;
                Complex { re: twice.re.sin(), im: twice.im.sinh() } / (twice.re.cos() + twice.im.cosh())
            }
            fn sinh(self) -> Complex<$float> {
                Complex { re: self.re.sinh() * self.im.cos(), im: self.re.cosh() * self.im.sin() }
            }
            fn cosh(self) -> Complex<$float> {
                Complex { re: self.re.cosh() * self.im.cos(), im: self.re.sinh() * self.im.sin() }
            }
            fn tanh(self) -> Complex<$float> {
                let twice = self + self;
                Complex { re: twice.re.sinh(), im: twice.im.sin() } / (twice.re.cosh() + twice.im.cos())
            }
            fn finv(self) -> Complex<$float> {
                self.conj() / self.norm() / self.norm()
            }
            fn is_infinite(self) -> bool {
                !self.is_nan() && !self.is_finite()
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
