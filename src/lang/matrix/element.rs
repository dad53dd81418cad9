//! The numbers that matrices hold.

use std::ops::{Add, Mul};

use half::{bf16, f16};
use ka_core::ir::Component;
use ka_macros::{device, library};

use crate::DeviceType;
use crate::lang::intrinsics as op;

mod sealed {
    pub trait Sealed {}
}

/// A number that matrices can be multiplied in: any integer or float. Other crates cannot implement it.
#[diagnostic::on_unimplemented(message = "matrices of `{Self}` cannot be multiplied", note = "use integers or floats")]
#[device]
pub trait MatrixElement: DeviceType + Default + sealed::Sealed {
    /// What its products are computed and summed in: `f32` for `f16` and `bf16`, `i32` or `u32` for narrower integers,
    /// and otherwise the type itself. Integers wrap.
    type Sum: MatrixElement<Sum = Self::Sum> + Add<Output = Self::Sum> + Mul<Output = Self::Sum>;

    /// Its position in `Component::FACTORS`, or a number past those.
    #[doc(hidden)]
    const __FACTOR: usize;

    /// The same number as a [`Sum`](Self::Sum).
    fn to_sum(self) -> Self::Sum;

    /// A sum as this type: rounded to the nearest for a float, and wrapped for an integer.
    fn from_sum(sum: Self::Sum) -> Self;
}

const NO_UNIT: usize = Component::FACTORS.len();

macro_rules! elements {
    ($($ty:ty, $factor:expr => $sum:ty, |$value:ident| $widen:expr, $narrow:expr;)*) => {$(
        impl sealed::Sealed for $ty {}

        #[device]
        impl MatrixElement for $ty {
            type Sum = $sum;

            const __FACTOR: usize = $factor;

            fn to_sum(self) -> $sum {
                let $value = self;
                $widen
            }

            fn from_sum($value: $sum) -> Self {
                $narrow
            }
        }
    )*};
    ($($ty:ty)*) => { elements!($($ty, NO_UNIT => $ty, |value| value, value;)*); };
}

elements! {
    f16, Component::F16 as usize => f32, |value| value.to_f32(), f16::from_f32(value);
    bf16, Component::Bf16 as usize => f32, |value| value.to_f32(), bf16::from_f32(value);
    i8, Component::I8 as usize => i32, |value| value as i32, value as i8;
    u8, Component::U8 as usize => u32, |value| value as u32, value as u8;
    i16, NO_UNIT => i32, |value| value as i32, value as i16;
    u16, NO_UNIT => u32, |value| value as u32, value as u16;
}
elements!(f32 f64 i32 i64 i128 isize u32 u64 u128 usize);

/// `sum + left * right`. A float rounds only once where that is as fast.
#[library]
pub fn add_product<S: MatrixElement>(sum: S, left: S, right: S) -> S {
    if (op::is::<S, f32>() || op::is::<S, f64>()) && op::fuses() {
        op::fma(left, right, sum)
    } else {
        op::wrapping_sum(sum, op::wrapping_product(left, right))
    }
}
