//! Turns random words into numbers.

use std::f32::consts::PI;

use crate::{DeviceType, bf16, device, f16};

mod sealed {
    pub trait Sealed {}
}

/// A type that has uniform random values: an integer with any of its values, a `bool`, or a float in `0.0..1.0`. Every device
/// and the host give the same bits. Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no uniform random values",
    note = "use an integer, a float or `bool`"
)]
#[device]
pub trait Uniform: DeviceType + sealed::Sealed {
    /// How many words a value takes: 1, 2 or 4.
    #[doc(hidden)]
    const __WORDS: usize;
    #[doc(hidden)]
    fn __from_words(words: [u32; 4]) -> Self;
}

/// A float that has normal random values, with mean 0 and variance 1. Their last bits can differ between devices.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no normal random values",
    note = "use `f16`, `bf16`, `f32` or `f64`"
)]
#[device]
pub trait Normal: Uniform {
    /// Two independent values from the words of two, by Box and Muller's method.
    #[doc(hidden)]
    fn __pair(words: [u32; 4]) -> [Self; 2];
}

#[device]
fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

macro_rules! uniform {
    ($($($ty:ty),*: $count:literal, |$words:ident| $value:expr;)*) => {$(uniform!(@each $count, $words, $value, $($ty)*);)*};
    (@each $count:literal, $words:ident, $value:expr, $($ty:ty)*) => {$(
        impl sealed::Sealed for $ty {}

        #[device]
        impl Uniform for $ty {
            const __WORDS: usize = $count;

            fn __from_words($words: [u32; 4]) -> Self {
                $value
            }
        }
    )*};
}

// A float takes as many bits as it can hold exactly.
uniform! {
    u8, u16, u32, i8, i16, i32: 1, |words| words[0] as Self;
    u64, usize, i64, isize: 2, |words| join(words[0], words[1]) as Self;
    u128, i128: 4, |words| (u128::from(join(words[2], words[3])) << 64 | u128::from(join(words[0], words[1]))) as Self;
    bool: 1, |words| words[0] & 1 == 1;
    bf16: 1, |words| bf16::from_f32((words[0] >> 24) as f32 / 256.0);
    f16: 1, |words| f16::from_f32((words[0] >> 21) as f32 / 2048.0);
    f32: 1, |words| (words[0] >> 8) as f32 / 16_777_216.0;
    f64: 2, |words| (join(words[0], words[1]) >> 11) as f64 / 9_007_199_254_740_992.0;
}

#[device]
impl Normal for f32 {
    fn __pair([first, second, ..]: [u32; 4]) -> [f32; 2] {
        // The half keeps it from 0.
        let radius = (-2.0 * ((first as f32 + 0.5) / 4_294_967_296.0).ln()).sqrt();
        let (sin, cos) = (second as i32 as f32 * (PI / 2_147_483_648.0)).sin_cos();
        [radius * cos, radius * sin]
    }
}

#[device]
impl Normal for f64 {
    fn __pair([a, b, c, d]: [u32; 4]) -> [f64; 2] {
        let radius = (-2.0 * ((join(a, b) as f64 + 0.5) / 18_446_744_073_709_551_616.0).ln()).sqrt();
        let (sin, cos) = (join(c, d) as i64 as f64 * (std::f64::consts::PI / 9_223_372_036_854_775_808.0)).sin_cos();
        [radius * cos, radius * sin]
    }
}

#[device]
impl Normal for f16 {
    fn __pair(words: [u32; 4]) -> [f16; 2] {
        f32::__pair(words).map(f16::from_f32)
    }
}

#[device]
impl Normal for bf16 {
    fn __pair(words: [u32; 4]) -> [bf16; 2] {
        f32::__pair(words).map(bf16::from_f32)
    }
}
