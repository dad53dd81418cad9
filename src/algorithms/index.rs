//! The integer types of index arrays and ranges.

use std::fmt::Display;

use ka_core::ensure;

use crate::lang::number::{Int, Unsigned};
use crate::{Result, device};

/// The element of an array of indices: `u32`, or `u64` for over 2³² elements.
#[diagnostic::on_unimplemented(message = "an array of indices cannot hold `{Self}`", note = "use `u32` or `u64`")]
#[device]
pub trait IndexType: Unsigned {
    #[doc(hidden)]
    fn __to_usize(self) -> usize;
    #[doc(hidden)]
    fn __from_usize(index: usize) -> Self;
}

macro_rules! index_types {
    ($($ty:ty)*) => {$(
        #[device]
        impl IndexType for $ty {
            fn __to_usize(self) -> usize {
                self as usize
            }

            fn __from_usize(index: usize) -> Self {
                index as $ty
            }
        }
    )*};
}

index_types!(u32 u64);

/// `index as usize`. The trait's own methods have names that cannot clash with a user's.
#[device]
pub fn to_usize<I: IndexType>(index: I) -> usize {
    index.__to_usize()
}

/// `index as I`.
#[device]
pub fn to_index<I: IndexType>(index: usize) -> I {
    I::__from_usize(index)
}

/// A primitive integer of up to 64 bits.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer of up to 64 bits")]
pub trait Integer: Int + TryInto<i128> {}

impl<T: Int + TryInto<i128>> Integer for T {}

/// `wide_form` names the method to call instead.
pub fn index_fits<I: IndexType>(len: usize, wide_form: impl Display) -> Result<()> {
    ensure!(
        I::BITS == 64 || u32::try_from(len).is_ok(),
        InvalidArgument,
        "the indices of {len} elements do not fit `u32`; use {wide_form}"
    );
    Ok(())
}
