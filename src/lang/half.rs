//! `half::f16`. It is stored as 16 bits and computed as `f32`, as on the host, so it needs no
//! feature of the device.

use std::cmp::Ordering;
use std::num::FpCategory;

use half::f16;
use ka_core::types::{Adt, Layout, Type, Variant};
use ka_macros::library;

use super::intrinsics::pretend;
use super::order::clamped;
use crate::support::{Data, Described, impls, nominal, record};

impl Described for f16 {
    const ADT: &'static Adt = &Adt {
        name: "f16",
        is_enum: false,
        variants: &[Variant { name: "f16", fields: &["0"], discriminant: 0 }],
        derived: &[ka_core::tree::Operator::Clone],
        impls: impls!(f16),
    };

    fn variant(&self) -> usize {
        0
    }
}

// SAFETY: `f16` is a transparent wrapper of a `u16`, all of whose values are valid.
unsafe impl Data for f16 {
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

/// The difference of the two exponent biases, in place in an `f32`.
const REBIAS: u32 = (127 - 15) << 23;

#[library(HalfTwins)]
impl f16 {
    fn to_bits(self) -> u16 {
        pretend::<f16, (u16,)>(self).0
    }
    fn from_bits(bits: u16) -> f16 {
        let mut value = f16::ZERO;
        pretend::<_, &mut (u16,)>(&mut value).0 = bits;
        value
    }
    fn to_f32(self) -> f32 {
        let bits = u32::from(self.to_bits());
        let magnitude = match bits & 0x7fff {
            subnormal @ ..0x400 => (subnormal as f32 / 16_777_216.0).to_bits(),
            0x7c00 => 0x7f80_0000,
            nan @ 0x7c01.. => nan << 13 | 0x7fc0_0000,
            normal => (normal << 13) + REBIAS,
        };
        f32::from_bits((bits & 0x8000) << 16 | magnitude)
    }
    fn from_f32(value: f32) -> f16 {
        // Each case is computed ahead, so that a long chain of sums has selects and no branches.
        let bits = value.abs().to_bits();
        let nan = bits >> 13 & 0x3ff | 0x7e00;
        // Next to one half, an `f32` has the spacing of the subnormals, so the sum rounds it.
        let subnormal = (value.abs() + 0.5).to_bits() & 0x7ff;
        let normal = (bits + 0xfff + (bits >> 13 & 1)).wrapping_sub(REBIAS) >> 13;
        let magnitude = match bits {
            0x7f80_0001.. => nan,
            0x477f_f000.. => 0x7c00,
            ..0x3880_0000 => subnormal,
            _ => normal,
        };
        f16::from_bits((value.to_bits() >> 16 & 0x8000 | magnitude) as u16)
    }
    fn from_f64(value: f64) -> f16 {
        let near = value as f32;
        // On x86-64 the host rounds twice. Elsewhere, an odd last bit keeps the second rounding right.
        if cfg!(target_arch = "x86_64") || f64::from(near) == value || !near.is_finite() {
            return f16::from_f32(near);
        }
        let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
        f16::from_f32(f32::from_bits(toward_zero | 1))
    }
    fn to_le_bytes(self) -> [u8; 2] {
        self.to_bits().to_le_bytes()
    }
    fn from_le_bytes(bytes: [u8; 2]) -> f16 {
        f16::from_bits(u16::from_le_bytes(bytes))
    }
    fn to_be_bytes(self) -> [u8; 2] {
        self.to_bits().to_be_bytes()
    }
    fn from_be_bytes(bytes: [u8; 2]) -> f16 {
        f16::from_bits(u16::from_be_bytes(bytes))
    }
    fn classify(self) -> FpCategory {
        if matches!(self.to_bits() & 0x7fff, 1..0x400) { FpCategory::Subnormal } else { self.to_f32().classify() }
    }
    fn is_normal(self) -> bool {
        matches!(self.to_bits() & 0x7fff, 0x400..0x7c00)
    }
    fn signum(self) -> f16 {
        if self.is_nan() { self } else { f16::ONE.copysign(self) }
    }
    fn clamp(self, min: f16, max: f16) -> f16 {
        assert!(min <= max);
        clamped(self, min, max)
    }
    fn to_f64(self) -> f64 {
        self.to_f32().into()
    }
    fn is_nan(self) -> bool {
        self.to_bits() & 0x7fff > 0x7c00
    }
    fn is_infinite(self) -> bool {
        self.to_bits() & 0x7fff == 0x7c00
    }
    fn is_finite(self) -> bool {
        self.to_bits() & 0x7fff < 0x7c00
    }
    fn is_sign_negative(self) -> bool {
        self.to_bits() >= 0x8000
    }
    fn is_sign_positive(self) -> bool {
        self.to_bits() < 0x8000
    }
    fn copysign(self, sign: f16) -> f16 {
        f16::from_bits(self.to_bits() & 0x7fff | sign.to_bits() & 0x8000)
    }
    fn min(self, other: f16) -> f16 {
        if self.is_nan() || other < self { other } else { self }
    }
    fn max(self, other: f16) -> f16 {
        if self.is_nan() || other > self { other } else { self }
    }
    fn total_cmp(&self, other: &f16) -> Ordering {
        let key = |value: f16| value.to_bits() ^ if value.is_sign_negative() { 0xffff } else { 0x8000 };
        key(*self).cmp(&key(*other))
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident $assign_trait:ident $assign:ident $op:tt)*) => {$(
        #[library(twins)]
        impl $trait for f16 {
            fn $method(self, other: f16) -> f16 { f16::from_f32(self.to_f32() $op other.to_f32()) }
        }

        #[library(twins)]
        impl $assign_trait for f16 {
            fn $assign(&mut self, other: f16) { *self = *self $op other; }
        }
    )*};
}

arithmetic!(Add add AddAssign add_assign + Sub sub SubAssign sub_assign - Mul mul MulAssign mul_assign * Div div DivAssign div_assign / Rem rem RemAssign rem_assign %);

#[library(twins)]
impl Neg for f16 {
    fn neg(self) -> f16 {
        f16::from_bits(self.to_bits() ^ 0x8000)
    }
}

#[library(twins)]
impl PartialEq for f16 {
    fn eq(&self, other: &f16) -> bool {
        self.to_f32() == other.to_f32()
    }
}

#[library(twins)]
impl PartialOrd for f16 {
    fn partial_cmp(&self, other: &f16) -> Option<Ordering> {
        self.to_f32().partial_cmp(&other.to_f32())
    }
}

// The host has no such `impl`, so only sorting finds it.
#[library(twins)]
impl Ord for f16 {
    fn cmp(&self, other: &f16) -> Ordering {
        self.total_cmp(other)
    }
}

macro_rules! from_bytes {
    ($($byte:ty)*) => {$(
        #[library(twins)]
        impl From<$byte> for f16 {
            fn from(value: $byte) -> f16 { f16::from_f32(value.into()) }
        }
    )*};
}

from_bytes!(u8 i8);

#[library(twins)]
impl From<f16> for f32 {
    fn from(value: f16) -> f32 {
        value.to_f32()
    }
}

#[library(twins)]
impl From<f16> for f64 {
    fn from(value: f16) -> f64 {
        value.to_f64()
    }
}
