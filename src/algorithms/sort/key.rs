//! The types that sort by their bits.

use ka_macros::library;

use crate::DeviceType;
use crate::lang::intrinsics::{bitcast, cast};
use crate::lang::number::{Int, Number, Unsigned};

/// What [`sort`](crate::Array::sort) can sort: the integers, in their own order, and `f32` and
/// `f64`, in the order of `total_cmp`.
#[diagnostic::on_unimplemented(
    message = "`sort` cannot sort elements of type `{Self}`",
    note = "it sorts integers and floats"
)]
pub trait SortKey: DeviceType + sealed::Radix {}

impl<T: DeviceType + sealed::Radix> SortKey for T {}

pub(super) mod sealed {
    use super::*;

    pub trait Radix: Number {
        /// An unsigned integer of the same width.
        type Bits: Unsigned;
        const IS_FLOAT: bool;
        const IS_SIGNED: bool;
        /// The host's `ordered`.
        fn __ordered(self) -> Self::Bits;
    }
}

macro_rules! keys {
    ($($ty:ident $bits:ident |$key:ident| $ordered:expr;)*) => {$(
        impl sealed::Radix for $ty {
            type Bits = $bits;
            const IS_FLOAT: bool = stringify!($ty).as_bytes()[0] == b'f';
            const IS_SIGNED: bool = stringify!($ty).as_bytes()[0] != b'u';

            #[inline]
            fn __ordered(self) -> $bits {
                let $key = self;
                $ordered
            }
        }
    )*};
}

keys! {
    u8 u8 |key| key;
    u16 u16 |key| key;
    u32 u32 |key| key;
    u64 u64 |key| key;
    usize usize |key| key;
    i8 u8 |key| (key ^ i8::MIN) as u8;
    i16 u16 |key| (key ^ i16::MIN) as u16;
    i32 u32 |key| (key ^ i32::MIN) as u32;
    i64 u64 |key| (key ^ i64::MIN) as u64;
    isize usize |key| (key ^ isize::MIN) as usize;
    f32 u32 |key| if key.is_sign_negative() { !key.to_bits() } else { (-key).to_bits() };
    f64 u64 |key| if key.is_sign_negative() { !key.to_bits() } else { (-key).to_bits() };
}

/// The bits to flip between a key's own and those that sort in its order. A negative float has
/// them all flipped, since its magnitude grows the other way.
#[library]
fn flipped<K: SortKey>(negative: bool) -> K::Bits {
    if K::IS_FLOAT && negative {
        K::Bits::MAX
    } else if K::IS_SIGNED {
        K::Bits::ONE << (K::Bits::BITS - 1)
    } else {
        K::Bits::ZERO
    }
}

/// A key as an unsigned integer with the same order.
#[library]
pub fn ordered<K: SortKey>(key: K) -> K::Bits {
    let bits: K::Bits = if K::IS_FLOAT { bitcast(key) } else { cast(key) };
    bits ^ flipped::<K>(bits > K::Bits::MAX >> 1)
}

/// The inverse of [`ordered`].
#[library]
pub fn restored<K: SortKey>(bits: K::Bits) -> K {
    let bits = bits ^ flipped::<K>(bits <= K::Bits::MAX >> 1);
    if K::IS_FLOAT { bitcast(bits) } else { cast(bits) }
}
