//! For each number, the twins of its inherent functions, as types that a path like `f32::sqrt` finds.
//!
//! `#[library]` writes one such type for each function, so nothing here changes when one is added.

macro_rules! numbers {
    ($($($number:ident)*: $families:tt;)*) => {$($(
        numbers!(@one $number $families);
    )*)*};
    (@one $number:ident [$($family:ident),*]) => {
        pub mod $number {
            $(pub use crate::lang::twins::$family::*;)*
        }
    };
}

numbers! {
    u8 u16 u32 u64 u128 usize: [IntTwinsByPath, UnsignedTwinsByPath];
    i8 i16 i32 i64 i128 isize: [IntTwinsByPath, SignedTwinsByPath];
    f32 f64: [FloatTwinsByPath];
}
