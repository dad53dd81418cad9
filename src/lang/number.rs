//! What the library's generic code knows of the primitive numbers.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Shl, Shr, Sub};

use crate::DeviceType;

pub trait Number:
    DeviceType
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
}

pub trait Int:
    Number
    + Ord
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
{
    const BITS: u32;
    const MIN: Self;
    const MAX: Self;
    const SIGNED: bool;
    type Unsigned: Unsigned;
    type Signed: Signed;
    type Bytes;
}

pub trait Signed: Int + Neg<Output = Self> {}
pub trait Unsigned: Int {}

pub trait Float: Number + Neg<Output = Self> {
    /// The bits of the fraction.
    const FRACTION: u32;
    const BIAS: i32;
    const IS_DOUBLE: bool;
    const MIN_POSITIVE: Self;
    type Bits: Unsigned;
}

/// For each family of methods, the types that reach it by following references.
macro_rules! receivers {
    ($($receiver:ident: $($ty:ty)*;)*) => {$(
        pub trait $receiver {
            type Number;
        }

        impl<R: $receiver> $receiver for &R {
            type Number = R::Number;
        }

        impl<R: $receiver> $receiver for &mut R {
            type Number = R::Number;
        }

        $(impl $receiver for $ty { type Number = $ty; })*
    )*};
}

receivers! {
    IntReceiver: u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize;
    SignedReceiver: i8 i16 i32 i64 i128 isize;
    UnsignedReceiver: u8 u16 u32 u64 u128 usize;
    FloatReceiver: f32 f64;
}

macro_rules! integers {
    ($($unsigned:ident $signed:ident),*) => {$(
        integers!(@one $unsigned, $unsigned, $signed);
        integers!(@one $signed, $unsigned, $signed);
        impl Unsigned for $unsigned {}
        impl Signed for $signed {}
    )*};
    (@one $ty:ident, $unsigned:ident, $signed:ident) => {
        impl Number for $ty {
            const ZERO: Self = 0;
            const ONE: Self = 1;
        }

        impl Int for $ty {
            const BITS: u32 = $ty::BITS;
            const MIN: Self = $ty::MIN;
            const MAX: Self = $ty::MAX;
            const SIGNED: bool = $ty::MIN != 0;
            type Unsigned = $unsigned;
            type Signed = $signed;
            type Bytes = [u8; size_of::<$ty>()];
        }
    };
}

integers!(u8 i8, u16 i16, u32 i32, u64 i64, u128 i128, usize isize);

macro_rules! floats {
    ($($ty:ident $bits:ident),*) => {$(
        impl Number for $ty {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
        }

        impl Float for $ty {
            const FRACTION: u32 = $ty::MANTISSA_DIGITS - 1;
            const BIAS: i32 = $ty::MAX_EXP - 1;
            const IS_DOUBLE: bool = $bits::BITS == 64;
            const MIN_POSITIVE: Self = $ty::MIN_POSITIVE;
            type Bits = $bits;
        }
    )*};
}

floats!(f32 u32, f64 u64);
