//! The integer types of index arrays.

use ka_macros::device;

use super::number::Unsigned;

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
