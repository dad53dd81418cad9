//! The traits of num-traits. A primitive gets the meaning that the crate gives it, and any other type its own `impl`.
#![allow(deprecated, reason = "`Float::abs_sub` is the inherent one")]

use std::num::FpCategory;

use ka_macros::{device, library};
use num_traits as of;

use crate::lang::intrinsics::{self as op, cast, pretend};
use crate::lang::order::clamped;
use crate::support::{Any, Named, key};

/// A method of the `impl` for `T`. With `else`, the trait provides it.
#[device]
macro_rules! own {
    ($trait:ident::$name:ident($($arg:expr),*)) => {
        op::method::<T, Named<{ key(concat!(stringify!($trait), "::", stringify!($name))) }>, _, _>(($($arg,)*))
    };
    ($trait:ident::$name:ident($($arg:expr),*) else $provided:expr) => {
        if op::has_method::<T, Named<{ key(concat!(stringify!($trait), "::", stringify!($name))) }>, _>(($($arg,)*)) {
            own!($trait::$name($($arg),*))
        } else {
            $provided
        }
    };
}

/// The item of this name that `T` has as one of these primitives, or else `$other`.
#[device]
macro_rules! inherent {
    (floats, $($rest:tt)*) => { inherent!([f32 f64], $($rest)*) };
    (integers, $($rest:tt)*) => { inherent!([u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize], $($rest)*) };
    (numbers, $($rest:tt)*) => { inherent!([u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64], $($rest)*) };
    ([], $name:ident $(($($arg:expr),*))?, $other:expr) => { $other };
    ([$first:ident $($later:ident)*], $name:ident $(($($arg:expr),*))?, $other:expr) => {
        if op::is::<T, $first>() {
            pretend($first::$name $(($(pretend($arg)),*))?)
        } else {
            inherent!([$($later)*], $name $(($($arg),*))?, $other)
        }
    };
}

/// Staging goes by the values, so one number stands for any.
#[library(twins)]
fn number<T>(value: T) -> i32 {
    pretend(value)
}

/// A small number as the primitive `T`, with the type that [`number`] gives.
#[library(twins)]
fn small<T>(value: i32) -> i32 {
    number(cast::<i32, T>(value))
}

#[library(Zero, late)]
impl<T: of::Zero> T {
    fn zero() -> T {
        if op::is_primitive_type::<T>() { cast(0) } else { own!(Zero::zero()) }
    }
    fn set_zero(this: &mut T) {
        own!(Zero::set_zero(this) else *this = T::zero())
    }
    fn is_zero(this: &T) -> bool {
        if op::is_primitive(this) { number(*this) == small::<T>(0) } else { own!(Zero::is_zero(this)) }
    }
}

#[library(One, late)]
impl<T: of::One> T {
    fn one() -> T {
        if op::is_primitive_type::<T>() { cast(1) } else { own!(One::one()) }
    }
    fn set_one(this: &mut T) {
        own!(One::set_one(this) else *this = T::one())
    }
    fn is_one(this: &T) -> bool
    where
        T: PartialEq,
    {
        own!(One::is_one(this) else *this == T::one())
    }
}

#[library(Bounded, late)]
impl<T: of::Bounded> T {
    fn min_value() -> T {
        inherent!(numbers, MIN, own!(Bounded::min_value()))
    }
    fn max_value() -> T {
        inherent!(numbers, MAX, own!(Bounded::max_value()))
    }
}

#[library(Signed, late)]
impl<T: of::Signed> T {
    fn abs(this: &T) -> T {
        inherent!([i8 i16 i32 i64 i128 isize f32 f64], abs(*this), own!(Signed::abs(this)))
    }
    fn signum(this: &T) -> T {
        inherent!([i8 i16 i32 i64 i128 isize f32 f64], signum(*this), own!(Signed::signum(this)))
    }
    fn abs_sub(this: &T, other: &T) -> T {
        if !op::is_primitive(this) {
            own!(Signed::abs_sub(this, other))
        } else if number(*this) <= number(*other) {
            cast(0)
        } else {
            *this - *other
        }
    }
    fn is_positive(this: &T) -> bool {
        inherent!(
            floats,
            is_sign_positive(*this),
            if op::is_primitive(this) { number(*this) > small::<T>(0) } else { own!(Signed::is_positive(this)) }
        )
    }
    fn is_negative(this: &T) -> bool {
        inherent!(
            floats,
            is_sign_negative(*this),
            if op::is_primitive(this) { number(*this) < small::<T>(0) } else { own!(Signed::is_negative(this)) }
        )
    }
}

/// A trait whose methods are the inherent ones of some primitives, and then its other functions.
macro_rules! forwarded {
    (
        $trait:ident for $types:tt;
        $(fn $name:ident($($arg:ident: $ty:ty),*) -> $output:ty $(= $provided:expr)?;)*
        $(const $constant:ident = $value:ident $(= $otherwise:expr)?;)*
        { $($others:tt)* }
    ) => {
        #[library($trait, late)]
        impl<T: of::$trait> T {
            $(fn $name($($arg: $ty),*) -> $output {
                inherent!($types, $name($($arg),*), own!($trait::$name($($arg),*) $(else $provided)?))
            })*
            $(fn $constant() -> T {
                inherent!($types, $value, own!($trait::$constant() $(else $otherwise)?))
            })*
            $($others)*
        }
    };
}

forwarded! {
    Float for floats;
    fn floor(this: T) -> T;
    fn ceil(this: T) -> T;
    fn round(this: T) -> T;
    fn trunc(this: T) -> T;
    fn fract(this: T) -> T;
    fn abs(this: T) -> T;
    fn signum(this: T) -> T;
    fn recip(this: T) -> T;
    fn sqrt(this: T) -> T;
    fn exp(this: T) -> T;
    fn exp2(this: T) -> T;
    fn ln(this: T) -> T;
    fn log2(this: T) -> T;
    fn log10(this: T) -> T;
    fn cbrt(this: T) -> T;
    fn sin(this: T) -> T;
    fn cos(this: T) -> T;
    fn tan(this: T) -> T;
    fn asin(this: T) -> T;
    fn acos(this: T) -> T;
    fn atan(this: T) -> T;
    fn exp_m1(this: T) -> T;
    fn ln_1p(this: T) -> T;
    fn sinh(this: T) -> T;
    fn cosh(this: T) -> T;
    fn tanh(this: T) -> T;
    fn asinh(this: T) -> T;
    fn acosh(this: T) -> T;
    fn atanh(this: T) -> T;
    fn powf(this: T, other: T) -> T;
    fn log(this: T, other: T) -> T;
    fn max(this: T, other: T) -> T;
    fn min(this: T, other: T) -> T;
    fn abs_sub(this: T, other: T) -> T;
    fn hypot(this: T, other: T) -> T;
    fn atan2(this: T, other: T) -> T;
    fn is_nan(this: T) -> bool;
    fn is_infinite(this: T) -> bool;
    fn is_finite(this: T) -> bool;
    fn is_normal(this: T) -> bool;
    fn is_sign_positive(this: T) -> bool;
    fn is_sign_negative(this: T) -> bool;
    fn classify(this: T) -> FpCategory;
    fn powi(this: T, exponent: i32) -> T;
    fn mul_add(this: T, factor: T, addend: T) -> T;
    fn sin_cos(this: T) -> (T, T);
    fn is_subnormal(this: T) -> bool = this.classify() == FpCategory::Subnormal;
    fn to_degrees(this: T) -> T = this * cast_to::<T, _>(90u8).unwrap() / T::zero().acos();
    fn to_radians(this: T) -> T = this * T::zero().acos() / cast_to::<T, _>(90u8).unwrap();
    fn clamp(this: T, min: T, max: T) -> T = clamp(this, min, max);
    fn copysign(this: T, sign: T) -> T = if this.is_sign_negative() == sign.is_sign_negative() { this } else { -this };
    const nan = NAN;
    const infinity = INFINITY;
    const neg_infinity = NEG_INFINITY;
    const min_value = MIN;
    const max_value = MAX;
    const min_positive_value = MIN_POSITIVE;
    const epsilon = EPSILON = cast_to::<T, _>(f32::EPSILON).expect("Unable to cast from f32::EPSILON");
    {
        fn neg_zero() -> T {
            if op::is_primitive_type::<T>() { cast(-0.0f32) } else { own!(Float::neg_zero()) }
        }
        fn integer_decode(this: T) -> (u64, i16, i8) {
            if op::is::<T, f32>() {
                decode(pretend::<_, f32>(this).to_bits().into(), 23, 8)
            } else if op::is::<T, f64>() {
                decode(pretend::<_, f64>(this).to_bits(), 52, 11)
            } else {
                own!(Float::integer_decode(this))
            }
        }
    }
}

/// `NumCast::from`, for a type that is no primitive.
#[library(twins)]
fn cast_to<T: of::NumCast, N: of::ToPrimitive>(value: N) -> Option<T> {
    own!(NumCast::from(value))
}

#[library(twins)]
fn clamp<T: PartialOrd>(value: T, min: T, max: T) -> T {
    debug_assert!(min <= max, "min must be less than or equal to max");
    clamped(value, min, max)
}

/// The mantissa, the exponent and the sign of a float whose fields have these widths.
#[library(twins)]
fn decode(bits: u64, fraction_bits: u32, exponent_bits: u32) -> (u64, i16, i8) {
    let fraction = bits & ((1 << fraction_bits) - 1);
    let exponent = (bits >> fraction_bits) as i16 & ((1 << exponent_bits) - 1);
    let mantissa = if exponent == 0 { fraction << 1 } else { fraction | 1 << fraction_bits };
    let bias = (1 << (exponent_bits - 1)) - 1 + fraction_bits as i16;
    (mantissa, exponent - bias, if bits >> (fraction_bits + exponent_bits) == 0 { 1 } else { -1 })
}

macro_rules! constants {
    ($($name:ident $(= $provided:expr, where $bound:ident)?,)*) => {
        #[library(FloatConst, late)]
        impl<T: of::FloatConst> T {
            $(fn $name() -> T $(where T: std::ops::$bound<Output = T>)? {
                if op::is::<T, f32>() {
                    pretend(std::f32::consts::$name)
                } else if op::is::<T, f64>() {
                    pretend(std::f64::consts::$name)
                } else {
                    own!(FloatConst::$name() $(else $provided)?)
                }
            })*
        }
    };
}

constants! {
    E, PI, SQRT_2, LN_2, LN_10, LOG2_E, LOG10_E, FRAC_1_PI, FRAC_2_PI, FRAC_1_SQRT_2, FRAC_2_SQRT_PI,
    FRAC_PI_2, FRAC_PI_3, FRAC_PI_4, FRAC_PI_6, FRAC_PI_8,
    TAU = T::PI() + T::PI(), where Add,
    LOG10_2 = T::LN_2() / T::LN_10(), where Div,
    LOG2_10 = T::LN_10() / T::LN_2(), where Div,
}

forwarded! {
    PrimInt for integers;
    fn count_ones(this: T) -> u32;
    fn count_zeros(this: T) -> u32;
    fn leading_zeros(this: T) -> u32;
    fn trailing_zeros(this: T) -> u32;
    fn leading_ones(this: T) -> u32 = (!this).leading_zeros();
    fn trailing_ones(this: T) -> u32 = (!this).trailing_zeros();
    fn rotate_left(this: T, amount: u32) -> T;
    fn rotate_right(this: T, amount: u32) -> T;
    fn pow(this: T, amount: u32) -> T;
    fn swap_bytes(this: T) -> T;
    fn reverse_bits(this: T) -> T;
    fn to_be(this: T) -> T;
    fn to_le(this: T) -> T;
    fn from_be(value: T) -> T;
    fn from_le(value: T) -> T;
    {
        fn signed_shl(this: T, amount: u32) -> T {
            if op::is_primitive(&this) { this << amount as usize } else { own!(PrimInt::signed_shl(this, amount)) }
        }
        fn unsigned_shl(this: T, amount: u32) -> T {
            if op::is_primitive(&this) { this << amount as usize } else { own!(PrimInt::unsigned_shl(this, amount)) }
        }
        fn signed_shr(this: T, amount: u32) -> T {
            let is_signed = op::is_primitive(&this) && small::<T>(-1) < small::<T>(0);
            if is_signed {
                this >> amount as usize
            } else if op::is_primitive(&this) {
                if this.leading_zeros() == 0 { !(!this >> amount as usize) } else { this >> amount as usize }
            } else {
                own!(PrimInt::signed_shr(this, amount))
            }
        }
        fn unsigned_shr(this: T, amount: u32) -> T {
            if op::is_primitive(&this) {
                (this.reverse_bits() << amount as usize).reverse_bits()
            } else {
                own!(PrimInt::unsigned_shr(this, amount))
            }
        }
    }
}

/// The traits with one method that takes two references.
macro_rules! by_reference {
    ($($trait:ident $name:ident -> $output:ty;)*) => {$(
        #[library($trait, late)]
        impl<T: of::$trait> T {
            fn $name(this: &T, other: &T) -> $output {
                inherent!(integers, $name(*this, *other), own!($trait::$name(this, other)))
            }
        }
    )*};
}

by_reference! {
    CheckedAdd checked_add -> Option<T>;
    CheckedSub checked_sub -> Option<T>;
    CheckedMul checked_mul -> Option<T>;
    CheckedDiv checked_div -> Option<T>;
    WrappingAdd wrapping_add -> T;
    WrappingSub wrapping_sub -> T;
    WrappingMul wrapping_mul -> T;
}

forwarded! {
    Saturating for integers;
    fn saturating_add(this: T, other: T) -> T;
    fn saturating_sub(this: T, other: T) -> T;
    {}
}

/// A primitive as another, if that can hold it.
#[library(twins)]
fn converted<T, U>(value: T) -> Option<U> {
    let (converted, fits) = op::checked_cast(value);
    fits.then_some(converted)
}

// A generic `from` has one instance for all numbers, so these go by the value and not by `T`.
macro_rules! conversions {
    ($($number:ident $to:ident $from:ident |$this:ident, $value:ident| $to_provided:expr, $from_provided:expr;)*) => {
        #[library(ToPrimitive, late)]
        impl<T: of::ToPrimitive + ?Sized> T {
            $(fn $to(this: &T) -> Option<$number> {
                let $this = this;
                if op::is_primitive(this) {
                    converted(*pretend::<_, &i32>(this))
                } else if op::has_method::<Any, Named<{ key(concat!("ToPrimitive::", stringify!($to))) }>, _>((this,)) {
                    op::method::<Any, Named<{ key(concat!("ToPrimitive::", stringify!($to))) }>, _, _>((this,))
                } else {
                    $to_provided
                }
            })*
        }

        #[library(FromPrimitive, late)]
        impl<T: of::FromPrimitive> T {
            $(fn $from($value: $number) -> Option<T> {
                if op::is_primitive_type::<T>() { converted($value) } else { own!(FromPrimitive::$from($value) else $from_provided) }
            })*
        }
    };
}

conversions! {
    u8 to_u8 from_u8 |this, value| converted(T::to_u64(this)?), T::from_u64(converted(value)?);
    u16 to_u16 from_u16 |this, value| converted(T::to_u64(this)?), T::from_u64(converted(value)?);
    u32 to_u32 from_u32 |this, value| converted(T::to_u64(this)?), T::from_u64(converted(value)?);
    u128 to_u128 from_u128 |this, value| converted(T::to_u64(this)?), T::from_u64(converted(value)?);
    usize to_usize from_usize |this, value| converted(T::to_u64(this)?), T::from_u64(converted(value)?);
    i8 to_i8 from_i8 |this, value| converted(T::to_i64(this)?), T::from_i64(converted(value)?);
    i16 to_i16 from_i16 |this, value| converted(T::to_i64(this)?), T::from_i64(converted(value)?);
    i32 to_i32 from_i32 |this, value| converted(T::to_i64(this)?), T::from_i64(converted(value)?);
    i128 to_i128 from_i128 |this, value| converted(T::to_i64(this)?), T::from_i64(converted(value)?);
    isize to_isize from_isize |this, value| converted(T::to_i64(this)?), T::from_i64(converted(value)?);
    u64 to_u64 from_u64 |this, value| op::method::<Any, Named<{ key("ToPrimitive::to_u64") }>, _, _>((this,)), own!(FromPrimitive::from_u64(value));
    i64 to_i64 from_i64 |this, value| op::method::<Any, Named<{ key("ToPrimitive::to_i64") }>, _, _>((this,)), own!(FromPrimitive::from_i64(value));
    f32 to_f32 from_f32 |this, value| converted(T::to_f64(this)?), T::from_f64(value.into());
    f64 to_f64 from_f64 |this, value|
        T::to_i64(this).map_or_else(|| converted(T::to_u64(this)?), |signed| converted(signed)),
        converted(value).map_or_else(|| T::from_u64(converted(value)?), |signed| T::from_i64(signed));
}

/// The method of `ToPrimitive` that gives the primitive `T`.
#[device]
macro_rules! through {
    ($value:ident: $($number:ident $to:ident),*; $last:ident) => {
        $(if op::is::<T, $number>() { pretend(N::$to(&$value)) } else)* { pretend(N::$last(&$value)) }
    };
}

#[library(NumCast, late)]
impl<T: of::NumCast> T {
    fn from<N: of::ToPrimitive>(value: N) -> Option<T> {
        if !op::is_primitive_type::<T>() {
            return own!(NumCast::from(value));
        }
        if op::is_primitive(&value) {
            return converted(value);
        }
        through!(value: u8 to_u8, u16 to_u16, u32 to_u32, u64 to_u64, u128 to_u128, usize to_usize, i8 to_i8, i16 to_i16, i32 to_i32, i64 to_i64, i128 to_i128, isize to_isize, f32 to_f32; to_f64)
    }
}

#[library(AsPrimitive, late)]
impl<T: of::AsPrimitive<U>, U: Copy + 'static> T {
    fn as_(this: T) -> U {
        if op::is_primitive(&this) && op::is_primitive_type::<U>() {
            cast(this)
        } else {
            op::method::<T, Named<{ key("AsPrimitive::as_") }, U>, _, _>((this,))
        }
    }
}
