//! The types that a product can be written as.

use crate::{bf16, f16};

mod sealed {
    pub trait Sealed<U> {}
}

/// [`matmul_into`](crate::Array::matmul_into) can write a product of this type as `U`: the type itself, or its
/// [`Sum`](crate::MatrixElement::Sum). Other crates cannot implement it.
#[diagnostic::on_unimplemented(
    message = "a product of `{Self}` cannot be written as `{U}`",
    note = "the output has the factors' type, or `f32` for `f16` and `bf16`, or 32 bits for narrower integers"
)]
pub trait MatmulOutput<U>: sealed::Sealed<U> {}

impl<T> sealed::Sealed<T> for T {}
impl<T> MatmulOutput<T> for T {}

macro_rules! wider_outputs {
    ($($ty:ty => $sum:ty),*) => {$(
        impl sealed::Sealed<$sum> for $ty {}
        impl MatmulOutput<$sum> for $ty {}
    )*};
}

wider_outputs!(f16 => f32, bf16 => f32, i8 => i32, i16 => i32, u8 => u32, u16 => u32);
