//! `half::f16` and `half::bf16`. Each is stored as 16 bits and computed as `f32`, as on the host, so it needs no
//! feature of the device.

use std::cmp::Ordering;
use std::num::FpCategory;

use half::{bf16, f16};
use ka_core::types::{Adt, Layout, Type, Variant};
use ka_macros::library;

use super::intrinsics::pretend;
use super::order::clamped;
use crate::support::{Data, Described, impls, nominal, record};

/// The difference of the exponent biases of `f32` and `f16`, in place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;

#[library]
fn f16_to_f32(bits: u32) -> f32 {
    // Each case is computed ahead, so that a long chain of sums has selects and no branches.
    let rest = bits & 0x7fff;
    let subnormal = (rest as f32 / 16_777_216.0).to_bits();
    let nan = rest << 13 | 0x7fc0_0000;
    let normal = (rest << 13) + REBIAS;
    let magnitude = match rest {
        0x7c01.. => nan,
        0x7c00 => 0x7f80_0000,
        ..0x400 => subnormal,
        _ => normal,
    };
    f32::from_bits((bits & 0x8000) << 16 | magnitude)
}

#[library]
fn f16_from_f32(value: f32) -> f16 {
    // These cases are computed ahead too.
    let bits = value.abs().to_bits();
    let nan = bits >> 13 & 0x3ff | 0x7e00;
    // Next to one half, an `f32` has the spacing of the subnormals, so the sum rounds it.
    let subnormal = (value.abs() + 0.5).to_bits() & 0x7ff;
    let normal = bits.wrapping_add(0xfff + (bits >> 13 & 1)).wrapping_sub(REBIAS) >> 13;
    let magnitude = match bits {
        0x7f80_0001.. => nan,
        0x477f_f000.. => 0x7c00,
        ..0x3880_0000 => subnormal,
        _ => normal,
    };
    f16::from_bits((value.to_bits() >> 16 & 0x8000 | magnitude) as u16)
}

#[library]
fn f16_from_f64(value: f64) -> f16 {
    let near = value as f32;
    // On x86-64 the host rounds twice. Elsewhere, an odd last bit keeps the second rounding right.
    if cfg!(target_arch = "x86_64") || f64::from(near) == value || !near.is_finite() {
        return f16::from_f32(near);
    }
    let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f16::from_f32(f32::from_bits(toward_zero | 1))
}

#[library]
fn bf16_to_f32(bits: u32) -> f32 {
    let quiet = if bits & 0x7fff > 0x7f80 { 0x40 } else { 0 };
    f32::from_bits((bits | quiet) << 16)
}

#[library]
fn bf16_from_f32(value: f32) -> bf16 {
    let bits = value.to_bits();
    let nearest = bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16;
    bf16::from_bits(if bits << 1 > 0xff00_0000 { bits >> 16 | 0x40 } else { nearest } as u16)
}

/// As on the host, the low half of the bits counts only in a NaN.
#[library]
fn bf16_from_f64(value: f64) -> bf16 {
    let high = (value.to_bits() >> 32) as u32;
    let exponent = high >> 20 & 0x7ff;
    let fraction = high & 0xf_ffff;
    // The exponent of the least normal `bf16`, with the bias of an `f64`.
    let least = 1023 - 126;
    let dropped = 13 + (least - exponent.min(least)).min(9);
    let significand = fraction | 1 << 20;
    let rounded = (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    let finite = (((exponent.max(least) - least) << 7) + rounded).min(0x7f80);
    let magnitude = if value.is_nan() { 0x7fc0 | fraction >> 13 } else { finite };
    bf16::from_bits((high >> 16 & 0x8000 | magnitude) as u16)
}

macro_rules! arithmetic {
    ($half:ident: $($trait:ident $method:ident $assign_trait:ident $assign:ident $op:tt)*) => {$(
        #[library(twins)]
        impl $trait for $half {
            fn $method(self, other: $half) -> $half { $half::from_f32(self.to_f32() $op other.to_f32()) }
        }

        #[library(twins)]
        impl $assign_trait for $half {
            fn $assign(&mut self, other: $half) { *self = *self $op other; }
        }
    )*};
}

macro_rules! from_bytes {
    ($half:ident: $($byte:ty)*) => {$(
        #[library(twins)]
        impl From<$byte> for $half {
            fn from(value: $byte) -> $half { $half::from_f32(value.into()) }
        }
    )*};
}

/// `$least` and `$infinity` are the bits of the least normal number and of infinity.
macro_rules! half {
    ($half:ident, $twins:ident, $least:literal..$infinity:literal, $to_f32:ident $from_f32:ident $from_f64:ident) => {
        impl Described for $half {
            const ADT: &'static Adt = &Adt {
                name: stringify!($half),
                is_enum: false,
                variants: &[Variant { name: stringify!($half), fields: &["0"], discriminant: 0 }],
                derived: &[ka_core::tree::Operator::Clone],
                impls: impls!($half),
            };

            fn variant(&self) -> usize {
                0
            }
        }

        // SAFETY: it is a transparent wrapper of a `u16`, all of whose values are valid.
        unsafe impl Data for $half {
            fn __layout() -> Layout {
                record::<Self>(Some(nominal::<Self>()), &[u16::__ty()], &[0])
            }

            fn __encode(&self, ty: Type, bytes: &mut [u8]) {
                self.to_bits().__encode(ty, bytes);
            }

            fn __decode(ty: Type, bytes: &[u8]) -> Self {
                Self::from_bits(u16::__decode(ty, bytes))
            }
        }

        #[library($twins)]
        impl $half {
            fn to_bits(self) -> u16 {
                pretend::<$half, (u16,)>(self).0
            }
            fn from_bits(bits: u16) -> $half {
                let mut value = $half::ZERO;
                pretend::<_, &mut (u16,)>(&mut value).0 = bits;
                value
            }
            fn to_f32(self) -> f32 {
                $to_f32(u32::from(self.to_bits()))
            }
            fn from_f32(value: f32) -> $half {
                $from_f32(value)
            }
            fn from_f64(value: f64) -> $half {
                $from_f64(value)
            }
            fn to_le_bytes(self) -> [u8; 2] {
                self.to_bits().to_le_bytes()
            }
            fn from_le_bytes(bytes: [u8; 2]) -> $half {
                $half::from_bits(u16::from_le_bytes(bytes))
            }
            fn to_be_bytes(self) -> [u8; 2] {
                self.to_bits().to_be_bytes()
            }
            fn from_be_bytes(bytes: [u8; 2]) -> $half {
                $half::from_bits(u16::from_be_bytes(bytes))
            }
            fn classify(self) -> FpCategory {
                if matches!(self.to_bits() & 0x7fff, 1..$least) { FpCategory::Subnormal } else { self.to_f32().classify() }
            }
            fn is_normal(self) -> bool {
                matches!(self.to_bits() & 0x7fff, $least..$infinity)
            }
            fn signum(self) -> $half {
                if self.is_nan() { self } else { $half::ONE.copysign(self) }
            }
            fn clamp(self, min: $half, max: $half) -> $half {
                assert!(min <= max);
                clamped(self, min, max)
            }
            fn to_f64(self) -> f64 {
                self.to_f32().into()
            }
            fn is_nan(self) -> bool {
                self.to_bits() & 0x7fff > $infinity
            }
            fn is_infinite(self) -> bool {
                self.to_bits() & 0x7fff == $infinity
            }
            fn is_finite(self) -> bool {
                self.to_bits() & 0x7fff < $infinity
            }
            fn is_sign_negative(self) -> bool {
                self.to_bits() >= 0x8000
            }
            fn is_sign_positive(self) -> bool {
                self.to_bits() < 0x8000
            }
            fn copysign(self, sign: $half) -> $half {
                $half::from_bits(self.to_bits() & 0x7fff | sign.to_bits() & 0x8000)
            }
            fn min(self, other: $half) -> $half {
                if self.is_nan() || other < self { other } else { self }
            }
            fn max(self, other: $half) -> $half {
                if self.is_nan() || other > self { other } else { self }
            }
            fn total_cmp(&self, other: &$half) -> Ordering {
                let key = |value: $half| value.to_bits() ^ if value.is_sign_negative() { 0xffff } else { 0x8000 };
                key(*self).cmp(&key(*other))
            }
        }

        arithmetic!($half: Add add AddAssign add_assign + Sub sub SubAssign sub_assign - Mul mul MulAssign mul_assign *);
        arithmetic!($half: Div div DivAssign div_assign / Rem rem RemAssign rem_assign %);
        from_bytes!($half: u8 i8);

        #[library(twins)]
        impl Neg for $half {
            fn neg(self) -> $half {
                $half::from_bits(self.to_bits() ^ 0x8000)
            }
        }

        #[library(twins)]
        impl PartialEq for $half {
            fn eq(&self, other: &$half) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        #[library(twins)]
        impl PartialOrd for $half {
            fn partial_cmp(&self, other: &$half) -> Option<Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        // The host has no such `impl`, so only sorting finds it.
        #[library(twins)]
        impl Ord for $half {
            fn cmp(&self, other: &$half) -> Ordering {
                self.total_cmp(other)
            }
        }

        #[library(twins)]
        impl From<$half> for f32 {
            fn from(value: $half) -> f32 {
                value.to_f32()
            }
        }

        #[library(twins)]
        impl From<$half> for f64 {
            fn from(value: $half) -> f64 {
                value.to_f64()
            }
        }
    };
}

half!(f16, HalfTwins, 0x400..0x7c00, f16_to_f32 f16_from_f32 f16_from_f64);
half!(bf16, BrainFloatTwins, 0x80..0x7f80, bf16_to_f32 bf16_from_f32 bf16_from_f64);
