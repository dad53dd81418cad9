//! Matrix products.

use crate::algorithms::matmul::Product;
use crate::algorithms::scratch;
use crate::array::{Multiplies, Rank};
use crate::lang::MatrixElement;
use crate::{Array, DeviceType, Readable, Result, Writable, bf16, f16};

mod sealed {
    pub trait Sealed<U> {}
}

/// [`matmul_into`](Array::matmul_into) can write a product of this type as `U`: the type itself, or its
/// [`Sum`](MatrixElement::Sum). Other crates cannot implement it.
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

macro_rules! products {
    ($example:ident, $emit:ident) => {
        $emit! {
            /// The matrix product. At rank 3 a factor is a batch of matrices, and at rank 1 it is a vector: a row on the left,
            /// and a column on the right. One matrix, or a batch of one, goes with each of the other's batch.
            ///
            /// Products are summed as [`MatrixElement::Sum`], and then rounded or wrapped to `T` once. The order of the sum
            /// depends on the device, the shapes and the strides, and is the same in each run.
            ///
            /// # Errors
            /// If the columns of `self` are not as many as the rows of `other`, or the batches differ.
            #[doc = $example!("
let a = Array::from_slice(&device, &[1, 2, 3, 4, 5, 6])?.into_shape([2, 3])?;
assert_eq!(a.matmul(&a.transpose())?.to_vec()?, [14, 32, 32, 77]);
assert_eq!(a.matmul(&Array::from_slice(&device, &[1, 0, -1])?)?.to_vec()?, [-2, -2]);
")]
            #[doc(alias("gemm", "gemv", "bmm"))]
            pub fn matmul<const M: usize, const R: usize>(&self, other: &impl Readable<T, M>) -> Result<Array<T, R>>
            where
                T: MatrixElement,
                Rank<N>: Multiplies<M, R>,
            {
                let product = Product::new(&self.input, &other.__input())?;
                let out = scratch::<T>(self.input.device(), &product.shape)?;
                product.write::<T, T>(&out).map(|()| Array::new(out))
            }

            /// Writes [`matmul`](Self::matmul) to an array or view, which may also have the type of the sums.
            #[doc = $example!("
let a = Array::full(&device, [2, 3], ka::f16::MAX)?;
let mut out = Array::<f32, 2>::zeros(&device, [2, 2])?;
a.matmul_into(&Array::full(&device, [3, 2], ka::f16::ONE)?, &mut out)?;
assert_eq!(out.to_vec()?, [3.0 * 65504.0; 4]);
")]
            pub fn matmul_into<U, const M: usize, const R: usize>(
                &self,
                other: &impl Readable<T, M>,
                out: &mut impl Writable<U, R>,
            ) -> Result<()>
            where
                T: MatrixElement + MatmulOutput<U>,
                U: MatrixElement<Sum = T::Sum>,
                Rank<N>: Multiplies<M, R>,
            {
                Product::new(&self.input, &other.__input())?.write::<T, U>(&out.__input())
            }
        }
    };
}

on_readable!(products);
